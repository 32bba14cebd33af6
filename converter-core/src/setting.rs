//! The declaration of one setting.

use crate::Loss;
use crate::text::{HIDDEN, Quoted, closest, hide_url_passwords};

/// A setting, declared as data. Parsing, validation, suggestions and the manual all come from it.
///
/// A name that ends in `*` declares a family, such as `request.header.*`.
///
/// ```
/// use converter_core::Setting;
///
/// const FORMAT: Setting =
///     Setting::choice("decimal.format", &["BASE64", "NUMERIC"], "How decimals are written.")
///         .with_default("BASE64");
/// assert_eq!(FORMAT.default_value(), Some("BASE64"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    name: &'static str,
    aliases: &'static [&'static str],
    kind: SettingKind,
    default: Option<&'static str>,
    java_default: Option<(&'static str, Loss)>,
    doc: &'static str,
    is_secret: bool,
    is_required: bool,
    support: Support,
}

/// The values that a [`Setting`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingKind {
    /// `true` or `false`, in any case.
    Boolean,
    /// A whole number.
    #[non_exhaustive]
    Integer {
        /// The least that is allowed.
        min: i64,
        /// The most that is allowed.
        max: i64,
    },
    /// Any text.
    Text,
    /// Items with commas between.
    List,
    /// One of these words, in any case.
    Choice(&'static [&'static str]),
    /// Some of these words, in any case and with commas between.
    Choices(&'static [&'static str]),
}

/// How far a [`Setting`] that Java has is supported here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Support {
    /// It works.
    Implemented,
    /// It is accepted, and cannot change the result.
    Ignored,
    /// It would change the result, so anything but its default is a configuration error.
    Refused,
}

impl Setting {
    /// A boolean. `doc` is one sentence.
    pub const fn boolean(name: &'static str, doc: &'static str) -> Self {
        Self::new(name, SettingKind::Boolean, doc)
    }

    /// A whole number. See [`between`](Self::between).
    pub const fn integer(name: &'static str, doc: &'static str) -> Self {
        Self::new(
            name,
            SettingKind::Integer {
                min: i64::MIN,
                max: i64::MAX,
            },
            doc,
        )
    }

    /// Any text.
    pub const fn text(name: &'static str, doc: &'static str) -> Self {
        Self::new(name, SettingKind::Text, doc)
    }

    /// Items with commas between.
    pub const fn list(name: &'static str, doc: &'static str) -> Self {
        Self::new(name, SettingKind::List, doc)
    }

