//! Running `kconv` in a folder of its own.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use kconv_test_servers::{Http, eventually, free_port, signal};
use serde_json::Value;
use tempfile::NamedTempFile;

pub(crate) struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A program that is killed when this is dropped.
pub(crate) struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// A file with a worker's settings, and the address of REST in it.
pub(crate) struct WorkerFile {
    pub(crate) name: String,
    pub(crate) http: Http,
}

/// A `kconv worker`, which is killed when this is dropped.
pub(crate) struct Worker {
    process: Process,
    pub(crate) http: Http,
}

/// A program that Cargo has built beside these tests.
pub(crate) fn built(name: &str) -> PathBuf {
    let tests = std::env::current_exe().unwrap();
    tests.ancestors().nth(2).unwrap().join(name)
}

/// The variable `KCONV` names another than the one that was built with these tests.
pub(crate) fn binary() -> PathBuf {
    std::env::var_os("KCONV").map_or_else(|| built("kconv"), PathBuf::from)
}

/// `NAME=VALUE` items with `|` between.
pub(crate) fn items(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    settings
        .split('|')
        .filter_map(|item| item.trim().split_once('='))
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn append(&self, name: &str, contents: impl AsRef<[u8]>) {
        let mut options = File::options();
        let file = options.create(true).append(true).open(self.path(name));
        file.unwrap().write_all(contents.as_ref()).unwrap();
    }

    pub(crate) fn write_settings(&self, name: &str, settings: &str) {
        self.write(
            name,
            String::from_iter(items(settings).map(|(it, value)| format!("{it}={value}\n"))),
        );
    }

    /// Writes `NAME.properties` for a worker, Java's or ours, with a free port for REST.
    pub(crate) fn worker_file(&self, name: &str, settings: &str) -> WorkerFile {
        let (name, http) = (format!("{name}.properties"), Http { port: free_port() });
        self.write_settings(&name, &format!("listeners={} | {settings}", http.url()));
        WorkerFile { name, http }
    }

    /// Writes `NAME.properties` for a connector, and gives that name.
    pub(crate) fn connector_file(&self, name: &str, class: &str, settings: &str) -> String {
        let file = format!("{name}.properties");
        let settings = format!("name={name} | connector.class={class} | {settings}");
        self.write_settings(&file, &settings);
        file
    }

    /// Empty if the file is missing.
    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    /// None if the file is missing.
    pub(crate) fn lines(&self, name: &str) -> Vec<String> {
        self.read(name).lines().map(str::to_owned).collect()
    }

    /// Runs `kconv` to its end. The arguments are split at whitespace.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str, input: &[String]) -> Outcome {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.join("\n").as_bytes()).unwrap();
        stdin.rewind().unwrap();
        let mut command = Command::new(binary());
        command.args(arguments.split_whitespace());
        self.spawn_with_input(&mut command, stdin.into()).wait()
    }

    /// [`run`](Self::run), without input and with these variables.
    #[track_caller]
    pub(crate) fn run_with(&self, variables: &[(&str, String)], arguments: &str) -> Outcome {
        let mut command = Command::new(binary());
        command.envs(variables.iter().cloned());
        self.spawn(command.args(arguments.split_whitespace()))
            .wait()
    }

    /// Starts `kconv`. The arguments are split at whitespace.
    pub(crate) fn launch(&self, arguments: &str) -> Process {
        self.spawn(Command::new(binary()).args(arguments.split_whitespace()))
    }

    pub(crate) fn spawn(&self, command: &mut Command) -> Process {
        self.spawn_with_input(command, Stdio::null())
    }

    fn spawn_with_input(&self, command: &mut Command, stdin: Stdio) -> Process {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.current_dir(self.folder()).stdin(stdin);
        command.stdout(stdout.reopen().unwrap());
        command.stderr(stderr.reopen().unwrap());
        Process {
            child: command.spawn().unwrap(),
            stdout,
            stderr,
        }
    }

    /// Starts a worker on these files, and waits until it is ready.
    #[track_caller]
    pub(crate) fn start(&self, file: &WorkerFile, connectors: &[&str]) -> Worker {
        let mut command = Command::new(binary());
        command.arg("worker").arg(&file.name).args(connectors);
        Worker::once_ready(self.spawn(&mut command), file.http)
    }

    /// Starts `kconv mirror` on a file, and waits until the flow that listens at `http` is ready.
    #[track_caller]
    pub(crate) fn mirror(&self, file: &str, http: Http) -> Worker {
        Worker::once_ready(
            self.spawn(Command::new(binary()).args(["mirror", file])),
            http,
        )
    }

    /// Starts a worker with string converters after some lines of shell, and waits until it is ready.
    pub(crate) fn worker_after(&self, shell: &str, settings: &str) -> Worker {
        let defaults = "key.converter=String | value.converter=String | \
             offset.storage.file.filename=offsets | offset.flush.interval.ms=200 | \
             task.shutdown.graceful.timeout.ms=60000 | file.connectors.allowed.paths=.";
        let file = self.worker_file("worker", &format!("{defaults} | {settings}"));
        let script = format!("{shell}\nexec \"$0\" worker {}", file.name);
        let process = self.spawn(Command::new("sh").args(["-c", &script]).arg(binary()));
        Worker::once_ready(process, file.http)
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

impl Process {
    pub(crate) fn signal(&self, name: &str) {
        signal(self.child.id(), name);
    }

    pub(crate) fn stdout(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    pub(crate) fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    #[track_caller]
    pub(crate) fn wait(mut self) -> Outcome {
        eventually(|| self.child.try_wait().unwrap().is_some());
        Outcome {
            status: self.child.wait().unwrap().code(),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Process {
    #[expect(clippy::print_stderr, reason = "a failed test shows the program's log")]
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            eprintln!("{}", self.stderr());
        }
    }
}

impl Worker {
    #[track_caller]
    pub(crate) fn once_ready(mut process: Process, http: Http) -> Self {
        eventually(|| {
            let status = process.child.try_wait().unwrap();
            assert_eq!(status, None, "the worker has ended");
            http.serves("/health")
        });
        Self { process, http }
    }

    /// `request` is a method and a path. Gives the status and the body.
    #[track_caller]
    pub(crate) fn call(&self, request: &str, body: &str) -> (u16, String) {
        self.http.call(request, body)
    }

    /// A call that must succeed.
    #[track_caller]
    pub(crate) fn ask(&self, request: &str, body: &str) -> Value {
        ask(self.http, request, body)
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
        self.process.stderr()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.child.id()
    }

    pub(crate) fn signal(&self, name: &str) {
        signal(self.pid(), name);
    }

    /// Sends SIGKILL, and waits until it has ended.
    pub(crate) fn kill(&mut self) {
        let child = &mut self.process.child;
        child.kill().and_then(|()| child.wait()).unwrap();
    }

    /// The worker must end cleanly.
    #[track_caller]
    pub(crate) fn stop(self, signal: &str) -> Outcome {
        self.signal(signal);
        self.wait()
    }

    /// The worker must end cleanly, of a signal that it has been sent.
    #[track_caller]
    pub(crate) fn wait(self) -> Outcome {
        let outcome = self.process.wait();
        outcome.ok();
        outcome
    }
}

/// A call that must succeed. Gives null if the answer has no body.
#[track_caller]
pub(crate) fn ask(http: Http, request: &str, body: &str) -> Value {
    let (status, text) = http.call(request, body);
    assert!(status < 300, "{request}: {status} {text}");
    serde_json::from_str(&text).unwrap_or_default()
}
