//! The transaction that is being received.

use std::sync::Arc;

use crate::events::{Batch, Entry, Origin, Place, Transaction};
use crate::incremental::Signal;
use crate::protocol::Lsn;

pub(super) struct OpenTransaction {
    pub(super) xid: u32,
    /// Of the commit, in microseconds since 1970.
    pub(super) time: i64,
    pub(super) origin: Option<Arc<Origin>>,
    pub(super) signals: Vec<Signal>,
    commit_lsn: Lsn,
    /// How many of its events this connection has received.
    received: u64,
    /// How many of them an earlier connection has handed out.
    given_before: u64,
}

/// A transaction of which only the first events have been handed out.
///
/// After a lost connection the server sends it again from its start, with the same events in the
/// same order. They are counted, since several may share an LSN.
#[derive(Clone, Copy)]
pub(crate) struct PartlyGiven {
    pub(super) commit_lsn: Lsn,
    xid: u32,
    events: u64,
}

impl OpenTransaction {
    pub(super) fn new(commit_lsn: Lsn, xid: u32, time: i64) -> Self {
        Self {
            xid,
            time,
            origin: None,
            signals: Vec::new(),
            commit_lsn,
            received: 0,
            given_before: 0,
        }
    }

    pub(super) fn is(&self, earlier: &PartlyGiven) -> bool {
        self.commit_lsn == earlier.commit_lsn && self.xid == earlier.xid
    }

    pub(super) fn resume(&mut self, earlier: PartlyGiven) {
        self.given_before = earlier.events;
    }

    pub(super) fn partly_given(&self) -> PartlyGiven {
        PartlyGiven {
            commit_lsn: self.commit_lsn,
            xid: self.xid,
            events: self.received.max(self.given_before),
        }
    }

    pub(super) fn has_events(&self) -> bool {
        self.received > 0
    }

    /// Its start or its end, at `lsn`.
    pub(super) fn marker(&self, lsn: Lsn) -> Transaction {
        Transaction {
            id: self.xid,
            lsn: lsn.signed(),
            ts_us: self.time,
        }
    }

    /// Adds its next event to the batch, unless that has been handed out before.
    #[inline]
    pub(super) fn give(
        &mut self,
        batch: &mut Batch,
        lsn: Lsn,
        last_commit: Option<Lsn>,
        entry: impl FnOnce(Place) -> Entry,
    ) {
        self.received += 1;
        if self.received > self.given_before {
            batch.push(entry(Place {
                xid: Some(self.xid.into()),
                origin: self.origin.clone(),
                ..Place::logged(lsn, last_commit, self.time)
            }));
        }
    }
}
