//! A connector or a task on a thread of its own, and how it is steered.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kconv::retry::RetryPolicy;
use kconv::{Error, Result};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::lock;

/// Room for the deepest nesting that `limits.nesting` can allow.
const STACK_SIZE: usize = 64 << 20;
const RETRY: RetryPolicy = RetryPolicy::new(Duration::from_millis(100), Duration::from_secs(10));

/// What a connector or a task is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// It has not started yet, or has ended.
    Unassigned,
    Running,
    Paused,
    /// With the error's text, which holds no secret.
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Run,
    Pause,
    /// Finish what is at hand, and store the offsets.
    Stop,
    /// The time to stop has run out: do nothing more.
    Abandon,
}

/// The supervisor's side. Dropping it abandons the thread.
pub(super) struct Unit {
    label: String,
    orders: watch::Sender<Order>,
    state: Arc<Mutex<State>>,
}

/// The thread's side.
pub(super) struct Control {
    /// Such as ``task 0 of `orders` ``.
    pub(super) label: String,
    orders: watch::Receiver<Order>,
    state: Arc<Mutex<State>>,
    changes: watch::Sender<()>,
    runtime: Handle,
}

impl Unit {
    /// `changes` is rung whenever the state changes.
    pub(super) fn spawn(
        label: String,
        is_paused: bool,
        changes: &watch::Sender<()>,
        work: impl FnOnce(&Control) -> Result<()> + Send + 'static,
    ) -> Self {
        let (orders, heard) = watch::channel(if is_paused { Order::Pause } else { Order::Run });
        let unit = Self {
            label,
            orders,
            state: Arc::new(Mutex::new(State::Unassigned)),
        };
        let control = Control {
            label: unit.label.clone(),
            orders: heard,
            state: Arc::clone(&unit.state),
            changes: changes.clone(),
            runtime: Handle::current(),
        };
        let thread = std::thread::Builder::new()
            .name("kconv-task".to_owned())
            .stack_size(STACK_SIZE);
        if let Err(error) = thread.spawn(move || control.run(work)) {
            *lock(&unit.state) = State::Failed(format!("cannot start a thread: {error}"));
        }
        unit
    }

    pub(super) fn state(&self) -> State {
        match (lock(&self.state).clone(), *self.orders.borrow()) {
            (State::Running, Order::Pause) => State::Paused,
            (state, _) => state,
        }
    }

    pub(super) fn set_paused(&self, is_paused: bool) {
        self.orders
            .send_replace(if is_paused { Order::Pause } else { Order::Run });
    }

    /// Stops them all at once, and waits until they have ended or the time is up.
    pub(super) async fn stop_all(units: Vec<Self>, patience: Duration) {
        let started = Instant::now();
        for unit in &units {
            unit.orders.send_replace(Order::Stop);
        }
        for unit in units {
            let time_left = patience.saturating_sub(started.elapsed());
            if tokio::time::timeout(time_left, unit.orders.closed())
                .await
                .is_err()
            {
                tracing::warn!(
                    "{} did not stop in time, so its latest records may be delivered again",
                    unit.label
                );
            }
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        self.orders.send_replace(Order::Abandon);
    }
}

impl Control {
    pub(super) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    pub(super) fn report_running(&self) {
        self.report(State::Running);
    }

    pub(super) fn is_paused(&self) -> bool {
        *self.orders.borrow() == Order::Pause
    }

    pub(super) fn is_stopping(&self) -> bool {
        *self.orders.borrow() >= Order::Stop
    }

    /// Says from any thread whether the task is still wanted, and was not abandoned.
    pub(super) fn is_wanted(&self) -> impl Fn() -> bool + Send + use<> {
        let orders = self.orders.clone();
        move || *orders.borrow() != Order::Abandon
    }

    pub(super) async fn until_resumed(&self) {
        self.until(|order| order == Order::Run).await;
    }

    /// `None` if the order to stop comes first.
    pub(super) async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.until(|order| order >= Order::Stop) => None,
            done = work => Some(done),
        }
    }

    /// For the work that a stop waits for.
    pub(super) async fn unless_abandoned<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        tokio::select! {
            biased;
            () = self.until(|order| order == Order::Abandon) => Err(Error::io("it was abandoned")),
            done = work => done,
        }
    }

    /// Calls again for as long as the error is an outage.
    pub(super) async fn persist<T>(&self, mut call: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        let mut backoff = RETRY.start();
        loop {
            let error = match call().await {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let Some(delay) = backoff.delay_after(&error) else {
                return Err(error);
            };
            let (label, millis) = (&self.label, delay.as_millis());
            tracing::warn!("{label} tries again in {millis} ms: {error}");
            tokio::time::sleep(delay).await;
        }
    }

    async fn until(&self, is_awaited: impl Fn(Order) -> bool) {
        if self
            .orders
            .clone()
            .wait_for(|order| is_awaited(*order))
            .await
            .is_err()
        {
            std::future::pending().await
        }
    }

    fn run(self, work: impl FnOnce(&Self) -> Result<()>) {
        // What a task leaves behind may need the runtime to be dropped.
        let _inside = self.runtime.enter();
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&self)));
        match outcome.unwrap_or_else(|_| Err(Error::io("it panicked"))) {
            Err(error) if *self.orders.borrow() != Order::Abandon => {
                tracing::error!("{} has failed: {error}", self.label);
                self.report(State::Failed(error.to_string()));
            }
            _ => self.report(State::Unassigned),
        }
    }

    fn report(&self, state: State) {
        *lock(&self.state) = state;
        self.changes.send_replace(());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_pause_between_tries_doubles_up_to_10_seconds() -> Result<()> {
        let control = Control {
            label: String::new(),
            orders: watch::channel(Order::Run).1,
            state: Arc::new(Mutex::new(State::Running)),
            changes: watch::Sender::new(()),
            runtime: Handle::current(),
        };
        let mut tries = Vec::new();
        let call = async || {
            tries.push(Instant::now());
            if tries.len() < 10 {
                Err(Error::unavailable("down"))
            } else {
                Ok(())
            }
        };
        control.persist(call).await?;
        let pauses = Vec::from_iter(tries.windows(2).map(|pair| (pair[1] - pair[0]).as_millis()));
        assert_eq!(
            pauses,
            [100, 200, 400, 800, 1600, 3200, 6400, 10_000, 10_000]
        );
        Ok(())
    }
}
