//! Reading the next rows of a table, in the order of its key.

use std::sync::Arc;

use bytes::Bytes;
use kconv::{Error, Result};
use serde::Deserialize;

use crate::catalogue::{ListedTable, Selection, begin_reading, lock_tables};
use crate::events::{KeyRange, Layout, Request};
use crate::settings::Config;
use crate::wire::{Connection, Reply, TextRow, identifier, literal};

/// A chunk is held in memory. One that would be larger is read again with fewer rows.
const MOST_BYTES: usize = 4 << 20;

/// Some rows of a table, as of one moment.
pub(super) struct Chunk {
    pub(super) layout: Arc<Layout>,
    pub(super) rows: Vec<Bytes>,
    pub(super) seen: Visibility,
    /// The keys that are left after these rows. With none, the table is done.
    pub(super) rest: Option<KeyRange>,
}

/// Which of the committed transactions a chunk shows the effects of.
#[derive(Deserialize)]
pub(super) struct Visibility {
    /// The first id that had not ended, with all those after it.
    xmax: u64,
    running: Vec<u64>,
}

/// Reads one table's chunks.
pub(super) struct ChunkReader {
    pub(super) table: ListedTable,
    /// The rows in a chunk, and more if the last of them share their key.
    pub(super) size: usize,
}

impl Visibility {
    /// The stream's ids are the low halves of these, and wrap around.
    pub(super) fn includes(&self, xid: u32) -> bool {
        xid.wrapping_sub(self.xmax as u32).cast_signed() < 0
            && !self.running.iter().any(|&it| it as u32 == xid)
    }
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
        let seen =
            "SELECT txid_snapshot_xmax(it) AS xmax, ARRAY(SELECT txid_snapshot_xip(it)) AS running
            FROM txid_current_snapshot() it";
        let seen = sql.select_one(seen).await?;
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
                list(&range.columns)
            );
            let most_bytes = if self.size > 1 {
                MOST_BYTES
            } else {
                usize::MAX
            };
            if let Some(rows) = collect_rows(sql, &query, most_bytes).await? {
                chunk.rows = rows;
                chunk.rest = last.map(|last| KeyRange {
                    after: Some(last),
                    ..range
                });
                return Ok(chunk);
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
        let query = format!(
            "SELECT {columns} {source} AND {keys} ORDER BY {columns} OFFSET {skipped} LIMIT 1"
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
        return Err(Error::config("a row has null in its key, and would be missed")
            .with_help("name another column in the signal's `surrogate-key`, or ask for `\"type\":\"blocking\"`"));
    }
    let descending = Vec::from_iter(columns.iter().map(|it| identifier(it) + " DESC")).join(", ");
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
    }))
}

/// `None` if the rows take more than `most_bytes`.
async fn collect_rows(
    sql: &mut Connection,
    query: &str,
    most_bytes: usize,
) -> Result<Option<Vec<Bytes>>> {
    sql.send(query).await?;
    let (mut rows, mut bytes) = (Vec::new(), 0);
    loop {
        match sql.reply().await? {
            Reply::Columns(_) => {}
            Reply::Row(row) => {
                // What a row takes once it is a record counts too, or narrow rows would be unbounded.
                bytes += row.len() + 512;
                rows.extend((bytes <= most_bytes).then_some(row));
            }
            Reply::Done => return Ok((bytes <= most_bytes).then_some(rows)),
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

fn key_of(row: TextRow) -> Vec<String> {
    row.into_iter().flatten().collect()
}
