//! The key in the header `__debezium.oldkey` or `__debezium.newkey`.
//!
//! `SimpleHeaderConverter` writes it as `{"id":2,"day":2024-02-29}`, which has no types and is not
//! JSON. The record's own key is of the same table, and so supplies the types.

use converter_core::java_text::{self, Notation};
use converter_core::text::{base64, utf8};
use converter_core::time::{MILLIS_PER_DAY, NANOS_PER_MILLI};
use converter_core::{Data, DataRef, Error, Kind, Limits, Loss, Result, TimeUnit, Value};

use super::members::{member, members};
use crate::text::{parse_date, parse_time, parse_timestamp};

/// The key in `header`, with the schema of the key `own`.
pub(super) fn read(header: DataRef<'_>, own: DataRef<'_>) -> Result<Data> {
    let text = match header.value() {
        // A converter that keeps schemas, or none at all, has left the key as it was.
        Value::Struct(_) if own.schema().is_some() => return Ok(header.to_data()),
        Value::Bytes(bytes) => utf8(bytes)?.to_owned(),
        // The converter has guessed types only if they print as the same text again.
        _ => java_text::to_string(header, Notation::Header, Loss::NONE)?,
    };
    let mut parser = Parser {
        rest: &text,
        limits: Limits::default(),
    };
    let key = parser.value(own)?;
    if !parser.rest.is_empty() {
        return Err(not_a_key());
    }
    Ok(Data::from_parts(own.schema().map(|it| it.to_schema()), key))
}

struct Parser<'a> {
    rest: &'a str,
    limits: Limits,
}

impl Parser<'_> {
    /// Reads a value of the same type as `own`. The depth of that bounds the recursion.
    fn value(&mut self, own: DataRef<'_>) -> Result<Value> {
        match own.value() {
            _ if self.take("null") => Ok(Value::Null),
            Value::Struct(_) | Value::Map(_) => self.structure(own),
            _ if self.take("\"") => {
                let text = self.string()?;
                self.quoted(text, own)
            }
            _ => {
                let end = self.rest.find([',', '}']).ok_or_else(not_a_key)?;
                let (word, rest) = self.rest.split_at(end);
                self.rest = rest;
                self.bare(word, own)
            }
        }
    }

    fn structure(&mut self, own: DataRef<'_>) -> Result<Value> {
        let mut read = Vec::new();
        while self.take(if read.is_empty() { "{\"" } else { ",\"" }) {
            let name = self.string()?;
            let like = member(own, &name).filter(|_| self.take(":"));
            let value = self.value(like.ok_or_else(not_a_key)?);
            read.push((value.map_err(|error| error.in_field(&name))?, name));
        }
        let mut named = Vec::new();
        for (name, _) in members(own) {
            let index = read.iter().position(|(_, read)| read == name);
            named.push((name, read.swap_remove(index.ok_or_else(not_a_key)?).0));
        }
        if !read.is_empty() || !self.take("}") {
            return Err(not_a_key());
        }
        Ok(match own.value() {
            Value::Struct(_) => Value::Struct(named.into_iter().map(|(_, value)| value).collect()),
            _ => Value::Map(named.into_iter().collect()),
        })
    }

    /// The rest of a string. Java escapes only quotes and backslashes.
    fn string(&mut self) -> Result<String> {
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        loop {
            text.push(match characters.next().ok_or_else(not_a_key)? {
                '"' => break,
                '\\' => characters.next().ok_or_else(not_a_key)?,
                other => other,
            });
        }
        self.rest = characters.as_str();
        Ok(text)
    }

    fn take(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn quoted(&self, text: String, own: DataRef<'_>) -> Result<Value> {
        let bytes = || base64::decode(text.as_bytes());
        match (own.schema().map(Kind::of), own.value()) {
            (None | Some(Kind::String), _) => Ok(text.into()),
            (Some(Kind::Bytes), _) => Ok(bytes()?.into()),
            // `JsonConverter`, as the converter of headers, writes a Decimal so.
            (_, Value::Decimal(own)) => Ok(self
                .limits
                .decimal_from_bytes(&bytes()?, own.scale())?
                .into()),
            _ => Err(not_a_key()),
        }
    }

    fn bare(&self, word: &str, own: DataRef<'_>) -> Result<Value> {
        let Some(schema) = own.schema() else {
            return self.bare_without_schema(word, own.value());
        };
        let (kind, schema) = (Kind::of(schema), schema.to_schema());
        let data = match (kind, word.parse::<i128>()) {
            (Kind::Boolean, _) => return parsed::<bool>(word),
            (Kind::Float32, _) => return parsed::<f32>(word),
            (Kind::Float64, _) => return parsed::<f64>(word),
            (Kind::Decimal, _) => Data::serialize(word, &schema),
            (_, Ok(integer)) => Data::serialize(&integer, &schema),
            (Kind::Date, _) => Data::serialize(&millis(word)?.div_euclid(MILLIS_PER_DAY), &schema),
            (Kind::Time | Kind::Timestamp, _) => Data::serialize(&millis(word)?, &schema),
            _ => Err(not_a_key()),
        };
        Ok(data?.into_parts().1)
    }

    /// The value as plain JSON has it.
    fn bare_without_schema(&self, word: &str, own: &Value) -> Result<Value> {
        let number = || {
            self.limits.decimal_from_str(word).map_err(|_| {
                not_a_key().with_help("a key of Connect's date or time types needs its schema")
            })
        };
        match own {
            Value::Boolean(_) => parsed::<bool>(word),
            // The header has a Decimal's digits, and the key its bytes.
            Value::String(_) => Ok(number()?.with_be_bytes(base64::encode).into()),
            _ => match (parsed::<i64>(word), word.parse::<f64>()) {
                (Ok(integer), _) => Ok(integer),
                (_, Ok(float)) if float.to_string() == number()?.plain().to_string() => {
                    Ok(float.into())
                }
                _ => Ok(number()?.into()),
            },
        }
    }
}

fn parsed<T: std::str::FromStr + Into<Value>>(word: &str) -> Result<Value> {
    word.parse::<T>().map(Into::into).map_err(|_| not_a_key())
}

/// Java chooses among the forms of a date, a time and a timestamp by the value, not by its type.
fn millis(word: &str) -> Result<i64> {
    match (word.contains('T'), word.contains(':')) {
        (true, _) => (parse_timestamp(word)?.0.count(TimeUnit::Milliseconds)).ok_or_else(not_a_key),
        (_, true) => Ok(parse_time(word)?.0 / NANOS_PER_MILLI),
        _ => Ok(i64::from(parse_date(word)?) * MILLIS_PER_DAY),
    }
}

#[cold]
fn not_a_key() -> Error {
    Error::data("expected a key with the columns and the types of the record's own")
}
