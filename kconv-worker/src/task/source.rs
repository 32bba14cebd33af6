//! A source task's loop: poll, encode, send, and store the offsets that Kafka has acknowledged.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use kconv::{Encoder, Error, ErrorKind, MessageBuffer, Record, Result};
use kconv_kafka::settings::Client;
use kconv_kafka::{Admin, Producer, SendRules, check_topic_name};
use tokio::time::{sleep, timeout};

use super::bad_records::{BadRecords, Step};
use super::job::Job;
use super::memory::{MOST_BYTES, size_of_record};
use super::progress::{Counts, Progress};
use super::source_errors::{Origin, envelope};
use crate::config::settings::TOPIC_CREATION;
use crate::config::topics::Creation;
use crate::{SourceConnector, SourceRecord, SourceTask};

/// The pause after an empty poll, and the least between two stores.
const BREATH: Duration = Duration::from_millis(10);
/// Records that transforms drop fill no producer's queue, so their offsets need a bound of their own.
const MOST_WAITING: usize = 100_000;

/// What the sending and the storing share. Both run on one thread.
pub(super) struct Source<'a> {
    job: &'a Job<'a>,
    pub(super) producer: Producer<Origin>,
    pub(super) bad_records: BadRecords<'a>,
    /// Writes a bad record into JsonConverter's envelope.
    pub(super) envelope: Encoder,
    pub(super) progress: RefCell<Progress>,
}

struct Sender<'a> {
    source: &'a Source<'a>,
    encoder: Encoder,
    /// What the records take that were kept for dead letters, since Kafka last had all.
    kept_bytes: usize,
    messages: MessageBuffer,
    creation: Option<Creation>,
    created: HashSet<String>,
    /// The topic of the previous message of this poll.
    topic: String,
}

pub(super) async fn run(job: &Job<'_>, connector: &dyn SourceConnector) -> Result<()> {
    let control = job.control;
    let Some(bad_records) = control.unless_stopped(BadRecords::open(job)).await else {
        return Ok(());
    };
    let (bad_records, definition) = (bad_records?, &job.definition);
    let encoder = Encoder::with_plugins(definition.params(), &definition.plugins)?;
    let goes_on = bad_records.tolerates(&Error::data("")) && !encoder.is_batching();
    let rules = SendRules::default()
        .with_refused_skipped(goes_on)
        .with_allowed_loss(definition.allowed_loss()?);
    let producer = Producer::new(&job.client(Client::Producer)?, rules)?;
    let (envelope, progress) = (envelope(job)?, RefCell::default());
    let source = Source {
        job,
        producer,
        bad_records,
        envelope,
        progress,
    };
    let mut sender = Sender::new(&source, encoder)?;
    let starting = control.persist(async || {
        let offsets = job.host.offsets.read(job.definition.name()).await?;
        connector.start(&job.context().with_offsets(offsets)).await
    });
    let Some(mut task) = control.unless_stopped(starting).await.transpose()? else {
        return Ok(());
    };
    job.report_running();

    let working = control.unless_stopped(async {
        tokio::select! {
            // The first knows best why the producer has failed.
            biased;
            failed = source.watch_deliveries() => failed,
            failed = source.bad_records.watch() => failed,
            failed = source.keep_storing() => failed,
            failed = sender.pump(&mut *task) => failed,
        }
    });
    let worked = working.await.unwrap_or(Ok(()));
    let finished = control.unless_abandoned(source.finish(&mut *task)).await;
    worked
        .and(finished)
        .and(control.unless_abandoned(task.stop()).await)
}

