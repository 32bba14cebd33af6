//! Prints how the peak of allocated bytes grows. Linking `allocation_counter` installs its allocator.

use kconv_benches::{Codec, Result, Workload, growth};

fn main() -> Result<()> {
    let table = growth::table(|format, [small, large]| {
        let peak = |workload: &Workload| -> Result<f64> {
            let (codec, mut outcome) = (Codec::new(format)?, Ok(()));
            let counts =
                allocation_counter::measure(|| outcome = growth::round_trip(&codec, workload));
            outcome.map(|()| counts.bytes_max as f64)
        };
        Ok([peak(small)?, peak(large)?])
    })?;
    print!("{table}");
    Ok(())
}
