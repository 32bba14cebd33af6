//! Java's command line.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::maven::{self, Artifact};

pub(crate) const KAFKA_VERSION: &str = "4.3.0";
const LOGGING: &str = "\
rootLogger.level=WARN
rootLogger.appenderRef.e.ref=E
appender.e.type=Console
appender.e.name=E
";

/// The options of a Java server.
#[derive(Clone, Copy, Debug, Default)]
pub enum Jvm {
    /// A small heap and no optimising compiler, for a server that lives for minutes.
    #[default]
    QuickStart,
    /// The heap of Kafka's own start scripts and the optimising compiler, for a fair measurement.
    Production,
}

impl Jvm {
    pub(crate) fn command(self) -> Command {
        let mut java = Command::new("java");
        match self {
            Self::QuickStart => {
                java.args(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
            }
            Self::Production => java.args(["-Xms256M", "-Xmx2G"]),
        };
        java
    }

    /// Runs a main class of Apache Kafka. The logger's settings are put in `folder`.
    pub(crate) fn kafka(self, class: &str, folder: &Path) -> Command {
        self.program(class, folder, &[])
    }

    /// Runs a main class, or a `.java` file, with Kafka's jars and then those of `more` on its
    /// class path. The logger's settings are put in `folder`.
    ///
    /// What is fetched for `more` is kept under the name and version of its first artifact.
    pub fn program(self, main: impl AsRef<OsStr>, folder: &Path, more: &[Artifact<'_>]) -> Command {
        let kafka = |name| ["org.apache.kafka", name, KAFKA_VERSION];
        let artifacts = [
            kafka("kafka_2.13"),
            kafka("connect-runtime"),
            kafka("connect-file"),
            kafka("kafka-tools"),
            // No logger comes with them.
            ["org.apache.logging.log4j", "log4j-slf4j-impl", "2.25.4"],
        ];
        let mut jars = vec![maven::jars(&format!("kafka-{KAFKA_VERSION}"), &artifacts)];
        if let Some([_, name, version]) = more.first() {
            jars.push(maven::jars(&format!("{name}-{version}"), more));
        }
        let class_path = std::env::join_paths(jars.iter().map(|folder| folder.join("*")));
        let logging = folder.join("log4j2.properties");
        fs::write(&logging, LOGGING).expect("cannot write the logger's settings");
        let mut java = self.command();
        java.arg(format!("-Dlog4j2.configurationFile={}", logging.display()));
        java.arg("-cp");
        java.arg(class_path.expect("a path has a colon")).arg(main);
        java
    }
}
