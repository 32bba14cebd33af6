//! `kconv mirror` and Java's MirrorMaker, copying one topic to a second broker.

use std::fs::{self, File};
use std::path::Path;

use kconv_benches::report::Report;
use kconv_test_servers::{JavaMirror, Jvm};

use crate::beside_java::{self, A_THIRD, Runs};
use crate::broker::{Broker, RECORD_PARTITIONS, RECORDS};
use crate::process::{Process, kconv};

pub(crate) fn run(source: &Broker, report: &mut Report) {
    let target = Broker::start(Some("dGFyZ2V0LWNsdXN0ZXItMQ"));
    let ours = measure(source, &target, "kconv", |file| {
        let log = File::create(file.with_extension("log")).unwrap();
        Process::spawn(kconv("mirror").arg(file).stderr(log))
    });
    let java = measure(source, &target, "java", |file| {
        Process::JavaMirror(Box::new(JavaMirror::spawn(Jvm::Production, file)))
    });
    let job = format!("{RECORDS} records");
    report.add("mirror", beside_java::table(A_THIRD, &[(&job, java, ours)]));
}

/// Each side has an `alias` of its own for the source, and so starts with no offsets.
fn measure(source: &Broker, target: &Broker, alias: &str, spawn: fn(&Path) -> Process) -> Runs {
    let (topic, folder) = (format!("mirrored-{alias}"), tempfile::tempdir().unwrap());
    let (file, copy) = (
        folder.path().join("mm2.properties"),
        format!("{alias}.{topic}"),
    );
    fs::write(&file, settings(source, target, alias, &topic)).unwrap();
    source.create(&[&topic], RECORD_PARTITIONS);
    source.add_records(&topic);

    let mirror = spawn(&file);
    target.wait_for(&copy, RECORDS);
    let first = mirror.usage();
    let warm = mirror.measure(|| {
        source.add_records(&topic);
        target.wait_for(&copy, 2 * RECORDS);
    });
    Runs { first, warm }
}

/// All else is at its default.
fn settings(source: &Broker, target: &Broker, alias: &str, topic: &str) -> String {
    let replicated = [
        "",
        "checkpoints.topic.",
        "heartbeats.topic.",
        "offset-syncs.topic.",
        "config.storage.",
        "offset.storage.",
        "status.storage.",
    ];
    let replicas = replicated.map(|it| format!("{it}replication.factor=1\n"));
    format!(
        "clusters={alias},B\n{alias}.bootstrap.servers={}\nB.bootstrap.servers={}\n\
         {alias}->B.enabled=true\nB->{alias}.emit.heartbeats.enabled=false\n\
         topics={topic}\nB.plugin.discovery=service_load\n{}",
        source.address(),
        target.address(),
        replicas.concat()
    )
}
