//! `Blocking` around the types that are no pipeline.

use kconv::registry::{SchemaRequest, Version, VersionRequest};
use kconv::{Blocking, Format, RegistryConfig, SchemaBuilder, Schemas, Side};

#[test]
fn schemas_and_a_registry_block() {
    let url = "mock://blocking";
    let params = Format::Avro
        .params(Side::Value)
        .with("schema.registry.url", url);
    let schemas = Blocking::new(Schemas::new(Side::Value, &params).unwrap());
    let schema = SchemaBuilder::string().build().unwrap();
    let (subject, text) = schemas.subject_and_text("t", Some(&schema)).unwrap();
    let registered = schemas.register("t", Some(&schema)).unwrap();

    let registry = Blocking::new(RegistryConfig::new(url).connect().unwrap());
    assert_eq!(registry.subjects().unwrap(), [subject.as_str()]);
    assert_eq!(registry.versions(&subject).unwrap(), [1]);
    let found = registry.look_up(&SchemaRequest::new(&subject, &text));
    assert_eq!(found.unwrap().unwrap().id, registered.id);
    let request = VersionRequest::new(&subject, &Version::Latest);
    let latest = registry.run(|registry| registry.by_version(&request));
    assert_eq!(latest.unwrap().unwrap().schema, text);
}

#[cfg(feature = "prost-0_14")]
#[test]
fn a_typed_converter_works_alone_and_in_an_encoder_and_a_decoder() {
    use kconv::protobuf::prost_0_14::TypedConverter;
    use kconv::protobuf::{ProtobufConfig, ProtobufConverter};
    use kconv::{Components, DecodeContext, Decoder, Encoder, MessageBuffer, Record};

    #[derive(PartialEq, prost::Message)]
    struct Order {
        #[prost(sint64, tag = 3)]
        id: i64,
    }

    let text = "syntax = 'proto3'; package shop; message Order { sint64 id = 3; }";
    let registry = kconv::registry::in_memory();
    let converter =
        ProtobufConverter::with_registry(Side::Value, &ProtobufConfig::new(), registry.clone());
    let orders = TypedConverter::new(converter.unwrap(), "shop.Order", text, &[]).unwrap();
    let components = Components::new().with_value_converter(orders.clone());

    let mut encoder = Blocking::new(Encoder::from_components(&components).unwrap());
    let record = Record::new("t").with_value(orders.to_data(&Order { id: -7 }).unwrap());
    let mut messages = MessageBuffer::new();
    encoder.encode_borrowed(&record, &mut messages).unwrap();
    let message = messages.drain().next().unwrap().into_owned();
    let latest = VersionRequest::new("t-value", &Version::Latest);
    let registered = Blocking::new(registry).by_version(&latest).unwrap();
    assert_eq!(registered.unwrap().schema.text, text);

    let decoder = Blocking::new(Decoder::from_components(&components).unwrap());
    let mut records = Vec::new();
    decoder.decode(&message, &mut records).unwrap();
    assert_eq!(
        orders.to_message(&records[0].value).unwrap(),
        Some(Order { id: -7 })
    );

    let mut headers = Vec::new();
    let mut cx = DecodeContext::new("t", &mut headers);
    let alone = Blocking::new(orders).decode_message(&mut cx, message.value.as_deref());
    assert_eq!(alone.unwrap(), Some(Order { id: -7 }));
}
