//! What a task holds for one table between two commits.

mod definition;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use kconv::{DataRef, Error, ErrorKind, Loss, Result, Schema, Value};
use kconv_connector::TopicPartition;

use crate::catalog::{Catalog, Loaded};
use crate::commit::{Commit, Committed, Marks, NewFiles, marks_property};
use crate::errors::retry;
use crate::files::{Buffer, ClosedFile, Intake, Layout, Operation, WriteRules};
use crate::settings::{Config, TableName, WRITE_PROPERTIES};

/// Credentials that a catalog gives expire, so older ones are asked for again.
const CREDENTIALS_AGE: Duration = Duration::from_secs(60);
/// A run of bad records must not ask the catalog once for each.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// A topic seldom mixes more schemas than this.
const KNOWN_SCHEMAS: usize = 16;

/// What all tables of a task share.
pub(crate) struct Environment {
    pub(crate) config: Arc<Config>,
    pub(crate) catalog: Catalog,
    /// The name under which the marks are kept.
    pub(crate) group: String,
    pub(crate) allowed_loss: Loss,
}

/// A record's value, and what it does.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) value: DataRef<'a>,
    pub(crate) operation: Operation,
}

pub(crate) struct Table {
    name: TableName,
    /// Its schema is that of the buffer's present intake.
    loaded: Loaded,
    rules: WriteRules,
    property: String,
    marks: Marks,
    /// The offsets of the records that were taken.
    offsets: BTreeMap<TopicPartition, Range<i64>>,
    /// The schemas of records that need no change to the table, the newest last.
    known_schemas: Vec<Schema>,
    buffer: Buffer,
    files: NewFiles,
}

pub(crate) fn no_such_table(name: &TableName) -> Error {
    Error::data(format!("{name} does not exist"))
        .with_help("create it, or set `iceberg.tables.auto-create-enabled=true`")
}

impl Environment {
    fn write_rules(&self, name: &TableName) -> WriteRules {
        let config = &self.config;
        // With evolution, it is the error for a field without a column that adds one.
        let kinds = [
            Loss::NULL,
            Loss::PRECISION,
            Loss::RANGE,
            Loss::SCHEMA,
            Loss::GUESS,
        ];
        let kinds = (kinds.into_iter()).chain((!config.evolves_tables).then_some(Loss::UNDECLARED));
        let allowed = kinds.filter(|&it| self.allowed_loss.contains(it));
        WriteRules {
            columns: config.columns,
            allowed_loss: allowed.fold(Loss::NONE, |all, it| all | it),
            key: (config.has_upserts).then(|| config.table(name).id_columns.clone()),
            properties: config.properties(&WRITE_PROPERTIES),
        }
    }
}

impl Table {
    /// Loads a table, or creates it for this row. `None` if it is missing, and
    /// none are to be created.
    pub(crate) async fn open(
        name: &TableName,
        row: Row<'_>,
        env: &Environment,
    ) -> Result<Option<Self>> {
        let (config, rules) = (&env.config, env.write_rules(name));
        let loaded = match retry(config.retry_timeout, || env.catalog.load(name)).await? {
            Some(loaded) => loaded,
            None if config.creates_tables => definition::create(name, row, &rules, env).await?,
            None => return Ok(None),
        };
        let property = marks_property(&env.group, &config.table(name).branch);
        Ok(Some(Self {
            name: name.clone(),
            marks: Marks::of(&loaded.metadata, &property).map_err(about(name))?,
            buffer: Buffer::new(intake(&loaded, &rules).map_err(about(name))?),
            loaded,
            rules,
            property,
            offsets: BTreeMap::new(),
            known_schemas: Vec::new(),
            files: NewFiles::default(),
        }))
    }

    /// The offset after the last record of this partition that the table had
    /// when it was opened.
    pub(crate) fn mark(&self, partition: &TopicPartition) -> i64 {
        self.marks.get(partition)
    }

