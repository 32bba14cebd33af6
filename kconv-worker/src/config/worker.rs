//! A worker's own settings.

use std::time::Duration;

use kconv::{Params, Providers, Result, Setting, Settings};

use crate::config::settings::{self, duration};

/// What connectors inherit. Its placeholders are expanded at once, since a connector may be
/// allowed fewer providers than the worker.
const INHERITED: Setting = Setting::text("key.converter*", "").also_named(&[
    "value.converter*",
    "header.converter*",
    "schema.registry.*",
    "basic.auth.*",
    "bearer.auth.*",
    "producer.*",
    "consumer.*",
    "admin.*",
    "security.*",
    "ssl.*",
    "sasl.*",
]);

/// Stands where a distributed worker has its `group.id` in a transactional id.
const STANDALONE_GROUP: &str = "connect-standalone";

/// A worker's settings, checked.
#[derive(Debug, Default)]
pub(crate) struct WorkerConfig {
    /// Holds all of the worker's file, also what [`settings::of_worker`] does not declare.
    pub(crate) settings: Settings,
    /// The connectors that a dedicated worker was started with.
    pub(crate) own_connectors: Vec<Params>,
}

impl WorkerConfig {
    /// Stands for the brokers of a worker that names none, and is never connected to.
    pub(crate) const UNSET_BROKERS: &str = "unset.invalid";

    pub(crate) fn new(params: &Params) -> Result<Self> {
        let table = [settings::of_worker(), vec![INHERITED]].concat();
        let mut params = Providers::new(params).expand(params, &table)?;
        shorten_policy(&mut params);
        let settings = Settings::read_among_others(&params, &settings::of_worker())?;
        if settings.get(&settings::PLUGIN_PATH).is_some() {
            let remark = "has no effect: Java's plugins cannot be loaded";
            settings.warn(&settings::PLUGIN_PATH, remark);
        }
        // They are often security headers, whose absence nobody would notice.
        if settings.get(&settings::rest::RESPONSE_HEADERS).is_some() {
            let remark = "has no effect: have a proxy add these headers";
            settings.warn(&settings::rest::RESPONSE_HEADERS, remark);
        }
        Ok(Self {
            settings,
            own_connectors: Vec::new(),
        })
    }

    pub(crate) fn params(&self) -> &Params {
        self.settings.params()
    }

    pub(crate) fn is_distributed(&self) -> bool {
        self.settings.get(&settings::GROUP_ID).is_some()
    }

    /// False where a connector is checked without its worker's settings.
    pub(crate) fn is_known(&self) -> bool {
        let brokers = self.settings.get(&settings::BOOTSTRAP_SERVERS);
        brokers.is_some_and(|it| it != Self::UNSET_BROKERS)
    }

    pub(crate) fn is_exactly_once(&self) -> bool {
        self.settings.choice(&settings::EXACTLY_ONCE_SUPPORT) == "enabled"
    }

    /// Also while it is `preparing`, since other workers may be `enabled` by then.
    pub(crate) fn fences_tasks(&self) -> bool {
        matches!(
            self.settings.choice(&settings::EXACTLY_ONCE_SUPPORT),
            "preparing" | "enabled"
        )
    }

    /// Java's, so that a task ends the transaction that Java's has left open.
    pub(crate) fn transactional_id(&self, connector: &str, task: u32) -> String {
        let group = self.settings.get(&settings::GROUP_ID);
        format!("{}-{connector}-{task}", group.unwrap_or(STANDALONE_GROUP))
    }

    pub(crate) fn flush_interval(&self) -> Duration {
        duration(&self.settings, &settings::FLUSH_INTERVAL)
    }

    pub(crate) fn flush_timeout(&self) -> Duration {
        duration(&self.settings, &settings::FLUSH_TIMEOUT)
    }

    pub(crate) fn shutdown_timeout(&self) -> Duration {
        duration(&self.settings, &settings::SHUTDOWN_TIMEOUT)
    }

    /// Whether a connector may override this setting of a client.
    pub(crate) fn allows_override(&self, name: &str) -> bool {
        match self.settings.choice(&settings::OVERRIDE_POLICY) {
            "All" => true,
            "Principal" => {
                matches!(
                    name,
                    "security.protocol" | "sasl.mechanism" | "sasl.jaas.config"
                )
            }
            "Allowlist" => self
                .settings
                .list(&settings::OVERRIDE_ALLOWLIST)
                .contains(&name),
            _ => false,
        }
    }
}

/// Java also takes a policy's class name.
fn shorten_policy(params: &mut Params) {
    let name = settings::OVERRIDE_POLICY.name();
    let class = params
        .get(name)
        .and_then(|class| class.trim().rsplit('.').next());
    if let Some(short) = class.and_then(|it| it.strip_suffix("ConnectorClientConfigOverridePolicy"))
    {
        params.insert(name, short.to_owned());
    }
}
