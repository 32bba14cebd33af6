//! A table's description for the emitter.
//!
//! The columns and their types are given, since the catalogue may be newer than a change. It adds
//! the key, NOT NULL, defaults, enums' labels and domains' bases.

use std::collections::HashMap;

use kconv::debezium::{Column, Table};
use kconv::text::Quoted;
use kconv::{Error, Result};
use serde::Deserialize;

use crate::protocol::pgoutput::Relation;
use crate::settings::Config;
use crate::wire::{Connection, literal};

/// The built-in type behind each domain that the stream has named, for one that is dropped since.
pub(crate) type BaseTypes = HashMap<u32, String>;

#[derive(Deserialize)]
struct Details {
    /// `None` if the type has been dropped.
    type_name: Option<String>,
    /// Whether the table has no column of that name any more.
    is_gone: bool,
    is_not_null: bool,
    default: Option<String>,
    base: Option<String>,
    labels: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct KeyColumn {
    name: String,
    is_generated: bool,
    is_not_null: bool,
    /// Its place among the sent columns, unless an earlier column may or may not have been sent.
    place: Option<usize>,
}

/// Leaves out the columns that are neither published nor in the key.
pub(crate) async fn describe(
    sql: &mut Connection,
    config: &Config,
    relation: &Relation<'_>,
    base_types: &BaseTypes,
) -> Result<Table> {
    let mut details = sql.select::<Details>(&details_query(relation)).await?;
    let mut indexed = sql.select::<KeyColumn>(&key_query(relation)).await?;
    for key in &mut indexed {
        key.undo_renaming(relation, &mut details);
    }
    let columns = relation
        .columns
        .iter()
        .zip(details)
        .map(|(sent, mut details)| {
            // An identity's index has no nulls, and a key keeps its schema though the table is gone.
            details.is_not_null |= sent.is_in_identity && relation.identity != b'f';
            let dropped_type = base_types
                .get(&sent.type_oid)
                .map_or("text", String::as_str);
            details.column(sent.name, dropped_type)
        });
    let table = Table::new(
        relation.schema,
        relation.name,
        columns,
        &key(relation, &indexed)?,
    )?;
    config.emitter.narrow(&table)
}

impl Details {
    fn column(self, name: &str, dropped_type: &str) -> Column {
        let mut column = Column::new(name, self.type_name.as_deref().unwrap_or(dropped_type));
        if self.is_not_null {
            column = column.not_null();
        }
        column = self.default.into_iter().fold(column, Column::with_default);
        column = self.base.into_iter().fold(column, Column::with_base_type);
        self.labels.into_iter().fold(column, Column::with_labels)
    }
}

impl KeyColumn {
    /// Takes the name that it had at the time. Under `FULL` nothing else would show the key.
    fn undo_renaming(&mut self, relation: &Relation<'_>, details: &mut [Details]) {
        let mut columns = relation.columns.iter().zip(details);
        if relation.columns.iter().all(|it| it.name != self.name)
            && let Some((sent, details)) = self.place.and_then(|place| columns.nth(place))
            && details.is_gone
        {
            sent.name.clone_into(&mut self.name);
            details.is_not_null = self.is_not_null;
        }
    }
}

/// The catalogue's key, unless the message shows that the table had another at the time.
fn key<'a>(relation: &Relation<'a>, indexed: &'a [KeyColumn]) -> Result<Vec<&'a str>> {
    let is_sent = |key: &KeyColumn| relation.columns.iter().any(|it| it.name == key.name);
    if let Some(missing) = indexed.iter().find(|key| key.is_generated && !is_sent(key)) {
        let (column, table) = (Quoted(&missing.name), Quoted(relation.name));
        return Err(Error::config(format!(
            "the key of {table} has the generated column {column}, which PostgreSQL does not send"
        ))
        .with_help("leave the table out, or from PostgreSQL 18 publish it with `publish_generated_columns`"));
    }
    let catalogued = Vec::from_iter(indexed.iter().map(|key| key.name.as_str()));
    // Under `FULL` every column is flagged, and under `DEFAULT` those of the primary key.
    let flagged = relation
        .columns
        .iter()
        .filter(|it| it.is_in_identity && relation.identity != b'f');
    let flagged = Vec::from_iter(flagged.map(|it| it.name));
    let is_same =
        flagged.len() == catalogued.len() && flagged.iter().all(|it| catalogued.contains(it));
    let has_changed = relation.identity == b'd' && !flagged.is_empty() && !is_same;
    let has_gone = indexed.is_empty() || !indexed.iter().all(is_sent);
    Ok(if has_changed || has_gone {
        flagged
    } else {
        catalogued
    })
}

/// SQL for the table's oid: its own if it still exists, and else that of its name.
fn table_oid(relation: &Relation<'_>) -> String {
    let (oid, schema, name) = (
        relation.oid,
        literal(relation.schema),
        literal(relation.name),
    );
    format!(
        "coalesce((SELECT oid FROM pg_class WHERE oid = {oid}),
            (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE n.nspname = {schema} AND c.relname = {name}))"
    )
}

