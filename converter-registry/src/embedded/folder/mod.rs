//! The registry behind `file:PATH`.
//!
//! `index.json` names the format, and `schemas/` holds the texts. Writers take turns through a lock
//! file. A folder of format 1 is read as it is, and becomes format 2 when a schema is added.
//! It becomes format 3 when one is deleted, which a release that knows only 2 would not see.

mod files;
mod format1;
mod format2;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use std::{fmt, fs};

use converter_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::catalog::guid_of;
use super::{Catalog, Deleted, Embedded, Store, Tables, lock};
use crate::model::json::SchemaJson;
use crate::{
    CompatibilityLevel, DeleteRequest, Registered, Registry, SchemaRequest, SchemaType, WireId,
};
use files::{Writer, failed, if_present, names_in};

const FORMAT: u32 = 2;
const FORMAT_WITH_DELETIONS: u32 = 3;
const INDEX: &str = "index.json";
const SCHEMAS: &str = "schemas";

/// The registry in a folder, which is made when the first schema is registered.
pub(crate) fn in_folder(path: &str) -> Result<Arc<dyn Registry>> {
    let path = std::path::absolute(path.strip_prefix("//").unwrap_or(path))?;
    Ok(Arc::new(Embedded(Folder {
        path,
        format1: Mutex::default(),
    })))
}

struct Folder {
    path: PathBuf,
    /// An index of format 1 is large, so it is parsed again only when it has changed.
    format1: Mutex<Option<(FileVersion, Arc<Tables>)>>,
}

/// A file's length, and when it was written.
type FileVersion = (u64, Option<SystemTime>);

/// What `index.json` has in every format.
#[derive(Deserialize, Serialize)]
struct Header {
    format: u32,
}

enum Contents {
    Nothing,
    Format1(Arc<Tables>),
    Format2,
}

impl Store for Folder {
    fn read<T>(&self, look: impl FnOnce(&dyn Catalog) -> Result<T>) -> Result<T> {
        match self.contents()? {
            Contents::Nothing => look(&Tables::default()),
            Contents::Format1(tables) => look(&*tables),
            Contents::Format2 => look(&format2::Index(&self.path)),
        }
    }

    fn add(&self, request: &SchemaRequest<'_>) -> Result<()> {
        let writer = Writer::lock(&self.path)?;
        // Another process may have added the schema while this one waited for the lock.
        if self.read(|catalog| catalog.look_up(request))?.is_some() {
            return Ok(());
        }
        let entry = self.read(|catalog| catalog.next_version(request))?;
        let version = entry.version.unwrap_or_default();
        let index = self.make_format2(&writer)?;
        let (mut id, known) = index.slot_of(guid_of(request.schema))?;
        match known {
            // A schema that came from format 1 keeps its old id.
            Some(known) => {
                id = known.id.unwrap_or(id);
                // Its text is gone if all its versions were deleted for good.
                self.add_text(&writer, &known, &request.schema.text)?;
            }
            None => {
                // Each file is written after those that it names: the text, the entry, the
                // version.
                let entry = entry.with_id(id);
                self.add_text(&writer, &entry, &request.schema.text)?;
                index.add_schema(&writer, id, &entry)?;
            }
        }
        index.add_version(&writer, request.subject, version, id)
    }

    fn delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        // Taking the lock would make a folder that does not exist.
        if self.read(|catalog| catalog.to_delete(request))?.is_empty() {
            return Ok(Vec::new());
        }
        let writer = Writer::lock(&self.path)?;
        let versions = self.read(|catalog| catalog.to_delete(request))?;
        let index = self.make_format2(&writer)?;
        let format = FORMAT_WITH_DELETIONS;
        writer.write_json(&self.path.join(INDEX), &Header { format })?;
        // The highest goes first, since it may refer to a lower one.
        for &version in versions.iter().rev() {
            let id =
                index.delete_version(&writer, request.subject, version, Deleted::by(request))?;
            if request.is_permanent && !<dyn Catalog>::is_held(&index, id)? {
                // The entry stays, so that no other schema ever gets this id.
                index
                    .schema(id)?
                    .iter()
                    .try_for_each(|it| self.remove_text(it))?;
            }
        }
        Ok(versions)
    }

    fn set_level(&self, subject: Option<&str>, level: CompatibilityLevel) -> Result<()> {
        let writer = Writer::lock(&self.path)?;
        self.make_format2(&writer)?
            .set_level(&writer, subject, level)
    }

    fn load(&self, mut entry: SchemaJson) -> Result<Registered> {
        let path = self.text_path(&entry)?;
        entry.schema =
            Some(fs::read_to_string(&path).map_err(|error| failed("read", &path, error))?);
        let found = entry.into_registered()?;
        // The GUID is a hash of the content, so this detects a text that someone has edited.
        if found.guid != Some(guid_of(&found.schema)) {
            return Err(
                failed("use", &path, "it has changed since it was registered")
                    .with_help("restore the file: messages that carry its id depend on it"),
            );
        }
        Ok(found)
    }

    fn check_unknown(&self, id: WireId) -> Result<()> {
        // No folder has an id below 1, so there the message is at fault.
        if matches!(id, WireId::Id(..1)) || self.path.join(INDEX).exists() {
            return Ok(());
        }
        let problem = format!(
            "{} has no schema with the {id}, nor any other",
            self.description()
        );
        Err(Error::config(problem)
            .with_help("name the folder or the server that the messages were written with"))
    }

    fn description(&self) -> String {
        format!("the registry in the folder {}", self.path.display())
    }
}

