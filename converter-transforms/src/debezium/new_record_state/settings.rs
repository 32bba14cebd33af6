//! ExtractNewRecordState's settings, and what they say about deletes.

use converter_core::{Loss, Setting, Settings};

use crate::settings::REPLACE_NULL;

const MODE: Setting = Setting::choice(
    "delete.tombstone.handling.mode",
    &[
        "drop",
        "tombstone",
        "delete-to-tombstone",
        "rewrite",
        "rewrite-with-tombstone",
    ],
    "What becomes of a delete event and of the tombstone after it.",
)
.with_default("tombstone");
const OLD_MODE: Setting = Setting::choice(
    "delete.handling.mode",
    &["drop", "none", "rewrite"],
    "Debezium 2's setting for delete events; it counts if it is set or `drop.tombstones=false`, and the new mode is not set.",
)
.with_default("drop");
const OLD_DROP_TOMBSTONES: Setting = Setting::boolean(
    "drop.tombstones",
    "Debezium 2's setting for tombstones; it counts if it or `delete.handling.mode` is set and the new mode is not.",
)
.with_default("true");
pub(super) const ADD_FIELDS: Setting = Setting::list(
    "add.fields",
    "Parts of the envelope to append to the row, each as `name` or `block.name`, perhaps with `:alias`.",
);
pub(super) const ADD_HEADERS: Setting = Setting::list(
    "add.headers",
    "Parts of the envelope to add as headers, written as in `add.fields`.",
);
pub(super) const FIELDS_PREFIX: Setting = Setting::text(
    "add.fields.prefix",
    "What the names of added fields start with.",
)
.with_default("__");
pub(super) const HEADERS_PREFIX: Setting = Setting::text(
    "add.headers.prefix",
    "What the names of added headers start with.",
)
.with_default("__");
pub(super) const ROUTE_BY: Setting = Setting::text(
    "route.by.field",
    "A column whose text, unless it is blank, becomes the topic.",
);
pub(super) const DROP_HEADER: Setting = Setting::text(
    "drop.fields.header.name",
    "A header that holds an array of fields to remove.",
);
pub(super) const DROP_FROM_KEY: Setting = Setting::boolean(
    "drop.fields.from.key",
    "Remove those fields from the key as well.",
)
.with_default("false");
pub(super) const DROP_ONLY_OPTIONAL: Setting = Setting::boolean(
    "drop.fields.keep.schema.compatible",
    "Of those fields, remove only the optional ones.",
)
.with_default("true");

pub(super) const TABLE: &[Setting] = &[
    MODE,
    OLD_MODE,
    OLD_DROP_TOMBSTONES,
    ADD_FIELDS,
    ADD_HEADERS,
    FIELDS_PREFIX,
    HEADERS_PREFIX,
    ROUTE_BY,
    DROP_HEADER,
    DROP_FROM_KEY,
    DROP_ONLY_OPTIONAL,
    REPLACE_NULL,
];

/// What a delete event becomes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Deletes {
    Dropped,
    /// Null under the row's schema.
    NullRow,
    /// Null without a schema.
    Tombstone,
    /// The old row, with `__deleted`.
    Rewritten,
}

/// What becomes of deletes, and whether tombstones are kept.
pub(super) fn delete_handling(settings: &Settings) -> (Deletes, bool) {
    // `drop.tombstones=true` alone does not ask for deletes to go, but in Debezium 2 they would.
    let is_old = settings.is_set(&OLD_MODE)
        || settings.is_set(&OLD_DROP_TOMBSTONES)
            && (!settings.boolean(&OLD_DROP_TOMBSTONES)
                || settings.allowed_loss().contains(Loss::UNDECLARED));
    let (mode, keeps_tombstones) = match settings.choice(&MODE) {
        _ if is_old && !settings.is_set(&MODE) => (
            settings.choice(&OLD_MODE),
            !settings.boolean(&OLD_DROP_TOMBSTONES),
        ),
        mode => (mode, mode == "rewrite-with-tombstone"),
    };
    let deletes = match mode {
        "drop" => Deletes::Dropped,
        "tombstone" | "none" => Deletes::NullRow,
        "delete-to-tombstone" => Deletes::Tombstone,
        _ => Deletes::Rewritten,
    };
    (deletes, keeps_tombstones)
}
