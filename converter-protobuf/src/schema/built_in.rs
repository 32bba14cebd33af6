//! The files that a schema may import without a reference.

macro_rules! files {
    ($($folder:literal: $($name:literal)*;)*) => {
        &[$($((
            concat!($folder, "/", $name, ".proto"),
            include_str!(concat!("../../proto/", $folder, "/", $name, ".proto")),
        ),)*)*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "confluent": "meta";
    "confluent/type": "decimal" "variant";
    "google/protobuf": "any" "api" "descriptor" "duration" "empty" "field_mask" "source_context"
        "struct" "timestamp" "type" "wrappers";
    "google/type": "calendar_period" "color" "date" "datetime" "dayofweek" "decimal" "expr"
        "fraction" "interval" "latlng" "money" "month" "phone_number" "postal_address"
        "quaternion" "timeofday";
};

/// The text of the file at `path`.
pub(crate) fn text(path: &str) -> Option<&'static str> {
    FILES
        .iter()
        .find(|(known, _)| *known == path)
        .map(|(_, text)| *text)
}
