//! Kafka Connect's `FileStreamSource` and `FileStreamSink`. Every worker of
//! `kconv-worker` has them.
//!
//! ```
//! use kconv::Params;
//! use kconv_connector::bench::Bench;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> kconv::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("app.log");
//! std::fs::write(&path, "one\ntwo\n")?;
//! let settings = Params::new()
//!     .with("file", path.to_string_lossy())
//!     .with("topic", "lines")
//!     .with("value.converter", "StringConverter");
//!
//! let bench = Bench::new(&kconv_file::source(), &settings)?;
//! bench.start_source(0).await?.poll().await?;
//! assert_eq!(bench.values("lines"), ["one", "two"]);
//! # Ok(())
//! # }
//! ```

mod sink;
mod source;

use kconv::{Error, Result, Setting, Settings};
use kconv_connector::{ConnectorContext, ConnectorPlugin};

/// `FileStreamSource`: it sends each line of `file`, or of standard input, to
/// `topic`, as a string without a key. It follows a file that is rotated.
pub fn source() -> ConnectorPlugin {
    source::plugin()
}

/// `FileStreamSink`: it appends each value to `file`, or to standard output, as
/// Java prints it.
pub fn sink() -> ConnectorPlugin {
    sink::plugin()
}

/// The worker's standard input and output are under none of the allowed folders.
fn check_file_is_named(settings: &Settings, file: &Setting, cx: &ConnectorContext) -> Result<()> {
    match settings.get(file).is_none() && cx.is_restricted() {
        true => Err(settings.invalid(file, "a connector that came over REST must set it")),
        false => Ok(()),
    }
}

fn cannot(verb: &str, file: &str) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::from(error).context(format!("cannot {verb} {file}"))
}
