//! A program written for the last release keeps compiling. `KCONV_RELEASE` names that commit.
//!
//! Each workspace is built as a user would build it, through a package that depends on its crates.
//! That also keeps Cargo from confusing the two, whose crates have the same names and versions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::joined_rustdoc::join;
use crate::workspace::{self, Package, list, run, sample, text};

/// A line for each finding of `cargo-semver-checks` that is accepted: a part of its text.
const ACCEPTED_BREAKS: &str = include_str!("../../accepted-breaks.txt");

/// Nothing is linked, so Cargo is told to skip the build scripts that compile these C libraries.
const C_LIBRARIES: [&str; 5] = ["krb5-src", "rdkafka", "sasl2", "z", "zstd"];

/// The released commit's files.
static RELEASE: LazyLock<PathBuf> = LazyLock::new(|| {
    let commit = std::env::var("KCONV_RELEASE").expect("set KCONV_RELEASE");
    let (folder, archive) = (scratch().join(&commit), scratch().join("release.tar"));
    fs::create_dir_all(&folder).unwrap();
    let mut git = Command::new("git");
    git.args(["archive", &commit, "--output"]).arg(&archive);
    run(git.current_dir(workspace::root()));
    run(Command::new("tar")
        .arg("-xf")
        .arg(archive)
        .current_dir(&folder));
    folder
});

/// A package that depends on a workspace's published libraries.
struct UserPackage {
    folder: PathBuf,
    libraries: Vec<Package>,
    /// The features that it asks of each dependency, and the TOML that says where it is from.
    dependencies: BTreeMap<String, (BTreeSet<String>, String)>,
    examples: Vec<PathBuf>,
}

#[test]
#[ignore = "needs cargo-semver-checks and the released commit"]
fn its_api_is_kept_and_its_examples_compile() {
    let then = UserPackage::new("then", &RELEASE);
    let mut now = UserPackage::new("now", workspace::root());
    now.add_features_and_examples(&then.libraries);
    assert!(!now.examples.is_empty());

    let accepted = ACCEPTED_BREAKS.lines();
    let accepted = Vec::from_iter(accepted.filter(|it| !it.is_empty() && !it.starts_with('#')));
    let mut breaks = breaks(&then, &now);
    breaks.retain(|found| !accepted.iter().any(|part| found.contains(part)));
    let examples = now.check_examples();
    assert!(
        breaks.is_empty() && examples.is_ok(),
        "the release's API is broken:\n{}\n{}",
        breaks.join("\n"),
        examples.err().unwrap_or_default()
    );
}

#[test]
#[ignore = "needs cargo-semver-checks"]
fn a_move_to_another_crate_passes_and_a_break_does_not() {
    let library = |top: &str, bottom: &str| {
        let package = |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\n");
        let dependency = "edition = '2024'\n[dependencies]\nbottom.path = '../bottom'";
        sample(&[
            ("Cargo.toml", "[workspace]\nmembers = ['top', 'bottom']"),
            ("Cargo.lock", "version = 4"),
            ("top/Cargo.toml", &(package("top") + dependency)),
            ("top/src/lib.rs", top),
            ("top/examples/sample.rs", "use top::Shared; fn main() {}"),
            ("bottom/Cargo.toml", &package("bottom")),
            ("bottom/src/lib.rs", &format!("pub struct Shared; {bottom}")),
        ])
    };
    let (task, both) = ("pub trait Task {}", "pub use bottom::{Shared, Task};");
    let release = library(&format!("pub use bottom::Shared; {task}"), "");
    let then = UserPackage::new("sample-then", release.path());
    for (top, bottom, expected, do_examples_compile) in [
        (both, task, None, true),
        (
            both,
            "pub trait Task { fn run(&self); }",
            Some("Task::run"),
            true,
        ),
        ("pub use bottom::Task;", task, Some("top::Shared"), false),
    ] {
        let today = library(top, bottom);
        let mut now = UserPackage::new("sample-now", today.path());
        now.add_features_and_examples(&then.libraries);
        let breaks = breaks(&then, &now);
        assert_eq!(breaks.len(), usize::from(expected.is_some()), "{breaks:?}");
        assert!(
            breaks.concat().contains(expected.unwrap_or("")),
            "{breaks:?}"
        );
        assert_eq!(now.check_examples().is_ok(), do_examples_compile);
    }
}

/// What `cargo-semver-checks` finds under the rules of a minor release: a lint and a place each.
fn breaks(then: &UserPackage, now: &UserPackage) -> Vec<String> {
    let mut check = Command::new("cargo-semver-checks");
    check.args(["semver-checks", "--release-type=minor", "--color=never"]);
    check.arg("--baseline-rustdoc").arg(then.rustdoc());
    check.arg("--current-rustdoc").arg(now.rustdoc());
    let output = check.output().expect("cannot run cargo-semver-checks");
    let report = String::from_utf8(output.stdout).unwrap();

    let mut breaks = Vec::new();
    for failure in report.split("--- failure ").skip(1) {
        let (lint, _) = failure.split_once(':').unwrap();
        let (_, places) = failure.split_once("Failed in:\n").unwrap();
        let places = places.lines().take_while(|line| line.starts_with(' '));
        breaks.extend(places.map(|place| format!("{lint}: {}", place.trim())));
    }
    // If the tool fails in another way, or words its report anew, that must not pass for success.
    let errors = String::from_utf8_lossy(&output.stderr);
    let is_success = output.status.success();
    assert_eq!(is_success, breaks.is_empty(), "{report}{errors}");
    breaks
}

