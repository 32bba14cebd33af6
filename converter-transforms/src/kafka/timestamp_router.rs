//! Puts the record's timestamp into its topic.

use converter_core::{Error, Plugin, Record, Result, Setting, Settings, Transform};

use crate::instant::Instant;
use crate::java::date_pattern::DatePattern;
use crate::plugin;
use crate::settings::parsed;

const CLASS: &str = "org.apache.kafka.connect.transforms.TimestampRouter";

const TOPIC_FORMAT: Setting = Setting::text(
    "topic.format",
    "The new topic, with `${topic}` and `${timestamp}` filled in.",
)
.with_default("${topic}-${timestamp}");
const TIMESTAMP_FORMAT: Setting = Setting::text(
    "timestamp.format",
    "The SimpleDateFormat pattern of `${timestamp}`.",
)
.with_default("yyyyMMdd");

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(
        CLASS,
        &[TOPIC_FORMAT, TIMESTAMP_FORMAT],
        TimestampRouter::new,
    )
}

#[derive(Debug)]
struct TimestampRouter {
    pieces: Vec<Piece>,
    pattern: DatePattern,
}

#[derive(Debug)]
enum Piece {
    Literal(char),
    Topic,
    Timestamp,
}

impl TimestampRouter {
    fn new(settings: &Settings) -> Result<Self> {
        let mut rest = settings.text(&TOPIC_FORMAT);
        // The format is cut up once, so that a topic which itself holds `${timestamp}` stays text.
        let mut pieces = Vec::new();
        while let Some(first) = rest.chars().next() {
            let placeholders = [
                ("${topic}", Piece::Topic),
                ("${timestamp}", Piece::Timestamp),
            ];
            let found = placeholders
                .into_iter()
                .find(|(name, _)| rest.starts_with(name));
            let (length, piece) = match found {
                Some((name, piece)) => (name.len(), piece),
                None => (first.len_utf8(), Piece::Literal(first)),
            };
            pieces.push(piece);
            rest = &rest[length..];
        }
        let pattern = |text: &str| DatePattern::new(text, settings.allowed_loss());
        Ok(Self {
            pieces,
            pattern: parsed(settings, &TIMESTAMP_FORMAT, pattern)?,
        })
    }
}

impl Transform for TimestampRouter {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let millis = record
            .timestamp
            .ok_or_else(|| Error::data("the record has no timestamp"))?;
        let mut topic = String::with_capacity(record.topic.len() + 32);
        for piece in &self.pieces {
            match piece {
                Piece::Literal(character) => topic.push(*character),
                Piece::Topic => topic.push_str(&record.topic),
                Piece::Timestamp => self
                    .pattern
                    .append(&mut topic, Instant::from_millis(millis))?,
            }
        }
        record.topic = topic.into();
        Ok(Some(record))
    }
}
