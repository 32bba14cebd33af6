//! Mutated schemas and messages are read or refused, and nothing panics.

use converter_core::ErrorKind;
use fastrand::Rng;

use crate::{Topic, hex, random};

const TEXT: &str = r#"package my-db.2024; import public "google/type/date.proto"; // Rows.
message Row {
  required int32 id = 1 [(confluent.field_meta) = { params: [{ key: "connect.type", value: 'in\x748' }] }];
  oneof pay { string card = 2; .my-db.2024.Row next = 3; }
  repeated sint64 steps = 4 [packed = true];
  map<string, Row> kids = 5; /* By name. */
  optional Metal metal = 6 [default = GOLD];
  optional google.type.Date day = 7;
  optional bytes raw = 8 [default = "\001é"];
  optional group Leg = 9 { repeated int32 at = 1 [(tags) = ["a"]]; }
  reserved 20 to 30; extensions 100 to max;
  extend Row { optional string note = 100; }
  enum Metal { TIN = 1; GOLD = -5; }
}"#;
const BODY: &str = "00 08 01 1a 02 08 02 22 01 03 2a 04 12 02 08 03 30 01";

/// Set `KCONV_MUTATIONS` for a longer run.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("KCONV_MUTATIONS").map_or(500, |count| count.parse().unwrap())
}

fn mutated(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..4));
        let from = random.usize(..=original.len());
        let insert = match random.u8(..3) {
            0 => vec![random.u8(..)],
            1 => original[from..]
                .iter()
                .copied()
                .take(random.usize(..12))
                .collect(),
            _ => Vec::new(),
        };
        bytes.splice(start..end, insert);
    }
    bytes
}

/// Whether the message was read. What is read must not make the writer panic either.
fn is_read(topic: &Topic, bytes: &[u8]) -> bool {
    let read = topic.decode(bytes);
    let error = read
        .as_ref()
        .map_or_else(|error| Some(error.clone()), |data| topic.encode(data).err());
    assert!(error.is_none_or(|error| error.kind() == ErrorKind::Data));
    read.is_ok()
}

fn assert_both_outcomes(outcomes: impl Iterator<Item = bool>) {
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn of_messages() {
    let settings = [
        "flatten.unions",
        "generate.struct.for.nulls",
        "wrapper.for.nullables",
        "int.for.enums",
    ];
    assert_both_outcomes(seeds().step_by(10).flat_map(|seed| {
        let mut random = Rng::with_seed(seed);
        let topic = Topic::new(&[
            (random.choice(settings).unwrap(), "true"),
            ("allow.loss", "null"),
        ]);
        let mut id = topic.encode(&random::data(seed)).unwrap();
        let body = id.split_off(5);
        (0..50).map(move |_| is_read(&topic, &[id.clone(), mutated(&body, &mut random)].concat()))
    }));
}

#[test]
fn of_texts() {
    assert_both_outcomes(seeds().map(|seed| {
        let (topic, text) = (
            Topic::new(&[]),
            mutated(TEXT.as_bytes(), &mut Rng::with_seed(seed)),
        );
        is_read(
            &topic,
            &[
                topic.register(&String::from_utf8_lossy(&text), &[]),
                hex(BODY),
            ]
            .concat(),
        )
    }));
}

#[test]
fn of_descriptors() {
    use converter_core::text::base64;

    assert_both_outcomes(seeds().map(|seed| {
        let topic = Topic::new(&[("schema.format", "serialized"), ("allow.loss", "null")]);
        let body = topic.encode(&random::data(seed)).unwrap().split_off(5);
        let descriptor = base64::decode(topic.latest("t-value").text.as_bytes()).unwrap();
        let text = base64::encode(&mutated(&descriptor, &mut Rng::with_seed(seed)));
        is_read(&topic, &[topic.register(&text, &[]), body].concat())
    }));
}
