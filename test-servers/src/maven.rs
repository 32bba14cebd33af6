//! Fetching a Java server from Maven Central into `target/`, once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::run;

/// The folder `target/NAME`, with these artifacts and all that they depend on. Each is a group, a
/// name and a version.
pub(crate) fn jars(name: &str, artifacts: &[[&str; 3]]) -> PathBuf {
    cached(name, |draft| {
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
        fs::write(draft.join("pom.xml"), pom).expect("cannot write the POM");
        run(&mut maven(draft, "dependency:copy-dependencies"));
    })
}

/// The folder `target/NAME`, with the contents of an artifact that is an archive.
pub(crate) fn unpacked(name: &str, artifact: &str) -> PathBuf {
    cached(name, |draft| {
        let mut copy = maven(draft, "dependency:copy");
        run(copy.arg(format!("-Dartifact={artifact}")));
        let mut unpack = Command::new("sh");
        unpack.args(["-c", "tar -xzf *.tar.gz && rm *.tar.gz"]);
        run(unpack.current_dir(draft));
    })
}

fn maven(folder: &Path, goal: &str) -> Command {
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", goal, "-DoutputDirectory=."]);
    maven.current_dir(folder);
    maven
}

/// `fill` works in a folder that gets its name last, so an interrupted fetch leaves nothing.
fn cached(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target");
    fs::create_dir_all(&target).expect("cannot create `target`");
    // Tests start servers side by side, and Maven's own cache is not safe for two writers.
    let lock = File::create(target.join("maven.lock")).expect("cannot create the lock");
    lock.lock().expect("cannot take the lock");
    let folder = target.join(name);
    if !folder.exists() {
        let draft = tempfile::tempdir_in(&target).expect("cannot create a folder in `target`");
        fill(draft.path());
        fs::rename(draft.keep(), &folder).expect("cannot keep what was fetched");
    }
    folder
}
