//! Runs the commands of a page of the manual, and checks the output that it shows.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::eventually;
use crate::server::new_folder;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

const START: &str = r#"set -eo pipefail
trap 'echo "this has failed: $BASH_COMMAND" >&2' ERR
"#;
const END: &str = r#"[ -z "$(jobs -r)" ] || { echo "still running: $(jobs -r)" >&2; exit 1; }"#;

/// A Markdown page whose `sh` blocks run one after another in one shell, in an empty folder.
///
/// A `text` block right after an `sh` block is all that it must print, errors included.
#[derive(Debug)]
pub struct Page {
    text: String,
    shell: Command,
    /// Has `work/`, in which the commands run, `bin/`, and what they have printed.
    folder: TempDir,
}

/// A fenced block.
struct Block<'a> {
    language: &'a str,
    body: &'a str,
    /// Whether only blank lines stand between it and the block before.
    is_attached: bool,
}

/// A shell that is killed, with all that it has started, when this is dropped.
struct Running<'a> {
    shell: Child,
    folder: &'a Path,
}

impl Page {
    /// Reads the page at `path` in the repository. `kconv` is the binary that it is to run.
    pub fn read(path: &str, kconv: &Path) -> Self {
        let text = fs::read_to_string(Path::new(ROOT).join(path)).expect("cannot read the page");
        let folder = new_folder();
        let [work, bin] = ["work", "bin"].map(|name| folder.path().join(name));
        for path in [&work, &bin] {
            fs::create_dir(path).expect("cannot create a folder");
        }
        symlink(kconv, bin.join("kconv")).expect("cannot link the binary");
        let search_path = std::env::var("PATH").expect("there is no PATH");
        let mut shell = Command::new("bash");
        shell.env("PATH", format!("{}:{search_path}", bin.display()));
        shell.current_dir(work);
        Self {
            text,
            shell,
            folder,
        }
    }

    /// Keeps only the section with this second-level heading.
    #[must_use]
    pub fn section(mut self, heading: &str) -> Self {
        let mut sections = self.text.split("\n## ");
        let section = sections.find(|it| it.lines().next() == Some(heading));
        self.text = section.expect("there is no such section").to_owned();
        self
    }

    /// Replaces texts in one pass, so that no replacement is replaced again. The first pair that
    /// fits counts.
    #[must_use]
    pub fn replacing(mut self, pairs: &[(&str, String)]) -> Self {
        let original = std::mem::take(&mut self.text);
        let mut rest = original.as_str();
        while let Some(next) = rest.chars().next() {
            let kept = &rest[..next.len_utf8()];
            let pair = pairs.iter().find(|(from, _)| rest.starts_with(from));
            let (from, to) = pair.map_or((kept, kept), |(from, to)| (from, to));
            self.text += to;
            rest = &rest[from.len()..];
        }
        self
    }

    /// Puts the repository's `examples/` in the folder, for a page that runs in a clone.
    #[must_use]
    pub fn in_clone(self) -> Self {
        let link = self.folder.path().join("work/examples");
        symlink(Path::new(ROOT).join("examples"), link).expect("cannot link the samples");
        self
    }