fn scratch() -> PathBuf {
    workspace::root().join("target/released")
}

impl UserPackage {
    /// It has every feature of every library, and the workspace's versions of other crates.
    fn new(name: &str, workspace: &Path) -> Self {
        let folder = scratch().join(name);
        fs::create_dir_all(&folder).unwrap();
        fs::copy(workspace.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        let mut libraries = workspace::packages(workspace);
        libraries.retain(Package::is_published_library);
        let dependencies = libraries.iter().map(|library| {
            let source = format!("path = {}", json!(library.folder));
            (library.name.clone(), (features(library), source))
        });
        Self {
            folder,
            dependencies: dependencies.collect(),
            libraries,
            examples: Vec::new(),
        }
    }

    /// Cargo refuses a feature that is gone. The examples get the other crates that they name.
    fn add_features_and_examples(&mut self, released: &[Package]) {
        for library in released {
            let today = self.dependencies.get_mut(&library.name);
            let (wanted, _) = today.unwrap_or_else(|| panic!("{} is gone", library.name));
            wanted.extend(features(library));
            for example in library.sources(&["example"]) {
                self.examples.push(example.to_owned());
                let code = fs::read_to_string(example).unwrap();
                for dependency in list(&library.metadata["dependencies"]) {
                    self.add_if_named(dependency, &code);
                }
            }
        }
    }

    fn add_if_named(&mut self, dependency: &Value, code: &str) {
        let name = text(&dependency["name"]);
        let is_named = code.contains(&format!("{}::", name.replace('-', "_")));
        if !is_named || dependency["path"].is_string() {
            return;
        }
        let (version, defaults) = (&dependency["req"], &dependency["uses_default_features"]);
        let source = format!("version = {version}, default-features = {defaults}");
        let entry = self.dependencies.entry(name.to_owned());
        let (wanted, _) = entry.or_insert((BTreeSet::new(), source));
        wanted.extend(
            list(&dependency["features"])
                .iter()
                .map(|it| text(it).into()),
        );
    }

    /// Writes the manifest, and prepares a command on it.
    fn cargo(&self, subcommand: &str) -> Command {
        let mut manifest = String::from(
            "[package]\nname = 'user'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
             [workspace]\n[profile.dev]\ndebug = false\nincremental = false\n[dependencies]\n",
        );
        // JSON's strings and lists are TOML's too.
        for (name, (features, source)) in &self.dependencies {
            manifest += &format!("{name} = {{ {source}, features = {} }}\n", json!(features));
        }
        for example in &self.examples {
            let name = json!(example.file_stem().unwrap().to_str());
            manifest += &format!("[[example]]\nname = {name}\npath = {}\n", json!(example));
        }
        fs::write(self.folder.join("Cargo.toml"), manifest).unwrap();
        fs::write(self.folder.join("lib.rs"), "").unwrap();

        let host = run(Command::new("rustc").arg("--print=host-tuple"));
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args([subcommand, "--quiet"])
            .current_dir(&self.folder);
        for library in C_LIBRARIES {
            let host = host.trim();
            cargo.arg(format!(
                "--config=target.{host}.{library}.rustc-link-lib=[]"
            ));
        }
        // `sasl2-sys` reads these, which its build script would set.
        cargo.envs(["MAJOR", "MINOR", "STEP"].map(|it| (format!("SASL_VERSION_{it}"), "0")));
        cargo.env("CARGO_TARGET_DIR", scratch().join("build"));
        cargo.env("OPENSSL_NO_VENDOR", "1");
        // Rustdoc's JSON is unstable. All commands have this, or Cargo would rebuild between them.
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo
    }

    fn check_examples(&self) -> Result<(), String> {
        let mut cargo = self.cargo("check");
        let output = cargo.args(["--examples", "--keep-going"]).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr).into_owned();
        output.status.success().then_some(()).ok_or(errors)
    }

    /// The file with the rustdoc JSON of all the libraries, joined.
    fn rustdoc(&self) -> PathBuf {
        let mut cargo = self.cargo("doc");
        cargo.arg("--no-deps");
        // Cargo looks for HTML in vain, and so runs rustdoc every time.
        let flags = "-Zunstable-options --output-format=json --cap-lints=allow \
                     --document-private-items --document-hidden-items";
        cargo.env("RUSTDOCFLAGS", flags);
        for library in &self.libraries {
            cargo.args(["--package", &library.name]);
        }
        run(&mut cargo);
        let crates = self.libraries.iter().map(|library| {
            let file = scratch().join(format!("build/doc/{}.json", library.crate_name()));
            let json = fs::read(&file).unwrap();
            fs::remove_file(file).unwrap();
            serde_json::from_slice(&json).unwrap()
        });
        let file = self.folder.join("rustdoc.json");
        fs::write(&file, join("crates", crates.collect()).to_string()).unwrap();
        file
    }
}

fn features(library: &Package) -> BTreeSet<String> {
    let features = library.metadata["features"].as_object().unwrap();
    features.keys().cloned().collect()
}
