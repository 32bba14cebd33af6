//! One thread of a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::events::Event;
use super::ordered::OrderedLock;
use super::results::{Pending, Results};
use super::{Outcome, Queue, Step};
use crate::output::Pipe;
use crate::report::Failure;

pub(super) struct Thread<S> {
    pub(super) step: S,
    pub(super) pending: Pending,
    /// The position of the event at hand.
    pub(super) position: Arc<AtomicU64>,
    /// The largest chunk that is converted while other threads read on.
    pub(super) share: usize,
}

impl<S: Step> Thread<S> {
    /// Gives the run's outcome if this thread is the one that ends it.
    pub(super) fn run(&mut self, queue: &Queue, results: &OrderedLock<Results>) -> Option<Outcome> {
        let _stop_on_panic = results.closing_on_panic();
        loop {
            let mut events = queue.lock().ok()?;
            let (position, event) = events.next()?;
            self.position.store(position, Ordering::Relaxed);
            // Keeping the queue locked stops all reading, which bounds the memory in use.
            let _no_reading = (event.size() > self.share).then_some(events);

            // Results that fill the buffer are written before the rest of the chunk is converted.
            let mut done = 0;
            loop {
                let end = self.convert(&event, &mut done);
                let mut turn = results.enter(position)?;
                let end = match turn.value()?.record(&mut self.pending) {
                    Ok(Pipe::Open) => end,
                    // A reader that has had enough, as `head` has, ends the run without an error.
                    Ok(Pipe::Closed) => Some(Ok(())),
                    Err(error) => Some(Err(error.into())),
                };
                if let Some(end) = end {
                    return Some(turn.close()?.finish(end));
                }
                // If some of the chunk is left, the turn is dropped and not passed on, so it stays
                // ours.
                if !matches!(&event, Event::Chunk(chunk) if done < chunk.frames().len()) {
                    turn.pass_on();
                    break;
                }
            }
            drop(event);
        }
    }

    /// Goes on after the `done` messages of an event. Gives the run's outcome if it ends here.
    fn convert(&mut self, event: &Event, done: &mut usize) -> Option<Outcome> {
        let end = match event {
            // A chunk without a fatal error returns here, at `?`. Everything else flushes what is
            // held back.
            Event::Chunk(chunk) => Some(Err(self
                .pending
                .process(chunk, done, &mut self.step)
                .err()?)),
            Event::Pause => None,
            Event::End(end) => Some(end.clone().map_err(Failure::from)),
        };
        match self.pending.flush(&mut self.step) {
            Ok(()) => end,
            // An earlier failure wins over one of the flush.
            Err(error) => Some(end.unwrap_or(Ok(())).and(Err(error.into()))),
        }
    }
}
