//! What `consume` finds by itself and how it prints it, and `produce -H`.

use serde_json::{Value, json};

use super::{FOLDER, Kafka};
use crate::support::{TOTAL, json_lines, order};

impl Kafka {
    /// Each message is a key and a value as a dump has them.
    fn load(&self, messages: &[[Value; 2]]) {
        let line = |[key, value]: &[Value; 2]| {
            json!({"topic": "t", "key": key, "value": value}).to_string() + "\n"
        };
        let dump = String::from_iter(messages.iter().map(line));
        self.run("produce --from bytes --to bytes", dump).ok();
    }

    fn consume(&self, arguments: &str) -> crate::support::Outcome {
        self.run(&format!("consume -t t -e {FOLDER} {arguments}"), "")
    }
}

fn bytes(bytes: &[u8]) -> Value {
    let mut text = Vec::new();
    kconv::text::base64::append(&mut text, bytes);
    json!({"base64": String::from_utf8(text).unwrap()})
}

fn sides(output: &str) -> Vec<[Value; 2]> {
    let lines = json_lines(output).into_iter();
    Vec::from_iter(lines.map(|it| [it["key"].clone(), it["value"].clone()]))
}

#[test]
fn each_message_is_read_in_its_own_format_with_its_key() {
    let kafka = Kafka::new();
    let envelope = order(1, TOTAL);
    let line = json!({"topic": "t", "key": envelope, "value": envelope}).to_string();
    let in_header = "--to-set key.converter.key.schema.id.serializer=io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer \
        --to-set value.converter.value.schema.id.serializer=io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";
    let formats = [
        ("avro", ""),
        ("protobuf", ""),
        ("json-schema", ""),
        ("json", ""),
        ("avro", in_header),
        ("protobuf", in_header),
    ];
    for (number, (format, more)) in formats.into_iter().enumerate() {
        // Each format has subjects of its own.
        let convert = format!(
            "convert --from json --from-set key.converter=Json --to {format} --output-format messages {more}"
        );
        let line = line.replace(r#""topic":"t""#, &format!(r#""topic":"t{number}""#));
        let dump = kafka.sandbox.run(&convert, line).ok();
        kafka.run("produce -t t --from bytes --to bytes", dump).ok();
    }
    let output = kafka.consume("-J").ok();
    assert!(!output.contains("schema_id"), "{output}");
    assert_eq!(sides(&output).len(), formats.len());
    for side in sides(&output).concat() {
        assert_eq!(side, json!({"id": 1, "total": 12.34}));
    }
}

#[test]
fn text_numbers_and_bytes_are_never_taken_for_something_else() {
    let kafka = Kafka::new();
    let unchanged = [
        json!("007"),
        json!("null"),
        json!("\"quoted\""),
        json!("[007]"),
        json!("[INFO] ok [1]"),
        json!("{\"a\":1} and more"),
        json!("{\"a\":1,\"a\":2}"),
        json!(""),
        Value::Null,
        bytes(&17_i32.to_be_bytes()),
        bytes(&17_i64.to_be_bytes()),
        bytes(b"\xff\x00"),
    ];
    let messages = unchanged.map(|it| [it.clone(), it]);
    kafka.load(&messages);
    let outcome = kafka.consume("-J");
    assert_eq!(sides(outcome.text()), messages);
    assert!(
        outcome
            .failed(0)
            .contains("key.converter=org.apache.kafka.connect.converters.IntegerConverter")
    );

    let exact = r#"{"b":12345678901234567.89,"a":[9007199254740993]}"#;
    kafka.load(&[[bytes(&17_i64.to_be_bytes()), json!(exact)]]);
    let last = kafka.consume(r"-o -1 --from-set key.converter=Long -f %k=%s");
    assert_eq!(last.ok(), format!("17={exact}"));
}

#[test]
fn an_unknown_id_is_bytes_in_a_key_and_an_error_in_a_value() {
    let kafka = Kafka::new();
    let register = "convert --from json --to avro";
    kafka.sandbox.run(register, order(1, TOTAL)).ok();
    let unknown = bytes(b"\0\0\0\0\x09 and a hash");
    kafka.load(&[[unknown.clone(), json!("a")], [json!("k"), unknown.clone()]]);
    let outcome = kafka.consume("-J");
    assert_eq!(sides(outcome.text()), [[unknown, json!("a")]]);
    let errors = outcome.failed(1);
    assert!(
        errors.contains("warning: a key in `t` is read as bytes"),
        "{errors}"
    );
    assert!(
        errors.contains("value at t/0@1") && errors.contains("no schema with the id 9"),
        "{errors}"
    );
    let errors = kafka.run("consume -t t -e", "").failed(1);
    assert!(
        errors.contains("--registry URL") && !errors.contains("a key"),
        "{errors}"
    );
}

#[test]
fn eight_bytes_have_a_schema_only_if_their_topics_subject_has_it() {
    let kafka = Kafka::new();
    let to_avro = |topic| {
        let line = json!({"topic": topic, "key": "ab", "value": "ab"}).to_string();
        let convert = "convert --input-format messages --from string --to avro --from-set key.converter=String --to-set key.converter=Avro \
            --to-set key.converter.connect.meta.data=false";
        kafka.sandbox.run(convert, line).ok()
    };
    // A union's index, a length and one letter.
    let dump = to_avro("other");
    let id = kconv::text::base64::decode(
        json_lines(&dump)[0]["key"]["base64"]
            .as_str()
            .unwrap()
            .as_bytes(),
    );
    let eight = bytes(&[&id.unwrap()[..5], b"\x02\x02a"].concat());
    kafka.load(&[[eight.clone(), Value::Null], [Value::Null, eight.clone()]]);
    let outcome = kafka.consume("-J");
    assert_eq!(sides(outcome.text()), [[eight, Value::Null]]);
    assert!(outcome.failed(1).contains("it may be an int64"));

    to_avro("t");
    let expected = [[json!("a"), Value::Null], [Value::Null, json!("a")]];
    assert_eq!(sides(&kafka.consume("-J").ok()), expected);
}

#[test]
fn commands_that_name_their_formats_print_as_they_did() {
    let kafka = Kafka::new();
    kafka.load(&[[json!(r#"{"k": 1}"#), json!(r#"{"v": 2}"#)]]);
    let kept = [[json!(r#"{"k": 1}"#), json!(r#"{"v":2}"#)]];
    for layout in ["--output-format messages", "-J --to plain-json"] {
        let output = kafka.consume(&format!("--from plain-json {layout}")).ok();
        assert_eq!(sides(&output), kept, "{layout}");
    }
    assert_eq!(
        kafka.consume("--from plain-json -K =").ok(),
        "{\"k\": 1}={\"v\":2}\n"
    );
    let nested = kafka.consume("--from plain-json -J").ok();
    assert_eq!(sides(&nested), [[json!({"k": 1}), json!({"v": 2})]]);
}

/// The expected texts are what kcat 1.7.1 prints.
#[test]
fn format_strings_and_headers_are_kcats() {
    let kafka = Kafka::new();
    let dump = r#"{"topic":"t","timestamp":17,"key":"k","value":"v"}
        {"topic":"t","timestamp":18,"key":null,"value":null,"headers":[["own","0"]]}"#;
    let produce = "produce --from bytes --to bytes -H a=1 -H b -H c= -H d=x=y";
    kafka.run(produce, dump).ok();
    assert_eq!(
        kafka.consume(r"-f %t|%p|%o|%k|%K|%s|%S|%h|%T\n").ok(),
        "t|0|0|k|1|v|1|a=1,b=NULL,c=,d=x=y|17\nt|0|1||-1||-1|own=0,a=1,b=NULL,c=,d=x=y|18\n"
    );
    assert_eq!(
        kafka.consume(r"-f %%\\\x4a\x065\t%R").bytes(),
        b"%\\Je\t\0\0\0\x01%\\Je\t\xff\xff\xff\xff"
    );
    for template in ["a%", "%z", r"a\", r"\xzz", r"\0"] {
        let errors = kafka.consume(&format!("-f {template}")).failed(2);
        assert!(errors.contains("has no meaning"), "{errors}");
    }
    kafka
        .run("produce --from bytes --to bytes -H =1", dump)
        .failed(2);
}
