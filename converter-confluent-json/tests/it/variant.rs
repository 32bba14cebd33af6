use converter_core::{Data, Result, Value};

use crate::{AS_JAVA, Topic, message, read, rewritten};

fn write(metadata: &[u8], value: &[u8]) -> Result<String> {
    let (schema, _) = read(&[], "true", "1")?.into_parts();
    Topic::new(&[]).body(&Data::from_parts(
        schema,
        Value::Struct(vec![metadata.into(), value.into()]),
    ))
}

#[test]
fn a_variant_has_parquets_bytes() {
    let metadata = b"\x01\x02\x00\x01\x02ba";
    let value = b"\x02\x02\x01\x00\x00\x05\x0b\x03\x01\x00\x01\x04\x20\x02\x96\0\0\0";
    let data = read(&[], "{}", r#"{"b":1.50,"a":[true]}"#).unwrap();
    assert_eq!(
        data.value(),
        &Value::Struct(vec![metadata[..].into(), value[..].into()])
    );
}

#[test]
fn any_json_survives_with_its_members_sorted() {
    let many = (1000..1300)
        .map(|n| format!(r#""{n}":[{n}]"#))
        .collect::<Vec<_>>()
        .join(",");
    for same in [
        "null".to_owned(),
        "[-2147483649,123456789012345678901234567890,0.1234567890123,1.0E300]".to_owned(),
        format!(r#"["{}","{}"]"#, "é".repeat(32), "x".repeat(70_000)),
        format!("[{}]", ["false"; 256].join(",")),
        format!("{{{many}}}"),
    ] {
        assert_eq!(rewritten(&[], "{}", &same), same);
    }
    assert_eq!(
        rewritten(AS_JAVA, "{}", r#"{"b":0,"a":1e3,"b":2}"#),
        r#"{"a":1000,"b":2}"#
    );
}

#[test]
fn a_number_that_would_be_rounded_is_refused() {
    let error = message(read(&[], "{}", &"7".repeat(39)));
    assert_eq!(
        error,
        "a Variant cannot hold a number of more than 38 digits"
    );
}

#[test]
fn types_that_json_lacks_are_written_as_text() {
    for (value, expected) in [
        (&b"\x0c\xf9"[..], "-7"),
        (b"\x38\0\0\xc0\x3f", "1.5"),
        (b"\x2c\x38\x4a\0\0", r#""2022-01-08""#),
        (
            b"\x30\x01\0\0\0\0\0\0\0",
            r#""1970-01-01T00:00:00.000001Z""#,
        ),
        (b"\x3c\x01\0\0\0\x01", r#""AQ==""#),
        (
            b"\x50\0\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f",
            r#""00010203-0405-0607-0809-0a0b0c0d0e0f""#,
        ),
    ] {
        assert_eq!(write(b"\x01\0\0", value).unwrap(), expected);
    }
}

#[test]
fn bad_bytes_are_refused() {
    // Both items of each array are the next array.
    let doubling = [&b"\x03\x02\0\0\0".repeat(100)[..], b"\0"].concat();
    for value in [
        &b""[..],
        b"\x14\x01",
        b"\x13\xff\xff\xff\xff",
        b"\x02\x01\x05\0\x01\0",
        b"\xfc",
        &doubling,
    ] {
        assert!(write(b"\x01\0\0", value).is_err(), "{value:?}");
    }
    assert_eq!(
        message(write(b"\x02\0\0", b"\0")),
        "the Variant has the version 2, not 1"
    );
}
