//! Events to source records.

use std::sync::Arc;

use kconv::debezium::{Operation, RowChange};
use kconv::{Data, ErrorKind, Header, Record, Result, SchemaBuilder};
use kconv_connector::{Position, SourceRecord, TaskContext};
use uuid::Uuid;

use super::dead_letter::dead_letter;
use super::metadata::{Heartbeats, Transactions};
use crate::events::{Batch, Event, LogicalMessage, Spelling};
use crate::settings::Config;
use crate::settings::table::CONTEXT_HEADERS;

/// Where Debezium writes the address of a Java object.
const MESSAGE_COLLECTION: &str = "LOGICAL_DECODING_MESSAGE";

pub(super) struct RecordMaker {
    config: Arc<Config>,
    cx: TaskContext,
    partition: Position,
    /// Those of every row event and tombstone.
    headers: Vec<Header<Data>>,
    heartbeats: Heartbeats,
    transactions: Transactions,
    /// The records of one change.
    emitted: Vec<Record>,
}

impl RecordMaker {
    pub(super) fn new(config: &Arc<Config>, partition: Position, cx: &TaskContext) -> Result<Self> {
        Ok(Self {
            config: Arc::clone(config),
            cx: cx.clone(),
            partition,
            headers: context_headers(config, cx.task())?,
            heartbeats: Heartbeats::new(config)?,
            transactions: Transactions::new(config)?,
            emitted: Vec::new(),
        })
    }

    pub(super) fn make(&mut self, batch: &Batch) -> Result<Vec<SourceRecord>> {
        let events = batch.events_in(Spelling::Text);
        let mut out = Vec::with_capacity(events.len());
        let mut ends_in_snapshot = false;
        for event in events {
            let event = event?;
            ends_in_snapshot =
                matches!(&event, Event::Change(it) if it.operation == Operation::Read);
            match event {
                Event::Change(change) => self.change(&change, &mut out)?,
                Event::Message(message) => out.push(SourceRecord::new(self.message(&message)?)),
                Event::Begin(transaction) => {
                    out.push(SourceRecord::new(self.transactions.begin(transaction)))
                }
                Event::Commit(transaction) => {
                    out.push(SourceRecord::new(self.transactions.end(transaction)))
                }
                Event::Heartbeat => out.push(SourceRecord::new(self.heartbeats.record())),
                Event::Checkpoint(offset) => {
                    let last = match out.pop_if(|last| last.offset().is_none()) {
                        Some(last) => last.at(&self.partition, offset),
                        None => SourceRecord::offset_only(&self.partition, offset),
                    };
                    out.push(last.ending_transaction());
                }
            }
        }
        // A snapshot's query may stall for longer than Kafka keeps a transaction open.
        if let Some(last) = out.pop_if(|_| ends_in_snapshot) {
            out.push(last.ending_transaction());
        }
        Ok(out)
    }

    #[inline]
    fn change(&mut self, change: &RowChange<'_>, out: &mut Vec<SourceRecord>) -> Result<()> {
        // A snapshot's rows have the time of its start, which is no delay.
        if let Some(micros) = change.position.ts_us
            && change.operation != Operation::Read
        {
            self.cx.report_event_time(micros / 1000);
        }
        let emitter = &self.config.emitter;
        match emitter.emit(change, &mut self.emitted) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Data => {
                out.push(SourceRecord::new(dead_letter(change, emitter)?).rejected(error));
            }
            Err(error) => return Err(error),
        }
        for mut record in self.emitted.drain(..) {
            let collection = || format!("{}.{}", change.table.schema(), change.table.name());
            self.transactions
                .count(&mut record, &change.position, collection);
            record.headers.reserve_exact(self.headers.len());
            record.headers.extend_from_slice(&self.headers);
            out.push(SourceRecord::new(record));
        }
        Ok(())
    }

    fn message(&mut self, message: &LogicalMessage<'_>) -> Result<Record> {
        let LogicalMessage {
            prefix,
            content,
            position,
        } = message;
        let mut record = self
            .config
            .emitter
            .emit_message(prefix, content, position)?;
        self.transactions
            .count(&mut record, position, || MESSAGE_COLLECTION.to_owned());
        Ok(record)
    }
}

fn context_headers(config: &Config, task: u32) -> Result<Vec<Header<Data>>> {
    if !config.settings.boolean(&CONTEXT_HEADERS) {
        return Ok(Vec::new());
    }
    let schema = SchemaBuilder::string().build()?;
    let values = [
        ("connectorLogicalName", config.prefix().to_owned()),
        ("taskId", task.to_string()),
        ("connectorName", "postgresql".to_owned()),
        ("runId", Uuid::new_v4().to_string()),
    ];
    let header = |(name, value)| {
        Ok(Header::new(
            format!("__debezium.context.{name}"),
            Data::new(&schema, value)?,
        ))
    };
    values.into_iter().map(header).collect()
}