    /// Takes a row. After a data error all is as it was.
    pub(crate) async fn write(
        &mut self,
        row: Row<'_>,
        (partition, offset): (&TopicPartition, i64),
        env: &Environment,
    ) -> Result<()> {
        let may_evolve = env.config.evolves_tables && row.operation == Operation::Write;
        let schema = (row.value.schema()).filter(|_| matches!(row.value.value(), Value::Struct(_)));
        // A schema is compared with the table once. Without one, only a row that
        // does not fit is looked at.
        if let Some(schema) = schema.filter(|_| may_evolve)
            && !self
                .known_schemas
                .iter()
                .rev()
                .any(|it| it.as_ref() == schema)
        {
            Box::pin(self.evolve(row, env)).await?;
            if self.known_schemas.len() == KNOWN_SCHEMAS {
                self.known_schemas.remove(0);
            }
            self.known_schemas.push(schema.to_schema());
        }
        let mut taken = self.buffer.intake().push(row.value, row.operation);
        if taken.is_err() {
            match may_evolve && schema.is_none() {
                true => Box::pin(self.evolve(row, env)).await?,
                false => Box::pin(self.refresh(env)).await?,
            }
            taken = self.buffer.intake().push(row.value, row.operation);
        }
        taken.map_err(about(&self.name))?;
        match self.offsets.get_mut(partition) {
            Some(range) => range.end = offset + 1,
            None => _ = self.offsets.insert(partition.clone(), offset..offset + 1),
        }
        Ok(())
    }

    /// About the bytes of memory in use.
    pub(crate) fn size(&self) -> usize {
        self.buffer.size() + self.files.size()
    }

    /// The bytes that [`close_largest_file`](Self::close_largest_file) would free.
    pub(crate) fn closable_size(&self) -> usize {
        self.buffer.closable_size()
    }

    pub(crate) async fn close_full_files(&mut self, env: &Environment) -> Result<()> {
        while self.buffer.advance().await? {
            self.close_largest_file(env).await?;
        }
        Ok(())
    }

    pub(crate) async fn close_largest_file(&mut self, env: &Environment) -> Result<()> {
        match self.buffer.close_largest().await? {
            Some(file) => self.store(file, env).await,
            None => Ok(()),
        }
    }

    /// Makes no snapshot if no row was taken.
    pub(crate) async fn commit(mut self, env: &Environment) -> Result<Committed> {
        if self.offsets.is_empty() {
            return Ok(Committed::Yes);
        }
        while let Some(file) = self.buffer.drain().await? {
            self.store(file, env).await?;
        }
        let commit = Commit {
            name: &self.name,
            uuid: self.loaded.metadata.uuid(),
            branch: &env.config.table(&self.name).branch,
            property: &self.property,
            offsets: &self.offsets,
            files: &self.files,
        };
        commit.run(&env.catalog, env.config.retry_timeout).await
    }

    async fn evolve(&mut self, row: Row<'_>, env: &Environment) -> Result<()> {
        let evolved = definition::evolve(&self.name, &self.loaded, row, &self.rules, env).await;
        match evolved.map_err(about(&self.name))? {
            Some(loaded) => self.switch_to(loaded).await,
            None => Ok(()),
        }
    }

    /// Someone may have added the column that a record needs.
    async fn refresh(&mut self, env: &Environment) -> Result<()> {
        if self.loaded.time.elapsed() < REFRESH_INTERVAL {
            return Ok(());
        }
        let loaded = retry(env.config.retry_timeout, || env.catalog.reload(&self.name)).await?;
        self.switch_to(loaded).await
    }

    async fn switch_to(&mut self, loaded: Loaded) -> Result<()> {
        if loaded.metadata.uuid() != self.loaded.metadata.uuid() {
            let name = &self.name;
            return Err(Error::io(format!(
                "{name} was replaced while it was written"
            )));
        }
        if loaded.metadata.current_schema_id() != self.loaded.metadata.current_schema_id() {
            let intake = intake(&loaded, &self.rules).map_err(about(&self.name))?;
            self.buffer.replace_intake(intake).await?;
        }
        self.loaded = loaded;
        Ok(())
    }

    async fn store(&mut self, file: ClosedFile, env: &Environment) -> Result<()> {
        let (name, loaded) = (&self.name, &self.loaded);
        let renewed = retry(env.config.retry_timeout, || async {
            let renewed = match loaded.time.elapsed() > CREDENTIALS_AGE {
                true => Some(env.catalog.reload(name).await?),
                false => None,
            };
            let storage = &renewed.as_ref().unwrap_or(loaded).storage;
            let written = storage.write(file.description.file_path(), file.bytes.clone());
            written.await.map(|()| renewed)
        });
        if let Some(renewed) = renewed.await? {
            (self.loaded.storage, self.loaded.time) = (renewed.storage, renewed.time);
        }
        self.files.push(file.kind, file.description);
        Ok(())
    }
}

fn intake(loaded: &Loaded, rules: &WriteRules) -> Result<Intake> {
    let metadata = &loaded.metadata;
    Intake::new(
        &Layout::new(metadata, metadata.current_schema(), rules)?,
        rules,
    )
}

fn about(name: &TableName) -> impl FnOnce(Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::Data => error.context(format!("it does not fit {name}")),
        _ => error.context(format!("cannot write {name}")),
    }
}
