//! Unwraps the row from a change event.

mod additions;
mod drop_fields;
mod settings;

use additions::{Addition, LocatedAddition};
use converter_core::cache::SharedSchema;
use converter_core::{
    Data, Error, Header, Loss, Plugin, Record, Result, SchemaBuilder, SchemaRef, Settings, Text,
    Transform, Value,
};
use drop_fields::DropFields;
use settings::{ADD_FIELDS, ADD_HEADERS, Deletes, FIELDS_PREFIX, HEADERS_PREFIX, ROUTE_BY, TABLE};

use super::envelope::{Block, Envelopes, Operation, is_blank, text_of};
use crate::operand::{field_of, values_of};
use crate::plugin;
use crate::reshape::Reshape;
use crate::settings::REPLACE_NULL;

const CLASS: &str = "io.debezium.transforms.ExtractNewRecordState";

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, TABLE, ExtractNewRecordState::new)
}

#[derive(Debug)]
struct ExtractNewRecordState {
    deletes: Deletes,
    keeps_tombstones: bool,
    drops_truncates: bool,
    fields: Vec<Addition>,
    headers: Vec<Addition>,
    route_by: Option<String>,
    drop_fields: Option<DropFields>,
    replaces_nulls: bool,
    required_string: SharedSchema,
    envelopes: Envelopes<UnwrapPlan>,
}

#[derive(Debug)]
struct UnwrapPlan {
    operation: Operation,
    /// Only a delete needs it, and an earlier transform may have removed it.
    before: Result<Row>,
    after: Row,
    /// The schema of `after`, which a null stands under.
    null_row: SharedSchema,
    fields: Vec<LocatedAddition>,
    headers: Vec<LocatedAddition>,
}

#[derive(Debug)]
struct Row {
    block: Block,
    reshape: Reshape,
    route_position: Option<usize>,
}

impl ExtractNewRecordState {
    fn new(settings: &Settings) -> Result<Self> {
        let (deletes, keeps_tombstones) = settings::delete_handling(settings);
        Ok(Self {
            deletes,
            keeps_tombstones,
            // A truncate deletes every row, so it goes where deletes are to leave no trace.
            drops_truncates: deletes == Deletes::Dropped && !keeps_tombstones
                || settings.allowed_loss().contains(Loss::UNDECLARED),
            fields: Addition::list(settings, &ADD_FIELDS, &FIELDS_PREFIX)?,
            headers: Addition::list(settings, &ADD_HEADERS, &HEADERS_PREFIX)?,
            route_by: settings.get(&ROUTE_BY).map(str::to_owned),
            drop_fields: DropFields::new(settings),
            // Java fills in defaults only where it copies the row, which is in the rewrite modes.
            replaces_nulls: deletes == Deletes::Rewritten && settings.boolean(&REPLACE_NULL),
            required_string: SharedSchema::new(SchemaBuilder::string().build()?),
            envelopes: Envelopes::new(CLASS),
        })
    }

    fn plan(&self, envelope: SchemaRef<'_>) -> Result<UnwrapPlan> {
        let fields = Addition::locate_all(&self.fields, envelope)?;
        Ok(UnwrapPlan {
            operation: Operation::find(envelope),
            before: self.plan_row(envelope, "before", &fields),
            after: self.plan_row(envelope, "after", &fields)?,
            null_row: SharedSchema::new(field_of(envelope, "after")?.schema().to_schema()),
            headers: Addition::locate_all(&self.headers, envelope)?,
            fields,
        })
    }

    fn plan_row(
        &self,
        envelope: SchemaRef<'_>,
        name: &str,
        fields: &[LocatedAddition],
    ) -> Result<Row> {
        let (block, schema) = Block::find(envelope, name)?;
        let mark = self
            .marks_rows()
            .then(|| ("__deleted", SchemaBuilder::string().optional().into()));
        let added = fields
            .iter()
            .map(|field| (&*field.name, field.schema.schema().into()));
        let reshape =
            Reshape::appending(schema, mark.into_iter().chain(added), self.replaces_nulls)?;
        let route = self
            .route_by
            .as_ref()
            .map(|column| field_of(schema, column))
            .transpose()?;
        Ok(Row {
            block,
            reshape,
            route_position: route.map(|field| field.index()),
        })
    }

