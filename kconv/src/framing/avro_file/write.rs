//! Writing Avro's container files.
//!
//! A file holds its own schema, so nothing is registered. That schema is the first value's.

use std::sync::{Arc, Once, OnceLock};

use kconv::avro::internal::BlockWriter;
use kconv::avro::{AvroConverter, AvroEncoder};
use kconv::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Error, Format, Params, Plugin, Plugins,
    Result, Side, async_trait,
};

use crate::framing::Framing;

/// Turns the length-prefixed values of [`Frames`](super::Frames) into a file.
pub(crate) struct AvroFile {
    blocks: BlockWriter,
    encoder: Arc<OnceLock<AvroEncoder>>,
    has_header: bool,
}

/// An `AvroConverter` that writes values for a file.
#[derive(Debug)]
struct FileConverter {
    with_registry: Arc<dyn Converter>,
    side: Side,
    params: Params,
    encoder: Arc<OnceLock<AvroEncoder>>,
    first_tombstone: Once,
}

impl AvroFile {
    /// The file for the writing side `to`, if `framing` asks for one. The `AvroConverter` of
    /// `plugins` then writes for it.
    pub(crate) fn for_output(
        framing: Option<Framing>,
        to: &Params,
        plugins: &mut Plugins,
    ) -> Result<Option<Self>> {
        if framing != Some(Framing::AvroFile) {
            return Ok(None);
        }
        let (avro, own) = plugins.converter_params(Side::Value, to)?;
        if plugins.format(Side::Value, to) != Some(Format::Avro) {
            return Err(Error::config("--output-format avro-file holds only Avro")
                .with_help("use --to avro"));
        }
        let blocks = BlockWriter::new(&own.over(to))?;
        let encoder = Arc::default();
        *plugins = plugins
            .clone()
            .with(FileConverter::plugin(avro.clone(), Arc::clone(&encoder)));
        Ok(Some(Self {
            blocks,
            encoder,
            has_header: false,
        }))
    }

    /// The bytes of the file for the next values.
    pub(super) fn pack(&mut self, mut frames: &[u8]) -> Result<Vec<u8>> {
        if let Some(encoder) = self.encoder.get().filter(|_| !self.has_header) {
            self.blocks.start(encoder.schema_text());
            self.has_header = true;
        }
        while let Some((length, rest)) = frames.split_first_chunk() {
            let value;
            (value, frames) = rest.split_at(u32::from_be_bytes(*length) as usize);
            self.blocks.push(value)?;
        }
        self.blocks.end_block()?;
        Ok(self.blocks.take_ready())
    }

    /// The last bytes. A file without values still needs a header: that of data without a schema.
    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        let _ = self.encoder.set(AvroEncoder::new(None, &Params::new())?);
        self.pack(&[])
    }
}

impl FileConverter {
    fn plugin(avro: Plugin, encoder: Arc<OnceLock<AvroEncoder>>) -> Plugin {
        let settings = avro.settings().to_vec();
        Plugin::converter(AvroConverter::CLASS, &settings, move |side, params| {
            Ok(Self {
                with_registry: avro.build_converter(side, params)?,
                side,
                params: params.clone(),
                encoder: Arc::clone(&encoder),
                first_tombstone: Once::new(),
            })
        })
    }

    fn encode_value(&self, cx: &EncodeContext<'_>, data: &Data, out: &mut Vec<u8>) -> Result<()> {
        if self.encoder.get().is_none() {
            cx.wait_for_turn()?;
        }
        if let Some(encoder) = self.encoder.get() {
            return encoder.encode(data, out);
        }
        let encoder = AvroEncoder::new(data.schema(), &self.params)?;
        encoder.encode(data, out)?;
        self.encoder.get_or_init(|| encoder);
        Ok(())
    }
}

#[async_trait]
impl Converter for FileConverter {
    async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        match self.side {
            Side::Key => Ok(Encoded::Null),
            Side::Value if *data == Data::NULL => {
                self.first_tombstone.call_once(|| {
                    tracing::warn!("an Avro file has no keys, so tombstones are left out");
                });
                Ok(Encoded::Null)
            }
            Side::Value => self.encode_value(cx, data, out).map(|()| Encoded::Bytes),
        }
    }

    async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        self.with_registry.decode(cx, bytes).await
    }
}
