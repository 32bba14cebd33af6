//! Transferia's batches of JSON Schema values: joined on request, and split unasked.

use kconv::{Blocking, ErrorKind, Format, Message, MessageBuffer, Params, Pipeline, Side};

use crate::support::Sandbox;

/// A value of one digit takes this many bytes: the prefix and `{"n":1}`.
const VALUE_SIZE: usize = 12;

fn row(table: &str, n: &str) -> String {
    let schema = format!(
        r#"{{"type":"struct","name":"{table}","fields":[{{"field":"n","type":"int64"}}]}}"#
    );
    format!(r#"{{"schema":{schema},"payload":{{"n":{n}}}}}"#)
}

fn message(table: &str, n: &str) -> Message<'static> {
    Message::new("t")
        .with_key(row("Key", "0").into_bytes())
        .with_value(row(table, n).into_bytes())
}

/// JSON Schema on both sides of a message, with a registry that the tests do not share.
fn json_schema(scope: &str) -> Params {
    let url = format!("mock://batches-{scope}");
    Params::from_iter([
        ("key.converter", Format::JsonSchema.class()),
        ("key.converter.schema.registry.url", &url),
        ("value.converter", Format::JsonSchema.class()),
        ("value.converter.schema.registry.url", &url),
    ])
}

fn joining(scope: &str, max_size: usize) -> Params {
    json_schema(scope).with("dt.batching.max.size", max_size.to_string())
}

fn pipeline(from: &Params, to: &Params) -> Blocking<Pipeline> {
    Blocking::new(Pipeline::new(from, to).unwrap())
}

