//! Unions in plain JSON, where a value stands without the name of its member.

use converter_core::{Error, Field, Kind, ReadableConverter, Result, Schema, SchemaRef, Value};

use crate::decode::Decoder;
use crate::encode::{Encoder, Written};
use crate::plan::{Compiler, Extension, Slot, Special};
use crate::reader::Token;

/// Reads the unions that `ReadableConverter` prints as their members alone.
#[derive(Debug)]
pub(crate) struct PlainUnions;

#[derive(Debug)]
struct Union {
    schema: Schema,
    slots: Vec<Slot>,
    /// Whether several members take objects, so that it pays to count an object's own members.
    has_rival_objects: bool,
}

/// What the next value is, as far as that decides among a union's members.
enum Next {
    Integer,
    Fraction,
    Text(String),
    Object { members: Option<usize> },
    Other,
}

impl Extension for PlainUnions {
    fn special<'s>(
        &self,
        schema: SchemaRef<'s>,
        compiler: &mut Compiler<'s>,
    ) -> Option<Box<dyn Special>> {
        if !ReadableConverter::prints_member_alone(schema) {
            return None;
        }
        let members = || schema.fields().map(Field::schema);
        let mut objects = members().filter(|&it| matches!(Kind::of(it), Kind::Struct | Kind::Map));
        Some(Box::new(Union {
            schema: schema.to_schema(),
            slots: members().map(|member| compiler.slot(member)).collect(),
            has_rival_objects: objects.nth(1).is_some(),
        }))
    }
}

impl Special for Union {
    fn read(&self, decoder: &mut Decoder<'_, '_>) -> Result<Value> {
        decoder.count(self.slots.len())?;
        let next = self.next(decoder)?;
        let ranks = self.schema.fields().map(|it| next.rank(it.schema()));
        let mut order: Vec<_> = ranks
            .zip(0..)
            .filter_map(|(it, at)| it.zip(Some(at)))
            .collect();
        order.sort_unstable();
        let order = order.into_iter().map(|(_, index)| index);
        let (index, value) = match decoder.first_fit(&self.slots, order) {
            Err(error) if matches!(next, Next::Object { .. }) => {
                self.named_member(decoder).ok().flatten().ok_or(error)?
            }
            outcome => outcome?,
        };
        let mut values = vec![Value::Null; self.slots.len()];
        values[index] = value;
        Ok(Value::Struct(values))
    }

    fn write(&self, _: &mut Encoder<'_>, _: &[Value]) -> Result<Written> {
        Err(Error::config("a plan for plain JSON only reads"))
    }
}

impl Union {
    fn next(&self, decoder: &Decoder<'_, '_>) -> Result<Next> {
        let mut ahead = decoder.reader.clone();
        Ok(match ahead.token()? {
            Token::Number => match ahead.number()?.is_integer {
                true => Next::Integer,
                false => Next::Fraction,
            },
            Token::String => Next::Text(ahead.string()?.into_owned()),
            Token::Object if self.has_rival_objects => {
                let (mut count, mut more) = (0, ahead.open_object()?);
                while more {
                    ahead.name()?;
                    ahead.skip(decoder.limits())?;
                    (count, more) = (count + 1, ahead.next_member()?);
                }
                let members = Some(count);
                Next::Object { members }
            }
            Token::Object => Next::Object { members: None },
            _ => Next::Other,
        })
    }

    /// Reads the union as the struct that it is in Connect: `{"int":7}`, with nulls for the others.
    fn named_member(&self, decoder: &mut Decoder<'_, '_>) -> Result<Option<(usize, Value)>> {
        let (mut set, mut more) = (None, decoder.reader.open_object()?);
        while more {
            let Some(field) = self.schema.field(&decoder.reader.name()?) else {
                return Ok(None);
            };
            let value = decoder.value(&self.slots[field.index()])?;
            if !value.is_null() && set.replace((field.index(), value)).is_some() {
                return Ok(None);
            }
            more = decoder.reader.next_member()?;
        }
        Ok(set)
    }
}

impl Next {
    /// The lower it is, the sooner a member is tried: first come those that would be printed as the
    /// value is spelled. An enum that lacks the symbol is never tried.
    fn rank(&self, member: SchemaRef<'_>) -> Option<u8> {
        let is_enum = || member.parameters().any(|(name, _)| name.ends_with(".Enum"));
        let has_symbol = |text: &str| {
            let mut symbols = member.parameters().map(|it| it.0.split_once(".Enum."));
            symbols.any(|parts| parts.is_some_and(|(_, symbol)| symbol == text))
        };
        let is_plain = member.logical_type().is_none();
        Some(match (self, Kind::of(member)) {
            (Self::Text(text), Kind::String) if is_enum() => return has_symbol(text).then_some(0),
            (Self::Text(_), Kind::String) => 1 + u8::from(!is_plain),
            (Self::Text(_), Kind::Bytes) => 3,
            (Self::Integer, Kind::Int8 | Kind::Int16 | Kind::Int32 | Kind::Int64) if is_plain => 0,
            (Self::Fraction, Kind::Float64) => 0,
            (Self::Integer | Self::Fraction, Kind::Decimal) => 1,
            (Self::Fraction, Kind::Float32) => 2,
            (Self::Object { members }, Kind::Struct) if *members == Some(member.fields().len()) => {
                0
            }
            (Self::Object { .. }, Kind::Map) => 1,
            (Self::Object { .. }, Kind::Struct) => 2,
            _ => 4,
        })
    }
}
