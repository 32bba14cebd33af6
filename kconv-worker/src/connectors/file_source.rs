//! `FileStreamSource`: each line of a file becomes a record.

use std::io::{self, SeekFrom};
use std::time::Duration;

use kconv::internal::text::{Printable, utf8};
use kconv::{
    Data, Error, Limits, Record, Result, Schema, SchemaBuilder, Setting, Settings, Text,
    async_trait,
};
use same_file::Handle;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncSeekExt};

use super::lines::Lines;
use super::{cannot, check_file_is_named};
use crate::{
    ConnectorPlugin, Position, SourceConnector, SourceRecord, SourceTask, TaskContext, topics,
};

const FILE: Setting = Setting::text("file", "The file to read; unset, standard input.");
const TOPIC: Setting = Setting::text("topic", "The topic that the lines go to.").required();
const BATCH_SIZE: Setting = Setting::integer("batch.size", "The most lines that are read at once.")
    .between(1, i32::MAX as i64)
    .with_default("2000");

const READ_SIZE: usize = 256 << 10;
/// The wait for a file to appear or to grow.
const IDLE: Duration = Duration::from_millis(100);

pub(super) fn plugin() -> ConnectorPlugin {
    let class = "org.apache.kafka.connect.file.FileStreamSourceConnector";
    let settings = [&[FILE, TOPIC, BATCH_SIZE], Limits::SETTINGS].concat();
    let mut plugin = ConnectorPlugin::source(class, &settings, FileSource::new);
    plugin.check = |definition| check_file_is_named(definition, &FILE);
    plugin
}

#[derive(Clone)]
struct FileSource {
    file: Option<String>,
    topic: Text,
    batch_size: usize,
    limits: Limits,
}

struct FileSourceTask {
    source: FileSource,
    cx: TaskContext,
    /// For messages.
    name: String,
    partition: Option<Position>,
    schemas: Schemas,
    input: Input,
    lines: Lines,
}

struct Schemas {
    string: Schema,
    bytes: Schema,
}

enum Input {
    Missing {
        was_reported: bool,
    },
    /// The handle is that of a regular file, which may be cut short or replaced.
    Open(Box<dyn AsyncRead + Send + Unpin>, Option<Handle>),
    Ended,
}

impl FileSource {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            file: settings.get(&FILE).map(str::to_owned),
            topic: topics::named_by(settings, &TOPIC)?.unwrap_or_default().into(),
            batch_size: settings.size(&BATCH_SIZE),
            limits: Limits::from_settings(settings),
        })
    }
}

#[async_trait]
impl SourceConnector for FileSource {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let partition = self.file.as_ref().map(|file| Position::new().with_text("filename", file));
        let stored = partition.as_ref().and_then(|partition| cx.offsets().get(partition));
        Ok(Box::new(FileSourceTask {
            source: self.clone(),
            cx: cx.clone(),
            name: Printable(self.file.as_deref().unwrap_or("standard input")).to_string(),
            lines: Lines::starting_at(stored.map_or(Ok(0), position_in)?),
            partition,
            schemas: Schemas {
                string: SchemaBuilder::string().build()?,
                bytes: SchemaBuilder::bytes().build()?,
            },
            input: match self.file {
                Some(_) => Input::Missing { was_reported: false },
                None => Input::Open(Box::new(tokio::io::stdin()), None),
            },
        }))
    }
}

fn position_in(offset: &Position) -> Result<u64> {
    offset.integer("position").and_then(|position| position.try_into().ok()).ok_or_else(|| {
        Error::config(format!("the stored offset {offset} has no `position` of 0 or more"))
            .with_help("alter or reset the connector's offsets")
    })
}

#[async_trait]
impl SourceTask for FileSourceTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        loop {
            let batch_size = self.source.batch_size;
            let records: Vec<_> =
                std::iter::from_fn(|| self.next_record()).take(batch_size).collect();
            if !records.is_empty() {
                return Ok(records);
            }
            self.read().await?;
        }
    }
}

