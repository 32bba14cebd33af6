//! What a table's files look like: their columns, partitions and compression.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use converter_arrow::{BatchBuilder, NameCase};
use iceberg::arrow::schema_to_arrow_schema;
use iceberg::spec::{
    FormatVersion, NestedField, NestedFieldRef, PartitionSpecRef, Schema, SchemaRef, StructType,
    TableMetadata, Type,
};
use kconv::text::Quoted;
use kconv::{Error, Loss, Result};
use parquet::basic::{BrotliLevel, Compression, GzipLevel, ZstdLevel};
use parquet::file::properties::WriterProperties;

use super::defaults::default_of;
use super::partitioner::Partitioner;
use crate::errors::OrFail;
use crate::schema::column;
use crate::settings::ColumnRules;

/// What the settings say about one table's files.
pub(crate) struct WriteRules {
    pub(crate) columns: ColumnRules,
    pub(crate) allowed_loss: Loss,
    /// With upserts, the key's columns. If there are none, the table names them.
    pub(crate) key: Option<Vec<String>>,
    /// They win over the table's.
    pub(crate) properties: HashMap<String, String>,
}

/// The kinds of file that are written under one schema of a table.
pub(crate) struct Layout {
    pub(super) rows: Arc<FileKind>,
    pub(super) deletes: Option<Arc<FileKind>>,
}

pub(crate) struct FileKind {
    pub(crate) table_schema: SchemaRef,
    pub(crate) spec: PartitionSpecRef,
    /// The key's ids, if the files are equality deletes.
    pub(crate) equality_ids: Option<Vec<i32>>,
    /// The files' own columns.
    pub(super) schema: SchemaRef,
    pub(super) partitioner: Partitioner,
    pub(super) options: FileOptions,
}

#[derive(Clone)]
pub(super) struct FileOptions {
    pub(super) folder: String,
    pub(super) parquet: WriterProperties,
    pub(super) full_size: usize,
}

impl Layout {
    /// For the table once it has `schema`.
    pub(crate) fn new(
        table: &TableMetadata,
        schema: &SchemaRef,
        rules: &WriteRules,
    ) -> Result<Self> {
        let options = FileOptions::new(table, rules)?;
        let kind = |own: SchemaRef, spec: &PartitionSpecRef, equality_ids| {
            Ok::<_, Error>(Arc::new(FileKind {
                table_schema: Arc::clone(schema),
                spec: Arc::clone(spec),
                equality_ids,
                partitioner: Partitioner::new(spec, &own)?,
                schema: own,
                options: options.clone(),
            }))
        };
        let deletes = rules.key.as_ref().map(|names| {
            let ids = key_ids(schema, names, rules.columns)?;
            check_whole_key(schema, &ids)?;
            let columns = key_columns(schema.as_struct(), &ids);
            let key = Schema::builder().with_fields(columns).build();
            let spec = spec_of_deletes(table, &ids)?;
            kind(key.or_fail("describe the key")?.into(), spec, Some(ids))
        });
        Ok(Self {
            rows: kind(Arc::clone(schema), table.default_partition_spec(), None)?,
            deletes: deletes.transpose()?,
        })
    }
}

impl FileKind {
    pub(super) fn builder(&self, allowed: Loss, rules: &WriteRules) -> Result<BatchBuilder> {
        let schema = schema_to_arrow_schema(&self.schema).or_fail("use the table's schema")?;
        let case = match rules.columns.ignores_case {
            true => NameCase::Insensitive,
            false => NameCase::Sensitive,
        };
        let builder = BatchBuilder::new(schema.into())?;
        let builder = builder.with_defaults(|field| default_of(field, &self.schema));
        Ok(builder.with_allowed_loss(allowed).with_name_case(case))
    }
}

impl FileOptions {
    fn new(table: &TableMetadata, rules: &WriteRules) -> Result<Self> {
        let mut properties = table.properties().clone();
        properties.extend(rules.properties.clone());
        let text = |name| properties.get(name).map(|it: &String| it.as_str());
        if text("encryption.key-id").is_some() {
            return Err(Error::config("encrypted tables are not supported"));
        }
        let size = |name, default| Ok::<_, Error>(number(&properties, name)?.unwrap_or(default));
        // A file has one row group. `iceberg` works out a file's bounds from only
        // the groups whose statistics are not cut short, so with more a reader
        // could skip a file that has its row.
        let parquet = WriterProperties::builder()
            .set_max_row_group_row_count(None)
            .set_compression(compression(&properties)?)
            .set_data_page_size_limit(size("write.parquet.page-size-bytes", 1 << 20)?)
            .set_dictionary_page_size_limit(size("write.parquet.dict-size-bytes", 1 << 20)?);
        let folder = text("write.data.path").map(|it| it.trim_end_matches('/').to_owned());
        Ok(Self {
            folder: folder.unwrap_or_else(|| format!("{}/data", table.location())),
            parquet: parquet.build(),
            full_size: size("write.target-file-size-bytes", 512 << 20)?
                .min(size("write.parquet.row-group-size-bytes", 128 << 20)?),
        })
    }
}

