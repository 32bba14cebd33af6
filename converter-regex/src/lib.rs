//! Java's regular expressions, translated for an engine whose work is bounded.
//!
//! Settings such as `topics.regex` and `column.exclude.list` hold patterns in Java's syntax.
//!
//! ```
//! use converter_regex::{JavaRegex, Replacement};
//!
//! let regex = JavaRegex::new(r"\Qpg.public.\E(?<table>\w+)")?;
//! let replacement = Replacement::new("${table}", &regex)?;
//!
//! assert!(regex.matches("pg.public.orders")?);
//! assert_eq!(regex.replace_first("pg.public.orders", &replacement)?, "orders");
//! # Ok::<(), converter_core::Error>(())
//! ```

mod class;
mod cursor;
mod replacement;
mod translate;

use std::collections::HashMap;

use converter_core::{Error, Result};
use fancy_regex::{Regex, RegexBuilder};
pub use replacement::Replacement;

/// The most times that one search may go back and try another way.
const BACKTRACK_LIMIT: usize = 1_000_000;
/// Each of those tries may read the whole text. A topic has at most 249 characters.
const LONGEST_TEXT: usize = 1024;

/// A pattern in the syntax, and with the meaning, of `java.util.regex.Pattern`.
#[derive(Clone, Debug)]
pub struct JavaRegex {
    whole: Regex,
    anywhere: Regex,
    group_numbers: HashMap<String, usize>,
}

impl JavaRegex {
    /// Compiles a pattern.
    ///
    /// # Errors
    ///
    /// A configuration error that says what is wrong with it, and where.
    pub fn new(pattern: &str) -> Result<Self> {
        let (translated, group_numbers) = translate::translate(pattern)?;
        let compile = |pattern: &str| {
            RegexBuilder::new(pattern)
                .backtrack_limit(BACKTRACK_LIMIT)
                .build()
                .map_err(|error| {
                    Error::config(format!(
                        "the regular expression cannot be compiled: {error}"
                    ))
                })
        };
        Ok(Self {
            anywhere: compile(&translated)?,
            // Java's `matches` may backtrack to reach the end, so checking where a match ends is
            // not enough.
            whole: compile(&format!(r"\A(?:{translated})\z"))?,
            group_numbers,
        })
    }

    /// Whether the pattern matches the whole of `text`.
    ///
    /// # Errors
    ///
    /// A data error if the text is far longer than any topic, or the search takes too many steps.
    pub fn matches(&self, text: &str) -> Result<bool> {
        Self::check_length(text)?;
        self.whole.is_match(text).map_err(|_| gave_up(text))
    }

    /// Replaces the first match, which may be shorter than the whole text.
    ///
    /// # Errors
    ///
    /// Those of [`matches`](Self::matches).
    pub fn replace_first(&self, text: &str, replacement: &Replacement) -> Result<String> {
        Self::check_length(text)?;
        let captures = self.anywhere.captures(text).map_err(|_| gave_up(text))?;
        let Some((found, captures)) = captures.and_then(|all| Some((all.get(0)?, all))) else {
            return Ok(text.to_owned());
        };
        let inserted = replacement.expand(&captures);
        Ok([&text[..found.start()], &inserted, &text[found.end()..]].concat())
    }

    /// Refuses a text that is too long to be matched, before the caller keeps it in a cache.
    ///
    /// # Errors
    ///
    /// A data error if it has more than 1,024 bytes.
    pub fn check_length(text: &str) -> Result<()> {
        if text.len() > LONGEST_TEXT {
            let found = text.len();
            return Err(Error::data(format!(
                "expected a name of at most {LONGEST_TEXT} bytes to match, found one of {found}"
            )));
        }
        Ok(())
    }
}

#[cold]
fn gave_up(text: &str) -> Error {
    Error::data(format!(
        "the regular expression needs more than {BACKTRACK_LIMIT} steps"
    ))
    .with_content(text)
    .with_help("avoid a repetition inside another, as in `(a*)*`")
}
