//! TLS, SASL and compression, from Java's client settings.

use std::fs;

use kconv_test_servers::{TLS_FILES, eventually};

use super::{consume, long_lines, standalone};
use crate::binary::Sandbox;
use crate::on_broker::{KAFKA, assert_same};

const TEXT: &str = "--from string --to string";

fn trusting(address: &str, protocol: &str) -> String {
    format!(
        "bootstrap.servers={address} | security.protocol={protocol} | \
         ssl.truststore.location={TLS_FILES}/trust.jks | ssl.truststore.password=store-secret"
    )
}

/// For the listener that wants a client's certificate, which these settings lack.
fn tls() -> String {
    trusting(&KAFKA.mutual_tls_address(), "SSL")
}

fn sasl(mechanism: &str, password: &str) -> String {
    let (module, user) = match mechanism {
        "PLAIN" => ("plain.PlainLoginModule", "ann"),
        _ => ("scram.ScramLoginModule", "bob"),
    };
    format!(
        "{} | sasl.mechanism={mechanism} | sasl.jaas.config=org.apache.kafka.common.security.\
         {module} required username=\"{user}\" password=\"{password}\";",
        trusting(&KAFKA.secure_address(), "SASL_SSL")
    )
}

#[test]
#[ignore = "needs a broker"]
fn mutual_tls_plain_and_scram_connect() {
    let sandbox = Sandbox::new();
    let mutual = format!(
        "{} | ssl.keystore.location={TLS_FILES}/client-keytool.p12 | \
         ssl.keystore.password=store-secret",
        tls()
    );
    for (topic, settings) in [
        ("over-mutual-tls", mutual),
        ("over-plain", sasl("PLAIN", "pw1")),
        ("over-scram-256", sasl("SCRAM-SHA-256", "pw2")),
        ("over-scram-512", sasl("SCRAM-SHA-512", "pw2")),
    ] {
        sandbox.write_settings("client.properties", &settings);
        let common = format!("-F client.properties -t {topic} {TEXT}");
        let sent = [topic.to_owned()];
        sandbox.run(&format!("produce {common}"), &sent).ok();
        assert_eq!(sandbox.run(&format!("consume -e {common}"), &[]).ok(), sent);
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_refusal_names_the_setting_to_check_but_no_password() {
    let sandbox = Sandbox::new();
    let other_authority = format!(
        "{} | ssl.truststore.type=PEM | ssl.truststore.location={TLS_FILES}/other-ca.pem",
        tls()
    );
    for (name, settings) in [
        ("sasl.jaas.config", sasl("SCRAM-SHA-256", "hunter2")),
        ("ssl.keystore.location", tls()),
        ("ssl.truststore.location", other_authority),
    ] {
        sandbox.write_settings("client.properties", &settings);
        let refusal = sandbox.run("consume -F client.properties -t any -e --from string", &[]);
        refusal.says(3, "help: check ");
        let mut hints = refusal
            .stderr
            .lines()
            .filter(|it| it.contains("help: check "));
        assert!(hints.any(|it| it.contains(name)), "{name}: {refusal:?}");
        assert!(!refusal.stderr.contains("hunter2"), "{refusal:?}");
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_worker_runs_over_sasl() {
    let (sandbox, lines) = (Sandbox::new(), long_lines(1..=100));
    sandbox.write("in.txt", &lines);
    let file = standalone(&sandbox, &KAFKA, "secure", &sasl("SCRAM-SHA-512", "pw2"));
    let source = "file=in.txt | topic=secure";
    let source = sandbox.connector_file("secure-in", "FileStreamSource", source);
    let sink = "file=out.txt | topics=secure";
    let sink = sandbox.connector_file("secure-out", "FileStreamSink", sink);
    let worker = sandbox.start(&file, &[&source, &sink]);
    eventually(|| sandbox.read("out.txt") == lines);
    worker.stop("TERM");
}

#[test]
#[ignore = "needs a broker"]
fn every_compression_works() {
    let (sandbox, broker) = (Sandbox::new(), KAFKA.address());
    let lines = Vec::from_iter(long_lines(1..=1000).lines().map(str::to_owned));
    for codec in ["gzip", "snappy", "lz4", "zstd"] {
        let topic = format!("compressed-{codec}");
        let produce = format!("produce -b {broker} -t {topic} {TEXT} -X compression.type={codec}");
        sandbox.run(&produce, &lines).ok();
        assert_same(&consume(&sandbox, &KAFKA, &topic).ok(), &lines);
        let segment = format!("{:020}.log", 0);
        let stored = fs::metadata(KAFKA.partition_folder(&topic, 0).join(segment)).unwrap();
        assert!(stored.len() < 50_000, "{codec} compressed nothing");
    }
}
