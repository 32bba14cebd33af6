//! `dead-letters summary` and `replay` on topics.

use kconv_test_servers::eventually;
use rdkafka::Message;
use rdkafka::message::{Headers, OwnedMessage};
use serde_json::{Value, json};

use super::{DEAD_LETTERS, KAFKA, Topic, assert_same, numbered, servers};
use crate::binary::{Outcome, Sandbox};

fn command(words: &str, dead: &Topic) -> String {
    format!("dead-letters {words} -b {} -t {}", KAFKA.address(), dead.0)
}

fn replay(sandbox: &Sandbox, dead: &Topic, more: &str) -> Outcome {
    sandbox.run(&command(&format!("replay {more}"), dead), &[])
}

fn load(sandbox: &Sandbox, topic: &Topic, messages: impl IntoIterator<Item = Value>) {
    let line = |mut message: Value| {
        message["topic"] = topic.0.into();
        message.to_string()
    };
    let produce = format!(
        "produce -b {} --from bytes --to bytes --input-format messages",
        KAFKA.address()
    );
    sandbox
        .run(&produce, &Vec::from_iter(messages.into_iter().map(line)))
        .ok();
}

fn error_headers(topic: &str, partition: i32, connector: &str) -> Vec<Value> {
    let partition = partition.to_string();
    let headers = [
        ("topic", topic),
        ("partition", &partition),
        ("offset", "0"),
        ("connector.name", connector),
    ];
    Vec::from(headers.map(|(name, value)| json!([format!("__connect.errors.{name}"), value])))
}

fn letter(topic: &str, connector: &str, value: &str) -> Value {
    json!({"value": value, "headers": error_headers(topic, 0, connector)})
}

/// As Java's sinks read them by default, with those of aborted transactions.
fn uncommitted_values(sandbox: &Sandbox, topic: &Topic) -> Vec<String> {
    let consume = format!(
        "consume -b {} -t {} -e --from string --to string --output-format lines \
         -X isolation.level=read_uncommitted",
        KAFKA.address(),
        topic.0
    );
    sandbox.run(&consume, &[]).ok()
}

fn header_names(message: &OwnedMessage) -> Vec<String> {
    let headers = message.headers().into_iter().flat_map(Headers::iter);
    headers.map(|it| it.key.to_owned()).collect()
}

#[test]
#[ignore = "needs a broker"]
fn a_workers_letters_go_back_as_they_were() {
    let (sandbox, topic) = (Sandbox::new(), Topic::create("back", 3, &[]));
    let dead = Topic::new("back-dead");
    let messages = [(2, "bad"), (0, "worse"), (2, "7")].map(|(partition, value)| {
        json!({"partition": partition, "timestamp": 17, "key": "k", "value": value, "headers": [["h", "1"], ["h", null]]})
    });
    load(&sandbox, &topic, messages);
    sandbox.write("in.txt", "a line\n");
    let worker = sandbox.worker(&servers());
    let errors = format!("errors.tolerance=all | {DEAD_LETTERS}=back-dead");
    let sink = format!("connector.class=FileStreamSink | file=out | topics=back | {errors}");
    worker.put(
        "back-sink",
        &format!("{sink} | value.converter=Json | value.converter.schemas.enable=false"),
    );
    let source =
        "connector.class=FileStreamSource | file=in.txt | topic=back | value.converter=Long";
    worker.put("back-source", &format!("{source} | {errors}"));
    eventually(|| dead.values().len() == 3);

    let summary = sandbox.run(&command("summary --json", &dead), &[]).ok();
    let groups = serde_json::from_str::<Value>(&summary[0]).unwrap()["groups"].take();
    let counts = groups.as_array().unwrap().iter();
    let counts =
        Value::from_iter(counts.map(|it| json!([it["count"], it["connector"], it["stage"]])));
    assert_eq!(
        counts,
        json!([
            [2, "back-sink", "VALUE_CONVERTER"],
            [1, "back-source", "VALUE_CONVERTER"]
        ])
    );

    let dry = replay(&sandbox, &dead, "--dry-run --connector back-sink").ok();
    assert_eq!(dry[0], "2 letters would be sent to back");
    assert_eq!(topic.values().len(), 1);

    // The sink still fails on them, and its new letters are not this run's.
    let first = replay(&sandbox, &dead, "");
    first.says(1, "the record is a source's");
    assert_eq!(
        first.stdout,
        "2 letters sent to back\n1 letter cannot be sent\n"
    );
    eventually(|| dead.values().len() == 5);
    worker.put("back-sink", &sink);
    worker.wait_for("back-sink", "RUNNING");
    eventually(|| {
        replay(&sandbox, &dead, "--connector back-sink").ok();
        ["bad", "worse"]
            .iter()
            .all(|it| sandbox.read("out").contains(it))
    });

    let dump = format!(
        "consume -b {} -t back -e -p 2 --from bytes --to bytes",
        KAFKA.address()
    );
    let read = |line: &String| {
        let mut message: Value = serde_json::from_str(line).unwrap();
        message["offset"].take();
        message
    };
    let messages = Vec::from_iter(sandbox.run(&dump, &[]).ok().iter().map(read));
    assert!(
        messages.len() >= 4 && messages[2..].iter().all(|it| *it == messages[0]),
        "{messages:?}"
    );
}

