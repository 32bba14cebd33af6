//! Reading dead letters, ours and Java's: where each came from, and why it failed.
//!
//! ```
//! use kconv::dead_letters::{Letter, Summary};
//! use kconv::{Error, ErrorHandler, ErrorPolicy, Message, TaskStage};
//!
//! let (handler, mut summary) = (ErrorHandler::new(ErrorPolicy::default()), Summary::new());
//! for offset in [17, 18] {
//!     let mut message = Message::new("orders").with_value(b"seven");
//!     (message.partition, message.offset) = (Some(0), Some(offset));
//!     let error = Error::data(format!("no number at offset {offset}"));
//!     let letter = handler.reject(error, &message, TaskStage::Put)?.dead_letter();
//!
//!     assert_eq!(Letter::new(&letter).original()?.headers, []);
//!     summary.add(&Letter::new(&letter), &offset);
//! }
//! let groups = summary.groups();
//! assert_eq!((groups[0].count, &*groups[0].reason), (2, "no number at offset #"));
//! # Ok::<(), Error>(())
//! ```

pub(crate) mod reason;
mod summary;

use std::borrow::Cow;

use converter_core::{Error, Header, Message, Result, check_topic_name};

pub use self::summary::{Group, Summary};
use crate::TaskStage;

/// The start of the names of the headers that say why a record failed.
pub(crate) const HEADER_PREFIX: &str = "__connect.errors.";

/// A message of a dead-letter topic or file.
///
/// A record that has failed more than once has several sets of error headers. The last one counts.
#[derive(Clone, Copy, Debug)]
pub struct Letter<'a> {
    message: &'a Message<'a>,
    /// The headers from the start of the last set on.
    last_set: &'a [Header],
}

/// Chooses letters. A letter must meet each condition that is set, by any one of its values.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Names of connectors.
    pub connectors: Vec<String>,
    /// Stages such as `VALUE_CONVERTER`, in either case.
    pub stages: Vec<String>,
    /// Topics that the records came from.
    pub topics: Vec<String>,
    /// Parts of the reason, as it is in the letter or as a [`Summary`] gives it.
    pub reasons: Vec<String>,
}

impl<'a> Letter<'a> {
    /// Finds the error headers of a message, if it has any.
    pub fn new(message: &'a Message<'a>) -> Self {
        let mut headers = message.headers.iter();
        // Java writes `topic` first, and so do we.
        let start = headers.rposition(|header| short_name(header) == Some("topic"));
        Self {
            message,
            last_set: &message.headers[start.unwrap_or(0)..],
        }
    }

    /// Whether it says where it failed. Connect writes that only with
    /// `errors.deadletterqueue.context.headers.enable=true`.
    pub fn has_error_headers(&self) -> bool {
        let names = ["topic", "connector.name", "stage"];
        names.iter().any(|name| self.header(name).is_some())
    }

    /// The connector in which the record failed.
    pub fn connector(&self) -> Option<Cow<'a, str>> {
        self.header("connector.name")
    }

    /// The stage in which it failed, such as `VALUE_CONVERTER`.
    pub fn stage(&self) -> Option<Cow<'a, str>> {
        self.header("stage")
    }

    /// The topic that a sink read the record from, or that a source meant it for.
    pub fn topic(&self) -> Option<Cow<'a, str>> {
        self.header("topic")
    }

    /// The error's message and, from a Java stack trace, its root cause. Java's may quote the
    /// record.
    pub fn reason(&self) -> String {
        let message = self.header("exception.message");
        let message = message.or_else(|| self.header("exception.class.name"));
        let trace = self.header("exception.stacktrace");
        reason::with_root_cause(&message.unwrap_or_default(), &trace.unwrap_or_default())
    }

    /// The message that a sink failed on, with its topic, partition, timestamp and own headers.
    ///
    /// # Errors
    ///
    /// A data error if the letter does not say where it came from, or is a source's. That holds a
    /// record from before the transforms and the converters, which its topic's readers cannot use.
    pub fn original(&self) -> Result<Message<'a>> {
        if !self.has_error_headers() {
            return Err(
                Error::data("no error headers name the original topic").with_help(
                    "set `errors.deadletterqueue.context.headers.enable=true` in the connector",
                ),
            );
        }
        let sources = [TaskStage::Poll, TaskStage::Produce].map(TaskStage::name);
        let is_of_source = self.stage().is_some_and(|it| sources.contains(&&*it));
        if is_of_source || self.header("offset").is_none() {
            return Err(Error::data(
                "the record is a source's, and was never in a topic",
            ));
        }
        let topic = self.topic().filter(|it| check_topic_name(it).is_ok());
        let partition = self.header("partition").and_then(|it| it.parse().ok());
        let (Some(topic), Some(partition @ 0..)) = (topic, partition) else {
            return Err(Error::data(
                "the error headers name no valid topic and partition",
            ));
        };
        let mut original = Message::new(topic);
        original.partition = Some(partition);
        // Our worker writes this header for a timestamp that the letter cannot have.
        original.timestamp = match self.header("timestamp") {
            Some(text) => text.parse().ok().filter(|millis| *millis >= 0),
            None => self.message.timestamp,
        };
        original.key = self.message.key.as_deref().map(Cow::Borrowed);
        original.value = self.message.value.as_deref().map(Cow::Borrowed);
        let headers = self.message.headers.iter();
        original.headers = headers
            .filter(|it| short_name(it).is_none())
            .cloned()
            .collect();
        Ok(original)
    }

    fn header(&self, name: &str) -> Option<Cow<'a, str>> {
        let mut headers = self.last_set.iter();
        let header = headers.rfind(|header| short_name(header) == Some(name))?;
        header.value.as_deref().map(String::from_utf8_lossy)
    }
}

impl Filter {
    /// Whether the letter is one of those chosen.
    pub fn matches(&self, letter: &Letter<'_>) -> bool {
        let is_among = |wanted: &[String], found: Option<Cow<'_, str>>| {
            wanted.is_empty() || found.is_some_and(|found| wanted.iter().any(|it| *it == found))
        };
        let stage = letter.stage().unwrap_or_default();
        is_among(&self.connectors, letter.connector())
            && is_among(&self.topics, letter.topic())
            && (self.stages.is_empty()
                || self.stages.iter().any(|it| it.eq_ignore_ascii_case(&stage)))
            && (self.reasons.is_empty() || self.matches_reason(&letter.reason()))
    }

    fn matches_reason(&self, exact: &str) -> bool {
        let general = reason::generalise(exact);
        // A summary ends a reason with this mark where it has left out the rest.
        let mut parts = self.reasons.iter().map(|it| it.trim_end_matches('…'));
        parts.any(|part| exact.contains(part) || general.contains(part))
    }
}

fn short_name(header: &Header) -> Option<&str> {
    header.name.strip_prefix(HEADER_PREFIX)
}
