//! Avro without a registry: one schema, and the bytes of its values.

use std::fmt;

use converter_core::borrowed::{Store, Tree};
use converter_core::buffer::append_or_undo;
use converter_core::cache::SharedSchema;
use converter_core::{Data, Error, Limits, Params, Result, Schema};

use crate::decode::{DefaultReader, ReadPlan};
use crate::encode::{Fit, WritePlan};
use crate::mapping::{from_connect, to_connect};
use crate::schema::AvroSchema;
use crate::settings::Options;

/// Writes the data of one Connect schema in Avro's binary encoding, with no registry and no prefix.
///
/// ```
/// use converter_avro::AvroEncoder;
/// use converter_core::{Data, Params, SchemaBuilder};
///
/// let schema = SchemaBuilder::int16().build()?;
/// let encoder = AvroEncoder::new(Some(&schema), &Params::new())?;
/// assert_eq!(encoder.schema_text(), r#"{"type":"int","connect.type":"int16"}"#);
///
/// let mut bytes = Vec::new();
/// encoder.encode(&Data::new(&schema, 21_i16)?, &mut bytes)?;
/// assert_eq!(bytes, [42]);
/// # Ok::<(), converter_core::Error>(())
/// ```
pub struct AvroEncoder {
    schema: Option<Schema>,
    text: String,
    plan: WritePlan,
    limits: Limits,
}

/// Reads the binary encoding of one Avro schema as Connect data, with no registry and no prefix.
///
/// ```
/// use converter_avro::AvroDecoder;
/// use converter_core::Params;
///
/// let schema = r#"{"type":"record","name":"Point","fields":[{"name":"x","type":"long"}]}"#;
/// let point = AvroDecoder::new(schema, &Params::new())?.decode(&[42])?;
/// assert_eq!(point.field("x")?.as_i64()?, 21);
/// # Ok::<(), converter_core::Error>(())
/// ```
pub struct AvroDecoder {
    schema: Option<SharedSchema>,
    plan: ReadPlan,
    limits: Limits,
}

impl AvroEncoder {
    /// An encoder for data of `schema`, or for data that has none.
    ///
    /// `params` are those of [`AvroConverter`](crate::AvroConverter), and need name no registry.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting, and a data error if Avro cannot express the schema.
    pub fn new(schema: Option<&Schema>, params: &Params) -> Result<Self> {
        let options = Options::without_registry(params)?;
        Self::compile(schema, &from_connect(schema, &options)?, None, &options)
    }

    /// As [`new`](Self::new), but it writes under the Avro schema `text`. Fields go by name.
    ///
    /// # Errors
    ///
    /// Those of `new`, and a data error if `text` is invalid or has no place for the data.
    pub fn with_schema_text(text: &str, schema: Option<&Schema>, params: &Params) -> Result<Self> {
        let options = Options::without_registry(params)?;
        let written = AvroSchema::parse(text, &options.limits)?;
        let own = from_connect(schema, &options)?;
        Self::compile(schema, &own, Some((&written, text.to_owned())), &options)
    }

    /// The Avro schema, exactly as it was given or as the converter would register it.
    pub fn schema_text(&self) -> &str {
        &self.text
    }

    /// Appends the bytes of `data` to `out`. An error leaves `out` as it was.
    ///
    /// # Errors
    ///
    /// A data error if `data` has another schema, or does not fit its own.
    pub fn encode(&self, data: &Data, out: &mut Vec<u8>) -> Result<()> {
        if data.schema() != self.schema.as_ref() && *data != Data::NULL {
            return Err(another_schema());
        }
        append_or_undo(out, |out| {
            let start = out.len();
            self.plan.write(data.value(), out)?;
            self.limits.check_message_bytes(out.len() - start)
        })
    }

    /// `own` is what the mapping makes of `schema`; `other` is one to write under, with its text.
    pub(crate) fn compile(
        schema: Option<&Schema>,
        own: &AvroSchema,
        other: Option<(&AvroSchema, String)>,
        options: &Options,
    ) -> Result<Self> {
        let fit = if other.is_some() {
            Fit::EachValue
        } else {
            Fit::Whole
        };
        let (target, text) = other.unwrap_or_else(|| (own, own.to_string()));
        let plan = WritePlan::compile(schema, own, target, fit, options)?;
        Ok(Self {
            schema: schema.cloned(),
            text,
            plan,
            limits: options.limits,
        })
    }
}

impl AvroDecoder {
    /// A decoder for values that were written under the Avro schema `schema_text`.
    ///
    /// `params` are those of [`AvroConverter`](crate::AvroConverter), and need name no registry.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting, and a data error if the schema is invalid or
    /// Connect cannot express it.
    pub fn new(schema_text: &str, params: &Params) -> Result<Self> {
        let options = Options::without_registry(params)?;
        let avro = AvroSchema::parse(schema_text, &options.limits)?;
        Self::compile(&avro, &avro, None, &options)
    }

    /// The Connect schema of the data, or `None` if the data was written without a schema.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref().map(SharedSchema::schema)
    }

    /// Reads the bytes of one value.
    ///
    /// # Errors
    ///
    /// A data error, with the field's path, if the bytes are not one value of the schema.
    pub fn decode(&self, bytes: &[u8]) -> Result<Data> {
        self.limits.check_message_bytes(bytes.len())?;
        self.plan
            .read_whole(Tree, bytes)
            .map(|value| self.with_schema(Tree, value))
    }

    pub(crate) fn compile(
        writer: &AvroSchema,
        reader: &AvroSchema,
        version: Option<i32>,
        options: &Options,
    ) -> Result<Self> {
        let mut defaults = DefaultReader::new(&reader.nodes, options);
        let schema = to_connect(reader, version, options, &mut |id, json| {
            defaults.read(id, json)
        })?
        .map(SharedSchema::new);
        let plan = ReadPlan::compile(writer, reader, options)?;
        Ok(Self {
            schema,
            plan,
            limits: options.limits,
        })
    }

    /// Reads the body of a message.
    #[inline]
    pub(crate) fn decode_body<'a, S: Store<'a>>(
        &self,
        store: S,
        body: &'a [u8],
    ) -> Result<S::Data> {
        self.plan
            .read_body(store, body)
            .map(|value| self.with_schema(store, value))
    }

    #[inline]
    fn with_schema<'a, S: Store<'a>>(&self, store: S, value: S::Value) -> S::Data {
        store.data(self.schema.as_ref().map(SharedSchema::get), value)
    }
}

impl fmt::Debug for AvroEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AvroEncoder")
            .field("schema", &self.schema)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for AvroDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AvroDecoder")
            .field("schema", &self.schema)
            .finish_non_exhaustive()
    }
}

#[cold]
fn another_schema() -> Error {
    Error::data("the data has a second schema, but an Avro file or encoder has only one")
        .with_help("write the data of each schema separately, or use a format with a registry")
}
