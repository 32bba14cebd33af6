//! Which of some other schemas one refers to.

use converter_core::Limits;
use converter_core::json_text::Json;
use converter_registry::Dependency;

/// The imports that a `$ref` of `text` leads into. A text that is no JSON has none.
pub(crate) fn referred_to<'a>(
    text: &str,
    imports: &'a [Dependency],
    limits: &Limits,
) -> Vec<&'a Dependency> {
    let Ok(json) = Json::parse(text, limits) else {
        return Vec::new();
    };
    let targets = targets(&json);
    let is_target = |name: &str| targets.iter().any(|target| may_lead_to(target, name));
    let has_target_id = |import: &Dependency| {
        let json = Json::parse(&import.text, limits).unwrap_or(Json::Null);
        let mut ids = ["$id", "id"].iter().filter_map(|it| json.get(it)?.as_str());
        ids.any(is_target)
    };
    let is_referred = |import: &&Dependency| is_target(&import.name) || has_target_id(import);
    imports.iter().filter(is_referred).collect()
}

/// What stands before the `#` in each `$ref` that leaves the document.
fn targets(root: &Json) -> Vec<&str> {
    let (mut targets, mut pending) = (Vec::new(), vec![root]);
    while let Some(json) = pending.pop() {
        let target = json.get("$ref").and_then(Json::as_str).map(document_of);
        targets.extend(target.filter(|target| !target.is_empty()));
        let members = json.as_object().unwrap_or_default();
        pending.extend(members.iter().map(|(_, value)| value));
        pending.extend(json.as_array().unwrap_or_default());
    }
    targets
}

/// Either may be relative, so one must be the other's end, in whole segments of a path.
fn may_lead_to(target: &str, name: &str) -> bool {
    let [target, name] = [target, document_of(name)].map(|uri| {
        let segments = uri.rsplit('/');
        segments.take_while(|segment| !matches!(*segment, "." | ".."))
    });
    target.zip(name).all(|(one, other)| one == other)
}

fn document_of(uri: &str) -> &str {
    uri.split_once('#').map_or(uri, |(document, _)| document)
}
