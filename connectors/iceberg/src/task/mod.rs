//! The sink's task: it takes records, and decides when to commit.
//!
//! The group's offsets are committed only when every table has its rows. They may
//! lag behind the tables' marks, and never lead.

mod metrics;
mod router;
mod tables;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use kconv::{DataRef, Error, ErrorKind, ErrorPolicy, Loss, Record, Result, Value, async_trait};
use kconv_connector::{SinkBatch, SinkOffsets, SinkTask, TaskContext, TopicPartition};

use self::metrics::Metrics;
use self::router::Router;
use self::tables::Tables;
use crate::catalog::Catalog;
use crate::commit::Committed;
use crate::errors::retry;
use crate::files::Operation;
use crate::settings::Config;
use crate::table::{Environment, Row};
use crate::takeover::{self, Broker};

pub(crate) struct Task {
    cx: TaskContext,
    env: Environment,
    broker: Option<Broker>,
    skips_bad_records: bool,
    router: Router,
    tables: Tables,
    metrics: Metrics,
    /// For each partition, the first offset since the last commit.
    starts: SinkOffsets,
    /// For each partition, the highest mark that is known to lie within it.
    checked_marks: SinkOffsets,
    /// When the first record since the last commit came.
    waiting_since: Option<Instant>,
    is_full: bool,
}

impl Task {
    pub(crate) async fn start(config: Arc<Config>, cx: &TaskContext) -> Result<Self> {
        let (connector, params) = (cx.connector_context(), config.settings.params());
        let group = takeover::group(&config, connector)?;
        let broker = Broker::take_over(&config, connector, &group).await?;
        let connect = || Catalog::connect(&config.catalog, connector);
        let catalog = retry(config.retry_timeout, connect).await?;
        let losses = connector
            .plugins()
            .read_settings(params, &[Loss::SETTING])?;
        let policy = ErrorPolicy::with_plugins(params, connector.plugins())?;
        Ok(Self {
            cx: cx.clone(),
            env: Environment {
                config,
                catalog,
                group,
                allowed_loss: losses.allowed_loss(),
            },
            broker,
            skips_bad_records: policy.skips_bad_records(),
            router: Router::default(),
            tables: Tables::default(),
            metrics: Metrics::new(cx)?,
            starts: BTreeMap::new(),
            checked_marks: BTreeMap::new(),
            waiting_since: None,
            is_full: false,
        })
    }

    /// Gives a record to each of its tables. A data error is the record's fault.
    async fn write(
        &mut self,
        record: &Record,
        partition: &TopicPartition,
        offset: i64,
    ) -> Result<()> {
        let env = &self.env;
        let Some(row) = row_of(record, &env.config)? else {
            return Ok(());
        };
        let routes = self.router.route(&env.config.routing, record)?;
        if routes.is_empty() {
            self.metrics.unrouted.add(1);
        }
        let mut rejection = Ok(());
        for route in routes {
            let written = async {
                let table = self.tables.get(route, row, env).await?;
                let mark = table.mark(partition);
                if offset >= mark {
                    return table.write(row, (partition, offset), env).await;
                }
                if self
                    .checked_marks
                    .get(partition)
                    .is_none_or(|&it| it < mark)
                {
                    let (broker, name) = (self.broker.as_ref(), &route.table);
                    Box::pin(takeover::check_mark(broker, name, partition, mark, env)).await?;
                    self.checked_marks.insert(partition.clone(), mark);
                }
                // If it was bad, its dead letter was acknowledged before the
                // table's commit.
                self.metrics.repeated.add(1);
                Ok(())
            };
            match written.await {
                Err(error) if error.kind() != ErrorKind::Data => return Err(error),
                // The other tables still get it.
                written => rejection = rejection.and(written),
            }
        }
        rejection
    }

    fn is_commit_due(&self) -> bool {
        let interval = self.env.config.commit_interval;
        self.is_full || (self.waiting_since).is_some_and(|it| it.elapsed() >= interval)
    }

    fn request_commit_if_due(&self) {
        if self.is_commit_due() {
            self.cx.request_commit();
        }
    }
}

