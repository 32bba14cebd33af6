//! The `async` methods for programs without a runtime.

use std::task::{Context, Poll, Waker};

use converter_core::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Message, Record, Result,
};

use crate::{Decoder, Encoder, MessageBuffer, Pipeline};

/// A [`Converter`], [`Decoder`], [`Encoder`] or [`Pipeline`] whose methods block.
///
/// The registry client has a thread of its own, so this neither panics nor deadlocks inside a
/// runtime. It does hold up that runtime's thread while a new schema is fetched.
///
/// ```
/// use kconv::{Blocking, Data, Encoder, MessageBuffer, Params, Record};
///
/// let params = Params::new().with("key.converter", "String").with("value.converter", "String");
/// let mut encoder = Blocking::new(Encoder::new(&params)?);
///
/// let mut messages = MessageBuffer::new();
/// encoder.encode(Record::new("counts").with_value(Data::schemaless(7)), &mut messages)?;
/// assert_eq!(messages.drain().next().unwrap().value.as_deref(), Some(&b"7"[..]));
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Blocking<T>(T);

impl<T> Blocking<T> {
    /// Wraps `inner`.
    pub fn new(inner: T) -> Self {
        Self(inner)
    }

    /// Unwraps it.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<C: Converter> Blocking<C> {
    /// See [`Converter::encode`].
    pub fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        block_on(self.0.encode(cx, data, out))
    }

    /// See [`Converter::decode`].
    pub fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        block_on(self.0.decode(cx, bytes))
    }
}

impl Blocking<Decoder> {
    /// See [`Decoder::decode`].
    #[inline]
    pub fn decode(&self, message: &Message<'_>, out: &mut Vec<Record>) -> Result<()> {
        block_on(self.0.decode(message, out))
    }
}

impl Blocking<Encoder> {
    /// See [`Encoder::encode`].
    pub fn encode(&mut self, record: Record, out: &mut MessageBuffer) -> Result<()> {
        block_on(self.0.encode(record, out))
    }

    /// See [`Encoder::encode_all`].
    pub fn encode_all(
        &mut self,
        records: impl IntoIterator<Item = Record>,
        out: &mut MessageBuffer,
    ) -> Result<()> {
        block_on(self.0.encode_all(records, out))
    }

    /// See [`Encoder::flush`].
    pub fn flush(&mut self, out: &mut MessageBuffer) {
        self.0.flush(out);
    }
}

impl Blocking<Pipeline> {
    /// See [`Pipeline::convert`].
    #[inline]
    pub fn convert(&mut self, message: &Message<'_>, out: &mut MessageBuffer) -> Result<()> {
        block_on(self.0.convert(message, out))
    }

    /// See [`Pipeline::flush`].
    pub fn flush(&mut self, out: &mut MessageBuffer) {
        self.0.flush(out);
    }
}

/// Runs a future that is nearly always ready. It is polled once with a waker that does nothing, so
/// that only a future that waits pays for a real one.
#[inline]
fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    match future
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(output) => output,
        Poll::Pending => pollster::block_on(future),
    }
}
