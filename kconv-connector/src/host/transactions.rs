//! Where a source's Kafka transactions end, and what is committed in each.

use std::cell::Cell;
use std::time::{Duration, Instant};

use kconv::{Message, Result, Settings};

use super::source::MOST_WAITING;
use super::{BOUNDARY, BOUNDARY_INTERVAL, SourceDriver, SourceHost};
use crate::{SourceBatch, SourceConnector, SourceOffsets, SourceRecord};

/// A commit costs several round trips. So under `poll` a transaction takes in
/// the batches that follow each other this closely...
const JOIN_WAIT: Duration = Duration::from_millis(5);
/// ...for up to this long.
const JOIN_LIMIT: Duration = Duration::from_millis(100);

/// A source's `transaction.boundary`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    Poll,
    Interval(Duration),
    Connector,
}

/// A source's transactional producer, which also sends its dead letters. The
/// first message begins a transaction.
pub trait TransactionHost: SourceHost {
    /// Commits all that was sent, and these offsets with it.
    async fn commit_transaction(&self, offsets: &SourceOffsets) -> Result<()>;

    async fn abort_transaction(&self) -> Result<()>;

    /// Waits while the task is paused, and gives false if it is to stop.
    async fn may_go_on(&self) -> bool;
}

/// Sends one source task's records in transactions.
///
/// A transaction never commits records that a restart from its offsets would
/// read again: it ends only at a *commit point*, which lies behind a record.
pub struct Transactions<H> {
    pub driver: SourceDriver<H>,
    boundary: Boundary,
    /// Whether a record without an offset or a mark is no commit point.
    resumes_exactly: bool,
    /// When the open transaction got its first record.
    opened: Cell<Option<Instant>>,
    last_sent: Cell<Instant>,
    /// False too once a send or a commit has failed or was cancelled.
    is_at_commit_point: Cell<bool>,
    is_commit_requested: Cell<bool>,
}

impl Boundary {
    /// `flush_interval` is the worker's `offset.flush.interval.ms`, and `timeout` the producer's
    /// `transaction.timeout.ms`.
    pub fn new(settings: &Settings, flush_interval: Duration, timeout: Duration) -> Self {
        // Both are a minute by default, and Kafka would abort a transaction of that length.
        let default = flush_interval.min(timeout / 2);
        let millis = settings.integer(&BOUNDARY_INTERVAL).map(i64::unsigned_abs);
        match settings.choice(&BOUNDARY) {
            "interval" => Self::Interval(millis.map_or(default, Duration::from_millis)),
            "connector" => Self::Connector,
            _ => Self::Poll,
        }
    }
}

impl<H: TransactionHost> Transactions<H> {
    pub fn new(
        mut driver: SourceDriver<H>,
        connector: &dyn SourceConnector,
        boundary: Boundary,
    ) -> Self {
        driver.is_transactional = true;
        Self {
            driver,
            boundary,
            resumes_exactly: connector.supports_exactly_once(),
            opened: Cell::new(None),
            last_sent: Cell::new(Instant::now()),
            is_at_commit_point: Cell::new(true),
            is_commit_requested: Cell::new(false),
        }
    }

    /// Sends what a poll gave, and commits wherever in it that is due. It
    /// empties `batch`, also if it stops half-way.
    pub async fn send(&self, batch: &mut SourceBatch) -> Result<()> {
        let counters = self.driver.handle.counters();
        counters.read.add(batch.count_contents());
        let (mut records, mut messages) = (batch.records.drain(..), batch.messages.drain());
        while let Some(count) = self.next_commit(records.as_slice()) {
            let part = records.by_ref().take(count);
            self.send_part(part, &mut messages).await?;
            self.commit().await?;
            // A busy task may be at a commit point only inside its batches.
            if !self.driver.host.may_go_on().await {
                return Ok(());
            }
        }
        self.send_part(records, &mut messages).await
    }

    /// Makes the next commit point due.
    pub fn request_commit(&self) {
        self.is_commit_requested.set(true);
    }

    pub fn is_at_commit_point(&self) -> bool {
        self.is_at_commit_point.get()
    }

    /// How long a transaction has been open, if one is.
    pub fn age(&self) -> Option<Duration> {
        self.opened.get().map(|opened| opened.elapsed())
    }

    /// How soon the open transaction is to be committed if no record comes.
    /// `None` if there is none, or it waits for its commit point.
    pub fn time_to_commit(&self) -> Option<Duration> {
        let age = self.age().filter(|_| self.is_at_commit_point())?;
        let left = self.time_left(age);
        Some(match self.boundary {
            Boundary::Poll => left.min(JOIN_WAIT.saturating_sub(self.last_sent.get().elapsed())),
            _ => left,
        })
    }

