use converter_core::{Converter, Decimal, Value};

use crate::{AS_JAVA, OPTIONAL, Topic, message, outline_of, read, rewritten};

#[test]
fn schemas_that_people_wrote_get_their_connect_type() {
    for (schema, payload, expected) in [
        (r#"{"type":"integer","connect.type":"int16"}"#, "1", "int16"),
        (r#"{"minimum":1}"#, "1", "float64"),
        (
            r#"{"type":["null","integer"],"connect.type":"int8"}"#,
            "1",
            "int64?",
        ),
        (
            r#"{"anyOf":[{"type":"string"},{"type":"null"},{"type":"boolean"}]}"#,
            "null",
            "(string|boolean)?",
        ),
        (
            r#"{"allOf":[{"minimum":0},{"type":"integer"}]}"#,
            "1",
            "int64",
        ),
        (r#"{"enum":["a",1]}"#, r#""a""#, "string"),
        (r#"{"enum":[1,2]}"#, "1", "int64"),
        (r#"{"const":true}"#, "true", "boolean"),
        (
            r#"{"$schema":"http://json-schema.org/draft-04/schema#","const":1}"#,
            "1",
            "any",
        ),
        (r#"{"type":"array"}"#, "[]", "[any]"),
        (r#"{"type":"object"}"#, "{}", "<string,any>"),
        (
            r#"{"additionalProperties":{"type":"number"}}"#,
            "{}",
            "<string,float64>",
        ),
        (
            r#"{"type":"object","additionalProperties":false}"#,
            "{}",
            "{}",
        ),
        (
            r#"{"properties":{"id":true,"note":true}}"#,
            "{}",
            "{note:any,id:any}",
        ),
        (
            r#"{"properties":{"a":{"connect.index":7},"b":{"connect.index":0}}}"#,
            "{}",
            "{b:any,a:any}",
        ),
        (
            r#"{"allOf":[{"properties":{"z":true}},{"properties":{"a":true,"z":{"type":"string"}}}]}"#,
            "{}",
            "{z:string,a:any}",
        ),
        (
            r#"{"properties":{"c":true},"if":true,"then":{"properties":{"a":true,"c":false}}}"#,
            "{}",
            "{c:any,a:any?}",
        ),
    ] {
        assert_eq!(
            outline_of(&read(AS_JAVA, schema, payload).unwrap()),
            expected,
            "{schema}"
        );
    }
}

#[test]
fn a_schema_without_a_connect_type_names_the_keyword_and_its_place() {
    for (property, expected) in [
        (
            r#"{"type":"date"}"#,
            "`type` at `#/properties/a~1b` has the unknown name `date`",
        ),
        (
            r#"{"oneOf":{}}"#,
            "`oneOf` at `#/properties/a~1b` must be an array",
        ),
        ("1", "`a number` at `#/properties/a~1b` is no schema"),
    ] {
        let schema = format!(r#"{{"properties":{{"a/b":{property}}}}}"#);
        assert_eq!(message(read(&[], &schema, "{}")), expected);
    }
}

#[test]
fn labels_and_the_registrys_version_reach_the_schema() {
    let schema = r#"{"type":"number","title":"org.apache.kafka.connect.data.Decimal","description":"D",
        "connect.type":"bytes","connect.parameters":{"scale":"2"},"default":1.5,
        "__dt_original_type_info":{"original_type":"pg:money"}}"#;
    let (schema, value) = read(&[], schema, "null").unwrap().into_parts();
    let schema = schema.unwrap();
    assert_eq!((schema.doc(), schema.version()), (Some("D"), Some(1)));
    assert_eq!(
        schema.parameter("__dt_original_type_info"),
        Some(r#"{"original_type":"pg:money"}"#)
    );
    assert_eq!(value, Value::Decimal(Decimal::new(150, 2)));
}

#[test]
fn a_property_may_be_missing_only_from_an_outermost_struct_unless_it_is_optional() {
    let schema = r#"{"properties":{"p":{"properties":{"n":{"type":"integer"}}}}}"#;
    let as_java = &[("use.optional.for.nonrequired", "false")];
    assert_eq!(rewritten(as_java, schema, "{}"), "{}");
    let error = read(as_java, schema, r#"{"p":{}}"#).unwrap_err();
    assert_eq!(error.path().as_deref(), Some("p.n"));
    assert!(
        error
            .help()
            .unwrap()
            .contains("use.optional.for.nonrequired")
    );
    for settings in [&[], OPTIONAL] {
        assert_eq!(
            rewritten(settings, schema, r#"{"p":{}}"#),
            r#"{"p":{"n":null}}"#
        );
    }
}

#[test]
fn an_explicit_null_can_be_kept_from_the_default() {
    let schema =
        r#"{"properties":{"f":{"oneOf":[{"type":"null"},{"type":"string","default":"d"}]}}}"#;
    let field = |is_kept, payload| {
        let data = read(
            &[("ignore.default.for.nullables", is_kept)],
            schema,
            payload,
        )
        .unwrap();
        data.field("f").unwrap().value().clone()
    };
    assert_eq!(field("false", r#"{"f":null}"#), "d".into());
    assert_eq!(field("true", r#"{"f":null}"#), Value::Null);
    assert_eq!(field("true", "{}"), "d".into());
}

#[test]
fn an_objects_default_is_filled_from_those_of_its_properties() {
    let schema = r#"{"properties":{"n":{"type":"integer","default":1}},"default":{}}"#;
    assert_eq!(
        read(AS_JAVA, schema, "null").unwrap().value(),
        &Value::Struct(vec![Value::Int64(1)])
    );
}

#[test]
fn numbers_follow_confluents_syntax() {
    assert_eq!(
        rewritten(AS_JAVA, r#"{"type":"number"}"#, "-Infinity"),
        r#""-Infinity""#
    );
    assert!(read(&[], r#"{"type":"integer"}"#, "007").is_err());
    assert!(read(&[], r#"{"type":"integer"}"#, "NaN").is_err());
}

#[test]
fn transferias_overflows_are_read_on_request() {
    let schema = r#"{"type":"integer","connect.type":"int8"}"#;
    assert!(read(&[], schema, "255").is_err());
    assert_eq!(
        read(&[("dt.lenient.reading", "true")], schema, "255")
            .unwrap()
            .value(),
        &Value::Int8(-1)
    );
}

#[test]
fn a_batch_is_split_before_each_prefix() {
    let converter = Topic::new(&[]).converter;
    let split = |bytes: &'static [u8]| converter.split(bytes);
    assert_eq!(
        split(b"\0\0\0\x01\0{}\0\0\0\0\x021"),
        (&b"\0\0\0\x01\0{}"[..], &b"\0\0\0\0\x021"[..])
    );
    for whole in [&b"\0\0\0\0\x01{}"[..], b"\0\0", b"", b"\x01guid\0\0\0"] {
        assert_eq!(split(whole), (whole, &[][..]));
    }
}
