//! `kconv check`.

use std::path::{Path, PathBuf};

use kconv::registry::Registry;
use kconv::text::{Printable, Quoted};
use kconv::{Error, Params, Result, Schemas, Side};
use kconv_worker::internal::required_environment_settings;
#[cfg(feature = "kafka")]
use kconv_worker::internal::{Setup, load_settings};

use crate::kafka::SERVERS;
use crate::sides::{self, SharedArgs};
use crate::{catalog, output, report};

const EXAMPLES: &str = "\
Examples:
  kconv check connect-standalone.properties
  kconv check sink.json --worker connect-distributed.properties --connect
  kconv check mm2.properties
  kconv check worker.env
  kconv check connect-distributed.properties --from-cluster http://connect:8083";

/// Reports every problem in a worker's, a connector's or MirrorMaker's settings, and prints those in effect
/// and the defaults that differ from Java's
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Check {
    /// The settings: a .properties file, JSON as Connect's REST API takes it, or a Docker env file
    /// [default: a worker's, from the environment]
    file: Option<PathBuf>,
    /// Also tries each registry and each Kafka cluster, and says which step fails
    #[arg(long)]
    connect: bool,
    /// Reads a running cluster over REST, and says for each of its connectors whether it would run on this worker
    #[arg(long, value_name = "URL", conflicts_with = "worker")]
    from_cluster: Option<String>,
    /// A file with that cluster's `basic.auth.user.info` and `ssl.*` settings
    #[arg(long, value_name = "FILE", requires = "from_cluster")]
    cluster_config: Option<PathBuf>,
    #[command(flatten)]
    shared: SharedArgs,
}

impl Check {
    pub(crate) fn run(self) -> Result<()> {
        let params = self.load()?;
        #[cfg(feature = "kafka")]
        if self.from_cluster.is_none() && kconv_mirror::Flow::is_file_of_flows(&params) {
            let setups = super::mirror::check(&params)?;
            let tried = setups.iter().filter(|_| self.connect).flat_map(try_brokers);
            return Error::all(tried).map(|()| self.say_ok());
        }
        let (in_effect, clients) = Error::both(check(&params), self.clients(&params))?;
        if self.from_cluster.is_none() {
            output::print(&lines_of(&in_effect))?;
        }
        let mut defaults = catalog::plugins().defaults_unlike_java(&params)?;
        defaults.extend_from_slice(clients.defaults_unlike_java());
        if !defaults.is_empty() {
            let lines = defaults
                .iter()
                .map(|line| format!("#   {}\n", Printable(line)));
            output::print(&format!(
                "# Defaults that differ from Java's:\n{}",
                lines.collect::<String>()
            ))?;
        }
        if self.connect {
            let lent = params.over(&kconv::internal::registry_logins(&params));
            let registries = try_registries(&lent).err();
            Error::all(registries.into_iter().chain(try_brokers(&clients)))?;
        }
        if let Some(url) = &self.from_cluster {
            self.check_takeover(url, &params)?;
        }
        self.say_ok();
        Ok(())
    }

    fn load(&self) -> Result<Params> {
        let no_additions = Params::new();
        let Some(file) = &self.file else {
            return (self.shared).complete(required_environment_settings()?, &no_additions);
        };
        let params = self.shared.load(file, &no_additions)?;
        if params.is_empty() {
            let error = Error::config("it holds no settings").context(file.display().to_string());
            return Err(error.with_help("give a worker's or a connector's file"));
        }
        Ok(named(params, file))
    }

    fn say_ok(&self) {
        let file = self.file.as_ref().map(|file| file.display().to_string());
        let source = file.as_deref().unwrap_or("the environment");
        report::say(format_args!("ok: {}", Printable(source)));
    }

    #[cfg(feature = "kafka")]
    fn check_takeover(&self, url: &str, worker: &Params) -> Result<()> {
        use super::takeover::{Depth, check_cluster};
        let access = self.cluster_config.as_ref().map(Params::load).transpose()?;
        let depth = if self.connect {
            Depth::Connections
        } else {
            Depth::Settings
        };
        check_cluster(worker, url, &access.unwrap_or_default(), depth)
    }

    #[cfg(not(feature = "kafka"))]
    fn check_takeover(&self, _: &str, _: &Params) -> Result<()> {
        Err(crate::kafka::not_built())
    }

