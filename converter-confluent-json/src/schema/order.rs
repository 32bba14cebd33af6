//! The order in which Java's hash tables hold names. A registry counts it as part of a schema.

/// The fewest buckets that a table starts with.
const DEFAULT_BUCKETS: usize = 16;

/// Sorts the members of an object, or an enum's symbols, of which one may be null.
pub(crate) fn sort_as_members<T>(items: &mut [T], name: impl Fn(&T) -> Option<&str>) {
    sort_into(buckets_for(items.len()).max(DEFAULT_BUCKETS), items, name);
}

/// Sorts `connect.parameters`, which pass through a second table of just the size that they need.
pub(crate) fn sort_as_parameters<T>(parameters: &mut [(&str, T)]) {
    sort_as_members(parameters, |(name, _)| Some(name));
    sort_into(buckets_for(parameters.len()), parameters, |(name, _)| {
        Some(name)
    });
}

fn sort_into<T>(buckets: usize, items: &mut [T], name: impl Fn(&T) -> Option<&str>) {
    // The sort is stable, as names in one bucket keep the order in which they were added.
    items.sort_by_cached_key(|item| name(item).map_or(0, hash) as usize % buckets);
}

/// A table is at most three quarters full.
fn buckets_for(names: usize) -> usize {
    (names * 4).div_ceil(3).next_power_of_two()
}

fn hash(name: &str) -> u32 {
    // This is Java's `String.hashCode`, with the high half mixed in as `HashMap` does.
    let units = name.encode_utf16().map(u32::from);
    let hash = units.fold(0_u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit));
    hash ^ hash >> 16
}
