//! What all servers share: a process, a folder, ports and waiting.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Only a broken test waits this long, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(180);

/// Runs its arguments until its standard input closes, and then removes the folder `$0`. So a server
/// outlives no test, not even one that is killed or that keeps it in a static.
const WATCHER: &str = r#"trap '' INT; "$@" </dev/null & read -r _; kill -9 $!; wait; rm -rf "$0""#;

/// A process in a folder of its own.
#[derive(Debug)]
pub(crate) struct Server {
    watcher: Child,
    folder: TempDir,
}

impl Server {
    /// Starts `command` in `folder`, and waits until it listens on `port`.
    pub(crate) fn start(command: &Command, folder: TempDir, port: u16) -> Self {
        let log = File::create(folder.path().join("log")).expect("cannot create the log");
        let mut watcher = Command::new("sh");
        watcher
            .args(["-c", WATCHER])
            .arg(folder.path())
            .arg(command.get_program());
        watcher
            .args(command.get_args())
            .current_dir(folder.path())
            .stdin(Stdio::piped());
        watcher
            .stdout(log.try_clone().expect("cannot share the log"))
            .stderr(log);
        let server = Self {
            watcher: watcher.spawn().expect("cannot run `sh`"),
            folder,
        };
        let listens = comes_true(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        assert!(listens, "the server has not started:\n{}", server.log());
        server
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.watcher.wait();
    }
}

/// Runs a command to its end, which must be a success.
pub(crate) fn run(command: &mut Command) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&text)
    );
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

/// Waits until a condition holds, and panics after three minutes.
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
