//! A schema for values that have none.

use indexmap::IndexMap;
use serde::ser::{Error as _, Serialize, Serializer};

use super::{Kind, describe};
use crate::temporal::Temporal;
use crate::{Data, Decimal, Error, Limits, Result, Schema, SchemaBuilder, Text, Type, Value};

/// Works out the schema that fits every value that it is shown.
///
/// An object is a struct, with its fields in the order in which they were first seen. What is ever
/// missing or null is optional, and integers beside floats are floats. What was only ever null, and
/// the items of arrays that were all empty, are optional strings.
#[derive(Debug, Default)]
pub struct Inference {
    root: Place,
    limits: Limits,
}

/// What has been seen at one path.
#[derive(Debug, Default)]
struct Place {
    /// How many values stood here that were not null.
    values: usize,
    has_null: bool,
    kind: Option<Kind>,
    has_long_integer: bool,
    items: Option<Box<Place>>,
    fields: IndexMap<Text, Place>,
}

impl Inference {
    /// An inference that has seen nothing.
    pub fn new(limits: Limits) -> Self {
        Self { root: Place::default(), limits }
    }

    /// Takes in a value as JSON gives it, or says at which path it disagrees with earlier ones.
    ///
    /// After an error, the schema may allow for a part of the value.
    pub fn add(&mut self, value: &Value) -> Result<()> {
        self.root.add(value, 1, &self.limits)
    }

    /// The schema so far, as a builder, so that it can be given a name.
    pub fn to_builder(&self) -> Result<SchemaBuilder> {
        if self.root.kind.is_none() {
            return Err(Error::data("there is no value but null to infer a schema from"));
        }
        Ok(self.root.to_builder(false))
    }

    /// The schema so far.
    pub fn schema(&self) -> Result<Schema> {
        let schema = self.to_builder()?.build()?;
        self.limits.check_schema(schema.as_ref()).map(|()| schema)
    }
}

/// Puts a schemaless value under a schema. A member that the schema lacks is an error, and so is a
/// number that would lose digits.
pub fn fit(value: &Value, schema: &Schema) -> Result<Data> {
    Data::serialize(&Schemaless(value), schema)
}

impl Place {
    fn add(&mut self, value: &Value, level: usize, limits: &Limits) -> Result<()> {
        let Some(kind) = Kind::of_value(value) else {
            self.has_null = true;
            return Ok(());
        };
        self.unify(kind, value)?;
        self.values += 1;
        match value {
            Value::Array(items) => {
                limits.check_nesting(level)?;
                let place = self.items.get_or_insert_default();
                (0..).zip(items).try_for_each(|(index, item)| {
                    place.add(item, level + 1, limits).map_err(|error| error.at_index(index))
                })
            }
            Value::Map(members) => {
                limits.check_nesting(level)?;
                members.iter().try_for_each(|(key, value)| {
                    let name = field_name(key)?;
                    let place = self.fields.entry(name.clone()).or_default();
                    place.add(value, level + 1, limits).map_err(|error| error.in_field(name))
                })
            }
            _ => Ok(()),
        }
    }

    fn unify(&mut self, kind: Kind, value: &Value) -> Result<()> {
        if let Value::Int64(integer) = *value {
            self.has_long_integer |= Decimal::from(integer).to_exact_f64().is_none();
        }
        let unified = match (self.kind.unwrap_or(kind), kind) {
            _ if json_type(kind).is_none() => {
                return Err(Error::data(format!(
                    "expected a JSON value, found {}",
                    describe(value)
                )));
            }
            (earlier, _) if earlier == kind => kind,
            (Kind::Int64, Kind::Float64) | (Kind::Float64, Kind::Int64)
                if self.has_long_integer =>
            {
                return Err(disagreement("floats, and an integer that is too long for one"));
            }
            (Kind::Int64, Kind::Float64) | (Kind::Float64, Kind::Int64) => Kind::Float64,
            (earlier, _) => return Err(disagreement(&format!("{earlier}, and later {kind}"))),
        };
        self.kind = Some(unified);
        Ok(())
    }

    fn to_builder(&self, is_missing: bool) -> SchemaBuilder {
        let builder = match (&self.items, self.kind.and_then(json_type)) {
            (Some(items), _) => SchemaBuilder::array(items.to_builder(false)),
            (_, Some(base_type)) => SchemaBuilder::new(base_type),
            _ => return SchemaBuilder::string().optional(),
        };
        let builder = self.fields.iter().fold(builder, |builder, (name, field)| {
            builder.field(name.as_str(), field.to_builder(field.values < self.values))
        });
        builder.optional_if(is_missing || self.has_null)
    }
}

fn json_type(kind: Kind) -> Option<Type> {
    Some(match kind {
        Kind::Boolean => Type::Boolean,
        Kind::Int64 => Type::Int64,
        Kind::Float64 => Type::Float64,
        Kind::String => Type::String,
        Kind::Array => Type::Array,
        Kind::Map => Type::Struct,
        _ => return None,
    })
}

fn field_name(key: &Value) -> Result<&Text> {
    match key {
        Value::String(name) if !name.is_empty() => Ok(name),
        _ => Err(Error::data("a member has no name that a field could take")),
    }
}

#[cold]
fn disagreement(found: &str) -> Error {
    Error::data(format!("no one type holds all its values: found {found}"))
        .with_help("make the values agree, or write the schema yourself")
}

struct Schemaless<'a>(&'a Value);

impl Serialize for Schemaless<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => serializer.serialize_none(),
            Value::Boolean(value) => value.serialize(serializer),
            Value::Int8(value) => value.serialize(serializer),
            Value::Int16(value) => value.serialize(serializer),
            Value::Int32(value) | Value::Date(value) | Value::Time(value) => {
                value.serialize(serializer)
            }
            Value::Int64(value) | Value::Timestamp(value) => value.serialize(serializer),
            Value::UInt64(value) => value.serialize(serializer),
            Value::NanoTime(_) | Value::NanoTimestamp { .. } => {
                Temporal::of_number(None, self.0).map(|time| time.to_string()).serialize(serializer)
            }
            Value::Float32(value) => value.serialize(serializer),
            Value::Float64(value) => value.serialize(serializer),
            Value::Decimal(value) => value.serialize(serializer),
            Value::String(text) => serializer.serialize_str(text),
            Value::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self)),
            Value::Map(map) => {
                serializer.collect_map(map.iter().map(|(key, value)| (Self(key), Self(value))))
            }
            Value::Struct(_) => Err(S::Error::custom("a struct has no names without its schema")),
        }
    }
}
