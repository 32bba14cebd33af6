//! Which schemas an embedded registry holds, and under which subjects.

use std::collections::BTreeMap;

use converter_core::internal::text::Quoted;
use converter_core::{Error, Result};
use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use crate::answer::SchemaJson;
use crate::{Guid, IdRequest, SchemaRequest, SchemaText, Version, VersionRequest, WireId};

/// All but the schemas' texts.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Catalog {
    /// The ids of each subject's versions, from version 1.
    subjects: BTreeMap<String, Vec<i32>>,
    /// In the order of their ids, from 1.
    schemas: Vec<SchemaJson>,
}

/// A schema without its text, under one subject.
pub(super) struct Place {
    pub(super) entry: SchemaJson,
    pub(super) subject: String,
    pub(super) version: i32,
}

impl Catalog {
    pub(super) fn subjects(&self) -> Vec<String> {
        self.subjects.keys().cloned().collect()
    }

    pub(super) fn look_up(&self, request: &SchemaRequest<'_>) -> Option<Place> {
        let id = self.id_of(guid_of(request.schema))?;
        self.latest_where(request.subject, |_, entry| entry.id == Some(id))
    }

    pub(super) fn by_id(&self, request: &IdRequest<'_>) -> Option<Place> {
        let id = match request.id {
            WireId::Id(id) => id,
            WireId::Guid(guid) => self.id_of(guid)?,
        };
        let mut subjects =
            request.subject.into_iter().chain(self.subjects.keys().map(String::as_str));
        subjects.find_map(|subject| self.latest_where(subject, |_, entry| entry.id == Some(id)))
    }

    pub(super) fn by_version(&self, request: &VersionRequest<'_>) -> Option<Place> {
        self.latest_where(request.subject, |version, entry| match request.version {
            Version::Latest => true,
            Version::Number(number) => version == *number,
            Version::LatestWith(properties) => {
                properties.iter().all(|(name, value)| entry.contract.property(name) == Some(value))
            }
        })
    }

    /// Puts a schema under a subject, unless it is there.
    pub(super) fn add(&mut self, request: &SchemaRequest<'_>) -> Result<Place> {
        if let Some(known) = self.look_up(request) {
            return Ok(known);
        }
        for reference in &request.schema.references {
            let version = Version::Number(reference.version);
            if self.by_version(&VersionRequest::new(&reference.subject, &version)).is_none() {
                let [name, subject] = [&reference.name, &reference.subject].map(|it| Quoted(it));
                let problem =
                    format!("the reference {name} is to a missing {version} of {subject}");
                return Err(Error::data(problem));
            }
        }
        let guid = guid_of(request.schema);
        let mut entry = SchemaJson::of(request.schema);
        (entry.schema, entry.guid) = (None, Some(guid.to_string()));
        let known_id = self.id_of(guid);
        let id = known_id.unwrap_or(self.schemas.len() as i32 + 1);
        entry.id = Some(id);
        if known_id.is_none() {
            self.schemas.push(entry.clone());
        }
        let versions = self.subjects.entry(request.subject.to_owned()).or_default();
        versions.push(id);
        Ok(Place { entry, subject: request.subject.to_owned(), version: versions.len() as i32 })
    }

    /// Whether ids count from 1 and every version has a schema, as [`add`](Self::add) leaves it.
    pub(super) fn is_whole(&self) -> bool {
        (1..).zip(&self.schemas).all(|(id, entry)| entry.id == Some(id) && entry.guid.is_some())
            && self.subjects.values().flatten().all(|&id| self.entry(id).is_some())
    }

    fn entry(&self, id: i32) -> Option<&SchemaJson> {
        self.schemas.get(usize::try_from(id).ok()?.checked_sub(1)?)
    }

    fn id_of(&self, guid: Guid) -> Option<i32> {
        let guid = Some(guid.to_string());
        self.schemas.iter().find(|entry| entry.guid == guid)?.id
    }

    fn latest_where(
        &self,
        subject: &str,
        fits: impl Fn(i32, &SchemaJson) -> bool,
    ) -> Option<Place> {
        self.subjects.get(subject)?.iter().enumerate().rev().find_map(|(index, &id)| {
            let (version, entry) = (index as i32 + 1, self.entry(id)?);
            let place = || Place { entry: entry.clone(), subject: subject.to_owned(), version };
            fits(version, entry).then(place)
        })
    }
}

/// A hash of all that tells one schema from another. Folders hold it, so it must never change.
pub(super) fn guid_of(schema: &SchemaText) -> Guid {
    let mut hash = Context::new(&SHA256);
    let mut add = |part: &str| {
        hash.update(&(part.len() as u64).to_be_bytes());
        hash.update(part.as_bytes());
    };
    add(schema.schema_type.as_str());
    add(&schema.text);
    for part in [&schema.contract.metadata, &schema.contract.rule_set] {
        // Another crate may have asked serde_json to keep the order of members.
        let mut sorted = part.clone();
        sorted.sort_all_objects();
        add(&sorted.to_string());
    }
    for reference in &schema.references {
        add(&reference.name);
        add(&reference.subject);
        add(&reference.version.to_string());
    }
    let hash = hash.finish();
    Guid::from_bytes(std::array::from_fn(|index| hash.as_ref()[index]))
}
