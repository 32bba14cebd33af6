//! Row changes to Debezium's records, and back.
//!
//! ```text
//! RowChange ──Emitter──▶ Record          Record ──Receiver──▶ Event
//! ```
//!
//! - A source describes each [`Table`], and hands each [`RowChange`] to an [`Emitter`]. The records
//!   are those that Debezium would publish for PostgreSQL or MySQL, ready for any converter.
//! - A sink hands each decoded record to a [`Receiver`], and gets a [`ChangeEvent`] with typed rows
//!   and their table.
//! - [`RowLines`] reads and writes changes as lines of JSON, and reads PostgreSQL's wal2json.
//!
//! Debezium's settings and Transferia's ([`converter_core::data_transfer`]) keep their names.

mod cell;
mod change;
mod emit;
mod key_columns;
mod lines;
mod names;
mod patterns;
mod placeholder;
mod receive;
mod table;
mod text;
mod types;

pub use cell::{Cell, Interval, Timestamp};
pub use change::{LogPosition, Operation, RowChange};
pub use emit::Emitter;
pub use lines::RowLines;
pub use receive::{ChangeEvent, ColumnKind, Event, EventColumn, EventTable, Receiver, Row};
pub use table::{Column, Table};

/// How many tables an emitter or a receiver caches its plans for.
const TABLES_CACHED: usize = 4096;
