//! Reading Avro's container files.
//!
//! Each value becomes a message that has its file's schema in a header, where others have an id
//! before their bytes. So files may differ in their schemas, and a dead letter can be read again.

use std::io::Read;
use std::sync::Arc;

use crate::avro::blocks::BlockReader;
use crate::avro::{AvroConverter, AvroDecoder};
use crate::borrowed::{Arena, BorrowedData};
use crate::cache::Cache;
use crate::diagnosis::AVRO_SCHEMA_HEADER;
use crate::framing::chunk::{Chunk, FileFacts, Span};
use crate::framing::source::Source;
use crate::text::utf8;
use crate::{
    BorrowingConverter, Converter, Data, DecodeContext, EncodeContext, Encoded, Error, Header,
    Params, Plugin, Plugins, Result, Role, Side, async_trait,
};

/// A chunk ends once its messages, with their headers, are this large.
const CHUNK_SIZE: usize = 1 << 20;
const CACHED_SCHEMAS: usize = 64;

/// Cuts a file into its values.
pub(in crate::framing) struct AvroFileReader {
    blocks: BlockReader<Box<dyn Read + Send>>,
    file: Arc<FileFacts>,
    /// An error is held back until the values before it have been returned.
    fault: Option<Error>,
}

/// An `AvroConverter` that also reads values whose schema is in their header.
#[derive(Debug)]
struct ReadingConverter {
    with_registry: Arc<dyn Converter>,
    side: Side,
    params: Params,
    decoders: Cache<Vec<u8>, Result<AvroDecoder>>,
}

impl AvroFileReader {
    pub(in crate::framing) fn new(source: Source, mut file: FileFacts) -> Result<Self> {
        // There are limits only if the values' converter can take this file's values.
        let Some(limits) = file.options.avro_limits else {
            return Err(
                Error::config(format!("{} is in the framing `avro-file`", file.name))
                    .with_help("read an Avro container file with AvroConverter"),
            );
        };
        let input: Box<dyn Read + Send> = Box::new(source.into_reader());
        let blocks = BlockReader::new(input, limits).map_err(|error| error.context(&file.name))?;
        file.headers.push(Header::new(
            AVRO_SCHEMA_HEADER,
            Some(blocks.schema_text().into()),
        ));
        Ok(Self {
            blocks,
            file: Arc::new(file),
            fault: None,
        })
    }

    pub(in crate::framing) fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        let mut chunk = Chunk {
            bytes: Vec::new(),
            spans: Vec::new(),
            file: Arc::clone(&self.file),
        };
        if let Err(error) = self.fill(&mut chunk) {
            let place = self.file.place(self.blocks.values_read() + 1);
            self.fault = Some(error.context(place.to_string()));
        }
        match chunk.spans.is_empty() {
            true => self.fault.take().map_or(Ok(None), Err),
            false => Ok(Some(chunk)),
        }
    }

    fn fill(&mut self, chunk: &mut Chunk) -> Result<()> {
        // Each message gets its own copy of the schema, so that counts towards the chunk's size.
        let overhead = self.blocks.schema_text().len() + size_of::<Span>();
        while let Some(value) = self.blocks.next_value()? {
            let start = chunk.bytes.len();
            chunk.bytes.extend_from_slice(value);
            let (bytes, number) = (Some(start..chunk.bytes.len()), self.blocks.values_read());
            chunk.spans.push(Span {
                bytes,
                number,
                item: None,
            });
            let is_full = chunk.bytes.len() + chunk.spans.len() * overhead >= CHUNK_SIZE;
            // Values that are at hand do not wait for the next block, which a pipe may be slow to
            // bring.
            if is_full || !self.blocks.has_buffered_value() {
                break;
            }
        }
        Ok(())
    }
}

/// The plugins, with an `AvroConverter` that also reads the messages of a container file.
///
/// Those have their schema in the header [`AVRO_SCHEMA_HEADER`], and no id of a registry.
///
/// # Errors
///
/// A configuration error if `plugins` have no `AvroConverter`.
pub fn with_avro_files(plugins: Plugins) -> Result<Plugins> {
    let avro = plugins.find(Role::Converter, AvroConverter::CLASS)?.clone();
    let settings = avro.settings().to_vec();
    Ok(plugins.with(Plugin::converter(
        AvroConverter::CLASS,
        &settings,
        move |side, params| {
            let with_registry = avro.build_converter(side, params)?;
            let (params, decoders) = (
                params.clone(),
                Cache::with_sizes(CACHED_SCHEMAS, |text: &Vec<u8>, _| text.len()),
            );
            Ok(ReadingConverter {
                with_registry,
                side,
                params,
                decoders,
            })
        },
    )))
}

impl ReadingConverter {
    /// Where the header with the value's schema is.
    fn schema_header(&self, cx: &DecodeContext<'_>) -> Option<usize> {
        let mut headers = cx.headers().iter();
        let place = headers.position(|header| header.name == *AVRO_SCHEMA_HEADER);
        place.filter(|_| self.side == Side::Value)
    }

    fn decode_under(&self, schema: Vec<u8>, bytes: &[u8]) -> Result<Data> {
        // A bad schema is cached too, since all the values of its file have it.
        let decoder = self.decoders.get(&schema).unwrap_or_else(|| {
            let decoder = utf8(&schema).and_then(|text| AvroDecoder::new(text, &self.params));
            self.decoders.insert(schema, decoder)
        });
        decoder.as_ref().map_err(Error::clone)?.decode(bytes)
    }
}

#[async_trait]
impl Converter for ReadingConverter {
    async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        self.with_registry.encode(cx, data, out).await
    }

    async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        match self.decode_at_once(cx, bytes) {
            Some(outcome) => outcome,
            None => self.with_registry.decode(cx, bytes).await,
        }
    }

    fn encode_at_once(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Option<Result<Encoded>> {
        self.with_registry.encode_at_once(cx, data, out)
    }

    fn decode_at_once(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
    ) -> Option<Result<Data>> {
        match (self.schema_header(cx), bytes) {
            (Some(header), Some(bytes)) => Some(self.decode_under(
                // The header is taken out, so that it does not reach the record or the output.
                cx.headers_mut().remove(header).value.unwrap_or_default(),
                bytes,
            )),
            _ => self.with_registry.decode_at_once(cx, bytes),
        }
    }

    fn as_borrowing(&self) -> Option<&dyn BorrowingConverter> {
        self.with_registry.as_borrowing().and(Some(self))
    }
}

impl BorrowingConverter for ReadingConverter {
    fn decode_borrowed<'a>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: &'a [u8],
        arena: &'a Arena,
    ) -> Option<BorrowedData<'a>> {
        match self.schema_header(cx) {
            Some(_) => None,
            None => (self.with_registry.as_borrowing()?).decode_borrowed(cx, bytes, arena),
        }
    }

    fn encode_borrowed(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &BorrowedData<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        (self.with_registry.as_borrowing()?).encode_borrowed(cx, data, out)
    }
}
