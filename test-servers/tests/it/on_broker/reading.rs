//! Consumers: deleted records and topics, transactions, and slow sinks.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use kconv_test_servers::eventually;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::producer::Producer;
use rdkafka::{Offset, TopicPartitionList};

use super::{KAFKA, PATIENCE, TEXT, Topic, assert_same, client, numbered, servers, transaction};
use crate::binary::{Sandbox, Worker};

/// So that a topic which is missing for a moment is not created by its reader.
const SINK: &str = "connector.class=FileStreamSink | file=out.txt | consumer.override.allow.auto.create.topics=false | topics";

/// A sink that has the topic's name, has read its first 100 lines, and is paused.
fn paused_at_100(sandbox: &Sandbox, topic: &Topic, more: &str) -> Worker {
    topic.send(&numbered(0..100, 1));
    let worker = sandbox.worker(&servers());
    worker.put(
        topic.0,
        &format!(
            "{SINK}={} | consumer.override.debug=topic | {more}",
            topic.0
        ),
    );
    worker.wait_for_offset(topic.0, "kafka_offset", 100);
    worker.ask(&format!("PUT /connectors/{}/pause", topic.0), "");
    worker.wait_for(topic.0, "PAUSED");
    eventually(|| worker.log().contains("debug: PAUSE"));
    worker
}

#[test]
#[ignore = "needs a broker"]
fn a_sink_fails_at_records_that_were_deleted_unread() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("trimmed-sink"));
    let worker = paused_at_100(&sandbox, &topic, "");
    topic.send(&numbered(100..200, 1));
    topic.delete_before(150);
    for request in [
        "PUT /connectors/trimmed-sink/resume",
        "POST /connectors/trimmed-sink/tasks/0/restart",
    ] {
        worker.ask(request, "");
        let trace = worker.wait_for(topic.0, "FAILED");
        assert!(
            trace.contains(" 50 records") && trace.contains("auto.offset.reset=earliest"),
            "{trace}"
        );
    }
    assert_eq!(sandbox.lines("out.txt").len(), 100);

    worker.put(
        topic.0,
        &format!("{SINK}=trimmed-sink | consumer.override.auto.offset.reset=earliest"),
    );
    worker.wait_for_offset(topic.0, "kafka_offset", 200);
    assert_same(&sandbox.lines("out.txt")[100..], &numbered(150..200, 1));
    assert!(
        worker
            .log()
            .contains("warning: Kafka: trimmed-sink [0]: offset reset"),
        "librdkafka's warning"
    );
}

#[test]
#[ignore = "needs a broker"]
fn a_sink_that_has_read_nothing_yet_counts_its_loss_too() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("trimmed-unread"));
    let worker = sandbox.worker(&servers());
    worker.put(
        topic.0,
        &format!("{SINK}=trimmed-unread | consumer.override.debug=fetch"),
    );
    eventually(|| worker.log().contains("at offset 0"));
    worker.signal("STOP");
    // A fetch that is still waiting takes this one, and no more.
    topic.send(&numbered(0..1, 1));
    topic.send(&numbered(1..200, 1));
    topic.delete_before(150);
    worker.signal("CONT");
    let trace = worker.wait_for(topic.0, "FAILED");
    assert!(
        trace.contains(&format!(
            " {} records",
            150 - sandbox.lines("out.txt").len()
        )),
        "{trace}"
    );
}

#[test]
#[ignore = "needs a broker"]
fn commands_fail_at_records_that_were_deleted_unread() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("trimmed"));
    topic.send(&numbered(0..200, 1));
    let run =
        |command: &str| sandbox.run(&format!("{command} -b {} -t trimmed", KAFKA.address()), &[]);
    let consume = |more: &str| run(&format!("consume {TEXT} {more}"));
    assert_eq!(consume("-G trimmed -c 100").ok().len(), 100);
    topic.delete_before(150);
    for failed in [
        consume("-e -G trimmed"),
        consume("-e -o 100"),
        run("explain -G trimmed"),
    ] {
        failed.says(2, " 50 records");
    }
    for more in [
        "",
        "-o -70",
        "-G trimmed-new",
        "-G trimmed -X auto.offset.reset=earliest",
    ] {
        assert_same(&consume(&format!("-e {more}")).ok(), &numbered(150..200, 1));
    }
    consume("-e -G trimmed-none -X auto.offset.reset=none").says(2, "no offset");
}

