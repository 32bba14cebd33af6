//! A bench with a warehouse in a folder.

use std::fs;
use std::future::poll_fn;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, StructArray};
use iceberg::TableIdent;
use iceberg::arrow::arrow_struct_to_literal;
use iceberg::io::FileIO;
use iceberg::spec::{Schema, TableMetadata, Type};
use iceberg::table::StaticTable;
use kconv::{Message, Params, Plugins, Result};
use kconv_connector::TopicPartition;
use kconv_connector::bench::{Bench, SinkRun};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const WITH_SCHEMAS: &str = "value.converter=Json | key.converter=Json";

/// Unless its settings say otherwise, it writes the topic `in` to the table `db.t`.
pub(crate) struct Lake {
    pub(crate) bench: Bench,
    pub(crate) folder: TempDir,
}

/// `settings` are `NAME=VALUE` items with ` | ` between, where `~` stands for `iceberg.tables.`.
pub(crate) fn bench(folder: &TempDir, settings: &str) -> Result<Bench> {
    let all = format!(
        "topics=in | tasks.max=3 | iceberg.tables=db.t | ~auto-create-enabled=true | \
         iceberg.catalog.type=hadoop | iceberg.catalog.warehouse={} | {settings}",
        folder.path().display()
    );
    let all = all.replace('~', "iceberg.tables.");
    let params = Params::from_iter(all.split(" | ").filter_map(|it| it.split_once('=')));
    let plugins = (kconv_iceberg::transforms().into_iter()).fold(Plugins::new(), Plugins::with);
    Bench::with_plugins(&kconv_iceberg::sink(), &params, plugins)
}

pub(crate) fn partition(number: i32) -> [TopicPartition; 1] {
    [TopicPartition::new("in", number)]
}

/// A value with its schema. Each field is `NAME:TYPE`, where `?` makes it optional.
pub(crate) fn typed(fields: &str, payload: &Value) -> Value {
    let fields = fields.split(' ').map(|field| {
        let (name, kind) = field.split_once(':').unwrap();
        let (is_optional, kind) = (kind.ends_with('?'), kind.trim_end_matches('?'));
        let (kind, logical) = kind
            .split_once('/')
            .map_or((kind, None), |it| (it.0, Some(it.1)));
        json!({"field": name, "type": kind, "optional": is_optional, "name": logical})
    });
    json!({"schema": {"type": "struct", "fields": Vec::from_iter(fields)}, "payload": payload})
}

pub(crate) async fn consume_all(task: &mut SinkRun) {
    while task.consume().await.unwrap() > 0 {}
}

impl Lake {
    pub(crate) fn new(settings: &str) -> Self {
        Self::in_folder(tempfile::tempdir().unwrap(), settings)
    }

    /// With a broker of its own, which is empty.
    pub(crate) fn in_folder(folder: TempDir, settings: &str) -> Self {
        let bench = bench(&folder, settings).unwrap();
        Self { bench, folder }
    }

    pub(crate) fn produce(&self, partition: i32, values: impl IntoIterator<Item = Value>) {
        for value in values {
            let mut message = Message::new("in");
            message.value = (!value.is_null()).then(|| value.to_string().into_bytes().into());
            message.partition = Some(partition);
            self.bench.produce(&message);
        }
    }

    pub(crate) fn produce_ids(&self, partition: i32, ids: std::ops::Range<i64>) {
        self.produce(partition, ids.map(|id| json!({"id": id})));
    }

    /// A task that has read all of a partition, and has not committed.
    pub(crate) async fn task(&self, number: i32) -> SinkRun {
        let mut task = self.bench.start_sink(0).await.unwrap();
        task.assign(&partition(number)).await.unwrap();
        consume_all(&mut task).await;
        task
    }

    /// Writes these values, and commits them.
    pub(crate) async fn write(&self, values: impl IntoIterator<Item = Value>) {
        self.produce(0, values);
        self.task(0).await.stop().await.unwrap();
    }

    /// The error with which a task ends.
    pub(crate) async fn failure(&self) -> String {
        let mut task = self.bench.start_sink(0).await.unwrap();
        task.assign(&partition(0)).await.unwrap();
        task.consume().await.unwrap_err().to_string()
    }

    pub(crate) fn committed(&self, number: i32) -> Option<i64> {
        self.bench.committed().get(&partition(number)[0]).copied()
    }

