//! Handling a record that has failed: its dead letter, the log, and whether to go on.

use std::sync::atomic::{AtomicU64, Ordering};

use converter_core::{Error, ErrorKind, Message, Result};

use crate::error_policy::stage_and_class;
use crate::{ErrorPolicy, TaskStage};

/// Handles the records that fail in one task or run, as an [`ErrorPolicy`] says.
///
/// It does no I/O. [`reject`](Self::reject) gives a [`BadRecord`]; store that record's
/// [dead letter](BadRecord::dead_letter) wherever you keep them, and then
/// [skip](BadRecord::skip) it, which fails unless `errors.tolerance` is `all`.
///
/// ```
/// use kconv::{Error, ErrorHandler, ErrorPolicy, Message, Params, TaskStage};
///
/// let params = Params::new().with("errors.tolerance", "all");
/// let handler = ErrorHandler::new(ErrorPolicy::new(&params)?);
/// let message = Message::new("orders").with_value(b"seven");
///
/// let bad = handler.reject(Error::data("no number"), &message, TaskStage::Put)?;
/// assert_eq!(bad.dead_letter().headers[0].name, "__connect.errors.topic");
/// bad.skip()?;
/// assert_eq!(handler.skipped(), 1);
///
/// // An outage is not the record's fault.
/// let outage = Error::unavailable("the registry is down");
/// assert!(handler.reject(outage, &message, TaskStage::Put).is_err());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct ErrorHandler {
    policy: ErrorPolicy,
    task_name: Option<String>,
    adds_context_headers: bool,
    skipped: AtomicU64,
}

/// A record that has failed with a data error, as opposed to an outage. See [`ErrorHandler`].
#[derive(Debug)]
#[must_use = "`skip` says whether the task may go on"]
pub struct BadRecord<'a> {
    handler: &'a ErrorHandler,
    error: Error,
    message: &'a Message<'a>,
    stage: TaskStage,
}

impl ErrorHandler {
    /// A handler that has skipped nothing yet.
    pub fn new(policy: ErrorPolicy) -> Self {
        Self {
            policy,
            task_name: None,
            adds_context_headers: true,
            skipped: AtomicU64::new(0),
        }
    }

    /// Names the task, and turns on the logging that a task needs when it runs unattended.
    ///
    /// It logs the 1st, 10th, 100th… skipped record and, with `errors.log.include.messages`, the
    /// contents of a record that ends the task.
    #[must_use]
    pub fn with_task_name(mut self, name: impl Into<String>) -> Self {
        self.task_name = Some(name.into());
        self
    }

    /// Sets whether dead letters get the `__connect.errors.*` headers, as they do by default.
    #[must_use]
    pub fn with_context_headers(mut self, adds_them: bool) -> Self {
        self.adds_context_headers = adds_them;
        self
    }

    /// The policy that it follows.
    pub fn policy(&self) -> &ErrorPolicy {
        &self.policy
    }

    /// How many records it has skipped.
    pub fn skipped(&self) -> u64 {
        self.skipped.load(Ordering::Relaxed)
    }

    /// Takes the error of a record. `message` is what its dead letter is to hold: the message
    /// that was read or, for a source, the record in some encoding.
    ///
    /// # Errors
    ///
    /// `error` itself unless it is a data error. The record is then good, so it gets no dead
    /// letter and is never skipped.
    pub fn reject<'a>(
        &'a self,
        error: Error,
        message: &'a Message<'_>,
        stage: TaskStage,
    ) -> Result<BadRecord<'a>> {
        if error.kind() != ErrorKind::Data {
            return Err(error);
        }
        Ok(BadRecord {
            handler: self,
            error,
            message,
            stage,
        })
    }
}

impl<'a> BadRecord<'a> {
    /// Why it failed.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// Where it failed, as its dead letter's header says, such as `VALUE_CONVERTER`.
    pub fn stage_name(&self) -> &'static str {
        stage_and_class(&self.error, self.stage).0
    }

    /// The message, with the `__connect.errors.*` headers after its own.
    ///
    /// It borrows the key and the value, and still has the original topic, partition and offset.
    /// As in Java, a record that ends the task has a dead letter too.
    pub fn dead_letter(&self) -> Message<'a> {
        let (handler, message) = (self.handler, self.message);
        let mut letter = Message::new(&*message.topic);
        (letter.partition, letter.offset) = (message.partition, message.offset);
        letter.timestamp = message.timestamp;
        letter.key = message.key.as_deref().map(Into::into);
        letter.value = message.value.as_deref().map(Into::into);
        letter.headers.clone_from(&message.headers);
        if handler.adds_context_headers {
            let policy = &handler.policy;
            let context = policy.context_headers(&self.error, message, self.stage);
            letter.headers.extend(context);
        }
        letter
    }

    /// Counts and logs the record as skipped. Call it once the dead letter is taken care of.
    ///
    /// # Errors
    ///
    /// The record's error, unless `errors.tolerance` is `all`.
    pub fn skip(self) -> Result<()> {
        let (handler, error) = (self.handler, self.error);
        if !handler.policy.tolerates(&error) {
            // The error travels on to statuses and REST replies. Only the log may show contents.
            if let Some(name) = &handler.task_name
                && let described = handler.policy.describe(&error, self.message)
                && described != error.to_string()
            {
                tracing::error!("{name}: {described}");
            }
            return Err(error);
        }
        handler.policy.log_skip(&error, self.message);
        let count = handler.skipped.fetch_add(1, Ordering::Relaxed) + 1;
        // Often enough that no skip is silent, and never so often as to fill a disk.
        if let Some(name) = &handler.task_name
            && count == 10_u64.pow(count.ilog10())
        {
            tracing::warn!("{name} has skipped bad record number {count}: {error}");
        }
        Ok(())
    }
}
