//! Kerberos tickets from a keytab.
//!
//! Cyrus SASL takes its tickets from the process's one ticket cache. librdkafka would fill that
//! with a line of shell, into which it pastes the keytab and the principal. Here `kinit` is run
//! with them as arguments, and no setting names a program.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use kconv::registry::internal::Jaas;
use kconv::text::Quoted;
use kconv::{Error, Params, Result, Setting, Settings};

use super::{Grant, SHORTEST_RENEWAL, Source};
use crate::errors::NO_KDC;
use crate::lock;

pub(crate) const KEYTAB: Setting = Setting::text("sasl.kerberos.keytab", "The keytab's path.");
pub(crate) const PRINCIPAL: Setting = Setting::text(
    "sasl.kerberos.principal",
    "Whose key in the keytab is used.",
);
const INTERVAL: Setting = Setting::integer(
    "sasl.kerberos.min.time.before.relogin",
    "How often a new ticket is fetched, in milliseconds.",
)
.between(0, 24 * 3_600_000)
.with_default("60000");

/// `kinit` does not tell it, and few realms give less. Clients that are made within this time of
/// the last ticket do not wait for a new one.
const ASSUMED_LIFETIME: Duration = Duration::from_secs(3600);

/// Whose tickets `kinit` has put into the cache. It is locked while `kinit` runs.
static CACHE_OWNER: Mutex<Option<String>> = Mutex::new(None);

pub(crate) struct Keytab {
    /// `None` for the system's.
    path: Option<String>,
    principal: String,
    interval: Duration,
}

impl Keytab {
    /// `None` if the settings ask for the tickets that the cache already has.
    pub(crate) fn new(params: &Params, jaas: &Jaas) -> Result<Option<Self>> {
        let settings = Settings::read_among_others(params, &[KEYTAB, PRINCIPAL, INTERVAL])?;
        let is_used = (jaas.option("useKeyTab")).is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let path = (settings.get(&KEYTAB)).or(jaas.option("keyTab").filter(|_| is_used));
        if path.is_none() && !is_used {
            return check_ticket_cache(jaas).map(|()| None);
        }
        let principal = settings.get(&PRINCIPAL).or(jaas.option("principal"));
        let principal = principal.ok_or_else(|| jaas.invalid("a keytab needs a `principal`"))?;
        Ok(Some(Self {
            path: path.map(|path| without_file_prefix(path).to_owned()),
            principal: principal.to_owned(),
            interval: Duration::from_millis(settings.size(&INTERVAL) as u64).max(SHORTEST_RENEWAL),
        }))
    }

    fn kinit(&self) -> Result<()> {
        let mut kinit = Command::new("kinit");
        kinit
            .arg("-k")
            .args(self.path.iter().flat_map(|path| ["-t", path]));
        // Its English text tells an outage from a refusal.
        kinit.args(["--", &self.principal]).env("LC_ALL", "C");
        let output = kinit.stdin(Stdio::null()).output().map_err(|error| {
            Error::config(format!("cannot run `kinit`: {error}"))
                .with_help("install Kerberos's client tools, such as Debian's `krb5-user`")
        })?;
        let reason = String::from_utf8_lossy(&output.stderr);
        match reason.trim() {
            _ if output.status.success() => Ok(()),
            reason if reason.contains(NO_KDC) => Err(Error::unavailable(reason)),
            reason => Err(Error::denied(reason).with_help(
                "check `keyTab` and `principal` in `sasl.jaas.config`, and `krb5.conf`",
            )),
        }
    }
}

impl Source for Keytab {
    fn obtain(&self) -> Result<Grant> {
        let failed = |error: Error| error.context(format!("cannot get a ticket from {self}"));
        let mut owner = lock(&CACHE_OWNER);
        if let Some(other) = owner.as_ref().filter(|it| **it != self.principal) {
            let problem = format!("this process has logged in as {}", Quoted(other));
            let help = "a process has one Kerberos principal; give all its clients the same";
            return Err(failed(Error::config(problem).with_help(help)));
        }
        self.kinit().map_err(failed)?;
        *owner = Some(self.principal.clone());
        Ok(Grant {
            token: None,
            lifetime: ASSUMED_LIFETIME.max(self.interval),
            renew_after: self.interval,
        })
    }

    fn is_awaited(&self) -> bool {
        false
    }
}

impl fmt::Display for Keytab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the keytab of {}", Quoted(&self.principal))
    }
}

/// Only the environment can name the cache, so the option must agree with it.
fn check_ticket_cache(jaas: &Jaas) -> Result<()> {
    let used = std::env::var("KRB5CCNAME").unwrap_or_default();
    match jaas.option("ticketCache") {
        Some(named) if without_file_prefix(named) != without_file_prefix(&used) => Err(jaas
            .invalid("its `ticketCache` is not the ticket cache of this process")
            .with_help("set the variable `KRB5CCNAME` to the same path")),
        _ => Ok(()),
    }
}

fn without_file_prefix(path: &str) -> &str {
    match path.split_once(':') {
        Some((kind, rest)) if kind.eq_ignore_ascii_case("file") => rest,
        _ => path,
    }
}
