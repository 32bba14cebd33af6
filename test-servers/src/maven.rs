//! Fetching a Java server's jars.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder `target/NAME`, with these artifacts and all that they depend on. Each is a group, a
/// name and a version, and is fetched once.
pub(crate) fn jars(name: &str, artifacts: &[[&str; 3]]) -> PathBuf {
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target");
    let folder = target.join(name);
    if folder.exists() {
        return folder;
    }
    fs::create_dir_all(&target).expect("cannot create `target`");
    let draft = tempfile::tempdir_in(&target).expect("cannot create a folder in `target`");
    let dependencies = artifacts.iter().map(|[group, name, version]| {
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>\
             <version>{version}</version></dependency>"
        )
    });
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>kconv</groupId>\
         <artifactId>servers</artifactId><version>1</version>\
         <dependencies>{}</dependencies></project>",
        dependencies.collect::<String>()
    );
    fs::write(draft.path().join("pom.xml"), pom).expect("cannot write the POM");
    let mut maven = Command::new("mvn");
    maven.args([
        "--batch-mode",
        "--quiet",
        "dependency:copy-dependencies",
        "-DoutputDirectory=jars",
    ]);
    crate::server::run(maven.current_dir(draft.path()));
    // Another process may have been quicker.
    let moved = fs::rename(draft.path().join("jars"), &folder);
    assert!(folder.exists(), "cannot keep the jars: {moved:?}");
    folder
}
