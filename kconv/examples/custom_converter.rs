//! A converter of your own, named in `value.converter=` like any of Kafka's.

use kconv::{
    Blocking, Data, Encoded, Error, Message, MessageBuffer, Params, Pipeline, Plugin, Plugins,
    Result, Schema, SchemaBuilder, SyncConverter,
};

/// A sensor's reading in six bytes: its id as an int16, and a temperature as a float32.
#[derive(Debug)]
struct ReadingConverter {
    schema: Schema,
}

impl ReadingConverter {
    fn new(_: &Params) -> Result<Self> {
        let schema = SchemaBuilder::structure()
            .name("com.example.Reading")
            .field("sensor", SchemaBuilder::int16())
            .field("celsius", SchemaBuilder::float32());
        Ok(Self {
            schema: schema.build()?,
        })
    }
}

impl SyncConverter for ReadingConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        if data.is_null() {
            return Ok(Encoded::Null);
        }
        // All that can fail comes first, since an error must leave `out` as it was.
        let sensor: i16 = data.field("sensor")?.deserialize()?;
        let celsius: f32 = data.field("celsius")?.deserialize()?;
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
        Data::builder(&self.schema)
            .set("sensor", i16::from_be_bytes([high, low]))?
            .set("celsius", f32::from_be_bytes([a, b, c, d]))?
            .build()
    }
}

fn main() -> Result<()> {
    const CLASS: &str = "com.example.ReadingConverter";
    let plugins = Plugins::new().with(Plugin::sync_converter(CLASS, &[], ReadingConverter::new));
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
    Ok(())
}
