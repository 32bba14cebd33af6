//! A cache that makes one request for each key, however many callers wait for the answer.

use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_lock::OnceCell;
use converter_core::cache::entries_for;
use quick_cache::unsync::Cache;

type Cell<V> = Arc<OnceCell<Expiring<V>>>;

/// A bounded cache of answers, including those that are still on their way.
pub(crate) struct AnswerCache<K, V> {
    /// Each answer with the entries that it counts as.
    cells: Mutex<Cache<K, (Cell<V>, usize), ByEntries>>,
    capacity: usize,
    /// The bytes of the schemas in a request and in its answer.
    size: fn(&K, &V) -> usize,
}

#[derive(Clone)]
struct ByEntries;

/// A value, and the moment from which it must not be used.
pub(crate) struct Expiring<V> {
    pub(crate) value: V,
    pub(crate) expiry: Expiry,
}

/// When a value expires. An earlier expiry compares as less, so `min` gives the earlier of two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Expiry {
    At(Instant),
    Never,
}

/// How long an answer that can change is used.
///
/// Time is cut into periods, and an answer ends with the period in which it was asked for. So a
/// plan that is made from a remembered answer ends together with that answer.
#[derive(Clone, Copy)]
pub(crate) struct Lifetime {
    start: Instant,
    period: Option<Duration>,
}

impl<K: Clone + Eq + Hash, V: Clone> AnswerCache<K, V> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self::with_sizes(capacity, |_, _| 0)
    }

    /// A cache in which a large schema counts as several entries.
    pub(crate) fn with_sizes(capacity: usize, size: fn(&K, &V) -> usize) -> Self {
        let cells = Cache::with_weighter(capacity.max(1) as u64, ByEntries);
        Self {
            cells: Mutex::new(cells),
            capacity,
            size,
        }
    }

    /// The remembered answer, or that of a caller who is asking now, or else that of `ask`.
    ///
    /// Those who wait for an answer all get it, even if it has expired when it arrives.
    pub(crate) async fn get(&self, key: K, ask: impl Future<Output = Expiring<V>>) -> V {
        // If the caller that asks is cancelled, one that waits runs its own `ask`.
        let cell = self.cell(&key);
        let ask = async {
            let answer = ask.await;
            self.weigh(key, &cell, &answer.value);
            answer
        };
        cell.get_or_init(|| ask).await.value.clone()
    }

    fn cell(&self, key: &K) -> Cell<V> {
        let mut cells = self.cells.lock().unwrap_or_else(PoisonError::into_inner);
        match cells.get(key) {
            Some((cell, _)) if cell.get().is_none_or(Expiring::is_fresh) => Arc::clone(cell),
            _ => {
                let cell = Arc::default();
                cells.insert(key.clone(), (Arc::clone(&cell), 1));
                cell
            }
        }
    }

    /// An answer counts as one entry until it arrives, and its size is known.
    fn weigh(&self, key: K, cell: &Cell<V>, answer: &V) {
        let entries = entries_for((self.size)(&key, answer), self.capacity);
        let mut cells = self.cells.lock().unwrap_or_else(PoisonError::into_inner);
        // Meanwhile the cell may have fallen out, and a later request may have taken its place.
        let is_kept = |(kept, _): &(Cell<V>, usize)| Arc::ptr_eq(kept, cell);
        if entries > 1 && cells.peek(&key).is_some_and(is_kept) {
            // Only the insertion of a new key is sure to evict others until the cache fits.
            cells.remove(&key);
            cells.insert(key, (Arc::clone(cell), entries));
        }
    }
}

impl<K, V> quick_cache::Weighter<K, (V, usize)> for ByEntries {
    fn weight(&self, _: &K, (_, entries): &(V, usize)) -> u64 {
        *entries as u64
    }
}

impl<V> Expiring<V> {
    #[inline]
    pub(crate) fn is_fresh(&self) -> bool {
        match self.expiry {
            Expiry::At(moment) => Instant::now() < moment,
            Expiry::Never => true,
        }
    }
}

impl Expiry {
    pub(crate) fn after(duration: Duration) -> Self {
        Instant::now()
            .checked_add(duration)
            .map_or(Self::Never, Self::At)
    }
}

impl Lifetime {
    /// From a setting as Java has it: a number of seconds, or a negative number for no expiry.
    pub(crate) fn from_seconds(seconds: Option<i64>) -> Self {
        let seconds = seconds.and_then(|seconds| u64::try_from(seconds).ok());
        Self {
            start: Instant::now(),
            period: seconds.map(Duration::from_secs),
        }
    }

    /// The end of an answer that is asked for now.
    pub(crate) fn expiry(self) -> Expiry {
        let Some(period) = self.period else {
            return Expiry::Never;
        };
        // A period of 0 ends at `start`, so the answer has always expired.
        let past = self
            .start
            .elapsed()
            .as_secs()
            .checked_div(period.as_secs())
            .unwrap_or(0);
        let end = Duration::from_secs(period.as_secs().saturating_mul(past + 1));
        self.start
            .checked_add(end)
            .map_or(Expiry::Never, Expiry::At)
    }
}
