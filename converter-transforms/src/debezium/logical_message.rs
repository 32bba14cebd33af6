//! Makes an insertion of the JSON in a message from `pg_logical_emit_message`.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::text::utf8;
use converter_core::{
    Data, Error, Kind, Limits, Loss, Plugin, Record, Result, Schema, SchemaBuilder, Setting,
    Settings, Transform, Value,
};

use super::envelope::Block;
use super::expand::{Expander, Nulls};
use crate::operand::{field_of, values_of};
use crate::reshape::with_fields;
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str =
    "io.debezium.connector.postgresql.transforms.DecodeLogicalDecodingMessageContent";
const MESSAGE_VALUE: &str = "io.debezium.connector.postgresql.MessageValue";

const NULLS: Setting = Setting::boolean(
    "fields.null.include",
    "Keep a member that is null, as optional bytes.",
)
.with_default("true")
.with_java_default("false", Loss::NULL);

pub(super) fn plugins() -> Vec<Plugin> {
    let table = [&[NULLS], Limits::SETTINGS].concat();
    plugin::transform(CLASS, &table, |settings| Ok(DecodeContent::new(settings)))
}

#[derive(Debug)]
struct DecodeContent {
    expander: Expander,
    plans: SchemaCache<MessagePlan>,
}

/// The positions in one schema of messages.
#[derive(Debug)]
struct MessagePlan {
    arity: usize,
    operation: usize,
    message: Block,
    /// Within `message`.
    content: usize,
    /// By the content's schema.
    envelopes: SchemaCache<SharedSchema>,
}

impl DecodeContent {
    fn new(settings: &Settings) -> Self {
        let nulls = match settings.boolean(&NULLS) {
            true => Nulls::OptionalBytes,
            false => Nulls::LeftOut,
        };
        Self {
            expander: Expander::new(None, nulls, settings),
            plans: SchemaCache::new(CACHE_CAPACITY),
        }
    }

    fn decode(&self, content: &Value) -> Result<(Schema, Value)> {
        let bytes = match content {
            Value::Bytes(bytes) => bytes,
            Value::String(_) => {
                return Err(Error::mismatch(Kind::Bytes, content)
                    .with_help("leave the connector's `binary.handling.mode` at `bytes`"));
            }
            _ => return Err(Error::mismatch(Kind::Bytes, content)),
        };
        let expanded = utf8(bytes).and_then(|text| self.expander.expand(text));
        expanded.map_err(|error| match error.help() {
            Some(_) => error,
            None => error.with_help(
                "emit a JSON object, or leave such messages out with `message.prefix.exclude.list`",
            ),
        })
    }
}

impl MessagePlan {
    fn new(schema: &Schema) -> Result<Self> {
        let (message, parts) = Block::find(schema.as_ref(), "message")?;
        Ok(Self {
            arity: schema.fields().len(),
            operation: field_of(schema.as_ref(), "op")?.index(),
            message,
            content: field_of(parts, "content")?.index(),
            envelopes: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    /// The schema of messages, with `after` at its end and without `message`.
    fn envelope(&self, schema: &Schema, after: &Schema) -> Result<SharedSchema> {
        let kept = schema
            .fields()
            .filter(|field| field.index() != self.message.position)
            .map(|field| (field.name(), field.schema()));
        // This ending makes it a change event for the other transforms.
        let named = SchemaBuilder::structure().name(format!("{MESSAGE_VALUE}.Envelope"));
        let envelope = with_fields(named, kept).field("after", after);
        envelope.build().map(SharedSchema::new)
    }
}

impl Transform for DecodeContent {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let is_message = |it: &&Schema| it.name() == Some(MESSAGE_VALUE) && !record.value.is_null();
        let Some(schema) = record.value.schema().filter(is_message).cloned() else {
            return Ok(Some(record));
        };
        let mut value = record.value.value_mut().take();
        let plan = self
            .plans
            .get_or_make(&schema, "", || MessagePlan::new(&schema))?;
        let values = values_of(&mut value, plan.arity)?;
        let message = plan.message.read(values)?;
        let (after_schema, after) = self
            .decode(message.map_or(&Value::Null, |parts| &parts[plan.content]))
            .map_err(|error| error.in_field("content").in_field("message"))?;
        let envelope = (plan.envelopes)
            .get_or_make(&after_schema, "", || plan.envelope(&schema, &after_schema))?;

        values[plan.operation] = "c".into();
        values.remove(plan.message.position);
        values.push(after);
        record.value = Data::from_parts(Some(envelope.get()), value);
        // As in Debezium, the key goes too: it is the message's prefix.
        record.key = Data::NULL;
        Ok(Some(record))
    }
}
