//! Simple queries, whose rows come as the text that the emitter reads.

use bytes::Bytes;
use kconv::debezium::Cell;
use kconv::{Error, Result};
use postgres_protocol::message::frontend;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

use super::Wakeups;
use super::frames::{FrameReader, FrameWriter, not_postgres};
use super::query_timeout::QueryTimeout;
use super::server_error;
use crate::protocol::{Cursor, Lsn, RowFormat, Values};

/// A session that is signed in.
pub(crate) struct Connection {
    pub(super) reader: FrameReader,
    pub(super) writer: FrameWriter,
    /// The server's major version.
    pub(super) version: u32,
    /// An error is held until the server is ready again, so that the next query can follow.
    pub(super) failure: Option<Error>,
    /// Whether a query's answer has not been read to its end.
    pub(super) is_busy: bool,
    pub(super) timeout: Option<QueryTimeout>,
    /// Only a replication connection has these.
    pub(super) wakeups: Option<Wakeups>,
}

/// A part of the answer to a query.
pub(crate) enum Reply {
    /// The names of the columns of the rows that follow.
    Columns(Vec<String>),
    /// In [`RowFormat::Selected`].
    Row(Bytes),
    /// The server waits for the next query, or has begun to stream.
    Done,
}

pub(crate) type TextRow = Vec<Option<String>>;

impl Connection {
    pub(crate) fn version(&self) -> u32 {
        self.version
    }

    /// Runs statements, and discards their rows.
    pub(crate) async fn execute(&mut self, sql: &str) -> Result<()> {
        self.send(sql).await?;
        while !matches!(self.reply().await?, Reply::Done) {}
        Ok(())
    }

    /// Collects all the rows of a query.
    pub(crate) async fn rows(&mut self, sql: &str) -> Result<Vec<TextRow>> {
        self.send(sql).await?;
        let mut rows = Vec::new();
        loop {
            match self.reply().await? {
                Reply::Columns(_) => {}
                Reply::Row(row) => rows.push(text_row(&row)?),
                Reply::Done => return Ok(rows),
            }
        }
    }

    /// Collects the rows of a `SELECT`, with each column in the field of its name.
    pub(crate) async fn select<T: DeserializeOwned>(&mut self, sql: &str) -> Result<Vec<T>> {
        let rows = self
            .rows(&format!("SELECT to_json(q) FROM ({sql}) q"))
            .await?;
        let parse = |json: String| {
            serde_json::from_str(&json)
                .map_err(|error| Error::io(format!("cannot read PostgreSQL's catalogue: {error}")))
        };
        rows.into_iter().flatten().flatten().map(parse).collect()
    }

    /// [`select`](Self::select) for a query that gives one row.
    pub(crate) async fn select_one<T: DeserializeOwned>(&mut self, sql: &str) -> Result<T> {
        self.select(sql).await?.pop().ok_or_else(not_postgres)
    }

    /// Sends a query, whose replies must then be read up to [`Reply::Done`] or an error.
    pub(crate) async fn send(&mut self, sql: &str) -> Result<()> {
        // What is left of a cancelled query's answer must not pass for this one's.
        if std::mem::replace(&mut self.is_busy, true) {
            return Err(Error::unavailable(
                "the connection to PostgreSQL was given up",
            ));
        }
        self.writer.send(|bytes| frontend::query(sql, bytes)).await
    }

    pub(crate) async fn reply(&mut self) -> Result<Reply> {
        loop {
            if let Some(reply) = self.buffered_reply()? {
                return Ok(reply);
            }
            if let Err(lost) = self.fill().await {
                // The server says why before it hangs up.
                return Err(self.failure.take().unwrap_or(lost));
            }
        }
    }

    async fn fill(&mut self) -> Result<usize> {
        let Some(timeout) = &self.timeout else {
            return self.reader.fill().await;
        };
        match tokio::time::timeout(timeout.silence, self.reader.fill()).await {
            Ok(filled) => filled,
            Err(_) => Err(timeout.expire().await),
        }
    }

    /// The next reply, if it needs no waiting.
    #[inline]
    pub(crate) fn buffered_reply(&mut self) -> Result<Option<Reply>> {
        while let Some(frame) = self.reader.buffered()? {
            match frame.tag {
                b'D' => return Ok(Some(Reply::Row(frame.body))),
                b'T' => return Ok(Some(Reply::Columns(column_names(&frame.body)?))),
                b'E' => self.failure = Some(server_error(&frame.body)),
                // `ReadyForQuery` and `CopyBothResponse`.
                b'Z' | b'W' => {
                    self.is_busy = false;
                    return self.failure.take().map_or(Ok(Some(Reply::Done)), Err);
                }
                // The server would wait for ever for the rows of a `COPY FROM`.
                b'G' => return Err(not_postgres()),
                // Notices, settings, and the ends of statements.
                _ => {}
            }
        }
        Ok(None)
    }

    /// The two directions of a connection that has begun to stream.
    pub(crate) fn into_halves(self) -> (FrameReader, FrameWriter, Option<Wakeups>) {
        (self.reader, self.writer, self.wakeups)
    }

    pub(crate) async fn close(mut self) {
        self.writer.close().await;
    }
}

fn text_row(row: &[u8]) -> Result<TextRow> {
    let text = |cell: Cell<'_>| match cell {
        Cell::Text(text) => Some(text.into_owned()),
        _ => None,
    };
    Values::new(row, RowFormat::Selected)?
        .map(|cell| cell.map(text))
        .collect()
}

fn column_names(description: &[u8]) -> Result<Vec<String>> {
    let mut cursor = Cursor(description);
    let count = cursor.u16()?;
    let name = |_| {
        let (name, _origin_and_type) = (cursor.text()?, cursor.array::<18>()?);
        Ok(name.to_owned())
    };
    (0..count).map(name).collect()
}

impl<'de> Deserialize<'de> for Lsn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom("expected an LSN"))
    }
}
