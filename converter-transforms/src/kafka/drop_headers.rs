//! Removes headers by name.

use converter_core::{Plugin, Record, Result, Setting, Settings, Transform};

use crate::plugin;
use crate::settings::names;

const CLASS: &str = "org.apache.kafka.connect.transforms.DropHeaders";

const HEADERS: Setting = Setting::list("headers", "The names of the headers to remove.").required();

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[HEADERS], DropHeaders::new)
}

#[derive(Debug)]
struct DropHeaders {
    names: Vec<String>,
}

impl DropHeaders {
    fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            names: names(settings, &HEADERS)?,
        })
    }
}

impl Transform for DropHeaders {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        record
            .headers
            .retain(|header| !self.names.iter().any(|name| header.name == **name));
        Ok(Some(record))
    }
}
