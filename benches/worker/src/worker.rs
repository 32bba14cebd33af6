//! A worker, ours or Java's, in a folder of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use kconv_test_servers::{Artifact, Http, JavaWorker, Jvm, Mode, eventually, free_port};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::broker::Broker;
use crate::process::{Process, kconv};

/// Keys and values are JSON without schemas.
pub(crate) const PLAIN_JSON: &str = "\
key.converter=org.apache.kafka.connect.json.JsonConverter
key.converter.schemas.enable=false
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false
";
/// Keys and values are text.
pub(crate) const STRINGS: &str = "\
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter
";
const DEBEZIUM: Artifact<'_> = ["io.debezium", "debezium-connector-postgres", "3.6.3.Final"];
const LOG: &str = "log";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Program {
    Kconv,
    Java,
    JavaWithDebezium,
    JavaWithIceberg,
}

pub(crate) struct Worker {
    pub(crate) process: Process,
    pub(crate) http: Http,
    folder: TempDir,
}

impl Worker {
    /// Starts one that has no connector yet, and waits until it is healthy.
    pub(crate) fn start(program: Program, broker: &Broker, settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let worker = Self::spawn(program, broker, folder, settings, &[]);
        eventually(|| worker.http.serves("/health"));
        worker
    }

    /// `settings` and each of `connectors` are lines of a `.properties` file. It does not wait.
    pub(crate) fn spawn(
        program: Program,
        broker: &Broker,
        folder: TempDir,
        settings: &str,
        connectors: &[String],
    ) -> Self {
        let (http, path) = (Http { port: free_port() }, folder.path());
        let own = format!(
            "bootstrap.servers={}\nlisteners={}\nplugin.discovery=service_load\n\
             offset.storage.file.filename=offsets\nfile.connectors.allowed.paths={}\n{settings}",
            broker.address(),
            http.url(),
            path.display(),
        );
        let mut files = Vec::new();
        for (index, text) in [&own].into_iter().chain(connectors).enumerate() {
            fs::write(
                path.join(files.push_mut(format!("{index}.properties"))),
                text,
            )
            .unwrap();
        }
        Self {
            process: program.spawn(path, &Vec::from_iter(files.iter().map(String::as_str))),
            http,
            folder,
        }
    }

    /// A path in its folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn create(&self, name: &str, config: &Value) {
        let connector = json!({"name": name, "config": config});
        self.call("POST /connectors", &connector.to_string());
    }

    pub(crate) fn delete(&self, name: &str) {
        self.call(&format!("DELETE /connectors/{name}"), "");
    }

    /// Makes a request that must succeed.
    pub(crate) fn call(&self, request: &str, body: &str) {
        let (status, answer) = self.http.call(request, body);
        assert!(status < 300, "{request}: {answer}");
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.path(LOG)).unwrap_or_default());
        }
    }
}

impl Program {
    /// Tells the topics and groups of the two sides apart.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Kconv => "kconv",
            _ => "java",
        }
    }

    fn spawn(self, folder: &Path, files: &[&str]) -> Process {
        let (mode, jvm) = (Mode::Standalone, Jvm::Production);
        Process::JavaWorker(Box::new(match self {
            Self::Java => JavaWorker::spawn(mode, jvm, folder, files),
            Self::JavaWithDebezium => JavaWorker::spawn_with(&[DEBEZIUM], mode, jvm, folder, files),
            Self::JavaWithIceberg => JavaWorker::spawn_with_iceberg(jvm, folder, files),
            Self::Kconv => {
                let log = File::create(folder.join(LOG)).unwrap();
                return Process::spawn(kconv("worker").args(files).current_dir(folder).stderr(log));
            }
        }))
    }
}
