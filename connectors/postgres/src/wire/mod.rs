//! One kind of connection to PostgreSQL, for SQL and for replication alike.

mod connection;
mod frames;
mod open;
mod query_timeout;
mod server_error;
mod sign_in;
mod tls;
mod wakeups;

pub(crate) use connection::{Connection, Reply, TextRow};
pub(crate) use frames::{FrameReader, FrameWriter};
pub(crate) use open::Purpose;
pub(crate) use postgres_protocol::escape::{
    escape_identifier as identifier, escape_literal as literal,
};
pub(crate) use server_error::{server_error, sql_state};
pub(crate) use tls::files as tls_files;
pub(crate) use wakeups::Wakeups;
