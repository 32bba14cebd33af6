//! A Kafka cluster of one broker.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::server::{Server, run};
use crate::{Proxy, free_port, maven};

const VERSION: &str = "4.3.0";
const LOGGING: &str = "rootLogger.level=WARN\nrootLogger.appenderRef.e.ref=E\nappender.e.type=Console\nappender.e.name=E\n";
const LOGIN: &str = "org.apache.kafka.common.security";

/// The folder of the test certificates. A broker's is signed by `ca.pem`.
pub const TLS_FILES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../converter-registry/tests/fixtures/tls"
);

/// What a broker's [secure listener](Kafka::secure_address) asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct KafkaOptions {
    /// TLS, with no client's certificate.
    pub tls: bool,
    /// A login: `ann` with `pw1` for PLAIN, or `bob` with `pw2` for SCRAM-SHA-256.
    pub sasl: bool,
}

/// A running broker. It creates topics on first use, and allows transactions.
#[derive(Debug)]
pub struct Kafka {
    plain: u16,
    secure: u16,
    proxy: Proxy,
    _server: Server,
}

impl Kafka {
    /// Fetches Kafka if `target/` lacks it, and starts a broker with no topics.
    pub fn start(options: KafkaOptions) -> Self {
        let kafka = |name| ["org.apache.kafka", name, VERSION];
        let [broker, worker, files, tools] = [
            "kafka_2.13",
            "connect-runtime",
            "connect-file",
            "kafka-tools",
        ]
        .map(kafka);
        let logger = ["org.apache.logging.log4j", "log4j-slf4j-impl", "2.25.4"];
        let jars = maven::jars(
            &format!("kafka-{VERSION}"),
            &[broker, worker, files, tools, logger],
        );

        let [plain, secure, hidden, controller] = [(); 4].map(|()| free_port());
        let proxy = Proxy::start(hidden);
        let folder = tempfile::tempdir().expect("cannot create a folder");
        let write = |name, text| fs::write(folder.path().join(name), text).expect("cannot write");
        let settings = settings(options, [plain, secure, hidden, controller], &proxy);
        write("broker.properties", &*settings);
        write("log4j2.properties", LOGGING);

        let mut format = java(&jars, "kafka.tools.StorageTool");
        format.args([
            "format",
            "-t",
            "AAAAAAAAAAAAAAAAAAAAAQ",
            "-c",
            "broker.properties",
        ]);
        format.args(["--add-scram", "SCRAM-SHA-256=[name=bob,password=pw2]"]);
        run(format.current_dir(folder.path()));
        let server = Server::start(
            java(&jars, "kafka.Kafka").arg("broker.properties"),
            folder,
            plain,
        );
        Self {
            plain,
            secure,
            proxy,
            _server: server,
        }
    }

    /// `HOST:PORT` of the listener that asks for nothing.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.plain)
    }

    /// `HOST:PORT` of the listener that asks for what the options say.
    pub fn secure_address(&self) -> String {
        format!("127.0.0.1:{}", self.secure)
    }

    /// Stands before a listener that names it as the broker, so its clients never get around it.
    pub fn proxy(&self) -> &Proxy {
        &self.proxy
    }
}

fn java(jars: &Path, class: &str) -> Command {
    let mut java = Command::new("java");
    // A server that lives for minutes starts sooner without the optimising compiler.
    java.args(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
    java.args(["-Dlog4j2.configurationFile=log4j2.properties", "-cp"])
        .arg(jars.join("*"))
        .arg(class);
    java
}

fn settings(options: KafkaOptions, ports: [u16; 4], proxy: &Proxy) -> String {
    let [plain, secure, hidden, controller] = ports.map(|port| format!("127.0.0.1:{port}"));
    let protocol = match options {
        KafkaOptions {
            tls: true,
            sasl: true,
        } => "SASL_SSL",
        KafkaOptions { tls: true, .. } => "SSL",
        KafkaOptions { sasl: true, .. } => "SASL_PLAINTEXT",
        _ => "PLAINTEXT",
    };
    let (direct, proxy) = (
        format!("PLAINTEXT://{plain},SECURE://{secure}"),
        proxy.address(),
    );
    // A test's records have any timestamp, and must not be deleted for it.
    format!(
        r#"process.roles=broker,controller
node.id=1
log.dirs=data
log.retention.ms=-1
controller.listener.names=CONTROLLER
controller.quorum.voters=1@{controller}
listeners={direct},PROXIED://{hidden},CONTROLLER://{controller}
advertised.listeners={direct},PROXIED://{proxy}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,SECURE:{protocol}
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
ssl.keystore.type=PEM
ssl.keystore.location={TLS_FILES}/server.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256
listener.name.secure.plain.sasl.jaas.config={LOGIN}.plain.PlainLoginModule required user_ann="pw1";
listener.name.secure.scram-sha-256.sasl.jaas.config={LOGIN}.scram.ScramLoginModule required;
"#
    )
}
