//! Writing messages, and blocking while the queue is full.

use std::fmt;

use kconv::{Message, Params, Result};

use crate::settings::Client;
use crate::{Producer, Refusal, SendRules};

/// Unlike a task, a command gives up in the end, after as long as Java's producer does.
const DEFAULTS: &[(&str, &str)] = &[("message.timeout.ms", "120000")];

/// A [`Producer`] for a program that has no runtime. It gives up on a message after two minutes,
/// unless `delivery.timeout.ms` says otherwise, and expands placeholders in its settings.
///
/// Each message goes with an origin `T`, which comes back if the broker refuses it. Dropping the
/// writer discards what is still queued, so [`flush`](Self::flush) first.
pub struct TopicWriter<T: Send + 'static = ()> {
    producer: Producer<T>,
}

impl TopicWriter {
    /// Connects with a producer's settings, Java's or librdkafka's. A refused message ends all sending.
    pub fn open(params: &Params) -> Result<Self> {
        Self::with_rules(params, SendRules::default())
    }

    /// [`send_from`](Self::send_from), with no origin.
    pub fn send(&self, message: &Message<'_>) -> Result<()> {
        self.send_from(message, ())
    }
}

impl<T: Send + 'static> TopicWriter<T> {
    /// [`open`](TopicWriter::open), with other rules for messages that cannot be written as they are.
    pub fn with_rules(params: &Params, rules: SendRules) -> Result<Self> {
        let producer = Producer::new(&producer_params(params)?, rules)?;
        Ok(Self { producer })
    }

    /// Queues a message. Only a data error is this message's fault.
    pub fn send_from(&self, message: &Message<'_>, origin: T) -> Result<()> {
        self.producer.check()?;
        self.producer.send_blocking(message, origin)
    }

    /// Waits until Kafka has acknowledged or refused all that was sent.
    pub fn flush(&self) -> Result<()> {
        pollster::block_on(self.producer.flush())
    }

    /// The messages that the broker has refused since the last call.
    pub fn take_refusals(&self) -> Vec<Refusal<T>> {
        let refusals = self.producer.take_refusals();
        refusals
            .iter()
            .for_each(|refusal| self.producer.pass(refusal.number));
        refusals
    }
}

/// The checked settings of a command's producer, with their placeholders expanded.
pub(crate) fn producer_params(params: &Params) -> Result<Params> {
    super::connect(params, DEFAULTS, Client::Producer).map(|(params, _)| params)
}

impl<T: Send + 'static> fmt::Debug for TopicWriter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TopicWriter").finish_non_exhaustive()
    }
}
