//! Members and keys that occur twice. Java keeps the last value, which loses the others.

use converter_core::{Error, Loss, Result};
use foldhash::{HashMap, HashSet};

use super::Decoder;
use crate::reader::{Reader, Token};

impl<'a> Decoder<'_, 'a> {
    /// Checks a map that has repeated keys, by reading its text again from `start`. It has
    /// `distinct` different keys. A repeat is allowed only if its text is the same.
    #[cold]
    pub(super) fn check_repeats(&self, start: usize, distinct: usize) -> Result<()> {
        if self.rules().allows(Loss::GUESS) {
            return Ok(());
        }
        let mut reader = self.reader.at(start);
        match reader.token()? {
            Token::Object => self.check_members(reader),
            _ => self.check_entries(reader, distinct),
        }
    }

    fn check_members(&self, mut reader: Reader<'a>) -> Result<()> {
        let (mut texts, mut more) = (HashMap::default(), reader.open_object()?);
        while more {
            let (name, text) = (reader.name()?, reader.skip(self.limits())?);
            if *texts.entry(name.clone()).or_insert(text) != text {
                return Err(repeated_member(&name));
            }
            more = reader.next_member()?;
        }
        Ok(())
    }

    fn check_entries(&self, mut reader: Reader<'a>, distinct: usize) -> Result<()> {
        let (mut texts, mut more) = (HashSet::default(), reader.open_array()?);
        while more {
            texts.insert(reader.skip(self.limits())?);
            more = reader.next_item()?;
        }
        // More different entries than different keys means that one key has two spellings or
        // values.
        match texts.len() > distinct {
            true => Err(Loss::GUESS.refusal("the map has one key in two different entries", None)),
            false => Ok(()),
        }
    }
}

/// The error for a member that an object has twice, with different values.
#[cold]
pub fn repeated_member(name: &str) -> Error {
    Loss::GUESS
        .refusal("the member occurs twice, with different values", None)
        .in_field(name)
}
