//! Bounded caches in which a hit takes no lock and writes no memory that threads share.
//!
//! Each thread keeps its own table of handles in front of one shared cache. A converter or a
//! transform works out what it needs of a schema once, and keeps that in a [`SchemaCache`]:
//!
//! ```
//! use converter_core::cache::SchemaCache;
//! use converter_core::SchemaBuilder;
//!
//! let schema = SchemaBuilder::structure()
//!     .field("id", SchemaBuilder::int64())
//!     .field("email", SchemaBuilder::string())
//!     .build()?;
//! let positions = SchemaCache::new(1000);
//! let find = || Ok(schema.field("email").map(|field| field.index()));
//!
//! assert_eq!(*positions.get_or_make(&schema, "", find)?, Some(1));
//! assert_eq!(positions.get(&schema, "").as_deref(), Some(&Some(1)));
//! # Ok::<(), converter_core::Error>(())
//! ```

use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use foldhash::fast::RandomState;
/// Lets a key be looked up by a borrowed form that `Borrow` cannot give, such as a pair.
#[doc(no_inline)]
pub use hashbrown::Equivalent;
use hashbrown::HashMap;
use thread_local::ThreadLocal;

use crate::{Result, Schema, Text};

/// A value whose schema has more text than this counts as several entries.
const BYTES_PER_ENTRY: usize = 16 << 10;
/// However large its values are, a cache has room for this many, so that a few never evict each other.
const FEWEST_VALUES: usize = 8;
/// A thread's table has this part of the shared cache's room for large values.
const THREAD_SHARE: usize = 8;

type Shared<K, V> = quick_cache::sync::Cache<K, Arc<V>, Weigher<K, V>, RandomState>;

/// Says how many entries a value counts as.
struct Weigher<K, V> {
    /// About the bytes of the schema's text that a value was made from.
    size: fn(&K, &V) -> usize,
    /// The same of a further schema that it was made from.
    further_size: fn(&V) -> usize,
    capacity: usize,
}

/// A handle on a cached value. Its reference count is local to the thread that looked it up.
pub struct Cached<V>(Arc<OwnCacheLine<Arc<V>>>);

// Without the padding, two threads' counters could share a cache line, and contend as if they were
// one.
#[repr(align(64))]
struct OwnCacheLine<T>(T);

/// A bounded cache with any type of key. Look a value up with a borrowed form of its key.
pub struct Cache<K: Send, V: Send + Sync> {
    local: Local<K, V>,
    shared: Shared<K, V>,
}

/// A bounded cache whose key is a schema's content and a scope, such as the topic. Use the scope
/// `""` for values that depend on the schema alone.
///
/// A thread finds a schema that it has seen before by its address, without comparing contents.
pub struct SchemaCache<V: Send + Sync> {
    local: Local<ByAddress, V>,
    shared: Shared<(Schema, Text), V>,
}

/// A schema that is cloned into every record, with a reference count for each thread.
pub struct SharedSchema {
    schema: Schema,
    handles: ThreadLocal<Schema>,
}

impl<K: Clone + Eq + Hash + Send, V: Send + Sync> Cache<K, V> {
    /// A cache of about `capacity` values.
    pub fn new(capacity: usize) -> Self {
        Self::with_sizes(capacity, |_, _| 0)
    }

    /// A cache in which a value counts as one entry for each 16 KiB that `size` gives for it, so
    /// that large schemas cannot fill the memory. `size` is that of the text it was made from.
    pub fn with_sizes(capacity: usize, size: fn(&K, &V) -> usize) -> Self {
        let weigher = Weigher {
            size,
            further_size: |_| 0,
            capacity,
        };
        Self {
            local: Local::new(weigher.clone()),
            shared: shared(weigher),
        }
    }

    /// The value for a key, if it is in this thread's own table.
    #[inline]
    pub fn get<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<Cached<V>> {
        self.local.get(key)
    }

    /// To be called when [`get`](Self::get) misses: the value that another thread has stored.
    pub fn get_shared(&self, key: &K) -> Option<Cached<V>> {
        self.shared
            .get(key)
            .map(|value| self.local.insert(key.clone(), value))
    }

