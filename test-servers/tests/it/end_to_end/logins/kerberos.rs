//! `GSSAPI`.

use std::process::Command;

use kconv_test_servers::{eventually, run};

use super::{KAFKA, KDC, KERBEROS_MODULE, client, produce, round_trip};
use crate::binary::{Sandbox, Worker, binary};
use crate::end_to_end::{counted, standalone};

/// A principal with characters that a shell would not take as text.
pub(super) const LIKE_SHELL: &str = "a$(x);`y`";

fn variables(sandbox: &Sandbox) -> [(&'static str, String); 2] {
    [
        ("KRB5_CONFIG", KDC.config()),
        ("KRB5CCNAME", sandbox.path("tickets")),
    ]
    .map(|(name, path)| (name, path.display().to_string()))
}

/// As in Java, the mechanism goes without saying.
fn login(options: &str) -> String {
    format!(
        "sasl.kerberos.service.name=kafka | sasl.jaas.config={KERBEROS_MODULE} required {options};"
    )
}

fn by_keytab(principal: &str) -> String {
    let keytab = KDC.keytab();
    login(&format!(
        r#"useKeyTab=true storeKey=true keyTab={keytab:?} principal="{principal}@TEST""#
    ))
}

#[test]
#[ignore = "needs a broker and a KDC"]
fn a_keytab_logs_in_and_no_setting_runs_a_command() {
    let sandbox = Sandbox::new();
    let variables = variables(&sandbox);
    let login = by_keytab(LIKE_SHELL) + " | sasl.kerberos.kinit.cmd=touch ran";
    round_trip(&sandbox, &variables, "by-keytab", &login);
    assert!(!sandbox.path("ran").exists());

    produce(&sandbox, &variables, "any", &by_keytab("eve")).says(3, "`eve@TEST`");
}

#[test]
#[ignore = "needs a broker and a KDC"]
fn the_ticket_cache_logs_in() {
    let sandbox = Sandbox::new();
    let (variables, login) = (variables(&sandbox), login("useTicketCache=true"));
    produce(&sandbox, &variables, "any", &login).says(3, "No Kerberos credentials");

    let mut kinit = Command::new("kinit");
    kinit.envs(variables.clone()).arg("-kt").arg(KDC.keytab());
    run(kinit.arg("ann"));
    round_trip(&sandbox, &variables, "by-cache", &login);
}

#[test]
#[ignore = "needs a broker and a KDC"]
fn a_worker_renews_its_ticket_and_keeps_one_principal() {
    let sandbox = Sandbox::new();
    let more = client(&by_keytab("bob")) + " | sasl.kerberos.min.time.before.relogin=1000";
    let file = standalone(&sandbox, &KAFKA, "worker", &more);
    let source = sandbox.connector_file("in", "FileStreamSource", "file=in.txt | topic=tickets");
    let sink = sandbox.connector_file("out", "FileStreamSink", "file=out.txt | topics=tickets");
    let as_ann = by_keytab("ann").replace("sasl.", "consumer.override.sasl.");
    let other = format!("file=other.txt | topics=tickets | {as_ann}");
    let other = sandbox.connector_file("other", "FileStreamSink", &other);
    let mut command = Command::new(binary());
    command.envs(variables(&sandbox));
    command.args(["worker", &file.name, &source, &sink, &other]);
    let worker = Worker::once_ready(sandbox.spawn(&mut command), file.http);

    eventually(|| KDC.logins_of("bob") >= 4);
    sandbox.write("in.txt", counted(1..=3));
    eventually(|| sandbox.read("out.txt") == counted(1..=3));
    let trace = worker.wait_for("other", "FAILED");
    assert!(trace.contains("one Kerberos principal"), "{trace}");
    worker.stop("TERM");
}
