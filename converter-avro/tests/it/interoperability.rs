//! `schema_registry_converter` and our converter read each other's messages through one registry.

use converter_core::{SchemaBuilder, Value};
use schema_registry_converter::async_impl::avro::{AvroDecoder, AvroEncoder};
use schema_registry_converter::async_impl::schema_registry::SrSettings;
use schema_registry_converter::schema_registry_common::{
    SchemaType, SubjectNameStrategy, SuppliedSchema,
};
use serde_json::json;

use crate::loopback;
use crate::support::{Topic, record, row};

#[derive(Debug, PartialEq, serde::Deserialize, serde::Serialize)]
struct Row {
    id: i64,
    note: Option<String>,
    sizes: Vec<i32>,
}

fn start() -> (Topic, SrSettings) {
    #[allow(
        deprecated,
        reason = "its client wants a TLS provider, even for plain HTTP"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let url = loopback::start();
    (
        Topic::at(&url),
        SrSettings::new_builder(url).no_proxy().build().unwrap(),
    )
}

#[tokio::test]
async fn they_read_ours_and_write_the_same_bytes_under_our_schema() {
    let (ours, theirs) = start();
    let data = row([
        ("id", SchemaBuilder::int64(), (1_i64 << 60).into()),
        ("note", SchemaBuilder::string().optional(), "Zoë".into()),
        (
            "sizes",
            SchemaBuilder::array(SchemaBuilder::int16()),
            Value::Array(vec![7_i16.into()]),
        ),
    ]);
    let message = ours.write(&data, "").unwrap();

    let read = AvroDecoder::new(theirs.clone())
        .decode(Some(&message))
        .await
        .unwrap();
    let expected = json!({"id": 1_i64 << 60, "note": "Zoë", "sizes": [7]});
    assert_eq!(serde_json::Value::try_from(read.value).unwrap(), expected);

    let same = Row {
        id: 1 << 60,
        note: Some("Zoë".to_owned()),
        sizes: vec![7],
    };
    let latest = SubjectNameStrategy::TopicNameStrategy("t".to_owned(), false);
    assert_eq!(
        AvroEncoder::new(theirs)
            .encode_struct(same, &latest)
            .await
            .unwrap(),
        message
    );
}

#[tokio::test]
async fn we_read_theirs_and_write_the_same_bytes_under_their_schema() {
    let (ours, theirs) = start();
    let schema = record(concat!(
        "{'name':'id','type':'long'},{'name':'note','type':['string','null']},",
        "{'name':'sizes','type':{'type':'array','items':'int'}}",
    ));
    let schema = SuppliedSchema::new(None, SchemaType::Avro, schema);
    let strategy = SubjectNameStrategy::TopicNameStrategyWithSchema("t".to_owned(), false, schema);
    let row = Row {
        id: -5,
        note: None,
        sizes: vec![1, i32::MIN],
    };
    let message = AvroEncoder::new(theirs)
        .encode_struct(&row, &strategy)
        .await
        .unwrap();

    let data = ours.read(&message, "").unwrap();
    assert_eq!(data.deserialize::<Row>().unwrap(), row);
    let under_latest = "auto.register.schemas=false use.latest.version=true";
    assert_eq!(ours.write(&data, under_latest).unwrap(), message);
}

#[cfg(feature = "apache-avro-0_22")]
#[tokio::test]
async fn the_bridge_takes_their_values_and_our_converter_their_settings() {
    use converter_avro::apache_avro_0_22::Bridge;
    use converter_avro::{AvroConfig, AvroConverter};
    use converter_core::{Converter, DecodeContext, Side};
    use converter_registry::schema_registry_converter_6::registry;

    let (ours, theirs) = start();
    let data = row([
        ("size", SchemaBuilder::int16(), 7_i16.into()),
        ("due", SchemaBuilder::date(), Value::Date(19_000)),
        ("note", SchemaBuilder::string().optional(), "Zoë".into()),
    ]);
    let message = ours.write(&data, "").unwrap();

    let decoder = AvroDecoder::new(theirs.clone());
    let read = decoder
        .decode_with_schema(Some(&message))
        .await
        .unwrap()
        .unwrap();
    let bridge = Bridge::from_avro(&read.schema.parsed, &AvroConfig::new()).unwrap();
    let crossed = bridge.to_connect(&read.value).unwrap();
    assert_eq!(crossed.field("due").unwrap().value(), &Value::Date(19_000));

    let registry = registry(theirs.clone());
    let converter =
        AvroConverter::with_registry(Side::Value, &AvroConfig::new(), registry).unwrap();
    let mut headers = Vec::new();
    let mut cx = DecodeContext::new("t", &mut headers);
    let decoded = converter.decode(&mut cx, Some(&message)).await.unwrap();
    let value = bridge.to_avro(&decoded).unwrap();
    assert_eq!(value, read.value);

    let latest = SubjectNameStrategy::TopicNameStrategy("t".to_owned(), false);
    let written = AvroEncoder::new(theirs).encode_value(value, &latest).await;
    assert_eq!(written.unwrap(), message);
}
