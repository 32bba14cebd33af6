//! Reading the next rows of a table, in the order of its key.

use std::sync::Arc;

use bytes::Bytes;
use kconv::debezium::{Column, Table};
use kconv::{Error, Result};

use crate::catalogue::{ListedTable, Selection, Visibility, begin_reading, lock_tables};
use crate::events::{KeyRange, Layout, Request};
use crate::settings::Config;
use crate::wire::{Connection, Reply, TextRow, identifier, literal};

/// A chunk is held in memory. One that would be larger is read again with fewer rows.
const MOST_BYTES: usize = 4 << 20;
const OTHER_KEY: &str =
    "name another column in the signal's `surrogate-key`, or ask for `\"type\":\"blocking\"`";

/// Some rows of a table, as of one moment.
pub(super) struct Chunk {
    pub(super) layout: Arc<Layout>,
    pub(super) rows: Vec<Bytes>,
    pub(super) seen: Visibility,
    /// The keys that are left after these rows. With none, the table is done.
    pub(super) rest: Option<KeyRange>,
}

/// Reads one table's chunks.
pub(super) struct ChunkReader {
    pub(super) table: ListedTable,
    /// The rows in a chunk, and more if the last of them share their key.
    pub(super) size: usize,
}

impl ChunkReader {
    pub(super) async fn read(
        &mut self,
        sql: &mut Connection,
        config: &Config,
        request: &Request,
    ) -> Result<Chunk> {
        let chunk = self.read_in_transaction(sql, config, request).await;
        let ended = sql.execute("ROLLBACK").await;
        chunk.and_then(|chunk| ended.map(|()| chunk))
    }

    async fn read_in_transaction(
        &mut self,
        sql: &mut Connection,
        config: &Config,
        request: &Request,
    ) -> Result<Chunk> {
        begin_reading(sql, None).await?;
        lock_tables(sql, [&self.table]).await?;
        let seen = Visibility::read(sql).await?;
        let selection = Selection::new(sql, config, &self.table, request.filter.as_deref()).await?;
        let names = selection.table.columns().iter().map(|it| it.name());
        let layout = Arc::new(Layout::new(selection.table.clone(), names));
        let mut chunk = Chunk {
            layout,
            rows: Vec::new(),
            seen,
            rest: None,
        };

        let range = match &request.range {
            Some(range) => Some(range.clone()),
            None => whole_range(sql, &selection, key_columns(&selection, request)?).await?,
        };
        let Some(range) = range else {
            return Ok(chunk);
        };
        loop {
            let last = self.last_key(sql, &selection, &range).await?;
            let keys = within(&range, last.as_ref().unwrap_or(&range.up_to));
            let query = format!(
                "{} AND {keys} ORDER BY {}",
                selection.query(),
                order(&range.columns, '<')
            );
            if let Some(rows) = collect_rows(sql, &query).await? {
                let is_secret = is_secret(&range.columns, &selection.table, config)?;
                chunk.rows = rows;
                chunk.rest = last.map(|last| KeyRange {
                    after: Some(last),
                    is_secret,
                    ..range
                });
                return Ok(chunk);
            }
            if self.size == 1 {
                return Err(Error::config("too many rows share a key").with_help(OTHER_KEY));
            }
            self.size = self.size.div_ceil(4);
        }
    }

    /// The key of the next chunk's last row, unless fewer rows are left.
    async fn last_key(
        &self,
        sql: &mut Connection,
        selection: &Selection,
        range: &KeyRange,
    ) -> Result<Option<Vec<String>>> {
        let (columns, keys) = (list(&range.columns), within(range, &range.up_to));
        let (source, skipped) = (&selection.source, self.size - 1);
        let ascending = order(&range.columns, '<');
        let query = format!(
            "SELECT {columns} {source} AND {keys} ORDER BY {ascending} OFFSET {skipped} LIMIT 1"
        );
        Ok(sql.rows(&query).await?.pop().map(key_of))
    }
}

fn key_columns(selection: &Selection, request: &Request) -> Result<Vec<String>> {
    let own = Vec::from_iter(selection.table.key().map(|it| it.name().to_owned()));
    match &request.surrogate_key {
        Some(column) => Ok(vec![column.trim_matches('"').to_owned()]),
        None if own.is_empty() => Err(Error::config("it has no key").with_help(
            "name a column in the signal's `surrogate-key`, or ask for `\"type\":\"blocking\"`",
        )),
        None => Ok(own),
    }
}

/// `None` for a table with no rows. Rows with greater keys are added later, and so are streamed.
async fn whole_range(
    sql: &mut Connection,
    selection: &Selection,
    columns: Vec<String>,
) -> Result<Option<KeyRange>> {
    let (names, source) = (list(&columns), &selection.source);
    let may_be_null = |name: &String| {
        !selection
            .table
            .columns()
            .iter()
            .any(|it| it.name() == name && !it.is_nullable())
    };
    let with_null = format!("SELECT 1 {source} AND num_nulls({names}) > 0 LIMIT 1");
    if columns.iter().any(may_be_null) && !sql.rows(&with_null).await?.is_empty() {
        return Err(
            Error::config("a row has null in its key, and would be missed").with_help(OTHER_KEY),
        );
    }
    let descending = order(&columns, '>');
    let greatest = sql
        .rows(&format!(
            "SELECT {names} {source} ORDER BY {descending} LIMIT 1"
        ))
        .await?
        .pop();
    Ok(greatest.map(|row| KeyRange {
        columns,
        after: None,
        up_to: key_of(row),
        is_secret: false,
    }))
}

/// Whether one of the columns is masked or not published.
fn is_secret(columns: &[String], table: &Table, config: &Config) -> Result<bool> {
    for name in columns {
        if !config.emitter.reveals(table, &Column::new(name, "text"))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `None` if there are several rows, and they take more than [`MOST_BYTES`].
async fn collect_rows(sql: &mut Connection, query: &str) -> Result<Option<Vec<Bytes>>> {
    sql.send(query).await?;
    let (mut rows, mut bytes, mut fits) = (Vec::new(), 0, true);
    loop {
        match sql.reply().await? {
            Reply::Columns(_) => {}
            Reply::Row(row) => {
                // What a row takes once it is a record counts too, or narrow rows would be unbounded.
                bytes += row.len() + 512;
                fits = rows.is_empty() || bytes <= MOST_BYTES;
                rows.extend(fits.then_some(row));
            }
            Reply::Done => return Ok(fits.then_some(rows)),
        }
    }
}

/// SQL for the keys of the range up to and with `last`.
fn within(range: &KeyRange, last: &[String]) -> String {
    let values = |key: &[String]| Vec::from_iter(key.iter().map(|it| literal(it))).join(", ");
    let columns = list(&range.columns);
    let start = range
        .after
        .as_deref()
        .map(|after| format!("({columns}) > ({}) AND ", values(after)));
    format!(
        "{}({columns}) <= ({})",
        start.unwrap_or_default(),
        values(last)
    )
}

fn list(columns: &[String]) -> String {
    Vec::from_iter(columns.iter().map(|it| identifier(it))).join(", ")
}

/// SQL to sort by the operator that [`within`] compares by. A type's own order is another if its
/// operators are outside the `search_path`, as those of `citext` may be.
fn order(columns: &[String], operator: char) -> String {
    let by = |name: &String| format!("{} USING {operator}", identifier(name));
    Vec::from_iter(columns.iter().map(by)).join(", ")
}

fn key_of(row: TextRow) -> Vec<String> {
    row.into_iter().flatten().collect()
}
