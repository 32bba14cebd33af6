//! The file at the configured path, and the files beside it.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use kconv::text::Printable;
use kconv::{Error, Result};

use super::mark::Facts;
use super::names::Name;
use crate::TaskContext;

pub(super) struct Folder {
    path: PathBuf,
    /// The path, and where its links last led. Rotation may happen beside either.
    spellings: Vec<PathBuf>,
    cx: TaskContext,
    first_refusal: Once,
}

pub(super) struct Opened {
    pub(super) file: File,
    pub(super) facts: Facts,
}

/// A regular file whose name is derived from the configured one.
pub(super) struct Neighbour {
    pub(super) path: PathBuf,
    pub(super) name: Name,
    pub(super) facts: Facts,
}

impl Folder {
    pub(super) fn new(path: &str, cx: &TaskContext) -> Self {
        Self {
            path: path.into(),
            spellings: Vec::new(),
            cx: cx.clone(),
            first_refusal: Once::new(),
        }
    }

    /// The file that is at the path now.
    pub(super) fn open_live(&mut self) -> Result<Option<Opened>> {
        let live = self.open_if_present(&self.path)?;
        let named = std::path::absolute(&self.path)?;
        let folder = named.parent().and_then(|folder| folder.canonicalize().ok());
        let named = folder
            .zip(named.file_name())
            .map(|(folder, name)| folder.join(name));
        let target = named.as_ref().and_then(|named| {
            let target = named.canonicalize().ok();
            target.or_else(|| Some(named.parent()?.join(named.read_link().ok()?)))
        });
        self.spellings = named.into_iter().chain(target).collect();
        self.spellings.dedup();
        Ok(live)
    }

    /// It differs once a file was created, renamed or deleted.
    pub(super) fn stamp(&self) -> Vec<SystemTime> {
        let modified = |path: &PathBuf| path.parent()?.metadata().ok()?.modified().ok();
        self.spellings.iter().filter_map(modified).collect()
    }

    /// The file with this identity, whatever its name.
    pub(super) fn find(&self, id: u64) -> Result<Option<Opened>> {
        for own in &self.spellings {
            if own
                .metadata()
                .is_ok_and(|metadata| Facts::new(&metadata).id == id)
            {
                return self.open(own, id).map(Some);
            }
            for entry in self.entries_beside(own)? {
                if facts_of(&entry).is_some_and(|facts| facts.id == id) {
                    return self.open(&entry.path(), id).map(Some);
                }
            }
        }
        Ok(None)
    }

    /// In the order of their names.
    pub(super) fn neighbours(&self) -> Result<Vec<Neighbour>> {
        // One listing can miss a file that is being renamed.
        let (first, second) = (self.list()?, self.list()?);
        let key = |it: &Neighbour| (it.path.clone(), it.facts.id);
        match first.iter().map(key).eq(second.iter().map(key)) {
            true => Ok(second),
            false => Err(being_rotated()),
        }
    }

    /// Opens a file that was listed with this identity.
    pub(super) fn open(&self, path: &Path, id: u64) -> Result<Opened> {
        self.open_if_present(path)?
            .filter(|it| it.facts.id == id)
            .ok_or_else(being_rotated)
    }

    fn open_if_present(&self, path: &Path) -> Result<Option<Opened>> {
        self.cx.check_path(path)?;
        let open = || {
            // Opening a pipe would wait for its writer.
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let file = File::open(path)?;
            Ok(Opened {
                facts: Facts::new(&file.metadata()?),
                file,
            })
        };
        match open() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => Ok(Some(opened.map_err(|error| cannot("open", path, error))?)),
        }
    }

    fn list(&self) -> Result<Vec<Neighbour>> {
        let mut found = Vec::new();
        for own in &self.spellings {
            let own_name = own.file_name().unwrap_or_default().to_string_lossy();
            found.extend(self.entries_beside(own)?.iter().filter_map(|entry| {
                let name = Name::parse(&own_name, entry.file_name().to_str()?)?;
                Some(Neighbour {
                    name,
                    facts: facts_of(entry)?,
                    path: entry.path(),
                })
            }));
        }
        found.sort_by(|one, other| one.path.cmp(&other.path));
        found.dedup_by(|one, other| one.path == other.path);
        Ok(found)
    }

    fn entries_beside(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let folder = path.parent().unwrap_or(path);
        match fs::read_dir(folder).and_then(Iterator::collect) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.first_refusal.call_once(|| {
                    tracing::warn!(
                        "cannot look for rotated files in {}: {error}",
                        shown(folder)
                    );
                });
                Ok(Vec::new())
            }
            entries => entries.map_err(|error| cannot("list", folder, error)),
        }
    }
}

pub(super) fn shown(path: &Path) -> String {
    Printable(&path.to_string_lossy()).to_string()
}

/// Links are not followed: they are no files that rotation has left.
fn facts_of(entry: &DirEntry) -> Option<Facts> {
    entry
        .metadata()
        .ok()
        .filter(fs::Metadata::is_file)
        .as_ref()
        .map(Facts::new)
}

fn cannot(verb: &str, path: &Path, error: io::Error) -> Error {
    crate::connectors::cannot(verb, &shown(path))(error)
}

/// The next look will find the files at rest.
pub(super) fn being_rotated() -> Error {
    Error::unavailable("files are being rotated")
}
