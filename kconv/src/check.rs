//! Checking a whole configuration without running it.

#[cfg(feature = "debezium")]
pub(crate) mod emitter;

use std::collections::BTreeSet;

use converter_core::text::closest;
use converter_core::{Error, Loss, Params, Result, Role, Setting, Settings, Side};

use crate::plugins::Chosen;
use crate::{Encoder, Plugins, settings};

impl Plugins {
    /// Checks a worker's or a connector's settings, and gives those of them that are in effect
    /// here, with secrets hidden. Nothing is sent to a registry.
    ///
    /// Settings that have no effect are reported as warnings.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem; see [`Error::problems`].
    ///
    /// ```
    /// use kconv::{Params, Plugins};
    ///
    /// let params = Params::new().with("key.converter", "Strnig").with("errors.tolerance", "some");
    /// let error = Plugins::new().check(&params.with("value.converter", "String")).unwrap_err();
    /// assert_eq!(error.problems().count(), 2);
    /// ```
    pub fn check(&self, params: &Params) -> Result<Params> {
        warn_of_misspelled_names(params);
        #[cfg(feature = "debezium")]
        let emitter = emitter::check(params, self);
        #[cfg(feature = "debezium")]
        let params = &emitter::without_refused_registries(params, emitter.as_ref().err());
        // Building an encoder checks every converter and transform, and contacts no registry.
        let problems = [Encoder::with_plugins(params, self).err()].into_iter();
        #[cfg(feature = "debezium")]
        let problems = problems.chain([emitter.as_ref().err().cloned()]);
        Error::all(problems.flatten())?;

        let connector = self.read_settings(params, &Self::pipeline_settings())?;
        let mut in_effect = Params::new();
        show(&connector, &Self::pipeline_settings(), &mut in_effect);
        #[cfg(feature = "debezium")]
        if let Some((given, table)) = emitter? {
            show(&given, &table, &mut in_effect);
        }
        for (settings, table) in self.components(params)? {
            show(&settings, table, &mut in_effect);
        }
        let mut sorted: Vec<_> = in_effect.iter().collect();
        sorted.sort_unstable();
        Ok(sorted.into_iter().collect())
    }

    /// The defaults that are in effect for a configuration and differ from Java's, a line each.
    ///
    /// # Errors
    ///
    /// A configuration error if the settings do not pass [`check`](Self::check).
    ///
    /// ```
    /// use kconv::{Params, Plugins};
    ///
    /// let params = Params::new().with("key.converter", "String").with("value.converter", "String");
    /// assert_eq!(Plugins::new().defaults_unlike_java(&params)?, ["allow.loss=none (Java: all)"]);
    /// assert!(Plugins::new().defaults_unlike_java(&params.with("allow.loss", "all"))?.is_empty());
    /// # Ok::<(), kconv::Error>(())
    /// ```
    pub fn defaults_unlike_java(&self, params: &Params) -> Result<Vec<String>> {
        let mut components = self.components(params)?;
        #[cfg(feature = "debezium")]
        let emitter = emitter::settings(params, self)?.filter(|_| emitter::is_configured(params));
        #[cfg(feature = "debezium")]
        components.extend(
            emitter
                .iter()
                .map(|(given, table)| (given.clone(), &table[..])),
        );
        // The set merges the lines that several components have in common.
        let mut lines = BTreeSet::new();
        for (settings, table) in components.drain(..) {
            lines.extend(
                table
                    .iter()
                    .filter_map(|setting| unlike_java(&settings, setting)),
            );
        }
        Ok(lines.into_iter().collect())
    }