    /// One of some words, in any case.
    pub const fn choice(
        name: &'static str,
        words: &'static [&'static str],
        doc: &'static str,
    ) -> Self {
        Self::new(name, SettingKind::Choice(words), doc)
    }

    /// Some of these words, in any case and with commas between.
    pub const fn choices(
        name: &'static str,
        words: &'static [&'static str],
        doc: &'static str,
    ) -> Self {
        Self::new(name, SettingKind::Choices(words), doc)
    }

    /// Makes it a whole number from `min` to `max`.
    #[must_use]
    pub const fn between(self, min: i64, max: i64) -> Self {
        Self {
            kind: SettingKind::Integer { min, max },
            ..self
        }
    }

    /// Gives it a default, spelled as a user would.
    #[must_use]
    pub const fn with_default(self, default: &'static str) -> Self {
        Self {
            default: Some(default),
            ..self
        }
    }

    /// Records that Java has another default. That one applies here too if `allow.loss` includes
    /// `kind`, and never if `kind` is [`Loss::NONE`].
    #[must_use]
    pub const fn with_java_default(self, default: &'static str, kind: Loss) -> Self {
        Self {
            java_default: Some((default, kind)),
            ..self
        }
    }

    /// Gives it older or other names. If several are set, the main name wins, and then the first
    /// alias.
    #[must_use]
    pub const fn also_named(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// Keeps its value out of every message.
    #[must_use]
    pub const fn secret(self) -> Self {
        Self {
            is_secret: true,
            ..self
        }
    }

    /// Makes it an error to leave it unset or empty.
    #[must_use]
    pub const fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }

    /// Marks it as [`Support::Ignored`].
    #[must_use]
    pub const fn ignored(self) -> Self {
        Self {
            support: Support::Ignored,
            ..self
        }
    }

    /// Marks it as [`Support::Refused`]. Its `doc` is then shown as the error's advice.
    #[must_use]
    pub const fn refused(self) -> Self {
        Self {
            support: Support::Refused,
            ..self
        }
    }

    /// The main name.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The other names.
    pub fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    /// The values that it takes.
    pub fn kind(&self) -> SettingKind {
        self.kind
    }

    /// The default.
    pub fn default_value(&self) -> Option<&'static str> {
        self.default
    }

    /// Java's default if it differs from ours, and the kind of loss under which it applies.
    pub fn java_default(&self) -> Option<(&'static str, Loss)> {
        self.java_default
    }

    /// The default where these kinds of loss are allowed.
    pub fn default_under(&self, allowed: Loss) -> Option<&'static str> {
        match self.java_default {
            Some((default, kind)) if kind != Loss::NONE && allowed.contains(kind) => Some(default),
            _ => self.default,
        }
    }

    /// What it does, in one sentence.
    pub fn doc(&self) -> &'static str {
        self.doc
    }

    /// Whether its value must never be shown.
    pub fn is_secret(&self) -> bool {
        self.is_secret
    }

    /// Whether it must be set.
    pub fn is_required(&self) -> bool {
        self.is_required
    }

    /// Whether it is implemented, ignored or refused.
    pub fn support(&self) -> Support {
        self.support
    }

    /// Whether `name` is one of its names, or in its family.
    pub fn matches(&self, name: &str) -> bool {
        self.names().any(|own| {
            own.strip_suffix('*')
                .map_or(own == name, |stem| name.starts_with(stem))
        })
    }

    /// `value` as it may be shown: hidden if the setting is secret, and never with a URL's password.
    pub fn redact(&self, value: &str) -> String {
        if self.is_secret && !value.is_empty() {
            HIDDEN.to_owned()
        } else {
            hide_url_passwords(value)
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// What is expected in place of a trimmed value, if that is not allowed.
    pub(crate) fn expectation_missed_by(&self, value: &str) -> Option<String> {
        let listed = |words: &[&str]| {
            words
                .iter()
                .map(|word| Quoted(word).to_string())
                .collect::<Vec<_>>()
                .join(", ")
        };
        match self.kind {
            SettingKind::Boolean if !is_among(value, &["true", "false"]) => {
                Some("`true` or `false`".into())
            }
            SettingKind::Integer { min, max }
                if !value.parse().is_ok_and(|n| (min..=max).contains(&n)) =>
            {
                Some(match (min, max) {
                    (i64::MIN, i64::MAX) => "a whole number".into(),
                    (_, i64::MAX) => format!("a whole number of at least {min}"),
                    _ => format!("a whole number from {min} to {max}"),
                })
            }
            SettingKind::Choice(words) if !is_among(value, words) => {
                Some(format!("one of {}", listed(words)))
            }
            SettingKind::Choices(words) if unknown_item(value, words).is_some() => {
                Some(format!("some of {}, with commas between", listed(words)))
            }
            _ => None,
        }
    }

    /// The likely cause of a value that is not allowed.
    pub(crate) fn advice_on(&self, value: &str) -> Option<String> {
        if value.starts_with(['"', '\'']) {
            return Some("quotes are part of a value; leave them out".into());
        }
        if value.contains(" #") {
            return Some("a comment needs a line of its own".into());
        }
        let (value, words) = match self.kind {
            SettingKind::Choice(words) => (value, words),
            SettingKind::Choices(words) => (unknown_item(value, words)?, words),
            _ => return None,
        };
        // A class's name without its package is too far from the full name for `closest` to find
        // it.
        let class = words
            .iter()
            .copied()
            .find(|word| word.rsplit('.').next() == Some(value));
        class
            .or_else(|| closest(value, words.iter().copied()))
            .map(|word| format!("did you mean `{word}`?"))
    }

    const fn new(name: &'static str, kind: SettingKind, doc: &'static str) -> Self {
        Self {
            name,
            aliases: &[],
            kind,
            default: None,
            java_default: None,
            doc,
            is_secret: false,
            is_required: false,
            support: Support::Implemented,
        }
    }
}

fn is_among(value: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// The first item of a list that is none of `words`.
fn unknown_item<'a>(list: &'a str, words: &[&str]) -> Option<&'a str> {
    list.split(',')
        .map(str::trim)
        .find(|item| !item.is_empty() && !is_among(item, words))
}
