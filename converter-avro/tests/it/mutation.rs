//! Damaged input gives a data error or a sound value, and never a panic.

use converter_avro::{AvroDecoder, AvroEncoder};
use converter_core::{Data, ErrorKind, Result};
use fastrand::Rng;

use crate::generate::{Generator, SETTINGS};
use crate::support::{Topic, cases, encode, params};

const WORDS: &[&str] = &[
    "null",
    "int",
    "long",
    "double",
    "bytes",
    "string",
    "record",
    "enum",
    "fixed",
    "array",
    "map",
    "type",
    "name",
    "items",
    "values",
    "fields",
    "size",
    "default",
    "connect.default",
    "key",
    "value",
    "scale",
    "decimal",
    "date",
    "int8",
    "aliases",
    "T1",
    "T2",
    "shop.T1",
    "f0",
    "",
    "org.apache.kafka.connect.data.Decimal",
    "io.confluent.connect.avro.Union",
    "io.confluent.connect.avro.MapEntry",
];

pub(crate) fn mutate(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        let end = rng.usize(at..=bytes.len().min(at + 3));
        let with = match rng.usize(..4) {
            0 => vec![0xff; rng.usize(..11)],
            1 => vec![rng.u8(..8)],
            _ => (at..end).map(|_| rng.u8(..)).collect(),
        };
        bytes.splice(at..end, with);
    }
    bytes
}

/// Replaces one string of the text, so that it mostly stays JSON.
fn mutate_schema(rng: &mut Rng, text: &str) -> String {
    let mut parts: Vec<_> = text.split('"').collect();
    let at = rng.usize(..parts.len() / 2) * 2 + 1;
    parts[at] = rng.choice(WORDS).unwrap();
    let mutated = parts
        .join("\"")
        .replace("\"f0\"", if rng.u8(..) < 8 { "-7" } else { "\"f0\"" });
    if rng.u8(..) < 32 {
        String::from_utf8_lossy(&mutate(rng, text.as_bytes())).into()
    } else {
        mutated
    }
}

/// Gives whether there is a value.
#[track_caller]
pub(crate) fn check(result: Result<Data>, seed: u64) -> bool {
    match result.map(Data::into_parts) {
        Ok((Some(schema), value)) => {
            Data::new(&schema, value).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            true
        }
        Ok((None, _)) => true,
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Data, "seed {seed}: {error}");
            false
        }
    }
}

#[test]
fn mutated_values() {
    for seed in cases(100) {
        let (mut rng, (schema, all)) = (Rng::with_seed(seed), Generator::new(seed).sample(3));
        let encoder = AvroEncoder::new(Some(&schema), &params(SETTINGS)).unwrap();
        let decoder = AvroDecoder::new(encoder.schema_text(), &params(SETTINGS)).unwrap();
        for bytes in all.iter().map(|data| encode(data, SETTINGS).unwrap()) {
            for _ in 0..50 {
                check(decoder.decode(&mutate(&mut rng, &bytes)), seed);
            }
        }
    }
}

/// The mutated schema is the writer's, the reader's, and the one to write under.
#[test]
fn mutated_schemas() {
    let mut values = 0;
    for seed in cases(250) {
        let (mut rng, (schema, all)) = (Rng::with_seed(seed), Generator::new(seed).sample(1));
        let encoder = AvroEncoder::new(Some(&schema), &params(SETTINGS)).unwrap();
        let mutated = mutate_schema(&mut rng, encoder.schema_text());
        let decoder = AvroDecoder::new(&mutated, &params(SETTINGS));
        let bytes = encode(&all[0], SETTINGS).unwrap();
        values += usize::from(check(decoder.and_then(|it| it.decode(&bytes)), seed));

        let topic = Topic::new(&[]);
        let message = topic.write(&all[0], SETTINGS).unwrap();
        if !all[0].is_null() && topic.try_register(&mutated) {
            check(topic.read(&message, "use.latest.version=true"), seed);
            let lax = "auto.register.schemas=false use.latest.version=true latest.compatibility.strict=false";
            let written = topic.write(&all[0], &format!("{SETTINGS} {lax}"));
            check(written.and_then(|message| topic.read(&message, "")), seed);
        }
    }
    assert!(
        values > 20,
        "the mutations are too coarse to reach the values"
    );
}
