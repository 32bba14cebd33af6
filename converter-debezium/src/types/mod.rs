//! The databases' types, read from their names.

mod mysql;
mod original;
mod postgres;
mod ydb;

use converter_core::Type;

pub(crate) use original::OriginalType;

use crate::Column;

pub(crate) const POINT: &str = "io.debezium.data.geometry.Point";
pub(crate) const GEOMETRY: &str = "io.debezium.data.geometry.Geometry";
pub(crate) const GEOGRAPHY: &str = "io.debezium.data.geometry.Geography";

/// Whose names for types, and whose text for values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    Postgres,
    MySql,
    Ydb,
}

/// A database's type, reduced to what its values and their text depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SqlType {
    Boolean,
    Integer {
        width: Type,
        min: i64,
        max: i64,
    },
    Unsigned64,
    Float32,
    Float64,
    /// MySQL's `float(m,d)` and `double(m,d)`, which are shown with `scale` digits.
    ScaledFloat {
        is_single: bool,
        scale: u8,
    },
    Decimal {
        precision: u32,
        scale: i32,
    },
    VariableDecimal,
    Money,
    Bit,
    Bits {
        length: u32,
        is_varying: bool,
    },
    /// `text` and `character…`.
    Characters,
    /// Other text that passes as it is, with its logical name.
    Verbatim(Option<&'static str>),
    Json,
    Xml,
    Uuid,
    Enum(Vec<String>),
    Set(Vec<String>),
    /// MySQL pads a `binary(n)` with zeros to its length.
    Binary {
        padded_to: u8,
    },
    Date,
    /// This and the timestamps have their digits of a second.
    Time(u8),
    ZonedTime,
    Timestamp(u8),
    ZonedTimestamp(u8),
    Interval,
    Year,
    Hstore,
    Point,
    Geometry,
    Geography,
    Vector(Type),
    Array(Box<SqlType>),
}

/// A type's name, taken apart: `timestamp(3) with time zone` has the words `timestamp with time
/// zone` and the argument 3.
struct TypeName {
    words: String,
    arguments: Vec<i32>,
}

impl Dialect {
    const PREFIXES: [(Self, &str); 3] = [
        (Self::Postgres, "pg:"),
        (Self::MySql, "mysql:"),
        (Self::Ydb, "ydb:"),
    ];

    /// The dialect that a type's prefix names, and the rest.
    pub(crate) fn strip_prefix(type_name: &str) -> Option<(Self, &str)> {
        let strip = |(dialect, prefix)| Some((dialect, type_name.strip_prefix(prefix)?));
        Self::PREFIXES.into_iter().find_map(strip)
    }

    /// The type of a column, whose name is given without any prefix; none if it has no mapping.
    pub(crate) fn type_of(self, type_name: &str, column: &Column) -> Option<SqlType> {
        match self {
            Self::Postgres => postgres::type_of(type_name, column),
            Self::MySql => mysql::type_of(type_name),
            Self::Ydb => ydb::type_of(type_name),
        }
    }

    /// Whether the type's own name says that it allows null.
    pub(crate) fn is_optional(self, type_name: &str) -> bool {
        self == Self::Ydb && ydb::unwrap_optional(type_name) != type_name
    }

    /// The width to which the type's text is padded with zeros.
    pub(crate) fn zero_fill(self, type_name: &str) -> usize {
        if self == Self::MySql {
            mysql::zero_fill(type_name)
        } else {
            0
        }
    }
}

/// The 5 in `varchar(5)`.
pub(crate) fn declared_length(type_name: &str) -> Option<u32> {
    TypeName::of(type_name)
        .arguments
        .first()
        .and_then(|&length| length.try_into().ok())
}

impl SqlType {
    fn signed(width: Type, bits: u32) -> Self {
        let max = i64::MAX >> (64 - bits);
        Self::Integer {
            width,
            min: -max - 1,
            max,
        }
    }

    fn unsigned(width: Type, bits: u32) -> Self {
        Self::Integer {
            width,
            min: 0,
            max: (1 << bits) - 1,
        }
    }

    fn decimal(precision: i32, scale: i32) -> Option<Self> {
        // This is PostgreSQL's limit, which is above MySQL's and YDB's.
        const MOST_DIGITS: u32 = 1000;
        let precision = u32::try_from(precision).ok()?;
        ((1..=MOST_DIGITS).contains(&precision) && scale.unsigned_abs() <= MOST_DIGITS)
            .then_some(Self::Decimal { precision, scale })
    }

    fn bits(length: i32, is_varying: bool) -> Option<Self> {
        match length {
            ..=0 => None,
            // Debezium writes a single bit as a boolean.
            1 => Some(Self::Bit),
            _ => Some(Self::Bits {
                length: length.unsigned_abs(),
                is_varying,
            }),
        }
    }

    /// Whether a value's text is the value.
    pub(crate) fn is_textual(&self) -> bool {
        use SqlType::{Characters, Enum, Json, Set, Uuid, Verbatim, Xml};
        matches!(
            self,
            Characters | Verbatim(_) | Json | Xml | Uuid | Enum(_) | Set(_)
        )
    }
}

impl TypeName {
    /// Arguments that are no numbers, as in `geometry(Point,4326)`, are dropped.
    fn of(type_name: &str) -> Self {
        let (start, rest) = type_name.split_once('(').unwrap_or((type_name, ""));
        let (arguments, end) = rest.split_once(')').unwrap_or(("", rest));
        let words: Vec<_> = start
            .split_whitespace()
            .chain(end.split_whitespace())
            .collect();
        let arguments = arguments
            .split(',')
            .filter_map(|number| number.trim().parse().ok());
        Self {
            words: words.join(" ").to_ascii_lowercase(),
            arguments: arguments.collect(),
        }
    }

    /// The digits of a second.
    fn digits(&self, unless_given: u8) -> Option<u8> {
        let given = self
            .arguments
            .first()
            .map(|&digits| u8::try_from(digits).ok());
        given
            .unwrap_or(Some(unless_given))
            .filter(|&digits| digits <= 6)
    }
}
