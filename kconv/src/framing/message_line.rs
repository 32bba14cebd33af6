//! Reading a line of the `messages` framing, or of `kcat -J`.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json_parts::visit_json_parts;
use crate::text::{Quoted, base64, closest};
use crate::{Error, Header, Message, Result};

const EXAMPLE: &str =
    r#"a line is like {"topic":"orders","key":"42","value":{"base64":"AAAAAAEC"}}"#;
const OURS: [&str; 7] = [
    "topic",
    "partition",
    "offset",
    "timestamp",
    "key",
    "value",
    "headers",
];
const KCAT_ONLY: [&str; 4] = ["ts", "tstype", "broker", "payload"];
/// The limit on a line's headers, which take far more memory once parsed than as text.
const MOST_HEADERS: usize = 100_000;

/// Whether this document has the members of a message, and no others.
pub(super) fn resembles(document: &str) -> bool {
    let (mut names, mut has_other) = (Vec::new(), false);
    let parsed = visit_json_parts(document, |name, _| {
        match OURS
            .iter()
            .chain(&KCAT_ONLY)
            .find(|known| name.as_deref() == Some(known))
        {
            // Each name is kept once, so that a line of repeated members cannot make this list
            // grow.
            Some(known) if !names.contains(known) => names.push(known),
            Some(_) => {}
            None => has_other = true,
        }
    });
    let has = |wanted| names.contains(&wanted);
    parsed.is_ok()
        && !has_other
        && has("topic")
        && (has("value") || has("key") || has("payload") && has("offset"))
}

pub(super) fn parse<'a>(line: &'a str, option_name: &str) -> Result<Message<'a>> {
    parse_members(line).map_err(|error| {
        let example = || format!("{EXAMPLE}; for bare values, use {option_name} lines");
        let help = error.help().map_or_else(example, str::to_owned);
        error.context("the line is no message").with_help(help)
    })
}

pub(super) fn parse_members(line: &str) -> Result<Message<'_>> {
    let (mut message, mut has_topic, mut outcome) = (Message::default(), false, Ok(()));
    let mut names = Vec::with_capacity(OURS.len() + KCAT_ONLY.len());
    let parsed = visit_json_parts(line, |name, raw| {
        // This is noted even after an error, since a missing topic is the error to report first.
        has_topic |= name.as_deref() == Some("topic");
        let Some(name) = name.filter(|_| outcome.is_ok()) else {
            return;
        };
        outcome = match names
            .iter()
            .any(|earlier: &String| our_name(earlier) == our_name(&name))
        {
            true => Err(Error::data("it is given twice")),
            false => set_member(&mut message, &name, raw),
        }
        .map_err(|error| error.context(Quoted(&name).to_string()));
        names.push(name);
    });
    match parsed {
        Err(error) if !error.is_data() => Err(Error::data(format!("it is not JSON: {error}"))),
        // Any other error would quote the value.
        _ if !line.trim_start().starts_with('{') => Err(Error::data("expected a JSON object")),
        _ if !has_topic => Err(Error::data("it has no `topic`")),
        _ => outcome.map(|()| message),
    }
}

fn our_name(name: &str) -> &str {
    match name {
        "payload" => "value",
        "ts" => "timestamp",
        _ => name,
    }
}

fn set_member<'a>(message: &mut Message<'a>, name: &str, raw: &'a RawValue) -> Result<()> {
    match name {
        "topic" => message.topic = typed(raw, "a string")?,
        "partition" => message.partition = typed(raw, "an int32")?,
        "offset" => message.offset = typed(raw, "an int64")?,
        "timestamp" => message.timestamp = typed(raw, "an int64")?,
        // kcat prints -1 for a message without a timestamp.
        "ts" => message.timestamp = typed::<Option<i64>>(raw, "an int64")?.filter(|&ts| ts >= 0),
        "key" => message.key = bytes(raw)?.map(Cow::Owned),
        "value" | "payload" => message.value = bytes(raw)?.map(Cow::Owned),
        "headers" => message.headers = headers(raw)?,
        "tstype" | "broker" => {}
        _ => {
            let error = Error::data("a message has no such member");
            let help = closest(name, OURS).map(|meant| format!("did you mean `{meant}`?"));
            return Err(help.into_iter().fold(error, Error::with_help));
        }
    }
    Ok(())
}

fn typed<'a, T: Deserialize<'a>>(raw: &'a RawValue, expected: &str) -> Result<T> {
    serde_json::from_str(raw.get())
        .map_err(|_| Error::data(format!("expected {expected}")).with_content(raw.get()))
}

fn bytes(raw: &RawValue) -> Result<Option<Vec<u8>>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Binary<'a> {
        #[serde(borrow)]
        base64: Cow<'a, str>,
    }

    const EXPECTED: &str = r#"null, a string or {"base64":"…"}"#;
    if raw.get().starts_with('{') {
        return base64::decode(typed::<Binary<'_>>(raw, EXPECTED)?.base64.as_bytes()).map(Some);
    }
    Ok(typed::<Option<String>>(raw, EXPECTED)?.map(String::into_bytes))
}

/// A list of pairs. kcat writes names and values in one flat list, and its older versions an object.
fn headers(raw: &RawValue) -> Result<Vec<Header>> {
    const EXPECTED: &str = "a list of pairs of a name and a value";
    let mut parts = Vec::new();
    let parsed = visit_json_parts(raw.get(), |name, part| {
        // kcat's flat list has two parts for each header. One header too many is kept for the check
        // below.
        if parts.len() < 2 * (MOST_HEADERS + 1) {
            parts.push((name, part));
        }
    });
    if parsed.is_err() {
        // Of what is neither a list nor an object, only `null` reads as `()`. It means no headers.
        return typed::<()>(raw, EXPECTED).map(|()| Vec::new());
    }
    let pair = |(name, part)| match name {
        Some(name) => Ok((name, part)),
        None => typed(part, EXPECTED),
    };
    let pairs: Vec<(String, &RawValue)> = match parts.as_chunks() {
        (flat @ [[(None, name), _], ..], []) if name.get().starts_with('"') => flat
            .iter()
            .map(|[(_, name), (_, value)]| Ok((typed(name, EXPECTED)?, *value)))
            .collect(),
        _ => parts.into_iter().map(pair).collect::<Result<_>>(),
    }?;
    if pairs.len() > MOST_HEADERS {
        return Err(Error::data(format!("there are more than {MOST_HEADERS}")));
    }
    pairs
        .into_iter()
        .map(|(name, value)| Ok(Header::new(name, bytes(value)?)))
        .collect()
}
