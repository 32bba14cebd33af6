//! A converter for a format that serde knows: MessagePack, in which bytes stay bytes.

use kconv::buffer::append_or_undo;
use kconv::{
    Blocking, Data, Encoded, Error, Format, Message, MessageBuffer, Params, Pipeline, Plugin,
    Plugins, Result, Side, SyncConverter, Value,
};

#[derive(Debug)]
struct MessagePack;

impl SyncConverter for MessagePack {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        if data.is_null() {
            return Ok(Encoded::Null);
        }
        append_or_undo(out, |out| {
            rmp_serde::encode::write(out, data).map_err(bad_record)
        })?;
        Ok(Encoded::Bytes)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        let Some(mut rest) = bytes else {
            return Ok(Data::NULL);
        };
        let value: Value = rmp_serde::from_read(&mut rest).map_err(bad_record)?;
        match rest {
            [] => Ok(Data::schemaless(value)),
            _ => Err(bad_record("more bytes follow the value")),
        }
    }
}

fn bad_record(problem: impl std::fmt::Display) -> Error {
    Error::data(format!("MessagePack: {problem}"))
}

fn main() -> Result<()> {
    const CLASS: &str = "com.example.MessagePackConverter";
    let plugins = Plugins::new().with(Plugin::sync_converter_with_settings(CLASS, &[], |_| {
        Ok(MessagePack)
    }));
    let (from, to) = (
        Format::Json.params(Side::Value),
        Params::new().with("value.converter", CLASS),
    );
    let mut pipeline = Blocking::new(Pipeline::with_plugins(&from, &to, &plugins)?);

    let json = br#"{"schema":{"type":"struct","fields":[{"field":"raw","type":"bytes"}]},"payload":{"raw":"/wA="}}"#;
    let mut out = MessageBuffer::new();
    pipeline.convert(&Message::new("blobs").with_value(json), &mut out)?;
    let packed = out.drain().next().and_then(|message| message.value);

    assert_eq!(packed.as_deref(), Some(&b"\x81\xa3raw\xc4\x02\xff\x00"[..]));
    let read = MessagePack.decode_sync(packed.as_deref())?;
    assert_eq!(read.field("raw")?.as_bytes()?, [0xff, 0]);
    Ok(())
}
