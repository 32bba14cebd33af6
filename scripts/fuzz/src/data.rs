//! Messages and their schemas.

use std::sync::OnceLock;

use kconv::avro::{AvroConverter, AvroFileReader, AvroFileWriter};
use kconv::json::JsonConverter;
use kconv::json_schema::JsonSchemaConverter;
use kconv::protobuf::ProtobufConverter;
use kconv::registry::{SchemaRequest, SchemaText, SchemaType, in_memory};
use kconv::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Params, ReadableConverter, Result,
    Side, Value,
};
use pollster::block_on;

use crate::input::{Input, utf8};

/// Confluent's prefix for the first schema of a registry.
const PREFIX: &[u8] = &[0, 0, 0, 0, 1];
const FORMATS: [SchemaType; 3] = [SchemaType::Avro, SchemaType::Json, SchemaType::Protobuf];

// The first setting of each keeps a null a null.
const JSON: &str = "replace.null.with.default=false decimal.format=NUMERIC dt.lenient.reading=true";
const AVRO: &str = "ignore.default.for.nullables=true enhanced.avro.schema.support=true
    generalized.sum.type.support=true scrub.invalid.names=true connect.meta.data=false
    allow.optional.map.keys=true flatten.singleton.unions=false discard.type.doc.default=true";
const JSON_SCHEMA: &str = "ignore.default.for.nullables=true use.optional.for.nonrequired=true
    generalized.sum.type.support=true decimal.format=NUMERIC object.additional.properties=false
    flatten.singleton.unions=false ignore.modern.dialects=true dt.lenient.reading=true";
const PROTOBUF: &str = "optional.for.nullables=true enhanced.protobuf.schema.support=true
    generalized.sum.type.support=true scrub.invalid.names=true ignore.default.for.nullables=true
    wrapper.for.nullables=true int.for.enums=true optional.for.proto2=false flatten.unions=true
    wrapper.for.raw.primitives=false generate.struct.for.nulls=true generate.index.for.unions=false";

pub fn json(input: &Input<'_>, has_envelope: &str) -> Result<()> {
    let converter = JsonConverter::new(&input.params(JSON).with("schemas.enable", has_envelope))?;
    let data = decode(&converter, input.body)?;
    let _ = encode(&ReadableConverter::new(&Params::new())?, &data);
    round_trip(input, &data)
}

pub fn schema_and_message(input: &Input<'_>, format: SchemaType) -> Result<()> {
    let [schema, message] = input.parts();
    let converter = registry_converter(input, format, Some(utf8(schema)?))?;
    let data = decode(&*converter, &[PREFIX, message].concat())?;
    round_trip(input, &data)
}

/// Under one schema that has every type, and is compiled once.
pub fn message(input: &Input<'_>, format: SchemaType) -> Result<()> {
    static CONVERTER: OnceLock<Box<dyn Converter>> = OnceLock::new();
    let converter = CONVERTER.get_or_init(|| {
        let schema = match format {
            SchemaType::Avro => include_str!("../schemas/all.avsc"),
            SchemaType::Json => include_str!("../schemas/all.json"),
            _ => include_str!("../schemas/all.proto"),
        };
        registry_converter(&Input::new(&[1, 0]).unwrap(), format, Some(schema)).unwrap()
    });
    let data = decode(&**converter, &[PREFIX, input.body].concat())?;
    if let Some(again) = write_and_read(&**converter, &data)? {
        assert_eq!(
            again.value(),
            data.value(),
            "a round trip changed the value"
        );
    }
    Ok(())
}

pub fn avro_file(input: &Input<'_>) -> Result<()> {
    let none = Params::new();
    let reader = AvroFileReader::new(input.body, &none)?;
    let codec = ["null", "deflate", "snappy", "zstandard"][input.choice()];
    let params = Params::new().with("avro.codec", codec);
    let mut writer = AvroFileWriter::new(Vec::new(), reader.schema(), &params)?;
    let written = reader
        .take(100)
        .flatten()
        .filter(|data| writer.write(data).is_ok())
        .count();
    writer.flush()?;
    let again = AvroFileReader::new(writer.get_ref().as_slice(), &none).expect("our own file");
    assert_eq!(
        again
            .collect::<Result<Vec<_>>>()
            .expect("our own values")
            .len(),
        written
    );
    Ok(())
}

