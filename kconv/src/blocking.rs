//! The `async` methods for programs without a runtime.

use std::task::{Context, Poll, Waker};

use converter_core::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Message, Record, Result,
};

use crate::{Decoder, Encoder, MessageBuffer, Pipeline};

/// A [`Converter`], [`Decoder`], [`Encoder`], [`Pipeline`], registry or any other type with `async`
/// methods, whose methods block.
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

    /// The wrapped value, for its methods that do not wait.
    pub fn get_ref(&self) -> &T {
        &self.0
    }

    /// The same, to be changed.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }

    /// Waits for a future that uses the wrapped value. This is for the calls that have no blocking
    /// form here, such as a function that takes a registry, or a method of your own type.
    #[inline]
    pub fn run<'a, F: Future>(&'a self, call: impl FnOnce(&'a T) -> F) -> F::Output {
        block_on(call(&self.0))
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

    /// See [`Encoder::encode_borrowed`].
    pub fn encode_borrowed(&mut self, record: &Record, out: &mut MessageBuffer) -> Result<()> {
        block_on(self.0.encode_borrowed(record, out))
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
pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    match future
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(output) => output,
        Poll::Pending => pollster::block_on(future),
    }
}
