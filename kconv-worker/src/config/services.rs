//! What a connector's context offers, as far as its settings alone can answer.

use std::path::Path;

use kconv::{Error, Params, Plugins, Result, async_trait};
use kconv_connector::AwsUse;
use kconv_connector::host::Services;

use super::access::Access;
use crate::config::definition::Definition;
use crate::{ClientRole, NewTopic, SourceOffsets};

#[async_trait]
impl Services for Definition {
    fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    fn is_restricted(&self) -> bool {
        matches!(self.access, Access::Under(_))
    }

    fn check_path(&self, path: &Path) -> Result<()> {
        self.access.check(path)
    }

    fn check_aws_use(&self, aws_use: AwsUse<'_>) -> Result<()> {
        match self.is_restricted() {
            true => super::aws_access::check_use(aws_use, &self.worker),
            false => Ok(()),
        }
    }

    fn transactional_id(&self, task: u32) -> Option<String> {
        // A check that lacks the worker's settings must not refuse what those may allow.
        let has_id = self.worker.is_exactly_once() || !self.worker.is_known();
        has_id.then(|| self.worker.transactional_id(self.name(), task))
    }

    async fn read_offsets(&self) -> Result<SourceOffsets> {
        Err(Error::config("only a running worker has offsets"))
    }

    #[cfg(feature = "kafka")]
    fn client_settings(&self, role: ClientRole, task: u32) -> Result<Params> {
        use kconv_kafka::settings::Client;
        let client = match role {
            ClientRole::Producer => Client::Producer,
            ClientRole::Consumer => Client::Consumer,
            ClientRole::Admin => Client::Admin,
        };
        super::clients::of_task(self, client, task)
    }

    #[cfg(feature = "kafka")]
    async fn storage_topics(&self, cluster_id: &str) -> Result<Vec<String>> {
        super::clients::storage_topics(&self.worker, cluster_id).await
    }

    #[cfg(feature = "kafka")]
    async fn create_topic(&self, topic: &NewTopic) -> Result<()> {
        // Kafka takes -1 for the broker's default.
        let partitions = topic.partitions.unwrap_or(-1);
        let replicas = topic.replicas.map_or(-1, i32::from);
        let config = kconv_kafka::TopicConfig::new(partitions, replicas)
            .with_settings(topic.settings.clone());
        let admin = kconv_kafka::Admin::new(&self.client_settings(ClientRole::Admin, 0)?)?;
        admin.ensure_topic(&topic.name, &config).await
    }

    #[cfg(not(feature = "kafka"))]
    fn client_settings(&self, _: ClientRole, _: u32) -> Result<Params> {
        Err(no_clients())
    }

    #[cfg(not(feature = "kafka"))]
    async fn create_topic(&self, _: &NewTopic) -> Result<()> {
        Err(no_clients())
    }
}

#[cfg(not(feature = "kafka"))]
fn no_clients() -> Error {
    Error::config("this worker was built without the feature `kafka`")
}
