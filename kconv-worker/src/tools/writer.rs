use std::fmt;

use kconv::{Message, Params, Result};
use tokio::runtime::Runtime;

use crate::client::{Client, Producer};

/// Unlike a task, a command gives up in the end, after as long as Java's producer does.
const DEFAULTS: &[(&str, &str)] = &[("message.timeout.ms", "120000")];

/// Sends messages in order, and blocks while the queue is full.
pub struct TopicWriter {
    producer: Producer,
    runtime: Runtime,
}

impl TopicWriter {
    /// Connects with a producer's settings, Java's or librdkafka's.
    pub fn open(params: &Params) -> Result<Self> {
        let (config, _) = super::connect(params, DEFAULTS, Client::Producer)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        Ok(Self { producer: Producer::new(&config)?, runtime })
    }

    /// Queues a message. Only a data error is this message's fault.
    pub fn send(&self, message: &Message<'_>) -> Result<()> {
        self.producer.check()?;
        self.runtime.block_on(self.producer.send(message))
    }

    /// Waits until Kafka has acknowledged all that was sent.
    pub fn settle(&self) -> Result<()> {
        self.runtime.block_on(self.producer.settle())
    }
}

impl fmt::Debug for TopicWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TopicWriter").finish_non_exhaustive()
    }
}
