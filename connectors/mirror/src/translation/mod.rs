//! Translating an offset on the source into one on the target.
//!
//! A source task notes where its records went in [`PendingSyncs`], which gives
//! the offset syncs to write. A checkpoint task reads those into [`Translator`].
//!
//! A translated offset is never ahead: from it on, the target has a copy of each
//! record that the group has not consumed. Losing a sync keeps that true, and
//! only makes a group read some records again.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

/// Records whose offsets rise by one on both clusters.
///
/// Only the task that has copied them can know that. Two syncs with equal
/// distances prove nothing, since a gap on the source and a stranger's record on
/// the target cancel out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// The first record's offset on the source.
    pub(crate) start: i64,
    /// The last record's offset on the source.
    pub(crate) upstream: i64,
    /// The last record's offset on the target.
    pub(crate) downstream: i64,
}

/// The runs of one partition that syncs have not told of to their ends.
#[derive(Debug, Default)]
pub(crate) struct PendingSyncs {
    /// The last one stays, since the next record may continue it.
    runs: VecDeque<Run>,
    /// The upstream offset of the last sync of the first run.
    synced: Option<i64>,
}

/// The runs of all partitions, each of which is named by a `K`.
#[derive(Debug)]
pub(crate) struct Translator<K> {
    /// In order on both clusters, and with no overlap.
    runs: HashMap<K, Vec<Run>>,
    count: usize,
    most: usize,
}

/// An offset on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Translation {
    pub(crate) offset: i64,
    /// Whether it is known that the group reads nothing again from there.
    pub(crate) is_exact: bool,
}

impl Run {
    /// `None` if no records can have these offsets.
    pub(crate) fn checked(start: i64, upstream: i64, downstream: i64) -> Option<Self> {
        let is_possible =
            (0..=upstream).contains(&start) && (upstream - start..i64::MAX).contains(&downstream);
        is_possible.then_some(Self {
            start,
            upstream,
            downstream,
        })
    }

    /// Its part that ends with the record at `upstream`.
    fn up_to(self, upstream: i64) -> Self {
        Self {
            start: self.start,
            upstream,
            downstream: self.downstream - (self.upstream - upstream),
        }
    }

    fn translate(self, offset: i64) -> Translation {
        match offset - self.upstream {
            ..=0 => Translation {
                offset: self.up_to(offset).downstream,
                is_exact: true,
            },
            // Nothing is known of the records behind the run, but that their copies follow it.
            distance => Translation {
                offset: self.downstream + 1,
                is_exact: distance == 1,
            },
        }
    }
}

impl PendingSyncs {
    /// Beyond this many, a new run takes the place of the one before it.
    pub(crate) const MOST_RUNS: usize = 100_000;

    /// Notes that the record at `upstream` was written at `downstream`.
    pub(crate) fn record(&mut self, upstream: i64, downstream: i64) {
        let is_full = self.runs.len() == Self::MOST_RUNS;
        match self.runs.back_mut() {
            Some(last) if (last.upstream + 1, last.downstream + 1) == (upstream, downstream) => {
                (last.upstream, last.downstream) = (upstream, downstream);
                return;
            }
            // The topic is read anew, and no commit would ever reach the old offsets.
            Some(last) if last.upstream >= upstream => *self = Self::default(),
            Some(_) if is_full => drop(self.runs.pop_back()),
            _ => {}
        }
        self.runs.push_back(Run {
            start: upstream,
            upstream,
            downstream,
        });
    }

    pub(crate) fn runs(&self) -> usize {
        self.runs.len()
    }

    /// The syncs for the records up to `committed`: one for the first and the last of each run,
    /// with at most `max_lag` records between two. Java's translation needs those in between.
    pub(crate) fn take(&mut self, committed: i64, max_lag: i64) -> Vec<Run> {
        let mut syncs = Vec::new();
        while let Some(&run) = self.runs.front().filter(|it| it.start <= committed) {
            let end = run.upstream.min(committed);
            while self.synced < Some(end) {
                let after = |last: i64| (last + 1).saturating_add(max_lag).min(end);
                let next = self.synced.map_or(run.start, after);
                syncs.push(run.up_to(next));
                self.synced = Some(next);
            }
            if end < run.upstream || self.runs.len() == 1 {
                break;
            }
            self.runs.pop_front();
            self.synced = None;
        }
        syncs
    }
}

impl<K: Eq + Hash> Translator<K> {
    /// It keeps about `most` runs, and then thins out the old ones of the fullest partition.
    pub(crate) fn new(most: usize) -> Self {
        Self {
            runs: HashMap::new(),
            count: 0,
            most,
        }
    }

    /// Takes in the next sync of a partition.
    pub(crate) fn add(&mut self, partition: K, run: Run) {
        let runs = self.runs.entry(partition).or_default();
        self.count -= runs.len();
        runs.pop_if(|last| last.start == run.start && last.downstream <= run.downstream);
        let goes_back = |last: &Run| {
            last.upstream >= run.start || last.downstream >= run.up_to(run.start).downstream
        };
        // Either topic may have been made anew, and then no earlier sync holds.
        if runs.last().is_some_and(goes_back) {
            *runs = Vec::new();
        }
        runs.push(run);
        self.count += runs.len();
        if self.count > self.most {
            self.thin_out();
        }
    }

    /// Where a group that is at `offset` on the source goes on. `None` if no sync is old enough.
    pub(crate) fn translate(&self, partition: &K, offset: i64) -> Option<Translation> {
        let runs = self.runs.get(partition)?;
        let earlier = &runs[..runs.partition_point(|it| it.start <= offset)];
        earlier.last().map(|run| run.translate(offset))
    }

    /// Drops every second run of the older half. The first stays, so that no group loses its
    /// translation.
    fn thin_out(&mut self) {
        let Some(runs) = self.runs.values_mut().max_by_key(|it| it.len()) else {
            return;
        };
        let (before, mut index) = (runs.len(), 0);
        runs.retain(|_| {
            index += 1;
            index % 2 == 1 || index > before.div_ceil(2)
        });
        runs.shrink_to_fit();
        self.count -= before - runs.len();
    }
}
