//! Logins whose token or ticket expires, and so must be renewed while clients run.
//!
//! As in Java, the clients with the same settings share one login. Its thread renews it whether or
//! not they are polled, so a slow issuer holds up none of them.

pub(crate) mod kerberos;
pub(crate) mod msk;
pub(crate) mod oauth;

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use kconv::retry::{Backoff, RetryPolicy};
use kconv::{Error, ErrorKind, Params, Result, Setting, Settings};

use crate::errors::LoginStatus;
use crate::lock;
use crate::native::{Clients, LoggedIn, RawClient, SaslToken};

const FIRST_RETRY: Setting = Setting::integer(
    "sasl.login.retry.backoff.ms",
    "The wait before the first retry of a login; it doubles with each further one.",
)
.between(0, i32::MAX as i64)
.with_default("100");
const LONGEST_RETRY: Setting = Setting::integer(
    "sasl.login.retry.backoff.max.ms",
    "The longest wait before a retry of a login.",
)
.between(0, i32::MAX as i64)
.with_default("10000");

const SHORTEST_RETRY: Duration = Duration::from_millis(10);
const SHORTEST_RENEWAL: Duration = Duration::from_secs(1);
/// The wait after a refusal. An issuer may lock out a client that keeps asking.
const AFTER_REFUSAL: Duration = Duration::from_secs(10);
/// An issuer may name any lifetime, and times that far ahead would overflow.
const LONGEST_LIFETIME: Duration = Duration::from_secs(365 * 24 * 3600);
/// How long a thread with no client keeps its login, for the clients that live for one call.
const LINGER: Duration = Duration::from_secs(60);
/// How long after a gap between two tokens a client may still hear that the first was refused.
const GRACE: Duration = Duration::from_secs(60);

/// A broker may refuse a token this long before it expires here, since its clock may be ahead and
/// the login takes time.
const LAST_MOMENTS: Duration = Duration::from_secs(5);

/// By their `sasl.*` settings, and by what their source says of itself.
static LOGINS: Mutex<BTreeMap<Vec<String>, Weak<Login>>> = Mutex::new(BTreeMap::new());

/// Where a login's tokens or tickets come from. `Display` names that, with no secret.
pub(crate) trait Source: fmt::Display + Send + Sync {
    /// One attempt, which blocks.
    fn obtain(&self) -> Result<Grant>;

    /// Whether librdkafka holds back its connections until the first grant.
    fn is_awaited(&self) -> bool {
        true
    }
}

/// What one successful attempt gives.
pub(crate) struct Grant {
    /// A ticket has none, since it lies in the ticket cache.
    token: Option<SaslToken>,
    lifetime: Duration,
    renew_after: Duration,
}

pub(crate) struct Login {
    source: Box<dyn Source>,
    retry: RetryPolicy,
    clients: Arc<Clients>,
    /// It is locked before `clients`, and never during an attempt.
    state: Mutex<State>,
    is_due_sooner: Condvar,
}

#[derive(Default)]
struct State {
    token: Option<SaslToken>,
    expiry: Option<Instant>,
    /// Of the latest attempt.
    failure: Option<Error>,
    /// `None` is at once.
    next_attempt: Option<Instant>,
    /// When a grant last replaced one that had expired, or nearly so.
    gap_ended: Option<Instant>,
    has_thread: bool,
}

impl Grant {
    fn of_token(
        text: &str,
        extensions: Vec<CString>,
        lifetime: Duration,
        renew_after: Duration,
    ) -> Result<Self> {
        let lifetime = lifetime.clamp(SHORTEST_RENEWAL, LONGEST_LIFETIME);
        let token = SaslToken {
            text: CString::new(text).map_err(|_| Error::denied("the token holds a NUL"))?,
            expiry: jiff::Timestamp::now().as_millisecond() + lifetime.as_millis() as i64,
            extensions,
        };
        Ok(Self {
            token: Some(token),
            lifetime,
            renew_after: renew_after.clamp(SHORTEST_RENEWAL, lifetime),
        })
    }
}

impl Login {
    /// The login that clients with these settings have, or else a new one. Nothing is sent yet.
    pub(crate) fn shared(params: &Params, source: impl Source + 'static) -> Result<Arc<Self>> {
        let settings = Settings::read_among_others(params, &[FIRST_RETRY, LONGEST_RETRY])?;
        let [first, longest] = [&FIRST_RETRY, &LONGEST_RETRY]
            .map(|it| Duration::from_millis(settings.size(it) as u64).max(SHORTEST_RETRY));
        let sasl = params.under("sasl.");
        let sasl = BTreeMap::from_iter(sasl.iter()).into_iter();
        let mut key = Vec::from_iter(sasl.flat_map(|(name, it)| [name, it].map(str::to_owned)));
        key.push(source.to_string());

        let mut logins = lock(&LOGINS);
        logins.retain(|_, login| login.strong_count() > 0);
        if let Some(login) = logins.get(&key).and_then(Weak::upgrade) {
            return Ok(login);
        }
        let login = Arc::new(Self {
            source: Box::new(source),
            retry: RetryPolicy::new(first, longest.max(first)).with_jitter(),
            clients: Arc::default(),
            state: Mutex::default(),
            is_due_sooner: Condvar::new(),
        });
        logins.insert(key, Arc::downgrade(&login));
        Ok(login)
    }

