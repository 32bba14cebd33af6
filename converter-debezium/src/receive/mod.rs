//! Debezium's records to typed events.

mod cells;
mod column;
mod envelope;
mod event;
mod infer;
mod row;
mod shape;
mod source;
mod table;

use converter_core::data_transfer::{
    ConverterNames, JSON_SCHEMA_CONVERTER, UNAVAILABLE_VALUE_PLACEHOLDER,
};
use converter_core::internal::Cache;
use converter_core::{DataRef, Error, Limits, Params, Record, Result, Setting, Settings, Side};

pub use column::{ColumnKind, EventColumn};
pub use event::{ChangeEvent, Event};
pub use row::Row;
pub use table::EventTable;

use crate::key_columns::{KEY_COLUMNS, KeyColumns};
use crate::placeholder::Placeholder;
use crate::{Operation, TABLES_CACHED};
use envelope::{Contents, Envelope};
use shape::Shape;
use source::Source;

/// Reads decoded records as the events of Debezium 0.9 to 3.x, or of Transferia.
///
/// It works out an [`EventTable`] once for each schema. One receiver serves many threads.
///
/// The JSON converters read a NULL as its column's default, unless `JsonConverter` has
/// `replace.null.with.default=false` and `JsonSchemaConverter` has `ignore.default.for.nullables=true`.
/// For Transferia's messages, both need `dt.lenient.reading=true`.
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
    /// Only `JsonSchemaConverter`'s values are joined into batches, which have no keys.
    may_be_batched: bool,
    tables: Cache<Shape, EventTable>,
}

impl Receiver {
    /// The settings that it reads, besides [`Limits::SETTINGS`]. Give them as the source has them.
    pub const SETTINGS: &[Setting] = &[UNAVAILABLE_VALUE_PLACEHOLDER, KEY_COLUMNS];

    /// A receiver for a connector's settings. Those of other components pass.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem.
    pub fn new(params: &Params) -> Result<Self> {
        let settings =
            Settings::read_among_others(params, &[Self::SETTINGS, Limits::SETTINGS].concat())?;
        let (placeholder, key_columns) = (Placeholder::new(&settings), KeyColumns::read(&settings));
        let problems = [placeholder.as_ref().err(), key_columns.as_ref().err()];
        Error::all(problems.into_iter().flatten().cloned())?;
        let class = settings.text(&ConverterNames::of(Side::Value).class);
        Ok(Self {
            placeholder: placeholder?,
            key_columns: key_columns?,
            limits: Limits::from_settings(&settings),
            may_be_batched: ["JsonSchema", "JsonSchemaConverter", JSON_SCHEMA_CONVERTER]
                .contains(&class),
            tables: Cache::new(TABLES_CACHED),
        })
    }

    /// Says what a record is. A change borrows its values, and reads them only when asked.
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
        let row =
            |data: Option<DataRef<'a>>| Row::new(&table, data, envelope.key, &self.placeholder);
        let after = envelope.after.map(|after| row(Some(after)));
        let mut before = envelope.before.map(|before| row(Some(before)));
        if envelope.operation == Operation::Delete && envelope.key.is_some() {
            before.get_or_insert_with(|| row(None));
        }
        if let Some(before) = before.as_mut().filter(|_| source.may_log_only_keys()) {
            before.forget_made_up_values();
        }
        let key = after.as_ref().or(before.as_ref()).and_then(Row::key);
        let Envelope { operation, source: raw_source, .. } = *envelope;
        let position = source.position;
        Ok(ChangeEvent { table, operation, key, before, after, position, source: raw_source })
    }

    fn table(
        &self,
        record: &Record,
        envelope: &Envelope<'_>,
        source: &Source<'_>,
    ) -> Result<EventTable> {
        let shape = Shape::of(record, envelope, source);
        // The table's latest change may have gone to another thread.
        let known = match envelope.shows_its_table() {
            true => self.tables.get(&shape),
            false => self.tables.get_shared(&shape),
        };
        if let Some(table) = known {
            return Ok(EventTable::clone(&table));
        }
        let table = shape.describe(envelope, self)?;
        self.tables.insert(shape.as_before(), table.clone());
        self.tables.insert(shape, table.clone());
        Ok(table)
    }
}
