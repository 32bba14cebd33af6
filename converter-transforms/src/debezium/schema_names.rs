//! Debezium's ways of making a schema's name legal in Avro.

use converter_core::{Setting, Settings};

pub(super) const ADJUSTMENT: Setting = Setting::choice(
    "schema.name.adjustment.mode",
    &["none", "avro", "avro_unicode"],
    "What a character that Avro forbids in a schema's name becomes: itself, `_`, or an escape like `_u002d`.",
)
.with_default("none");

#[derive(Clone, Copy, Debug)]
pub(super) enum Adjustment {
    None,
    Underscores,
    Escapes,
}

impl Adjustment {
    pub(super) fn new(settings: &Settings) -> Self {
        match settings.choice(&ADJUSTMENT) {
            "avro" => Self::Underscores,
            "avro_unicode" => Self::Escapes,
            _ => Self::None,
        }
    }

    pub(super) fn apply(self, name: &str) -> String {
        // Java goes by UTF-16 units, so a character beyond U+FFFF is replaced twice.
        let adjusted = name.encode_utf16().enumerate().map(|(index, unit)| {
            let character = char::from_u32(unit.into()).unwrap_or('_');
            let may_follow = character.is_ascii_digit() || character == '.';
            match self {
                _ if character.is_ascii_alphabetic() || index > 0 && may_follow => character.into(),
                // Debezium pads only up to U+00FF, and registered names depend on that.
                Self::Escapes if unit <= 0xff => format!("_u00{unit:x}"),
                Self::Escapes => format!("_u{unit:x}"),
                _ if character.is_ascii_digit() => format!("_{character}"),
                _ => "_".to_owned(),
            }
        });
        if let Self::None = self {
            name.to_owned()
        } else {
            adjusted.collect()
        }
    }
}
