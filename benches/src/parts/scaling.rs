//! More threads, more schemas, larger records.

use std::process::Command;
use std::sync::Barrier;
use std::thread;

use kconv::Format;

use super::Run;
use super::process::sibling;
use crate::clock::{Case, race, thread_time, wall_time};
use crate::report::{Table, at_least, at_most};
use crate::targets::DIRECTIONS;
use crate::{Codec, FORMATS, Result, Sample, ensure, growth};

/// The passes of each thread, which are enough to hide its start.
const PASSES: usize = 40;

pub(super) fn threads(run: &mut Run) -> Result<()> {
    let table = by_format("two threads over one; at least 1.8", |format, direction| {
        let sample = Sample::new(&run.workloads[0], Codec::new(format)?)?;
        let sample = &sample;
        let on =
            |count| Case::self_timed(count, move || wall_time(|| share(sample, direction, count)));
        let [one, two] = race(10, [on(1), on(2)])?;
        Ok(at_least(one / two, 1.8))
    })?;
    run.report.add("threads", table);
    Ok(())
}

/// Has `count` threads do the same work with one converter.
fn share(sample: &Sample<'_>, direction: usize, count: usize) -> Result<()> {
    let (Sample { workload, codec, messages }, start) = (sample, Barrier::new(count));
    let work = || {
        let mut out = Vec::new();
        start.wait();
        (0..PASSES).try_for_each(|_| match direction {
            0 => codec.encode_all(&workload.items, &mut out),
            _ => codec.decode_all(&workload.items, messages),
        })
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..count).map(|_| scope.spawn(work)).collect();
        work()?;
        others.into_iter().try_for_each(|other| other.join().map_err(|_| "a thread panicked")?)
    })
}

pub(super) fn schemas(run: &mut Run) -> Result<()> {
    let [one, many] = [run.workloads[0].dealt_to(1)?, run.workloads[0].dealt_to(1000)?];
    let table = by_format("1000 schemas over one; at most 1.5", |format, direction| {
        let samples =
            [Sample::new(&one, Codec::new(format)?)?, Sample::new(&many, Codec::new(format)?)?];
        let cases = samples.each_ref().map(|sample| {
            let [encode, decode] = sample.cases();
            if direction == 0 { encode } else { decode }
        });
        let [one, many] = race(5, cases)?;
        Ok(at_most(many / one, 1.5))
    })?;
    run.report.add("schemas", table);
    Ok(())
}

pub(super) fn growth(run: &mut Run) -> Result<()> {
    let time = growth::table(|format, workloads| {
        let cases = workloads.each_ref().map(|workload| {
            Case::self_timed(1, move || {
                let codec = Codec::new(format)?;
                thread_time(|| growth::round_trip(&codec, workload))
            })
        });
        race(3, cases)
    })?;
    run.report.add("growth of time", time);

    // Counting needs another allocator, and so another program.
    let heap = Command::new(sibling("heap")?).output()?;
    ensure(heap.status.success(), || String::from_utf8_lossy(&heap.stderr).into())?;
    run.report.add("growth of memory", String::from_utf8(heap.stdout)?);
    Ok(())
}

fn by_format(title: &str, cell: impl Fn(Format, usize) -> Result<String>) -> Result<Table> {
    let mut table = Table::new(1, [title].into_iter().chain(FORMATS.map(Format::name)));
    for (direction, verb) in DIRECTIONS.into_iter().enumerate() {
        let cells = FORMATS.iter().map(|&format| cell(format, direction));
        table.row([Ok(verb.to_owned())].into_iter().chain(cells).collect::<Result<Vec<_>>>()?);
    }
    Ok(table)
}
