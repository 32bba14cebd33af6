//! `consume` on several topics, between two times, and into `jq`.

use std::process::Command;

use kconv_test_servers::eventually;
use rdkafka::producer::{BaseRecord, Producer};

use super::{KAFKA, PATIENCE, Topic, assert_same, numbered, transaction};
use crate::binary::{Sandbox, binary};

fn consume(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let arguments = format!(r"consume -b {} -f %s\n {arguments}", KAFKA.address());
    sandbox.run(&arguments, &[]).ok()
}

fn send_at(topic: &Topic, records: &[(i64, &str)]) {
    let records = records.iter();
    topic.send_records(
        records.map(|&(time, it)| BaseRecord::to(topic.0).payload(it).timestamp(time)),
    );
}

#[test]
#[ignore = "needs a broker"]
fn the_end_of_one_topic_is_not_taken_for_anothers() {
    let sandbox = Sandbox::new();
    let [_, long, short] = ["ends-empty", "ends-long", "ends-short"].map(Topic::new);
    long.send(&numbered(0..30_000, 200));
    short.send(&numbered(30_000..30_001, 200));
    transaction(&short, &[("k", "aborted")])
        .abort_transaction(PATIENCE)
        .unwrap();
    let topics = "-e -t ends-empty,ends-long -t ends-short -t ends-long";
    for (more, count) in [("", 30_001), ("-G ends", 30_001), ("-G ends", 0)] {
        assert_same(
            &consume(&sandbox, &format!("{topics} {more}")),
            &numbered(0..count, 200),
        );
    }
}

#[test]
#[ignore = "needs a broker"]
fn reading_starts_and_ends_at_times() {
    let sandbox = Sandbox::new();
    let [one, two] = ["times-one", "times-two"].map(|name| Topic::create(name, 2, &[]));
    let now = jiff::Timestamp::now().as_millisecond();
    send_at(
        &one,
        &[(1000, "a"), (2000, "b"), (3000, "c"), (2500, "late")],
    );
    send_at(&two, &[(2000, "d"), (now - 3_600_000, "e")]);
    for (range, expected) in [
        ("-o s@2000 -o e@3000", "b d"),
        (
            "-o 1970-01-01T00:00:02 -o e@1970-01-01T01:00:03.001+01:00",
            "b c late d",
        ),
        ("-o -2h -e", "e"),
        ("-o e@-2h", "a b c late d"),
        ("-o e@1970-01-01", ""),
    ] {
        let values = consume(&sandbox, &format!("-t times-one,times-two {range}"));
        assert_eq!(values.join(" "), expected, "{range}");
    }

    // An end that is yet to come is waited for.
    let end = jiff::Timestamp::now().as_millisecond() + 3000;
    let values = consume(&sandbox, &format!("-t times-one,times-two -o e@{end}"));
    assert!(jiff::Timestamp::now().as_millisecond() >= end);
    assert_eq!(values.len(), 6);
    let follow = format!(
        r"consume -b {} -t times-one,times-two -o -2h -f %s\n",
        KAFKA.address()
    );
    let following = sandbox.launch(&follow);
    eventually(|| following.stdout() == "e\n");
    send_at(&one, &[(now, "f")]);
    eventually(|| following.stdout() == "e\nf\n");
}

#[test]
#[ignore = "needs a broker and jq"]
fn jq_reads_keys_and_values_without_fromjson() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("for-jq"));
    let cluster = format!(
        "-b {} -t {} --registry file:schemas",
        KAFKA.address(),
        topic.0
    );
    let key = r#"{"schema":{"type":"struct","fields":[{"type":"int32","field":"id"}]},"payload":{"id":7}}"#;
    let produce = format!(
        "produce {cluster} -K | --infer-schema --from-set key.converter=Json --to avro -H trace=abc"
    );
    sandbox
        .run(&produce, &[format!(r#"{key}|{{"item":"tea"}}"#)])
        .ok();
    let script = format!(
        "set -o pipefail; \"$0\" consume {cluster} -e -J | jq -c '[.key.id, .value.item, .headers[0][1]]'"
    );
    let mut shell = Command::new("bash");
    let lines = sandbox
        .spawn(shell.args(["-c", &script]).arg(binary()))
        .wait()
        .ok();
    assert_eq!(lines, [r#"[7,"tea","abc"]"#]);
}
