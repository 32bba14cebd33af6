//! The connectors that every worker has.

mod copy;
#[cfg(feature = "kafka")]
mod copy_task;
mod file_sink;
mod file_source;
mod lines;

use kconv::{Error, Result, Setting};

#[cfg(feature = "kafka")]
pub(crate) use self::copy_task::target_cluster;
use crate::ConnectorPlugin;
use crate::config::access::Access;
use crate::definition::Definition;

pub(crate) fn built_in() -> Vec<ConnectorPlugin> {
    vec![file_source::plugin(), file_sink::plugin(), copy::plugin()]
}

/// The worker's standard input and output are under none of the allowed folders.
fn check_file_is_named(definition: &Definition, file: &Setting) -> Result<()> {
    match (&definition.access, definition.settings.get(file)) {
        (Access::Under(_), None) => Err(definition
            .settings
            .invalid(file, "a connector that came over REST must set it")),
        _ => Ok(()),
    }
}

fn cannot(verb: &str, file: &str) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::from(error).context(format!("cannot {verb} {file}"))
}
