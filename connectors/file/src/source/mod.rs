//! `FileStreamSource`: each line of a file becomes a record.
//!
//! A [`Follower`] reads the files that the path has named, each through a
//! `Tail`. Its `Watcher` notices a rotation or a rewrite, and finds the next
//! files in the `Folder`. A file is known by its `Fingerprint`, which the stored
//! offset holds. Where lines cannot be found, the task fails.

mod fingerprint;
mod folder;
mod follower;
mod lines;
mod names;
mod offset;
mod rotated;
mod tail;
#[cfg(test)]
mod tests;
mod watcher;

use std::io;
use std::time::{Duration, SystemTime};

use kconv::text::{Printable, utf8};
use kconv::{
    Data, Error, Limits, Record, Result, Schema, SchemaBuilder, Setting, Settings, Text,
    async_trait,
};
use tokio::io::{AsyncRead, AsyncReadExt};

use self::follower::Follower;
use self::lines::Lines;
use crate::{cannot, check_file_is_named};
use kconv_connector::{
    ConnectorContext, ConnectorPlugin, Position, SourceConnector, SourceRecord, SourceTask,
    TaskContext, check_topic_setting,
};

const FILE: Setting = Setting::text("file", "The file to read; unset, standard input.");
const TOPIC: Setting = Setting::text("topic", "The topic that the lines go to.").required();
const BATCH_SIZE: Setting = Setting::integer("batch.size", "The most lines that are read at once.")
    .between(1, i32::MAX as i64)
    .with_default("2000");

/// The one member of a source partition, as in Java.
const FILENAME: &str = "filename";

const READ_SIZE: usize = 256 << 10;
/// The wait for a file to appear or to grow.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// That wait after [`QUICK_POLLS`] in a row have found nothing. It is below the watcher's
/// `LONGEST_GAP`, so a rotation is followed as closely.
const IDLE_POLL_INTERVAL: Duration = Duration::from_millis(300);
const QUICK_POLLS: usize = 10;

pub(crate) fn plugin() -> ConnectorPlugin {
    let class = "org.apache.kafka.connect.file.FileStreamSourceConnector";
    let settings = [&[FILE, TOPIC, BATCH_SIZE], Limits::SETTINGS].concat();
    ConnectorPlugin::source(class, &settings, FileSource::new)
}

#[derive(Clone)]
struct FileSource {
    file: Option<String>,
    topic: Text,
    batch_size: usize,
    limits: Limits,
    settings: Settings,
}

struct FileSourceTask {
    maker: RecordMaker,
    cx: TaskContext,
    /// Standard input has none.
    partition: Option<Position>,
    input: Input,
    /// The offset from which the path is read.
    start: Option<Position>,
    started: SystemTime,
}

struct RecordMaker {
    source: FileSource,
    /// For messages.
    name: String,
    string: Schema,
    bytes: Schema,
}

enum Input {
    /// It is not known yet what kind of file the path names.
    Missing {
        was_reported: bool,
    },
    File(Box<Follower>),
    /// Standard input, a pipe or a device, which cannot be read again.
    Stream(Box<dyn AsyncRead + Send + Sync + Unpin>, Lines),
    Ended,
}

impl FileSource {
    fn new(settings: &Settings) -> Result<Self> {
        let topic = settings.text(&TOPIC);
        check_topic_setting(topic, settings, &TOPIC)?;
        Ok(Self {
            file: settings.get(&FILE).map(str::to_owned),
            topic: topic.into(),
            batch_size: settings.size(&BATCH_SIZE),
            limits: Limits::from_settings(settings),
            settings: settings.clone(),
        })
    }
}

