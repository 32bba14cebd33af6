//! What a thread has made of a chunk, and the outputs and counts that it goes to.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, ProgressDrawTarget, ProgressStyle};
use kconv::framing::{Chunk, FrameWriter, Framing};
use kconv::{Error, ErrorHandler, ErrorKind, ErrorPolicy, Message, Result, TaskStage};

use super::{Outcome, Outputs, Step};
use crate::input::locate;
use crate::output::{self, Pipe};
use crate::report::{self, Failure, PROGRESS};

/// A run that is over sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);
/// A few bytes of input can become megabytes, or an error. Results are written once they hold this much.
const MOST_RESULT_BYTES: usize = 8 << 20;
const MOST_FAILURES: usize = 1000;

/// One thread's results, until it is their turn to be written.
pub(super) struct Pending {
    policy: ErrorPolicy,
    results: FrameWriter,
    /// The last may be the one that ends the run.
    failed: Vec<(Error, Message<'static>)>,
    messages_read: u64,
    bytes_read: u64,
}

/// The outputs of a run, and its counts.
pub(super) struct Results {
    outputs: Outputs,
    started: Instant,
    messages_read: u64,
    bytes_read: u64,
    written: u64,
    errors: ErrorHandler,
    /// Nobody reads the output, so the rest of the input is left.
    is_cut_short: bool,
}

impl Pending {
    pub(super) fn new(framing: Framing, policy: ErrorPolicy) -> Self {
        Self {
            policy,
            results: output::frames(framing),
            failed: Vec::new(),
            messages_read: 0,
            bytes_read: 0,
        }
    }

    /// Goes on after the `done` messages of a chunk, until this is full or a failure is not tolerated.
    pub(super) fn process(
        &mut self,
        chunk: &Chunk,
        done: &mut usize,
        step: &mut impl Step,
    ) -> Outcome {
        // A chunk may be processed in several parts, and its size must count once.
        if *done == 0 {
            self.bytes_read += chunk.size() as u64;
        }
        for frame in chunk.frames().skip(*done) {
            if self.results.bytes().len() >= MOST_RESULT_BYTES || self.failed.len() >= MOST_FAILURES
            {
                break;
            }
            *done += 1;
            self.messages_read += 1;
            let (error, message) = match frame.message() {
                Ok(message) => match step.process(&message, &mut self.results) {
                    Ok(()) => continue,
                    Err(error) => (error, message),
                },
                Err(error) => (error, frame.unparsed()),
            };
            let error = locate(frame, error);
            let ending = (!self.policy.tolerates(&error))
                .then(|| Failure::described(error.clone(), self.policy.describe(&error, &message)));
            // Only a data error gets a dead letter. After any other the message itself is good.
            if error.kind() == ErrorKind::Data {
                self.failed.push((error, message.into_owned()));
            }
            ending.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    pub(super) fn flush(&mut self, step: &mut impl Step) -> Result<()> {
        step.flush(&mut self.results)
    }
}

impl Results {
    pub(super) fn new(outputs: Outputs, policy: ErrorPolicy) -> Self {
        PROGRESS.set_style(ProgressStyle::default_spinner());
        PROGRESS.set_draw_target(ProgressDrawTarget::stderr());
        Self {
            outputs,
            started: Instant::now(),
            messages_read: 0,
            bytes_read: 0,
            written: 0,
            errors: ErrorHandler::new(policy),
            is_cut_short: false,
        }
    }

    /// Writes and counts a thread's results, and leaves them empty.
    pub(super) fn record(&mut self, pending: &mut Pending) -> Result<Pipe> {
        let mut dead_letters = FrameWriter::new(Framing::Messages);
        for (error, message) in pending.failed.drain(..) {
            let bad = self.errors.reject(error, &message, TaskStage::Put)?;
            if self.outputs.dead_letters.is_some() {
                dead_letters.push(&bad.dead_letter())?;
            }
            // A failure that is not tolerated comes last, and is already the run's outcome.
            let _ = bad.skip();
        }
        // Letters go first, so that no later result is out while a skipped message is nowhere.
        if let Some(output) = &self.outputs.dead_letters {
            output.write(&dead_letters)?;
        }
        let pipe = self.outputs.results.write_frames(&pending.results)?;
        self.is_cut_short = pipe == Pipe::Closed;
        self.written += pending.results.count();
        self.messages_read += std::mem::take(&mut pending.messages_read);
        self.bytes_read += std::mem::take(&mut pending.bytes_read);
        pending.results.clear();
        if !PROGRESS.is_hidden() && self.started.elapsed() > PROGRESS_DELAY {
            PROGRESS.set_message(self.summary());
        }
        Ok(pipe)
    }

    /// Puts the files into place and sums up.
    pub(super) fn finish(mut self, outcome: Outcome) -> Outcome {
        PROGRESS.finish_and_clear();
        let wants_summary = self.outputs.is_dry_run || std::io::stderr().is_terminal();
        if self.errors.skipped() > 0 || wants_summary && outcome.is_ok() {
            report::say(self.summary());
        }
        let outcome = outcome.and_then(|()| Ok(self.outputs.results.finish()?));
        if let Some(dead_letters) = self.outputs.dead_letters {
            // A run that failed or was cut short has not seen all its input, so earlier letters
            // stay.
            dead_letters.finish(outcome.is_ok() && !self.is_cut_short)?;
        } else if self.errors.skipped() > 0 {
            tracing::info!(
                "--dead-letters FILE keeps skipped messages, and errors.log.enable=true says why"
            );
        }
        outcome
    }

    fn summary(&self) -> String {
        let seconds = self.started.elapsed().as_secs_f64();
        let written = if self.outputs.is_dry_run {
            "would be written"
        } else {
            "written"
        };
        format!(
            "{} read ({}), {} {written}, {} skipped in {seconds:.2} s",
            HumanCount(self.messages_read),
            HumanBytes(self.bytes_read),
            HumanCount(self.written),
            HumanCount(self.errors.skipped()),
        )
    }
}