fn convert(from: &Params, to: &Params, messages: &[Message<'_>]) -> Vec<Message<'static>> {
    let (mut pipeline, mut out) = (pipeline(from, to), MessageBuffer::new());
    messages
        .iter()
        .for_each(|message| pipeline.convert(message, &mut out).unwrap());
    pipeline.flush(&mut out);
    out.drain().map(Message::into_owned).collect()
}

/// Each message's values in short, as `id:n` with spaces between them.
fn outlines(batches: &[Message<'_>]) -> Vec<String> {
    let outline = |batch: &Message<'_>| {
        let text = String::from_utf8_lossy(batch.value.as_deref().unwrap());
        let values = text.split("\0\0\0\0").skip(1);
        let values =
            values.map(|value| format!("{}:{}", value.as_bytes()[0], &value[6..value.len() - 1]));
        values.collect::<Vec<_>>().join(" ")
    };
    batches.iter().map(outline).collect()
}

#[test]
fn a_batch_stays_below_its_size_and_a_large_value_travels_alone() {
    let large = "1".repeat(18);
    let messages = ["1", "2", "3", &large, "4"].map(|n| message("A", n));
    let join = |max_size| {
        outlines(&convert(
            &Params::new(),
            &joining("size", max_size),
            &messages,
        ))
    };
    let alone = format!("1:{large}");
    assert_eq!(join(2 * VALUE_SIZE + 1), ["1:1 1:2", "1:3", &alone, "1:4"]);
    assert_eq!(join(2 * VALUE_SIZE), ["1:1", "1:2", "1:3", &alone, "1:4"]);
}

#[test]
fn keys_headers_and_tombstones_vanish_and_no_key_schema_is_registered() {
    let mut first = message("A", "1");
    first
        .headers
        .push(kconv::Header::new("trace", Some(b"abc".to_vec())));
    let tombstone = Message::new("t").with_key(row("Key", "0").into_bytes());
    let batches = convert(
        &Params::new(),
        &joining("keys", 1000),
        &[first, tombstone, message("A", "2")],
    );
    assert_eq!(outlines(&batches), ["1:1 1:2"]);
    assert!(batches[0].key.is_none() && batches[0].headers.is_empty());

    let registry =
        kconv::registry::connect(&Params::new().with("schema.registry.url", "mock://batches-keys"));
    assert_eq!(
        pollster::block_on(registry.unwrap().subjects()).unwrap(),
        ["t-value"]
    );
}

#[test]
fn each_table_has_its_own_batch_unless_the_order_of_commits_is_kept() {
    let messages = [message("A", "1"), message("B", "2"), message("A", "3")];
    let join = |to: &Params| outlines(&convert(&Params::new(), to, &messages));
    assert_eq!(join(&joining("tables", 1000)), ["1:1 1:3", "2:2"]);
    let ordered = joining("tables", 1000)
        .with("save_tx_order", "true")
        .with("dt.write.into.one.topic", "true");
    assert_eq!(join(&ordered), ["1:1 2:2 1:3"]);
}

#[test]
fn all_batches_close_when_too_many_are_open() {
    let mut pipeline = pipeline(&Params::new(), &joining("open", 1000));
    let mut out = MessageBuffer::new();
    for table in 0..1024 {
        pipeline
            .convert(&message(&format!("T{table}"), "1"), &mut out)
            .unwrap();
    }
    assert_eq!(out.len(), 0);
    pipeline
        .convert(&message("OneMore", "1"), &mut out)
        .unwrap();
    assert_eq!(out.len(), 1024);
}

#[test]
fn a_batch_is_split_unasked_and_an_empty_message_is_skipped() {
    let to = joining("split", 1000)
        .with("save_tx_order", "true")
        .with("dt.write.into.one.topic", "true");
    let mut batches = convert(&Params::new(), &to, &[message("A", "1"), message("B", "2")]);
    batches.push(Message::new("t").with_value(Vec::new()));
    let values = convert(
        &json_schema("split"),
        &Format::PlainJson.params(Side::Value),
        &batches,
    );
    let values: Vec<_> = values
        .iter()
        .map(|message| message.value.as_deref().unwrap())
        .collect();
    assert_eq!(values, [br#"{"n":1}"#, br#"{"n":2}"#]);
}

#[test]
fn a_broken_part_is_a_data_error_and_nothing_of_its_batch_is_written() {
    let batches = convert(
        &Params::new(),
        &joining("broken", 1000),
        &[message("A", "1"), message("A", "2")],
    );
    let (whole, mut out) = (batches[0].value.as_deref().unwrap(), MessageBuffer::new());
    let mut pipeline = pipeline(&json_schema("broken"), &Params::new());
    for length in VALUE_SIZE + 1..whole.len() {
        let error = pipeline.convert(&Message::new("t").with_value(&whole[..length]), &mut out);
        assert_eq!((error.unwrap_err().kind(), out.len()), (ErrorKind::Data, 0));
    }
}

#[test]
fn the_values_of_a_batch_share_the_limits_of_one_message() {
    let batch = convert(
        &Params::new(),
        &joining("limits", 10_000),
        &vec![message("A", "1"); 100],
    );
    let outcome = |from: Params, to: Params| {
        let mut out = MessageBuffer::new();
        let outcome = pipeline(&from, &to).convert(&batch[0], &mut out);
        (
            outcome.err().map(|error| (error.kind(), error.to_string())),
            out.len(),
        )
    };
    let reading = |values: &str| json_schema("limits").with("limits.values", values);
    let writing = |bytes: &str| Params::new().with("limits.message.bytes", bytes);
    assert_eq!(outcome(reading("2000"), writing("20000")), (None, 100));
    for (values, bytes, limit) in [
        ("200", "20000", "limits.values"),
        ("2000", "2000", "limits.message.bytes"),
    ] {
        let (Some((ErrorKind::Data, text)), 0) = outcome(reading(values), writing(bytes)) else {
            panic!("expected a data error for {limit}")
        };
        assert!(text.contains(limit), "{text}");
    }
}

#[test]
fn an_empty_message_with_headers_is_not_skipped() {
    let mut message = Message::new("t").with_value(Vec::new());
    message.headers.push(kconv::Header::new("trace", None));
    let outcome = pipeline(&json_schema("empty"), &Params::new())
        .convert(&message, &mut MessageBuffer::new());
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Data);
}

#[test]
fn no_other_format_can_be_joined() {
    let to = Params::new().with("dt.batching.max.size", "1000");
    let error = Pipeline::new(&Params::new(), &to).unwrap_err();
    assert_eq!(
        (error.kind(), error.setting()),
        (ErrorKind::Config, Some("dt.batching.max.size"))
    );
}

#[test]
fn the_binary_writes_the_last_batch_and_reads_all_values_back_in_order() {
    let sandbox = Sandbox::new();
    let rows: String = (0..5000).map(|n| row("A", &n.to_string()) + "\n").collect();
    let join = "convert --from json --to json-schema --to-set dt.batching.max.size=40000 --output-format messages";
    let batches = sandbox.run(join, rows).ok();
    assert_eq!(batches.lines().count(), 2);

    let values = sandbox.run(
        "convert --from json-schema --to plain-json --output-format lines",
        batches,
    );
    assert_eq!(
        values.ok(),
        (0..5000)
            .map(|n| format!("{{\"n\":{n}}}\n"))
            .collect::<String>()
    );
}
