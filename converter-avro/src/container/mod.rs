//! Avro's object container files: one schema, and its values in compressed blocks.

mod block_reader;
mod block_writer;
mod compression;
mod walk;

use std::fmt;
use std::io::{Read, Write};

pub use block_reader::BlockReader;
pub use block_writer::{BlockWriter, CODEC};
use converter_core::{Data, Error, Params, Result, Schema};

use crate::settings::Options;
use crate::{AvroDecoder, AvroEncoder};

/// The bytes that a container file starts with.
const MAGIC: [u8; 4] = *b"Obj\x01";
const SCHEMA_KEY: &str = "avro.schema";
const CODEC_KEY: &str = "avro.codec";

/// The random bytes that end the header and each block of one file.
type SyncMarker = [u8; 16];

/// Reads the values of a container file as Connect data, holding one block at a time.
///
/// A value that Connect cannot hold is an error, and reading goes on with the next value. If the
/// file is damaged, the error is the last item. See [`AvroFileWriter`] for an example.
pub struct AvroFileReader<R> {
    blocks: BlockReader<R>,
    decoder: AvroDecoder,
}

/// Writes data of one Connect schema as a container file, with all its `connect.*` properties.
///
/// Call [`flush`](Self::flush) at the end. Dropping the writer does that too, but hides any error.
///
/// ```
/// use converter_avro::{AvroFileReader, AvroFileWriter};
/// use converter_core::{Data, Params, Result, SchemaBuilder};
///
/// let schema = SchemaBuilder::int16().name("shop.Quantity").build()?;
/// let quantity = Data::new(&schema, 3_i16)?;
/// let params = Params::new().with("avro.codec", "zstandard");
///
/// let mut writer = AvroFileWriter::new(Vec::new(), Some(&schema), &params)?;
/// writer.write(&quantity)?;
/// writer.flush()?;
///
/// let reader = AvroFileReader::new(writer.get_ref().as_slice(), &Params::new())?;
/// assert_eq!(reader.collect::<Result<Vec<_>>>()?, [quantity]);
/// # Ok::<(), converter_core::Error>(())
/// ```
pub struct AvroFileWriter<W: Write> {
    output: W,
    encoder: AvroEncoder,
    blocks: BlockWriter,
    value: Vec<u8>,
    /// After a write that failed halfway, nothing more can be added to the file.
    failure: Option<Error>,
}

impl<R: Read> AvroFileReader<R> {
    /// Reads the file's header. `input` needs no buffer of its own.
    ///
    /// `params` are those of [`AvroConverter`](crate::AvroConverter), and need name no registry.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting, an I/O error, or a data error if this is no
    /// container file, its codec is unknown, or Connect cannot express its schema.
    pub fn new(input: R, params: &Params) -> Result<Self> {
        let options = Options::without_registry(params)?;
        let blocks = BlockReader::new(input, options.limits)?;
        let decoder = AvroDecoder::compile(blocks.schema(), blocks.schema(), None, &options)?;
        Ok(Self { blocks, decoder })
    }

    /// The Connect schema of the data, or `None` if the data was written without a schema.
    pub fn schema(&self) -> Option<&Schema> {
        self.decoder.schema()
    }

    /// The text of the Avro schema, exactly as it is in the file's header.
    pub fn schema_text(&self) -> &str {
        self.blocks.schema_text()
    }
}

impl<R: Read> Iterator for AvroFileReader<R> {
    type Item = Result<Data>;

    fn next(&mut self) -> Option<Result<Data>> {
        let number = self.blocks.values_read() + 1;
        let data = self
            .blocks
            .next_value()
            .transpose()?
            .and_then(|it| self.decoder.decode(it));
        Some(data.map_err(|error| error.context(format!("cannot read value {number}"))))
    }
}

impl<W: Write> AvroFileWriter<W> {
    /// A writer for data of `schema`, or for data that has none. `output` needs no buffer.
    ///
    /// `params` are those of [`AvroConverter`](crate::AvroConverter), and need name no registry.
    /// `avro.codec` is `null` (the default), `deflate`, `snappy`, `zstandard`, `bzip2` or `xz`.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting, and a data error if Avro cannot express the schema.
    pub fn new(output: W, schema: Option<&Schema>, params: &Params) -> Result<Self> {
        let mut blocks = BlockWriter::new(params)?;
        let encoder = AvroEncoder::new(schema, params)?;
        blocks.start(encoder.schema_text());
        Ok(Self {
            output,
            encoder,
            blocks,
            value: Vec::new(),
            failure: None,
        })
    }

    /// Adds one value.
    ///
    /// # Errors
    ///
    /// A data error if `data` has another schema or does not fit its own, after which the file can
    /// go on; or an I/O error, after which it cannot.
    pub fn write(&mut self, data: &Data) -> Result<()> {
        // The value is encoded on its own first, since its size decides which block it goes in.
        self.value.clear();
        self.encoder.encode(data, &mut self.value)?;
        self.blocks.push(&self.value)?;
        self.write_ready()
    }

    /// Ends the open block and flushes the output, which then holds a whole file.
    ///
    /// # Errors
    ///
    /// An I/O error.
    pub fn flush(&mut self) -> Result<()> {
        self.blocks.end_block()?;
        self.write_ready()?;
        Ok(self.output.flush()?)
    }

    /// The writer that the file is written to.
    pub fn get_ref(&self) -> &W {
        &self.output
    }

    fn write_ready(&mut self) -> Result<()> {
        let ready = self.blocks.take_ready();
        if self.failure.is_none() {
            self.failure = self.output.write_all(&ready).err().map(Error::from);
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl<W: Write> Drop for AvroFileWriter<W> {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

impl<R> fmt::Debug for AvroFileReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AvroFileReader")
            .field("decoder", &self.decoder)
            .finish_non_exhaustive()
    }
}

impl<W: Write> fmt::Debug for AvroFileWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AvroFileWriter")
            .field("encoder", &self.encoder)
            .finish_non_exhaustive()
    }
}
