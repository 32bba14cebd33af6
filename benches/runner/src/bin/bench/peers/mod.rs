//! Other Rust libraries, each used in its quickest ordinary way.

mod registry;
mod rows;
mod typed_avro;

use std::fs;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use kconv::Format;
use kconv_benches::{Peer, Result, Sample, repository};
use prost::Message;
use prost_reflect::DynamicMessage;

/// The magic byte and the schema id.
const ID_LENGTH: usize = 5;

/// Where the files lie that registered Protobuf schemas import.
const PROTO_IMPORTS: &str = "converter-protobuf/proto";

pub fn of<'a>(sample: &'a Sample<'a>) -> Result<Vec<Peer<'a>>> {
    Ok(match sample.codec.format {
        Format::Avro => {
            vec![
                apache_avro(sample)?,
                typed_avro::peer(sample)?,
                registry::avro(sample)?,
            ]
        }
        Format::Protobuf => vec![prost_reflect(sample)?, registry::protobuf(sample)?],
        Format::JsonSchema => vec![serde_json(sample, ID_LENGTH)?],
        _ => vec![serde_json(sample, 0)?],
    })
}

fn serde_json<'a>(sample: &'a Sample<'a>, skipped: usize) -> Result<Peer<'a>> {
    Peer::new(
        "serde_json",
        sample,
        skipped,
        |bytes| Ok(serde_json::from_slice::<serde_json::Value>(bytes)?),
        |value, out| Ok(serde_json::to_writer(out, value)?),
    )
}

fn apache_avro<'a>(sample: &'a Sample<'a>) -> Result<Peer<'a>> {
    let schema = forever(apache_avro::Schema::parse_str(
        &sample.registered_schema()?,
    )?);
    let reader = forever(GenericDatumReader::builder(schema).build()?);
    let writer = GenericDatumWriter::builder(schema).build()?;
    Peer::new(
        "apache-avro",
        sample,
        ID_LENGTH,
        |mut bytes| Ok(reader.read_value(&mut bytes)?),
        move |value, out| Ok(writer.write_value_ref(out, value).map(drop)?),
    )
}

fn prost_reflect<'a>(sample: &'a Sample<'a>) -> Result<Peer<'a>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("value.proto"), schema_text(sample)?)?;
    let mut compiler = protox::Compiler::new([folder.path(), &repository(PROTO_IMPORTS)])?;
    let file = compiler
        .open_file("value.proto")?
        .descriptor_pool()
        .get_file_by_name("value.proto");
    let descriptor = file
        .and_then(|file| file.messages().next())
        .ok_or("no message")?;
    Peer::new(
        "prost-reflect",
        sample,
        // One more byte says that it is the file's first message.
        ID_LENGTH + 1,
        move |bytes| Ok(DynamicMessage::decode(descriptor.clone(), bytes)?),
        |message, out| Ok(message.encode(out)?),
    )
}

/// The registered schema. Java's Protobuf schemas use Confluent's options without importing them.
fn schema_text(sample: &Sample<'_>) -> Result<String> {
    let text = sample.registered_schema()?;
    Ok(match sample.codec.format {
        Format::Protobuf => text + "\nimport \"confluent/meta.proto\";\n",
        _ => text,
    })
}

/// For what readers and writers borrow until the program ends.
fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
