//! What each record costs in allocations, which unlike time is the same on every machine.

use allocation_counter::measure;
use kconv::{Format, Value};
use kconv_benches::{Codec, FORMATS, Result, Sample, Workload, growth};

/// Enough for every kind of change, and quick in a debug build.
const RECORDS: usize = 100;

/// The executor's own, once for each pass.
const FOR_A_PASS: u64 = 2;

fn for_each_sample(check: impl Fn(&Sample<'_>) -> Result<()>) -> Result<()> {
    for mut workload in Workload::all()? {
        workload.items.truncate(RECORDS);
        workload.recorded.truncate(RECORDS);
        for format in FORMATS {
            check(&Sample::new(&workload, Codec::new(format)?)?)?;
        }
    }
    Ok(())
}

/// How often `work` allocates. It must free all of that again.
fn allocations(work: impl FnOnce() -> Result<()>) -> Result<u64> {
    let mut outcome = Ok(());
    let counts = measure(|| outcome = work());
    assert_eq!(counts.bytes_current, 0, "memory has leaked");
    outcome.map(|()| counts.count_total)
}

#[test]
fn encoding_allocates_only_the_future() -> Result<()> {
    for_each_sample(|sample| {
        let mut out = Vec::with_capacity(1 << 16);
        let found = allocations(|| sample.codec.encode_all(&sample.workload.items, &mut out))?;
        let allowed = RECORDS as u64 + FOR_A_PASS;
        assert!(
            (1..=allowed).contains(&found),
            "{}: {found} allocations",
            sample.name()
        );
        Ok(())
    })
}

#[test]
fn decoding_allocates_only_the_future_and_the_value() -> Result<()> {
    for_each_sample(|sample| {
        let Sample {
            workload,
            codec,
            messages,
        } = sample;
        // Protobuf notes nested messages on a stack, which grows with the record.
        let scratch = match (codec.format, workload.name) {
            (Format::Protobuf, "wide") => 3,
            (Format::Protobuf, _) => 1,
            _ => 0,
        };
        let mut allowed = RECORDS as u64 * (1 + scratch) + FOR_A_PASS;
        for message in messages {
            allowed += blocks(codec.decode(workload.topic(), message)?.value());
        }
        let found = allocations(|| codec.decode_all(&workload.items, messages))?;
        assert!(
            (1..=allowed).contains(&found),
            "{}: {found} of {allowed}",
            sample.name()
        );
        Ok(())
    })
}

/// The blocks of memory that a value cannot do without.
fn blocks(value: &Value) -> u64 {
    // Most formats do not say beforehand how many items there are.
    let doubling =
        |length: usize, first| 1 + u64::from(length.div_ceil(first).next_power_of_two().ilog2());
    match value {
        Value::String(text) => u64::from(text.len() > 24),
        Value::Bytes(bytes) => u64::from(!bytes.is_empty()),
        Value::Struct(fields) => 1 + fields.iter().map(blocks).sum::<u64>(),
        Value::Array(items) => doubling(items.len(), 4) + items.iter().map(blocks).sum::<u64>(),
        Value::Map(map) => {
            let parts = map.iter().map(|(key, value)| blocks(key) + blocks(value));
            doubling(map.len(), 16) + parts.sum::<u64>()
        }
        _ => 0,
    }
}

#[test]
fn memory_grows_in_proportion() -> Result<()> {
    let peak = |format: Format, workload: &Workload| -> Result<f64> {
        let (codec, mut outcome) = (Codec::new(format)?, Ok(()));
        let bytes = measure(|| outcome = growth::round_trip(&codec, workload)).bytes_max;
        outcome.map(|()| bytes as f64)
    };
    for growth::Axis {
        name,
        size,
        most,
        make,
    } in growth::AXES
    {
        let (small, large) = (make(size / 20)?, make(size / 2)?);
        for format in FORMATS {
            let ratio = peak(format, &large)? / peak(format, &small)?;
            assert!(
                ratio <= most,
                "{format}: {ratio} times the memory for ten times the {name}"
            );
        }
    }
    Ok(())
}
