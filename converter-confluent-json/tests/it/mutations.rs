//! Mutated schemas, payloads and Variants are used or refused, and nothing panics.
//! `KCONV_MUTATIONS` sets their number.

use converter_core::{Data, ErrorKind, Result, Value};
use fastrand::Rng;

use crate::{OPTIONAL, Topic, read};

const SCHEMA: &str = r##"{"title":"Row","required":["n"],"properties":{
"n":{"type":"integer","connect.type":"int16","connect.index":1,"default":5},
"d":{"type":"number","connect.type":"bytes","title":"org.apache.kafka.connect.data.Decimal","connect.parameters":{"scale":"2"}},
"u":{"oneOf":[{"type":"null"},{"enum":["a",null]},{"$ref":"#/$defs/p"},{"items":{"$ref":"#"}}]},
"a":{"allOf":[{"$ref":"#p"},{"properties":{"y":{"type":["string","null"]}}}],"then":{"properties":{"z":true}}},
"m":{"type":"object","additionalProperties":{"const":1}}},
"$defs":{"p":{"$id":"#p","properties":{"x":{}},"default":{"x":[]}}}}"##;
const PAYLOAD: &str = r#"{"n":1,"d":"BNI=","u":[{"u":{"x":[1.5,"é",{"b":null,"a":1e30}]}}],"a":{"y":"s"},"m":{"k":1}}"#;
/// Whole tokens, so that many mutants are still JSON.
const TOKENS: &str = r##"null true false 0 -1 1.5 1e999 2147483648 NaN [] {} [{}] "" "#" "#p" "#/properties/u"
"$ref" "oneOf" "anyOf" "allOf" "not" "items" "properties" "type" "enum" "default" "id" "connect.type"
"array" "object" "string" "null" "map" "bytes" "io.confluent.connect.json.OneOf" {"$ref":"#"}"##;

fn seeds() -> impl Iterator<Item = Rng> {
    let count = std::env::var("KCONV_MUTATIONS").map_or(1000, |count| count.parse().unwrap());
    (0..count).map(Rng::with_seed)
}

fn mutated(json: &str, random: &mut Rng) -> String {
    let tokens: Vec<_> = TOKENS.split_whitespace().collect();
    let mut parts: Vec<_> = json
        .split_inclusive(['{', '}', '[', ']', ',', ':'])
        .map(str::to_owned)
        .collect();
    for _ in 0..random.usize(1..3) {
        let at = random.usize(..parts.len());
        let end = parts[at].len() - usize::from(random.u8(..20) > 0);
        parts[at].replace_range(..end, random.choice(&tokens).unwrap());
    }
    parts.concat()
}

/// Checks that some succeed, and that the others are data errors.
fn check<T>(outcomes: impl Iterator<Item = Result<T>>) {
    let kinds: Vec<_> = outcomes
        .map(|outcome| outcome.err().map(|error| error.kind()))
        .collect();
    assert!(kinds.contains(&None) && kinds.contains(&Some(ErrorKind::Data)));
    assert!(kinds.iter().flatten().all(|&kind| kind == ErrorKind::Data));
}

#[test]
fn of_schemas() {
    let settings = ["generalized.sum.type.support", "flatten.singleton.unions"];
    check(seeds().map(|mut random| {
        let switch = (
            random.choice(settings).unwrap(),
            if random.bool() { "true" } else { "false" },
        );
        let validates = if cfg!(feature = "validation") && random.bool() {
            "true"
        } else {
            "false"
        };
        let topic = Topic::new(&[OPTIONAL[0], switch, ("json.fail.invalid.schema", validates)]);
        let prefix = topic.register(&mutated(SCHEMA, &mut random), &[]);
        let data = topic.decode(&[&prefix, PAYLOAD.as_bytes()].concat())?;
        let latest = [
            ("auto.register.schemas", "false"),
            ("use.latest.version", "true"),
        ];
        let strict = Topic::new(&latest);
        strict.register(&topic.latest("t-value"), &[]);
        strict
            .encode(&data)
            .or_else(|_| topic.decode(&topic.encode(&data)?).map(|_| Vec::new()))
    }));
}

#[test]
fn of_payloads() {
    let topic = Topic::new(OPTIONAL);
    let prefix = topic.register(SCHEMA, &[]);
    check(seeds().map(|mut random| {
        topic.encode(&topic.decode(&[&prefix, mutated(PAYLOAD, &mut random).as_bytes()].concat())?)
    }));
}

#[test]
fn of_variants_are_written_as_json_or_not_at_all() {
    let (topic, variant) = (Topic::new(&[]), read(&[], "true", PAYLOAD).unwrap());
    let parts = ["metadata", "value"].map(|name| variant.field(name).unwrap().as_bytes().unwrap());
    check(seeds().map(|mut random| {
        let mut parts = parts.map(<[u8]>::to_vec);
        for _ in 0..random.usize(1..4) {
            let part = random.choice(&mut parts).unwrap();
            *random.choice(part).unwrap() = random.u8(..);
        }
        let value = Value::Struct(parts.map(Value::from).into());
        let body = topic.body(&Data::from_parts(variant.schema().cloned(), value))?;
        assert!(
            serde_json::from_str::<serde_json::Value>(&body).is_ok(),
            "{body}"
        );
        Ok(())
    }));
}
