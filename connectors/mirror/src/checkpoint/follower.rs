//! Reading one of MirrorMaker's own topics from its start.

use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, Message, Result};
use kconv_kafka::Consumer;
use kconv_kafka::settings::Client;

use crate::clusters::{Clusters, RESET, unblocked};
use crate::config::Cluster;

const BATCH: usize = 5000;
const METADATA_TIMEOUT: Duration = Duration::from_secs(10);
/// The pause after a look that finds nothing.
const IDLE_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Follower {
    consumer: Consumer,
}

impl Follower {
    /// A topic that is missing counts as an outage, since another connector may be creating it.
    pub(super) async fn open(clusters: &Clusters, cluster: Cluster, topic: String) -> Result<Self> {
        let params = (clusters.params(cluster, Client::Consumer)?)
            .with(RESET, "earliest")
            .with("enable.partition.eof", "true");
        let context = format!("cannot read {} on the {}", Quoted(&topic), cluster.name());
        let opening = unblocked(move || {
            let consumer = Consumer::new(&params)?;
            let count = consumer.partition_count(&topic, METADATA_TIMEOUT)?;
            count.ok_or_else(|| Error::unavailable("it does not exist yet"))?;
            consumer.assign([((topic, 0), None)])?;
            Ok(Self { consumer })
        });
        opening.await.map_err(|error| error.context(context))
    }

    /// Whether it has read all that the topic had at some time since it was opened.
    pub(super) fn has_caught_up(&self) -> bool {
        self.consumer.is_at_end()
    }

    /// Visits the records at hand, or pauses if there are none. One that `visit` refuses is skipped
    /// with a warning.
    pub(super) async fn read(
        &mut self,
        mut visit: impl FnMut(&Message<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut is_idle = true;
        for consumed in self.consumer.poll(BATCH, Duration::ZERO)? {
            let (message, readable) = consumed.read();
            if let Err(error) = readable.and_then(|()| visit(&message)) {
                tracing::warn!("{consumed} is skipped: {error}");
            }
            is_idle = false;
        }
        match is_idle {
            true => tokio::time::sleep(IDLE_PAUSE).await,
            false => tokio::task::yield_now().await,
        }
        Ok(())
    }
}
