//! Reading and writing a folder's files. Each is replaced whole, so readers need no lock.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use converter_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

const LOCK: &str = ".lock";
const TEMPORARY: &str = ".draft";

/// The right to write to a folder. The system frees it when the file closes or the process dies.
pub(super) struct Writer {
    temporary: PathBuf,
    _lock: File,
}

impl Writer {
    /// Makes the folder, and waits for other writers.
    pub(super) fn lock(folder: &Path) -> Result<Self> {
        let lock = || {
            fs::create_dir_all(folder)?;
            let file = File::options()
                .create(true)
                .append(true)
                .open(folder.join(LOCK))?;
            file.lock().map(|()| file)
        };
        let lock = lock().map_err(|error| failed("write to", folder, error))?;
        Ok(Self {
            temporary: folder.join(TEMPORARY),
            _lock: lock,
        })
    }

    pub(super) fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(value).map_err(|error| failed("write", path, error))?;
        self.write(path, &(json + "\n"))
    }

    pub(super) fn write(&self, path: &Path, text: &str) -> Result<()> {
        let write = || {
            // One temporary name is enough, since only the holder of the lock writes.
            let mut file = File::create(&self.temporary)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(&self.temporary, path)?;
            // The new name must reach the disk before any file or message that depends on it.
            match path.parent() {
                Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
                _ => Ok(()),
            }
        };
        write().map_err(|error| failed("write", path, error))
    }
}

/// `None` if there is no such file.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = if_present(path, fs::read(path))?;
    let parsed = bytes
        .map(|bytes| serde_json::from_slice(&bytes))
        .transpose();
    parsed.map_err(|error| failed("read", path, error))
}

/// The names in a folder, which need not exist.
pub(super) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = if_present(folder, fs::read_dir(folder))?
        .into_iter()
        .flatten();
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    names
        .collect::<io::Result<_>>()
        .map_err(|error| failed("read", folder, error))
}

pub(super) fn if_present<T>(path: &Path, outcome: io::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome
            .map(Some)
            .map_err(|error| failed("read", path, error)),
    }
}

pub(super) fn failed(action: &str, path: &Path, reason: impl Display) -> Error {
    Error::io(format!("cannot {action} {}: {reason}", path.display()))
}
