//! Registries that need no server. They compare texts exactly and check no compatibility.

mod catalog;
mod folder;
mod memory;

use std::fmt::Debug;

use converter_core::{Result, async_trait};

use crate::answer::SchemaJson;
use crate::{IdRequest, Registered, Registry, SchemaRequest, VersionRequest};
use catalog::{Catalog, Place};
pub(crate) use folder::in_folder;
pub use memory::in_memory;
pub(crate) use memory::in_scope;

/// Where an embedded registry keeps its catalog and its texts.
trait Store: Debug + Send + Sync {
    /// Looks at the catalog as it is now.
    fn read<T>(&self, look: impl FnOnce(&Catalog) -> T) -> Result<T>;

    /// Calls [`Catalog::add`] and keeps the text, as one step.
    fn add(&self, request: &SchemaRequest<'_>) -> Result<Place>;

    /// The text of an entry of the catalog.
    fn text(&self, entry: &SchemaJson) -> Result<String>;

    fn description(&self) -> String;
}

#[derive(Debug)]
struct Embedded<S>(S);

impl<S: Store> Embedded<S> {
    fn find(&self, search: impl FnOnce(&Catalog) -> Option<Place>) -> Result<Option<Registered>> {
        self.0.read(search)?.map(|place| self.load(place)).transpose()
    }

    fn load(&self, Place { mut entry, subject, version }: Place) -> Result<Registered> {
        entry.schema = Some(self.0.text(&entry)?);
        Ok(Registered {
            subject: Some(subject),
            version: Some(version),
            ..entry.into_registered()?
        })
    }
}

#[async_trait]
impl<S: Store> Registry for Embedded<S> {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        // A known schema needs no writing, so a folder may be read-only.
        match self.look_up(request).await? {
            Some(known) => Ok(known),
            None => self.load(self.0.add(request)?),
        }
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        self.find(|catalog| catalog.look_up(request))
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        self.find(|catalog| catalog.by_id(request))
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>> {
        self.find(|catalog| catalog.by_version(request))
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        self.0.read(Catalog::subjects)
    }

    fn description(&self) -> String {
        self.0.description()
    }
}
