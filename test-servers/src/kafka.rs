//! A Kafka cluster of one broker.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::server::{Server, new_folder};
use crate::{Jvm, Proxy, free_port, run, signal};

const LOGIN: &str = "org.apache.kafka.common.security";

/// The folder of the test certificates. A broker's is signed by `ca.pem`.
pub const TLS_FILES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../converter-registry/tests/fixtures/tls"
);

/// How a broker runs, and what its [secure listener](Kafka::secure_address) asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct KafkaOptions {
    /// TLS, with no client's certificate.
    pub tls: bool,
    /// A login: `ann` with `pw1` for PLAIN, or `bob` with `pw2` for SCRAM-SHA-256 and -512.
    pub sasl: bool,
    /// An authorizer, so that it keeps ACLs. A client that has not logged in may do anything.
    pub acls: bool,
    /// Tells it from another cluster: 16 bytes in URL-safe base64. All others have the same id.
    pub cluster_id: Option<&'static str>,
    /// Java's options.
    pub jvm: Jvm,
}

/// A running broker. It creates topics on first use, and allows transactions.
#[derive(Debug)]
pub struct Kafka {
    plain: u16,
    secure: u16,
    mutual: u16,
    proxy: Proxy,
    server: Server,
}

impl Kafka {
    /// Fetches Kafka if `target/` lacks it, and starts a broker with no topics.
    pub fn start(options: KafkaOptions) -> Self {
        Self::start_with(options, "", |folder| {
            options.jvm.kafka("kafka.Kafka", folder)
        })
    }

    /// [`start`](Self::start), with lines of settings that win over the usual ones. `program` is
    /// given the broker's folder, and its command takes the arguments of `kafka.Kafka`.
    pub fn start_with(
        options: KafkaOptions,
        more: &str,
        program: impl FnOnce(&Path) -> Command,
    ) -> Self {
        let ports @ [plain, secure, mutual, hidden, _] = [(); 5].map(|()| free_port());
        let (proxy, folder) = (Proxy::start(hidden), new_folder());
        let settings = settings(options, ports, &proxy) + more;
        fs::write(folder.path().join("broker.properties"), settings).expect("cannot write");

        let mut format = Jvm::QuickStart.kafka("kafka.tools.StorageTool", folder.path());
        let cluster_id = options.cluster_id.unwrap_or("AAAAAAAAAAAAAAAAAAAAAQ");
        format.args(["format", "-t", cluster_id]);
        format.args(["-c", "broker.properties"]);
        format.args(["--add-scram", "SCRAM-SHA-256=[name=bob,password=pw2]"]);
        format.args(["--add-scram", "SCRAM-SHA-512=[name=bob,password=pw2]"]);
        run(format.current_dir(folder.path()));

        let mut broker = program(folder.path());
        broker.arg("broker.properties");
        let server = Server::spawn(broker, folder);
        for port in [plain, secure, mutual, hidden] {
            server.wait_for_port(port);
        }
        Self {
            plain,
            secure,
            mutual,
            proxy,
            server,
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

    /// `HOST:PORT` of the listener that asks for a client's certificate signed by `ca.pem`.
    pub fn mutual_tls_address(&self) -> String {
        format!("127.0.0.1:{}", self.mutual)
    }

    /// Stands before a listener that names it as the broker, so its clients never get around it.
    pub fn proxy(&self) -> &Proxy {
        &self.proxy
    }

    /// The id of its process.
    pub fn pid(&self) -> u32 {
        self.server.pid()
    }

    /// The folder that holds a partition's log segments.
    pub fn partition_folder(&self, topic: &str, partition: i32) -> PathBuf {
        let name = format!("data/{topic}-{partition}");
        self.server.folder().join(name)
    }

    /// Kills the broker, and starts it again with the same data and ports.
    pub fn crash_and_restart(&mut self) {
        self.server.stop("KILL");
        self.server.restart();
        self.server.wait_for_port(self.plain);
    }

    /// Runs `action` while the broker keeps its connections but answers nothing, as if the
    /// network were cut.
    pub fn while_frozen(&mut self, action: impl FnOnce()) {
        signal(self.server.pid(), "STOP");
        action();
        signal(self.server.pid(), "CONT");
    }
}

fn settings(options: KafkaOptions, ports: [u16; 5], proxy: &Proxy) -> String {
    let [plain, secure, mutual, hidden, controller] = ports.map(|port| format!("127.0.0.1:{port}"));
    let protocol = match options {
        KafkaOptions {
            tls: true,
            sasl: true,
            ..
        } => "SASL_SSL",
        KafkaOptions { tls: true, .. } => "SSL",
        KafkaOptions { sasl: true, .. } => "SASL_PLAINTEXT",
        _ => "PLAINTEXT",
    };
    let (direct, proxy) = (
        format!("PLAINTEXT://{plain},SECURE://{secure},MUTUAL://{mutual}"),
        proxy.address(),
    );
    let authorizer = match options.acls {
        true => "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        false => "",
    };
    // A test's records have any timestamp, and must not be deleted for it. The broker's
    // time-outs towards its own controller are raised for busy machines.
    format!(
        r#"process.roles=broker,controller
node.id=1
log.dirs=data
log.retention.ms=-1
authorizer.class.name={authorizer}
super.users=User:ANONYMOUS
broker.session.timeout.ms=20000
initial.broker.registration.timeout.ms=300000
controller.listener.names=CONTROLLER
controller.quorum.voters=1@{controller}
listeners={direct},PROXIED://{hidden},CONTROLLER://{controller}
advertised.listeners={direct},PROXIED://{proxy}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,MUTUAL:SSL,SECURE:{protocol}
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
ssl.keystore.type=PEM
ssl.keystore.location={TLS_FILES}/server.pem
ssl.truststore.type=PEM
ssl.truststore.location={TLS_FILES}/ca.pem
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.secure.plain.sasl.jaas.config={LOGIN}.plain.PlainLoginModule required user_ann="pw1";
listener.name.secure.scram-sha-256.sasl.jaas.config={LOGIN}.scram.ScramLoginModule required;
listener.name.secure.scram-sha-512.sasl.jaas.config={LOGIN}.scram.ScramLoginModule required;
"#
    )
}
