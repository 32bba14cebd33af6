//! Appends the record's topic, partition, offset or timestamp, or a constant, as fields.

use converter_core::cache::SchemaCache;
use converter_core::{
    Data, Error, Loss, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting, Settings, Side,
    Text, Transform, Value,
};

use crate::operand::{self, into_map};
use crate::reshape::Reshape;
use crate::settings::{REPLACE_NULL, given};
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.InsertField";

const TOPIC: Setting = Setting::text(
    "topic.field",
    "A field for the topic; a final `!` makes it required.",
);
const PARTITION: Setting = Setting::text(
    "partition.field",
    "A field for the partition; a final `!` makes it required.",
);
const OFFSET: Setting = Setting::text(
    "offset.field",
    "A field for the offset; a final `!` makes it required.",
);
const TIMESTAMP: Setting = Setting::text(
    "timestamp.field",
    "A field for the timestamp; a final `!` makes it required.",
);
const STATIC: Setting = Setting::text(
    "static.field",
    "A field for `static.value`; a final `!` makes it required.",
);
const STATIC_VALUE: Setting = Setting::text("static.value", "The text that `static.field` holds.");

pub(super) fn plugins() -> Vec<Plugin> {
    let table = [
        TOPIC,
        PARTITION,
        OFFSET,
        TIMESTAMP,
        STATIC,
        STATIC_VALUE,
        REPLACE_NULL,
    ];
    plugin::for_each_side(CLASS, &table, InsertField::new)
}

#[derive(Debug)]
struct InsertField {
    side: Side,
    insertions: Vec<Insertion>,
    replaces_nulls: bool,
    may_overwrite: bool,
    plans: SchemaCache<Reshape>,
}

struct Insertion {
    name: String,
    is_required: bool,
    source: Source,
}

enum Source {
    Topic,
    Partition,
    Offset,
    Timestamp,
    Constant(Text),
}

impl InsertField {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let constant = settings
            .get(&STATIC)
            .map(|_| given(settings, &STATIC_VALUE))
            .transpose()?;
        // This is the order in which Java appends the fields, and registered schemas depend on it.
        let sources = [
            (TOPIC, Source::Topic),
            (PARTITION, Source::Partition),
            (OFFSET, Source::Offset),
            (TIMESTAMP, Source::Timestamp),
            (
                STATIC,
                Source::Constant(constant.unwrap_or_default().into()),
            ),
        ];
        let insertion = |(setting, source)| {
            let written = settings.get(&setting)?;
            let name = written
                .strip_suffix(['!', '?'])
                .unwrap_or(written)
                .to_owned();
            Some(Insertion {
                name,
                is_required: written.ends_with('!'),
                source,
            })
        };
        let insertions: Vec<_> = sources.into_iter().filter_map(insertion).collect();
        if insertions.is_empty() {
            return Err(settings.invalid(&STATIC, "there is nothing to insert").with_help(
                "set it, or `topic.field`, `partition.field`, `offset.field` or `timestamp.field`",
            ));
        }
        let replaces_nulls = settings.boolean(&REPLACE_NULL);
        let may_overwrite = settings.allowed_loss().contains(Loss::GUESS);
        Ok(Self {
            side,
            insertions,
            replaces_nulls,
            may_overwrite,
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    fn plan(&self, schema: SchemaRef<'_>) -> Result<Reshape> {
        let added = self.insertions.iter().map(|insertion| {
            (
                &*insertion.name,
                insertion
                    .source
                    .schema()
                    .optional_if(!insertion.is_required)
                    .into(),
            )
        });
        Reshape::appending(schema, added, self.replaces_nulls)
    }

    fn insert(&self, data: Data, record: &Record) -> Result<Data> {
        match data.into_parts() {
            (schema, Value::Null) => Ok(Data::from_parts(schema, Value::Null)),
            (Some(schema), value) => {
                let plan = self
                    .plans
                    .get_or_make(&schema, "", || self.plan(schema.as_ref()))?;
                let mut values = plan.open(value)?;
                values.reserve_exact(self.insertions.len());
                for insertion in &self.insertions {
                    values.push(insertion.checked_value(record)?);
                }
                Ok(plan.close(values, []))
            }
            (None, value) => {
                let mut map = into_map(value)?;
                for Insertion { name, source, .. } in &self.insertions {
                    let value = match source.value(record) {
                        Value::Null => continue,
                        // Without a schema, Java inserts the bare milliseconds.
                        Value::Timestamp(millis) => millis.into(),
                        value => value,
                    };
                    if let Some(old) = map.insert(&**name, value)
                        && !self.may_overwrite
                    {
                        check_unchanged(&old, map.get(name)).map_err(|it| it.in_field(name))?;
                    }
                }
                Ok(Data::schemaless(map))
            }
        }
    }
}

impl Transform for InsertField {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let data = std::mem::take(operand::of(&mut record, self.side));
        *operand::of(&mut record, self.side) = self.insert(data, &record)?;
        Ok(Some(record))
    }
}

/// Inserting may fill a null, or repeat what is there.
#[cold]
fn check_unchanged(old: &Value, new: Option<&Value>) -> Result<()> {
    // JSON gives every integer as an int64.
    let is_same_partition = matches!((old, new), (Value::Int64(old), Some(&Value::Int32(new))) if *old == i64::from(new));
    if old.is_null() || Some(old) == new || is_same_partition {
        return Ok(());
    }
    let remedy = "choose another name, or remove the field first with ReplaceField";
    Err(Loss::GUESS.refusal(
        "the field is there already, with another value",
        Some(remedy),
    ))
}

impl Insertion {
    fn checked_value(&self, record: &Record) -> Result<Value> {
        match self.source.value(record) {
            Value::Null if self.is_required => Err(Error::data("the record has no value for it")
                .in_field(&self.name)
                .with_help("leave out the `!` that makes the field required")),
            value => Ok(value),
        }
    }
}

/// A constant may be a token.
impl std::fmt::Debug for Insertion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Insertion")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

impl Source {
    fn schema(&self) -> SchemaBuilder {
        match self {
            Self::Topic | Self::Constant(_) => SchemaBuilder::string(),
            Self::Partition => SchemaBuilder::int32(),
            Self::Offset => SchemaBuilder::int64(),
            Self::Timestamp => SchemaBuilder::timestamp(),
        }
    }

    fn value(&self, record: &Record) -> Value {
        match self {
            Self::Topic => record.topic.clone().into(),
            Self::Partition => record.partition.into(),
            Self::Offset => record.offset.into(),
            Self::Timestamp => record.timestamp.map(Value::Timestamp).into(),
            Self::Constant(text) => text.clone().into(),
        }
    }
}