    /// Stores a value, in place of any other. Other threads keep their old one until they ask
    /// [`get_shared`](Self::get_shared), so a value that expires must carry its own deadline.
    pub fn insert(&self, key: K, value: V) -> Cached<V> {
        let value = Arc::new(value);
        self.shared.insert(key.clone(), Arc::clone(&value));
        self.local.insert(key, value)
    }

    /// To be called when [`get`](Self::get) misses. Of threads that miss together, one runs `make`.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Cached<V>> {
        let value = self
            .shared
            .get_or_insert_with(&key, || make().map(Arc::new))?;
        Ok(self.local.insert(key, value))
    }
}

impl<V: Send + Sync> SchemaCache<V> {
    /// A cache of about `capacity` values, or fewer if their schemas are large.
    pub fn new(capacity: usize) -> Self {
        Self::with_sizes(capacity, |_| 0)
    }

    /// A cache of values that are made from a further schema too, whose bytes `size` gives.
    pub fn with_sizes(capacity: usize, size: fn(&V) -> usize) -> Self {
        Self {
            local: Local::new(Weigher {
                size: |key, _| key.0.as_ref().written_size(),
                further_size: size,
                capacity,
            }),
            shared: shared(Weigher {
                size: |key, _| key.0.as_ref().written_size(),
                further_size: size,
                capacity,
            }),
        }
    }

    /// The value for this instance of the schema, if it is in this thread's own table.
    #[inline]
    pub fn get(&self, schema: &Schema, scope: &str) -> Option<Cached<V>> {
        self.local.get(&Address(schema.as_ref().node_id(), scope))
    }

    /// To be called when [`get`](Self::get) misses: the value stored for any equal schema.
    pub fn get_shared(&self, schema: &Schema, scope: &str) -> Option<Cached<V>> {
        let value = self.shared.get(&(schema.clone(), scope.into()))?;
        Some(self.remember(schema, scope, value))
    }

    /// As [`Cache::insert`].
    pub fn insert(&self, schema: &Schema, scope: &str, value: V) -> Cached<V> {
        let value = Arc::new(value);
        self.shared
            .insert((schema.clone(), scope.into()), Arc::clone(&value));
        self.remember(schema, scope, value)
    }

    /// The value for this schema or an equal one, or else what `make` gives, which is then stored.
    ///
    /// Of threads that miss together, one runs `make`. Its error is returned and not stored.
    #[inline]
    pub fn get_or_make(
        &self,
        schema: &Schema,
        scope: &str,
        make: impl FnOnce() -> Result<V>,
    ) -> Result<Cached<V>> {
        if let Some(known) = self.get(schema, scope) {
            return Ok(known);
        }
        let key = (schema.clone(), scope.into());
        let value = self
            .shared
            .get_or_insert_with(&key, || make().map(Arc::new))?;
        Ok(self.remember(schema, scope, value))
    }

    fn remember(&self, schema: &Schema, scope: &str, value: Arc<V>) -> Cached<V> {
        self.local
            .insert(ByAddress(schema.clone(), scope.into()), value)
    }
}

impl SharedSchema {
    /// Shares `schema`.
    pub fn new(schema: Schema) -> Self {
        Self {
            schema,
            handles: ThreadLocal::new(),
        }
    }

    /// A clone of the schema, to be put into a record.
    #[inline]
    pub fn get(&self) -> Schema {
        self.handles
            // `to_schema` makes a new handle on the same nodes, with a count of its own.
            .get_or(|| self.schema.as_ref().to_schema())
            .clone()
    }

    /// Borrows the schema.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }
}

/// How many entries a value counts as in a cache of `capacity`, if its schema has `size` bytes.
#[doc(hidden)]
pub fn entries_for(size: usize, capacity: usize) -> usize {
    let entries = size.div_ceil(BYTES_PER_ENTRY);
    entries.min(capacity / FEWEST_VALUES).max(1)
}

impl<K, V> Weigher<K, V> {
    fn entries(&self, key: &K, value: &V) -> usize {
        let size = (self.size)(key, value).saturating_add((self.further_size)(value));
        entries_for(size, self.capacity)
    }
}

