//! The outputs of `kconv capture`, which are added to and never replaced.

use std::fs::File;
use std::io::{self, IsTerminal, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kconv::framing::{FrameWriter, Framing, open_to_append};
use kconv::{Error, Message, Result};
use kconv_worker::CaptureOutput;

use super::{Destination, Output, Pipe, Target};

/// A batch of large messages is written in parts of about this size.
const MOST_PENDING: usize = 1 << 20;

/// Messages on their way to a file, a pipe or a device.
pub(crate) struct Appended {
    frames: FrameWriter,
    output: Output,
    /// What `output` writes to.
    file: File,
    /// The same file, if it is a stream that was opened again to be locked.
    _lock: Option<File>,
    is_synced: bool,
    is_closed: Arc<AtomicBool>,
}

impl Appended {
    /// `-` is standard output.
    pub(crate) fn open(path: &Path, frames: FrameWriter) -> Result<Self> {
        let name = match path == "-" {
            true => "standard output".to_owned(),
            false => path.display().to_string(),
        };
        let cannot = |error| Error::from(error).context(format!("cannot write {name}"));
        let framing = frames.framing();
        let destination = Destination::of(path).map_err(cannot)?;
        let (file, _lock) = match &destination {
            Destination::File(path) => (open_to_append(path, framing)?, None),
            _ => {
                let stream = open_stream(&destination, path).map_err(cannot)?;
                let lock = mend_redirected(&stream, framing)?;
                (stream, lock)
            }
        };
        let target = match file.is_terminal() {
            true if !framing.is_text() => {
                return Err(
                    Error::config("this output is binary, and would go to the terminal")
                        .with_help("send it to a file with `-o FILE`"),
                );
            }
            true if matches!(destination, Destination::StandardOutput) => Target::Terminal,
            _ => Target::Stream(Box::new(file.try_clone()?)),
        };
        Ok(Self {
            frames,
            output: Output {
                name,
                target,
                avro_file: None,
                parquet_file: None,
            },
            file,
            _lock,
            is_synced: true,
            is_closed: Arc::default(),
        })
    }

    /// Tells later whether a write has failed since nobody reads any more.
    pub(crate) fn watch_for_close(&self) -> impl Fn() -> bool + use<> {
        let is_closed = Arc::clone(&self.is_closed);
        move || is_closed.load(Ordering::Relaxed)
    }

    fn check_open(&self, pipe: Pipe) -> Result<()> {
        if pipe == Pipe::Open {
            return Ok(());
        }
        self.is_closed.store(true, Ordering::Relaxed);
        Err(self.output.failed(io::ErrorKind::BrokenPipe.into()))
    }

    fn wait_until_safe(&mut self) -> io::Result<Pipe> {
        let kind = self.file.metadata()?.file_type();
        #[cfg(unix)]
        if std::os::unix::fs::FileTypeExt::is_fifo(&kind) {
            return super::pipe::wait_until_read(&self.file);
        }
        if kind.is_file() && !self.is_synced {
            self.file.sync_data()?;
            self.is_synced = true;
        }
        Ok(Pipe::Open)
    }
}

impl CaptureOutput for Appended {
    fn write(&mut self, message: &Message<'_>) -> Result<()> {
        self.frames.push(message)?;
        match self.frames.bytes().len() > MOST_PENDING {
            true => self.flush(),
            false => Ok(()),
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.is_synced &= self.frames.count() == 0;
        let pipe = self.output.write_frames(&self.frames)?;
        self.frames.clear();
        self.check_open(pipe)
    }

    fn sync(&mut self) -> Result<()> {
        let pipe = self.wait_until_safe();
        self.check_open(pipe.map_err(|error| self.output.failed(error))?)
    }
}

/// A standard stream is written through its descriptor, which the shell may
/// share with the other one.
fn open_stream(destination: &Destination, path: &Path) -> io::Result<File> {
    let standard = match destination {
        Destination::StandardOutput => same_file::Handle::stdout()?,
        Destination::StandardError => same_file::Handle::stderr()?,
        _ => return File::options().append(true).open(path),
    };
    standard.as_file().try_clone()
}

/// After `>> FILE`, mends and locks the file as after `-o FILE`. Only Linux
/// tells the name of an open file.
fn mend_redirected(mut stream: &File, framing: Framing) -> Result<Option<File>> {
    #[cfg(target_os = "linux")]
    let path = std::fs::read_link(format!(
        "/proc/self/fd/{}",
        std::os::fd::AsRawFd::as_raw_fd(stream)
    ))
    .ok();
    #[cfg(not(target_os = "linux"))]
    let path = None::<std::path::PathBuf>;
    // A service manager may hand on a file that its user may not open.
    let may_open = |path| File::options().read(true).append(true).open(path).is_ok();
    let Some(path) = path.as_ref().filter(|&it| it.is_file() && may_open(it)) else {
        return Ok(None);
    };
    let locked = open_to_append(path, framing)?;
    stream.seek(io::SeekFrom::End(0))?;
    Ok(Some(locked))
}
