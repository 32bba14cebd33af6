//! Sends the events of several tables to one topic, under one schema name.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::text::NameAdjustment;
use converter_core::{
    Data, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting, Settings, Text, Transform,
    Type, Value,
};

use super::envelope::is_envelope;
use crate::operand::{has_no_fields, require_struct};
use crate::reshape::{Reshape, with_replaced_fields};
use crate::router::Router;
use crate::settings::unset;
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "io.debezium.transforms.ByLogicalTableRouter";
/// Its name from Debezium 3.7 on, which has another default for the key's field.
const NEW_CLASS: &str = "io.debezium.transforms.ToLogicalTopicRouter";

const TOPIC_REGEX: Setting = Setting::text(
    "topic.regex",
    "A Java regular expression that the whole topic must match.",
)
.required();
const TOPIC_REPLACEMENT: Setting = Setting::text(
    "topic.replacement",
    "The new topic, with `$1` or `${name}` for a group.",
)
.required();
const UNIQUE_KEYS: Setting = Setting::boolean(
    "key.enforce.uniqueness",
    "Append a field to the key that tells the old topics apart.",
)
.with_default("true");
const KEY_FIELD: Setting = Setting::text("key.field.name", "The name of that field.");
const KEY_REGEX: Setting = Setting::text(
    "key.field.regex",
    "A pattern by which the old topic is rewritten for that field.",
);
const KEY_REPLACEMENT: Setting = Setting::text(
    "key.field.replacement",
    "What a match of `key.field.regex` becomes.",
);
const ADJUSTMENT: Setting = Setting::choice(
    "schema.name.adjustment.mode",
    NameAdjustment::WORDS,
    "What a character that Avro forbids in a schema's name becomes: itself, `_`, or an escape like `_u002d`.",
)
.with_default("none");

pub(super) fn plugins() -> Vec<Plugin> {
    let flavours = [
        (
            CLASS,
            "__dbz__physicalTableIdentifier",
            "logical.table.cache.size",
        ),
        (
            NEW_CLASS,
            "__dbz__sourceIdentifier",
            "logical.destination.cache.size",
        ),
    ];
    let plugins = flavours.map(|(class, field_name, cache_size)| {
        let key_field = KEY_FIELD.with_default(field_name);
        let cache_size = Setting::integer(cache_size, "The size of Java's caches.").ignored();
        let table = [
            TOPIC_REGEX,
            TOPIC_REPLACEMENT,
            UNIQUE_KEYS,
            key_field,
            KEY_REGEX,
            KEY_REPLACEMENT,
            ADJUSTMENT,
            cache_size,
        ];
        plugin::transform(class, &table, move |settings| {
            TableRouter::new(settings, &key_field)
        })
    });
    plugins.concat()
}

#[derive(Debug)]
struct TableRouter {
    topics: Router,
    key_field: Option<String>,
    identifiers: Option<Router>,
    adjustment: NameAdjustment,
    /// These two go by the schema and the new topic.
    keys: SchemaCache<Reshape>,
    envelopes: SchemaCache<SharedSchema>,
}

impl TableRouter {
    fn new(settings: &Settings, key_field: &Setting) -> Result<Self> {
        let needed = |setting| {
            settings
                .get(setting)
                .ok_or_else(|| unset(settings, setting))
        };
        let identifiers = settings.get(&KEY_REGEX).map(|_| {
            needed(&KEY_REPLACEMENT)?;
            Router::new(settings, &KEY_REGEX, &KEY_REPLACEMENT)
        });
        let key_field = settings
            .boolean(&UNIQUE_KEYS)
            .then(|| needed(key_field).map(str::to_owned));
        Ok(Self {
            topics: Router::new(settings, &TOPIC_REGEX, &TOPIC_REPLACEMENT)?,
            key_field: key_field.transpose()?,
            identifiers: identifiers.transpose()?,
            adjustment: NameAdjustment::of(settings.choice(&ADJUSTMENT)),
            keys: SchemaCache::new(CACHE_CAPACITY),
            envelopes: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn named(&self, schema: SchemaBuilder, topic: &str, suffix: &str) -> SchemaBuilder {
        schema
            .name(self.adjustment.schema_name(&format!("{topic}.{suffix}")))
            .default_value(Value::Null)
    }

    fn plan_key(&self, key: SchemaRef<'_>, topic: &str) -> Result<Reshape> {
        let mut target = self.named(key.to_builder(), topic, "Key");
        if let Some(name) = &self.key_field {
            target = target.field(&**name, SchemaBuilder::string());
        }
        Reshape::new(key, target, false)
    }

    fn plan_envelope(&self, envelope: SchemaRef<'_>, topic: &str) -> Result<SharedSchema> {
        require_struct(envelope)?;
        let target = with_replaced_fields(envelope, |field| {
            let is_row = matches!(field.name(), "before" | "after")
                && field.schema().base_type() == Type::Struct;
            Ok(is_row.then(|| {
                self.named(field.schema().to_builder(), topic, "Value")
                    .into()
            }))
        })?;
        self.named(target, topic, "Envelope")
            .build()
            .map(SharedSchema::new)
    }

    fn key(&self, key: Data, old_topic: Text, topic: &str) -> Result<Data> {
        let (schema, value) = match key.into_parts() {
            // A table without a key has nothing to keep apart.
            (_, Value::Null) => return Ok(Data::NULL),
            (None, value) => return Err(has_no_fields("a struct with a schema", value.describe())),
            (Some(schema), value) => (schema, value),
        };
        let plan = self
            .keys
            .get_or_make(&schema, topic, || self.plan_key(schema.as_ref(), topic))?;
        let rewritten = self
            .identifiers
            .as_ref()
            .map(|router| router.route(&old_topic));
        let identifier = rewritten.transpose()?.flatten().unwrap_or(old_topic);
        plan.apply(value, self.key_field.as_ref().map(|_| identifier.into()))
    }
}

impl Transform for TableRouter {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let Some(topic) = self
            .topics
            .route(&record.topic)?
            .filter(|topic| !topic.is_empty())
        else {
            return Ok(Some(record));
        };
        let old_topic = std::mem::replace(&mut record.topic, topic);
        let topic = &record.topic;
        // A tombstone gets the new key too, or it would not delete the row's earlier records.
        record.key = self
            .key(record.key, old_topic, topic)
            .map_err(|error| error.context("in the key"))?;
        if !record.value.is_null()
            && let Some(schema) = record.value.schema().filter(|schema| is_envelope(schema))
        {
            let target = self
                .envelopes
                .get_or_make(schema, topic, || self.plan_envelope(schema.as_ref(), topic))?;
            // Only names have changed, so the value fits the new schema as it is.
            record.value = Data::from_parts(Some(target.get()), record.value.into());
        }
        Ok(Some(record))
    }
}