    /// The reason for each dead letter.
    pub(crate) fn rejections(&self) -> Vec<String> {
        let reason = |letter: Message<'_>| {
            let mut headers = letter.headers.into_iter();
            let header = headers.find(|it| it.name.ends_with("exception.message"));
            String::from_utf8(header.unwrap().value.unwrap()).unwrap()
        };
        self.bench.dead_letters().into_iter().map(reason).collect()
    }

    #[track_caller]
    pub(crate) fn assert_rejections(&self, parts: &[&str]) {
        let found = self.rejections();
        let each_has_part = found.iter().zip(parts).all(|(it, part)| it.contains(part));
        assert!(found.len() == parts.len() && each_has_part, "{found:#?}");
    }

    pub(crate) fn metadata_file(&self, table: &str) -> PathBuf {
        let folder = self.folder.path().join(table.replace('.', "/"));
        let files = (1..).map(|it| folder.join(format!("metadata/v{it}.metadata.json")));
        files.take_while(|it| it.exists()).last().unwrap()
    }

    pub(crate) fn metadata(&self, table: &str) -> TableMetadata {
        serde_json::from_slice(&fs::read(self.metadata_file(table)).unwrap()).unwrap()
    }

    /// Changes the metadata of `db.t`, as another program would.
    pub(crate) fn edit_metadata(&self, edit: impl FnOnce(&mut Value)) {
        let file = self.metadata_file("db.t");
        let mut metadata = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        edit(&mut metadata);
        fs::write(file, metadata.to_string()).unwrap();
    }

    /// A count in the summary of the last snapshot of `db.t`.
    pub(crate) fn summary(&self, name: &str) -> u64 {
        let metadata = self.metadata("db.t");
        let summary = metadata.current_snapshot().unwrap().summary();
        summary.additional_properties[name].parse().unwrap()
    }

    /// `NAME:TYPE` for each primitive column of `db.t`, with `?` if it is optional.
    pub(crate) fn columns(&self) -> String {
        let schema = Arc::clone(self.metadata("db.t").current_schema());
        let columns = schema
            .field_id_to_name_map()
            .iter()
            .filter_map(|(&id, name)| {
                let column = schema.field_by_id(id)?;
                let (kind, mark) = (column.field_type.as_primitive_type()?, !column.required);
                Some(format!("{name}:{kind}{}", if mark { "?" } else { "" }))
            });
        let mut columns = Vec::from_iter(columns);
        columns.sort();
        columns.join(" ")
    }

    pub(crate) async fn rows(&self, table: &str) -> Vec<Value> {
        rows_of(self.metadata(table), "main").await
    }

    pub(crate) async fn ids(&self, table: &str) -> Vec<i64> {
        ids_of(&self.rows(table).await)
    }
}

pub(crate) fn ids_of(rows: &[Value]) -> Vec<i64> {
    rows.iter().map(|it| it["id"].as_i64().unwrap()).collect()
}

/// The rows of a branch by `id`, with deletes applied.
pub(crate) async fn rows_of(metadata: TableMetadata, branch: &str) -> Vec<Value> {
    let Some(snapshot) = metadata.snapshot_for_ref(branch).cloned() else {
        return Vec::new();
    };
    let schema = snapshot.schema(&metadata).unwrap();
    let name = TableIdent::from_strs(["db", "t"]).unwrap();
    let table = StaticTable::from_metadata(metadata, name, FileIO::new_with_fs());
    let table = table.await.unwrap();
    let scan = table.scan().snapshot_id(snapshot.snapshot_id()).build();
    let (mut batches, mut rows) = (scan.unwrap().to_arrow().await.unwrap(), Vec::new());
    let row_type = Type::Struct(schema.as_struct().clone());
    while let Some(batch) = poll_fn(|cx| batches.as_mut().poll_next(cx)).await {
        let batch: ArrayRef = Arc::new(StructArray::from(batch.unwrap()));
        for row in arrow_struct_to_literal(&batch, schema.as_struct()).unwrap() {
            rows.push(named(
                row.unwrap().try_into_json(&row_type).unwrap(),
                &schema,
            ));
        }
    }
    rows.sort_by_key(|it| it["id"].as_i64());
    rows
}

/// Iceberg's JSON has ids in the place of names.
fn named(value: Value, schema: &Schema) -> Value {
    match value {
        Value::Object(members) => Value::from_iter(members.into_iter().map(|(id, value)| {
            let column = id.parse().ok().and_then(|id| schema.field_by_id(id));
            (
                column.map_or(id, |it| it.name.clone()),
                named(value, schema),
            )
        })),
        Value::Array(items) => items.into_iter().map(|it| named(it, schema)).collect(),
        other => other,
    }
}
