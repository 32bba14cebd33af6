//! The Connect schemas that a codec puts its values under.

use converter_core::borrowed::Arena;
use converter_core::cache::{Cache, Cached};
use converter_core::derived::{Binding, Mapping, Records};
use converter_core::{Data, EncodeContext, Encoded, Error, ErrorKind, Result, Schema, Text};
use converter_registry::format::SchemaTool;
use serde::Serialize;

use super::Shared;

/// As many as a converter keeps plans for by default.
pub(super) const PLANS_KEPT: usize = 1000;

pub(super) enum WriterSchemas {
    /// Those of the type itself.
    Derived(Target),
    /// Those that the converter's written schema is read as, which may depend on the topic.
    Written(Names, Box<Cache<Text, Target>>),
}

pub(super) enum Target {
    /// For a type that is known only through serde.
    Undescribed(Schema),
    One(Binding),
    /// A schema for each variant of an enum.
    Records(Records),
}

/// The names by which a subject, or a message in a `.proto` file, is found.
pub(super) enum Names {
    One(Option<String>),
    Records(Vec<String>),
}

/// How an enum with data is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variants {
    /// Under one schema that has them all.
    InUnion,
    /// Each under the schema of its own record.
    AsRecords,
}

impl WriterSchemas {
    /// The type's own schemas. What the format cannot say fails here, and not at the first value.
    pub(super) fn derived(
        mapping: &Mapping,
        variants: Variants,
        converter: &dyn SchemaTool,
    ) -> Result<Self> {
        let check = |schema: &Schema| {
            let derived = converter.derive(Some(schema));
            derived
                .map(drop)
                .map_err(|error| error.with_kind(ErrorKind::Config))
        };
        let records = (variants == Variants::AsRecords).then(|| mapping.variant_schemas());
        Ok(Self::Derived(match records.flatten().transpose()? {
            Some(schemas) => {
                schemas.iter().try_for_each(check)?;
                Target::Records(mapping.records(schemas)?)
            }
            None => {
                let schema = mapping.schema()?;
                check(&schema)?;
                Target::One(Binding::new(mapping, &schema))
            }
        }))
    }

    pub(super) fn written(names: Names) -> Self {
        Self::Written(names, Box::new(Cache::new(PLANS_KEPT)))
    }
}

impl Shared {
    /// Appends the value's bytes without a tree. `None` leaves that, and every error, to the caller.
    #[inline]
    pub(super) fn write_borrowed<T: Serialize>(
        &self,
        cx: &mut EncodeContext<'_>,
        value: &T,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let cached;
        let target = match &self.schemas {
            WriterSchemas::Derived(target) => target,
            WriterSchemas::Written(_, by_topic) => {
                cached = by_topic.get(cx.topic())?;
                &*cached
            }
        };
        let (Target::One(binding), Some(mapping)) = (target, &self.mapping) else {
            return None;
        };
        let converter = self.converter.as_borrowing()?;
        Arena::scoped(|arena| {
            converter.encode_borrowed(cx, &binding.write(mapping, value, arena)?, out)
        })
    }
    pub(super) async fn data_of<T: Serialize>(&self, topic: &str, value: &T) -> Result<Data> {
        let cached;
        let target = match &self.schemas {
            WriterSchemas::Derived(target) => target,
            WriterSchemas::Written(names, by_topic) => {
                cached = match by_topic.get(topic) {
                    Some(known) => known,
                    None => Box::pin(self.written_target(topic, names, by_topic)).await?,
                };
                &*cached
            }
        };
        let mapping = || described(self.mapping.as_ref());
        match target {
            Target::Undescribed(schema) => Data::serialize(value, schema),
            Target::One(binding) => mapping()?.write(value, binding.schema()),
            Target::Records(records) => mapping()?.write_record(value, records),
        }
    }

    async fn written_target(
        &self,
        topic: &str,
        names: &Names,
        by_topic: &Cache<Text, Target>,
    ) -> Result<Cached<Target>> {
        if let Some(known) = by_topic.get_shared(&topic.into()) {
            return Ok(known);
        }
        let target = match names {
            Names::One(name) => {
                let schema = self
                    .converter
                    .written_schema(topic, name.as_deref())
                    .await?;
                match &self.mapping {
                    Some(mapping) => Target::One(Binding::new(mapping, &schema)),
                    None => Target::Undescribed(schema),
                }
            }
            Names::Records(names) => {
                let mut schemas = Vec::new();
                for name in names {
                    schemas.push(self.converter.written_schema(topic, Some(name)).await?);
                }
                Target::Records(described(self.mapping.as_ref())?.records(schemas)?)
            }
        };
        Ok(by_topic.insert(topic.into(), target))
    }
}

fn described(mapping: Option<&Mapping>) -> Result<&Mapping> {
    mapping.ok_or_else(|| Error::config("only a derived enum has a record for each variant"))
}
