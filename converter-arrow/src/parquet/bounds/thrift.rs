//! A walk over a struct in Thrift's compact encoding, which allocates nothing by what it reads.

use std::io::{self, Read};

use converter_core::Result;

use crate::parquet::panics::damaged;

pub(super) const TRUE: u8 = 1;
pub(super) const FALSE: u8 = 2;
pub(super) const INT32: u8 = 5;
pub(super) const STRUCT: u8 = 12;

/// Parquet's structs are not half as deep.
const MOST_LEVELS: usize = 16;
/// The decoder reserves memory for all the items that a list claims.
const MOST_ITEMS: u64 = 1 << 22;

/// What the walk meets, under the ids of the fields that lead to it.
#[derive(Clone, Copy)]
pub(super) enum Found {
    /// It comes before the field's value.
    Field {
        wire_type: u8,
    },
    Integer(i64),
    EndOfStruct,
}

struct Walk<R, V> {
    input: R,
    visit: V,
    path: Vec<i16>,
}

/// Reads one struct, and no byte after it.
pub(super) fn walk(input: impl Read, visit: impl FnMut(&[i16], Found)) -> Result<()> {
    let path = Vec::new();
    let outcome = Walk { input, visit, path }.fields(0);
    outcome.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidData => {
            damaged("its metadata cannot be read")
        }
        _ => error.into(),
    })
}

impl<R: Read, V: FnMut(&[i16], Found)> Walk<R, V> {
    fn fields(&mut self, level: usize) -> io::Result<()> {
        let mut id = 0_i16;
        loop {
            let header = byte(&mut self.input)?;
            id = match (header & 15, header >> 4) {
                (0, _) => break,
                (_, 0) => integer(&mut self.input)? as i16,
                (_, step) => id.wrapping_add(step.into()),
            };
            self.path.push(id);
            let wire_type = header & 15;
            (self.visit)(&self.path, Found::Field { wire_type });
            // A boolean field has its value in its type.
            if !matches!(wire_type, TRUE | FALSE) {
                self.value(wire_type, level + 1)?;
            }
            self.path.pop();
        }
        (self.visit)(&self.path, Found::EndOfStruct);
        Ok(())
    }

    fn value(&mut self, wire_type: u8, level: usize) -> io::Result<()> {
        match wire_type {
            _ if level > MOST_LEVELS => Err(io::ErrorKind::InvalidData.into()),
            1..=3 => self.skip(1),
            4..=6 => {
                integer(&mut self.input).map(|it| (self.visit)(&self.path, Found::Integer(it)))
            }
            7 => self.skip(8),
            8 => varint(&mut self.input).and_then(|length| self.skip(length)),
            9 => self.list(level),
            STRUCT => self.fields(level),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn list(&mut self, level: usize) -> io::Result<()> {
        let header = byte(&mut self.input)?;
        let count = match header >> 4 {
            15 => varint(&mut self.input)?,
            count => count.into(),
        };
        if count > MOST_ITEMS {
            return Err(io::ErrorKind::InvalidData.into());
        }
        (0..count).try_for_each(|_| self.value(header & 15, level + 1))
    }

    fn skip(&mut self, count: u64) -> io::Result<()> {
        match io::copy(&mut self.input.by_ref().take(count), &mut io::sink())? == count {
            true => Ok(()),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

/// Parquet's pages spell their numbers in the same two ways.
pub(super) fn integer(input: &mut impl Read) -> io::Result<i64> {
    let zigzag = varint(input)?;
    Ok((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
}

pub(super) fn varint(input: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = byte(input)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

fn byte(input: &mut impl Read) -> io::Result<u8> {
    let mut byte = [0];
    input.read_exact(&mut byte).map(|()| byte[0])
}
