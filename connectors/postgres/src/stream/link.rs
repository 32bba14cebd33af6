//! The replication connection.
//!
//! Its reading side belongs to the stream, which stops reading when nobody wants more. Its writing
//! side belongs to a task of its own, so the server hears from us even then.

use std::sync::Arc;
use std::time::Duration;

use bytes::{BufMut, Bytes, BytesMut};
use kconv::{Error, Result};
use postgres_protocol::message::frontend::CopyData;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::catalogue::{ServerState, slot};
use crate::context::Context;
use crate::events;
use crate::protocol::{EPOCH_MICROS, Lsn};
use crate::wire::{
    Connection, FrameReader, FrameWriter, Purpose, Wakeups, identifier, server_error, sql_state,
};

/// The server sends each message as it is decoded. After a small read we let more gather, which
/// costs far less than waking up for each.
const GATHERING_TIME: Duration = Duration::from_millis(2);
const SMALL_READ: usize = 16 << 10;
/// The least time between two statuses. A server that is shutting down asks without end.
const STATUS_PAUSE: Duration = Duration::from_millis(100);
const UNDEFINED_OBJECT: &str = "42704";

pub(super) struct Link {
    reader: FrameReader,
    /// They are held except while we wait for bytes.
    wakeups: Option<Wakeups>,
    next_read: Instant,
    /// How long we have waited since the server last sent anything.
    silence: Duration,
    longest_silence: Duration,
    /// Asks for a status. Dropping it has the last one sent, and the connection closed.
    requests: mpsc::Sender<()>,
    keeper: JoinHandle<Result<()>>,
}

/// Sends statuses, and watches the server through the ordinary connection.
struct Keeper {
    cx: Arc<Context>,
    writer: FrameWriter,
    stored: watch::Receiver<Lsn>,
    /// What the slot had confirmed at the start. Confirming less could move it back.
    floor: Lsn,
    interval: Duration,
}

impl Link {
    /// The server is to send what commits from `start` on, and has confirmed `floor`.
    pub(super) async fn open(
        cx: &Arc<Context>,
        sql: &Arc<Mutex<Connection>>,
        server: &ServerState,
        start: Lsn,
        floor: Lsn,
    ) -> Result<Self> {
        let config = &cx.config;
        let mut connection = Connection::open(&config.settings, Purpose::Replication).await?;
        // Replication commands know no escapes with a backslash, so `literal` does not serve.
        let publication = identifier(config.publication()).replace('\'', "''");
        let messages = if connection.version() >= 14 {
            ", messages 'true'"
        } else {
            ""
        };
        let command = format!(
            "START_REPLICATION SLOT {} LOGICAL {start} (proto_version '1', publication_names '{publication}'{messages})",
            identifier(config.slot())
        );
        connection.execute(&command).await?;

        let (reader, writer, wakeups) = connection.into_halves();
        let (requests, requested) = mpsc::channel(1);
        let longest_silence = server.longest_silence(config);
        let keeper = Keeper {
            cx: Arc::clone(cx),
            writer,
            stored: cx.confirmations.subscribe(),
            floor,
            interval: server.status_interval(config),
        };
        Ok(Self {
            reader,
            wakeups,
            next_read: Instant::now(),
            silence: Duration::ZERO,
            longest_silence,
            requests,
            keeper: tokio::spawn(keeper.run(requested, Arc::clone(sql), longest_silence)),
        })
    }

