//! The messages that stand for Connect's logical types.

use converter_core::internal::calendar::{CivilDate, NANOS_PER_SECOND};
use converter_core::{Error, Limits, Result, Value};

use super::input::Input;
use crate::wire::{NANOS_PER_MILLI, TIMESTAMP_SECONDS, WireType};

/// The fields of any of those messages, from the number 1 on.
///
/// Each is kept by its wire type, so one of the wrong type is passed over like an unknown field.
#[derive(Default)]
pub(super) struct Parts<'a> {
    integers: [i64; 4],
    bytes: [&'a [u8]; 2],
}

impl<'a> Parts<'a> {
    #[inline]
    pub(super) fn merge(
        &mut self,
        mut input: Input<'a>,
        level: usize,
        limits: &Limits,
    ) -> Result<()> {
        while !input.is_empty() {
            let tag = input.tag()?;
            match (WireType::of_tag(tag), tag as usize >> 3) {
                (Some(WireType::Varint), number @ 1..=4) => {
                    self.integers[number - 1] = input.varint()?.cast_signed();
                }
                (Some(WireType::Delimited), number @ 1..=2) => {
                    self.bytes[number - 1] = input.delimited()?;
                }
                _ => input = input.skip(tag, level, limits)?,
            }
        }
        Ok(())
    }

    /// The precision is left aside: rounding to it would lose digits.
    pub(super) fn decimal(&self, limits: &Limits) -> Result<Value> {
        let unscaled = if self.bytes[0].is_empty() { &[0] } else { self.bytes[0] };
        limits.decimal_from_bytes(unscaled, self.integers[2] as i32).map(Value::Decimal)
    }

    pub(super) fn date(&self) -> Result<Value> {
        let [year, month, day, _] = self.int32s();
        let days = || {
            let date = CivilDate { year, month: month.try_into().ok()?, day: day.try_into().ok()? };
            date.to_epoch_days().filter(|_| year >= 1)?.try_into().ok()
        };
        days().map(Value::Date).ok_or_else(|| impossible("date", &[year, month, day]))
    }

    pub(super) fn time(&self) -> Result<Value> {
        match self.int32s() {
            [hours @ 0..24, minutes @ 0..60, seconds @ 0..60, nanos @ 0..NANOS_PER_SECOND] => {
                let seconds = (hours * 60 + minutes) * 60 + seconds;
                Ok(Value::Time((seconds * 1000 + nanos / NANOS_PER_MILLI) as i32))
            }
            parts => Err(impossible("time of day", &parts)),
        }
    }

    pub(super) fn timestamp(&self) -> Result<Value> {
        let (seconds, nanos) = (self.integers[0], self.int32s()[1]);
        if !TIMESTAMP_SECONDS.contains(&seconds) || !(0..NANOS_PER_SECOND).contains(&nanos) {
            return Err(impossible("timestamp in the years 1 to 9999", &[seconds, nanos]));
        }
        Ok(Value::Timestamp(seconds * 1000 + nanos / NANOS_PER_MILLI))
    }

    pub(super) fn variant(&self) -> Value {
        Value::Struct(self.bytes.map(Value::from).into())
    }

    fn int32s(&self) -> [i64; 4] {
        self.integers.map(|integer| (integer as i32).into())
    }
}

#[cold]
fn impossible(what: &str, fields: &[i64]) -> Error {
    Error::data(format!("the message holds no valid {what}")).with_content(format!("{fields:?}"))
}
