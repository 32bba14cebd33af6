//! Under default settings, a value that passes through any two formats is kept or refused.

mod borrowed;
mod generate;

use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use generate::Generator;
use kconv::{
    Blocking, Data, DataRef, Decoder, Encoder, ErrorKind, Format, Message, MessageBuffer, Record,
    Result, Side, Value,
};

const FORMATS: [Format; 4] = [
    Format::Json,
    Format::JsonSchema,
    Format::Avro,
    Format::Protobuf,
];
const SEEDS: u64 = 300;
const ROWS_PER_SCHEMA: usize = 5;

struct Codec {
    format: Format,
    encoder: Blocking<Encoder>,
    decoder: Blocking<Decoder>,
}

impl Codec {
    fn new(format: Format, registry: &str) -> Self {
        let url = format!("mock://{registry}-{}", format.name());
        let params = format.params(Side::Value).with("schema.registry.url", url);
        Self {
            format,
            encoder: Blocking::new(Encoder::new(&params).unwrap()),
            decoder: Blocking::new(Decoder::new(&params).unwrap()),
        }
    }

    fn read(&self, message: &Message<'_>) -> Data {
        let mut records = Vec::new();
        let outcome = self.decoder.decode(message, &mut records);
        outcome.unwrap_or_else(|error| panic!("{} in {}: {error}", message.topic, self.format));
        records.remove(0).value
    }

    /// Only writing may refuse: what was written must be read.
    fn pass(&mut self, topic: &str, data: &Data) -> Result<Data> {
        let mut out = MessageBuffer::new();
        self.encoder
            .encode(Record::new(topic).with_value(data.clone()), &mut out)?;
        let back = self.read(&out.drain().next().unwrap());
        assert!(
            is_same(data.as_ref(), back.as_ref()),
            "{topic} in {}:\n{data:?}\nbecame\n{back:?}",
            self.format,
        );
        Ok(back)
    }
}

/// Whether the values are equal, with fields found by name and entries in any order.
fn is_same(a: DataRef<'_>, b: DataRef<'_>) -> bool {
    match (a.value(), b.value()) {
        (Value::Struct(x), Value::Struct(y)) => {
            let mut fields = a.fields().unwrap();
            x.len() == y.len() && fields.all(|(name, a)| b.field(name).is_ok_and(|b| is_same(a, b)))
        }
        (Value::Array(x), Value::Array(y)) => {
            let mut pairs = a.items().unwrap().zip(b.items().unwrap());
            x.len() == y.len() && pairs.all(|(a, b)| is_same(a, b))
        }
        (Value::Map(x), Value::Map(y)) => {
            let is_in_b = |(key, value)| {
                b.entries()
                    .unwrap()
                    .any(|(k, v)| is_same(key, k) && is_same(value, v))
            };
            x.len() == y.len() && a.entries().unwrap().all(is_in_b)
        }
        // Protobuf gives a map of collections back as the list of its entries.
        (Value::Map(x), Value::Array(y)) => {
            let mut pairs = a.entries().unwrap().zip(b.items().unwrap());
            x.len() == y.len()
                && pairs.all(|((key, value), entry)| {
                    is_same(key, entry.field("key").unwrap())
                        && is_same(value, entry.field("value").unwrap())
                })
        }
        (x, y) => x == y,
    }
}

/// Passes rows through each format and on through each other, and gives the refusals.
struct Trips {
    firsts: [Codec; 4],
    seconds: [Codec; 4],
    passes: usize,
    refusals: Vec<String>,
}

impl Trips {
    fn new(registry: &str) -> Self {
        let codecs = || FORMATS.map(|format| Codec::new(format, registry));
        Self {
            firsts: codecs(),
            seconds: codecs(),
            passes: 0,
            refusals: Vec::new(),
        }
    }

    fn make(&mut self, topic: &str, row: &Data) {
        let mut pass = |codec: &mut Codec, topic: &str, data: &Data| {
            self.passes += 1;
            let outcome = codec.pass(topic, data).inspect_err(|error| {
                assert_eq!(error.kind(), ErrorKind::Data, "{topic}: {error}");
                self.refusals
                    .push(format!("{topic} in {}: {error}", codec.format));
            });
            outcome.ok()
        };
        for first in &mut self.firsts {
            let Some(between) = pass(first, topic, row) else {
                continue;
            };
            let topic = format!("{topic}-from-{}", first.format.name());
            for second in &mut self.seconds {
                pass(second, &topic, &between);
            }
        }
    }

    fn of_random_rows(registry: &str, is_extreme: bool) -> Self {
        let mut trips = Self::new(registry);
        for seed in 0..SEEDS {
            let mut generator = Generator::new(seed, is_extreme);
            let schema = generator.row_schema();
            for _ in 0..ROWS_PER_SCHEMA {
                trips.make(&format!("seed-{seed}"), &generator.row(&schema));
            }
        }
        trips
    }
}

#[test]
fn rows_with_nulls_defaults_and_the_ends_of_each_type_are_never_refused() {
    let trips = Trips::of_random_rows("ordinary", false);
    assert_eq!(trips.refusals.first(), None);
}

#[test]
fn values_that_a_format_cannot_hold_are_refused_and_all_others_kept() {
    let Trips {
        passes, refusals, ..
    } = Trips::of_random_rows("extreme", true);
    assert!(
        (1..passes / 5).contains(&refusals.len()),
        "{} of {passes}",
        refusals.len()
    );
}

#[test]
fn debeziums_recorded_events_pass_through_every_pair_of_formats() {
    let mut trips = Trips::new("recorded");
    let json = Codec::new(Format::Json, "recorded");
    for name in ["orders", "wide"] {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data");
        let file = std::fs::File::open(format!("{folder}/{name}.messages.jsonl.gz")).unwrap();
        for line in BufReader::new(GzDecoder::new(file)).lines() {
            let line: serde_json::Value = serde_json::from_str(&line.unwrap()).unwrap();
            if let Some(value) = line["value"].as_str() {
                trips.make(
                    name,
                    &json.read(&Message::new(name).with_value(value.as_bytes())),
                );
            }
        }
    }
    // Protobuf has no place for the null arrays that some rows of `wide` have.
    let is_null_array = |refusal: &&String| {
        refusal.starts_with("wide") && refusal.contains("a repeated field in Protobuf")
    };
    assert_eq!(trips.refusals.iter().find(|it| !is_null_array(it)), None);
    assert!(trips.passes > 1000);
}
