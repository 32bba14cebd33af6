//! More threads, more schemas, larger records.

use std::process::Command;
use std::sync::Barrier;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use kconv::Format;
use nix::sched::{CpuSet, sched_setaffinity};
use nix::unistd::Pid;

use super::Run;
use crate::clock::{Case, ratios, thread_time, wall_time};
use crate::report::{Table, at_least, at_most};
use crate::sibling;
use crate::targets::DIRECTIONS;
use crate::{Codec, FORMATS, Result, Sample, Workload, ensure, growth};

/// The passes of each thread, which are enough to hide its start.
const PASSES: usize = 20;
const TURNS: usize = 24;

pub(super) fn threads(run: &mut Run) -> Result<()> {
    let orders = &run.workloads[0];
    // On a thread of its own, which stays tied to its core.
    let gains = thread::scope(|scope| joined(scope.spawn(|| two_threads_over_one(orders))))?;
    let cells = gains.into_iter().map(|gain| at_least(gain, 1.8));
    run.report.add(
        "threads",
        by_format("two threads over one; at least 1.8", cells),
    );
    Ok(())
}

fn two_threads_over_one(workload: &Workload) -> Result<Vec<f64>> {
    tie_to_core(0)?;
    let samples = samples(workload)?;
    let pair = |direction, sample| {
        [2, 1].map(|count| Case::self_timed(count, move || share(sample, direction, count)))
    };
    let pairs = [0, 1].map(|direction| samples.iter().map(move |it| pair(direction, it)));
    ratios(TURNS, pairs.into_iter().flatten().collect())
}

/// The time that `count` threads take when each does the same work with one converter.
fn share(sample: &Sample<'_>, direction: usize, count: usize) -> Result<Duration> {
    let (
        Sample {
            workload,
            codec,
            messages,
        },
        start,
    ) = (sample, Barrier::new(count));
    let work = || {
        let mut out = Vec::new();
        (0..PASSES).try_for_each(|_| match direction {
            0 => codec.encode_all(&workload.items, &mut out),
            _ => codec.decode_all(&workload.items, messages),
        })
    };
    let other = |core| {
        let tied = tie_to_core(core);
        start.wait();
        tied.and_then(|()| work())
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..count)
            .map(|core| scope.spawn(move || other(core)))
            .collect();
        start.wait();
        wall_time(|| work().and_then(|()| others.into_iter().try_for_each(joined)))
    })
}

/// A new thread would otherwise share its parent's core for much of a pass.
fn tie_to_core(core: usize) -> Result<()> {
    let mut cores = CpuSet::new();
    cores.set(core)?;
    Ok(sched_setaffinity(Pid::from_raw(0), &cores)?)
}

fn joined<T>(thread: ScopedJoinHandle<'_, Result<T>>) -> Result<T> {
    thread.join().map_err(|_| "a thread panicked")?
}

pub(super) fn schemas(run: &mut Run) -> Result<()> {
    let [one, many] = [
        run.workloads[0].dealt_to(1)?,
        run.workloads[0].dealt_to(1000)?,
    ];
    let (one, many, mut pairs) = (samples(&one)?, samples(&many)?, [Vec::new(), Vec::new()]);
    for (one, many) in one.iter().zip(&many) {
        for (pairs, pair) in pairs
            .iter_mut()
            .zip(one.cases().into_iter().zip(many.cases()))
        {
            pairs.push(pair.into());
        }
    }
    let costs = ratios(TURNS, pairs.into_iter().flatten().collect())?;
    let cells = costs.into_iter().map(|cost| at_most(cost, 1.5));
    run.report.add(
        "schemas",
        by_format("1000 schemas over one; at most 1.5", cells),
    );
    Ok(())
}

pub(super) fn growth(run: &mut Run) -> Result<()> {
    let time = growth::table(|workloads| {
        let pair = |format| {
            workloads.each_ref().map(|workload| {
                Case::self_timed(1, move || {
                    let codec = Codec::new(format)?;
                    thread_time(|| growth::round_trip(&codec, workload))
                })
            })
        };
        ratios(TURNS / 2, FORMATS.map(pair).into())
    })?;
    run.report.add("growth of time", time);

    // Counting needs another allocator, and so another program.
    let heap = Command::new(sibling("heap")?).output()?;
    ensure(heap.status.success(), || {
        String::from_utf8_lossy(&heap.stderr).into()
    })?;
    run.report
        .add("growth of memory", String::from_utf8(heap.stdout)?);
    Ok(())
}

fn samples(workload: &Workload) -> Result<Vec<Sample<'_>>> {
    FORMATS
        .iter()
        .map(|&format| Sample::new(workload, Codec::new(format)?))
        .collect()
}

/// `cells` are those of encoding, then those of decoding.
fn by_format(title: &str, mut cells: impl Iterator<Item = String>) -> Table {
    let mut table = Table::new(1, [title].into_iter().chain(FORMATS.map(Format::name)));
    for verb in DIRECTIONS {
        table.row(
            [verb.to_owned()]
                .into_iter()
                .chain(cells.by_ref().take(FORMATS.len())),
        );
    }
    table
}
