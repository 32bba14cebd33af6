//! Opening a connection: TCP, TLS and the start of the session.

use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result, Settings};
use postgres_protocol::message::frontend;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;

use super::frames::{self, lost};
use super::query_timeout::QueryTimeout;
use super::sign_in::sign_in;
use super::tls::{self, Encryption};
use super::{Connection, Wakeups, server_error, sql_state};
use crate::protocol::Cursor;
use crate::settings::table::{
    DATABASE, HOST, INITIAL_STATEMENTS, PORT, QUERY_TIMEOUT, SSL_MODE, USER,
};

const TIME_TO_CONNECT: Duration = Duration::from_secs(30);
/// After this long a silence the system probes the server, so that a query cannot wait for ever.
const TCP_KEEPALIVE: Duration = Duration::from_secs(60);
const OLDEST_VERSION: u32 = 12;
/// Bounds what a server that is not PostgreSQL can make us hold.
const LONGEST_GREETING: usize = 64 << 10;
/// The server makes no message of more than a gigabyte.
const LONGEST_MESSAGE: usize = (1 << 30) + 16;
const WRONG_PASSWORD: &str = "28P01";

/// Values are printed by their session's settings, so no database's or role's own may count.
/// `lc_monetary` is left alone, since it says what the digits of `money` mean.
const SESSION: [(&str, &str); 9] = [
    ("client_encoding", "UTF8"),
    ("DateStyle", "ISO"),
    ("TimeZone", "UTC"),
    ("IntervalStyle", "postgres"),
    ("bytea_output", "hex"),
    ("extra_float_digits", "3"),
    ("standard_conforming_strings", "on"),
    ("statement_timeout", "0"),
    ("idle_in_transaction_session_timeout", "0"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Sql,
    Replication,
}

impl Connection {
    pub(crate) async fn open(settings: &Settings, purpose: Purpose) -> Result<Self> {
        let opening =
            tokio::time::timeout(TIME_TO_CONNECT, open_as_ssl_mode_says(settings, purpose));
        let no_answer = |_| Err(Error::unavailable("it does not answer"));
        let mut connection = opening.await.unwrap_or_else(no_answer).map_err(|error| {
            let address = format!("{}:{}", settings.shown(&HOST), settings.shown(&PORT));
            error.context(format!(
                "cannot connect to PostgreSQL at {}",
                Quoted(&address)
            ))
        })?;
        if purpose == Purpose::Sql {
            for statement in statements(settings.text(&INITIAL_STATEMENTS)) {
                let executed = connection.execute(&statement).await;
                executed.map_err(|error| error.context("`database.initial.statements`"))?;
            }
        }
        Ok(connection)
    }

    /// Reads what the server sends once it has accepted the user.
    async fn await_start(&mut self) -> Result<()> {
        loop {
            let frame = self.reader.next().await?;
            let mut fields = Cursor(&frame.body);
            match frame.tag {
                b'S' if fields.until_zero()? == b"server_version" => {
                    let mut numbers = fields.text()?.split(|it: char| !it.is_ascii_digit());
                    self.version = numbers.next().and_then(|it| it.parse().ok()).unwrap_or(0);
                }
                b'K' if let Some(timeout) = &mut self.timeout => {
                    timeout.process = i32::from_be_bytes(fields.array()?);
                    timeout.key = i32::from_be_bytes(fields.array()?);
                }
                b'E' => return Err(server_error(&frame.body)),
                b'Z' => return Ok(()),
                _ => {}
            }
        }
    }
}

/// As in libpq, `allow` and `prefer` try the other way if the server refuses the first.
async fn open_as_ssl_mode_says(settings: &Settings, purpose: Purpose) -> Result<Connection> {
    let (first, second) = match settings.choice(&SSL_MODE) {
        "disable" => (Encryption::Off, None),
        "allow" => (Encryption::Off, Some(Encryption::Required)),
        "prefer" => (Encryption::IfOffered, Some(Encryption::Off)),
        _ => (Encryption::Required, None),
    };
    let is_refusal = |error: &Error| {
        error.kind() == ErrorKind::Denied && sql_state(error) != Some(WRONG_PASSWORD)
    };
    match (open(settings, purpose, first).await, second) {
        (Err(refusal), Some(second)) if is_refusal(&refusal) => {
            let opened = open(settings, purpose, second).await;
            if opened.is_ok() && second == Encryption::Off {
                settings.warn(
                    &SSL_MODE,
                    format_args!("lets the connection go without TLS: {refusal}"),
                );
            }
            opened.map_err(|error| if is_refusal(&error) { refusal } else { error })
        }
        (opened, _) => opened,
    }
}

async fn open(settings: &Settings, purpose: Purpose, encryption: Encryption) -> Result<Connection> {
    let socket = connect(settings).await?;
    let timeout = QueryTimeout {
        silence: Duration::from_millis(settings.size(&QUERY_TIMEOUT) as u64),
        address: socket.peer_addr().map_err(lost)?,
        process: 0,
        key: 0,
    };
    // A new slot waits for the open transactions, however long they take.
    let timeout = Some(timeout).filter(|it| purpose == Purpose::Sql && !it.silence.is_zero());
    let wakeups = (purpose == Purpose::Replication).then(|| Wakeups::of(&socket));
    let (socket, binding) = tls::negotiate(socket, settings, encryption).await?;
    let (mut reader, mut writer) = frames::split(socket, LONGEST_GREETING);

    let names = [
        ("user", settings.text(&USER)),
        ("database", settings.text(&DATABASE)),
        ("application_name", "kconv"),
    ];
    let replication = (purpose == Purpose::Replication).then_some(("replication", "database"));
    let parameters = Vec::from_iter(names.into_iter().chain(replication).chain(SESSION));
    writer
        .send(|bytes| frontend::startup_message(parameters, bytes))
        .await?;
    sign_in(&mut reader, &mut writer, settings, binding).await?;

    let mut connection = Connection {
        reader,
        writer,
        version: 0,
        failure: None,
        is_busy: false,
        timeout,
        wakeups: wakeups.transpose()?,
    };
    connection.await_start().await?;
    connection.reader.limit = LONGEST_MESSAGE;
    match connection.version {
        OLDEST_VERSION.. => Ok(connection),
        old => Err(Error::config(format!(
            "its version is {old}, and the oldest that works is {OLDEST_VERSION}"
        ))),
    }
}

async fn connect(settings: &Settings) -> Result<TcpStream> {
    let address = (tls::host(settings), settings.size(&PORT) as u16);
    let socket = TcpStream::connect(address).await.map_err(lost)?;
    socket.set_nodelay(true).map_err(lost)?;
    let keepalive = TcpKeepalive::new().with_time(TCP_KEEPALIVE);
    SockRef::from(&socket)
        .set_tcp_keepalive(&keepalive)
        .map_err(lost)?;
    Ok(socket)
}

/// Splits at `;`, where `;;` stands for a semicolon within a statement.
fn statements(list: &str) -> Vec<String> {
    let marked = list.replace(";;", "\0");
    let statements = marked.split(';').filter(|it| !it.trim().is_empty());
    statements.map(|it| it.replace('\0', ";")).collect()
}
