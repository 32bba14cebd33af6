//! Why a request failed, and whether another may do better.

use std::fmt;
use std::time::Duration;

use converter_core::{Error, ErrorKind};

/// One failed attempt.
#[derive(Clone)]
pub(super) struct Failure {
    pub(super) step: Step,
    pub(super) next: Next,
    pub(super) error: Error,
}

/// The steps of a request, in order.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Dns,
    Tcp,
    Tls,
    Auth,
    /// Getting an answer in time, other than a server error.
    Request,
    /// Getting the answer of a schema registry.
    Api,
}

/// What is worth trying after a failure.
#[derive(Clone, Copy)]
pub(super) enum Next {
    /// The same URL, after at least this long.
    Retry(Duration),
    OtherUrl,
    Nothing,
}

impl Failure {
    pub(super) fn new(step: Step, next: Next, error: Error) -> Self {
        Self { step, next, error }
    }
}

/// Says that the step failed.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dns => "name look-up failed",
            Self::Tcp => "connection failed",
            Self::Tls => "TLS failed",
            Self::Auth => "authentication failed",
            Self::Request => "request failed",
            Self::Api => "not a registry",
        })
    }
}

/// Whether a registry's error code says that a subject, a version or a schema is not there.
pub(super) fn is_missing(code: Option<i64>) -> bool {
    matches!(code, Some(40401..=40407))
}

/// The kind of error for a status, and for the code in the body if that is a registry's.
///
/// A record may be skipped for a data error, so only a registry's verdict on a schema makes one.
pub(super) fn error_kind_of(status: u16, code: Option<i64>) -> ErrorKind {
    const READ_ONLY: i64 = 42205;
    match (status, code) {
        (401 | 403 | 407, _) | (_, Some(READ_ONLY)) => ErrorKind::Denied,
        (408 | 429 | 500.., _) => ErrorKind::Unavailable,
        // A search takes this for "not found". Registering needs no subject to exist, so there it
        // is how Karapace refuses a user who may not write.
        (404, _) if is_missing(code) => ErrorKind::Denied,
        // Incompatible, in the codes of Apicurio, Karapace and Confluent.
        (409, Some(0 | 409 | 40901)) => ErrorKind::Data,
        // The schema, a reference's version or the subject is invalid, or the schema is too large.
        (422, Some(42201 | 42202 | 42208 | 42209)) => ErrorKind::Data,
        // A version that others refer to cannot be deleted.
        (422, Some(42206)) => ErrorKind::Data,
        _ => ErrorKind::Config,
    }
}

/// The start of a server's message, which may quote a whole schema.
pub(super) fn shortened(message: &str) -> String {
    const LONGEST: usize = 2000;
    let (shown, rest) = message.split_at(message.floor_char_boundary(LONGEST));
    format!("{shown}{}", if rest.is_empty() { "" } else { "…" })
}
