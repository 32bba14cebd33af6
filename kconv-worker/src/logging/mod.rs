//! A worker's log: one line on standard error for each event.

pub(crate) mod levels;
mod line;

use std::collections::HashSet;
use std::io::Write as _;
use std::sync::Mutex;

use jiff::Timestamp;
use kconv::text::Quoted;
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use self::levels::Levels;
use self::line::{Fields, Format, Line};
use crate::lock;

/// The logger of changes over REST and of refused passwords. None of its lines
/// is left out as a repeat.
pub(crate) const AUDIT: &str = "kconv_audit";

const LEVELS_VARIABLE: &str = "RUST_LOG";
const FORMAT_VARIABLE: &str = "KCONV_LOG_FORMAT";
const MOST_REMEMBERED: usize = 1000;

/// The log of `kconv worker`, for a worker of your own: a layer for
/// `tracing-subscriber` 0.3 that writes one line to standard error for each event.
///
/// Its levels start as `RUST_LOG` says, and `/admin/loggers` changes them. They
/// hold for the whole subscriber. With `KCONV_LOG_FORMAT=json` each line is a
/// JSON object.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// tracing_subscriber::registry().with(kconv_worker::LogLayer::from_env()).init();
/// ```
#[derive(Debug)]
pub struct LogLayer {
    format: Format,
    levels: &'static Levels,
    /// Each with the minute in which it was written.
    warnings: Mutex<HashSet<(i64, String)>>,
}

impl LogLayer {
    /// Reads `RUST_LOG` and `KCONV_LOG_FORMAT`, and logs a warning for what it
    /// does not understand in them.
    pub fn from_env() -> Self {
        let (format, directives) = (variable(FORMAT_VARIABLE), variable(LEVELS_VARIABLE));
        let known_format = Format::named(&format);
        let layer = Self {
            format: known_format.unwrap_or_else(Format::text),
            levels: Levels::of_process_or_new(),
            warnings: Mutex::default(),
        };
        if known_format.is_none() {
            layer.warn_of(FORMAT_VARIABLE, &format, "`text` or `json`");
        }
        for directive in directives.split(',') {
            if !layer.levels.apply_directive(directive) {
                layer.warn_of(LEVELS_VARIABLE, directive, "LEVEL or LOGGER=LEVEL");
            }
        }
        layer
    }

    /// Writes the line itself, since no subscriber has this layer yet.
    fn warn_of(&self, variable: &str, found: &str, expected: &str) {
        let found = Quoted(found);
        let message = format!("{found} in {variable} has no effect: expected {expected}");
        self.write(&Line::new(
            Level::WARN,
            module_path!(),
            Fields::of_message(message),
        ));
    }

    fn write(&self, line: &Line) {
        // With standard error gone, there is nobody left to tell.
        let _ = std::io::stderr().write_all(line.print(self.format).as_bytes());
    }

    /// A warning is repeated at most once a minute, since an outage gives the same one many times.
    fn is_repeat(&self, line: &Line) -> bool {
        if line.level != Level::WARN || line.logger == AUDIT {
            return false;
        }
        let mut warnings = lock(&self.warnings);
        // Forgetting everything bounds the memory, and at worst repeats a line.
        if warnings.len() == MOST_REMEMBERED {
            warnings.clear();
        }
        let minute = Timestamp::now().as_second() / 60;
        !warnings.insert((minute, format!("{:?}", line.fields)))
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogLayer {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        // A task's span is needed under any level, since that may be raised while the task runs.
        metadata.is_span() && metadata.fields().field("connector").is_some()
            || *metadata.level() <= self.levels.level_of(metadata.target())
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, cx: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = cx.span(id) {
            span.extensions_mut().replace(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, cx: Context<'_, S>) {
        let mut fields = Fields::default();
        for span in cx
            .event_scope(event)
            .into_iter()
            .flat_map(|it| it.from_root())
        {
            if let Some(inherited) = span.extensions().get() {
                fields.extend(inherited);
            }
        }
        event.record(&mut fields);
        let line = Line::new(*event.metadata().level(), event.metadata().target(), fields);
        if !self.is_repeat(&line) {
            self.write(&line);
        }
    }
}

fn variable(name: &str) -> String {
    let value = std::env::var_os(name).unwrap_or_default();
    value.to_string_lossy().into_owned()
}
