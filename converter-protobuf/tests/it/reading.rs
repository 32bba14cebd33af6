use converter_core::Type;

use crate::{AS_JAVA, Topic, hex, json, message, proto3, read, shop};

const TAG: &str = "io.confluent.connect.protobuf.Tag";
const SHOP: &str = "package shop; message Row {
    int32 id = 1;
    oneof pay { string card = 2; Leg leg = 3; }
    repeated sint64 steps = 4;
    map<string, int32> unit_prices = 5;
    Metal metal = 6;
    Leg first = 7;
    message Leg { int32 a = 1; int32 b = 2; }
    enum Metal { option allow_alias = true; TIN = 0; GOLD = 5; AURUM = 5; }
}";

fn field(name: &str, body: &str) -> String {
    json(read(AS_JAVA, &proto3(SHOP), body).map(|row| row.field(name).unwrap().to_data()))
}

#[test]
fn protobufs_own_rules_hold() {
    for (name, body, expected) in [
        ("id", "08 01 08 02", "2"),
        ("id", "08 81 80 80 80 10", "1"),
        ("id", "0d 01 00 00 00 78 01 7b 08 09 7c", "0"),
        (
            "pay_0",
            "1a 02 08 01 12 01 61",
            r#"{"card":"a","leg":null}"#,
        ),
        (
            "pay_0",
            "1a 02 08 01 12 00 1a 02 10 02",
            r#"{"card":null,"leg":{"a":0,"b":2}}"#,
        ),
        ("steps", "20 01 22 02 02 03 20 04", "[-1,1,-2,2]"),
        (
            "unit_prices",
            "2a 02 10 01 2a 03 0a 01 61 2a 02 10 03",
            r#"{"":3,"a":0}"#,
        ),
        ("metal", "30 05", r#""GOLD""#),
        ("metal", "30 4d", r#""UNKNOWN_ENUM_VALUE_Metal_77""#),
        ("first", "3a 02 08 01 08 07 3a 02 10 02", r#"{"a":1,"b":2}"#),
    ] {
        assert_eq!(field(name, body), expected, "{body}");
    }
}

#[test]
fn settings_shape_what_is_read() {
    let rest = r#""id":0,"steps":[],"unit_prices":{}"#;
    for (setting, value, start, end) in [
        (
            "flatten.unions",
            "false",
            r#""pay_0":null"#,
            r#""metal":"TIN","first":null"#,
        ),
        (
            "flatten.unions",
            "true",
            r#""card":null,"leg":null"#,
            r#""metal":"TIN","first":null"#,
        ),
        (
            "generate.index.for.unions",
            "false",
            r#""pay":null"#,
            r#""metal":"TIN","first":null"#,
        ),
        (
            "int.for.enums",
            "true",
            r#""pay_0":null"#,
            r#""metal":0,"first":null"#,
        ),
        (
            "generate.struct.for.nulls",
            "true",
            r#""pay_0":null"#,
            r#""metal":"TIN","first":{"a":0,"b":0}"#,
        ),
    ] {
        let read = read(&[(setting, value)], &proto3(SHOP), "");
        assert_eq!(json(read), format!("{{{start},{rest},{end}}}"), "{setting}");
    }
}

#[test]
fn the_schema_remembers_names_numbers_and_types() {
    let names = |setting| {
        let row = read(&[(setting, "true")], &proto3(SHOP), "").unwrap();
        let names = row
            .schema()
            .unwrap()
            .fields()
            .filter_map(|field| field.schema().name());
        names.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        names("generalized.sum.type.support"),
        "pay unit_prices Metal Leg"
    );
    assert_eq!(
        names("enhanced.protobuf.schema.support"),
        "io.confluent.connect.protobuf.Union.shop.Row.pay shop.Row.unit_prices shop.Row.Metal shop.Row.Leg"
    );

    let row = read(&[("optional.for.nullables", "true")], &proto3(SHOP), "").unwrap();
    let schema = row.schema().unwrap();
    let (id, steps) = (
        schema.field("id").unwrap().schema(),
        schema.field("steps").unwrap().schema(),
    );
    assert_eq!(
        (schema.version(), id.is_optional(), steps.parameter(TAG)),
        (Some(1), false, Some("4"))
    );
    let items: Vec<_> = steps.items().unwrap().parameters().collect();
    assert_eq!(items, [("io.confluent.connect.protobuf.Type", "sint64")]);
}

#[test]
fn proto2_has_defaults_and_required_fields() {
    let text = r#"message M {
        required bool on = 1;
        optional uint32 n = 2 [default = 0x10];
        optional double d = 3 [default = -inf];
        optional bytes b = 4 [default = "\001\xff"];
        optional string s = 5 [default = "a\n" "é"];
        optional E e = 6 [default = B];
        optional float f = 7 [default = -1.5e-3];
        enum E { A = 1; B = 2; }
    }"#;
    assert_eq!(
        json(read(&[], text, "08 00")),
        r#"{"on":false,"n":null,"d":null,"b":null,"s":null,"e":null,"f":null}"#
    );
    assert_eq!(
        json(read(&[("optional.for.proto2", "false")], text, "08 00")),
        r#"{"on":false,"n":16,"d":"-Infinity","b":"Af8=","s":"a\né","e":"B","f":-0.0015}"#
    );
    assert_eq!(
        read(&[], text, "").unwrap_err().path().as_deref(),
        Some("on")
    );
    assert!(read(&[], text, "08 00 2a 01 ff").is_err());
}

#[test]
fn built_in_messages_are_logical_types() {
    let read = |of_type: &str, body: &str| {
        let text = shop(&format!("{of_type} v = 1;"));
        let body = format!("0a {:02x} {body}", hex(body).len());
        read(AS_JAVA, &text, &body).map(|data| data.field("v").unwrap().to_data())
    };
    for (of_type, body, expected) in [
        ("confluent.type.Decimal", "0a 02 04 d2 10 01 18 02", "12.34"),
        ("google.type.Date", "08 01 10 01 18 01", "-719162"),
        ("google.type.TimeOfDay", "18 01 20 ff 88 7a", "1001"),
        ("google.protobuf.Timestamp", "08 01 10 ff 88 7a", "1001"),
        (
            "google.protobuf.UInt64Value",
            "08 ff ff ff ff ff ff ff ff ff 01",
            "-1",
        ),
    ] {
        assert_eq!(json(read(of_type, body)), expected, "{of_type}");
    }
    for (of_type, body) in [
        ("google.type.Date", "10 01 18 01"),
        ("google.type.Date", "08 01 10 02 18 1e"),
        ("google.type.TimeOfDay", "08 18"),
        ("google.protobuf.Timestamp", "10 ff ff ff ff 0f"),
    ] {
        assert!(
            message(read(of_type, body)).starts_with("the message holds no valid"),
            "{body}"
        );
    }
}

#[test]
fn an_option_narrows_an_integer_however_it_is_spelled() {
    for option in [
        r#"(confluent.field_meta) = { params: [{ key: "connect.type", value: "int8" }] }"#,
        r#"(confluent.field_meta) = { doc: "key" params { value: 'in' "t8" key: "connect.type" } }"#,
        r#"(confluent.field_meta).tags = ["PII", "]"], (confluent.field_meta).params = [{ key: "a", value: "b" }, { key: "connect.type", value: "int8" }]"#,
        r#"(.confluent.field_meta).params = { key: "connect.type" value: "int8" }, deprecated = true"#,
    ] {
        let text = proto3(&format!("message M {{ int32 n = 1 [{option}]; }}"));
        let data = read(&[], &text, "08 7f").unwrap();
        assert_eq!(
            data.field("n").unwrap().schema().unwrap().base_type(),
            Type::Int8,
            "{option}"
        );
        assert!(read(&[], &text, "08 80 01").is_err());
    }
}

#[test]
fn indexes_count_the_messages_that_are_spelled_out() {
    let topic = Topic::new(&[]);
    let text = "enum E { Z = 0; } message A {} message B { map<int32, int32> m = 1; message C {} }";
    let id = topic.register(&proto3(text), &[]);
    let name = |indexes| {
        let data = topic.decode(&[id.clone(), hex(indexes)].concat());
        data.map(|data| data.schema().unwrap().name().unwrap().to_owned())
    };
    for (indexes, expected) in [
        ("00", "A"),
        ("02 00", "A"),
        ("02 02", "B"),
        ("04 02 00", "C"),
    ] {
        assert_eq!(name(indexes).unwrap(), expected);
    }
    assert_eq!(
        message(name("04 02 02")),
        "the message index 1 is out of range: `B` defines 1 messages"
    );
    for bad in [
        "",
        "01",
        "02 01",
        "04 00",
        "02 04",
        "fe ff ff ff 0f",
        "02 80 80 80 80 80 00",
    ] {
        assert!(name(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_malformed_body_is_refused() {
    for body in [
        "08",
        "08 80 80 80 80 80 80 80 80 80 80 01",
        "00 00",
        "0f",
        "7c",
        "7b 08 01",
        "22 01 80",
        "3a 02 0a 05 08 01 08 01 08",
        "12 ff ff ff ff 07",
        "12 ff ff ff ff ff ff ff ff ff 01",
    ] {
        let message = message(read(&[], &proto3(SHOP), body));
        assert!(
            message.starts_with("the Protobuf message is malformed"),
            "{body}: {message}"
        );
    }
}
