//! Gives the operand's schema another name or version.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, Error, Kind, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting, Settings, Side,
    Transform, Type, Value,
};

use crate::reshape::Reshape;
use crate::settings::REPLACE_NULL;
use crate::{CACHE_CAPACITY, operand, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.SetSchemaMetadata";

const NAME: Setting = Setting::text("schema.name", "The schema's new name.");
const VERSION: Setting = Setting::integer("schema.version", "The schema's new version.")
    .between(i32::MIN as i64, i32::MAX as i64);

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(
        CLASS,
        &[NAME, VERSION, REPLACE_NULL],
        SetSchemaMetadata::new,
    )
}

#[derive(Debug)]
struct SetSchemaMetadata {
    side: Side,
    name: Option<String>,
    version: Option<i32>,
    replaces_nulls: bool,
    plans: SchemaCache<MetadataPlan>,
}

#[derive(Debug)]
enum MetadataPlan {
    Struct(Reshape),
    Other(SharedSchema),
}

impl SetSchemaMetadata {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let name = settings.get(&NAME).map(str::to_owned);
        let version = settings.text(&VERSION).parse().ok();
        if name.is_none() && version.is_none() {
            return Err(settings.invalid(&NAME, "it or `schema.version` must be set"));
        }
        let replaces_nulls = settings.boolean(&REPLACE_NULL);
        Ok(Self {
            side,
            name,
            version,
            replaces_nulls,
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn plan(&self, schema: SchemaRef<'_>) -> Result<MetadataPlan> {
        let target = schema
            .to_builder()
            .version(self.version.or(schema.version()));
        let target = self
            .name
            .as_deref()
            .into_iter()
            .fold(target, SchemaBuilder::name);
        if schema.base_type() == Type::Struct {
            return Reshape::new(schema, target, self.replaces_nulls).map(MetadataPlan::Struct);
        }
        let target = target.build()?;
        let (old, new) = (Kind::of(schema), Kind::of(target.as_ref()));
        // Connect's logical types go by the schema's name, so a new name can change what a value
        // means.
        if old != new {
            return Err(
                Error::data(format!("the new name would make {old} pass for {new}"))
                    .with_help("convert the value instead, with Cast or TimestampConverter"),
            );
        }
        Ok(MetadataPlan::Other(SharedSchema::new(target)))
    }
}

impl Transform for SetSchemaMetadata {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change(record, self.side, |data| match data.into_parts() {
            (Some(schema), value) => {
                let plan = self
                    .plans
                    .get_or_make(&schema, "", || self.plan(schema.as_ref()))?;
                let target = match &*plan {
                    MetadataPlan::Struct(reshape) if !value.is_null() => {
                        return reshape.apply(value, []);
                    }
                    MetadataPlan::Struct(reshape) => reshape.target(),
                    MetadataPlan::Other(target) => target,
                };
                Ok(Data::from_parts(Some(target.get()), value))
            }
            (None, Value::Null) => Ok(Data::NULL),
            (None, _) => Err(Error::data("there is no schema to change")
                .with_help("read the data with a converter that gives schemas")),
        })
    }
}
