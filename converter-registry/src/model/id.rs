//! The ids by which a message points to its schema.

use std::fmt;
use std::str::FromStr;

use converter_core::{Error, Result};

/// A schema's id, as a message carries it.
///
/// ```
/// use converter_registry::WireId;
///
/// let (id, body) = WireId::split(b"\0\0\0\0\x07body")?;
/// assert_eq!((id, body), (WireId::Id(7), &b"body"[..]));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WireId {
    /// The number that one registry, or one of its contexts, gave the schema.
    Id(i32),
    /// The GUID, which is the same in every registry and context.
    Guid(Guid),
    /// Any other id, which only a [`Registry`](crate::Registry) of your own can know.
    Custom(CustomId),
}

/// An id of up to 32 bytes, such as a number of 64 bits or a hash.
///
/// Your [`WireFormat`](crate::wire::WireFormat) and your
/// [`Registry`](crate::Registry) agree on what the bytes mean.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CustomId {
    length: u8,
    // The bytes after `length` are zero, so the derived comparison is right.
    bytes: [u8; 32],
}

impl CustomId {
    /// The id of these bytes.
    ///
    /// # Errors
    ///
    /// A data error if there are more than 32.
    pub fn new(id: &[u8]) -> Result<Self> {
        let mut bytes = [0; 32];
        let Some(start) = bytes.get_mut(..id.len()) else {
            let problem = format!("a schema's id has at most 32 bytes, not {}", id.len());
            return Err(Error::data(problem));
        };
        start.copy_from_slice(id);
        let length = id.len() as u8;
        Ok(Self { length, bytes })
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }
}

impl fmt::Debug for CustomId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("0x")?;
        (self.as_bytes().iter()).try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A schema's globally unique id, which is the same in every registry and context. It is written
/// like a UUID.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Guid([u8; 16]);

impl Guid {
    /// The GUID of these bytes, in the order in which it is spelled.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The bytes, in the order in which it is spelled.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }
}

impl FromStr for Guid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse::<uuid::fmt::Hyphenated>() {
            Ok(uuid) => Ok(Self(uuid.into_uuid().into_bytes())),
            Err(_) => Err(Error::data(
                "expected a GUID such as `b9c67fee-6d7b-fc85-5e92-34f7454d14bc`",
            )),
        }
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&uuid::Uuid::from_bytes(self.0), f)
    }
}

impl fmt::Debug for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for WireId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "id {id}"),
            Self::Guid(guid) => write!(f, "GUID {guid}"),
            Self::Custom(id) => write!(f, "id {id:?}"),
        }
    }
}
