//! Messages in files and pipes: lines, dumps of whole messages, length prefixes, Avro's
//! container files and Parquet files.
//!
//! A [`FrameReader`] recognises a stream's [`Framing`], unpacks gzip, and cuts the stream into
//! [`Chunk`]s, which other threads can then parse. A [`FrameWriter`] does the reverse, in memory.
//!
//! ```
//! use kconv::framing::{FrameReader, FrameWriter, Framing, ReadOptions};
//!
//! let dump = br#"{"topic":"orders","partition":0,"offset":17,"key":"42","value":"seven"}"#;
//! let mut reader = FrameReader::new(&dump[..], "dump.jsonl", &ReadOptions::any_format())?;
//! assert_eq!(reader.framing(), Framing::Messages);
//!
//! let mut writer = FrameWriter::new(Framing::LengthPrefixed);
//! while let Some(chunk) = reader.next_chunk()? {
//!     for frame in chunk.frames() {
//!         writer.push(&frame.message().map_err(|error| frame.locate(error))?)?;
//!     }
//! }
//! assert_eq!(writer.bytes(), b"\0\0\0\x05seven");
//! # Ok::<(), kconv::Error>(())
//! ```

mod advice;
mod append;
#[cfg(feature = "avro-container")]
mod avro_file;
mod chunk;
mod message_line;
mod options;
#[cfg(feature = "parquet")]
mod parquet_file;
mod reader;
mod recognise;
mod scan;
mod source;
mod split;
mod template;
mod writer;

pub use self::append::open_to_append;
#[cfg(feature = "avro-container")]
pub use self::avro_file::{AvroFileWriter, with_avro_files};
pub use self::chunk::{Chunk, Frame};
pub use self::options::ReadOptions;
pub use self::reader::FrameReader;
pub use self::template::Template;
pub use self::writer::FrameWriter;
pub use crate::diagnosis::AVRO_SCHEMA_HEADER;

/// How messages follow one another in a file. All but `Messages` and `Parquet` hold only values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Framing {
    /// One value a line, or JSON over several lines. A tombstone is `null`.
    Lines,
    /// One JSON object a line, with topic, key, value and headers. `kcat -J` is read as this too.
    Messages,
    /// Each value after its length in 4 bytes, as `kcat -f %R%s` prints it. A tombstone is -1.
    LengthPrefixed,
    /// Avro's object container file, which needs the feature `avro-container`.
    AvroFile,
    /// A Parquet file, which needs the feature `parquet`. [`FrameReader::from_file`] gives its rows
    /// as `JsonConverter`'s messages, and `arrow::ParquetWriter` writes one from records.
    Parquet,
}

impl Framing {
    /// Whether this framing is text, and so can be shown in a terminal.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Lines | Self::Messages)
    }
}

/// The length that stands for a tombstone in [`Framing::LengthPrefixed`].
const NULL_LENGTH: i32 = -1;

/// The line that stands for a tombstone in [`Framing::Lines`], as Kafka's console consumer prints it.
const NULL_LINE: &[u8] = b"null";

/// What errors call the option that chooses the framing, unless the program gives its name.
const FRAMING_OPTION: &str = "the framing";