fn compression(properties: &HashMap<String, String>) -> Result<Compression> {
    const CODEC: &str = "write.parquet.compression-codec";
    let level: Option<u8> = number(properties, "write.parquet.compression-level")?;
    let codec = properties.get(CODEC).map(|it| it.to_ascii_lowercase());
    let compression = match codec.as_deref().unwrap_or("zstd") {
        "zstd" => ZstdLevel::try_new(level.unwrap_or(3).into()).map(Compression::ZSTD),
        "gzip" => GzipLevel::try_new(level.unwrap_or(6).into()).map(Compression::GZIP),
        "brotli" => BrotliLevel::try_new(level.unwrap_or(1).into()).map(Compression::BROTLI),
        "snappy" => Ok(Compression::SNAPPY),
        "lz4" | "lz4_raw" => Ok(Compression::LZ4_RAW),
        "uncompressed" => Ok(Compression::UNCOMPRESSED),
        other => {
            let problem = format!("`{CODEC}` is {}, which is no codec", Quoted(other));
            return Err(Error::config(problem));
        }
    };
    compression.or_fail("use `write.parquet.compression-level`")
}

fn number<T: FromStr>(properties: &HashMap<String, String>, name: &str) -> Result<Option<T>> {
    let parsed = properties.get(name).map(|it| it.trim().parse());
    (parsed.transpose())
        .map_err(|_| Error::config(format!("the property `{name}` is no valid number")))
}

fn key_ids(schema: &Schema, names: &[String], rules: ColumnRules) -> Result<Vec<i32>> {
    let mut ids = Vec::new();
    for name in names {
        let column = column(schema, name, rules).map_err(|it| it.context("`id-columns`"))?;
        if column.field_type.is_floating_type() {
            let problem = format!("the key column {} is a float", Quoted(name));
            return Err(Error::config(problem).with_help("Iceberg deletes by no float"));
        }
        ids.push(column.id);
    }
    if ids.is_empty() {
        ids.extend(schema.identifier_field_ids());
    }
    ids.sort_unstable();
    ids.dedup();
    match ids.is_empty() {
        true => Err(Error::config("upserts need a key").with_help(
            "set `iceberg.tables.default-id-columns`, or `iceberg.table.NAMESPACE.NAME.id-columns`",
        )),
        false => Ok(ids),
    }
}

/// `DebeziumTransform` keeps the source's primary key in `_cdc.key`. By only a
/// part of it, different rows would replace each other.
fn check_whole_key(schema: &Schema, ids: &[i32]) -> Result<()> {
    let source_key = schema.field_by_name("_cdc.key").map(|it| &*it.field_type);
    let Some(Type::Struct(source_key)) = source_key else {
        return Ok(());
    };
    let columns = (source_key.fields().iter()).filter_map(|it| schema.field_by_name(&it.name));
    let (used, unused): (Vec<_>, Vec<_>) = columns.partition(|it| ids.contains(&it.id));
    match unused.first() {
        Some(column) if used.len() == ids.len() => Err(Error::config(format!(
            "its key lacks {}, which is a part of the source's key",
            Quoted(&column.name)
        ))
        .with_help("list the whole key in `iceberg.table.NAMESPACE.NAME.id-columns`")),
        _ => Ok(()),
    }
}

/// The key's columns and the structs around them. They are all required, as
/// records without a key would otherwise replace each other.
fn key_columns(columns: &StructType, ids: &[i32]) -> Vec<NestedFieldRef> {
    let kept = columns.fields().iter().filter_map(|column| {
        let own = match &*column.field_type {
            Type::Struct(fields) => {
                let fields = key_columns(fields, ids);
                (!fields.is_empty()).then(|| StructType::new(fields).into())
            }
            other => ids.contains(&column.id).then(|| other.clone()),
        };
        Some(NestedField::required(column.id, &column.name, own?).into())
    });
    kept.collect()
}

/// A delete reaches only its own partition of its own spec, unless that spec
/// has no fields.
fn spec_of_deletes<'a>(table: &'a TableMetadata, key: &[i32]) -> Result<&'a PartitionSpecRef> {
    if table.format_version() == FormatVersion::V1 {
        return Err(Error::config("upserts need `format-version` 2 or 3"));
    }
    if let Some(spec) = (table.partition_specs_iter()).find(|it| it.fields().is_empty()) {
        return Ok(spec);
    }
    if table.partition_specs_iter().len() > 1 {
        return Err(Error::config(
            "its partitioning has changed, so a delete could miss older rows",
        )
        .with_help("rewrite the table's files, and remove its unused partition specs"));
    }
    let spec = table.default_partition_spec();
    match spec.fields().iter().find(|it| !key.contains(&it.source_id)) {
        Some(field) => Err(Error::config(format!(
            "its partition field {} is not made from the key, so an update could leave the old row",
            Quoted(&field.name)
        ))
        .with_help("with upserts, partition by key columns only, such as `bucket(id, 16)`")),
        None => Ok(spec),
    }
}
