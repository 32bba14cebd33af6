//! A value arrives as it was, or is refused unless `allow.loss` names its kind.

use converter_core::{Decimal, SchemaBuilder, Value};

use crate::{
    AS_JAVA, LATEST, LAX, Topic, assert_refused, copied, hex, json, message, one, proto3, read,
    row, shop, written_under,
};

const LARGEST: &str = "ff ff ff ff ff ff ff ff ff 01";

#[test]
fn a_null_that_would_be_read_as_a_value_is_refused() {
    let (text, map) = (
        r#"{"type":"string","optional":true}"#,
        r#""type":"map","keys""#,
    );
    let empty = r#"{"type":"struct","optional":true,"fields":[]}"#;
    for (field, payload, path) in [
        (
            format!(r#""type":"array","optional":true,"items":{text}"#),
            "null",
            "v",
        ),
        (
            format!(r#"{map}:{text},"values":{text},"optional":true"#),
            "null",
            "v",
        ),
        (
            format!(r#"{map}:{{"type":"string"}},"values":{text}"#),
            r#"{"k":null}"#,
            "v[0]",
        ),
        (
            format!(r#"{map}:{{"type":"string"}},"values":{empty}"#),
            r#"{"k":null}"#,
            "v[0]",
        ),
        (
            format!(r#"{map}:{{"type":"int8","optional":true}},"values":{text}"#),
            r#"[[null,"a"]]"#,
            "v[0]",
        ),
    ] {
        let data = row(
            &format!(r#"{{"field":"v",{field}}}"#),
            &format!(r#"{{"v":{payload}}}"#),
        );
        for settings in [&[][..], &[("optional.for.nullables", "false")]] {
            let error = assert_refused(Topic::new(settings).encode(&data), "null");
            assert_eq!(error.path().unwrap(), path);
        }
        Topic::new(&[("allow.loss", "null")]).encode(&data).unwrap();
    }

    let null = one(SchemaBuilder::int32().optional(), Value::Null);
    assert_refused(written_under(&[], "int32 v = 1;", &null), "null");
    assert_eq!(
        written_under(&[], "optional int32 v = 1;", &null).unwrap(),
        ""
    );
    let as_zero = [("optional.for.nullables", "false")];
    assert_eq!(written_under(&as_zero, "int32 v = 1;", &null).unwrap(), "");

    let metal = SchemaBuilder::string().parameter("io.confluent.connect.protobuf.Enum", "Metal");
    let wraps = Topic::new(&[("wrapper.for.nullables", "true")]);
    assert_refused(wraps.encode(&one(metal.optional(), Value::Null)), "null");
}

#[test]
fn a_subject_with_only_javas_text_is_explained() {
    let (java, data) = (
        Topic::new(AS_JAVA),
        one(SchemaBuilder::int32().optional(), 1),
    );
    let bytes = java.encode(&data).unwrap();
    let looks_up = |further| Topic::on(java.registry.clone(), &[LATEST[0], further]);
    let error = assert_refused(looks_up(LATEST[0]).encode(&data), "null").to_string();
    for part in [
        "`t-value`",
        "Java",
        "kconv schema register",
        "`optional.for.nullables=false`",
    ] {
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(
        looks_up(("optional.for.nullables", "false"))
            .encode(&data)
            .unwrap(),
        bytes
    );
    let other = looks_up(LATEST[0]).encode(&one(SchemaBuilder::int64().optional(), 1_i64));
    assert!(message(other).contains("does not have the schema"));
}

#[test]
fn what_the_writers_schema_does_not_declare_is_refused() {
    let text = shop(
        "int32 a = 1; Row next = 2; google.protobuf.Timestamp at = 3; google.protobuf.BoolValue b = 4;
         confluent.type.Decimal d = 5; oneof pick { string s = 6; } repeated int32 l = 7;",
    );
    let closed =
        "message M { optional E e = 1; repeated E l = 2; oneof o { E m = 3; } enum E { A = 1; } }";
    let proto3_bodies = [
        "78 01",
        "0d 01 00 00 00",
        "12 02 78 01",
        "10 01",
        "1a 02 18 01",
        "1a 02 0a 00",
        "22 02 10 01",
        "2a 02 08 01",
        "30 01",
        "3d 01 00 00 00",
        "7b 7c",
    ];
    let cases = proto3_bodies.map(|body| (&*text, body)).into_iter();
    for (text, body) in cases.chain(["08 02", "12 02 01 02", "18 02"].map(|body| (closed, body))) {
        assert_refused(read(&[], text, body), "undeclared");
        let skipped = read(&[("allow.loss", "undeclared")], text, body).unwrap();
        assert_eq!(
            read(LATEST, text, body).unwrap().value(),
            skipped.value(),
            "{body}"
        );
    }
}

#[test]
fn an_extension_is_a_field() {
    let text = "package shop; message A { optional int32 id = 1; extensions 100 to 199; }
        extend A { optional string note = 100; optional Gone gone = 102; }
        message B { extend A { repeated B more = 101; } }
        extend google.protobuf.FieldOptions { optional bool secret = 5000; }";
    let body = "08 01 a2 06 01 61 aa 06 00";
    assert_eq!(
        json(read(&[], text, body)),
        r#"{"id":1,"note":"a","more":[{}]}"#
    );
    assert_eq!(copied(&[], text, body).unwrap().1, body);
    assert_eq!(json(read(AS_JAVA, text, body)), r#"{"id":1}"#);
    assert_refused(read(&[], text, "b0 06 01"), "undeclared");
}

#[test]
fn a_varint_that_is_too_wide_for_its_type_is_refused() {
    let billions = "08 80 bc c1 96 0b";
    let wide = "08 81 80 80 80 10";
    for (of_type, body, cut) in [
        ("int32", billions, "-1294967296"),
        ("uint32", wide, "1"),
        ("sint32", wide, "-1"),
        ("bool", "08 02", "true"),
    ] {
        let text = shop(&format!("{of_type} v = 1;"));
        assert_refused(read(&[], &text, body), "range");
        assert_eq!(
            json(read(&[("allow.loss", "range")], &text, body)),
            format!(r#"{{"v":{cut}}}"#)
        );
    }
    assert_eq!(
        json(read(&[], &shop("int32 v = 1;"), &format!("08 {LARGEST}"))),
        r#"{"v":-1}"#
    );
}

#[test]
fn a_large_unsigned_number_is_kept() {
    let (varint, fixed) = (format!("08 {LARGEST}"), format!("09{}", " ff".repeat(8)));
    let precise = [("uint64.handling.mode", "precise")];
    for (of_type, body, again) in [
        ("uint64", &varint, &varint),
        ("fixed64", &fixed, &fixed),
        (
            "google.protobuf.UInt64Value",
            &format!("0a 0b {varint}"),
            &varint,
        ),
    ] {
        let text = shop(&format!("{of_type} v = 1;"));
        for (settings, expected) in [
            (&[][..], Value::UInt64(u64::MAX)),
            (&precise, Decimal::new(u64::MAX.into(), 0).into()),
            (
                &[precise[0], AS_JAVA[0]],
                Decimal::new(u64::MAX.into(), 0).into(),
            ),
        ] {
            assert_eq!(
                *read(settings, &text, body).unwrap().value(),
                Value::Struct(vec![expected])
            );
            assert_eq!(
                copied(settings, &text, body).unwrap().1,
                *again,
                "{of_type}"
            );
        }
        assert_eq!(
            json(read(&[("allow.loss", "range")], &text, body)),
            r#"{"v":-1}"#
        );
    }
    assert_eq!(
        json(read(&precise, &shop("uint64 v = 1;"), "")),
        r#"{"v":0}"#
    );
}

#[test]
fn a_number_does_not_change_its_sign() {
    let large = one(SchemaBuilder::int64(), Value::UInt64(u64::MAX));
    let unsigned = SchemaBuilder::int64().parameter("io.confluent.connect.protobuf.Type", "uint64");
    for data in [&large, &one(unsigned, -1_i64)] {
        assert_refused(Topic::new(&[]).encode(data), "range");
        let written = Topic::new(&[("allow.loss", "range")]).written(data);
        assert_eq!(written.unwrap(), format!("00 08 {LARGEST}"));
    }
    assert_refused(written_under(&[], "sint64 v = 1;", &large), "range");
    assert_eq!(
        written_under(&[], "uint64 v = 1;", &large).unwrap(),
        format!("08 {LARGEST}")
    );
    for beyond in [
        Decimal::new(-1, 0),
        Decimal::new(1 << 64, 0),
        Decimal::new(15, 1),
    ] {
        let data = one(SchemaBuilder::decimal(beyond.scale()), beyond);
        assert!(message(written_under(&[], "uint64 v = 1;", &data)).contains("out of range"));
    }
}

#[test]
fn an_enum_takes_no_number_or_symbol_that_means_another() {
    let metal = |schema: SchemaBuilder| {
        let name = "io.confluent.connect.protobuf.Enum";
        schema
            .parameter(name, "E")
            .parameter(format!("{name}.TIN"), "0")
            .parameter(format!("{name}.GOLD"), "1")
    };
    let fields = "E v = 1; enum E { TIN = 0; LEAD = 1; GOLD = 2; }";
    let write = |data| written_under(&[], fields, &data);
    assert_eq!(
        write(one(metal(SchemaBuilder::string()), "GOLD")).unwrap(),
        "08 02"
    );
    assert_eq!(write(one(metal(SchemaBuilder::int32()), 0)).unwrap(), "");
    assert_refused(write(one(metal(SchemaBuilder::int32()), 1)), "schema");
    assert_eq!(
        write(one(SchemaBuilder::string(), "UNKNOWN_ENUM_VALUE_E_7")).unwrap(),
        "08 07"
    );
    for symbol in ["ZZZ", "UNKNOWN_ENUM_VALUE_E_1", "UNKNOWN_ENUM_VALUE_E_07"] {
        assert!(
            message(write(one(SchemaBuilder::string(), symbol))).contains("none of the enum's")
        );
    }

    let closed = Topic::new(LAX);
    closed.register("message Row { optional E v = 1; enum E { A = 1; } }", &[]);
    assert_eq!(
        closed.written(&one(SchemaBuilder::int64(), 1_i64)).unwrap(),
        "00 08 01"
    );
    assert!(
        message(closed.written(&one(SchemaBuilder::int64(), 2_i64))).contains("none of the enum's")
    );
}

#[test]
fn a_decimal_gets_the_scale_of_its_registered_field() {
    let field = "confluent.type.Decimal v = 1 [(confluent.field_meta).params = { key: 'scale' value: '2' }];";
    let write = |settings, unscaled, scale| {
        written_under(
            settings,
            field,
            &one(SchemaBuilder::decimal(scale), Decimal::new(unscaled, scale)),
        )
    };
    assert_eq!(write(&[], 5, 1).unwrap(), "0a 07 0a 01 32 10 02 18 02");
    assert_refused(write(&[], 5, 3), "schema");
    assert_eq!(write(AS_JAVA, 5, 3).unwrap(), "0a 07 0a 01 05 10 01 18 03");
}

#[test]
fn a_list_that_only_looks_like_a_map_loses_no_item_and_no_null() {
    let entry = "message HeaderEntry { string key = 1; optional int32 value = 2;";
    let list = shop(&format!("repeated HeaderEntry v = 1; {entry} }}"));
    let twice = "0a 02 10 01 0a 02 10 02";
    assert_eq!(
        assert_refused(read(&[], &list, twice), "guess")
            .path()
            .unwrap(),
        "v"
    );
    assert!(json(read(&[], &list, "0a 00")).contains("null"));
    assert!(!json(read(&[("allow.loss", "null")], &list, "0a 00")).contains("null"));

    let spelled_out = shop(&format!(
        "repeated HeaderEntry v = 1; {entry} option map_entry = true; }}"
    ));
    for (settings, text) in [
        (&[("allow.loss", "guess")][..], &list),
        (&[], &shop("map<string, int32> v = 1;")),
        (&[], &spelled_out),
    ] {
        assert_eq!(json(read(settings, text, twice)), r#"{"v":{"":2}}"#);
    }
}

#[test]
fn a_message_keeps_its_package() {
    let text = proto3("package my-db.shop; message Row { Row next = 1; }");
    for (settings, keeps) in [
        (&[][..], true),
        (&[("enhanced.protobuf.schema.support", "true")], true),
        (&[("enhanced.protobuf.schema.support", "false")], false),
        (&[("allow.loss", "schema")], false),
    ] {
        let (again, body) = copied(settings, &text, "0a 00").unwrap();
        assert_eq!(
            (again.contains("package my-db.shop;"), &*body),
            (keeps, "0a 00"),
            "{again}"
        );
    }
    for registered in [&text, &text.replace("package my-db.shop;", "")] {
        let strict = Topic::new(LATEST);
        let id = strict.register(registered, &[]);
        assert_eq!(
            strict.encode(&read(&[], &text, "").unwrap()).unwrap(),
            [id, hex("00")].concat()
        );
    }
}
