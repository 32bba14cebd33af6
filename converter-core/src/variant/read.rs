//! Walking a Variant's bytes in place.

use std::borrow::Cow;
use std::cell::Cell;

use super::{FIELDS, VERSION, basic_type, primitive};
use crate::text::utf8;
use crate::time::{CivilDate, Fraction, clock, date_time};
use crate::{Decimal, Error, Kind, Limits, Result, Value};

/// One walk over a Variant.
///
/// Offsets may overlap, so a few bytes could expand without bound. The values and the text that are
/// read are therefore counted.
pub(crate) struct Reader<'a> {
    keys: Table<'a>,
    value: &'a [u8],
    limits: Limits,
    /// Each value takes a byte at least.
    values_left: Cell<usize>,
    text_length: Cell<usize>,
}

/// A value that is not read yet.
#[derive(Clone, Copy)]
pub(crate) struct Node<'r, 'a> {
    reader: &'r Reader<'a>,
    bytes: Bytes<'a>,
    level: usize,
}

/// A value. One of a type that JSON lacks, such as a date, is text in its usual notation.
pub(crate) enum Item<'r, 'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Float32(f32),
    Float64(f64),
    Decimal(Decimal),
    Text(Cow<'a, str>),
    Bytes(&'a [u8]),
    Array(Parts<'r, 'a>),
    Object(Parts<'r, 'a>),
}

/// An array's items, or an object's members.
pub(crate) struct Parts<'r, 'a> {
    container: Node<'r, 'a>,
    count: usize,
    ids: &'a [u8],
    id_width: usize,
    values: Table<'a>,
}

/// Bytes that are read from the front.
#[derive(Clone, Copy)]
struct Bytes<'a>(&'a [u8]);

/// A table of offsets, and the data that they point into.
struct Table<'a> {
    offsets: &'a [u8],
    width: usize,
    data: &'a [u8],
}

impl<'a> Reader<'a> {
    /// `fields` are the values of a Variant's struct.
    pub(crate) fn new(fields: &'a [Value], limits: &Limits) -> Result<Self> {
        if fields.len() != FIELDS.len() {
            return Err(Error::wrong_field_count(FIELDS.len(), fields.len()));
        }
        let field = |index: usize| match &fields[index] {
            Value::Bytes(bytes) => Ok(&**bytes),
            other => Err(Error::mismatch(Kind::Bytes, other).in_field(FIELDS[index])),
        };
        let (mut metadata, value) = (Bytes(field(0)?), field(1)?);
        let [header] = metadata.array()?;
        // The low four bits are the version, and the top two the width of an offset, less one.
        let (version, width) = (header & 0xf, usize::from(header >> 6) + 1);
        if version != VERSION {
            return Err(Error::data(format!(
                "the Variant has the version {version}, not 1"
            )));
        }
        let count = metadata.unsigned(width)?;
        Ok(Self {
            keys: Table::new(metadata, count, width)?,
            value,
            limits: *limits,
            values_left: Cell::new(value.len()),
            text_length: Cell::new(0),
        })
    }

    pub(crate) fn root(&self) -> Node<'_, 'a> {
        Node {
            reader: self,
            bytes: Bytes(self.value),
            level: 1,
        }
    }

    fn counted(&self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        self.text_length.set(self.text_length.get() + bytes.len());
        self.limits
            .check_message_bytes(self.text_length.get())
            .map(|()| bytes)
    }
}

impl<'r, 'a> Node<'r, 'a> {
    pub(crate) fn is_null(self) -> bool {
        self.bytes.0.first() == Some(&(primitive::NULL << 2 | basic_type::PRIMITIVE))
    }

    pub(crate) fn read(mut self) -> Result<Item<'r, 'a>> {
        let values_left = &self.reader.values_left;
        values_left.set(values_left.get().checked_sub(1).ok_or_else(malformed)?);
        let [first] = self.bytes.array()?;
        let header = usize::from(first >> 2);
        match first & 3 {
            basic_type::PRIMITIVE => self.primitive(first >> 2),
            basic_type::SHORT_STRING => self.text(header),
            // An object's header has two bits for the width of offsets, two for that of keys' ids,
            // and one that makes the count four bytes. An array has no ids, so its size bit comes
            // sooner.
            basic_type::OBJECT => self
                .parts(header, (header >> 2 & 3) + 1, header >> 4 & 1 == 1)
                .map(Item::Object),
            _ => self.parts(header, 0, header >> 2 & 1 == 1).map(Item::Array),
        }
    }

    fn text(mut self, length: usize) -> Result<Item<'r, 'a>> {
        Ok(Item::Text(
            utf8(self.reader.counted(self.bytes.take(length)?)?)?.into(),
        ))
    }

    fn parts(mut self, header: usize, id_width: usize, is_large: bool) -> Result<Parts<'r, 'a>> {
        self.reader.limits.check_nesting(self.level)?;
        let count = self.bytes.unsigned(if is_large { 4 } else { 1 })?;
        let ids = self.bytes.take(count.saturating_mul(id_width))?;
        let values = Table::new(self.bytes, count, (header & 3) + 1)?;
        Ok(Parts {
            container: self,
            count,
            ids,
            id_width,
            values,
        })
    }

