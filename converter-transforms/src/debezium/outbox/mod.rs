//! Makes events of the rows that are inserted into an outbox table.

mod settings;
mod table;

use std::sync::Once;

use converter_core::text::Quoted;
use converter_core::{
    Data, Error, Header, Plugin, Record, Result, SchemaRef, Settings, Text, Transform, Value,
};
use settings::{
    EXPAND, NULLS, PAYLOAD, Place, ROUTE_REGEX, ROUTE_REPLACEMENT, TOMBSTONES, UPDATES,
};
use table::{ColumnNames, Table};

use super::envelope::{Envelopes, Operation, is_blank, text_of};
use super::expand::{Expander, Nulls};
use crate::operand::values_of;
use crate::plugin;
use crate::router::Router;

const CLASS: &str = "io.debezium.transforms.outbox.EventRouter";

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &settings::table(), EventRouter::new)
}

#[derive(Debug)]
struct EventRouter {
    names: ColumnNames,
    router: Router,
    makes_tombstones: bool,
    on_update: &'static str,
    expander: Option<Expander>,
    unexpanded_warning: Once,
    envelopes: Envelopes<OutboxPlan>,
}

#[derive(Debug)]
struct OutboxPlan {
    operation: Operation,
    timestamp: Option<usize>,
    /// Deletes and updates are dropped even if the table is no outbox.
    table: Result<Table>,
}

impl EventRouter {
    fn new(settings: &Settings) -> Result<Self> {
        let nulls = match settings.choice(&NULLS) {
            "optional_bytes" => Nulls::OptionalBytes,
            _ => Nulls::LeftOut,
        };
        let expander = || Expander::new(Some(settings.text(&PAYLOAD)), nulls, settings);
        Ok(Self {
            names: ColumnNames::new(settings)?,
            router: Router::new(settings, &ROUTE_REGEX, &ROUTE_REPLACEMENT)?,
            makes_tombstones: settings.boolean(&TOMBSTONES),
            on_update: settings.choice(&UPDATES),
            expander: settings.boolean(&EXPAND).then(expander),
            unexpanded_warning: Once::new(),
            envelopes: Envelopes::new(CLASS),
        })
    }

    fn plan(&self, envelope: SchemaRef<'_>) -> OutboxPlan {
        OutboxPlan {
            operation: Operation::find(envelope),
            timestamp: envelope.field("ts_ms").map(|field| field.index()),
            table: self.names.locate(envelope),
        }
    }

    #[cold]
    fn report_update(&self, topic: &str) -> Result<()> {
        let topic = Quoted(topic);
        match self.on_update {
            "warn" => tracing::warn!("an update of the outbox table of {topic} is dropped"),
            "error" => tracing::error!("an update of the outbox table of {topic} is dropped"),
            _ => {
                return Err(
                    Error::data("a row of the outbox table was updated").with_help(format!(
                        "only insert into it, or set `{}=warn` to drop updates",
                        UPDATES.name()
                    )),
                );
            }
        }
        Ok(())
    }

    /// Sets all of the record but its value, and gives the route.
    fn address(&self, record: &mut Record, table: &Table, row: &[Value]) -> Result<Text> {
        let route = text_of(&row[table.route.position], &table.route.name)?.ok_or_else(|| {
            Error::data("expected text to route by, found null").in_field(&table.route.name)
        })?;
        // As in Debezium, a route that the pattern does not match is itself the topic.
        record.topic = self.router.route(route)?.unwrap_or_else(|| route.into());
        record.key = table.key.data(row);
        record.headers.push(Header::new("id", table.id.data(row)));
        let headers = table.placed(Place::Header);
        record
            .headers
            .extend(headers.map(|(alias, column)| Header::new(alias.clone(), column.data(row))));
        // The partition was chosen for the outbox table's topic, and means nothing in the new one.
        record.partition = None;
        for (_, column) in table.placed(Place::Partition) {
            record.partition = column.int32(row)?;
        }
        if let Some(column) = &table.timestamp {
            record.timestamp = column.millis(row)?.or(record.timestamp);
        }
        Ok(route.into())
    }

    /// `None` for text that stays as it is.
    fn expand(&self, text: &str, column: &str) -> Option<Data> {
        let warn = |error: &Error| {
            let (column, setting) = (Quoted(column), EXPAND.name());
            tracing::warn!(
                "a {column} stays a string despite `{setting}`, as will any like it: {}",
                // Only the message is logged: the error's content is a part of the record.
                error.message()
            );
        };
        let expanded = self.expander.as_ref()?.expand(text);
        let (schema, value) = expanded
            .inspect_err(|error| self.unexpanded_warning.call_once(|| warn(error)))
            .ok()?;
        Some(Data::from_parts(Some(schema), value))
    }

    fn value(&self, table: &Table, row: &mut [Value], route: &str) -> Result<Data> {
        let payload = table.take_payload(row);
        let expanded = match payload.value() {
            Value::Null if self.makes_tombstones => return Ok(Data::NULL),
            Value::String(text) if self.makes_tombstones && is_blank(text) => {
                return Ok(Data::NULL);
            }
            Value::String(text) => self.expand(text, &table.payload.name),
            _ => None,
        };
        table.wrap(expanded.unwrap_or(payload), row, route)
    }
}

impl Transform for EventRouter {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let Some(planned) = self
            .envelopes
            .plan(&record, |schema| Ok(self.plan(schema)))?
        else {
            // The tombstone after a deleted row is dropped, like the delete itself.
            return Ok(Some(record).filter(|record| !record.value.is_null()));
        };
        let (arity, plan) = &*planned;
        let mut envelope = record.value.value_mut().take();
        let envelope = values_of(&mut envelope, *arity)?;
        match plan.operation.of(envelope) {
            // Applications delete a row once it is logged, so a delete is no event.
            "d" => return Ok(None),
            "u" => return self.report_update(&record.topic).map(|()| None),
            _ => {}
        }
        record.timestamp = match plan.timestamp.map(|position| &envelope[position]) {
            Some(Value::Int64(millis)) => Some(*millis),
            _ => None,
        };
        let table = plan.table.as_ref().map_err(Clone::clone)?;
        let row = table.after.values(envelope)?.ok_or_else(|| {
            Error::data("the event has no row to route")
                .with_help("have the connector skip truncates, with `skipped.operations=t`")
        })?;
        let route = self.address(&mut record, table, row)?;
        record.value = self.value(table, row, &route)?;
        Ok(Some(record))
    }
}
