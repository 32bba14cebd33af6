//! `errors.tolerance`, `errors.log.*` and `errors.deadletterqueue.*` in a task.

use kconv::{Error, ErrorKind, ErrorPolicy, Header, Message, Result};
use kconv_kafka::Producer;

use super::dead_letters::DeadLetters;
use super::job::Job;
use crate::config::settings::{DEAD_LETTER_HEADERS, DEAD_LETTER_TOPIC};

const STAGE_HEADER: &str = "__connect.errors.stage";

/// Where a record failed, if not in a converter or a transform.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Poll,
    Produce,
    Consume,
    Put,
}

/// Deals with the records that fail.
pub(super) struct BadRecords<'a> {
    job: &'a Job<'a>,
    policy: ErrorPolicy,
    letters: Option<DeadLetters<'a>>,
}

impl<'a> BadRecords<'a> {
    pub(super) async fn open(job: &'a Job<'a>) -> Result<Self> {
        let definition = &job.definition;
        let policy =
            ErrorPolicy::with_plugins(definition.params(), &definition.plugins)?.for_task(job.task);
        let letters = match definition.settings.get(&DEAD_LETTER_TOPIC) {
            Some(topic) => Some(DeadLetters::open(job, topic).await?),
            None => None,
        };
        Ok(Self {
            job,
            policy,
            letters,
        })
    }

    pub(super) fn tolerates(&self, error: &Error) -> bool {
        self.policy.tolerates(error)
    }

    /// That of the dead letters.
    pub(super) fn producer(&self) -> Option<&Producer<()>> {
        self.letters.as_ref().map(DeadLetters::producer)
    }

    /// Fails once a dead letter could not be delivered.
    pub(super) fn check(&self) -> Result<()> {
        self.letters.as_ref().map_or(Ok(()), DeadLetters::check)
    }

    pub(super) async fn settle(&self) -> Result<()> {
        match &self.letters {
            Some(letters) => letters.settle().await,
            None => Ok(()),
        }
    }

    /// Waits until a dead letter could not be delivered.
    pub(super) async fn watch(&self) -> Result<()> {
        match &self.letters {
            Some(letters) => letters.watch().await,
            None => std::future::pending().await,
        }
    }

    /// Queues the dead letter of a bad record, and gives the error back unless it is tolerated.
    pub(super) async fn handle(
        &self,
        error: Error,
        message: &Message<'_>,
        step: Step,
    ) -> Result<()> {
        if error.kind() != ErrorKind::Data {
            return Err(error);
        }
        if let Some(letters) = &self.letters {
            letters
                .send(message, self.context_headers(&error, message, step))
                .await?;
        }
        if !self.policy.tolerates(&error) {
            // Only this text may show the record, and it goes to the log alone.
            let described = self.policy.describe(&error, message);
            if described != error.to_string() {
                tracing::error!("{}: {described}", self.job.control.label);
            }
            return Err(error);
        }
        self.policy.log_skip(&error, message);
        self.job.counters.skipped.add(1);
        // Often enough that no skip is silent, and never so often as to fill a disk.
        let count = self.job.counters.skipped.get();
        if count == 10_u64.pow(count.ilog10()) {
            tracing::warn!(
                "{} has skipped bad record number {count}: {error}",
                self.job.control.label
            );
        }
        Ok(())
    }

    fn context_headers(&self, error: &Error, message: &Message<'_>, step: Step) -> Vec<Header> {
        if !self.job.definition.settings.boolean(&DEAD_LETTER_HEADERS) {
            return Vec::new();
        }
        let mut headers = self.policy.dead_letter_headers(error, message);
        for header in &mut headers {
            if header.name == STAGE_HEADER && error.stage().is_none() {
                header.value = Some(step.name().into());
            }
        }
        headers
    }
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Self::Poll => "TASK_POLL",
            Self::Produce => "KAFKA_PRODUCE",
            Self::Consume => "KAFKA_CONSUME",
            Self::Put => "TASK_PUT",
        }
    }
}
