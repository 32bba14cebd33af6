//! The wire format of AWS Glue Schema Registry's serializers.

use std::borrow::Cow;

use converter_core::{Error, Header, Result};

use super::{Frame, IdKind, Tag, WireContext, WireFormat};
use crate::{Guid, WireId};

const VERSION: u8 = 3;
const UNCOMPRESSED: u8 = 0;
const ZLIB: u8 = 5;
const ID_BYTES: usize = 16;

/// AWS Glue's prefix: the byte 3, a byte for the compression, and the UUID of
/// the schema's version.
///
/// It serves Avro and JSON Schema without compression. The UUID is a
/// [`WireId::Guid`]. Glue's service does not speak Confluent's REST API, so
/// give the converter a [`Registry`](crate::Registry) over AWS's SDK.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Glue;

impl Glue {
    /// The wire format without compression, which is Glue's default.
    pub const fn new() -> Self {
        Self
    }
}

impl WireFormat for Glue {
    fn split<'a>(
        &'a self,
        _: &WireContext<'_>,
        _: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
        let parts = match bytes {
            [VERSION, UNCOMPRESSED, rest @ ..] => rest.split_at_checked(ID_BYTES),
            [VERSION, ZLIB, ..] => {
                return Err(Error::data("its body is compressed with zlib")
                    .with_help("set the producer's `compression` to `NONE`"));
            }
            _ => None,
        };
        let (tag, body) = parts.ok_or_else(|| {
            Error::data("it does not start with the bytes 0x03 and 0x00 and a UUID of 16 bytes")
        })?;
        Ok((tag, body.into()))
    }

    fn parse_tag(&self, _: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
        let uuid = tag.try_into();
        let uuid = uuid.map_err(|_| Error::data("its UUID is not of 16 bytes"))?;
        Ok(Tag::new(WireId::Guid(Guid::from_bytes(uuid))))
    }

    fn frame(&self, _: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
        let WireId::Guid(guid) = tag.id else {
            let problem = format!("Glue's wire format cannot hold the {}", tag.id);
            return Err(Error::config(problem));
        };
        let prefix = [&[VERSION, UNCOMPRESSED][..], &guid.to_bytes()].concat();
        Ok(Frame::new().with_prefix(prefix))
    }

    fn id_kind(&self) -> IdKind {
        IdKind::Guid
    }
}
