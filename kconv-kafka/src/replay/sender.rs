//! Sending letters and the record of their sending in one transaction.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Message, Params, Result};

use super::progress::{Place, Progress};
use crate::{
    Admin, End, Producer, REQUEST_TIMEOUT, Selection, SendRules, TopicConfig, TopicReader,
    is_fenced,
};

pub(super) const CLEANUP_POLICY: &str = "cleanup.policy";

/// A record that is ready to go back, and the place of its letter.
pub(super) struct Outgoing<'a> {
    pub(super) place: Place,
    pub(super) message: Message<'a>,
}

/// The only writer of a progress topic, until another is started.
pub(super) struct Sender {
    producer: Producer,
    topic: String,
}

/// What has become of a transaction.
pub(super) enum Outcome {
    /// All is written, but for these letters, which the producer would not take.
    Committed(BTreeMap<Place, Error>),
    /// The broker has refused a message, so nothing is written and the sender is of no more use.
    Refused(Error),
}

impl Sender {
    /// Ends any other run that has this progress topic, and aborts what that has left open. Only
    /// then is the topic's end final, so read the progress afterwards.
    pub(super) async fn start(params: &Params, topic: &str) -> Result<Self> {
        let started = Instant::now();
        loop {
            match Producer::transactional(params, topic, SendRules::default()).await {
                // A cluster's first transaction waits for the creation of Kafka's own topic.
                Err(error)
                    if error.kind() == ErrorKind::Unavailable
                        && started.elapsed() < 3 * REQUEST_TIMEOUT =>
                {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
                outcome => {
                    let topic = topic.to_owned();
                    return outcome.map(|producer| Self { producer, topic });
                }
            }
        }
    }

    /// Sends the letters, and adds them to `progress` once they are committed.
    pub(super) async fn send(
        &self,
        letters: &[&Outgoing<'_>],
        progress: &mut Progress,
    ) -> Result<Outcome> {
        let error = match self.commit(letters, progress).await {
            Ok(left) => return Ok(Outcome::Committed(left)),
            Err(error) => error,
        };
        // Readers of the topics wait until the transaction ends. If this fails, it times out.
        let _ = self.producer.abort_transaction().await;
        if is_fenced(&error) || self.producer.has_lost_transaction() {
            return Err(error
                .context("another replay has taken over, or Kafka did not answer in time")
                .with_help(super::RUN_AGAIN));
        }
        match error.kind() {
            ErrorKind::Config => Ok(Outcome::Refused(error)),
            _ => Err(error),
        }
    }

    async fn commit(
        &self,
        letters: &[&Outgoing<'_>],
        progress: &mut Progress,
    ) -> Result<BTreeMap<Place, Error>> {
        let (mut sent, mut left) = (BTreeSet::new(), BTreeMap::new());
        for Outgoing { place, message } in letters {
            match self.producer.send(message, ()).await {
                Ok(()) => drop(sent.insert(*place)),
                Err(error) if error.kind() == ErrorKind::Data => drop(left.insert(*place, error)),
                Err(error) => return Err(error),
            }
        }
        let mut records = progress.records(&sent)?;
        for record in &mut records {
            record.topic = self.topic.clone().into();
            self.producer.send_oversized(record, ()).await?;
        }
        self.producer.commit_transaction().await?;
        records.iter().try_for_each(|it| progress.apply(it))?;
        Ok(left)
    }
}

/// Creates the progress topic, and waits until a broker knows it.
pub(super) async fn create_progress_topic(admin: &Admin, topic: &str) -> Result<()> {
    let settings = Params::new().with(CLEANUP_POLICY, "compact");
    let config = TopicConfig::new(1, -1).with_settings(settings);
    admin.ensure_topic(topic, &config).await?;
    let started = Instant::now();
    while !admin.topics().await?.contains_key(topic) && started.elapsed() < REQUEST_TIMEOUT {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}

/// Refuses a progress topic that would forget, since its letters would then be sent again.
pub(super) async fn check_progress_topic(admin: &Admin, topic: &str) -> Result<()> {
    let settings = admin.topic_settings(topic).await?;
    match settings.effective.get(CLEANUP_POLICY) {
        Some("compact") => Ok(()),
        _ => Err(Error::config(format!(
            "Kafka may delete the records of the progress topic {}",
            Quoted(topic)
        ))
        .with_help(format!("give it `{CLEANUP_POLICY}=compact`"))),
    }
}

pub(super) fn read_progress(params: &Params, topic: &str, progress: &mut Progress) -> Result<()> {
    let reader = TopicReader::open(params, Selection::new([topic]).with_end(End::Initial))?;
    while !reader.is_at_end() {
        for (record, _) in reader.next_batch(1000)?.messages() {
            progress.apply(&record).map_err(|error| {
                let offset = record.offset.unwrap_or_default();
                error.context(format!("offset {offset} of {}", Quoted(topic)))
            })?;
        }
    }
    Ok(())
}
