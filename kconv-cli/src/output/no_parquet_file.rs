//! What stands for a Parquet file in a binary without the feature `parquet`.

use std::convert::Infallible;

use kconv::{Error, Loss, Record, Result};

#[derive(Clone)]
pub(crate) struct ParquetFile(Infallible);

impl ParquetFile {
    pub(crate) fn new(_: &str, _: Loss) -> Result<Self> {
        Err(Error::config("this binary was built without Parquet")
            .with_help("in its source, run `cargo install --path kconv-cli --features parquet`"))
    }

    pub(crate) fn write(&self, _: &[Record]) -> Result<()> {
        match self.0 {}
    }

    pub(super) fn take_bytes(&self) -> Vec<u8> {
        match self.0 {}
    }

    pub(super) fn finish(self) -> Result<Vec<u8>> {
        match self.0 {}
    }
}
