use super::read_limits;
use crate::buffer::append_or_undo;
use crate::data::Temporal;
use crate::java_text::{self, Notation};
use crate::json_text::{Escaping, append_string};
use crate::typed::{decimal_of, unions};
use crate::{
    Data, DataRef, Encoded, Error, Limits, Loss, Params, Result, SyncConverter, Type, Value,
    additional_properties, text, variant,
};

/// Writes plain JSON for people: decimals as digits, and dates, times and intervals in ISO 8601,
/// Debezium's included. A Variant is the JSON that it holds, and a null is never replaced by a
/// default. It does not read.
///
/// ```
/// use converter_core::{Data, Decimal, Params, ReadableConverter, SchemaBuilder, SyncConverter, Value};
///
/// let schema = SchemaBuilder::structure()
///     .field("total", SchemaBuilder::decimal(2))
///     .field("due", SchemaBuilder::date())
///     .build()?;
/// let order = Data::new(&schema, Value::Struct(vec![Decimal::new(1250, 2).into(), Value::Date(19_000)]))?;
///
/// let mut out = Vec::new();
/// let _ = ReadableConverter::new(&Params::new())?.encode_sync(&order, &mut out)?;
/// assert_eq!(out, br#"{"total":12.50,"due":"2022-01-08"}"#);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct ReadableConverter {
    limits: Limits,
}

impl ReadableConverter {
    /// The class name. Java has no such converter.
    pub const CLASS: &str = "kconv.ReadableConverter";

    /// A converter with these settings, or a configuration error.
    pub fn new(params: &Params) -> Result<Self> {
        Ok(Self {
            limits: read_limits(params)?,
        })
    }

    /// Whether the schema is a union that is printed as its member alone, without a name.
    #[doc(hidden)]
    pub fn prints_member_alone(schema: crate::SchemaRef<'_>) -> bool {
        unions::is_union(schema) && !unions::needs_member_names(schema)
    }
}

impl SyncConverter for ReadableConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        if data.is_null() {
            return Ok(Encoded::Null);
        }
        let start = out.len();
        append_or_undo(out, |out| {
            Printer {
                out,
                start,
                limits: &self.limits,
            }
            .print(data.as_ref(), 1)?;
            Ok(Encoded::Bytes)
        })
    }

    fn decode_sync(&self, _: Option<&[u8]>) -> Result<Data> {
        Err(Error::config("ReadableConverter only writes")
            .with_help("read plain JSON with JsonConverter and `schemas.enable=false`"))
    }
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    limits: &'a Limits,
}

impl Printer<'_> {
    fn print(&mut self, data: DataRef<'_>, level: usize) -> Result<()> {
        let data = unions::through_anonymous_unions(data.unnamed())?;
        // Unions, decimals and times are tried first, since they are stored as structs and numbers.
        if let Some(member) = unions::named_member(data)? {
            self.limits.check_nesting(level)?;
            self.object(std::iter::once(member), level + 1)?;
        } else if let Some(decimal) = decimal_of(data).transpose()? {
            self.limits.check_decimal(&decimal)?;
            text::append(self.out, decimal.plain());
        } else if let Some(temporal) = Temporal::of_number(data.schema(), data.value()) {
            text::append(self.out, format_args!("\"{temporal}\""));
        } else if let Value::Array(_) | Value::Map(_) | Value::Struct(_) = data.value() {
            self.limits.check_nesting(level)?;
            self.container(data, level + 1)?;
        } else {
            self.scalar(data)?;
        }
        // Field names repeat for each item of an array, so the text can dwarf the value.
        self.limits.check_message_bytes(self.out.len() - self.start)
    }

    fn scalar(&mut self, data: DataRef<'_>) -> Result<()> {
        let is_quoted = match data.value() {
            Value::String(text) => {
                append_string(self.out, text, Escaping::Minimal);
                return Ok(());
            }
            // JSON has no numbers for NaN and the infinities.
            Value::Float32(_) | Value::Float64(_) => !data.as_f64()?.is_finite(),
            other => matches!(other, Value::Bytes(_)),
        };
        self.out.extend(is_quoted.then_some(b'"'));
        // The scalar is at the top level of this printer, which therefore adds no quotes of its
        // own.
        java_text::append(self.out, data, Notation::Header, self.limits, Loss::NONE)?;
        self.out.extend(is_quoted.then_some(b'"'));
        Ok(())
    }

    fn container(&mut self, data: DataRef<'_>, level: usize) -> Result<()> {
        match data.value() {
            Value::Array(_) => self.each(*b"[]", data.items()?, |this, index, item| {
                this.print(item, level)
                    .map_err(|error| error.at_index(index))
            }),
            Value::Map(_) => self.map(data, level),
            _ => match (
                variant::fields_of(data),
                additional_properties::flattened(data),
            ) {
                (Some(fields), _) => {
                    variant::append_json(self.out, fields, Escaping::Minimal, self.limits)
                }
                (_, Some(members)) => self.object(members, level),
                _ => self.object(data.fields()?, level),
            },
        }
    }

    fn object<'d>(
        &mut self,
        members: impl Iterator<Item = (&'d str, DataRef<'d>)>,
        level: usize,
    ) -> Result<()> {
        self.each(*b"{}", members, |this, _, (name, value)| {
            append_string(this.out, name, Escaping::Minimal);
            this.out.push(b':');
            this.print(value, level)
                .map_err(|error| error.in_field(name))
        })
    }

    /// An object if the keys are strings, and else a list of pairs.
    fn map(&mut self, data: DataRef<'_>, level: usize) -> Result<()> {
        let keys = data.schema().and_then(crate::SchemaRef::keys);
        let is_object = keys.is_none_or(|keys| keys.base_type() == Type::String)
            && data
                .entries()?
                .all(|(key, _)| matches!(key.value(), Value::String(_)));
        let (brackets, open, between, close) = if is_object {
            (*b"{}", None, b':', None)
        } else {
            (*b"[]", Some(b'['), b',', Some(b']'))
        };
        self.each(brackets, data.entries()?, |this, index, (key, value)| {
            this.out.extend(open);
            this.print(key, level)
                .map_err(|error| error.at_index(index))?;
            this.out.push(between);
            this.print(value, level)
                .map_err(|error| error.at_index(index))?;
            this.out.extend(close);
            Ok(())
        })
    }

    fn each<T>(
        &mut self,
        [open, close]: [u8; 2],
        parts: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, usize, T) -> Result<()>,
    ) -> Result<()> {
        self.out.push(open);
        for (index, part) in parts.enumerate() {
            self.out.extend((index > 0).then_some(b','));
            print(self, index, part)?;
        }
        self.out.push(close);
        Ok(())
    }
}
