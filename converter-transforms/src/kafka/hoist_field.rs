//! Wraps the operand as the only field of a struct or a map.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, Map, Plugin, Record, Result, Schema, SchemaBuilder, Setting, Settings, Side, Transform,
    Value,
};

use crate::{CACHE_CAPACITY, operand, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.HoistField";

const FIELD: Setting = Setting::text("field", "The name of the one field.").required();

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(CLASS, &[FIELD], HoistField::new)
}

#[derive(Debug)]
struct HoistField {
    side: Side,
    field: String,
    plans: SchemaCache<SharedSchema>,
}

impl HoistField {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let field = settings.text(&FIELD).to_owned();
        Ok(Self {
            side,
            field,
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn plan(&self, schema: &Schema) -> Result<SharedSchema> {
        SchemaBuilder::structure()
            .field(&*self.field, schema)
            .build()
            .map(SharedSchema::new)
    }
}

impl Transform for HoistField {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        // As in Java, a null is wrapped too, and so stops being a tombstone.
        operand::change(record, self.side, |data| match data.into_parts() {
            (Some(schema), value) => {
                let target = self.plans.get_or_make(&schema, "", || self.plan(&schema))?;
                Ok(Data::from_parts(
                    Some(target.get()),
                    Value::Struct(vec![value]),
                ))
            }
            (None, value) => Ok(Data::schemaless(Map::from_iter([(&*self.field, value)]))),
        })
    }
}
