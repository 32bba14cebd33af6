//! A capture's outputs, which stand where a task has Kafka's producers.

use std::cell::{Cell, RefCell};

use kconv::{Error, ErrorKind, Message, Result};
use kconv_connector::host::{Counts, SourceHost, TaskHost};

use crate::control::Control;

/// Where a [`Capture`](crate::Capture) puts its messages.
///
/// Its methods are called on the capture's own thread, and may block. Any error
/// but a data error from `write` ends the capture, and no call follows it.
pub trait CaptureOutput: Send + 'static {
    /// Takes the next message, perhaps into a buffer.
    ///
    /// # Errors
    ///
    /// A data error makes it a bad record, for `errors.tolerance` to decide on.
    fn write(&mut self, message: &Message<'_>) -> Result<()>;

    /// Hands on what is in the buffer. It is called after each of the source's
    /// batches.
    fn flush(&mut self) -> Result<()>;

    /// Returns once all that was flushed is safe, so that the source may forget
    /// it. It is called about twice a second, also when nothing was written.
    fn sync(&mut self) -> Result<()>;
}

/// They outlast a task that is planned anew.
pub(super) struct Outputs {
    messages: RefCell<Box<dyn CaptureOutput>>,
    dead_letters: Option<RefCell<Box<dyn CaptureOutput>>>,
    /// A second try could succeed though bytes are lost, as a second `fsync` does.
    failure: RefCell<Option<Error>>,
}

/// One task's view of the outputs. What is flushed counts as acknowledged, and
/// its offsets are stored after a [`sync`](Self::sync).
pub(super) struct OutputHost<'a> {
    outputs: &'a Outputs,
    control: &'a Control,
    sent: Cell<Counts>,
    flushed: Cell<Counts>,
    /// How many messages the task has been told of.
    delivered: Cell<usize>,
}

impl Outputs {
    pub(super) fn new(
        messages: Box<dyn CaptureOutput>,
        dead_letters: Option<Box<dyn CaptureOutput>>,
    ) -> Self {
        Self {
            messages: messages.into(),
            dead_letters: dead_letters.map(RefCell::new),
            failure: RefCell::default(),
        }
    }

    fn unless_failed(&self, call: impl FnOnce() -> Result<()>) -> Result<()> {
        let failure = &mut *self.failure.borrow_mut();
        if failure.is_none() {
            *failure = call().err();
        }
        failure.clone().map_or(Ok(()), Err)
    }

    fn for_both(&self, call: fn(&mut dyn CaptureOutput) -> Result<()>) -> Result<()> {
        let mut both = self.dead_letters.iter().chain([&self.messages]);
        self.unless_failed(|| both.try_for_each(|it| call(&mut **it.borrow_mut())))
    }
}

impl<'a> OutputHost<'a> {
    pub(super) fn new(outputs: &'a Outputs, control: &'a Control) -> Self {
        Self {
            outputs,
            control,
            sent: Cell::default(),
            flushed: Cell::default(),
            delivered: Cell::default(),
        }
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.outputs.for_both(|output| output.sync())
    }
}

impl TaskHost for OutputHost<'_> {
    fn label(&self) -> &str {
        &self.control.label
    }

    async fn retry<T>(&self, call: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        self.control.retry(call).await
    }

    async fn send_dead_letter(&self, letter: Message<'_>) -> Result<()> {
        if let Some(output) = &self.outputs.dead_letters {
            (self.outputs).unless_failed(|| output.borrow_mut().write(&letter))?;
        }
        let mut sent = self.sent.get();
        sent.dead_letters += 1;
        self.sent.set(sent);
        Ok(())
    }

    async fn flush_dead_letters(&self) -> Result<()> {
        self.flush().await
    }
}

impl SourceHost for OutputHost<'_> {
    async fn prepare_topic(&self, _: &str) -> Result<()> {
        Ok(())
    }

    async fn send(&self, message: &Message<'_>) -> Result<()> {
        match self.outputs.messages.borrow_mut().write(message) {
            Err(error) if error.kind() == ErrorKind::Data => return Err(error),
            written => self.outputs.unless_failed(|| written)?,
        }
        let mut sent = self.sent.get();
        sent.messages += 1;
        self.sent.set(sent);
        Ok(())
    }

    async fn flush(&self) -> Result<()> {
        self.outputs.for_both(|output| output.flush())?;
        self.flushed.set(self.sent.get());
        Ok(())
    }

    fn sent(&self) -> Counts {
        self.sent.get()
    }

    fn acknowledged(&self) -> Counts {
        self.flushed.get()
    }

    // An output refuses a message at once or never.
    fn take_refusals(&self) -> Vec<(usize, Error)> {
        Vec::new()
    }

    fn pass(&self, _: usize) {}

    fn record_deliveries(&self) {}

    fn take_deliveries(&self) -> Vec<(usize, i32, Option<i64>)> {
        let end = self.flushed.get().messages;
        let numbers = self.delivered.replace(end)..end;
        numbers.map(|number| (number, 0, None)).collect()
    }
}
