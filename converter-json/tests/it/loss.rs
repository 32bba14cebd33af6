//! With default settings a value is kept or refused, and `allow.loss` gives Java's result.

use converter_core::Result;

use crate::{AS_JAVA, BARE, DECIMAL, Pairs, decode, encode, envelope, problem, respelled};

const ROW: &str =
    r#"{"type":"struct","fields":[{"field":"s","type":"string","optional":true,"default":"new"}]}"#;

fn converted(settings: Pairs<'_>, schema: &str, payload: &str) -> Result<String> {
    encode(
        &[BARE, settings].concat(),
        &decode(settings, &envelope(schema, payload))?,
    )
}

fn array_of(items: &str) -> String {
    format!(r#"{{"type":"array","items":{items}}}"#)
}

#[test]
fn a_default_fills_only_what_is_absent_or_required() {
    let rows = array_of(ROW);
    let payload = r#"[{"s":null},{}]"#;
    assert_eq!(
        converted(&[], &rows, payload).unwrap(),
        r#"[{"s":null},{"s":"new"}]"#
    );
    assert_eq!(
        converted(&[("allow.loss", "null")], &rows, payload).unwrap(),
        r#"[{"s":"new"},{"s":"new"}]"#
    );
    assert_eq!(
        respelled(&[], r#"{"type":"int8","default":5}"#, "null"),
        "5"
    );
}

#[test]
fn a_refusal_names_its_field_and_the_kind_that_gives_javas_result() {
    let (rows, doubles) = (array_of(ROW), array_of(r#"{"type":"double"}"#));
    let pairs = r#"{"type":"map","keys":{"type":"int8"},"values":{"type":"int8"}}"#;
    for (schema, payload, path, kind, javas) in [
        (
            &*rows,
            r#"[{"s":"a","t":1}]"#,
            "[0].t",
            "undeclared",
            r#"[{"s":"a"}]"#,
        ),
        (
            &rows,
            r#"[{"s":"a","s":"b"}]"#,
            "[0].s",
            "guess",
            r#"[{"s":"b"}]"#,
        ),
        (
            "null",
            r#"{"m":{"k":1,"k":2}}"#,
            "m.k",
            "guess",
            r#"{"m":{"k":2}}"#,
        ),
        (
            &array_of(pairs),
            "[[[1,1],[1,2]]]",
            "[0]",
            "guess",
            "[[[1,2]]]",
        ),
        (
            &doubles,
            "[9007199254740993]",
            "[0]",
            "precision",
            "[9.007199254740992E15]",
        ),
        (&doubles, "[0.5,1e-400]", "[1]", "precision", "[0.5,0.0]"),
        (
            &array_of(r#"{"type":"float"}"#),
            "[16777217]",
            "[0]",
            "precision",
            "[1.6777216E7]",
        ),
    ] {
        let error = converted(&[], schema, payload).unwrap_err();
        assert_eq!(error.path().as_deref(), Some(path), "{payload}");
        assert!(
            error
                .help()
                .unwrap()
                .contains(&format!("allow.loss={kind}")),
            "{error}"
        );
        assert_eq!(
            converted(&[("allow.loss", kind)], schema, payload).unwrap(),
            javas
        );
    }
}

#[test]
fn a_number_without_a_schema_keeps_its_digits() {
    let numbers =
        "[12345678901234567.89,169299987.35345112,18446744073709551616,1E+400,1E-400,-0.0,0.1]";
    assert_eq!(respelled(&[], "null", numbers), numbers);
    assert_eq!(
        respelled(
            &[("allow.loss", "precision")],
            "null",
            "12345678901234567.89"
        ),
        "1.2345678901234568E16"
    );
}

#[test]
fn a_float_that_was_printed_with_more_digits_is_no_loss() {
    assert_eq!(
        respelled(&[], r#"{"type":"double"}"#, "0.10000000000000001"),
        "0.1"
    );
    assert_eq!(
        respelled(&[], r#"{"type":"float"}"#, "0.10000000149011612"),
        "0.1"
    );
}

#[test]
fn a_decimal_takes_its_schemas_scale_if_that_keeps_its_value() {
    for digits in ["1.5", "1.50", "1.500"] {
        assert_eq!(respelled(&[], DECIMAL, digits), r#""AJY=""#);
    }
    for digits in ["1.505", "1e1000"] {
        assert!(converted(&[], DECIMAL, digits).is_err(), "{digits}");
    }
    assert!(converted(AS_JAVA, DECIMAL, "1.5").is_err());
}

#[test]
fn flinks_undeclared_op_and_source_are_kept() {
    let row = |name| format!(r#"{{"field":"{name}","type":"int8","optional":true}}"#);
    let schema = format!(
        r#"{{"type":"struct","fields":[{},{}]}}"#,
        row("before"),
        row("after")
    );
    let payload = r#"{"before":null,"after":1,"op":"c","source":{"table":"t"}}"#;
    assert_eq!(respelled(&[], &schema, payload), payload);
    assert_eq!(
        respelled(AS_JAVA, &schema, payload),
        r#"{"before":null,"after":1}"#
    );
}

#[test]
fn the_values_of_a_message_are_counted() {
    let limit = &[("limits.values", "100")];
    for (schema, item) in [("null", "0"), (&array_of(ROW), "{}")] {
        let list = |items| format!("[{}]", vec![item; items].join(","));
        assert!(converted(limit, schema, &list(50)).is_ok());
        let problem = problem(converted(limit, schema, &list(101)));
        assert!(
            problem.ends_with("more than 100 values in one message"),
            "{problem}"
        );
    }
}
