//! The Parquet file that a run writes, which its step fills and its output empties.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kconv::arrow::ParquetWriter;
use kconv::{Error, Loss, Record, Result};

/// A clone is the same file.
#[derive(Clone)]
pub(crate) struct ParquetFile {
    /// It is `None` once the file is finished.
    writer: Arc<Mutex<Option<ParquetWriter<Unwritten>>>>,
    unwritten: Unwritten,
}

/// The bytes of the file that the output has yet to take.
#[derive(Clone, Default)]
struct Unwritten(Arc<Mutex<Vec<u8>>>);

impl ParquetFile {
    /// `columns` is the list that `--columns` gives.
    pub(crate) fn new(columns: &str, allowed: Loss) -> Result<Self> {
        let columns = columns
            .parse()
            .map_err(|it: Error| it.context("--columns"))?;
        let unwritten = Unwritten::default();
        let writer = ParquetWriter::new(unwritten.clone(), columns, allowed)?;
        Ok(Self {
            writer: Arc::new(Mutex::new(Some(writer))),
            unwritten,
        })
    }

    /// Writes all of `records` or none.
    pub(crate) fn write(&self, records: &[Record]) -> Result<()> {
        let mut writer = lock(&self.writer);
        writer.as_mut().ok_or_else(is_finished)?.write_all(records)
    }

    /// The file's next bytes.
    pub(super) fn take_bytes(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.unwritten.0))
    }

    /// The file's last bytes.
    pub(super) fn finish(self) -> Result<Vec<u8>> {
        let writer = lock(&self.writer).take();
        writer.ok_or_else(is_finished)?.finish()?;
        Ok(self.take_bytes())
    }
}

impl Write for Unwritten {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A panic ends the run, so what it leaves half done is never written.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_finished() -> Error {
    Error::io("the Parquet file is already finished")
}
