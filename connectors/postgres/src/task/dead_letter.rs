//! What is kept of a change that cannot be converted.

use kconv::debezium::{Cell, Emitter, RowChange};
use kconv::{Data, Map, Record, Result, Value};

/// A record without a schema that has the server's text for each value. It leaves out the columns
/// that are masked or not published, and the values that the log lacks.
pub(super) fn dead_letter(change: &RowChange<'_>, emitter: &Emitter) -> Result<Record> {
    let table = &change.table;
    let row = |cells: &Vec<Cell<'_>>| {
        let mut row = Map::new();
        for (column, cell) in table.columns().iter().zip(cells) {
            let value = match cell {
                Cell::Text(text) => Value::from(&**text),
                Cell::Null => Value::Null,
                _ => continue,
            };
            if emitter.reveals(table, column)? {
                row.insert(column.name(), value);
            }
        }
        Ok(Value::Map(row))
    };
    let [before, after]: [Result<_>; 2] =
        [&change.before, &change.after].map(|it| it.as_ref().map_or(Ok(Value::Null), row));
    let value = Map::from_iter([
        ("op", Value::from(change.operation.code())),
        ("schema", table.schema().into()),
        ("table", table.name().into()),
        ("lsn", change.position.lsn.into()),
        ("before", before?),
        ("after", after?),
    ]);
    Ok(Record::new(emitter.topic(table)).with_value(Data::schemaless(value)))
}
