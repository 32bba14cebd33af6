//! Whole jobs beside the Rust libraries that are made for them.

use super::{Run, WORKLOADS};
use crate::clock::Case;
use crate::report::{Table, at_least};
use crate::{Job, MakeJobs, Result, Workload};

const TURNS: usize = 10;

pub(super) fn typed(run: &mut Run) -> Result<()> {
    let table = measure(run.jobs.typed, &run.workloads)?;
    run.report.add("typed", table);
    Ok(())
}

pub(super) fn arrow(run: &mut Run) -> Result<()> {
    let table = measure(run.jobs.arrow, &run.workloads)?;
    run.report.add("arrow", table);
    Ok(())
}

fn measure(make: MakeJobs, workloads: &[Workload]) -> Result<Table> {
    let mut columns = workloads.iter().map(make).collect::<Result<Vec<_>>>()?;
    for _ in 0..TURNS {
        let jobs = columns.iter_mut().flatten();
        jobs.flat_map(|job| [&mut job.ours, &mut job.theirs])
            .try_for_each(Case::take_turn)?;
    }

    let header = ["", "times the speed of"].into_iter().chain(WORKLOADS);
    let mut table = Table::new(2, header.chain(["target"]));
    for (row, job) in columns[0].iter().enumerate() {
        let labels = [job.name.clone(), job.peer.into()].into_iter();
        let cells = columns.iter().map(|jobs| cell(&jobs[row]));
        table.row(labels.chain(cells).chain([job.target.to_string()]));
    }
    Ok(table)
}

fn cell(job: &Job) -> String {
    let nanos = job.ours.nanos();
    let ratio = at_least(job.theirs.nanos() / nanos, job.target);
    format!("{ratio} ({nanos:.0} ns)")
}
