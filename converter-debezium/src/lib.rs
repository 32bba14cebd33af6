//! Row changes to Debezium's records, and back.
//!
//! ```text
//! RowChange ──Emitter──▶ Record          Record ──Receiver──▶ Event
//! ```
//!
//! - A source describes each [`Table`], and hands each [`RowChange`] to an [`Emitter`]. The records
//!   are those that Debezium would publish for PostgreSQL or MySQL, ready for any converter.
//! - A sink hands each decoded record to a [`Receiver`], and gets a [`ChangeEvent`] with typed rows
//!   and their table. Its [`actions`](ChangeEvent::actions) keep a copy of the table up to date.
//! - [`RowLines`] reads and writes changes as lines of JSON, and reads PostgreSQL's wal2json.
//!
//! Debezium's settings and Transferia's ([`converter_core::data_transfer`]) keep their names.
//!
//! ```
//! use converter_core::{Decimal, Params};
//! use converter_debezium::{Column, Emitter, Operation, RowChange, Table};
//!
//! let emitter = Emitter::new(&Params::from_iter([("topic.prefix", "shop"), ("dt.source.type", "pg")]))?;
//! let columns = [Column::new("id", "bigint").not_null(), Column::new("total", "numeric(10,2)")];
//! let orders = Table::new("public", "orders", columns, &["id"])?;
//!
//! let mut records = Vec::new();
//! let insert = RowChange::new(&orders, Operation::Create).with_after([7.into(), "12.50".into()]);
//! emitter.emit(&insert, &mut records)?;
//!
//! assert_eq!(records[0].topic, "shop.public.orders");
//! assert_eq!(records[0].value.field("after")?.field("total")?.as_decimal()?, Decimal::new(1250, 2));
//! # Ok::<(), converter_core::Error>(())
//! ```

mod cell;
mod cell_access;
mod cell_parser;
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
pub use cell_parser::CellParser;
pub use change::{LogPosition, Operation, RowChange};
pub use emit::Emitter;
pub use lines::RowLines;
pub use names::topic_name;
pub use patterns::Patterns;
pub use receive::{
    Action, ChangeEvent, ChangedCell, ColumnDefinition, ColumnKind, Event, EventColumn, EventTable,
    KeyChange, LogicalMessage, Receiver, Row, SchemaChange, TableChange, TableCount,
    TableDefinition, TableDifference, Transaction, TransactionPosition,
};
pub use table::{Column, Table};

/// How many tables an emitter or a receiver caches its plans for.
const TABLES_CACHED: usize = 4096;
