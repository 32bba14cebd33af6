//! `errors.tolerance`, `errors.log.*` and `errors.deadletterqueue.*` in a task.

use kconv::{Error, ErrorKind, ErrorPolicy, Message, Params, Result};

use super::job::Job;
use crate::client::{Client, Producer, admin};
use crate::settings::{DEAD_LETTER_HEADERS, DEAD_LETTER_REPLICAS, DEAD_LETTER_TOPIC};
use crate::topics::TopicShape;

const STAGE_HEADER: &str = "__connect.errors.stage";
/// A dead letter is larger than its record, so only the broker is to judge its size.
const LARGEST_LETTER: &str = "1000000000";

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
    queue: Option<Queue>,
}

struct Queue {
    producer: Producer,
    topic: String,
    has_headers: bool,
}

impl<'a> BadRecords<'a> {
    pub(super) async fn open(job: &'a Job<'a>) -> Result<Self> {
        let definition = &job.definition;
        let policy =
            ErrorPolicy::with_plugins(definition.params(), &definition.plugins)?.for_task(job.task);
        let queue = match definition.settings.get(&DEAD_LETTER_TOPIC) {
            Some(topic) => Some(Queue::open(job, topic).await?),
            None => None,
        };
        Ok(Self { job, policy, queue })
    }

    /// The producer of dead letters. No offset may pass a letter that it has not had acknowledged.
    pub(super) fn producer(&self) -> Option<&Producer> {
        self.queue.as_ref().map(|queue| &queue.producer)
    }

    /// Fails once a dead letter could not be delivered.
    pub(super) fn check(&self) -> Result<()> {
        self.producer().map_or(Ok(()), Producer::check).map_err(about_dead_letters)
    }

    pub(super) async fn settle(&self) -> Result<()> {
        match self.producer() {
            Some(producer) => producer.settle().await.map_err(about_dead_letters),
            None => Ok(()),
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
        if let Some(queue) = &self.queue {
            let sent = queue.producer.send(&self.letter(queue, &error, message, step)).await;
            sent.map_err(about_dead_letters)?;
            self.job.counters.dead_letters.add(1);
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

    fn letter<'m>(
        &self,
        queue: &'m Queue,
        error: &Error,
        message: &'m Message<'_>,
        step: Step,
    ) -> Message<'m> {
        let mut letter = Message::new(&queue.topic);
        letter.key = message.key.as_deref().map(Into::into);
        letter.value = message.value.as_deref().map(Into::into);
        letter.timestamp = message.timestamp.filter(|millis| *millis >= 0);
        letter.headers = message.headers.clone();
        if queue.has_headers {
            letter.headers.extend(self.policy.dead_letter_headers(error, message).into_iter().map(
                |mut header| {
                    if header.name == STAGE_HEADER && error.stage().is_none() {
                        header.value = Some(step.name().into());
                    }
                    header
                },
            ));
        }
        letter
    }
}

impl Queue {
    async fn open(job: &Job<'_>, topic: &str) -> Result<Self> {
        let settings = &job.definition.settings;
        let replicas = settings.text(&DEAD_LETTER_REPLICAS).parse().unwrap_or(-1);
        let (admin, shape) = (
            job.client(Client::Admin)?,
            TopicShape { partitions: 1, replicas, settings: Params::new() },
        );
        let created =
            job.control.persist(async || admin::ensure_topic(&admin, topic, &shape).await);
        created.await.map_err(about_dead_letters)?;
        let producer =
            Producer::new(job.client(Client::Producer)?.set("message.max.bytes", LARGEST_LETTER))?;
        Ok(Self {
            producer,
            topic: topic.to_owned(),
            has_headers: settings.boolean(&DEAD_LETTER_HEADERS),
        })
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

fn about_dead_letters(error: Error) -> Error {
    error.context("cannot keep dead letters")
}
