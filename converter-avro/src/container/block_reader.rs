//! Reading a file's header and blocks, down to the bytes of each value.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use converter_core::text::utf8;
use converter_core::{Error, ErrorKind, Limits, Result};

use super::compression::{Codec, read_at_most};
use super::walk::Walk;
use super::{CODEC_KEY, MAGIC, SCHEMA_KEY, SyncMarker};
use crate::binary::{Input, LONGEST_LONG};
use crate::schema::AvroSchema;

/// Gives the bytes of each value in a container file.
pub struct BlockReader<R> {
    stream: Stream<R>,
    header: Header,
    limits: Limits,
    block: Block,
    values_read: u64,
    /// The number of values so far that took up no bytes, minus the number of unpacked bytes so
    /// far. A long file may thus hold more of them than one message may.
    empty_values: isize,
    has_failed: bool,
}

struct Header {
    schema: AvroSchema,
    schema_text: String,
    codec: Codec,
    sync_marker: SyncMarker,
}

#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    packed_size: usize,
    position: usize,
    values_left: usize,
}

struct Stream<R>(BufReader<R>);

impl<R: Read> BlockReader<R> {
    /// Reads the header. `input` needs no buffer of its own.
    ///
    /// # Errors
    ///
    /// An I/O error, or a data error if this is no container file or its codec is unknown.
    pub fn new(input: R, limits: Limits) -> Result<Self> {
        let mut stream = Stream(BufReader::new(input));
        if read_at_most(&mut stream.0, MAGIC.len()).map_err(failed)? != MAGIC {
            return Err(Error::data(
                "this is no Avro container file: it does not start with `Obj`",
            ));
        }
        let header = Header::read(&mut stream, &limits)
            .map_err(|error| error.context("the header of the Avro file"))?;
        let block = Block::default();
        Ok(Self {
            stream,
            header,
            limits,
            block,
            values_read: 0,
            empty_values: 0,
            has_failed: false,
        })
    }

    /// The schema, as the file spells it.
    pub fn schema_text(&self) -> &str {
        &self.header.schema_text
    }

    /// The next value in Avro's binary encoding, or `None` at the end and after an error.
    ///
    /// # Errors
    ///
    /// An I/O error, or a data error if the file is damaged or passes a limit.
    pub fn next_value(&mut self) -> Result<Option<&[u8]>> {
        if self.has_failed {
            return Ok(None);
        }
        let start = self.advance().inspect_err(|_| self.has_failed = true)?;
        Ok(start.map(|start| &self.block.bytes[start..self.block.position]))
    }

    /// How many values have been given.
    pub fn values_read(&self) -> u64 {
        self.values_read
    }

    /// Whether the next value can be had without waiting for input.
    pub fn has_buffered_value(&self) -> bool {
        self.block.values_left > 0
    }

    pub(super) fn schema(&self) -> &AvroSchema {
        &self.header.schema
    }

    /// Steps over the next value, and gives its start in the block.
    fn advance(&mut self) -> Result<Option<usize>> {
        while self.block.values_left == 0 {
            if self.block.position < self.block.bytes.len() {
                return Err(damaged("a block has bytes after its last value"));
            }
            if self.stream.0.fill_buf().map_err(failed)?.is_empty() {
                return Ok(None);
            }
            self.read_block()
                .map_err(|error| error.context("its block"))?;
        }
        let (start, block) = (self.block.position, &mut self.block);
        let mut input = Input(&block.bytes[start..]);
        let empty = Walk::skip(
            &self.header.schema,
            block.packed_size,
            &self.limits,
            &mut input,
        )?;
        block.position = block.bytes.len() - input.0.len();
        block.values_left -= 1;
        self.empty_values = self.empty_values.saturating_add_unsigned(empty);
        self.limits
            .check_empty_values(self.empty_values.try_into().unwrap_or(0))?;
        self.values_read += 1;
        Ok(Some(start))
    }

