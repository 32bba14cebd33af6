//! The guides that need servers, and the README's connector, work as they stand.

use std::process::Command;
use std::sync::LazyLock;

use kconv_test_servers::{
    Jvm, Kafka, KafkaOptions, Page, Postgres, WITHOUT_AWS, free_port, python,
};

use super::apicurio::REGISTRY;
use super::examples::example;
use crate::binary::binary;
use crate::on_broker::KAFKA;

const OWN_TYPES: &str = "docs/guides/publishing-your-own-types.md";
const CONNECTOR: &str = "docs/guides/writing-a-connector.md";

/// So that a busy machine passes neither for an outage nor for a task that hangs.
const PATIENT: &str = "\nsession.timeout.ms=30000\ntask.shutdown.graceful.timeout.ms=60000";

/// The guides' own, so that they can give their topics plain names.
static BROKER: LazyLock<Kafka> = LazyLock::new(|| {
    Kafka::start(KafkaOptions {
        cluster_id: Some("Z3VpZGVzLWNsdXN0ZXItMQ"),
        ..KafkaOptions::default()
    })
});

/// A page in which `servers`, the broker and free ports stand in for the usual addresses.
fn page(path: &str, servers: &[(&str, String)]) -> Page {
    let mut pairs = servers.to_vec();
    pairs.extend([
        ("localhost:9092", BROKER.address()),
        ("localhost", "127.0.0.1".to_owned()),
        ("\nlisteners=", format!("{PATIENT}\nlisteners=")),
    ]);
    // A page must not reach a server of this machine that the test has not started.
    let ports = ["5432", "8081", "8083", "8084", "9092", "9192"];
    pairs.extend(ports.map(|port| (port, free_port().to_string())));
    Page::read(path, &binary()).replacing(&pairs)
}

fn port_of(postgres: &Postgres) -> (&'static str, String) {
    ("5432", postgres.port().to_string())
}

fn registry() -> (&'static str, String) {
    ("http://localhost:8081", REGISTRY.url())
}

/// The command as words of shell, none of which may hold a quote.
fn words(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    String::from_iter(words.map(|word| format!("'{}' ", word.display())))
}

/// Building a guide's crate takes minutes, so `cargo run` runs the example that has its code.
fn with_cargo_for(page: Page, name: &str) -> Page {
    let script = format!(
        r#"case $1 in new) mkdir "$2" ;; run) shift 2; exec {} "$@" ;; esac"#,
        words(&example(name))
    );
    page.with_program("cargo", &script)
}

#[test]
fn the_programs_in_the_guides_are_the_examples() {
    let own_types = include_str!("../../../examples/own_types.rs");
    let own_worker = include_str!("../../../../kconv-worker/examples/own_worker.rs");
    for (path, example) in [(OWN_TYPES, own_types), (CONNECTOR, own_worker)] {
        let (_header, code) = example.split_once("\n\n").unwrap();
        assert_eq!(Page::read(path, &binary()).rust(), code, "{path}");
    }
}

#[test]
#[ignore = "needs a broker and PostgreSQL"]
fn the_readmes_postgresql_to_kafka() {
    let postgres = Postgres::start("");
    postgres.query(include_str!("../../../../examples/compose/shop.sql"));
    let readme = page("README.md", &[port_of(&postgres)]);
    readme.section("PostgreSQL to Kafka").run();
}

#[test]
#[ignore = "needs a broker and Apicurio"]
fn publishing_your_own_types() {
    with_cargo_for(page(OWN_TYPES, &[registry()]), "own_types").run();
}

#[test]
#[ignore = "needs a broker, Apicurio and PostgreSQL"]
fn capturing_postgresql() {
    let postgres = Postgres::start("");
    let servers = [port_of(&postgres), registry()];
    page("docs/guides/capturing-postgresql.md", &servers).run();
}

#[test]
#[ignore = "needs a broker, PostgreSQL and DuckDB"]
fn postgresql_to_iceberg() {
    let python = python(&[
        "duckdb-cli==1.5.5",
        "duckdb-extension-avro==1.5.5",
        "duckdb-extension-iceberg==1.5.5",
    ]);
    // A user's DuckDB fetches the two extensions from the internet.
    let duckdb = format!(
        r#"site=$(echo "$(dirname {})"/../lib/*/site-packages)
        load() {{ echo "LOAD '$(echo "$site/duckdb_extension_$1"/extensions/*/*)';"; }}
        exec "$site/duckdb_cli/duckdb" \
            -cmd "SET autoinstall_known_extensions = false; $(load avro) $(load iceberg)" "$@""#,
        words(&python)
    );
    let postgres = Postgres::start("");
    let path = "docs/guides/postgresql-to-iceberg.md";
    let mut page = page(path, &[port_of(&postgres)]).with_program("duckdb", &duckdb);
    for (name, value) in WITHOUT_AWS {
        page = page.with_variable(name, value);
    }
    page.run();
}

#[test]
#[ignore = "needs two brokers"]
fn mirroring_a_cluster() {
    let servers = [("localhost:9192", KAFKA.address())];
    page("docs/guides/mirroring-a-cluster.md", &servers).run();
}

#[test]
#[ignore = "needs a broker and Java's worker"]
fn moving_from_java() {
    let page = page("docs/guides/moving-from-java.md", &[]);
    // Maven has Kafka's jars but not its scripts. The file connectors are on the class path.
    let home = page.programs().with_file_name("");
    let class = "org.apache.kafka.connect.cli.ConnectDistributed";
    let java = words(&Jvm::QuickStart.program(class, &home, &[]));
    page.with_program("connect-distributed.sh", &format!(r#"exec {java} "$@""#))
        .with_variable("KAFKA_HOME", home)
        .run();
}

#[test]
#[ignore = "needs a broker"]
fn running_in_production() {
    page("docs/guides/running-in-production.md", &[]).run();
}

#[test]
#[ignore = "needs a broker"]
fn writing_a_connector() {
    with_cargo_for(page(CONNECTOR, &[]), "own_worker").run();
}
