//! The descriptions of the types of the crate `time`.

use time::{Date, Duration, OffsetDateTime, PrimitiveDateTime, UtcDateTime};

use super::{HasUnit, Spelling, Time};
use crate::typed::Form;

const CALENDAR: Spelling = Spelling::Calendar { has_offset: false };

scalars! {
    OffsetDateTime => Time::scalar(Form::Instant, Spelling::Calendar { has_offset: true });
    UtcDateTime => Time::scalar(Form::Instant, CALENDAR);
    PrimitiveDateTime => Time::scalar(Form::Civil, CALENDAR);
    Date => Time::scalar(Form::Date, CALENDAR);
    time::Time => Time::scalar(Form::Time, CALENDAR);
    Duration => Time::scalar(Form::Duration, Spelling::SecondsAndNanos);
}

impl HasUnit for OffsetDateTime {}
impl HasUnit for UtcDateTime {}
impl HasUnit for PrimitiveDateTime {}
impl HasUnit for time::Time {}
