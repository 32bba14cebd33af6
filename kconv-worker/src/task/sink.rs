//! A sink task's loop: read, decode, put, and commit the offsets that the task has flushed.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use kconv::{Decoder, Error, ErrorKind, Result};
use kconv_kafka::settings::Client;
use kconv_kafka::{Consumed, Consumer, Positions};

use super::bad_records::{BadRecords, Step};
use super::job::Job;
use super::memory::{MOST_BYTES, size_of_record};
use super::subscription::Subscription;
use crate::config::topics::Selection;
use crate::sink::Rejections;
use crate::{SinkBatch, SinkConnector, SinkTask};

/// How soon an idle task hears of an order.
const POLL_WAIT: Duration = Duration::from_millis(100);

struct Sink<'a> {
    job: &'a Job<'a>,
    consumer: &'a Consumer,
    task: Box<dyn SinkTask>,
    decoder: Decoder,
    bad_records: BadRecords<'a>,
    /// The batches of which the task may still reject a record, oldest first.
    open: VecDeque<Delivered<'a>>,
    /// What the task has taken and Kafka has not been told of.
    uncommitted: Positions,
    /// Whether every message that was polled has been put or skipped.
    has_taken_all: bool,
    /// After a failed put or flush nothing is known about what the task holds.
    is_broken: bool,
}

/// The messages of a batch that was put.
struct Delivered<'a> {
    messages: Vec<Consumed<'a>>,
    bytes: usize,
    /// For each record, the index of its message.
    origins: Vec<usize>,
    rejections: Rejections,
}

/// The records of as many of the first messages as fit into a batch.
#[derive(Default)]
struct Decoded {
    records: Vec<kconv::Record>,
    /// For each record, the index of its message.
    origins: Vec<usize>,
    /// How many messages were dealt with.
    count: usize,
}

pub(super) fn run(job: &Job<'_>, connector: &dyn SinkConnector) -> Result<()> {
    let Job {
        definition,
        control,
        ..
    } = job;
    let mut consumer = Consumer::new(&job.client(Client::Consumer)?)?;
    let batch_size = consumer.max_poll_records();
    let subscription = Subscription::new(Selection::new(&definition.settings)?, &consumer);
    consumer.keep_alive(control.is_wanted())?;
    let decoder = Decoder::with_plugins(definition.params(), &definition.plugins)?;
    let starting = control.unless_stopped(async {
        let bad_records = BadRecords::open(job).await?;
        Ok::<_, Error>((
            bad_records,
            control
                .persist(async || connector.start(&job.context()).await)
                .await?,
        ))
    });
    let Some((bad_records, task)) = control.block_on(starting).transpose()? else {
        return Ok(());
    };
    job.report_running();

    let mut sink = Sink {
        job,
        consumer: &consumer,
        task,
        decoder,
        bad_records,
        open: VecDeque::new(),
        uncommitted: Positions::default(),
        has_taken_all: true,
        is_broken: false,
    };
    let worked = sink.work(subscription, batch_size);
    // Also the dead letter of a record that has ended the task is to be delivered.
    let settled = sink.wait(sink.bad_records.settle());
    let committed = if sink.is_broken {
        Ok(())
    } else {
        sink.commit()
    };
    let stopped = control.block_on(control.unless_abandoned(sink.task.stop()));
    worked.and(settled).and(committed).and(stopped)
}

impl<'a> Sink<'a> {
    fn work(&mut self, mut subscription: Subscription, batch_size: usize) -> Result<()> {
        let (consumer, control) = (self.consumer, self.job.control);
        let interval = self.job.host.config.flush_interval();
        let mut last_commit = Instant::now();
        while !control.is_stopping() {
            subscription.refresh(consumer)?;
            let messages = consumer.poll(batch_size, POLL_WAIT)?;
            match messages.is_empty() {
                true if !self.open.is_empty() => self.flush()?,
                true => {}
                false => self.deliver(messages)?,
            }
            let is_revoking = consumer.revoking().is_some();
            if is_revoking || last_commit.elapsed() >= interval {
                self.commit()?;
                last_commit = Instant::now();
            }
            if is_revoking {
                // What could not be committed belongs to the partitions' next owner now.
                self.uncommitted.clear();
            }
            consumer.set_paused(control.is_paused())?;
            consumer.rebalance()?;
            self.bad_records.check()?;
        }
        Ok(())
    }

    /// The records before one that ends the task are still delivered.
    fn deliver(&mut self, mut messages: Vec<Consumed<'a>>) -> Result<()> {
        let Job {
            control, counters, ..
        } = self.job;
        for run in messages.chunk_by(|one, next| one.has_topic_of(next)) {
            self.job.note_topic(run[0].topic());
        }
        self.has_taken_all = false;
        while !messages.is_empty() {
            let mut decoded = Decoded::default();
            let decoding =
                control.block_on(control.unless_stopped(self.decode(&messages, &mut decoded)));
            counters.read.add(decoded.count);
            let rest = messages.split_off(decoded.count);
            self.put(std::mem::replace(&mut messages, rest), decoded)?;
            let Some(()) = decoding.transpose()? else {
                return Ok(());
            };
        }
        self.has_taken_all = true;
        Ok(())
    }