#[test]
#[ignore = "needs a broker"]
fn filters_leave_letters_for_later_runs() {
    let (sandbox, [topic, dead]) = (Sandbox::new(), ["sifted", "sifted-dead"].map(Topic::new));
    let letters = || (0..6).map(|it| letter(topic.0, ["even", "odd"][it % 2], &it.to_string()));
    load(&sandbox, &dead, letters());
    for (more, expected) in [
        ("--connector odd -c 1", "1"),
        ("--connector odd --original-topic sifted", "1 3 5"),
        ("-o 4", "1 3 5 4"),
        ("-X isolation.level=read_uncommitted", "1 3 5 4 0 2"),
        ("", "1 3 5 4 0 2"),
    ] {
        replay(&sandbox, &dead, more).ok();
        assert_eq!(topic.values().join(" "), expected, "{more}");
    }

    // A new topic of the same name has other letters at those offsets.
    dead.delete();
    let dead = Topic::new(dead.0);
    load(&sandbox, &dead, letters());
    assert_eq!(
        replay(&sandbox, &dead, "").ok(),
        ["6 letters sent to sifted"]
    );
    replay(&sandbox, &dead, "--progress-topic sifted").says(2, "cleanup.policy=compact");
}

#[test]
#[ignore = "needs a broker"]
fn what_cannot_be_sent_is_reported_and_holds_up_no_other_letter() {
    let (sandbox, dead) = (Sandbox::new(), Topic::new("stuck-letters"));
    let topic = Topic::create("picky", 1, &[("cleanup.policy", "compact")]);
    let keyed = |key: &str, sets: &[Vec<Value>]| json!({"key": key, "value": key, "headers": sets.concat()});
    let (right, own) = (error_headers("picky", 0, "c"), vec![json!(["own", "1"])]);
    let untimed = vec![json!(["__connect.errors.timestamp", "0"])];
    let letters = [
        keyed(
            "twice",
            &[error_headers("picky-before", 5, "c"), own, right.clone()],
        ),
        json!({"value": "no headers"}),
        letter("picky-gone", "c", "no topic"),
        keyed("no partition", &[error_headers("picky", 1, "c")]),
        letter("picky", "c", "no key"),
        letter(dead.0, "c", "a circle"),
        keyed("at 0", &[right.clone(), untimed]),
        keyed("last", &[right]),
    ];
    load(&sandbox, &dead, letters);
    let outcome = replay(&sandbox, &dead, "");
    for part in [
        "stuck-letters/0@1: no error headers",
        "@2: the topic `picky-gone` does not exist",
        "@3: the topic `picky` has no partition 1",
        "@4: the topic `picky` refuses the record",
        "@5: the original topic `stuck-letters` is one that the replay reads",
        "--new-timestamps",
    ] {
        outcome.says(1, part);
    }
    assert_eq!(topic.values(), ["twice", "last"]);
    assert_eq!(uncommitted_values(&sandbox, &topic), ["twice", "last"]);
    assert_eq!(header_names(&topic.messages()[0]), ["own"]);

    let gone = Topic::new("picky-gone");
    replay(&sandbox, &dead, "--new-timestamps").says(1, "no error headers");
    assert_eq!(topic.values(), ["twice", "last", "at 0"]);
    assert_eq!(gone.values(), ["no topic"]);
}

#[test]
#[ignore = "needs a broker"]
fn neither_a_topics_size_limit_nor_a_signal_aborts_a_letter() {
    let (sandbox, dead) = (Sandbox::new(), Topic::new("too-small-dead"));
    let topic = Topic::create("too-small", 1, &[("max.message.bytes", "2000")]);
    let (values, large) = (numbered(0..2000, 1), "x".repeat(3000));
    let all = values[..5].iter().chain([&large]).chain(&values[5..]);
    load(&sandbox, &dead, all.map(|it| letter(topic.0, "c", it)));

    let run = sandbox.launch(&command("replay", &dead));
    eventually(|| topic.values().len() > 5);
    run.signal("TERM");
    let stopped = run.wait();
    assert!(stopped.stdout.contains("sent to too-small"), "{stopped:?}");
    replay(&sandbox, &dead, "").says(1, "@5: the topic `too-small` refuses the record");
    assert_same(&uncommitted_values(&sandbox, &topic), &values);
}

#[test]
#[ignore = "needs a broker"]
fn no_letter_is_sent_twice_after_a_kill_or_beside_another_run() {
    let (sandbox, [topic, dead]) = (
        Sandbox::new(),
        ["sent-once", "sent-once-dead"].map(Topic::new),
    );
    let values = numbered(0..20_000, 1);
    load(
        &sandbox,
        &dead,
        values.iter().map(|it| letter(topic.0, "c", it)),
    );
    // Only the next run can end a transaction that is left open.
    let arguments = command("replay -X transaction.timeout.ms=600000", &dead);
    let size = || {
        std::fs::metadata(
            KAFKA
                .partition_folder(topic.0, 0)
                .join(format!("{:020}.log", 0)),
        )
    };
    let size = || size().unwrap().len();
    let interrupted = |signal| {
        let (before, run) = (size(), sandbox.launch(&arguments));
        eventually(|| size() > before || !run.stdout().is_empty());
        run.signal(signal);
        run
    };
    interrupted("KILL").wait();
    let frozen = interrupted("STOP");
    let rivals = [(); 2].map(|()| sandbox.launch(&arguments));
    let statuses = rivals.map(|run| run.wait().status);
    assert!(statuses.contains(&Some(0)), "{statuses:?}");
    frozen.signal("CONT");
    let frozen = frozen.wait();
    if frozen.status != Some(0) {
        frozen.says(3, "another replay has taken over");
    }
    let last = sandbox.run(&arguments, &[]).ok();
    assert_eq!(
        last,
        ["0 letters sent", "20,000 letters sent by an earlier run"]
    );
    assert_same(&topic.values(), &values);
}
