//! Values as Java prints them.

use std::fmt;

use crate::data::Temporal;
use crate::text::{self, base64};
use crate::time::{CivilDate, Fraction, MILLIS_PER_DAY, NANOS_PER_MILLI, clock, date_time};
use crate::{DataRef, Error, Kind, Limits, Loss, Result, SchemaRef, Value, float};

/// One of Java's two ways to print a Connect value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// That of StringConverter: `Struct{a=1,b=[x, y]}`. It refuses bytes and milliseconds, which it
    /// would lose.
    ToString,
    /// That of SimpleHeaderConverter and of casts to a string: `{"a":1,"b":["x","y"]}`.
    Header,
}

/// Appends a value as UTF-8. After an error, `out` may hold a part of it.
#[inline]
pub fn append(
    out: &mut Vec<u8>,
    data: DataRef<'_>,
    notation: Notation,
    limits: &Limits,
    allowed: Loss,
) -> Result<()> {
    Printer {
        out,
        notation,
        limits,
        allowed,
        level: 0,
    }
    .print(data.schema(), data.value())
}

/// [`append`], as a string and within the default limits.
pub fn to_string(data: DataRef<'_>, notation: Notation, allowed: Loss) -> Result<String> {
    let mut out = Vec::new();
    append(&mut out, data, notation, &Limits::default(), allowed)?;
    text::utf8(&out).map(str::to_owned)
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    notation: Notation,
    limits: &'a Limits,
    allowed: Loss,
    level: usize,
}

impl Printer<'_> {
    fn print(&mut self, schema: Option<SchemaRef<'_>>, value: &Value) -> Result<()> {
        match value {
            Value::Null => self.push("null"),
            Value::Boolean(value) => self.push(if *value { "true" } else { "false" }),
            Value::Int8(value) => self.integer(*value),
            Value::Int16(value) => self.integer(*value),
            Value::Int32(value) => self.integer(*value),
            Value::Int64(value) => self.integer(*value),
            Value::UInt64(value) => self.integer(*value),
            Value::Float32(value) => float::append(self.out, *value),
            Value::Float64(value) => float::append(self.out, *value),
            Value::Decimal(decimal) => text::append(self.out, decimal),
            Value::String(text) => self.string(text),
            Value::Bytes(bytes) => return self.bytes(bytes),
            Value::Date(days) => return self.instant(value, i64::from(*days) * MILLIS_PER_DAY),
            Value::Time(millis) => return self.instant(value, (*millis).into()),
            Value::Timestamp(millis) => return self.instant(value, *millis),
            Value::NanoTime(_) | Value::NanoTimestamp { .. } => return self.fine_instant(value),
            Value::Array(_) | Value::Map(_) | Value::Struct(_) => {
                self.level += 1;
                self.limits.check_nesting(self.level)?;
                self.container(DataRef::new(schema, value))?;
                self.level -= 1;
            }
        }
        Ok(())
    }

    fn container(&mut self, data: DataRef<'_>) -> Result<()> {
        let (comma, colon) = match self.notation {
            Notation::ToString => (", ", "="),
            Notation::Header => (",", ":"),
        };
        match data.value() {
            Value::Array(_) => self.each(["[", comma, "]"], data.items()?, |this, index, item| {
                this.print(item.schema(), item.value())
                    .map_err(|error| error.at_index(index))
            }),
            Value::Map(_) => self.each(["{", comma, "}"], data.entries()?, |this, index, entry| {
                let ((key, value), at_index) = (entry, |error: Error| error.at_index(index));
                this.print(key.schema(), key.value()).map_err(at_index)?;
                this.push(colon);
                this.print(value.schema(), value.value()).map_err(at_index)
            }),
            _ => self.structure(data, colon),
        }
    }

    fn structure(&mut self, data: DataRef<'_>, colon: &str) -> Result<()> {
        let is_header = self.notation == Notation::Header;
        let fields = data
            .fields()?
            // Java's `Struct.toString` leaves null fields out.
            .filter(|(_, field)| is_header || !field.is_null());
        let open = if is_header { "{" } else { "Struct{" };
        // Unlike Java's collections, a struct has no space after its commas in either notation.
        self.each([open, ",", "}"], fields, |this, _, (name, field)| {
            this.string(name);
            this.push(colon);
            // Java's `Struct.get` puts the default in the place of any null. Here an optional field
            // keeps its null, unless `allow.loss` has `null`.
            let takes_default =
                |schema: &SchemaRef<'_>| !schema.is_optional() || this.allowed.contains(Loss::NULL);
            let default = field
                .schema()
                .filter(takes_default)
                .and_then(SchemaRef::default_value);
            let value = default.filter(|_| field.is_null()).unwrap_or(field.value());
            this.print(field.schema(), value)
                .map_err(|error| error.in_field(name))
        })
    }

    fn each<T>(
        &mut self,
        [open, comma, close]: [&str; 3],
        parts: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, usize, T) -> Result<()>,
    ) -> Result<()> {
        self.push(open);
        let start = self.out.len();
        for (index, part) in parts.enumerate() {
            self.push(if index > 0 { comma } else { "" });
            print(self, index, part)?;
            // Defaults and names can make the text far longer than the value.
            self.limits.check_message_bytes(self.out.len() - start)?;
        }
        self.push(close);
        Ok(())
    }

    fn string(&mut self, text: &str) {
        // Java quotes a string only inside a container, and escapes only quotes and backslashes.
        if self.notation == Notation::ToString || self.level == 0 {
            return self.push(text);
        }
        self.push("\"");
        for byte in text.bytes() {
            if matches!(byte, b'"' | b'\\') {
                self.push("\\");
            }
            self.out.push(byte);
        }
        self.push("\"");
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        if self.notation == Notation::ToString {
            // Java would print the array's address, such as `[B@1b6d3586`.
            return Err(Error::data("bytes cannot be written as text")
                .with_help("write them with ByteArrayConverter, or cast them to a string first"));
        }
        let quote = if self.level == 0 { "" } else { "\"" };
        self.push(quote);
        base64::append(self.out, bytes);
        self.push(quote);
        Ok(())
    }

    fn instant(&mut self, value: &Value, millis: i64) -> Result<()> {
        match self.notation {
            Notation::Header => {
                let form = match self.allowed.contains(Loss::GUESS) {
                    true => form_by_size(millis),
                    false => Kind::of_value(value).unwrap_or(Kind::Timestamp),
                };
                text::append(self.out, in_digits(form, millis));
            }
            // This is the form of Java's `Date.toString`, which ends at seconds.
            Notation::ToString if millis % 1000 == 0 => text::append(self.out, in_words(millis)),
            Notation::ToString => return Err(no_place_for_fraction()),
        }
        Ok(())
    }

    fn fine_instant(&mut self, value: &Value) -> Result<()> {
        match (self.notation, Temporal::of_number(None, value)) {
            (Notation::Header, Some(time @ Temporal::Time(_))) => {
                text::append(self.out, format_args!("{time}Z"));
            }
            (Notation::Header, Some(instant)) => text::append(self.out, instant),
            _ => return Err(no_place_for_fraction()),
        }
        Ok(())
    }

    fn integer(&mut self, value: impl itoa::Integer) {
        self.push(itoa::Buffer::new().format(value));
    }

    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}

