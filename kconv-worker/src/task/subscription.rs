//! Keeping a sink subscribed to those of its topics that exist.
//!
//! librdkafka's patterns are not Java's, and it looks for a missing topic only every few minutes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use kconv::internal::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use rdkafka::ClientConfig;
use rdkafka::consumer::Consumer;
use rdkafka::error::KafkaError;

use crate::client::{Member, kafka_error};
use crate::config::topics::Selection;

/// Short, because the task does nothing else meanwhile.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
const MISSING_INTERVAL: Duration = Duration::from_secs(1);
const PATTERN_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct Subscription {
    selection: Selection,
    subscribed: BTreeSet<String>,
    pattern_interval: Duration,
    next_look: Option<Instant>,
    has_warned: bool,
}

impl Subscription {
    pub(super) fn new(selection: Selection, config: &ClientConfig) -> Self {
        let given = config
            .get("topic.metadata.refresh.interval.ms")
            .and_then(|it| it.parse().ok());
        let pattern_interval = given.map_or(PATTERN_INTERVAL, Duration::from_millis);
        Self {
            selection,
            subscribed: BTreeSet::new(),
            pattern_interval,
            next_look: Some(Instant::now()),
            has_warned: false,
        }
    }

    /// Looks for topics if it is time to.
    pub(super) fn refresh(&mut self, member: &Member) -> Result<()> {
        if self.next_look.is_none_or(|time| Instant::now() < time) {
            return Ok(());
        }
        let found = match self.look(member) {
            Err(error) if error.kind() == ErrorKind::Unavailable => self.subscribed.clone(),
            found => found?,
        };
        if found != self.subscribed {
            member
                .subscribe(found.iter().cloned().collect())
                .map_err(|error| kafka_error(&error))?;
            self.subscribed = found;
        }
        let interval = match &self.selection {
            Selection::Named(names) => names
                .iter()
                .any(|name| !self.subscribed.contains(name))
                .then_some(MISSING_INTERVAL),
            Selection::Matching(_) => Some(self.pattern_interval),
        };
        self.next_look = interval.map(|interval| Instant::now() + interval);
        Ok(())
    }

    fn look(&mut self, member: &Member) -> Result<BTreeSet<String>> {
        let fetch = |topic| {
            member
                .consumer
                .fetch_metadata(topic, REQUEST_TIMEOUT)
                .map_err(|error| kafka_error(&error))
        };
        let Selection::Named(names) = &self.selection else {
            let mut matching = BTreeSet::new();
            for topic in fetch(None)?.topics() {
                if self.selection.includes(topic.name())? {
                    matching.insert(topic.name().to_owned());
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
            let problem = fetch(Some(name))?
                .topics()
                .iter()
                .find_map(|topic| topic.error());
            match problem.map(|code| kafka_error(&KafkaError::MetadataFetch(code.into()))) {
                None => drop(found.insert(name.clone())),
                Some(error) if error.kind() != ErrorKind::Unavailable => {
                    return Err(unreadable(error, name));
                }
                Some(_) if !self.has_warned => {
                    tracing::warn!("waiting for the topic {} to be created", Quoted(name))
                }
                Some(_) => {}
            }
        }
        self.has_warned = true;
        Ok(found)
    }
}

fn unreadable(error: Error, topic: &str) -> Error {
    error.context(format!("cannot read {}", Quoted(topic)))
}
