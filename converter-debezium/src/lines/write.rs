//! Writing table lines and change lines.

use converter_core::Result;
use converter_core::json_text::{Escaping, Json, append_string};
use converter_core::text::append;

use super::RowLines;
use crate::{Cell, ChangeEvent, Column, LogPosition, Table};

impl RowLines {
    /// Appends an event's line, after a table line if the table is new or has changed.
    ///
    /// Each line ends with `\n`. Types and values are those of [`ChangeEvent::to_row_change`].
    ///
    /// # Errors
    ///
    /// Those of `to_row_change`. Then nothing is appended.
    pub fn write(&mut self, event: &ChangeEvent<'_>, out: &mut Vec<u8>) -> Result<()> {
        // This is the only step that can fail, so nothing is appended after an error.
        let change = event.to_row_change()?;
        let table = &change.table;
        if self
            .known(table.schema(), table.name())
            .is_none_or(|known| known.table != *table)
        {
            table_line(table).append(out, Escaping::Minimal);
            out.push(b'\n');
            self.remember(table, true);
        }
        append(
            out,
            format_args!(r#"{{"op":"{}","schema":"#, change.operation.code()),
        );
        append_string(out, table.schema(), Escaping::Minimal);
        out.extend_from_slice(br#","name":"#);
        append_string(out, table.name(), Escaping::Minimal);
        out.extend_from_slice(br#","before":"#);
        append_row(out, table, change.before.as_deref());
        out.extend_from_slice(br#","after":"#);
        append_row(out, table, change.after.as_deref());
        if let Some(key) = &change.other_key {
            out.extend_from_slice(br#","other_key":"#);
            append_row(out, table, Some(key));
        }
        out.extend_from_slice(br#","source":"#);
        append_position(out, &change.position);
        out.extend_from_slice(b"}\n");
        Ok(())
    }
}

fn table_line(table: &Table) -> Json {
    let description = Json::object([
        ("schema", table.schema().into()),
        ("name", table.name().into()),
        (
            "key",
            Json::Array(table.key().map(|column| column.name().into()).collect()),
        ),
        (
            "columns",
            Json::Array(table.columns().iter().map(column).collect()),
        ),
    ]);
    Json::object([("table", description)])
}

fn column(column: &Column) -> Json {
    let always = [
        ("name", column.name().into()),
        ("type", column.type_name().into()),
        ("nullable", Json::Boolean(column.is_nullable)),
    ];
    let labels = column.labels.as_ref().map(|labels| {
        (
            "enum",
            Json::Array(labels.iter().map(|label| label.as_str().into()).collect()),
        )
    });
    let base = column.base.as_deref().map(|base| ("base", base.into()));
    Json::object(always.into_iter().chain(labels).chain(base))
}

fn append_row(out: &mut Vec<u8>, table: &Table, cells: Option<&[Cell<'_>]>) {
    let Some(cells) = cells else {
        return out.extend_from_slice(b"null");
    };
    let mut object = Object::open(out);
    for (column, cell) in table.columns().iter().zip(cells) {
        match cell {
            Cell::Text(text) => {
                append_string(object.member(column.name()), text, Escaping::Minimal)
            }
            Cell::Null => object.member(column.name()).extend_from_slice(b"null"),
            Cell::Unchanged => object
                .member(column.name())
                .extend_from_slice(br#"{"unchanged":true}"#),
            // Only absent cells are left, since `to_row_change` has turned every value into text.
            _ => {}
        }
    }
    object.close();
}

fn append_position(out: &mut Vec<u8>, position: &LogPosition) {
    let LogPosition {
        ts_us,
        snapshot,
        sequence,
        tx_id,
        lsn,
        origin,
        origin_lsn,
        server_id,
        gtid,
        file,
        pos,
        row,
        thread,
        step,
    } = position;
    // Oracle's are hexadecimal, and may look like a number with zeros before it.
    let transaction_number = tx_id
        .as_deref()
        .filter(|id| *id == "0" || !id.starts_with('0'))
        .and_then(|id| id.parse().ok());
    let numbers = [
        ("ts_us", *ts_us),
        ("txId", transaction_number),
        ("lsn", *lsn),
        ("origin_lsn", *origin_lsn),
        ("server_id", *server_id),
        ("pos", *pos),
        ("row", row.map(i64::from)),
        ("thread", *thread),
        ("step", *step),
    ];
    let tx_id = if transaction_number.is_none() {
        tx_id
    } else {
        &None
    };
    let texts = [
        ("snapshot", snapshot),
        ("sequence", sequence),
        ("txId", tx_id),
        ("origin", origin),
        ("gtid", gtid),
        ("file", file),
    ];
    let mut object = Object::open(out);
    for (name, number) in numbers
        .into_iter()
        .filter_map(|(name, number)| Some((name, number?)))
    {
        append(object.member(name), number);
    }
    for (name, text) in texts
        .into_iter()
        .filter_map(|(name, text)| Some((name, text.as_ref()?)))
    {
        append_string(object.member(name), text, Escaping::Minimal);
    }
    object.close();
}

/// A JSON object that is being written.
struct Object<'a> {
    out: &'a mut Vec<u8>,
    is_empty: bool,
}

impl<'a> Object<'a> {
    fn open(out: &'a mut Vec<u8>) -> Self {
        out.push(b'{');
        Self {
            out,
            is_empty: true,
        }
    }

    /// Writes a name, and gives the place for its value.
    fn member(&mut self, name: &str) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        append_string(self.out, name, Escaping::Minimal);
        self.out.push(b':');
        self.out
    }

    fn close(self) {
        self.out.push(b'}');
    }
}
