//! Telling the messages of Apicurio's and Glue's converters from their bytes.
//!
//! This needs none of those converters, so that a build without them can still name them.

use std::fmt;

use converter_core::{Header, Side};

pub(crate) const APICURIO_AVRO: &str = "io.apicurio.registry.utils.converter.AvroConverter";
const APICURIO_JSON: &str = "io.apicurio.registry.utils.converter.ExtJsonConverter";
const GLUE_AVRO: &str = "com.amazonaws.services.schemaregistry.kafkaconnect.AWSKafkaAvroConverter";

/// Each class, and the cargo feature that brings it.
const FEATURES: [(&str, &str); 3] = [
    (APICURIO_AVRO, "avro"),
    (APICURIO_JSON, "json-schema"),
    (GLUE_AVRO, "glue"),
];

/// Where a message has its schema's id, and that id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum VendorFraming {
    /// `kind` is `globalId` or `contentId`.
    ApicurioHeader {
        kind: &'static str,
        id: i64,
    },
    /// An id of eight bytes. One of four cannot be told from Confluent's.
    ApicurioPrefix(i64),
    ApicurioJson(i64),
    Glue {
        version: u128,
        is_compressed: bool,
    },
}

impl VendorFraming {
    pub(crate) fn of(bytes: &[u8], side: Side, headers: &[Header]) -> Option<Self> {
        let header = |name: String| {
            headers
                .iter()
                .rfind(|it| it.name == *name)?
                .value
                .as_deref()
        };
        let in_header = ["contentId", "globalId"].into_iter().find_map(|kind| {
            let id = header(format!("apicurio.{side}.{kind}"))?.try_into().ok()?;
            Some(Self::ApicurioHeader {
                kind,
                id: i64::from_be_bytes(id),
            })
        });
        // Beside one of these headers the body is bare, and may start with anything.
        let is_bare = ["schema_id", "avro_schema"]
            .into_iter()
            .any(|name| header(format!("__{side}_{name}")).is_some());
        in_header.or_else(|| Self::of_prefix(bytes).filter(|_| !is_bare))
    }

    fn of_prefix(bytes: &[u8]) -> Option<Self> {
        match *bytes {
            // Confluent's id would be 0, which no schema has.
            [0, 0, 0, 0, 0, 0, a, b, c, ..] if [a, b, c] != [0; 3] => Some(Self::ApicurioPrefix(
                i32::from_be_bytes([0, a, b, c]).into(),
            )),
            [3, compression @ (0 | 5), ref rest @ ..] => Some(Self::Glue {
                version: u128::from_be_bytes(*rest.first_chunk()?),
                is_compressed: compression == 5,
            }),
            _ => {
                let rest = bytes.strip_prefix(br#"{"schemaId":"#)?;
                let (id, rest) = rest.split_at(rest.iter().position(|it| !it.is_ascii_digit())?);
                let id = str::from_utf8(id).ok()?.parse().ok()?;
                rest.starts_with(br#","payload":"#)
                    .then_some(Self::ApicurioJson(id))
            }
        }
    }

    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::ApicurioHeader { .. } | Self::ApicurioPrefix(_) => APICURIO_AVRO,
            Self::ApicurioJson(_) => APICURIO_JSON,
            Self::Glue { .. } => GLUE_AVRO,
        }
    }

    /// The converter's setting that says where the registry is.
    pub(crate) fn registry_setting(self) -> &'static str {
        match self {
            Self::Glue { .. } => "region",
            _ => "apicurio.registry.url",
        }
    }

    pub(crate) fn advice(self, side: Side) -> String {
        let (class, setting) = (self.class(), self.registry_setting());
        format!(
            "this looks like {self}; try {side}.converter={class} and {side}.converter.{setting}"
        )
    }
}

impl fmt::Display for VendorFraming {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ApicurioHeader { kind, id } => {
                write!(f, "Apicurio's Avro, with the {kind} {id} in a header")
            }
            Self::ApicurioPrefix(id) => {
                write!(f, "Apicurio's Avro, after the id {id} in eight bytes")
            }
            Self::ApicurioJson(id) => write!(f, "Apicurio's JSON, with the schema id {id}"),
            Self::Glue {
                version,
                is_compressed,
            } => {
                let hex = format!("{version:032x}");
                let uuid = [
                    &hex[..8],
                    &hex[8..12],
                    &hex[12..16],
                    &hex[16..20],
                    &hex[20..],
                ]
                .join("-");
                let zlib = if is_compressed { " with zlib" } else { "" };
                write!(f, "AWS Glue's Avro{zlib}, after the schema version {uuid}")
            }
        }
    }
}

pub(crate) fn is_implemented(class: &str) -> bool {
    FEATURES.iter().any(|&(own, _)| own == class)
}

pub(crate) fn is_avro(class: &str) -> bool {
    [APICURIO_AVRO, GLUE_AVRO].contains(&class)
}

/// The help for a vendor's class that is not among the plugins. Confluent's converter of the same
/// simple name would be the closest, and has other bytes.
pub(crate) fn advice_on_missing(class: &str) -> Option<String> {
    if let Some((_, feature)) = FEATURES.iter().find(|&&(own, _)| own == class) {
        return Some(format!("build `kconv` with the feature `{feature}`"));
    }
    if class.starts_with("io.apicurio.") {
        return Some(format!(
            "of Apicurio's converters, `{APICURIO_AVRO}` and `{APICURIO_JSON}` are implemented"
        ));
    }
    (class.starts_with("com.amazonaws.services.schemaregistry."))
        .then(|| format!("of AWS Glue's converters, only `{GLUE_AVRO}` is implemented"))
}
