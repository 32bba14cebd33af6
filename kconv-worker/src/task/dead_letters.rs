//! A task's dead-letter topic.

use std::cell::Cell;
use std::rc::Rc;

use jiff::Timestamp;
use kconv::{Error, ErrorKind, Header, Message, Params, Result};
use kconv_connector::host::size_of_message;
use kconv_kafka::settings::Client;
use kconv_kafka::{Admin, Producer, SendRules, TopicConfig};

use super::job::Job;
use crate::config::settings::DEAD_LETTER_REPLICAS;

/// Holds a timestamp that a letter cannot have.
const TIMESTAMP_HEADER: &str = "__connect.errors.timestamp";
/// How far ahead of its clock a broker takes a timestamp, less some difference between the clocks.
const LATEST_TIMESTAMP_MS: i64 = 50 * 60 * 1000;
/// A new topic's `max.message.bytes`: what fits into a request to a broker, or else what hosted
/// clusters allow.
const TOPIC_LIMITS: [&str; 2] = ["100000000", "8388608"];
/// A letter may be too large for its record's topic, so the broker is to judge its size. But a broker
/// hangs up on a request above 100 MiB, which would be tried again for ever.
const LARGEST_LETTER: usize = 99_000_000;

pub(super) struct DeadLetters<'a> {
    job: &'a Job<'a>,
    producer: Rc<Producer>,
    topic: String,
    /// The size of the largest letter that Kafka has taken.
    largest: Cell<Option<usize>>,
    tally: Tally,
}

/// A letter counts once it is there for good.
enum Tally {
    /// The producer sends nothing else, and this many of its messages are counted.
    Acknowledged(Cell<usize>),
    /// The producer is the source's, and this many letters are in its open transaction.
    Uncommitted(Cell<u64>),
}

impl<'a> DeadLetters<'a> {
    pub(super) async fn open(job: &'a Job<'a>, topic: &str) -> Result<Self> {
        let mut params = job.client(Client::Producer)?;
        // These are librdkafka's names for the two settings below.
        params.retain(|name| !["message.max.bytes", "queue.buffering.max.kbytes"].contains(&name));
        for name in ["max.request.size", "buffer.memory"] {
            params.insert(name, LARGEST_LETTER.to_string());
        }
        let producer = Rc::new(Producer::new(&params, SendRules::default())?);
        Self::new(job, topic, producer, Tally::Acknowledged(Cell::new(0))).await
    }

    pub(super) async fn in_transactions(
        job: &'a Job<'a>,
        topic: &str,
        producer: &Rc<Producer>,
    ) -> Result<Self> {
        Self::new(
            job,
            topic,
            Rc::clone(producer),
            Tally::Uncommitted(Cell::new(0)),
        )
        .await
    }

    async fn new(
        job: &'a Job<'a>,
        topic: &str,
        producer: Rc<Producer>,
        tally: Tally,
    ) -> Result<Self> {
        create_topic(job, topic).await.map_err(about_dead_letters)?;
        Ok(Self {
            job,
            producer,
            topic: topic.to_owned(),
            largest: Cell::new(None),
            tally,
        })
    }

    /// No offset may pass a letter that this has not had acknowledged.
    pub(super) fn producer(&self) -> &Producer<()> {
        &self.producer
    }

    /// Queues a message's letter. One that is larger than any before is also waited for: if the
    /// topic refuses it, no later record has been delivered that every restart would repeat.
    pub(super) async fn send(&self, original: Message<'_>) -> Result<()> {
        let mut letter = Message::new(&self.topic);
        (letter.key, letter.value) = (original.key, original.value);
        letter.headers = original.headers;
        let sendable = 1..Timestamp::now().as_millisecond() + LATEST_TIMESTAMP_MS;
        match original.timestamp {
            Some(millis) if !sendable.contains(&millis) => {
                let text = millis.to_string().into();
                letter
                    .headers
                    .push(Header::new(TIMESTAMP_HEADER, Some(text)));
            }
            timestamp => letter.timestamp = timestamp,
        }
        self.producer
            .send_oversized(&letter, ())
            .await
            .map_err(about_dead_letters)?;
        if let Tally::Uncommitted(count) = &self.tally {
            count.update(|count| count + 1);
        }
        // `None` is less than any size, so the first letter is always waited
        // for.
        let size = Some(size_of_message(&letter));
        if size > self.largest.get() {
            self.flush().await?;
            self.largest.set(size.max(self.largest.get()));
        }
        Ok(())
    }

    /// Counts the letters that Kafka has acknowledged, and fails once one could not be delivered.
    pub(super) fn check(&self) -> Result<()> {
        if let Tally::Acknowledged(counted) = &self.tally {
            let acknowledged = self.producer.acknowledged();
            let new = acknowledged - counted.replace(acknowledged);
            self.job.counters.dead_letters.add(new as u64);
        }
        self.producer.check().map_err(about_dead_letters)
    }

    pub(super) async fn flush(&self) -> Result<()> {
        let flushed = self.producer.flush().await;
        self.check().and(flushed)
    }

    /// Keeps counting, until a letter could not be delivered.
    pub(super) async fn watch(&self) -> Result<()> {
        loop {
            let woken = self.producer.wait_until(|| self.has_uncounted()).await;
            self.check().and(woken)?;
        }
    }

    pub(super) fn count_committed(&self) {
        if let Tally::Uncommitted(count) = &self.tally {
            self.job.counters.dead_letters.add(count.take());
        }
    }

    pub(super) fn forget_aborted(&self) {
        if let Tally::Uncommitted(count) = &self.tally {
            count.set(0);
        }
    }

    fn has_uncounted(&self) -> bool {
        matches!(&self.tally, Tally::Acknowledged(it) if it.get() < self.producer.acknowledged())
    }
}

async fn create_topic(job: &Job<'_>, topic: &str) -> Result<()> {
    let replicas = job
        .definition
        .settings
        .text(&DEAD_LETTER_REPLICAS)
        .parse()
        .unwrap_or(-1);
    let admin = Admin::new(&job.client(Client::Admin)?)?;
    let create = async |settings| {
        let config = TopicConfig::new(1, replicas).with_settings(settings);
        job.control
            .retry(async || admin.ensure_topic(topic, &config).await)
            .await
    };
    // A cluster whose policy forbids a limit answers with one of these two kinds.
    for limit in TOPIC_LIMITS {
        match create(Params::new().with("max.message.bytes", limit)).await {
            Err(error) if matches!(error.kind(), ErrorKind::Config | ErrorKind::Denied) => {}
            created => return created,
        }
    }
    create(Params::new()).await
}

fn about_dead_letters(error: Error) -> Error {
    error.context("cannot keep dead letters")
}
