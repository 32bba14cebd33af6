//! Fastest passes. A shared machine only ever adds time, so the fastest pass is the one that repeats.

use std::fmt;
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;

use crate::Result;

/// How long a case runs before the next has its turn.
const TURN: Duration = Duration::from_millis(40);

/// Work on some records that can be repeated, and its best time so far.
pub struct Case<'a> {
    pass: Box<dyn FnMut() -> Result<Duration> + 'a>,
    records: usize,
    fastest: Duration,
}

impl<'a> Case<'a> {
    /// A case whose whole pass counts.
    pub fn new(records: usize, mut pass: impl FnMut() -> Result<()> + 'a) -> Self {
        Self::self_timed(records, move || thread_time(&mut pass))
    }

    /// A case whose pass says how long it took.
    pub(crate) fn self_timed(records: usize, pass: impl FnMut() -> Result<Duration> + 'a) -> Self {
        Self {
            pass: Box::new(pass),
            records,
            fastest: Duration::MAX,
        }
    }

    /// Runs at least one pass.
    pub(crate) fn take_turn(&mut self) -> Result<()> {
        let start = Instant::now();
        loop {
            self.fastest = self.fastest.min((self.pass)()?);
            if start.elapsed() >= TURN {
                return Ok(());
            }
        }
    }

    /// Nanoseconds for each record of the fastest pass.
    pub(crate) fn nanos(&self) -> f64 {
        self.fastest.as_nanos() as f64 / self.records as f64
    }
}

impl fmt::Debug for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Case").finish_non_exhaustive()
    }
}

/// The nanoseconds of cases that take turns, so that all meet the machine in the same moods.
pub(crate) fn race<const N: usize>(turns: usize, mut cases: [Case<'_>; N]) -> Result<[f64; N]> {
    take_turns(turns, &mut cases)?;
    Ok(cases.map(|case| case.nanos()))
}

/// The second case's time over the first's, for each pair. All take turns, since a mood of the
/// machine can outlast the race of one pair.
pub(crate) fn ratios(turns: usize, mut pairs: Vec<[Case<'_>; 2]>) -> Result<Vec<f64>> {
    take_turns(turns, pairs.as_flattened_mut())?;
    Ok(pairs
        .iter()
        .map(|[first, second]| second.nanos() / first.nanos())
        .collect())
}

pub(crate) fn take_turns(turns: usize, cases: &mut [Case<'_>]) -> Result<()> {
    (0..turns).try_for_each(|_| cases.iter_mut().try_for_each(Case::take_turn))
}

/// The processor time that this thread spends on `work`.
pub(crate) fn thread_time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let now = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from);
    let start = now()?;
    work()?;
    Ok(now()? - start)
}

/// The processor time, the kernel's included, of the processes that `work` waits for.
pub(crate) fn child_time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let micros = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN);
        usage.map(|usage| (usage.user_time() + usage.system_time()).num_microseconds())
    };
    let start = micros()?;
    work()?;
    Ok(Duration::from_micros((micros()? - start).try_into()?))
}

/// The time that passes during `work`.
pub(crate) fn wall_time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}
