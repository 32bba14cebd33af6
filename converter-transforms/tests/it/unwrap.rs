//! ExtractNewRecordState.

use converter_core::{Data, Record, SchemaBuilder, Value};

use crate::support::{
    Pairs, apply, build, data, event, headers, insertion, map, person, record, refusal, text,
    with_header,
};

const UNWRAP: &str = "ExtractNewRecordState";
const MODE: &str = "delete.tombstone.handling.mode";

fn deletion() -> Record {
    event("d", Some(person(1, Some("Graz"))), None)
}

fn fate(settings: Pairs<'_>, input: Record) -> String {
    match build(UNWRAP, settings).apply(input).unwrap() {
        None => "dropped".into(),
        Some(record) if record.value == Data::NULL => "tombstone".into(),
        Some(record) => text(&record.value),
    }
}

#[test]
fn each_mode_has_its_way_with_a_delete_and_its_tombstone() {
    let rewritten = "{id:1,city:Graz,__deleted:true}";
    let cases: &[(Pairs<'_>, &str, &str)] = &[
        (&[], "null", "dropped"),
        (&[(MODE, "drop")], "dropped", "dropped"),
        (&[(MODE, "delete-to-tombstone")], "tombstone", "dropped"),
        (
            &[(MODE, "REWRITE"), ("drop.tombstones", "false")],
            rewritten,
            "dropped",
        ),
        (&[(MODE, "rewrite-with-tombstone")], rewritten, "tombstone"),
        (&[("drop.tombstones", "false")], "dropped", "tombstone"),
        (&[("delete.handling.mode", "none")], "null", "dropped"),
        (
            &[
                ("delete.handling.mode", "rewrite"),
                ("drop.tombstones", "false"),
            ],
            rewritten,
            "tombstone",
        ),
    ];
    for &(settings, delete, tombstone) in cases {
        assert_eq!(fate(settings, deletion()), delete, "{settings:?}");
        assert_eq!(
            fate(settings, record(Data::NULL)),
            tombstone,
            "{settings:?}"
        );
    }
}

#[test]
fn no_delete_or_truncate_is_dropped_unasked() {
    let truncate = || event("t", None, None);
    assert_eq!(refusal(build(UNWRAP, &[]).apply(truncate())), "undeclared");
    assert_eq!(fate(&[("allow.loss", "undeclared")], truncate()), "dropped");
    assert_eq!(fate(&[(MODE, "drop")], truncate()), "dropped");

    let old = ("drop.tombstones", "true");
    assert_eq!(fate(&[old], deletion()), "null");
    assert_eq!(
        fate(&[old, ("allow.loss", "undeclared")], deletion()),
        "dropped"
    );
}

#[test]
fn a_delete_without_its_row_is_still_a_delete() {
    assert_eq!(fate(&[], event("d", None, None)), "null");
    assert_eq!(
        fate(
            &[(MODE, "rewrite"), ("route.by.field", "city")],
            event("d", None, None)
        ),
        "null"
    );
}

#[test]
fn what_is_no_envelope_passes() {
    for value in [
        person(1, None),
        map([("op", "c".into()), ("after", 1.into())]),
    ] {
        assert_eq!(apply(UNWRAP, &[], record(value.clone())), record(value));
    }
}

#[test]
fn the_row_is_moved_out() {
    let input = insertion(person(1, None));
    let address = |value: &Value| {
        if let Value::Struct(values) = value {
            values.as_ptr()
        } else {
            panic!()
        }
    };
    let before = address(input.value.field("after").unwrap().value());
    assert_eq!(address(apply(UNWRAP, &[], input).value.value()), before);
}

#[test]
fn parts_of_the_envelope_are_added() {
    let settings = [
        (MODE, "rewrite-with-tombstone"),
        ("add.fields", "table, source.ts_ms, absent, before.city:was"),
        ("add.headers", "ts_ms,op"),
        ("add.headers.prefix", ""),
        ("route.by.field", "city"),
    ];
    let row = apply(UNWRAP, &settings, deletion());
    let expected = "{id:1,city:Graz,__deleted:true,__table:people,__source_ts_ms:1000,__was:Graz}";
    assert_eq!(
        (&*row.topic, &*text(&row.value), &*headers(&row)),
        ("Graz", expected, "ts_ms=2000 op=d")
    );
    assert_eq!(
        headers(&apply(UNWRAP, &settings, record(Data::NULL))),
        "op=d"
    );
}

#[test]
fn a_header_names_the_fields_to_drop() {
    let names = data(
        SchemaBuilder::array(SchemaBuilder::string()),
        Value::Array(vec!["id".into(), "city".into()]),
    );
    let input = insertion(person(1, None)).with_key(person(1, None));
    let input = with_header(with_header(input, "omit", Data::NULL), "omit", names);
    let header = ("drop.fields.header.name", "omit");
    let compatible = apply(UNWRAP, &[header], input.clone());
    assert_eq!(
        [text(&compatible.key), text(&compatible.value)],
        ["{id:1,city:null}", "{id:1}"]
    );
    let settings = [
        header,
        ("drop.fields.from.key", "true"),
        ("drop.fields.keep.schema.compatible", "false"),
    ];
    let bare = apply(UNWRAP, &settings, input);
    assert_eq!([text(&bare.key), text(&bare.value)], ["{}", "{}"]);
}
