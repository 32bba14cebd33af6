//! What the loops of sources and sinks have at hand.

use std::sync::Arc;

use kconv::{Params, Result};
use kconv_kafka::settings::Client;

use super::supervisor::Host;
use super::unit::Control;
use super::{Counters, sink, source};
use crate::TaskContext;
use crate::config::clients;
use crate::config::settings::TOPIC_TRACKING;
use crate::connector::Connector;
use crate::definition::Definition;

/// One task, on its own thread.
pub(super) struct Job<'a> {
    pub(super) host: &'a Host,
    pub(super) definition: Arc<Definition>,
    pub(super) task: u32,
    pub(super) counters: &'a Counters,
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

    pub(super) fn context(&self) -> TaskContext {
        let mut cx = TaskContext::new(self.definition.name(), self.task);
        cx.definition = Some(Arc::clone(&self.definition));
        cx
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
