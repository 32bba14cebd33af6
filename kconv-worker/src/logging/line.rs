//! An event as a line of text or of JSON.

use std::fmt;
use std::io::IsTerminal as _;

use jiff::Timestamp;
use kconv::text::Printable;
use serde_json::Value;
use tracing::Level;
use tracing::field::{Field, Visit};

/// What stands before the advice in an error's text.
const HELP: &str = "\n help: ";

#[derive(Clone, Copy, Debug)]
pub(super) enum Format {
    Text,
    ColouredText,
    Json,
}

pub(super) struct Line {
    time: Timestamp,
    pub(super) level: Level,
    pub(super) logger: &'static str,
    pub(super) fields: Fields,
}

/// Those of a span, or of an event and its spans.
#[derive(Debug, Default)]
pub(super) struct Fields {
    message: String,
    others: Vec<(&'static str, Value)>,
}

impl Format {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "" | "text" => Some(Self::text()),
            "json" => Some(Self::Json),
            _ => None,
        }
    }

    pub(super) fn text() -> Self {
        let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        match wants_colour && std::io::stderr().is_terminal() {
            true => Self::ColouredText,
            false => Self::Text,
        }
    }
}

impl Line {
    pub(super) fn new(level: Level, logger: &'static str, fields: Fields) -> Self {
        Self {
            time: Timestamp::now(),
            level,
            logger,
            fields,
        }
    }

    /// With its line break, which is the only one.
    pub(super) fn print(&self, format: Format) -> String {
        // The numbers are ANSI's colours.
        let (label, colour) = match self.level {
            Level::ERROR => ("error", 31),
            Level::WARN => ("warning", 33),
            Level::INFO => ("note", 36),
            Level::DEBUG => ("debug", 34),
            Level::TRACE => ("trace", 34),
        };
        match format {
            Format::Text => self.text(label),
            Format::ColouredText => self.text(&format!("\x1b[1;{colour}m{label}\x1b[0m")),
            Format::Json => self.json(),
        }
    }

    fn text(&self, label: &str) -> String {
        let Fields { message, others } = &self.fields;
        let others = others.iter().map(|(name, value)| format!("{name}={value}"));
        let fields = match Vec::from_iter(others).join(" ") {
            none if none.is_empty() => none,
            some => format!("[{}] ", escaped(&some)),
        };
        let message = escaped(&Printable(&message.replace(HELP, "; help: ")).to_string());
        format!("{:.3} {fields}{label}: {message}\n", self.time)
    }

    fn json(&self) -> String {
        let own = [
            ("time", format!("{:.3}", self.time).into()),
            ("level", self.level.as_str().into()),
            ("logger", self.logger.into()),
            ("message", self.fields.message.as_str().into()),
        ];
        let members = self.fields.others.iter().cloned().chain(own);
        escaped(&Value::from_iter(members).to_string()) + "\n"
    }
}

impl Fields {
    pub(super) fn of_message(message: String) -> Self {
        let others = Vec::new();
        Self { message, others }
    }

    pub(super) fn extend(&mut self, inner: &Self) {
        for (name, value) in &inner.others {
            self.set(name, value.clone());
        }
    }

    fn set(&mut self, name: &'static str, value: impl Into<Value>) {
        match (name, value.into()) {
            ("message", Value::String(message)) => self.message = message,
            (_, value) => {
                self.others.retain(|(other, _)| *other != name);
                self.others.push((name, value));
            }
        }
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field.name(), format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field.name(), value);
    }
}

/// JSON lets some control characters and Unicode's line breaks stand, at which
/// some readers split a line. They are written as JSON writes the others.
fn escaped(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
            true => line += &format!("\\u{:04x}", u32::from(character)),
            false => line.push(character),
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_text_breaks_a_line() -> serde_json::Result<()> {
        const TEXT: &str = "a\r\nb\x1b\u{85}\u{2028}\"";
        let mut fields = Fields::of_message(format!("{TEXT}{HELP}mend it"));
        fields.set("connector", TEXT);
        fields.set("task", 3);
        let line = Line {
            time: Timestamp::UNIX_EPOCH,
            ..Line::new(Level::WARN, "kconv", fields)
        };
        assert_eq!(
            line.print(Format::Text),
            concat!(
                r#"1970-01-01T00:00:00.000Z [connector="a\r\nb\u001b\u0085\u2028\"" task=3] "#,
                r#"warning: a\r\nb\u{1b}\u{85}\u2028"; help: mend it"#,
                "\n"
            )
        );
        let json = line.print(Format::Json);
        assert!(json.trim_end().bytes().all(|it| matches!(it, b' '..=b'~')));
        assert_eq!(
            serde_json::from_str::<Value>(&json)?,
            json!({
                "time": "1970-01-01T00:00:00.000Z", "level": "WARN", "logger": "kconv",
                "connector": TEXT, "task": 3, "message": format!("{TEXT}\n help: mend it"),
            })
        );
        Ok(())
    }
}
