//! Each converter beside Java's, and beside other Rust libraries.

use kconv::Format;

use super::Run;
use crate::chart::{self, Group};
use crate::clock::Case;
use crate::java::Java;
use crate::report::{Table, at_least, figure};
use crate::targets::{Both, DIRECTIONS, converter_name, times_java};
use crate::{Codec, FORMATS, Peer, Peers, Result, Sample, Workload};

/// The turns that each Rust case takes before each of Java's converters.
const ROUNDS: usize = 3;
const WORKLOADS: [&str; 3] = ["`orders`", "`wide`", "`flat`"];

/// One format's nanoseconds on one workload.
struct Times {
    workload: &'static str,
    ours: Both,
    java: Both,
    peers: Vec<(&'static str, Both)>,
}

/// A format's times on each workload.
type Row = (Format, Vec<Times>);

pub(super) fn beside_peers(run: &mut Run) -> Result<()> {
    let mut rows: Vec<Row> = FORMATS.map(|format| (format, Vec::new())).into();
    for workload in &run.workloads {
        for (row, times) in rows
            .iter_mut()
            .zip(measure(workload, run.peers, &mut run.java)?)
        {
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
    run.report.add("rust", beside_rust(&rows));
    run.report.chart = chart(&rows, &run.java);
    Ok(())
}

/// The Rust side takes its turns between the JVMs.
fn measure(workload: &Workload, peers: Peers, java: &mut Java) -> Result<Vec<Times>> {
    let sample = |&format| Sample::new(workload, Codec::new(format)?);
    let samples = FORMATS.iter().map(sample).collect::<Result<Vec<_>>>()?;
    let mut ours: Vec<_> = samples.iter().map(Sample::cases).collect();
    let mut peers = samples.iter().map(peers).collect::<Result<Vec<_>>>()?;

    let mut java_nanos = Vec::new();
    for format in FORMATS {
        for _ in 0..ROUNDS {
            let theirs = peers.iter_mut().flatten().flat_map(|peer| &mut peer.cases);
            ours.iter_mut()
                .flatten()
                .chain(theirs)
                .try_for_each(Case::take_turn)?;
        }
        java_nanos.push(java.nanos(format, workload)?);
    }

    let nanos = |cases: &[Case<'_>; 2]| cases.each_ref().map(Case::nanos);
    let named = |peer: &Peer<'_>| (peer.name, nanos(&peer.cases));
    let times = ours
        .iter()
        .zip(&peers)
        .zip(java_nanos)
        .map(|((ours, peers), java)| Times {
            workload: workload.name,
            ours: nanos(ours),
            java,
            peers: peers.iter().map(named).collect(),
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
    let logarithms: Vec<f64> = paths(rows)
        .filter(|(format, ..)| *format != Format::PlainJson)
        .flat_map(|(_, direction, times)| {
            times[..2]
                .iter()
                .map(move |times| times.ratio(direction).ln())
        })
        .collect();
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    format!(
        "The geometric mean of the four converters on `orders` and `wide` is **{}**; the target is 10.\n{}\n",
        at_least(mean, 10.0),
        footnote(java)
    )
}

fn footnote(java: &Java) -> &'static str {
    match java.is_estimated(Format::Avro) {
        true => "† Java's time is an estimate, from JsonConverter's in the same run.",
        false => "All of Java's times are measured.",
    }
}

fn beside_rust(rows: &[Row]) -> Table {
    let header = ["times the speed of", "format", ""]
        .into_iter()
        .chain(WORKLOADS);
    let mut table = Table::new(3, header.chain(["target on `orders`"]));
    for (format, times) in rows {
        for (index, &(peer, _)) in times[0].peers.iter().enumerate() {
            for (direction, verb) in DIRECTIONS.into_iter().enumerate() {
                let target = match (peer, format, verb) {
                    ("apache-avro", _, "encode") | ("serde_json", Format::Json, "decode") => 10.0,
                    ("apache-avro", _, "decode") => 4.0,
                    _ => 1.0,
                };
                let ratios = times.iter().map(|times| {
                    let ratio = times.peers[index].1[direction] / times.ours[direction];
                    at_least(
                        ratio,
                        if times.workload == "orders" {
                            target
                        } else {
                            1.0
                        },
                    )
                });
                let labels = [peer, format.name(), verb].map(String::from);
                table.row(labels.into_iter().chain(ratios).chain([figure(target)]));
            }
        }
    }
    table
}

fn chart(rows: &[Row], java: &Java) -> String {
    let group = |(format, direction, times): (Format, usize, &[Times])| Group {
        label: label(format, direction, java).join(": "),
        ratios: [0, 1].map(|workload| times[workload].ratio(direction)),
        target: times_java(format, "orders")[direction],
    };
    chart::svg(&paths(rows).map(group).collect::<Vec<_>>(), footnote(java))
}
