use converter_core::{Data, ErrorKind, Params, SyncConverter, Value};
use converter_json::{JsonConverter, parse_schema, print_schema};

use crate::{converter, decode, encode, envelope, problem};

const INT8: &str = r#"{"type":"int8"}"#;

#[test]
fn an_envelope_may_be_spelled_in_any_way() {
    for text in [
        r#"{"schema":{"type":"int8"},"payload":2}"#,
        r#"{"payload":2,"schema":{"type":"int8"}}"#,
        "\u{feff} { \"schema\" : {\"type\":\"int8\"} , \"p\\u0061yload\" : 2 }\n",
        r#"{"schema":{"type":"int8"},"payload":2,"payload":2}"#,
    ] {
        assert_eq!(
            decode(&[], text).unwrap().value(),
            &Value::Int8(2),
            "{text}"
        );
    }
}

#[test]
fn of_two_schemas_or_payloads_the_last_counts_only_if_a_guess_is_allowed() {
    for text in [
        r#"{"schema":{"type":"int8"},"payload":1,"payload":2}"#,
        r#"{"schema":{"type":"string"},"payload":2,"schema":{"type":"int8"}}"#,
    ] {
        assert!(decode(&[], text).is_err(), "{text}");
        let guessed = decode(&[("allow.loss", "guess")], text).unwrap();
        assert_eq!(guessed.value(), &Value::Int8(2), "{text}");
    }
}

#[test]
fn a_known_schema_does_not_excuse_a_bad_envelope() {
    let converter = converter(&[]);
    converter
        .decode_sync(Some(envelope(INT8, "1").as_bytes()))
        .unwrap();
    for payload in ["1}", r#"1,"id":2"#, "\u{feff}1", "", "1 2"] {
        assert!(
            converter
                .decode_sync(Some(envelope(INT8, payload).as_bytes()))
                .is_err(),
            "{payload}"
        );
    }
}

#[test]
fn interleaved_schemas_are_told_apart_whatever_the_cache_holds() {
    // The default holds the very bytes that usually end a schema.
    let schema = |n| {
        let default = format!(r#"{{"a":0,"payload":{n}}}"#);
        format!(
            r#"{{"type":"map","keys":{{"type":"string"}},"values":{INT8},"default":{default}}}"#
        )
    };
    for size in ["0", "2", "1000"] {
        let converter = converter(&[("schemas.cache.size", size)]);
        for n in (0..5).cycle().take(15) {
            let data = converter
                .decode_sync(Some(envelope(&schema(n), "null").as_bytes()))
                .unwrap();
            assert_eq!(data.field("payload").unwrap().as_i64().unwrap(), n);
        }
    }
}

#[test]
fn a_missing_envelope_lists_the_members_and_the_fix() {
    let params = Params::new().with("value.converter.schemas.enable", "true");
    let converter = JsonConverter::new(&params.under("value.converter.")).unwrap();
    assert_eq!(
        converter
            .decode_sync(Some(br#"{"id":1,"payload":2}"#))
            .unwrap_err()
            .to_string(),
        "expected just the members `schema` and `payload`, found `payload`, `id`\n help: to read \
         JSON without an envelope, set value.converter.schemas.enable=false"
    );
}

#[test]
fn a_message_that_is_cut_short_names_the_field() {
    let text = r#"{"schema":{"type":"struct","fields":[{"field":"s","type":"string"}]},"payload":{"s":"ab"#;
    assert_eq!(decode(&[], text).unwrap_err().path().as_deref(), Some("s"));
}

#[test]
fn a_schema_is_printed_in_javas_order() {
    let schema = parse_schema(
        r#"{"default":{"n":1},"parameters":{"z":"1","a":"2"},"doc":"D","version":3,"name":"N",
            "fields":[{"field":"n","type":"int8","parameters":{}}],"type":"struct","other":0}"#,
    );
    assert_eq!(
        print_schema(&schema.unwrap()).unwrap(),
        r#"{"type":"struct","fields":[{"type":"int8","optional":false,"field":"n"}],"optional":false,"name":"N","version":3,"doc":"D","parameters":{"z":"1","a":"2"},"default":{"n":1}}"#
    );
}

#[test]
fn a_bad_schema_names_its_field() {
    let schema = r#"{"type":"struct","fields":[{"field":"n","type":"int8","default":"x"}]}"#;
    assert_eq!(
        problem(parse_schema(schema)),
        "invalid schema: field `n`: its default does not fit: expected an int8, found a string"
    );
}

#[test]
fn the_original_type_is_a_member_in_json_and_a_parameter_in_connect() {
    let info = r#"{"original_type":"pg:integer"}"#;
    let schema = format!(r#"{{"type":"int32","optional":false,"__dt_original_type_info":{info}}}"#);
    let text = envelope(&schema, "1");
    let data = decode(&[], &text).unwrap();
    assert_eq!(
        data.schema().unwrap().parameter("__dt_original_type_info"),
        Some(info)
    );
    assert_eq!(encode(&[], &data).unwrap(), text);
}

#[test]
fn schema_content_makes_the_whole_message_the_payload() {
    let expected = Data::new(&parse_schema(INT8).unwrap(), 4_i8).unwrap();
    assert_eq!(decode(&[("schema.content", INT8)], "4").unwrap(), expected);

    let error = JsonConverter::new(&Params::new().with("schema.content", "{}")).unwrap_err();
    assert_eq!(
        (error.kind(), error.setting()),
        (ErrorKind::Config, Some("schema.content"))
    );
}

#[test]
fn schemas_that_share_long_runs_of_text_are_told_apart() {
    let fields = |last: &str| {
        let field = |name: &str| format!(r#"{{"type":"int8","optional":true,"field":"{name}"}}"#);
        ["a", "b", "c", "d", "e", "f", "g", last]
            .map(field)
            .join(",")
    };
    let message = |(last, name): (&str, &str)| {
        let fields = fields(last);
        let schema =
            format!(r#"{{"type":"struct","fields":[{fields}],"optional":false,"name":"{name}"}}"#);
        envelope(
            &schema,
            &format!(r#"{{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"{last}":8}}"#),
        )
    };
    let converter = crate::converter(&[]);
    for text in [("h", "A"), ("h", "B"), ("i", "B"), ("i", "A")]
        .repeat(2)
        .into_iter()
        .map(message)
    {
        let mut out = Vec::new();
        let data = converter.decode_sync(Some(text.as_bytes())).unwrap();
        let _ = converter.encode_sync(&data, &mut out).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), text);
    }
}
