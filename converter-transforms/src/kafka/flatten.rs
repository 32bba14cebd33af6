//! Lifts nested fields to the top, under their joined names.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, Error, Field, Limits, Loss, Map, Plugin, Record, Result, SchemaBuilder, SchemaRef,
    Setting, Settings, Side, Transform, Type, Value,
};

use crate::operand::{self, distinct, into_map, require_struct, values_of};
use crate::reshape::{default_of, or_default, required};
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.Flatten";

const DELIMITER: Setting = Setting::text(
    "delimiter",
    "What stands between the parts of a joined name.",
)
.with_default(".");

/// About what a field costs in a schema's text, besides its name.
const FIELD_TEXT_SIZE: usize = 32;

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(
        CLASS,
        &[&[DELIMITER], Limits::SETTINGS].concat(),
        Flatten::new,
    )
}

#[derive(Debug)]
struct Flatten {
    side: Side,
    delimiter: String,
    /// Whether a null becomes its default, and a struct or a map with nothing in it vanishes.
    loses_nulls: bool,
    limits: Limits,
    plans: SchemaCache<FlattenPlan>,
}

#[derive(Debug)]
struct FlattenPlan {
    fields: Vec<Node>,
    target: SharedSchema,
}

#[derive(Debug)]
struct Node {
    name: Box<str>,
    default: Option<Value>,
    /// A struct's fields, or `None` for a leaf.
    fields: Option<Vec<Node>>,
}

impl Flatten {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        Ok(Self {
            side,
            delimiter: settings.text(&DELIMITER).to_owned(),
            loses_nulls: settings.allowed_loss().contains(Loss::NULL),
            limits: Limits::from_settings(settings),
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn plan(&self, schema: SchemaRef<'_>) -> Result<FlattenPlan> {
        require_struct(schema)?;
        let mut walk = Walk::new(self);
        let fields = walk.structure(schema, schema.is_optional(), schema.default_value())?;
        // Java's result is never optional. If the input was, all the leaves become so.
        let labels = required(schema.to_builder().without_fields());
        let target = walk
            .leaves
            .into_iter()
            .fold(labels, |all, (name, leaf)| all.field(name, leaf));
        Ok(FlattenPlan {
            fields,
            target: SharedSchema::new(target.build()?),
        })
    }
}

impl Transform for Flatten {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change_unless_null(record, self.side, |data| match data.into_parts() {
            (Some(schema), value) => {
                let plan = self
                    .plans
                    .get_or_make(&schema, "", || self.plan(schema.as_ref()))?;
                let mut leaves = Vec::with_capacity(plan.target.schema().fields().len());
                move_leaves(&plan.fields, value, &mut leaves)?;
                Ok(Data::from_parts(
                    Some(plan.target.get()),
                    Value::Struct(leaves),
                ))
            }
            (None, value) => {
                let mut walk = Walk::new(self);
                walk.map(into_map(value)?)?;
                // `a.b` beside `a: {b}` gives one name twice. Java keeps one of the values by
                // chance.
                distinct(walk.leaves).map(Data::schemaless)
            }
        })
    }
}

/// Below a null struct, every leaf is null.
fn move_leaves(fields: &[Node], mut parent: Value, leaves: &mut Vec<Value>) -> Result<()> {
    let values = if parent.is_null() {
        &mut []
    } else {
        &mut values_of(&mut parent, fields.len())?[..]
    };
    let mut values = values.iter_mut();
    for field in fields {
        let value = values.next().map_or(Value::Null, |value| {
            or_default(value.take(), field.default.as_ref())
        });
        match &field.fields {
            Some(inner) => {
                move_leaves(inner, value, leaves).map_err(|error| error.in_field(&field.name))?
            }
            None => leaves.push(value),
        }
    }
    Ok(())
}

/// Collects leaves. Their names repeat those of their parents, and can dwarf the input.
struct Walk<'a, L> {
    flatten: &'a Flatten,
    name: String,
    level: usize,
    size_of_names: usize,
    leaves: Vec<L>,
}

impl<'a, L> Walk<'a, L> {
    fn new(flatten: &'a Flatten) -> Self {
        Self {
            flatten,
            name: String::new(),
            level: 0,
            size_of_names: 0,
            leaves: Vec::new(),
        }
    }

    fn enter<T>(&mut self, name: &str, visit: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parent_length = self.name.len();
        if self.level > 0 {
            self.name.push_str(&self.flatten.delimiter);
        }
        self.name.push_str(name);
        self.size_of_names += self.name.len();
        self.level += 1;
        self.flatten.limits.check_nesting(self.level)?;
        let visited = visit(self).map_err(|error| error.in_field(name))?;
        self.level -= 1;
        self.name.truncate(parent_length);
        Ok(visited)
    }
}

impl Walk<'_, (String, SchemaBuilder)> {
    fn structure(
        &mut self,
        schema: SchemaRef<'_>,
        is_optional: bool,
        default: Option<&Value>,
    ) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for field in schema.fields() {
            let inherited = match default {
                Some(Value::Struct(defaults)) => defaults.get(field.index()),
                _ => None,
            };
            nodes.push(self.enter(field.name(), |walk| {
                walk.field(field, is_optional, inherited)
            })?);
        }
        Ok(nodes)
    }

    fn field(
        &mut self,
        field: Field<'_>,
        is_optional: bool,
        inherited: Option<&Value>,
    ) -> Result<Node> {
        self.size_of_names += FIELD_TEXT_SIZE;
        // This also ends the walk over a schema that reuses its parts many times over.
        self.flatten.limits.check_schema_bytes(self.size_of_names)?;
        let schema = field.schema();
        // A leaf below an optional struct must be optional, since that struct may be null.
        let is_optional = is_optional || schema.is_optional();
        let default = schema.default_value().or(inherited);
        let loses_nulls = self.flatten.loses_nulls;
        let fields = match schema.base_type() {
            // A struct without fields has no leaves, so it is kept as one rather than vanish.
            Type::Struct if loses_nulls || schema.fields().len() > 0 => {
                Some(self.structure(schema, is_optional, default)?)
            }
            Type::Map => {
                return Err(Error::data("a map has no fixed fields to flatten")
                    .with_help("remove it first, with ReplaceField"));
            }
            _ => {
                let leaf = schema.to_builder().optional_if(is_optional);
                self.leaves
                    .push((self.name.clone(), leaf.default_value(default.cloned())));
                None
            }
        };
        Ok(Node {
            name: field.name().into(),
            default: default_of(schema, loses_nulls),
            fields,
        })
    }
}

impl Walk<'_, (Value, Value)> {
    fn map(&mut self, map: Map) -> Result<()> {
        for (key, value) in map {
            let Value::String(name) = key else {
                return Err(Error::data(format!(
                    "expected a string as a key, found {}",
                    key.describe()
                )));
            };
            self.enter(&name, |walk| {
                walk.flatten
                    .limits
                    .check_message_bytes(walk.size_of_names)?;
                match value {
                    Value::Map(inner) if walk.flatten.loses_nulls || !inner.is_empty() => {
                        return walk.map(inner);
                    }
                    leaf => walk.leaves.push((walk.name.as_str().into(), leaf)),
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
