//! What an input's values are, as far as it matters to finding them.

use kconv::{Format, Limits, Params, Plugins, Result, Side};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Contents {
    pub(super) values: Values,
    /// An array at the top is no value, but each of its items is.
    pub(super) splits_arrays: bool,
    /// The most bytes that one message may take up in the input.
    pub(super) frame_limit: usize,
    /// The limits for a container file, unless its values could not be read.
    pub(super) avro_limits: Option<Limits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Values {
    Text,
    Bytes,
    PlainJson,
    /// Of a format that cannot read a line of the `messages` framing.
    Other,
    Unknown,
}

impl Contents {
    /// The contents that some settings read.
    pub(crate) fn read_by(params: &Params, plugins: &Plugins) -> Result<Self> {
        let format = plugins.format(Side::Value, params);
        let own = params.under("value.converter.").over(params);
        let limits = Limits::from_settings(&plugins.read_settings(&own, Limits::SETTINGS)?);
        Ok(Self {
            values: match format {
                Some(Format::String) => Values::Text,
                Some(Format::Bytes) => Values::Bytes,
                Some(Format::PlainJson) => Values::PlainJson,
                _ => Values::Other,
            },
            splits_arrays: false,
            avro_limits: matches!(format, Some(Format::Avro | Format::Bytes)).then_some(limits),
            ..Self::json(&limits)
        })
    }

    /// Values of any format.
    pub(crate) fn unknown() -> Self {
        let limits = Limits::default();
        Self {
            values: Values::Unknown,
            splits_arrays: false,
            avro_limits: Some(limits),
            ..Self::json(&limits)
        }
    }

    /// Records in JSON, such as row changes.
    pub(crate) fn json(limits: &Limits) -> Self {
        Self {
            values: Values::PlainJson,
            splits_arrays: true,
            // A line holds a key and a value, in base64 or with their quotes escaped.
            frame_limit: limits.message_bytes().saturating_mul(3).max(1 << 16),
            avro_limits: None,
        }
    }

    /// Whether every line is a value as it stands: also an empty one, `null` or a lone `{`.
    pub(super) fn is_verbatim(&self) -> bool {
        matches!(self.values, Values::Text | Values::Bytes)
    }
}
