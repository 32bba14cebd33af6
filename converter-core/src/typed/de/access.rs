//! Arrays, maps and structs.

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Unexpected, Visitor,
};

use super::Reader;
use crate::text::base64;
use crate::time::NANOS_PER_SECOND;
use crate::typed::failure::{Failure, Outcome};
use crate::typed::unions;
use crate::{DataRef, Error, SchemaRef, Value, additional_properties};

impl<'a> Reader<'a> {
    /// Bytes are a sequence too, and without a schema they come as base64.
    pub(super) fn visit_sequence<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        // serde asks for a `Vec<u8>` as it does for any sequence, so only its name tells.
        let wants_bytes = std::any::type_name::<V::Value>() == std::any::type_name::<Vec<u8>>();
        match (self.data.schema(), self.data.value()) {
            (_, Value::Bytes(bytes)) => visit_all(bytes.iter().copied(), visitor),
            (None, Value::String(text)) if wants_bytes => {
                visit_all(base64::decode(text.as_bytes())?.into_iter(), visitor)
            }
            _ => self.visit(visitor),
        }
    }

    /// Without a schema, a map whose keys are no strings comes as a list of pairs.
    pub(super) fn visit_map<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let (None, Value::Array(items)) = (self.data.schema(), self.data.value()) else {
            return self.visit(visitor);
        };
        let pairs = items.iter().map(|item| match item {
            Value::Array(pair) if pair.len() == 2 => {
                Some((DataRef::new(None, &pair[0]), DataRef::new(None, &pair[1])))
            }
            _ => None,
        });
        if pairs.clone().any(|pair| pair.is_none()) {
            return Err(Failure::invalid_type(Unexpected::Seq, &visitor));
        }
        visit_entries(pairs.flatten(), visitor)
    }
}

pub(crate) fn visit_all<'a, V: Visitor<'a>>(
    items: impl Iterator<Item: serde::de::IntoDeserializer<'a, Failure>>,
    visitor: V,
) -> Outcome<V::Value> {
    SeqDeserializer::new(items).deserialize_any(visitor)
}

/// The form of `std`'s `Duration` and `SystemTime`, and of chrono's `TimeDelta`.
pub(super) fn visit_seconds_and_nanos<'a, V: Visitor<'a>>(
    nanos: i128,
    visitor: V,
) -> Outcome<V::Value> {
    let second = i128::from(NANOS_PER_SECOND);
    // The nanoseconds are never negative: half a second below zero is -1 s and 500,000,000 ns.
    let seconds = i64::try_from(nanos.div_euclid(second))
        .map_err(|_| Error::data("the seconds do not fit 64 bits"))?;
    visit_all(
        [seconds, nanos.rem_euclid(second) as i64].into_iter(),
        visitor,
    )
}

pub(crate) fn visit_items<'a, V: Visitor<'a>>(
    items: impl ExactSizeIterator<Item: Deserializer<'a, Error = Failure>>,
    visitor: V,
) -> Outcome<V::Value> {
    let length = items.len();
    let mut items = Items(items.enumerate());
    let value = visitor.visit_seq(&mut items)?;
    // A tuple reads only as many items as it has, and the rest must not vanish.
    match length - items.0.len() {
        read if read == length => Ok(value),
        read => Err(Error::data(format!("expected {read} items, found {length}")).into()),
    }
}

struct Items<I>(I);

impl<'a, I, D> SeqAccess<'a> for Items<I>
where
    I: Iterator<Item = (usize, D)>,
    D: Deserializer<'a, Error = Failure>,
{
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let Some((index, item)) = self.0.next() else {
            return Ok(None);
        };
        seed.deserialize(item)
            .map(Some)
            .map_err(|failure| failure.at_index(index))
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint().1
    }
}

/// `wanted` are the names of the Rust struct's fields, if it tells them.
pub(super) fn visit_fields<'a, V: Visitor<'a>>(
    data: DataRef<'a>,
    wanted: &[&str],
    visitor: V,
) -> Outcome<V::Value> {
    if let Some(members) = additional_properties::flattened(data) {
        return visit_members(
            members.map(|(name, value)| (name, Reader::new(value))),
            visitor,
        );
    }
    let fields = data
        .schema()
        .into_iter()
        .flat_map(SchemaRef::fields)
        .zip(data.fields()?);
    let members = fields.map(|(field, (name, value))| {
        // Protobuf's `oneof choice` is the field `choice_0`. A Rust struct may use either name.
        let oneof = unions::oneof_name(field)
            .filter(|oneof| wanted.contains(oneof) && !wanted.contains(&name));
        (oneof.unwrap_or(name), Reader::new(value))
    });
    visit_members(members, visitor)
}

pub(crate) fn visit_members<'a, V: Visitor<'a>>(
    members: impl Iterator<Item = (&'a str, impl Deserializer<'a, Error = Failure>)>,
    visitor: V,
) -> Outcome<V::Value> {
    let rest = members.map(|(name, value)| {
        (
            PathStep::Field(name),
            BorrowedStrDeserializer::new(name),
            value,
        )
    });
    visitor.visit_map(Members {
        rest,
        current: None,
    })
}

pub(super) fn visit_entries<'a, V: Visitor<'a>>(
    entries: impl Iterator<Item = (DataRef<'a>, DataRef<'a>)>,
    visitor: V,
) -> Outcome<V::Value> {
    let rest = entries.enumerate().map(|(index, (key, value))| {
        // Without a schema, keys are the names of an object's members. With one, they are data.
        let place = match (key.schema(), key.value()) {
            (None, Value::String(name)) => PathStep::Field(name),
            _ => PathStep::Index(index),
        };
        (place, Reader::of_key(key), Reader::new(value))
    });
    visitor.visit_map(Members {
        rest,
        current: None,
    })
}

#[derive(Clone, Copy)]
enum PathStep<'a> {
    Field(&'a str),
    Index(usize),
}

impl PathStep<'_> {
    fn locate(self, failure: Failure) -> Failure {
        match self {
            Self::Field(name) => failure.in_field(name),
            Self::Index(index) => failure.at_index(index),
        }
    }
}

struct Members<'a, I, D> {
    rest: I,
    current: Option<(PathStep<'a>, D)>,
}

impl<'a, I, K, D> MapAccess<'a> for Members<'a, I, D>
where
    I: Iterator<Item = (PathStep<'a>, K, D)>,
    K: Deserializer<'a, Error = Failure>,
    D: Deserializer<'a, Error = Failure>,
{
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let Some((place, key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.current = Some((place, value));
        seed.deserialize(key)
            .map(Some)
            .map_err(|failure| place.locate(failure))
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<S::Value> {
        let (place, value) = self
            .current
            .take()
            .ok_or_else(|| Error::data("a value was asked for before its key"))?;
        seed.deserialize(value)
            .map_err(|failure| place.locate(failure))
    }

    fn size_hint(&self) -> Option<usize> {
        self.rest.size_hint().1
    }
}