    /// Obtains what a client must have before it is made.
    pub(crate) fn prepare(&self) -> Result<()> {
        if !self.source.is_awaited() && !lock(&self.state).is_fresh() {
            self.accept(self.source.obtain()?);
        }
        Ok(())
    }

    /// Keeps a client logged in until it is dropped.
    pub(crate) fn serve<T: RawClient>(self: &Arc<Self>, client: T) -> Result<LoggedIn<T>> {
        let mut state = lock(&self.state);
        let client = self.clients.add(client);
        if state.is_valid() {
            state.token.iter().for_each(|token| client.set_token(token));
        } else if !state.has_thread {
            // No client has had that grant since it expired, so there was no gap.
            *state = State::default();
        } else if state.failure.is_some() {
            // The cause may have been mended, and the task restarted for that.
            state.next_attempt = None;
            self.is_due_sooner.notify_one();
        }
        if !state.has_thread {
            let login = Arc::clone(self);
            let thread = std::thread::Builder::new().name("kconv-login".to_owned());
            thread.spawn(move || login.renew_while_used())?;
            state.has_thread = true;
        }
        Ok(client)
    }

    fn renew_while_used(&self) {
        let mut delays = self.retry.start();
        while self.wait_until_due() {
            match self.source.obtain() {
                Ok(grant) => {
                    delays = self.retry.start();
                    self.accept(grant);
                }
                Err(error) => self.fail(error, &mut delays),
            }
        }
    }

    /// False once no client is left, and the thread is to end.
    fn wait_until_due(&self) -> bool {
        let (mut state, started) = (lock(&self.state), Instant::now());
        loop {
            let left = (state.next_attempt).map_or(Duration::ZERO, |due| due - Instant::now());
            if self.clients.is_empty() && (left.is_zero() || started.elapsed() >= LINGER) {
                state.has_thread = false;
                return false;
            }
            if left.is_zero() {
                return true;
            }
            let woken = self.is_due_sooner.wait_timeout(state, left.min(LINGER));
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn accept(&self, grant: Grant) {
        let (mut state, now) = (lock(&self.state), Instant::now());
        if state.failure.take().is_some() {
            tracing::info!("the login to Kafka through {} works again", self.source);
        }
        if state.has_thread && state.is_ending() {
            state.gap_ended = Some(now);
        }
        grant.token.iter().for_each(|it| self.clients.set_token(it));
        state.token = grant.token;
        state.expiry = Some(now + grant.lifetime);
        state.next_attempt = Some(now + grant.renew_after);
    }

    fn fail(&self, error: Error, delays: &mut Backoff) {
        let mut state = lock(&self.state);
        let delay = delays.delay_after(&error).unwrap_or(AFTER_REFUSAL);
        state.next_attempt = Some(Instant::now() + delay);
        let is_news = (state.failure.as_ref()).is_none_or(|last| last.message() != error.message());
        let is_outage = error.kind() == ErrorKind::Unavailable;
        // A refusal of the first attempt is the clients' own error, and would be said twice.
        if is_news && (is_outage || state.expiry.is_some()) {
            tracing::warn!("cannot log in to Kafka, and will try again: {error}");
        }
        state.failure = Some(error);
        // While the last grant holds, the clients lack nothing.
        if !state.is_valid() {
            // The text only has a client ask for the `problem`, each time that it changes.
            let reason = if is_outage {
                c"an outage"
            } else {
                c"a refusal"
            };
            self.clients.set_failure(reason);
        }
    }
}

// Its state is behind a lock, and a source has none that a panic could leave half changed.
impl std::panic::RefUnwindSafe for Login {}

impl LoginStatus for Login {
    fn problem(&self) -> Option<Error> {
        let state = lock(&self.state);
        let late = || Error::unavailable(format!("no token has come from {} yet", self.source));
        (state.failure.clone()).or_else(|| (!state.is_valid()).then(late))
    }

    fn had_gap(&self) -> bool {
        let state = lock(&self.state);
        state.is_ending() || state.gap_ended.is_some_and(|end| end.elapsed() < GRACE)
    }
}

impl State {
    fn is_valid(&self) -> bool {
        self.expiry.is_some_and(|expiry| Instant::now() < expiry)
    }

    fn is_ending(&self) -> bool {
        (self.expiry).is_some_and(|expiry| expiry <= Instant::now() + LAST_MOMENTS)
    }

    /// Whether the grant is valid, and its renewal either not due or in a thread's hands.
    fn is_fresh(&self) -> bool {
        let is_due = self.next_attempt.is_none_or(|due| due <= Instant::now());
        self.is_valid() && (self.has_thread || !is_due)
    }
}
