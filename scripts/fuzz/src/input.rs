//! An input is two bytes of switches, then parts with a line `~` between them.

use kconv::{Error, Params, Result};

const SEPARATOR: &[u8] = b"\n~\n";

pub struct Input<'a> {
    switches: u16,
    pub body: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let (switches, body) = bytes.split_first_chunk()?;
        Some(Self {
            switches: u16::from_le_bytes(*switches),
            body,
        })
    }

    /// Those of the blank-separated `NAME=VALUE` pairs whose switches are on.
    ///
    /// No setting is made up, so no input can name a server or a file.
    pub fn params(&self, choices: &str) -> Params {
        let choices = choices.split_whitespace().enumerate();
        let chosen = choices.filter(|(bit, _)| self.switches >> bit & 1 == 1);
        chosen
            .map(|(_, pair)| pair.split_once('=').unwrap())
            .collect()
    }

    /// A number below 4, from the last two switches.
    pub fn choice(&self) -> usize {
        usize::from(self.switches >> 14)
    }

    /// The last part has all the rest, and missing ones are empty.
    pub fn parts<const N: usize>(&self) -> [&'a [u8]; N] {
        let mut rest = self.body;
        std::array::from_fn(|index| {
            match rest.windows(SEPARATOR.len()).position(|it| it == SEPARATOR) {
                Some(end) if index + 1 < N => {
                    let part = &rest[..end];
                    rest = &rest[end + SEPARATOR.len()..];
                    part
                }
                _ => std::mem::take(&mut rest),
            }
        })
    }
}

pub fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::data("not UTF-8"))
}
