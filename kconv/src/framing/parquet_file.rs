//! Reading Parquet files.
//!
//! Each row becomes the message that `JsonConverter` would write for it, with its schema in an
//! envelope. So files may differ in their schemas, and a dead letter can be read again.

use std::borrow::Cow;
use std::fs::File;
use std::sync::Arc;

use super::chunk::{Chunk, FileFacts, Span};
use super::options::ParquetOptions;
use super::writer::append_message;
use crate::arrow::{Columns, ParquetReader};
use crate::json::JsonConverter;
use crate::{Data, Encoded, Error, Header, Message, Record, Result, SyncConverter, Value};

/// A chunk ends once its messages are this large.
const CHUNK_SIZE: usize = 1 << 20;

/// Cuts a file into its rows.
pub(super) struct ParquetFileReader {
    rows: ParquetReader,
    json: JsonConverter,
    has_json_keys: bool,
    file: Arc<FileFacts>,
    rows_read: u64,
    /// An error is held back until the rows before it have been returned.
    fault: Option<Error>,
}

impl ParquetFileReader {
    /// `input` is `None` for a stream.
    pub(super) fn new(input: Option<File>, file: FileFacts) -> Result<Self> {
        let name = &file.name;
        let Some(ParquetOptions {
            params,
            has_json_keys,
        }) = &file.options.parquet
        else {
            return Err(Error::config(format!("{name} is a Parquet file"))
                .with_help("read a Parquet file with JsonConverter"));
        };
        let input = input.ok_or_else(|| {
            Error::config(format!(
                "{name} is a stream, and Parquet is read from its end"
            ))
            .with_help("save it as a file, and name that")
        })?;
        let rows = ParquetReader::new(input, params).map_err(|error| error.context(name))?;
        Ok(Self {
            rows: rows.with_topic(&*file.options.topic),
            json: JsonConverter::new(params)?.with_wide_values(),
            has_json_keys: *has_json_keys,
            file: Arc::new(file),
            rows_read: 0,
            fault: None,
        })
    }

    pub(super) fn has_only_values(&self) -> bool {
        self.rows.columns() == Columns::NONE
    }

    pub(super) fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        let mut chunk = Chunk {
            bytes: Vec::new(),
            spans: Vec::new(),
            file: Arc::clone(&self.file),
        };
        while self.fault.is_none() && chunk.bytes.len() < CHUNK_SIZE {
            let Some(record) = self.rows.next() else {
                break;
            };
            self.rows_read += 1;
            if let Err(error) = record.and_then(|record| self.append(&record, &mut chunk)) {
                self.fault = Some(error.context(self.file.place(self.rows_read).to_string()));
            }
        }
        match chunk.spans.is_empty() {
            true => self.fault.clone().map_or(Ok(None), Err),
            false => Ok(Some(chunk)),
        }
    }

    /// A chunk holds a row as a line of [`Framing::Messages`](super::Framing::Messages).
    fn append(&self, record: &Record, chunk: &mut Chunk) -> Result<()> {
        let mut message = Message::new(&*record.topic);
        (message.partition, message.offset) = (record.partition, record.offset);
        message.timestamp = record.timestamp;
        message.key = self.key(&record.key)?;
        message.value = self.envelope(&record.value)?;
        for header in &record.headers {
            let value = header.value.as_ref().non_null().map(|it| it.as_bytes());
            let value = value.transpose()?.map(<[u8]>::to_vec);
            message
                .headers
                .push(Header::new(header.name.clone(), value));
        }
        let start = chunk.bytes.len();
        append_message(&mut chunk.bytes, &message);
        chunk.spans.push(Span {
            bytes: Some(start..chunk.bytes.len()),
            number: self.rows_read,
            item: None,
        });
        Ok(())
    }

    /// Bytes and text are keys as they stand, so that they choose the same partitions again.
    fn key<'a>(&self, key: &'a Data) -> Result<Option<Cow<'a, [u8]>>> {
        match key.value() {
            Value::Bytes(bytes) => Ok(Some(Cow::Borrowed(bytes))),
            Value::String(text) if !self.has_json_keys => Ok(Some(text.as_bytes().into())),
            _ => self.envelope(key),
        }
    }

    fn envelope(&self, data: &Data) -> Result<Option<Cow<'static, [u8]>>> {
        let mut bytes = Vec::new();
        let encoded = self.json.encode_sync(data, &mut bytes)?;
        Ok((encoded == Encoded::Bytes).then_some(bytes.into()))
    }
}
