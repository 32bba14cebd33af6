//! The parts of a run, each of which can run alone.

pub(crate) mod connectors;
pub(crate) mod copy;
pub(crate) mod files;
pub(crate) mod iceberg;
pub(crate) mod mirror;
pub(crate) mod postgres;
pub(crate) mod tasks;

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
