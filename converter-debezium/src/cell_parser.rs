//! PostgreSQL's text to typed cells.

use converter_core::Limits;

use crate::text::{parse, parse_uuid};
use crate::types::{Dialect, SqlType};
use crate::{Cell, Table};

/// Reads the text that a database prints for a table's values as typed [`Cell`]s.
///
/// ```
/// use converter_debezium::{Cell, CellParser, Column, Table};
///
/// let columns = [Column::new("ids", "bigint[]"), Column::new("area", "circle")];
/// let parser = CellParser::postgres(&Table::new("public", "maps", columns, &[])?);
/// assert_eq!(parser.parse(0, "{7,NULL}"), Cell::Array(vec![7.into(), Cell::Null]));
/// assert_eq!(parser.parse(1, "<(0,0),1>"), Cell::from("<(0,0),1>"));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CellParser {
    types: Vec<Option<SqlType>>,
    limits: Limits,
}

impl CellParser {
    /// A parser for a table of PostgreSQL's.
    pub fn postgres(table: &Table) -> Self {
        let columns = table.columns().iter();
        let types = columns.map(|column| Dialect::Postgres.type_of(column.type_name(), column));
        Self {
            types: types.collect(),
            limits: Limits::default(),
        }
    }

    /// The cell for a value of the column at `index`. A value that no other variant
    /// can hold, such as a composite or an array of two dimensions, stays [`Cell::Text`].
    pub fn parse<'a>(&self, index: usize, text: &'a str) -> Cell<'a> {
        let sql_type = self.types.get(index).and_then(Option::as_ref);
        let typed = sql_type.and_then(|sql_type| self.typed(sql_type, text));
        typed.unwrap_or_else(|| text.into())
    }

    /// None for a value that stays text.
    fn typed(&self, sql_type: &SqlType, text: &str) -> Option<Cell<'static>> {
        let cell = match sql_type {
            SqlType::Uuid => return parse_uuid(text).ok().map(Cell::Uuid),
            _ if sql_type.is_textual() => return None,
            _ => parse(text, sql_type, Dialect::Postgres, &self.limits).ok()?,
        };
        let (SqlType::Array(item_type), Cell::Array(items)) = (sql_type, &cell) else {
            return Some(cell.into_owned());
        };
        let item = |item: &Cell<'_>| {
            let typed = match item {
                Cell::Text(text) => self.typed(item_type, text),
                _ => None,
            };
            typed.unwrap_or_else(|| item.clone().into_owned())
        };
        Some(Cell::Array(items.iter().map(item).collect()))
    }
}
