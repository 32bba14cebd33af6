//! A connector's settings, checked.

use std::sync::Arc;

use kconv::{Decoder, Encoder, Error, Loss, Params, Plugins, Providers, Result, Setting, Settings};

use crate::config::Worker;
use crate::config::WorkerConfig;
use crate::config::access::{Access, Trust};
use crate::config::exactly_once;
use crate::config::settings::{
    self, CLASS, DEAD_LETTER_TOPIC, MAX_TASKS, NAME, TOPICS, TOPICS_REGEX,
};
use crate::config::topics::{self, Creation};
use crate::{ConnectorContext, ConnectorPlugin, TopicSelection};
use kconv_connector::host::{Kind, about};
use kconv_connector::inherit_converters;

/// A connector's or a task's settings that have passed every check that needs no connection.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) plugin: ConnectorPlugin,
    /// Over the worker's converters, with placeholders expanded in what the worker and the plugin
    /// declare. Never store or show these.
    pub(crate) settings: Settings,
    /// With the providers that the connector may use.
    pub(crate) plugins: Plugins,
    pub(crate) providers: Providers,
    pub(crate) access: Access,
    pub(crate) worker: Arc<WorkerConfig>,
}

impl Definition {
    /// Fails with every problem, each with the name of its setting where it has one.
    pub(crate) fn new(
        catalog: &Worker,
        worker: &Arc<WorkerConfig>,
        given: &Params,
        trust: Trust,
    ) -> Result<Self> {
        let trust = trust.for_settings(given, worker);
        let (providers, access) = (trust.providers(given, worker), trust.access(worker));
        // Before anything is built, since building a converter or a client opens files.
        access.check_settings(given, &providers)?;
        #[cfg(feature = "kafka")]
        super::login_access::check(given, &providers, &access, worker)?;
        if trust == Trust::Remote {
            super::aws_access::check(given, &providers, worker)?;
        }
        Self::build(catalog, worker, given, providers.clone(), access).map_err(
            |error| match trust {
                Trust::Operator => error,
                Trust::Remote => without_expansions(error, given, &providers),
            },
        )
    }

    fn build(
        catalog: &Worker,
        worker: &Arc<WorkerConfig>,
        given: &Params,
        providers: Providers,
        access: Access,
    ) -> Result<Self> {
        let plugins = catalog.plugins.clone().with_providers(providers.clone());
        let class = plugins.read_settings(given, &[CLASS])?;
        let plugin = catalog
            .connector(class.text(&CLASS))
            .map_err(about(&class, &CLASS))?;
        let params = inherit_converters(given, worker.params());
        let converters = match plugin.kind() {
            Kind::Source => Encoder::with_plugins(&params, &plugins).err(),
            Kind::Sink => Decoder::with_plugins(&params, &plugins).err(),
        };
        let definition = plugins
            .read_settings(&params, &Self::table(plugin))
            .and_then(|settings| {
                let (plugin, worker) = (plugin.clone(), Arc::clone(worker));
                let definition = Self {
                    plugin,
                    settings,
                    plugins,
                    providers,
                    access,
                    worker,
                };
                definition.check().map(|()| definition)
            });
        Error::all(
            definition
                .as_ref()
                .err()
                .cloned()
                .into_iter()
                .chain(converters),
        )?;
        definition
    }

    /// What the worker and the plugin declare; a pipeline's settings come on top.
    pub(crate) fn table(plugin: &ConnectorPlugin) -> Vec<Setting> {
        [&settings::of_connector(plugin.kind()), plugin.settings()].concat()
    }

    pub(crate) fn name(&self) -> &str {
        self.settings.text(&NAME)
    }

    pub(crate) fn params(&self) -> &Params {
        self.settings.params()
    }

    pub(crate) fn allowed_loss(&self) -> Result<Loss> {
        Ok(self
            .plugins
            .read_settings(self.params(), &[Loss::SETTING])?
            .allowed_loss())
    }

    pub(crate) fn max_tasks(&self) -> usize {
        self.settings.size(&MAX_TASKS)
    }

    fn check(&self) -> Result<()> {
        let checks = [
            self.check_name(),
            self.check_topics(),
            self.check_connector(),
            #[cfg(feature = "kafka")]
            crate::config::clients::check(self),
        ];
        Error::all(checks.into_iter().filter_map(Result::err))
    }

    fn check_connector(&self) -> Result<()> {
        let connector = self.plugin.build(&self.settings)?;
        let cx = ConnectorContext::new(self.name(), Arc::new(self.clone()));
        let checks = [connector.check(&cx), exactly_once::check(self, &connector)];
        Error::all(checks.into_iter().filter_map(Result::err))
    }

    fn check_name(&self) -> Result<()> {
        match self.name().contains(char::is_control) {
            true => Err(self.settings.invalid(&NAME, "it holds a control character")),
            false => Ok(()),
        }
    }

    fn check_topics(&self) -> Result<()> {
        let dead_letters = topics::named_by(&self.settings, &DEAD_LETTER_TOPIC)?;
        if self.plugin.kind() == Kind::Source {
            topics::named_by(&self.settings, &settings::OFFSETS_TOPIC)?;
            return Creation::new(&self.settings).map(drop);
        }
        let selection = TopicSelection::new(&self.settings)?;
        if dead_letters.map_or(Ok(false), |topic| selection.includes(topic))? {
            let problem = "the sink also reads this topic, so a bad record would go round for ever";
            return Err(self.settings.invalid(&DEAD_LETTER_TOPIC, problem));
        }
        let configs = self
            .worker
            .settings
            .get(&settings::distributed::CONFIGS.topic);
        if configs.map_or(Ok(false), |topic| selection.includes(topic))? {
            let named = if selection.names().is_some() {
                TOPICS
            } else {
                TOPICS_REGEX
            };
            let problem = "it takes in the workers' `config.storage.topic`, which holds every connector's secrets";
            return Err(self
                .settings
                .invalid(&named, problem)
                .with_help("leave that topic out"));
        }
        Ok(())
    }
}

/// Many problems quote the value, and what a placeholder stands for is a secret.
pub(crate) fn without_expansions(error: Error, given: &Params, providers: &Providers) -> Error {
    let problems = error
        .problems()
        .map(|it| without_expansion(it, given, providers));
    Error::all(problems).err().unwrap_or(error)
}

fn without_expansion(problem: Error, given: &Params, providers: &Providers) -> Error {
    let Some(name) = problem.setting() else {
        return problem;
    };
    let mut written = given.clone();
    written.retain(|own| own == name);
    match providers.expand(&written, &[Setting::text("*", "")]) {
        Ok(expanded) if expanded != written => given
            .invalid(name, "it is not valid once its placeholders are expanded")
            .with_help("`kconv check` on the worker's machine says why"),
        _ => problem,
    }
}
