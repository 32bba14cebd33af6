//! A codec gives the bytes, values and errors of the way through a tree, and lends strings.

use std::cell::RefCell;
use std::fmt::{self, Debug};
use std::sync::Arc;

use fastrand::Rng;
use kconv::borrowed::Arena;
use kconv::derived::{Dialect, Mapping};
use kconv::{
    Blocking, Codec, ConnectSchema, Converter, DecodeContext, EncodeContext, Format, Limits,
    Params, Result, Schema, Side,
};
use pollster::block_on;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::{Bench, TOPIC, Typed, assert_says, benches, typed};
use crate::damage::damaged;

/// An outcome, in a form that can be compared even if it has NaN or a `HashMap`.
pub(super) fn shown<T: Debug>(outcome: &Result<T>) -> Result<Vec<u8>, String> {
    let sorted = |value| {
        let mut text = format!("{value:?}").into_bytes();
        text.sort_unstable();
        text
    };
    let described =
        |error: &kconv::Error| format!("{:?}", (error.path(), error.message(), error.help()));
    outcome.as_ref().map(sorted).map_err(described)
}

/// A codec, and the parts with which it would go through a tree.
pub(super) struct TreeWay<T> {
    codec: Blocking<Codec<T>>,
    converter: Box<dyn Converter>,
    mapping: Mapping,
    schema: Schema,
    rng: RefCell<Rng>,
}

impl<T: Typed> TreeWay<T> {
    pub(super) fn new(bench: &Bench) -> Self {
        macro_rules! converter {
            ($type:ty, $params:expr) => {
                Box::new(
                    <$type>::with_registry(Side::Value, &$params, Arc::clone(&bench.registry))
                        .unwrap(),
                )
            };
        }
        let zeros = Params::new().with("zero.as.default", "true");
        let (dialect, converter): (_, Box<dyn Converter>) = match bench.format {
            Format::Avro => (
                Dialect::Avro,
                converter!(kconv::avro::AvroConverter, Params::new()),
            ),
            Format::Protobuf => (
                Dialect::Protobuf,
                converter!(kconv::protobuf::ProtobufConverter, zeros),
            ),
            _ => (
                Dialect::JsonSchema,
                converter!(kconv::json_schema::JsonSchemaConverter, Params::new()),
            ),
        };
        let mapping = Mapping::new::<T>(dialect, Limits::default()).unwrap();
        Self {
            codec: bench.codec(),
            converter,
            schema: mapping.schema().unwrap(),
            mapping,
            rng: RefCell::new(Rng::with_seed(0)),
        }
    }

    /// Writes the value both ways, and reads its bytes and broken copies of them both ways.
    pub(super) fn assert_same(&self, value: &T) {
        let (mut headers, mut bytes) = (Vec::new(), Vec::new());
        let data = self.mapping.write(value, &self.schema).unwrap();
        let mut cx = EncodeContext::new(TOPIC, &mut headers);
        let _ = block_on(self.converter.encode(&mut cx, &data, &mut bytes)).unwrap();
        assert_eq!(self.codec.encode(TOPIC, value).unwrap(), bytes);

        let broken = [(); 3].map(|()| damaged(&mut self.rng.borrow_mut(), &bytes, 5));
        for bytes in broken.iter().chain([&bytes]) {
            let mut cx = DecodeContext::new(TOPIC, &mut headers);
            let data = block_on(self.converter.decode(&mut cx, Some(bytes)));
            let expected = data.and_then(|data| {
                let value = data.as_ref().non_null();
                value.map(|it| self.mapping.read::<T>(it)).transpose()
            });
            let found = self.codec.decode_optional(TOPIC, Some(bytes));
            assert_eq!(shown(&found), shown(&expected), "{bytes:?}");
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ConnectSchema)]
struct Note<'a> {
    text: &'a str,
    #[serde(borrow)]
    tags: Option<Vec<Option<&'a str>>>,
    #[serde(borrow)]
    by_name: std::collections::BTreeMap<&'a str, &'a str>,
}

