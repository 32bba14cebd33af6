//! Format 2: small files whose names can be computed, so that no request reads the whole folder.
//!
//! | file | holds |
//! | --- | --- |
//! | `ids/ID.json` | all of a schema but its text, with its first subject and version |
//! | `subjects/HASH-vN.json` | version N of the subject whose name has that hash |
//! | `subjects/HASH-idID.json` | the same, to find it by a schema that was first registered elsewhere |
//! | `subjects/HASH-level.json`, `level.json` | the compatibility level of a subject, and of all |
//!
//! A version's own file is written last, and the others count only where it agrees. So a kill at any
//! moment leaves at worst a schema without a subject.
//!
//! Format 3 is the same, but a version's own file may say that it is deleted.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use converter_core::Result;
use hmac_sha256::Hash as Sha256;
use serde::{Deserialize, Serialize};

use super::files::{Writer, failed, if_present, names_in, read_json};
use crate::embedded::{Catalog, Deleted, Tables};
use crate::model::json::SchemaJson;
use crate::{CompatibilityLevel, Guid};

pub(super) const IDS: &str = "ids";
pub(super) const SUBJECTS: &str = "subjects";

/// Servers count up from 1 or from 100,001, and never get this far.
const FIRST_ID: i32 = 1_000_000_000;

pub(super) struct Index<'a>(pub(super) &'a Path);

#[derive(Deserialize, Serialize)]
struct Version {
    subject: String,
    version: i32,
    id: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    deleted: Option<Deleted>,
}

#[derive(Deserialize, Serialize)]
struct Level {
    compatibility: String,
}

impl Index<'_> {
    /// The id for a schema, and its entry if it is registered. The id comes from the hash of the
    /// content; if another schema has that one, the next free id is taken.
    pub(super) fn slot_of(&self, guid: Guid) -> Result<(i32, Option<SchemaJson>)> {
        let count = (i32::MAX - FIRST_ID + 1) as u128;
        let mut id = FIRST_ID + (u128::from_be_bytes(guid.to_bytes()) % count) as i32;
        let guid = Some(guid.to_string());
        loop {
            match self.schema(id)? {
                Some(other) if other.guid != guid => id = id.checked_add(1).unwrap_or(FIRST_ID),
                own => return Ok((id, own)),
            }
        }
    }

    pub(super) fn add_schema(&self, writer: &Writer, id: i32, entry: &SchemaJson) -> Result<()> {
        writer.write_json(&self.schema_path(id), entry)
    }

    pub(super) fn add_version(
        &self,
        writer: &Writer,
        subject: &str,
        version: i32,
        id: i32,
    ) -> Result<()> {
        let file = Version {
            subject: subject.to_owned(),
            version,
            id,
            deleted: None,
        };
        // A schema's own entry names its first subject and version, so those need no second file.
        if self.claimed_version(subject, id)? != Some(version) {
            writer.write_json(&self.subject_path(subject, "id", id), &file)?;
        }
        writer.write_json(&self.subject_path(subject, "v", version), &file)
    }

    /// Gives the id that the version holds.
    pub(super) fn delete_version(
        &self,
        writer: &Writer,
        subject: &str,
        version: i32,
        how: Deleted,
    ) -> Result<i32> {
        let path = self.subject_path(subject, "v", version);
        let mut file: Version =
            read_json(&path)?.ok_or_else(|| failed("read", &path, "it is missing"))?;
        file.deleted = Some(how);
        writer.write_json(&path, &file).map(|()| file.id)
    }

    pub(super) fn set_level(
        &self,
        writer: &Writer,
        subject: Option<&str>,
        level: CompatibilityLevel,
    ) -> Result<()> {
        let compatibility = level.to_string();
        writer.write_json(&self.level_path(subject), &Level { compatibility })
    }

    /// Writes a catalog of format 1. Its schemas keep their ids, and each has a copy of its entry
    /// where a look-up by content goes.
    pub(super) fn add_all(&self, writer: &Writer, tables: &Tables) -> Result<()> {
        for (id, entry) in (1..).zip(tables.schemas()) {
            let (place, _) = self.slot_of(entry.guid.as_deref().unwrap_or_default().parse()?)?;
            self.add_schema(writer, id, entry)?;
            self.add_schema(writer, place, entry)?;
        }
        (tables.versions())
            .try_for_each(|(subject, version, id)| self.add_version(writer, subject, version, id))
    }

    /// The version that a schema has under a subject, unless its writer was killed half-way.
    fn claimed_version(&self, subject: &str, id: i32) -> Result<Option<i32>> {
        if let Some(Version { version, .. }) = read_json(&self.subject_path(subject, "id", id))? {
            return Ok(Some(version));
        }
        let first = self
            .schema(id)?
            .filter(|entry| entry.subject.as_deref() == Some(subject));
        Ok(first.and_then(|entry| entry.version))
    }

    fn schema_path(&self, id: i32) -> PathBuf {
        self.0.join(IDS).join(format!("{id}.json"))
    }

    fn level_path(&self, subject: Option<&str>) -> PathBuf {
        match subject {
            Some(subject) => self.subject_path(subject, "level", ""),
            None => self.0.join("level.json"),
        }
    }

    /// A subject may be longer than a file's name, and differ from another only in case.
    fn subject_path(&self, subject: &str, kind: &str, number: impl Display) -> PathBuf {
        let hash = Sha256::hash(subject.as_bytes());
        let hash = u128::from_be_bytes(std::array::from_fn(|index| hash[index]));
        self.0
            .join(SUBJECTS)
            .join(format!("{hash:032x}-{kind}{number}.json"))
    }
}

