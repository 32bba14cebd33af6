//! From Avro to Connect: the schema, and the values.

use converter_core::{Data, Decimal, SchemaBuilder, Value};
use converter_registry::{Reference, SchemaText, SchemaType};

use crate::support::{
    Topic, assert_refused, connect_schema, decode, encode, framed, json, long, record,
};

#[track_caller]
fn assert_schema(avro: &str, settings: &str, expected: SchemaBuilder) {
    assert_eq!(connect_schema(avro, settings), expected.build().unwrap());
}

#[test]
fn javas_four_logical_types_are_connects() {
    assert_schema(
        "{'type':'int','logicalType':'date'}",
        "",
        SchemaBuilder::date(),
    );
    let fixed = "{'type':'fixed','name':'F','size':2,'logicalType':'decimal','scale':1}";
    assert_schema(
        fixed,
        "",
        SchemaBuilder::decimal(1).parameter("connect.fixed.size", "2"),
    );
    assert_eq!(
        *decode(fixed, "", &[0xff, 0xfe]).unwrap().value(),
        Decimal::new(-2, 1).into()
    );
}

#[test]
fn properties_that_start_with_avro_become_parameters() {
    let expected = SchemaBuilder::string()
        .parameter("avro.a", "x")
        .parameter("avro.b", "5");
    assert_schema(
        "{'type':'string','avro.a':'x','other':'y','avro.b':5}",
        "",
        expected,
    );
}

#[test]
fn a_fields_default_counts_unless_it_is_mistyped() {
    let default = |field: &str| {
        let schema = connect_schema(&record(&format!("{{'name':'a',{field}}}")), "");
        schema.field("a").unwrap().schema().default_value().cloned()
    };
    assert_eq!(
        default("'type':{'type':'int','connect.default':1},'default':5"),
        Some(5.into())
    );
    assert_eq!(
        default("'type':{'type':'int','connect.default':1},'default':'x'"),
        Some(1.into())
    );
    assert_eq!(default("'type':['int','null'],'default':5"), Some(5.into()));
    let first_field = Value::Struct(vec![5.into(), Value::Null]);
    assert_eq!(
        default("'type':['int','string'],'default':5"),
        Some(first_field)
    );
}

#[test]
fn a_unions_value_goes_to_the_field_of_its_branch() {
    let union = "['bytes','null',{'type':'fixed','name':'a.F','size':1}]";
    for (settings, field) in [
        ("", "F"),
        ("enhanced.avro.schema.support=true", "a.F"),
        ("generalized.sum.type.support=true", "connect_union_field_2"),
    ] {
        let data = decode(union, settings, &[4, 7]).unwrap();
        assert_eq!(data.field(field).unwrap().as_bytes().unwrap(), [7]);
        assert!(decode(union, settings, &[2]).unwrap().is_null());
    }
}

#[test]
fn blocks_may_be_many_and_have_sizes_and_varints_may_be_padded() {
    let bytes = [1, 2, 2, 4, 0x84, 0x80, 0, 6, 0];
    let data = decode("{'type':'array','items':'int'}", "", &bytes).unwrap();
    assert_eq!(
        *data.value(),
        Value::Array(vec![1.into(), 2.into(), 3.into()])
    );
}

#[test]
fn bytes_that_java_would_misread_are_refused() {
    assert_refused(
        decode("{'type':'int','connect.type':'int8'}", "", &long(128)),
        "beyond its range",
    );
    assert_refused(decode("'int'", "", &long(1 << 31)), "at most 32 bits");
    assert_refused(
        decode("'long'", "", &[&[0xff; 9][..], &[2]].concat()),
        "at most 64 bits",
    );
    assert_refused(decode("'boolean'", "", &[2]), "other than 0 and 1");
    assert_refused(decode("'string'", "", &[2, 0xff]), "UTF-8");
    assert_refused(decode("['null','int']", "", &[4]), "one of 2 branches");
    assert_refused(decode("'int'", "", &[2, 0]), "avro.fail.on.trailing.data");
    let lenient = decode("'int'", "avro.fail.on.trailing.data=false", &[2, 0]);
    assert_eq!(*lenient.unwrap().value(), 1.into());
}

