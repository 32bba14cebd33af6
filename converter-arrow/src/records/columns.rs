//! The columns for what a record has beside its value.

use std::fmt;
use std::ops::BitOr;
use std::str::FromStr;
use std::sync::LazyLock;

use converter_core::text::Quoted;
use converter_core::{
    Data, Encoded, Error, Header, Params, Record, Result, SchemaBuilder, SimpleHeaderConverter,
    SyncConverter, Value,
};

/// The key of a schema's metadata that lists its [`Columns`].
pub(super) const COLUMNS_KEY: &str = "kconv.columns";
/// The key of a schema's metadata that names the column of values that are no structs.
pub(super) const VALUE_KEY: &str = "kconv.value";

const NAMES: [(&str, Columns); 3] = [
    ("key", Columns::KEY),
    ("headers", Columns::HEADERS),
    ("coordinates", Columns::COORDINATES),
];

static HEADER_CONVERTER: LazyLock<Result<SimpleHeaderConverter>> =
    LazyLock::new(|| SimpleHeaderConverter::new(&Params::new()));

/// The parts of a record that get columns, after those of its value.
///
/// ```
/// use converter_arrow::Columns;
///
/// assert_eq!("key, headers".parse::<Columns>()?, Columns::KEY | Columns::HEADERS);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Columns(u8);

/// A column that is not the value's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extra {
    Key,
    Tombstone,
    Headers,
    Topic,
    Partition,
    Offset,
    Timestamp,
}

impl Columns {
    /// Only the value, which is the default.
    pub const NONE: Self = Self(0);
    /// `_key`, and the boolean `_tombstone`. A tombstone is a row whose value's columns are null,
    /// so all those are nullable.
    pub const KEY: Self = Self(1);
    /// `_headers`: a list of `name` and `value`. A value is bytes, as Connect's default converter
    /// writes it unless it is bytes already.
    pub const HEADERS: Self = Self(1 << 1);
    /// `_topic`, `_partition`, `_offset` and `_timestamp`.
    pub const COORDINATES: Self = Self(1 << 2);
    /// All three.
    pub const ALL: Self = Self((1 << 3) - 1);

    /// Whether all of `parts` are among these.
    pub const fn contains(self, parts: Self) -> bool {
        self.0 & parts.0 == parts.0
    }

    pub(super) fn extras(self) -> impl Iterator<Item = Extra> {
        use Extra::*;
        let groups: [(Self, &[Extra]); 3] = [
            (Self::KEY, &[Key, Tombstone]),
            (Self::HEADERS, &[Headers]),
            (Self::COORDINATES, &[Topic, Partition, Offset, Timestamp]),
        ];
        let wanted = groups.into_iter().filter(move |it| self.contains(it.0));
        wanted.flat_map(|(_, extras)| extras).copied()
    }
}

impl BitOr for Columns {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A list of `key`, `headers` and `coordinates`, or `all`.
impl FromStr for Columns {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut names = list.split(',').map(str::trim).filter(|it| !it.is_empty());
        names.try_fold(Self::NONE, |all, name| {
            match NAMES.iter().find(|(known, _)| *known == name) {
                Some(&(_, part)) => Ok(all | part),
                None if name == "all" => Ok(Self::ALL),
                None => Err(
                    Error::config(format!("{} is no part of a record", Quoted(name)))
                        .with_help("the parts are key, headers and coordinates, or all"),
                ),
            }
        })
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = NAMES.iter().filter(|(_, part)| self.contains(*part));
        f.write_str(&listed.map(|(name, _)| *name).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Columns({self})")
    }
}

impl Extra {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Key => "_key",
            Self::Tombstone => "_tombstone",
            Self::Headers => "_headers",
            Self::Topic => "_topic",
            Self::Partition => "_partition",
            Self::Offset => "_offset",
            Self::Timestamp => "_timestamp",
        }
    }

    /// The column's schema, unless that is the key's own.
    pub(super) fn schema(self) -> Option<SchemaBuilder> {
        Some(match self {
            Self::Key => return None,
            Self::Tombstone => SchemaBuilder::boolean(),
            Self::Headers => SchemaBuilder::array(
                SchemaBuilder::structure()
                    .field("name", SchemaBuilder::string())
                    .field("value", SchemaBuilder::bytes().optional()),
            ),
            Self::Topic => SchemaBuilder::string(),
            Self::Partition => SchemaBuilder::int32().optional(),
            Self::Offset => SchemaBuilder::int64().optional(),
            Self::Timestamp => SchemaBuilder::timestamp().optional(),
        })
    }

    /// This part of a record.
    pub(super) fn get(self, record: &Record) -> Result<Value> {
        Ok(match self {
            Self::Key => record.key.value().clone(),
            Self::Tombstone => record.value.is_null().into(),
            Self::Headers => {
                let headers = record.headers.iter().map(header_as_struct);
                Value::Array(headers.collect::<Result<_>>()?)
            }
            Self::Topic => record.topic.clone().into(),
            Self::Partition => record.partition.into(),
            Self::Offset => record.offset.into(),
            Self::Timestamp => record.timestamp.map(Value::Timestamp).into(),
        })
    }

    /// Sets this part of a record. A tombstone is no part, but the lack of one.
    pub(super) fn set(self, record: &mut Record, data: Data) -> Result<()> {
        let Some(cell) = data.as_ref().non_null() else {
            return Ok(());
        };
        match (self, cell.value()) {
            (Self::Key, _) => record.key = data,
            (Self::Headers, Value::Array(_)) => {
                for header in cell.items()? {
                    let name = header.field("name")?.as_str()?;
                    let value = header.field("value")?.to_data();
                    record.headers.push(Header::new(name, value));
                }
            }
            (Self::Topic, Value::String(topic)) => record.topic = topic.clone(),
            (Self::Partition, &Value::Int32(partition)) => record.partition = Some(partition),
            (Self::Offset, &Value::Int64(offset)) => record.offset = Some(offset),
            (Self::Timestamp, &Value::Timestamp(millis)) => record.timestamp = Some(millis),
            (_, other) => {
                let found = other.describe();
                return Err(Error::data(format!("this column cannot hold {found}")));
            }
        }
        Ok(())
    }
}

fn header_as_struct(header: &Header<Data>) -> Result<Value> {
    let value = match header.value.value() {
        bytes @ Value::Bytes(_) => bytes.clone(),
        _ => {
            let converter = HEADER_CONVERTER.as_ref().map_err(Error::clone)?;
            let mut bytes = Vec::new();
            let encoded = converter.encode_sync(&header.value, &mut bytes)?;
            (encoded == Encoded::Bytes).then_some(bytes).into()
        }
    };
    Ok(Value::Struct(vec![header.name.clone().into(), value]))
}
