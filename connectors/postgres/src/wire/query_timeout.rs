//! Giving up a query that the server does not answer.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::BytesMut;
use kconv::Error;
use postgres_protocol::message::frontend;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

const TIME_TO_CANCEL: Duration = Duration::from_secs(10);

pub(super) struct QueryTimeout {
    pub(super) silence: Duration,
    pub(super) address: SocketAddr,
    /// The server's process, and its secret, as it has sent them at the start.
    pub(super) process: i32,
    pub(super) key: i32,
}

impl QueryTimeout {
    /// Cancels the query, and gives its error. A process that waits for a lock would not notice that
    /// its connection is closed, so each try would leave one more behind.
    #[cold]
    pub(super) async fn expire(&self) -> Error {
        let mut request = BytesMut::new();
        frontend::cancel_request(self.process, self.key, &mut request);
        let cancelling = async {
            TcpStream::connect(self.address)
                .await?
                .write_all(&request)
                .await
        };
        // The server may be out of reach, and the connection is given up anyway.
        let _ = tokio::time::timeout(TIME_TO_CANCEL, cancelling).await;
        let millis = self.silence.as_millis();
        Error::unavailable(format!(
            "PostgreSQL has not answered a query for {millis} ms"
        ))
        .with_help("end the transaction that holds its lock, or raise `database.query.timeout.ms`")
    }
}