#[test]
fn invalid_schemas_say_what_is_wrong() {
    assert_refused(decode("{", "", &[]), "not JSON");
    assert_refused(
        decode(&record("{'name':'a','type':'Gone'}"), "", &[]),
        "`Gone` is not defined",
    );
    let twice = "{'type':'fixed','name':'F','size':1}";
    assert_refused(
        decode(&format!("['F',{twice},{twice}]"), "", &[]),
        "defined twice",
    );
    assert_refused(decode("'int' /* open", "", &[]), "not JSON");
    assert_refused(decode("['int','int']", "", &[]), "two branches");
}

#[test]
fn a_schema_may_have_comments() {
    let text = "/** é **/ {'type':'int', // why\n 'connect.doc':'http://a/*b*/'} // end";
    assert_schema(text, "", SchemaBuilder::int32().doc("http://a/*b*/"));
}

#[test]
fn a_type_may_be_used_before_its_definition() {
    let inner = "{'type':'record','name':'a.Inner','fields':[{'name':'e','type':'E'},\
        {'name':'f','type':{'type':'enum','name':'E','symbols':['X','Y']}}]}";
    let of = |first: &str, second: &str| {
        record(&format!(
            "{{'name':'a','type':{first}}},{{'name':'b','type':['null',{second}]}}"
        ))
    };
    let read = decode(&of("'a.Inner'", inner), "", &[2, 0, 0]).unwrap();
    assert_eq!(
        read,
        decode(&of(inner, "'a.Inner'"), "", &[2, 0, 0]).unwrap()
    );
    assert_eq!(
        read.field("a")
            .unwrap()
            .field("e")
            .unwrap()
            .as_str()
            .unwrap(),
        "Y"
    );
}

#[test]
fn null_outside_a_union_is_read_and_written_again() {
    let text =
        record("{'name':'a','type':'null'},{'name':'b','type':{'type':'map','values':'null'}}");
    let bytes = [2, 2, b'k', 0];
    let data = decode(&text, "", &bytes).unwrap();
    assert!(data.field("a").unwrap().is_null());
    assert!(data.field("b").unwrap().field("k").unwrap().is_null());
    assert_eq!(encode(&data, "").unwrap(), bytes);

    let null = connect_schema("'null'", "");
    assert_refused(encode(&Data::new(&null, "x").unwrap(), ""), "expected null");
}

#[test]
fn the_subjects_version_labels_the_top() {
    let topic = Topic::new(&["'int'", "'long'", "['null','long']"]);
    let version = |id, body: &[u8]| {
        topic
            .read(&framed(id, body), "")
            .unwrap()
            .schema()
            .unwrap()
            .version()
    };
    assert_eq!(
        (version(1, &[0]), version(2, &[0]), version(3, &[2, 0])),
        (Some(1), Some(2), None)
    );
}

#[test]
fn references_are_as_if_written_in_place() {
    let (topic, avro) = (Topic::new(&[]), |text: &str| {
        SchemaText::new(SchemaType::Avro, json(text))
    });
    topic.register(
        "state",
        &avro("{'type':'enum','name':'a.State','symbols':['OFF','ON']}"),
    );
    let lamp = avro("{'type':'record','name':'a.Lamp','fields':[{'name':'state','type':'State'}]}");
    topic.register(
        "lamp",
        &lamp.with_reference(Reference::new("a.State", "state", 1)),
    );
    let room = avro(&record("{'name':'lamp','type':'a.Lamp'}"));
    topic.register(
        "t-value",
        &room.with_reference(Reference::new("a.Lamp", "lamp", 1)),
    );

    let room = topic.read(&framed(3, &[2]), "").unwrap();
    assert_eq!(
        room.field("lamp")
            .unwrap()
            .field("state")
            .unwrap()
            .as_str()
            .unwrap(),
        "ON"
    );
}
