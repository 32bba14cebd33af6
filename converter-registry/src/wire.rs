//! Ids and Protobuf's message indexes, as bytes.

use converter_core::{Error, Header, Limits, Result, Side};

use crate::{Guid, WireId};

const ID_MAGIC: u8 = 0;
const GUID_MAGIC: u8 = 1;

impl WireId {
    /// The id at the start of a message or of an id header, and the bytes after it.
    ///
    /// # Errors
    ///
    /// A data error that says what the bytes start with instead.
    #[inline]
    pub fn split(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let found = match bytes {
            [ID_MAGIC, rest @ ..] => rest
                .split_first_chunk()
                .map(|(id, rest)| (Self::Id(i32::from_be_bytes(*id)), rest)),
            [GUID_MAGIC, rest @ ..] => rest
                .split_first_chunk()
                .map(|(guid, rest)| (Self::Guid(Guid::from_bytes(*guid)), rest)),
            _ => None,
        };
        found.ok_or_else(|| no_id(bytes))
    }

    /// The id of a key or value, and the bytes after it, as a converter finds them by default.
    ///
    /// The id comes from the last `__key_schema_id` or `__value_schema_id` header, or else from the
    /// start of `bytes`. Under Protobuf the message indexes follow it, wherever it stands.
    ///
    /// # Errors
    ///
    /// A data error if that place holds no id.
    pub fn find<'a>(side: Side, headers: &[Header], bytes: &'a [u8]) -> Result<(Self, &'a [u8])> {
        match id_header(side, headers) {
            Some(header) => Ok((Self::split(header).map_err(in_header(side))?.0, bytes)),
            None => Self::split(bytes),
        }
    }

    /// Appends the magic byte and the id.
    pub fn append(self, out: &mut Vec<u8>) {
        match self {
            Self::Id(id) => out.extend([ID_MAGIC].into_iter().chain(id.to_be_bytes())),
            Self::Guid(guid) => out.extend([GUID_MAGIC].into_iter().chain(guid.to_bytes())),
        }
    }
}

/// The name of the header that may hold a side's id.
#[inline]
pub fn header_name(side: Side) -> &'static str {
    match side {
        Side::Key => "__key_schema_id",
        Side::Value => "__value_schema_id",
    }
}

/// The value of a side's last id header, unless that is null.
#[inline]
pub(crate) fn id_header(side: Side, headers: &[Header]) -> Option<&[u8]> {
    headers
        .iter()
        .rfind(|header| header.name == header_name(side))?
        .value
        .as_deref()
}

#[inline]
pub(crate) fn remove_id_headers(side: Side, headers: &mut Vec<Header>) {
    if !headers.is_empty() {
        headers.retain(|header| header.name != header_name(side));
    }
}

pub(crate) fn in_header(side: Side) -> impl Fn(Error) -> Error {
    move |error| error.context(format!("header `{}`", header_name(side)))
}

/// The message indexes at the start of `bytes`, and the bytes after them.
pub fn split_message_indexes<'a>(
    bytes: &'a [u8],
    limits: &Limits,
) -> Result<(Vec<usize>, &'a [u8])> {
    let mut indexes = Vec::new();
    let rest = visit_message_indexes(bytes, limits, |index| indexes.push(index))?;
    Ok((indexes, rest))
}

/// Calls `visit` with each of the message indexes that `bytes` start with, and gives the rest.
#[inline]
pub(crate) fn visit_message_indexes<'a>(
    mut bytes: &'a [u8],
    limits: &Limits,
    mut visit: impl FnMut(usize),
) -> Result<&'a [u8]> {
    let count = take_index(&mut bytes)?;
    limits
        .check_nesting(count)
        .map_err(|error| error.context("the message indexes"))?;
    if count == 0 {
        visit(0);
    }
    for _ in 0..count {
        visit(take_index(&mut bytes)?);
    }
    Ok(bytes)
}

pub(crate) fn append_message_indexes(out: &mut Vec<u8>, indexes: &[usize]) {
    // The first message is so common that it is written as no index at all.
    let indexes = if indexes == [0] { &[] } else { indexes };
    for number in std::iter::once(indexes.len()).chain(indexes.iter().copied()) {
        let mut zigzag = (number as u64) << 1;
        while zigzag >= 0x80 {
            out.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        out.push(zigzag as u8);
    }
}

/// Takes a zigzag varint of 32 bits that is not negative.
#[inline]
fn take_index(bytes: &mut &[u8]) -> Result<usize> {
    let mut zigzag = 0_u64;
    for shift in [0, 7, 14, 21, 28] {
        let Some(byte) = bytes.split_off_first() else {
            return Err(Error::data(
                "the message indexes after the id are missing or cut short",
            ));
        };
        zigzag |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            match u32::try_from(zigzag) {
                Ok(zigzag) if zigzag & 1 == 0 => return Ok((zigzag >> 1) as usize),
                _ => break,
            }
        }
    }
    Err(Error::data(
        "the message indexes after the id hold a negative or overlong number",
    ))
}

#[cold]
fn no_id(bytes: &[u8]) -> Error {
    let length = bytes.len();
    Error::data(match bytes.first() {
        None => "it is empty, but should start with the byte 0x00 and a schema id".to_owned(),
        Some(&ID_MAGIC) => format!("it ends after {length} of the 5 bytes of its schema id"),
        Some(&GUID_MAGIC) => format!("it ends after {length} of the 17 bytes of its schema GUID"),
        Some(&byte) if byte.is_ascii_graphic() => {
            format!(
                "it starts with `{}`, not with the byte 0x00",
                char::from(byte)
            )
        }
        Some(byte) => format!("it starts with the byte {byte:#04x}, not with the byte 0x00"),
    })
}
