//! Where a message holds its schema's id.
//!
//! A converter uses [`Confluent`]'s wire format unless its `with_wire_format`
//! gives it [`Apicurio`]'s, `Glue`'s (with the feature `glue`) or your own [`WireFormat`].

mod apicurio;
mod apicurio_json;
mod confluent;
#[cfg(feature = "glue")]
mod glue;
mod message_indexes;

use std::borrow::Cow;
use std::fmt::Debug;

use converter_core::{Header, Limits, Result, Side};

use crate::WireId;
pub use apicurio::Apicurio;
pub use apicurio_json::ApicurioJson;
pub use confluent::Confluent;
#[cfg(feature = "glue")]
pub use glue::Glue;

/// How a message names its schema: by a prefix before the body, or in headers.
///
/// The bytes that name the schema are the message's *tag*. Only
/// [`split`](Self::split) and [`owns_header`](Self::owns_header) run for every
/// record. A converter calls [`parse_tag`](Self::parse_tag) once for each tag
/// and [`frame`](Self::frame) once for each schema, and caches the results.
///
/// ```
/// use std::borrow::Cow;
///
/// use converter_core::{Error, Header, Result};
/// use converter_registry::WireId;
/// use converter_registry::wire::{Frame, Tag, WireContext, WireFormat};
///
/// /// The id in decimal digits, and a colon: `17:BODY`.
/// #[derive(Debug)]
/// struct Digits;
///
/// impl WireFormat for Digits {
///     fn split<'a>(
///         &'a self,
///         _: &WireContext<'_>,
///         _: &'a [Header],
///         bytes: &'a [u8],
///     ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
///         let colon = bytes.iter().take(11).position(|&byte| byte == b':');
///         let colon = colon.ok_or_else(|| Error::data("it does not start with `ID:`"))?;
///         Ok((&bytes[..colon], bytes[colon + 1..].into()))
///     }
///
///     fn parse_tag(&self, _: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
///         let id = String::from_utf8_lossy(tag).parse();
///         let id = id.map_err(|_| Error::data("its id is not a number"))?;
///         Ok(Tag::new(WireId::Id(id)))
///     }
///
///     fn frame(&self, _: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
///         match tag.id {
///             WireId::Id(id) => Ok(Frame::new().with_prefix(format!("{id}:"))),
///             other => Err(Error::config(format!("cannot write the {other}"))),
///         }
///     }
/// }
/// ```
pub trait WireFormat: Debug + Send + Sync {
    /// Finds the tag and the body of a key or a value that is not null.
    ///
    /// Equal tags must mean the same schema. A wire format that decompresses
    /// the body must keep it within [`WireContext::limits`].
    ///
    /// # Errors
    ///
    /// A data error that says what the message has instead of a tag.
    fn split<'a>(
        &'a self,
        cx: &WireContext<'_>,
        headers: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)>;

    /// Reads a tag that [`split`](Self::split) has found.
    ///
    /// # Errors
    ///
    /// A data error if the tag names no schema.
    fn parse_tag(&self, cx: &WireContext<'_>, tag: &[u8]) -> Result<Tag>;

    /// The prefix and the headers of every body that is written with `tag`,
    /// whose id is of the kind that [`id_kind`](Self::id_kind) asks for.
    ///
    /// # Errors
    ///
    /// If the wire format cannot hold the id.
    fn frame(&self, cx: &WireContext<'_>, tag: &Tag) -> Result<Frame>;

    /// Changes a body that has been written, for instance by compressing it. The body is the part
    /// of `out` from `body_start`. This runs for every record whose frame is
    /// [`with_finish`](Frame::with_finish), and for no other.
    ///
    /// # Errors
    ///
    /// A data error. The converter then removes the message from `out`.
    fn finish(&self, out: &mut Vec<u8>, body_start: usize) -> Result<()> {
        let _ = (out, body_start);
        Ok(())
    }

    /// Which of a schema's ids is written. By default it is the number.
    fn id_kind(&self) -> IdKind {
        IdKind::Id
    }

    /// Whether a header belongs to this wire format. By default none does.
    ///
    /// Decoding and encoding remove such headers from the record, since they
    /// would name the wrong schema once it is converted.
    fn owns_header(&self, side: Side, name: &str) -> bool {
        let _ = (side, name);
        false
    }

    /// Whether tags can hold [message indexes](Tag::message_indexes). By
    /// default they cannot, and the Protobuf converter refuses the wire format.
    fn supports_message_indexes(&self) -> bool {
        false
    }
}

/// What a [`WireFormat`] is told about the converter that calls it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct WireContext<'a> {
    /// Whether the converter is for keys or for values.
    pub side: Side,
    /// The converter's `limits.*` settings.
    pub limits: &'a Limits,
    /// Whether each tag holds message indexes, as under Protobuf.
    pub has_message_indexes: bool,
}

impl<'a> WireContext<'a> {
    /// The context of a converter without message indexes.
    #[inline]
    pub fn new(side: Side, limits: &'a Limits) -> Self {
        Self {
            side,
            limits,
            has_message_indexes: false,
        }
    }
}

/// What a message says about its schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tag {
    /// The schema's id.
    pub id: WireId,
    /// Under Protobuf, the positions that lead to the message in its file,
    /// such as `[2, 0]`; none mean the first message. Otherwise it is empty.
    pub message_indexes: Vec<usize>,
}

impl Tag {
    /// A tag without message indexes.
    pub fn new(id: WireId) -> Self {
        Self {
            id,
            message_indexes: Vec::new(),
        }
    }
}

/// What a converter adds to each body of one schema.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The bytes before the body.
    pub prefix: Vec<u8>,
    /// The headers after the record's own.
    pub headers: Vec<Header>,
    /// Whether [`WireFormat::finish`] is called.
    pub needs_finish: bool,
}

impl Frame {
    /// A frame that adds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the bytes before the body.
    #[must_use]
    pub fn with_prefix(mut self, prefix: impl Into<Vec<u8>>) -> Self {
        self.prefix = prefix.into();
        self
    }

    /// Has [`WireFormat::finish`] called after each body.
    #[must_use]
    pub fn with_finish(mut self) -> Self {
        self.needs_finish = true;
        self
    }

    /// Adds a header, which [`WireFormat::owns_header`] should own.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: impl Into<Vec<u8>>) -> Self {
        self.headers.push(Header::new(name, Some(value.into())));
        self
    }
}

/// One of the ids that a [`Registered`](crate::Registered) schema may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdKind {
    /// [`WireId::Id`].
    Id,
    /// [`WireId::Guid`].
    Guid,
    /// [`WireId::Custom`].
    Custom,
}

/// The value of the last header of a name, unless that is null.
#[inline]
fn last_header<'a>(headers: &'a [Header], name: &str) -> Option<&'a [u8]> {
    let header = headers.iter().rfind(|header| header.name == name)?;
    header.value.as_deref()
}
