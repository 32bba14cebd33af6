//! `dt.batching.max.size`: joining small values into one message.

use converter_core::data_transfer::{BATCHING_MAX_SIZE, SAVE_TX_ORDER};
use converter_core::{Message, Record, Result, Side, Text};
use indexmap::IndexMap;

use super::{Components, MessageBuffer};
use crate::Format;

/// So that many tables cannot hold unbounded memory, all batches close when this many are open.
const MOST_OPEN: usize = 1024;

#[derive(Debug)]
pub(super) struct Batches {
    max_size: usize,
    /// All tables of a topic share a batch, so that their order survives.
    mixes_tables: bool,
    /// By topic and table, in the order of their first values.
    open: IndexMap<(Text, Text), Message<'static>>,
}

impl Batches {
    /// `None` if the settings ask for no batches.
    pub(super) fn new(components: &Components) -> Result<Option<Self>> {
        let Components {
            params, plugins, ..
        } = components;
        let given = plugins.read_settings(params, &[BATCHING_MAX_SIZE, SAVE_TX_ORDER])?;
        let (max_size, mixes_tables) = (
            given.size(&BATCHING_MAX_SIZE),
            given.boolean(&SAVE_TX_ORDER),
        );
        if max_size > 0 && components.format(Side::Value) != Some(Format::JsonSchema) {
            return Err(given
                .invalid(
                    &BATCHING_MAX_SIZE,
                    "only JsonSchemaConverter's values can be joined",
                )
                .with_help(format!(
                    "set value.converter={}",
                    Format::JsonSchema.class()
                )));
        }
        Ok((max_size > 0).then(|| Self {
            max_size,
            mixes_tables,
            open: IndexMap::new(),
        }))
    }

    /// The same settings, with nothing open.
    pub(super) fn emptied(&self) -> Self {
        Self {
            open: IndexMap::new(),
            ..*self
        }
    }

    /// The table's name, which tells the record's batch from the others of its topic.
    pub(super) fn table_of(&self, record: &Record) -> Text {
        let name = record.value.schema().and_then(|schema| schema.name());
        name.filter(|_| !self.mixes_tables)
            .unwrap_or_default()
            .into()
    }

    /// Adds a message's value to its batch, and appends a batch that this closes to `out`.
    pub(super) fn add(&mut self, table: Text, message: Message<'_>, out: &mut MessageBuffer) {
        let Some(value) = message.value.as_deref() else {
            return;
        };
        let key = (Text::from(&*message.topic), table);
        let is_crowded = self.open.len() == MOST_OPEN;
        match self.open.get_mut(&key) {
            // The bound is strict, as in Transferia. A value of the maximum or more is sent alone.
            Some(Message {
                value: Some(batch), ..
            }) if batch.len() + value.len() < self.max_size => {
                return batch.to_mut().extend_from_slice(value);
            }
            // The full batch is replaced by the `insert` below.
            Some(full) => out.push(full),
            None if is_crowded => self.flush(out),
            None => {}
        }
        self.open.insert(key, message.into_owned());
    }

    pub(super) fn flush(&mut self, out: &mut MessageBuffer) {
        self.open.drain(..).for_each(|(_, batch)| out.push(&batch));
    }
}
