//! Inferring a schema from plain JSON values, in bounded memory.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use kconv::infer::Inference;
use kconv::json::JsonConverter;
use kconv::{Data, Error, Limits, Message, Params, Result, SyncConverter, Value};

/// Objects whose names are ids would add fields without end.
const MOST_FIELDS: usize = 100_000;

pub(crate) struct JsonInference {
    json: JsonConverter,
    inference: Inference,
    /// A hash of each field's path.
    fields: HashSet<u64>,
    hasher: RandomState,
}

impl JsonInference {
    /// `params` are those of a `JsonConverter` that reads no envelope.
    pub(crate) fn new(params: &Params) -> Result<Self> {
        Ok(Self {
            json: JsonConverter::new(params)?,
            inference: Inference::new(Limits::new(params)?),
            fields: HashSet::new(),
            hasher: RandomState::new(),
        })
    }

    /// A message's value, or `None` for a tombstone, which says nothing about the values.
    pub(crate) fn read(&self, message: &Message<'_>) -> Result<Option<Data>> {
        Ok(Some(self.json.decode_sync(message.value.as_deref())?).filter(|data| !data.is_null()))
    }

    pub(crate) fn add(&mut self, data: &Data) -> Result<()> {
        self.count_fields(data.value(), 0)?;
        self.inference.add(data.value())
    }

    pub(crate) fn finish(self) -> Inference {
        self.inference
    }

    fn count_fields(&mut self, value: &Value, path: u64) -> Result<()> {
        match value {
            Value::Array(items) => items
                .iter()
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
                    .with_help("write a schema with a map in it, and use --schema"));
                }
                self.count_fields(value, path)
            }),
            _ => Ok(()),
        }
    }
}
