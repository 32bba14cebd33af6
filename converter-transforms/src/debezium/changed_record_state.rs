//! Lists, in headers, the columns that an update changed and those that it did not.

use converter_core::cache::SharedSchema;
use converter_core::{
    Data, Header, Plugin, Record, Result, SchemaBuilder, SchemaRef, Setting, Settings, Text,
    Transform, Value,
};

use super::envelope::{Block, Envelopes};
use crate::operand::read_values;
use crate::plugin;

const CLASS: &str = "io.debezium.transforms.ExtractChangedRecordState";

const CHANGED: Setting = Setting::text(
    "header.changed.name",
    "A header for the names of the columns that changed.",
);
const UNCHANGED: Setting = Setting::text(
    "header.unchanged.name",
    "A header for the names of the other columns.",
);

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[CHANGED, UNCHANGED], ExtractChangedRecordState::new)
}

#[derive(Debug)]
struct ExtractChangedRecordState {
    lists: Vec<List>,
    envelopes: Envelopes<ComparisonPlan>,
}

#[derive(Debug)]
struct List {
    header: Text,
    schema: SharedSchema,
    is_of_changes: bool,
}

#[derive(Debug)]
struct ComparisonPlan {
    before: Block,
    after: Block,
    /// The columns of `after`, and their positions in `before`.
    columns: Vec<(Text, Option<usize>)>,
}

impl ExtractChangedRecordState {
    fn new(settings: &Settings) -> Result<Self> {
        let mut lists = Vec::new();
        for (setting, is_of_changes) in [(CHANGED, true), (UNCHANGED, false)] {
            if let Some(header) = settings.get(&setting) {
                let names = SchemaBuilder::array(SchemaBuilder::string().optional());
                // Debezium names the array's schema after the header.
                let schema = SharedSchema::new(names.optional().name(header).build()?);
                lists.push(List {
                    header: header.into(),
                    schema,
                    is_of_changes,
                });
            }
        }
        Ok(Self {
            lists,
            envelopes: Envelopes::new(CLASS),
        })
    }
}

impl Transform for ExtractChangedRecordState {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let Some(planned) = self.envelopes.plan(&record, ComparisonPlan::new)? else {
            return Ok(Some(record));
        };
        let (arity, plan) = &*planned;
        let envelope = read_values(record.value.value(), *arity)?;
        for list in &self.lists {
            let names = Value::Array(plan.names(envelope, list.is_of_changes)?);
            let data = Data::from_parts(Some(list.schema.get()), names);
            record.headers.push(Header::new(list.header.clone(), data));
        }
        Ok(Some(record))
    }
}

impl ComparisonPlan {
    fn new(envelope: SchemaRef<'_>) -> Result<Self> {
        let (before, old_row) = Block::find(envelope, "before")?;
        let (after, new_row) = Block::find(envelope, "after")?;
        let columns = new_row.fields().map(|column| {
            (
                column.name().into(),
                old_row.field(column.name()).map(|old| old.index()),
            )
        });
        Ok(Self {
            before,
            after,
            columns: columns.collect(),
        })
    }

    fn names(&self, envelope: &[Value], of_changes: bool) -> Result<Vec<Value>> {
        // As in Debezium, both lists are empty for anything but an update with its old row.
        let (Some(before), Some(after)) = (self.before.read(envelope)?, self.after.read(envelope)?)
        else {
            return Ok(Vec::new());
        };
        let columns = self
            .columns
            .iter()
            .zip(after)
            .filter(|((_, position), new)| {
                // A column that the old row lacks counts as changed.
                position.is_none_or(|position| before[position] != **new) == of_changes
            });
        Ok(columns.map(|((name, _), _)| name.clone().into()).collect())
    }
}
