//! `kconv emit` and `kconv receive`, and the settings that need a converter to show.

use std::io::{BufRead, BufReader, Write};

use kconv::data_transfer::{RECORD_NAME_STRATEGY, TOPIC_RECORD_NAME_STRATEGY};
use serde_json::{Value, json};

use crate::support::{Sandbox, sample};

const TABLE: &str = r#"{"table":{"schema":"s","name":"t","key":["id"],"columns":[{"name":"id","type":"integer","nullable":false},{"name":"n","type":"integer","nullable":true}]}}"#;

pub(crate) fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

pub(crate) fn emit(format: &str, settings: &str) -> String {
    let settings: String = settings
        .split_whitespace()
        .map(|pair| format!(" --to-set {pair}"))
        .collect();
    format!("emit --to {format} --to-set topic.prefix=shop{settings}")
}

fn insert(table: &str, id: &str) -> String {
    format!(r#"{{"op":"c","schema":"s","name":"{table}","after":{{"id":"{id}","n":null}}}}"#)
}

fn one_row() -> String {
    format!("{TABLE}\n{}\n", insert("t", "1"))
}

/// Inserts into `t`, `u` and `t` again.
fn two_tables() -> String {
    let other = TABLE.replace(r#""t""#, r#""u""#);
    [
        TABLE.to_owned(),
        other,
        insert("t", "1"),
        insert("u", "2"),
        insert("t", "3"),
    ]
    .join("\n")
}

fn ids(received: &str) -> String {
    lines(received)
        .iter()
        .filter_map(|line| line["after"]["id"].as_str())
        .collect()
}

#[test]
fn the_sample_rows_give_the_messages_that_debezium_wrote() {
    let sandbox = Sandbox::new();
    let settings = "topic.prefix=dbs1 database.dbname=shop dt.source.type=pg allow.loss=all";
    let ours = sandbox
        .run(
            &format!(
                "{} {}",
                emit("json", settings),
                sample("orders.rows.jsonl.gz")
            ),
            "",
        )
        .ok();
    let theirs = format!(
        "convert --from bytes --to bytes {}",
        sample("orders.messages.jsonl.gz")
    );
    let without_clock = |text: &str| -> Vec<_> {
        let message = |line: Value| {
            let value = line["value"]
                .as_str()
                .map(|value| value.rsplit_once(r#","ts_ms":"#).unwrap().0);
            json!([line["topic"], line["key"], value])
        };
        lines(text).into_iter().map(message).collect()
    };
    let (ours, theirs) = (
        without_clock(&ours),
        without_clock(&sandbox.run(&theirs, "").ok()),
    );
    assert_eq!(ours.len(), theirs.len());
    ours.iter()
        .zip(&theirs)
        .for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

#[test]
fn the_sample_of_wal2json_goes_through_avro() {
    let sandbox = Sandbox::new();
    let command = |settings| {
        format!(
            "{} {}",
            emit("avro", settings),
            sample("orders.wal2json.jsonl")
        )
    };
    assert!(
        sandbox
            .run(&command(""), "")
            .failed(1)
            .contains("`dt.unknown.types.policy`")
    );
    let emitted = sandbox.run(&command("dt.unknown.types.policy=to_string"), "");
    assert_eq!(
        emitted
            .stderr
            .matches("give it the option `include-pk=1`")
            .count(),
        1
    );
    let messages = emitted.ok();
    let rows = lines(&sandbox.run("receive --from avro", messages).ok());
    assert_eq!(
        [&rows[0]["table"]["schema"], &rows[0]["table"]["name"]],
        ["public", "orders"]
    );
    assert_eq!(
        [&rows[1]["after"]["total"], &rows[1]["after"]["status"]],
        ["31.64", "paid"]
    );
}

#[test]
fn batches_are_for_one_table_unless_the_order_of_commits_is_kept() {
    let batched = |settings: &str| {
        let sandbox = Sandbox::new();
        let settings = format!(
            "dt.write.into.one.topic=true value.converter.value.subject.name.strategy={RECORD_NAME_STRATEGY} {settings}"
        );
        let messages = sandbox
            .run(&emit("json-schema", &settings), two_tables())
            .ok();
        assert!(
            lines(&messages)
                .iter()
                .all(|message| message["topic"] == "shop" && message["key"].is_null())
        );
        (
            messages.lines().count(),
            ids(&sandbox.run("receive --from json-schema", messages).ok()),
        )
    };
    assert_eq!(batched("dt.batching.max.size=100000"), (2, "132".into()));
    assert_eq!(
        batched("dt.batching.max.size=100000 save_tx_order=true"),
        (1, "123".into())
    );
    assert_eq!(
        batched("dt.batching.max.size=1 save_tx_order=true"),
        (3, "123".into())
    );
}

#[test]
fn an_open_batch_is_written_when_the_input_pauses() {
    let sandbox = Sandbox::new();
    let mut child = sandbox
        .command(&emit("json-schema", "dt.batching.max.size=100000"))
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(one_row().as_bytes()).unwrap();
    let first = BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(lines(&first)[0]["topic"], "shop.s.t");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn each_side_has_its_own_envelope() {
    let message =
        |settings| lines(&Sandbox::new().run(&emit("json", settings), one_row()).ok()).remove(0);
    let starts = |message: &Value| {
        ["key", "value"].map(|side| message[side].as_str().unwrap()[..5].to_owned())
    };
    assert_eq!(
        starts(&message("key.converter.schemas.enable=false")),
        [r#"{"id""#, r#"{"sch"#]
    );
    assert_eq!(
        starts(&message("value.converter.schemas.enable=false")),
        [r#"{"sch"#, r#"{"bef"#]
    );
}

#[test]
fn strategies_and_one_topic_name_the_subjects() {
    for (settings, subject) in [
        ("", "shop.s.t-value"),
        ("dt.write.into.one.topic=true", "shop-value"),
        (
            &format!("key.converter.key.subject.name.strategy={RECORD_NAME_STRATEGY}"),
            "shop.s.t.Key",
        ),
        (
            &format!("value.converter.value.subject.name.strategy={TOPIC_RECORD_NAME_STRATEGY}"),
            "shop.s.t-shop.s.t.Envelope",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&emit("avro", settings), one_row()).ok();
        assert!(
            sandbox
                .run(&format!("schema fetch --subject {subject}"), "")
                .ok()
                .contains("shop.s.t")
        );
    }
}

#[test]
fn closed_content_closes_the_rows_and_the_key() {
    let closed = |side: &str, is_closed: bool| {
        let sandbox = Sandbox::new();
        let setting =
            format!("{side}.converter.dt.json.generate.closed.content.schema={is_closed}");
        sandbox.run(&emit("json-schema", &setting), one_row()).ok();
        let schema = sandbox
            .run(&format!("schema fetch --subject shop.s.t-{side}"), "")
            .ok();
        schema.matches("additionalProperties").count()
    };
    assert_eq!(
        [
            closed("value", false),
            closed("value", true),
            closed("key", true)
        ],
        [0, 2, 1]
    );
}

#[test]
fn a_null_beside_a_default_is_kept_unless_its_loss_is_allowed() {
    let table = TABLE.replace(r#""nullable":true"#, r#""nullable":true,"default":"5""#);
    let input = [table, insert("t", "1")].join("\n");
    for format in ["json", "json-schema", "avro", "protobuf"] {
        let received = |settings, reading| {
            let sandbox = Sandbox::new();
            let emitted = sandbox.run(&emit(format, settings), &input);
            assert_eq!(emitted.stderr, "");
            let receive = format!("receive --from {format} --from-set allow.loss={reading}");
            lines(&sandbox.run(&receive, &emitted.stdout).ok())[1]["after"]["n"].clone()
        };
        assert_eq!(
            [received("", "none"), received("", "all")],
            [Value::Null, Value::Null],
            "{format}"
        );
        assert_eq!(received("allow.loss=null", "none"), "5", "{format}");
    }
}

#[test]
fn an_unsigned_number_is_written_whole_or_refused() {
    let input = one_row().replacen("integer", "mysql:bigint unsigned", 1);
    let input = input.replace(r#""id":"1""#, r#""id":"18446744073709551615""#);
    let error = Sandbox::new().run(&emit("avro", ""), &input).failed(1);
    assert!(
        error.contains("`bigint.unsigned.handling.mode=precise`"),
        "{error}"
    );
    let sandbox = Sandbox::new();
    let messages = sandbox
        .run(
            &emit("avro", "bigint.unsigned.handling.mode=precise"),
            input,
        )
        .ok();
    assert_eq!(
        ids(&sandbox.run("receive --from avro", messages).ok()),
        "18446744073709551615"
    );
}

#[test]
fn allowed_loss_reaches_the_reader_of_wal2json() {
    let message = r#"{"action":"M","transactional":true,"prefix":"p","content":"x"}"#;
    Sandbox::new().run(&emit("json", ""), message).failed(1);
    assert_eq!(
        Sandbox::new()
            .run(&emit("json", "allow.loss=undeclared"), message)
            .ok(),
        ""
    );
}

#[test]
fn emit_skips_a_bad_line_into_dead_letters_that_can_be_fed_in_again() {
    let sandbox = Sandbox::new();
    let input = [
        TABLE.to_owned(),
        insert("t", "1"),
        insert("t", "3000000000"),
        insert("t", "2"),
    ]
    .join("\n");
    insta::assert_snapshot!(sandbox.run(&emit("json", ""), &input).failed(1), @"error: standard input, line 3: table `s.t`: field `after.id`: expected an integer from -2147483648 to 2147483647, found another");

    let tolerant = sandbox.run(
        &format!(
            "{} --dead-letters dead",
            emit("json", "errors.tolerance=all")
        ),
        &input,
    );
    assert!(
        tolerant.stderr.contains("2 written, 1 skipped"),
        "{}",
        tolerant.stderr
    );
    assert_eq!(
        ids(&sandbox.run("receive --from json", tolerant.ok()).ok()),
        "12"
    );

    sandbox.write("wider", TABLE.replace("integer", "bigint"));
    let again = sandbox
        .run(&format!("{} wider dead", emit("json", "")), "")
        .ok();
    assert_eq!(
        ids(&sandbox.run("receive --from json", again).ok()),
        "3000000000"
    );
}

#[test]
fn receive_skips_a_bad_message_into_dead_letters() {
    let sandbox = Sandbox::new();
    let bad = r#"{"topic":"t","key":null,"value":"{\"schema\":null,\"payload\":{\"id\":1}}"}"#;
    let input = format!("{bad}\n{}", sandbox.run(&emit("json", ""), one_row()).ok());
    insta::assert_snapshot!(sandbox.run("receive --from json", &input).failed(1), @r"
    error: standard input, line 1: expected a Debezium event, but the value has no operation in `op`
     help: a row that `ExtractNewRecordState` has flattened is plain data: convert or deserialize it
    ");
    let tolerant = "receive --from json --from-set errors.tolerance=all --dead-letters dead";
    assert_eq!(ids(&sandbox.run(tolerant, &input).ok()), "1");
    assert_eq!(
        lines(&sandbox.read("dead"))[0]["value"],
        lines(bad)[0]["value"]
    );
}

#[test]
fn a_dry_run_writes_and_registers_nothing() {
    let sandbox = Sandbox::new();
    let dry = sandbox.run(&format!("{} --dry-run", emit("avro", "")), one_row());
    assert!(dry.stderr.contains("shop.s.t-value"), "{}", dry.stderr);
    assert_eq!(dry.ok(), "");
    sandbox
        .run("schema fetch --subject shop.s.t-value", "")
        .failed(1);

    let messages = sandbox.run(&emit("avro", ""), one_row()).ok();
    assert_eq!(
        sandbox.run("receive --from avro --dry-run", &messages).ok(),
        ""
    );
    sandbox
        .run("receive --from json --dry-run", &messages)
        .failed(1);
}

#[test]
fn an_envelope_read_as_plain_json_is_refused() {
    let messages = Sandbox::new().run(&emit("json", ""), one_row()).ok();
    assert!(
        Sandbox::new()
            .run("receive --from plain-json", messages)
            .failed(1)
            .contains("read it as `json`")
    );
}

#[test]
fn an_operation_that_the_schema_does_not_declare_is_read() {
    let row = |name| json!({"field": name, "type": "struct", "optional": true, "fields": [{"field": "id", "type": "int32"}]});
    let message = json!({
        "schema": {"type": "struct", "fields": [row("before"), row("after")]},
        "payload": {"before": null, "after": {"id": 4}, "op": "c", "source": {"db": "s", "table": "t"}},
    });
    let rows = lines(
        &Sandbox::new()
            .run("receive --from json", message.to_string())
            .ok(),
    );
    assert_eq!(
        [
            &rows[1]["op"],
            &rows[1]["schema"],
            &rows[1]["name"],
            &rows[1]["after"]["id"]
        ],
        ["c", "s", "t", "4"]
    );
}

#[test]
fn check_validates_the_emitter_s_settings_where_a_file_has_them() {
    let check = |settings: &str| {
        Sandbox::new()
            .write("c.properties", settings.replace(' ', "\n"))
            .run("check c.properties", "")
    };
    let debezium = "connector.class=io.debezium.connector.mysql.MySqlConnector";

    assert!(
        check("dt.source.type=pg")
            .ok()
            .contains("dt.source.type=pg\n")
    );
    assert!(
        check("dt.sourse.type=pg")
            .stderr
            .contains("did you mean `dt.source.type`?")
    );
    for (settings, named) in [
        ("dt.source.type=oracle", "`dt.source.type`"),
        ("save_tx_order=true", "`dt.write.into.one.topic=true`"),
        ("topic.prefix=p post.processors=a", "`post.processors`"),
        (
            &format!("{debezium} topic.prefix=p decimal.handling.mode=exact"),
            "`decimal.handling.mode`",
        ),
    ] {
        assert!(check(settings).failed(2).contains(named), "{settings}");
    }
    let lenient = check(&format!("{debezium} topic.prefix=p post.processors=a"));
    assert!(
        lenient.status == 0 && lenient.stderr.contains("`kconv emit` would refuse"),
        "{lenient:?}"
    );
    check("connector.class=com.example.Jdbc topic.prefix=p table.whitelist=( converters=x").ok();
}

#[test]
fn a_slip_in_a_setting_is_warned_of() {
    let warning = |settings| {
        Sandbox::new()
            .run(&emit("json", settings), one_row())
            .stderr
    };
    for (settings, expected) in [
        (
            "column.exlude.list=s.t.n",
            "did you mean `column.exclude.list`?",
        ),
        ("dt.sourse.type=pg", "did you mean `dt.source.type`?"),
        (
            "message.key.columns=s.t:id,m",
            "`m` in `message.key.columns` matches no column of `s.t`",
        ),
    ] {
        assert_eq!(warning(settings).matches(expected).count(), 1, "{settings}");
    }
    assert_eq!(
        warning("message.key.columns=s.t:n;s.u:m database.hostname=h table.blacklist=x"),
        ""
    );
}

#[test]
fn a_table_without_a_key_gets_none_through_json_schema() {
    let sandbox = Sandbox::new();
    let messages = sandbox
        .run(
            &emit("json-schema", ""),
            one_row().replace(r#"["id"]"#, "[]"),
        )
        .ok();
    let received = sandbox.run("receive --from json-schema", messages);
    assert!(
        received.stderr.contains("name it in `message.key.columns`"),
        "{}",
        received.stderr
    );
    assert_eq!(lines(&received.ok())[0]["table"]["key"], json!([]));
}
