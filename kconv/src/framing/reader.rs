//! Reading one stream as chunks of whole messages.

use std::fmt;
use std::fs::File;
use std::io::Read;

use super::chunk::FileFacts;
use super::source::Source;
use super::split::Splitter;
use super::{Chunk, Framing, ReadOptions, recognise};
use crate::Result;

/// Cuts a file or a pipe, gzipped or not, into messages. See the [module's example](super).
///
/// It holds little more than its largest message, and gives each as soon as it has arrived.
pub struct FrameReader {
    framing: Framing,
    cutter: Cutter,
}

enum Cutter {
    Stream(Box<Splitter>),
    #[cfg(feature = "avro-container")]
    Avro(Box<super::avro_file::AvroFileReader>),
    #[cfg(feature = "parquet")]
    Parquet(Box<super::parquet_file::ParquetFileReader>),
}

impl FrameReader {
    /// Reads just enough of `input` to recognise its framing. Errors call the input `name`.
    ///
    /// # Errors
    ///
    /// A configuration error if the start fits two framings and `options` name none, a data error
    /// if the start is damaged, or the error of `input`.
    pub fn new(
        input: impl Read + Send + 'static,
        name: &str,
        options: &ReadOptions,
    ) -> Result<Self> {
        Self::open(Box::new(input), None, name, options)
    }

    /// [`new`](Self::new) for a file, which may also be one of Parquet. That is read from its end,
    /// so no stream can stand for it.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
    pub fn from_file(file: File, name: &str, options: &ReadOptions) -> Result<Self> {
        let is_regular = file.metadata()?.is_file();
        let seekable = is_regular.then(|| file.try_clone()).transpose()?;
        Self::open(Box::new(file), seekable, name, options)
    }

    fn open(
        input: Box<dyn Read + Send>,
        seekable: Option<File>,
        name: &str,
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut source = Source::open(name, input)?;
        let framing = match options.framing {
            Some(framing) => framing,
            None => recognise::framing(&mut source, options)?,
        };
        let file = FileFacts {
            name: name.to_owned(),
            framing,
            options: options.clone(),
            headers: Vec::new(),
        };
        let cutter = match framing {
            #[cfg(feature = "avro-container")]
            Framing::AvroFile => {
                Cutter::Avro(super::avro_file::AvroFileReader::new(source, file)?.into())
            }
            #[cfg(not(feature = "avro-container"))]
            Framing::AvroFile => {
                return Err(
                    crate::Error::config(format!("{name} is an Avro container file"))
                        .with_help("build `kconv` with the feature `avro-container`"),
                );
            }
            #[cfg(feature = "parquet")]
            Framing::Parquet => {
                Cutter::Parquet(super::parquet_file::ParquetFileReader::new(seekable, file)?.into())
            }
            #[cfg(not(feature = "parquet"))]
            Framing::Parquet => {
                drop(seekable);
                return Err(crate::Error::config(format!("{name} is a Parquet file"))
                    .with_help("build `kconv` with the feature `parquet`"));
            }
            _ => Cutter::Stream(Splitter::new(source, file)?.into()),
        };
        Ok(Self { framing, cutter })
    }

    /// The framing that was given or recognised.
    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// Whether the messages are without keys, headers and coordinates of their own.
    pub fn has_only_values(&self) -> bool {
        match &self.cutter {
            #[cfg(feature = "parquet")]
            Cutter::Parquet(file) => file.has_only_values(),
            _ => self.framing != Framing::Messages,
        }
    }

    /// Returns the messages that have arrived, and blocks only if there are none. `None` at the
    /// end.
    ///
    /// # Errors
    ///
    /// A data error, with its place, if the end of the next message cannot be found, or the error
    /// of the input. All earlier messages have been given by then, and no later one can be.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        match &mut self.cutter {
            Cutter::Stream(splitter) => splitter.next_chunk(),
            #[cfg(feature = "avro-container")]
            Cutter::Avro(file) => file.next_chunk(),
            #[cfg(feature = "parquet")]
            Cutter::Parquet(file) => file.next_chunk(),
        }
    }
}

impl fmt::Debug for FrameReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FrameReader")
            .field("framing", &self.framing)
            .finish_non_exhaustive()
    }
}
