//! The errors that the server reports.

use std::error::Error as _;
use std::fmt;

use kconv::{Error, ErrorKind};

use crate::protocol::Cursor;

/// PostgreSQL's code for an error, which is kept as its source.
#[derive(Debug)]
struct SqlState(String);

/// The error in an `ErrorResponse`.
pub(crate) fn server_error(body: &[u8]) -> Error {
    let field = |wanted| {
        let mut cursor = Cursor(body);
        let mut fields =
            std::iter::from_fn(|| Some((cursor.u8().ok()?, cursor.until_zero().ok()?)));
        let (_, text) = fields.find(|&(code, _)| code == wanted)?;
        // Before the session has started, the text is in the server's encoding.
        Some(String::from_utf8_lossy(text).into_owned())
    };
    // The detail is left out, since it may quote a row.
    let [state, message] = [b'C', b'M'].map(|code| field(code).unwrap_or_default());
    let error = Error::new(kind_of(&state), format!("PostgreSQL says: {message}"));
    let hint = field(b'H').into_iter();
    hint.fold(error, Error::with_help)
        .with_source(SqlState(state))
}

/// The five characters of an error that the server has reported.
pub(crate) fn sql_state(error: &Error) -> Option<&str> {
    let SqlState(state) = error.source()?.downcast_ref()?;
    Some(state)
}

/// The manual lists the codes under "PostgreSQL Error Codes".
fn kind_of(state: &str) -> ErrorKind {
    match (state.get(..2).unwrap_or_default(), state) {
        // A violation of the protocol, and a limit such as `max_replication_slots`.
        (_, "08P01") => ErrorKind::Io,
        (_, "53400") => ErrorKind::Config,
        // The connection, a conflict, resources, a shutdown, or an object that is in use.
        ("08" | "40" | "53" | "57", _) | (_, "55006" | "55P03") => ErrorKind::Unavailable,
        ("28", _) | (_, "42501") => ErrorKind::Denied,
        ("3D" | "42" | "55", _) => ErrorKind::Config,
        _ => ErrorKind::Io,
    }
}

impl fmt::Display for SqlState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SQLSTATE {}", self.0)
    }
}

impl std::error::Error for SqlState {}
