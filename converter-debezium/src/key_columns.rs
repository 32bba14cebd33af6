//! `message.key.columns`: keys other than the tables' own.

use converter_core::internal::text::Quoted;
use converter_core::{Result, Setting, Settings};

use crate::patterns::{self, Pattern};

pub(crate) const KEY_COLUMNS: Setting = Setting::text(
    "message.key.columns",
    "Chooses tables' key columns, as `schema.table:column,column;…` in regular expressions.",
);

/// Patterns for `schema.table.column`, in the order of the keys' fields.
#[derive(Debug)]
pub(crate) struct KeyColumns(Vec<Pattern>);

impl KeyColumns {
    pub(crate) fn read(settings: &Settings) -> Result<Self> {
        let mut all = Vec::new();
        let entries = settings.text(&KEY_COLUMNS).split(';').map(str::trim);
        for entry in entries.filter(|entry| !entry.is_empty()) {
            let parts = entry.rsplit_once(':').filter(|(_, columns)| !columns.is_empty());
            let (table, columns) = parts.ok_or_else(|| {
                let problem = format!("expected `schema.table:column`, found {}", Quoted(entry));
                settings.invalid(&KEY_COLUMNS, problem)
            })?;
            for column in patterns::split(columns) {
                let expression = format!(r"(?:{})\.(?:{column})", table.trim());
                all.push(Pattern::new(&expression, settings, &KEY_COLUMNS)?);
            }
        }
        Ok(Self(all))
    }

    /// The positions of the chosen columns; none if the setting says nothing of this table.
    pub(crate) fn choose(&self, table: &str, columns: &[&str]) -> Result<Option<Vec<usize>>> {
        let mut key = Vec::new();
        for pattern in &self.0 {
            for (index, column) in columns.iter().enumerate() {
                if pattern.matches(&format!("{table}.{column}"))? && !key.contains(&index) {
                    key.push(index);
                }
            }
        }
        Ok((!key.is_empty()).then_some(key))
    }
}
