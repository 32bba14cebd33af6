//! The numbers that Debezium writes for PostgreSQL's `infinity` and `-infinity`.
//!
//! In milliseconds they are a thousandth of those in microseconds, and in nanoseconds the ends of
//! an `i64`.

/// The timestamp `infinity`, in microseconds.
pub const MICROS: i64 = 9_223_372_036_825_200_000;
/// The timestamp `-infinity`, in microseconds.
pub const NEGATIVE_MICROS: i64 = -9_223_372_036_832_400_000;
/// The date `infinity`, in days. Debezium's number is negative, and consumers know that very one.
pub const DAYS: i32 = -2_147_472_692;
/// The date `-infinity`, in days.
pub const NEGATIVE_DAYS: i32 = -2_147_472_691;
