//! `DebeziumTransform`, which turns a change event into its row.

use kconv::cache::{Cached, SchemaCache};
use kconv::text::Quoted;
use kconv::{
    Data, DataRef, Error, Map, Plugin, Record, Result, Schema, SchemaBuilder, SchemaRef, Setting,
    Transform, Value,
};

const TARGET_PATTERN: Setting = Setting::text(
    "cdc.target.pattern",
    "The text of `_cdc.target`, with `{db}` and `{table}` for the event's source.",
)
.with_default("{db}.{table}");

const COLUMN: &str = "_cdc";
const CACHED_SCHEMAS: usize = 1000;

#[derive(Debug)]
struct DebeziumTransform {
    target_pattern: String,
    /// By the envelope's schema, and the field that has the row.
    schemas: SchemaCache<Flattened>,
}

#[derive(Debug)]
struct Flattened {
    key: Option<Schema>,
    row: Schema,
}

/// Iceberg's `DebeziumTransform`, under Apache's class name and its forerunner's.
///
/// ```
/// let plugins = kconv_iceberg::transforms().into_iter();
/// let plugins = plugins.fold(kconv::Plugins::new(), kconv::Plugins::with);
/// let class = "org.apache.iceberg.connect.transforms.DebeziumTransform";
/// assert!(plugins.find(kconv::Role::Transform, class).is_ok());
/// ```
pub fn transforms() -> Vec<Plugin> {
    let plugins = ["org.apache", "io.tabular"].map(|maker| {
        let class = format!("{maker}.iceberg.connect.transforms.DebeziumTransform");
        Plugin::transform_with_settings(&class, &[TARGET_PATTERN], |settings| {
            Ok(DebeziumTransform {
                target_pattern: settings.text(&TARGET_PATTERN).to_owned(),
                schemas: SchemaCache::new(CACHED_SCHEMAS),
            })
        })
    });
    plugins.into()
}

impl Transform for DebeziumTransform {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        if record.value.is_null() {
            return Ok(Some(record));
        }
        let code = record.value.field("op")?.as_str()?;
        let (op, side) = match code {
            "u" => ("U", "after"),
            "d" => ("D", "before"),
            _ => ("I", "after"),
        };
        let row = record.value.field(side).ok().and_then(DataRef::non_null);
        let row = row.ok_or_else(|| has_no_row(code, side))?;
        let cdc = self.describe(&record, op)?;
        let flattened = (record.value.schema().zip(row.schema()))
            .map(|(envelope, row)| self.flatten(envelope, side, row, record.key.schema()))
            .transpose()?;

        let mut row = take_field(&mut record.value, side);
        let key = record.key.value();
        match &mut row {
            Value::Struct(fields) => {
                let key = record.key.schema().map(|_| key.clone());
                let values = cdc.into_iter().map(|(_, value)| value).chain(key);
                fields.push(Value::Struct(values.collect()));
            }
            Value::Map(members) if flattened.is_none() => {
                let key = matches!(key, Value::Map(_)).then(|| ("key", key.clone()));
                members.insert(COLUMN, Map::from_iter(cdc.into_iter().chain(key)));
            }
            other => {
                let problem = format!("expected a row, found {}", other.describe());
                return Err(Error::data(problem).in_field(side));
            }
        }
        record.value = Data::from_parts(flattened.map(|it| it.row.clone()), row);
        Ok(Some(record))
    }
}

impl DebeziumTransform {
    /// The fields of `_cdc` before `key`, in the order of its schema.
    fn describe(&self, record: &Record, op: &str) -> Result<[(&'static str, Value); 5]> {
        let source = record.value.field("source")?;
        // PostgreSQL's events have a `schema`, and MySQL's only a `db`.
        let database = match source.field("schema").ok().and_then(DataRef::non_null) {
            Some(schema) => schema.as_str()?,
            None => source.field("db")?.as_str()?,
        };
        let table = source.field("table")?.as_str()?;
        let target = self.target_pattern.replace("{db}", database);
        let millis = record.value.field("ts_ms")?.as_i64()?;
        Ok([
            ("op", op.into()),
            ("ts", Value::Timestamp(millis)),
            ("offset", record.offset.into()),
            ("source", [database, table].join(".").into()),
            ("target", target.replace("{table}", table).into()),
        ])
    }

    fn flatten(
        &self,
        envelope: &Schema,
        side: &str,
        row: SchemaRef<'_>,
        key: Option<&Schema>,
    ) -> Result<Cached<Flattened>> {
        let known = self.schemas.get(envelope, side);
        if let Some(known) = known.filter(|it| it.key.as_ref() == key) {
            return Ok(known);
        }
        let cdc = SchemaBuilder::structure()
            .field("op", SchemaBuilder::string())
            .field("ts", SchemaBuilder::timestamp())
            .field("offset", SchemaBuilder::int64().optional())
            .field("source", SchemaBuilder::string())
            .field("target", SchemaBuilder::string());
        let cdc = key.into_iter().fold(cdc, |cdc, key| cdc.field("key", key));
        let row = row.to_builder().optional_if(false).field(COLUMN, cdc);
        let flattened = Flattened {
            key: key.cloned(),
            row: row.build()?,
        };
        Ok(self.schemas.insert(envelope, side, flattened))
    }
}

fn take_field(envelope: &mut Data, name: &str) -> Value {
    let index = (envelope.schema()).and_then(|it| Some(it.field(name)?.index()));
    let place = match envelope.value_mut() {
        Value::Struct(fields) => index.and_then(|index| fields.get_mut(index)),
        Value::Map(members) => members.get_mut(name),
        _ => None,
    };
    place.map(Value::take).unwrap_or_default()
}

fn has_no_row(op: &str, side: &str) -> Error {
    let problem = format!("the event with the `op` {} has no `{side}`", Quoted(op));
    Error::data(problem).with_help("a truncation or a message cannot be written as a row")
}
