//! Registries that need no server. They compare texts exactly and check no compatibility.

mod catalog;
mod deletion;
mod folder;
mod memory;
mod tables;

use std::fmt::Debug;
use std::sync::{Mutex, MutexGuard, PoisonError};

use converter_core::{Error, Result, async_trait};

use crate::model::json::SchemaJson;
use crate::{
    CompatibilityLevel, DeleteRequest, IdRequest, Registered, Registry, SchemaRequest,
    VersionRequest, WireId,
};
use catalog::Catalog;
use deletion::Deleted;
pub(crate) use folder::in_folder;
pub use memory::in_memory;
pub(crate) use memory::in_scope;
use tables::Tables;

/// Where an embedded registry keeps its catalog and its texts.
trait Store: Debug + Send + Sync {
    /// Looks at the catalog as it is now.
    fn read<T>(&self, look: impl FnOnce(&dyn Catalog) -> Result<T>) -> Result<T>;

    /// Puts a schema under a subject, unless it is there.
    fn add(&self, request: &SchemaRequest<'_>) -> Result<()>;

    /// Marks the versions that `to_delete` gives, and returns them.
    fn delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>>;

    fn set_level(&self, subject: Option<&str>, level: CompatibilityLevel) -> Result<()>;

    /// An entry of the catalog, with its text.
    fn load(&self, entry: SchemaJson) -> Result<Registered>;

    /// Called for an unknown id. It fails if the settings seem to name the wrong registry, so that
    /// records are not skipped as bad data.
    fn check_unknown(&self, _id: WireId) -> Result<()> {
        Ok(())
    }

    fn description(&self) -> String;
}

#[derive(Debug)]
struct Embedded<S>(S);

impl<S: Store> Embedded<S> {
    fn find(
        &self,
        search: impl FnOnce(&dyn Catalog) -> Result<Option<SchemaJson>>,
    ) -> Result<Option<Registered>> {
        self.0
            .read(search)?
            .map(|entry| self.0.load(entry))
            .transpose()
    }
}

#[async_trait]
impl<S: Store> Registry for Embedded<S> {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        // A schema whose version was deleted gets a new one.
        let request = &SchemaRequest::new(request.subject, request.schema);
        // A known schema needs no writing, so a folder may be read-only.
        if let Some(known) = self.look_up(request).await? {
            return Ok(known);
        }
        self.0.add(request)?;
        let added = self.look_up(request).await?;
        added.ok_or_else(|| Error::io(format!("{} did not keep the schema", self.description())))
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        self.find(|catalog| catalog.look_up(request))
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        match self.find(|catalog| catalog.by_id(request))? {
            None => self.0.check_unknown(request.id).map(|()| None),
            found => Ok(found),
        }
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>> {
        self.find(|catalog| catalog.by_version(request))
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        self.0.read(|catalog| catalog.live_subjects())
    }

    async fn versions(&self, subject: &str) -> Result<Vec<i32>> {
        self.0.read(|catalog| catalog.live_versions(subject))
    }

    async fn delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        self.0.delete(request)
    }

    async fn compatibility_level(&self, subject: Option<&str>) -> Result<CompatibilityLevel> {
        self.0.read(|catalog| {
            let level = catalog.level(subject)?.or(catalog.level(None)?);
            Ok(level.unwrap_or(CompatibilityLevel::None))
        })
    }

    async fn set_compatibility_level(
        &self,
        subject: Option<&str>,
        level: CompatibilityLevel,
    ) -> Result<()> {
        if level != CompatibilityLevel::None {
            let registry = self.description();
            tracing::warn!("{registry} keeps the level {level}, but checks no schema by it");
        }
        self.0.set_level(subject, level)
    }

    fn description(&self) -> String {
        self.0.description()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