impl FileSourceTask {
    fn next_record(&mut self) -> Option<SourceRecord> {
        let (line, end) = self.lines.next()?;
        let record = |schema: &Schema, value| {
            let value = Data::from_parts(Some(schema.clone()), value);
            SourceRecord::new(Record::new(self.source.topic.clone()).with_value(value))
        };
        let record = match utf8(line) {
            Ok(text) => record(&self.schemas.string, text.into()),
            Err(error) => record(&self.schemas.bytes, line.to_vec().into()).rejected(
                error
                    .context(format!(
                        "cannot read the line that ends at byte {end} of {}",
                        self.name
                    ))
                    .with_help("save the file as UTF-8"),
            ),
        };
        Some(match &self.partition {
            Some(file) => {
                record.at(file, Position::new().with_integer("position", end.cast_signed()))
            }
            None => record,
        })
    }

    /// Reads more bytes, or waits a while for some.
    async fn read(&mut self) -> Result<()> {
        let reader = match &mut self.input {
            Input::Open(reader, _) => reader,
            Input::Missing { .. } => return self.open().await,
            Input::Ended => return std::future::pending().await,
        };
        let pending = self.source.limits.check_message_bytes(self.lines.unfinished().len());
        pending.map_err(|error| error.context(format!("cannot read a line of {}", self.name)))?;
        let buffer = self.lines.buffer();
        buffer.reserve(READ_SIZE);
        if reader.read_buf(buffer).await.map_err(cannot("read", &self.name))? == 0 {
            self.at_end().await;
        }
        if self.lines.is_at_start()
            && matches!(self.lines.unfinished(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
        {
            return Err(
                Error::data(format!("{} is UTF-16", self.name)).with_help("save the file as UTF-8")
            );
        }
        Ok(())
    }

    async fn open(&mut self) -> Result<()> {
        let path = self.source.file.as_deref().unwrap_or_default();
        self.cx.check_path(path)?;
        match open_at(path, self.lines.end()).await {
            Ok(input) => self.input = input,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                if matches!(self.input, Input::Missing { was_reported: false }) {
                    tracing::warn!("waiting for {} to be created", self.name);
                }
                self.input = Input::Missing { was_reported: true };
                tokio::time::sleep(IDLE).await;
            }
            Err(error) => return Err(cannot("read", &self.name)(error)),
        }
        Ok(())
    }

    async fn at_end(&mut self) {
        let is_over = match (&self.source.file, &self.input) {
            (Some(path), Input::Open(_, Some(open))) => {
                has_started_over(path, open, self.lines.end())
            }
            (file, _) => file.is_none(),
        };
        if !is_over {
            tokio::time::sleep(IDLE).await;
        } else if !self.lines.unfinished().is_empty() {
            // The last line will get no other end.
            self.lines.buffer().push(b'\n');
        } else if self.source.file.is_none() {
            self.input = Input::Ended;
        } else {
            tracing::warn!("{} was cut short or replaced, so it is read from its start", self.name);
            self.input = Input::Missing { was_reported: false };
            self.lines = Lines::starting_at(0);
        }
    }
}

async fn open_at(path: &str, position: u64) -> io::Result<Input> {
    let mut file = tokio::fs::File::open(path).await?;
    if !file.metadata().await?.is_file() {
        return Ok(Input::Open(Box::new(file), None));
    }
    file.seek(SeekFrom::Start(position)).await?;
    let handle = Handle::from_file(file.try_clone().await?.into_std().await)?;
    Ok(Input::Open(Box::new(file), Some(handle)))
}

/// A file that is replaced is first read to its end.
fn has_started_over(path: &str, open: &Handle, read: u64) -> bool {
    let length = open.as_file().metadata().map_or(read, |metadata| metadata.len());
    length < read || length == read && Handle::from_path(path).is_ok_and(|now| now != *open)
}