    /// The one place where records count as sent for good: it commits them with
    /// their offsets, and only then does the task hear of either. It does
    /// nothing unless an open transaction is at a commit point.
    pub async fn commit(&self) -> Result<()> {
        if self.opened.get().is_none() || !self.is_at_commit_point.replace(false) {
            return Ok(());
        }
        let driver = &self.driver;
        // The offsets go last, since an open transaction holds up all readers
        // of their topic.
        driver.flush().await?;
        let offsets = driver.offsets_to_store();
        driver.host.commit_transaction(&offsets).await?;
        driver.collect_deliveries();
        driver.mark_stored(offsets);
        driver.handle.counters().transactions.add(1);
        self.opened.set(None);
        self.is_at_commit_point.set(true);
        self.is_commit_requested.set(false);
        Ok(())
    }

    /// After a stop or a failure, commits the open transaction if it is at a
    /// commit point, and else aborts it.
    pub async fn finish(&self) -> Result<()> {
        let committed = self.commit().await;
        match self.opened.take() {
            Some(_) => committed.and(self.abort().await),
            None => committed,
        }
    }

    /// The dead letter of a record that has ended the task is kept even so.
    async fn abort(&self) -> Result<()> {
        let (host, counters) = (&self.driver.host, self.driver.handle.counters());
        counters.aborted_transactions.add(1);
        let Some(letter) = self.driver.bad_records.last_letter.take() else {
            return host.abort_transaction().await;
        };
        // A producer that discards messages takes no others.
        let flushed = host.flush().await;
        flushed.and(host.abort_transaction().await)?;
        host.send_dead_letter(letter).await?;
        host.commit_transaction(&SourceOffsets::new()).await?;
        counters.transactions.add(1);
        Ok(())
    }

    /// How many of these records are to be sent before the next commit, if one
    /// falls among them.
    fn next_commit(&self, records: &[SourceRecord]) -> Option<usize> {
        let is_point = |record| self.is_commit_point(record);
        if self.boundary == Boundary::Connector {
            return records.iter().position(is_point).map(|index| index + 1);
        }
        let count = match records.iter().rposition(is_point) {
            Some(index) => index + 1,
            None => self.time_to_commit().map(|_| 0)?,
        };
        // The next commit point may be a million records away.
        let would_wait = self.boundary == Boundary::Poll && count < records.len();
        let is_due = self.time_left(self.age().unwrap_or_default()).is_zero();
        (is_due || would_wait).then_some(count)
    }

    fn time_left(&self, age: Duration) -> Duration {
        if self.driver.handle.take_commit_request() {
            self.request_commit();
        }
        // Deliveries are kept until their commit, so a long interval would
        // gather them without bound.
        let holds_too_much = self.driver.undelivered.borrow().len() > MOST_WAITING;
        match self.boundary {
            _ if self.is_commit_requested.get() || holds_too_much => Duration::ZERO,
            Boundary::Poll => JOIN_LIMIT.saturating_sub(age),
            Boundary::Interval(interval) => interval.saturating_sub(age),
            Boundary::Connector => Duration::ZERO,
        }
    }

    fn is_commit_point(&self, record: &SourceRecord) -> bool {
        record.ends_transaction
            || self.boundary != Boundary::Connector
                && (record.position.is_some() || !self.resumes_exactly)
    }

    async fn send_part<'a>(
        &self,
        records: impl ExactSizeIterator<Item = SourceRecord>,
        messages: &mut impl Iterator<Item = Message<'a>>,
    ) -> Result<()> {
        if records.len() == 0 {
            return Ok(());
        }
        self.opened.update(|it| it.or(Some(Instant::now())));
        // Whether there is a commit point on either side of the latest record.
        let (mut before, mut behind) = (false, self.is_at_commit_point.replace(false));
        let records = records.inspect(|record| {
            (before, behind) = (behind, self.is_commit_point(record));
        });
        let sent = self.driver.send_part(records, messages).await;
        self.is_at_commit_point.set(match sent {
            Ok(()) => behind,
            // Of the record that has failed only its dead letter was sent. An
            // encoder that batches may have sent records without their offsets.
            Err(_) => before && !self.driver.is_batching,
        });
        self.last_sent.set(Instant::now());
        sent
    }
}

#[cfg(test)]
mod tests {
    use kconv::Params;

    use super::*;

    #[test]
    fn the_default_interval_is_at_most_half_of_the_timeout() {
        let interval = |millis: &str, flush_seconds| {
            let params = Params::new()
                .with(BOUNDARY.name(), "interval")
                .with(BOUNDARY_INTERVAL.name(), millis);
            let settings = Settings::read(&params, &[BOUNDARY, BOUNDARY_INTERVAL]).unwrap();
            let [flush, timeout] = [flush_seconds, 60].map(Duration::from_secs);
            Boundary::new(&settings, flush, timeout)
        };
        assert_eq!(
            [interval("", 60), interval("", 10), interval("45000", 10)],
            [30, 10, 45].map(|seconds| Boundary::Interval(Duration::from_secs(seconds)))
        );
    }
}
