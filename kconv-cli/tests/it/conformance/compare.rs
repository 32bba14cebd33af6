//! Comparing a recorded message with ours.

use std::fmt::Debug;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;

use super::exact_json::Json;

/// The error is the first difference.
pub(super) type Verdict = Result<(), String>;

/// The magic byte and the schema's id.
const PREFIX: usize = 5;

#[derive(Deserialize)]
pub(super) struct Message {
    topic: String,
    partition: Option<i32>,
    timestamp: Option<i64>,
    key: Option<Data>,
    value: Option<Data>,
    #[serde(default)]
    headers: Vec<(String, Option<Data>)>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Data {
    Text(String),
    Binary { base64: String },
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Comparison {
    Bytes,
    /// By value, for where Java's order of a map's entries comes from hashing.
    Json,
    /// As `Json`, but without the clock and the version of whoever wrote the event.
    Event,
}

impl Comparison {
    pub(super) fn of_messages(self, expected: &Message, found: &Message) -> Verdict {
        same("topic", &expected.topic, &found.topic)?;
        if expected.partition.is_some() {
            same("partition", expected.partition, found.partition)?;
        }
        if expected.timestamp.is_some() {
            same("timestamp", expected.timestamp, found.timestamp)?;
        }
        self.of_data("key", expected.key.as_ref(), found.key.as_ref())?;
        self.of_data("value", expected.value.as_ref(), found.value.as_ref())?;
        let (expected, found) = (&expected.headers, &found.headers);
        same_items("header", expected, found, |expected, found| {
            same("name", &expected.0, &found.0)?;
            self.of_data("value", expected.1.as_ref(), found.1.as_ref())
        })
    }

    fn of_data(self, what: &str, expected: Option<&Data>, found: Option<&Data>) -> Verdict {
        let [expected, found] = [expected, found].map(|data| data.map(Data::bytes));
        let [expected, found] = [expected.as_deref(), found.as_deref()];
        let by_value = expected.and_then(|bytes| self.json(bytes));
        if by_value.is_some() && by_value == found.and_then(|bytes| self.json(bytes)) {
            return Ok(());
        }
        let text = |bytes: &[u8]| bytes.escape_ascii().to_string();
        same(what, &expected.map(text), &found.map(text))
    }

    /// The prefix and what counts of the JSON after it, or `None` if every byte counts.
    fn json(self, bytes: &[u8]) -> Option<(&[u8], Json)> {
        if self == Self::Bytes {
            return None;
        }
        let length = if bytes.starts_with(&[0]) { PREFIX } else { 0 };
        let (prefix, text) = bytes.split_at_checked(length)?;
        let mut json = Json::parse(text)?;
        let schema = json.member("schema").cloned();
        let payload = match (schema, json.member("payload")) {
            (Some(schema), Some(_)) => {
                sort_defaults(json.member_mut("schema")?);
                let payload = json.member_mut("payload")?;
                sort_maps(&schema, payload);
                payload
            }
            _ => &mut json,
        };
        if self == Self::Event && payload.member("op").is_some() {
            payload.remove(&["ts_ms", "ts_us", "ts_ns"]);
            if let Some(source) = payload.member_mut("source") {
                source.remove(&["version"]);
            }
        }
        Some((prefix, json))
    }
}

impl Data {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.clone().into_bytes(),
            Self::Binary { base64 } => BASE64_STANDARD.decode(base64).unwrap(),
        }
    }
}

/// Sorts each map that is written as a list of pairs. Only the schema tells it from an array.
fn sort_maps(schema: &Json, value: &mut Json) {
    let sort_by = |part: &str, value: &mut Json| {
        if let Some(schema) = schema.member(part) {
            sort_maps(schema, value);
        }
    };
    match value {
        Json::Object(members) => {
            for field in schema.member("fields").into_iter().flat_map(Json::items) {
                if let Some(Json::String(name)) = field.member("field")
                    && let Some(member) = members.get_mut(name)
                {
                    sort_maps(field, member);
                }
            }
            members.values_mut().for_each(|it| sort_by("values", it));
        }
        Json::Array(pairs) if schema.member("keys").is_some() => {
            for pair in &mut *pairs {
                if let Json::Array(pair) = pair {
                    let parts = ["keys", "values"].into_iter().zip(pair);
                    parts.for_each(|(part, value)| sort_by(part, value));
                }
            }
            pairs.sort();
        }
        Json::Array(items) => items.iter_mut().for_each(|it| sort_by("items", it)),
        _ => {}
    }
}

fn sort_defaults(schema: &mut Json) {
    if let Some(mut default) = schema.member("default").cloned() {
        sort_maps(schema, &mut default);
        *schema.member_mut("default").unwrap() = default;
    }
    for part in ["fields", "items", "keys", "values"] {
        match schema.member_mut(part) {
            Some(Json::Array(fields)) => fields.iter_mut().for_each(sort_defaults),
            Some(inner) => sort_defaults(inner),
            None => {}
        }
    }
}

pub(super) fn same<T: PartialEq + Debug + Copy>(what: &str, expected: T, found: T) -> Verdict {
    if expected == found {
        return Ok(());
    }
    Err(format!(
        "the {what} differs\nexpected: {expected:?}\n   found: {found:?}"
    ))
}

pub(super) fn same_items<T>(
    noun: &str,
    expected: &[T],
    found: &[T],
    compare: impl Fn(&T, &T) -> Verdict,
) -> Verdict {
    for (number, (expected, found)) in (1..).zip(expected.iter().zip(found)) {
        compare(expected, found).map_err(|difference| format!("{noun} {number}: {difference}"))?;
    }
    same(&format!("number of {noun}s"), expected.len(), found.len())
}
