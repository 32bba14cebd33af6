use converter_core::{Data, SchemaBuilder, SchemaGraph, SyncConverter, Value};

use crate::{BARE, DECIMAL, decode, encode, envelope, problem};

#[test]
fn nesting_is_read_and_written_up_to_its_limit() {
    let nested = |levels, open: &str, inner, close: &str| {
        format!("{}{inner}{}", open.repeat(levels), close.repeat(levels))
    };
    let typed = |levels| {
        let open = r#"{"type":"struct","field":"a","fields":["#;
        let schema = nested(levels, open, r#"{"type":"int8","field":"a"}"#, "]}");
        envelope(&schema, &nested(levels, r#"{"a":"#, "1", "}"))
    };
    let schemaless = |levels| envelope("null", &nested(levels, "[", "", "]"));
    for text in [typed(128), schemaless(128)] {
        let data = decode(&[], &text).unwrap();
        assert_eq!(decode(&[], &encode(&[], &data).unwrap()).unwrap(), data);
    }
    for text in [
        typed(129),
        schemaless(129),
        typed(10_000),
        schemaless(10_000),
    ] {
        assert_eq!(
            decode(&[], &text).unwrap_err().message(),
            "more than 128 levels of nesting"
        );
    }
}

#[test]
fn a_short_text_cannot_ask_for_many_copies_of_a_default() {
    let items = format!(r#"{{"type":"string","default":"{}"}}"#, "x".repeat(100_000));
    let schema = format!(r#"{{"type":"array","items":{items}}}"#);
    let error = decode(
        &[],
        &envelope(&schema, &format!("[null{}]", ",null".repeat(1000))),
    );
    assert!(
        error
            .unwrap_err()
            .help()
            .unwrap()
            .contains("limits.empty.values")
    );
}

#[test]
fn a_default_counts_by_its_size_beyond_the_bytes_that_are_read() {
    // As large as 101 values, of which the five bytes up to its place pay for five.
    let items = format!(r#"{{"type":"string","default":"{}"}}"#, "x".repeat(3200));
    let schema = format!(r#"{{"type":"array","items":{items}}}"#);
    let within = |limit| {
        let settings = [("schema.content", &*schema), ("limits.empty.values", limit)];
        decode(&settings, "[null]")
    };
    assert!(within("96").is_ok());
    assert!(
        within("95")
            .unwrap_err()
            .help()
            .unwrap()
            .contains("limits.empty.values")
    );
}

#[test]
fn as_many_schemas_are_kept_as_the_setting_says() {
    let are_kept = |count| {
        let converter = crate::converter(&[("schemas.cache.size", "10")]);
        let read = |version| {
            let text = envelope(&format!(r#"{{"type":"int8","version":{version}}}"#), "1");
            converter.decode_sync(Some(text.as_bytes())).unwrap()
        };
        let [first, second] = [(); 2].map(|()| Vec::from_iter((0..count).map(read)));
        let node = |data: &Data| data.schema().unwrap().as_ref().node_id();
        first.iter().map(node).eq(second.iter().map(node))
    };
    assert!(are_kept(10) && !are_kept(11));
}

#[test]
fn a_schema_that_doubles_or_recurses_fits_no_envelope() {
    let doubling = (0..100).fold(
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
    let mut graph = SchemaGraph::new();
    let list = graph.declare();
    graph.define(
        list,
        SchemaBuilder::structure().optional().field("next", list),
    );
    for (schema, expected) in [
        (
            doubling,
            "more than 16777216 bytes in one schema, written out",
        ),
        (
            graph.build(list).unwrap(),
            "the schema contains itself, which an envelope cannot express",
        ),
    ] {
        let data = Data::new(&schema, Value::Null).unwrap();
        assert_eq!(problem(encode(&[], &data)), expected);
        assert_eq!(encode(BARE, &data).unwrap(), "null");
    }
}

#[test]
fn the_defaults_of_a_schema_share_one_limit() {
    let doubling = r#"{"type":"array","default":[null,null],"items":"#.repeat(10)
        + r#"{"type":"int8","default":1}"#
        + &"}".repeat(10);
    let read = |count: usize| {
        let field = |name| doubling.replacen('{', &format!(r#"{{"field":"{name}","#), 1);
        let fields = (0..count).map(field).collect::<Vec<_>>().join(",");
        let schema = format!(r#"{{"type":"struct","optional":true,"fields":[{fields}]}}"#);
        decode(
            &[("limits.empty.values", "5000")],
            &envelope(&schema, "null"),
        )
    };
    assert!(read(1).is_ok());
    assert!(
        read(2)
            .unwrap_err()
            .help()
            .unwrap()
            .contains("limits.empty.values")
    );
}

#[test]
fn the_size_of_a_message_is_limited_both_ways() {
    let data = Data::schemaless(12345_i64);
    for (has_envelope, text) in [
        ("false", "12345".to_owned()),
        ("true", envelope("null", "12345")),
    ] {
        let (enough, less) = (text.len().to_string(), (text.len() - 1).to_string());
        let settings = |limit| {
            [
                ("schemas.enable", has_envelope),
                ("limits.message.bytes", limit),
            ]
        };
        assert_eq!(decode(&settings(&enough), &text).unwrap(), data);
        assert_eq!(encode(&settings(&enough), &data).unwrap(), text);

        let expected = format!("more than {less} bytes in one message");
        assert_eq!(problem(decode(&settings(&less), &text)), expected);
        assert_eq!(problem(encode(&settings(&less), &data)), expected);
    }
}

#[test]
fn the_digits_of_a_decimal_are_limited() {
    for (most, more) in [("1e131071", "1e131072"), ("1e-16383", "1e-16384")] {
        assert!(decode(&[], &envelope(DECIMAL, most)).is_ok());
        for number in [more, "1e2147483647", "1e-99999999999"] {
            assert!(decode(&[], &envelope(DECIMAL, number)).is_err(), "{number}");
        }
    }
    assert!(decode(&[], &envelope(r#"{"type":"int64"}"#, "1e131071")).is_err());
}

#[test]
fn writing_stops_soon_after_the_limit_however_much_the_text_grows() {
    use converter_core::{Data, SchemaBuilder, SyncConverter, Value};

    let item = SchemaBuilder::structure().field("n".repeat(1000), SchemaBuilder::int8());
    let items: Vec<_> = (0..10_000)
        .map(|_| Value::Struct([Value::Int8(1)].into()))
        .collect();
    let schema = SchemaBuilder::array(item).build().unwrap();
    let data = Data::new(&schema, Value::Array(items)).unwrap();

    let settings = [
        ("schemas.enable", "false"),
        ("limits.message.bytes", "10000"),
    ];
    let mut out = Vec::new();
    let error = crate::converter(&settings)
        .encode_sync(&data, &mut out)
        .unwrap_err();
    assert!(
        error.to_string().contains("limits.message.bytes"),
        "{error}"
    );
    assert!(out.capacity() < 100_000, "{}", out.capacity());
}
