//! Borrowed values give the bytes, values and errors that trees give, on broken input too.

use std::sync::Arc;

use fastrand::Rng;
use kconv::borrowed::{Arena, BorrowedData};
use kconv::{
    Blocking, Converter, Data, DecodeContext, Decoder, EncodeContext, Encoder, Format, Header,
    Message, MessageBuffer, Params, Pipeline, Plugins, Result, Side,
};
use pollster::block_on;

use super::FORMATS;
use super::generate::Generator;
use crate::damage::damaged;

const SEEDS: u64 = 120;
const DAMAGED_COPIES: usize = 12;

/// The defaults, Java's losses, and limits that some of the rows exceed.
const SETTINGS: [&[(&str, &str)]; 3] = [
    &[],
    &[("allow.loss", "all")],
    &[("limits.values", "12"), ("limits.message.bytes", "1500")],
];

fn params(format: Format, registry: &str, seed: u64) -> Params {
    let url = format!("mock://borrowed-{registry}-{}", format.name());
    let params = format.params(Side::Value).with("schema.registry.url", url);
    let settings = SETTINGS[seed as usize % SETTINGS.len()].iter();
    settings.fold(params, |params, (name, value)| params.with(*name, *value))
}

fn converter(params: &Params) -> Arc<dyn Converter> {
    let plugins = Plugins::new();
    // The binary wraps `AvroConverter` in this way, and must still borrow.
    #[cfg(feature = "avro-container")]
    let plugins = kconv::framing::with_avro_files(plugins).unwrap();
    plugins.converter(Side::Value, params).unwrap()
}

fn encode(converter: &dyn Converter, topic: &str, data: &Data) -> Result<Vec<u8>> {
    let (mut headers, mut bytes) = (Vec::new(), Vec::new());
    let mut cx = EncodeContext::new(topic, &mut headers);
    block_on(converter.encode(&mut cx, data, &mut bytes)).map(|_| bytes)
}

/// Rows of one random schema in a format, each followed by broken copies.
fn messages(writer: &dyn Converter, topic: &str, seed: u64) -> Vec<Vec<u8>> {
    let (mut generator, mut rng) = (Generator::new(seed, seed % 2 == 1), Rng::with_seed(seed));
    let (schema, mut messages) = (generator.row_schema(), Vec::new());
    for _ in 0..3 {
        let Ok(bytes) = encode(writer, topic, &generator.row(&schema)) else {
            continue;
        };
        // The schema stays whole, be it an id or the first part of an envelope.
        let kept = (bytes.windows(9).position(|it| it == b"\"payload\"")).unwrap_or(5);
        messages.push(bytes.clone());
        messages.extend((0..DAMAGED_COPIES).map(|_| damaged(&mut rng, &bytes, kept)));
    }
    messages
}

