//! Going on with a file that an earlier run may have left in mid-message.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::{Framing, NULL_LENGTH};
use crate::{Error, Result};

const BLOCK_SIZE: u64 = 64 << 10;
/// Text, taken for a length, gives more than this.
const MOST_TORN_BYTES: u64 = 128 << 20;

/// Opens or creates a regular file of messages, to append more.
///
/// A kill or a full disk can leave a part of a message at the file's end, which
/// would spoil the next. That part is moved to the end of `PATH.torn`, with a
/// warning. The file is locked against a second call until it is closed.
///
/// ```
/// use kconv::framing::{Framing, open_to_append};
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("orders.jsonl");
/// std::fs::write(&path, "{\"id\":1}\n{\"id")?;
/// open_to_append(&path, Framing::Lines)?.write_all(b"{\"id\":2}\n")?;
/// assert_eq!(std::fs::read_to_string(&path)?, "{\"id\":1}\n{\"id\":2}\n");
/// # Ok::<(), kconv::Error>(())
/// ```
///
/// # Errors
///
/// An I/O error. A configuration error if the file is locked, if it does not
/// have length prefixes where it should, and for Avro and Parquet files.
pub fn open_to_append(path: impl AsRef<Path>, framing: Framing) -> Result<File> {
    let path = path.as_ref();
    open(path, framing)
        .map_err(|error| error.context(format!("cannot append to {}", path.display())))
}

fn open(path: &Path, framing: Framing) -> Result<File> {
    let whole_length: fn(&File, u64) -> Result<u64> = match framing {
        Framing::Lines | Framing::Messages => end_of_last_line,
        Framing::LengthPrefixed => end_of_last_value,
        Framing::AvroFile => return Err(Error::config("an Avro file is written in one run")),
        Framing::Parquet => return Err(Error::config("a Parquet file is written in one run")),
    };
    let file = appending().read(true).open(path)?;
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Error::config("another program is writing to it"),
        TryLockError::Error(error) => error.into(),
    })?;
    let length = file.metadata()?.len();
    let whole = whole_length(&file, length)?;
    if whole < length {
        let aside = path.with_added_extension("torn");
        (&file).seek(SeekFrom::Start(whole))?;
        io::copy(&mut &file, &mut appending().open(&aside)?)?;
        // On Windows, a file that was opened to append cannot be shortened.
        File::options().write(true).open(path)?.set_len(whole)?;
        tracing::warn!(
            "{} ended in {} bytes of an unfinished message, which were moved to {}",
            path.display(),
            length - whole,
            aside.display()
        );
    }
    // Syncing a new file does not put its name on the disk.
    #[cfg(unix)]
    if let Some(folder) = path.canonicalize()?.parent() {
        File::open(folder)?.sync_all()?;
    }
    Ok(file)
}

fn appending() -> std::fs::OpenOptions {
    let mut options = File::options();
    options.create(true).append(true);
    options
}

fn end_of_last_line(mut file: &File, length: u64) -> Result<u64> {
    let (mut end, mut block) = (length, Vec::new());
    while end > 0 {
        let start = end.saturating_sub(BLOCK_SIZE);
        block.resize((end - start) as usize, 0);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut block)?;
        if let Some(index) = memchr::memrchr(b'\n', &block) {
            return Ok(start + index as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

/// Nothing marks where a value starts, so this follows the lengths from the first.
fn end_of_last_value(file: &File, length: u64) -> Result<u64> {
    let (mut reader, mut end, mut prefix) = (BufReader::new(file), 0, [0; 4]);
    while length - end >= 4 {
        reader.read_exact(&mut prefix)?;
        let size = match i32::from_be_bytes(prefix) {
            NULL_LENGTH => 0,
            _ => u32::from_be_bytes(prefix),
        };
        match u64::from(size) {
            size if size <= length - end - 4 => end += 4 + size,
            ..=MOST_TORN_BYTES => break,
            _ => {
                return Err(
                    Error::config(format!("there is no length prefix at byte {end}"))
                        .with_help("write to another file, or in the framing that this one has"),
                );
            }
        }
        reader.seek_relative(size.into())?;
    }
    Ok(end)
}
