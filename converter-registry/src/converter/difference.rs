//! The first place where two schemas differ, for people who wonder why one was not found.

use converter_core::Limits;
use converter_core::json_text::{Escaping, Json};
use converter_core::text::Quoted;

use crate::SchemaText;

/// Describes the first difference of `ours` from the registry's schema, if there is any.
pub(super) fn first_difference(
    ours: &SchemaText,
    theirs: &SchemaText,
    limits: &Limits,
) -> Option<String> {
    let in_text = match (
        Json::parse(&ours.text, limits),
        Json::parse(&theirs.text, limits),
    ) {
        (Ok(our_tree), Ok(their_tree)) => in_json(&our_tree, &their_tree, "")
            .or_else(|| (our_tree != their_tree).then(|| "the order of members differs".into())),
        _ => in_lines(&ours.text, &theirs.text),
    };
    let in_references =
        || (ours.references != theirs.references).then(|| "the references differ".into());
    in_text.or_else(in_references)
}

fn in_json(ours: &Json, theirs: &Json, path: &str) -> Option<String> {
    let compare = |step: &str, ours: Option<&Json>, theirs: Option<&Json>| {
        let path = format!("{path}/{step}");
        match ours.zip(theirs) {
            Some((ours, theirs)) => in_json(ours, theirs, &path),
            None => Some(describe_difference(
                &Quoted(&path),
                ours.map(print),
                theirs.map(print),
            )),
        }
    };
    match (ours, theirs) {
        _ if ours == theirs => None,
        (Json::Object(our_members), Json::Object(their_members)) => {
            let mut names = our_members
                .iter()
                .chain(their_members)
                .map(|(name, _)| name);
            names.find_map(|name| compare(name, ours.get(name), theirs.get(name)))
        }
        (Json::Array(ours), Json::Array(theirs)) => {
            (0..ours.len().max(theirs.len())).find_map(|index| {
                let (ours, theirs) = (ours.get(index), theirs.get(index));
                // An Avro field is better known by its name than by its position.
                let name = ours.or(theirs).and_then(|item| item.get("name")?.as_str());
                compare(
                    &name.map_or_else(|| index.to_string(), str::to_owned),
                    ours,
                    theirs,
                )
            })
        }
        _ => {
            let place = Quoted(if path.is_empty() { "/" } else { path });
            Some(describe_difference(
                &place,
                Some(print(ours)),
                Some(print(theirs)),
            ))
        }
    }
}

fn in_lines(ours: &str, theirs: &str) -> Option<String> {
    // Indentation and blank lines are ignored, since registries reprint what they store.
    let lines = |text: &str| -> Vec<(usize, String)> {
        let numbered = (1..).zip(text.lines().map(|line| line.trim().to_owned()));
        numbered.filter(|(_, line)| !line.is_empty()).collect()
    };
    let (ours, theirs) = (lines(ours), lines(theirs));
    (0..ours.len().max(theirs.len())).find_map(|index| {
        let (number, _) = ours.get(index).or(theirs.get(index))?;
        let [ours, theirs] = [&ours, &theirs].map(|lines| Some(lines.get(index)?.1.clone()));
        (ours != theirs).then(|| describe_difference(&format_args!("line {number}"), ours, theirs))
    })
}

fn describe_difference(
    place: &dyn std::fmt::Display,
    ours: Option<String>,
    theirs: Option<String>,
) -> String {
    let [ours, theirs] = [ours, theirs]
        .map(|part| part.map_or_else(|| "nothing".to_owned(), |part| Quoted(&part).to_string()));
    format!("at {place} this schema has {ours} and that one has {theirs}")
}

fn print(json: &Json) -> String {
    let mut text = Vec::new();
    json.append(&mut text, Escaping::Minimal);
    String::from_utf8_lossy(&text).into_owned()
}
