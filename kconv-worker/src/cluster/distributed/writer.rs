//! Compare-and-set on the config topic.
//!
//! All workers write with one transactional id. Starting a producer with it fences every earlier
//! one, so a writer that then reads to the end and still commits has seen all that came before.

use std::time::{Duration, Instant};

use kconv::text::Quoted;
use kconv::{ErrorKind, Result};
use kconv_kafka::{CommitError, TransactionalWriter};
use tokio::sync::Mutex;

use super::records::{Configs, Record};
use super::{Distributed, DistributedConfig};

const PATIENCE: Duration = Duration::from_secs(20);
/// About one write, and several.
const BACKOFF_MS: (u64, u64) = (200, 1600);

pub(super) struct Writer {
    transactions: TransactionalWriter,
    /// A worker need not fence itself.
    turn: Mutex<()>,
}

impl Writer {
    pub(super) fn new(config: &DistributedConfig) -> Result<Self> {
        // The id that Java's leader has under exactly-once, so that the same ACL serves.
        let id = format!("connect-cluster-{}", config.group);
        Ok(Self {
            transactions: TransactionalWriter::new(&config.producer, &id, &config.configs.name)?,
            turn: Mutex::new(()),
        })
    }
}

impl Distributed {
    /// Writes what `decide` makes of the topic as it then is, all or nothing; false if it gives
    /// `None`. It is asked anew after each lost race.
    pub(super) async fn amend(
        &self,
        decide: impl Fn(&Configs) -> Option<Vec<Record>>,
    ) -> Result<bool> {
        let _turn = self.writer.turn.lock().await;
        let (started, mut backoff) = (Instant::now(), BACKOFF_MS.0);
        let error = loop {
            match self.try_to_amend(&decide).await {
                Ok(is_written) => return self.configs.read_to_end().await.map(|()| is_written),
                Err(CommitError::NotWritten(error))
                    if started.elapsed() < PATIENCE
                        && !matches!(error.kind(), ErrorKind::Config | ErrorKind::Denied) => {}
                Err(CommitError::NotWritten(error) | CommitError::Unknown(error)) => break error,
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(
                backoff / 2..backoff * 2,
            )))
            .await;
            backoff = BACKOFF_MS.1.min(backoff * 2);
        };
        Err(error.context(format!(
            "cannot write {}",
            Quoted(&self.config.configs.name)
        )))
    }

    async fn try_to_amend(
        &self,
        decide: &impl Fn(&Configs) -> Option<Vec<Record>>,
    ) -> Result<bool, CommitError> {
        let transaction = self
            .writer
            .transactions
            .begin()
            .await
            .map_err(CommitError::NotWritten)?;
        self.catch_up().await.map_err(CommitError::NotWritten)?;
        let decided = decide(&self.configs.contents());
        match decided {
            Some(records) if !records.is_empty() => {
                transaction.commit(records).await.map(|()| true)
            }
            nothing => Ok(nothing.is_some()),
        }
    }
}
