use converter_core::Value;

use crate::{DECIMAL, Pairs, decode, envelope};

const LENIENT: Pairs<'_> = &[("dt.lenient.reading", "true")];

#[test]
fn transferias_departures_are_read_only_on_request() {
    let placeholder = r#""__debezium_unavailable_value""#;
    let unavailable = || Value::from("__debezium_unavailable_value");
    let source = r#"{"type":"struct","fields":[{"field":"connector","type":"string"}]}"#;
    for (text, expected) in [
        (envelope(source, "{}"), Value::Struct(vec![Value::Null])),
        (envelope(r#"{"type":"int8"}"#, "255"), Value::Int8(-1)),
        (
            envelope(r#"{"type":"int64"}"#, "18446744073709551611"),
            Value::Int64(-5),
        ),
        (envelope(r#"{"type":"bytes"}"#, placeholder), unavailable()),
        (
            envelope(r#"{"type":"array","items":{"type":"int8"}}"#, placeholder),
            unavailable(),
        ),
        (envelope(DECIMAL, placeholder), unavailable()),
        (r#"{"payload":1}"#.to_owned(), Value::Int64(1)),
    ] {
        assert_eq!(decode(LENIENT, &text).unwrap().value(), &expected, "{text}");
        assert!(decode(&[], &text).is_err(), "{text}");
    }
}

#[test]
fn only_the_configured_placeholder_stands_in_any_field() {
    let settings = [LENIENT[0], ("unavailable.value.placeholder", "same")];
    let read = |payload| decode(&settings, &envelope(r#"{"type":"bytes"}"#, payload));
    assert_eq!(read(r#""same""#).unwrap().value(), &Value::from("same"));
    assert_eq!(read(r#""AQ==""#).unwrap().value(), &Value::from(vec![1]));
    assert!(read(r#""__debezium_unavailable_value""#).is_err());
}
