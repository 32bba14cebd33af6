//! Compare-and-set on the config topic.
//!
//! All workers write with one transactional id. Starting a producer with it fences every earlier
//! one, so a writer that then reads to the end and still commits has seen all that came before.

use std::time::{Duration, Instant};

use kconv::internal::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use rdkafka::ClientConfig;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use tokio::sync::Mutex;

use super::records::{Configs, Record};
use super::{Distributed, DistributedConfig};
use crate::client::admin::{REQUEST_TIMEOUT, unblocked};
use crate::client::{Health, kafka_error};

const PATIENCE: Duration = Duration::from_secs(20);
/// About one write, and several.
const BACKOFF_MS: (u64, u64) = (200, 1600);
const NO_TRANSACTIONS: &str = "the brokers must allow transactions; with fewer than three, lower their `transaction.state.log.replication.factor` and `transaction.state.log.min.isr`";

pub(super) struct Writer {
    config: ClientConfig,
    topic: String,
    /// A worker need not fence itself.
    turn: Mutex<()>,
}

enum Failure {
    NotWritten(Error),
    /// Trying again could do it twice.
    Unknown(Error),
}

impl Writer {
    pub(super) fn new(config: &DistributedConfig) -> Self {
        let (mut producer, limit) = (
            config.producer.clone(),
            REQUEST_TIMEOUT.as_millis().to_string(),
        );
        // The id that Java's leader has under exactly-once, so that the same ACL serves.
        producer.set(
            "transactional.id",
            format!("connect-cluster-{}", config.group),
        );
        producer
            .set("transaction.timeout.ms", &limit)
            .set("message.timeout.ms", &limit);
        Self {
            config: producer,
            topic: config.configs.name.clone(),
            turn: Mutex::new(()),
        }
    }

    async fn fence_others(&self) -> Result<BaseProducer<Health>> {
        let (config, topic) = (self.config.clone(), self.topic.clone());
        unblocked(move || {
            let failed = |error| kafka_error(&error);
            let producer: BaseProducer<_> = config
                .create_with_context(Health::default())
                .map_err(failed)?;
            // Without a connection librdkafka would look for the coordinator only after a pause.
            producer
                .client()
                .fetch_metadata(Some(&topic), REQUEST_TIMEOUT)
                .map_err(failed)?;
            let started = producer.init_transactions(REQUEST_TIMEOUT);
            started
                .map_err(|error| failed(error).with_help(NO_TRANSACTIONS))
                .map(|()| producer)
        })
        .await
    }

    async fn commit(
        &self,
        producer: BaseProducer<Health>,
        records: Vec<Record>,
    ) -> Result<(), Failure> {
        let topic = self.topic.clone();
        let committing = unblocked(move || {
            let sent = send(&producer, &topic, &records);
            Ok(sent.and_then(|()| producer.commit_transaction(REQUEST_TIMEOUT)))
        });
        committing
            .await
            .map_err(Failure::Unknown)?
            .map_err(|error| match &error {
                KafkaError::Transaction(cause) if cause.is_retriable() => {
                    Failure::Unknown(kafka_error(&error).with_help("it may still take effect"))
                }
                _ => Failure::NotWritten(kafka_error(&error)),
            })
    }
}

fn send(producer: &BaseProducer<Health>, topic: &str, records: &[Record]) -> KafkaResult<()> {
    producer.begin_transaction()?;
    for Record { key, value } in records {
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
                Err(Failure::NotWritten(error))
                    if started.elapsed() < PATIENCE
                        && !matches!(error.kind(), ErrorKind::Config | ErrorKind::Denied) => {}
                Err(Failure::NotWritten(error) | Failure::Unknown(error)) => break error,
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(
                backoff / 2..backoff * 2,
            )))
            .await;
            backoff = BACKOFF_MS.1.min(backoff * 2);
        };
        Err(error.context(format!("cannot write {}", Quoted(&self.writer.topic))))
    }

    async fn try_to_amend(
        &self,
        decide: &impl Fn(&Configs) -> Option<Vec<Record>>,
    ) -> Result<bool, Failure> {
        let producer = self
            .writer
            .fence_others()
            .await
            .map_err(Failure::NotWritten)?;
        self.catch_up().await.map_err(Failure::NotWritten)?;
        let decided = decide(&self.configs.contents());
        match decided {
            Some(records) if !records.is_empty() => {
                self.writer.commit(producer, records).await.map(|()| true)
            }
            nothing => Ok(nothing.is_some()),
        }
    }
}
