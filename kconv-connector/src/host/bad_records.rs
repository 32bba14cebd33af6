//! `errors.tolerance`, `errors.log.*` and `errors.deadletterqueue.*` in a task.

use std::cell::Cell;
use std::sync::Arc;

use kconv::{Error, ErrorHandler, ErrorPolicy, Message, Result, Settings, TaskStage};

use super::{Counters, DEAD_LETTER_HEADERS, DEAD_LETTER_TOPIC, TaskHandle, TaskHost};

pub(super) struct BadRecords {
    handler: ErrorHandler,
    pub(super) has_dead_letters: bool,
    counters: Arc<Counters>,
    /// That of the record which has ended the task.
    pub(super) last_letter: Cell<Option<Message<'static>>>,
}

impl BadRecords {
    pub(super) fn new(settings: &Settings, handle: &TaskHandle, label: &str) -> Result<Self> {
        let cx = handle.context();
        let policy =
            ErrorPolicy::with_plugins(settings.params(), cx.connector_context().plugins())?;
        Ok(Self {
            handler: ErrorHandler::new(policy.for_task(cx.task()))
                .with_task_name(label)
                .with_context_headers(settings.boolean(&DEAD_LETTER_HEADERS)),
            has_dead_letters: settings.get(&DEAD_LETTER_TOPIC).is_some(),
            counters: Arc::clone(handle.counters()),
            last_letter: Cell::new(None),
        })
    }

    pub(super) fn tolerates(&self, error: &Error) -> bool {
        self.handler.policy().tolerates(error)
    }

    /// Queues the dead letter of a bad record, and gives the error back unless
    /// it is tolerated.
    pub(super) async fn handle(
        &self,
        host: &impl TaskHost,
        error: Error,
        message: &Message<'_>,
        stage: TaskStage,
    ) -> Result<()> {
        let ends_task = !self.tolerates(&error);
        let bad = self.handler.reject(error, message, stage)?;
        (self.counters.reasons).count(bad.stage_name(), bad.error().message());
        // The letter comes first: a record that ends the task has one too.
        if self.has_dead_letters {
            host.send_dead_letter(bad.dead_letter()).await?;
            if ends_task {
                self.last_letter.set(Some(bad.dead_letter().into_owned()));
            }
        }
        bad.skip().inspect(|()| self.counters.skipped.add(1))
    }
}
