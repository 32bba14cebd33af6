//! The wire format of AWS Glue Schema Registry's serializers.

use std::borrow::Cow;
use std::cell::RefCell;

use converter_core::{Error, Header, Limits, Result};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use super::{Frame, IdKind, Tag, WireContext, WireFormat};
use crate::{Guid, WireId};

const VERSION: u8 = 3;
const UNCOMPRESSED: u8 = 0;
const ZLIB: u8 = 5;
const ID_BYTES: usize = 16;
/// The least room that is added to a buffer before zlib fills it.
const MIN_ROOM: usize = 256;

thread_local! {
    // Their tables have up to 300 KB, which would cost more to allocate than a record to convert.
    static DEFLATER: RefCell<Compress> = RefCell::new(Compress::new(Compression::default(), true));
    static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(true));
}

/// AWS Glue's prefix: the byte 3, a byte for the compression, and the UUID of
/// the schema's version, which is a [`WireId::Guid`].
///
/// It reads bodies with and without zlib, and keeps them within `limits.message.bytes`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Glue {
    compression: u8,
}

impl Glue {
    /// Writes without compression, which is Glue's default.
    pub const fn new() -> Self {
        Self {
            compression: UNCOMPRESSED,
        }
    }

    /// Compresses each body that it writes with zlib.
    pub const fn zlib() -> Self {
        Self { compression: ZLIB }
    }
}

impl WireFormat for Glue {
    fn split<'a>(
        &'a self,
        cx: &WireContext<'_>,
        _: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
        let parts = match bytes {
            [VERSION, UNCOMPRESSED | ZLIB, rest @ ..] => rest.split_at_checked(ID_BYTES),
            _ => None,
        };
        let (tag, body) = parts.ok_or_else(|| {
            Error::data(
                "it does not start with the byte 0x03, then 0x00 or 0x05, and a UUID of 16 bytes",
            )
        })?;
        Ok(match bytes[1] {
            ZLIB => (tag, inflate(body, cx.limits)?.into()),
            _ => (tag, body.into()),
        })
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
        let prefix = [&[VERSION, self.compression][..], &guid.to_bytes()].concat();
        let frame = Frame::new().with_prefix(prefix);
        Ok(match self.compression {
            ZLIB => frame.with_finish(),
            _ => frame,
        })
    }

    fn finish(&self, out: &mut Vec<u8>, body_start: usize) -> Result<()> {
        let body = out.split_off(body_start);
        DEFLATER.with_borrow_mut(|deflater| {
            deflater.reset();
            loop {
                out.reserve(body.len() + MIN_ROOM);
                let rest = &body[deflater.total_in() as usize..];
                match deflater.compress_vec(rest, out, FlushCompress::Finish) {
                    Ok(Status::StreamEnd) => return Ok(()),
                    Ok(_) => {}
                    Err(error) => return Err(Error::data(format!("zlib failed: {error}"))),
                }
            }
        })
    }

    fn id_kind(&self) -> IdKind {
        IdKind::Guid
    }
}

fn inflate(compressed: &[u8], limits: &Limits) -> Result<Vec<u8>> {
    let invalid = |problem| Error::data(format!("its zlib stream {problem}"));
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(true);
        let mut body = Vec::new();
        loop {
            // One byte beyond the limit is enough to tell that the body exceeds it.
            let most = (limits.message_bytes() - body.len()).saturating_add(1);
            let wanted = body.len().max(compressed.len() * 2).max(MIN_ROOM);
            body.reserve_exact(wanted.min(most));
            let before = (inflater.total_in(), body.len());
            let rest = &compressed[before.0 as usize..];
            let status = inflater.decompress_vec(rest, &mut body, FlushDecompress::None);
            (limits.check_message_bytes(body.len()))
                .map_err(|error| error.context("after decompression"))?;
            let after = (inflater.total_in(), body.len());
            match status.map_err(|_| invalid("is corrupt"))? {
                Status::StreamEnd if after.0 as usize == compressed.len() => return Ok(body),
                Status::StreamEnd => return Err(invalid("is followed by other bytes")),
                _ if after == before => return Err(invalid("is cut short")),
                _ => {}
            }
        }
    })
}