#[async_trait]
impl SinkTask for Task {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        self.waiting_since.get_or_insert_with(Instant::now);
        let mut partition = TopicPartition::new("", -1);
        let origins = (0..).map_while(|index| batch.origin(index));
        for (index, (record, origin)) in batch.records().iter().zip(origins).enumerate() {
            if (origin.partition, origin.topic) != (partition.partition, &partition.topic) {
                partition = TopicPartition::new(origin.topic, origin.partition);
                self.starts
                    .entry(partition.clone())
                    .or_insert(origin.offset);
            }
            let error = match self.write(record, &partition, origin.offset).await {
                Ok(()) => continue,
                Err(error) if error.kind() == ErrorKind::Data => error,
                Err(error) => return Err(error),
            };
            if self.skips_bad_records {
                batch.reject(index, error);
                continue;
            }
            // The task ends, and a mark past this record would hide it from the
            // next. An earlier record of the same message has set one already.
            if index > 0 && batch.origin(index - 1) == Some(origin) {
                return Err(error.context(format!("the message at {partition}@{}", origin.offset)));
            }
            batch.reject(index, error);
            break;
        }
        let size = self.tables.end_batch(&self.env).await?;
        self.is_full = size > self.env.config.memory_bytes;
        self.metrics.buffered_bytes.set(size as f64);
        let uncommitted = &self.metrics.uncommitted;
        uncommitted.set(uncommitted.get() + batch.records().len() as f64);
        self.request_commit_if_due();
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        if self.waiting_since.take().is_none() {
            return Ok(());
        }
        let starts = std::mem::take(&mut self.starts);
        match self.tables.commit(&self.env).await? {
            Committed::Yes => self.metrics.note_commit(),
            Committed::Overtaken => {
                // A seek also keeps the worker from committing what was reached.
                for (partition, &offset) in &starts {
                    self.cx.seek(partition, offset);
                }
                self.metrics.overtaken.add(1);
            }
        }
        self.is_full = false;
        self.metrics.buffered_bytes.set(0.0);
        self.metrics.uncommitted.set(0.0);
        Ok(())
    }

    async fn pre_commit(&mut self, reached: &SinkOffsets) -> Result<SinkOffsets> {
        if self.is_commit_due() {
            self.flush().await?;
        }
        Ok(match self.waiting_since {
            Some(_) => SinkOffsets::new(),
            None => reached.clone(),
        })
    }

    async fn assigned(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        if let Some(broker) = &self.broker {
            for (partition, offset) in broker.tabular_offsets(partitions).await? {
                self.cx.seek(&partition, offset);
            }
        }
        Ok(())
    }

    async fn idle(&mut self) -> Result<()> {
        self.request_commit_if_due();
        Ok(())
    }
}

/// `None` for a tombstone that can be skipped.
fn row_of<'a>(record: &'a Record, config: &Config) -> Result<Option<Row<'a>>> {
    let value = record.value.as_ref();
    match value.value() {
        // Without a `cdc-field`, a tombstone is the only sign of a delete.
        Value::Null if config.has_upserts && config.cdc_field.is_none() => {
            let help = "mark deletes with `iceberg.tables.cdc-field`, or drop tombstones with \
                        `Filter` and `RecordIsTombstone`";
            return Err(Error::data("a tombstone deletes no row").with_help(help));
        }
        Value::Null => return Ok(None),
        Value::Struct(_) | Value::Map(_) => {}
        other => {
            let problem = format!("expected a struct or a map, found {}", other.describe());
            return Err(Error::data(problem).with_help("`HoistField` makes a row of one value"));
        }
    }
    let operation = operation_of(value, config)?;
    Ok(Some(Row { value, operation }))
}

fn operation_of(value: DataRef<'_>, config: &Config) -> Result<Operation> {
    let Some(field) = &config.cdc_field else {
        return Ok(Operation::Write);
    };
    match field.find(value).map(|it| it.as_str()).transpose()? {
        Some(code) if code.trim_start().starts_with(['D', 'd']) => Ok(Operation::Delete),
        // An insert is an upsert too, as a source may send it twice.
        Some(_) => Ok(Operation::Write),
        None if config.is_upsert_mode => Ok(Operation::Write),
        // A misspelt field would turn each delete into an upsert of the deleted row.
        None => Err(Error::data(format!("the `cdc-field` {field} has no value"))
            .with_help("`iceberg.tables.upsert-mode-enabled=true` makes such a record an upsert")),
    }
}
