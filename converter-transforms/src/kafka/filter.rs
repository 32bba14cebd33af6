//! Drops every record that reaches it; a predicate chooses which do.

use converter_core::{Plugin, Record, Result, Transform};

use crate::plugin;

const CLASS: &str = "org.apache.kafka.connect.transforms.Filter";

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[], |_| Ok(Filter))
}

#[derive(Debug)]
struct Filter;

impl Transform for Filter {
    fn apply(&self, _: Record) -> Result<Option<Record>> {
        Ok(None)
    }
}
