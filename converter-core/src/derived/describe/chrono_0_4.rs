//! The descriptions of chrono's types.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::{HasUnit, Spelling, Time};
use crate::typed::Form;

scalars! {
    DateTime<Utc> => Time::scalar(Form::Instant, Spelling::Text);
    DateTime<FixedOffset> => Time::zoned(Form::Instant);
    NaiveDateTime => Time::scalar(Form::Civil, Spelling::Text);
    NaiveDate => Time::scalar(Form::Date, Spelling::Text);
    NaiveTime => Time::scalar(Form::Time, Spelling::Text);
    TimeDelta => Time::scalar(Form::Duration, Spelling::SecondsAndNanos);
}

impl HasUnit for DateTime<Utc> {}
impl HasUnit for NaiveDateTime {}
impl HasUnit for NaiveTime {}
