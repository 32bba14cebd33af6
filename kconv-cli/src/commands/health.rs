//! `kconv health`.

use std::path::PathBuf;

use kconv::Result;

/// Succeeds if the worker on this machine is ready, for the health check of an image without curl
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  HEALTHCHECK CMD [\"kconv\", \"health\"]")]
pub(crate) struct Health {
    /// The worker's settings, which say where it listens [default: the environment, or else 127.0.0.1:8083]
    #[arg(value_name = "WORKER")]
    worker: Option<PathBuf>,
}

impl Health {
    #[cfg(feature = "kafka")]
    pub(crate) fn run(self) -> Result<()> {
        use kconv_worker::internal::{environment_settings, load_settings, probe};
        probe(&match &self.worker {
            Some(file) => load_settings(file)?,
            None => environment_settings()?,
        })
    }

    #[cfg(not(feature = "kafka"))]
    pub(crate) fn run(self) -> Result<()> {
        Err(crate::kafka::not_built())
    }
}