impl Folder {
    fn contents(&self) -> Result<Contents> {
        let path = self.path.join(INDEX);
        let Some(metadata) = if_present(&path, path.metadata())? else {
            return self.check_index(&[INDEX]).map(|()| Contents::Nothing);
        };
        let stamp = (metadata.len(), metadata.modified().ok());
        if let Some((_, tables)) = lock(&self.format1).as_ref().filter(|it| it.0 == stamp) {
            return Ok(Contents::Format1(Arc::clone(tables)));
        }
        let bytes = fs::read(&path).map_err(|error| failed("read", &path, error))?;
        let damaged = |error| failed("read", &path, error);
        match serde_json::from_slice(&bytes).map_err(damaged)? {
            Header { format: 1 } => {
                let index: format1::Index = serde_json::from_slice(&bytes).map_err(damaged)?;
                let tables = (index.into_tables().map(Arc::new))
                    .ok_or_else(|| failed("use", &path, "its subjects and schemas do not agree"))?;
                *lock(&self.format1) = Some((stamp, Arc::clone(&tables)));
                Ok(Contents::Format1(tables))
            }
            Header {
                format: FORMAT | FORMAT_WITH_DELETIONS,
            } => self
                .check_index(&[format2::IDS, format2::SUBJECTS])
                .map(|()| Contents::Format2),
            Header { format } => {
                let problem = format!(
                    "it is of format {format}, and this release knows only 1 to {FORMAT_WITH_DELETIONS}"
                );
                Err(failed("read", &path, problem).with_help("use a newer release"))
            }
        }
    }

    /// Fails if the folder has schemas, but not these parts of its index.
    fn check_index(&self, parts: &[&str]) -> Result<()> {
        let missing = || parts.iter().find(|part| !self.path.join(part).exists());
        if missing().is_none() {
            return Ok(());
        }
        let is_ours = |name: &String| {
            name.split_once('.')
                .is_some_and(|(number, _)| number.parse::<i32>().is_ok())
        };
        let has_schemas = names_in(&self.path.join(SCHEMAS))?.iter().any(is_ours);
        // Another process may have made the index meanwhile, which it does before any schema.
        let Some(part) = missing().filter(|_| has_schemas) else {
            return Ok(());
        };
        Err(failed(
            "use",
            &self.path,
            format!("it has schemas, but `{part}` is missing"),
        )
        .with_help(format!(
            "restore `{part}`, or name another folder to start anew"
        )))
    }

    /// `index.json` is written last, so an interrupted migration leaves a whole folder of format 1.
    fn make_format2(&self, writer: &Writer) -> Result<format2::Index<'_>> {
        let (contents, index) = (self.contents()?, format2::Index(&self.path));
        for name in [SCHEMAS, format2::IDS, format2::SUBJECTS] {
            let folder = self.path.join(name);
            fs::create_dir_all(&folder).map_err(|error| failed("make", &folder, error))?;
        }
        match contents {
            Contents::Format2 => return Ok(index),
            Contents::Format1(tables) => index.add_all(writer, &tables)?,
            Contents::Nothing => {}
        }
        writer.write_json(&self.path.join(INDEX), &Header { format: FORMAT })?;
        Ok(index)
    }

    fn add_text(&self, writer: &Writer, entry: &SchemaJson, text: &str) -> Result<()> {
        let path = self.text_path(entry)?;
        match if_present(&path, fs::read(&path))? {
            None => writer.write(&path, text),
            // A writer was killed after this step.
            Some(found) if found == text.as_bytes() => Ok(()),
            Some(_) => Err(
                failed("write", &path, "it holds a schema that the index lacks")
                    .with_help("restore the folder, or move the file away if no message needs it"),
            ),
        }
    }

    fn remove_text(&self, entry: &SchemaJson) -> Result<()> {
        let path = self.text_path(entry)?;
        if_present(&path, fs::remove_file(&path)).map(drop)
    }

    fn text_path(&self, entry: &SchemaJson) -> Result<PathBuf> {
        let extension = match entry.schema_type()? {
            SchemaType::Avro => "avsc",
            SchemaType::Json => "json",
            SchemaType::Protobuf => "proto",
            SchemaType::Other(_) => "txt",
        };
        Ok(self
            .path
            .join(SCHEMAS)
            .join(format!("{}.{extension}", entry.id.unwrap_or_default())))
    }
}

impl fmt::Debug for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Folder").field(&self.path).finish()
    }
}
