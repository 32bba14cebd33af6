//! Which versions of an embedded registry are deleted, and which may be.

use converter_core::text::Quoted;
use converter_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Catalog;
use crate::DeleteRequest;

/// How a version was deleted. Its number stays taken either way, so that versions have no gaps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Deleted {
    Softly,
    Permanently,
}

impl Deleted {
    pub(super) fn by(request: &DeleteRequest<'_>) -> Self {
        match request.is_permanent {
            true => Self::Permanently,
            false => Self::Softly,
        }
    }
}

impl dyn Catalog + '_ {
    pub(super) fn live_versions(&self, subject: &str) -> Result<Vec<i32>> {
        self.versions_short_of(subject, Deleted::Softly)
    }

    pub(super) fn live_subjects(&self) -> Result<Vec<String>> {
        let mut live = Vec::new();
        for subject in self.subjects()? {
            // The latest version is nearly always live, so this reads one for each subject.
            for version in (1..=self.latest_version(&subject)?).rev() {
                if self.deleted(&subject, version)?.is_none() {
                    live.push(subject);
                    break;
                }
            }
        }
        Ok(live)
    }

    /// The versions that a request changes. It is an error if another version refers to one.
    pub(super) fn to_delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        let (subject, how) = (request.subject, Deleted::by(request));
        let mut versions = self.versions_short_of(subject, how)?;
        versions.retain(|&version| request.version.is_none_or(|wanted| wanted == version));
        // A version that was deleted softly can still be read, and so needs its references.
        for (holder, number, id) in self.all_short_of(how)? {
            let goes_too = holder == subject && versions.contains(&number);
            let Some(entry) = self.schema(id)?.filter(|_| !goes_too) else {
                continue;
            };
            if let Some(version) = versions.iter().find(|&&it| entry.refers_to(subject, it)) {
                let [holder, subject] = [&*holder, subject].map(Quoted);
                return Err(Error::data(format!(
                    "version {number} of {holder} refers to version {version} of {subject}"
                ))
                .with_help("delete that one first"));
            }
        }
        Ok(versions)
    }

    /// Whether any version holds a schema, unless it is deleted for good. This visits all of them.
    pub(super) fn is_held(&self, id: i32) -> Result<bool> {
        let versions = self.all_short_of(Deleted::Permanently)?;
        Ok(versions.iter().any(|&(.., held)| held == id))
    }

    fn versions_short_of(&self, subject: &str, limit: Deleted) -> Result<Vec<i32>> {
        let mut versions = Vec::new();
        for version in 1..=self.latest_version(subject)? {
            if self.deleted(subject, version)? < Some(limit) {
                versions.push(version);
            }
        }
        Ok(versions)
    }

    /// The subject, number and id of each version that is not deleted as far as `limit`.
    fn all_short_of(&self, limit: Deleted) -> Result<Vec<(String, i32, i32)>> {
        let mut all = Vec::new();
        for subject in self.subjects()? {
            for version in self.versions_short_of(&subject, limit)? {
                let id = self.id_at(&subject, version)?;
                all.extend(id.map(|id| (subject.clone(), version, id)));
            }
        }
        Ok(all)
    }
}
