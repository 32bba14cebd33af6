//! The settings of a connector that a pipeline reads itself.

use converter_core::{Setting, Side};

use crate::Format;

pub(crate) const KEY_CONVERTER: Setting =
    Setting::text("key.converter", "The class of the keys' converter.")
        .with_default(Format::Json.class());
pub(crate) const VALUE_CONVERTER: Setting =
    Setting::text("value.converter", "The class of the values' converter.")
        .with_default(Format::Json.class());
pub(crate) const HEADER_CONVERTER: Setting =
    Setting::text("header.converter", "The class of the headers' converter.")
        .with_default("org.apache.kafka.connect.storage.SimpleHeaderConverter");
pub(crate) const TRANSFORMS: Setting = Setting::list(
    "transforms",
    "The aliases of the transforms, in the order in which they run.",
);
pub(crate) const PREDICATES: Setting =
    Setting::list("predicates", "The aliases of the predicates.");

pub(crate) const REFUSE_KEY_IDS: Setting = Setting::boolean(
    "refuse.key.schema.ids",
    "Stop at a key that has a schema id, which would be wrong if it passed as bytes to another registry's topic.",
)
.with_default("false");

const MANAGED: &str = "Only Confluent Cloud's managed connectors have this; set `key.converter` and `value.converter`.";

/// What chooses the converters and the transforms.
pub(crate) const COMPONENTS: &[Setting] = &[
    KEY_CONVERTER,
    VALUE_CONVERTER,
    HEADER_CONVERTER,
    TRANSFORMS,
    PREDICATES,
    REFUSE_KEY_IDS,
    Setting::text("input.data.format", MANAGED)
        .also_named(&["input.key.format", "input.value.format"])
        .refused(),
    Setting::text("output.data.format", MANAGED)
        .also_named(&[
            "output.data.key.format",
            "output.data.value.format",
            "output.key.format",
        ])
        .refused(),
];

pub(crate) const TYPE: Setting =
    Setting::text("type", "The class of this transform or predicate.").required();
pub(crate) const PREDICATE: Setting = Setting::text(
    "predicate",
    "The alias of the predicate that a record must match.",
);
pub(crate) const NEGATE: Setting = Setting::boolean(
    "negate",
    "Apply the transform where the predicate does not match.",
)
.with_default("false");

/// What stands under `transforms.ALIAS.` beside the transform's own settings.
pub(crate) const LINK: &[Setting] = &[TYPE, PREDICATE, NEGATE];

pub(crate) const TOLERANCE: Setting = Setting::choice(
    "errors.tolerance",
    &["none", "all"],
    "Whether a bad record is skipped. An outage never is.",
)
.with_default("none");
pub(crate) const LOG: Setting =
    Setting::boolean("errors.log.enable", "Log each skipped record's error.").with_default("false");
pub(crate) const LOG_CONTENTS: Setting = Setting::boolean(
    "errors.log.include.messages",
    "Show a bad record's contents beside its error.",
)
.with_default("false");
pub(crate) const RETRY_TIMEOUT: Setting = Setting::integer(
    "errors.retry.timeout",
    "For how many milliseconds to try again while a registry is unavailable; -1 is for ever.",
)
.between(-1, i64::MAX)
.with_default("0");
pub(crate) const RETRY_DELAY: Setting = Setting::integer(
    "errors.retry.delay.max.ms",
    "The longest wait between those tries.",
)
.between(0, i64::MAX)
.with_default("60000");

/// What happens when a record fails.
pub(crate) const ERRORS: &[Setting] = &[TOLERANCE, LOG, LOG_CONTENTS, RETRY_TIMEOUT, RETRY_DELAY];

pub(crate) fn converter_of(side: Side) -> &'static Setting {
    match side {
        Side::Key => &KEY_CONVERTER,
        Side::Value => &VALUE_CONVERTER,
    }
}
