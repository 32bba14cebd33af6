//! Messages that the broker refuses, which is heard of only after later ones have been read.

use std::sync::Arc;

use indicatif::HumanCount;
use kconv::{Error, ErrorHandler, ErrorPolicy, Message, Result};
use kconv_kafka::Refusal;

use crate::kafka::bad_messages;
use crate::output::DeadLetters;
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
    letters: Option<DeadLetters>,
    failure: Option<Failure>,
}

impl Refused {
    pub(super) fn new(policy: ErrorPolicy, letters: Option<DeadLetters>) -> Self {
        Self {
            errors: ErrorHandler::new(policy),
            letters,
            failure: None,
        }
    }

    /// Fails unless the refusal is tolerated. The error is never a data error, which the run would
    /// blame on the message that it is reading. [`finish`](Self::finish) returns the real one.
    pub(super) fn add(&mut self, Refusal { error, origin, .. }: Refusal<Origin>) -> Result<()> {
        let Origin::Input(number, input) = origin else {
            return Err(error.with_kind(kconv::ErrorKind::Config));
        };
        let error = error.context(format!("message {number} of the input"));
        let message = input.unwrap_or_default();
        let (letters, kind) = (self.letters.as_ref(), "messages that Kafka refuses");
        bad_messages::reject(&self.errors, error, &message, letters, kind).map_err(|failure| {
            self.failure.get_or_insert(failure);
            Error::io("Kafka has refused a message")
        })
    }

    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        if self.errors.skipped() > 0 {
            report::say(format_args!(
                "{} refused by Kafka, and skipped",
                HumanCount(self.errors.skipped())
            ));
        }
        self.failure.take().map_or(Ok(()), Err)
    }
}
