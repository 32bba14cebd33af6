//! Text that is safe to print.

use std::fmt::{self, Write as _};

/// Prints text with its control characters escaped, so that it cannot send commands to a terminal
/// or forge a line of a log.
#[derive(Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .chars()
            .try_for_each(|character| match character.is_control() {
                true => write!(f, "{}", character.escape_default()),
                false => f.write_char(character),
            })
    }
}
