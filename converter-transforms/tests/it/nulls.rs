//! A null stays null beside a default, and nothing else goes missing.

use converter_core::{Data, Decimal, Map, Record, SchemaBuilder, Value};

use crate::support::{
    Pairs, apply, build, data, event, headers, insertion, map, record, refusal, string, structure,
    text, value, with_header,
};

fn order(status: Option<&str>) -> Data {
    let schema = SchemaBuilder::string().optional().default_value("new");
    structure([("id", string("7")), ("status", data(schema, status))])
}

/// Key, value and headers, printed without filling in any default.
fn shown(record: &Record) -> String {
    format!(
        "{} {} {}",
        text(&record.key),
        text(&record.value),
        headers(record)
    )
}

#[test]
fn no_transform_fills_in_a_default_unless_that_is_allowed() {
    let omit = data(
        SchemaBuilder::array(SchemaBuilder::string()),
        Value::Array(vec!["id".into()]),
    );
    let dropping: Pairs<'_> = &[
        ("drop.fields.header.name", "omit"),
        ("drop.fields.keep.schema.compatible", "false"),
    ];
    let row = || record(order(None));
    let cases: &[(&str, Pairs<'_>, Record)] = &[
        ("Cast$Value", &[("spec", "id:int32")], row()),
        ("ExtractField$Value", &[("field", "status")], row()),
        (
            "Flatten$Value",
            &[],
            record(structure([("order", order(None))])),
        ),
        (
            "HeaderFrom$Value",
            &[
                ("fields", "status"),
                ("headers", "s"),
                ("operation", "move"),
            ],
            row(),
        ),
        ("InsertField$Value", &[("topic.field", "topic")], row()),
        ("MaskField$Value", &[("fields", "id")], row()),
        ("ReplaceField$Value", &[("exclude", "id")], row()),
        ("SetSchemaMetadata$Value", &[("schema.version", "2")], row()),
        (
            "TimestampConverter$Value",
            &[("field", "at"), ("target.type", "unix")],
            row(),
        ),
        ("ValueToKey", &[("fields", "status")], row()),
        (
            "HeaderToValue",
            &[
                ("headers", "h"),
                ("fields", "after.h"),
                ("operation", "move"),
            ],
            with_header(insertion(order(None)), "h", string("x")),
        ),
        (
            "ExtractNewRecordState",
            &[("delete.tombstone.handling.mode", "rewrite")],
            insertion(order(None)),
        ),
        (
            "ExtractNewRecordState",
            dropping,
            with_header(insertion(order(None)), "omit", omit),
        ),
    ];
    for (name, settings, input) in cases {
        let under = |allowed| {
            shown(&apply(
                name,
                &[settings, &[("allow.loss", allowed)][..]].concat(),
                input.clone(),
            ))
        };
        assert!(
            !under("none").contains("new") && !under("range").contains("new"),
            "{name}"
        );
        assert!(under("null").contains("new"), "{name}");
    }
}

#[test]
fn a_null_differs_from_its_default_and_chooses_no_partition() {
    let update = || event("u", Some(order(Some("new"))), Some(order(None)));
    let changed = apply(
        "ExtractChangedRecordState",
        &[("header.changed.name", "c")],
        update(),
    );
    assert_eq!(headers(&changed), "c=[status]");
    let settings = [
        ("partition.payload.fields", "change.status"),
        ("partition.topic.num", "9"),
    ];
    assert_eq!(
        apply("PartitionRouting", &settings, update()).partition,
        None
    );
}

#[test]
fn a_required_field_gets_its_default_but_not_below_a_null() {
    let inner = SchemaBuilder::structure()
        .optional()
        .field("n", SchemaBuilder::int32().default_value(5));
    let settings = [("field", "a.n"), ("field.syntax.version", "V2")];
    let extract = |a| {
        value(
            "ExtractField$Value",
            &settings,
            structure([("a", data(inner.clone(), a))]),
        )
    };
    assert_eq!(*extract(Value::Struct(vec![Value::Null])).value(), 5.into());
    let below_null = extract(Value::Null);
    assert!(below_null.is_null() && below_null.schema().unwrap().is_optional());
}

#[test]
fn a_map_gains_no_member_and_loses_none() {
    let input = || map([("a", Map::new().into()), ("b", 1.into())]);
    let cases: [(&str, Pairs<'_>, &str); 2] = [
        ("Flatten$Value", &[], "{b:1}"),
        ("Cast$Value", &[("spec", "c:int8")], "{a:{},b:1,c:null}"),
    ];
    for (name, settings, javas) in cases {
        assert_eq!(value(name, settings, input()), input());
        let settings = [settings, &[("allow.loss", "null")]].concat();
        assert_eq!(text(&value(name, &settings, input())), javas);
    }
    let marker = structure([("done", structure([]))]);
    assert_eq!(value("Flatten$Value", &[], marker.clone()), marker);
}

#[test]
fn an_insertion_overwrites_no_other_value() {
    let insert = |old: Value, allowed| {
        let settings = [
            ("static.field", "a"),
            ("static.value", "x"),
            ("allow.loss", allowed),
        ];
        let output = build("InsertField$Value", &settings).apply(record(map([("a", old)])));
        output.map(|record| text(&record.unwrap().value))
    };
    assert_eq!(refusal(insert("y".into(), "none")), "guess");
    for (old, allowed) in [
        ("y".into(), "guess"),
        ("x".into(), "none"),
        (Value::Null, "none"),
    ] {
        assert_eq!(insert(old, allowed).unwrap(), "{a:x}");
    }
}

#[test]
fn wide_values_are_masked() {
    let fine = Value::NanoTimestamp {
        millis: 1,
        nanos: 1,
    };
    let long = Value::from("12345678901234567.89".parse::<Decimal>().unwrap());
    let input = map([
        ("a", Value::UInt64(u64::MAX)),
        ("b", long),
        ("c", Value::NanoTime(1)),
        ("d", fine),
    ]);
    assert_eq!(
        text(&value(
            "MaskField$Value",
            &[("fields", "a,b,c,d")],
            input.clone()
        )),
        "{a:0,b:0.00,c:00:00:00.000Z,d:1970-01-01T00:00:00.000Z}"
    );
    let replaced = value(
        "MaskField$Value",
        &[("fields", "a,b"), ("replacement", "300")],
        input,
    );
    assert!(text(&replaced).starts_with("{a:300,b:300,"));
    let settings = [("fields", "a"), ("replacement", "300")];
    assert!(
        build("MaskField$Value", &settings)
            .apply(record(map([("a", 1_i8.into())])))
            .is_err()
    );
}
