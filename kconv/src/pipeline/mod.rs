//! The way a record goes: decode, transform, encode.

mod batches;
mod borrowed;
mod buffer;
mod chain;
mod components;
mod decoder;
mod encoder;
pub(crate) mod kept_bodies;
mod key_ids;
mod retry;
mod stages;

pub use buffer::MessageBuffer;
pub use components::Components;
use converter_core::{Error, Message, Params, Record, Result};
pub use decoder::Decoder;
pub use encoder::Encoder;

use crate::Plugins;

/// Converts messages from one connector's settings to another's.
///
/// The transforms of the reading side run first, then those of the writing side. A clone shares the
/// converters and their caches, so give each thread its own.
///
/// From a registry format to the same one, bodies and schemas are kept as they are, and only the id
/// changes. [`Plugins::keep_bodies`] says when.
///
/// ```
/// # #[cfg(all(feature = "json", feature = "avro-base"))] pollster::block_on(async {
/// use kconv::{Format, Message, MessageBuffer, Pipeline, Side};
///
/// let from = Format::Json.params(Side::Value);
/// let to = Format::Avro.params(Side::Value).with("schema.registry.url", "mock://docs");
/// let mut pipeline = Pipeline::new(&from, &to)?;
///
/// let message = Message::new("counts").with_value(br#"{"schema":{"type":"int32"},"payload":7}"#);
/// let mut out = MessageBuffer::new();
/// pipeline.convert(&message, &mut out).await?;
///
/// let avro = out.drain().next().unwrap();
/// assert_eq!(avro.value.as_deref(), Some(&[0, 0, 0, 0, 1, 14][..]));
/// # Ok::<(), kconv::Error>(()) }).unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct Pipeline {
    decoder: Decoder,
    encoder: Encoder,
    records: Vec<Record>,
}

impl Pipeline {
    /// A pipeline that reads with the settings `from` and writes with the settings `to`.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem of both sides.
    pub fn new(from: &Params, to: &Params) -> Result<Self> {
        Self::with_plugins(from, to, &Plugins::new())
    }

    /// [`new`](Self::new), with plugins of your own.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem of both sides.
    pub fn with_plugins(from: &Params, to: &Params, plugins: &Plugins) -> Result<Self> {
        let (mut from, mut to) = (from.clone(), to.clone());
        plugins.keep_bodies(&mut from, &mut to);
        let halves = Error::both(
            Decoder::with_plugins(&from, plugins),
            Encoder::with_plugins(&to, plugins),
        );
        halves.map(|(decoder, encoder)| Self::from_halves(decoder, encoder))
    }

    /// Joins a decoder and an encoder, such as those made from [`Components`].
    pub fn from_halves(decoder: Decoder, encoder: Encoder) -> Self {
        Self {
            decoder,
            encoder,
            records: Vec::new(),
        }
    }

    /// Appends what `message` becomes to `out`: no message, one or several.
    ///
    /// # Errors
    ///
    /// Those of [`Decoder::decode`] and [`Encoder::encode`]. Nothing of `message` is then written.
    pub async fn convert(&mut self, message: &Message<'_>, out: &mut MessageBuffer) -> Result<()> {
        let (from, to) = (self.decoder.stages(), self.encoder.stages());
        if !self.encoder.is_batching() && borrowed::convert(from, to, message, out).is_some() {
            return Ok(());
        }
        // A call that was cancelled may have left records behind.
        self.records.clear();
        self.decoder.decode(message, &mut self.records).await?;
        // Each value of a batch may grow by a whole schema, and all wait for the last.
        let most_bytes = self.encoder.message_bytes();
        let outcome = self
            .encoder
            .encode_in_place(&mut self.records, most_bytes, out)
            .await;
        self.records.clear();
        outcome
    }

    /// Appends the batches that are still open. Call it when the messages at hand run out.
    pub fn flush(&mut self, out: &mut MessageBuffer) {
        self.encoder.flush(out);
    }

    /// The pipeline's encoder.
    pub fn encoder_mut(&mut self) -> &mut Encoder {
        &mut self.encoder
    }
}
