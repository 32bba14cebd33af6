//! A transform of your own, named in `transforms=` like any of Kafka's.

use kconv::cache::SchemaCache;
use kconv::{
    Blocking, Data, DataRef, Decoder, Error, Message, Params, Plugin, Plugins, Record, Result,
    Setting, Settings, Transform, Value,
};

const FIELD: Setting = Setting::text("field", "The integer field to look at.").required();
const LEAST: Setting = Setting::integer("least", "The least value that is kept.").with_default("1");

/// Drops the records in which a field is below a threshold.
#[derive(Debug)]
struct AtLeast {
    field: String,
    least: i64,
    /// Where the field is, in each schema that has been seen.
    positions: SchemaCache<usize>,
}

impl AtLeast {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            field: settings.text(&FIELD).to_owned(),
            least: settings.integer(&LEAST).unwrap_or_default(),
            positions: SchemaCache::new(1000),
        })
    }

    fn number(&self, data: &Data) -> Result<i64> {
        let (Some(schema), Value::Struct(values)) = (data.schema(), data.value()) else {
            // Data without a schema is a map, which can only be searched.
            return data.field(&self.field)?.as_i64();
        };
        let position = self.positions.get_or_make(schema, "", || {
            let missing = || Error::no_such_field(schema.as_ref(), &self.field);
            Ok(schema.field(&self.field).ok_or_else(missing)?.index())
        })?;
        let too_few = || Error::wrong_field_count(schema.fields().len(), values.len());
        let value = values.get(*position).ok_or_else(too_few)?;
        DataRef::new(None, value)
            .as_i64()
            .map_err(|error| error.in_field(&self.field))
    }
}

impl Transform for AtLeast {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        let is_tombstone = record.value.is_null();
        let is_kept = is_tombstone || self.number(&record.value)? >= self.least;
        Ok(is_kept.then_some(record))
    }
}

fn main() -> Result<()> {
    let settings = "
        value.converter=org.apache.kafka.connect.json.JsonConverter
        transforms=large
        transforms.large.type=com.example.AtLeast
        transforms.large.field=quantity
        transforms.large.least=10
    ";
    let params = Params::parse(settings, "sink.properties")?;
    let plugin =
        Plugin::transform_with_settings("com.example.AtLeast", &[FIELD, LEAST], AtLeast::new);
    let decoder = Blocking::new(Decoder::with_plugins(
        &params,
        &Plugins::new().with(plugin),
    )?);

    let mut records = Vec::new();
    let schema = r#"{"type":"struct","fields":[{"field":"id","type":"int32"},{"field":"quantity","type":"int32"}]}"#;
    for order in [r#"{"id":1,"quantity":3}"#, r#"{"id":2,"quantity":12}"#] {
        let value = format!(r#"{{"schema":{schema},"payload":{order}}}"#);
        decoder.decode(
            &Message::new("orders").with_value(value.as_bytes()),
            &mut records,
        )?;
    }

    assert_eq!(records.len(), 1);
    assert_eq!(records[0].value.field("id")?.as_i64()?, 2);
    Ok(())
}
