//! The typed settings of `JsonConverter`.

use std::fmt;

use converter_core::Loss;

use crate::settings;

converter_core::typed_settings! {
    /// The settings of [`JsonConverter`](crate::JsonConverter), as methods.
    ///
    /// It goes wherever `&Params` does. For a setting that has no method, start from `Params`.
    ///
    /// ```
    /// use converter_json::{DecimalFormat, JsonConfig, JsonConverter};
    ///
    /// let config = JsonConfig::new().schemas_enable(false).decimal_format(DecimalFormat::Numeric);
    /// let converter = JsonConverter::new(&config)?;
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub struct JsonConfig;

    /// `schemas.enable`: whether a message is `{"schema":…,"payload":…}`.
    pub fn schemas_enable(on: bool) { settings::ENVELOPE = on }

    /// `decimal.format`: how a Decimal is written.
    pub fn decimal_format(format: DecimalFormat) { settings::DECIMAL_FORMAT = format }

    /// `allow.loss`: the kinds of change to data that are made as in Java, and not refused.
    pub fn allow_loss(kinds: Loss) { Loss::SETTING = kinds }
}

/// How a Decimal is written in JSON. Reading takes both. It prints as `decimal.format` takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalFormat {
    /// The base64 of its unscaled bytes, which is the default.
    Base64,
    /// A number.
    Numeric,
}

impl fmt::Display for DecimalFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Base64 => "BASE64",
            Self::Numeric => "NUMERIC",
        })
    }
}
