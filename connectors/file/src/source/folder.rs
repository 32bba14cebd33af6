//! The file at the configured path, and the files beside it.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use kconv::text::Printable;
use kconv::{Error, Result};

use super::fingerprint::FileInfo;
use super::names::{Form, Name};
use kconv_connector::TaskContext;

pub(super) struct Folder {
    path: PathBuf,
    /// The path, and where its links last led. Rotation may happen beside either.
    paths: Vec<PathBuf>,
    cx: TaskContext,
    first_refusal: Once,
}

pub(super) struct Opened {
    pub(super) file: File,
    pub(super) info: FileInfo,
}

/// A regular file near the configured one.
pub(super) struct Neighbour {
    pub(super) path: PathBuf,
    pub(super) name: Name,
    pub(super) info: FileInfo,
}

impl Folder {
    pub(super) fn new(path: &str, cx: &TaskContext) -> Self {
        Self {
            path: path.into(),
            paths: Vec::new(),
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
        self.paths = named.into_iter().chain(target).collect();
        self.paths.dedup();
        Ok(live)
    }

    /// It differs once a file was created, renamed or deleted.
    pub(super) fn stamp(&self) -> Vec<SystemTime> {
        let modified = |path: &PathBuf| path.parent()?.metadata().ok()?.modified().ok();
        self.paths.iter().filter_map(modified).collect()
    }

    /// The file with this identity, whatever its name.
    pub(super) fn find(&self, id: u64) -> Result<Option<Opened>> {
        for own in &self.paths {
            if own.metadata().is_ok_and(|it| FileInfo::new(&it).id == id) {
                return self.open(own, id).map(Some);
            }
        }
        let found = self.all_files()?.into_iter().find(|it| it.info.id == id);
        found.map(|it| self.open(&it.path, id)).transpose()
    }

    /// Every file in the folder, whatever its name, and those with a derived name
    /// in its subfolders, as logrotate's `olddir` leaves them.
    pub(super) fn all_files(&self) -> Result<Vec<Neighbour>> {
        let mut found = Vec::new();
        for own in &self.paths {
            let own_name = own.file_name().unwrap_or_default().to_string_lossy();
            for entry in self.entries_beside(own)? {
                let name = entry.file_name().to_string_lossy().into_owned();
                let name = Name::parse(&own_name, &name)
                    .unwrap_or_else(|| Name::of_form(Form::Unrelated, &name));
                found.extend(Neighbour::new(&entry, name));
                if !entry.file_type().is_ok_and(|it| it.is_dir()) {
                    continue;
                }
                // A subfolder that may not be listed is most likely none of ours.
                for entry in fs::read_dir(entry.path()).into_iter().flatten().flatten() {
                    let name = entry.file_name().to_string_lossy().into_owned();
                    if name == own_name || Name::parse(&own_name, &name).is_some() {
                        found.extend(Neighbour::new(&entry, Name::of_form(Form::Other, &name)));
                    }
                }
            }
        }
        Ok(found)
    }

    /// The files beside it whose names are derived from its own, sorted by name.
    pub(super) fn neighbours(&self) -> Result<Vec<Neighbour>> {
        // One listing can miss a file that is being renamed.
        let (first, second) = (self.list()?, self.list()?);
        let key = |it: &Neighbour| (it.path.clone(), it.info.id);
        match first.iter().map(key).eq(second.iter().map(key)) {
            true => Ok(second),
            false => Err(being_rotated()),
        }
    }

    /// Opens a file that was listed with this identity.
    pub(super) fn open(&self, path: &Path, id: u64) -> Result<Opened> {
        self.open_if_present(path)?
            .filter(|it| it.info.id == id)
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
                info: FileInfo::new(&file.metadata()?),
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
        for own in &self.paths {
            let own_name = own.file_name().unwrap_or_default().to_string_lossy();
            found.extend(self.entries_beside(own)?.iter().filter_map(|entry| {
                let name = Name::parse(&own_name, entry.file_name().to_str()?)?;
                Neighbour::new(entry, name)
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

impl Neighbour {
    /// Links are not followed: they are no files that rotation has left.
    fn new(entry: &DirEntry, name: Name) -> Option<Self> {
        let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            path: entry.path(),
            name,
            info: FileInfo::new(&metadata),
        })
    }
}

pub(super) fn shown(path: &Path) -> String {
    Printable(&path.to_string_lossy()).to_string()
}

fn cannot(verb: &str, path: &Path, error: io::Error) -> Error {
    crate::cannot(verb, &shown(path))(error)
}

/// The next look will find the files at rest.
pub(super) fn being_rotated() -> Error {
    Error::unavailable("files are being rotated")
}
