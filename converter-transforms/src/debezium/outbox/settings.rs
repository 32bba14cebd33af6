//! The outbox router's settings.

use converter_core::{Limits, Loss, Result, Setting, Settings, Text};

use crate::settings::{items, malformed};

pub(super) const ID: Setting = Setting::text(
    "table.field.event.id",
    "The column that becomes the header `id`.",
)
.with_default("id");
pub(super) const KEY: Setting =
    Setting::text("table.field.event.key", "The column that becomes the key.")
        .with_default("aggregateid");
pub(super) const PAYLOAD: Setting = Setting::text(
    "table.field.event.payload",
    "The column that becomes the value.",
)
.with_default("payload");
pub(super) const TIMESTAMP: Setting = Setting::text(
    "table.field.event.timestamp",
    "A column that gives the timestamp, in place of the envelope's `ts_ms`.",
);
pub(super) const VERSION: Setting = Setting::text(
    "table.field.event.schema.version",
    "An int32 column that gives the version of the value's schema, if a placement makes one.",
);
const TYPE: Setting = Setting::text(
    "table.field.event.type",
    "A column that Java does not use either.",
)
.ignored();
pub(super) const ROUTE_BY: Setting =
    Setting::text("route.by.field", "The column that the topic is made from.")
        .with_default("aggregatetype");
pub(super) const ROUTE_REGEX: Setting = Setting::text(
    "route.topic.regex",
    "A Java regular expression for that column's text.",
)
.with_default("(?<routedByValue>.*)");
pub(super) const ROUTE_REPLACEMENT: Setting = Setting::text(
    "route.topic.replacement",
    "The topic for text that matches; other text is the topic itself.",
)
.with_default("outbox.event.${routedByValue}");
pub(super) const TOMBSTONES: Setting = Setting::boolean(
    "route.tombstone.on.empty.payload",
    "Make a tombstone of a null or blank payload.",
)
.with_default("false");
const PLACEMENTS: Setting = Setting::list(
    "table.fields.additional.placement",
    "Further columns, each as `column:header`, `column:envelope` or `column:partition`, perhaps with `:alias`.",
);
pub(super) const MISSING: Setting = Setting::choice(
    "table.field.additional.missing",
    &["error", "ignore"],
    "What happens if the table lacks one of those columns.",
)
.with_default("error");
pub(super) const UPDATES: Setting = Setting::choice(
    "table.op.invalid.behavior",
    &["warn", "error", "fatal"],
    "Whether an update of the table is dropped with a warning, is dropped with a logged error, or fails.",
)
.with_default("fatal")
.with_java_default("warn", Loss::UNDECLARED);
pub(super) const EXPAND: Setting = Setting::boolean(
    "table.expand.json.payload",
    "Turn a payload that is a JSON object into a struct.",
)
.with_default("false");
pub(super) const NULLS: Setting = Setting::choice(
    "table.json.payload.null.behavior",
    &["ignore", "optional_bytes"],
    "Whether that struct leaves out a member that is null, or has it as optional bytes.",
)
.with_default("optional_bytes")
.with_java_default("ignore", Loss::NULL);
const FIELD_NAMES: Setting = Setting::text(
    "field.name.adjustment.mode",
    "Leave it unset; an expanded payload keeps its members' names.",
)
.with_default("none")
.refused();
const TRACING: Setting =
    Setting::text("tracing.*", "Settings of Java's OpenTelemetry spans.").ignored();

pub(super) fn table() -> Vec<Setting> {
    let own = [
        ID,
        KEY,
        PAYLOAD,
        TIMESTAMP,
        VERSION,
        TYPE,
        ROUTE_BY,
        ROUTE_REGEX,
        ROUTE_REPLACEMENT,
        TOMBSTONES,
        PLACEMENTS,
        MISSING,
        UPDATES,
        EXPAND,
        NULLS,
        FIELD_NAMES,
        TRACING,
    ];
    [&own, Limits::SETTINGS].concat()
}

/// Where a further column goes.
#[derive(Debug)]
pub(super) struct Placement {
    pub(super) column: String,
    pub(super) place: Place,
    pub(super) alias: Text,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Header,
    Envelope,
    Partition,
}

impl Placement {
    pub(super) fn list(settings: &Settings) -> Result<Vec<Self>> {
        let invalid =
            || malformed(settings, &PLACEMENTS, "`column:place`").with_help(PLACEMENTS.doc());
        items(settings, &PLACEMENTS)?
            .into_iter()
            .map(|item| Self::parse(item).ok_or_else(invalid))
            .collect()
    }

    fn parse(item: &str) -> Option<Self> {
        let (column, place, alias) = match item.split(':').collect::<Vec<_>>()[..] {
            [column, place] | [column, place, ""] => (column, place, column),
            [column, place, alias] => (column, place, alias),
            _ => return None,
        };
        let place = match &*place.trim().to_ascii_lowercase() {
            "header" => Place::Header,
            "envelope" => Place::Envelope,
            "partition" => Place::Partition,
            _ => return None,
        };
        Some(Self {
            column: column.to_owned(),
            place,
            alias: alias.into(),
        })
    }
}
