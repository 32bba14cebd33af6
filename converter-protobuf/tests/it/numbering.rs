//! A field keeps its number from one version of a subject to the next.

use std::collections::HashMap;
use std::sync::Arc;

use converter_core::{Data, Result, SchemaBuilder, Value};
use converter_registry::{
    Registry, SchemaRequest, SchemaText, SchemaType, Version, VersionRequest,
};
use pollster::block_on;

use crate::{AS_JAVA, LATEST, Pairs, Topic, assert_refused, json, reflect, shop};

const TAG: &str = "io.confluent.connect.protobuf.Tag";

/// A subject that is written by a new converter each time, as after a restart.
struct Subject(Arc<dyn Registry>);

impl Subject {
    fn new() -> Self {
        Self(converter_registry::in_memory())
    }

    fn topic(&self, settings: Pairs<'_>) -> Topic {
        Topic::on(self.0.clone(), settings)
    }

    /// Gives the id that the data is written under, which here is its version.
    fn write(&self, settings: Pairs<'_>, data: &Data) -> Result<u8> {
        Ok(self.topic(settings).encode(data)?[4])
    }

    /// The latest text from inside its message on, on one line. protoc must accept it.
    fn after(&self, data: &Data) -> String {
        self.after_with(&[], data)
    }

    fn after_with(&self, settings: Pairs<'_>, data: &Data) -> String {
        self.write(settings, data).unwrap();
        let text = self.topic(&[]).latest("t-value").text;
        reflect::compile(&text);
        let words: Vec<_> = text.split_once('{').unwrap().1.split_whitespace().collect();
        words[..words.len() - 1].join(" ")
    }
}

