//! Chooses a change event's partition by some of its fields.

use converter_core::{
    Error, Plugin, Record, Result, SchemaRef, Setting, Settings, Transform, Type, Value,
};

use super::envelope::{Envelopes, Operation};
use crate::java::hash::{hash_code, murmur};
use crate::operand::read_values;
use crate::plugin;
use crate::settings::items;

const CLASS: &str = "io.debezium.transforms.partitions.PartitionRouting";

const FIELDS: Setting = Setting::list(
    "partition.payload.fields",
    "The dotted paths of the fields to hash, where `change` is `before` for a delete and else `after`.",
)
.required();
const PARTITIONS: Setting = Setting::integer(
    "partition.topic.num",
    "The number of the topic's partitions.",
)
.between(1, i32::MAX as i64)
.required();
const HASH: Setting = Setting::choice(
    "partition.hash.function",
    &["java", "murmur"],
    "How a field is hashed.",
)
.with_default("java");

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[FIELDS, PARTITIONS, HASH], PartitionRouting::new)
}

#[derive(Debug)]
struct PartitionRouting {
    paths: Vec<String>,
    partitions: i32,
    hash: fn(&Value) -> Result<i32>,
    envelopes: Envelopes<HashPlan>,
}

#[derive(Debug)]
struct HashPlan {
    operation: Operation,
    /// For each of the paths.
    of_deletes: Vec<Vec<Step>>,
    of_others: Vec<Vec<Step>>,
}

#[derive(Debug)]
struct Step {
    arity: usize,
    /// `None` if the struct lacks the field.
    position: Option<usize>,
}

impl PartitionRouting {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            paths: items(settings, &FIELDS)?
                .into_iter()
                .map(str::to_owned)
                .collect(),
            partitions: settings.size(&PARTITIONS) as i32,
            hash: if settings.choice(&HASH) == "murmur" {
                murmur
            } else {
                hash_code
            },
            envelopes: Envelopes::new(CLASS),
        })
    }

    fn plan(&self, envelope: SchemaRef<'_>) -> HashPlan {
        let all = |change| {
            self.paths
                .iter()
                .map(|path| steps(envelope, path, change))
                .collect()
        };
        HashPlan {
            operation: Operation::find(envelope),
            of_deletes: all("before"),
            of_others: all("after"),
        }
    }

    fn hash_of(&self, envelope: &Value, steps: &[Step]) -> Result<Option<i32>> {
        let mut value = envelope;
        for step in steps {
            if value.is_null() {
                return Err(
                    Error::data("the struct that should hold it is null").with_help(
                        "start the path with `change`, which follows a delete to `before`",
                    ),
                );
            }
            // Debezium skips a field that is missing or null, but fails on a null parent.
            let Some(position) = step.position else {
                return Ok(None);
            };
            value = &read_values(value, step.arity)?[position];
        }
        (!value.is_null()).then(|| (self.hash)(value)).transpose()
    }
}

impl Transform for PartitionRouting {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let Some(planned) = self
            .envelopes
            .plan(&record, |schema| Ok(self.plan(schema)))?
        else {
            return Ok(Some(record));
        };
        let ((arity, plan), envelope) = (&*planned, record.value.value());
        let paths = match plan.operation.of(read_values(envelope, *arity)?) {
            // A truncate and a logical message have no row to hash.
            "t" | "m" => return Ok(Some(record)),
            "d" => &plan.of_deletes,
            _ => &plan.of_others,
        };
        let mut sum = None;
        for (path, steps) in self.paths.iter().zip(paths) {
            if let Some(hash) = self
                .hash_of(envelope, steps)
                .map_err(|error| error.in_field(path))?
            {
                sum = Some(hash.wrapping_add(sum.unwrap_or(0)));
            }
        }
        if let Some(sum) = sum {
            // The first remainder turns `i32::MAX` into 0, as Debezium does. Any other formula
            // would move keys to other partitions than Java's.
            record.partition = Some((sum & i32::MAX) % i32::MAX % self.partitions);
        }
        Ok(Some(record))
    }
}

fn steps(mut schema: SchemaRef<'_>, path: &str, change: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut names = path.split('.').map(str::trim).peekable();
    while let Some(name) = names.next() {
        let is_parent = names.peek().is_some();
        let field = schema.field(if is_parent && name == "change" {
            change
        } else {
            name
        });
        let field = field.filter(|field| !is_parent || field.schema().base_type() == Type::Struct);
        steps.push(Step {
            arity: schema.fields().len(),
            position: field.map(|field| field.index()),
        });
        let Some(field) = field else { break };
        schema = field.schema();
    }
    steps
}