/// Calls `check` with each message that can be read, read both ways. Gives how many there were.
fn read_both_ways(
    registry: &str,
    seed: u64,
    mut check: impl FnMut(&str, &Data, &BorrowedData<'_>),
) -> usize {
    let (mut arena, mut count) = (Arena::new(), 0);
    for format in FORMATS {
        let topic = format!("seed-{seed}-{}", format.name());
        let writer = converter(&params(format, registry, 0));
        let reader = converter(&params(format, registry, seed));
        for bytes in messages(&*writer, &topic, seed) {
            let mut headers = Vec::new();
            let mut cx = DecodeContext::new(&topic, &mut headers);
            let tree = block_on(reader.decode(&mut cx, Some(&bytes))).ok();
            arena.clear();
            let borrowed =
                (reader.as_borrowing().unwrap()).decode_borrowed(&mut cx, &bytes, &arena);
            assert_eq!(
                borrowed.as_ref().map(BorrowedData::to_data),
                tree,
                "{topic}: {bytes:?}"
            );
            if let Some((tree, borrowed)) = tree.zip(borrowed) {
                check(&topic, &tree, &borrowed);
                count += 1;
            }
        }
    }
    count
}

#[test]
fn every_format_reads_and_writes_the_same() {
    let mut count = 0;
    for seed in 0..SEEDS {
        let formats = FORMATS.into_iter().chain([Format::PlainJson]);
        let writers = Vec::from_iter(formats.map(|it| converter(&params(it, "written", seed / 3))));
        count += read_both_ways("read", seed, |topic, tree, borrowed| {
            for writer in &writers {
                let expected = encode(&**writer, topic, tree).ok();
                let (mut headers, mut out) = (Vec::new(), Vec::new());
                let mut cx = EncodeContext::new(topic, &mut headers);
                let written =
                    (writer.as_borrowing().unwrap()).encode_borrowed(&mut cx, borrowed, &mut out);
                assert_eq!(written.is_some(), expected.is_some(), "{topic}: {tree:?}");
                assert_eq!(out, expected.unwrap_or_default(), "{topic}: {tree:?}");
            }
        });
    }
    assert!(count > 2000, "only {count} messages could be read");
}

#[cfg(feature = "arrow-58")]
#[test]
fn arrow_gets_the_same_rows_and_errors() {
    use kconv::arrow::{BatchBuilder, to_arrow_schema};

    let mut rows = 0;
    for seed in 0..SEEDS {
        read_both_ways("arrow", seed, |topic, tree, borrowed| {
            let Some(Ok(schema)) = tree.as_ref().schema().map(to_arrow_schema) else {
                return;
            };
            let schema = Arc::new(schema);
            let [mut first, mut second] =
                [(); 2].map(|()| BatchBuilder::new(Arc::clone(&schema)).unwrap());
            let errors = [
                first.append(tree.as_ref()),
                second.append_borrowed(borrowed),
            ];
            let [expected, found] = errors.map(|it| it.map_err(|error| error.to_string()));
            assert_eq!(found, expected, "{topic}");
            rows += second.len();
            assert_eq!(second.finish().unwrap(), first.finish().unwrap(), "{topic}");
        });
    }
    assert!(rows > 1000, "only {rows} rows were appended");
}

#[test]
fn a_pipeline_gives_what_its_halves_give() {
    let taken = |outcome: Result<()>, out: &mut MessageBuffer| {
        let messages = Vec::from_iter(out.drain().map(Message::into_owned));
        (outcome.map_err(|error| error.to_string()), messages)
    };
    let (mut rng, mut out) = (Rng::with_seed(0), MessageBuffer::new());
    for seed in 0..SEEDS {
        let [from, to] = [(); 2].map(|()| rng.choice(FORMATS).unwrap());
        let topic = format!("seed-{seed}");
        let values = messages(&*converter(&params(from, "from", 0)), &topic, seed);
        let keys = Format::String.params(Side::Key);
        let from = keys.over(&params(from, "from", seed));
        let to = keys.over(&params(to, "to", seed / 3));
        let (decoder, encoder) = (Decoder::new(&from).unwrap(), Encoder::new(&to).unwrap());
        let mut pipeline = Blocking::new(Pipeline::from_halves(decoder.clone(), encoder.clone()));
        let (decoder, mut encoder) = (Blocking::new(decoder), Blocking::new(encoder));

        for value in &values {
            let mut message = Message::new(&*topic).with_value(&value[..]);
            message.key = rng
                .choice([None, Some(&b"k"[..]), Some(b"k"), Some(b"\xff")])
                .unwrap()
                .map(Into::into);
            message
                .headers
                .extend(rng.bool().then(|| Header::new("h", Some(b"7".to_vec()))));
            (message.partition, message.offset, message.timestamp) = (Some(1), Some(2), Some(3));

            let mut records = Vec::new();
            let by_halves = (decoder.decode(&message, &mut records))
                .and_then(|()| encoder.encode_all(records, &mut out));
            let expected = taken(by_halves, &mut out);
            let found = taken(pipeline.convert(&message, &mut out), &mut out);
            assert_eq!(found, expected, "{topic}: {value:?}");
        }
    }
}