fn row(fields: impl IntoIterator<Item = (&'static str, (SchemaBuilder, Value))>) -> Data {
    let (schema, value) = structure(fields);
    Data::new(&schema.name("shop.Row").build().unwrap(), value).unwrap()
}

fn structure(
    fields: impl IntoIterator<Item = (&'static str, (SchemaBuilder, Value))>,
) -> (SchemaBuilder, Value) {
    let (mut schema, mut values) = (SchemaBuilder::structure(), Vec::new());
    for (name, (part, value)) in fields {
        schema = schema.field(name, part);
        values.push(value);
    }
    (schema, Value::Struct(values))
}

/// A string field that holds its own name.
fn text(name: &'static str) -> (&'static str, (SchemaBuilder, Value)) {
    (name, (SchemaBuilder::string(), name.into()))
}

fn columns(names: &'static str) -> Data {
    row(names.split(' ').map(text))
}

#[test]
fn a_new_field_takes_an_unused_number_and_a_dropped_one_is_reserved() {
    let subject = Subject::new();
    let first = subject.topic(&[]).encode(&columns("id name")).unwrap();
    assert_eq!(
        subject.after(&columns("id email name")),
        "string id = 1; string email = 3; string name = 2;"
    );
    assert_eq!(
        json(subject.topic(LATEST).decode(&first)),
        r#"{"id":"id","email":"","name":"name"}"#
    );
    assert_eq!(
        subject.after(&columns("name")),
        "reserved 1; reserved 3; string name = 2;"
    );
    assert_eq!(
        subject.after(&columns("phone name")),
        "reserved 1; reserved 3; string phone = 4; string name = 2;"
    );
    assert_eq!(
        subject.after(&row([])),
        "reserved 1; reserved 2; reserved 3; reserved 4;"
    );
    assert_eq!(
        subject.after_with(AS_JAVA, &columns("a b")),
        "string a = 1; string b = 2;"
    );
}

#[test]
fn data_of_a_version_that_is_there_adds_none() {
    for format in ["", "serialized"] {
        let (subject, format) = (Subject::new(), ("schema.format", format));
        let history = ["id name", "id email name", "email name", "phone name"];
        for settings in [
            &[format][..],
            &[format],
            &[format, LATEST[0]],
            &[format, ("dry.run", "true")],
        ] {
            let ids = history.map(|names| subject.write(settings, &columns(names)).unwrap());
            assert_eq!(ids, [1, 2, 3, 4], "{settings:?}");
        }
        assert!(subject.write(&[format, LATEST[0]], &columns("id")).is_err());
    }
}

#[test]
fn a_version_that_java_has_contradicted_is_only_looked_up() {
    let subject = Subject::new();
    for names in ["id name", "id email name"] {
        subject.write(AS_JAVA, &columns(names)).unwrap();
    }
    assert_eq!(subject.write(&[LATEST[0]], &columns("id name")).unwrap(), 1);
    assert_eq!(
        subject.after(&columns("id name")),
        "reserved 2; string id = 1; string name = 3;"
    );
    assert_eq!(subject.write(&[LATEST[0]], &columns("id name")).unwrap(), 3);
}

#[test]
fn a_field_whose_bytes_would_be_misread_takes_a_new_number() {
    let int = || (SchemaBuilder::int32(), Value::Int32(1));
    let zigzag = SchemaBuilder::int32().parameter("io.confluent.connect.protobuf.Type", "sint32");
    let list = (
        SchemaBuilder::array(SchemaBuilder::int32()),
        Value::Array(Vec::new()),
    );
    let map = |values| {
        (
            SchemaBuilder::map(SchemaBuilder::string(), values),
            Value::Map(Default::default()),
        )
    };
    for (old, new, number) in [
        (int(), (SchemaBuilder::int64().optional(), Value::Null), 1),
        (
            text("v").1,
            (SchemaBuilder::bytes(), Vec::<u8>::new().into()),
            1,
        ),
        (map(SchemaBuilder::int32()), map(SchemaBuilder::int64()), 1),
        (int(), text("v").1, 2),
        (int(), (zigzag, 1.into()), 2),
        (int(), list, 2),
        (text("v").1, structure([]), 2),
        (
            structure([]),
            (SchemaBuilder::timestamp(), Value::Timestamp(0)),
            2,
        ),
        (map(SchemaBuilder::int32()), map(SchemaBuilder::string()), 2),
    ] {
        let (subject, old, new) = (Subject::new(), row([("v", old)]), row([("v", new)]));
        subject.write(&[], &old).unwrap();
        let latest = subject.after(&new);
        assert!(latest.contains(&format!(" v = {number};")), "{latest}");
        assert_eq!(
            [&old, &new].map(|data| subject.write(&[], data).unwrap()),
            [1, 2]
        );
    }
}

#[test]
fn nested_messages_and_oneofs_keep_their_numbers_even_if_their_names_shift() {
    let union = |names: &'static str| {
        let members = names
            .split(' ')
            .map(|name| (name, (SchemaBuilder::string().optional(), Value::Null)));
        (
            structure(members)
                .0
                .name("io.confluent.connect.protobuf.Union.pick")
                .optional(),
            Value::Null,
        )
    };
    let subject = Subject::new();
    subject.after(&row([
        ("u", union("a b")),
        ("at", structure([text("x"), text("y")])),
    ]));
    assert_eq!(
        subject.after(&row([
            ("from", structure([text("y")])),
            ("u", union("c b")),
            ("at", structure([text("z"), text("y")])),
        ])),
        "reserved 1; ConnectDefault1 from = 4; ConnectDefault2 at = 3; \
         oneof pick { string c = 5; string b = 2; } message ConnectDefault1 { string y = 1; } \
         message ConnectDefault2 { reserved 1; string z = 3; string y = 2; }"
    );
}

#[test]
fn symbols_keep_their_numbers() {
    let (subject, sums) = (Subject::new(), [("generalized.sum.type.support", "true")]);
    let metal = |symbols: &str| {
        let name = "org.apache.kafka.connect.data.Enum";
        let schema = (0..).zip(symbols.split(' ')).fold(
            SchemaBuilder::string().parameter(name, "E"),
            |schema, (position, symbol)| {
                schema.parameter(format!("{name}.{symbol}"), position.to_string())
            },
        );
        row([("v", (schema, "C".into()))])
    };
    for (symbols, expected) in [
        ("A B C", "A = 0; B = 1; C = 2;"),
        ("Z A C", "reserved 1; A = 0; Z = 3; C = 2;"),
        ("C Y", "reserved 1; reserved 3; A = 0; C = 2; Y = 4;"),
    ] {
        assert_eq!(
            subject.after_with(&sums, &metal(symbols)),
            format!("E v = 1; enum E {{ {expected} }}")
        );
        assert_eq!(
            subject.topic(&sums).written(&metal(symbols)).unwrap(),
            "00 08 02"
        );
    }
    assert_eq!(subject.write(&sums, &metal("Z A C")).unwrap(), 2);
}

#[test]
fn a_tag_holds_unless_the_subject_has_its_name_or_its_number_for_another_field() {
    let tagged = |name: &'static str, tag: &str| {
        (
            name,
            (SchemaBuilder::string().parameter(TAG, tag), name.into()),
        )
    };
    let subject = Subject::new();
    subject.topic(&[]).register(
        &shop("string a = 1; string b = 2; string c = 3; reserved 4 to 9;"),
        &[],
    );
    assert_eq!(
        subject.after(&row([
            tagged("a", "20"),
            tagged("x", "1"),
            tagged("renamed", "2"),
            tagged("y", "6")
        ])),
        "reserved 3; reserved 4 to 5; reserved 7 to 9; string a = 1; string x = 10; string renamed = 2; string y = 6;"
    );
}

