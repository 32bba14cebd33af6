//! `FileStreamSink`: each value becomes a line of a file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use kconv::java_text::{self, Notation};
use kconv::{Limits, Result, Setting, Settings, async_trait};

use crate::{cannot, check_file_is_named};
use kconv_connector::{
    ConnectorContext, ConnectorPlugin, SinkBatch, SinkConnector, SinkTask, TaskContext,
};

const FILE: Setting = Setting::text("file", "The file to append to; unset, standard output.");
/// Each line repeats its fields' names, so a batch's text can be far larger than its records.
const MOST_PENDING: usize = 4 << 20;

pub(crate) fn plugin() -> ConnectorPlugin {
    let class = "org.apache.kafka.connect.file.FileStreamSinkConnector";
    ConnectorPlugin::sink(
        class,
        &[&[FILE], Limits::SETTINGS].concat(),
        |settings: &Settings| {
            Ok(FileSink {
                file: settings.get(&FILE).map(str::to_owned),
                limits: Limits::from_settings(settings),
                settings: settings.clone(),
            })
        },
    )
}

struct FileSink {
    file: Option<String>,
    limits: Limits,
    settings: Settings,
}

struct FileSinkTask {
    name: String,
    output: Output,
    limits: Limits,
    lines: Vec<u8>,
}

enum Output {
    Regular(File),
    Stream(Box<dyn Write + Send>),
}

#[async_trait]
impl SinkConnector for FileSink {
    fn check(&self, cx: &ConnectorContext) -> Result<()> {
        check_file_is_named(&self.settings, &FILE, cx)
    }

    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        let output = match &self.file {
            Some(path) => {
                cx.check_path(path)?;
                Output::open(path).map_err(cannot("write", path))?
            }
            None => Output::Stream(Box::new(io::stdout())),
        };
        let name = self.file.as_deref().unwrap_or("standard output").to_owned();
        Ok(Box::new(FileSinkTask {
            name,
            output,
            limits: self.limits,
            lines: Vec::new(),
        }))
    }
}

#[async_trait]
impl SinkTask for FileSinkTask {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        self.lines.clear();
        for (index, record) in batch.records().iter().enumerate() {
            let start = self.lines.len();
            match java_text::append(
                &mut self.lines,
                record.value.as_ref(),
                Notation::ToString,
                &self.limits,
                kconv::Loss::NONE,
            ) {
                Ok(()) => self.lines.push(b'\n'),
                Err(error) => {
                    // A part of the value may have been printed.
                    self.lines.truncate(start);
                    batch.reject(index, error);
                }
            }
            if self.lines.len() > MOST_PENDING {
                self.output
                    .append(&self.lines)
                    .map_err(cannot("write", &self.name))?;
                self.lines.clear();
            }
        }
        self.output
            .append(&self.lines)
            .map_err(cannot("write", &self.name))
    }

    async fn flush(&mut self) -> Result<()> {
        match &mut self.output {
            Output::Regular(file) => file.sync_data(),
            Output::Stream(stream) => stream.flush(),
        }
        .map_err(cannot("write", &self.name))
    }
}

impl Output {
    fn open(path: &str) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        if !file.metadata()?.is_file() {
            // A pipe or a device can be neither locked nor synced.
            return Ok(Self::Stream(Box::new(file)));
        }
        // A kill in mid-write leaves half a line, which must not swallow the next record.
        locked(&file, |mut file| match ends_in_mid_line(path)? {
            true => file.write_all(b"\n"),
            false => Ok(()),
        })?;
        Ok(Self::Regular(file))
    }

    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        match self {
            Self::Regular(file) => locked(file, |mut file| file.write_all(lines)),
            Self::Stream(stream) => stream.write_all(lines),
        }
    }
}

/// All the tasks of a connector write to one file.
fn locked(file: &File, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    file.lock()?;
    write(file).and(file.unlock())
}

fn ends_in_mid_line(path: &str) -> io::Result<bool> {
    let (mut file, mut last) = (File::open(path)?, [b'\n']);
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    Ok(last != [b'\n'])
}
