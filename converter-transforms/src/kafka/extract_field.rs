//! Puts one field in the place of the operand.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, Error, Plugin, Record, Result, SchemaRef, Setting, Settings, Side, Transform, Value,
};

use crate::operand::{self, field_of, into_map, values_of};
use crate::reshape::{default_of, or_default};
use crate::settings::{REPLACE_NULL, parsed};
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.ExtractField";

const FIELD: Setting = Setting::text("field", "The field to extract.").required();
const SYNTAX: Setting = Setting::choice(
    "field.syntax.version",
    &["V1", "V2"],
    "In `V2`, `field` is a path with dots between its steps, and backticks around a step that has a dot.",
)
.with_default("V1");

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(CLASS, &[FIELD, SYNTAX, REPLACE_NULL], ExtractField::new)
}

#[derive(Debug)]
struct ExtractField {
    side: Side,
    path: Vec<String>,
    replaces_nulls: bool,
    plans: SchemaCache<ExtractPlan>,
}

#[derive(Debug)]
struct ExtractPlan {
    steps: Vec<Step>,
    target: SharedSchema,
    /// For the null below a null parent, which a writer would replace with a required field's default.
    null_target: Option<SharedSchema>,
}

#[derive(Debug)]
struct Step {
    arity: usize,
    position: usize,
    default: Option<Value>,
}

impl ExtractField {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let path = match settings.choice(&SYNTAX) {
            "V2" => parsed(settings, &FIELD, parse_path)?,
            _ => vec![settings.text(&FIELD).to_owned()],
        };
        let replaces_nulls = settings.boolean(&REPLACE_NULL);
        Ok(Self {
            side,
            path,
            replaces_nulls,
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn plan(&self, mut schema: SchemaRef<'_>) -> Result<ExtractPlan> {
        let mut steps = Vec::new();
        for (depth, name) in self.path.iter().enumerate() {
            let field = field_of(schema, name).map_err(|error| self.locate(error, depth))?;
            let default = default_of(field.schema(), self.replaces_nulls);
            steps.push(Step {
                arity: schema.fields().len(),
                position: field.index(),
                default,
            });
            schema = field.schema();
        }
        let would_be_filled = !self.replaces_nulls && default_of(schema, false).is_some();
        let optional = would_be_filled
            .then(|| schema.to_builder().optional().build())
            .transpose()?;
        let target = SharedSchema::new(schema.to_schema());
        Ok(ExtractPlan {
            steps,
            target,
            null_target: optional.map(SharedSchema::new),
        })
    }

    /// Takes each step, by its depth, until the path ends or meets a null.
    fn descend(&self, value: Value, step: impl Fn(usize, Value) -> Result<Value>) -> Result<Value> {
        (0..self.path.len()).try_fold(value, |parent, depth| match parent {
            Value::Null => Ok(parent),
            _ => step(depth, parent).map_err(|error| self.locate(error, depth)),
        })
    }

    fn locate(&self, error: Error, depth: usize) -> Error {
        self.path[..depth]
            .iter()
            .rev()
            .fold(error, |error, name| error.in_field(name))
    }
}

impl Transform for ExtractField {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change(record, self.side, |data| match data.into_parts() {
            (Some(schema), value) => {
                let plan = self
                    .plans
                    .get_or_make(&schema, "", || self.plan(schema.as_ref()))?;
                let value = self.descend(value, |depth, mut parent| {
                    let Step {
                        arity,
                        position,
                        default,
                    } = &plan.steps[depth];
                    Ok(or_default(
                        values_of(&mut parent, *arity)?[*position].take(),
                        default.as_ref(),
                    ))
                })?;
                let target = plan.null_target.as_ref().filter(|_| value.is_null());
                Ok(Data::from_parts(
                    Some(target.unwrap_or(&plan.target).get()),
                    value,
                ))
            }
            // Without a schema, Java reads a missing field as null.
            (None, value) => Ok(Data::schemaless(self.descend(value, |depth, parent| {
                Ok(into_map(parent)?
                    .get_mut(&self.path[depth])
                    .map_or(Value::Null, Value::take))
            })?)),
        })
    }
}

fn parse_path(mut text: &str) -> Result<Vec<String>> {
    let mut steps = Vec::new();
    while !text.is_empty() {
        let step;
        (step, text) = match text.strip_prefix('`') {
            Some(quoted) => quoted_step(quoted)?,
            None => {
                let (step, rest) = text.split_once('.').unwrap_or((text, ""));
                (step.to_owned(), rest)
            }
        };
        steps.push(step);
    }
    Ok(steps)
}

/// Reads up to a backtick that a dot or the end follows, and no backslash precedes.
fn quoted_step(mut text: &str) -> Result<(String, &str)> {
    let mut step = String::new();
    loop {
        let split = text
            .split_once("`.")
            .or_else(|| Some((text.strip_suffix('`')?, "")));
        let (part, rest) = split.ok_or_else(|| Error::config("a backtick is not closed"))?;
        let Some(escaped) = part.strip_suffix('\\') else {
            return Ok((step + part, rest));
        };
        step.extend([escaped, "`."]);
        text = rest;
    }
}
