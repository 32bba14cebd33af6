//! Writing under a schema that is registered already.

use converter_core::{Data, Result};

use crate::{AS_JAVA, Pairs, Topic, data, message};

const ROW: &str = r#"{"type":"struct","fields":[{"field":"n","type":"int32"},{"field":"s","type":"string","optional":true}]}"#;

pub(crate) fn write_under(schema: &str, settings: Pairs<'_>, data: &Data) -> Result<String> {
    let latest = [
        ("auto.register.schemas", "false"),
        ("use.latest.version", "true"),
    ];
    let topic = Topic::new(&[&latest, settings].concat());
    topic.register(schema, &[]);
    topic.body(data)
}

#[test]
fn a_schema_that_accepts_all_the_data_passes() {
    for schema in [
        "true",
        r#"{"title":"Other","properties":{"n":{"type":"number"},"s":{"type":["string","null"]}}}"#,
        r##"{"properties":{"n":{"$ref":"#/$defs/n"},"x":{}},"$defs":{"n":{"anyOf":[{"type":"string"},{"type":"integer"}]}}}"##,
    ] {
        assert_eq!(
            write_under(schema, AS_JAVA, &data(ROW, r#"{"n":7}"#)).unwrap(),
            r#"{"n":7,"s":null}"#
        );
    }
}

#[test]
fn as_in_java_one_that_may_refuse_a_value_fails_unless_the_check_is_off() {
    let row = data(ROW, r#"{"n":7}"#);
    for (schema, expected) in [
        (
            r#"{"properties":{"s":{"type":"integer"}}}"#,
            "`type` at `#/properties/s` does not allow the type string",
        ),
        (
            r#"{"properties":{"n":{"maximum":9}}}"#,
            "`maximum` at `#/properties/n` is a constraint that the data's schema lacks",
        ),
        (
            r#"{"properties":{"n":{"enum":[7]}}}"#,
            "`enum` at `#/properties/n` lacks values that the data may have",
        ),
        (
            r#"{"properties":{"x":{"type":"string"}}}"#,
            "`properties` at `#` has `x`, which the data's open object lacks",
        ),
        (
            r#"{"additionalProperties":false}"#,
            "`false` at `#/additionalProperties` allows no value",
        ),
    ] {
        assert_eq!(message(write_under(schema, AS_JAVA, &row)), expected);
        assert!(write_under(schema, &[("latest.compatibility.strict", "false")], &row).is_ok());
    }
}

#[test]
fn closed_data_fits_closed_content_with_further_properties() {
    let schema =
        r#"{"properties":{"n":true,"s":true,"x":{"type":"string"}},"additionalProperties":false}"#;
    assert!(
        write_under(
            schema,
            &[("object.additional.properties", "false")],
            &data(ROW, r#"{"n":7}"#)
        )
        .is_ok()
    );
}

#[test]
fn data_without_a_schema_is_written_only_under_a_registered_one() {
    let number = Data::schemaless(1);
    assert!(Topic::new(&[]).encode(&number).is_err());
    assert!(write_under("true", AS_JAVA, &number).is_err());
    if cfg!(feature = "validation") {
        assert_eq!(
            write_under(r#"{"type":"integer"}"#, &[], &number).unwrap(),
            "1"
        );
        assert!(write_under(r#"{"type":"string"}"#, &[], &number).is_err());
    }
    assert_eq!(
        write_under("true", &[("latest.compatibility.strict", "false")], &number).unwrap(),
        "1"
    );
}

#[test]
fn a_time_is_not_written_under_a_wider_type_with_another_unit() {
    for (ours, theirs) in [
        (
            "org.apache.kafka.connect.data.Date",
            "org.apache.kafka.connect.data.Timestamp",
        ),
        ("io.debezium.time.Time", "io.debezium.time.MicroTime"),
    ] {
        let value = data(&format!(r#"{{"type":"int32","name":"{ours}"}}"#), "19000");
        let schema = format!(r#"{{"type":"integer","title":"{theirs}","connect.type":"int64"}}"#);
        let refusal = message(write_under(&schema, &[], &value));
        assert!(refusal.contains("another unit"), "{refusal}");
    }
}
