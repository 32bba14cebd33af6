//! `schema_registry_converter` reads our messages.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use prost_reflect::Value as Reflected;
use schema_registry_converter::async_impl::proto_decoder::ProtoDecoder;
use schema_registry_converter::async_impl::schema_registry::SrSettings;
use serde_json::json;

use crate::round_trip::plain;
use crate::{Topic, data, reflect, row};

/// A decoder whose registry answers one request, for the id 1, with this text.
fn decoder(text: &str) -> ProtoDecoder {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let body = json!({ "schemaType": "PROTOBUF", "schema": text }).to_string();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        assert!(request[0].starts_with("GET /schemas/ids/1"), "{request:?}");
        write!(
            stream,
            "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    });
    // Another test may have installed it.
    #[allow(deprecated, reason = "no TLS is spoken here")]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    ProtoDecoder::new(SrSettings::new_builder(url).build_with(client).unwrap())
}

#[tokio::test]
async fn a_struct_is_read_with_the_same_values() {
    let fields = r#"{"field":"id","type":"int64"},
        {"field":"note","type":"string","optional":true},
        {"field":"at","type":"int64","name":"org.apache.kafka.connect.data.Timestamp"},
        {"field":"day","type":"int32","name":"org.apache.kafka.connect.data.Date"},
        {"field":"stock","type":"map","keys":{"type":"string"},"values":{"type":"double"}},
        {"field":"legs","type":"array","items":{"type":"struct","fields":[{"field":"raw","type":"bytes"}]}}"#;
    let payload =
        r#"{"id":-7,"note":null,"at":-1,"day":19000,"stock":{"é":1.5},"legs":[{"raw":"AQ=="}]}"#;
    let data = row(fields, payload);
    for setting in ["optional.for.nullables", "wrapper.for.nullables"] {
        let topic = Topic::new(&[(setting, "true")]);
        let bytes = topic.encode(&data).unwrap();
        let decoder = decoder(&topic.latest("t-value").text);
        let read = decoder
            .decode_with_context(Some(&bytes))
            .await
            .unwrap()
            .unwrap();
        assert_eq!(read.full_name, "shop.Row");
        let values = reflect::to_connect(data.schema().unwrap().as_ref(), &read.value);
        assert_eq!(values, plain(data.value().clone()));
    }
}

#[tokio::test]
async fn a_primitive_is_read_as_the_wrapper_that_the_index_selects() {
    let topic = Topic::new(&[]);
    let bytes = topic.encode(&data(r#"{"type":"int64"}"#, "7")).unwrap();
    let decoder = decoder(&topic.latest("t-value").text);
    let read = decoder
        .decode_with_context(Some(&bytes))
        .await
        .unwrap()
        .unwrap();
    assert_eq!(read.full_name, "google.protobuf.Int64Value");
    assert_eq!(
        *read.value.get_field_by_name("value").unwrap(),
        Reflected::I64(7)
    );
}
