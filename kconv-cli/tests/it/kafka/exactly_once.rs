//! What `kconv check` says of exactly-once. Running it needs a real broker.

use crate::support::Sandbox;

const SOURCE: &str = "name=a\nconnector.class=FileStreamSource\nfile=in.txt\ntopic=t";
const COPY: &str = "name=a\nconnector.class=TopicCopy\ntopics=t\ntarget.topic=u";
const ENABLED: &str = "exactly.once.source.support=enabled";
const GROUP: &str = "exactly.once.source.support=enabled\ngroup.id=g\n\
                     config.storage.topic=c\noffset.storage.topic=o\nstatus.storage.topic=s";
const REQUIRED: &str = "exactly.once.support=required";

#[test]
fn a_connector_is_checked_against_its_workers_transactions() {
    let sandbox = Sandbox::new();
    for (worker, connector, more, problem) in [
        (GROUP, SOURCE, REQUIRED, ""),
        (ENABLED, SOURCE, "offsets.storage.topic=own", ""),
        (ENABLED, COPY, REQUIRED, ""),
        ("", SOURCE, REQUIRED, "exactly.once.source.support"),
        ("", COPY, REQUIRED, "exactly.once.source.support"),
        (ENABLED, SOURCE, "", "a standalone worker needs it"),
        (GROUP, SOURCE, "transaction.boundary=interval", ""),
        (
            GROUP,
            SOURCE,
            "transaction.boundary=interval\ntransaction.boundary.interval.ms=60000",
            "after 60000 ms",
        ),
        (
            GROUP,
            SOURCE,
            "transaction.boundary=connector",
            "does not mark",
        ),
        (
            GROUP,
            SOURCE,
            "producer.override.acks=1",
            "transactions need",
        ),
        (
            GROUP,
            SOURCE,
            "producer.override.transactional.id=x",
            "cannot be set",
        ),
        (GROUP, SOURCE, "offsets.storage.topic=t", "their own state"),
        (GROUP, SOURCE, "offsets.storage.topic=c", "their own state"),
    ] {
        sandbox.write(
            "worker",
            format!("bootstrap.servers=own.invalid:1\n{worker}"),
        );
        sandbox.write("connector", format!("{connector}\n{more}"));
        let outcome = sandbox
            .command("check connector --worker worker")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&outcome.stderr);
        let is_expected = outcome.status.success() == problem.is_empty() && said.contains(problem);
        assert!(is_expected, "{more}: {said}");
    }
    // Without its worker's file, only the connector is judged.
    sandbox.write("connector", format!("{SOURCE}\n{REQUIRED}"));
    let outcome = sandbox.command("check connector").output().unwrap();
    assert!(outcome.status.success());
}
