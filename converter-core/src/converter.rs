//! The traits that converters implement.

use std::fmt::{self, Debug};

use async_trait::async_trait;

use crate::borrowed::{Arena, BorrowedData};
use crate::{Data, Header, Result};

/// Turns a key or a value into bytes, and back.
///
/// A converter is built for one [`Side`](crate::Side), and one instance serves many threads. If
/// yours never waits for anything, implement [`SyncConverter`] and get this trait with it.
#[async_trait]
pub trait Converter: Debug + Send + Sync {
    /// Appends the bytes of `data` to `out`.
    ///
    /// An error or a cancellation leaves `out` and the headers as they were.
    async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded>;

    /// Reads one value. `None` is a message without a key, or without a value.
    async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data>;

    /// Splits `bytes` into the first value and the rest. The rest is empty unless they are a batch.
    fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        (bytes, &[])
    }

    /// [`encode`](Self::encode) without its boxed future, or `None` if that may have to wait.
    ///
    /// A pipeline tries this first, and calls `encode` after a `None`. Implement it to save an
    /// allocation for each record whose schema is already cached. It must not block, must give
    /// what `encode` would, and must leave `out` and the headers as they were when it gives `None`.
    fn encode_at_once(
        &self,
        _: &mut EncodeContext<'_>,
        _: &Data,
        _: &mut Vec<u8>,
    ) -> Option<Result<Encoded>> {
        None
    }

    /// [`decode`](Self::decode) without its boxed future, or `None` if that may have to wait.
    ///
    /// The rules of [`encode_at_once`](Self::encode_at_once) apply.
    fn decode_at_once(&self, _: &mut DecodeContext<'_>, _: Option<&[u8]>) -> Option<Result<Data>> {
        None
    }

    /// This converter, if it can also read and write without a tree.
    fn as_borrowing(&self) -> Option<&dyn BorrowingConverter> {
        None
    }
}

/// A converter that also reads and writes [borrowed values](crate::borrowed), which is quicker.
///
/// Each method must give what that of [`Converter`] would, and must not block. It gives `None` if
/// that would fail or may have to wait, and then leaves the headers and `out` as they were. The
/// caller then turns to `Converter`, which alone reports errors.
pub trait BorrowingConverter: Converter {
    /// Reads one value, whose strings and bytes may be parts of `bytes`.
    fn decode_borrowed<'a>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: &'a [u8],
        arena: &'a Arena,
    ) -> Option<BorrowedData<'a>>;

    /// Appends the bytes of `data` to `out`.
    fn encode_borrowed(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &BorrowedData<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded>;
}

/// A converter that needs neither a registry nor the topic. It can convert headers too.
///
/// ```
/// use converter_core::{Data, Encoded, Error, Result, SyncConverter};
///
/// /// Writes strings backwards.
/// #[derive(Debug)]
/// struct Mirror;
///
/// impl SyncConverter for Mirror {
///     fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
///         let Some(text) = data.as_ref().non_null() else { return Ok(Encoded::Null) };
///         out.extend(text.as_str()?.chars().rev().collect::<String>().bytes());
///         Ok(Encoded::Bytes)
///     }
///
///     fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
///         let text = bytes.map(str::from_utf8).transpose().map_err(|_| Error::data("not UTF-8"))?;
///         Ok(Data::schemaless(text.map(|text| text.chars().rev().collect::<String>())))
///     }
/// }
///
/// assert_eq!(Mirror.decode_sync(Some(b"olleh"))?, Data::schemaless("hello"));
/// # Ok::<(), Error>(())
/// ```
pub trait SyncConverter: Debug + Send + Sync {
    /// Appends the bytes of `data` to `out`. An error leaves `out` as it was.
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded>;

    /// Reads one value. `None` is a missing key, value or header value.
    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data>;

    /// What [`Converter::as_borrowing`] gives.
    fn as_borrowing_sync(&self) -> Option<&dyn BorrowingConverter> {
        None
    }
}

