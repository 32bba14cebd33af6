//! The rows of the signal table.

use kconv::debezium::{Cell, Patterns};
use kconv::text::Quoted;
use kconv::{Error, Result};
use serde::Deserialize;

use crate::protocol::Values;
use crate::protocol::pgoutput::Tuple;

pub(super) const WINDOW_OPEN: &str = "snapshot-window-open";
pub(super) const WINDOW_CLOSE: &str = "snapshot-window-close";

/// A new row of the signal table.
pub(crate) struct Signal {
    pub(super) id: String,
    kind: String,
    data: String,
}

/// What a signal asks for.
pub(super) enum Command {
    Execute(Options),
    Stop(Options),
    Pause,
    Resume,
    Log(String),
}

/// A member that is not known is refused, since it may be meant to narrow the snapshot.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Options {
    #[serde(default)]
    data_collections: Vec<String>,
    #[serde(default, rename = "type")]
    pub(super) kind: SnapshotKind,
    pub(super) surrogate_key: Option<String>,
    #[serde(default)]
    additional_conditions: Vec<Condition>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(super) enum SnapshotKind {
    #[default]
    #[serde(alias = "INCREMENTAL")]
    Incremental,
    #[serde(alias = "BLOCKING")]
    Blocking,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Condition {
    data_collection: String,
    filter: String,
}

#[derive(Deserialize)]
struct LogData {
    message: String,
}

/// Tables, by regular expressions or by names in SQL's quotes.
pub(super) struct TableNames {
    patterns: Patterns,
    unquoted: Vec<String>,
}

impl Signal {
    /// As in Debezium, the columns count by their places. The marks of a window give `None`.
    pub(crate) fn read(row: Tuple<'_>) -> Result<Option<Self>> {
        let mut values = Values::new(row.bytes, row.format)?;
        let mut text = || {
            values.next().transpose().map(|cell| match cell {
                Some(Cell::Text(text)) => text.into_owned(),
                _ => String::new(),
            })
        };
        let signal = Self {
            id: text()?,
            kind: text()?,
            data: text()?,
        };
        Ok((![WINDOW_OPEN, WINDOW_CLOSE].contains(&signal.kind.as_str())).then_some(signal))
    }

    pub(super) fn command(&self) -> Result<Command> {
        let data = if self.data.trim().is_empty() {
            "{}"
        } else {
            &self.data
        };
        let command = match self.kind.as_str() {
            "execute-snapshot" => serde_json::from_str(data).map(Command::Execute),
            "stop-snapshot" => serde_json::from_str(data).map(Command::Stop),
            "pause-snapshot" => Ok(Command::Pause),
            "resume-snapshot" => Ok(Command::Resume),
            "log" => serde_json::from_str(data).map(|LogData { message }| Command::Log(message)),
            other => {
                return Err(Error::config(format!("the type {} is not implemented", Quoted(other))).with_help(
                    "the types are `execute-snapshot`, `stop-snapshot`, `pause-snapshot`, `resume-snapshot` and `log`",
                ));
            }
        };
        command.map_err(|error| Error::config(format!("its data cannot be read: {error}")))
    }
}

impl Options {
    /// `None` if it names no table.
    pub(super) fn tables(&self) -> Result<Option<TableNames>> {
        let names = Some(self.data_collections.as_slice()).filter(|it| !it.is_empty());
        names.map(TableNames::new).transpose()
    }

    /// The SQL of the first condition that is for this table.
    pub(super) fn filter(&self, table: &str) -> Result<Option<String>> {
        for condition in &self.additional_conditions {
            if TableNames::new(std::slice::from_ref(&condition.data_collection))?.matches(table)? {
                return Ok(Some(condition.filter.clone()));
            }
        }
        Ok(None)
    }
}

impl TableNames {
    fn new(names: &[String]) -> Result<Self> {
        Ok(Self {
            patterns: Patterns::new(names)?,
            unquoted: names.iter().map(|name| name.replace('"', "")).collect(),
        })
    }

    pub(super) fn matches(&self, table: &str) -> Result<bool> {
        Ok(self.unquoted.iter().any(|name| name == table) || self.patterns.matches(table)?)
    }
}
