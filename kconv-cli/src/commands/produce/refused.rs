//! Messages that the broker refuses, which is heard of only after later ones have been read.

use std::fs::File;
use std::io::Seek;
use std::path::Path;
use std::sync::Arc;

use indicatif::HumanCount;
use kconv::{Error, ErrorHandler, ErrorPolicy, Message, Result};
use kconv_kafka::Refusal;

use crate::kafka::bad_messages::{self, cannot_keep};
use crate::kafka::open_to_append;
use crate::report::{self, Failure};

/// What a message was made from.
#[derive(Clone)]
pub(super) enum Origin {
    /// The input's message of this number, which is kept if its dead letter may be needed.
    Input(u64, Option<Arc<Message<'static>>>),
    /// Several, so that none can be skipped alone.
    Batch,
}

pub(super) struct Refused {
    errors: ErrorHandler,
    /// They wait here until the run has put its own dead letters into place.
    letters: Option<File>,
    failure: Option<Failure>,
}

impl Refused {
    pub(super) fn new(policy: ErrorPolicy, keeps_letters: bool) -> Result<Self> {
        let letters = keeps_letters.then(tempfile::tempfile).transpose()?;
        Ok(Self {
            errors: ErrorHandler::new(policy),
            letters,
            failure: None,
        })
    }

    /// Stops the run unless the refusal is tolerated, and not with a data error, for which the run
    /// would blame the message at hand. [`finish`](Self::finish) has the right one.
    pub(super) fn add(&mut self, Refusal { error, origin, .. }: Refusal<Origin>) -> Result<()> {
        let Origin::Input(number, input) = origin else {
            return Err(error.with_kind(kconv::ErrorKind::Config));
        };
        let error = error.context(format!("message {number} of the input"));
        let message = input.unwrap_or_default();
        let (letters, kind) = (self.letters.as_mut(), "messages that Kafka refuses");
        bad_messages::reject(&self.errors, error, &message, letters, kind).map_err(|failure| {
            self.failure.get_or_insert(failure);
            Error::io("Kafka has refused a message")
        })
    }

    pub(super) fn finish(&mut self, dead_letters: Option<&Path>) -> Result<(), Failure> {
        if self.errors.skipped() > 0 {
            report::say(format_args!(
                "{} refused by Kafka, and skipped",
                HumanCount(self.errors.skipped())
            ));
        }
        if let (Some(letters), Some(path)) = (&mut self.letters, dead_letters)
            && (self.errors.skipped() > 0 || self.failure.is_some())
        {
            letters.rewind().map_err(cannot_keep)?;
            std::io::copy(letters, &mut open_to_append(path)?).map_err(cannot_keep)?;
        }
        self.failure.take().map_or(Ok(()), Err)
    }
}
