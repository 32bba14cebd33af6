//! The classes that a worker knows.

use std::sync::Arc;

use kconv::text::{Quoted, closest};
use kconv::{Error, Params, Plugins, Result, Setting, Settings};

use crate::ConnectorPlugin;
use crate::config::WorkerConfig;
use crate::config::access::Trust;
use crate::config::settings;
use crate::definition::Definition;

/// The connectors, converters and transforms that settings can name; with the feature `kafka`, it
/// runs them. See the [crate's example](crate).
///
/// As in Java, a connector is named in full, by its simple name, or by that without `Connector`.
#[derive(Clone, Debug)]
pub struct Worker {
    connectors: Vec<ConnectorPlugin>,
    pub(crate) plugins: Plugins,
}

impl Worker {
    /// A worker with `FileStreamSource`, `FileStreamSink` and `TopicCopy`, and with the converters
    /// and transforms of the features that `kconv` is built with.
    pub fn new() -> Self {
        Self {
            connectors: vec![
                kconv_file::source(),
                kconv_file::sink(),
                kconv_topic_copy::plugin(),
            ],
            plugins: Plugins::new(),
        }
    }

    /// Adds a connector, in place of any with the same class name.
    #[must_use]
    pub fn with_connector(mut self, plugin: ConnectorPlugin) -> Self {
        self.connectors
            .retain(|known| known.class() != plugin.class());
        self.connectors.push(plugin);
        self
    }

    /// Sets the converters, transforms and predicates.
    #[must_use]
    pub fn with_plugins(self, plugins: Plugins) -> Self {
        Self { plugins, ..self }
    }

    /// Every connector.
    pub fn connectors(&self) -> impl Iterator<Item = &ConnectorPlugin> {
        self.connectors.iter()
    }

    /// The connector that a name stands for.
    ///
    /// # Errors
    ///
    /// A configuration error if there is none, or a short name fits several.
    pub fn connector(&self, name: &str) -> Result<&ConnectorPlugin> {
        if let Some(plugin) = self.connectors().find(|plugin| plugin.class() == name) {
            return Ok(plugin);
        }
        let mut named = self
            .connectors()
            .filter(|plugin| plugin.short_names().contains(&name));
        match (named.next(), named.next()) {
            (Some(plugin), None) => Ok(plugin),
            (Some(one), Some(other)) => {
                let (name, one, other) = (Quoted(name), one.class(), other.class());
                Err(Error::config(format!("{name} may be `{one}` or `{other}`"))
                    .with_help("name the class in full"))
            }
            (None, _) => Err(
                Error::config(format!("there is no connector {}", Quoted(name)))
                    .with_help(self.advice_on_missing(name)),
            ),
        }
    }

    /// Checks a connector's settings, or a worker's if they name no `connector.class`. Gives those
    /// that are in effect, with secrets hidden. Nothing is sent anywhere.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem; see [`Error::problems`].
    pub fn check(&self, params: &Params) -> Result<Params> {
        let (own, pipeline) = match params.get(settings::CLASS.name()) {
            Some(_) => (
                Definition::new(self, &Arc::default(), params, Trust::Operator)
                    .map(|it| in_effect(&it.settings, &Definition::table(&it.plugin))),
                self.plugins.check(params),
            ),
            None => (
                check_worker(params),
                self.plugins.check(&Params::new().over_worker(params)),
            ),
        };
        Error::both(own, pipeline).map(|(own, pipeline)| pipeline.over(&own))
    }

    fn advice_on_missing(&self, name: &str) -> String {
        let names = self
            .connectors()
            .flat_map(|it| it.short_names().into_iter().chain([it.class()]));
        match closest(name, names) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => {
                let known: Vec<_> = self.connectors().map(|it| it.short_names()[1]).collect();
                format!(
                    "a Java class cannot be loaded; this worker has {}",
                    known.join(", ")
                )
            }
        }
    }
}

impl Default for Worker {
    fn default() -> Self {
        Self::new()
    }
}

fn check_worker(params: &Params) -> Result<Params> {
    let config = WorkerConfig::new(params)?;
    #[cfg(feature = "kafka")]
    crate::run::check(&config)?;
    Ok(in_effect(&config.settings, &settings::of_worker()))
}

fn in_effect(settings: &Settings, table: &[Setting]) -> Params {
    let given = table.iter().filter(|setting| settings.is_set(setting));
    given
        .map(|setting| (settings.full_name(setting), settings.shown(setting)))
        .collect()
}