#[cold]
fn no_place_for_fraction() -> Error {
    Error::data("this text for a time has no place for its milliseconds")
        .with_help("turn it into a string first, with TimestampConverter")
}

/// The form in which Java prints an instant. It has one class for dates, times and timestamps, so
/// it takes an instant within the first day for a time, and one at midnight for a date.
fn form_by_size(millis: i64) -> Kind {
    match (millis.div_euclid(MILLIS_PER_DAY), millis % MILLIS_PER_DAY) {
        (0, _) => Kind::Time,
        (_, 0) => Kind::Date,
        _ => Kind::Timestamp,
    }
}

fn in_digits(form: Kind, millis: i64) -> impl fmt::Display {
    let nanos = i128::from(millis) * i128::from(NANOS_PER_MILLI);
    fmt::from_fn(move |f| match form {
        Kind::Time => write!(f, "{}Z", clock(nanos, Fraction::Digits(3))),
        Kind::Date => write!(f, "{}", CivilDate::from_epoch_days(millis / MILLIS_PER_DAY)),
        _ => write!(f, "{}Z", date_time(nanos, Fraction::Digits(3))),
    })
}

/// `Thu Feb 29 12:34:56 UTC 2024`.
fn in_words(millis: i64) -> impl fmt::Display {
    // 1970-01-01 was a Thursday.
    const DAYS_FROM_EPOCH: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
    const MONTHS: [&str; 12] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];

    let days = millis.div_euclid(MILLIS_PER_DAY);
    let CivilDate { year, month, day } = CivilDate::from_epoch_days(days);
    let weekday = DAYS_FROM_EPOCH[days.rem_euclid(7) as usize];
    let month = MONTHS[usize::from(month - 1)];
    let nanos = i128::from(millis.rem_euclid(MILLIS_PER_DAY) * NANOS_PER_MILLI);
    let time = clock(nanos, Fraction::Digits(0));
    fmt::from_fn(move |f| write!(f, "{weekday} {month} {day:02} {time} UTC {year}"))
}
