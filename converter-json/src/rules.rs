//! All that the settings say about how values are read and written.

use converter_core::infer::{DIGITS_DECIMAL, NUMERIC_DECIMAL};
use converter_core::{Limits, Loss, SchemaRef, Settings};

use crate::settings::{DECIMAL_FORMAT, LENIENT, PLACEHOLDER};

/// Which Java converter's JSON is read and written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// `JsonConverter`'s. Numbers may have leading zeros, and a map's entry is `[key, value]`.
    #[default]
    Connect,
    /// `JsonSchemaConverter`'s. Bare `NaN` is a number, a map's entry is an object, and a required
    /// field of an outermost struct may be absent.
    Confluent,
}

/// Where a schema's default stands in for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// For whatever is null or missing.
    Replaced,
    /// For what is missing, and for a null that is required.
    KeptIfOptional,
    /// Nowhere.
    Kept,
}

/// How values are read and written.
#[derive(Clone, Debug)]
pub struct Rules {
    /// Which Java converter's JSON is read and written.
    pub dialect: Dialect,
    /// Where a default stands in.
    pub nulls: Nulls,
    /// The changes to data that are made as in Java.
    pub allowed: Loss,
    /// The limits.
    pub limits: Limits,
    /// Whether the JSON is written without its schema, so that it need not fit Connect's types.
    pub(crate) is_bare: bool,
    /// Whether Protobuf's `uint64` and nanoseconds are written whole in an envelope too.
    pub(crate) has_wide_values: bool,
    /// Whether `decimal.format` is `NUMERIC`, if it is given.
    pub(crate) numeric_decimals: Option<bool>,
    pub(crate) reading: Reading,
}

/// How closely a payload must follow its schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// As Java reads it, except where Java would lose data.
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
            nulls: Nulls::KeptIfOptional,
            allowed: settings.allowed_loss(),
            limits: Limits::from_settings(settings),
            is_bare: false,
            has_wide_values: false,
            numeric_decimals: (settings.is_set(&DECIMAL_FORMAT))
                .then(|| settings.choice(&DECIMAL_FORMAT) == "NUMERIC"),
            reading: match settings.boolean(&LENIENT) {
                true => Reading::Lenient {
                    placeholder: settings.text(&PLACEHOLDER).into(),
                },
                false => Reading::Standard,
            },
        }
    }

    /// The same rules, for reading JSON that no converter wrote.
    #[must_use]
    pub fn reading_plain(&self) -> Self {
        let base64_decimals = self.numeric_decimals == Some(false);
        Self {
            reading: Reading::Plain { base64_decimals },
            ..self.clone()
        }
    }

    /// Whether the decimals of a schema are written as numbers.
    pub fn has_numeric_decimals(&self, schema: SchemaRef<'_>) -> bool {
        let (name, numeric) = NUMERIC_DECIMAL;
        self.numeric_decimals
            .unwrap_or_else(|| schema.parameter(name) == Some(numeric))
    }

    /// Whether the decimals of a schema are written as strings of digits.
    pub(crate) fn has_digits_in_strings(&self, schema: SchemaRef<'_>) -> bool {
        let (name, digits) = DIGITS_DECIMAL;
        self.numeric_decimals.is_none() && schema.parameter(name) == Some(digits)
    }

    /// Whether a kind of loss is allowed.
    #[inline]
    pub fn allows(&self, kind: Loss) -> bool {
        self.allowed.contains(kind)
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
