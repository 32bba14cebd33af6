//! The registry behind `file:PATH`.
//!
//! Writers take turns through a lock file, and replace whole files by renaming: first the schema's
//! text, then the index that makes it count. So readers need no lock, and a kill at any moment
//! leaves at worst a text that the next writer replaces.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use converter_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::catalog::guid_of;
use super::{Catalog, Embedded, Place, Store};
use crate::answer::SchemaJson;
use crate::{Registry, SchemaRequest, SchemaType};

const FORMAT: u32 = 1;
const INDEX: &str = "index.json";
const SCHEMAS: &str = "schemas";
const LOCK: &str = ".lock";
const DRAFT: &str = ".draft";

/// The registry in a folder, which is made when the first schema is registered.
pub(crate) fn in_folder(path: &str) -> Result<Arc<dyn Registry>> {
    let path = path.strip_prefix("//").unwrap_or(path);
    Ok(Arc::new(Embedded(Folder(std::path::absolute(path)?))))
}

#[derive(Debug)]
struct Folder(PathBuf);

/// `index.json`. Its format is read first and alone, since another may have any shape.
#[derive(Deserialize, Serialize)]
struct Index<C> {
    format: u32,
    #[serde(flatten)]
    catalog: C,
}

impl Store for Folder {
    fn read<T>(&self, look: impl FnOnce(&Catalog) -> T) -> Result<T> {
        Ok(look(&self.catalog()?))
    }

    fn add(&self, request: &SchemaRequest<'_>) -> Result<Place> {
        let _lock = self.lock().map_err(|error| failed("write to", &self.0, error))?;
        let mut catalog = self.catalog()?;
        let place = catalog.add(request)?;
        self.replace(&self.path_of(&place.entry)?, &request.schema.text)?;
        let path = self.0.join(INDEX);
        let index = serde_json::to_string_pretty(&Index { format: FORMAT, catalog });
        self.replace(&path, &(index.map_err(|error| failed("write", &path, error))? + "\n"))?;
        Ok(place)
    }

    fn text(&self, entry: &SchemaJson) -> Result<String> {
        let path = self.path_of(entry)?;
        let mut entry = entry.clone();
        entry.schema =
            Some(fs::read_to_string(&path).map_err(|error| failed("read", &path, error))?);
        let found = entry.into_registered()?;
        if found.guid != Some(guid_of(&found.schema)) {
            return Err(failed("use", &path, "it has changed since it was registered")
                .with_help("restore the file: messages that carry its id depend on it"));
        }
        Ok(found.schema.text)
    }

    fn description(&self) -> String {
        format!("the registry in the folder {}", self.0.display())
    }
}

impl Folder {
    fn catalog(&self) -> Result<Catalog> {
        let path = self.0.join(INDEX);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Catalog::default()),
            text => text.map_err(|error| failed("read", &path, error))?,
        };
        let damaged = |error| failed("read", &path, error);
        let Index { format, catalog: () } = serde_json::from_str(&text).map_err(damaged)?;
        if format != FORMAT {
            let problem = format!("it is of format {format}, and this release knows only {FORMAT}");
            return Err(failed("read", &path, problem).with_help("use a newer release"));
        }
        let catalog: Catalog = serde_json::from_str(&text).map_err(damaged)?;
        if !catalog.is_whole() {
            return Err(failed("use", &path, "its subjects and schemas do not agree"));
        }
        Ok(catalog)
    }

    fn path_of(&self, entry: &SchemaJson) -> Result<PathBuf> {
        let extension = match entry.schema_type()? {
            SchemaType::Avro => "avsc",
            SchemaType::Json => "json",
            SchemaType::Protobuf => "proto",
        };
        Ok(self.0.join(SCHEMAS).join(format!("{}.{extension}", entry.id.unwrap_or_default())))
    }

    /// Waits for other writers. The system frees the lock when the file closes or the process dies.
    fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(self.0.join(SCHEMAS))?;
        let file = File::options().create(true).append(true).open(self.0.join(LOCK))?;
        file.lock()?;
        Ok(file)
    }

    fn replace(&self, path: &Path, text: &str) -> Result<()> {
        let write = || {
            let draft = self.0.join(DRAFT);
            let mut file = File::create(&draft)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(draft, path)?;
            // The new name must reach the disk before any message that depends on it.
            match path.parent() {
                Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
                _ => Ok(()),
            }
        };
        write().map_err(|error| failed("write", path, error))
    }
}

fn failed(action: &str, path: &Path, reason: impl Display) -> Error {
    Error::io(format!("cannot {action} {}: {reason}", path.display()))
}
