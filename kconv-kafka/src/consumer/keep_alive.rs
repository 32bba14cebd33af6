//! Keeping a consumer in its group while its owner is busy with a batch.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use kconv::Result;
use rdkafka::consumer::{BaseConsumer, ConsumerContext};

use crate::native;
use crate::native::LoggedIn;

/// A thread of its own, since a task may block the one that it runs on.
pub(super) struct KeepAlive {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl KeepAlive {
    /// Until this is dropped, or `is_wanted` says no.
    pub(super) fn start<C: ConsumerContext + 'static>(
        consumer: Arc<LoggedIn<BaseConsumer<C>>>,
        interval: Duration,
        is_wanted: impl Fn() -> bool + Send + 'static,
    ) -> Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread = std::thread::Builder::new()
            .name("kconv-keep-alive".to_owned())
            .spawn(move || {
                while stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout)
                    && is_wanted()
                {
                    native::poll_nothing(&consumer);
                }
            })?;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

/// The thread may hold the consumer last, whose drop waits until it has left its group.
impl Drop for KeepAlive {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
