//! A lock that threads get in the order of their positions.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(super) struct OrderedLock<T> {
    state: Mutex<State<T>>,
    moved: Condvar,
}

struct State<T> {
    position: u64,
    /// `None` once the lock is closed.
    value: Option<T>,
}

/// One position's turn. Dropping it lets the same position enter again.
pub(super) struct Turn<'a, T> {
    state: MutexGuard<'a, State<T>>,
    moved: &'a Condvar,
}

/// Keeps the other threads from waiting for ever for one that has panicked.
pub(super) struct PanicGuard<'a, T>(&'a OrderedLock<T>);

impl<T> OrderedLock<T> {
    pub(super) fn new(value: T) -> Self {
        Self {
            state: Mutex::new(State {
                position: 0,
                value: Some(value),
            }),
            moved: Condvar::new(),
        }
    }

    /// Waits until all earlier positions have passed. `None` if one of them closed the lock.
    pub(super) fn enter(&self, position: u64) -> Option<Turn<'_, T>> {
        let is_early = |state: &mut State<T>| state.value.is_some() && state.position < position;
        let state = self
            .moved
            .wait_while(self.state.lock().ok()?, is_early)
            .ok()?;
        state.value.is_some().then_some(Turn {
            state,
            moved: &self.moved,
        })
    }

    pub(super) fn closing_on_panic(&self) -> PanicGuard<'_, T> {
        PanicGuard(self)
    }
}

impl<T> Turn<'_, T> {
    pub(super) fn value(&mut self) -> Option<&mut T> {
        self.state.value.as_mut()
    }

    /// Lets the next position in.
    pub(super) fn pass_on(mut self) {
        self.state.position += 1;
        self.moved.notify_all();
    }

    /// Takes the value, and turns all later positions away.
    pub(super) fn close(mut self) -> Option<T> {
        // The waiters wake only once the guard is dropped, and by then the value is gone.
        self.moved.notify_all();
        self.state.value.take()
    }
}

impl<T> Drop for PanicGuard<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0
                .state
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .value = None;
            self.0.moved.notify_all();
        }
    }
}