impl Source<'_> {
    fn sent(&self) -> Counts {
        let dead_letters = self.bad_records.producer().map_or(0, Producer::sent);
        Counts {
            messages: self.producer.sent(),
            dead_letters,
        }
    }

    fn advance(&self) {
        let dead_letters = self
            .bad_records
            .producer()
            .map_or(0, Producer::acknowledged);
        let acknowledged = Counts {
            messages: self.producer.acknowledged(),
            dead_letters,
        };
        self.progress.borrow_mut().advance(acknowledged);
    }

    async fn settle(&self) -> Result<()> {
        let (messages, dead_letters) =
            tokio::join!(self.producer.flush(), self.bad_records.settle());
        messages.and(dead_letters)
    }

    async fn keep_storing(&self) -> Result<()> {
        loop {
            sleep(self.job.host.config.flush_interval().max(BREATH)).await;
            self.store().await?;
        }
    }

    /// An outage of the store only leaves the offsets for the next time.
    async fn store(&self) -> Result<()> {
        let Job {
            host,
            definition,
            counters,
            control,
            ..
        } = self.job;
        self.advance();
        let offsets = self.progress.borrow().unstored.clone();
        if offsets.is_empty() {
            return Ok(());
        }
        let changes = offsets
            .clone()
            .into_iter()
            .map(|(partition, offset)| (partition, Some(offset)));
        let writing = host.offsets.write(definition.name(), changes.collect());
        let written = timeout(host.config.flush_timeout(), writing).await;
        match written
            .unwrap_or_else(|_| Err(Error::unavailable("`offset.flush.timeout.ms` has passed")))
        {
            Ok(()) => {
                self.progress.borrow_mut().mark_stored(offsets);
                counters.commits.add(1);
            }
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                tracing::warn!(
                    "{} cannot store its offsets for now: {error}",
                    control.label
                );
                counters.failed_commits.add(1);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn announce(&self, task: &mut dyn SourceTask) -> Result<()> {
        let stored = self.progress.borrow().unannounced.clone();
        if !stored.is_empty() {
            self.job
                .control
                .persist(async || task.committed(&stored).await)
                .await?;
            let unannounced = &mut self.progress.borrow_mut().unannounced;
            unannounced.retain(|partition, offset| stored.get(partition) != Some(offset));
        }
        Ok(())
    }

    /// Half of the time to stop is left for storing what Kafka has acknowledged by then.
    async fn finish(&self, task: &mut dyn SourceTask) -> Result<()> {
        let config = &self.job.host.config;
        let patience = config.flush_timeout().min(config.shutdown_timeout() / 2);
        let settling = async {
            let settled = self.settle().await;
            self.reject_refused().await.and(settled)
        };
        let settled = timeout(patience, settling).await.unwrap_or_else(|_| {
            tracing::warn!(
                "Kafka has not acknowledged the last records of {}, so they will be read again",
                self.job.control.label
            );
            Ok(())
        });
        self.store().await?;
        self.announce(task).await.and(settled)
    }
}

impl<'a> Sender<'a> {
    fn new(source: &'a Source<'a>, encoder: Encoder) -> Result<Self> {
        let definition = &source.job.definition;
        let may_create = definition.worker.settings.boolean(&TOPIC_CREATION);
        Ok(Self {
            source,
            encoder,
            kept_bytes: 0,
            messages: MessageBuffer::new(),
            creation: Creation::new(&definition.settings)?.filter(|_| may_create),
            created: HashSet::new(),
            topic: String::new(),
        })
    }

    async fn pump(&mut self, task: &mut dyn SourceTask) -> Result<()> {
        let Source {
            job: Job {
                control, counters, ..
            },
            progress,
            ..
        } = self.source;
        loop {
            self.source.announce(task).await?;
            control.until_resumed().await;
            let records = control.persist(async || task.poll().await).await?;
            // A pause may have come during the poll.
            control.until_resumed().await;
            counters.read.add(records.len());
            match records.is_empty() {
                true => sleep(BREATH).await,
                false => self.send_all(records).await?,
            }
            self.source.advance();
            if progress.borrow().waiting() > MOST_WAITING {
                self.source.settle().await?;
            }
            // A task that never waits must not keep the offsets from being stored.
            tokio::task::yield_now().await;
        }
    }

    async fn send_all(&mut self, records: Vec<SourceRecord>) -> Result<()> {
        let source = self.source;
        let wait_for = |position| {
            source
                .progress
                .borrow_mut()
                .wait_for(source.sent(), position)
        };
        // The message of a record that joins a batch is sent only when the batch closes.
        let mut batched = Vec::new();
        self.topic.clear();
        for SourceRecord {
            record,
            position,
            rejection,
        } in records
        {
            let origin = self.keep(&record).await?;
            let (failure, step) = match rejection {
                Some(error) => (Some(error), Step::Poll),
                None => (self.send(record, &origin).await?, Step::Produce),
            };
            if let Some(error) = failure {
                source
                    .reject(error, origin, position.as_ref(), step)
                    .await?;
            }
            match self.encoder.is_batching() {
                true => batched.extend(position),
                false => position.into_iter().for_each(wait_for),
            }
        }
        self.encoder.flush(&mut self.messages);
        self.send_messages(&Origin::Batch).await?;
        batched.into_iter().for_each(wait_for);
        Ok(())
    }

    /// The broker may refuse a record until it has acknowledged it, and its letter needs the original.
    async fn keep(&mut self, record: &Record) -> Result<Origin> {
        if self.source.bad_records.producer().is_none() {
            return Ok(Origin::Record(None));
        }
        if self.kept_bytes > MOST_BYTES {
            self.source.producer.flush().await?;
            self.kept_bytes = 0;
        }
        self.kept_bytes += size_of_record(record);
        Ok(Origin::Record(Some(Arc::new(record.clone()))))
    }

    /// Gives the error that this record alone may be blamed for.
    async fn send(&mut self, record: Record, origin: &Origin) -> Result<Option<Error>> {
        if let Err(error) = self.encoder.encode(record, &mut self.messages).await {
            return Ok(Some(error));
        }
        match self.encoder.is_batching() {
            // A batch holds other records, which would be lost with it.
            true => self.send_messages(&Origin::Batch).await.map(|()| None),
            false => Ok(self.send_messages(origin).await.err()),
        }
    }

    async fn send_messages(&mut self, origin: &Origin) -> Result<()> {
        let Source { job, producer, .. } = self.source;
        for message in self.messages.drain() {
            if message.topic != self.topic {
                check_topic_name(&message.topic)?;
                if let Some(creation) = &self.creation
                    && self.created.insert(message.topic.to_string())
                {
                    let (admin, shape) = (
                        Admin::new(&job.client(Client::Admin)?)?,
                        creation.shape_of(&message.topic)?,
                    );
                    job.control
                        .persist(async || admin.ensure_topic(&message.topic, shape).await)
                        .await?;
                }
                job.note_topic(&message.topic);
                (*message.topic).clone_into(&mut self.topic);
            }
            producer.send(&message, origin.clone()).await?;
            job.counters.written.add(1);
        }
        Ok(())
    }
}
