//! What a connector's context offers in a capture.

use std::sync::Arc;

use kconv::{Params, Plugins, Result, async_trait};
use kconv_connector::host::Services;

use crate::config::definition::Definition;
use crate::storage::{OffsetFile, OffsetStore};
use crate::{ClientRole, NewTopic, SourceOffsets};

pub(super) struct WithoutKafka {
    pub(super) definition: Definition,
    pub(super) offsets: Arc<OffsetFile>,
}

#[async_trait]
impl Services for WithoutKafka {
    fn plugins(&self) -> &Plugins {
        &self.definition.plugins
    }

    // The connector's own overrides may still name a cluster.
    fn client_settings(&self, role: ClientRole, task: u32) -> Result<Params> {
        self.definition.client_settings(role, task)
    }

    async fn read_offsets(&self) -> Result<SourceOffsets> {
        self.offsets.read(self.definition.name()).await
    }

    // An output takes messages of any topic.
    async fn create_topic(&self, _: &NewTopic) -> Result<()> {
        Ok(())
    }
}
