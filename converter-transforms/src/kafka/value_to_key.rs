//! Makes a new key of some of the value's fields.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, Map, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting, Settings, Transform,
    Value,
};

use crate::operand::{field_of, has_no_fields, read_values, refuse_null};
use crate::reshape::{default_of, or_default};
use crate::settings::{REPLACE_NULL, names};
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.ValueToKey";

const FIELDS: Setting = Setting::list("fields", "The fields of the new key, in order.").required();

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[FIELDS, REPLACE_NULL], ValueToKey::new)
}

#[derive(Debug)]
struct ValueToKey {
    fields: Vec<String>,
    replaces_nulls: bool,
    plans: SchemaCache<KeyPlan>,
}

#[derive(Debug)]
struct KeyPlan {
    /// Each field's position in the value, and what its null becomes.
    sources: Vec<(usize, Option<Value>)>,
    key: SharedSchema,
}

impl ValueToKey {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            fields: names(settings, &FIELDS)?,
            replaces_nulls: settings.boolean(&REPLACE_NULL),
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn plan(&self, schema: SchemaRef<'_>) -> Result<KeyPlan> {
        // The key's struct has no name, as in Java, since a name would change its registered
        // schema.
        let (mut sources, mut key) = (Vec::new(), SchemaBuilder::structure());
        for name in &self.fields {
            let field = field_of(schema, name)?;
            sources.push((
                field.index(),
                default_of(field.schema(), self.replaces_nulls),
            ));
            key = key.field(field.name(), field.schema());
        }
        Ok(KeyPlan {
            sources,
            key: SharedSchema::new(key.build()?),
        })
    }
}

impl Transform for ValueToKey {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        refuse_null(&record.value)?;
        record.key = match (record.value.schema(), record.value.value()) {
            (Some(schema), value) => {
                let plan = self
                    .plans
                    .get_or_make(schema, "", || self.plan(schema.as_ref()))?;
                let values = read_values(value, schema.fields().len())?;
                let key = plan.sources.iter().map(|(position, default)| {
                    or_default(values[*position].clone(), default.as_ref())
                });
                Data::from_parts(Some(plan.key.get()), Value::Struct(key.collect()))
            }
            (None, Value::Map(map)) => {
                let entries = self
                    .fields
                    .iter()
                    .map(|name| (&**name, map.get(name).cloned()));
                Data::schemaless(entries.collect::<Map>())
            }
            (None, other) => return Err(has_no_fields("a map", other.describe())),
        };
        Ok(Some(record))
    }
}
