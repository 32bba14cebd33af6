//! A walk over a struct in Thrift's compact encoding, which allocates nothing by what it reads.

use std::io::{self, Read};

use converter_core::Result;

use super::panics::damaged;

/// Parquet's structs are not half as deep.
const MOST_LEVELS: usize = 16;
/// The decoder reserves memory for all the items that a list claims.
const MOST_ITEMS: u64 = 1 << 22;

/// What the walk meets, under the ids of the fields that lead to it.
#[derive(Clone, Copy)]
pub(super) enum Found {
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
            let header = self.byte()?;
            id = match (header & 15, header >> 4) {
                (0, _) => break,
                (_, 0) => self.integer()? as i16,
                (_, step) => id.wrapping_add(step.into()),
            };
            self.path.push(id);
            // A boolean field has its value in its type.
            if !matches!(header & 15, 1 | 2) {
                self.value(header & 15, level + 1)?;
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
            4..=6 => (self.integer()).map(|it| (self.visit)(&self.path, Found::Integer(it))),
            7 => self.skip(8),
            8 => self.varint().and_then(|length| self.skip(length)),
            9 => self.list(level),
            12 => self.fields(level),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn list(&mut self, level: usize) -> io::Result<()> {
        let header = self.byte()?;
        let count = match header >> 4 {
            15 => self.varint()?,
            count => count.into(),
        };
        if count > MOST_ITEMS {
            return Err(io::ErrorKind::InvalidData.into());
        }
        (0..count).try_for_each(|_| self.value(header & 15, level + 1))
    }

    fn integer(&mut self) -> io::Result<i64> {
        let zigzag = self.varint()?;
        Ok((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    fn varint(&mut self) -> io::Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(io::ErrorKind::InvalidData.into())
    }

    fn byte(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        self.input.read_exact(&mut byte).map(|()| byte[0])
    }

    fn skip(&mut self, count: u64) -> io::Result<()> {
        match io::copy(&mut self.input.by_ref().take(count), &mut io::sink())? == count {
            true => Ok(()),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}
