//! Apache Kafka's own MirrorMaker 2.

use std::path::Path;

use crate::java::KAFKA_VERSION;
use crate::server::{Server, new_folder};
use crate::{Artifact, Jvm};

/// A running MirrorMaker of Java's, in its dedicated form.
#[derive(Debug)]
pub struct JavaMirror(Server);

impl JavaMirror {
    /// What [`Jvm::program`] needs for MirrorMaker's classes.
    pub const JARS: &[Artifact<'static>] = &[["org.apache.kafka", "connect-mirror", KAFKA_VERSION]];

    /// Starts it on an `mm2.properties`, and does not wait for it.
    pub fn spawn(jvm: Jvm, file: &Path) -> Self {
        let (class, folder) = ("org.apache.kafka.connect.mirror.MirrorMaker", new_folder());
        let mut java = jvm.program(class, folder.path(), Self::JARS);
        java.arg(file);
        Self(Server::spawn(java, folder))
    }

    /// The id of its process, once it has been seen to run.
    pub fn pid(&self) -> u32 {
        self.0.pid()
    }

    /// Sends SIGTERM, and waits until it has stored its offsets and ended.
    pub fn stop(mut self) {
        self.0.stop("TERM");
    }
}
