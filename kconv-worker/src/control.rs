//! A connector or a task on a thread of its own, and how it is steered.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kconv::retry::RetryPolicy;
use kconv::{Error, Result, Retrying};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::Instant;
use tracing::Span;

use crate::lock;

/// Room for the deepest nesting that `limits.nesting` can allow.
const STACK_SIZE: usize = 64 << 20;
pub(super) const RETRY: RetryPolicy =
    RetryPolicy::new(Duration::from_millis(100), Duration::from_secs(10));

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

/// From the mildest to the last, so that `>=` means "this or worse".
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
pub(crate) struct Thread {
    label: String,
    span: Span,
    orders: watch::Sender<Order>,
    state: Arc<Mutex<State>>,
}

/// The thread's side.
pub(crate) struct Control {
    /// Such as ``task 0 of `orders` ``.
    pub(crate) label: String,
    orders: watch::Receiver<Order>,
    state: Arc<Mutex<State>>,
    changes: watch::Sender<()>,
    runtime: Handle,
}

impl Thread {
    /// `span` gives its fields to all that the thread logs. `changes` is
    /// signalled whenever the state changes.
    pub(crate) fn spawn(
        label: String,
        span: Span,
        is_paused: bool,
        changes: &watch::Sender<()>,
        work: impl FnOnce(&Control) -> Result<()> + Send + 'static,
    ) -> Self {
        let (orders, heard) = watch::channel(if is_paused { Order::Pause } else { Order::Run });
        let thread = Self {
            label,
            span: span.clone(),
            orders,
            state: Arc::new(Mutex::new(State::Unassigned)),
        };
        let control = Control {
            label: thread.label.clone(),
            orders: heard,
            state: Arc::clone(&thread.state),
            changes: changes.clone(),
            runtime: Handle::current(),
        };
        let builder = std::thread::Builder::new()
            .name("kconv-task".to_owned())
            .stack_size(STACK_SIZE);
        if let Err(error) = builder.spawn(move || span.in_scope(|| control.run(work))) {
            *lock(&thread.state) = State::Failed(format!("cannot start a thread: {error}"));
        }
        thread
    }

    pub(crate) fn state(&self) -> State {
        match (lock(&self.state).clone(), *self.orders.borrow()) {
            (State::Running, Order::Pause) => State::Paused,
            (state, _) => state,
        }
    }

    pub(crate) fn set_paused(&self, is_paused: bool) {
        self.orders
            .send_replace(if is_paused { Order::Pause } else { Order::Run });
    }

    /// Stops them all at once, and waits until they have ended or the time is up.
    pub(crate) async fn stop_all(threads: Vec<Self>, time_limit: Duration) {
        let started = Instant::now();
        for thread in &threads {
            thread.orders.send_replace(Order::Stop);
        }
        for thread in threads {
            let time_left = time_limit.saturating_sub(started.elapsed());
            // The channel closes when the thread drops its `Control`.
            if tokio::time::timeout(time_left, thread.orders.closed())
                .await
                .is_err()
            {
                tracing::warn!(
                    parent: &thread.span,
                    "{} did not stop in time, so its latest records may be delivered again",
                    thread.label
                );
            }
        }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.orders.send_replace(Order::Abandon);
    }
}

impl Control {
    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// Blocks on work that a stop waits for.
    pub(crate) fn wait_for<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.block_on(self.unless_abandoned(work))
    }

    pub(crate) fn report_running(&self) {
        self.report(State::Running);
    }

    pub(crate) fn is_paused(&self) -> bool {
        *self.orders.borrow() == Order::Pause
    }

    pub(crate) fn is_stopping(&self) -> bool {
        *self.orders.borrow() >= Order::Stop
    }

    /// Says from any thread whether the task is still wanted, and was not abandoned.
    pub(crate) fn is_wanted(&self) -> impl Fn() -> bool + Send + use<> {
        let orders = self.orders.clone();
        move || *orders.borrow() != Order::Abandon
    }

    pub(crate) async fn until_resumed(&self) {
        self.until(|order| order == Order::Run).await;
    }

    pub(super) async fn until_paused(&self) {
        self.until(|order| order == Order::Pause).await;
    }

    pub(super) async fn until_stopped(&self) {
        self.until(|order| order >= Order::Stop).await;
    }

    /// Until it is to stop, or [`is_paused`](Self::is_paused) gives another answer than this.
    pub(crate) async fn until_new_order(&self, is_paused: bool) {
        self.until(|order| order >= Order::Stop || (order == Order::Pause) != is_paused)
            .await;
    }

    /// `None` if the order to stop comes first.
    pub(crate) async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.until_stopped() => None,
            done = work => Some(done),
        }
    }

    /// For the work that a stop waits for.
    pub(crate) async fn unless_abandoned<T>(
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
    pub(crate) async fn retry<T>(&self, mut call: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        let (mut backoff, mut retrying) = (RETRY.start(), Retrying::default());
        loop {
            let error = match call().await {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let Some(delay) = backoff.delay_after(&error) else {
                return Err(error);
            };
            retrying.note(&error);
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
            // The `Thread` is gone, and its last order was not the awaited one.
            std::future::pending().await
        }
    }

    fn run(self, work: impl FnOnce(&Self) -> Result<()>) {
        // What a task leaves behind may need the runtime to be dropped.
        let _inside = self.runtime.enter();
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&self)));
        match outcome.unwrap_or_else(|_| Err(Error::io("it panicked"))) {
            // An abandoned task's errors are no news: its successor may be running.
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
        control.retry(call).await?;
        let pauses = Vec::from_iter(tries.windows(2).map(|pair| (pair[1] - pair[0]).as_millis()));
        assert_eq!(
            pauses,
            [100, 200, 400, 800, 1600, 3200, 6400, 10_000, 10_000]
        );
        Ok(())
    }
}