#[test]
fn a_fresh_number_is_one_that_protobuf_allows() {
    for (fields, expected) in [
        ("string a = 18999;", Some("string b = 20000;")),
        ("string a = 536870911; reserved 1;", Some("string b = 2;")),
        ("string a = 3; reserved 4 to max;", Some("string b = 1;")),
        ("string a = 1; reserved 2 to max;", None),
    ] {
        let subject = Subject::new();
        subject.topic(&[]).register(&shop(fields), &[]);
        match expected {
            Some(expected) => {
                assert!(
                    subject.after(&columns("a b")).ends_with(expected),
                    "{fields}"
                )
            }
            None => assert!(subject.write(&[], &columns("a b")).is_err()),
        }
    }
}

#[test]
fn versions_of_other_data_are_passed_over_but_a_latest_that_cannot_be_parsed_is_not() {
    let subject = Subject::new();
    subject.write(&[], &columns("id name")).unwrap();
    subject
        .topic(&[])
        .register("message Other { optional bool name = 9; }", &[]);
    let avro = SchemaText::new(SchemaType::Avro, r#""string""#);
    block_on(subject.0.register(&SchemaRequest::new("t-value", &avro))).unwrap();
    assert_eq!(
        subject.after(&columns("name")),
        "reserved 1; string name = 2;"
    );

    subject.topic(&[]).register("message Row {", &[]);
    assert_refused(subject.write(&[], &columns("id")), "schema");
    assert_eq!(subject.write(&[LATEST[0]], &columns("name")).unwrap(), 4);
}

#[test]
fn in_any_history_a_number_has_one_name() {
    for seed in 0..20 {
        let (subject, mut random) = (Subject::new(), fastrand::Rng::with_seed(seed));
        // One converter for all, whose caches must not hide a new latest version.
        let topic = subject.topic(&[]);
        for _ in 0..8 {
            let mut names = vec!["a", "b", "c", "d", "e"];
            random.shuffle(&mut names);
            let data = row(names.into_iter().take(random.usize(1..=5)).map(text));
            assert_eq!(
                topic.decode(&topic.encode(&data).unwrap()).unwrap().value(),
                data.value()
            );
        }
        let versions = (1..).map_while(|number| {
            let version = Version::Number(number);
            block_on(
                subject
                    .0
                    .by_version(&VersionRequest::new("t-value", &version)),
            )
            .unwrap()
        });
        let mut names = HashMap::new();
        for version in versions {
            for field in reflect::compile(&version.schema.text)
                .messages()
                .next()
                .unwrap()
                .fields()
            {
                let name = names
                    .entry(field.number())
                    .or_insert_with(|| field.name().to_owned());
                assert_eq!(name, field.name(), "seed {seed}");
            }
        }
    }
}