    #[cfg(feature = "kafka")]
    fn clients(&self, params: &Params) -> Result<Setup> {
        // Clients are checked for a worker's file, for a connector under `--worker`, and for a
        // connector that is built in. Other files have no client settings that are known here.
        let (worker, connector) = match (self.shared.given(), params.get("connector.class")) {
            ((_, Some(worker)), _) => (load_settings(worker)?, params.clone()),
            (_, None) if params.get(SERVERS).is_some() => (params.clone(), Params::new()),
            (_, Some(class)) if catalog::worker().connector(class.trim()).is_ok() => {
                (Params::new(), params.clone())
            }
            _ => Default::default(),
        };
        Setup::new(&catalog::worker(), &worker, &connector)
    }

    #[cfg(not(feature = "kafka"))]
    fn clients(&self, params: &Params) -> Result<Setup> {
        if params.get(SERVERS).is_some() {
            tracing::warn!(
                "this kconv has no Kafka client, so it checks no client's settings and no broker"
            );
        }
        Ok(Setup)
    }
}

/// Stands for the worker's own in a build that has no clients.
#[cfg(not(feature = "kafka"))]
struct Setup;

#[cfg(not(feature = "kafka"))]
impl Setup {
    fn defaults_unlike_java(&self) -> &[String] {
        &[]
    }

    fn connect(&self) -> Vec<Result<String>> {
        Vec::new()
    }
}

/// Another connector's settings, or a part of some, are checked as far as converters read them.
fn check(params: &Params) -> Result<Params> {
    let worker = catalog::worker();
    match params.get("connector.class").map(str::trim) {
        Some(class) if worker.connector(class).is_err() => {
            tracing::info!(
                "the connector {} is not built in, so only the settings below are checked",
                Quoted(class)
            );
            catalog::plugins().check(params)
        }
        None if params.get(SERVERS).is_none() => catalog::plugins().check(params),
        _ => worker.check(params),
    }
}

pub(super) fn lines_of(params: &Params) -> String {
    let line = |(name, value)| format!("{}={}\n", Printable(name), Printable(value));
    params.iter().map(line).collect()
}

/// Says what was reached, and gives the failures.
fn try_brokers(clients: &Setup) -> impl Iterator<Item = Error> {
    let say = |reached| report::say(format_args!("ok: {reached}"));
    let outcomes = clients.connect().into_iter();
    outcomes.filter_map(move |it| it.map(say).err())
}

/// The body of `PUT /connectors/NAME/config` needs no name, since its path has that.
fn named(params: Params, file: &Path) -> Params {
    let is_json = file.extension().is_some_and(|it| it == "json");
    let is_built_in = |class: &str| crate::catalog::worker().connector(class.trim()).is_ok();
    if !is_json
        || params.get("name").is_some()
        || !params.get("connector.class").is_some_and(is_built_in)
    {
        return params;
    }
    tracing::info!("it has no `name`, so it suits only `PUT /connectors/NAME/config`");
    params.with("name", "NAME")
}

fn try_registries(params: &Params) -> Result<()> {
    // `TopicCopy` writes with the converters under `target.`.
    let (plugins, target) = (catalog::plugins(), params.under("target."));
    let converters = [("", params), ("target's ", &target)].into_iter();
    let converters = converters.flat_map(|it| [Side::Key, Side::Value].map(|side| (it, side)));
    let sides: Vec<_> = converters
        .filter(|((_, params), side)| sides::has_registry(*side, params, &plugins))
        .collect();
    if sides.is_empty() {
        tracing::info!("neither converter has a registry to try");
    }
    let try_side = |((whose, own), side): ((&str, &Params), Side)| {
        // Only a converter that names no registry takes the connector's unprefixed settings.
        let mut inherited = params.clone();
        inherited
            .retain(|name| !name.contains(".converter") && own.get(sides::REGISTRY_URL).is_none());
        let params = &own.over(&inherited);
        let converter = format!("the {whose}{side} converter");
        if plugins.vendor(side, params).is_some() {
            return try_registry(Schemas::new(side, params)?.registry(), &converter);
        }
        let client = sides::registry_client(side, params)?;
        let registry = kconv::registry::connect(&client)?;
        let folder = client
            .get(sides::REGISTRY_URL)
            .and_then(|url| url.trim().strip_prefix("file:"));
        if let Some(folder) = folder.filter(|folder| !Path::new(folder).exists()) {
            tracing::info!(
                "there is no folder {} yet; the first schema makes it",
                Quoted(folder)
            );
        }
        try_registry(&*registry, &converter)
    };
    Error::all(sides.into_iter().map(try_side).filter_map(Result::err))
}

fn try_registry(registry: &dyn Registry, converter: &str) -> Result<()> {
    pollster::block_on(registry.check_connection()).map_err(|error| error.context(converter))?;
    report::say(format_args!(
        "ok: {converter} reaches {}",
        registry.description()
    ));
    Ok(())
}
