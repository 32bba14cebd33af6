//! A standalone worker, whose sources have offsets topics of their own.

use kconv::Params;
use kconv_test_servers::eventually;
use serde_json::{Value, json};

use super::{ENABLED, Lines, Output};
use crate::binary::Sandbox;
use crate::end_to_end::{get, standalone};
use crate::on_broker::{KAFKA, Topic};

#[test]
#[ignore = "needs a broker"]
fn a_source_and_a_copy_deliver_once_through_repeated_kills() {
    let sandbox = Sandbox::new();
    let lines = Lines::new(&sandbox, "in.txt");
    let outputs = ["once-lines", "once-copied"].map(Output::create);
    let required = "exactly.once.support=required";
    let source =
        format!("{required} | file=in.txt | topic=once-lines | offsets.storage.topic=once-offsets");
    let source = sandbox.connector_file("once-source", "FileStreamSource", &source);
    let copy = format!(
        "{required} | topics=once-lines | target.topic=once-copied | \
         consumer.override.session.timeout.ms=3000 | consumer.override.heartbeat.interval.ms=500"
    );
    let copy = sandbox.connector_file("once-copy", "TopicCopy", &copy);
    let file = standalone(&sandbox, &KAFKA, "once", ENABLED);
    let mut worker = sandbox.start(&file, &[&source, &copy]);
    let all_arrive = || outputs.iter().for_each(|it| it.wait_for(&lines.all()));
    all_arrive();

    for output in &outputs {
        output.until_aborted(3, || {
            output.freeze_in_transaction(worker.pid(), || lines.feed());
            worker.kill();
            worker = sandbox.start(&file, &[&source, &copy]);
            all_arrive();
        });
    }

    // Tasks that are fenced while they are still this worker's start again.
    let ids = ["source", "copy"].map(|it| format!("connect-standalone-once-{it}-0"));
    let client = Params::new().with("bootstrap.servers", KAFKA.address());
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    (runtime
        .unwrap()
        .block_on(kconv_kafka::fence_producers(&client, ids)))
    .unwrap();
    lines.feed();
    all_arrive();
    let (_, metrics) = worker.call("GET /metrics", "");
    for name in ["once-source", "once-copy"] {
        worker.wait_for(name, "RUNNING");
        let series =
            |metric| format!("kconv_task_{metric}_total{{connector=\"{name}\",task=\"0\"}}");
        for metric in ["restarts", "aborted_transactions", "transactions"] {
            let line = metrics.lines().find(|it| it.starts_with(&series(metric)));
            assert!(!line.unwrap().ends_with(" 0"), "{line:?}");
        }
    }

    worker.stop("TERM");
    let stored: Value = serde_json::from_str(&sandbox.read("once.offsets")).unwrap();
    assert_eq!(stored["task_counts"], json!({"once-source": 1}));
    let position = &stored["offsets"][0]["offset"]["position"];
    assert_eq!(*position, sandbox.read("in.txt").len(), "it has a copy");
}

#[test]
#[ignore = "needs a broker"]
fn of_two_workers_with_a_connector_of_one_name_one_fails_and_says_why() {
    let sandboxes = [Sandbox::new(), Sandbox::new()];
    let worker = format!("bootstrap.servers={} | {ENABLED}", KAFKA.address());
    let workers = sandboxes.each_ref().map(|it| it.worker(&worker));
    let fail = |name: &str, feed: &dyn Fn()| {
        let mut traces = Vec::new();
        eventually(|| {
            feed();
            let tasks = workers.iter().flat_map(|it| it.tasks(name));
            traces = Vec::from_iter(tasks.filter_map(|it| Some(it["trace"].as_str()?.to_owned())));
            !traces.is_empty()
        });
        let problem = format!("worker uses its transactional id `connect-standalone-{name}-0`");
        assert!(traces[0].contains(&problem), "{traces:?}");
    };
    let feed = || sandboxes.iter().for_each(|it| it.append("in.txt", "a\n"));

    Topic::create("twins", 2, &[]);
    Topic::create("twins-copied", 1, &[]);
    for (number, (worker, sandbox)) in workers.iter().zip(&sandboxes).enumerate() {
        sandbox.write("in.txt", "");
        let source = format!(
            "connector.class=FileStreamSource | file=in.txt | topic=twins | \
             offsets.storage.topic=twins-offsets-{number}"
        );
        worker.put("twin-source", &source);
    }
    fail("twin-source", &feed);
    for worker in &workers {
        let copy = "connector.class=TopicCopy | topics=twins | target.topic=twins-copied";
        worker.put("twin-copy", copy);
    }
    fail("twin-copy", &feed);
}

