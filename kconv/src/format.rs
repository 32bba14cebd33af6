//! Short names for the common converters.

use std::fmt;
use std::str::FromStr;

use converter_core::text::{Quoted, closest};
use converter_core::{Error, Params, Result, Side};

/// A converter with the settings that choose its wire format: a shortcut to [`Params`].
///
/// ```
/// use kconv::{Format, Side};
///
/// let params = "plain-json".parse::<Format>()?.params(Side::Value);
/// assert_eq!(params.get("value.converter"), Some("org.apache.kafka.connect.json.JsonConverter"));
/// assert_eq!(params.get("value.converter.schemas.enable"), Some("false"));
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `json`: JSON in an envelope of `schema` and `payload`.
    Json,
    /// `plain-json`: JSON without an envelope.
    PlainJson,
    /// `json-schema`: JSON after a registry's schema id.
    JsonSchema,
    /// `avro`: Avro after a registry's schema id.
    Avro,
    /// `protobuf`: Protobuf after a registry's schema id.
    Protobuf,
    /// `string`: text.
    String,
    /// `bytes`: the bytes as they are.
    Bytes,
    /// `readable`: JSON for people, with decimals as digits and times in ISO 8601. It is only written.
    Readable,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Json,
        Self::PlainJson,
        Self::JsonSchema,
        Self::Avro,
        Self::Protobuf,
        Self::String,
        Self::Bytes,
        Self::Readable,
    ];

    /// The short name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::PlainJson => "plain-json",
            Self::JsonSchema => "json-schema",
            Self::Avro => "avro",
            Self::Protobuf => "protobuf",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Readable => "readable",
        }
    }

    /// The converter's class name.
    pub const fn class(self) -> &'static str {
        match self {
            Self::Json | Self::PlainJson => "org.apache.kafka.connect.json.JsonConverter",
            Self::JsonSchema => "io.confluent.connect.json.JsonSchemaConverter",
            Self::Avro => "io.confluent.connect.avro.AvroConverter",
            Self::Protobuf => "io.confluent.connect.protobuf.ProtobufConverter",
            Self::String => "org.apache.kafka.connect.storage.StringConverter",
            Self::Bytes => "org.apache.kafka.connect.converters.ByteArrayConverter",
            Self::Readable => "kconv.ReadableConverter",
        }
    }

    /// Whether the converter also needs `schema.registry.url`.
    pub fn needs_registry(self) -> bool {
        matches!(self, Self::JsonSchema | Self::Avro | Self::Protobuf)
    }

    /// The settings that choose this format for one side.
    pub fn params(self, side: Side) -> Params {
        let params = Params::new().with(format!("{side}.converter"), self.class());
        match self {
            Self::PlainJson => params.with(format!("{side}.converter.schemas.enable"), "false"),
            _ => params,
        }
    }

    /// The format of a converter's class and own settings, unless it is none of these.
    pub(crate) fn of(class: &str, params: &Params) -> Option<Self> {
        let setting = |name| params.get(name).unwrap_or_default().trim();
        // With `schema.content` the schema comes from the settings, and messages have no envelope.
        let is_bare = setting("schemas.enable").eq_ignore_ascii_case("false")
            || !setting("schema.content").is_empty();
        match Self::ALL.iter().find(|format| format.class() == class)? {
            Self::Json if is_bare => Some(Self::PlainJson),
            format => Some(*format),
        }
    }

    /// The format whose converter registers schemas of this type.
    #[cfg(feature = "registry-base")]
    pub(crate) fn of_registered(schema_type: converter_registry::SchemaType) -> Self {
        match schema_type {
            converter_registry::SchemaType::Json => Self::JsonSchema,
            converter_registry::SchemaType::Protobuf => Self::Protobuf,
            _ => Self::Avro,
        }
    }

    /// The cargo feature that brings the converter, unless it is always there.
    pub(crate) fn feature(self) -> Option<&'static str> {
        match self {
            Self::Json | Self::PlainJson => Some("json"),
            Self::JsonSchema | Self::Avro | Self::Protobuf => Some(self.name()),
            Self::String | Self::Bytes | Self::Readable => None,
        }
    }
}

/// The name in a sentence, such as `JSON without an envelope`.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Json => "JSON with an envelope",
            Self::PlainJson => "JSON without an envelope",
            Self::JsonSchema => "JSON Schema",
            Self::Avro => "Avro",
            Self::Protobuf => "Protobuf",
            Self::String => "text",
            Self::Bytes => "bytes",
            Self::Readable => "readable JSON",
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|format| format.name() == name)
            .ok_or_else(|| {
                let names: Vec<_> = Self::ALL.iter().map(|format| format.name()).collect();
                let help = match closest(name, names.iter().copied()) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("the formats are {}", names.join(", ")),
                };
                Error::config(format!("there is no format {}", Quoted(name))).with_help(help)
            })
    }
}
