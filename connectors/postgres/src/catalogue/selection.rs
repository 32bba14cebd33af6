//! Reading a table's rows as the stream would give them.

use kconv::debezium::Table;
use kconv::text::Quoted;
use kconv::{Error, Result};
use serde::Deserialize;

use super::{BaseTypes, ListedTable, describe};
use crate::protocol::pgoutput::{Relation, RelationColumn};
use crate::settings::Config;
use crate::wire::{Connection, identifier, literal};

/// The published rows and columns of one table.
pub(crate) struct Selection {
    pub(crate) table: Table,
    /// `FROM … WHERE …`, to which more conditions can be added with `AND`.
    pub(crate) source: String,
}

#[derive(Deserialize)]
struct Attribute {
    name: String,
    type_oid: u32,
    modifier: i32,
}

impl Selection {
    /// `filter` is a condition in SQL.
    pub(crate) async fn new(
        sql: &mut Connection,
        config: &Config,
        listed: &ListedTable,
        filter: Option<&str>,
    ) -> Result<Self> {
        let query = format!(
            "SELECT attname AS name, atttypid::int8 AS type_oid, atttypmod AS modifier FROM pg_attribute
            WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
            listed.oid
        );
        let mut attributes = sql.select::<Attribute>(&query).await?;
        if let Some(published) = &listed.column_list {
            attributes.retain(|it| published.contains(&it.name));
        }
        let columns = attributes.iter().map(|it| RelationColumn {
            is_in_identity: false,
            name: &it.name,
            type_oid: it.type_oid,
            modifier: it.modifier,
        });
        let relation = Relation {
            oid: listed.oid,
            schema: &listed.schema,
            name: &listed.name,
            identity: b'n',
            columns: columns.collect(),
        };
        let mut source = format!("FROM {} WHERE true", listed.sql_name());
        for condition in [listed.row_filter.as_deref(), filter].into_iter().flatten() {
            // The line ends first, in case the condition ends with a comment.
            source += &format!(" AND ({condition}\n)");
        }
        let table = describe(sql, config, &relation, &BaseTypes::new()).await?;
        Ok(Self { table, source })
    }

    pub(crate) fn query(&self) -> String {
        let columns = self.table.columns().iter().map(|it| identifier(it.name()));
        format!(
            "SELECT {} {}",
            Vec::from_iter(columns).join(", "),
            self.source
        )
    }
}

/// Begins a transaction that sees one state of the database: an exported snapshot's, or the present.
pub(crate) async fn begin_reading(sql: &mut Connection, exported: Option<&str>) -> Result<()> {
    let mut statements = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;".to_owned();
    if let Some(name) = exported {
        statements += &format!("SET TRANSACTION SNAPSHOT {};", literal(name));
    }
    // A policy is to be an error, and not missing rows.
    statements += "SET LOCAL row_security = off;";
    if sql.version() >= 17 {
        statements += "SET LOCAL transaction_timeout = 0;";
    }
    sql.execute(&statements).await
}

/// Keeps the tables from being rewritten, after which they would look empty to this transaction.
/// It is an outage if that has happened since the transaction began.
pub(crate) async fn lock_tables<'a>(
    sql: &mut Connection,
    tables: impl IntoIterator<Item = &'a ListedTable>,
) -> Result<()> {
    let mut oids = Vec::new();
    for table in tables {
        // This takes `ACCESS SHARE`, and unlike `LOCK` is content with rights to some columns.
        let locked = sql
            .execute(&format!("SELECT FROM {} LIMIT 0", table.sql_name()))
            .await;
        locked.map_err(|error| {
            error.context(format!("cannot read {}", Quoted(&table.full_name())))
        })?;
        oids.push(table.oid.to_string());
    }
    // The function sees the present catalogue, and the column the transaction's.
    let query = format!(
        "SELECT relname FROM pg_class WHERE relfilenode <> pg_relation_filenode(oid) AND oid IN (
            SELECT coalesce(relid::oid, listed) FROM unnest('{{{}}}'::oid[]) listed
            LEFT JOIN pg_partition_tree(listed) ON true)",
        oids.join(",")
    );
    match sql
        .rows(&query)
        .await?
        .into_iter()
        .flatten()
        .flatten()
        .next()
    {
        Some(name) => Err(Error::unavailable(format!(
            "{} was rewritten as the snapshot began",
            Quoted(&name)
        ))),
        None => Ok(()),
    }
}