#[test]
#[ignore = "needs a broker"]
fn an_offsets_topic_wins_over_the_file_and_is_altered_over_rest() {
    for (name, topic, mode) in [
        ("plain", "own-plain", ""),
        ("atomic", "own-atomic", ENABLED),
    ] {
        let (sandbox, output) = (Sandbox::new(), Output::create(topic));
        let path = format!("/connectors/{name}/offsets");
        let partition = json!({"filename": "in.txt"});
        let at =
            |position: usize| json!({"partition": partition, "offset": {"position": position}});
        let write_file = |position| {
            let mut entry = at(position);
            entry["connector"] = name.into();
            let contents = json!({"version": 1, "offsets": [entry]});
            sandbox.write("offsets", contents.to_string());
        };
        let start = || {
            let worker = sandbox.worker(&format!("bootstrap.servers={} | {mode}", KAFKA.address()));
            let settings = format!(
                "connector.class=FileStreamSource | file=in.txt | topic={topic} | \
                 offsets.storage.topic={topic}-offsets"
            );
            worker.put(name, &settings);
            worker
        };
        let arrives = |text: &str| output.wait_for(&Vec::from_iter(text.chars().map(String::from)));

        sandbox.write("in.txt", "a\nb\nc\n");
        write_file(2);
        let worker = start();
        worker.wait_for_offset(name, "position", 6);
        worker.stop("TERM");
        write_file(0);
        sandbox.append("in.txt", "d\n");
        let worker = start();
        arrives("bcd");

        worker.ask(&format!("PUT /connectors/{name}/stop"), "");
        let altered = json!({"offsets": [at(6)]});
        worker.ask(&format!("PATCH {path}"), &altered.to_string());
        assert_eq!(get(worker.http, &path), altered);
        worker.ask(&format!("PUT /connectors/{name}/resume"), "");
        arrives("bcdd");
        worker.ask(&format!("PUT /connectors/{name}/stop"), "");
        worker.ask(&format!("DELETE {path}"), "");
        assert_eq!(get(worker.http, &path), json!({"offsets": []}));
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_pause_commits_and_bad_records_leave_no_transaction_open() {
    let sandbox = Sandbox::new();
    let worker = sandbox.worker(&format!(
        "bootstrap.servers={} | {ENABLED}",
        KAFKA.address()
    ));
    let put = |name: &str, more: &str| {
        let settings = format!(
            "connector.class=FileStreamSource | file={name}.txt | topic={name} | \
             offsets.storage.topic={name}-offsets | {more}"
        );
        worker.put(name, &settings);
    };
    let large = "x".repeat(5000);

    let (lines, output) = (Lines::new(&sandbox, "held.txt"), Output::create("held"));
    put(
        "held",
        "transaction.boundary=interval | transaction.boundary.interval.ms=500000",
    );
    eventually(|| !output.values().is_empty());
    lines.feed();
    eventually(|| output.read(&output.uncommitted).len() == lines.all().len());
    assert!(output.has_open_transaction());
    worker.ask("PUT /connectors/held/pause", "");
    output.wait_for(&lines.all());

    // The letter goes through the producer that its record is too large for.
    let [output, letters] = ["lettered", "lettered-dead"].map(Output::create);
    sandbox.write("lettered.txt", format!("a\n{large}\nb\n"));
    put(
        "lettered",
        "producer.override.max.request.size=2000 | errors.deadletterqueue.topic.name=lettered-dead",
    );
    assert!(worker.wait_for("lettered", "FAILED").contains("too large"));
    assert_eq!(output.values(), ["a"]);
    assert!(matches!(&letters.values()[..], [letter] if letter.contains(&large)));

    Topic::create("narrow", 1, &[("max.message.bytes", "2000")]);
    let output = Output::of("narrow", 0);
    sandbox.write("narrow.txt", "a\n");
    put(
        "narrow",
        "transaction.boundary=interval | transaction.boundary.interval.ms=500000",
    );
    output.wait_for(&["a".to_owned()]);
    sandbox.append("narrow.txt", "b\n");
    eventually(|| output.has_open_transaction());
    sandbox.append("narrow.txt", format!("{large}\n"));
    let trace = worker.wait_for("narrow", "FAILED");
    for part in ["cannot be skipped in a transaction", "max.message.bytes"] {
        assert!(trace.contains(part), "{trace}");
    }
    output.wait_for(&["a".to_owned()]);
}
