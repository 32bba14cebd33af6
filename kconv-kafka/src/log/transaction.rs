//! Writing several records all or nothing, and fencing other writers.

use std::fmt;
use std::time::{Duration, Instant};

use kconv::{Error, Params, Result};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use super::LogRecord;
use crate::config::ClientConfig;
use crate::errors::{Health, NO_TRANSACTIONS, kafka_error};
use crate::native::LoggedIn;
use crate::settings::{Client, translate};
use crate::{REQUEST_TIMEOUT, spawn_blocking};

/// Writes transactions to the first partition of a topic.
///
/// Among writers with one transactional id this is a compare-and-set: one that
/// [`begin`](Self::begin)s, reads the topic to its end and still commits has seen all that came before.
#[derive(Clone)]
pub struct TransactionalWriter {
    config: ClientConfig,
    topic: String,
}

/// The right to commit once, which lasts until another writer begins.
pub struct Transaction {
    producer: LoggedIn<BaseProducer<Health>>,
    topic: String,
}

/// Why a [`Transaction`] has failed.
#[derive(Debug)]
pub enum CommitError {
    /// None of it was written.
    NotWritten(Error),
    /// It may still take effect, so trying again could write it twice.
    Unknown(Error),
}

impl TransactionalWriter {
    /// Takes a producer's settings. A transaction may take ten seconds.
    ///
    /// # Errors
    ///
    /// Those of [`settings::check`](crate::settings::check).
    pub fn new(params: &Params, transactional_id: &str, topic: &str) -> Result<Self> {
        let mut config = translate(params, Client::Producer)?;
        let limit = REQUEST_TIMEOUT.as_millis().to_string();
        config
            .set("transactional.id", transactional_id)
            .set("transaction.timeout.ms", &limit)
            .set("message.timeout.ms", &limit);
        Ok(Self {
            config,
            topic: topic.to_owned(),
        })
    }

    /// Fences every earlier producer with this transactional id, and ends any transaction that one
    /// has left open.
    pub async fn begin(&self) -> Result<Transaction> {
        let Self { config, topic } = self.clone();
        spawn_blocking(move || {
            let failed = |error| kafka_error(&error);
            // librdkafka fences only once in a producer's life, so each transaction has its own.
            let producer: LoggedIn<BaseProducer<_>> = config.create(Health::default())?;
            // Without a connection librdkafka would look for the coordinator only after a pause.
            producer
                .client()
                .fetch_metadata(Some(&topic), REQUEST_TIMEOUT)
                .map_err(failed)?;
            let started = producer.init_transactions(REQUEST_TIMEOUT);
            started
                .map_err(|error| failed(error).with_help(NO_TRANSACTIONS))
                .map(|()| Transaction { producer, topic })
        })
        .await
    }
}

impl Transaction {
    /// Writes the records, all or none.
    pub async fn commit(self, records: Vec<LogRecord>) -> Result<(), CommitError> {
        let Self { producer, topic } = self;
        let committing = spawn_blocking(move || {
            let sent = send(&producer, &topic, &records);
            Ok(sent.and_then(|()| producer.commit_transaction(REQUEST_TIMEOUT)))
        });
        let committed = committing.await.map_err(CommitError::Unknown)?;
        committed.map_err(|error| match &error {
            KafkaError::Transaction(cause) if cause.is_retriable() => {
                CommitError::Unknown(kafka_error(&error).with_help("it may still take effect"))
            }
            _ => CommitError::NotWritten(kafka_error(&error)),
        })
    }
}

impl fmt::Debug for TransactionalWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TransactionalWriter")
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction").finish_non_exhaustive()
    }
}

fn send(producer: &BaseProducer<Health>, topic: &str, records: &[LogRecord]) -> KafkaResult<()> {
    producer.begin_transaction()?;
    for LogRecord { key, value } in records {
        let build = || {
            let record = BaseRecord::<[u8], [u8]>::to(topic).partition(0).key(key);
            BaseRecord {
                payload: value.as_deref(),
                ..record
            }
        };
        while let Err((error, _)) = producer.send(build()) {
            match error.rdkafka_error_code() {
                Some(Code::QueueFull) => producer.flush(REQUEST_TIMEOUT)?,
                _ => return Err(error),
            }
        }
    }
    // The commit would look only ten times a second, and so leave longer to be fenced.
    let sent = Instant::now();
    while producer.in_flight_count() > 0 && sent.elapsed() < REQUEST_TIMEOUT {
        producer.poll(Duration::from_millis(2));
    }
    Ok(())
}
