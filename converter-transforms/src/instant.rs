//! An instant with all its digits.

use converter_core::Value;
use converter_core::time::NANOS_PER_MILLI;

/// Milliseconds since 1970, as Java counts, and the nanoseconds after them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instant {
    pub(crate) millis: i64,
    /// Below a million.
    pub(crate) nanos: i64,
}

impl Instant {
    pub(crate) fn from_millis(millis: i64) -> Self {
        Self { millis, nanos: 0 }
    }

    /// So many units of `unit` nanoseconds since 1970, if their milliseconds fit an int64.
    pub(crate) fn from_count(count: i64, unit: i64) -> Option<Self> {
        if unit >= NANOS_PER_MILLI {
            return count
                .checked_mul(unit / NANOS_PER_MILLI)
                .map(Self::from_millis);
        }
        let per_milli = NANOS_PER_MILLI / unit;
        Some(Self {
            millis: count.div_euclid(per_milli),
            nanos: count.rem_euclid(per_milli) * unit,
        })
    }

    /// The other way round, rounded down.
    pub(crate) fn count(self, unit: i64) -> Option<i64> {
        if unit >= NANOS_PER_MILLI {
            return Some(self.millis.div_euclid(unit / NANOS_PER_MILLI));
        }
        let whole = i128::from(self.millis) * i128::from(NANOS_PER_MILLI / unit);
        (whole + i128::from(self.nanos / unit)).try_into().ok()
    }

    pub(crate) fn to_timestamp(self) -> Value {
        match self.nanos as u32 {
            0 => Value::Timestamp(self.millis),
            nanos => Value::NanoTimestamp {
                millis: self.millis,
                nanos,
            },
        }
    }
}
