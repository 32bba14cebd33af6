//! The codecs that a file's blocks are packed with.

use std::io::{self, Read, Write};

use bzip2::bufread::MultiBzDecoder;
use bzip2::write::BzEncoder;
use converter_core::text::Quoted;
use converter_core::{Error, Limits, Result};
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use lzma_rust2::{XzOptions, XzReader, XzWriter};

pub(super) const NAMES: &[&str] = &["null", "deflate", "snappy", "zstandard", "bzip2", "xz"];

/// The usual dictionary is far larger than a block, and would be set up anew for each.
const XZ_DICTIONARY_SIZE: u32 = 64 << 10;

/// In the order of [`NAMES`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Codec {
    Null,
    Deflate,
    Snappy,
    Zstandard,
    Bzip2,
    Xz,
}

impl Codec {
    pub(super) fn named(name: &str) -> Result<Self> {
        let all = [
            Self::Null,
            Self::Deflate,
            Self::Snappy,
            Self::Zstandard,
            Self::Bzip2,
            Self::Xz,
        ];
        all.into_iter()
            .find(|codec| codec.name() == name)
            .ok_or_else(|| {
                Error::data(format!("the codec {} is not supported", Quoted(name)))
                    .with_help(format!("write the file with one of {}", NAMES.join(", ")))
            })
    }

    pub(super) fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    pub(super) fn pack(self, block: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Null => Ok(block.to_vec()),
            Self::Deflate => {
                let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(block)?;
                encoder.finish()
            }
            Self::Snappy => {
                let mut packed = snap::raw::Encoder::new().compress_vec(block)?;
                // Avro follows a Snappy block with the CRC-32 of the uncompressed bytes.
                packed.extend(checksum(block));
                Ok(packed)
            }
            Self::Zstandard => zstd::bulk::compress(block, zstd::DEFAULT_COMPRESSION_LEVEL),
            Self::Bzip2 => {
                let mut encoder = BzEncoder::new(Vec::new(), bzip2::Compression::fast());
                encoder.write_all(block)?;
                encoder.finish()
            }
            Self::Xz => {
                let mut options = XzOptions::default();
                options.lzma_options.dict_size = XZ_DICTIONARY_SIZE;
                let mut encoder = XzWriter::new(Vec::new(), options)?;
                encoder.write_all(block)?;
                encoder.finish()
            }
        }
    }

    /// Gives up as soon as the block is larger than a message may be.
    pub(super) fn unpack(self, packed: Vec<u8>, limits: &Limits) -> Result<Vec<u8>> {
        // One byte more than the limit tells a block that is too large from one that just fits.
        let most = limits.message_bytes() + 1;
        let block = match self {
            Self::Null => Ok(packed),
            Self::Deflate => read_at_most(DeflateDecoder::new(packed.as_slice()), most),
            Self::Snappy => {
                // Snappy allocates the declared length at once, so that length is checked first.
                limits.check_message_bytes(snap::raw::decompress_len(&packed).unwrap_or(0))?;
                unpack_snappy(&packed)
            }
            Self::Zstandard => zstd::Decoder::with_buffer(packed.as_slice())
                .and_then(|decoder| read_at_most(decoder, most)),
            Self::Bzip2 => read_at_most(MultiBzDecoder::new(packed.as_slice()), most),
            // Its dictionary grows with the output, whatever size the stream declares.
            Self::Xz => read_at_most(XzReader::new(packed.as_slice(), true), most),
        };
        let block = block
            .map_err(|error| Error::data(format!("it is damaged: {}: {error}", self.name())))?;
        limits.check_message_bytes(block.len()).map(|()| block)
    }
}

/// Reads up to `most` bytes. Memory grows with the bytes read, since `most` may be untrusted.
pub(super) fn read_at_most(input: impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input
        .take(most as u64)
        .read_to_end(&mut bytes)
        .map(|_| bytes)
}

fn unpack_snappy(packed: &[u8]) -> io::Result<Vec<u8>> {
    let (packed, expected) = packed
        .split_last_chunk()
        .ok_or(io::ErrorKind::UnexpectedEof)?;
    let block = snap::raw::Decoder::new().decompress_vec(packed)?;
    if checksum(&block) != *expected {
        return Err(io::Error::other("the checksum is wrong"));
    }
    Ok(block)
}

fn checksum(block: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(block);
    crc.sum().to_be_bytes()
}
