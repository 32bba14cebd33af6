//! The three predicates.

use converter_core::{Plugin, Predicate, Record, Result, Setting, Settings};
use converter_regex::JavaRegex;

use crate::router::ByTopic;
use crate::settings::parsed;

const PACKAGE: &str = "org.apache.kafka.connect.transforms.predicates";

const NAME: Setting = Setting::text("name", "The name of a header that the record has.").required();
const PATTERN: Setting = Setting::text(
    "pattern",
    "A Java regular expression that the whole topic matches.",
)
.required();

pub(super) fn plugins() -> Vec<Plugin> {
    vec![
        Plugin::predicate_with_settings(
            &format!("{PACKAGE}.HasHeaderKey"),
            &[NAME],
            HasHeaderKey::new,
        ),
        Plugin::predicate_with_settings(&format!("{PACKAGE}.RecordIsTombstone"), &[], |_| {
            Ok(RecordIsTombstone)
        }),
        Plugin::predicate_with_settings(
            &format!("{PACKAGE}.TopicNameMatches"),
            &[PATTERN],
            TopicNameMatches::new,
        ),
    ]
}

#[derive(Debug)]
struct HasHeaderKey {
    name: String,
}

impl HasHeaderKey {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            name: settings.text(&NAME).to_owned(),
        })
    }
}

impl Predicate for HasHeaderKey {
    fn test(&self, record: &Record) -> Result<bool> {
        Ok(record
            .headers
            .iter()
            .any(|header| header.name == *self.name))
    }
}

#[derive(Debug)]
struct RecordIsTombstone;

impl Predicate for RecordIsTombstone {
    fn test(&self, record: &Record) -> Result<bool> {
        // As in Java, a null under a schema counts too.
        Ok(record.value.is_null())
    }
}

#[derive(Debug)]
struct TopicNameMatches {
    regex: JavaRegex,
    results: ByTopic<bool>,
}

impl TopicNameMatches {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            regex: parsed(settings, &PATTERN, JavaRegex::new)?,
            results: ByTopic::new(),
        })
    }
}

impl Predicate for TopicNameMatches {
    fn test(&self, record: &Record) -> Result<bool> {
        self.results
            .get(&record.topic, || self.regex.matches(&record.topic))
    }
}
