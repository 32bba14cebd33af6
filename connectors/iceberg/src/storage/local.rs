//! Files on this machine. The calls block, as a task has a thread of its own.

use std::fs::{self, File};
use std::io::{ErrorKind, Result, Write};
use std::path::Path;

use bytes::Bytes;
use uuid::Uuid;

use super::Existing;

pub(super) fn read(path: &Path) -> Result<Option<Bytes>> {
    Ok(unless_missing(fs::read(path))?.map(Bytes::from))
}

pub(super) fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = unless_missing(fs::read_dir(folder))?.into_iter().flatten();
    entries
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect()
}

pub(super) fn put(path: &Path, bytes: &[u8], existing: Existing) -> Result<bool> {
    let (folder, name) = (path.parent().zip(path.file_name())).ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let draft = folder.join(format!(".{}.tmp", Uuid::new_v4()));
    let written = write_durably(&draft, bytes).and_then(|()| match existing {
        // Unlike a rename, a link fails if the name is taken.
        Existing::Keep => fs::hard_link(&draft, path),
        Existing::Replace => {
            // Hadoop would compare the new contents with its checksum of the old.
            unless_missing(fs::remove_file(
                folder.join(format!(".{}.crc", name.display())),
            ))?;
            fs::rename(&draft, path)
        }
    });
    unless_missing(fs::remove_file(&draft))?;
    match written {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Ok(()) if cfg!(unix) => File::open(folder)?.sync_all().map(|()| true),
        other => other.map(|()| true),
    }
}

fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

fn unless_missing<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
