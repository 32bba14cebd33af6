//! Mutated messages are read or refused, and nothing panics. `KCONV_MUTATIONS` sets their number.

use converter_core::{ErrorKind, Params, SyncConverter};
use converter_json::{JsonConverter, parse_schema};
use fastrand::Rng;

use crate::{BARE, converter, envelope};

const SCHEMA: &str = r#"{"type":"struct","name":"Row","fields":[
{"field":"n","type":"int16","optional":true,"default":5},{"field":"f","type":"float"},{"field":"s","type":"string"},
{"field":"d","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
{"field":"t","type":"int64","name":"org.apache.kafka.connect.data.Timestamp"},
{"field":"m","type":"map","keys":{"type":"int8"},"values":{"type":"array","items":{"type":"boolean"}}}]}"#;
const PAYLOAD: &str =
    r#"{"n":null,"f":-1.5e3,"s":"é\n\ud83d\udea2","d":"BNI=","t":1700000000000,"m":[[1,[true]]]}"#;
const SYNTAX: &str =
    r#"\ \u " , : [ ] { } - + . e 0 9 T Z = é null e2147483647 99999999999999999999"#;

fn mutants(original: &str) -> impl Iterator<Item = Vec<u8>> {
    let count = std::env::var("KCONV_MUTATIONS").map_or(3000, |count| count.parse().unwrap());
    let (mut random, pieces) = (Rng::with_seed(1), SYNTAX.split(' ').collect::<Vec<_>>());
    (0..count).map(move |_| {
        let mut bytes = original.as_bytes().to_vec();
        for _ in 0..random.usize(1..3) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.usize(..3));
            let insert = match random.u8(..8) {
                0 => vec![random.u8(..)],
                1 | 2 => Vec::new(),
                _ => random.choice(&pieces).unwrap().as_bytes().to_vec(),
            };
            bytes.splice(start..end, insert);
        }
        bytes
    })
}

/// Checks that some mutants are read, and that each of those comes back the same from an envelope.
fn check(reader: &JsonConverter, original: &str) {
    let writer = converter(&[("decimal.format", "NUMERIC")]);
    let read = mutants(original).filter_map(|bytes| {
        let data = reader.decode_sync(Some(&bytes));
        data.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Data))
            .ok()
    });
    let same = read.inspect(|data| {
        let mut bytes = Vec::new();
        let _ = writer.encode_sync(data, &mut bytes).unwrap();
        assert_eq!(&writer.decode_sync(Some(&bytes)).unwrap(), data);
    });
    assert_ne!(same.count(), 0);
}

#[test]
fn of_envelopes() {
    check(&converter(&[]), &envelope(SCHEMA, PAYLOAD));
}

#[test]
fn of_payloads() {
    check(&converter(&[("schema.content", SCHEMA)]), PAYLOAD);
}

#[test]
fn of_plain_json_under_a_schema() {
    let reader = JsonConverter::with_schema(&parse_schema(SCHEMA).unwrap(), &Params::new());
    check(
        &reader.unwrap(),
        r#"{"f":1,"s":"","d":"1.5","t":"2024-02-29T13:45:07.25+01:00","m":[]}"#,
    );
}

#[test]
fn of_any_json_are_read_only_if_serde_json_reads_them_or_for_leading_zeros() {
    let reader = converter(BARE);
    for bytes in mutants(PAYLOAD).filter(|bytes| reader.decode_sync(Some(bytes)).is_ok()) {
        let Err(error) = serde_json::from_slice::<serde_json::Value>(&bytes) else {
            continue;
        };
        let fault = &bytes[error.column() - 2..];
        assert!(
            matches!(fault, [b'0', b'0'..=b'9', ..]),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}
