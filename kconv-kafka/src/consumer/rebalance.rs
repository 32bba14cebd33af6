//! A consumer's context, which keeps each rebalance until the consumer's owner is ready for it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, TopicPartitionList};

use crate::errors::Health;
use crate::lock;

/// Keeps a rebalance for later; librdkafka waits for the answer.
#[derive(Default)]
pub(crate) struct DeferRebalances {
    pub(super) health: Health,
    pub(super) pending: Mutex<Option<Rebalance>>,
    pub(super) is_closing: AtomicBool,
}

pub(super) enum Rebalance {
    Assign(TopicPartitionList),
    Revoke(TopicPartitionList),
}

impl Rebalance {
    pub(super) fn apply(&self, consumer: &BaseConsumer<DeferRebalances>) -> KafkaResult<()> {
        match (self, consumer.rebalance_protocol()) {
            (Self::Assign(added), RebalanceProtocol::Cooperative) => {
                consumer.incremental_assign(added)
            }
            (Self::Revoke(lost), RebalanceProtocol::Cooperative) => {
                consumer.incremental_unassign(lost)
            }
            (Self::Assign(all), _) => consumer.assign(all),
            (Self::Revoke(_), _) => consumer.unassign(),
        }
    }
}

impl AsRef<Health> for DeferRebalances {
    fn as_ref(&self) -> &Health {
        &self.health
    }
}

impl ClientContext for DeferRebalances {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, text: &str) {
        self.health.log(level, facility, text);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        // Closing cuts off the connections that are still being made.
        if !self.is_closing.load(Ordering::Relaxed) {
            self.health.error(error, reason);
        }
    }
}

impl ConsumerContext for DeferRebalances {
    fn rebalance(
        &self,
        consumer: &BaseConsumer<Self>,
        code: RDKafkaRespErr,
        partitions: &mut TopicPartitionList,
    ) {
        let rebalance = match code {
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS => {
                Rebalance::Assign(partitions.clone())
            }
            // The partitions stay assigned until this is applied, so their offsets can still be
            // committed.
            _ => Rebalance::Revoke(partitions.clone()),
        };
        match self.is_closing.load(Ordering::Relaxed) {
            // Nobody is left to apply it, and closing waits for that.
            true => drop(rebalance.apply(consumer)),
            false => *lock(&self.pending) = Some(rebalance),
        }
    }
}
