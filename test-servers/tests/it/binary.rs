//! Running `kconv` in a folder of its own.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use kconv_test_servers::{eventually, free_port};
use serde_json::Value;

pub(crate) struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Outcome {
    status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A `kconv worker`, which is killed when this is dropped.
pub(crate) struct Worker {
    child: Child,
    port: u16,
    log: PathBuf,
}

/// The variable `KCONV` names another than the one that was built with these tests.
fn binary() -> PathBuf {
    let built = || {
        std::env::current_exe()
            .unwrap()
            .ancestors()
            .nth(2)
            .unwrap()
            .join("kconv")
    };
    std::env::var_os("KCONV").map_or_else(built, PathBuf::from)
}

/// `NAME=VALUE` items with `|` between.
fn items(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    settings
        .split('|')
        .filter_map(|item| item.trim().split_once('='))
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn write_settings(&self, name: &str, settings: &str) {
        self.write(
            name,
            String::from_iter(items(settings).map(|(it, value)| format!("{it}={value}\n"))),
        );
    }

    /// None if the file is missing.
    pub(crate) fn lines(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// The arguments are split at whitespace.
    pub(crate) fn run(&self, arguments: &str, input: &[String]) -> Outcome {
        self.write("stdin", input.join("\n"));
        let mut command = Command::new(binary());
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        let output = command
            .stdin(File::open(self.path("stdin")).unwrap())
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome {
            status: output.status.code(),
            stdout,
            stderr,
        }
    }

    /// Starts a worker with string converters after some lines of shell, and waits until it is ready.
    pub(crate) fn worker_after(&self, shell: &str, settings: &str) -> Worker {
        let (port, log) = (free_port(), self.path("worker.log"));
        let defaults = format!(
            "listeners=http://127.0.0.1:{port} | key.converter=String | value.converter=String | \
             offset.storage.file.filename=offsets | offset.flush.interval.ms=200 | \
             task.shutdown.graceful.timeout.ms=60000 | file.connectors.allowed.paths=."
        );
        self.write_settings("worker.properties", &format!("{defaults} | {settings}"));
        let mut command = Command::new("sh");
        command
            .args([
                "-c",
                &format!("{shell}\nexec \"$0\" worker worker.properties"),
            ])
            .arg(binary());
        command
            .current_dir(self.0.path())
            .stderr(File::create(&log).unwrap());
        let mut worker = Worker {
            child: command.spawn().unwrap(),
            port,
            log,
        };
        eventually(|| {
            assert_eq!(
                worker.child.try_wait().unwrap(),
                None,
                "the worker has ended"
            );
            TcpStream::connect(("127.0.0.1", port)).is_ok()
                && worker.call("GET /health", "").0 == 200
        });
        worker
    }

    pub(crate) fn worker(&self, settings: &str) -> Worker {
        self.worker_after("", settings)
    }
}

impl Outcome {
    /// The lines of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(&self) -> Vec<String> {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout.lines().map(str::to_owned).collect()
    }

    /// Checks the status of a run, and a part of its errors.
    #[track_caller]
    pub(crate) fn says(&self, status: i32, part: &str) {
        assert!(
            self.status == Some(status) && self.stderr.contains(part),
            "{:?}: {}",
            self.status,
            self.stderr
        );
    }
}

impl Worker {
    /// `request` is a method and a path. Gives the status and the body.
    pub(crate) fn call(&self, request: &str, body: &str) -> (u16, String) {
        let (mut stream, mut answer) = (
            TcpStream::connect(("127.0.0.1", self.port)).unwrap(),
            String::new(),
        );
        stream
            .set_read_timeout(Some(Duration::from_secs(100)))
            .unwrap();
        let head = format!(
            "Content-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        stream
            .write_all(format!("{request} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (
            answer[9..12].parse().unwrap(),
            answer.split_once("\r\n\r\n").unwrap().1.to_owned(),
        )
    }

    /// A call that must succeed.
    #[track_caller]
    pub(crate) fn ask(&self, request: &str, body: &str) -> Value {
        let (status, text) = self.call(request, body);
        assert!(status < 300, "{request}: {status} {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// Creates a connector, or replaces its settings.
    #[track_caller]
    pub(crate) fn put(&self, name: &str, settings: &str) {
        self.ask(
            &format!("PUT /connectors/{name}/config"),
            &Value::from_iter(items(settings)).to_string(),
        );
    }

    pub(crate) fn tasks(&self, name: &str) -> Vec<Value> {
        self.ask(&format!("GET /connectors/{name}/status"), "")["tasks"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Waits until a connector's first task is in this state, and gives its trace.
    #[track_caller]
    pub(crate) fn wait_for(&self, name: &str, state: &str) -> String {
        eventually(|| {
            self.tasks(name)
                .first()
                .is_some_and(|task| task["state"] == state)
        });
        self.tasks(name)[0]["trace"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    /// Waits until the first of a connector's offsets has this member with this value.
    #[track_caller]
    pub(crate) fn wait_for_offset(&self, name: &str, member: &str, value: usize) {
        eventually(|| {
            assert!(
                self.tasks(name)
                    .iter()
                    .all(|task| task["state"] != "FAILED"),
                "it has failed"
            );
            // A broker that has just started has no coordinator for the group yet.
            let (_, answer) = self.call(&format!("GET /connectors/{name}/offsets"), "");
            let offsets: Value = serde_json::from_str(&answer).unwrap();
            offsets["offsets"][0]["offset"][member] == value
        });
    }

    /// Of the one task that the worker has.
    pub(crate) fn metric(&self, name: &str) -> u64 {
        let (_, metrics) = self.call("GET /metrics", "");
        let line = metrics
            .lines()
            .find(|line| line.starts_with(&format!("kconv_task_{name}_total{{")));
        line.unwrap().rsplit(' ').next().unwrap().parse().unwrap()
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// The worker must end cleanly.
    #[track_caller]
    pub(crate) fn stop(mut self, signal: &str) {
        self.signal(signal);
        eventually(|| self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Worker {
    #[expect(clippy::print_stderr, reason = "a failed test shows the worker's log")]
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}
