//! Any data comes back from our reader and from `prost-reflect`, less the nulls that it may lose.

use converter_core::{Kind, SchemaRef, Value};
use prost::Message as _;
use prost_reflect::DynamicMessage;

use crate::random::{self, ENUM, is_union};
use crate::{Topic, assert_refused, reflect};

#[derive(Clone, Copy)]
struct Keeps {
    by_label: bool,
    by_wrapper: bool,
}

impl Keeps {
    /// Takes the four combinations in turn.
    fn of(seed: u64) -> Self {
        Self {
            by_label: seed & 1 != 0,
            by_wrapper: seed & 2 != 0,
        }
    }

    fn topic(self) -> Topic {
        Topic::new(&[
            ("allow.loss", "null"),
            ("ignore.default.for.nullables", "true"),
            ("optional.for.nullables", &self.by_label.to_string()),
            ("wrapper.for.nullables", &self.by_wrapper.to_string()),
        ])
    }

    /// What a value is read as, once that is [`plain`].
    fn expected(self, schema: SchemaRef<'_>, value: &Value) -> Value {
        match *value {
            Value::Null => self.null(schema),
            Value::Array(ref items) => Value::Array(
                items
                    .iter()
                    .map(|item| self.expected(schema.items().unwrap(), item))
                    .collect(),
            ),
            Value::Map(ref map) => {
                let (keys, values) = schema.keys().zip(schema.values()).unwrap();
                let entry = |(key, value)| {
                    Value::Struct(vec![self.expected(keys, key), self.expected(values, value)])
                };
                Value::Array(map.iter().map(entry).collect())
            }
            Value::Struct(ref values) => {
                let values = schema
                    .fields()
                    .zip(values)
                    .map(|(field, value)| match value {
                        Value::Null if is_union(schema) => Value::Null,
                        _ => self.expected(field.schema(), value),
                    });
                Value::Struct(values.collect())
            }
            _ => plain(value.clone()),
        }
    }

    fn null(self, schema: SchemaRef<'_>) -> Value {
        match Kind::of(schema) {
            Kind::Array | Kind::Map => Value::Array(Vec::new()),
            _ if self.by_label => Value::Null,
            Kind::String if schema.parameter(ENUM).is_some() => "TIN".into(),
            _ if self.by_wrapper => Value::Null,
            Kind::Boolean => false.into(),
            Kind::Int8 | Kind::Int16 | Kind::Int32 | Kind::Int64 => 0_i64.into(),
            Kind::Float32 => 0_f32.into(),
            Kind::Float64 => 0_f64.into(),
            Kind::String => "".into(),
            Kind::Bytes => Vec::<u8>::new().into(),
            _ => Value::Null,
        }
    }
}

/// With int64 for any integer, since a wrapper forgets its width, and with a list of entries for a
/// map, since a map of lists is read as one.
pub(crate) fn plain(value: Value) -> Value {
    match value {
        Value::Int8(narrow) => Value::Int64(narrow.into()),
        Value::Int16(narrow) => Value::Int64(narrow.into()),
        Value::Int32(narrow) => Value::Int64(narrow.into()),
        Value::Array(items) => Value::Array(items.into_iter().map(plain).collect()),
        Value::Struct(values) => Value::Struct(values.into_iter().map(plain).collect()),
        Value::Map(map) => {
            let entry = |(key, value)| plain(Value::Struct(vec![key, value]));
            Value::Array(map.into_iter().map(entry).collect())
        }
        other => other,
    }
}

fn has_null_list_or_map(schema: SchemaRef<'_>, value: &Value) -> bool {
    match value {
        Value::Null => matches!(Kind::of(schema), Kind::Array | Kind::Map),
        Value::Array(items) => items
            .iter()
            .any(|it| has_null_list_or_map(schema.items().unwrap(), it)),
        Value::Map(map) => map
            .iter()
            .any(|(_, it)| has_null_list_or_map(schema.values().unwrap(), it)),
        Value::Struct(values) => schema
            .fields()
            .zip(values)
            .any(|(field, it)| has_null_list_or_map(field.schema(), it)),
        _ => false,
    }
}

#[test]
fn under_default_settings_all_comes_back_equal_but_a_null_list_or_map() {
    let mut refused = 0;
    for seed in 2000..2200 {
        let (data, topic) = (random::data(seed), Topic::new(&[]));
        if has_null_list_or_map(data.schema().unwrap().as_ref(), data.value()) {
            assert_refused(topic.encode(&data), "null");
            refused += 1;
            continue;
        }
        // The second time, the data has the schema that reading gives.
        (0..2).fold(data.clone(), |last, _| {
            let read = topic.decode(&topic.encode(&last).unwrap()).unwrap();
            assert_eq!(
                plain(read.value().clone()),
                plain(data.value().clone()),
                "seed {seed}"
            );
            read
        });
    }
    assert!((1..50).contains(&refused), "{refused}");
}

#[test]
fn data_comes_back_and_is_written_again_as_the_same_bytes() {
    for seed in 0..400 {
        let (data, keeps) = (random::data(seed), Keeps::of(seed));
        let topic = keeps.topic();
        let bytes = topic.encode(&data).unwrap();
        let read = topic.decode(&bytes).unwrap();
        let expected = keeps.expected(data.schema().unwrap().as_ref(), data.value());
        assert_eq!(plain(read.value().clone()), expected, "seed {seed}");
        // Reading makes enums and items optional, which either setting then spells otherwise.
        if !(keeps.by_label || keeps.by_wrapper) {
            assert_eq!(keeps.topic().encode(&read).unwrap(), bytes, "seed {seed}");
        }
    }
}

#[test]
fn prost_reflect_reads_our_bytes_under_our_text_and_writes_the_same() {
    for seed in 1000..1060 {
        let (data, keeps) = (random::data(seed), Keeps::of(seed));
        let (topic, schema) = (keeps.topic(), data.schema().unwrap().as_ref());
        let body = topic.encode(&data).unwrap().split_off(6);
        let text = topic.latest("t-value").text + "import \"confluent/meta.proto\";";
        let row = reflect::compile(&text).messages().next().unwrap();
        let message = DynamicMessage::decode(row, body.as_slice()).unwrap();
        let expected = keeps.expected(schema, data.value());
        assert_eq!(
            reflect::to_connect(schema, &message),
            expected,
            "seed {seed}"
        );
        assert_eq!(message.encode_to_vec(), body, "seed {seed}");
    }
}
