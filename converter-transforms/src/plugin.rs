//! Putting a transform or a predicate under its class name.

use converter_core::{Loss, Plugin, Result, Setting, Settings, Side, Transform};

/// A transform, built from settings that have passed its table. Each also takes `allow.loss`.
pub(crate) fn transform<T: Transform + 'static>(
    class: &str,
    table: &[Setting],
    build: impl Fn(&Settings) -> Result<T> + Send + Sync + 'static,
) -> Vec<Plugin> {
    let table = [table, &[Loss::SETTING]].concat();
    vec![Plugin::transform_with_settings(class, &table, build)]
}

/// A transform that exists only as `$Key` and `$Value`.
pub(crate) fn for_each_side<T: Transform + 'static>(
    class: &str,
    table: &[Setting],
    build: fn(Side, &Settings) -> Result<T>,
) -> Vec<Plugin> {
    let for_side = |(side, suffix)| {
        transform(&format!("{class}${suffix}"), table, move |settings| {
            build(side, settings)
        })
    };
    [(Side::Key, "Key"), (Side::Value, "Value")]
        .into_iter()
        .flat_map(for_side)
        .collect()
}
