//! Inferring a schema from plain JSON values, in bounded memory.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use crate::infer::Inference;
use crate::json::JsonConverter;
use crate::unprefixed::for_any_converter;
use crate::{
    Data, Error, Format, Limits, Message, Params, Plugins, Result, Schema, SchemaBuilder, Side,
    SyncConverter, Value,
};

/// Objects whose names are ids would add fields without end.
const MOST_FIELDS: usize = 100_000;

/// Finds the schema that fits some plain JSON values. See the [module's example](super).
///
/// An object becomes a struct, what is ever null or missing is optional, and integers beside
/// floats are floats.
#[derive(Debug)]
pub struct SchemaInference {
    json: JsonConverter,
    limits: Limits,
    inference: Inference,
    /// A hash of each field's path.
    fields: HashSet<u64>,
    hasher: RandomState,
}

impl SchemaInference {
    /// `params` are a connector's. If they read plain JSON values, the samples are read as they
    /// say, and otherwise only their limits and `allow.loss` count.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every bad setting.
    pub fn new(params: &Params, plugins: &Plugins) -> Result<Self> {
        let own = match plugins.format(Side::Value, params) {
            Some(Format::PlainJson) => plugins.converter_params(Side::Value, params)?.1,
            _ => for_any_converter(params).with("schemas.enable", "false"),
        };
        let (json, limits) = (JsonConverter::new(&own)?, Limits::new(&own)?);
        Ok(Self {
            json,
            limits,
            inference: Inference::new(limits),
            fields: HashSet::new(),
            hasher: RandomState::new(),
        })
    }

    /// The limits within which it reads.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// A message's value, or `None` for a tombstone, which says nothing about the values.
    ///
    /// # Errors
    ///
    /// A data error if the value is not JSON.
    pub fn read(&self, message: &Message<'_>) -> Result<Option<Data>> {
        Ok(Some(self.json.decode_sync(message.value.as_deref())?).filter(|data| !data.is_null()))
    }

    /// Widens the schema to fit a sample.
    ///
    /// # Errors
    ///
    /// A data error, with the field, if no schema fits both this sample and the earlier ones.
    pub fn add(&mut self, data: &Data) -> Result<()> {
        // Fields are counted first, so that the inference never grows past the limit.
        self.count_fields(data.value(), 0)?;
        self.inference.add(data.value())
    }

    /// The schema of the samples so far.
    ///
    /// # Errors
    ///
    /// A data error if the samples do not make up a schema.
    pub fn schema(&self) -> Result<Schema> {
        self.inference.schema()
    }

    /// That schema as a builder, so that you can name it.
    ///
    /// # Errors
    ///
    /// Those of [`schema`](Self::schema).
    pub fn to_builder(&self) -> Result<SchemaBuilder> {
        self.inference.to_builder()
    }

    fn count_fields(&mut self, value: &Value, path: u64) -> Result<()> {
        match value {
            Value::Array(items) => items
                .iter()
                // An array adds no step to the path, since all its items share one schema.
                .try_for_each(|item| self.count_fields(item, path)),
            Value::Map(members) => members.iter().try_for_each(|(name, value)| {
                let Value::String(name) = name else {
                    return Ok(());
                };
                let path = self.hasher.hash_one((path, name.as_str()));
                if self.fields.insert(path) && self.fields.len() > MOST_FIELDS {
                    return Err(Error::data(format!(
                        "the schema would have over {MOST_FIELDS} fields"
                    ))
                    .with_help("write a schema with a map in it"));
                }
                self.count_fields(value, path)
            }),
            _ => Ok(()),
        }
    }
}
