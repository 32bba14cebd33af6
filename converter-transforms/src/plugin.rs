//! Putting a transform or a predicate under its class name.

use converter_core::{Loss, Plugin, Predicate, Result, Setting, Settings, Side, Transform};

/// A transform, built from settings that have passed its table. Each also takes `allow.loss`.
pub(crate) fn transform<T: Transform + 'static>(
    class: &str,
    table: &[Setting],
    build: impl Fn(&Settings) -> Result<T> + Send + Sync + 'static,
) -> Vec<Plugin> {
    let table = [table, &[Loss::SETTING]].concat();
    let own_table = table.clone();
    vec![Plugin::transform(class, &table, move |params| {
        build(&Settings::read(params, &own_table)?)
    })]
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

/// A predicate, built from settings that have passed its table.
pub(crate) fn predicate<T: Predicate + 'static>(
    class: &str,
    table: &'static [Setting],
    build: fn(&Settings) -> Result<T>,
) -> Plugin {
    Plugin::predicate(class, table, move |params| {
        build(&Settings::read(params, table)?)
    })
}
