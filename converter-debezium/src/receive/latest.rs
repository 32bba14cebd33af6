//! The table of the latest change, for a change that does not show its own.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::EventTable;

/// The table of one shape of record.
#[derive(Debug)]
pub(super) struct KnownTable {
    pub(super) table: EventTable,
    /// All the shapes that a truncate of this table could follow share this.
    pub(super) latest: Arc<LatestTable>,
}

#[derive(Debug)]
pub(super) struct LatestTable {
    /// That of `table`. While the shape stays the same, a change only reads this.
    fingerprint: AtomicU64,
    table: Mutex<EventTable>,
}

impl KnownTable {
    pub(super) fn first(table: &EventTable) -> Self {
        let latest = LatestTable {
            fingerprint: table.restored().fingerprint().into(),
            table: table.clone().into(),
        };
        Self {
            table: table.clone(),
            latest: latest.into(),
        }
    }
}

impl LatestTable {
    pub(super) fn get(&self) -> EventTable {
        let table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        table.clone()
    }

    #[inline]
    pub(super) fn set(&self, table: &EventTable) {
        let fingerprint = table.restored().fingerprint();
        if self.fingerprint.load(Relaxed) != fingerprint {
            let mut latest = self.table.lock().unwrap_or_else(PoisonError::into_inner);
            *latest = table.clone();
            self.fingerprint.store(fingerprint, Relaxed);
        }
    }
}
