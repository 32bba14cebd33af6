//! Debezium's records to typed events.

mod actions;
mod cells;
mod column;
mod difference;
mod envelope;
mod event;
mod infer;
mod key_header;
mod latest;
mod members;
mod notices;
mod row;
mod shape;
mod source;
mod table;

use std::sync::Arc;

use converter_core::cache::Cache;
use converter_core::data_transfer::{
    BATCHING_MAX_SIZE, JSON_CONVERTER, JSON_SCHEMA_CONVERTER, UNAVAILABLE_VALUE_PLACEHOLDER,
};
use converter_core::{
    DataRef, Error, Limits, Loss, Params, Record, Result, Setting, Settings, Side,
};

pub use actions::{Action, ChangedCell, KeyChange};
pub use column::{ColumnKind, EventColumn};
pub use difference::TableDifference;
pub use event::{ChangeEvent, Event};
pub use notices::{
    ColumnDefinition, LogicalMessage, SchemaChange, TableChange, TableCount, TableDefinition,
    Transaction, TransactionPosition,
};
pub use row::Row;
pub use table::EventTable;

use crate::key_columns::{KEY_COLUMNS, KeyColumns};
use crate::placeholder::Placeholder;
use crate::{Operation, TABLES_CACHED};
use envelope::{Contents, Envelope};
use event::RawParts;
use latest::KnownTable;
use shape::Shape;
use source::Source;

/// Reads decoded records as the events of Debezium 0.9 to 3.x, or of Transferia.
///
/// It works out an [`EventTable`] once for each schema. One receiver serves many threads.
///
/// Decode the records with [`decoder_params`](Self::decoder_params), or the JSON converters refuse
/// some of Transferia's messages.
///
/// ```
/// use converter_core::{Decimal, Params};
/// use converter_debezium::{Cell, Column, Emitter, Event, Operation, Receiver, RowChange, Table};
///
/// # let columns = [Column::new("id", "bigint").not_null(), Column::new("total", "numeric(10,2)")];
/// # let orders = Table::new("public", "orders", columns, &["id"])?;
/// # let insert = RowChange::new(&orders, Operation::Create).with_after([7.into(), "12.50".into()]);
/// # let mut records = Vec::new();
/// # Emitter::new(&Params::new().with("topic.prefix", "shop"))?.emit(&insert, &mut records)?;
/// let receiver = Receiver::new(&Params::new())?;
///
/// let Event::Change(change) = receiver.receive(&records[0])? else { panic!() };
/// assert_eq!((change.table.name(), change.operation), ("orders", Operation::Create));
/// assert_eq!(change.after.unwrap().get("total")?, Cell::Decimal(Decimal::new(1250, 2)));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Receiver {
    placeholder: Placeholder,
    key_columns: KeyColumns,
    limits: Limits,
    allowed: Loss,
    /// The source is known to join values into batches, which have no keys.
    is_batched: bool,
    /// Only `JsonSchemaConverter`'s values can be joined.
    may_be_batched: bool,
    tables: Cache<Shape, KnownTable>,
}

impl Receiver {
    /// The settings that it reads, besides [`Limits::SETTINGS`]. Give them as the source has them.
    pub const SETTINGS: &[Setting] = &[
        UNAVAILABLE_VALUE_PLACEHOLDER,
        KEY_COLUMNS,
        BATCHING_MAX_SIZE,
        Loss::SETTING,
    ];

    /// A receiver for a connector's settings. Those of other components pass.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem.
    pub fn new(params: &Params) -> Result<Self> {
        let settings =
            Settings::read_among_others(params, &[Self::SETTINGS, Limits::SETTINGS].concat())?;
        let (placeholder, key_columns) =
            Error::both(Placeholder::new(&settings), KeyColumns::read(&settings))?;
        Ok(Self {
            placeholder,
            key_columns,
            limits: Limits::from_settings(&settings),
            allowed: settings.allowed_loss(),
            is_batched: settings.size(&BATCHING_MAX_SIZE) > 0,
            may_be_batched: uses(params, Side::Value, JSON_SCHEMA_CONVERTER),
            tables: Cache::with_sizes(TABLES_CACHED, |_, known| known.table.schema_size()),
        })
    }

