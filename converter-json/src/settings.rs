//! The settings of `JsonConverter`.

use converter_core::{Limits, Loss, Setting};

pub(crate) const ENVELOPE: Setting = Setting::boolean(
    "schemas.enable",
    "Read and write `{\"schema\":…,\"payload\":…}`.",
)
.with_default("true");
/// `replace.null.with.default`.
pub const REPLACE_NULL: Setting = Setting::boolean(
    "replace.null.with.default",
    "Read and write a null in an optional field as the field's default.",
)
.with_default("false")
.with_java_default("true", Loss::NULL);
/// How decimals are written.
pub const DECIMAL_FORMAT: Setting = Setting::choice(
    "decimal.format",
    &["BASE64", "NUMERIC"],
    "Write a Decimal as the base64 of its bytes or as a number; reading takes both.",
)
.with_default("BASE64");
pub(crate) const SCHEMA_CONTENT: Setting = Setting::text(
    "schema.content",
    "With `schemas.enable`, a Connect schema in JSON under which whole messages are read.",
);
pub(crate) const CACHE_SIZE: Setting = Setting::integer(
    "schemas.cache.size",
    "How many schemas are kept ready, in each direction.",
)
.between(i32::MIN as i64, i32::MAX as i64)
.with_default("1000");
/// Whether Transferia's departures from its own schemas are read.
pub const LENIENT: Setting = Setting::boolean(
    "dt.lenient.reading",
    "Read Transferia's messages, whose values may be missing or undeclared, overflow, or be a bare placeholder.",
)
.with_default("false");
/// What lenient reading takes under any schema.
pub const PLACEHOLDER: Setting = Setting::text(
    "unavailable.value.placeholder",
    "With `dt.lenient.reading`, the string that may stand in a field of any type.",
)
.with_default("__debezium_unavailable_value");
const CONVERTER_TYPE: Setting = Setting::choice(
    "converter.type",
    &["key", "value", "header"],
    "What the converter is used for, which Java's worker fills in.",
)
.ignored();

pub(crate) fn table() -> Vec<Setting> {
    let own = [
        ENVELOPE,
        REPLACE_NULL,
        DECIMAL_FORMAT,
        SCHEMA_CONTENT,
        CACHE_SIZE,
        LENIENT,
        PLACEHOLDER,
        CONVERTER_TYPE,
        Loss::SETTING,
    ];
    [&own, Limits::SETTINGS].concat()
}
