//! What Cargo says of a workspace, and the files of its crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    /// As `cargo metadata` gives it.
    pub(crate) metadata: Value,
}

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn packages(root: &Path) -> Vec<Package> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: Value = serde_json::from_str(&run(cargo.current_dir(root))).unwrap();
    let packages = list(&metadata["packages"]).iter().map(|package| {
        let manifest = Path::new(text(&package["manifest_path"]));
        Package {
            name: text(&package["name"]).to_owned(),
            folder: manifest.parent().unwrap().to_owned(),
            metadata: package.clone(),
        }
    });
    packages.collect()
}

impl Package {
    /// The root files of its targets of these kinds, such as `lib` or `example`.
    pub(crate) fn sources(&self, kinds: &[&str]) -> Vec<&Path> {
        let targets = list(&self.metadata["targets"]).iter();
        let targets = targets.filter(|it| kinds.contains(&text(&it["kind"][0])));
        targets.map(|it| Path::new(text(&it["src_path"]))).collect()
    }

    pub(crate) fn is_published_library(&self) -> bool {
        self.metadata["publish"].is_null() && !self.sources(&["lib", "proc-macro"]).is_empty()
    }

    /// Its name in Rust's paths.
    pub(crate) fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub(crate) fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|it| it == "rs") {
            files.push(path);
        }
    }
    files
}

/// A temporary folder with these files, on which a check is shown to fail.
pub(crate) fn sample(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// Runs a command to its end, which must be a success, and gives what it printed.
#[track_caller]
pub(crate) fn run(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}:\n{stdout}{stderr}");
    stdout.into_owned()
}