#[async_trait]
impl SourceConnector for FileSource {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let mut task = FileSourceTask {
            maker: RecordMaker {
                source: self.clone(),
                name: Printable(self.file.as_deref().unwrap_or("standard input")).to_string(),
                string: SchemaBuilder::string().build()?,
                bytes: SchemaBuilder::bytes().build()?,
            },
            cx: cx.clone(),
            partition: self
                .file
                .as_ref()
                .map(|file| Position::new().with_text(FILENAME, file)),
            input: Input::Missing {
                was_reported: false,
            },
            start: None,
            started: SystemTime::now(),
        };
        task.start = (task.partition.as_ref()).and_then(|it| cx.offsets().get(it).cloned());
        if self.file.is_none() {
            task.input = Input::Stream(Box::new(tokio::io::stdin()), Lines::starting_at(0));
        } else if let Some(follower) = Some(task.follower()?).filter(|it| it.knows_a_file()) {
            // That file may have lines left even while the path names none.
            task.input = Input::File(follower);
        }
        Ok(Box::new(task))
    }

    fn check(&self, cx: &ConnectorContext) -> Result<()> {
        check_file_is_named(&self.settings, &FILE, cx)
    }

    async fn alter_offsets(
        &self,
        _: &ConnectorContext,
        changes: &[(Position, Option<Position>)],
    ) -> Result<()> {
        // As in Java, any offset may be forgotten, even one that makes no sense.
        for (partition, offset) in changes {
            let Some(offset) = offset else { continue };
            if partition.text(FILENAME).is_none() {
                let problem = format!("the partition {partition} has no `{FILENAME}`");
                return Err(Error::config(problem));
            }
            offset::files_in(offset).map_err(|error| Error::config(error.message()))?;
        }
        Ok(())
    }

    // Standard input cannot be read again.
    fn supports_exactly_once(&self) -> bool {
        self.file.is_some()
    }
}

#[async_trait]
impl SourceTask for FileSourceTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        let mut waits = std::iter::repeat_n(POLL_INTERVAL, QUICK_POLLS);
        loop {
            let records = self.records();
            if !records.is_empty() {
                return Ok(records);
            }
            self.buffers()
                .try_for_each(|lines| self.maker.check_length(lines))?;
            if !self.read().await? {
                tokio::time::sleep(waits.next().unwrap_or(IDLE_POLL_INTERVAL)).await;
            }
            if self.is_finished() {
                return Ok(Vec::new());
            }
            self.buffers()
                .try_for_each(|lines| self.maker.check_encoding(lines))?;
        }
    }

    fn is_finished(&self) -> bool {
        matches!(self.input, Input::Ended)
    }
}

impl FileSourceTask {
    fn path(&self) -> &str {
        self.maker.source.file.as_deref().unwrap_or_default()
    }

    fn follower(&self) -> Result<Box<Follower>> {
        Follower::new(self.path(), &self.cx, self.start.as_ref()).map(Box::new)
    }

    fn records(&mut self) -> Vec<SourceRecord> {
        let (maker, most) = (&self.maker, self.maker.source.batch_size);
        match (&mut self.input, &self.partition) {
            (Input::File(follower), Some(partition)) => {
                let mut records =
                    follower.records(partition, most, |line, end| maker.record(line, end));
                // A restart goes by the file that the stored offset names, so an
                // offset is stored at once for a new one, even with no line read.
                if let Some(offset) = follower.take_new_offset() {
                    let last = records.pop();
                    let last = last.unwrap_or_else(|| SourceRecord::offset_only(partition, offset));
                    records.push(last.ending_transaction());
                    // Under exactly-once the mark alone ends no interval.
                    self.cx.request_commit();
                }
                records
            }
            // Likewise for a file that is yet to come, and may be rotated unseen.
            (Input::Missing { was_reported: true }, Some(partition)) if self.start.is_none() => {
                let offset = self.start.insert(offset::before_any_file(self.started));
                self.cx.request_commit();
                vec![SourceRecord::offset_only(partition, offset.clone()).ending_transaction()]
            }
            (Input::Stream(_, lines), partition) => {
                let next = || {
                    let (line, end) = lines.next()?;
                    let record = maker.record(line, end);
                    Some(match partition {
                        Some(partition) => record.at(partition, offset::at(end)),
                        None => record,
                    })
                };
                std::iter::from_fn(next).take(most).collect()
            }
            _ => Vec::new(),
        }
    }

