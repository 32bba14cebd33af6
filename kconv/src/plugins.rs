//! From class names to converters, transforms and predicates.

use std::sync::Arc;

use converter_core::text::{Quoted, closest};
use converter_core::{
    Converter, Error, Limits, Loss, Params, Plugin, Providers, Result, Role, Setting, Settings,
    Side,
};

use crate::{Format, settings, unprefixed, vendor_framing};

/// The classes that settings can name: those of the enabled features, and your own.
///
/// As in Java, a class is named in full, by its simple name or, for a converter, without its
/// suffix: `org.apache.kafka.connect.storage.StringConverter`, `StringConverter` or `String`.
///
/// ```
/// use kconv::{Plugins, Role};
///
/// let plugins = Plugins::new();
/// let string = plugins.find(Role::Converter, "String")?;
/// assert_eq!(string.class(), "org.apache.kafka.connect.storage.StringConverter");
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plugins {
    plugins: Vec<Plugin>,
    providers: Option<Providers>,
}

/// A plugin that some settings chose, with the settings that it is to be built from.
pub(crate) struct Chosen<'a> {
    pub(crate) plugin: &'a Plugin,
    pub(crate) params: Params,
}

impl Plugins {
    /// The plugins of the enabled features.
    pub fn new() -> Self {
        let features = [
            converter_core::Plugin::basic_converters,
            #[cfg(feature = "json")]
            converter_json::plugins,
            #[cfg(feature = "json-schema-base")]
            converter_confluent_json::plugins,
            #[cfg(feature = "avro-base")]
            converter_avro::plugins,
            #[cfg(feature = "protobuf-base")]
            converter_protobuf::plugins,
            #[cfg(feature = "transforms")]
            converter_transforms::plugins,
            #[cfg(feature = "registry-base")]
            converter_registry::plugins,
        ];
        Self {
            plugins: features.iter().flat_map(|plugins| plugins()).collect(),
            providers: None,
        }
    }

    /// Adds a plugin, in place of any with the same class name.
    #[must_use]
    pub fn with(mut self, plugin: Plugin) -> Self {
        self.plugins.retain(|known| known.class() != plugin.class());
        self.plugins.push(plugin);
        self
    }

    /// Expands placeholders with these providers alone, whatever the settings declare.
    #[must_use]
    pub fn with_providers(self, providers: Providers) -> Self {
        Self {
            providers: Some(providers),
            ..self
        }
    }

    /// Every plugin.
    pub fn iter(&self) -> impl Iterator<Item = &Plugin> {
        self.plugins.iter()
    }

    /// The plugin that a name stands for in a role.
    ///
    /// # Errors
    ///
    /// A configuration error if there is none, or a short name fits several.
    pub fn find(&self, role: Role, name: &str) -> Result<&Plugin> {
        let candidates = || self.iter().filter(|plugin| plugin.plays(role));
        // A full class name wins, even if it is also another plugin's short name.
        if let Some(plugin) = candidates().find(|plugin| plugin.class() == name) {
            return Ok(plugin);
        }
        // `AvroConverter` means Confluent's, although Apicurio's has that simple name too.
        let mut named = candidates()
            .filter(|plugin| plugin.class() != vendor_framing::APICURIO_AVRO)
            .filter(|plugin| short_names(plugin.class()).contains(&name));
        match (named.next(), named.next()) {
            (Some(plugin), None) => Ok(plugin),
            (Some(one), Some(other)) => Err(Error::config(format!(
                "{} may be `{}` or `{}`",
                Quoted(name),
                one.class(),
                other.class()
            ))
            .with_help("name the class in full")),
            (None, _) => Err(
                Error::config(format!("there is no {role} {}", Quoted(name)))
                    .with_help(self.advice_on_missing(role, name)),
            ),
        }
    }

    /// The converter that a connector's settings give to one side.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem in that converter's settings.
    pub fn converter(&self, side: Side, params: &Params) -> Result<Arc<dyn Converter>> {
        self.choose_converter(side, params)?
            .build_converter(side, params)
    }

    /// One side's converter and its own settings, with placeholders expanded and what it inherits.
    ///
    /// # Errors
    ///
    /// A configuration error if the class is unknown, or a placeholder cannot be read.
    pub fn converter_params(&self, side: Side, params: &Params) -> Result<(&Plugin, Params)> {
        self.choose_converter(side, params)
            .map(|chosen| (chosen.plugin, chosen.params))
    }

    /// The [`Format`] that a connector's settings give to one side, if it is one of those.
    pub fn format(&self, side: Side, params: &Params) -> Option<Format> {
        let chosen = self.choose_converter(side, params).ok()?;
        Format::of(chosen.plugin.class(), &chosen.params)
    }

    /// The vendor, if a connector's settings give one side a converter of Apicurio's or Glue's.
    /// Those have no [`Format`].
    #[cfg(feature = "registry-base")]
    #[doc(hidden)]
    pub fn vendor(&self, side: Side, params: &Params) -> Option<converter_registry::Vendor> {
        converter_registry::Vendor::of_class(
            self.choose_converter(side, params).ok()?.plugin.class(),
        )
    }

