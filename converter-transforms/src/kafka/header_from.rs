//! Moves or copies fields into headers.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, Header, Plugin, Record, Result, Schema, SchemaRef, Setting, Settings, Side, Text,
    Transform, Value,
};

use crate::operand::{self, field_of, into_map, refuse_null, values_of};
use crate::reshape::{Reshape, default_of, or_default};
use crate::settings::{OPERATION, REPLACE_NULL, moves, pairs};
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.HeaderFrom";

const FIELDS: Setting = Setting::list("fields", "The fields to make headers of.").required();
const HEADERS: Setting = Setting::list("headers", "A header's name for each field.").required();

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(
        CLASS,
        &[FIELDS, HEADERS, OPERATION, REPLACE_NULL],
        HeaderFrom::new,
    )
}

#[derive(Debug)]
struct HeaderFrom {
    side: Side,
    mappings: Vec<Mapping>,
    moves: bool,
    replaces_nulls: bool,
    plans: SchemaCache<HeaderPlan>,
}

#[derive(Debug)]
struct Mapping {
    field: String,
    header: Text,
    /// Whether the field goes, and no later header needs it.
    takes: bool,
}

#[derive(Debug)]
struct HeaderPlan {
    /// One for each mapping.
    sources: Vec<Source>,
    remainder: Option<Reshape>,
}

#[derive(Debug)]
struct Source {
    position: usize,
    schema: SharedSchema,
    default: Option<Value>,
}

impl HeaderFrom {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let moves = moves(settings)?;
        let pairs: Vec<_> = pairs(settings, &FIELDS, &HEADERS)?.collect();
        let mappings = pairs
            .iter()
            .enumerate()
            .map(|(index, &(field, header))| Mapping {
                field: field.to_owned(),
                header: header.into(),
                takes: moves && pairs[index + 1..].iter().all(|&(later, _)| later != field),
            });
        Ok(Self {
            side,
            mappings: mappings.collect(),
            moves,
            replaces_nulls: settings.boolean(&REPLACE_NULL),
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn plan(&self, schema: SchemaRef<'_>) -> Result<HeaderPlan> {
        let source = |mapping: &Mapping| {
            field_of(schema, &mapping.field).map(|field| Source {
                position: field.index(),
                schema: SharedSchema::new(field.schema().to_schema()),
                default: default_of(field.schema(), self.replaces_nulls),
            })
        };
        let sources = self.mappings.iter().map(source).collect::<Result<_>>()?;
        let stays = |name: &&str| self.mappings.iter().all(|mapping| mapping.field != *name);
        let remainder = self.moves.then(|| {
            Reshape::keeping(
                schema,
                |field| Some(field.name()).filter(stays),
                self.replaces_nulls,
            )
        });
        Ok(HeaderPlan {
            sources,
            remainder: remainder.transpose()?,
        })
    }

    fn of_struct(
        &self,
        schema: Schema,
        mut value: Value,
        headers: &mut Vec<Header<Data>>,
    ) -> Result<Data> {
        let plan = self
            .plans
            .get_or_make(&schema, "", || self.plan(schema.as_ref()))?;
        let values = values_of(&mut value, schema.fields().len())?;
        for (mapping, source) in self.mappings.iter().zip(&plan.sources) {
            let field = &mut values[source.position];
            let field = if mapping.takes {
                field.take()
            } else {
                field.clone()
            };
            let data = Data::from_parts(
                Some(source.schema.get()),
                or_default(field, source.default.as_ref()),
            );
            headers.push(Header::new(mapping.header.clone(), data));
        }
        match &plan.remainder {
            Some(remainder) => remainder.apply(value, []),
            None => Ok(Data::from_parts(Some(schema), value)),
        }
    }

    fn of_map(&self, value: Value, headers: &mut Vec<Header<Data>>) -> Result<Data> {
        let mut map = into_map(value)?;
        for Mapping {
            field,
            header,
            takes,
        } in &self.mappings
        {
            let value = if *takes {
                // Without a schema, Java makes a null header of a missing field.
                map.remove(field)
            } else {
                map.get(field).cloned()
            };
            headers.push(Header::new(header.clone(), Data::schemaless(value)));
        }
        Ok(Data::schemaless(map))
    }
}

impl Transform for HeaderFrom {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let data = std::mem::take(operand::of(&mut record, self.side));
        refuse_null(&data)?;
        *operand::of(&mut record, self.side) = match data.into_parts() {
            (Some(schema), value) => self.of_struct(schema, value, &mut record.headers)?,
            (None, value) => self.of_map(value, &mut record.headers)?,
        };
        Ok(Some(record))
    }
}
