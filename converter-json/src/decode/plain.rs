//! Values as people spell them: decimals in digits, and times in ISO 8601.

use converter_core::time::{
    NANOS_PER_DAY, ParsedDateTime, parse_date, parse_date_time, parse_time,
};
use converter_core::{Data, Decimal, Error, Kind, LogicalType, Result, SchemaBuilder, Value};

use super::Decoder;
use crate::plan::{Container, Slot};
use crate::reader::Token;

/// How many zeros of a decimal's padding count as one value that is not in the text.
const ZEROS_PER_VALUE: usize = 8;

impl Decoder<'_, '_> {
    /// Reads the next value if it is spelled in a way that no converter writes.
    pub(super) fn spelled_out(&mut self, slot: &Slot, base64: bool) -> Result<Option<Value>> {
        let Some(logical) = slot.logical else {
            return Ok(slot.is_wide.then(|| self.unsigned()).flatten());
        };
        match (logical, self.reader.token()?) {
            (LogicalType::Decimal { .. }, Token::String) if base64 => Ok(None),
            (LogicalType::Decimal { scale }, Token::String | Token::Number) => {
                let decimal = self.digits()?;
                let padding = usize::try_from(i64::from(scale) - i64::from(decimal.scale()));
                self.count_unspelled(padding.unwrap_or(0) / ZEROS_PER_VALUE)?;
                rescaled(&decimal, scale).map(Some)
            }
            (LogicalType::VariableScaleDecimal, Token::String | Token::Number)
                if self.has_scale_and_value(slot) =>
            {
                let decimal = self.digits()?;
                Ok(Some(Value::Struct(vec![
                    decimal.scale().into(),
                    decimal.to_be_bytes().into(),
                ])))
            }
            (LogicalType::MicroDuration | LogicalType::NanoDuration, Token::String) => {
                rare_time(&self.reader.string()?, logical).map(Some)
            }
            (_, Token::String) => match Notation::of(logical) {
                Some(notation) => match &*self.reader.string()? {
                    text @ ("infinity" | "-infinity") => rare_time(text, logical).map(Some),
                    text => notation.read(text, logical, slot).map(Some),
                },
                None => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// A Time or a Timestamp of Protobuf's, which milliseconds may not hold.
    #[cold]
    pub(super) fn wide_time(&mut self, slot: &Slot) -> Result<Value> {
        let (notation, logical) = match slot.kind {
            Kind::Time => (Notation::Time, LogicalType::Time),
            _ => (Notation::Instant, LogicalType::Timestamp),
        };
        notation.read(&self.reader.string()?, logical, slot)
    }

    /// The next value, if it is an unsigned number of 64 bits.
    pub(super) fn unsigned(&mut self) -> Option<Value> {
        let mut ahead = self.reader.clone();
        ahead.token().ok().filter(|token| *token == Token::Number)?;
        let number = ahead.number().ok()?.text.parse().ok()?;
        self.reader = ahead;
        Some(Value::from_unsigned(number))
    }

    fn digits(&mut self) -> Result<Decimal> {
        match self.reader.token()? {
            Token::Number => self.limits().decimal_from_str(self.reader.number()?.text),
            _ => self
                .limits()
                .decimal_from_str(&self.reader.string()?)
                .map_err(|error| {
                    error.with_help("if decimals are in base64, set `decimal.format=BASE64`")
                }),
        }
    }

    fn has_scale_and_value(&self, slot: &Slot) -> bool {
        let Container::Struct(structure) = &self.plan.containers[slot.container] else {
            return false;
        };
        let members = structure
            .names()
            .zip(structure.members.iter().map(|it| it.slot.kind));
        members.eq([("scale", Kind::Int32), ("value", Kind::Bytes)])
    }
}

/// A duration, or one of PostgreSQL's infinities.
fn rare_time(text: &str, logical: LogicalType) -> Result<Value> {
    let schema = SchemaBuilder::logical(logical).build()?;
    Ok(Data::serialize(text, &schema)?.into_parts().1)
}

fn rescaled(decimal: &Decimal, scale: i32) -> Result<Value> {
    decimal.rescale(scale).map(Value::Decimal).ok_or_else(|| {
        Error::data(format!(
            "the number has more digits than the scale {scale} keeps"
        ))
        .with_content(decimal.to_string())
        .with_help("raise the scale in the schema")
    })
}

#[derive(Clone, Copy)]
enum Notation {
    Date,
    Time,
    /// A date and time on a wall clock, where `Z` stands for no zone.
    LocalTimestamp,
    Instant,
}

impl Notation {
    fn of(logical: LogicalType) -> Option<Self> {
        use LogicalType::*;
        match logical {
            Date | EpochDate => Some(Self::Date),
            Time | MilliTime | MicroTime | NanoTime => Some(Self::Time),
            MilliTimestamp | MicroTimestamp | NanoTimestamp => Some(Self::LocalTimestamp),
            Timestamp | MicroInstant | NanoInstant => Some(Self::Instant),
            _ => None,
        }
    }

    fn read(self, text: &str, logical: LogicalType, slot: &Slot) -> Result<Value> {
        let error = |message: &str| Error::data(message).with_content(text);
        let nanos = self.nanoseconds(text).ok_or_else(|| {
            error(&format!(
                "expected an integer or {}, found other text",
                self.example()
            ))
        })?;
        // A date has no time unit, and counts days.
        let unit = i128::from(
            logical
                .time_unit()
                .map_or(NANOS_PER_DAY, |unit| unit.nanoseconds()),
        );
        if nanos % unit != 0 {
            let fine = match slot.kind {
                Kind::Time => nanos.try_into().ok().map(Value::time_from_nanos),
                _ => Value::timestamp_from_nanos(nanos),
            };
            return (fine.filter(|_| slot.is_wide))
                .ok_or_else(|| error("the time has more digits than its type keeps"));
        }
        let value = match slot.kind {
            Kind::Date => (nanos / unit).try_into().map(Value::Date),
            Kind::Time => (nanos / unit).try_into().map(Value::Time),
            Kind::Timestamp => (nanos / unit).try_into().map(Value::Timestamp),
            Kind::Int32 => (nanos / unit).try_into().map(Value::Int32),
            _ => (nanos / unit).try_into().map(Value::Int64),
        };
        value.map_err(|_| error("the time is outside the range of its type"))
    }

    fn example(self) -> &'static str {
        match self {
            Self::Date => "a date such as 2024-02-29",
            Self::Time => "a time such as 13:45:07.25",
            Self::LocalTimestamp => "a time without an offset, such as 2024-02-29T13:45:07.25",
            Self::Instant => "a time with its offset, such as 2024-02-29T13:45:07.25Z",
        }
    }

    fn nanoseconds(self, text: &str) -> Option<i128> {
        let day = i128::from(NANOS_PER_DAY);
        // A type without a zone has no place for an offset, and Debezium writes `Z` for none.
        let is_local = |offset: Option<i32>| offset.unwrap_or(0) == 0;
        match self {
            Self::Date => parse_date(text).map(|days| i128::from(days) * day),
            Self::Time => parse_time(text)
                .filter(|time| is_local(time.offset) && (0..=day).contains(&time.nanos))
                .map(|time| time.nanos),
            Self::LocalTimestamp => parse_date_time(text)
                .filter(|time| is_local(time.offset))
                .map(ParsedDateTime::utc_nanos),
            Self::Instant => parse_date_time(text)
                .filter(|time| time.offset.is_some())
                .map(ParsedDateTime::utc_nanos),
        }
    }
}
