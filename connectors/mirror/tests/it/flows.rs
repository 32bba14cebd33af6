use kconv::{Params, Result};
use kconv_mirror::Flow;

const CLUSTERS: &str = "\
clusters = A, B
A.bootstrap.servers = a.invalid:1
B.bootstrap.servers = b.invalid:1
";

fn flows(more: &str) -> Result<Vec<Flow>> {
    Flow::read_all(&Params::parse(&format!("{CLUSTERS}{more}"), "mm2")?)
}

#[test]
fn a_flow_has_javas_group_topics_and_connectors() {
    let flows = flows("A->B.enabled = true").unwrap();
    assert_eq!(
        Vec::from_iter(flows.iter().map(Flow::to_string)),
        ["A->B", "B->A"]
    );
    for (name, value) in [
        ("bootstrap.servers", "b.invalid:1"),
        ("group.id", "A-mm2"),
        ("config.storage.topic", "mm2-configs.A.internal"),
        ("offset.storage.topic", "mm2-offsets.A.internal"),
        ("status.storage.topic", "mm2-status.A.internal"),
    ] {
        assert_eq!(flows[0].worker.get(name), Some(value));
    }
    let of_each = |flow: &Flow, name| {
        let values = flow.connectors.iter().map(|it| it.get(name).unwrap());
        Vec::from_iter(values).join(" ")
    };
    assert_eq!(
        of_each(&flows[0], "name"),
        "MirrorSourceConnector MirrorCheckpointConnector MirrorHeartbeatConnector"
    );
    assert_eq!(of_each(&flows[0], "enabled"), "true true true");
    assert_eq!(of_each(&flows[1], "enabled"), "false false true");
}

#[test]
fn each_setting_reaches_those_that_read_it() {
    let flows = flows(
        "A->B.enabled = true
         topics = all
         A->B.topics = own
         A.consumer.fetch.max.bytes = 9000
         B.producer.linger.ms = 9
         B.exactly.once.source.support = enabled
         A.ssl.key.password = ${env:CARGO_PKG_NAME}
         ssl.endpoint.identification.algorithm = https
         offset.storage.replication.factor = 1
         listeners = http://127.0.0.1:1
         A->B.listeners = http://127.0.0.1:2
         transforms = t
         transforms.t.type = X",
    )
    .unwrap();
    let (worker, source) = (&flows[0].worker, &flows[0].connectors[0]);
    let host_check = "target.cluster.ssl.endpoint.identification.algorithm";
    for (params, name, value) in [
        (source, "topics", Some("own")),
        (&flows[1].connectors[0], "topics", Some("all")),
        (source, "source.consumer.fetch.max.bytes", Some("9000")),
        (source, "target.producer.linger.ms", Some("9")),
        (source, host_check, Some("https")),
        // The settings are stored in a topic, so a placeholder must stay one.
        (
            source,
            "source.cluster.ssl.key.password",
            Some("${env:CARGO_PKG_NAME}"),
        ),
        (source, "transforms.t.type", Some("X")),
        (&flows[0].connectors[2], "transforms", None),
        (source, "offset.storage.replication.factor", None),
        (worker, "offset.storage.replication.factor", Some("1")),
        (worker, "producer.linger.ms", Some("9")),
        (worker, "exactly.once.source.support", Some("enabled")),
        (worker, "ssl.key.password", None),
        (worker, "listeners", Some("http://127.0.0.1:2")),
        (&flows[1].worker, "listeners", None),
    ] {
        assert_eq!(params.get(name), value, "{name}");
    }
}

#[test]
fn each_fault_names_its_setting_as_it_was_written() {
    let both_ways = "enabled = true
        replication.policy.class = org.apache.kafka.connect.mirror.IdentityReplicationPolicy";
    let shared_group = "clusters = A, B, C\nC.bootstrap.servers = c.invalid:1\nB.group.id = g";
    for (more, name, problem) in [
        ("clusters = A, A", "clusters", "at least two"),
        ("clusters = A, B, C", "C.bootstrap.servers", "must be set"),
        ("A->C.enabled = true", "A->C.enabled", "names no flow"),
        ("A -> B.enabled = true", "A", "names no flow"),
        ("A->B.enabled = yes", "A->B.enabled", "`true` or `false`"),
        ("A.security.protocol = TLS", "A.security.protocol", "SSL"),
        (both_ways, "replication.policy.class", "round for ever"),
        (shared_group, "B.group.id", "would share it"),
    ] {
        let error = flows(more).unwrap_err();
        assert_eq!(error.setting(), Some(name), "{error}");
        assert!(error.to_string().contains(problem), "{error}");
    }
    flows(&format!(
        "{both_ways}\nA->B.topics = a.*\nB->A.topics = b.*"
    ))
    .unwrap();
}
