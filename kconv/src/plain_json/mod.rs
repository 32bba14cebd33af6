//! Giving JSON without an envelope a schema: one that you have, or one inferred from samples.
//!
//! ```
//! use kconv::plain_json::{PlainJsonConverter, SchemaInference};
//! use kconv::{Message, Params, Plugins, SyncConverter};
//!
//! let mut inference = SchemaInference::new(&Params::new(), &Plugins::new())?;
//! for sample in [r#"{"id":1,"note":"a"}"#, r#"{"id":2}"#] {
//!     let message = Message::new("events").with_value(sample.as_bytes());
//!     if let Some(data) = inference.read(&message)? {
//!         inference.add(&data)?;
//!     }
//! }
//! let converter = PlainJsonConverter::new(&inference.schema()?, &Params::new())?;
//!
//! assert!(converter.decode_sync(Some(br#"{"id":3}"#))?.schema().is_some());
//! assert!(converter.decode_sync(Some(br#"{"note":"no id"}"#)).is_err());
//! # Ok::<(), kconv::Error>(())
//! ```

mod inference;

pub use self::inference::SchemaInference;
use crate::json::JsonConverter;
use crate::{Data, Encoded, Params, Result, Schema, SyncConverter};

/// Reads plain JSON values under a schema, as [`JsonConverter::with_schema`] does, and takes a
/// bare `null` for a tombstone. [`Components`](crate::Components) puts it into a decoder.
#[derive(Debug)]
pub struct PlainJsonConverter {
    converter: JsonConverter,
    /// Reads in the converter's place, since a JSON Schema says more than its Connect schema.
    #[cfg(feature = "json-schema-base")]
    json_schema: Option<crate::json_schema::JsonSchemaDecoder>,
    schema: Schema,
    help: Option<String>,
}

impl PlainJsonConverter {
    /// `params` are those of a `JsonConverter`, without a prefix.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every bad setting.
    pub fn new(schema: &Schema, params: &Params) -> Result<Self> {
        let converter = JsonConverter::with_schema(schema, params)?;
        Ok(Self {
            converter,
            #[cfg(feature = "json-schema-base")]
            json_schema: None,
            schema: schema.clone(),
            help: None,
        })
    }

    /// The Connect schema of the values.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    #[cfg(feature = "json-schema-base")]
    pub(crate) fn with_json_schema(mut self, it: crate::json_schema::JsonSchemaDecoder) -> Self {
        self.json_schema = Some(it);
        self
    }

    fn read(&self, bytes: Option<&[u8]>) -> Result<Data> {
        #[cfg(feature = "json-schema-base")]
        if let Some((decoder, bytes)) = self.json_schema.as_ref().zip(bytes) {
            return decoder.decode(bytes);
        }
        self.converter.decode_sync(bytes)
    }

    /// Sets the help of the error for a value that does not fit, to say where the schema came from.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

impl SyncConverter for PlainJsonConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        self.converter.encode_sync(data, out)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        // `null` is how plain JSON spells a tombstone, whatever the schema of the other values.
        let bytes = bytes.filter(|bytes| bytes.trim_ascii() != b"null");
        self.read(bytes).map_err(|error| match &self.help {
            // The schema is not to blame for what is no JSON.
            Some(help) if bytes.is_some_and(is_json) => error.with_help(help),
            _ => error,
        })
    }
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok()
}
