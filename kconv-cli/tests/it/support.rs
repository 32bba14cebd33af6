//! Running the binary in a folder of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A scratch folder that the binary runs in. Its default registry lasts from one run to the next.
pub(crate) struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

/// A file of `examples/data`.
pub(crate) fn sample(name: &str) -> String {
    format!("{}/../examples/data/{name}", env!("CARGO_MANIFEST_DIR"))
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary with these arguments, which are split at whitespace, and with all three pipes.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kconv"));
        command.args(arguments.split_whitespace());
        self.with_pipes(command)
    }

    fn with_pipes(&self, mut command: Command) -> Command {
        command
            .current_dir(self.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // A run that fails need not read all of its input.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        output.into()
    }

    /// A script for bash, in which `kconv` is the binary.
    #[cfg(unix)]
    pub(crate) fn shell_command(&self, script: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_kconv")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-c", script]).env("PATH", path);
        self.with_pipes(command)
    }

    #[cfg(unix)]
    pub(crate) fn shell(&self, script: &str) -> Outcome {
        self.shell_command(script).output().unwrap().into()
    }

    /// Some runs as a terminal would show them, for a snapshot.
    pub(crate) fn transcript(&self, runs: &[(&str, &str)]) -> String {
        let show = |(arguments, input): &(&str, &str)| {
            let outcome = self.run(arguments, input);
            format!(
                "$ kconv {arguments}\n{}{}[{}]\n",
                outcome.text(),
                outcome.stderr,
                outcome.status
            )
        };
        let folder = self.0.path().canonicalize().unwrap().display().to_string();
        runs.iter()
            .map(show)
            .collect::<Vec<_>>()
            .join("\n")
            .replace(&folder, ".")
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let stderr = String::from_utf8(output.stderr).unwrap();
        let status = output
            .status
            .code()
            .unwrap_or_else(|| panic!("{}: {stderr}", output.status));
        Self {
            status,
            stdout: output.stdout,
            stderr,
        }
    }
}

impl Outcome {
    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }

    /// The output of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn bytes(self) -> Vec<u8> {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    /// The text of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// The errors of a run that must have ended with this status.
    #[track_caller]
    pub(crate) fn failed(self, status: i32) -> String {
        assert_eq!(self.status, status, "{}", self.stderr);
        self.stderr
    }
}

/// An envelope of the order `id`, whose `total` is written as given.
pub(crate) fn order(id: usize, total: &str) -> String {
    let total_schema = r#"{"type":"bytes","optional":false,"name":"org.apache.kafka.connect.data.Decimal","version":1,"parameters":{"scale":"2"},"field":"total"}"#;
    let schema = format!(
        r#"{{"type":"struct","fields":[{{"type":"int32","optional":false,"field":"id"}},{total_schema}],"optional":false,"name":"shop.Order"}}"#
    );
    format!(r#"{{"schema":{schema},"payload":{{"id":{id},"total":{total}}}}}"#) + "\n"
}

/// The total 12.34.
pub(crate) const TOTAL: &str = r#""BNI=""#;

pub(crate) fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