#[async_trait]
impl<T: SyncConverter> Converter for T {
    async fn encode(
        &self,
        _: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        self.encode_sync(data, out)
    }

    async fn decode(&self, _: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        self.decode_sync(bytes)
    }

    fn encode_at_once(
        &self,
        _: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Option<Result<Encoded>> {
        Some(self.encode_sync(data, out))
    }

    fn decode_at_once(
        &self,
        _: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
    ) -> Option<Result<Data>> {
        Some(self.decode_sync(bytes))
    }

    fn as_borrowing(&self) -> Option<&dyn BorrowingConverter> {
        self.as_borrowing_sync()
    }
}

/// What an encoder produced. Kafka tells a null key or value from an empty one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Encoded {
    /// The bytes that were appended, even if there are none.
    Bytes,
    /// A null: nothing was appended.
    Null,
}

/// Blocks until all earlier records are encoded, or fails if the run has stopped.
type Turn<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// What an encoder may know about the message that it writes.
///
/// ```
/// let mut headers = Vec::new();
/// let cx = converter_core::EncodeContext::new("orders", &mut headers);
/// assert_eq!(cx.topic(), "orders");
/// ```
pub struct EncodeContext<'a> {
    topic: &'a str,
    headers: &'a mut Vec<Header>,
    turn: Option<Turn<'a>>,
}

impl<'a> EncodeContext<'a> {
    /// A context for a message to `topic`. An encoder may put a header of its own into `headers`.
    #[inline]
    pub fn new(topic: &'a str, headers: &'a mut Vec<Header>) -> Self {
        Self {
            topic,
            headers,
            turn: None,
        }
    }

    /// The topic.
    #[inline]
    pub fn topic(&self) -> &'a str {
        self.topic
    }

    /// The message's headers.
    #[inline]
    pub fn headers(&self) -> &[Header] {
        self.headers
    }

    /// The message's headers, to be changed.
    #[inline]
    pub fn headers_mut(&mut self) -> &mut Vec<Header> {
        self.headers
    }

    /// Lets threads that encode parts of one input register schemas in the input's order.
    ///
    /// `turn` blocks until all earlier records are encoded, or fails if the run has stopped.
    #[must_use]
    pub fn with_turn(self, turn: Option<Turn<'a>>) -> Self {
        Self { turn, ..self }
    }

    /// Blocks until all earlier records are encoded, if the caller encodes on several threads.
    ///
    /// Call it before a request whose answer depends on the order of requests, such as registering
    /// a schema, so that ids and versions are the same in every run.
    ///
    /// # Errors
    ///
    /// Fails if the run has stopped meanwhile.
    pub fn wait_for_turn(&self) -> Result<()> {
        self.turn.map_or(Ok(()), |turn| turn())
    }
}

impl Debug for EncodeContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("EncodeContext");
        fields
            .field("topic", &self.topic)
            .field("headers", &self.headers)
            .finish_non_exhaustive()
    }
}

/// What a decoder may know about the message that it reads.
///
/// ```
/// let mut headers = Vec::new();
/// let cx = converter_core::DecodeContext::new("orders", &mut headers);
/// assert_eq!(cx.topic(), "orders");
/// ```
#[derive(Debug)]
pub struct DecodeContext<'a> {
    topic: &'a str,
    headers: &'a mut Vec<Header>,
}

impl<'a> DecodeContext<'a> {
    /// A context for a message from `topic`. A decoder takes its own header out of `headers`.
    #[inline]
    pub fn new(topic: &'a str, headers: &'a mut Vec<Header>) -> Self {
        Self { topic, headers }
    }

    /// The topic.
    #[inline]
    pub fn topic(&self) -> &'a str {
        self.topic
    }

    /// The message's headers.
    #[inline]
    pub fn headers(&self) -> &[Header] {
        self.headers
    }

    /// The message's headers, to be changed.
    #[inline]
    pub fn headers_mut(&mut self) -> &mut Vec<Header> {
        self.headers
    }
}