    fn marks_rows(&self) -> bool {
        self.deletes == Deletes::Rewritten
    }

    fn tombstone(&self, mut record: Record) -> Option<Record> {
        if !self.keeps_tombstones {
            return None;
        }
        // A tombstone has no envelope, so Debezium adds only `op`, as a required string.
        for header in self.headers.iter().filter(|header| header.field == "op") {
            let delete = Data::from_parts(Some(self.required_string.get()), "d".into());
            record
                .headers
                .push(Header::new(header.name.clone(), delete));
        }
        Some(record)
    }

    fn event(
        &self,
        mut record: Record,
        plan: &UnwrapPlan,
        envelope: &mut [Value],
    ) -> Result<Option<Record>> {
        // Debezium tells a delete by its null `after`, and not by `op`.
        let is_delete = envelope[plan.after.block.position].is_null();
        let row = if is_delete {
            plan.before.as_ref().map_err(Clone::clone)?
        } else {
            &plan.after
        };
        let has_row = !envelope[row.block.position].is_null();
        // A delete without its old row is still a delete.
        if !has_row && plan.operation.of(envelope) != "d" {
            return if self.drops_truncates {
                Ok(None)
            } else {
                Err(truncate())
            };
        }
        if is_delete && self.deletes == Deletes::Dropped {
            return Ok(None);
        }
        for header in &plan.headers {
            let data = Data::from_parts(Some(header.schema.get()), header.value(envelope)?);
            record.headers.push(Header::new(header.name.clone(), data));
        }
        if let Some(topic) = self.route(row, envelope)? {
            record.topic = topic;
        }
        if !is_delete || has_row && self.marks_rows() {
            record.value = self.unwrap_row(row, &plan.fields, envelope, is_delete)?;
            if let Some(drop_fields) = &self.drop_fields {
                // Java adds a delete's fields after it has dropped others.
                drop_fields.apply(&mut record, if is_delete { plan.fields.len() } else { 0 })?;
            }
        } else if self.deletes != Deletes::Tombstone {
            // Unlike a real tombstone, this null has the row's schema. JsonConverter writes it as
            // the text `null`, and consumers of Debezium expect that.
            record.value = Data::from_parts(Some(plan.null_row.get()), Value::Null);
        }
        Ok(Some(record))
    }

    fn route(&self, row: &Row, envelope: &[Value]) -> Result<Option<Text>> {
        let Some((column, position)) = self.route_by.as_ref().zip(row.route_position) else {
            return Ok(None);
        };
        let Some(values) = row.block.read(envelope)? else {
            return Ok(None);
        };
        Ok(text_of(&values[position], column)?
            .filter(|text| !is_blank(text))
            .map(Text::from))
    }

    fn unwrap_row(
        &self,
        row: &Row,
        fields: &[LocatedAddition],
        envelope: &mut [Value],
        is_delete: bool,
    ) -> Result<Data> {
        let mark = self
            .marks_rows()
            .then(|| if is_delete { "true" } else { "false" }.into());
        // They may be the row's own columns, so they are read while it is in place.
        let added: Vec<_> = fields
            .iter()
            .map(|field| field.value(envelope))
            .collect::<Result<_>>()?;
        row.reshape.apply(
            envelope[row.block.position].take(),
            mark.into_iter().chain(added),
        )
    }
}

#[cold]
fn truncate() -> Error {
    let remedy = "have the connector skip truncates, with `skipped.operations=t`";
    Loss::UNDECLARED.refusal(
        "the event is a truncate, or has no row to unwrap",
        Some(remedy),
    )
}

impl Transform for ExtractNewRecordState {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        if record.value.is_null() {
            return Ok(self.tombstone(record));
        }
        let Some(planned) = self.envelopes.plan(&record, |schema| self.plan(schema))? else {
            return Ok(Some(record));
        };
        let (arity, plan) = &*planned;
        // What is left of the envelope stays in its `Data`, which frees it faster than a bare `Value`.
        let mut envelope = std::mem::take(&mut record.value);
        self.event(record, plan, values_of(envelope.value_mut(), *arity)?)
    }
}
