//! The values of a row.

use kconv::Result;
use kconv::debezium::Cell;

use super::cursor::{Cursor, malformed, utf8};

/// How a row's values are framed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowFormat {
    /// A query's `DataRow`.
    Selected,
    /// pgoutput's `TupleData`.
    Logged,
    /// `TupleData` that has nulls in place of the columns outside the replica identity.
    IdentityOnly,
}

/// Gives each value of a row as text, as null or as unchanged.
#[derive(Debug)]
pub(crate) struct Values<'a> {
    cursor: Cursor<'a>,
    format: RowFormat,
    left: u16,
}

enum RawValue<'a> {
    Null,
    Unchanged,
    Text(&'a [u8]),
}

impl<'a> Values<'a> {
    #[inline]
    pub(crate) fn new(row: &'a [u8], format: RowFormat) -> Result<Self> {
        let mut cursor = Cursor(row);
        let left = cursor.u16()?;
        Ok(Self {
            cursor,
            format,
            left,
        })
    }

    /// The bytes after the row. Its text is not checked.
    #[inline]
    pub(super) fn skip_all(mut self) -> Result<&'a [u8]> {
        for _ in 0..self.left {
            self.raw_value()?;
        }
        Ok(self.cursor.0)
    }

    #[inline]
    fn raw_value(&mut self) -> Result<RawValue<'a>> {
        if self.format != RowFormat::Selected {
            match self.cursor.u8()? {
                b'n' => return Ok(RawValue::Null),
                b'u' => return Ok(RawValue::Unchanged),
                b't' => {}
                kind => {
                    return Err(malformed(format_args!(
                        "a value is of the kind {kind:#04x}"
                    )));
                }
            }
        }
        match self.cursor.u32()? {
            u32::MAX => Ok(RawValue::Null),
            length => self.cursor.bytes(length).map(RawValue::Text),
        }
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = Result<Cell<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(self.raw_value().and_then(|value| match value {
            RawValue::Null => Ok(Cell::Null),
            RawValue::Unchanged => Ok(Cell::Unchanged),
            RawValue::Text(bytes) => utf8(bytes).map(Cell::from),
        }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left.into(), Some(self.left.into()))
    }
}

impl ExactSizeIterator for Values<'_> {}
