//! The thread that reads a log's topic.

use std::time::Duration;

use kconv::{ErrorKind, Result};
use rdkafka::Message;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::BorrowedMessage;
use tokio::sync::watch;

use super::{BATCH, Ends, LogState, raw};
use crate::conversions::without_headers;
use crate::errors::{Health, cannot_read, kafka_error};
use crate::native::LoggedIn;

/// A transaction's marker moves the position without ending a poll.
const POLL_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Follower<C> {
    pub(super) consumer: LoggedIn<BaseConsumer<Health>>,
    pub(super) topic: String,
    pub(super) contents: watch::Sender<C>,
    pub(super) reached: watch::Sender<Result<Ends>>,
    /// Compaction may have taken the last records before these. They lie before any open transaction,
    /// since that is where the consumer finds a partition's end.
    pub(super) first_ends: Ends,
}

impl<C: LogState> Follower<C> {
    pub(super) fn run(self) {
        let mut reached = vec![0; self.first_ends.len()];
        while !self.contents.is_closed() {
            let read = self
                .read_batch(&mut reached)
                .map_err(|error| cannot_read(error, &self.topic));
            let has_failed = read.is_err();
            self.reached
                .send_modify(|known| *known = read.map(|()| reached.clone()));
            if has_failed {
                return;
            }
        }
    }

    fn read_batch(&self, reached: &mut Ends) -> Result<()> {
        let mut advance = |partition: i32, to: i64| {
            reached
                .get_mut(partition as usize)
                .into_iter()
                .for_each(|at| *at = to.max(*at));
        };
        let waits = [POLL_WAIT].into_iter().chain([Duration::ZERO; BATCH]);
        for polled in waits.map_while(|wait| self.consumer.poll(wait)) {
            match polled {
                Ok(message) => self.apply(&message)?,
                // A partition that has no record left gives no position.
                Err(KafkaError::PartitionEOF(partition)) => {
                    advance(
                        partition,
                        self.first_ends.get(partition as usize).map_or(0, |it| *it),
                    );
                }
                Err(error) => match kafka_error(&error) {
                    error if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Io) => {
                        return Err(error);
                    }
                    // `Health` has logged it, and librdkafka tries again.
                    _ => {}
                },
            }
        }
        // The position also passes transactions' markers, which no poll gives.
        for at in self
            .consumer
            .position()
            .map_err(|error| kafka_error(&error))?
            .elements()
        {
            advance(at.partition(), raw(at.offset()));
        }
        self.consumer.context().check()
    }

    fn apply(&self, message: &BorrowedMessage<'_>) -> Result<()> {
        let mut applied = Ok(());
        self.contents
            .send_modify(|contents| applied = contents.apply(&without_headers(message)));
        match applied {
            Err(error) if error.kind() == ErrorKind::Data => {
                let (topic, partition) = (&self.topic, message.partition());
                tracing::warn!(
                    "{topic}/{partition}@{} is skipped: {error}",
                    message.offset()
                );
                Ok(())
            }
            other => other,
        }
    }
}
