//! Bounds on what a small input may ask for.

use crate::{Error, Result, Setting};

const NESTING: Setting = Setting::integer(
    "limits.nesting",
    "The most levels of nesting in data or in a schema.",
)
.between(1, Limits::NESTING_CEILING as i64)
.with_default("128");
const MESSAGE_BYTES: Setting =
    size("limits.message.bytes", "The largest key, value or header.").with_default("67108864");
const SCHEMA_BYTES: Setting = size(
    "limits.schema.bytes",
    "The largest schema, also once its reuse is written out.",
)
.with_default("16777216");
const REFERENCES: Setting = size(
    "limits.references",
    "The most schemas that one schema may refer to, at any remove.",
)
.with_default("1000");
const WHOLE_DIGITS: Setting = size(
    "limits.decimal.whole.digits",
    "The most digits of a decimal before its point.",
)
.with_default("131072");
const FRACTION_DIGITS: Setting = size(
    "limits.decimal.fraction.digits",
    "The most digits of a decimal after its point.",
)
.with_default("16383");
const EMPTY_VALUES: Setting = size(
    "limits.empty.values",
    "The most values in one message that take up none of its bytes.",
)
.with_default("1048576");
const VALUES: Setting = size(
    "limits.values",
    "The most values in one message, each item and field counted.",
)
.with_default("4194304");

const fn size(name: &'static str, doc: &'static str) -> Setting {
    Setting::integer(name, doc).between(1, i32::MAX as i64)
}

/// The limits that keep bad input from using unbounded memory, stack or time.
///
/// Each is a setting of a converter. Each check gives a data error that names its setting.
///
/// ```
/// use converter_core::{Limits, Params};
///
/// let params = Params::from_iter([("limits.nesting", "2")]);
/// let limits = Limits::new(&params)?;
/// assert!(limits.check_nesting(2).is_ok());
/// assert!(limits.check_nesting(3).is_err());
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    nesting: usize,
    message_bytes: usize,
    schema_bytes: usize,
    references: usize,
    whole_digits: usize,
    fraction_digits: usize,
    empty_values: usize,
    values: usize,
}

impl Limits {
    /// The settings, to be added to a converter's own.
    pub const SETTINGS: &[Setting] = &[
        NESTING,
        MESSAGE_BYTES,
        SCHEMA_BYTES,
        REFERENCES,
        WHOLE_DIGITS,
        FRACTION_DIGITS,
        EMPTY_VALUES,
        VALUES,
    ];

    /// No setting allows more nesting than this, since dropping a value recurses.
    pub(crate) const NESTING_CEILING: usize = 1024;

    pub(crate) fn from_sizes(size_of: impl Fn(&Setting) -> usize) -> Self {
        Self {
            nesting: size_of(&NESTING),
            message_bytes: size_of(&MESSAGE_BYTES),
            schema_bytes: size_of(&SCHEMA_BYTES),
            references: size_of(&REFERENCES),
            whole_digits: size_of(&WHOLE_DIGITS),
            fraction_digits: size_of(&FRACTION_DIGITS),
            empty_values: size_of(&EMPTY_VALUES),
            values: size_of(&VALUES),
        }
    }

    /// The most levels of arrays, maps and structs.
    #[inline]
    pub fn nesting(&self) -> usize {
        self.nesting
    }

    /// The largest key, value or header, in bytes.
    #[inline]
    pub fn message_bytes(&self) -> usize {
        self.message_bytes
    }

    /// The largest schema, in bytes.
    #[inline]
    pub fn schema_bytes(&self) -> usize {
        self.schema_bytes
    }

    /// Checks the level of a container, the outermost being 1.
    #[inline]
    pub fn check_nesting(&self, level: usize) -> Result<()> {
        within(level, self.nesting, &NESTING, "levels of nesting")
    }

    /// Checks the length of a key, value or header.
    #[inline]
    pub fn check_message_bytes(&self, length: usize) -> Result<()> {
        within(
            length,
            self.message_bytes,
            &MESSAGE_BYTES,
            "bytes in one message",
        )
    }

    /// Checks the length of a schema's text.
    pub fn check_schema_bytes(&self, length: usize) -> Result<()> {
        within(
            length,
            self.schema_bytes,
            &SCHEMA_BYTES,
            "bytes in one schema, written out",
        )
    }

    /// Checks how many schemas one schema refers to.
    pub fn check_references(&self, count: usize) -> Result<()> {
        within(
            count,
            self.references,
            &REFERENCES,
            "references from one schema",
        )
    }

    /// Checks how many values of a message took up none of its bytes.
    #[inline]
    pub fn check_empty_values(&self, count: usize) -> Result<()> {
        within(
            count,
            self.empty_values,
            &EMPTY_VALUES,
            "values of zero width in one message",
        )
    }

    /// Checks how many values a message has. One byte of input can become a value of 32 bytes.
    #[inline]
    pub fn check_values(&self, count: usize) -> Result<()> {
        within(count, self.values, &VALUES, "values in one message")
    }

    #[inline]
    pub(crate) fn allows_decimal(&self, digits: usize, scale: i32) -> bool {
        digits <= self.whole_digits
            && usize::try_from(scale).is_ok_and(|scale| scale <= self.fraction_digits)
    }

    #[inline]
    pub(crate) fn check_decimal_digits(&self, digits: usize, scale: i64) -> Result<()> {
        // A negative count means that there are no digits on that side of the point.
        let count = |digits: i64| usize::try_from(digits).unwrap_or(0);
        let whole = count(digits as i64 - scale);
        within(
            whole,
            self.whole_digits,
            &WHOLE_DIGITS,
            "digits before a decimal's point",
        )?;
        within(
            count(scale),
            self.fraction_digits,
            &FRACTION_DIGITS,
            "digits after a decimal's point",
        )
    }
}

impl Default for Limits {
    fn default() -> Self {
        // The defaults are parsed only once, since some callers ask for them for each value.
        static DEFAULT: std::sync::LazyLock<Limits> = std::sync::LazyLock::new(|| {
            Limits::from_sizes(|it| {
                it.default_value()
                    .and_then(|size| size.parse().ok())
                    .unwrap_or(0)
            })
        });
        *DEFAULT
    }
}

#[inline]
fn within(found: usize, limit: usize, setting: &Setting, what: &str) -> Result<()> {
    if found <= limit {
        Ok(())
    } else {
        Err(exceeded(limit, setting, what))
    }
}

#[cold]
fn exceeded(limit: usize, setting: &Setting, what: &str) -> Error {
    Error::data(format!("more than {limit} {what}"))
        .with_help(format!("if that is intended, raise `{}`", setting.name()))
}
