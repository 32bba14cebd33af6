//! The wire format of Confluent's serializers.

use std::borrow::Cow;

use converter_core::{Error, Header, Result, Side};

use super::{Frame, IdKind, Tag, WireContext, WireFormat, last_header, message_indexes};
use crate::{Guid, WireId};

const ID_MAGIC: u8 = 0;
const GUID_MAGIC: u8 = 1;

/// Confluent's tag, before the body or in a header: the byte 0 and an id of
/// four bytes, or the byte 1 and a GUID; then any message indexes.
///
/// It is every converter's default, and the settings `*.schema.id.serializer`
/// and `*.schema.id.deserializer` choose among its forms.
#[derive(Clone, Debug)]
pub struct Confluent {
    writes_header: bool,
    source: TagSource,
}

/// Where a reader finds the tag.
#[derive(Clone, Debug)]
enum TagSource {
    HeaderOrPrefix,
    Prefix,
    /// Messages have none, and this is the one that they would have.
    Fixed(Vec<u8>),
}

impl Confluent {
    /// Writes the id before the body. It reads the header if a message has
    /// one, and otherwise the prefix.
    pub const fn prefix() -> Self {
        Self {
            writes_header: false,
            source: TagSource::HeaderOrPrefix,
        }
    }

    /// Writes the GUID in a header, and reads as [`prefix`](Self::prefix) does.
    pub const fn header() -> Self {
        Self {
            writes_header: true,
            source: TagSource::HeaderOrPrefix,
        }
    }

    /// Reads only the prefix, whatever headers a message has.
    #[must_use]
    pub(crate) fn reading_prefix_only(mut self) -> Self {
        self.source = TagSource::Prefix;
        self
    }

    /// Reads each message as a bare body that was written with `tag`.
    #[must_use]
    pub(crate) fn reading_as(mut self, tag: &Tag) -> Self {
        self.source = TagSource::Fixed(bytes_of(tag));
        self
    }

    /// The header that may hold a side's tag: `__key_schema_id` or
    /// `__value_schema_id`.
    #[inline]
    pub const fn header_name(side: Side) -> &'static str {
        match side {
            Side::Key => "__key_schema_id",
            Side::Value => "__value_schema_id",
        }
    }

    /// [`WireFormat::split`], whose body is here always a part of `bytes`.
    #[inline(always)]
    pub(crate) fn split_borrowed<'a, 'b: 'a>(
        &'a self,
        cx: &WireContext<'_>,
        headers: &'a [Header],
        bytes: &'b [u8],
    ) -> Result<(&'a [u8], &'b [u8])> {
        let header = match &self.source {
            TagSource::HeaderOrPrefix => last_header(headers, Self::header_name(cx.side)),
            TagSource::Prefix => None,
            TagSource::Fixed(tag) => return Ok((tag, bytes)),
        };
        match header {
            Some(header) => Ok((split_tag(cx, header).map_err(in_header(cx.side))?.0, bytes)),
            None => split_tag(cx, bytes),
        }
    }
}

impl WireFormat for Confluent {
    #[inline]
    fn split<'a>(
        &'a self,
        cx: &WireContext<'_>,
        headers: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
        let (tag, body) = self.split_borrowed(cx, headers, bytes)?;
        Ok((tag, body.into()))
    }

    fn parse_tag(&self, cx: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
        let (id, rest) = WireId::split(tag)?;
        let mut tag = Tag::new(id);
        // A fixed tag may end after its id, which means the first message.
        if cx.has_message_indexes && !rest.is_empty() {
            message_indexes::visit(rest, cx.limits, |index| tag.message_indexes.push(index))?;
        }
        Ok(tag)
    }

    fn frame(&self, cx: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
        if let WireId::Custom(_) = tag.id {
            let problem = format!("Confluent's wire format cannot hold the {}", tag.id);
            return Err(Error::config(problem));
        }
        let mut bytes = Vec::new();
        tag.id.append(&mut bytes);
        if cx.has_message_indexes {
            message_indexes::append(&mut bytes, &tag.message_indexes);
        }
        Ok(match self.writes_header {
            true => Frame::new().with_header(Self::header_name(cx.side), bytes),
            false => Frame::new().with_prefix(bytes),
        })
    }

    fn id_kind(&self) -> IdKind {
        match self.writes_header {
            true => IdKind::Guid,
            false => IdKind::Id,
        }
    }

    #[inline]
    fn owns_header(&self, side: Side, name: &str) -> bool {
        name == Self::header_name(side)
    }

    fn supports_message_indexes(&self) -> bool {
        true
    }
}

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
        match last_header(headers, Confluent::header_name(side)) {
            Some(header) => Ok((Self::split(header).map_err(in_header(side))?.0, bytes)),
            None => Self::split(bytes),
        }
    }

    /// Appends the magic byte and the id. A custom id has no magic byte, and is appended bare.
    pub fn append(self, out: &mut Vec<u8>) {
        match self {
            Self::Id(id) => out.extend([ID_MAGIC].into_iter().chain(id.to_be_bytes())),
            Self::Guid(guid) => out.extend([GUID_MAGIC].into_iter().chain(guid.to_bytes())),
            Self::Custom(id) => out.extend_from_slice(id.as_bytes()),
        }
    }
}

/// The id with any message indexes, and the bytes after them.
#[inline]
fn split_tag<'a>(cx: &WireContext<'_>, bytes: &'a [u8]) -> Result<(&'a [u8], &'a [u8])> {
    let (_, mut rest) = WireId::split(bytes)?;
    if cx.has_message_indexes {
        rest = message_indexes::visit(rest, cx.limits, |_| ())?;
    }
    Ok(bytes.split_at(bytes.len() - rest.len()))
}

fn bytes_of(tag: &Tag) -> Vec<u8> {
    let mut bytes = Vec::new();
    tag.id.append(&mut bytes);
    if !tag.message_indexes.is_empty() {
        message_indexes::append(&mut bytes, &tag.message_indexes);
    }
    bytes
}

fn in_header(side: Side) -> impl Fn(Error) -> Error {
    move |error| error.context(format!("header `{}`", Confluent::header_name(side)))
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
