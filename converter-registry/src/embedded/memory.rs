//! The registry behind `mock://SCOPE`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use converter_core::Result;

use super::catalog::guid_of;
use super::{Catalog, Deleted, Embedded, Store, Tables, lock};
use crate::model::json::SchemaJson;
use crate::{CompatibilityLevel, DeleteRequest, Registered, Registry, SchemaRequest};

/// A new and empty registry in memory, for tests and for a converter's `with_registry`.
///
/// It takes any text for a schema, compares texts exactly and checks no compatibility. Settings
/// reach such a registry by the URL `mock://SCOPE`, which names the same one throughout a process.
pub fn in_memory() -> Arc<dyn Registry> {
    Arc::new(Embedded(Memory::default()))
}

pub(crate) fn in_scope(scope: &str) -> Arc<dyn Registry> {
    static SCOPES: Mutex<BTreeMap<String, Arc<dyn Registry>>> = Mutex::new(BTreeMap::new());
    Arc::clone(
        lock(&SCOPES)
            .entry(scope.to_owned())
            .or_insert_with(in_memory),
    )
}

#[derive(Default)]
struct Memory(Mutex<Tables>);

impl Store for Memory {
    fn read<T>(&self, look: impl FnOnce(&dyn Catalog) -> Result<T>) -> Result<T> {
        look(&*lock(&self.0))
    }

    fn add(&self, request: &SchemaRequest<'_>) -> Result<()> {
        let mut tables = lock(&self.0);
        let catalog: &dyn Catalog = &*tables;
        if catalog.look_up(request)?.is_none() {
            let mut entry = catalog.next_version(request)?;
            entry.schema = Some(request.schema.text.clone());
            let id = tables.add_schema(guid_of(request.schema), entry);
            tables.add_version(request.subject, id);
        }
        Ok(())
    }

    fn delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        let mut tables = lock(&self.0);
        let versions = <dyn Catalog>::to_delete(&*tables, request)?;
        for &version in &versions {
            let place = (request.subject.to_owned(), version);
            tables.deleted.insert(place, Deleted::by(request));
        }
        Ok(versions)
    }

    fn set_level(&self, subject: Option<&str>, level: CompatibilityLevel) -> Result<()> {
        let subject = subject.map(str::to_owned);
        lock(&self.0).levels.insert(subject, level);
        Ok(())
    }

    fn load(&self, entry: SchemaJson) -> Result<Registered> {
        entry.into_registered()
    }

    fn description(&self) -> String {
        "the registry in memory".to_owned()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}
