//! `column.truncate.*` and `column.mask.*`: values that are cut, hidden or hashed.

use std::fmt;

use converter_core::text::Quoted;
use converter_core::{Error, Result, SchemaBuilder, Setting, Settings, Value};
use sha2::Digest;

use crate::types::{SqlType, declared_length};
use crate::{Column, Patterns, Table};

pub(super) const TRUNCATE: Setting = Setting::list(
    "column.truncate.*",
    "`column.truncate.to.N.chars` lists regular expressions for the columns, as `schema.table.column`, that are cut to N characters or bytes.",
);
pub(super) const MASK: Setting = Setting::list(
    "column.mask.*",
    "`column.mask.with.N.chars` lists the text columns that become N asterisks, and `column.mask.hash[.v2].ALGORITHM.with.salt.SALT` those that are hashed.",
);

type Algorithm = fn(&[u8]) -> String;

const ALGORITHMS: [(&str, Algorithm); 6] = [
    ("MD5", |bytes| hex::encode(md5::compute(bytes).0)),
    ("SHA-1", |bytes| hex::encode(sha1::Sha1::digest(bytes))),
    ("SHA-224", |bytes| hex::encode(sha2::Sha224::digest(bytes))),
    ("SHA-256", |bytes| hex::encode(sha2::Sha256::digest(bytes))),
    ("SHA-384", |bytes| hex::encode(sha2::Sha384::digest(bytes))),
    ("SHA-512", |bytes| hex::encode(sha2::Sha512::digest(bytes))),
];

/// Every rule, in the order in which they are tried.
#[derive(Debug)]
pub(super) struct Masks(Vec<(Mask, Patterns)>);

#[derive(Clone, Debug)]
pub(super) enum Mask {
    Truncate(usize),
    Asterisks(u16),
    Hash(Hash),
}

#[derive(Clone)]
pub(super) struct Hash {
    algorithm: Algorithm,
    salt: String,
    input: HashInput,
    /// The column's declared length.
    most_digits: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HashInput {
    /// The text as Java's `ObjectOutputStream` writes it.
    Serialized,
    Utf8,
}

impl Masks {
    pub(super) fn read(settings: &Settings) -> Result<Self> {
        let params = settings.params();
        let given = params
            .iter()
            .filter(|(name, _)| TRUNCATE.matches(name) || MASK.matches(name));
        let rule = |(name, list)| {
            let rule = Mask::named(name).and_then(|mask| Ok((mask, Patterns::parse(list)?)));
            rule.map_err(|error| params.invalid(name, error.message()))
        };
        let mut rules = given.map(rule).collect::<Result<Vec<_>>>()?;
        rules.sort_by_key(|(mask, _)| mask.rank());
        Ok(Self(rules))
    }

    /// The first rule that matches the column.
    pub(super) fn find(&self, table: &Table, column: &Column) -> Result<Option<&Mask>> {
        for (mask, patterns) in &self.0 {
            if patterns.matches(&format!("{}.{}", table.full_name(), column.name()))? {
                return Ok(Some(mask));
            }
        }
        Ok(None)
    }
}

impl Mask {
    /// The mask as it applies to a column, if it changes any value there.
    pub(super) fn for_column(&self, column: &Column, sql_type: &SqlType) -> Result<Option<Self>> {
        let is_text = matches!(
            sql_type,
            SqlType::Characters | SqlType::Verbatim(None) | SqlType::Enum(_)
        );
        let can_be_cut = sql_type.is_textual() || matches!(sql_type, SqlType::Binary { .. });
        let length = declared_length(column.base.as_deref().unwrap_or(column.type_name()));
        let length = length.map_or(usize::MAX, |length| length as usize);
        Ok(match self {
            Self::Truncate(most) if can_be_cut => (length > *most).then(|| self.clone()),
            Self::Asterisks(_) if is_text => Some(self.clone()),
            Self::Hash(hash) if is_text => Some(Self::Hash(Hash {
                most_digits: length,
                ..hash.clone()
            })),
            _ => return Err(refusal(column, "it does not hold text")),
        })
    }

    pub(super) fn describe(&self, schema: SchemaBuilder) -> SchemaBuilder {
        match self {
            Self::Truncate(most) => schema.parameter("truncateLength", most.to_string()),
            Self::Asterisks(_) | Self::Hash(_) => schema.parameter("masked", "true"),
        }
    }

