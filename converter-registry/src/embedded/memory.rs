//! The registry behind `mock://SCOPE`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use converter_core::Result;

use super::{Catalog, Embedded, Place, Store};
use crate::answer::SchemaJson;
use crate::{Registry, SchemaRequest};

/// A new and empty registry in memory, for tests and for a converter's `with_registry`.
///
/// It takes any text for a schema, compares texts exactly and checks no compatibility. Settings
/// reach such a registry by the URL `mock://SCOPE`, which names the same one throughout a process.
pub fn in_memory() -> Arc<dyn Registry> {
    Arc::new(Embedded(Memory::default()))
}

pub(crate) fn in_scope(scope: &str) -> Arc<dyn Registry> {
    static SCOPES: Mutex<BTreeMap<String, Arc<dyn Registry>>> = Mutex::new(BTreeMap::new());
    Arc::clone(lock(&SCOPES).entry(scope.to_owned()).or_insert_with(in_memory))
}

#[derive(Default)]
struct Memory(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    catalog: Catalog,
    texts_by_id: BTreeMap<Option<i32>, String>,
}

impl Store for Memory {
    fn read<T>(&self, look: impl FnOnce(&Catalog) -> T) -> Result<T> {
        Ok(look(&lock(&self.0).catalog))
    }

    fn add(&self, request: &SchemaRequest<'_>) -> Result<Place> {
        let mut contents = lock(&self.0);
        let place = contents.catalog.add(request)?;
        contents.texts_by_id.insert(place.entry.id, request.schema.text.clone());
        Ok(place)
    }

    fn text(&self, entry: &SchemaJson) -> Result<String> {
        Ok(lock(&self.0).texts_by_id[&entry.id].clone())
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
