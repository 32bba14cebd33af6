//! Row changes to Debezium's records.

mod codec;
mod column;
mod filters;
mod losses;
mod masks;
mod message;
mod numbers;
mod plan;
mod records;
mod schema;
mod settings;
mod source;
mod substitutes;
mod temporal;

use std::sync::OnceLock;

use converter_core::cache::Cache;
use converter_core::{Limits, Params, Record, Result, Setting, Text, data_transfer};

use crate::table::SameTable;
use crate::{Column, LogPosition, RowChange, TABLES_CACHED, Table};
use message::MessagePlan;
use plan::TablePlan;
use records::Emission;
use settings::Config;

/// Turns row changes into the records that Debezium would publish for them.
///
/// It compiles a plan for each [`Table`] at that table's first change. One emitter serves many threads.
#[derive(Debug)]
pub struct Emitter {
    config: Config,
    /// A table that is not published has no plan.
    plans: Cache<Table, Option<TablePlan>>,
    message_plan: OnceLock<Result<MessagePlan>>,
}

impl Emitter {
    /// Debezium's settings that it reads or refuses, besides all of
    /// [`data_transfer::SETTINGS`].
    pub const SETTINGS: &[Setting] = settings::SETTINGS;

    /// Every setting that [`new`](Self::new) reads. Placeholders are expanded in these.
    pub fn all_settings() -> Vec<Setting> {
        [Self::SETTINGS, data_transfer::SETTINGS, Limits::SETTINGS].concat()
    }

    /// An emitter for a connector's settings. Those of other components pass.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem. `topic.prefix` must be set.
    pub fn new(params: &Params) -> Result<Self> {
        Ok(Self {
            config: Config::read(params)?,
            plans: Cache::with_sizes(TABLES_CACHED, |table, _| table.schema_size()),
            message_plan: OnceLock::new(),
        })
    }

    /// Publishes the table `schema.table` with all its columns, whatever the include and exclude
    /// lists say. Debezium does so for its signal table. Call it before the first change.
    #[must_use]
    pub fn with_table(mut self, full_name: impl Into<String>) -> Self {
        self.config.filters.exempt.push(full_name.into());
        self
    }

    /// Whether the include and exclude lists admit a table, so that a source need not read others.
    ///
    /// # Errors
    ///
    /// A data error if a regular expression takes too many steps.
    pub fn publishes(&self, schema: &str, table: &str) -> Result<bool> {
        self.config.publishes(schema, table)
    }

    /// The table with only the columns that its records need: those that are published, and those
    /// of the key. It fails as [`publishes`](Self::publishes) does.
    pub fn narrow(&self, table: &Table) -> Result<Table> {
        let chosen = plan::chosen_key(table, &self.config)?.unwrap_or_default();
        let mut columns = Vec::new();
        for (index, column) in table.columns().iter().enumerate() {
            let is_in_key = chosen.contains(&index) || table.key_positions().contains(&index);
            if is_in_key || self.config.filters.admit_column(table, column.name())? {
                columns.push(column.clone());
            }
        }
        let key = Vec::from_iter(table.key().map(Column::name));
        Table::new(table.schema(), table.name(), columns, &key)
    }

    /// Whether a column's values may be shown as they are: it is published, and has no mask. It
    /// fails as [`publishes`](Self::publishes) does.
    pub fn reveals(&self, table: &Table, column: &Column) -> Result<bool> {
        Ok(self.config.filters.admit_column(table, column.name())?
            && self.config.masks.find(table, column)?.is_none())
    }

    /// The topic of a table's records.
    pub fn topic(&self, table: &Table) -> Text {
        plan::topic(table, &self.config)
    }

    /// The record for a message from PostgreSQL's `pg_logical_emit_message`.
    ///
    /// # Errors
    ///
    /// A data error if the position's `tx_id` is no number.
    pub fn emit_message(
        &self,
        prefix: &str,
        content: &[u8],
        position: &LogPosition,
    ) -> Result<Record> {
        let plan = self
            .message_plan
            .get_or_init(|| MessagePlan::new(&self.config));
        let plan = plan.as_ref().map_err(Clone::clone)?;
        plan.record(&self.config, prefix, content, position)
    }

    /// Appends a change's records to `out`: one, or none if it is not published. A delete adds a
    /// tombstone, and an update that changes the key is a delete, a tombstone and a create.
    ///
    /// # Errors
    ///
    /// A data error, naming table and column, if a type is unknown or a cell does not fit its type,
    /// or Debezium's form would change a value and `allow.loss` does not accept that. Then nothing is appended.
    /// A configuration error if a mask names a column that is in the key or holds no text.
    pub fn emit(&self, change: &RowChange<'_>, out: &mut Vec<Record>) -> Result<()> {
        if self.config.skipped.contains(&change.operation) {
            return Ok(());
        }
        let table = &change.table;
        let compile = || {
            self.plans
                .get_or_make(table.clone(), || TablePlan::new(table, &self.config))
        };
        let emitted = self
            .plans
            .get(&SameTable(table))
            .map_or_else(compile, Ok)
            .and_then(|plan| match &*plan {
                Some(plan) => Emission::new(&self.config, plan, change).append(out),
                None => Ok(()),
            });
        emitted.map_err(|error| table.locate(error))
    }
}
