//! Prints how the peak of allocated bytes grows. Linking `allocation_counter` installs its allocator.

use kconv::Format;
use kconv_benches::{Codec, FORMATS, Result, Workload, growth};

fn main() -> Result<()> {
    let table = growth::table(|[small, large]| {
        let ratio = |&format| Ok(peak(format, large)? / peak(format, small)?);
        FORMATS.iter().map(ratio).collect()
    })?;
    print!("{table}");
    Ok(())
}

fn peak(format: Format, workload: &Workload) -> Result<f64> {
    let (codec, mut outcome) = (Codec::new(format)?, Ok(()));
    let counts = allocation_counter::measure(|| outcome = growth::round_trip(&codec, workload));
    outcome.map(|()| counts.bytes_max as f64)
}
