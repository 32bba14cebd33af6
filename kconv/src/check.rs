//! Checking a whole configuration without running it.

#[cfg(feature = "debezium")]
mod emitter;

use converter_core::internal::text::closest;
use converter_core::{Error, Limits, Params, Result, Role, Setting, Settings, Side};

use crate::plugins::Chosen;
use crate::{Encoder, Plugins, settings};

impl Plugins {
    /// The settings that a pipeline reads from a connector's, beside those of its plugins.
    #[doc(hidden)]
    pub fn pipeline_settings() -> Vec<Setting> {
        [settings::COMPONENTS, settings::ERRORS, Limits::SETTINGS].concat()
    }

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
        warn_of_near_misses(params);
        let problems = [Encoder::with_plugins(params, self).err()].into_iter();
        #[cfg(feature = "debezium")]
        let emitter = emitter::check(params, self);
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
        let mut chosen = vec![
            self.choose_converter(Side::Key, params)?,
            self.choose_converter(Side::Value, params)?,
            self.choose_header_converter(params)?,
        ];
        for (role, aliases) in
            [(Role::Transform, settings::TRANSFORMS), (Role::Predicate, settings::PREDICATES)]
        {
            for alias in connector.list(&aliases) {
                let (plugin, link) =
                    self.choose_link(role, &format!("{}.{alias}.", aliases.name()), params)?;
                show(&link, settings::LINK, &mut in_effect);
                chosen.push(plugin);
            }
        }
        for Chosen { plugin, params } in chosen {
            let own = Settings::read_among_others(&params, plugin.settings())?;
            show(&own, plugin.settings(), &mut in_effect);
        }
        let mut sorted: Vec<_> = in_effect.iter().collect();
        sorted.sort_unstable();
        Ok(sorted.into_iter().collect())
    }
}

/// Adds the settings that were given, and the classes of the converters in any case.
fn show(settings: &Settings, table: &[Setting], shown: &mut Params) {
    for setting in table {
        if setting.name().ends_with('*') {
            let members = settings.params().iter().filter(|(name, _)| setting.matches(name));
            shown.extend(
                members.map(|(name, value)| {
                    (settings.params().full_name(name), setting.redact(value))
                }),
            );
        } else if settings.is_set(setting) || setting.name().ends_with(".converter") {
            shown.insert(settings.full_name(setting), settings.shown(setting));
        }
    }
}

/// Other components' settings pass, unless one is so close to one of ours that it must be a slip.
fn warn_of_near_misses(params: &Params) {
    let table = Plugins::pipeline_settings();
    let names = || table.iter().map(Setting::name).filter(|name| !name.ends_with(".format"));
    for (name, _) in params.iter().filter(|(name, _)| !table.iter().any(|own| own.matches(name))) {
        // Also a slip in a prefix, as in `value.convertor.schemas.enable`.
        let ends = name.match_indices('.').map(|(end, _)| end).take(2).chain([name.len()]);
        let meant = ends.into_iter().find_map(|end| {
            let (start, rest) = name.split_at(end);
            let meant = closest(start, names()).filter(|meant| *meant != start)?;
            Some(format!("{meant}{rest}"))
        });
        if let Some(meant) = meant {
            let warning: Error =
                params.invalid(name, format!("it has no effect; did you mean `{meant}`?"));
            tracing::warn!("{warning}");
        }
    }
}
