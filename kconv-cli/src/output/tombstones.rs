//! `--drop-tombstones`, for the files that may have no keys.

use kconv::framing::Framing;
use kconv::{Error, Result};

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct TombstoneArgs {
    /// Leaves tombstones out of an Avro or a Parquet file; without keys they are otherwise errors
    #[arg(long)]
    pub(crate) drop_tombstones: bool,
}

impl TombstoneArgs {
    pub(crate) fn check(self, framing: Option<Framing>) -> Result<()> {
        match framing {
            Some(Framing::AvroFile | Framing::Parquet) => Ok(()),
            _ if !self.drop_tombstones => Ok(()),
            _ => Err(
                Error::config("--drop-tombstones is for Avro and Parquet files")
                    .with_help("use the transform `Filter` with the predicate `RecordIsTombstone`"),
            ),
        }
    }
}
