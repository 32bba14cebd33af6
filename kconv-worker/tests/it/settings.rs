//! Checking settings, which needs no Kafka client.

use kconv::{ErrorKind, Params};
use kconv_worker::{Position, Worker};

use crate::params;

const SINK: &str = "name=a | connector.class=FileStreamSink";
const SOURCE: &str = "name=a | connector.class=FileStreamSource | topic=t";
const COPY: &str = "name=a | connector.class=TopicCopy | topics=t";

/// The settings that are at fault, and the error's text.
#[track_caller]
pub(crate) fn faults(settings: &Params) -> (Vec<String>, String) {
    let error = Worker::new().check(settings).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    (
        error
            .problems()
            .map(|it| it.setting().unwrap().to_owned())
            .collect(),
        error.to_string(),
    )
}

#[test]
fn each_fault_names_its_setting() {
    let long = "t".repeat(250);
    for (base, more, setting, hint) in [
        (SINK, "", "topics", "either this or `topics.regex`"),
        (SINK, "topics=t | topics.regex=t", "topics", "not both"),
        (SINK, "topics=a b", "topics", "no topic's name"),
        (SINK, &format!("topics={long}"), "topics", "1 to 249"),
        (SINK, "topics.regex=(", "topics.regex", ""),
        (
            SINK,
            "topics=t | tasks.max=0",
            "tasks.max",
            "from 1 to 10000",
        ),
        (
            SINK,
            "topics=t | tasks.max=10001",
            "tasks.max",
            "from 1 to 10000",
        ),
        (SINK, "topics=t | name=", "name", "must be set"),
        (
            SINK,
            "topics.regex=t.* | errors.deadletterqueue.topic.name=t.dead",
            "errors.deadletterqueue.topic.name",
            "for ever",
        ),
        (
            SINK,
            "connector.class=FileStreamSnik",
            "connector.class",
            "did you mean `FileStreamSink`",
        ),
        (
            SINK,
            "connector.class=io.debezium.Postgres",
            "connector.class",
            "this worker has FileStreamSource",
        ),
        (SOURCE, "topic=", "topic", "must be set"),
        (
            SOURCE,
            "file= | exactly.once.support=required",
            "exactly.once.support",
            "does not support",
        ),
        (
            SOURCE,
            "transaction.boundary=connector",
            "transaction.boundary",
            "does not mark",
        ),
        (
            SOURCE,
            "topic.creation.default.partitions=3",
            "topic.creation.default.replication.factor",
            "must be set",
        ),
        (COPY, "", "target.topic", "both read and written"),
        (
            COPY,
            "target.topic=u | target.value.converter=Jsno",
            "target.value.converter",
            "no converter",
        ),
        (
            "bootstrap.servers=b:1",
            "exactly.once.source.support=yes",
            "exactly.once.source.support",
            "preparing",
        ),
    ] {
        let (settings, text) = faults(&params(more).over(&params(base)));
        assert!(
            settings == [setting] && text.contains(hint),
            "{more}: {text}"
        );
    }
}

#[test]
fn all_faults_come_at_once() {
    let (mut settings, _) = faults(&params(&format!(
        "{SOURCE} | topic= | tasks.max=0 | key.converter=Nothing"
    )));
    settings.sort();
    assert_eq!(settings, ["key.converter", "tasks.max", "topic"]);
}

#[test]
fn good_settings_are_given_back() {
    let longest = "t".repeat(249);
    let class = "org.apache.kafka.connect.file.FileStreamSinkConnector";
    let given =
        format!("name=a | connector.class={class} | topics={longest} | tasks.max=10000 | other=x");
    let in_effect = Worker::new().check(&params(&given)).unwrap();
    assert_eq!(
        (in_effect.get("topics"), in_effect.get("other")),
        (Some(&*longest), None)
    );
    Worker::new()
        .check(&params(
            "bootstrap.servers=b:1 | plugin.path=/usr/share/java",
        ))
        .unwrap();
}

#[test]
fn positions_are_equal_as_parsed_json() {
    let parsed: Position = serde_json::from_str(r#"{ "b": true, "a": "x" }"#).unwrap();
    assert_eq!(
        parsed,
        Position::new()
            .with_text("a", "y")
            .with_boolean("b", true)
            .with_text("a", "x")
    );
    assert_eq!(
        (parsed.text("a"), parsed.boolean("b"), parsed.integer("a")),
        (Some("x"), Some(true), None)
    );
    assert!(serde_json::from_str::<Position>(r#"{"a":[1]}"#).is_err());
}
