//! Creating a table for a record, and changing its schema for one.
//!
//! Each change is tried on the record first, so one that is rejected leaves the
//! catalog as it was.

use std::sync::Arc;

use iceberg::TableRequirement;
use iceberg::spec::{PartitionSpec, Schema, SchemaRef, TableMetadata};
use kconv::Result;

use super::{Environment, Row, about};
use crate::catalog::{Loaded, NewTable};
use crate::commit::until_no_conflict;
use crate::errors::{OrFail, retry};
use crate::files::{Intake, Layout, WriteRules};
use crate::schema;
use crate::settings::{CREATE_PROPERTIES, TableName};

pub(super) async fn create(
    name: &TableName,
    row: Row<'_>,
    rules: &WriteRules,
    env: &Environment,
) -> Result<Loaded> {
    let table = describe(name, row, rules, env).map_err(about(name))?;
    // The catalog numbers the fields anew, and another task may have come first.
    let created = retry(env.config.retry_timeout, || async {
        env.catalog.create(name, &table).await?;
        env.catalog.reload(name).await
    });
    let created = created.await?;
    tracing::info!("{name} has been created");
    Ok(created)
}

/// The table once it has what the row needs, or `None` if `known` has that already.
pub(super) async fn evolve(
    name: &TableName,
    known: &Loaded,
    row: Row<'_>,
    rules: &WriteRules,
    env: &Environment,
) -> Result<Option<Loaded>> {
    if needed_schema(&known.metadata, row, rules)?.is_none() {
        return Ok(None);
    }
    // After a change of ours the table is loaded once more, just as after a conflict.
    let evolved = until_no_conflict(name, env.config.retry_timeout, || async {
        let table = env.catalog.reload(name).await?;
        let Some(schema) = needed_schema(&table.metadata, row, rules)? else {
            return Ok(Some(table));
        };
        let requirements = vec![
            TableRequirement::CurrentSchemaIdMatch {
                current_schema_id: table.metadata.current_schema_id(),
            },
            TableRequirement::LastAssignedFieldIdMatch {
                last_assigned_field_id: table.metadata.last_column_id(),
            },
        ];
        let change = env.catalog.commit(name, &table, requirements, |it| {
            it.add_current_schema(schema)
        });
        change.await.map(|_| None)
    });
    let evolved = evolved.await?;
    tracing::info!("{name} has a new schema");
    Ok(Some(evolved))
}

fn describe(
    name: &TableName,
    row: Row<'_>,
    rules: &WriteRules,
    env: &Environment,
) -> Result<NewTable> {
    let mut properties = env.config.properties(&CREATE_PROPERTIES);
    // Java reads a table without this property as one for gzip.
    (properties.entry("write.parquet.compression-codec".into())).or_insert("zstd".into());
    let format = NewTable::format_in(&properties)?;
    let schema = schema::for_new_table(row.value, rules.columns, format)?;

    let mut spec = PartitionSpec::builder(schema.clone());
    for field in &env.config.table(name).partition_by {
        let column = schema::column(&schema, &field.column, rules.columns);
        let column = column.map_err(|error| error.context("`partition-by`"))?;
        let path = schema.name_by_field_id(column.id).unwrap_or_default();
        spec = (spec.add_partition_field(path, &field.name, field.transform))
            .or_fail("use `partition-by`")?;
    }
    let table = NewTable {
        spec: spec.build().or_fail("use `partition-by`")?.into_unbound(),
        schema,
        properties,
    };
    let metadata = table.metadata(name.as_str().to_owned())?;
    try_row(&metadata, metadata.current_schema(), row, rules)?;
    Ok(table)
}

fn needed_schema(
    table: &TableMetadata,
    row: Row<'_>,
    rules: &WriteRules,
) -> Result<Option<Schema>> {
    let Some(schema) = schema::evolved(table, row.value, rules.columns)?.map(Arc::new) else {
        return Ok(None);
    };
    try_row(table, &schema, row, rules)?;
    Ok(Some(Arc::unwrap_or_clone(schema)))
}

fn try_row(
    table: &TableMetadata,
    schema: &SchemaRef,
    row: Row<'_>,
    rules: &WriteRules,
) -> Result<()> {
    Intake::new(&Layout::new(table, schema, rules)?, rules)?.push(row.value, row.operation)
}
