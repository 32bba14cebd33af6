//! `kconv worker`.

use std::path::PathBuf;

use kconv::Result;

const EXAMPLES: &str = "\
Example:
  kconv worker connect-standalone.properties file-source.properties copy.json

The connectors are FileStreamSource, FileStreamSink, TopicCopy, PostgresConnector and MirrorMaker's three.
A build with the feature `iceberg` also has IcebergSinkConnector.
The crate kconv-worker runs your own.";

/// Runs connectors, from the files that Java's worker takes, until SIGTERM, SIGHUP or Ctrl-C
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Worker {
    /// The worker's settings
    #[arg(value_name = "WORKER")]
    worker: PathBuf,
    /// Each connector's settings: a .properties file, or JSON as Connect's REST API takes it
    #[arg(value_name = "CONNECTOR")]
    connectors: Vec<PathBuf>,
}

impl Worker {
    #[cfg(feature = "kafka")]
    pub(crate) fn run(self) -> Result<()> {
        crate::report::keep_a_log();
        crate::catalog::worker().run_files([self.worker].into_iter().chain(self.connectors))
    }

    #[cfg(not(feature = "kafka"))]
    pub(crate) fn run(self) -> Result<()> {
        Err(crate::kafka::not_built())
    }
}
