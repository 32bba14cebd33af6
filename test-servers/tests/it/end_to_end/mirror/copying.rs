//! What `MirrorSourceConnector` copies.

use std::collections::BTreeMap;

use kconv::Params;
use kconv_kafka::{AclOperation, AclPermission, TopicAcl};
use kconv_test_servers::eventually;
use serde_json::{Value, json};

use super::{
    Record, SOURCE, TARGET, assert_arrives, metric, numbered, source_of, wait_for_metric, worker,
};
use crate::binary::{Sandbox, items};

#[test]
#[ignore = "needs two brokers"]
fn a_copy_has_all_of_each_committed_record_and_no_aborted_one() {
    let parts = [None, Some(vec![]), Some(vec![0, 0xff, b'\n'])];
    let varied = Vec::from_iter((0..90).map(|n| {
        Record {
            partition: n as i32 / 30,
            timestamp: [1, 1_700_000_000_000, 5][n % 3],
            key: parts[n % 3].clone(),
            value: parts[n / 3 % 3].clone(),
            // A repeated name, with a null and an empty value.
            headers: (["h", "é", "h"].iter().zip(&parts).take(n % 4))
                .map(|(name, value)| (name.to_string(), value.clone()))
                .collect(),
        }
    }));
    SOURCE.create("varied", 3, &[]);
    SOURCE.transaction("varied", &numbered(0..60)).abort();
    SOURCE.send("varied", &varied);

    let sandbox = Sandbox::new();
    let worker = worker(&sandbox);
    let more = "tasks.max=2 | offset-syncs.topic.location=target";
    worker.put("varied", &source_of("varied", more));
    assert_arrives(&TARGET, "A.varied", &varied);
    assert_eq!(worker.tasks("varied").len(), 2);
    eventually(|| !TARGET.records("mm2-offset-syncs.A.internal").is_empty());

    wait_for_metric(&worker, "records_total", 30.0);
    worker.ask("PUT /connectors/varied/pause", "");
    worker.wait_for("varied", "PAUSED");
    SOURCE.send("varied", &numbered(0..7));
    wait_for_metric(&worker, "lag_records", 7.0);
    worker.ask("PUT /connectors/varied/resume", "");
    wait_for_metric(&worker, "lag_records", 0.0);
    // The last record is from 1970.
    assert!(metric(&worker, "record_age_seconds") > Some(1.7e9));
}

#[tokio::test]
#[ignore = "needs two brokers"]
async fn a_copy_follows_its_sources_partitions_settings_and_acls() {
    use AclOperation::{All, Describe, Read, Write};
    use AclPermission::{Allow, Deny};
    let excluded = ("message.timestamp.type", "LogAppendTime");
    SOURCE.create("shaped", 2, &[("retention.bytes", "9000000"), excluded]);
    let (source, target, sandbox) = (SOURCE.admin(), TARGET.admin(), Sandbox::new());
    let worker = worker(&sandbox);
    let more = "sync.topic.configs.interval.seconds=1 | sync.topic.acls.interval.seconds=1";
    worker.put("shaped", &source_of("shaped.*", more));
    TARGET.wait_for("A.shaped", 2);
    let settings = async || target.topic_settings("A.shaped").await.unwrap().own;
    assert_eq!(
        settings().await,
        Params::new().with("retention.bytes", "9000000")
    );

    let change = |topic: &str, name: &str, value: Option<&str>| {
        let changes = BTreeMap::from([(name.to_owned(), value.map(str::to_owned))]);
        BTreeMap::from([(topic.to_owned(), changes)])
    };
    for (admin, changes) in [
        (
            &target,
            change("A.shaped", "min.insync.replicas", Some("1")),
        ),
        (&source, change("shaped", "retention.bytes", None)),
        (&source, change("shaped", "segment.ms", Some("7000000"))),
    ] {
        admin.alter_topic_settings(changes).await.unwrap();
    }
    let refused = source.alter_topic_settings(change("shaped", "no.such", Some("1")));
    assert!(refused.await.unwrap_err().to_string().contains("no.such"));
    let acls = |topic: &str, acls: &[(&str, AclOperation, AclPermission)]| {
        Vec::from_iter((acls.iter()).map(|it| TopicAcl::new(topic, it.0, it.1, it.2)))
    };
    let given = [
        ("User:a", All, Allow),
        ("User:b", Write, Allow),
        ("User:c", Write, Deny),
        ("User:d", Describe, Allow),
    ];
    let both = [acls("shaped", &given), acls("not-copied", &given)];
    source.create_acls(both.concat()).await.unwrap();
    source.ensure_partitions("shaped", 3).await.unwrap();
    SOURCE.create("shaped-later", 1, &[]);

    let wanted = Params::from_iter([("min.insync.replicas", "1"), ("segment.ms", "7000000")]);
    let following = async {
        while settings().await != wanted {}
        while target.topic_acls().await.unwrap().len() < 3 {}
    };
    let patience = std::time::Duration::from_secs(300);
    tokio::time::timeout(patience, following).await.unwrap();
    let copied = acls("A.shaped", &[("User:a", Read, Allow), given[2], given[3]]);
    assert_eq!(Vec::from_iter(target.topic_acls().await.unwrap()), copied);

    let mut in_new_partition = numbered(0..3);
    in_new_partition.iter_mut().for_each(|it| it.partition = 2);
    SOURCE.wait_for("shaped", 3);
    SOURCE.send("shaped", &in_new_partition);
    assert_arrives(&TARGET, "A.shaped", &SOURCE.records("shaped"));
    TARGET.wait_for("A.shaped-later", 1);
}

#[test]
#[ignore = "needs two brokers"]
fn the_clusters_are_told_apart_by_their_ids() {
    let sandbox = Sandbox::new();
    let worker = worker(&sandbox);
    let refusal = |more: &str| {
        let settings = Value::from_iter(items(&source_of("alone", more)));
        let body = json!({"name": "alone", "config": settings}).to_string();
        let (status, answer) = worker.call("POST /connectors", &body);
        assert_eq!(status, 400, "{answer}");
        answer
    };
    let elsewhere = format!("target.cluster.bootstrap.servers={}", SOURCE.address());
    assert!(refusal(&elsewhere).contains("writes to another cluster"));
    let one_cluster = format!("source.cluster.bootstrap.servers={}", TARGET.address());
    let identity =
        "replication.policy.class=org.apache.kafka.connect.mirror.IdentityReplicationPolicy";
    assert!(refusal(&format!("{one_cluster} | {identity}")).contains("into itself"));

    TARGET.create("alone", 1, &[]);
    TARGET.send("alone", &numbered(0..3));
    worker.put("alone", &source_of(".*alone", &one_cluster));
    assert_arrives(&TARGET, "A.alone", &numbered(0..3));
    eventually(|| worker.log().contains("`A.alone` is not copied"));

    SOURCE.create("same-name", 1, &[]);
    SOURCE.send("same-name", &numbered(0..3));
    worker.put("same-name", &source_of("same-name", identity));
    assert_arrives(&TARGET, "same-name", &numbered(0..3));
}
