//! A file that takes another's place once it is whole, and is otherwise removed.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// Every draft's name, so that the process can remove them however it ends.
static DRAFTS: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());

pub(super) struct Draft {
    pub(super) file: File,
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// An empty draft beside `target`, with its permissions and, as far as that is allowed, its owner.
    pub(super) fn new(target: PathBuf) -> io::Result<Self> {
        // A file that may not be written may not be replaced either.
        let existing = match File::options().write(true).open(&target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened?.metadata()?),
        };
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        {
            super::signals::watch()?;
            // The umask decides who may read a new file.
            let mode = if existing.is_some() { 0o600 } else { 0o666 };
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        }
        // The lock is taken before the file exists, so that a signal cannot miss it. The draft is
        // in the target's folder, since a rename cannot cross file systems.
        let (mut drafts, folder) = (drafts(), target.parent().unwrap_or(Path::new(".")));
        let (file, name) = tempfile::Builder::new()
            .prefix(".kconv-")
            .make_in(folder, |path| options.open(path))?
            .into_parts();
        if let Some(existing) = existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and only a member may give it to a group.
                let _ = fchown(&file, None, Some(existing.gid()));
                let _ = fchown(&file, Some(existing.uid()), None);
            }
            // This follows the change of owner, which can clear the set-id bits.
            file.set_permissions(existing.permissions())?;
        }
        let path = name.to_path_buf();
        drafts.push(name);
        Ok(Self { file, path, target })
    }

    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    pub(super) fn replace_target(self) -> io::Result<()> {
        // Otherwise a crash could leave the new name on an empty file.
        self.file.sync_all()?;
        let mut drafts = drafts();
        let name = drafts.extract_if(.., |name| **name == self.path).next();
        Ok(name.ok_or(io::ErrorKind::NotFound)?.persist(&self.target)?)
    }
}

/// Removes the drafts that have replaced nothing. While the result is held, no draft is created or
/// renamed.
pub(crate) fn remove_drafts() -> impl Sized {
    let mut drafts = drafts();
    drafts.clear();
    drafts
}

fn drafts() -> MutexGuard<'static, Vec<TempPath>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}
