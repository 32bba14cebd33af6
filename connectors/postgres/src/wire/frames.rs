//! The two directions of a socket, as messages.

use std::io;

use bytes::{Buf, Bytes, BytesMut};
use kconv::{Error, Result};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadHalf, WriteHalf};

/// How much is asked of the socket at once.
const READ_SIZE: usize = 128 << 10;
/// A tag, and a length that counts itself.
const HEADER_SIZE: usize = 5;

/// TCP, with or without TLS.
pub(super) trait Socket: AsyncRead + AsyncWrite + Send + Sync + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Socket for T {}

/// One message. Its body shares the read buffer.
pub(crate) struct Frame {
    pub(crate) tag: u8,
    pub(crate) body: Bytes,
}

pub(crate) struct FrameReader {
    socket: ReadHalf<Box<dyn Socket>>,
    buffer: BytesMut,
    /// The longest message that is believed.
    pub(super) limit: usize,
}

pub(crate) struct FrameWriter(WriteHalf<Box<dyn Socket>>);

pub(super) fn split(socket: Box<dyn Socket>, limit: usize) -> (FrameReader, FrameWriter) {
    let (socket, writer) = tokio::io::split(socket);
    let buffer = BytesMut::new();
    (
        FrameReader {
            socket,
            buffer,
            limit,
        },
        FrameWriter(writer),
    )
}

impl FrameReader {
    /// The next message, if all of it has been read from the socket.
    #[inline]
    pub(crate) fn buffered(&mut self) -> Result<Option<Frame>> {
        let Some(&[tag, ref length @ ..]) = self.buffer.first_chunk::<HEADER_SIZE>() else {
            return Ok(None);
        };
        let size = (u32::from_be_bytes(*length) as usize).saturating_add(1);
        if !(HEADER_SIZE..=self.limit).contains(&size) {
            return Err(not_postgres());
        }
        if self.buffer.len() < size {
            return Ok(None);
        }
        self.buffer.advance(HEADER_SIZE);
        let body = self.buffer.split_to(size - HEADER_SIZE).freeze();
        Ok(Some(Frame { tag, body }))
    }

    /// Waits for more bytes, and says how many came. It may be cancelled.
    pub(crate) async fn fill(&mut self) -> Result<usize> {
        // The buffer grows with what arrives, and not with the length that a header claims.
        if self.buffer.capacity() - self.buffer.len() < READ_SIZE / 8 {
            self.buffer.reserve(READ_SIZE);
        }
        match self.socket.read_buf(&mut self.buffer).await.map_err(lost)? {
            0 => Err(Error::unavailable("PostgreSQL has closed the connection")),
            count => Ok(count),
        }
    }

    pub(super) async fn next(&mut self) -> Result<Frame> {
        loop {
            if let Some(frame) = self.buffered()? {
                return Ok(frame);
            }
            self.fill().await?;
        }
    }
}

impl FrameWriter {
    /// Sends the messages that `write` makes.
    pub(crate) async fn send(
        &mut self,
        write: impl FnOnce(&mut BytesMut) -> io::Result<()>,
    ) -> Result<()> {
        let mut bytes = BytesMut::new();
        write(&mut bytes)
            .map_err(|error| Error::config(format!("cannot send that to PostgreSQL: {error}")))?;
        self.0.write_all(&bytes).await.map_err(lost)?;
        self.0.flush().await.map_err(lost)
    }

    /// Says goodbye, so that the server logs no broken connection.
    pub(crate) async fn close(&mut self) {
        let goodbye = |bytes: &mut BytesMut| {
            postgres_protocol::message::frontend::terminate(bytes);
            Ok(())
        };
        // A connection that is lost already needs no closing.
        if self.send(goodbye).await.is_ok() {
            let _ = self.0.shutdown().await;
        }
    }
}

/// A socket's error as an outage, unless TLS has refused the other side.
pub(super) fn lost(error: io::Error) -> Error {
    match error
        .get_ref()
        .and_then(|inner| inner.downcast_ref::<rustls::Error>())
    {
        Some(
            refusal @ (rustls::Error::InvalidCertificate(_) | rustls::Error::AlertReceived(_)),
        ) => Error::denied(format!("TLS has failed: {refusal}")).with_help(
            "check `database.sslmode`, `database.sslrootcert` and `database.sslcert`; to be \
                 verified, a server's certificate must be of X.509 version 3, be no CA's, and \
                 have the host among its subject alternative names",
        ),
        _ => Error::unavailable(error.to_string()).with_source(error),
    }
}

pub(super) fn not_postgres() -> Error {
    Error::io("the server does not speak PostgreSQL's protocol")
        .with_help("check `database.hostname` and `database.port`")
}
