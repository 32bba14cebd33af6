//! A converter of your own, named in `value.converter=` like any of Kafka's.

use kconv::cache::{SchemaCache, SharedSchema};
use kconv::{
    Blocking, Data, DataRef, Encoded, Error, Message, MessageBuffer, Params, Pipeline, Plugin,
    Plugins, Result, Schema, SchemaBuilder, Setting, Settings, SyncConverter, Value,
};

const NAME: Setting = Setting::text("schema.name", "The name of the schema of what is read.")
    .with_default("com.example.Reading");

/// A sensor's reading in six bytes: its id as an int16, and a temperature as a float32.
#[derive(Debug)]
struct ReadingConverter {
    /// The schema of every record that is read. Threads take it without contending.
    schema: SharedSchema,
    /// Where the two fields are, in each schema that has been written.
    positions: SchemaCache<[usize; 2]>,
}

impl ReadingConverter {
    fn new(settings: &Settings) -> Result<Self> {
        let schema = SchemaBuilder::structure()
            .name(settings.text(&NAME))
            .field("sensor", SchemaBuilder::int16())
            .field("celsius", SchemaBuilder::float32());
        Ok(Self {
            schema: SharedSchema::new(schema.build()?),
            positions: SchemaCache::new(1000),
        })
    }

    fn fields<'a>(&self, data: &'a Data) -> Result<[DataRef<'a>; 2]> {
        let (Some(schema), Value::Struct(values)) = (data.schema(), data.value()) else {
            // Data without a schema is a map, which can only be searched.
            return Ok([data.field("sensor")?, data.field("celsius")?]);
        };
        if values.len() != schema.fields().len() {
            return Err(Error::wrong_field_count(
                schema.fields().len(),
                values.len(),
            ));
        }
        let positions = self.positions.get_or_make(schema, "", || {
            Ok([position(schema, "sensor")?, position(schema, "celsius")?])
        })?;
        Ok(positions.map(|index| DataRef::new(None, &values[index])))
    }
}

fn position(schema: &Schema, name: &str) -> Result<usize> {
    let field = schema
        .field(name)
        .ok_or_else(|| Error::no_such_field(schema.as_ref(), name))?;
    Ok(field.index())
}

impl SyncConverter for ReadingConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        if data.is_null() {
            return Ok(Encoded::Null);
        }
        // All that can fail comes first, since an error must leave `out` as it was.
        let [sensor, celsius] = self.fields(data)?;
        let (sensor, celsius): (i16, f32) = (sensor.deserialize()?, celsius.deserialize()?);
        out.extend(sensor.to_be_bytes());
        out.extend(celsius.to_be_bytes());
        Ok(Encoded::Bytes)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        let Some(bytes) = bytes else {
            return Ok(Data::NULL);
        };
        let &[high, low, a, b, c, d] = bytes else {
            return Err(Error::data(format!(
                "expected 6 bytes, found {}",
                bytes.len()
            )));
        };
        // A struct is its values in the order of the schema's fields.
        let values = vec![
            i16::from_be_bytes([high, low]).into(),
            f32::from_be_bytes([a, b, c, d]).into(),
        ];
        Ok(Data::from_parts(
            Some(self.schema.get()),
            Value::Struct(values),
        ))
    }
}

fn main() -> Result<()> {
    const CLASS: &str = "com.example.ReadingConverter";
    let plugin = Plugin::sync_converter_with_settings(CLASS, &[NAME], ReadingConverter::new);
    let plugins = Plugins::new().with(plugin);
    let convert = |from: &Params, to: &Params, value: &[u8]| -> Result<Vec<u8>> {
        let mut pipeline = Blocking::new(Pipeline::with_plugins(from, to, &plugins)?);
        let mut out = MessageBuffer::new();
        pipeline.convert(&Message::new("readings").with_value(value), &mut out)?;
        let message = out.drain().next();
        Ok(message
            .and_then(|message| message.value)
            .unwrap_or_default()
            .into_owned())
    };

    let binary = Params::new().with("value.converter", CLASS);
    let json = Params::new()
        .with(
            "value.converter",
            "org.apache.kafka.connect.json.JsonConverter",
        )
        .with("value.converter.schemas.enable", "false");
    let (bytes, text) = ([0, 7, 0x41, 0xac, 0, 0], br#"{"sensor":7,"celsius":21.5}"#);

    assert_eq!(convert(&binary, &json, &bytes)?, text);
    assert_eq!(convert(&json, &binary, text)?, bytes);
    assert_eq!(convert(&binary, &binary, &bytes)?, bytes);
    Ok(())
}