impl<K, V> Clone for Weigher<K, V> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<K, V> quick_cache::Weighter<K, Arc<V>> for Weigher<K, V> {
    fn weight(&self, key: &K, value: &Arc<V>) -> u64 {
        self.entries(key, value) as u64
    }
}

fn shared<K: Eq + Hash, V>(weigher: Weigher<K, V>) -> Shared<K, V> {
    let capacity = weigher.capacity;
    // The estimate only sizes the first allocation, which a huge setting must not inflate.
    let (estimate, capacity) = (capacity.clamp(1, 32), capacity.max(1) as u64);
    Shared::with(
        estimate,
        capacity,
        weigher,
        RandomState::default(),
        Default::default(),
    )
}

struct Local<K: Send, V: Send + Sync> {
    tables: ThreadLocal<OwnCacheLine<Table<K, V>>>,
    weigher: Weigher<K, V>,
}

/// The values, and how many entries they count as.
type Table<K, V> = RefCell<(HashMap<K, Cached<V>, RandomState>, usize)>;

impl<K: Eq + Hash + Send, V: Send + Sync> Local<K, V> {
    fn new(weigher: Weigher<K, V>) -> Self {
        Self {
            tables: ThreadLocal::new(),
            weigher,
        }
    }

    #[inline]
    fn get<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<Cached<V>> {
        // The borrow ends before the caller sees the value, so `make` may use this cache again.
        self.tables.get()?.0.borrow().0.get(key).cloned()
    }

    /// A full table is emptied. The values in most use can be had again from the shared cache.
    fn insert(&self, key: K, value: Arc<V>) -> Cached<V> {
        // The outer `Arc` is this thread's own, so a hit never touches the shared value's count.
        let cached = Cached(Arc::new(OwnCacheLine(value)));
        let mut table = self
            .tables
            .get_or(|| OwnCacheLine(RefCell::default()))
            .0
            .borrow_mut();
        let (values, entries) = &mut *table;
        // A key that is stored again is not counted twice, and takes the place of its equal.
        if let Some(replaced) = values.remove(&key) {
            *entries = entries.saturating_sub(self.weigher.entries(&key, &replaced));
        }
        let added = self.weigher.entries(&key, &cached);
        // A table keeps its values alive after the shared cache has dropped them, and each thread
        // may meet other schemas. So it has only a share of the room for large ones.
        let capacity = self.weigher.capacity;
        let beyond_one_each = (*entries + added).saturating_sub(values.len() + 1);
        let has_enough_large =
            added > 1 && values.len() >= FEWEST_VALUES && beyond_one_each > capacity / THREAD_SHARE;
        if has_enough_large || *entries + added > capacity {
            values.clear();
            *entries = 0;
        }
        *entries += added;
        values.insert(key, cached.clone());
        cached
    }
}

/// A key that keeps its schema alive, so that no other schema can be allocated at its address.
struct ByAddress(Schema, Text);

#[derive(PartialEq, Hash)]
struct Address<'a>(usize, &'a str);

impl ByAddress {
    #[inline]
    fn address(&self) -> Address<'_> {
        Address(self.0.as_ref().node_id(), &self.1)
    }
}

impl Equivalent<ByAddress> for Address<'_> {
    #[inline]
    fn equivalent(&self, key: &ByAddress) -> bool {
        *self == key.address()
    }
}

impl PartialEq for ByAddress {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for ByAddress {}

impl Hash for ByAddress {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl<V> Clone for Cached<V> {
    #[inline]
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<V> Deref for Cached<V> {
    type Target = V;

    #[inline]
    fn deref(&self) -> &V {
        &self.0.0
    }
}

impl<V: fmt::Debug> fmt::Debug for Cached<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        V::fmt(self, f)
    }
}

impl<K: Send, V: Send + Sync> fmt::Debug for Cache<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache")
            .field("capacity", &self.local.weigher.capacity)
            .finish_non_exhaustive()
    }
}

impl<V: Send + Sync> fmt::Debug for SchemaCache<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SchemaCache")
            .field("capacity", &self.local.weigher.capacity)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for SharedSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.fmt(f)
    }
}