#[test]
#[ignore = "needs a broker"]
fn a_topic_that_is_created_again_is_read_from_its_start() {
    for (name, count, setting) in [
        ("again-more", 150, "group.protocol=classic"),
        (
            "again-less",
            20,
            "partition.assignment.strategy=CooperativeStickyAssignor",
        ),
        ("again-same", 100, "group.protocol=consumer"),
        ("again-static", 150, "group.instance.id=one"),
    ] {
        let (sandbox, topic) = (Sandbox::new(), Topic::new(name));
        let worker = paused_at_100(&sandbox, &topic, &format!("consumer.override.{setting}"));
        topic.delete();
        let lines = numbered(1000..1000 + count, 1);
        Topic::new(name).send(&lines);
        worker.ask(&format!("PUT /connectors/{name}/resume"), "");
        eventually(|| sandbox.lines("out.txt").last() == lines.last());
        assert_same(&sandbox.lines("out.txt")[100..], &lines);
        worker.wait_for_offset(name, "kafka_offset", count);
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_running_sink_misses_nothing_of_a_topic_that_is_created_again() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("again-running"));
    topic.send(&numbered(0..100, 1));
    let worker = sandbox.worker(&servers());
    worker.put(topic.0, &format!("{SINK}=again-running"));
    worker.wait_for_offset(topic.0, "kafka_offset", 100);
    worker.signal("STOP");
    topic.delete();
    let lines = numbered(1000..1150, 1);
    Topic::new(topic.0).send(&lines);
    worker.signal("CONT");
    eventually(|| sandbox.lines("out.txt").ends_with(&lines));
}

#[test]
#[ignore = "needs a broker"]
fn an_offset_of_an_earlier_topic_is_not_used_but_a_mirrored_one_is() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("labelled"));
    topic.send(&numbered(0..10, 1));
    let member: BaseConsumer = client().set("group.id", "labelled").create().unwrap();
    let consume = format!(
        "consume -b {} -t labelled -e -G labelled {TEXT}",
        KAFKA.address()
    );
    sandbox.run(&consume, &[]).ok();
    let committed = member
        .committed_offsets(topic.at(Offset::Invalid), PATIENCE)
        .unwrap();
    let label = committed.elements()[0].metadata().to_owned();
    assert!(
        label.starts_with("kconv-1 AAAAAAAAAAAAAAAAAAAAAQ labelled "),
        "{label}"
    );
    for (cluster, first) in [("AAAAAAAAAAAAAAAAAAAAAQ", 0), ("another", 4)] {
        let mut offsets = TopicPartitionList::new();
        let mut entry = offsets.add_partition(topic.0, 0);
        entry.set_offset(Offset::Offset(4)).unwrap();
        entry.set_metadata(format!(
            "kconv-1 {cluster} labelled 0123456789abcdef0123456789abcdef"
        ));
        member.commit(&offsets, CommitMode::Sync).unwrap();
        assert_same(&sandbox.run(&consume, &[]).ok(), &numbered(first..10, 1));
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_sink_reads_only_committed_transactions_and_commits_past_their_ends() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("transactions"));
    transaction(&topic, &[("k", "committed")])
        .commit_transaction(PATIENCE)
        .unwrap();
    transaction(&topic, &[("k", "aborted")])
        .abort_transaction(PATIENCE)
        .unwrap();
    let worker = sandbox.worker(&servers());
    worker.put("committed", &format!("{SINK}=transactions"));
    let uncommitted = "file=all.txt | consumer.override.isolation.level=read_uncommitted";
    worker.put(
        "uncommitted",
        &format!("{SINK}=transactions | {uncommitted}"),
    );
    eventually(|| sandbox.lines("all.txt") == ["committed", "aborted"]);
    // At an earlier offset, the sink would fail once Kafka has deleted these four.
    worker.wait_for_offset("committed", "kafka_offset", 4);
    assert_eq!(sandbox.lines("out.txt"), ["committed"]);
}

#[test]
#[ignore = "needs a broker"]
fn a_sink_that_blocks_keeps_its_place() {
    let (sandbox, topic, lines) = (
        Sandbox::new(),
        Topic::new("blocked"),
        numbered(0..2000, 1000),
    );
    topic.send(&lines);
    assert!(
        Command::new("mkfifo")
            .arg(sandbox.path("out.txt"))
            .status()
            .unwrap()
            .success()
    );
    let worker = sandbox.worker(&format!("{} | offset.flush.interval.ms=600000", servers()));
    let quick = "consumer.override.session.timeout.ms=6000 | consumer.override.max.poll.interval.ms=6000 | \
                 consumer.override.heartbeat.interval.ms=500";
    worker.put(topic.0, &format!("{SINK}=blocked | {quick}"));
    let mut output = BufReader::new(File::open(sandbox.path("out.txt")).unwrap())
        .lines()
        .map(Result::unwrap);
    let mut found = Vec::from_iter(output.next());
    // The pipe is full, for longer than the interval.
    std::thread::sleep(Duration::from_secs(9));
    found.extend(output.by_ref().take(lines.len() - 1));
    assert_same(&found, &lines);
    worker.stop("TERM");
    assert!(output.next().is_none());
}

#[test]
#[ignore = "needs a broker"]
fn a_sink_that_was_stopped_on_an_empty_topic_counts_its_loss() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("trimmed-empty"));
    let worker = sandbox.worker(&servers());
    worker.put(topic.0, &format!("{SINK}=trimmed-empty"));
    worker.wait_for_offset(topic.0, "kafka_offset", 0);
    worker.ask("PUT /connectors/trimmed-empty/stop", "");
    topic.send(&numbered(0..100, 1));
    topic.delete_before(50);
    worker.ask("PUT /connectors/trimmed-empty/resume", "");
    let trace = worker.wait_for(topic.0, "FAILED");
    assert!(trace.contains(" 50 records"), "{trace}");
}
