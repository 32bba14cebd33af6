//! Compare-and-set on the config topic.
//!
//! All workers write with one transactional id. Starting a producer with it fences every earlier
//! one, so a writer that then reads to the end and still commits has seen all that came before.

use std::time::Duration;

use kconv::retry::RetryPolicy;
use kconv::text::Quoted;
use kconv::{ErrorKind, Result};
use kconv_kafka::internal::{CommitError, TransactionalWriter};
use tokio::sync::Mutex;

use super::{Distributed, DistributedConfig};
use crate::storage::topics::{Configs, Record};

/// The first delay is about one write. The jitter keeps two writers from fencing each other again.
const RETRY: RetryPolicy = RetryPolicy::new(Duration::from_millis(300), Duration::from_secs(3))
    .with_timeout(Duration::from_secs(20))
    .with_jitter();

pub(super) struct Writer {
    transactions: TransactionalWriter,
    /// A worker need not fence itself.
    lock: Mutex<()>,
}

impl Writer {
    pub(super) fn new(config: &DistributedConfig) -> Result<Self> {
        // The id that Java's leader has under exactly-once, so that the same ACL serves.
        let id = format!("connect-cluster-{}", config.group);
        Ok(Self {
            transactions: TransactionalWriter::new(&config.producer, &id, &config.configs.name)?,
            lock: Mutex::new(()),
        })
    }
}

impl Distributed {
    /// Writes what `decide` makes of the topic as it then is, all or nothing; false if it gives
    /// `None`. It is asked anew after each lost race.
    pub(super) async fn write_configs(
        &self,
        decide: impl Fn(&Configs) -> Option<Vec<Record>>,
    ) -> Result<bool> {
        let _writing = self.writer.lock.lock().await;
        let mut backoff = RETRY.start();
        let error = loop {
            let error = match self.try_to_write(&decide).await {
                // So that the caller's next look at the topic shows what it has written.
                Ok(is_written) => return self.configs.read_to_end().await.map(|()| is_written),
                Err(CommitError::Unknown(error)) => break error,
                Err(CommitError::NotWritten(error)) => error,
            };
            // Being fenced has many codes, so all is tried again but what no waiting mends.
            let may_pass = !matches!(error.kind(), ErrorKind::Config | ErrorKind::Denied);
            match backoff.next().filter(|_| may_pass) {
                Some(delay) => tokio::time::sleep(delay).await,
                None => break error,
            }
        };
        Err(error.context(format!(
            "cannot write {}",
            Quoted(&self.config.configs.name)
        )))
    }

    async fn try_to_write(
        &self,
        decide: &impl Fn(&Configs) -> Option<Vec<Record>>,
    ) -> Result<bool, CommitError> {
        // Fence first and read second: the other order would miss a write in between.
        let transaction = self
            .writer
            .transactions
            .begin()
            .await
            .map_err(CommitError::NotWritten)?;
        self.read_to_end().await.map_err(CommitError::NotWritten)?;
        let decided = decide(&self.configs.contents());
        match decided {
            Some(records) if !records.is_empty() => {
                transaction.commit(records).await.map(|()| true)
            }
            nothing => Ok(nothing.is_some()),
        }
    }
}
