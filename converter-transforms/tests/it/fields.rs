//! Kafka's transforms of fields and headers.

use converter_core::{Data, Decimal, Record, SchemaBuilder, SchemaGraph, Type, Value};

use crate::support::{
    Pairs, apply, build, data, failure, headers, map, person, record, remembers, string, structure,
    text, value, with_header,
};

/// Those that rebuild a struct, and whether it stays optional.
const REBUILDERS: &[(&str, Pairs<'_>, bool)] = &[
    ("Cast$Value", &[("spec", "id:int64")], true),
    ("MaskField$Value", &[("fields", "id")], true),
    ("SetSchemaMetadata$Value", &[("schema.version", "2")], true),
    (
        "TimestampConverter$Value",
        &[("field", "absent"), ("target.type", "unix")],
        true,
    ),
    ("InsertField$Value", &[("topic.field", "topic")], false),
    ("ReplaceField$Value", &[("exclude", "id")], false),
    (
        "HeaderFrom$Value",
        &[("fields", "id"), ("headers", "id"), ("operation", "move")],
        false,
    ),
];

#[test]
fn a_rebuilt_struct_keeps_its_labels_and_gets_its_defaults_if_asked_to() {
    let schema = SchemaBuilder::structure()
        .optional()
        .name("Line")
        .parameter("a", "b")
        .field("id", SchemaBuilder::int32())
        .field("qty", SchemaBuilder::int32().optional().default_value(5));
    let line = data(schema, Value::Struct(vec![1.into(), Value::Null]));
    for &(name, settings, stays_optional) in REBUILDERS {
        let result = value(name, settings, line.clone());
        let schema = result.schema().unwrap();
        assert_eq!(
            (schema.name(), schema.parameter("a")),
            (Some("Line"), Some("b")),
            "{name}"
        );
        assert_eq!(schema.is_optional(), stays_optional, "{name}");
        assert!(result.field("qty").unwrap().is_null(), "{name}");

        let settings = [settings, &[("replace.null.with.default", "true")]].concat();
        let filled = value(name, &settings, line.clone());
        assert_eq!(filled.field("qty").unwrap().as_i64().unwrap(), 5, "{name}");
    }
}

#[test]
fn values_are_moved_and_schemas_reused() {
    let address = |data: &Data| data.field("city").unwrap().as_str().unwrap().as_ptr();
    let name_address = |data: &Data| {
        data.schema()
            .unwrap()
            .field("city")
            .unwrap()
            .name()
            .as_ptr()
    };
    for &(name, settings, _) in REBUILDERS {
        let transform = build(name, settings);
        let results = [1, 2].map(|id| {
            let input = person(id, Some(&"long ".repeat(20)));
            let before = address(&input);
            let output = transform.apply(record(input)).unwrap().unwrap().value;
            assert_eq!(address(&output), before, "{name}");
            output
        });
        assert_eq!(
            name_address(&results[0]),
            name_address(&results[1]),
            "{name}"
        );
    }
}

#[test]
fn data_that_belies_its_schema_is_an_error() {
    let schema = person(1, None).into_parts().0;
    for &(name, settings, _) in REBUILDERS {
        let short = Data::from_parts(schema.clone(), Value::Struct(Vec::new()));
        assert!(
            failure(name, settings, short)
                .message()
                .contains("has 0 values"),
            "{name}"
        );
    }
}

#[test]
fn a_whole_timestamp_cast_to_a_number_is_no_timestamp() {
    let cast = value(
        "Cast$Value",
        &[("spec", "int64")],
        data(SchemaBuilder::timestamp(), Value::Timestamp(7)),
    );
    assert_eq!(cast, data(SchemaBuilder::int64(), 7_i64));
}

#[test]
fn a_decimal_is_masked_at_its_scale() {
    let price = structure([(
        "price",
        data(SchemaBuilder::decimal(2), Decimal::new(1999, 2)),
    )]);
    assert_eq!(
        text(&value(
            "MaskField$Value",
            &[("fields", "price")],
            price.clone()
        )),
        "{price:0.00}"
    );
    let settings = |replacement| [("fields", "price"), ("replacement", replacement)];
    assert_eq!(
        text(&value("MaskField$Value", &settings("1.50"), price.clone())),
        "{price:1.50}"
    );
    assert_eq!(
        failure("MaskField$Value", &settings("1.5"), price)
            .path()
            .unwrap(),
        "price"
    );
}

#[test]
fn paths_quote_their_dots() {
    let nested = map([("a.b", map([("c`.d", map([("e", 1.into())]).into())]).into())]);
    let extract = |path| {
        value(
            "ExtractField$Value",
            &[("field", path), ("field.syntax.version", "V2")],
            nested.clone(),
        )
    };
    assert_eq!(text(&extract(r"`a.b`.`c\`.d`.e")), "1");
    assert_eq!(extract("a.b"), Data::NULL);
}

#[test]
fn leaves_under_an_optional_struct_are_optional() {
    let home = person(1, None).schema().unwrap().to_builder().optional();
    let flat = value(
        "Flatten$Value",
        &[("delimiter", "_")],
        structure([("home", data(home, Value::Null))]),
    );
    assert_eq!(text(&flat), "{home_id:null,home_city:null}");
    assert!(
        flat.schema()
            .unwrap()
            .fields()
            .all(|field| field.schema().is_optional())
    );
}

#[test]
fn flattening_is_bounded() {
    let mut graph = SchemaGraph::new();
    let node = graph.declare();
    graph.define(
        node,
        SchemaBuilder::structure()
            .optional()
            .field("left", node)
            .field("right", node),
    );
    let tree = Data::new(
        &graph.build(node).unwrap(),
        Value::Struct(vec![Value::Null; 2]),
    )
    .unwrap();
    assert_eq!(
        failure("Flatten$Value", &[], tree).message(),
        "more than 128 levels of nesting"
    );

    let doubling = (0..60).fold(
        SchemaBuilder::int8().optional().build().unwrap(),
        |half, _| {
            SchemaBuilder::structure()
                .optional()
                .field("a", &half)
                .field("b", &half)
                .build()
                .unwrap()
        },
    );
    let wide = Data::new(&doubling, Value::Struct(vec![Value::Null; 2])).unwrap();
    let error = failure("Flatten$Value", &[("limits.schema.bytes", "100000")], wide);
    assert!(
        error.message().starts_with("more than 100000 bytes"),
        "{error}"
    );
}

#[test]
fn no_field_overwrites_another_without_a_schema() {
    let user = map([
        ("user.id", 1.into()),
        ("user", map([("id", 2.into())]).into()),
    ]);
    assert_eq!(
        failure("Flatten$Value", &[], user.clone()).message(),
        "two fields are named `user.id`"
    );
    let error = failure("ReplaceField$Value", &[("renames", "user.id:user")], user);
    assert_eq!(error.message(), "two fields are named `user`");
}

#[test]
fn the_lists_of_kafka_3_still_hide_fields() {
    assert_eq!(
        text(&value(
            "ReplaceField$Value",
            &[("blacklist", "city")],
            person(1, Some("Graz"))
        )),
        "{id:1}"
    );
    assert_eq!(
        text(&value(
            "ReplaceField$Value",
            &[("whitelist", "id")],
            person(1, Some("Graz"))
        )),
        "{id:1}"
    );
}

#[test]
fn a_required_insertion_needs_its_value() {
    let settings = [("offset.field", "offset!"), ("timestamp.field", "at?")];
    let mut input = record(person(1, None));
    assert_eq!(
        build("InsertField$Value", &settings)
            .apply(input.clone())
            .unwrap_err()
            .path()
            .unwrap(),
        "offset"
    );
    input.offset = Some(7);
    assert_eq!(
        text(&apply("InsertField$Value", &settings, input).value),
        "{id:1,city:null,offset:7,at:null}"
    );
}

#[test]
fn a_field_becomes_the_key_and_is_wrapped_again() {
    let keyed = apply(
        "ValueToKey",
        &[("fields", "id, id")],
        record(person(7, None)),
    );
    let bare = apply("ExtractField$Key", &[("field", "id")], keyed.clone());
    assert_eq!(bare.key, data(SchemaBuilder::int32(), 7));
    assert_eq!(apply("HoistField$Key", &[("field", "id")], bare), keyed);
}

#[test]
fn a_field_moves_into_two_headers() {
    let settings = [
        ("fields", "id,id"),
        ("headers", "a,b"),
        ("operation", "move"),
    ];
    for input in [
        person(7, Some("Graz")),
        map([("id", 7.into()), ("city", "Graz".into())]),
    ] {
        let moved = apply(
            "HeaderFrom$Value",
            &settings,
            with_header(record(input), "a", string("old")),
        );
        assert_eq!(
            (&*text(&moved.value), &*headers(&moved)),
            ("{city:Graz}", "a=old a=7 b=7")
        );
        assert_eq!(
            headers(&apply("DropHeaders", &[("headers", "a")], moved)),
            "b=7"
        );
    }
}

#[test]
fn a_literal_keeps_its_spelling() {
    for (literal, expected) in [
        ("42", Type::Int8),
        ("007", Type::String),
        ("1.10", Type::String),
        ("1.5", Type::Float32),
        ("null", Type::String),
        ("[1, 2]", Type::String),
    ] {
        let record = apply(
            "InsertHeader",
            &[("header", "h"), ("value.literal", literal)],
            Record::new("t"),
        );
        assert_eq!(headers(&record), format!("h={literal}"));
        assert_eq!(
            record.headers[0].value.schema().unwrap().base_type(),
            expected
        );
    }
}

#[test]
fn a_name_cannot_change_what_a_value_is() {
    let settings = [("schema.name", "org.apache.kafka.connect.data.Date")];
    let error = failure(
        "SetSchemaMetadata$Value",
        &settings,
        data(SchemaBuilder::int32(), 1),
    );
    assert_eq!(
        error.message(),
        "the new name would make an int32 pass for a Date"
    );
}

#[test]
fn a_transform_keeps_its_work_on_4096_schemas() {
    let versioned = |version| record(data(SchemaBuilder::int32().version(version), 1));
    let records = Vec::from_iter((0..4097).map(versioned));
    let hoist = || build("HoistField$Value", &[("field", "line")]);
    assert!(remembers(&*hoist(), &records[..4096]));
    assert!(!remembers(&*hoist(), &records));
}
