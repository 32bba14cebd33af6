//! Starting tasks only while the process may open more files, so that the REST API can still answer.
//!
//! librdkafka opens its pipes and sockets some time after a client is made, and without them it tries
//! again for ever. So each task that starts is reckoned with a share, until its files can be counted.

use std::io::ErrorKind;
use std::time::Duration;

use kconv::{Error, Result};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

/// What a task is reckoned to need, and what is kept for the worker itself. A client takes three
/// files for each broker.
const SHARE: u64 = 64;
/// By then a task's files are open.
const START_TIME: Duration = Duration::from_millis(500);

pub(super) struct OpenFiles {
    limit: u64,
    /// How many more tasks may start without a new count, and when the last one's files are open.
    room: Mutex<(u64, Instant)>,
}

impl OpenFiles {
    /// Raises the soft limit to the hard one, as the JVM does.
    pub(super) fn new() -> Self {
        let limit = rlimit::increase_nofile_limit(u64::MAX).unwrap_or_else(|error| {
            tracing::warn!("cannot raise the limit on open files: {error}");
            u64::MAX
        });
        Self {
            limit,
            room: Mutex::new((0, Instant::now())),
        }
    }

    pub(super) async fn admit_task(&self) -> Result<()> {
        let (tasks, settled) = &mut *self.room.lock().await;
        if *tasks == 0 || Instant::now() >= *settled {
            sleep_until(*settled).await;
            let share = SHARE.min(self.limit.div_ceil(8));
            *tasks = (self.free() / share).saturating_sub(1);
        }
        *tasks = tasks.checked_sub(1).ok_or_else(|| {
            Error::io(format!(
                "the worker is too near its limit of {} open files",
                self.limit
            ))
            .with_help("lower `tasks.max`, or raise the hard limit, which `ulimit -Hn` shows")
        })?;
        *settled = Instant::now() + START_TIME;
        Ok(())
    }

    fn free(&self) -> u64 {
        match std::fs::read_dir("/dev/fd") {
            Ok(open) => self.limit.saturating_sub(open.count() as u64),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::PermissionDenied
                ) =>
            {
                self.limit
            }
            Err(_) => 0,
        }
    }
}
