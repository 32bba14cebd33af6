//! `kconv check`.

use std::path::{Path, PathBuf};

use kconv::internal::text::{Printable, Quoted};
use kconv::{Error, Format, Params, Plugins, Result, Side};
use kconv_worker::Worker;

use crate::sides::{self, SharedArgs};
use crate::{output, report};

const EXAMPLES: &str = "\
Examples:
  kconv check connect-standalone.properties
  kconv check sink.json --worker connect-distributed.properties --connect";

/// Reports every problem in a worker's or a connector's settings, and prints those in effect
/// and the defaults that differ from Java's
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
        let in_effect = check(&params)?;
        let lines = in_effect
            .iter()
            .map(|(name, value)| format!("{}={}\n", Printable(name), Printable(value)));
        output::print(&lines.collect::<String>())?;
        let defaults = Plugins::new().defaults_unlike_java(&params)?;
        if !defaults.is_empty() {
            let lines = defaults.iter().map(|line| format!("#   {}\n", Printable(line)));
            output::print(&format!(
                "# Defaults that differ from Java's:\n{}",
                lines.collect::<String>()
            ))?;
        }
        if self.connect {
            try_registries(&params)?;
        }
        report::say(format_args!("ok: {}", Printable(&self.file.display().to_string())));
        Ok(())
    }
}

/// Another connector's settings, or a part of some, are checked as far as converters read them.
fn check(params: &Params) -> Result<Params> {
    let worker = Worker::new();
    match params.get("connector.class").map(str::trim) {
        Some(class) if worker.connector(class).is_err() => {
            tracing::info!(
                "the connector {} is not built in, so only the settings below are checked",
                Quoted(class)
            );
            Plugins::new().check(params)
        }
        None if params.get("bootstrap.servers").is_none() => Plugins::new().check(params),
        _ => worker.check(params),
    }
}

fn try_registries(params: &Params) -> Result<()> {
    let plugins = Plugins::new();
    let has_registry =
        |side: &Side| plugins.format(*side, params).is_some_and(Format::needs_registry);
    let sides: Vec<_> = [Side::Key, Side::Value].into_iter().filter(has_registry).collect();
    if sides.is_empty() {
        tracing::info!("neither converter has a registry to try");
    }
    let try_side = |side| {
        let client = sides::registry_client(side, params)?;
        let registry = kconv::registry::connect(&client)?;
        let folder =
            client.get(sides::REGISTRY_URL).and_then(|url| url.trim().strip_prefix("file:"));
        if let Some(folder) = folder.filter(|folder| !Path::new(folder).exists()) {
            tracing::info!("there is no folder {} yet; the first schema makes it", Quoted(folder));
        }
        pollster::block_on(registry.check_connection())
            .map_err(|error| error.context(format!("the {side} converter")))?;
        report::say(format_args!("ok: the {side} converter reaches {}", registry.description()));
        Ok(())
    };
    Error::all(sides.into_iter().map(try_side).filter_map(Result::err))
}
