//! Topics: their names and partitions, new ones, and those that a sink reads.

use std::fmt;

use kconv::transforms::JavaRegex;
use kconv::{Error, Params, Result, Setting, Settings, check_topic_name};

use crate::settings::{TOPICS, TOPICS_REGEX};

/// Kafka's own, which no pattern matches.
const INTERNAL: [&str; 3] = [
    "__consumer_offsets",
    "__transaction_state",
    "__share_group_state",
];

/// One partition of a topic. It is printed as Kafka does, such as `orders-0`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicPartition {
    /// The topic's name.
    pub topic: String,
    /// The partition's number, from 0.
    pub partition: i32,
}

/// A topic for [`ConnectorContext::create_topic`](crate::ConnectorContext::create_topic).
///
/// ```
/// let topic = kconv_connector::NewTopic::new("heartbeats")
///     .with_partitions(1)
///     .with_setting("cleanup.policy", "compact");
/// assert_eq!((topic.partitions, topic.replicas), (Some(1), None));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NewTopic {
    /// Its name.
    pub name: String,
    /// The number of its partitions; `None` is the broker's default.
    pub partitions: Option<i32>,
    /// Its replication factor; `None` is the broker's default.
    pub replicas: Option<i16>,
    /// Its own settings, such as `retention.ms`.
    pub settings: Params,
}

/// The topics that a sink reads: its `topics` or its `topics.regex`.
#[derive(Clone, Debug)]
pub struct TopicSelection(Selection);

#[derive(Clone, Debug)]
enum Selection {
    Named(Vec<String>),
    Matching(Box<JavaRegex>),
}

impl TopicPartition {
    /// Partition number `partition` of `topic`.
    pub fn new(topic: impl Into<String>, partition: i32) -> Self {
        Self {
            topic: topic.into(),
            partition,
        }
    }
}

impl fmt::Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.partition)
    }
}

impl NewTopic {
    /// A topic with the broker's defaults.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            partitions: None,
            replicas: None,
            settings: Params::new(),
        }
    }

    /// Sets the number of partitions.
    #[must_use]
    pub fn with_partitions(mut self, count: i32) -> Self {
        self.partitions = Some(count);
        self
    }

    /// Sets the replication factor.
    #[must_use]
    pub fn with_replicas(mut self, count: i16) -> Self {
        self.replicas = Some(count);
        self
    }

    /// Adds one of the topic's own settings.
    #[must_use]
    pub fn with_setting(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.insert(name, value);
        self
    }
}

impl TopicSelection {
    /// Reads it from the settings that a sink is built with.
    ///
    /// # Errors
    ///
    /// A configuration error unless exactly one of the two is set, and valid.
    pub fn new(settings: &Settings) -> Result<Self> {
        let mut named = settings.list(&TOPICS);
        named.retain(|name| !name.is_empty());
        let selection = match (named.is_empty(), settings.get(&TOPICS_REGEX)) {
            (false, None) => {
                for name in &named {
                    check_topic_setting(name, settings, &TOPICS)?;
                }
                Selection::Named(named.into_iter().map(str::to_owned).collect())
            }
            (true, Some(pattern)) => {
                let pattern = JavaRegex::new(pattern).map_err(about(settings, &TOPICS_REGEX))?;
                Selection::Matching(pattern.into())
            }
            _ => {
                let problem = "a sink needs either this or `topics.regex`, not both";
                return Err(settings.invalid(&TOPICS, problem));
            }
        };
        Ok(Self(selection))
    }

    /// The topics in `topics`, or `None` if they are chosen by `topics.regex`.
    pub fn names(&self) -> Option<&[String]> {
        match &self.0 {
            Selection::Named(names) => Some(names),
            Selection::Matching(_) => None,
        }
    }

    /// Whether the sink reads this topic.
    ///
    /// # Errors
    ///
    /// If matching the pattern takes too many steps.
    pub fn includes(&self, topic: &str) -> Result<bool> {
        match &self.0 {
            Selection::Named(names) => Ok(names.iter().any(|name| name == topic)),
            Selection::Matching(pattern) => {
                Ok(!INTERNAL.contains(&topic) && pattern.matches(topic)?)
            }
        }
    }
}

/// Checks a topic's name that comes from a setting.
///
/// # Errors
///
/// A configuration error about that setting.
pub fn check_topic_setting(topic: &str, settings: &Settings, setting: &Setting) -> Result<()> {
    check_topic_name(topic).map_err(about(settings, setting))
}

/// Makes an error one about a setting.
#[doc(hidden)]
pub fn about(settings: &Settings, setting: &Setting) -> impl Fn(Error) -> Error {
    move |error| {
        let invalid = settings.invalid(setting, error.message());
        error.help().into_iter().fold(invalid, Error::with_help)
    }
}
