use converter_core::infer::Inference;
use converter_core::{Limits, LogicalType, Result, Schema, Value};

use crate::support::{complaint, nested};

fn value(json: &str) -> Value {
    serde_json::from_str::<serde_json::Value>(json)
        .unwrap()
        .into()
}

fn infer(samples: &[&str]) -> Result<Schema> {
    let mut inference = Inference::new(Limits::default());
    samples
        .iter()
        .try_for_each(|sample| inference.add(&value(sample)))?;
    inference.schema()
}

#[test]
fn the_schema_fits_all_samples() {
    let cases: [(&[&str], &str); 6] = [
        (
            &[r#"{"b":1,"c":true}"#, r#"{"a":"x","b":2}"#],
            "struct {b: int64, c: boolean?, a: string?}",
        ),
        (&["1", "2.5", "null"], "float64?"),
        (
            &[r#"{"a":null,"b":[]}"#],
            "struct {a: string?, b: array<string?>}",
        ),
        (
            &["[]", r#"[{"a":1},{"a":2,"b":{}}]"#],
            "array<struct {a: int64, b: struct? {}}>",
        ),
        (
            &[r#"{"a":null}"#, r#"{"a":{"b":1}}"#],
            "struct {a: struct? {b: int64}}",
        ),
        (&["[[1],[null,0.5]]"], "array<array<float64?>>"),
    ];
    for (samples, expected) in cases {
        assert_eq!(format!("{:?}", infer(samples).unwrap()), expected);
    }
}

#[test]
fn numbers_that_no_float_holds_together_are_decimals() {
    for samples in [
        &["9007199254740993", "0.25"][..],
        &["0.25", "1", "9007199254740993", "0.5"],
    ] {
        let inferred = infer(samples).unwrap().logical_type();
        assert_eq!(inferred, Some(LogicalType::Decimal { scale: 2 }));
    }
}

#[test]
fn what_no_type_holds_is_an_error_with_its_path() {
    assert_eq!(
        complaint(infer(&[r#"{"a":[{"b":1},{"b":"x"}]}"#])),
        "field `a[1].b`: no one type holds all its values: found an int64, and later a string"
    );
    assert!(complaint(infer(&[r#"{"":1}"#])).contains("no name"));
    assert!(complaint(infer(&["null"])).contains("no value but null"));
    assert_eq!(
        complaint(Inference::default().add(&nested(1).1)),
        "field `[0]`: expected a JSON value, found an int8"
    );
    assert!(
        complaint(Inference::default().add(&nested(129).1))
            .ends_with("more than 128 levels of nesting")
    );
}
