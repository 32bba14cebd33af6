//! Settings in JSON, as Connect's REST API takes them.

use serde_json::value::RawValue;

use super::ParsedSetting;
use crate::json_text::raw_members;
use crate::text::Quoted;
use crate::{Error, Result};

pub(super) fn parse(text: &str, source: &str) -> Result<Vec<ParsedSetting>> {
    let members_of = |object| {
        raw_members(object).map_err(|error| {
            Error::config(format!(
                "{source} is not a JSON object of settings: {error}"
            ))
        })
    };
    let mut members = members_of(text)?;
    // The REST API wraps the settings as `{"name":…,"config":{…}}`. Of its other members, only the
    // name is a setting.
    let is_config =
        |(name, value): &(String, &RawValue)| name == "config" && value.get().starts_with('{');
    if let Some(&(_, config)) = members.iter().find(|member| is_config(member)) {
        members.retain(|(name, _)| name == "name");
        members.extend(members_of(config.get())?);
    }

    let line_starts: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let mut entries = Vec::new();
    for (name, value) in members {
        // A raw value is a slice of `text`, so its address gives its line.
        let offset = value.get().as_ptr().addr() - text.as_ptr().addr();
        let line = 1 + line_starts.partition_point(|&start| start < offset);
        let located = |error: Error| error.context(format!("{source}:{line}: {}", Quoted(&name)));
        if let Some(value) = text_of(value).map_err(located)? {
            entries.push(ParsedSetting { name, value, line });
        }
    }
    Ok(entries)
}

/// Bare numbers and booleans count as their text, and null as unset.
fn text_of(value: &RawValue) -> Result<Option<String>> {
    match value.get().as_bytes().first() {
        Some(b'"') => {
            serde_json::from_str(value.get()).map_err(|error| Error::config(error.to_string()))
        }
        Some(b'{' | b'[') => Err(
            Error::config("expected a string, found an object or a list")
                .with_help("write a list as one string with commas, and nested names with dots"),
        ),
        Some(b'n') => Ok(None),
        _ => Ok(Some(value.get().to_owned())),
    }
}
