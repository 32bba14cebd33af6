//! A source task's loop: poll, encode, send, and store the offsets that Kafka has acknowledged.

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::Duration;

use kconv::{
    Encoder, Error, ErrorKind, Format, Limits, MessageBuffer, Params, Record, Result, Side,
};
use tokio::time::{sleep, timeout};

use super::bad_records::{BadRecords, Step};
use super::job::Job;
use super::progress::{Counts, Progress};
use crate::client::{Client, Producer, admin};
use crate::settings::TOPIC_CREATION;
use crate::topics::{self, Creation};
use crate::{SourceConnector, SourceRecord, SourceTask};

/// The pause after an empty poll, and the least between two stores.
const BREATH: Duration = Duration::from_millis(10);
/// Records that transforms drop fill no producer's queue, so their offsets need a bound of their own.
const MOST_WAITING: usize = 100_000;

/// What the sending and the storing share. Both run on one thread.
struct Source<'a> {
    job: &'a Job<'a>,
    producer: Producer,
    bad_records: BadRecords<'a>,
    progress: RefCell<Progress>,
}

struct Sender<'a> {
    source: &'a Source<'a>,
    encoder: Encoder,
    /// Writes a bad record into JsonConverter's envelope.
    envelope: Encoder,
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
    let producer = Producer::new(&job.client(Client::Producer)?)?;
    let source = Source { job, producer, bad_records: bad_records?, progress: RefCell::default() };
    let mut sender = Sender::new(&source)?;
    let starting = control.persist(async || {
        let offsets = job.host.offsets.read(job.definition.name()).await?;
        connector.start(&job.context().with_offsets(offsets)).await
    });
    let Some(mut task) = control.unless_stopped(starting).await.transpose()? else { return Ok(()) };
    job.report_running();

    let working = control.unless_stopped(async {
        tokio::select! {
            failed = sender.pump(&mut *task) => failed,
            failed = source.keep_storing() => failed,
            failed = source.producer.watch() => failed,
        }
    });
    let worked = working.await.unwrap_or(Ok(()));
    let finished = control.unless_abandoned(source.finish(&mut *task)).await;
    worked.and(finished).and(control.unless_abandoned(task.stop()).await)
}

