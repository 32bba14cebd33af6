//! Plain JSON under a JSON Schema, without a registry.

use std::fmt;
use std::sync::Arc;

use converter_core::borrowed::Tree;
use converter_core::{Data, Limits, Loss, Params, Result, Schema, Settings, Side};
use converter_registry::Resolved;
use converter_registry::format::Versioned;

use crate::decode::ReadPlan;
use crate::schema::Document;
use crate::settings::{Options, SETTINGS};

/// Reads plain JSON under one JSON Schema, with no registry and no prefix.
///
/// It reads unions and free-form values as the converter does. Decimals may also be digits, and
/// times ISO 8601, as `ReadableConverter` prints them.
///
/// ```
/// use converter_confluent_json::JsonSchemaDecoder;
/// use converter_core::Params;
/// use converter_registry::{Resolved, SchemaText, SchemaType};
///
/// let text = r#"{"type":"object","properties":{"id":{"type":"integer"}}}"#;
/// let schema = Resolved::new(SchemaText::new(SchemaType::Json, text));
/// let order = JsonSchemaDecoder::new(&schema, &Params::new())?.decode(br#"{"id":7}"#)?;
/// assert_eq!(order.field("id")?.as_i64()?, 7);
/// # Ok::<(), converter_core::Error>(())
/// ```
pub struct JsonSchemaDecoder {
    plan: ReadPlan,
    options: Options,
}

impl JsonSchemaDecoder {
    /// `params` are those of [`JsonSchemaConverter`](crate::JsonSchemaConverter), and need name no
    /// registry.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting, and a data error for a bad schema.
    pub fn new(schema: &Resolved, params: &Params) -> Result<Self> {
        let table = [SETTINGS, Limits::SETTINGS, &[Loss::SETTING]].concat();
        let mut options = Options::new(Side::Value, &Settings::read_among_others(params, &table)?)?;
        options.rules = options.rules.reading_plain();
        let writer = Versioned {
            schema: &Arc::new(Document::parse(schema, options.limits())?),
            version: None,
        };
        let plan = ReadPlan::new(&writer, None, &options)?;
        Ok(Self { plan, options })
    }

    /// The Connect schema of the data. A value that does not fit it may get a wider one.
    pub fn schema(&self) -> Option<&Schema> {
        self.plan.schema()
    }

    /// Reads one JSON value.
    ///
    /// # Errors
    ///
    /// A data error with the field, if the value has no place in the schema.
    pub fn decode(&self, json: &[u8]) -> Result<Data> {
        self.options.limits().check_message_bytes(json.len())?;
        self.plan.read(Tree, json, &self.options)
    }
}

impl fmt::Debug for JsonSchemaDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JsonSchemaDecoder").finish_non_exhaustive()
    }
}
