//! When to try a failed call again: exponential back-off with limits.
//!
//! A [`RetryPolicy`] only computes delays. The caller sleeps, so the policy
//! works with any runtime, or with none.
//!
//! ```
//! use std::time::Duration;
//!
//! use converter_core::Error;
//! use converter_core::retry::RetryPolicy;
//!
//! const POLICY: RetryPolicy =
//!     RetryPolicy::new(Duration::from_millis(1), Duration::from_secs(10))
//!         .with_max_retries(5);
//!
//! let mut outages = 0..2;
//! let mut call = || match outages.next() {
//!     Some(_) => Err(Error::unavailable("the server is down")),
//!     None => Ok("answer"),
//! };
//!
//! let mut backoff = POLICY.start();
//! let answer = loop {
//!     match call() {
//!         Ok(answer) => break answer,
//!         Err(error) => match backoff.delay_after(&error) {
//!             Some(delay) => std::thread::sleep(delay),
//!             None => return Err(error),
//!         },
//!     }
//! };
//! assert_eq!(answer, "answer");
//! # Ok::<(), Error>(())
//! ```

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::{Error, ErrorKind};

/// How long to wait before each retry, and when to give up.
#[derive(Debug, Clone, Copy)]
pub struct RetryPolicy {
    first_delay: Duration,
    max_delay: Duration,
    max_retries: usize,
    timeout: Duration,
    has_jitter: bool,
}

impl RetryPolicy {
    /// Retries for ever. The delay starts at `first_delay` and doubles up to
    /// `max_delay`; give the same value twice for a constant delay.
    pub const fn new(first_delay: Duration, max_delay: Duration) -> Self {
        Self {
            first_delay,
            max_delay,
            max_retries: usize::MAX,
            timeout: Duration::MAX,
            has_jitter: false,
        }
    }

    /// Gives up after this many retries. The first try is not a retry.
    #[must_use]
    pub const fn with_max_retries(mut self, max_retries: usize) -> Self {
        self.max_retries = max_retries;
        self
    }

    /// Gives up this long after [`start`](Self::start), counting the time that
    /// the calls take. The last delay is shortened to end at that moment.
    #[must_use]
    pub const fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Shortens each delay at random, by up to a half, so that clients which
    /// failed together do not retry together.
    #[must_use]
    pub const fn with_jitter(mut self) -> Self {
        self.has_jitter = true;
        self
    }

    /// The longest delay before any retry.
    pub const fn max_delay(&self) -> Duration {
        self.max_delay
    }

    /// Starts the delays for one call. Start anew after a success.
    pub fn start(&self) -> Backoff {
        let builder = ExponentialBuilder::new();
        // backon's jitter adds up to the whole delay, after it has applied the
        // maximum. Halving both bounds keeps the sum within them.
        let (builder, divisor) = match self.has_jitter {
            true => (builder.with_jitter(), 2),
            false => (builder, 1),
        };
        let delays = builder
            .with_min_delay(self.first_delay / divisor)
            .with_max_delay(self.max_delay / divisor)
            .with_max_times(self.max_retries);
        Backoff {
            delays: delays.build(),
            started: Instant::now(),
            timeout: self.timeout,
        }
    }
}

/// The delays between the tries of one call. The iterator ends when the
/// [`RetryPolicy`] gives up.
#[derive(Debug)]
pub struct Backoff {
    delays: <ExponentialBuilder as BackoffBuilder>::Backoff,
    // backon's own limit adds up only the delays, and not the calls between.
    started: Instant,
    timeout: Duration,
}

impl Backoff {
    /// The next delay if `error` is an outage, of the kind
    /// [`Unavailable`](ErrorKind::Unavailable), and the policy allows a retry.
    /// To retry on other errors too, call [`next`](Iterator::next).
    pub fn delay_after(&mut self, error: &Error) -> Option<Duration> {
        match error.kind() {
            ErrorKind::Unavailable => self.next(),
            _ => None,
        }
    }
}

impl Iterator for Backoff {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        let time_left = self.timeout.saturating_sub(self.started.elapsed());
        if time_left.is_zero() {
            return None;
        }
        // backon doubles in `f32`, and a timer would round its error up to a millisecond.
        let rounded = self
            .delays
            .next()?
            .saturating_add(Duration::from_micros(500));
        let delay = Duration::from_millis(rounded.as_millis().try_into().unwrap_or(u64::MAX));
        Some(delay.min(time_left))
    }
}
