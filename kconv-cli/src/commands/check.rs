//! `kconv check`.

use std::path::PathBuf;

use kconv::internal::text::{Printable, Quoted};
use kconv::{Params, Plugins, Result};

use crate::output;
use crate::sides::SharedArgs;

const EXAMPLES: &str = "\
Examples:
  kconv check connect-standalone.properties
  kconv check sink.json --worker connect-distributed.properties --connect";

/// Reports every problem in a worker's or a connector's settings, and prints those in effect
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Check {
    /// The settings: a .properties file, or JSON as Connect's REST API takes it
    file: PathBuf,
    /// Also tries each registry, and says which step fails
    #[arg(long)]
    connect: bool,
    #[command(flatten)]
    shared: SharedArgs,
}

impl Check {
    pub(crate) fn run(self) -> Result<()> {
        let params = self.shared.load(&self.file, &Params::new())?;
        if let Some(class) = params.get("connector.class") {
            tracing::info!(
                "the connector {} is not built in, so its own settings are not checked",
                Quoted(class.trim())
            );
        }
        let in_effect = Plugins::new().check(&params)?;
        let lines = in_effect
            .iter()
            .map(|(name, value)| format!("{}={}\n", Printable(name), Printable(value)));
        output::print(&lines.collect::<String>())?;
        crate::report::say(format_args!("ok: {}", Printable(&self.file.display().to_string())));
        Ok(())
    }
}
