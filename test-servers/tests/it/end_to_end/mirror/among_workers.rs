//! The source connector in a distributed worker, with both aliases for one cluster.

use kconv_test_servers::eventually;

use super::{QUICK, TARGET, assert_arrives, numbered};
use crate::binary::Sandbox;
use crate::end_to_end::member;

/// Its offset syncs are in `mm2-offset-syncs.ALIAS.internal`.
fn source(alias: &str, more: &str) -> String {
    format!(
        "connector.class=MirrorSourceConnector | {QUICK} | source.cluster.alias={alias} | \
         source.cluster.bootstrap.servers={} | offset-syncs.topic.location=target | {more}",
        TARGET.address()
    )
}

/// The upstream and the downstream offset of each.
fn syncs(alias: &str) -> Vec<[i64; 2]> {
    let records = TARGET.records(&format!("mm2-offset-syncs.{alias}.internal"));
    let values = records.into_iter().map(|it| it.value.unwrap());
    let long = |value: &[u8]| i64::from_be_bytes(value.try_into().unwrap());
    Vec::from_iter(values.map(|it| [long(&it[..8]), long(&it[8..])]))
}

#[test]
#[ignore = "needs a broker"]
fn the_workers_topics_are_neither_copied_nor_changed() {
    let sandbox = Sandbox::new();
    let file = member(&sandbox, &TARGET.0, "a", "into.guarded", "");
    let worker = sandbox.start(&file, &[]);
    TARGET.create("guarded-config", 3, &[]);
    for (alias, topic) in [("into", "guarded-config"), ("out", "into.guarded-config")] {
        worker.put(alias, &source(alias, &format!("topics={topic}")));
        let remark = format!("`{topic}` is not copied: the workers keep their own state");
        eventually(|| worker.log().contains(&remark));
    }
    let topics = TARGET.topics();
    assert!(!topics.iter().any(|it| it == "out.into.guarded-config"));
}

#[test]
#[ignore = "needs a broker"]
fn no_sync_tells_of_a_late_workers_records_or_of_another_topic() {
    let sandbox = Sandbox::new();
    let brief = "session.timeout.ms=6000 | heartbeat.interval.ms=1000";
    let start = |name| sandbox.start(&member(&sandbox, &TARGET.0, name, "late", brief), &[]);
    for topic in ["late-copied", "late-routed", "late-elsewhere"] {
        TARGET.create(topic, 1, &[]);
    }
    // The records wait in the producer, where the freeze finds them.
    let frozen = start("a");
    let settings = "topics=late-copied | producer.override.linger.ms=3000";
    frozen.put("late", &source("L", settings));
    frozen.wait_for("late", "RUNNING");
    TARGET.send("late-copied", &numbered(0..10));
    eventually(|| frozen.metric("records_written") >= 10);
    frozen.signal("STOP");
    TARGET.send("late-copied", &numbered(10..30));
    let successor = start("b");
    eventually(|| syncs("L").iter().any(|[upstream, _]| *upstream == 29));
    frozen.signal("CONT");
    eventually(|| frozen.log().contains("task 0 of `late` has stopped"));
    // With a sync for the late copy of 5, a group there would skip 10 to 29.
    eventually(|| syncs("L").iter().max_by_key(|it| it[1]).unwrap()[0] == 29);
    frozen.stop("TERM");

    let routed = "topics=late-routed | transforms=route | transforms.route.regex=.* | \
        transforms.route.type=org.apache.kafka.connect.transforms.RegexRouter | \
        transforms.route.replacement=late-elsewhere";
    TARGET.send("late-routed", &numbered(0..3));
    successor.put("routed", &source("R", routed));
    assert_arrives(&TARGET, "late-elsewhere", &numbered(0..3));
    successor.stop("TERM");
    assert_eq!(syncs("R"), [[0; 2]; 0]);
}