    /// Checks the connector's settings that `table` declares, with their placeholders expanded.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem.
    pub fn read_settings(&self, params: &Params, table: &[Setting]) -> Result<Settings> {
        Settings::read_among_others(&self.expand(params, params, table)?, table)
    }

    /// The settings that a pipeline reads from a connector's, beside those of its plugins.
    pub fn pipeline_settings() -> Vec<Setting> {
        [
            settings::COMPONENTS,
            settings::ERRORS,
            &[Loss::SETTING],
            Limits::SETTINGS,
        ]
        .concat()
    }

    pub(crate) fn choose_converter(&self, side: Side, params: &Params) -> Result<Chosen<'_>> {
        self.choose_by(Role::Converter, settings::converter_of(side), params)
    }

    pub(crate) fn choose_header_converter(&self, params: &Params) -> Result<Chosen<'_>> {
        self.choose_by(Role::HeaderConverter, &settings::HEADER_CONVERTER, params)
    }

    /// The transform or predicate under `prefix`, and what [`settings::LINK`] says about it.
    pub(crate) fn choose_link(
        &self,
        role: Role,
        prefix: &str,
        connector: &Params,
    ) -> Result<(Chosen<'_>, Settings)> {
        let mut own = connector.under(prefix);
        let link = self.expand(connector, &own, settings::LINK)?;
        let link = Settings::read_among_others(&link, settings::LINK)?;
        // `type`, `predicate` and `negate` are the chain's, and the plugin would warn of them.
        own.retain(|name| !settings::LINK.iter().any(|setting| setting.matches(name)));
        Ok((
            self.choose(role, &link, &settings::TYPE, &own, connector)?,
            link,
        ))
    }

    fn choose_by(&self, role: Role, class: &Setting, connector: &Params) -> Result<Chosen<'_>> {
        let own = connector.under(&format!("{}.", class.name()));
        self.choose(
            role,
            &self.read_settings(connector, &[*class])?,
            class,
            &own,
            connector,
        )
    }

    fn choose(
        &self,
        role: Role,
        settings: &Settings,
        class: &Setting,
        own: &Params,
        connector: &Params,
    ) -> Result<Chosen<'_>> {
        // A class that is given as empty counts as not given.
        let name = settings
            .get(class)
            .or(class.default_value())
            .unwrap_or_default();
        let plugin = self.find(role, name).map_err(|error| {
            settings
                .invalid(class, error.message())
                .with_help(error.help().unwrap_or_default())
        })?;
        let params = unprefixed::inherit(plugin, own, connector);
        let params = self.expand(connector, &params, plugin.settings())?;
        Ok(Chosen { plugin, params })
    }

    fn expand(&self, connector: &Params, params: &Params, table: &[Setting]) -> Result<Params> {
        match &self.providers {
            Some(providers) => providers.expand(params, table),
            // Providers are declared at the connector's top level, outside any plugin's prefix.
            None => Providers::new(connector).expand(params, table),
        }
    }

    fn advice_on_missing(&self, role: Role, name: &str) -> String {
        let names_it = |class| class == name || short_names(class).contains(&name);
        if let Some(plugin) = self.iter().find(|plugin| names_it(plugin.class())) {
            return format!("`{}` has another role", plugin.class());
        }
        if let Some(advice) = vendor_framing::advice_on_missing(name) {
            return advice;
        }
        let format = Format::ALL.iter().find(|format| names_it(format.class()));
        let lacks_transforms = !cfg!(feature = "transforms") && role == Role::Transform;
        let feature = format.and_then(|format| format.feature());
        if let Some(feature) = feature.or(lacks_transforms.then_some("transforms")) {
            return format!("build `kconv` with the feature `{feature}`");
        }
        let classes = || {
            self.iter()
                .filter(|plugin| plugin.plays(role))
                .map(Plugin::class)
        };
        let [simple, _] = short_names(name);
        let by_simple_name = || {
            let meant = closest(simple, classes().flat_map(short_names))?;
            classes().find(|class| short_names(class).contains(&meant))
        };
        match closest(name, classes()).or_else(by_simple_name) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "a Java class cannot be loaded; one written in Rust can be added to `Plugins`"
                .into(),
        }
    }
}

impl Chosen<'_> {
    /// `connector` has the settings that the plugin was chosen from.
    pub(crate) fn build_converter(
        &self,
        side: Side,
        connector: &Params,
    ) -> Result<Arc<dyn Converter>> {
        unprefixed::warn_of_unused(self.plugin, &self.params, connector);
        self.plugin.build_converter(side, &self.params)
    }
}

impl Default for Plugins {
    fn default() -> Self {
        Self::new()
    }
}

/// The simple name, and the same without a converter's suffix.
pub(crate) fn short_names(class: &str) -> [&str; 2] {
    // A converter that was given as a value has its Rust path for a class.
    let simple = class.rsplit(['.', ':']).next().unwrap_or(class);
    let pruned = simple
        .strip_suffix("HeaderConverter")
        .or(simple.strip_suffix("Converter"));
    [simple, pruned.unwrap_or(simple)]
}
