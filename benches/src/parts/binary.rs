//! The `kconv` binary.

use kconv::Format;

use super::Run;
use super::process::Conversion;
use crate::clock::{Case, child_time, race, wall_time};
use crate::java::Java;
use crate::report::{Table, at_least, at_most};
use crate::sample::{length_prefixed, unprefixed};
use crate::targets::times_java;
use crate::{FORMATS, Result, Workload};

/// How many times a file holds its workload: 100,000 records of `orders`.
const REPEATS: usize = 100;
const LONG_STREAM: usize = 10_000_000;

pub(super) fn on_one_core(run: &mut Run) -> Result<()> {
    let header = ["", "from \\ to"].into_iter().chain(FORMATS.map(Format::name));
    let mut table = Table::new(2, header);
    for workload in &run.workloads[..2] {
        for from in FORMATS {
            let mut row = vec![format!("`{}`", workload.name), from.name().to_owned()];
            for to in FORMATS {
                // Plain JSON has no schema to register.
                let is_possible = from != Format::PlainJson || !to.needs_registry();
                row.push(if is_possible {
                    cost(workload, from, to, &mut run.java)?
                } else {
                    String::new()
                });
            }
            table.row(row);
        }
    }
    run.report.add("binary", table);
    Ok(())
}

/// The nanoseconds for each record, and their ratio to what the two converters' targets allow.
fn cost(workload: &Workload, from: Format, to: Format, java: &mut Java) -> Result<String> {
    let mut allowed = 0.0;
    for (direction, format) in [to, from].into_iter().enumerate() {
        allowed +=
            java.nanos(format, workload)?[direction] / times_java(format, workload.name)[direction];
    }
    let conversion = Conversion::new(workload, from, to)?;
    conversion.prepare_file(REPEATS)?;
    let pass = || child_time(|| conversion.convert_file("0"));
    let [nanos] = race(5, [Case::self_timed(REPEATS * workload.items.len(), pass)])?;
    let mark = java.mark(from).max(java.mark(to));
    Ok(format!("{}{mark} ({nanos:.0} ns)", at_most(nanos / allowed, 4.0 / 3.0)))
}

pub(super) fn streaming(run: &mut Run) -> Result<()> {
    let mut table = Table::new(2, ["", "conversion", "measured", "target"]);
    let mut add = |what: &str, [from, to]: [Format; 2], found: String, target: &str| {
        table.row([what.into(), format!("{} to {}", from.name(), to.name()), found, target.into()]);
    };
    let orders = &run.workloads[0];
    let conversion = |[from, to]: [Format; 2]| Conversion::new(orders, from, to);
    let [json_to_avro, avro_to_json, avro_to_protobuf] = [
        [Format::Json, Format::Avro],
        [Format::Avro, Format::Json],
        [Format::Avro, Format::Protobuf],
    ];

    for pair in [json_to_avro, avro_to_json, avro_to_protobuf] {
        let ratio = two_cores_over_one(&conversion(pair)?)?;
        add("speed on two cores over one", pair, at_least(ratio, 1.6), "at least 1.6");
    }
    let peak = peak_mebibytes(&conversion(avro_to_protobuf)?, LONG_STREAM / orders.items.len())?;
    add("MiB resident on ten million messages", avro_to_protobuf, at_most(peak, 32.0), "under 32");
    let delay = first_output_millis(&conversion(json_to_avro)?)?;
    add("ms from the start to the first output", json_to_avro, at_most(delay, 20.0), "at most 20");
    run.report.add("streaming", table);
    Ok(())
}

fn two_cores_over_one(conversion: &Conversion<'_>) -> Result<f64> {
    conversion.prepare_file(2 * REPEATS)?;
    let on = |cores| Case::self_timed(1, move || wall_time(|| conversion.convert_file(cores)));
    let [one, two] = race(10, [on("0"), on("0,1")])?;
    Ok(one / two)
}

fn peak_mebibytes(conversion: &Conversion<'_>, times: usize) -> Result<f64> {
    let mut piped = conversion.spawn()?;
    piped.exchange(&conversion.input, &conversion.output, times)?;
    let peak = piped.peak_mebibytes()?;
    piped.finish()?;
    Ok(peak)
}

/// The median of some runs that are sent one message, and whose input then stays open.
fn first_output_millis(conversion: &Conversion<'_>) -> Result<f64> {
    let first =
        |stream| unprefixed(stream).map(|messages| length_prefixed(&[messages[0].to_vec()]));
    let (input, output) = (first(&conversion.input)?, first(&conversion.output)?);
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
