//! Messages that the broker refuses, which is heard of only after later ones have been read.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::Arc;

use indicatif::HumanCount;
use kconv::{Error, ErrorPolicy, Message, Result};
use kconv_worker::internal::Refusal;

use crate::framing::Framing;
use crate::kafka::open_to_append;
use crate::output::Frames;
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
    policy: ErrorPolicy,
    /// They wait here until the run has put its own dead letters into place.
    letters: Option<File>,
    skipped: u64,
    failure: Option<Failure>,
}

impl Refused {
    pub(super) fn new(policy: ErrorPolicy, keeps_letters: bool) -> Result<Self> {
        let letters = keeps_letters.then(tempfile::tempfile).transpose()?;
        Ok(Self {
            policy,
            letters,
            skipped: 0,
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
        let mut message = input.map(Arc::unwrap_or_clone).unwrap_or_default();
        let text = self.policy.describe(&error, &message);
        if let Some(letters) = &mut self.letters {
            let mut letter = Frames::new(Framing::Messages);
            message
                .headers
                .extend(self.policy.dead_letter_headers(&error, &message));
            letter.push(&message)?;
            letters.write_all(letter.bytes()).map_err(cannot_keep)?;
        }
        if !self.policy.tolerates(&error) {
            self.failure.get_or_insert(Failure::described(error, text));
            return Err(Error::io("Kafka has refused a message"));
        }
        self.policy.log_skip(&error, &message);
        if self.skipped == 0 {
            tracing::warn!(
                "skipping messages that Kafka refuses, of which this is the first: {error}"
            );
        }
        self.skipped += 1;
        Ok(())
    }

    pub(super) fn finish(&mut self, dead_letters: Option<&Path>) -> Result<(), Failure> {
        if self.skipped > 0 {
            report::say(format_args!(
                "{} refused by Kafka, and skipped",
                HumanCount(self.skipped)
            ));
        }
        if let (Some(letters), Some(path)) = (&mut self.letters, dead_letters)
            && (self.skipped > 0 || self.failure.is_some())
        {
            letters.rewind().map_err(cannot_keep)?;
            std::io::copy(letters, &mut open_to_append(path)?).map_err(cannot_keep)?;
        }
        self.failure.take().map_or(Ok(()), Err)
    }
}

fn cannot_keep(error: std::io::Error) -> Error {
    Error::from(error).context("cannot write the dead letters")
}
