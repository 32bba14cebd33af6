//! `kconv worker`.

use std::path::PathBuf;

use kconv::Result;

const EXAMPLES: &str = "\
Examples:
  kconv worker connect-standalone.properties file-source.properties copy.json
  kconv worker worker.env
  BOOTSTRAP_SERVERS=kafka:9092 CONFIG_STORAGE_TOPIC=configs OFFSET_STORAGE_TOPIC=offsets kconv worker

The connectors are FileStreamSource, FileStreamSink, TopicCopy, PostgresConnector and MirrorMaker's three.
A build with the feature `iceberg` also has IcebergSinkConnector.
The crate kconv-worker runs your own.";

/// Runs connectors, from the files that Java's worker takes, until SIGTERM, SIGHUP or Ctrl-C
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Worker {
    /// The worker's settings: a .properties file, or a Docker env file [default: the environment, as in
    /// Confluent's and Debezium's images]
    #[arg(value_name = "WORKER")]
    worker: Option<PathBuf>,
    /// Each connector's settings: a .properties file, or JSON as Connect's REST API takes it
    #[arg(value_name = "CONNECTOR")]
    connectors: Vec<PathBuf>,
}

impl Worker {
    #[cfg(feature = "kafka")]
    pub(crate) fn run(self) -> Result<()> {
        crate::report::keep_a_log();
        crate::catalog::worker().run_files(self.worker.into_iter().chain(self.connectors))
    }

    #[cfg(not(feature = "kafka"))]
    pub(crate) fn run(self) -> Result<()> {
        Err(crate::kafka::not_built())
    }
}
