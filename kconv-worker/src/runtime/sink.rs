//! A sink task's loop: read, decode, put, and commit the offsets that the task has flushed.

use std::time::{Duration, Instant};

use kconv::{Decoder, Error, ErrorKind, Result};
use rdkafka::Message as _;
use rdkafka::message::BorrowedMessage;

use super::bad_records::{BadRecords, Step};
use super::job::Job;
use super::subscription::Subscription;
use crate::client::{self, Client, Member, Positions};
use crate::conversions::{place, salvage};
use crate::topics::Selection;
use crate::{SinkBatch, SinkConnector, SinkTask};

/// How soon an idle task hears of an order.
const POLL_WAIT: Duration = Duration::from_millis(100);

struct Sink<'a> {
    job: &'a Job<'a>,
    member: &'a Member,
    task: Box<dyn SinkTask>,
    decoder: Decoder,
    bad_records: BadRecords<'a>,
    /// What the task has taken and Kafka has not been told of.
    uncommitted: Positions,
    /// After a failed put or flush nothing is known about what the task holds.
    is_broken: bool,
}

/// The records of the first messages of a batch.
#[derive(Default)]
struct Decoded {
    records: Vec<kconv::Record>,
    /// For each record, the index of its message.
    origins: Vec<usize>,
    /// How many messages were dealt with.
    count: usize,
}

pub(super) fn run(job: &Job<'_>, connector: &dyn SinkConnector) -> Result<()> {
    let Job { definition, control, .. } = job;
    let params = client::task_params(definition, Client::Consumer, job.task)?;
    let batch_size = client::batch_size(&params)?;
    let config = client::translate(&params, Client::Consumer)?;
    let subscription = Subscription::new(Selection::new(&definition.settings)?, &config);
    let member = Member::new(&config)?;
    let decoder = Decoder::with_plugins(definition.params(), &definition.plugins)?;
    let starting = control.unless_stopped(async {
        let bad_records = BadRecords::open(job).await?;
        Ok::<_, Error>((
            bad_records,
            control.persist(async || connector.start(&job.context()).await).await?,
        ))
    });
    let Some((bad_records, task)) = control.block_on(starting).transpose()? else { return Ok(()) };
    job.report_running();

    let mut sink = Sink {
        job,
        member: &member,
        task,
        decoder,
        bad_records,
        uncommitted: Positions::default(),
        is_broken: false,
    };
    let worked = sink.work(subscription, batch_size);
    // Also the dead letter of a record that has ended the task is to be delivered.
    let settled = sink.wait(sink.bad_records.settle());
    let committed = if sink.is_broken { Ok(()) } else { sink.commit() };
    let stopped = control.block_on(control.unless_abandoned(sink.task.stop()));
    worked.and(settled).and(committed).and(stopped)
}

impl Sink<'_> {
    fn work(&mut self, mut subscription: Subscription, batch_size: usize) -> Result<()> {
        let (member, control) = (self.member, self.job.control);
        let interval = self.job.host.config.flush_interval();
        let mut last_commit = Instant::now();
        while !control.is_stopping() {
            subscription.refresh(member)?;
            let messages = member.poll(batch_size, POLL_WAIT)?;
            if !messages.is_empty() {
                self.deliver(&messages)?;
            }
            let is_revoking = member.is_revoking();
            if is_revoking || last_commit.elapsed() >= interval {
                self.commit()?;
                last_commit = Instant::now();
            }
            if is_revoking {
                // What could not be committed belongs to the partitions' next owner now.
                self.uncommitted.clear();
            }
            member.set_paused(control.is_paused())?;
            member.rebalance()?;
            self.bad_records.check()?;
        }
        Ok(())
    }

    /// The records before one that ends the task are still delivered.
    fn deliver(&mut self, messages: &[BorrowedMessage<'_>]) -> Result<()> {
        let Job { control, counters, .. } = self.job;
        for run in messages.chunk_by(|one, next| one.topic_ptr() == next.topic_ptr()) {
            self.job.note_topic(run[0].topic());
        }
        let mut decoded = Decoded::default();
        let decoding =
            control.block_on(control.unless_stopped(self.decode(messages, &mut decoded)));
        let Decoded { records, origins, count } = decoded;
        counters.read.add(count);

        let batch = SinkBatch::new(records);
        if !batch.records().is_empty() {
            self.call(async |task| {
                batch.forget_rejections();
                task.put(&batch).await
            })?;
        }
        let rejections = batch.rejections();
        counters.written.add(batch.records().len().saturating_sub(rejections.len()));
        let mut previous = None;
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
                let (message, _) = salvage(&messages[index]);
                let error = error.context(format!("the sink rejected {}", place(&message)));
                let handled = self.wait(self.bad_records.handle(error, &message, Step::Put));
                handled.inspect_err(|_| self.uncommitted.pass(&messages[..index]))?;
            }
        }
        self.uncommitted.pass(&messages[..count]);
        decoding.unwrap_or(Ok(()))
    }

    async fn decode(&self, messages: &[BorrowedMessage<'_>], decoded: &mut Decoded) -> Result<()> {
        decoded.records.reserve(messages.len());
        for (index, consumed) in messages.iter().enumerate() {
            let (message, readable) = salvage(consumed);
            let outcome = match readable {
                Ok(()) => self.decoder.decode(&message, &mut decoded.records).await,
                unreadable => unreadable,
            };
            if let Err(error) = outcome {
                self.bad_records.handle(error, &message, Step::Consume).await?;
            }
            decoded.origins.resize(decoded.records.len(), index);
            decoded.count += 1;
        }
        Ok(())
    }

    /// A commit that Kafka cannot take now is made up for by the next.
    fn commit(&mut self) -> Result<()> {
        let Job { control, counters, .. } = self.job;
        if self.uncommitted.is_empty() {
            return Ok(());
        }
        self.call(async |task| task.flush().await)?;
        self.wait(self.bad_records.settle())?;
        match self.member.commit(&self.uncommitted) {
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
        control.block_on(control.unless_abandoned(calling)).inspect_err(|_| self.is_broken = true)
    }

    fn wait(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        self.job.control.block_on(self.job.control.unless_abandoned(work))
    }
}
