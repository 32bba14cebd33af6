//! Showing a client's outage, through which librdkafka tries again unseen, as a retry.

use std::time::{Duration, Instant};

use kconv::{Error, Retrying};

/// It counts as one retry. librdkafka connects again about as often.
const NOTE_INTERVAL: Duration = Duration::from_secs(1);

/// Marks the calling thread as [`Retrying`], from the first note until it is ended or dropped.
#[derive(Default)]
pub(crate) struct OutageMark {
    retrying: Retrying,
    last_note: Option<Instant>,
}

impl OutageMark {
    pub(crate) fn note(&mut self, reason: impl FnOnce() -> Error) {
        if (self.last_note).is_none_or(|last| last.elapsed() >= NOTE_INTERVAL) {
            self.retrying.note(&reason());
            self.last_note = Some(Instant::now());
        }
    }

    pub(crate) fn end(&mut self) {
        *self = Self::default();
    }
}
