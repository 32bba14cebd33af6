//! Showing other threads that a call is being tried again.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use converter_core::Error;

thread_local! {
    static WATCH: RefCell<Option<RetryWatch>> = const { RefCell::new(None) };
}

/// Marks a call as being tried again, from the first [`note`](Self::note) until
/// it is dropped. A worker shows that in the task's status and metrics.
///
/// A pipeline and a worker mark their own retries. A connector needs this only
/// for a loop of its own, which must run on its task's thread.
///
/// ```
/// let mut retrying = kconv::Retrying::default();
/// retrying.note(&kconv::Error::unavailable("the server is down"));
/// // The call has succeeded.
/// drop(retrying);
/// ```
#[derive(Debug, Default)]
pub struct Retrying(Option<(RetryWatch, u64)>);

/// Tells any thread of the [`Retrying`] calls of the threads that it watches.
/// Clones share it.
///
/// ```
/// use kconv::internal::RetryWatch;
/// use kconv::{Error, Retrying};
///
/// let watch = RetryWatch::default();
/// watch.watch_this_thread();
///
/// let mut retrying = Retrying::default();
/// retrying.note(&Error::unavailable("the server is down"));
/// assert_eq!(watch.outage().map(|it| it.retries), Some(1));
///
/// drop(retrying);
/// assert!(watch.outage().is_none());
/// assert_eq!(watch.retries(), 1);
/// ```
#[derive(Clone, Debug, Default)]
pub struct RetryWatch(Arc<Mutex<Calls>>);

/// A call that has failed and is being tried again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outage {
    /// When it first failed.
    pub since: SystemTime,
    /// How often it has failed.
    pub retries: u64,
    /// Its latest error.
    pub error: Error,
}

#[derive(Debug, Default)]
struct Calls {
    /// By the number of each one's first retry, and so the oldest first.
    outages: BTreeMap<u64, Outage>,
    retries: u64,
}

impl Retrying {
    /// Says that the call has failed with `error`, and will be tried again. It
    /// does nothing on a thread that nobody watches.
    pub fn note(&mut self, error: &Error) {
        let known = self.0.as_ref().map(|(watch, _)| watch.clone());
        let Some(watch) = known.or_else(|| WATCH.with_borrow(Clone::clone)) else {
            return;
        };
        let mut calls = watch.calls();
        calls.retries += 1;
        let (_, key) = self.0.get_or_insert((watch.clone(), calls.retries));
        let outage = calls.outages.entry(*key).or_insert_with(|| Outage {
            since: SystemTime::now(),
            retries: 0,
            error: error.clone(),
        });
        outage.retries += 1;
        outage.error = error.clone();
    }
}

impl Drop for Retrying {
    #[inline]
    fn drop(&mut self) {
        if let Some((watch, key)) = &self.0 {
            watch.calls().outages.remove(key);
        }
    }
}

impl RetryWatch {
    /// Watches the calling thread, in place of any other watch.
    pub fn watch_this_thread(&self) {
        WATCH.set(Some(self.clone()));
    }

    /// The call that has been failing for the longest, if any is.
    pub fn outage(&self) -> Option<Outage> {
        self.calls().outages.values().next().cloned()
    }

    /// How many retries it has seen.
    pub fn retries(&self) -> u64 {
        self.calls().retries
    }

    fn calls(&self) -> MutexGuard<'_, Calls> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