    fn read_block(&mut self) -> Result<()> {
        // The old block is freed first, so that only one is in memory at a time.
        self.block = Block::default();
        let (values_left, packed_size) = (self.stream.size()?, self.stream.size()?);
        // Packing can make a block a little larger.
        self.limits.check_message_bytes(packed_size / 2)?;
        let packed = self.stream.take(packed_size)?;
        if self.stream.sync_marker()? != self.header.sync_marker {
            return Err(damaged("it does not end with the file's sync marker"));
        }
        let bytes = self.header.codec.unpack(packed, &self.limits)?;
        self.limits
            .check_empty_values(values_left.saturating_sub(bytes.len()))?;
        self.empty_values = self.empty_values.saturating_sub_unsigned(bytes.len());
        self.block = Block {
            bytes,
            packed_size,
            position: 0,
            values_left,
        };
        Ok(())
    }
}

impl<R> fmt::Debug for BlockReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockReader")
            .field("codec", &self.header.codec)
            .finish_non_exhaustive()
    }
}

impl Header {
    fn read(stream: &mut Stream<impl Read>, limits: &Limits) -> Result<Self> {
        let (mut schema_text, mut codec) = (None, Codec::Null);
        while let count @ 1.. = stream.entry_count()? {
            for _ in 0..count {
                let (key, value) = (stream.header_bytes(limits)?, stream.header_bytes(limits)?);
                match str::from_utf8(&key) {
                    Ok(SCHEMA_KEY) => schema_text = Some(utf8(&value)?.to_owned()),
                    Ok(CODEC_KEY) => codec = Codec::named(utf8(&value)?)?,
                    _ => {}
                }
            }
        }
        let schema_text = schema_text.ok_or_else(|| damaged("it has no schema"))?;
        let schema = AvroSchema::parse(&schema_text, limits)?;
        Ok(Self {
            schema,
            schema_text,
            codec,
            sync_marker: stream.sync_marker()?,
        })
    }
}

impl<R: Read> Stream<R> {
    fn long(&mut self) -> Result<i64> {
        // The length of a varint is not known in advance, so it is taken byte by byte.
        let mut bytes = [0; LONGEST_LONG];
        for byte in &mut bytes {
            self.0
                .read_exact(std::slice::from_mut(byte))
                .map_err(failed)?;
            if *byte < 0x80 {
                break;
            }
        }
        Input(&bytes).long()
    }

    fn size(&mut self) -> Result<usize> {
        usize::try_from(self.long()?).map_err(|_| damaged("a length or a count is negative"))
    }

    /// The number of entries in the next block of the header's map.
    fn entry_count(&mut self) -> Result<u64> {
        let count = self.long()?;
        // A negative count is followed by the block's size in bytes, which is not needed.
        if count < 0 {
            self.size()?;
        }
        Ok(count.unsigned_abs())
    }

    fn header_bytes(&mut self, limits: &Limits) -> Result<Vec<u8>> {
        let length = self.size()?;
        limits.check_schema_bytes(length)?;
        self.take(length)
    }

    fn take(&mut self, length: usize) -> Result<Vec<u8>> {
        let bytes = read_at_most(&mut self.0, length).map_err(failed)?;
        if bytes.len() == length {
            Ok(bytes)
        } else {
            Err(cut_short())
        }
    }

    fn sync_marker(&mut self) -> Result<SyncMarker> {
        let mut marker = SyncMarker::default();
        self.0
            .read_exact(&mut marker)
            .map(|()| marker)
            .map_err(failed)
    }
}

fn failed(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(),
        // The input may be a decompressor, which reports damaged data with these kinds.
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => {
            Error::from(error).with_kind(ErrorKind::Data)
        }
        _ => error.into(),
    }
}

fn cut_short() -> Error {
    Error::data("the file ends early").with_help("check that it was written and copied in full")
}

fn damaged(problem: &str) -> Error {
    Error::data(problem).with_help("the file is damaged; copy it again, as binary")
}
