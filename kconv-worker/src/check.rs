//! Checking settings without running anything.

use std::sync::Arc;

use kconv::{Error, Params, Result, Setting, Settings};

use crate::config::access::Trust;
use crate::config::definition::Definition;
use crate::config::{Worker, WorkerConfig, settings};

impl Worker {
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
                self.plugins.check(
                    &Params::new()
                        .over_worker(&params.over(&kconv::internal::registry_logins(params))),
                ),
            ),
        };
        Error::both(own, pipeline).map(|(own, pipeline)| pipeline.over(&own))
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
