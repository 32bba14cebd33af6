//! Fetching a Java server from Maven Central into `target/`, once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::cached;
use crate::run;

/// A group, a name and a version on Maven Central. A classifier follows the version after a colon.
pub type Artifact<'a> = [&'a str; 3];

/// The folder `target/NAME`, with these artifacts and all that they depend on.
pub(crate) fn jars(name: &str, artifacts: &[Artifact<'_>]) -> PathBuf {
    cached(name, |draft| {
        let dependencies = artifacts.iter().map(|[group, name, version]| {
            let (version, classifier) = version.split_once(':').unwrap_or((version, ""));
            format!(
                "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>\
                 <version>{version}</version><classifier>{classifier}</classifier></dependency>"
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
