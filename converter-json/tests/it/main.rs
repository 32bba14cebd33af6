#![allow(clippy::unwrap_used, clippy::panic, missing_docs)]

mod blocks;
mod envelope;
mod lenient;
mod limits;
mod loss;
mod mutations;
mod order;
mod plain;
mod reading;
mod syntax;
mod writing;

use converter_core::{Data, Encoded, Params, Result, SyncConverter};
use converter_json::JsonConverter;

type Pairs<'a> = &'a [(&'a str, &'a str)];

const BARE: Pairs<'_> = &[("schemas.enable", "false")];
const AS_JAVA: Pairs<'_> = &[("allow.loss", "all")];
const DECIMAL: &str =
    r#"{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}"#;

fn converter(settings: Pairs<'_>) -> JsonConverter {
    JsonConverter::new(&Params::from_iter(settings.iter().copied())).unwrap()
}

fn envelope(schema: &str, payload: &str) -> String {
    format!(r#"{{"schema":{schema},"payload":{payload}}}"#)
}

/// Reads twice, since a schema that is known takes another way.
fn decode(settings: Pairs<'_>, text: &str) -> Result<Data> {
    let converter = converter(settings);
    let [first, second] = [(); 2].map(|()| converter.decode_sync(Some(text.as_bytes())));
    assert_eq!(format!("{first:?}"), format!("{second:?}"));
    second
}

fn encode(settings: Pairs<'_>, data: &Data) -> Result<String> {
    let mut out = b"kept".to_vec();
    let encoded = converter(settings).encode_sync(data, &mut out);
    assert!(encoded.is_ok() || out == b"kept");
    assert_eq!(encoded?, Encoded::Bytes);
    Ok(String::from_utf8(out.strip_prefix(b"kept").unwrap().to_vec()).unwrap())
}

/// The payload as it is written again.
fn respelled(settings: Pairs<'_>, schema: &str, payload: &str) -> String {
    encode(BARE, &decode(settings, &envelope(schema, payload)).unwrap()).unwrap()
}

/// An error's text without its advice.
fn problem<T: std::fmt::Debug>(result: Result<T>) -> String {
    result
        .unwrap_err()
        .to_string()
        .lines()
        .next()
        .unwrap()
        .to_owned()
}