    /// The settings of each converter, transform and predicate, beside their table.
    fn components(&self, params: &Params) -> Result<Vec<(Settings, &[Setting])>> {
        let mut components = Vec::new();
        let mut chosen = vec![
            self.choose_converter(Side::Key, params)?,
            self.choose_converter(Side::Value, params)?,
            self.choose_header_converter(params)?,
        ];
        let lists = self.read_settings(params, &[settings::TRANSFORMS, settings::PREDICATES])?;
        for (role, aliases) in [
            (Role::Transform, settings::TRANSFORMS),
            (Role::Predicate, settings::PREDICATES),
        ] {
            for alias in lists.list(&aliases) {
                let (plugin, link) =
                    self.choose_link(role, &format!("{}.{alias}.", aliases.name()), params)?;
                components.push((link, settings::LINK));
                chosen.push(plugin);
            }
        }
        for Chosen { plugin, params } in chosen {
            let table = plugin.settings();
            components.push((Settings::read_among_others(&params, table)?, table));
        }
        Ok(components)
    }
}

/// Says how a setting differs from Java, if its default is in effect and does.
fn unlike_java(settings: &Settings, setting: &Setting) -> Option<String> {
    let (name, here) = (settings.full_name(setting), settings.shown(setting));
    if *setting == Loss::SETTING {
        // An `allow.loss` that nobody set has no prefix, so that it gives one line for all
        // components.
        let name = if settings.is_set(setting) {
            &name
        } else {
            setting.name()
        };
        return (settings.allowed_loss() != Loss::ALL)
            .then(|| format!("{name}={here} (Java: all)"));
    }
    let (java, kind) = setting
        .java_default()
        .filter(|(java, _)| *java != here && !settings.is_set(setting))?;
    Some(match kind {
        Loss::NONE => format!("{name}={here} (Java: {java})"),
        _ => format!("{name}={here} (Java, and `allow.loss={kind}`: {java})"),
    })
}

/// Adds the settings that were given, and the classes of the converters in any case.
fn show(settings: &Settings, table: &[Setting], shown: &mut Params) {
    for setting in table {
        if setting.name().ends_with('*') {
            let members = settings
                .params()
                .iter()
                .filter(|(name, _)| setting.matches(name));
            shown.extend(members.map(|(name, value)| {
                // A member may also be declared by itself, as a secret.
                let secret = table.iter().find(|it| it.is_secret() && it.matches(name));
                let setting = secret.unwrap_or(setting);
                (
                    without_salt(settings.params().full_name(name)),
                    setting.redact(value),
                )
            }));
        } else if settings.is_set(setting) || setting.name().ends_with(".converter") {
            shown.insert(settings.full_name(setting), settings.shown(setting));
        }
    }
}

/// A mask's salt is a secret, and stands in the setting's name.
fn without_salt(name: String) -> String {
    const SALT: Setting = Setting::text("salt", "").secret();
    match name.split_once(".with.salt.") {
        Some((start, salt)) => format!("{start}.with.salt.{}", SALT.redact(salt)),
        None => name,
    }
}

/// Warns of settings whose names are so close to one of ours that they must be misspelled. Other
/// unknown settings belong to other components, and pass.
fn warn_of_misspelled_names(params: &Params) {
    let table = Plugins::pipeline_settings();
    let names = || {
        table
            .iter()
            .map(Setting::name)
            .filter(|name| !name.ends_with(".format"))
    };
    for (name, _) in params
        .iter()
        .filter(|(name, _)| !table.iter().any(|own| own.matches(name)))
    {
        // Also a slip in a prefix, as in `value.convertor.schemas.enable`.
        let ends = name
            .match_indices('.')
            .map(|(end, _)| end)
            .take(2)
            .chain([name.len()]);
        let splits = ends.map(|end| name.split_at(end));
        // What follows a prefix that is right is the plugin's to judge.
        let mut splits = splits.take_while(|(start, _)| names().all(|own| own != *start));
        let meant =
            splits.find_map(|(start, rest)| Some(format!("{}{rest}", closest(start, names())?)));
        if let Some(meant) = meant {
            let warning: Error =
                params.invalid(name, format!("it has no effect; did you mean `{meant}`?"));
            tracing::warn!("{warning}");
        }
    }
}
