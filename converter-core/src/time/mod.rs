//! Dates, times and durations over the whole range of Connect's and Debezium's numbers.

mod calendar;
mod parse;
mod period;
mod temporal;

pub use calendar::{
    CivilDate, Fraction, MILLIS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND, clock,
    date_time,
};
pub(crate) use period::Period;
pub use period::{interval_parts, interval_text};
use temporal::DAY;
pub(crate) use temporal::Temporal;