    async fn decode(&self, messages: &[Consumed<'_>], decoded: &mut Decoded) -> Result<()> {
        let mut bytes = 0;
        decoded.records.reserve(messages.len());
        for (index, message) in messages.iter().enumerate() {
            let (message, readable) = message.read();
            let outcome = match readable {
                Ok(()) => self.decoder.decode(&message, &mut decoded.records).await,
                unreadable => unreadable,
            };
            if let Err(error) = outcome {
                self.bad_records
                    .handle(error, &message, Step::Consume)
                    .await?;
            }
            bytes += decoded.records[decoded.origins.len()..]
                .iter()
                .map(size_of_record)
                .sum::<usize>();
            decoded.origins.resize(decoded.records.len(), index);
            decoded.count += 1;
            if bytes >= MOST_BYTES {
                break;
            }
        }
        Ok(())
    }

    fn put(&mut self, messages: Vec<Consumed<'a>>, decoded: Decoded) -> Result<()> {
        let batch = SinkBatch::new(decoded.records);
        if !batch.records().is_empty() {
            self.call(async |task| {
                batch.rejections.clear();
                task.put(&batch).await
            })?;
        }
        let ends_task = batch
            .rejections()
            .iter()
            .any(|(_, it)| !self.bad_records.tolerates(it));
        let rejections = batch.rejections.clone();
        drop(batch);
        let bytes = messages.iter().map(Consumed::size).sum();
        self.open.push_back(Delivered {
            messages,
            bytes,
            origins: decoded.origins,
            rejections,
        });
        self.close_batches()?;
        let must_close =
            ends_task || self.open.iter().map(|it| it.bytes).sum::<usize>() > MOST_BYTES;
        if must_close { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.call(async |task| task.flush().await)?;
        self.close_batches()
    }

    /// No offset passes a rejected record that ends the task.
    fn close_batches(&mut self) -> Result<()> {
        while let Some(batch) = self.open.pop_front_if(|it| it.rejections.is_complete()) {
            self.close(&batch).inspect_err(|_| {
                self.open.clear();
                self.has_taken_all = false;
            })?;
        }
        Ok(())
    }

    fn close(
        &mut self,
        Delivered {
            messages,
            origins,
            rejections,
            ..
        }: &Delivered<'_>,
    ) -> Result<()> {
        let (rejections, mut previous) = (rejections.list(), None);
        self.job
            .counters
            .written
            .add(origins.len().saturating_sub(rejections.len()));
        for (record, error) in rejections {
            let unknown = || {
                Error::config(format!(
                    "the task rejected record {record} of a batch of {}",
                    origins.len()
                ))
            };
            let index = *origins.get(record).ok_or_else(unknown)?;
            // The records of one message share its dead letter.
            if previous.replace(index) != Some(index) || error.kind() != ErrorKind::Data {
                let consumed = &messages[index];
                let (message, _) = consumed.read();
                let error = error.context(format!("the sink rejected the message at {consumed}"));
                let handled = self.wait(self.bad_records.handle(error, &message, Step::Put));
                handled.inspect_err(|_| self.uncommitted.pass(&messages[..index]))?;
            }
        }
        self.uncommitted.pass(messages);
        Ok(())
    }

    /// Also what comes before a record that the flush has rejected is committed.
    fn commit(&mut self) -> Result<()> {
        let has_records = !self.uncommitted.is_empty() || !self.open.is_empty();
        let flushed = if has_records { self.flush() } else { Ok(()) };
        if self.has_taken_all && self.open.is_empty() {
            self.consumer.pass_all(&mut self.uncommitted);
        }
        match self.is_broken || self.uncommitted.is_empty() {
            true => flushed,
            false => flushed.and(self.commit_flushed()),
        }
    }

    /// A commit that Kafka cannot take now is made up for by the next.
    fn commit_flushed(&mut self) -> Result<()> {
        let Job {
            control, counters, ..
        } = self.job;
        self.wait(self.bad_records.settle())?;
        match self.consumer.commit(&self.uncommitted) {
            Ok(()) => {
                self.uncommitted.clear();
                counters.commits.add(1);
            }
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                tracing::warn!("{}: {error}", control.label);
                counters.failed_commits.add(1);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn call(&mut self, mut call: impl AsyncFnMut(&mut dyn SinkTask) -> Result<()>) -> Result<()> {
        let (control, task) = (self.job.control, &mut *self.task);
        let calling = control.persist(async || call(task).await);
        control
            .block_on(control.unless_abandoned(calling))
            .inspect_err(|_| self.is_broken = true)
    }

    fn wait(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        self.job
            .control
            .block_on(self.job.control.unless_abandoned(work))
    }
}
