//! When a task that has lost its transaction starts again, and when it fails.

use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, Result};

/// A run of this length shows that what ended the earlier ones has passed.
const STEADY_RUN: Duration = Duration::from_secs(60);
/// A transaction may time out once in an outage, but one that does so each time is too long.
const MOST_TIMEOUTS: usize = 3;
/// A predecessor that wakes late fences a task once.
const MOST_FENCINGS: usize = 5;
/// Any error that is not known to last counts as one that passes, until it has come this often.
const MOST_RUNS_WITHOUT_COMMIT: usize = 10;

/// Why a transaction was lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Fenced,
    /// One at the very start of the run was open for longer than Kafka allows.
    TimedOut,
    Other,
}

/// A task's run, from its start until it lost a transaction.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) length: Duration,
    pub(super) has_committed: bool,
    pub(super) cause: Cause,
}

/// Counts a task's runs, so that none stays `RUNNING` while it only starts again and again.
#[derive(Default)]
pub(super) struct Restarts {
    transactional_id: String,
    timeouts: usize,
    fencings: usize,
    runs_without_commit: usize,
}

impl Cause {
    pub(super) fn of(error: &Error) -> Self {
        match kconv_kafka::is_fenced(error) {
            true => Self::Fenced,
            false => Self::Other,
        }
    }
}

impl Run {
    pub(super) fn is_steady(self) -> bool {
        self.length > STEADY_RUN
    }
}

impl Restarts {
    pub(super) fn new(transactional_id: String) -> Self {
        Self {
            transactional_id,
            ..Self::default()
        }
    }

    /// Gives the task's failure if it is not to start again. `error` has ended the run.
    pub(super) fn allow_after(&mut self, run: Run, error: &Error) -> Result<()> {
        self.count(run);
        if self.timeouts == MOST_TIMEOUTS {
            return Err(error.clone());
        }
        if self.fencings == MOST_FENCINGS {
            let problem = format!(
                "it was fenced {MOST_FENCINGS} times in a row, so another worker uses its transactional id {}",
                Quoted(&self.transactional_id)
            );
            return Err(Error::config(problem).with_help(
                "give the connector a name that no other standalone worker on this Kafka cluster has, \
                 and each cluster of workers a `group.id` of its own",
            ));
        }
        if self.runs_without_commit == MOST_RUNS_WITHOUT_COMMIT {
            let problem =
                format!("it has started {MOST_RUNS_WITHOUT_COMMIT} times and committed nothing");
            return Err(error.clone().context(problem));
        }
        Ok(())
    }

    fn count(&mut self, run: Run) {
        self.timeouts = match run.cause {
            Cause::TimedOut => self.timeouts + 1,
            _ => 0,
        };
        // Two tasks with one id both commit between their fencings.
        self.fencings = match run.is_steady() {
            true => 0,
            false => self.fencings + usize::from(run.cause == Cause::Fenced),
        };
        self.runs_without_commit = match run.is_steady() || run.has_committed {
            true => 0,
            false => self.runs_without_commit + 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of these runs, taken in turn, end before the task fails.
    fn runs_until_failure(runs: &[Run]) -> Option<usize> {
        let (mut restarts, error) = (Restarts::default(), Error::io("it is lost"));
        let mut runs = runs.iter().cycle().take(100);
        let last = runs.position(|run| restarts.allow_after(*run, &error).is_err());
        last.map(|index| index + 1)
    }

    #[test]
    fn only_what_comes_again_and_again_fails_a_task() {
        let [fenced, timed_out, other] =
            [Cause::Fenced, Cause::TimedOut, Cause::Other].map(|cause| Run {
                length: Duration::from_secs(1),
                has_committed: true,
                cause,
            });
        let steady = |run| Run {
            length: STEADY_RUN * 2,
            ..run
        };
        let without_commit = Run {
            has_committed: false,
            ..other
        };
        assert_eq!(runs_until_failure(&[fenced]), Some(5));
        assert_eq!(runs_until_failure(&[fenced, other]), Some(9));
        assert_eq!(runs_until_failure(&[fenced, steady(fenced)]), None);
        assert_eq!(runs_until_failure(&[steady(timed_out)]), Some(3));
        assert_eq!(runs_until_failure(&[timed_out, other]), None);
        assert_eq!(runs_until_failure(&[without_commit]), Some(10));
        assert_eq!(runs_until_failure(&[without_commit, other]), None);
        assert_eq!(runs_until_failure(&[steady(without_commit)]), None);
    }
}
