//! The messages that stand for Connect's logical types.

use converter_core::time::{CivilDate, NANOS_PER_SECOND};
use converter_core::{Error, Limits, Loss, Result, TimeUnit, Value};

use super::Decoder;
use super::input::Input;
use crate::wire::{NANOS_PER_MILLI, TIMESTAMP_SECONDS, WireType};

/// The fields of a message that stands for a logical type, numbered from 1.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Whether field 1 is a timestamp's seconds, an int64.
    has_seconds: bool,
    /// How many fields, from number 1 on, are bytes.
    bytes: u32,
    /// How many fields there are in all. Those that are neither of the above are 32-bit integers.
    fields: u32,
}

impl Layout {
    pub(super) const DECIMAL: Self = Self {
        has_seconds: false,
        bytes: 1,
        fields: 3,
    };
    pub(super) const DATE: Self = Self {
        has_seconds: false,
        bytes: 0,
        fields: 3,
    };
    pub(super) const TIME: Self = Self {
        has_seconds: false,
        bytes: 0,
        fields: 4,
    };
    pub(super) const TIMESTAMP: Self = Self {
        has_seconds: true,
        bytes: 0,
        fields: 2,
    };
    pub(super) const VARIANT: Self = Self {
        has_seconds: false,
        bytes: 2,
        fields: 2,
    };
}

/// The values of those fields.
#[derive(Default)]
pub(super) struct Parts<'a> {
    integers: [i64; 4],
    bytes: [&'a [u8]; 2],
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub(super) fn merge(
        &mut self,
        layout: Layout,
        mut input: Input<'a>,
        level: usize,
        decoder: &Decoder,
    ) -> Result<()> {
        while !input.is_empty() {
            let tag = input.tag()?;
            match (WireType::of_tag(tag), tag >> 3) {
                (Some(WireType::Varint), 1) if layout.has_seconds => {
                    self.integers[0] = input.varint()?.cast_signed();
                }
                (Some(WireType::Varint), number @ 1..=4)
                    if layout.bytes < number && number <= layout.fields =>
                {
                    self.integers[number as usize - 1] = input.int32(decoder.allowed)?.into();
                }
                (Some(WireType::Delimited), number @ 1..=2) if number <= layout.bytes => {
                    self.bytes[number as usize - 1] = input.delimited()?;
                }
                _ => input = decoder.undeclared(input, tag, level)?,
            }
        }
        Ok(())
    }

    /// The precision is left aside: rounding to it would lose digits.
    pub(super) fn decimal(&self, limits: &Limits) -> Result<Value> {
        // proto3 leaves empty bytes out, so a Decimal without them is read as zero.
        let unscaled = if self.bytes[0].is_empty() {
            &[0]
        } else {
            self.bytes[0]
        };
        limits
            .decimal_from_bytes(unscaled, self.integers[2] as i32)
            .map(Value::Decimal)
    }

    pub(super) fn date(&self) -> Result<Value> {
        let [year, month, day, _] = self.integers;
        let days = || {
            let date = CivilDate {
                year,
                month: month.try_into().ok()?,
                day: day.try_into().ok()?,
            };
            date.to_epoch_days().filter(|_| year >= 1)?.try_into().ok()
        };
        days()
            .map(Value::Date)
            .ok_or_else(|| no_date([year, month, day]))
    }

    pub(super) fn time(&self, decoder: &Decoder) -> Result<Value> {
        let [
            hours @ 0..24,
            minutes @ 0..60,
            seconds @ 0..60,
            nanos @ 0..NANOS_PER_SECOND,
        ] = self.integers
        else {
            return Err(impossible("time of day", &self.integers));
        };
        let seconds = (hours * 60 + minutes) * 60 + seconds;
        match decoder.time_unit {
            TimeUnit::Milliseconds if nanos % NANOS_PER_MILLI == 0 || decoder.cuts_times() => Ok(
                Value::Time((seconds * 1000 + nanos / NANOS_PER_MILLI) as i32),
            ),
            // Java cuts the time to milliseconds. The wider value keeps the digits for the writer.
            TimeUnit::Milliseconds => Ok(Value::NanoTime(seconds * NANOS_PER_SECOND + nanos)),
            _ => decoder.count(seconds, nanos),
        }
    }

    pub(super) fn timestamp(&self, decoder: &Decoder) -> Result<Value> {
        let [seconds, nanos, ..] = self.integers;
        if !TIMESTAMP_SECONDS.contains(&seconds) || !(0..NANOS_PER_SECOND).contains(&nanos) {
            return Err(impossible(
                "timestamp in the years 1 to 9999",
                &[seconds, nanos],
            ));
        }
        let (millis, rest) = (
            seconds * 1000 + nanos / NANOS_PER_MILLI,
            nanos % NANOS_PER_MILLI,
        );
        match decoder.time_unit {
            TimeUnit::Milliseconds if rest == 0 || decoder.cuts_times() => {
                Ok(Value::Timestamp(millis))
            }
            TimeUnit::Milliseconds => Ok(Value::NanoTimestamp {
                millis,
                nanos: rest as u32,
            }),
            _ => decoder.count(seconds, nanos),
        }
    }

    pub(super) fn variant(&self) -> Value {
        Value::Struct(self.bytes.map(Value::from).into())
    }
}

impl Decoder {
    fn cuts_times(&self) -> bool {
        self.allowed.contains(Loss::PRECISION)
    }

    /// A time as an int64 in the unit of `time.precision`.
    fn count(&self, seconds: i64, nanos: i64) -> Result<Value> {
        let unit = self.time_unit.nanoseconds();
        let content = || format!("{:?}", [seconds, nanos]);
        if nanos % unit != 0 && !self.cuts_times() {
            let remedy = "set `time.precision=nanoseconds`";
            let error =
                Loss::PRECISION.refusal("the time is finer than microseconds", Some(remedy));
            return Err(error.with_content(content()));
        }
        let count =
            i128::from(seconds) * i128::from(NANOS_PER_SECOND / unit) + i128::from(nanos / unit);
        count.try_into().map(Value::Int64).map_err(|_| {
            Error::data("the timestamp is outside the years 1677 to 2262, which an int64 of nanoseconds holds")
                .with_help("set `time.precision=microseconds`")
                .with_content(content())
        })
    }
}

#[cold]
fn no_date(fields: [i64; 3]) -> Error {
    let error = impossible("date", &fields);
    match fields.contains(&0) {
        true => error.with_help("Connect's Date needs a year, a month and a day, and one is 0"),
        false => error,
    }
}

#[cold]
fn impossible(what: &str, fields: &[i64]) -> Error {
    Error::data(format!("the message holds no valid {what}")).with_content(format!("{fields:?}"))
}
