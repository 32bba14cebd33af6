//! The structure of a Rust type, as serde sees it.

use crate::TimeUnit;
use crate::typed::Form;

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Scalar(Scalar),
    Option(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
    /// A struct or an enum, by its position among the model's definitions.
    Defined(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Boolean,
    Integer(Integer),
    Float32,
    Float64,
    String,
    #[cfg_attr(
        not(feature = "uuid-1"),
        expect(dead_code, reason = "no other type is one")
    )]
    Uuid,
    Bytes,
    /// Any JSON document.
    #[cfg_attr(
        not(feature = "serde_json-1"),
        expect(dead_code, reason = "no other type is one")
    )]
    Json,
    Decimal(Digits),
    Time(Time),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Integer {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Digits {
    pub(crate) kind: DecimalKind,
    /// Without one, each value has its own.
    pub(crate) scale: Option<u8>,
    /// It counts only beside a scale.
    pub(crate) precision: u8,
}

/// The Rust type of a number that is written as a decimal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DecimalKind {
    /// Our own, for which `1.5` is not `1.50`.
    Exact,
    #[cfg(feature = "rust_decimal-1")]
    RustDecimal,
    Unsigned64,
    Integer128,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Time {
    pub(crate) form: Form,
    pub(crate) spelling: Spelling,
    pub(crate) unit: TimeUnit,
    /// Whether the offset or the zone is part of the value, which must then stay text.
    pub(crate) has_zone: bool,
    /// Whether digits that the schema's unit lacks are dropped, and not an error.
    pub(crate) truncates: bool,
}

/// How a type of time passes through serde.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Spelling {
    /// ISO 8601.
    Text,
    SecondsAndNanos,
    /// The tuples of the crate `time`: the year and its day, the time of day, and perhaps an offset.
    #[cfg(feature = "time-0_3")]
    Calendar {
        has_offset: bool,
    },
}

impl Shape {
    /// What is inside all options, lists and map values.
    pub(crate) fn innermost(&self) -> &Self {
        match self {
            Self::Option(inner) | Self::List(inner) | Self::Map(_, inner) => inner.innermost(),
            _ => self,
        }
    }

    pub(super) fn scalar_mut(&mut self) -> Option<&mut Scalar> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            Self::Option(inner) | Self::List(inner) | Self::Map(_, inner) => inner.scalar_mut(),
            Self::Defined(_) => None,
        }
    }

    /// The shape as part of a name, such as `ListOfOptionalString`.
    pub(crate) fn label<'a>(&self, name_of: &impl Fn(usize) -> &'a str) -> String {
        match self {
            Self::Scalar(scalar) => scalar.label(),
            Self::Option(inner) => format!("Optional{}", inner.label(name_of)),
            Self::List(items) => format!("ListOf{}", items.label(name_of)),
            Self::Map(keys, values) => {
                format!("MapOf{}To{}", keys.label(name_of), values.label(name_of))
            }
            Self::Defined(index) => name_of(*index).to_owned(),
        }
    }

    /// Whether the type is to be told that the format is for people.
    pub(crate) fn is_human_readable(&self) -> bool {
        // Otherwise the features of the crate `time` would choose its spelling.
        !matches!(self, Self::Scalar(Scalar::Time(time)) if time.spelling != Spelling::Text)
    }
}

impl Scalar {
    /// Scalars of one label are written alike in Protobuf, where a name has one definition.
    fn label(self) -> String {
        let label = match self {
            Self::Boolean => "Bool",
            Self::Integer(Integer::I8 | Integer::I16 | Integer::I32) => "Int32",
            Self::Integer(Integer::I64) => "Int64",
            Self::Integer(Integer::U8 | Integer::U16 | Integer::U32) => "UInt32",
            Self::Integer(Integer::U64) => "UInt64",
            Self::Float32 => "Float",
            Self::Float64 => "Double",
            Self::String => "String",
            Self::Uuid => "Uuid",
            Self::Bytes => "Bytes",
            Self::Json => "Json",
            Self::Decimal(digits) => match digits.scale {
                Some(scale) => return format!("Decimal{}x{scale}", digits.precision),
                None => "Decimal",
            },
            Self::Time(time) => match time.form {
                _ if time.has_zone => "ZonedTimestamp",
                Form::Date => "Date",
                Form::Time => "Time",
                Form::Civil => "LocalTimestamp",
                Form::Instant | Form::Zoned => "Timestamp",
                Form::Duration | Form::Span => "Duration",
            },
        };
        label.to_owned()
    }
}

impl Digits {
    pub(super) const fn of_any_scale(kind: DecimalKind) -> Scalar {
        Scalar::Decimal(Self {
            kind,
            scale: None,
            precision: u8::MAX,
        })
    }
}

impl Time {
    pub(super) const fn scalar(form: Form, spelling: Spelling) -> Scalar {
        Scalar::Time(Self {
            form,
            spelling,
            unit: TimeUnit::Microseconds,
            has_zone: false,
            truncates: false,
        })
    }

    #[cfg(any(feature = "chrono-0_4", feature = "jiff-1"))]
    pub(super) const fn zoned(form: Form) -> Scalar {
        Scalar::Time(Self {
            form,
            spelling: Spelling::Text,
            unit: TimeUnit::Nanoseconds,
            has_zone: true,
            truncates: false,
        })
    }
}