    /// `placeholder` stands for an unchanged value, and would be taken for data if it were altered.
    pub(super) fn apply(&self, value: &mut Value, placeholder: Option<&Value>) {
        *value = match (self, &*value) {
            (&Self::Asterisks(count), _) => "*".repeat(count.into()).into(),
            (_, value) if Some(value) == placeholder => return,
            (&Self::Truncate(most), Value::String(text)) => first_units(text, most).into(),
            (&Self::Truncate(most), Value::Bytes(bytes)) => bytes[..most.min(bytes.len())].into(),
            (Self::Hash(hash), Value::String(text)) => hash.digits(text).into(),
            _ => return,
        };
    }

    fn named(name: &str) -> Result<Self> {
        let between = |start| name.strip_prefix(start)?.strip_suffix(".chars");
        if let Some(rest) = name.strip_prefix("column.mask.hash.") {
            Hash::named(rest).map(Self::Hash)
        } else if let Some(Ok(most)) = between("column.truncate.to.").map(str::parse) {
            Ok(Self::Truncate(most))
        } else if let Some(Ok(count)) = between("column.mask.with.").map(str::parse) {
            Ok(Self::Asterisks(count))
        } else {
            Err(unknown_form())
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Truncate(_) => 0,
            Self::Asterisks(_) => 1,
            Self::Hash(hash) if hash.input == HashInput::Serialized => 2,
            Self::Hash(_) => 3,
        }
    }
}

impl Hash {
    fn named(rest: &str) -> Result<Self> {
        let (input, rest) = match rest.strip_prefix("v2.") {
            Some(rest) => (HashInput::Utf8, rest),
            None => (HashInput::Serialized, rest),
        };
        let (name, salt) = rest.split_once(".with.salt.").ok_or_else(unknown_form)?;
        let is_named = |(own, _): &&(&str, _)| own.eq_ignore_ascii_case(name);
        let &(_, algorithm) = ALGORITHMS.iter().find(is_named).ok_or_else(|| {
            let known = ALGORITHMS.map(|(name, _)| name).join(", ");
            Error::config(format!("expected one of {known}, found {}", Quoted(name)))
        })?;
        Ok(Self {
            algorithm,
            salt: salt.to_owned(),
            input,
            most_digits: usize::MAX,
        })
    }

    fn digits(&self, text: &str) -> String {
        let mut bytes = self.salt.as_bytes().to_vec();
        match self.input {
            HashInput::Serialized => serialize(text, &mut bytes),
            HashInput::Utf8 => bytes.extend(text.as_bytes()),
        }
        let mut digits = (self.algorithm)(&bytes);
        digits.truncate(self.most_digits);
        digits
    }
}

/// The salt is a secret.
impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hash").finish_non_exhaustive()
    }
}

/// A configuration error, so that no tolerance of bad records passes over it.
#[cold]
pub(super) fn refusal(column: &Column, reason: &str) -> Error {
    let name = Quoted(column.name());
    Error::config(format!("column {name} cannot be masked, since {reason}")).with_help(
        "Debezium would publish it unmasked; narrow the mask, or use `column.exclude.list` \
         and `message.key.columns`",
    )
}

fn unknown_form() -> Error {
    Error::config(
        "expected `column.truncate.to.N.chars`, `column.mask.with.N.chars` \
         or `column.mask.hash[.v2].ALGORITHM.with.salt.SALT`",
    )
}

/// Java counts UTF-16 units. A character that it would cut in half is left out.
fn first_units(text: &str, most: usize) -> &str {
    let mut units = 0;
    let first_left_out = text.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > most
    });
    first_left_out.map_or(text, |(end, _)| &text[..end])
}

/// Writes a stream's header, and a string in Java's modified UTF-8.
fn serialize(text: &str, out: &mut Vec<u8>) {
    let mut encoded = Vec::with_capacity(text.len());
    for unit in text.encode_utf16() {
        let six_bits = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            0x01..0x80 => encoded.push(unit as u8),
            0x00 | 0x80..0x800 => encoded.extend([0xc0 | (unit >> 6) as u8, six_bits(0)]),
            _ => encoded.extend([0xe0 | (unit >> 12) as u8, six_bits(6), six_bits(0)]),
        }
    }
    out.extend([0xac, 0xed, 0x00, 0x05]);
    match u16::try_from(encoded.len()) {
        Ok(length) => out.extend([0x74].into_iter().chain(length.to_be_bytes())),
        Err(_) => out.extend(
            [0x7c]
                .into_iter()
                .chain((encoded.len() as u64).to_be_bytes()),
        ),
    }
    out.extend(encoded);
}
