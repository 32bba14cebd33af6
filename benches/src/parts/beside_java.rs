//! Each converter beside Java's.

use kconv::Format;

use super::{Run, WORKLOADS};
use crate::chart::{self, Group};
use crate::clock::{Case, take_turns};
use crate::java::Java;
use crate::report::{Table, at_least, geometric_mean};
use crate::targets::{Both, DIRECTIONS, converter_name, times_java};
use crate::{Codec, FORMATS, Result, Sample, Workload};

/// The turns that each Rust case takes before each of Java's converters.
const ROUNDS: usize = 3;

/// One format's nanoseconds on one workload.
struct Times {
    workload: &'static str,
    ours: Both,
    java: Both,
}

/// A format's times on each workload.
type Row = (Format, Vec<Times>);

pub(super) fn converters(run: &mut Run) -> Result<()> {
    let mut rows: Vec<Row> = FORMATS.map(|format| (format, Vec::new())).into();
    for workload in &run.workloads {
        for (row, times) in rows.iter_mut().zip(measure(workload, &mut run.java)?) {
            row.1.push(times);
        }
    }
    run.report.add("nanoseconds", nanoseconds(&rows, &run.java));
    run.report.add(
        "java",
        format!(
            "{}\n{}",
            beside_java(&rows, &run.java),
            summary(&rows, &run.java)
        ),
    );
    run.report.chart = chart(&rows, &run.java);
    Ok(())
}

/// The Rust side takes its turns between the JVMs.
fn measure(workload: &Workload, java: &mut Java) -> Result<Vec<Times>> {
    let sample = |&format| Sample::new(workload, Codec::new(format)?);
    let samples = FORMATS.iter().map(sample).collect::<Result<Vec<_>>>()?;
    let mut ours: Vec<_> = samples.iter().map(Sample::cases).collect();

    let mut java_nanos = Vec::new();
    for format in FORMATS {
        take_turns(ROUNDS, ours.as_flattened_mut())?;
        java_nanos.push(java.nanos(format, workload)?);
    }

    let times = ours.iter().zip(java_nanos).map(|(ours, java)| Times {
        workload: workload.name,
        ours: ours.each_ref().map(Case::nanos),
        java,
    });
    Ok(times.collect())
}

impl Times {
    fn ratio(&self, direction: usize) -> f64 {
        self.java[direction] / self.ours[direction]
    }
}

/// Each format in each direction.
fn paths(rows: &[Row]) -> impl Iterator<Item = (Format, usize, &[Times])> {
    rows.iter()
        .flat_map(|(format, times)| [0, 1].map(|direction| (*format, direction, &times[..])))
}

fn label(format: Format, direction: usize, java: &Java) -> [String; 2] {
    [
        format!("{}{}", converter_name(format), java.mark(format)),
        DIRECTIONS[direction].into(),
    ]
}

fn nanoseconds(rows: &[Row], java: &Java) -> Table {
    let mut table = Table::new(2, ["ns, kconv / Java", ""].into_iter().chain(WORKLOADS));
    for (format, direction, times) in paths(rows) {
        let cell = |times: &Times| {
            format!(
                "{:.0} / {:.0}",
                times.ours[direction], times.java[direction]
            )
        };
        table.row(
            label(format, direction, java)
                .into_iter()
                .chain(times.iter().map(cell)),
        );
    }
    table
}

fn beside_java(rows: &[Row], java: &Java) -> Table {
    let header = ["times Java's speed", ""].into_iter().chain(WORKLOADS);
    let mut table = Table::new(2, header.chain(["target", "on `flat`"]));
    for (format, direction, times) in paths(rows) {
        let target = |workload| times_java(format, workload)[direction];
        let ratios = times
            .iter()
            .map(|times| at_least(times.ratio(direction), target(times.workload)));
        let targets = ["orders", "flat"].map(|workload| format!("{:.1}", target(workload)));
        table.row(
            label(format, direction, java)
                .into_iter()
                .chain(ratios)
                .chain(targets),
        );
    }
    table
}

fn summary(rows: &[Row], java: &Java) -> String {
    let ratios: Vec<f64> = paths(rows)
        .filter(|(format, ..)| *format != Format::PlainJson)
        .flat_map(|(_, direction, times)| {
            times[..2].iter().map(move |times| times.ratio(direction))
        })
        .collect();
    format!(
        "The geometric mean of the four converters on `orders` and `wide` is **{}**; the target is 10.\n{}\n",
        at_least(geometric_mean(&ratios), 10.0),
        footnote(java)
    )
}

fn footnote(java: &Java) -> &'static str {
    match java.is_estimated(Format::Avro) {
        true => "† Java's time is an estimate, from JsonConverter's in the same run.",
        false => "All of Java's times are measured.",
    }
}

fn chart(rows: &[Row], java: &Java) -> String {
    let group = |(format, direction, times): (Format, usize, &[Times])| Group {
        label: label(format, direction, java).join(": "),
        ratios: [0, 1].map(|workload| times[workload].ratio(direction)),
        target: times_java(format, "orders")[direction],
    };
    chart::svg(&paths(rows).map(group).collect::<Vec<_>>(), footnote(java))
}
