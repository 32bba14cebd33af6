//! Dates, times and durations over the whole range of Connect's and Debezium's numbers.
//!
//! Every crate reads ISO 8601 with the functions here. They take what Java, jiff, chrono,
//! PostgreSQL and MySQL print, and give `None` for any other text:
//!
//! | Part | Forms |
//! | --- | --- |
//! | date | `2024-02-29`, `-0043-03-15`, `+10000-01-01`; ` BC` may end the whole text |
//! | time | `13:45`, `13:45:07`, `13:45:07.25`, with up to nine digits after the point |
//! | between them | `T` or a space |
//! | offset | `Z`, `+05`, `+0530`, `+05:30`, `+05:30:15`; in a timestamp, `[Asia/Kolkata]` may follow |
//! | duration | `P1Y2M3DT4H5M6.5S`, `P2W`, with a sign in front or on any part |
//!
//! ```
//! use converter_core::time::{Fraction, date_time, parse_date_time};
//!
//! let read = parse_date_time("2024-02-29 01:00:00.25+02").unwrap();
//! assert_eq!(read.offset, Some(7200));
//! assert_eq!(date_time(read.utc_nanos(), Fraction::Shortest).to_string(), "2024-02-28T23:00:00.25");
//! ```

mod calendar;
mod cursor;
pub mod infinity;
mod parse;
mod period;

pub use calendar::{
    CivilDate, Fraction, MILLIS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND, clock,
    date_time,
};
pub use parse::{ParsedDateTime, ParsedTime, parse_date, parse_date_time, parse_time};
pub use period::Period;
