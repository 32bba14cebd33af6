//! What the server says of its tables, its publication and its slot, and changes to those.

mod describe;
mod listing;
pub(crate) mod publication;
mod selection;
mod server;
pub(crate) mod slot;
mod visibility;

pub(crate) use describe::{BaseTypes, describe};
pub(crate) use listing::{ListedTable, check_table_count, list_tables};
pub(crate) use selection::{Selection, begin_reading, lock_tables};
pub(crate) use server::ServerState;
pub(crate) use visibility::{VISIBILITY_DELAY, Visibility, await_visibility};
