//! All that the settings say about how values are read and written.

use converter_core::{Limits, SchemaRef, Settings};

use crate::plan::Compile;
use crate::settings::{DECIMAL_FORMAT, LENIENT, PLACEHOLDER};

/// Whose JSON it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// `JsonConverter`'s. Numbers may have leading zeros, and a map's entry is `[key, value]`.
    #[default]
    Connect,
    /// `JsonSchemaConverter`'s. Bare `NaN` is a number, a map's entry is an object, and a required
    /// field of an outermost struct may be absent.
    Confluent,
}

/// How values are read and written.
#[derive(Clone, Debug)]
pub struct Rules {
    /// Whose JSON it is.
    pub dialect: Dialect,
    /// Whether a null stays null although its schema has a default.
    pub keeps_nulls: bool,
    /// Picks the structs that are not written as objects of their fields.
    pub special: fn(SchemaRef<'_>) -> Option<Compile>,
    /// The limits.
    pub limits: Limits,
    pub(crate) numeric_decimals: bool,
    pub(crate) reading: Reading,
}

/// How closely a payload must follow its schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// As Java reads it, but for what Java corrupts.
    Standard,
    /// With Transferia's departures from its own schemas.
    Lenient { placeholder: Box<str> },
    /// JSON that was not written by a converter: nothing is dropped, and text may spell a logical type.
    Plain { base64_decimals: bool },
}

impl Rules {
    /// The rules under the settings that both JSON converters have.
    pub fn from_settings(settings: &Settings) -> Self {
        Self {
            dialect: Dialect::Connect,
            keeps_nulls: false,
            special: |_| None,
            limits: Limits::from_settings(settings),
            numeric_decimals: settings.choice(&DECIMAL_FORMAT) == "NUMERIC",
            reading: match settings.boolean(&LENIENT) {
                true => Reading::Lenient { placeholder: settings.text(&PLACEHOLDER).into() },
                false => Reading::Standard,
            },
        }
    }

    /// Whether decimals are written as numbers.
    pub fn has_numeric_decimals(&self) -> bool {
        self.numeric_decimals
    }

    pub(crate) fn is_lenient(&self) -> bool {
        matches!(self.reading, Reading::Lenient { .. })
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::from_settings(&Settings::default())
    }
}
