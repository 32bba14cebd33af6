//! The descriptions of jiff's types.

use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime, civil};

use super::{HasUnit, Scalar, Spelling, Time};
use crate::typed::Form;

scalars! {
    Timestamp => Time::scalar(Form::Instant, Spelling::Text);
    ZonedDateTime => Time::zoned(Form::Zoned);
    civil::DateTime => Time::scalar(Form::Civil, Spelling::Text);
    civil::Date => Time::scalar(Form::Date, Spelling::Text);
    civil::Time => Time::scalar(Form::Time, Spelling::Text);
    SignedDuration => Time::scalar(Form::Duration, Spelling::Text);
    // Only its text keeps a span's units apart.
    Span => Scalar::String;
}

impl HasUnit for Timestamp {}
impl HasUnit for civil::DateTime {}
impl HasUnit for civil::Time {}
