//! Noticing that a consumer reaches no broker, which to its owner looks like a quiet topic.

use std::time::Duration;

use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::Consumer;

/// A broker that has closed an idle connection is reached again sooner.
const PATIENCE: Duration = Duration::from_secs(3);

impl Consumer {
    /// Marks the calling thread as retrying while no broker is reached. It does not block.
    pub(super) fn mark_outage(&self) {
        let health = &self.client.context().health;
        let Some(since) = health.disconnected_since() else {
            return;
        };
        let mut mark = self.outage.borrow_mut();
        if self.is_connected() {
            health.set_connected();
            mark.end();
        } else if since.elapsed() >= PATIENCE {
            mark.note(|| health.outage("no broker of Kafka can be reached"));
        }
    }

    /// No event says that a broker is back. With no time to wait, this request fails in one way if
    /// there is no connection for it, and times out if there is one.
    fn is_connected(&self) -> bool {
        let answer = self.client.fetch_metadata(None, Duration::ZERO);
        !matches!(
            answer,
            Err(KafkaError::MetadataFetch(Code::BrokerTransportFailure))
        )
    }
}
