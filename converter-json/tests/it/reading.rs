use converter_core::{Decimal, Value};

use crate::{AS_JAVA, BARE, DECIMAL, decode, envelope, problem, respelled};

const ROW: &str = r#"{"type":"struct","name":"Row","fields":[
    {"field":"id","type":"int16"},
    {"field":"a_name_that_is_longer_than_32_bytes","type":"string","optional":true},
    {"field":"qty","type":"int8","default":5}]}"#;

#[test]
fn members_may_come_in_any_order_and_spelling() {
    let expected = r#"{"id":1,"a_name_that_is_longer_than_32_bytes":"x","qty":2}"#;
    for payload in [
        expected,
        r#"{"qty":2,"a_name_that_is_longer_than_32_bytes":"x","id":1}"#,
        r#"{"id":1,"qty":2,"a_name_that_is_longer_than_32_bytes":"x"}"#,
        r#"{ "\u0069d" : 1 , "a_name_that_is_longer_than_32_bytes" : "x" , "qty" : 2 }"#,
    ] {
        assert_eq!(respelled(&[], ROW, payload), expected, "{payload}");
    }
    let lossy = r#"{"id":9,"a_name_that_is_longer_than_32_bytes":"x","qty":2,"idx":[{}],"id":1}"#;
    assert_eq!(respelled(AS_JAVA, ROW, lossy), expected);
}

#[test]
fn a_missing_member_is_null_or_the_default() {
    let row = |settings| decode(settings, &envelope(ROW, r#"{"id":1}"#));
    let values = vec![Value::Int16(1), Value::Null, Value::Int8(5)];
    assert_eq!(row(&[]).unwrap().value(), &Value::Struct(values));
    assert_eq!(
        problem(row(&[("replace.null.with.default", "false")])),
        "field `qty`: expected an int8, but the member is missing"
    );
}

#[test]
fn values_are_respelled_as_java_does() {
    for (schema, payload, expected) in [
        (r#"{"type":"int32"}"#, "007", "7"),
        (r#"{"type":"int32"}"#, "3e4", "30000"),
        (
            r#"{"type":"int64"}"#,
            "-9223372036854775808",
            "-9223372036854775808",
        ),
        (
            r#"{"type":"int64"}"#,
            "9007199254740993.0",
            "9007199254740993",
        ),
        (r#"{"type":"double"}"#, "-0.0", "0.0"),
        (r#"{"type":"double"}"#, "1e7", "1.0E7"),
        (
            r#"{"type":"float"}"#,
            "1.00000017881393432617187499",
            "1.0000001",
        ),
        (r#"{"type":"float"}"#, r#""-Infinity""#, r#""-Infinity""#),
        (r#"{"type":"bytes"}"#, r#""AQID BAU=""#, r#""AQIDBAU=""#),
        (
            r#"{"type":"string"}"#,
            r#""\/\u001f🚢\u00e9""#,
            r#""/\u001F\uD83D\uDEA2é""#,
        ),
        (DECIMAL, "12.34", r#""BNI=""#),
        (
            "null",
            r#"{"a":1,"b":[2.50,null],"a":true}"#,
            r#"{"a":true,"b":[2.5,null]}"#,
        ),
    ] {
        assert_eq!(respelled(AS_JAVA, schema, payload), expected, "{payload}");
    }
}

#[test]
fn a_decimal_of_any_length_keeps_its_digits() {
    let digits = "-123456789012345678901234567890123456789012345678901234567890123456789.01";
    let read = decode(&[], &envelope(DECIMAL, &respelled(&[], DECIMAL, digits))).unwrap();
    assert_eq!(
        read.value(),
        &Value::Decimal(digits.parse::<Decimal>().unwrap())
    );
}

#[test]
fn what_java_would_corrupt_is_refused_under_any_setting() {
    let time = r#"{"type":"int32","name":"org.apache.kafka.connect.data.Time"}"#;
    let pairs = r#"{"type":"map","keys":{"type":"int8"},"values":{"type":"int8"}}"#;
    for (schema, payload, expected) in [
        (
            r#"{"type":"int8"}"#,
            "128",
            "expected an int8, found a number outside its range",
        ),
        (
            r#"{"type":"int32"}"#,
            "1.5",
            "expected an int32, found a number with a fraction",
        ),
        (
            r#"{"type":"int32"}"#,
            r#""1""#,
            "expected an int32, found a string",
        ),
        (
            r#"{"type":"float"}"#,
            "1e39",
            "expected a float32, found a number outside its range",
        ),
        (
            r#"{"type":"boolean"}"#,
            "null",
            "expected a boolean, found null",
        ),
        (
            time,
            "86400001",
            "expected a Time, found a number outside its range",
        ),
        (
            pairs,
            "[[1]]",
            "field `[0]`: a map's entry must be a list of its key and its value",
        ),
        (
            "null",
            "9223372036854775808",
            "expected an int64, found a number outside its range",
        ),
    ] {
        assert_eq!(
            problem(decode(AS_JAVA, &envelope(schema, payload))),
            expected
        );
    }
}

#[test]
fn an_error_keeps_the_record_out_of_its_text() {
    let error = decode(&[], &envelope(ROW, r#"{"id":"secret"}"#)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "field `id`: expected an int16, found a string"
    );
    assert_eq!(error.content(), Some(r#""secret""#));
}

#[test]
fn nothing_is_a_tombstone_only_without_an_envelope() {
    for text in ["", " \n", "null"] {
        assert_eq!(decode(BARE, text).unwrap(), converter_core::Data::NULL);
        assert!(decode(&[], text).is_err());
    }
}