    fn buffers(&self) -> Box<dyn Iterator<Item = &Lines> + '_> {
        match &self.input {
            Input::File(follower) => Box::new(follower.buffers()),
            Input::Stream(_, lines) => Box::new([lines].into_iter()),
            Input::Missing { .. } | Input::Ended => Box::new(std::iter::empty()),
        }
    }

    /// It gives `false` if there is only waiting to do.
    async fn read(&mut self) -> Result<bool> {
        // A poll is cancelled only when the task stops, so the input is not missed then.
        match std::mem::replace(&mut self.input, Input::Ended) {
            Input::Missing { was_reported } => {
                self.input = self.open(was_reported).await?;
                Ok(!matches!(self.input, Input::Missing { .. }))
            }
            Input::File(mut follower) => {
                // A slow disk must not keep the task's thread from storing offsets.
                let span = tracing::Span::current();
                let advance = move || (span.in_scope(|| follower.advance()), follower);
                let advancing = tokio::task::spawn_blocking(advance);
                let (advanced, follower) = advancing.await.map_err(io::Error::from)?;
                self.input = Input::File(follower);
                advanced
            }
            Input::Stream(mut reader, mut lines) => {
                let buffer = lines.buffer();
                buffer.reserve(READ_SIZE);
                let count = reader
                    .read_buf(buffer)
                    .await
                    .map_err(cannot("read", &self.maker.name))?;
                // A named pipe may get another writer.
                let is_over = count == 0 && self.partition.is_none();
                if !is_over || lines.end_last_line() {
                    self.input = Input::Stream(reader, lines);
                }
                Ok(count > 0 || is_over)
            }
            Input::Ended => std::future::pending().await,
        }
    }

    async fn open(&self, was_reported: bool) -> Result<Input> {
        let (path, name) = (self.path(), &self.maker.name);
        self.cx.check_path(path)?;
        match tokio::fs::metadata(path).await {
            Ok(metadata) if metadata.is_file() => self.follower().map(Input::File),
            Ok(_) => {
                let file = tokio::fs::File::open(path)
                    .await
                    .map_err(cannot("read", name))?;
                let position = self.start.as_ref().map_or(Ok(0), offset::position_in)?;
                Ok(Input::Stream(Box::new(file), Lines::starting_at(position)))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                if !was_reported {
                    tracing::warn!("waiting for {name} to be created");
                }
                Ok(Input::Missing { was_reported: true })
            }
            Err(error) => Err(cannot("read", name)(error)),
        }
    }
}

impl RecordMaker {
    fn record(&self, line: &[u8], end: u64) -> SourceRecord {
        let record = |schema: &Schema, value| {
            let value = Data::from_parts(Some(schema.clone()), value);
            SourceRecord::new(Record::new(self.source.topic.clone()).with_value(value))
        };
        match utf8(line) {
            Ok(text) => record(&self.string, text.into()),
            Err(error) => record(&self.bytes, line.to_vec().into()).rejected(
                error
                    .context(format!(
                        "cannot read the line that ends at byte {end} of {}",
                        self.name
                    ))
                    .with_help("save the file as UTF-8"),
            ),
        }
    }

    fn check_length(&self, lines: &Lines) -> Result<()> {
        let checked = self
            .source
            .limits
            .check_message_bytes(lines.unfinished().len());
        checked.map_err(|error| error.context(format!("cannot read a line of {}", self.name)))
    }

    fn check_encoding(&self, lines: &Lines) -> Result<()> {
        match (lines.position(), lines.unfinished()) {
            (0, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                Err(Error::data(format!("{} is UTF-16", self.name))
                    .with_help("save the file as UTF-8"))
            }
            _ => Ok(()),
        }
    }
}
