use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use super::Value;
use crate::buffer::first_word;

/// Up to this many keys, repeats are found without a hash table.
const FEW_KEYS: usize = 64;

/// A map that keeps the order of its entries, and compares without it.
///
/// Of entries with one key, the first gives the place and the last the value.
///
/// ```
/// use converter_core::{Map, Value};
///
/// let map: Map = [("b", 1), ("a", 2), ("b", 3)].into_iter().collect();
/// assert_eq!(map.iter().next(), Some((&Value::from("b"), &Value::from(3))));
/// assert_eq!(map, [("a", 2), ("b", 3)].into_iter().collect());
/// ```
#[derive(Clone, Default)]
pub struct Map(Vec<(Value, Value)>);

impl Map {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entries, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Value, &Value)> + Clone {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// The entries, in order, with values that can be changed.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (&Value, &mut Value)> {
        self.0.iter_mut().map(|(key, value)| (&*key, value))
    }

    /// The value of a string key. Like every look-up here, it searches the entries in turn.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|index| &self.0[index].1)
    }

    /// The value of a string key, to be changed.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).map(|index| &mut self.0[index].1)
    }

    /// Removes a string key, and keeps the order of the rest.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.position(key).map(|index| self.0.remove(index).1)
    }

    /// Sets a key's value, and gives the one that it had. For many entries, collect them instead.
    pub fn insert(&mut self, key: impl Into<Value>, value: impl Into<Value>) -> Option<Value> {
        let (key, value) = (key.into(), value.into());
        match self.0.iter_mut().find(|(known, _)| *known == key) {
            Some((_, place)) => Some(std::mem::replace(place, value)),
            None => {
                self.0.push((key, value));
                None
            }
        }
    }

    /// See `Value::release`.
    #[inline]
    pub(super) fn release(&mut self) {
        for (key, value) in &mut self.0 {
            key.release();
            value.release();
        }
        // The entries own nothing any more, so forgetting them leaks nothing and frees only the
        // vector.
        std::mem::take(&mut self.0)
            .into_iter()
            .for_each(std::mem::forget);
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.0
            .iter()
            .position(|(known, _)| matches!(known, Value::String(text) if text == key))
    }
}

/// Keeps the vector, unless a key repeats.
impl From<Vec<(Value, Value)>> for Map {
    fn from(mut entries: Vec<(Value, Value)>) -> Self {
        if has_distinct_keys(&entries) {
            return Self(entries);
        }
        let mut places = foldhash::HashMap::default();
        let firsts: Vec<usize> = (0..)
            .zip(&entries)
            .map(|(index, (key, _))| *places.entry(key).or_insert(index))
            .collect();
        // Each value moves to the first entry with its key, in order, so the last one wins.
        for (index, &first) in firsts.iter().enumerate() {
            entries[first].1 = entries[index].1.take();
        }
        let mut is_first = (0..).zip(firsts).map(|(index, first)| index == first);
        entries.retain(|_| is_first.next() == Some(true));
        Self(entries)
    }
}

fn has_distinct_keys(entries: &[(Value, Value)]) -> bool {
    if entries.len() <= FEW_KEYS {
        // Ten bits of a fingerprint rule out most repeats at once, and all of it nearly every other.
        let (mut seen, mut fingerprints) = ([0_u64; 16], [0; FEW_KEYS]);
        return entries.iter().enumerate().all(|(index, (key, _))| {
            let own = fingerprint(key);
            // The top four bits choose one of the 16 words, and the next six a bit in it.
            let (word, bit) = (&mut seen[usize::from(own >> 12)], 1 << (own >> 6 & 63));
            let is_new = *word & bit == 0;
            *word |= bit;
            fingerprints[index] = own;
            is_new
                || !fingerprints[..index].contains(&own)
                || entries[..index].iter().all(|(earlier, _)| earlier != key)
        });
    }
    let mut keys = foldhash::HashSet::with_capacity_and_hasher(entries.len(), Default::default());
    entries.iter().all(|(key, _)| keys.insert(key))
}

/// Bits that equal keys share.
#[inline]
fn fingerprint(key: &Value) -> u16 {
    let bits = match key {
        Value::String(text) => {
            let bytes = text.as_bytes();
            let last = bytes
                .last_chunk()
                .map_or(0, |last| u64::from_be_bytes(*last));
            first_word(bytes).wrapping_add(last) ^ bytes.len() as u64
        }
        Value::Int32(integer) => *integer as u64,
        Value::Int64(integer) => *integer as u64,
        // Keys of other types all collide, and are then compared in full.
        _ => 0,
    };
    // Multiplying by 2^64 over the golden ratio mixes all the bits into the high ones.
    (bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()));
        entries.collect::<Vec<(Value, Value)>>().into()
    }
}

impl IntoIterator for Map {
    type Item = (Value, Value);
    type IntoIter = std::vec::IntoIter<(Value, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        if self.len() != other.len() {
            return false;
        }
        // Each value is compared once: a second try would double the work at every level.
        let theirs: foldhash::HashMap<_, _> = other.iter().collect();
        self.iter()
            .all(|(key, value)| theirs.get(key) == Some(&value))
    }
}

impl Eq for Map {}

impl Hash for Map {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let hasher = foldhash::fast::FixedState::default();
        let hashes = self.iter().map(|entry| hasher.hash_one(entry));
        // A sum does not depend on the order of the entries, and neither does equality.
        state.write_u64(hashes.fold(0, u64::wrapping_add));
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
