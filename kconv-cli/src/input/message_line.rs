//! Reading a line of the `messages` framing, or of `kcat -J`.

use std::borrow::Cow;

use kconv::internal::base64;
use kconv::internal::json::raw_members;
use kconv::internal::text::{Quoted, closest};
use kconv::{Error, Header, Message, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

const EXAMPLE: &str = r#"a line is like {"topic":"orders","key":"42","value":{"base64":"AAAAAAEC"}}; for bare values, use --input-format lines"#;
const OURS: [&str; 7] = ["topic", "partition", "offset", "timestamp", "key", "value", "headers"];
const KCAT_ONLY: [&str; 4] = ["ts", "tstype", "broker", "payload"];

/// Whether a file that starts with this document is one of messages, and not of bare values.
pub(super) fn resembles(document: &[u8]) -> bool {
    let Ok(Ok(members)) = str::from_utf8(document).map(raw_members) else { return false };
    let has = |wanted: &str| members.iter().any(|(name, _)| name == wanted);
    let is_known = |name: &str| OURS.contains(&name) || KCAT_ONLY.contains(&name);
    has("topic")
        && (has("value") || has("key") || has("payload") && has("offset"))
        && members.iter().all(|(name, _)| is_known(name))
}

pub(super) fn parse(line: &str) -> Result<Message<'_>> {
    parse_members(line).map_err(|error| {
        let help = error.help().unwrap_or(EXAMPLE).to_owned();
        error.context("the line is no message").with_help(help)
    })
}

fn parse_members(line: &str) -> Result<Message<'_>> {
    let members = raw_members(line).map_err(|error| match error.classify() {
        // Such an error quotes the value.
        serde_json::error::Category::Data => Error::data("expected a JSON object"),
        _ => Error::data(format!("it is not JSON: {error}")),
    })?;
    if !members.iter().any(|(name, _)| name == "topic") {
        return Err(Error::data("it has no `topic`"));
    }
    let mut message = Message::default();
    for (name, raw) in members {
        set_member(&mut message, &name, raw)
            .map_err(|error| error.context(Quoted(&name).to_string()))?;
    }
    Ok(message)
}

fn set_member<'a>(message: &mut Message<'a>, name: &str, raw: &'a RawValue) -> Result<()> {
    match name {
        "topic" => message.topic = typed(raw, "a string")?,
        "partition" => message.partition = typed(raw, "an int32")?,
        "offset" => message.offset = typed(raw, "an int64")?,
        "timestamp" => message.timestamp = typed(raw, "an int64")?,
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
    let pairs: Vec<(String, &RawValue)> = match raw_members(raw.get()) {
        Ok(members) => members,
        Err(_) => {
            let items = typed::<Option<Vec<&RawValue>>>(raw, EXPECTED)?.unwrap_or_default();
            match items.as_chunks() {
                (flat @ [[name, _], ..], []) if name.get().starts_with('"') => {
                    flat.iter().map(|&[name, value]| Ok((typed(name, EXPECTED)?, value))).collect()
                }
                _ => items.iter().map(|pair| typed(pair, EXPECTED)).collect::<Result<_>>(),
            }?
        }
    };
    pairs.into_iter().map(|(name, value)| Ok(Header::new(name, bytes(value)?))).collect()
}
