//! The parts of a run, each of which can run alone.

mod beside_java;
mod beside_rust;
mod binary;
mod pipelines;
mod process;
mod scaling;

use std::time::Instant;

use crate::clock::race;
use crate::java::Java;
use crate::report::{Report, figure, machine};
use crate::targets::DIRECTIONS;
use crate::{Codec, FORMATS, Jobs, Result, Sample, Workload};

type Part = fn(&mut Run) -> Result<()>;

const PARTS: [(&str, Part); 10] = [
    ("typed", beside_rust::typed),
    ("arrow", beside_rust::arrow),
    ("java", beside_java::converters),
    ("binary", binary::on_one_core),
    ("streaming", binary::streaming),
    ("threads", scaling::threads),
    ("schemas", scaling::schemas),
    ("growth", scaling::growth),
    ("emitter", pipelines::emitter),
    ("transform", pipelines::transform),
];

/// The columns of a table that has all workloads.
const WORKLOADS: [&str; 3] = ["`orders`", "`wide`", "`flat`"];

/// What the parts share.
struct Run {
    /// `orders`, `wide` and `flat`.
    workloads: [Workload; 3],
    jobs: Jobs,
    java: Java,
    report: Report,
}

/// Runs the parts that the command line names. With none, runs all and rewrites the docs.
pub fn run(jobs: Jobs) -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let workloads = Workload::all()?;
    if let [first, words @ ..] = &arguments[..]
        && first == "alone"
    {
        return alone(&workloads, words);
    }
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = arguments
        .iter()
        .find(|name| !names.contains(&name.as_str()))
    {
        return Err(format!("there is no part `{unknown}`; try {}", names.join(", ")).into());
    }

    let mut run = Run {
        workloads,
        jobs,
        java: Java::new(),
        report: Report::default(),
    };
    let start = Instant::now();
    for (name, part) in PARTS {
        if arguments.is_empty() || arguments.iter().any(|wanted| wanted == name) {
            eprintln!("{name}, after {} s", start.elapsed().as_secs());
            part(&mut run)?;
        }
    }
    if arguments.is_empty() {
        run.report.add("machine", machine()?);
        run.report.write_docs()?;
        eprintln!(
            "wrote docs/performance.md after {} s",
            start.elapsed().as_secs()
        );
    }
    Ok(())
}

/// Times only our converters, for a profiler: those whose format, workload and direction have all `words`.
fn alone(workloads: &[Workload], words: &[String]) -> Result<()> {
    let all_have = |names: &[&str]| words.iter().all(|word| names.contains(&word.as_str()));
    // The fewer the cases, the longer each runs.
    let turns = 4 << words.len().min(3);
    for (format, workload) in FORMATS
        .iter()
        .flat_map(|format| std::iter::repeat(format).zip(workloads))
    {
        let is_wanted =
            DIRECTIONS.map(|direction| all_have(&[format.name(), workload.name, direction]));
        if !is_wanted.contains(&true) {
            continue;
        }
        let sample = Sample::new(workload, Codec::new(*format)?)?;
        for (index, case) in sample
            .cases()
            .into_iter()
            .enumerate()
            .filter(|(index, _)| is_wanted[*index])
        {
            let [nanos] = race(turns, [case])?;
            println!(
                "{:<18} {} {:>6} ns",
                sample.name(),
                DIRECTIONS[index],
                figure(nanos)
            );
        }
    }
    Ok(())
}
