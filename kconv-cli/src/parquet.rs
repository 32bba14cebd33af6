//! `--output-format parquet`: records go from the decoder straight into the file's columns.

use kconv::framing::{FrameWriter, Framing};
use kconv::{Blocking, Decoder, Error, Loss, Message, Params, Record, Result};

use crate::output::{ParquetFile, TombstoneArgs};
use crate::run::Step;
use crate::sides::has_transforms;

/// What a Parquet file holds.
#[derive(Debug, clap::Args)]
pub(crate) struct ParquetArgs {
    /// Adds columns to a Parquet file: key, headers, coordinates, or all
    #[arg(long, value_name = "PARTS")]
    columns: Vec<String>,
}

/// Decodes messages into a Parquet file.
pub(crate) struct ToParquet {
    decoder: Blocking<Decoder>,
    records: Vec<Record>,
    file: ParquetFile,
    tombstones: TombstoneArgs,
}

impl ParquetArgs {
    /// The file for the writing side `to`, if `framing` asks for one.
    pub(crate) fn file(
        &self,
        framing: Option<Framing>,
        to: &Params,
    ) -> Result<Option<ParquetFile>> {
        match framing {
            Some(Framing::Parquet) if has_transforms(to) => Err(Error::config(
                "a Parquet file is written without transforms",
            )
            .with_help("give them to the reading side, with --from-set")),
            Some(Framing::Parquet) => {
                ParquetFile::new(&self.columns.join(","), Loss::allowed(to)?).map(Some)
            }
            _ if self.columns.is_empty() => Ok(None),
            _ => Err(Error::config("--columns is for Parquet files").with_help("add --to parquet")),
        }
    }
}

impl ToParquet {
    pub(crate) fn new(decoder: Decoder, file: ParquetFile, tombstones: TombstoneArgs) -> Self {
        Self {
            decoder: Blocking::new(decoder),
            records: Vec::new(),
            file,
            tombstones,
        }
    }
}

impl Step for ToParquet {
    fn process(&mut self, message: &Message<'_>, out: &mut FrameWriter) -> Result<()> {
        self.records.clear();
        self.decoder.decode(message, &mut self.records)?;
        if self.tombstones.drop_tombstones {
            self.records.retain(|record| !record.value.is_null());
        }
        let outcome = self.file.write(&self.records);
        outcome.map_err(|error| match message.offset {
            Some(_) => error.context(crate::kafka::place(message).to_string()),
            None => error,
        })?;
        // The frames only count the rows. The output takes its bytes from the file.
        (self.records.iter()).try_for_each(|_| out.push(&Message::default()))
    }
}
