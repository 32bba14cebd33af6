//! Writing Avro's container files.
//!
//! A file holds its own schema, so nothing is registered. That schema is the first value's,
//! unless a text is given.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::avro::blocks::BlockWriter;
use crate::avro::{AvroConverter, AvroDecoder, AvroEncoder};
use crate::framing::{FrameWriter, Framing};
use crate::pipeline::kept_bodies::KEEP_BODIES;
use crate::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Error, ErrorKind, Format, Params,
    Plugin, Plugins, Result, Side, async_trait,
};

/// Packs the values of a [`FrameWriter`] for [`Framing::AvroFile`] into a container file.
///
/// The file's schema is that of the first value or [a given text](Self::set_schema_text), and
/// nothing is registered. Keys and headers are left out. A tombstone is a data error of the encoder,
/// unless they are [dropped](Self::drop_tombstones).
///
/// ```
/// use kconv::framing::{AvroFileWriter, FrameWriter, Framing};
/// use kconv::{Blocking, Data, Encoder, Format, MessageBuffer, Plugins, Record, SchemaBuilder, Side};
///
/// let to = Format::Avro.params(Side::Value).with("schema.registry.url", "mock://unused");
/// let to = to.with("key.converter", "String");
/// let mut plugins = Plugins::new();
/// let mut file = AvroFileWriter::new(&to, &mut plugins)?;
/// let mut encoder = Blocking::new(Encoder::with_plugins(&to, &plugins)?);
///
/// let (mut messages, mut frames) = (MessageBuffer::new(), FrameWriter::new(Framing::AvroFile));
/// let seven = Data::new(&SchemaBuilder::int32().build()?, 7)?;
/// encoder.encode(Record::new("counts").with_value(seven), &mut messages)?;
/// frames.push_all(&mut messages)?;
///
/// let bytes = [file.pack(&frames)?, file.finish()?].concat();
/// assert!(bytes.starts_with(b"Obj\x01"));
/// # Ok::<(), kconv::Error>(())
/// ```
pub struct AvroFileWriter {
    blocks: BlockWriter,
    params: Params,
    schema: Arc<FileSchema>,
    has_header: bool,
}

/// What the writer and its converters share.
#[derive(Debug, Default)]
struct FileSchema {
    given_text: OnceLock<String>,
    /// It is made for the first value.
    encoder: OnceLock<AvroEncoder>,
    drops_tombstones: AtomicBool,
}

/// An `AvroConverter` that writes values for a file.
#[derive(Debug)]
struct WritingConverter {
    with_registry: Arc<dyn Converter>,
    side: Side,
    params: Params,
    schema: Arc<FileSchema>,
}

impl AvroFileWriter {
    /// A file for the settings `to`. It changes the `AvroConverter` of `plugins` to write for this
    /// file, so build the encoder with them afterwards.
    ///
    /// # Errors
    ///
    /// A configuration error unless the values' converter is `AvroConverter`, or for a bad codec.
    pub fn new(to: &Params, plugins: &mut Plugins) -> Result<Self> {
        let (avro, own) = plugins.converter_params(Side::Value, to)?;
        if plugins.format(Side::Value, to) != Some(Format::Avro) {
            return Err(Error::config("an Avro container file holds only Avro")
                .with_help("set value.converter=AvroConverter"));
        }
        let blocks = BlockWriter::new(&own.over(to))?;
        let (avro, schema) = (avro.clone(), Arc::default());
        *plugins = plugins
            .clone()
            .with(WritingConverter::plugin(avro, Arc::clone(&schema)));
        Ok(Self {
            blocks,
            params: own,
            schema,
            has_header: false,
        })
    }

    /// Makes exactly this text the file's schema. Values are written under it by their fields' names.
    ///
    /// # Errors
    ///
    /// A configuration error if the text is no Avro schema, or the file has its schema already.
    pub fn set_schema_text(&self, text: &str) -> Result<()> {
        AvroDecoder::new(text, &self.params).map_err(|it| it.with_kind(ErrorKind::Config))?;
        if self.schema.encoder.get().is_some() || self.schema.given_text.set(text.into()).is_err() {
            return Err(Error::config("the Avro file has its schema already"));
        }
        Ok(())
    }

    /// Leaves tombstones out, which a file without keys cannot hold.
    pub fn drop_tombstones(&self) {
        self.schema.drops_tombstones.store(true, Ordering::Relaxed);
    }

    /// The file's next bytes: a block with these values, after the header if they are the first.
    ///
    /// # Errors
    ///
    /// A configuration error if `frames` have another framing, or the codec's.
    pub fn pack(&mut self, frames: &FrameWriter) -> Result<Vec<u8>> {
        if frames.framing() != Framing::AvroFile {
            return Err(Error::config("these frames are not those of an Avro file"));
        }
        // In this framing the writer holds each value after its length.
        let mut frames = frames.bytes();
        if let Some(encoder) = self.schema.encoder.get().filter(|_| !self.has_header) {
            let given = self.schema.given_text.get().map(String::as_str);
            self.blocks.start(given.unwrap_or(encoder.schema_text()));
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

    /// The file's last bytes.
    ///
    /// # Errors
    ///
    /// The codec's.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        // A file without values still needs a header: the given text, or that of schemaless data.
        // `set` does nothing if a value has already fixed the schema.
        let _ = self
            .schema
            .encoder
            .set(AvroEncoder::new(None, &Params::new())?);
        self.pack(&FrameWriter::new(Framing::AvroFile))
    }
}

impl fmt::Debug for AvroFileWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AvroFileWriter").finish_non_exhaustive()
    }
}

impl WritingConverter {
    fn plugin(avro: Plugin, schema: Arc<FileSchema>) -> Plugin {
        let mut settings = avro.settings().to_vec();
        // A file has one schema, so values of several cannot be copied into it as they are.
        settings.retain(|setting| setting.name() != KEEP_BODIES);
        Plugin::converter(AvroConverter::CLASS, &settings, move |side, params| {
            Ok(Self {
                with_registry: avro.build_converter(side, params)?,
                side,
                params: params.clone(),
                schema: Arc::clone(&schema),
            })
        })
    }

    fn encode_value(&self, cx: &EncodeContext<'_>, data: &Data, out: &mut Vec<u8>) -> Result<()> {
        // The schema must be the first value's, and not that of the quickest thread.
        if self.schema.encoder.get().is_none() {
            cx.wait_for_turn()?;
        }
        // An earlier record may have fixed the schema while this thread waited.
        if let Some(encoder) = self.schema.encoder.get() {
            return encoder.encode(data, out);
        }
        let encoder = match self.schema.given_text.get() {
            Some(text) => AvroEncoder::with_schema_text(text, data.schema(), &self.params),
            None => AvroEncoder::new(data.schema(), &self.params),
        }?;
        encoder.encode(data, out)?;
        // Only a value that could be written fixes the schema.
        self.schema.encoder.get_or_init(|| encoder);
        Ok(())
    }
}

#[async_trait]
impl Converter for WritingConverter {
    async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        match self.side {
            Side::Key => Ok(Encoded::Null),
            Side::Value if *data == Data::NULL => {
                match self.schema.drops_tombstones.load(Ordering::Relaxed) {
                    true => Ok(Encoded::Null),
                    false => Err(
                        Error::data("an Avro file has no keys, so it holds no tombstone")
                            .with_help("leave tombstones out with `drop_tombstones`"),
                    ),
                }
            }
            Side::Value => self.encode_value(cx, data, out).map(|()| Encoded::Bytes),
        }
    }

    async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        self.with_registry.decode(cx, bytes).await
    }
}
