//! A catalog in memory, whose ids count from 1.

use std::collections::{BTreeMap, HashMap};

use converter_core::Result;

use super::{Catalog, Deleted};
use crate::model::json::SchemaJson;
use crate::{CompatibilityLevel, Guid};

#[derive(Default)]
pub(super) struct Tables {
    /// In the order of their ids.
    schemas: Vec<SchemaJson>,
    ids: HashMap<Guid, i32>,
    subjects: BTreeMap<String, Versions>,
    pub(super) deleted: HashMap<(String, i32), Deleted>,
    pub(super) levels: HashMap<Option<String>, CompatibilityLevel>,
}

#[derive(Default)]
struct Versions {
    /// From version 1.
    ids: Vec<i32>,
    by_id: HashMap<i32, i32>,
}

impl Tables {
    /// Gives the schema's id, which is the next one unless the schema is known.
    pub(super) fn add_schema(&mut self, guid: Guid, entry: SchemaJson) -> i32 {
        *self.ids.entry(guid).or_insert_with(|| {
            let id = self.schemas.len() as i32 + 1;
            self.schemas.push(entry.with_id(id));
            id
        })
    }

    /// Does nothing for an id that no schema has, and says so with `None`.
    pub(super) fn add_version(&mut self, subject: &str, id: i32) -> Option<()> {
        let entry = self.schemas.get_mut(index_of(id)?)?;
        let versions = self.subjects.entry(subject.to_owned()).or_default();
        versions.ids.push(id);
        let version = versions.ids.len() as i32;
        versions.by_id.insert(id, version);
        // An entry keeps the first subject and version that it was registered under.
        entry.subject.get_or_insert_with(|| subject.to_owned());
        entry.version.get_or_insert(version);
        Some(())
    }

    pub(super) fn schemas(&self) -> &[SchemaJson] {
        &self.schemas
    }

    /// The subject, number and id of every version.
    pub(super) fn versions(&self) -> impl Iterator<Item = (&str, i32, i32)> {
        self.subjects.iter().flat_map(|(subject, versions)| {
            (1..)
                .zip(&versions.ids)
                .map(|(version, &id)| (subject.as_str(), version, id))
        })
    }
}

impl Catalog for Tables {
    fn schema(&self, id: i32) -> Result<Option<SchemaJson>> {
        Ok(index_of(id)
            .and_then(|index| self.schemas.get(index))
            .cloned())
    }

    fn id_of(&self, guid: Guid) -> Result<Option<i32>> {
        Ok(self.ids.get(&guid).copied())
    }

    fn id_at(&self, subject: &str, version: i32) -> Result<Option<i32>> {
        let versions = self.subjects.get(subject);
        Ok(versions
            .and_then(|versions| versions.ids.get(index_of(version)?))
            .copied())
    }

    fn version_of(&self, subject: &str, id: i32) -> Result<Option<i32>> {
        Ok(self
            .subjects
            .get(subject)
            .and_then(|versions| versions.by_id.get(&id))
            .copied())
    }

    fn latest_version(&self, subject: &str) -> Result<i32> {
        Ok(self
            .subjects
            .get(subject)
            .map_or(0, |versions| versions.ids.len() as i32))
    }

    fn deleted(&self, subject: &str, version: i32) -> Result<Option<Deleted>> {
        Ok(self.deleted.get(&(subject.to_owned(), version)).copied())
    }

    fn level(&self, subject: Option<&str>) -> Result<Option<CompatibilityLevel>> {
        Ok(self.levels.get(&subject.map(str::to_owned)).copied())
    }

    fn subjects(&self) -> Result<Vec<String>> {
        Ok(self.subjects.keys().cloned().collect())
    }
}

fn index_of(number: i32) -> Option<usize> {
    usize::try_from(number).ok()?.checked_sub(1)
}
