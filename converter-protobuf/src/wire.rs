//! What the encoder and the decoder agree on.

use std::ops::RangeInclusive;

/// The seconds since 1970 that a `google.protobuf.Timestamp` may hold: the years 1 to 9999.
pub(crate) const TIMESTAMP_SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

/// The seconds that a `google.protobuf.Duration` may hold.
pub(crate) const DURATION_SECONDS: RangeInclusive<i64> = -315_576_000_000..=315_576_000_000;

pub(crate) const NANOS_PER_MILLI: i64 = 1_000_000;

/// How a field's bytes are laid out: the last three bits of its tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WireType {
    Varint = 0,
    Fixed64 = 1,
    Delimited = 2,
    GroupStart = 3,
    GroupEnd = 4,
    Fixed32 = 5,
}

impl WireType {
    #[inline]
    pub(crate) fn of_tag(tag: u32) -> Option<Self> {
        Some(match tag & 7 {
            0 => Self::Varint,
            1 => Self::Fixed64,
            2 => Self::Delimited,
            3 => Self::GroupStart,
            4 => Self::GroupEnd,
            5 => Self::Fixed32,
            _ => return None,
        })
    }

    #[inline]
    pub(crate) const fn tag(self, number: u32) -> u32 {
        number << 3 | self as u32
    }
}
