//! The classes that a worker knows.

use kconv::text::{Quoted, closest};
use kconv::{Error, Plugins, Result};

use crate::ConnectorPlugin;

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
