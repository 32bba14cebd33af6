//! The options that tell a reader how to find the messages in a stream.

use std::sync::Arc;

use super::{FRAMING_OPTION, Framing};
use crate::{Format, Limits, Loss, Params, Plugins, Result, Side};

/// How a [`FrameReader`](super::FrameReader) reads.
///
/// The values' format matters to it. Under `string`, a line `null` is text and not a tombstone,
/// and under `plain-json` an object with a `topic` may be a value and not a whole message.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub(super) framing: Option<Framing>,
    pub(super) topic: Arc<str>,
    pub(super) key_delimiter: Option<String>,
    pub(super) option_name: &'static str,
    pub(super) values: Values,
    pub(super) splits_arrays: bool,
    /// The most bytes that one message may take up in the input.
    pub(super) frame_limit: usize,
    /// The limits for a container file, unless its values could not be read.
    #[cfg_attr(not(feature = "avro-container"), expect(dead_code))]
    pub(super) avro_limits: Option<Limits>,
    /// How to read a Parquet file, unless its values could not be read.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub(super) parquet: Option<ParquetOptions>,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(not(feature = "parquet"), allow(dead_code))]
pub(super) struct ParquetOptions {
    /// The limits and `allow.loss`.
    pub(super) params: Params,
    pub(super) has_json_keys: bool,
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

impl ReadOptions {
    /// For the messages that a [`Decoder`](crate::Decoder) with these settings reads.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad limit.
    pub fn new(params: &Params, plugins: &Plugins) -> Result<Self> {
        let format = plugins.format(Side::Value, params);
        let own = params.under("value.converter.").over(params);
        let limits = Limits::from_settings(&plugins.read_settings(&own, Limits::SETTINGS)?);
        let values = match format {
            Some(Format::String) => Values::Text,
            Some(Format::Bytes) => Values::Bytes,
            Some(Format::PlainJson) => Values::PlainJson,
            _ => Values::Other,
        };
        let mut parquet = ParquetOptions {
            params: own,
            has_json_keys: plugins.format(Side::Key, params) == Some(Format::Json),
        };
        let mut wanted = Limits::SETTINGS.to_vec();
        wanted.push(Loss::SETTING);
        (parquet.params).retain(|name| wanted.iter().any(|setting| setting.matches(name)));
        Ok(Self {
            parquet: matches!(format, Some(Format::Json | Format::Bytes)).then_some(parquet),
            // As bytes, a container file's values pass through with their schema in a header.
            avro_limits: matches!(format, Some(Format::Avro | Format::Bytes)).then_some(limits),
            ..Self::of(values, &limits)
        })
    }

    /// For values whose format is not known, within the default limits.
    pub fn any_format() -> Self {
        let limits = Limits::default();
        Self {
            avro_limits: Some(limits),
            parquet: Some(ParquetOptions::default()),
            ..Self::of(Values::Unknown, &limits)
        }
    }

    /// For records in plain JSON, such as row changes: one a line, or the items of an array.
    #[doc(hidden)]
    pub fn json_records(limits: &Limits) -> Self {
        Self::of(Values::PlainJson, limits).with_split_arrays()
    }

    /// Sets the framing, which is otherwise recognised.
    #[must_use]
    pub fn with_framing(mut self, framing: Framing) -> Self {
        self.framing = Some(framing);
        self
    }

    /// Sets the topic of messages whose framing has none, which is otherwise empty.
    #[must_use]
    pub fn with_topic(mut self, topic: &str) -> Self {
        self.topic = topic.into();
        self
    }

    /// Reads lines whose key ends at the first `delimiter`, as `kcat -K` does. An empty key is none.
    #[must_use]
    pub fn with_key_delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.key_delimiter = Some(delimiter.into());
        self.with_framing(Framing::Lines)
    }

    /// Gives each item of a JSON array at the top as a value. Such an array may be of any size.
    #[must_use]
    pub fn with_split_arrays(mut self) -> Self {
        self.splits_arrays = true;
        self
    }

    /// Names your program's option for the framing, such as `--input-format`, for errors to offer.
    #[must_use]
    #[doc(hidden)]
    pub fn with_option_name(mut self, name: &'static str) -> Self {
        self.option_name = name;
        self
    }

    fn of(values: Values, limits: &Limits) -> Self {
        Self {
            framing: None,
            topic: "".into(),
            key_delimiter: None,
            option_name: FRAMING_OPTION,
            values,
            splits_arrays: false,
            // A line holds a key and a value, in base64 or with their quotes escaped.
            frame_limit: limits.message_bytes().saturating_mul(3).max(1 << 16),
            avro_limits: None,
            parquet: None,
        }
    }
}
