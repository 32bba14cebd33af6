//! A setting's group, display name, importance and width in a form. They follow from its name and
//! its kind, so any plugin gets them with no more than its table of settings.

use kconv::{Setting, SettingKind};

pub(super) const COMMON: &str = "Common";
/// For a connector's own settings that have no part of their name in common with another.
pub(super) const CONNECTOR: &str = "Connector";
pub(super) const OTHER: &str = "Other";
const ERRORS: &str = "Error Handling";
const TOPIC_CREATION: &str = "Topic Creation";
const EXACTLY_ONCE: &str = "Exactly Once Support";
const LIMITS: &str = "Limits";

/// How the groups start that come after the connector's own, in their order.
const LAST_GROUPS: &[&str] = &[
    CONNECTOR,
    "Key converter",
    "Value converter",
    "Header converter",
    "Transforms",
    "Predicates",
    ERRORS,
    TOPIC_CREATION,
    EXACTLY_ONCE,
    LIMITS,
    OTHER,
];

/// The groups that all connectors have, by the start of a name. They are Java's where it has them.
const GROUPS_BY_START: &[(&str, &str)] = &[
    ("transforms", "Transforms"),
    ("predicates", "Predicates"),
    ("errors.", ERRORS),
    ("allow.loss", ERRORS),
    ("refuse.", ERRORS),
    ("topic.creation.", TOPIC_CREATION),
    ("exactly.once.", EXACTLY_ONCE),
    ("transaction.boundary", EXACTLY_ONCE),
    ("offsets.storage.", EXACTLY_ONCE),
    ("limits.", LIMITS),
];

/// The groups that many connectors have, by the end of a name.
const GROUPS_BY_END: &[(&str, &str)] = &[
    (".include.list", "Filters"),
    (".exclude.list", "Filters"),
    (".handling.mode", "Data types"),
    (".precision.mode", "Data types"),
    (".adjustment.mode", "Data types"),
];

/// The ends of the names of settings that are not required, but that most users have to set.
const ESSENTIAL: &[&str] = &[
    "bootstrap.servers",
    "catalog.type",
    "catalog.uri",
    "catalog.warehouse",
    "database.password",
    "database.port",
    "registry.url",
    "table.include.list",
    "tables",
    "target.topic",
    "topic.prefix",
];
const ESSENTIAL_NAMES: &[&str] = &["file", "tasks.max", "topics", "topics.regex"];

const ACRONYMS: &[&str] = &[
    "arn", "aws", "ca", "cdc", "http", "id", "json", "lsn", "s3", "sasl", "ssl", "uri", "url",
];
const SPELLINGS: &[(&str, &str)] = &[
    ("acls", "ACLs"),
    ("dbname", "name"),
    ("deadletterqueue", "dead letter queue"),
    ("dt", "Transferia"),
    ("ms", "(ms)"),
    ("oauth2", "OAuth2"),
    ("seconds", "(s)"),
    ("sslcert", "SSL certificate"),
    ("sslkey", "SSL key"),
    ("sslmode", "SSL mode"),
    ("sslpassword", "SSL password"),
    ("sslrootcert", "SSL root certificate"),
];
const LONG_TEXTS: &[&str] = &[
    "file",
    "location",
    "query",
    "regex",
    "statements",
    "uri",
    "url",
    "warehouse",
];

/// The group of a setting that Connect or a convention has one for.
pub(super) fn known_group(name: &str) -> Option<&'static str> {
    let by_start = GROUPS_BY_START.iter().find(|it| name.starts_with(it.0));
    let by_end = || GROUPS_BY_END.iter().find(|it| name.ends_with(it.0));
    by_start.or_else(by_end).map(|(_, group)| *group)
}

/// The group of one of a plugin's own settings: the first part of its name, if another has it too.
pub(super) fn own_group(name: &str, all_names: &[&str]) -> String {
    if let Some(group) = known_group(name) {
        return group.to_owned();
    }
    let has_same_start = |other: &&&str| first_part(other) == first_part(name);
    let siblings = all_names.iter().filter(has_same_start);
    match siblings.filter(|it| known_group(it).is_none()).count() {
        0 | 1 => CONNECTOR.to_owned(),
        _ => display_name(first_part(name)),
    }
}

/// The start that all of a plugin's settings have and that so tells nothing, such as `iceberg.`.
pub(super) fn shared_start(table: &[Setting]) -> &'static str {
    let first = table.first().map_or("", Setting::name);
    let start = first.find('.').map_or("", |dot| &first[..=dot]);
    let is_shared = table.len() > 1 && table.iter().all(|it| it.name().starts_with(start));
    if is_shared { start } else { "" }
}

/// Groups of a lower rank come first.
pub(super) fn rank(group: &str) -> Option<usize> {
    LAST_GROUPS.iter().position(|it| group.starts_with(it))
}

/// `Slot retry delay (ms)` for `slot.retry.delay.ms`.
pub(super) fn display_name(name: &str) -> String {
    let mut spaced = String::new();
    for letter in name.chars() {
        // Glue's settings are in camel case.
        if letter.is_ascii_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let spaced = spaced.to_lowercase();
    let words = spaced.split([' ', '.', '-', '_']).map(spelled);
    let mut text = words.collect::<Vec<_>>().join(" ");
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// Whether a form should show the setting even when it shows few.
pub(super) fn is_essential(setting: &Setting) -> bool {
    let name = setting.name();
    let ends_name = |end: &&str| {
        let start = name.strip_suffix(end);
        start.is_some_and(|it| it.is_empty() || it.ends_with('.'))
    };
    setting.is_required() || ESSENTIAL_NAMES.contains(&name) || ESSENTIAL.iter().any(ends_name)
}

pub(super) fn width(setting: &Setting) -> &'static str {
    let last_part = setting.name().rsplit(['.', '-']).next().unwrap_or_default();
    match setting.kind() {
        SettingKind::Boolean | SettingKind::Integer { .. } => "SHORT",
        SettingKind::List | SettingKind::Choices(_) => "LONG",
        _ if LONG_TEXTS.contains(&last_part) => "LONG",
        _ => "MEDIUM",
    }
}

fn first_part(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

fn spelled(word: &str) -> String {
    match SPELLINGS.iter().find(|(short, _)| *short == word) {
        Some((_, spelling)) => (*spelling).to_owned(),
        None if ACRONYMS.contains(&word) => word.to_uppercase(),
        None => word.to_owned(),
    }
}