/// `resolved` follows the column's type, or its items' type, through its domains.
fn details_query(relation: &Relation<'_>) -> String {
    let columns = || relation.columns.iter();
    let names = Vec::from_iter(columns().map(|it| literal(it.name))).join(",");
    let types = Vec::from_iter(columns().map(|it| it.type_oid.to_string())).join(",");
    let modifiers = Vec::from_iter(columns().map(|it| it.modifier.to_string())).join(",");
    let table = table_oid(relation);
    format!(
        "SELECT CASE WHEN t.oid IS NOT NULL THEN format_type(t.oid, sent.modifier) END AS type_name,
            a.attnum IS NULL AS is_gone,
            (a.attnotnull OR resolved.is_not_null AND t.typtype = 'd') IS TRUE AS is_not_null,
            pg_get_expr(d.adbin, d.adrelid) AS default,
            CASE WHEN resolved.depth > 0 THEN format_type(base.oid, resolved.modifier) END AS base,
            (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum
                WHERE enumtypid IN (base.oid, base.typelem)) AS labels
        FROM unnest(ARRAY[{names}]::name[], '{{{types}}}'::oid[], '{{{modifiers}}}'::int[])
            WITH ORDINALITY sent(name, type, modifier, place)
        LEFT JOIN pg_type t ON t.oid = sent.type
        LEFT JOIN pg_attribute a ON a.attrelid = {table} AND a.attname = sent.name
        LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
        LEFT JOIN LATERAL (
            WITH RECURSIVE chain(type, modifier, is_not_null, depth) AS (
                SELECT CASE WHEN t.typtype = 'b' AND t.typcategory = 'A' THEN t.typelem ELSE t.oid END,
                    sent.modifier, false, 0
                UNION ALL SELECT typbasetype, typtypmod, is_not_null OR typnotnull, depth + 1
                FROM chain JOIN pg_type ON oid = chain.type AND typtype = 'd'
            ) SELECT * FROM chain ORDER BY depth DESC LIMIT 1
        ) resolved ON true
        LEFT JOIN pg_type base ON base.oid = resolved.type
        ORDER BY sent.place"
    )
}

/// The primary key, or else a unique index. One with a condition or an expression is no key.
fn key_query(relation: &Relation<'_>) -> String {
    let table = table_oid(relation);
    format!(
        "SELECT a.attname AS name, a.attgenerated <> '' AS is_generated, a.attnotnull AS is_not_null,
            (SELECT CASE WHEN NOT bool_or(attisdropped OR attgenerated <> '') THEN a.attnum - 1 END
                FROM pg_attribute WHERE attrelid = a.attrelid AND attnum BETWEEN 1 AND a.attnum) AS place
        FROM (
            SELECT i.indrelid, i.indkey, i.indnkeyatts FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
            WHERE i.indrelid = {table} AND i.indisunique AND i.indisvalid
                AND i.indpred IS NULL AND i.indexprs IS NULL
            ORDER BY i.indisprimary DESC, i.indisreplident DESC, c.relname LIMIT 1
        ) i
        CROSS JOIN unnest(i.indkey) WITH ORDINALITY k(number, place)
        JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.number
        WHERE k.place <= i.indnkeyatts ORDER BY k.place"
    )
}
