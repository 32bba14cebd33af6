//! Messages that fail on their way from or to a topic, one at a time.

use kconv::framing::{FrameWriter, Framing};
use kconv::{Error, ErrorHandler, Message, TaskStage};

use crate::output::DeadLetters;
use crate::report::Failure;

/// Adds the message's dead letter to `letters` at once, and fails unless it may be skipped.
/// `kind` says what the skipped messages are, in the warning about the first.
pub(crate) fn reject(
    errors: &ErrorHandler,
    error: Error,
    message: &Message<'_>,
    letters: Option<&DeadLetters>,
    kind: &str,
) -> Result<(), Failure> {
    let described = |error| {
        let text = errors.policy().describe(&error, message);
        Failure::described(error, text)
    };
    let bad = errors
        .reject(error, message, TaskStage::Put)
        .map_err(described)?;
    // The letter is written before `skip`, so that a message that ends the run has one too.
    if let Some(file) = letters {
        let mut letter = FrameWriter::new(Framing::Messages);
        letter.push(&bad.dead_letter())?;
        file.write(&letter)?;
    }
    let error = bad.error().clone();
    bad.skip().map_err(described)?;
    // A run that follows a topic or a pipe never gets to its summary.
    if errors.skipped() == 1 {
        tracing::warn!("skipping {kind}, of which this is the first: {error}");
    }
    Ok(())
}