    /// The next packet, if it needs no waiting.
    #[inline]
    pub(super) fn buffered(&mut self) -> Result<Option<Bytes>> {
        while let Some(frame) = self.reader.buffered()? {
            match frame.tag {
                b'd' => return Ok(Some(frame.body)),
                b'E' => return Err(explain(server_error(&frame.body))),
                b'c' | b'C' => return Err(Error::unavailable("PostgreSQL has ended the stream")),
                // PostgreSQL 18 only warns of a publication that it does not find, and skips the change.
                b'N' if sql_state(&server_error(&frame.body)) == Some("55000") => {
                    return Err(explain_publication(server_error(&frame.body)));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Waits for more bytes, but not past `deadline`. It must not be called again after an error.
    pub(super) async fn fill(&mut self, deadline: Option<Instant>) -> Result<()> {
        if Instant::now() < self.next_read {
            sleep_until(self.next_read).await;
        }
        self.wakeups.iter().for_each(Wakeups::resume);
        let started = Instant::now();
        let given_up = started + self.longest_silence.saturating_sub(self.silence);
        let until = deadline.map_or(given_up, |deadline| deadline.min(given_up));
        tokio::select! {
            biased;
            ended = &mut self.keeper => match ended {
                Ok(Err(error)) => return Err(error),
                _ => return Err(Error::io("the task that confirms offsets has ended")),
            },
            read = self.reader.fill() => {
                self.silence = Duration::ZERO;
                self.wakeups.iter().for_each(Wakeups::hold);
                if read? < SMALL_READ {
                    self.next_read = Instant::now() + GATHERING_TIME;
                }
            }
            () = sleep_until(until) => {
                if until == given_up {
                    return Err(no_answer());
                }
                self.silence += until.saturating_duration_since(started);
            }
        }
        Ok(())
    }

    pub(super) fn request_status(&self) {
        // If the channel is full, a status is on its way already.
        let _ = self.requests.try_send(());
    }
}

impl Keeper {
    async fn run(
        mut self,
        requested: mpsc::Receiver<()>,
        sql: Arc<Mutex<Connection>>,
        patience: Duration,
    ) -> Result<()> {
        let (cx, interval) = (Arc::clone(&self.cx), self.interval);
        let outcome = tokio::select! {
            reported = self.report(requested) => reported,
            failed = watch_server(&cx, &sql, interval, patience) => failed,
        };
        // A server that is shutting down waits until we have confirmed all, or have left.
        let _ = timeout(interval, self.writer.close()).await;
        outcome
    }

    /// Returns once the link has been dropped.
    async fn report(&mut self, mut requested: mpsc::Receiver<()>) -> Result<()> {
        let mut next_regular = Instant::now();
        loop {
            let is_last = tokio::select! {
                request = requested.recv() => request.is_none(),
                _ = self.stored.changed() => false,
                () = sleep_until(next_regular) => false,
            };
            let wants_reply = !is_last && next_regular <= Instant::now();
            if wants_reply {
                next_regular = Instant::now() + self.interval;
            }
            let status = Status {
                confirmed: self.confirmed(),
                wants_reply,
            };
            self.writer.send(|bytes| status.write(bytes)).await?;
            if is_last {
                return Ok(());
            }
            sleep(STATUS_PAUSE.min(self.interval)).await;
        }
    }

    /// Zero confirms nothing.
    fn confirmed(&mut self) -> Lsn {
        let stored = *self.stored.borrow_and_update();
        match self.cx.config.confirms() && stored >= self.floor {
            true => stored,
            false => Lsn(0),
        }
    }
}

/// A standby status update.
struct Status {
    confirmed: Lsn,
    wants_reply: bool,
}

impl Status {
    fn write(&self, out: &mut BytesMut) -> std::io::Result<()> {
        let mut body = BytesMut::new();
        body.put_u8(b'r');
        // As written, as flushed and as applied.
        for _ in 0..3 {
            body.put_u64(self.confirmed.0);
        }
        body.put_i64(events::now() - EPOCH_MICROS);
        body.put_u8(self.wants_reply.into());
        CopyData::new(body).map(|data| data.write(out))
    }
}

/// Measures the slot's lag until that fails, as it does once the server begins to shut down.
async fn watch_server(
    cx: &Context,
    sql: &Mutex<Connection>,
    interval: Duration,
    patience: Duration,
) -> Result<()> {
    loop {
        let mut connection = sql.lock().await;
        let lag = timeout(patience, slot::lag(&mut connection, &cx.config)).await;
        cx.metrics
            .slot_lag
            .set(lag.unwrap_or_else(|_| Err(no_answer()))?);
        drop(connection);
        sleep(interval).await;
    }
}

fn no_answer() -> Error {
    Error::unavailable("PostgreSQL does not answer")
}

fn explain(error: Error) -> Error {
    match sql_state(&error) {
        Some(UNDEFINED_OBJECT) => explain_publication(error),
        _ => error,
    }
}

fn explain_publication(error: Error) -> Error {
    error.with_help(
        "a publication must be older than the slot's changes; if this one is not, drop the slot \
         and reset the connector's offsets",
    )
}
