use std::fmt;

use converter_core::internal::calendar::{CivilDate, Fraction, clock, date_time};
use converter_core::internal::text::{self, utf8};
use converter_core::{Decimal, Error, Result};
use converter_json::internal::{
    Encoder, append_base64, append_decimal, append_float, append_integer, append_text,
};

use super::{VERSION, basic, primitive};

/// Writes the JSON that a Variant holds.
pub(super) fn write(encoder: &mut Encoder<'_>, metadata: &[u8], value: &[u8]) -> Result<()> {
    let mut metadata = Bytes(metadata);
    let [header] = metadata.array()?;
    if header & 0xf != VERSION {
        return Err(Error::data(format!("the Variant has the version {}, not 1", header & 0xf)));
    }
    let width = usize::from(header >> 6) + 1;
    let count = metadata.unsigned(width)?;
    let keys = Parts::new(metadata, count, width)?;
    Printer { keys, values_left: value.len() }.value(encoder, Bytes(value), 1)
}

struct Printer<'a> {
    keys: Parts<'a>,
    /// Each value takes a byte at least. Offsets that overlap could stand for many more.
    values_left: usize,
}

/// Bytes that are read from the front.
#[derive(Clone, Copy)]
struct Bytes<'a>(&'a [u8]);

/// A table of offsets, and the data that they point into.
struct Parts<'a> {
    offsets: &'a [u8],
    width: usize,
    data: &'a [u8],
}

impl Printer<'_> {
    fn value(
        &mut self,
        encoder: &mut Encoder<'_>,
        mut bytes: Bytes<'_>,
        level: usize,
    ) -> Result<()> {
        self.values_left = self.values_left.checked_sub(1).ok_or_else(malformed)?;
        encoder.check_size()?;
        let [first] = bytes.array()?;
        let header = first >> 2;
        match first & 3 {
            basic::PRIMITIVE => append_primitive(encoder.out, header, bytes),
            basic::SHORT_STRING => {
                append_text(encoder.out, utf8(bytes.take(header.into())?)?);
                Ok(())
            }
            basic => {
                encoder.limits().check_nesting(level)?;
                self.container(encoder, basic == basic::OBJECT, header.into(), bytes, level)
            }
        }
    }

    fn container(
        &mut self,
        encoder: &mut Encoder<'_>,
        is_object: bool,
        header: usize,
        mut bytes: Bytes<'_>,
        level: usize,
    ) -> Result<()> {
        let (brackets, id_width, is_large) = match is_object {
            true => (*b"{}", (header >> 2 & 3) + 1, header >> 4 & 1 == 1),
            false => (*b"[]", 0, header >> 2 & 1 == 1),
        };
        let count = bytes.unsigned(if is_large { 4 } else { 1 })?;
        let mut ids = Bytes(bytes.take(count.saturating_mul(id_width))?);
        let values = Parts::new(bytes, count, (header & 3) + 1)?;
        encoder.each(brackets, 0..count, |encoder, index| {
            if is_object {
                append_text(encoder.out, utf8(self.keys.part(ids.unsigned(id_width)?)?)?);
                encoder.out.push(b':');
            }
            // An object's values may lie in any order, so the next offset is not this one's end.
            let value = values.data.get(values.offset(index)?..).ok_or_else(malformed)?;
            self.value(encoder, Bytes(value), level + 1)
        })
    }
}

fn append_primitive(out: &mut Vec<u8>, primitive: u8, mut bytes: Bytes<'_>) -> Result<()> {
    match primitive {
        primitive::NULL => out.extend_from_slice(b"null"),
        primitive::TRUE => out.extend_from_slice(b"true"),
        primitive::FALSE => out.extend_from_slice(b"false"),
        primitive::INT8 | primitive::INT16 | primitive::INT32 | primitive::INT64 => {
            append_integer(out, bytes.signed(1 << (primitive - primitive::INT8))? as i64);
        }
        primitive::FLOAT => append_float(out, f32::from_le_bytes(bytes.array()?)),
        primitive::DOUBLE => append_float(out, f64::from_le_bytes(bytes.array()?)),
        primitive::DECIMAL4 | primitive::DECIMAL8 | primitive::DECIMAL16 => {
            let [scale] = bytes.array()?;
            let unscaled = bytes.signed(4 << (primitive - primitive::DECIMAL4))?;
            append_decimal(out, &Decimal::new(unscaled, scale.into()));
        }
        primitive::BINARY => append_base64(out, bytes.counted()?),
        primitive::STRING => append_text(out, utf8(bytes.counted()?)?),
        _ => return append_as_string(out, primitive, bytes),
    }
    Ok(())
}

/// Appends a value of a type that JSON lacks, in its usual notation.
fn append_as_string(out: &mut Vec<u8>, primitive: u8, mut bytes: Bytes<'_>) -> Result<()> {
    let mut quoted =
        |value: &dyn fmt::Display, zone| text::append(out, format_args!("\"{value}{zone}\""));
    let timestamp = |nanos| date_time(nanos, Fraction::Shortest);
    match primitive {
        primitive::DATE => quoted(&CivilDate::from_epoch_days(bytes.signed(4)? as i64), ""),
        primitive::MICRO_TIME => quoted(&clock(bytes.signed(8)? * 1000, Fraction::Shortest), ""),
        primitive::MICRO_INSTANT => quoted(&timestamp(bytes.signed(8)? * 1000), "Z"),
        primitive::MICRO_TIMESTAMP => quoted(&timestamp(bytes.signed(8)? * 1000), ""),
        primitive::NANO_INSTANT => quoted(&timestamp(bytes.signed(8)?), "Z"),
        primitive::NANO_TIMESTAMP => quoted(&timestamp(bytes.signed(8)?), ""),
        primitive::UUID => {
            let mut uuid = format!("{:032x}", u128::from_be_bytes(bytes.array()?));
            [20, 16, 12, 8].into_iter().for_each(|position| uuid.insert(position, '-'));
            quoted(&uuid, "");
        }
        _ => return Err(Error::data(format!("the Variant has the unknown type {primitive}"))),
    }
    Ok(())
}

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| malformed())
    }

    /// Bytes after their length.
    fn counted(&mut self) -> Result<&'a [u8]> {
        self.unsigned(4).and_then(|length| self.take(length))
    }

    fn unsigned(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    }

    fn signed(&mut self, width: usize) -> Result<i128> {
        let bits = self.take(width)?.iter().rfold(0, |sum, &byte| sum << 8 | i128::from(byte));
        let unused = 128 - 8 * width;
        Ok(bits << unused >> unused)
    }
}

impl<'a> Parts<'a> {
    fn new(mut bytes: Bytes<'a>, count: usize, width: usize) -> Result<Self> {
        let offsets = bytes.take(count.saturating_add(1).saturating_mul(width))?;
        Ok(Self { offsets, width, data: bytes.0 })
    }

    fn offset(&self, index: usize) -> Result<usize> {
        let offset = self.offsets.chunks(self.width).nth(index).ok_or_else(malformed)?;
        Bytes(offset).unsigned(self.width)
    }

    fn part(&self, index: usize) -> Result<&'a [u8]> {
        self.data.get(self.offset(index)?..self.offset(index + 1)?).ok_or_else(malformed)
    }
}

#[cold]
fn malformed() -> Error {
    Error::data("the Variant's bytes are cut short, or an offset in them is wrong")
}