    /// Gives the commands a program, which is this script for `sh`.
    #[must_use]
    pub fn with_program(self, name: &str, script: &str) -> Self {
        let path = self.programs().join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).expect("cannot write the program");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("cannot chmod");
        self
    }

    /// Gives the commands an environment variable.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.shell.env(name, value);
        self
    }

    /// The folder `bin/` of the [programs](Self::with_program).
    pub fn programs(&self) -> PathBuf {
        self.folder.path().join("bin")
    }

    /// The `rust` blocks, with a blank line between them.
    pub fn rust(&self) -> String {
        let blocks = blocks(&self.text).filter(|it| it.language == "rust");
        Vec::from_iter(blocks.map(|it| it.body)).join("\n")
    }

    /// Runs the commands, which must succeed and leave nothing running. Gives the standard output
    /// of the blocks whose output the page does not show.
    pub fn run(mut self) -> String {
        let folder = self.folder.path();
        let (script, shown) = script(&self.text);
        let create = |name| File::create(folder.join(name)).expect("cannot create a file");
        self.shell.args(["-c", &script]).arg(folder);
        self.shell.stdin(Stdio::null()).process_group(0);
        self.shell.stdout(create("stdout")).stderr(create("stderr"));
        let shell = self.shell.spawn().expect("cannot run `bash`");

        let mut running = Running { shell, folder };
        let mut status = None;
        eventually(|| {
            status = running.shell.try_wait().expect("cannot wait for `bash`");
            status.is_some()
        });
        assert!(
            status.is_some_and(|it| it.success()),
            "a command has failed"
        );
        let read = |name: &str| fs::read_to_string(folder.join(name)).expect("cannot read output");
        for (index, expected) in shown.iter().enumerate() {
            // The client warns of its retries while a broker starts or is busy.
            let printed = read(&format!("shown-{index}"));
            let lines = printed.split_inclusive('\n');
            let lines = lines.filter(|line| !line.starts_with("warning: Kafka: "));
            assert_eq!(String::from_iter(lines), *expected);
        }
        read("stdout")
    }
}

impl Drop for Running<'_> {
    #[expect(clippy::print_stderr, reason = "a failed test shows what was printed")]
    fn drop(&mut self) {
        let kill = format!("kill -s KILL -- -{}", self.shell.id());
        let _ = Command::new("bash").args(["-c", &kill]).output();
        let _ = self.shell.wait();
        if std::thread::panicking() {
            let mut tail = Command::new("sh");
            tail.args(["-c", "tail -n 30 std* shown-* work/*.log work/*/*.log"]);
            if let Ok(output) = tail.current_dir(self.folder).output() {
                eprintln!("{}", String::from_utf8_lossy(&output.stdout));
            }
        }
    }
}

fn blocks(text: &str) -> impl Iterator<Item = Block<'_>> {
    let mut parts = text.split("```");
    std::iter::from_fn(move || {
        let (before, block) = (parts.next()?, parts.next()?);
        let (language, body) = block.split_once('\n')?;
        Some(Block {
            language,
            body,
            is_attached: before.trim().is_empty(),
        })
    })
}

/// The page's commands as one script, and the outputs that it shows. The script writes what is to
/// be compared with each to `shown-INDEX` in the folder `$0`.
fn script(text: &str) -> (String, Vec<&str>) {
    let (mut commands, mut shown) = (String::new(), Vec::new());
    let mut blocks = blocks(text).peekable();
    while let Some(Block { language, body, .. }) = blocks.next() {
        if language != "sh" {
            continue;
        }
        match blocks.next_if(|it| it.language == "text" && it.is_attached) {
            Some(output) => {
                commands += &format!("{{\n{body}}} > \"$0/shown-{}\" 2>&1\n", shown.len());
                shown.push(output.body);
            }
            None => commands += body,
        }
    }
    assert!(!commands.is_empty(), "the page has no commands");
    (format!("{START}{commands}{END}"), shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str) -> Page {
        Page {
            text: text.to_owned(),
            ..Page::read("README.md", Path::new("unused"))
        }
    }

    #[test]
    #[should_panic = r#"left: "1\n""#]
    fn other_output_than_the_page_shows_is_a_failure() {
        page("```sh\necho 1\n```\n\n```text\n2\n```").run();
    }

    #[test]
    #[should_panic = "a command has failed"]
    fn a_failure_within_a_block_is_noticed() {
        page("```sh\nfalse | cat\necho 1\n```\n\n```text\n1\n```").run();
    }

    #[test]
    #[should_panic = "a command has failed"]
    fn a_process_that_is_left_running_is_a_failure() {
        page("```sh\nsleep 1000 &\n```").run();
    }

    #[test]
    fn a_replacement_is_not_replaced_again() {
        let ports = [("9092", "18083".to_owned()), ("8083", "7".to_owned())];
        let page = page("é\n```sh\necho 9092 8083\n```").replacing(&ports);
        assert_eq!(page.run(), "18083 7\n");
    }
}
