//! The offset file of a standalone worker or a capture.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use kconv::{Error, Result, async_trait};
use serde::{Deserialize, Serialize};

use super::{OffsetChange, OffsetStore, java_offset_file, parse_key, parse_offset};
use crate::{Position, SourceOffsets, lock};

const VERSION: u64 = 1;

/// Offsets in a JSON file, which is replaced as a whole, so that a kill leaves the old or the new.
pub(crate) struct OffsetFile {
    path: PathBuf,
    stored: Mutex<Stored>,
    /// Held for as long as the worker runs.
    _lock: File,
}

#[derive(Clone, Default)]
struct Stored {
    offsets: BTreeMap<String, SourceOffsets>,
    task_counts: TaskCounts,
}

/// For each source under exactly-once, how many transactional ids may be in use.
type TaskCounts = BTreeMap<String, u32>;

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    version: u64,
    offsets: Vec<Entry>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    task_counts: TaskCounts,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    connector: String,
    partition: Position,
    offset: Position,
}

impl OffsetFile {
    /// Reads the file if it exists. One that Java wrote is first copied to `PATH.java`.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // Replacing a link would leave the file that it points to behind.
        let real = path.canonicalize().or_else(|_| std::path::absolute(path));
        let opened = real.map_err(Error::from).and_then(|path| {
            let _lock = lock_file(&path)?;
            Ok(Self {
                stored: Mutex::new(load(&path)?),
                path,
                _lock,
            })
        });
        opened.map_err(|error| {
            error.context(format!("cannot use the offset file {}", path.display()))
        })
    }

    pub(crate) fn task_count(&self, connector: &str) -> u32 {
        let counts = &lock(&self.stored).task_counts;
        counts.get(connector).copied().unwrap_or(0)
    }

    pub(crate) fn set_task_count(&self, connector: &str, count: u32) -> Result<()> {
        match self.task_count(connector) == count {
            true => Ok(()),
            false => self.change(|stored| _ = stored.task_counts.insert(connector.into(), count)),
        }
    }

    fn change(&self, change: impl FnOnce(&mut Stored)) -> Result<()> {
        let mut stored = lock(&self.stored);
        // On a copy, so that after a failed write memory still says what the file does.
        let mut changed = stored.clone();
        change(&mut changed);
        let cannot =
            |error| Error::from(error).context(format!("cannot write {}", self.path.display()));
        self.save(&changed).map_err(cannot)?;
        *stored = changed;
        Ok(())
    }

    fn save(&self, stored: &Stored) -> io::Result<()> {
        let entries = stored.offsets.iter().flat_map(|(connector, own)| {
            own.clone().into_iter().map(|(partition, offset)| Entry {
                connector: connector.clone(),
                partition,
                offset,
            })
        });
        let mut text = serde_json::to_vec(&Contents {
            version: VERSION,
            offsets: entries.collect(),
            task_counts: stored.task_counts.clone(),
        })?;
        text.push(b'\n');
        // The new file must be on disk before it takes the name, and the name before the offsets
        // count as stored.
        let draft_path = self.path.with_added_extension("tmp");
        let mut draft = File::create(&draft_path)?;
        draft.write_all(&text)?;
        draft.sync_all()?;
        fs::rename(draft_path, &self.path)?;
        #[cfg(unix)]
        self.path
            .parent()
            .map_or(Ok(()), |folder| File::open(folder)?.sync_all())?;
        Ok(())
    }
}

#[async_trait]
impl OffsetStore for OffsetFile {
    async fn read(&self, connector: &str) -> Result<SourceOffsets> {
        Ok(lock(&self.stored)
            .offsets
            .get(connector)
            .cloned()
            .unwrap_or_default())
    }

    async fn write(&self, connector: &str, changes: Vec<OffsetChange>) -> Result<()> {
        self.change(|stored| {
            let own = stored.offsets.entry(connector.to_owned()).or_default();
            for (partition, offset) in changes {
                match offset {
                    Some(offset) => own.insert(partition, offset),
                    None => own.remove(&partition),
                };
            }
        })
    }
}

/// Two workers would overwrite each other's offsets.
fn lock_file(path: &Path) -> Result<File> {
    // The offset file itself is replaced at each write, and would lose its lock.
    let file = File::create(path.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(Error::config("another worker or capture is using it")
                .with_help("stop that one, or give each its own offset file"))
        }
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

fn load(path: &Path) -> Result<Stored> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let contents = match &bytes[..] {
        [] => Contents::default(),
        _ if bytes.starts_with(java_offset_file::MAGIC) => {
            let entries = parse_java(&bytes)?;
            // The first write replaces the file with JSON, which Java cannot read.
            let copy = path.with_added_extension("java");
            fs::copy(path, &copy)?;
            tracing::info!(
                "taking over Java's offset file; {} is a copy of it",
                copy.display()
            );
            Contents {
                offsets: entries,
                ..Contents::default()
            }
        }
        _ => parse(&bytes)?,
    };
    let mut offsets = BTreeMap::<_, SourceOffsets>::new();
    for Entry {
        connector,
        partition,
        offset,
    } in contents.offsets
    {
        offsets
            .entry(connector)
            .or_default()
            .insert(partition, offset);
    }
    Ok(Stored {
        offsets,
        task_counts: contents.task_counts,
    })
}

fn parse(bytes: &[u8]) -> Result<Contents> {
    // The version alone first, since a later one may have another shape.
    let Versioned { version } = serde_json::from_slice(bytes).map_err(damaged)?;
    if version != VERSION {
        return Err(Error::config(format!(
            "its version is {version}, and this worker knows only {VERSION}"
        ))
        .with_help("use the newer worker that wrote it"));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

fn parse_java(bytes: &[u8]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (key, value) in java_offset_file::entries(bytes)
        .ok_or_else(|| damaged("it starts like Java's, but is no whole map"))?
    {
        let (connector, partition) = parse_key(key)?;
        entries.extend(parse_offset(value)?.map(|offset| Entry {
            connector,
            partition,
            offset,
        }));
    }
    Ok(entries)
}

fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::config(format!("it is damaged, or no offset file: {problem}"))
        .with_help("restore it, or delete it to read all sources from their start")
}