    fn primitive(mut self, primitive: u8) -> Result<Item<'r, 'a>> {
        let bytes = &mut self.bytes;
        Ok(match primitive {
            primitive::NULL => Item::Null,
            primitive::TRUE | primitive::FALSE => Item::Boolean(primitive == primitive::TRUE),
            primitive::INT8 | primitive::INT16 | primitive::INT32 | primitive::INT64 => {
                // The types' numbers are consecutive, and each doubles the width. So do those of
                // decimals.
                Item::Integer(bytes.signed(1 << (primitive - primitive::INT8))? as i64)
            }
            primitive::FLOAT => Item::Float32(f32::from_le_bytes(bytes.array()?)),
            primitive::DOUBLE => Item::Float64(f64::from_le_bytes(bytes.array()?)),
            primitive::DECIMAL4 | primitive::DECIMAL8 | primitive::DECIMAL16 => {
                let [scale] = bytes.array()?;
                let unscaled = bytes.signed(4 << (primitive - primitive::DECIMAL4))?;
                Item::Decimal(Decimal::new(unscaled, scale.into()))
            }
            primitive::BINARY => {
                let length = bytes.unsigned(4)?;
                Item::Bytes(self.reader.counted(bytes.take(length)?)?)
            }
            primitive::STRING => return bytes.unsigned(4).and_then(|length| self.text(length)),
            _ => Item::Text(spelled(primitive, self.bytes)?.into()),
        })
    }
}

fn spelled(primitive: u8, mut bytes: Bytes<'_>) -> Result<String> {
    let timestamp = |nanos, zone| format!("{}{zone}", date_time(nanos, Fraction::Shortest));
    Ok(match primitive {
        primitive::DATE => CivilDate::from_epoch_days(bytes.signed(4)? as i64).to_string(),
        primitive::MICRO_TIME => clock(bytes.signed(8)? * 1000, Fraction::Shortest).to_string(),
        primitive::MICRO_INSTANT => timestamp(bytes.signed(8)? * 1000, "Z"),
        primitive::MICRO_TIMESTAMP => timestamp(bytes.signed(8)? * 1000, ""),
        primitive::NANO_INSTANT => timestamp(bytes.signed(8)?, "Z"),
        primitive::NANO_TIMESTAMP => timestamp(bytes.signed(8)?, ""),
        primitive::UUID => uuid::Uuid::from_bytes(bytes.array()?).to_string(),
        _ => {
            return Err(Error::data(format!(
                "the Variant has the unknown type {primitive}"
            )));
        }
    })
}

impl<'r, 'a> Parts<'r, 'a> {
    pub(crate) fn len(&self) -> usize {
        self.count
    }

    /// The name of an object's member.
    pub(crate) fn name(&self, index: usize) -> Result<&'a str> {
        let reader = self.container.reader;
        let id = Bytes(&self.ids[index * self.id_width..]).unsigned(self.id_width)?;
        let key = reader
            .keys
            .data
            .get(reader.keys.offset(id)?..reader.keys.offset(id + 1)?);
        utf8(reader.counted(key.ok_or_else(malformed)?)?)
    }

    pub(crate) fn value(&self, index: usize) -> Result<Node<'r, 'a>> {
        // An object's values may lie in any order, so the next offset is not this one's end.
        let bytes = self
            .values
            .data
            .get(self.values.offset(index)?..)
            .ok_or_else(malformed)?;
        Ok(Node {
            bytes: Bytes(bytes),
            level: self.container.level + 1,
            ..self.container
        })
    }
}

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| malformed())
    }

    fn unsigned(&mut self, width: usize) -> Result<usize> {
        Ok(self
            .take(width)?
            .iter()
            .rfold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    }

    fn signed(&mut self, width: usize) -> Result<i128> {
        let bits = self
            .take(width)?
            .iter()
            .rfold(0, |sum, &byte| sum << 8 | i128::from(byte));
        let unused = 128 - 8 * width;
        // Shifting up and back extends the sign.
        Ok(bits << unused >> unused)
    }
}

impl<'a> Table<'a> {
    fn new(mut bytes: Bytes<'a>, count: usize, width: usize) -> Result<Self> {
        // There is one offset more than there are entries. The last marks the end of the data.
        let offsets = bytes.take(count.saturating_add(1).saturating_mul(width))?;
        Ok(Self {
            offsets,
            width,
            data: bytes.0,
        })
    }

    fn offset(&self, index: usize) -> Result<usize> {
        let offset = self
            .offsets
            .chunks(self.width)
            .nth(index)
            .ok_or_else(malformed)?;
        Bytes(offset).unsigned(self.width)
    }
}

#[cold]
fn malformed() -> Error {
    Error::data("the Variant's bytes are cut short, or an offset in them is wrong")
}
