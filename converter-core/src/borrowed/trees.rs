//! The values of an arena that own memory.
//!
//! `typed-arena` would do, but `avro-base` has no room for another package.

use std::cell::{Cell, OnceCell};

use crate::Value;

const FIRST_CAPACITY: usize = 16;

/// Chunks of doubling size. A value never moves, so it can be lent while others are added.
pub(super) struct Trees {
    slots: Box<[OnceCell<Value>]>,
    used: Cell<usize>,
    next: OnceCell<Box<Self>>,
}

impl Trees {
    pub(super) fn new() -> Self {
        Self::with_capacity(FIRST_CAPACITY)
    }

    fn with_capacity(capacity: usize) -> Self {
        Self {
            slots: (0..capacity).map(|_| OnceCell::new()).collect(),
            used: Cell::new(0),
            next: OnceCell::new(),
        }
    }

    pub(super) fn push(&self, tree: Value) -> &Value {
        let Some(slot) = self.slots.get(self.used.get()) else {
            let larger = || Box::new(Self::with_capacity(2 * self.slots.len()));
            return self.next.get_or_init(larger).push(tree);
        };
        self.used.update(|used| used + 1);
        slot.get_or_init(|| tree)
    }

    /// Calls [`Value::release`] on each.
    pub(super) fn release(&mut self) {
        let trees = self.slots.iter_mut().map_while(OnceCell::get_mut);
        trees.for_each(Value::release);
        if let Some(next) = self.next.get_mut() {
            next.release();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_stays_while_others_are_added() {
        let trees = Trees::new();
        let lent = Vec::from_iter((0..1000).map(|number| trees.push(Value::Int32(number))));
        assert!(lent.into_iter().cloned().eq((0..1000).map(Value::Int32)));
    }
}
