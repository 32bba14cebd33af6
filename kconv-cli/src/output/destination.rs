//! What the path of an output stands for.

use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) enum Destination {
    StandardOutput,
    StandardError,
    /// Another file that is already open, such as `/dev/fd/3`.
    Descriptor,
    /// A device or a named pipe, or else a folder, which cannot be written.
    Special,
    /// A regular file, or a name that is still free, with every link followed.
    File(PathBuf),
}

impl Destination {
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        if path == "-" {
            return Ok(Self::StandardOutput);
        }
        let mut path = std::path::absolute(path)?;
        // A descriptor is a link to its file, which must not be followed.
        for _ in 0..MOST_LINKS {
            let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
            let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), is_folder)
            else {
                break;
            };
            let folder = folder.canonicalize()?;
            if Path::new("/dev/fd")
                .canonicalize()
                .is_ok_and(|own| own == folder)
            {
                return Ok(match name.to_str() {
                    Some("1") => Self::StandardOutput,
                    Some("2") => Self::StandardError,
                    _ => Self::Descriptor,
                });
            }
            if folder.starts_with("/proc") && folder.ends_with("fd") {
                return Ok(Self::Descriptor);
            }
            match path.read_link() {
                Ok(target) => path = folder.join(target),
                // What is no link and no regular file is a device, a pipe or a folder.
                Err(_) if path.exists() && !path.is_file() => break,
                Err(_) => return Ok(Self::File(folder.join(name))),
            }
        }
        Ok(Self::Special)
    }
}

/// The regular file at a path, where `-` stands for the `standard` stream.
pub(crate) fn regular_file(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    if path == "-" {
        return standard()
            .ok()
            .filter(|it| it.as_file().metadata().is_ok_and(|it| it.is_file()));
    }
    // Opening a named pipe would wait for its writer.
    path.is_file().then(|| Handle::from_path(path).ok())?
}
