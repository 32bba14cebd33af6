//! What Java changes by default, and `allow.loss`.

use converter_core::{Data, Decimal, Result, SchemaBuilder, Value};

use crate::support::{
    Topic, connect_schema, decode, encode, framed, long, record, row, schema_text,
};

#[track_caller]
fn assert_needs<T: std::fmt::Debug>(result: Result<T>, kind: &str) {
    let error = result.unwrap_err();
    assert!(
        error
            .help()
            .unwrap()
            .contains(&format!("`allow.loss={kind}`")),
        "{error}"
    );
}

#[test]
fn a_default_fills_a_null_only_where_it_is_required() {
    let five = SchemaBuilder::int32().default_value(5);
    let data = row([
        ("a", five.clone().optional(), Value::Null),
        ("b", five, Value::Null),
    ]);
    for settings in ["", "allow.loss=all ignore.default.for.nullables=true"] {
        assert_eq!(encode(&data, settings).unwrap(), [2, 10]);
    }
    for settings in ["allow.loss=null", "ignore.default.for.nullables=false"] {
        assert_eq!(encode(&data, settings).unwrap(), [0, 10, 10]);
    }
}

#[test]
fn an_optional_field_keeps_its_default() {
    let point = "{'type':'record','name':'P','fields':[{'name':'x','type':'int'}]}";
    for (avro, default) in [("'int'", "5"), (point, "{'x':5}")] {
        let text = record(&format!(
            "{{'name':'a','type':[{avro},'null'],'default':{default}}}"
        ));
        let again = schema_text(
            connect_schema(&text, "").to_builder(),
            "connect.meta.data=false",
        );
        assert_eq!(again.unwrap(), text);
        let javas = connect_schema(&text, "allow.loss=null");
        assert_eq!(javas.field("a").unwrap().schema().default_value(), None);
    }
}

#[test]
fn each_use_of_a_named_type_has_its_own_default() {
    let point = SchemaBuilder::structure()
        .name("P")
        .field("x", SchemaBuilder::int32())
        .optional();
    let defaults = [Some(1), None, Some(2)].map(|x| x.map(|x| Value::Struct(vec![x.into()])));
    let uses = ["a", "b", "c"].into_iter().zip(&defaults);
    let schema = uses.fold(SchemaBuilder::structure(), |all, (name, default)| {
        all.field(name, point.clone().default_value(default.clone()))
    });
    let text = schema_text(schema, "").unwrap();
    let read = |settings| -> Vec<_> {
        let schema = connect_schema(&text, settings);
        schema
            .fields()
            .map(|field| field.schema().default_value().cloned())
            .collect()
    };
    assert_eq!(read(""), defaults);
    assert_eq!(read("allow.loss=null"), vec![defaults[0].clone(); 3]);
}

#[test]
fn an_enum_that_is_written_as_a_string_takes_only_its_symbols() {
    let schema = connect_schema("{'type':'enum','name':'E','symbols':['A','B']}", "");
    let write = |symbol, settings| encode(&Data::new(&schema, symbol)?, settings);
    assert_eq!(write("B", "").unwrap(), b"\x02B");
    assert_needs(write("ZZZ", ""), "range");
    assert_eq!(write("ZZZ", "allow.loss=range").unwrap(), b"\x06ZZZ");
}

#[test]
fn a_value_that_is_wider_than_its_type_is_not_cut() {
    let timestamp = Value::NanoTimestamp {
        millis: 7,
        nanos: 1,
    };
    for (schema, value, kind, javas) in [
        (SchemaBuilder::int64(), Value::UInt64(u64::MAX), "range", -1),
        (
            SchemaBuilder::time(),
            Value::NanoTime(7_000_001),
            "precision",
            7,
        ),
        (SchemaBuilder::timestamp(), timestamp, "precision", 7),
    ] {
        let allowed = format!("allow.loss={kind}");
        let data = row([("a", schema.clone().optional(), value.clone())]);
        assert_needs(encode(&data, ""), kind);
        assert_eq!(
            encode(&data, &allowed).unwrap(),
            [vec![2], long(javas)].concat()
        );

        let topic = Topic::new(&[&record("{'name':'a','type':['null','double']}")]);
        let latest = "auto.register.schemas=false use.latest.version=true";
        assert_needs(topic.write(&data, latest), kind);
        let written = topic.write(&data, &format!("{latest} {allowed}")).unwrap();
        assert_eq!(written[6..], (javas as f64).to_le_bytes());

        let with_default = SchemaBuilder::structure().field("a", schema.default_value(value));
        assert!(
            !schema_text(with_default.clone(), "")
                .unwrap()
                .contains(r#""default""#)
        );
        let text = schema_text(with_default, &allowed).unwrap();
        assert!(text.contains(&format!(r#""default":{javas}"#)));
    }
}

#[test]
fn a_number_without_a_schema_is_not_rounded() {
    let write =
        |value: Value, settings| encode(&Data::schemaless(Value::Array(vec![value])), settings);
    let long_decimal = || Decimal::new(1_234_567_890_123_456_789, 2).into();
    assert_needs(write(long_decimal(), ""), "precision");
    let rounded = write(1.234_567_890_123_456_8e16.into(), "").unwrap();
    assert_eq!(
        write(long_decimal(), "allow.loss=precision").unwrap(),
        rounded
    );
    assert!(write(Decimal::new(1, -400).into(), "allow.loss=all").is_err());

    assert_needs(write(Value::UInt64(u64::MAX), ""), "range");
    let wrapped = write(Value::UInt64(u64::MAX), "allow.loss=range").unwrap();
    assert_eq!(wrapped, write(Value::Int64(-1), "").unwrap());
}

#[test]
fn a_map_with_a_key_twice_is_refused_unless_it_is_skipped() {
    let map = record("{'name':'a','type':{'type':'map','values':'int'}}");
    let bytes = [4, 2, b'k', 2, 2, b'k', 4, 0];
    assert_needs(decode(&map, "", &bytes), "guess");
    let javas = decode(&map, "allow.loss=guess", &bytes).unwrap();
    assert_eq!(
        javas
            .field("a")
            .unwrap()
            .field("k")
            .unwrap()
            .as_i64()
            .unwrap(),
        2
    );
    let skipped =
        Topic::new(&[&map, &record("")]).read(&framed(1, &bytes), "use.latest.version=true");
    assert_eq!(*skipped.unwrap().value(), Value::Struct(Vec::new()));
}
