//! One thread of a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::arrivals::Arrival;
use super::ledger::{Ledger, Work};
use super::turnstile::Turnstile;
use super::{Outcome, Queue, Step};
use crate::output::Pipe;
use crate::report::Failure;

pub(super) struct Worker<S> {
    pub(super) step: S,
    pub(super) work: Work,
    /// The position of the arrival at hand.
    pub(super) position: Arc<AtomicU64>,
    /// The largest chunk that is converted while other threads read on.
    pub(super) share: usize,
}

impl<S: Step> Worker<S> {
    /// Gives the run's outcome if this thread is the one that ends it.
    pub(super) fn work_through(
        &mut self,
        queue: &Queue,
        turnstile: &Turnstile<Ledger>,
    ) -> Option<Outcome> {
        let _stop_on_panic = turnstile.closing_on_panic();
        loop {
            let mut arrivals = queue.lock().ok()?;
            let (position, arrival) = arrivals.next()?;
            self.position.store(position, Ordering::Relaxed);
            let _no_reading = (arrival.size() > self.share).then_some(arrivals);

            // Results that fill the work are written before the rest of the chunk is converted.
            let mut done = 0;
            loop {
                let end = self.convert(&arrival, &mut done);
                let mut turn = turnstile.enter(position)?;
                let end = match turn.value()?.record(&mut self.work) {
                    Ok(Pipe::Open) => end,
                    Ok(Pipe::Closed) => Some(Ok(())),
                    Err(error) => Some(Err(error.into())),
                };
                if let Some(end) = end {
                    return Some(turn.close()?.finish(end));
                }
                if !matches!(&arrival, Arrival::Chunk(chunk) if done < chunk.frames().len()) {
                    turn.pass_on();
                    break;
                }
            }
            drop(arrival);
        }
    }

    /// Goes on after the `done` messages of an arrival. Gives the run's outcome if it ends here.
    fn convert(&mut self, arrival: &Arrival, done: &mut usize) -> Option<Outcome> {
        let end = match arrival {
            Arrival::Chunk(chunk) => {
                Some(Err(self.work.process(chunk, done, &mut self.step).err()?))
            }
            Arrival::Pause => None,
            Arrival::End(end) => Some(end.clone().map_err(Failure::from)),
        };
        match self.work.flush(&mut self.step) {
            Ok(()) => end,
            Err(error) => Some(end.unwrap_or(Ok(())).and(Err(error.into()))),
        }
    }
}
