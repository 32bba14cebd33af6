//! Rewrites the topic with a regular expression.

use converter_core::{Plugin, Record, Result, Setting, Settings, Transform};

use crate::plugin;
use crate::router::Router;
use crate::settings::given;

const CLASS: &str = "org.apache.kafka.connect.transforms.RegexRouter";

const REGEX: Setting = Setting::text(
    "regex",
    "A Java regular expression that the whole topic must match.",
)
.required();
const REPLACEMENT: Setting = Setting::text(
    "replacement",
    "What the match becomes, with `$1` or `${name}` for a group; it must be given, but may be empty.",
);

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[REGEX, REPLACEMENT], RegexRouter::new)
}

#[derive(Debug)]
struct RegexRouter {
    router: Router,
}

impl RegexRouter {
    fn new(settings: &Settings) -> Result<Self> {
        given(settings, &REPLACEMENT)?;
        Ok(Self {
            router: Router::new(settings, &REGEX, &REPLACEMENT)?,
        })
    }
}

impl Transform for RegexRouter {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        if let Some(topic) = self.router.route(&record.topic)? {
            record.topic = topic;
        }
        Ok(Some(record))
    }
}
