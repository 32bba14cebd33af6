//! A transform of your own, named in `transforms=` like any of Kafka's.

use kconv::{
    Blocking, Decoder, Message, Params, Plugin, Plugins, Record, Result, Setting, Settings,
    Transform,
};

const FIELD: Setting = Setting::text("field", "The integer field to look at.").required();
const LEAST: Setting = Setting::integer("least", "The least value that is kept.").with_default("1");
const SETTINGS: &[Setting] = &[FIELD, LEAST];

/// Drops the records in which a field is below a threshold.
#[derive(Debug)]
struct AtLeast {
    field: String,
    least: i64,
}

impl AtLeast {
    fn new(params: &Params) -> Result<Self> {
        let settings = Settings::read(params, SETTINGS)?;
        let least = settings.integer(&LEAST).unwrap_or_default();
        Ok(Self {
            field: settings.text(&FIELD).to_owned(),
            least,
        })
    }
}

impl Transform for AtLeast {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        let is_tombstone = record.value.is_null();
        let is_kept = is_tombstone || record.value.field(&self.field)?.as_i64()? >= self.least;
        Ok(is_kept.then_some(record))
    }
}

fn main() -> Result<()> {
    let settings = "
        value.converter=org.apache.kafka.connect.json.JsonConverter
        value.converter.schemas.enable=false
        transforms=large
        transforms.large.type=com.example.AtLeast
        transforms.large.field=quantity
        transforms.large.least=10
    ";
    let params = Params::parse(settings, "sink.properties")?;
    let plugin = Plugin::transform("com.example.AtLeast", SETTINGS, AtLeast::new);
    let decoder = Blocking::new(Decoder::with_plugins(
        &params,
        &Plugins::new().with(plugin),
    )?);

    let mut records = Vec::new();
    for order in [r#"{"id":1,"quantity":3}"#, r#"{"id":2,"quantity":12}"#] {
        decoder.decode(
            &Message::new("orders").with_value(order.as_bytes()),
            &mut records,
        )?;
    }

    assert_eq!(records.len(), 1);
    assert_eq!(records[0].value.field("id")?.as_i64()?, 2);
    Ok(())
}
