//! Rust's enums, from symbols, unions and objects of one member.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, VariantAccess, Visitor};

use super::Reader;
use crate::typed::failure::{Failure, Outcome};
use crate::typed::unions;
use crate::{DataRef, Error, Field, Result, SchemaRef, Value};

pub(super) struct Variant<'a> {
    name: &'a str,
    contents: Reader<'a>,
}

/// The variant that the data stands for, if it has the shape of one.
pub(super) fn choose<'a>(
    reader: Reader<'a>,
    variants: &'static [&'static str],
) -> Result<Option<Variant<'a>>> {
    let data = reader.data;
    let variant_named = |name: &str| unions::pick(name, variants.iter().copied());
    let named = |name: &'a str, contents| {
        // An unknown name is passed on, so that serde reports it or takes its `other` variant.
        let name = variant_named(name).unwrap_or(name);
        Variant {
            name,
            contents: Reader::new(contents),
        }
    };
    Ok(match (data.schema(), data.value()) {
        (schema, Value::String(symbol)) => {
            let bare = || variant_named(unions::without_enum_name(symbol, schema?)?);
            let name = variant_named(symbol).or_else(bare).unwrap_or(symbol);
            Some(named(name, DataRef::new(None, &Value::Null)))
        }
        (Some(union), Value::Struct(_)) if unions::is_union(union) => {
            let Some((field, member)) = unions::member_of(data)? else {
                return Ok(None);
            };
            let name = variant_for(union, field, variants).unwrap_or(field.name());
            Some(Variant {
                name,
                contents: Reader::new(member),
            })
        }
        // Any other struct is the variant that its only field with a value names, or else the one
        // that is named after the struct, as on a topic of several record types.
        (schema, Value::Struct(_)) => {
            let set = only(data.fields()?.filter(|(_, value)| !value.is_null()));
            let record = schema.and_then(|it| variant_named(it.name()?.rsplit('.').next()?));
            match (set, record) {
                (Some((name, _)), Some(record)) if variant_named(name).is_none() => {
                    Some(named(record, data))
                }
                (Some((name, contents)), _) => Some(named(name, contents)),
                (None, record) => record.map(|record| named(record, data)),
            }
        }
        (_, Value::Map(_)) => match only(data.entries()?) {
            Some((key, contents)) => Some(named(key.as_str()?, contents)),
            None => None,
        },
        _ => None,
    })
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// By name, or else by position, unless the variant there is named after another member.
fn variant_for(
    union: SchemaRef<'_>,
    member: Field<'_>,
    variants: &[&'static str],
) -> Option<&'static str> {
    let by_name = variants
        .iter()
        .find(|variant| unions::names_member(variant, member));
    let is_free = |variant: &&&str| {
        !union
            .fields()
            .any(|other| unions::names_member(variant, other))
    };
    let by_position = || {
        variants
            .get(member.index())
            .filter(|_| {
                variants.len() == union.fields().len() && unions::is_anonymous(union, member)
            })
            .filter(is_free)
    };
    by_name.or_else(by_position).copied()
}

impl<'a> EnumAccess<'a> for Variant<'a> {
    type Error = Failure;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        Ok((
            seed.deserialize(BorrowedStrDeserializer::<Failure>::new(self.name))?,
            self,
        ))
    }
}

impl<'a> VariantAccess<'a> for Variant<'a> {
    type Error = Failure;

    fn unit_variant(self) -> Outcome<()> {
        match self.contents.data.value() {
            Value::Null => Ok(()),
            Value::Struct(values) if values.is_empty() => Ok(()),
            Value::Map(map) if map.is_empty() => Ok(()),
            _ => Err(Error::data("the Rust variant has no place for the value")
                .in_field(self.name)
                .into()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Outcome<S::Value> {
        seed.deserialize(self.contents)
            .map_err(|failure| failure.in_field(self.name))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        self.contents
            .deserialize_seq(visitor)
            .map_err(|failure| failure.in_field(self.name))
    }

    fn struct_variant<V: Visitor<'a>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let value = self.contents.deserialize_struct("", fields, visitor);
        value.map_err(|failure| failure.in_field(self.name))
    }
}
