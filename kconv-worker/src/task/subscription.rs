//! Keeping a sink subscribed to those of its topics that exist.
//!
//! librdkafka's patterns are not Java's, and it looks for a missing topic only every few minutes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use kconv_kafka::Consumer;

use crate::TopicSelection;

/// Short, because the task does nothing else meanwhile.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
const MISSING_INTERVAL: Duration = Duration::from_secs(1);
const PATTERN_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct Subscription {
    selection: TopicSelection,
    subscribed: BTreeSet<String>,
    pattern_interval: Duration,
    next_look: Option<Instant>,
    has_warned: bool,
}

impl Subscription {
    pub(super) fn new(selection: TopicSelection, consumer: &Consumer) -> Self {
        let pattern_interval = consumer.metadata_max_age().unwrap_or(PATTERN_INTERVAL);
        Self {
            selection,
            subscribed: BTreeSet::new(),
            pattern_interval,
            next_look: Some(Instant::now()),
            has_warned: false,
        }
    }

    /// Looks for topics if it is time to.
    pub(super) fn refresh(&mut self, consumer: &Consumer) -> Result<()> {
        if self.next_look.is_none_or(|time| Instant::now() < time) {
            return Ok(());
        }
        let found = match self.look(consumer) {
            Err(error) if error.kind() == ErrorKind::Unavailable => self.subscribed.clone(),
            found => found?,
        };
        if found != self.subscribed {
            consumer.subscribe(found.iter().cloned().collect())?;
            self.subscribed = found;
        }
        // Named topics need no further look once all of them exist.
        let interval = match self.selection.names() {
            Some(names) => names
                .iter()
                .any(|name| !self.subscribed.contains(name))
                .then_some(MISSING_INTERVAL),
            None => Some(self.pattern_interval),
        };
        self.next_look = interval.map(|interval| Instant::now() + interval);
        Ok(())
    }

    fn look(&mut self, consumer: &Consumer) -> Result<BTreeSet<String>> {
        let Some(names) = self.selection.names() else {
            let mut matching = BTreeSet::new();
            for topic in consumer.topics(REQUEST_TIMEOUT)? {
                if self.selection.includes(&topic)? {
                    matching.insert(topic);
                }
            }
            if matching.is_empty() && !std::mem::replace(&mut self.has_warned, true) {
                tracing::warn!("no topic matches `topics.regex` yet");
            }
            return Ok(matching);
        };
        let mut found = self.subscribed.clone();
        for name in names.iter().filter(|name| !self.subscribed.contains(*name)) {
            // Asking also has the broker create the topic, if it does such things.
            let count = consumer.partition_count(name, REQUEST_TIMEOUT);
            match count.map_err(|error| unreadable(error, name))? {
                Some(_) => drop(found.insert(name.clone())),
                None if !self.has_warned => {
                    tracing::warn!("waiting for the topic {} to be created", Quoted(name))
                }
                None => {}
            }
        }
        self.has_warned = true;
        Ok(found)
    }
}

fn unreadable(error: Error, topic: &str) -> Error {
    error.context(format!("cannot read {}", Quoted(topic)))
}
