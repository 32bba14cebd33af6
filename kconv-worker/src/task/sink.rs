//! A sink task's loop: read, put, commit the offsets that the task has made
//! durable, and rebalance.
//!
//! What happens to each message is in [`SinkDriver`], which the test bench
//! shares. This file says when each step is taken. The consumer's calls block,
//! so the loop is not `async`.

use std::time::{Duration, Instant};

use kconv::{Error, ErrorKind, Result};
use kconv_connector::host::{SinkDriver, TaskHost as _};
use kconv_kafka::settings::Client;
use kconv_kafka::{Consumer, Positions};

use super::clients::Clients;
use super::job::{End, Job};
use super::subscription::Subscription;
use crate::{SinkCommit, SinkConnector, TopicPartition, TopicSelection};

/// A task is idle once no message has come for so long.
const POLL_WAIT: Duration = Duration::from_millis(100);
/// How often an idle task is called.
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// How long a transactional task's records stay hidden from readers.
const TRANSACTION_INTERVAL: Duration = Duration::from_millis(100);

struct Sink<'a> {
    job: &'a Job<'a>,
    consumer: &'a Consumer,
    driver: SinkDriver<Clients<'a, &'a Consumer>>,
}

pub(super) fn run(job: &Job<'_>, connector: &dyn SinkConnector) -> Result<End> {
    let (control, settings) = (job.control, &job.definition.settings);
    let mut consumer = Consumer::new(&job.client(Client::Consumer)?)?;
    // A thread of its own keeps the place in the group, since a task may block
    // this one in `put` or `flush` for any time.
    consumer.keep_alive(control.is_wanted())?;
    let _following = job.meters.follow_lag(&job.definition, consumer.lag_meter());
    let subscription = Subscription::new(TopicSelection::new(settings)?, &consumer);
    let starting = job.start(async {
        let clients = Clients::open(job, &consumer).await?;
        SinkDriver::start(connector, settings, job.handle(), clients).await
    });
    let Some(driver) = control.block_on(starting)? else {
        return Ok(End::Stopped);
    };

    let mut sink = Sink {
        job,
        consumer: &consumer,
        driver,
    };
    let worked = sink.work(subscription);
    // The dead letter of a record that has ended the task is to be delivered too.
    let flushed = control.wait_for(sink.driver.host.flush_dead_letters());
    let committed = sink.commit(true);
    let stopped = control.wait_for(sink.driver.stop());
    End::of(
        worked.and(flushed).and(committed).and(stopped),
        &sink.driver.handle,
    )
}

