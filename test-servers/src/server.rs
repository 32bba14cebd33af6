//! What all servers share: a process, a folder, ports and waiting.

use std::fs::{self, File};
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Only a broken test waits this long, even on a busy machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);

/// Runs its arguments until it reads the name of a signal to stop them with. If its input closes
/// instead, it kills them and removes the folder `$0`. So a server outlives no test, not even one
/// that is killed or that keeps it in a static.
const WATCHER: &str = r#"trap '' INT
"$@" </dev/null &
echo $! >"$0/pid"
read -r signal
kill -s "${signal:-KILL}" $!
wait
[ -n "$signal" ] || rm -rf "$0""#;

/// A process with a folder of its own, which keeps its contents when the process is restarted.
#[derive(Debug)]
pub(crate) struct Server {
    command: Command,
    watcher: Child,
    folder: TempDir,
}

impl Server {
    /// Starts `command`, in `folder` unless it has a working directory.
    pub(crate) fn spawn(command: Command, folder: TempDir) -> Self {
        Self {
            watcher: watch(&command, folder.path()),
            command,
            folder,
        }
    }

    /// Starts a server again that has been stopped.
    pub(crate) fn restart(&mut self) {
        let ended = self.watcher.try_wait().expect("cannot wait for `sh`");
        assert!(ended.is_some(), "the server is still running");
        self.watcher = watch(&self.command, self.folder.path());
    }

    /// Sends a signal, such as `TERM`, and waits until the process has ended.
    pub(crate) fn stop(&mut self, signal_name: &str) {
        let Some(mut input) = self.watcher.stdin.take() else {
            return;
        };
        writeln!(input, "{signal_name}").expect("cannot reach `sh`");
        if !comes_true(|| matches!(self.watcher.try_wait(), Ok(Some(_)))) {
            signal(self.pid(), "KILL");
            panic!("SIG{signal_name} has not stopped the server");
        }
    }

    pub(crate) fn wait_for_port(&self, port: u16) {
        self.wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
    }

    pub(crate) fn wait_until(&self, is_ready: impl FnMut() -> bool) {
        assert!(comes_true(is_ready), "the server has not started");
    }

    /// Of a server that has been seen to run, since the watcher writes it down a moment late.
    pub(crate) fn pid(&self) -> u32 {
        let text = fs::read_to_string(self.folder().join("pid")).expect("cannot read the pid");
        text.trim().parse().expect("the pid is no number")
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Server {
    #[expect(clippy::print_stderr, reason = "a failed test shows the server's log")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = fs::read_to_string(self.folder().join("log")).unwrap_or_default();
            let lines = Vec::from_iter(log.lines());
            let last = &lines[lines.len().saturating_sub(40)..];
            eprintln!("{:?} ends with:\n{}", self.command, last.join("\n"));
        }
        // This closes its input first.
        let _ = self.watcher.wait();
    }
}

fn watch(command: &Command, folder: &Path) -> Child {
    let log = File::options()
        .create(true)
        .append(true)
        .open(folder.join("log"))
        .expect("cannot open the log");
    Command::new("sh")
        .args(["-c", WATCHER])
        .arg(folder)
        .arg(command.get_program())
        .args(command.get_args())
        .envs(
            command
                .get_envs()
                .filter_map(|(name, it)| Some((name, it?))),
        )
        .current_dir(command.get_current_dir().unwrap_or(folder))
        .stdin(Stdio::piped())
        .stdout(log.try_clone().expect("cannot share the log"))
        .stderr(log)
        .spawn()
        .expect("cannot run `sh`")
}

pub(crate) fn new_folder() -> TempDir {
    tempfile::tempdir().expect("cannot create a folder")
}

/// Runs a command to its end, which must be a success, and gives what it printed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}: {stdout}{stderr}");
    stdout.into_owned()
}

/// Sends a signal, such as `TERM`, to a process.
#[track_caller]
pub fn signal(pid: u32, name: &str) {
    run(Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]));
}

/// A port that nothing listens on, and that this process is given only once. It lies below those
/// that the system hands out, so that no connection takes it before its server starts.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let step = std::process::id()
            .wrapping_mul(997)
            .wrapping_add(TAKEN.fetch_add(1, Ordering::Relaxed));
        let port = 10_000 + (step % 10_000) as u16;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// Waits until a condition holds, and panics after five minutes.
#[track_caller]
pub fn eventually(is_true: impl FnMut() -> bool) {
    assert!(comes_true(is_true), "it never came true");
}

fn comes_true(mut is_true: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_true() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}
