//! The database's tables.

use kconv::Result;
use serde::Deserialize;

use crate::settings::table::{MOST_TABLES, TOO_MANY_TABLES};
use crate::settings::{Config, ReplicaIdentity};
use crate::wire::{Connection, identifier, literal};

/// An ordinary or a partitioned table.
#[derive(Clone, Deserialize)]
pub(crate) struct ListedTable {
    pub(crate) oid: u32,
    pub(crate) schema: String,
    pub(crate) name: String,
    /// Whether the connector's lists admit it.
    #[serde(skip)]
    pub(crate) is_captured: bool,
    pub(crate) is_partitioned: bool,
    /// For a partition, the table at the top of its tree.
    pub(super) root: Option<u32>,
    pub(crate) is_logged: bool,
    pub(crate) is_readable: bool,
    pub(crate) is_owned: bool,
    pub(crate) estimated_rows: f64,
    /// Whether the log can say which row an update or a delete has changed.
    pub(crate) has_identity: bool,
    identity_kind: char,
    identity_index: Option<String>,
    /// Whether the publication lists it by name.
    pub(crate) is_member: bool,
    /// Whether its changes are sent, under its own name or those of its root or its partitions.
    pub(crate) is_published: bool,
    /// Whether they are sent under another name, and there with a row filter or a column list.
    pub(crate) is_narrowed_elsewhere: bool,
    pub(super) row_filter: Option<String>,
    pub(super) column_list: Option<Vec<String>>,
}

/// Gives the tables in the order in which a snapshot reads them.
pub(crate) async fn list_tables(sql: &mut Connection, config: &Config) -> Result<Vec<ListedTable>> {
    let mut ranked = Vec::new();
    for mut table in sql
        .select::<ListedTable>(&query(config.publication()))
        .await?
    {
        table.is_captured = config.captures(&table.schema, &table.name)?;
        let name = table.full_name();
        ranked.push(((config.rank(&name)?, name), table));
    }
    ranked.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(ranked.into_iter().map(|(_, table)| table).collect())
}

/// Debezium's guardrail against lists that capture more than was meant.
pub(crate) async fn check_table_count(sql: &mut Connection, config: &Config) -> Result<()> {
    let settings = &config.settings;
    let Some(Ok(most @ 1..)) = settings.integer(&MOST_TABLES).map(usize::try_from) else {
        return Ok(());
    };
    let tables = list_tables(sql, config).await?;
    let count = tables.iter().filter(|it| it.is_captured).count();
    if count <= most {
        return Ok(());
    }
    let problem = (settings.invalid(&MOST_TABLES, format!("{count} tables are captured")))
        .with_help("raise it, or narrow `table.include.list`");
    if settings.choice(&TOO_MANY_TABLES) == "fail" {
        return Err(problem);
    }
    tracing::warn!("{problem}");
    Ok(())
}

impl ListedTable {
    /// As the settings name it.
    pub(crate) fn full_name(&self) -> String {
        format!("{}.{}", self.schema, self.name)
    }

    /// As SQL names it.
    pub(crate) fn sql_name(&self) -> String {
        format!("{}.{}", identifier(&self.schema), identifier(&self.name))
    }

    pub(super) fn identity(&self) -> ReplicaIdentity {
        match (self.identity_kind, &self.identity_index) {
            ('d', _) => ReplicaIdentity::Default,
            ('f', _) => ReplicaIdentity::Full,
            ('i', Some(index)) => ReplicaIdentity::Index(index.clone()),
            _ => ReplicaIdentity::Nothing,
        }
    }
}

/// Row filters and column lists are read through JSON, where they are null before PostgreSQL 15.
fn query(publication: &str) -> String {
    let publication = literal(publication);
    format!(
        r"WITH member AS MATERIALIZED (
            SELECT r.prrelid AS oid, to_jsonb(r)->>'prattrs' IS NOT NULL AS has_column_list
            FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
            WHERE p.pubname = {publication}
        ), sent AS MATERIALIZED (
            SELECT c.oid, to_jsonb(t)->>'rowfilter' AS row_filter,
                CASE WHEN member.has_column_list THEN to_jsonb(t)->'attnames' END AS column_list
            FROM pg_publication_tables t
            JOIN pg_namespace n ON n.nspname = t.schemaname
            JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
            LEFT JOIN member ON member.oid = c.oid
            WHERE t.pubname = {publication}
        ), relative AS MATERIALIZED (
            SELECT kin.oid, bool_or(row_filter IS NOT NULL OR column_list IS NOT NULL) AS is_narrowed
            FROM sent, LATERAL (
                SELECT relid::oid FROM pg_partition_ancestors(sent.oid)
                UNION SELECT relid::oid FROM pg_partition_tree(sent.oid)
            ) kin(oid)
            GROUP BY kin.oid
        )
        SELECT c.oid::int8, n.nspname AS schema, c.relname AS name,
            c.relkind = 'p' AS is_partitioned, c.relpersistence = 'p' AS is_logged,
            CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid::int8 END AS root,
            has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') IS TRUE AS is_readable,
            pg_has_role(c.relowner, 'USAGE') AS is_owned,
            greatest(c.reltuples, 0) AS estimated_rows,
            c.relreplident = 'f' OR i.indexrelid IS NOT NULL AS has_identity,
            c.relreplident AS identity_kind,
            (SELECT relname FROM pg_class WHERE oid = i.indexrelid) AS identity_index,
            member.oid IS NOT NULL AS is_member,
            sent.oid IS NOT NULL OR relative.oid IS NOT NULL AS is_published,
            sent.oid IS NULL AND relative.is_narrowed IS TRUE AS is_narrowed_elsewhere,
            sent.row_filter, sent.column_list
        FROM pg_class c
        JOIN pg_namespace n ON n.oid = c.relnamespace
        LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indimmediate
            AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
        LEFT JOIN member ON member.oid = c.oid
        LEFT JOIN sent ON sent.oid = c.oid
        LEFT JOIN relative ON relative.oid = c.oid
        WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
            AND n.nspname NOT IN ('pg_catalog', 'information_schema')"
    )
}