/// A format may lose something of another's data, but only once.
fn round_trip(input: &Input<'_>, data: &Data) -> Result<()> {
    if FORMATS.get(input.choice()) == Some(&SchemaType::Json) && may_have_empty_union(data.value())
    {
        return Ok(());
    }
    let converter = &*any_converter(input)?;
    let Some(once) = write_and_read(converter, data)? else {
        return Ok(());
    };
    let Some(twice) = write_and_read(converter, &once)? else {
        return Ok(());
    };
    let may_replace_nulls = match FORMATS.get(input.choice()) {
        // Every use of a named type comes back with the default of the first.
        Some(SchemaType::Avro) => input
            .params(AVRO)
            .get("ignore.default.for.nullables")
            .is_none(),
        // The members of a flattened oneof become plain fields, whose nulls then read as zeros.
        Some(SchemaType::Protobuf) => input.params(PROTOBUF).get("flatten.unions").is_some(),
        _ => false,
    };
    if twice.value() != once.value() && !may_replace_nulls {
        // JSON Schema does not always keep the order of fields.
        let by_name = serde_json::Value::try_from;
        assert_eq!(
            by_name(&twice)?,
            by_name(&once)?,
            "a second round trip changed the value"
        );
    }
    Ok(())
}

/// JsonSchemaConverter writes a required union without a member as Java does, and neither reads that.
fn may_have_empty_union(value: &Value) -> bool {
    match value {
        Value::Struct(parts) if parts.iter().all(Value::is_null) => true,
        Value::Struct(parts) | Value::Array(parts) => parts.iter().any(may_have_empty_union),
        Value::Map(map) => map
            .iter()
            .any(|(key, value)| [key, value].into_iter().any(may_have_empty_union)),
        _ => false,
    }
}

fn write_and_read(converter: &dyn Converter, data: &Data) -> Result<Option<Data>> {
    let read = |bytes: Vec<u8>| {
        decode(converter, &bytes).unwrap_or_else(|error| panic!("cannot read back: {error}"))
    };
    Ok(encode(converter, data)?.map(read))
}

fn any_converter(input: &Input<'_>) -> Result<Box<dyn Converter>> {
    match FORMATS.get(input.choice()) {
        Some(&format) => registry_converter(input, format, None),
        None => Ok(Box::new(JsonConverter::new(&input.params(JSON))?)),
    }
}

fn registry_converter(
    input: &Input<'_>,
    format: SchemaType,
    schema: Option<&str>,
) -> Result<Box<dyn Converter>> {
    let (registry, side) = (in_memory(), Side::Value);
    if let Some(text) = schema {
        block_on(registry.register(&SchemaRequest::new(
            "t-value",
            &SchemaText::new(format, text),
        )))?;
    }
    Ok(match format {
        SchemaType::Avro => Box::new(AvroConverter::with_registry(
            side,
            &input.params(AVRO),
            registry,
        )?),
        SchemaType::Json => Box::new(JsonSchemaConverter::with_registry(
            side,
            &input.params(JSON_SCHEMA),
            registry,
        )?),
        _ => Box::new(ProtobufConverter::with_registry(
            side,
            &input.params(PROTOBUF),
            registry,
        )?),
    })
}

fn decode(converter: &dyn Converter, bytes: &[u8]) -> Result<Data> {
    block_on(converter.decode(&mut DecodeContext::new("t", &mut Vec::new()), Some(bytes)))
}

fn encode(converter: &dyn Converter, data: &Data) -> Result<Option<Vec<u8>>> {
    let (mut headers, mut bytes) = (Vec::new(), Vec::new());
    let mut context = EncodeContext::new("t", &mut headers);
    let encoded = block_on(converter.encode(&mut context, data, &mut bytes))?;
    Ok((encoded == Encoded::Bytes).then_some(bytes))
}
