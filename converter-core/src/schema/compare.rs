//! Equality and hashing that terminate on recursive schemas.

use std::hash::{Hash, Hasher};

use super::{Schema, SchemaRef};

impl PartialEq for SchemaRef<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // Most comparisons end at the address or at the hash, with no walk.
        self.node_id() == other.node_id()
            || self.measures().hash == other.measures().hash && same_content(*self, *other)
    }
}

/// Each pair of nodes is compared once, so that cycles end and reused schemas cost no more.
fn same_content(left: SchemaRef<'_>, right: SchemaRef<'_>) -> bool {
    let mut compared = foldhash::HashSet::default();
    let mut pending = vec![(left, right)];
    while let Some((left, right)) = pending.pop() {
        if left.node_id() == right.node_id() {
            continue;
        }
        let (ours, theirs) = (&left.node().children.edges, &right.node().children.edges);
        if left.node().labels != right.node().labels || ours.len() != theirs.len() {
            return false;
        }
        // A pair that comes up again counts as equal: any difference is found on its first visit.
        if ours.is_empty() || !compared.insert((left.node_id(), right.node_id())) {
            continue;
        }
        for (ours, theirs) in ours.iter().zip(theirs) {
            if ours.name != theirs.name {
                return false;
            }
            pending.push((left.follow(ours), right.follow(theirs)));
        }
    }
    true
}

impl Eq for SchemaRef<'_> {}

impl Hash for SchemaRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.measures().hash);
    }
}

impl PartialEq for Schema {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_ref() == other.as_ref()
    }
}

impl Eq for Schema {}

impl Hash for Schema {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_ref().hash(state);
    }
}
