//! Protobuf's scalar types.

use std::fmt;

use prost_types::field_descriptor_proto::Type;

use crate::wire::WireType;

macro_rules! scalars {
    ($($variant:ident = $name:literal as $wire:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Scalar {
            $($variant,)*
        }

        impl Scalar {
            pub(crate) fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub(super) fn from_descriptor(described: Type) -> Option<Self> {
                match described {
                    $(Type::$variant => Some(Self::$variant),)*
                    Type::Group | Type::Message | Type::Enum => None,
                }
            }

            pub(super) fn to_descriptor(self) -> Type {
                match self { $(Self::$variant => Type::$variant,)* }
            }

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            #[inline]
            pub(crate) fn wire_type(self) -> WireType {
                match self { $(Self::$variant => WireType::$wire,)* }
            }
        }
    };
}

scalars! {
    Bool = "bool" as Varint;
    Int32 = "int32" as Varint;
    Int64 = "int64" as Varint;
    Uint32 = "uint32" as Varint;
    Uint64 = "uint64" as Varint;
    Sint32 = "sint32" as Varint;
    Sint64 = "sint64" as Varint;
    Fixed32 = "fixed32" as Fixed32;
    Fixed64 = "fixed64" as Fixed64;
    Sfixed32 = "sfixed32" as Fixed32;
    Sfixed64 = "sfixed64" as Fixed64;
    Float = "float" as Fixed32;
    Double = "double" as Fixed64;
    String = "string" as Delimited;
    Bytes = "bytes" as Delimited;
}

impl Scalar {
    pub(crate) fn is_integer(self) -> bool {
        !matches!(
            self,
            Self::Bool | Self::Float | Self::Double | Self::String | Self::Bytes
        )
    }

    pub(crate) fn is_unsigned_64(self) -> bool {
        matches!(self, Self::Uint64 | Self::Fixed64)
    }

    /// Whether a value that fits both types has the same bytes under each.
    pub(crate) fn is_encoded_like(self, other: Self) -> bool {
        let is_zigzag = |scalar| matches!(scalar, Self::Sint32 | Self::Sint64);
        self.wire_type() == other.wire_type() && is_zigzag(self) == is_zigzag(other)
    }

    /// The plain varint with the same range, since only those have wrappers.
    pub(crate) fn wrappable(self) -> Self {
        match self {
            Self::Sint32 | Self::Sfixed32 => Self::Int32,
            Self::Sint64 | Self::Sfixed64 => Self::Int64,
            Self::Fixed32 => Self::Uint32,
            Self::Fixed64 => Self::Uint64,
            other => other,
        }
    }

    /// The full name of the message that wraps it.
    pub(crate) fn wrapper(self) -> &'static str {
        match self {
            Self::Bool => "google.protobuf.BoolValue",
            Self::Int32 | Self::Sint32 | Self::Sfixed32 => "google.protobuf.Int32Value",
            Self::Int64 | Self::Sint64 | Self::Sfixed64 => "google.protobuf.Int64Value",
            Self::Uint32 | Self::Fixed32 => "google.protobuf.UInt32Value",
            Self::Uint64 | Self::Fixed64 => "google.protobuf.UInt64Value",
            Self::Float => "google.protobuf.FloatValue",
            Self::Double => "google.protobuf.DoubleValue",
            Self::String => "google.protobuf.StringValue",
            Self::Bytes => "google.protobuf.BytesValue",
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
