//! What the connectors' settings say.

mod filter;
mod plan;
mod policy;
mod schedule;
pub(crate) mod settings;

use kconv::{Error, Result, Settings};

pub(crate) use self::filter::{Filter, Patterns};
pub(crate) use self::plan::Share;
pub(crate) use self::policy::{HEARTBEATS_TOPIC, HeldBack, Policy};
pub(crate) use self::schedule::Schedule;
use self::settings::{ENABLED, EXCLUDED_TOPICS, SYNCS_LOCATION, TOPICS};

/// One of a flow's two clusters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cluster {
    Source,
    Target,
}

/// What the three connectors have in common.
#[derive(Clone)]
pub(crate) struct Config {
    pub(crate) settings: Settings,
    pub(crate) policy: Policy,
}

impl Cluster {
    /// The first part of its settings' names.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::Target => "target",
        }
    }
}

impl Config {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            policy: Policy::new(settings)?,
            settings: settings.clone(),
        })
    }

    /// With the filter of topics.
    pub(crate) fn with_topics(settings: &Settings) -> Result<(Self, Filter)> {
        let topics = Filter::new(settings, &TOPICS, &EXCLUDED_TOPICS);
        Error::both(Self::new(settings), topics)
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.settings.boolean(&ENABLED)
    }

    /// The cluster that has the topic of offset syncs, and that topic's name.
    pub(crate) fn offset_syncs(&self) -> (Cluster, String) {
        let policy = &self.policy;
        match self.settings.choice(&SYNCS_LOCATION) {
            "target" => (Cluster::Target, policy.offset_syncs_topic(&policy.source)),
            _ => (Cluster::Source, policy.offset_syncs_topic(&policy.target)),
        }
    }

    /// Logs the failure of work that the flow can do without for a time.
    pub(crate) fn warn(&self, outcome: Result<()>) {
        for problem in outcome.err().iter().flat_map(Error::problems) {
            tracing::warn!("{}: {problem}", self.policy);
        }
    }
}
