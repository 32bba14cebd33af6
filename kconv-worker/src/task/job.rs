//! What the loops of sources and sinks have at hand.

use std::sync::Arc;

use kconv::{Params, Result};
use kconv_kafka::settings::Client;

use super::control::Control;
use super::supervisor::Host;
use super::{sink, source};
use crate::config::clients;
use crate::config::definition::Definition;
use crate::config::settings::TOPIC_TRACKING;
use kconv_connector::host::{Connector, Counters, TaskHandle};

/// One task, on its own thread.
pub(super) struct Job<'a> {
    pub(super) host: &'a Host,
    pub(super) definition: Arc<Definition>,
    pub(super) task: u32,
    pub(super) counters: &'a Arc<Counters>,
    pub(super) control: &'a Control,
}

impl Job<'_> {
    pub(super) fn run(&self) -> Result<()> {
        match self.definition.plugin.build(&self.definition.settings)? {
            Connector::Source(connector) => self.control.block_on(source::run(self, &*connector)),
            Connector::Sink(connector) => sink::run(self, &*connector),
        }?;
        let (read, skipped) = (self.counters.read.get(), self.counters.skipped.get());
        tracing::info!(
            "{} has stopped: {read} read, {skipped} skipped",
            self.control.label
        );
        Ok(())
    }

    pub(super) fn handle(&self) -> TaskHandle {
        let connector = self.host.connector(Arc::clone(&self.definition));
        TaskHandle::new(connector.cx, self.task, Arc::clone(self.counters))
    }

    pub(super) fn client(&self, client: Client) -> Result<Params> {
        clients::of_task(&self.definition, client, self.task)
    }

    pub(super) fn report_running(&self) {
        tracing::info!("{} has started", self.control.label);
        self.control.report_running();
    }

    pub(super) fn note_topic(&self, topic: &str) {
        if self.host.config.settings.boolean(&TOPIC_TRACKING) {
            self.host
                .topics
                .note(self.definition.name(), self.task, topic);
        }
    }
}
