//! `allow.loss`, and the values that are wider than their Connect type.

use converter_core::{
    Data, LongConverter, Loss, Params, ReadableConverter, SchemaBuilder as B, Setting, Settings,
    SimpleHeaderConverter, StringConverter, SyncConverter, Value,
};

use crate::support::{complaint, data, encode, encode_text, params, row};

fn allowing(kinds: &str) -> Params {
    params(&[("allow.loss", kinds)])
}

#[test]
fn the_kinds_are_a_list_in_any_case() {
    let allowed = |kinds| Loss::allowed(&allowing(kinds)).unwrap();
    assert_eq!(allowed(" Null , RANGE,"), Loss::NULL | Loss::RANGE);
    assert_eq!(allowed("guess,null").to_string(), "null,guess");
    assert_eq!(
        allowed("null,undeclared,precision,range,schema,guess"),
        Loss::ALL
    );
    assert_eq!([allowed(""), allowed("none")], [Loss::NONE; 2]);
    let error = Loss::allowed(&allowing("range,nulls")).unwrap_err();
    assert_eq!(error.help(), Some("did you mean `null`?"));
}

#[test]
fn javas_default_applies_only_under_its_kind_and_never_over_a_written_value() {
    const REPLACE: Setting = Setting::boolean("replace", "")
        .with_default("false")
        .with_java_default("true", Loss::NULL);
    let replaces = |params: Params| {
        Settings::read(&params, &[REPLACE, Loss::SETTING])
            .unwrap()
            .boolean(&REPLACE)
    };
    assert!(!replaces(Params::new()) && !replaces(allowing("range")));
    assert!(replaces(allowing("null")) && replaces(allowing("all")));
    assert!(!replaces(allowing("all").with("replace", "false")));
    assert_eq!(
        REPLACE
            .with_java_default("true", Loss::NONE)
            .default_under(Loss::ALL),
        Some("false")
    );
}

fn wide() -> Data {
    row([
        ("count", data(B::int64(), Value::from_unsigned(u64::MAX))),
        (
            "at",
            data(
                B::timestamp(),
                Value::timestamp_from_nanos(-927_770_477).unwrap(),
            ),
        ),
        ("time", data(B::time(), Value::time_from_nanos(72_229_523))),
    ])
}

#[test]
fn a_value_that_its_type_holds_has_one_form() {
    assert_eq!(
        Value::from_unsigned(i64::MAX as u64),
        Value::Int64(i64::MAX)
    );
    assert_eq!(Value::time_from_nanos(72_000_000), Value::Time(72));
    assert_eq!(
        Value::timestamp_from_nanos(-1_000_000),
        Some(Value::Timestamp(-1))
    );
    assert_eq!(Value::timestamp_from_nanos(i128::MAX), None);
}

#[test]
fn text_keeps_wide_values_whole() {
    let none = Params::new();
    assert_eq!(
        encode_text(&ReadableConverter::new(&none).unwrap(), &wide()),
        r#"{"count":18446744073709551615,"at":"1969-12-31T23:59:59.072229523Z","time":"00:00:00.072229523"}"#
    );
    assert_eq!(
        encode_text(&SimpleHeaderConverter::new(&none).unwrap(), &wide()),
        r#"{"count":18446744073709551615,"at":1969-12-31T23:59:59.072229523Z,"time":00:00:00.072229523Z}"#
    );
    assert!(encode(&StringConverter::new(&none).unwrap(), &wide()).is_err());
}

#[test]
fn serde_gets_wide_values_whole_or_not_at_all() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Whole {
        count: u64,
        at: jiff::Timestamp,
        time: jiff::civil::Time,
    }
    let wide = wide();
    let whole: Whole = wide.deserialize().unwrap();
    assert_eq!(whole.count, u64::MAX);
    assert_eq!(whole.at.as_nanosecond(), -927_770_477);
    assert_eq!(whole.time.subsec_nanosecond(), 72_229_523);
    for name in ["count", "at", "time"] {
        assert!(
            wide.field(name).unwrap().deserialize::<i64>().is_err(),
            "{name}"
        );
    }
    assert_eq!(wide.field("count").unwrap().as_u64().unwrap(), u64::MAX);
    assert_eq!(
        wide.field("at").unwrap().as_epoch_nanos().unwrap(),
        -927_770_477
    );
    assert_eq!(
        wide.field("time").unwrap().as_nanos_of_day().unwrap(),
        72_229_523
    );
}

#[test]
fn a_signed_type_refuses_a_large_unsigned_number_unless_told_otherwise() {
    let large = data(B::int64(), Value::from_unsigned(u64::MAX));
    let long = |params| encode(&LongConverter::new(&params).unwrap(), &large);
    assert!(
        long(Params::new())
            .unwrap_err()
            .help()
            .unwrap()
            .contains("`allow.loss=range`")
    );
    assert_eq!(long(allowing("range")).unwrap(), Some(vec![0xff; 8]));
    assert_eq!(
        complaint(large.as_ref().as_i64()),
        "the unsigned number is too large for an int64"
    );
}

#[test]
fn a_header_names_a_time_by_its_type_and_not_by_its_size() {
    let header = |params: &Params, value| {
        let converter: &dyn SyncConverter = &SimpleHeaderConverter::new(params).unwrap();
        encode_text(converter, &Data::schemaless(value))
    };
    assert_eq!(
        header(&Params::new(), Value::Timestamp(5)),
        "1970-01-01T00:00:00.005Z"
    );
    assert_eq!(header(&Params::new(), Value::Date(0)), "1970-01-01");
    assert_eq!(header(&allowing("guess"), Value::Date(0)), "00:00:00.000Z");
}

#[test]
fn a_member_is_named_where_its_value_does_not_tell() {
    let union = |name: &str, member: fn(&str) -> B, set: Value| {
        let fields = ["Opened", "Closed"].map(|it| (it, member(it).optional()));
        let schema = fields
            .into_iter()
            .fold(B::structure().name(name), |all, (it, member)| {
                all.field(it, member)
            });
        let union = data(schema, Value::Struct(vec![Value::Null, set]));
        let text = encode_text(&ReadableConverter::new(&Params::new()).unwrap(), &union);
        assert_eq!(
            union
                .deserialize::<serde_json::Value>()
                .unwrap()
                .to_string(),
            text
        );
        text
    };
    let record = |name: &str| B::structure().name(name).field("id", B::int32());
    let seven = || Value::Struct(vec![7.into()]);
    assert_eq!(
        union(
            "io.confluent.connect.protobuf.Union.pick",
            |_| B::int32(),
            7.into()
        ),
        r#"{"Closed":7}"#
    );
    assert_eq!(
        union("io.confluent.connect.avro.Union", record, seven()),
        r#"{"Closed":{"id":7}}"#
    );
    assert_eq!(
        union("io.confluent.connect.json.OneOf", record, seven()),
        r#"{"id":7}"#
    );
}
