//! Finding a record's tables.

use std::borrow::Cow;

use kconv::{DataRef, Error, Record, Result, Value};

use crate::settings::{FieldPath, ListedTable, Routing, TableName};

/// It remembers the last answer, as records come in runs.
#[derive(Default)]
pub(super) struct Router {
    /// The topic and the route field's value that `tables` is for.
    last: Option<(String, String)>,
    tables: Vec<Route>,
}

pub(super) struct Route {
    pub(super) table: TableName,
    /// Whether the settings name this very table, so that its absence is no
    /// record's fault.
    pub(super) is_listed: bool,
}

impl Router {
    /// None if no table's `route-regex` matches.
    pub(super) fn route(&mut self, routing: &Routing, record: &Record) -> Result<&[Route]> {
        let value = match routing {
            Routing::Listed { field: None, .. } => Cow::Borrowed(""),
            Routing::Listed {
                field: Some(field), ..
            }
            | Routing::Dynamic(field) => route_value(field, record.value.as_ref())?,
        };
        let topic = &*record.topic;
        if !(self.last.as_ref()).is_some_and(|last| last.0 == topic && last.1 == value) {
            self.tables = match routing {
                Routing::Listed { tables, field } => {
                    listed(tables, topic, field.as_ref().map(|_| &*value))?
                }
                Routing::Dynamic(_) => vec![Route {
                    table: TableName::new(&value.to_lowercase())?,
                    is_listed: false,
                }],
            };
            self.last = Some((topic.to_owned(), value.into_owned()));
        }
        Ok(&self.tables)
    }
}

fn listed(tables: &[ListedTable], topic: &str, value: Option<&str>) -> Result<Vec<Route>> {
    let mut routes = Vec::<Route>::new();
    for ListedTable { name, route } in tables {
        let is_chosen = match (value, route) {
            (Some(value), Some(route)) => route.matches(value)?,
            (value, _) => value.is_none(),
        };
        if !is_chosen {
            continue;
        }
        let table = name.for_topic(topic)?;
        // A pattern may give a table that is listed too.
        if routes.iter().all(|it| it.table != table) {
            let is_listed = !name.is_pattern();
            routes.push(Route { table, is_listed });
        }
    }
    Ok(routes)
}

fn route_value<'a>(field: &FieldPath, row: DataRef<'a>) -> Result<Cow<'a, str>> {
    let text = field.find(row).and_then(|found| match found.value() {
        Value::String(text) => Some(Cow::Borrowed(&**text)),
        Value::Boolean(flag) => Some(flag.to_string().into()),
        _ => Some(found.as_i64().ok()?.to_string().into()),
    });
    text.ok_or_else(|| {
        Error::data(format!(
            "the route field {field} has no string, integer or boolean"
        ))
    })
}