#[test]
fn strings_are_lent_from_the_message_or_else_from_the_arena() {
    for bench in benches() {
        let (codec, mut arena) = (bench.codec::<Note<'static>>(), Arena::new());
        for (text, is_escaped) in [("first", false), ("plain", false), ("a \"quote\"", true)] {
            let note = Note {
                text,
                tags: Some(vec![Some("new\n"), None]),
                by_name: [("key", "value")].into(),
            };
            let bytes = codec.encode(TOPIC, &note).unwrap();
            let codec: &Blocking<Codec<Note<'_>>> = &codec;
            let read = codec.decode_borrowed(TOPIC, &bytes, &mut arena).unwrap();
            assert_eq!(read, note);

            let is_copied = text == "first" || is_escaped && bench.format == Format::JsonSchema;
            assert_eq!(
                bytes.as_ptr_range().contains(&read.text.as_ptr()),
                !is_copied
            );
        }
    }
}

#[test]
fn the_futures_can_be_sent_to_other_threads() {
    fn assert_send(_: impl Send) {}
    let codec = Bench::new(Format::Avro)
        .builder::<String>()
        .build()
        .unwrap();
    assert_send(codec.encode(TOPIC, &String::new()));
    assert_send(codec.decode(TOPIC, &[]));
    assert_send(codec.decode_borrowed(TOPIC, &[], &mut Arena::new()));
}

typed! {
    struct Row { id: u64, text: String, twice: Option<Option<i8>> }
    struct Chain { next: Option<Box<Chain>> }
}

#[test]
fn a_codec_that_knows_the_schema_refuses_what_a_new_one_does() {
    let sound = Row {
        id: 1,
        text: String::new(),
        twice: None,
    };
    let placeholder = "__debezium_unavailable_value".to_owned();
    for bench in benches() {
        let codec = bench.codec::<Row>();
        codec.encode(TOPIC, &sound).unwrap();
        for row in [
            Row {
                id: u64::MAX,
                ..sound.clone()
            },
            Row {
                text: placeholder.clone(),
                ..sound.clone()
            },
            Row {
                twice: Some(None),
                ..sound.clone()
            },
        ] {
            let expected = bench.codec().encode(TOPIC, &row);
            assert_eq!(
                codec.encode(TOPIC, &row).map_err(|it| it.to_string()),
                expected.map_err(|it| it.to_string())
            );
        }

        let chains = Bench::new(bench.format).codec::<Chain>();
        let mut chain = Chain { next: None };
        let error = loop {
            match chains.encode(TOPIC, &chain) {
                Ok(_) => {
                    chain = Chain {
                        next: Some(Box::new(chain)),
                    }
                }
                Err(error) => break error,
            }
        };
        assert_says(&error, &["more than 128 levels"]);
    }
}

/// It is read only from names and values, and not by position.
#[derive(Debug, PartialEq, Serialize, ConnectSchema)]
struct ByName {
    id: i32,
}

impl<'de> Deserialize<'de> for ByName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("ByName", &["id"], ByName { id: 0 })
    }
}

impl<'de> Visitor<'de> for ByName {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let entry = map.next_entry::<&str, i32>()?;
        Ok(entry.map_or(self, |(_, id)| Self { id }))
    }
}

#[test]
fn a_type_that_needs_its_names_gets_them() {
    for bench in benches() {
        bench.assert_reads_back(&ByName { id: 7 });
    }
}

#[test]
fn a_scalar_is_refused_for_a_message_that_holds_only_itself() {
    typed! { struct Outer { next: Option<Box<Chain>> } struct Flat { next: i32 } }
    let bench = Bench::new(Format::Protobuf);
    let bytes = bench.write(&Outer { next: None });
    assert_eq!(
        bench.read::<Flat>(&bytes).unwrap_err().path().as_deref(),
        Some("next")
    );
}
