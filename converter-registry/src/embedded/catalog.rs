//! Which schemas an embedded registry holds, and under which subjects.

use converter_core::text::Quoted;
use converter_core::{Error, Result};
use hmac_sha256::Hash as Sha256;

use super::Deleted;
use crate::model::json::SchemaJson;
use crate::{
    CompatibilityLevel, Guid, IdRequest, SchemaRequest, SchemaText, Version, VersionRequest, WireId,
};

/// The look-ups from which every request is answered. None but `subjects` visits all schemas.
pub(super) trait Catalog {
    /// A schema, with the first subject that it was registered under.
    fn schema(&self, id: i32) -> Result<Option<SchemaJson>>;

    fn id_of(&self, guid: Guid) -> Result<Option<i32>>;

    fn id_at(&self, subject: &str, version: i32) -> Result<Option<i32>>;

    fn version_of(&self, subject: &str, id: i32) -> Result<Option<i32>>;

    /// Versions count from 1 without a gap, so this is 0 for an unknown subject.
    fn latest_version(&self, subject: &str) -> Result<i32>;

    fn deleted(&self, subject: &str, version: i32) -> Result<Option<Deleted>>;

    /// The level that was set for a subject, or for all.
    fn level(&self, subject: Option<&str>) -> Result<Option<CompatibilityLevel>>;

    /// All subjects, deleted ones too, sorted by name.
    fn subjects(&self) -> Result<Vec<String>>;
}

impl dyn Catalog + '_ {
    pub(super) fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<SchemaJson>> {
        let id = self.id_of(guid_of(request.schema))?;
        let found = id.map_or(Ok(None), |id| self.under(request.subject, id))?;
        self.unless_deleted(found, request.include_deleted)
    }

    pub(super) fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<SchemaJson>> {
        let id = match request.id {
            WireId::Id(id) => Some(id),
            WireId::Guid(guid) => self.id_of(guid)?,
            WireId::Custom(_) => None,
        };
        let Some(id) = id else { return Ok(None) };
        let Some(mut entry) = self.schema(id)? else {
            return Ok(None);
        };
        // As a server does, name the subject that was asked about if it holds the id. The entry's
        // own is checked too, since its writer may have been killed before it added the version.
        let first = entry.subject.take();
        entry.version = None;
        let mut may_be_gone = false;
        for subject in request.subject.into_iter().chain(first.as_deref()) {
            let Some(version) = self.version_of(subject, id)? else {
                continue;
            };
            if self.deleted(subject, version)? != Some(Deleted::Permanently) {
                return Ok(Some(entry.at(subject, version)));
            }
            may_be_gone = true;
        }
        Ok((!may_be_gone || self.is_held(id)?).then_some(entry))
    }

    pub(super) fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<SchemaJson>> {
        let subject = request.subject;
        let properties = match request.version {
            Version::Number(number) => return self.at(subject, *number),
            Version::Latest => &[][..],
            Version::LatestWith(properties) => properties,
        };
        let fits = |entry: &SchemaJson| {
            properties
                .iter()
                .all(|(name, value)| entry.contract.property(name) == Some(value))
        };
        let versions = (1..=self.latest_version(subject)?).rev();
        // As with a server, metadata also finds a version that was deleted softly.
        let mut found = versions.map(|version| {
            let entry = self.at(subject, version)?.filter(fits);
            self.unless_deleted(entry, !properties.is_empty())
        });
        found.find_map(Result::transpose).transpose()
    }

    /// A schema as the next version of a subject that lacks it, with neither its text nor an id.
    pub(super) fn next_version(&self, request: &SchemaRequest<'_>) -> Result<SchemaJson> {
        for reference in &request.schema.references {
            if self.at(&reference.subject, reference.version)?.is_none() {
                let version = Version::Number(reference.version);
                let [name, subject] = [&reference.name, &reference.subject].map(|it| Quoted(it));
                let problem =
                    format!("the reference {name} is to a missing {version} of {subject}");
                return Err(Error::data(problem));
            }
        }
        let mut entry = SchemaJson::of(request.schema);
        (entry.schema, entry.guid) = (None, Some(guid_of(request.schema).to_string()));
        Ok(entry.at(request.subject, self.latest_version(request.subject)? + 1))
    }

    fn unless_deleted(
        &self,
        found: Option<SchemaJson>,
        include_deleted: bool,
    ) -> Result<Option<SchemaJson>> {
        let place = (found.as_ref()).and_then(|it| it.subject.as_deref().zip(it.version));
        let deleted = place.map_or(Ok(None), |(subject, it)| self.deleted(subject, it))?;
        Ok(found.filter(|_| include_deleted || deleted.is_none()))
    }

    fn under(&self, subject: &str, id: i32) -> Result<Option<SchemaJson>> {
        self.version_of(subject, id)?
            .map_or(Ok(None), |version| self.at(subject, version))
    }

    fn at(&self, subject: &str, version: i32) -> Result<Option<SchemaJson>> {
        let Some(id) = self.id_at(subject, version)? else {
            return Ok(None);
        };
        if self.deleted(subject, version)? == Some(Deleted::Permanently) {
            return Ok(None);
        }
        Ok(self.schema(id)?.map(|entry| entry.at(subject, version)))
    }
}

/// A hash of all that tells one schema from another. Folders hold it, so it must never change.
pub(super) fn guid_of(schema: &SchemaText) -> Guid {
    let mut hash = Sha256::new();
    let mut add = |part: &str| {
        // The length keeps two different lists of parts from hashing alike.
        hash.update((part.len() as u64).to_be_bytes());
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
    let hash = hash.finalize();
    Guid::from_bytes(std::array::from_fn(|index| hash[index]))
}