    /// A connector's settings, with the defaults that its converters need when they feed a
    /// receiver.
    ///
    /// With them the two JSON converters read Transferia's messages, and keep a NULL in a column
    /// that has a default even under `allow.loss=null`. What `params` sets stays.
    pub fn decoder_params(params: &Params) -> Params {
        let placeholder = UNAVAILABLE_VALUE_PLACEHOLDER.name();
        let placeholder = params.get(placeholder).map(|text| (placeholder, text));
        let mut defaults = Params::new();
        for side in [Side::Key, Side::Value] {
            let keeps_nulls = if uses(params, side, JSON_CONVERTER) {
                ("replace.null.with.default", "false")
            } else if uses(params, side, JSON_SCHEMA_CONVERTER) {
                ("ignore.default.for.nullables", "true")
            } else {
                continue;
            };
            for (name, value) in [keeps_nulls, ("dt.lenient.reading", "true")]
                .into_iter()
                .chain(placeholder)
            {
                defaults.insert(format!("{side}.converter.{name}"), value);
            }
        }
        params.over(&defaults)
    }

    /// Reads a record as an event. A change borrows the record's values, and converts them on
    /// demand.
    ///
    /// # Errors
    ///
    /// A data error if the record is none of Debezium's, or a change lacks its row.
    pub fn receive<'a>(&self, record: &'a Record) -> Result<Event<'a>> {
        match envelope::open(record)? {
            Contents::Change(envelope) => self.change(record, &envelope).map(Event::Change),
            Contents::Other(event) => Ok(event),
        }
    }

    fn change<'a>(&self, record: &'a Record, envelope: &Envelope<'a>) -> Result<ChangeEvent<'a>> {
        let source = Source::read(envelope.source, envelope.source_prefix);
        let table = self.table(record, envelope, &source)?;
        let row = |data: Option<DataRef<'a>>| {
            Row::new(&table, data, envelope.key, Some(&self.placeholder))
        };
        let after = envelope.after.map(|after| row(Some(after)));
        let mut before = envelope.before.map(|before| row(Some(before)));
        // A delete without its old row still says, in its key, which row it was.
        if envelope.operation == Operation::Delete && envelope.key.is_some() {
            before.get_or_insert_with(|| row(None));
        }
        if let Some(before) = before.as_mut().filter(|_| source.may_log_only_keys()) {
            before.forget_made_up_values();
        }
        // The key is taken from the old row only where there is no new one, as in a delete.
        let key = after.as_ref().or(before.as_ref()).and_then(Row::key);
        let Envelope {
            operation,
            source: raw_source,
            ..
        } = *envelope;
        let position = source.position;
        Ok(ChangeEvent {
            table,
            operation,
            key,
            before,
            after,
            position,
            source: raw_source,
            raw: RawParts {
                key: envelope.key,
                headers: &record.headers,
                envelope: envelope.rows,
            },
        })
    }

    fn table(
        &self,
        record: &Record,
        envelope: &Envelope<'_>,
        source: &Source<'_>,
    ) -> Result<EventTable> {
        let shape = Shape::of(record, envelope, source);
        if !envelope.shows_its_table() {
            // The table's latest change may have gone to another thread.
            return match self.tables.get_shared(&shape) {
                Some(known) => Ok(known.latest.get()),
                None => self.first_table(shape, envelope),
            };
        }
        if let Some(known) = self.tables.get(&shape) {
            known.latest.set(&known.table);
            return Ok(known.table.clone());
        }
        let table = shape.describe(envelope, self)?;
        // This entry serves later changes that do not show their table, such as a truncate.
        let first = || Ok(KnownTable::first(&table));
        let latest = Arc::clone(&self.tables.get_or_make(shape.as_before(), first)?.latest);
        latest.set(&table);
        let known = self.tables.insert(shape, KnownTable { table, latest });
        Ok(known.table.clone())
    }

    /// The table of a change that does not show it, and that follows no other.
    fn first_table(&self, shape: Shape, envelope: &Envelope<'_>) -> Result<EventTable> {
        let table = shape.describe(envelope, self)?;
        let known = self
            .tables
            .get_or_make(shape, || Ok(KnownTable::first(&table)))?;
        Ok(known.latest.get())
    }
}

/// Whether a side has this converter, under its whole name or a short one.
fn uses(params: &Params, side: Side, class: &str) -> bool {
    let given = params.get(&format!("{side}.converter")).map(str::trim);
    let given = given
        .filter(|given| !given.is_empty())
        .unwrap_or(JSON_CONVERTER);
    let simple = class.rsplit('.').next().unwrap_or(class);
    [class, simple, simple.trim_end_matches("Converter")].contains(&given)
}
