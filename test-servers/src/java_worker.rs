//! Apache Kafka's own Connect worker.

use std::path::Path;
use std::process::Command;

use crate::server::{Server, new_folder};
use crate::{Artifact, Jvm};

/// Where a worker keeps its connectors and offsets.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// In files.
    Standalone,
    /// In topics.
    Distributed,
}

/// A running worker of Java's. It has the file connectors.
#[derive(Debug)]
pub struct JavaWorker(Server);

impl JavaWorker {
    /// Starts a worker in `folder`, and does not wait for it. `files` are the worker's settings and
    /// then any connectors'. It starts in half the time with `plugin.discovery=service_load`.
    pub fn spawn(mode: Mode, jvm: Jvm, folder: &Path, files: &[&str]) -> Self {
        Self::spawn_with(&[], mode, jvm, folder, files)
    }

    /// Starts a worker that also has the connectors or converters in `plugins`.
    pub fn spawn_with(
        plugins: &[Artifact<'_>],
        mode: Mode,
        jvm: Jvm,
        folder: &Path,
        files: &[&str],
    ) -> Self {
        Self::spawn_after(plugins, mode, jvm, folder, |java| _ = java.args(files))
    }

    /// `complete` adds the files to the command.
    pub(crate) fn spawn_after(
        plugins: &[Artifact<'_>],
        mode: Mode,
        jvm: Jvm,
        folder: &Path,
        complete: impl FnOnce(&mut Command),
    ) -> Self {
        let class = match mode {
            Mode::Standalone => "org.apache.kafka.connect.cli.ConnectStandalone",
            Mode::Distributed => "org.apache.kafka.connect.cli.ConnectDistributed",
        };
        let own_folder = new_folder();
        let mut java = jvm.program(class, own_folder.path(), plugins);
        complete(java.current_dir(folder));
        Self(Server::spawn(java, own_folder))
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
