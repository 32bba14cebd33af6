//! Tasks that move between workers, Java's among them.

use kconv_test_servers::{Mode, eventually, signal};
use rdkafka::consumer::Consumer;

use super::{ENABLED, Lines, Output, PATIENCE};
use crate::binary::{Sandbox, Worker, WorkerFile};
use crate::end_to_end::beside_java::start_java;
use crate::end_to_end::{create, get, member};
use crate::on_broker::KAFKA;

/// Long enough to be struck in.
pub(super) const INTERVAL: &str =
    "transaction.boundary=interval | transaction.boundary.interval.ms=2000";

pub(super) fn worker_file(sandbox: &Sandbox, name: &str, group: &str) -> WorkerFile {
    // A lease that lapses on a busy machine only restarts the tasks.
    let settings = format!("{ENABLED} | session.timeout.ms=6000 | heartbeat.interval.ms=1000");
    member(sandbox, &KAFKA, name, group, &settings)
}

/// Waits until one of the workers runs the task, and gives the index of that one.
pub(super) fn holder(workers: &[Worker], name: &str, task: usize) -> usize {
    let mut found = None;
    eventually(|| {
        let status = get(
            workers[0].http,
            &format!("/connectors/{name}/tasks/{task}/status"),
        );
        let runs = |it: &Worker| status["worker_id"] == format!("127.0.0.1:{}", it.http.port);
        found = workers.iter().position(runs);
        status["state"] == "RUNNING" && found.is_some()
    });
    found.unwrap()
}

/// A group lets the other kind of worker in only once the sessions of the killed are over.
fn wait_until_empty(output: &Output, group: &str) {
    eventually(|| {
        let found = output.committed.fetch_group_list(Some(group), PATIENCE);
        found
            .unwrap()
            .groups()
            .iter()
            .all(|it| it.state() == "Empty")
    });
}

#[test]
#[ignore = "needs a broker"]
fn a_frozen_worker_that_wakes_after_its_successor_repeats_nothing() {
    let sandbox = Sandbox::new();
    let lines = Lines::new(&sandbox, "in.txt");
    let [sent, copied] = ["frozen-lines", "frozen-copied"].map(Output::create);
    let workers = ["a", "b"].map(|it| sandbox.start(&worker_file(&sandbox, it, "frozen"), &[]));
    let source = format!("file=in.txt | topic=frozen-lines | {INTERVAL}");
    create(
        workers[0].http,
        "frozen-source",
        "FileStreamSource",
        &source,
    );
    let copy = "topics=frozen-lines | target.topic=frozen-copied";
    create(workers[0].http, "frozen-copy", "TopicCopy", copy);
    let all_arrive = || [&sent, &copied].map(|it| it.wait_for(&lines.all()));
    all_arrive();

    for (name, output) in [("frozen-source", &sent), ("frozen-copy", &copied)] {
        output.until_aborted(1, || {
            let frozen = &workers[holder(&workers, name, 0)];
            output.freeze_in_transaction(frozen.pid(), || lines.feed());
            lines.feed();
            all_arrive();
            frozen.signal("CONT");
            eventually(|| frozen.log().matches("has joined its group").count() > 1);
            lines.feed();
            all_arrive();
            holder(&workers, name, 0);
        });
    }

    // Nobody else would end the transaction of a connector that is deleted.
    let (frozen, other) = match holder(&workers, "frozen-source", 0) {
        0 => (&workers[0], &workers[1]),
        _ => (&workers[1], &workers[0]),
    };
    sent.freeze_in_transaction(frozen.pid(), || lines.feed());
    other.ask("DELETE /connectors/frozen-source", "");
    eventually(|| !sent.has_open_transaction());
    frozen.signal("CONT");
    create(other.http, "frozen-source", "FileStreamSource", &source);
    all_arrive();
    for worker in workers {
        let log = worker.stop("TERM").stderr;
        assert!(!log.contains("` has failed"), "{log}");
    }
}

#[test]
#[ignore = "needs a broker and Java's worker"]
fn java_and_we_end_each_others_transactions() {
    let sandbox = Sandbox::new();
    let (lines, output) = (
        Lines::new(&sandbox, "in.txt"),
        Output::create("aborting-turns-lines"),
    );
    let [java_file, our_file] =
        ["java", "ours"].map(|it| worker_file(&sandbox, it, "aborting-turns"));
    let start_java = || start_java(&sandbox, Mode::Distributed, &java_file, &[]);
    let mut java = Some(start_java());
    let source = format!(
        "file=in.txt | topic=aborting-turns-lines | exactly.once.support=required | \
         offsets.storage.topic=aborting-turns-own-offsets | {INTERVAL}"
    );
    create(
        java_file.http,
        "aborting-turns",
        "FileStreamSource",
        &source,
    );
    // Java ends an interval only with a batch.
    let java_delivers = || {
        let fed = lines.all().len();
        eventually(|| {
            sandbox.append("in.txt", format!("{}\n", lines.all().len() + 1));
            std::thread::sleep(std::time::Duration::from_millis(500));
            output.values().len() >= fed
        });
    };
    java_delivers();

    let mut ours = None;
    output.until_aborted(1, || {
        if let Some(worker) = ours.take() {
            Worker::stop(worker, "TERM");
        }
        let running = java.take().unwrap_or_else(start_java);
        output.freeze_in_transaction(running.pid(), || lines.feed());
        signal(running.pid(), "KILL");
        wait_until_empty(&output, "aborting-turns");
        ours = Some(sandbox.start(&our_file, &[]));
        output.wait_for(&lines.all());
    });

    output.until_aborted(1, || {
        let mut running = ours.take().unwrap_or_else(|| sandbox.start(&our_file, &[]));
        output.freeze_in_transaction(running.pid(), || lines.feed());
        running.kill();
        wait_until_empty(&output, "aborting-turns");
        let java = start_java();
        java_delivers();
        eventually(|| output.read(&output.uncommitted).last() == lines.all().last());
        java.stop();
        output.wait_for(&lines.all());
    });
}
