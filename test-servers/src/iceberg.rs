//! Apache Iceberg's own programs: its sink, its reader and a REST catalog.

use std::path::Path;

use crate::server::{Server, new_folder};
use crate::{Artifact, Http, JavaWorker, Jvm, Mode, Moto, free_port, maven, run};

const VERSION: &str = "1.12.0";
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java");

const SINK: &[Artifact<'_>] = &[
    iceberg("iceberg-kafka-connect"),
    iceberg("iceberg-kafka-connect-transforms"),
    iceberg("iceberg-parquet"),
    iceberg("iceberg-orc"),
    iceberg("iceberg-aws"),
    iceberg("iceberg-aws-bundle"),
    ["org.apache.hadoop", "hadoop-client-api", "3.4.3"],
    ["org.apache.hadoop", "hadoop-client-runtime", "3.4.3"],
];
/// What a REST catalog needs beside those.
const SERVER: &[Artifact<'_>] = &[
    ["org.apache.iceberg", "iceberg-core", "1.12.0:tests"],
    ["org.eclipse.jetty.ee10", "jetty-ee10-servlet", "12.1.12"],
    ["org.xerial", "sqlite-jdbc", "3.53.2.1"],
];

/// For a program that has an AWS client and no use for it: made-up keys, and
/// nowhere to send them.
pub const WITHOUT_AWS: [(&str, &str); 5] = [
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("AWS_ACCESS_KEY_ID", "made-up"),
    ("AWS_SECRET_ACCESS_KEY", "made-up"),
    ("AWS_REGION", "eu-west-1"),
    ("AWS_ENDPOINT_URL", "http://127.0.0.1:1"),
];

/// Iceberg's REST catalog on SQLite.
#[derive(Debug)]
pub struct IcebergCatalog {
    http: Http,
    _server: Server,
}

impl IcebergCatalog {
    /// Starts a catalog whose tables lie in moto. `properties` are more of the
    /// catalog's, each as `NAME=VALUE`, with the `warehouse` among them.
    pub fn start(moto: &Moto, properties: &[String]) -> Self {
        let jars = [
            maven::jars(&format!("iceberg-kafka-connect-{VERSION}"), SINK),
            maven::jars(&format!("iceberg-rest-{VERSION}"), SERVER),
        ];
        let class_path = std::env::join_paths(jars.map(|folder| folder.join("*")));
        let (http, mut java) = (Http { port: free_port() }, Jvm::QuickStart.command());
        java.arg("-cp").arg(class_path.expect("a path has a colon"));
        java.arg(format!("{PROGRAMS}/IcebergCatalog.java"));
        java.arg(http.port.to_string()).args(properties);
        java.envs(moto.environment());
        let server = Server::spawn(java, new_folder());
        server.wait_until(|| http.serves("/v1/config"));
        Self {
            http,
            _server: server,
        }
    }

    /// Its REST API.
    pub fn http(&self) -> Http {
        self.http
    }
}

impl JavaWorker {
    /// Starts a standalone worker that has Iceberg's sink and transforms.
    pub fn spawn_with_iceberg(jvm: Jvm, folder: &Path, files: &[&str]) -> Self {
        Self::spawn_after(SINK, Mode::Standalone, jvm, folder, |java| {
            java.args(files).envs(WITHOUT_AWS);
        })
    }
}

/// Reads tables with Java's `IcebergGenerics`, and gives a line of JSON for each.
/// `properties` are those of their storage, each as `NAME=VALUE`.
pub fn read_iceberg_with_java(metadata_files: &[String], properties: &[String]) -> String {
    let folder = new_folder();
    let program = format!("{PROGRAMS}/ReadIceberg.java");
    let mut java = Jvm::QuickStart.program(program, folder.path(), SINK);
    java.args(properties).arg("--").args(metadata_files);
    run(java.envs(WITHOUT_AWS))
}

const fn iceberg(name: &str) -> Artifact<'_> {
    ["org.apache.iceberg", name, VERSION]
}
