//! A converter as applications hold it: behind the `Converter` trait, with default settings.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kconv::{Converter, Data, DecodeContext, EncodeContext, Format, Params, Plugins, Side};
use pollster::block_on;

use crate::{Item, Result};

/// The formats that are measured.
pub const FORMATS: [Format; 5] = [
    Format::Json,
    Format::PlainJson,
    Format::Avro,
    Format::JsonSchema,
    Format::Protobuf,
];

/// The settings besides a format's defaults.
pub(crate) fn own_settings(format: Format) -> &'static [(&'static str, &'static str)] {
    match format {
        // `wide` has null arrays, which Protobuf cannot hold. Other nulls are kept as by default.
        Format::Protobuf => &[
            ("value.converter.allow.loss", "null"),
            ("value.converter.optional.for.nullables", "true"),
        ],
        _ => &[],
    }
}

/// A converter of values.
#[derive(Clone, Debug)]
pub struct Codec {
    /// What it reads and writes.
    pub format: Format,
    /// Its settings, as a connector has them.
    pub params: Params,
    /// The converter itself.
    pub converter: Arc<dyn Converter>,
}

impl Codec {
    /// A converter with an empty registry of its own.
    pub fn new(format: Format) -> Result<Self> {
        static SCOPES: AtomicUsize = AtomicUsize::new(0);
        let scope = SCOPES.fetch_add(1, Ordering::Relaxed);
        Self::with_registry(format, &format!("mock://bench-{scope}"))
    }

    pub(crate) fn with_registry(format: Format, url: &str) -> Result<Self> {
        let mut params = format.params(Side::Value).with("schema.registry.url", url);
        for (name, value) in own_settings(format) {
            params = params.with(*name, *value);
        }
        Ok(Self {
            format,
            converter: Plugins::new().converter(Side::Value, &params)?,
            params,
        })
    }

    /// The bytes of one value.
    pub fn encode(&self, topic: &str, data: &Data) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        block_on(self.encode_into(topic, data, &mut out))?;
        Ok(out)
    }

    /// Replaces `out` with the bytes of one value.
    #[inline]
    pub(crate) async fn encode_into(
        &self,
        topic: &str,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        out.clear();
        let mut headers = Vec::new();
        let _ = self
            .converter
            .encode(&mut EncodeContext::new(topic, &mut headers), data, out)
            .await?;
        Ok(())
    }

    /// The value of one message.
    pub fn decode(&self, topic: &str, bytes: &[u8]) -> Result<Data> {
        let mut headers = Vec::new();
        let mut cx = DecodeContext::new(topic, &mut headers);
        Ok(block_on(self.converter.decode(&mut cx, Some(bytes)))?)
    }

    /// Encodes each value in turn into `out`.
    pub fn encode_all(&self, items: &[Item], out: &mut Vec<u8>) -> Result<()> {
        block_on(async {
            for Item { topic, data } in items {
                self.encode_into(topic, data, out).await?;
                black_box(&mut *out);
            }
            Ok(())
        })
    }

    /// Decodes the message of each item in turn, and drops its value.
    pub fn decode_all(&self, items: &[Item], messages: &[Vec<u8>]) -> Result<()> {
        block_on(async {
            let mut headers = Vec::new();
            for (item, message) in items.iter().zip(messages) {
                let mut cx = DecodeContext::new(&item.topic, &mut headers);
                black_box(self.converter.decode(&mut cx, Some(message)).await?);
            }
            Ok(())
        })
    }

    /// A message without its schema id.
    pub fn body<'a>(&self, message: &'a [u8]) -> &'a [u8] {
        let prefix = if self.format.needs_registry() { 5 } else { 0 };
        message.get(prefix..).unwrap_or_default()
    }
}
