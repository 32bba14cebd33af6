//! All that goes to standard error: errors, warnings, progress and the summary.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::collections::HashSet;
use std::fmt::{self, Display, Write as _};
use std::io::{IsTerminal, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use clap::builder::styling::{AnsiColor, Style};
use indicatif::ProgressBar;
use kconv::text::Printable;
use kconv::{Error, ErrorKind};
use kconv_worker::LogLayer;
use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::{Layer, Registry, reload};

use crate::flag_help::with_flags;

/// Hidden until a run gives it a place to draw, or each line that is printed would draw an empty bar.
pub(crate) static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

type AnyLayer = Box<dyn Layer<Registry> + Send + Sync>;

static LAYER: OnceLock<reload::Handle<AnyLayer, Registry>> = OnceLock::new();
static IS_LOG: AtomicBool = AtomicBool::new(false);

/// Why a command failed.
#[derive(Debug)]
pub(crate) struct Failure {
    error: Error,
    /// In place of the error's own text, when `errors.log.include.messages` may add to it.
    text: Option<String>,
}

impl Failure {
    pub(crate) fn described(error: Error, text: String) -> Self {
        Self {
            error,
            text: Some(text),
        }
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.error.kind()
    }

    pub(crate) fn print(&self) {
        let print = |text: &dyn Display| match IS_LOG.load(Ordering::Relaxed) {
            true => tracing::error!("{text}"),
            false => labelled("error", AnsiColor::Red, text),
        };
        match &self.text {
            Some(text) => print(text),
            None => self.error.problems().for_each(|problem| print(&problem)),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, text: None }
    }
}

/// Sends the libraries' warnings and notes to standard error.
pub(crate) fn install() {
    let (layer, handle) = reload::Layer::new(Diagnostics::default().boxed());
    LAYER.get_or_init(|| handle);
    let subscriber = tracing_subscriber::registry().with(layer);
    // This is the only subscriber that the program sets.
    let _ = tracing::subscriber::set_global_default(subscriber);
    #[cfg(feature = "parquet")]
    hide_caught_panics();
}

/// A damaged Parquet file may make its decoder panic, which is reported as that file's error.
#[cfg(feature = "parquet")]
fn hide_caught_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !kconv::arrow::is_catching_panics() {
            print(panic);
        }
    }));
}

/// Switches to the log of a worker, in which a failure and a panic are events too.
pub(crate) fn keep_a_log() {
    // The subscriber is never dropped, which is all that could fail here.
    let _ = (LAYER.get()).map(|layer| layer.reload(LogLayer::from_env().boxed()));
    IS_LOG.store(true, Ordering::Relaxed);
    std::panic::set_hook(Box::new(|panic| {
        let trace =
            Some(Backtrace::capture()).filter(|it| it.status() == BacktraceStatus::Captured);
        tracing::error!(backtrace = trace.map(|it| it.to_string()), "{panic}");
    }));
    #[cfg(feature = "parquet")]
    hide_caught_panics();
}

/// Prints a line above the progress. With standard error gone, there is nobody left to tell.
pub(crate) fn say(line: impl Display) {
    let _ = PROGRESS.suspend(|| writeln!(std::io::stderr(), "{line}"));
}

/// `1 message`, or `1,000 messages`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", indicatif::HumanCount(count))
}

fn labelled(label: &str, colour: AnsiColor, text: impl Display) {
    let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let style = match wants_colour && std::io::stderr().is_terminal() {
        true => colour.on_default().bold(),
        false => Style::new(),
    };
    let text = with_flags(&text.to_string());
    say(format_args!("{style}{label}{style:#}: {text}"));
}

#[derive(Default)]
struct Diagnostics {
    /// Both sides, and both halves of a command, often have the same to say.
    said: Mutex<HashSet<String>>,
}

impl Diagnostics {
    const MOST_REMEMBERED: usize = 1000;

    fn is_new(&self, text: &str) -> bool {
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        // Forgetting everything bounds the memory, and at worst repeats a line.
        if said.len() == Self::MOST_REMEMBERED {
            said.clear();
        }
        said.insert(text.to_owned())
    }
}

impl<S: Subscriber> Layer<S> for Diagnostics {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        let is_ours = ["kconv", "converter_"]
            .iter()
            .any(|ours| metadata.target().starts_with(ours));
        // librdkafka says nothing at this target unless its setting `debug` asks for it.
        is_ours && *metadata.level() <= Level::INFO || metadata.target() == "librdkafka"
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            // Writing to a `String` cannot fail.
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        // Escaping goes line by line, so that an error's `help` keeps its own line.
        let lines: Vec<_> = text
            .lines()
            .map(|line| Printable(line).to_string())
            .collect();
        let level = *event.metadata().level();
        if level == Level::DEBUG || self.is_new(&text) {
            match level {
                Level::ERROR => labelled("error", AnsiColor::Red, lines.join("\n")),
                Level::WARN => labelled("warning", AnsiColor::Yellow, lines.join("\n")),
                Level::DEBUG => labelled("debug", AnsiColor::Blue, lines.join("\n")),
                _ => labelled("note", AnsiColor::Cyan, lines.join("\n")),
            }
        }
    }
}