impl Catalog for Index<'_> {
    fn schema(&self, id: i32) -> Result<Option<SchemaJson>> {
        read_json(&self.schema_path(id))
    }

    fn id_of(&self, guid: Guid) -> Result<Option<i32>> {
        Ok(self.slot_of(guid)?.1.and_then(|entry| entry.id))
    }

    fn id_at(&self, subject: &str, version: i32) -> Result<Option<i32>> {
        let path = self.subject_path(subject, "v", version);
        let Some(Version { id, .. }) = read_json(&path)? else {
            return Ok(None);
        };
        // A version without its schema is damage. Taken for a missing one, it would be a data
        // error, for which records may be skipped.
        match self.schema_path(id).exists() {
            true => Ok(Some(id)),
            false => Err(failed("use", &path, format!("{IDS}/{id}.json is missing"))),
        }
    }

    fn version_of(&self, subject: &str, id: i32) -> Result<Option<i32>> {
        let Some(version) = self.claimed_version(subject, id)? else {
            return Ok(None);
        };
        Ok((self.id_at(subject, version)? == Some(id)).then_some(version))
    }

    /// Doubles a version until it is missing, and then bisects.
    fn latest_version(&self, subject: &str) -> Result<i32> {
        // Versions have no gaps, so a few files tell the highest without listing the folder.
        let (mut present, mut missing) = (0_i32, i32::MAX);
        while missing - present > 1 {
            let version = present + present.clamp(1, (missing - present) / 2);
            let path = self.subject_path(subject, "v", version);
            match if_present(&path, path.metadata())? {
                Some(_) => present = version,
                None => missing = version,
            }
        }
        Ok(present)
    }

    fn deleted(&self, subject: &str, version: i32) -> Result<Option<Deleted>> {
        let file: Option<Version> = read_json(&self.subject_path(subject, "v", version))?;
        Ok(file.and_then(|file| file.deleted))
    }

    fn level(&self, subject: Option<&str>) -> Result<Option<CompatibilityLevel>> {
        let path = self.level_path(subject);
        let level = read_json(&path)?.map(|it: Level| it.compatibility.parse());
        (level.transpose()).map_err(|error: converter_core::Error| failed("read", &path, error))
    }

    fn subjects(&self) -> Result<Vec<String>> {
        let (folder, mut subjects) = (self.0.join(SUBJECTS), Vec::new());
        // Copying from macOS may leave a `._NAME` beside each file.
        let is_first = |name: &String| name.ends_with("-v1.json") && !name.starts_with('.');
        for name in names_in(&folder)?.into_iter().filter(is_first) {
            subjects.extend(read_json(&folder.join(name))?.map(|file: Version| file.subject));
        }
        subjects.sort();
        Ok(subjects)
    }
}