impl Sink<'_> {
    fn work(&mut self, mut subscription: Subscription) -> Result<()> {
        let (consumer, control) = (self.consumer, self.job.control);
        let interval = match self.driver.is_transactional() {
            true => TRANSACTION_INTERVAL,
            false => self.job.host.config.flush_interval(),
        };
        let (mut last_commit, mut is_idle) = (Instant::now(), false);
        while !control.is_stopping() {
            subscription.refresh(consumer)?;
            // An idle task has waited already.
            let wait = if is_idle { Duration::ZERO } else { POLL_WAIT };
            let messages = consumer.poll(consumer.max_poll_records(), wait)?;
            is_idle = messages.is_empty();
            match is_idle {
                true => control.wait_for(self.driver.idle())?,
                false => control.wait_for(self.job.meters.batch(self.driver.deliver(messages)))?,
            }
            self.driver.check()?;

            // The group waits for this member, so it can still commit.
            let revoking = consumer.revoking();
            let is_requested = self.driver.handle.take_commit_request();
            if revoking.is_some() || is_requested || last_commit.elapsed() >= interval {
                self.commit(revoking.is_some())?;
                last_commit = Instant::now();
            }
            if let Some(lost) = revoking {
                control.wait_for(self.driver.revoke(partitions(lost)))?;
            }
            if let Some(added) = consumer.assigning() {
                control.wait_for(self.driver.assign(partitions(added)))?;
            }

            // Any of the calls above may have asked to read elsewhere.
            for (TopicPartition { topic, partition }, offset) in self.driver.take_seeks() {
                let seeking = async || consumer.seek(&topic, partition, offset);
                control.wait_for(control.retry(seeking))?;
            }
            let is_paused = control.is_paused();
            consumer.set_paused(is_paused)?;
            // Last, so that the task has flushed what it loses, and has chosen
            // where it starts what it gets.
            consumer.rebalance()?;
            self.driver.host.check_dead_letters()?;

            if is_idle {
                let time_to_commit = interval.saturating_sub(last_commit.elapsed());
                self.wait_for_work(time_to_commit.clamp(POLL_WAIT, IDLE_INTERVAL), is_paused);
            }
        }
        Ok(())
    }

    /// Unlike the consumer's own waiting, this ends at an order too.
    fn wait_for_work(&self, longest: Duration, is_paused: bool) {
        let control = self.job.control;
        control.block_on(async {
            tokio::select! {
                () = self.consumer.until_ready() => {}
                () = control.until_new_order(is_paused) => {}
                () = tokio::time::sleep(longest) => {}
            }
        });
    }

    /// If `is_last`, the task flushes all that it has. What comes before a
    /// record that it rejects then is still committed.
    fn commit(&mut self, is_last: bool) -> Result<()> {
        let (control, started) = (self.job.control, Instant::now());
        let commits = self.job.counters.commits.get();
        let prepared = control.wait_for(self.driver.prepare_commit(is_last));
        let offsets = self.durable_offsets();
        if offsets.is_empty() {
            return prepared;
        }
        // No offset may pass a dead letter that Kafka has not acknowledged.
        let flushed = control.wait_for(self.driver.host.flush_dead_letters());
        let committed = flushed.and_then(|()| match self.driver.is_transactional() {
            true => self.commit_in_transaction(&offsets),
            false => self.commit_with_consumer(&offsets),
        });
        if self.job.counters.commits.get() > commits {
            self.job.meters.note_commit(started);
        }
        prepared.and(committed)
    }

    fn commit_with_consumer(&mut self, offsets: &Positions) -> Result<()> {
        match self.consumer.commit(offsets) {
            Ok(()) => self.driver.mark_committed(),
            Err(error) => self.tolerate_outage(error)?,
        }
        Ok(())
    }

    /// No later commit can make up for this one, since the records go with it.
    fn commit_in_transaction(&mut self, offsets: &Positions) -> Result<()> {
        let for_client = self.consumer.member_offsets(offsets).inspect_err(|_| {
            // Another member may have read the same records by now.
            self.driver.handle.context().restart_on_failure();
            self.driver.give_up();
        })?;
        let named = offsets
            .iter()
            .map(|(topic, it, next)| (TopicPartition::new(topic, it), next));
        let commit = SinkCommit::new(named.collect(), for_client);
        (self.job.control).wait_for(self.driver.commit_transaction(&commit))?;
        self.consumer.mark_committed(offsets);
        self.driver.mark_committed();
        Ok(())
    }

    fn durable_offsets(&self) -> Positions {
        let (mut durable, mut read) = (Positions::default(), Positions::default());
        for (TopicPartition { topic, partition }, next) in self.driver.durable() {
            durable.set(&topic, partition, next);
        }
        // The consumer's own position also lies past the ends of transactions.
        self.consumer.pass_all(&mut read);
        for (topic, partition, next) in read.iter() {
            if self
                .driver
                .is_caught_up(&TopicPartition::new(topic, partition))
            {
                durable.set(topic, partition, next);
            }
        }
        durable
    }

    /// A commit that Kafka cannot take now is made up for by the next.
    fn tolerate_outage(&self, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::Unavailable {
            return Err(error);
        }
        tracing::warn!("{}: {error}", self.job.control.label);
        self.job.counters.failed_commits.add(1);
        Ok(())
    }
}

fn partitions(of_consumer: Vec<(String, i32)>) -> Vec<TopicPartition> {
    let named = |(topic, partition)| TopicPartition { topic, partition };
    of_consumer.into_iter().map(named).collect()
}
