//! `message.key.columns`: keys other than the tables' own.

use converter_core::text::Quoted;
use converter_core::{Result, Setting, Settings};

use crate::patterns::{self, Pattern};

pub(crate) const KEY_COLUMNS: Setting = Setting::text(
    "message.key.columns",
    "Chooses tables' key columns, as `schema.table:column,column;…` in regular expressions.",
);

/// In the order of the keys' fields.
#[derive(Debug)]
pub(crate) struct KeyColumns(Vec<KeyColumn>);

#[derive(Debug)]
struct KeyColumn {
    written: String,
    table: Pattern,
    /// For `schema.table.column`.
    column: Pattern,
}

impl KeyColumns {
    pub(crate) fn read(settings: &Settings) -> Result<Self> {
        let mut all = Vec::new();
        let entries = settings.text(&KEY_COLUMNS).split(';').map(str::trim);
        for entry in entries.filter(|entry| !entry.is_empty()) {
            let parts = entry
                // The last colon is taken, since the table's expression may have one in `(?:…)`.
                .rsplit_once(':')
                .filter(|(_, columns)| !columns.is_empty());
            let (table, columns) = parts.ok_or_else(|| {
                let problem = format!("expected `schema.table:column`, found {}", Quoted(entry));
                settings.invalid(&KEY_COLUMNS, problem)
            })?;
            for column in patterns::split(columns) {
                let expression = format!(r"(?:{})\.(?:{column})", table.trim());
                all.push(KeyColumn {
                    table: Pattern::new(table.trim(), settings, &KEY_COLUMNS)?,
                    column: Pattern::new(&expression, settings, &KEY_COLUMNS)?,
                    written: column,
                });
            }
        }
        Ok(Self(all))
    }

    /// The positions of the chosen columns; none if the setting says nothing of this table.
    pub(crate) fn choose(&self, table: &str, columns: &[&str]) -> Result<Option<Vec<usize>>> {
        let mut key = Vec::new();
        for wanted in &self.0 {
            let mut is_found = false;
            for (index, column) in columns.iter().enumerate() {
                if wanted.column.matches(&format!("{table}.{column}"))? {
                    is_found = true;
                    if !key.contains(&index) {
                        key.push(index);
                    }
                }
            }
            // A key that lacks a column makes distinct rows one.
            if !is_found && wanted.table.matches(table)? {
                let (column, table) = (Quoted(&wanted.written), Quoted(table));
                tracing::warn!("{column} in `message.key.columns` matches no column of {table}");
            }
        }
        Ok((!key.is_empty()).then_some(key))
    }
}
