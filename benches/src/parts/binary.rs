//! The `kconv` binary.

use std::collections::HashMap;

use kconv::Format;

use super::Run;
use super::process::{Conversion, Input};
use crate::clock::{Case, child_time, ratios, take_turns, wall_time};
use crate::report::{Table, at_least, at_most, geometric_mean};
use crate::sample::{length_prefixed, unprefixed};
use crate::{Result, Workload};

/// How many times a file holds its workload: 100,000 records of `orders`.
const REPEATS: usize = 100;
const TURNS: usize = 12;
const LONG_STREAM: usize = 10_000_000;

/// A format for each converter. Plain JSON has no schema that the others could write.
const CONVERTERS: [Format; 4] = [
    Format::Json,
    Format::Avro,
    Format::JsonSchema,
    Format::Protobuf,
];

/// The targets, in times Java's speed: for each pair of converters, and for the mean of all.
const LEAST: f64 = 8.0;
const MEAN: f64 = 15.0;

pub(super) fn on_one_core(run: &mut Run) -> Result<()> {
    let header = ["", "from \\ to"].into_iter();
    let mut table = Table::new(2, header.chain(CONVERTERS.map(Format::name)));
    let mut all = Vec::new();
    for workload in &run.workloads[..2] {
        let measured = nanos_of_each_pair(workload)?;
        for from in CONVERTERS {
            let mut row = vec![format!("`{}`", workload.name), from.name().to_owned()];
            for to in CONVERTERS {
                let Some(nanos) = measured.get(&[from, to]) else {
                    row.push(String::new());
                    continue;
                };
                let [_, decode] = run.java.nanos(from, workload)?;
                let [encode, _] = run.java.nanos(to, workload)?;
                let ratio = (decode + encode) / nanos;
                let mark = run.java.mark(from).max(run.java.mark(to));
                row.push(format!("{}{mark} ({nanos:.0} ns)", at_least(ratio, LEAST)));
                all.push(ratio);
            }
            table.row(row);
        }
    }
    run.report
        .add("binary", format!("{table}\n{}", summary(&all)));
    Ok(())
}

fn nanos_of_each_pair(workload: &Workload) -> Result<HashMap<[Format; 2], f64>> {
    let inputs = CONVERTERS
        .iter()
        .map(|&from| Input::new(workload, from, REPEATS));
    let (inputs, mut conversions) = (inputs.collect::<Result<Vec<_>>>()?, Vec::new());
    for (from, input) in CONVERTERS.into_iter().zip(&inputs) {
        for to in CONVERTERS.into_iter().filter(|&to| to != from) {
            conversions.push(input.to(to)?);
        }
    }
    let mut cases = Vec::from_iter(conversions.iter().map(|conversion| {
        Case::self_timed(conversion.input.records(), || {
            child_time(|| conversion.convert_file("0"))
        })
    }));
    take_turns(TURNS, &mut cases)?;
    Ok(conversions
        .iter()
        .map(Conversion::formats)
        .zip(cases.iter().map(Case::nanos))
        .collect())
}

fn summary(ratios: &[f64]) -> String {
    let least = at_least(ratios.iter().copied().fold(f64::INFINITY, f64::min), LEAST);
    let mean = at_least(geometric_mean(ratios), MEAN);
    format!(
        "The geometric mean is **{mean}** and the least is **{least}**; the targets are {MEAN} and {LEAST}.\n"
    )
}

pub(super) fn streaming(run: &mut Run) -> Result<()> {
    let mut table = Table::new(2, ["", "conversion", "measured", "target"]);
    let mut add = |what: &str, conversion: &Conversion<'_>, found: String, target: &str| {
        let formats = conversion.formats().map(Format::name).join(" to ");
        table.row([what.into(), formats, found, target.into()]);
    };
    let orders = &run.workloads[0];
    let [json, avro] = [Format::Json, Format::Avro].map(|it| Input::new(orders, it, 2 * REPEATS));
    let (json, avro) = (json?, avro?);
    let conversions = [
        json.to(Format::Avro)?,
        avro.to(Format::Json)?,
        avro.to(Format::Protobuf)?,
    ];

    let pairs = conversions.iter().map(|conversion| {
        let on = |cores| Case::self_timed(1, move || wall_time(|| conversion.convert_file(cores)));
        [on("0,1"), on("0")]
    });
    for (conversion, gain) in conversions.iter().zip(ratios(2 * TURNS, pairs.collect())?) {
        add(
            "speed on two cores over one",
            conversion,
            at_least(gain, 1.6),
            "at least 1.6",
        );
    }
    let [json_to_avro, _, avro_to_protobuf] = &conversions;
    let peak = peak_mebibytes(avro_to_protobuf, LONG_STREAM / orders.items.len())?;
    add(
        "MiB resident on ten million messages",
        avro_to_protobuf,
        at_most(peak, 32.0),
        "under 32",
    );
    let delay = first_output_millis(json_to_avro)?;
    add(
        "ms from the start to the first output",
        json_to_avro,
        at_most(delay, 20.0),
        "at most 20",
    );
    run.report.add("streaming", table);
    Ok(())
}

fn peak_mebibytes(conversion: &Conversion<'_>, times: usize) -> Result<f64> {
    let mut piped = conversion.spawn()?;
    piped.exchange(&conversion.input.bytes, &conversion.output, times)?;
    let peak = piped.peak_mebibytes()?;
    piped.finish()?;
    Ok(peak)
}

/// The median of some runs that are sent one message, and whose input then stays open.
fn first_output_millis(conversion: &Conversion<'_>) -> Result<f64> {
    let first =
        |stream| unprefixed(stream).map(|messages| length_prefixed(&[messages[0].to_vec()]));
    let (input, output) = (first(&conversion.input.bytes)?, first(&conversion.output)?);
    let mut delays = Vec::new();
    for _ in 0..21 {
        let start = std::time::Instant::now();
        let mut piped = conversion.spawn()?;
        piped.exchange(&input, &output, 1)?;
        delays.push(start.elapsed());
        piped.finish()?;
    }
    delays.sort();
    Ok(delays[delays.len() / 2].as_secs_f64() * 1e3)
}
