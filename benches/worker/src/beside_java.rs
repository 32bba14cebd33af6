//! The table that compares one of our connectors with Java's.

use kconv_benches::report::{Table, at_least, at_most, figure};
use kconv_test_servers::Usage;

use crate::process::{mib, seconds};

/// The same work done twice by one process.
#[derive(Clone, Copy)]
pub(crate) struct Runs {
    /// Java loads its classes and compiles them during this one.
    pub(crate) first: Usage,
    pub(crate) warm: Usage,
}

#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// Java's processor time over ours.
    pub(crate) least_ratio: f64,
    /// From Java's peak, both in MiB.
    pub(crate) most_mib: fn(f64) -> f64,
}

/// A third of Java's processor time, and of its memory.
pub(crate) const A_THIRD: Target = Target {
    least_ratio: 3.0,
    most_mib: |java| java / 3.0,
};

/// Each job is a name, Java's runs and ours.
pub(crate) fn table(target: Target, jobs: &[(&str, Runs, Runs)]) -> Table {
    let ratio = format!("ratio; at least {}", target.least_ratio);
    let figures = ["Java, s", "kconv, s", &ratio, "Java, MiB", "kconv, MiB"];
    let mut table = Table::new(2, ["", "run"].into_iter().chain(figures));
    for &(job, java, ours) in jobs {
        for (run, java, ours) in [
            ("first", java.first, ours.first),
            ("warm", java.warm, ours.warm),
        ] {
            table.row([
                job.to_owned(),
                run.to_owned(),
                figure(seconds(java)),
                figure(seconds(ours)),
                at_least(seconds(java) / seconds(ours), target.least_ratio),
                figure(mib(java)),
                at_most(mib(ours), (target.most_mib)(mib(java))),
            ]);
        }
    }
    table
}
