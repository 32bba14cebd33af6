//! What `kconv check --from-cluster` says of Java's connectors is what then happens to them.

use std::collections::BTreeMap;

use kconv_test_servers::{Artifact, Http, JavaWorker, Jvm, Mode, eventually};

use super::beside_debezium::DEBEZIUM;
use super::{get, member, try_create};
use crate::binary::Sandbox;
use crate::on_broker::KAFKA;

/// These have a connector, a converter and a transform that only Java can run.
const PLUGINS: [Artifact<'_>; 2] = [
    ["org.apache.kafka", "connect-test-plugins", "4.3.0"],
    DEBEZIUM,
];
const PROVIDERS: &str = "config.providers=file,vault | \
    config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider | \
    config.providers.vault.class=org.apache.kafka.common.config.provider.FileConfigProvider";

/// The name, the class, more settings, and what the check must name; nothing if it would run.
const CONNECTORS: [(&str, &str, &str, &[&str]); 9] = [
    ("fine", "FileStreamSource", "", &[]),
    (
        "declared",
        "FileStreamSource",
        "topic=${file:secrets:topic}",
        &[],
    ),
    (
        "class",
        "VerifiableSourceConnector",
        "id=1 | throughput=1",
        &["`connector.class`"],
    ),
    (
        "outside",
        "FileStreamSource",
        "file=outside.txt",
        &["file.connectors.allowed.paths"],
    ),
    (
        "override",
        "FileStreamSource",
        "producer.override.linger.ms=1",
        &["connector.client.config.override.policy"],
    ),
    (
        "provider",
        "FileStreamSource",
        "topic=${vault:secrets:topic}",
        &["no provider `vault`"],
    ),
    (
        "converter",
        "FileStreamSource",
        JAVAS_CONVERTER,
        &["`value.converter`"],
    ),
    (
        "transform",
        "FileStreamSource",
        JAVAS_TRANSFORM,
        &["`transforms.a.type`"],
    ),
    (
        "two",
        "FileStreamSource",
        "file=outside.txt | producer.override.linger.ms=1",
        &["allowed.paths", "override.policy"],
    ),
];
const JAVAS_CONVERTER: &str = "value.converter=io.debezium.converters.ByteArrayConverter";
const JAVAS_TRANSFORM: &str =
    "transforms=a | transforms.a.type=io.debezium.transforms.VectorToJsonConverter";

/// Whether a connector and its task run; `None` while that is open.
fn runs(http: Http, name: &str) -> Option<bool> {
    let status = get(http, &format!("/connectors/{name}/status"));
    let states = [&status["connector"], &status["tasks"][0]].map(|it| it["state"].as_str());
    match states {
        [Some("RUNNING"), Some("RUNNING")] => Some(true),
        _ => states.contains(&Some("FAILED")).then_some(false),
    }
}

/// What was printed for each connector, from its state on.
fn verdicts(output: &str) -> BTreeMap<&str, &str> {
    let each = output.split("\n`").skip(1);
    each.map(|it| it.split_once("` ").unwrap()).collect()
}

#[test]
#[ignore = "needs a broker and Java's worker"]
fn the_check_foretells_the_takeover() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("inside")).unwrap();
    sandbox.write("secrets", "topic=foretold");
    let java_file = member(&sandbox, &KAFKA, "java", "foretold", PROVIDERS);
    let narrower = format!(
        "{PROVIDERS} | config.providers=file | file.connectors.allowed.paths=inside | \
         connector.client.config.override.policy=None"
    );
    let our_file = member(&sandbox, &KAFKA, "ours", "foretold", &narrower);
    let (folder, files) = (sandbox.folder(), [java_file.name.as_str()]);
    let java = JavaWorker::spawn_with(&PLUGINS, Mode::Distributed, Jvm::QuickStart, folder, &files);
    eventually(|| java_file.http.serves("/health"));
    for (name, class, more, _) in CONNECTORS {
        let settings = format!("file=inside/in.txt | topic=foretold | {more}");
        // Java answers 409 while it rebalances.
        eventually(|| {
            let (status, body) = try_create(java_file.http, name, class, &settings);
            assert!(matches!(status, 201 | 409), "{name}: {body}");
            status == 201
        });
    }
    for (name, ..) in CONNECTORS {
        eventually(|| runs(java_file.http, name) == Some(true));
    }

    let url = java_file.http.url();
    let command = format!("check {} --from-cluster {url} --connect", our_file.name);
    let check = sandbox.run(&command, &[]);
    check.says(2, "7 of 9 connectors would fail");
    java.stop();

    let (ours, verdicts) = (sandbox.start(&our_file, &[]), verdicts(&check.stdout));
    for (name, _, _, reasons) in CONNECTORS {
        let verdict = verdicts[name];
        assert!(reasons.iter().all(|it| verdict.contains(it)), "{verdict}");
        let would_run = verdict.starts_with("(RUNNING): would run");
        assert_eq!(would_run, reasons.is_empty(), "{name} {verdict}");
        eventually(|| runs(ours.http, name).is_some());
        assert_eq!(runs(ours.http, name), Some(would_run), "{name} {verdict}");
    }
    ours.stop("TERM");
}