impl Source<'_> {
    fn counts(&self, count: fn(&Producer) -> usize) -> Counts {
        Counts {
            messages: count(&self.producer),
            dead_letters: self.bad_records.producer().map_or(0, count),
        }
    }

    fn advance(&self) {
        self.progress.borrow_mut().advance(self.counts(Producer::acknowledged));
    }

    async fn settle(&self) -> Result<()> {
        let (messages, dead_letters) =
            tokio::join!(self.producer.settle(), self.bad_records.settle());
        messages.and(dead_letters)
    }

    async fn keep_storing(&self) -> Result<()> {
        loop {
            sleep(self.job.host.config.flush_interval().max(BREATH)).await;
            self.store().await?;
            self.bad_records.check()?;
        }
    }

    /// An outage of the store only leaves the offsets for the next time.
    async fn store(&self) -> Result<()> {
        let Job { host, definition, counters, control, .. } = self.job;
        self.advance();
        let offsets = self.progress.borrow().unstored.clone();
        if offsets.is_empty() {
            return Ok(());
        }
        let changes =
            offsets.clone().into_iter().map(|(partition, offset)| (partition, Some(offset)));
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
                tracing::warn!("{} cannot store its offsets for now: {error}", control.label);
                counters.failed_commits.add(1);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn announce(&self, task: &mut dyn SourceTask) -> Result<()> {
        let stored = self.progress.borrow().unannounced.clone();
        if !stored.is_empty() {
            self.job.control.persist(async || task.committed(&stored).await).await?;
            let unannounced = &mut self.progress.borrow_mut().unannounced;
            unannounced.retain(|partition, offset| stored.get(partition) != Some(offset));
        }
        Ok(())
    }

    /// Half of the time to stop is left for storing what Kafka has acknowledged by then.
    async fn finish(&self, task: &mut dyn SourceTask) -> Result<()> {
        let config = &self.job.host.config;
        let patience = config.flush_timeout().min(config.shutdown_timeout() / 2);
        let settled = timeout(patience, self.settle()).await.unwrap_or_else(|_| {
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
    fn new(source: &'a Source<'a>) -> Result<Self> {
        let definition = &source.job.definition;
        let may_create = definition.worker.settings.boolean(&TOPIC_CREATION);
        Ok(Self {
            source,
            encoder: Encoder::with_plugins(definition.params(), &definition.plugins)?,
            envelope: Encoder::new(&envelope_params(source.job)?)?,
            messages: MessageBuffer::new(),
            creation: Creation::new(&definition.settings)?.filter(|_| may_create),
            created: HashSet::new(),
            topic: String::new(),
        })
    }

    async fn pump(&mut self, task: &mut dyn SourceTask) -> Result<()> {
        let Source { job: Job { control, counters, .. }, progress, .. } = self.source;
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
            source.progress.borrow_mut().wait_for(source.counts(Producer::sent), position)
        };
        // The message of a record that joins a batch is sent only when the batch closes.
        let mut batched = Vec::new();
        self.topic.clear();
        for SourceRecord { record, position, rejection } in records {
            let original = source.bad_records.producer().map(|_| record.clone());
            let (failure, step) = match rejection {
                Some(error) => (Some(error), Step::Poll),
                None => (self.send(record).await?, Step::Produce),
            };
            if let Some(error) = failure {
                let places = position
                    .iter()
                    .map(|(partition, offset)| format!("at {offset} of {partition}"));
                self.reject(places.fold(error, Error::context), original, step).await?;
            }
            match self.encoder.is_batching() {
                true => batched.extend(position),
                false => position.into_iter().for_each(wait_for),
            }
        }
        self.encoder.flush(&mut self.messages);
        self.send_messages().await?;
        batched.into_iter().for_each(wait_for);
        Ok(())
    }

    /// Gives the error that this record alone may be blamed for.
    async fn send(&mut self, record: Record) -> Result<Option<Error>> {
        if let Err(error) = self.encoder.encode(record, &mut self.messages).await {
            return Ok(Some(error));
        }
        let sent = self.send_messages().await;
        // A batch holds other records, which would be lost with it.
        if self.encoder.is_batching() { sent.map(|()| None) } else { Ok(sent.err()) }
    }

    async fn send_messages(&mut self) -> Result<()> {
        let Source { job, producer, .. } = self.source;
        for message in self.messages.drain() {
            if message.topic != self.topic {
                topics::check_name(&message.topic)?;
                if let Some(creation) = &self.creation
                    && self.created.insert(message.topic.to_string())
                {
                    let (admin, shape) =
                        (job.client(Client::Admin)?, creation.shape_of(&message.topic)?);
                    job.control
                        .persist(async || admin::ensure_topic(&admin, &message.topic, shape).await)
                        .await?;
                }
                job.note_topic(&message.topic);
                (*message.topic).clone_into(&mut self.topic);
            }
            producer.send(&message).await?;
            job.counters.written.add(1);
        }
        Ok(())
    }

    /// `record` is needed only for a dead letter.
    async fn reject(&mut self, error: Error, record: Option<Record>, step: Step) -> Result<()> {
        let (bad_records, mut letters) = (&self.source.bad_records, MessageBuffer::new());
        let has_letter = error.kind() == ErrorKind::Data && bad_records.producer().is_some();
        if let Some(record) = record.filter(|_| has_letter) {
            let wrapped = self.envelope.encode(record, &mut letters).await;
            wrapped.map_err(|unfit| unfit.context("cannot keep a bad record as a dead letter"))?;
        }
        let letter = letters.drain().next().unwrap_or_default();
        bad_records.handle(error, &letter, step).await
    }
}

/// JsonConverter as it loses least: with its envelope, and with nulls left alone.
fn envelope_params(job: &Job<'_>) -> Result<Params> {
    let limits = job.definition.plugins.read_settings(job.definition.params(), Limits::SETTINGS)?;
    let mut params = limits.params().clone();
    params.retain(|name| name.starts_with("limits."));
    for side in [Side::Key, Side::Value] {
        params = Format::Json.params(side).over(&params);
        params.insert(format!("{side}.converter.replace.null.with.default"), "false");
    }
    Ok(params)
}
