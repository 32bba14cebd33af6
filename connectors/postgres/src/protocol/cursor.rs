//! The fields of one message.

use kconv::{Error, Result};

/// What is left of a message. Numbers are big-endian.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub(crate) fn bytes(&mut self, count: u32) -> Result<&'a [u8]> {
        self.0.split_off(..count as usize).ok_or_else(ends_early)
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub(crate) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// The bytes up to a zero, which is passed over.
    pub(crate) fn until_zero(&mut self) -> Result<&'a [u8]> {
        let end = self.0.iter().position(|&byte| byte == 0);
        let (bytes, rest) = self.0.split_at(end.ok_or_else(ends_early)?);
        self.0 = &rest[1..];
        Ok(bytes)
    }

    /// Text that ends with a zero.
    pub(crate) fn text(&mut self) -> Result<&'a str> {
        utf8(self.until_zero()?)
    }
}

#[inline]
pub(super) fn utf8(bytes: &[u8]) -> Result<&str> {
    kconv::text::utf8(bytes).map_err(|_| malformed("its text is not UTF-8"))
}

/// Not a data error, since no tolerance of bad records may pass over a part of the log.
#[cold]
pub(super) fn malformed(problem: impl std::fmt::Display) -> Error {
    Error::io(format!("cannot read a message from PostgreSQL: {problem}"))
}

#[cold]
fn ends_early() -> Error {
    malformed("it ends too early")
}
