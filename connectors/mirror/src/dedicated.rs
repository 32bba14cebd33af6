//! The `mm2.properties` of a dedicated MirrorMaker.

use std::collections::BTreeSet;
use std::fmt;

use kconv::text::Quoted;
use kconv::{ByteArrayConverter, Error, Params, Plugins, Providers, Result, Setting, Settings};
use kconv_kafka::settings::{self as client_settings, Client, connection};

use crate::config::Cluster;
use crate::config::settings::{
    self, EMIT_HEARTBEATS, ENABLED, IDENTITY_POLICY, POLICY, SOURCE_ALIAS, TARGET_ALIAS, TOPICS,
};

const CLUSTERS: Setting = Setting::list(
    "clusters",
    "The aliases of the clusters, with commas between, such as `A, B`.",
)
.required();
const SERVERS: Setting = Setting::list(
    "bootstrap.servers",
    "Some of that cluster's brokers, as HOST:PORT.",
)
.required();
/// What a flow's worker takes of the settings that stand bare, or under `A->B.`.
const WORKER: Setting = Setting::text("config.storage.*", "").also_named(&[
    "config.providers*",
    "exactly.once.source.support",
    "header.converter*",
    "key.converter*",
    "listeners*",
    "offset.flush.*",
    "offset.storage.*",
    "rest.*",
    "status.storage.*",
    "task.shutdown.*",
    "value.converter*",
]);
/// A transform for the copies would also get the heartbeats and checkpoints, and spoil them.
const TRANSFORMS: Setting = Setting::text("transforms*", "").also_named(&["predicates*"]);
/// What the worker reads of any source, and Java's switch for a REST API that is not needed here.
const OTHERS: Setting = Setting::text("tasks.max", "").also_named(&[
    "dedicated.mode.enable.internal.rest",
    "errors.deadletterqueue.*",
    "exactly.once.support",
    "offsets.storage.*",
    "topic.creation.*",
    "transaction.boundary*",
]);

/// The settings of Java's clients, apart from those of a connection and those that a worker has too.
const CLIENTS: Setting = Setting::text("acks", "").also_named(&[
    "allow.auto.*",
    "auto.*",
    "batch.*",
    "buffer.*",
    "client.*",
    "compression.*",
    "connections.*",
    "default.api.*",
    "delivery.*",
    "enable.*",
    "fetch.max.bytes",
    "fetch.min.bytes",
    "interceptor.*",
    "isolation.level",
    "linger.ms",
    "max.*",
    "metadata.*",
    "partition*",
    "receive.*",
    "reconnect.*",
    "request.*",
    "retries",
    "retry.*",
    "send.*",
    "socket.*",
    "transaction.timeout.ms",
]);

/// One direction between two clusters of an `mm2.properties`: a distributed
/// worker on the target, and its three connectors. It is printed as `A->B`.
///
/// The worker has the group and the topics that Java's MirrorMaker gives it, so
/// either takes over the other's offsets.
///
/// ```
/// let file = "
///     clusters = A, B
///     A.bootstrap.servers = a.example:9092
///     B.bootstrap.servers = b.example:9092
///     A->B.enabled = true
///     B->A.emit.heartbeats.enabled = false
/// ";
/// let flows = kconv_mirror::Flow::read_all(&kconv::Params::parse(file, "mm2.properties")?)?;
/// assert_eq!(flows.len(), 1);
/// assert_eq!(flows[0].to_string(), "A->B");
/// assert_eq!(flows[0].worker.get("group.id"), Some("A-mm2"));
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Flow {
    /// The source cluster's alias.
    pub source: String,
    /// The target cluster's alias.
    pub target: String,
    /// The worker's settings. They have `listeners` only if `A->B.listeners` is set.
    pub worker: Params,
    /// The settings of the source, the checkpoint and the heartbeat connector.
    pub connectors: Vec<Params>,
}

/// A file, and those of its settings that hold for all flows.
struct File<'a> {
    params: &'a Params,
    providers: Providers,
    aliases: Vec<String>,
    /// Those under no cluster's and no flow's prefix.
    bare: Params,
}

/// The settings of one flow, before they are dealt to its worker and connectors.
struct Pair<'a> {
    source: &'a str,
    target: &'a str,
    /// Those under `A->B.`.
    own: Params,
    /// Those over the bare ones, with their placeholders expanded.
    settings: Settings,
}

impl Flow {
    /// Whether these settings are an `mm2.properties`, and not a worker's or a connector's.
    pub fn is_file_of_flows(params: &Params) -> bool {
        params.get("connector.class").is_none()
            && (params.iter()).any(|(name, _)| name == CLUSTERS.name() || name.contains("->"))
    }

    /// The flows that are enabled, and those that only write heartbeats. It warns of unknown
    /// settings. Those of the workers and connectors are for a worker to check.
    ///
    /// # Errors
    ///
    /// A configuration error with the problems of the clusters and the flows.
    pub fn read_all(params: &Params) -> Result<Vec<Self>> {
        let file = File::new(params)?;
        let mut problems = file.check_names();
        problems.extend((file.aliases.iter()).filter_map(|it| file.check_cluster(it).err()));
        let mut pairs = Vec::new();
        for (source, target) in file.directions() {
            match file.pair(source, target) {
                Ok(pair) => pairs.push(pair),
                Err(error) => problems.push(error),
            }
        }
        problems.extend(
            pairs
                .iter()
                .filter_map(|it| it.check_no_cycle(&pairs).err()),
        );
        Error::all(problems)?;

        for remark in file.aliases.iter().flat_map(|alias| file.misplaced(alias)) {
            tracing::warn!("{remark}");
        }
        if !pairs.iter().any(Pair::is_enabled) {
            let (source, target) = (&file.aliases[0], &file.aliases[1]);
            tracing::warn!("no flow copies anything; set `{source}->{target}.enabled=true`");
        }
        pairs.retain(|it| it.is_enabled() || EMIT_HEARTBEATS.interval(&it.settings).is_some());
        let flows = Vec::from_iter(pairs.iter().map(|pair| file.flow(pair)));
        check_apart(&flows).map(|()| flows)
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}->{}", self.source, self.target)
    }
}

impl<'a> File<'a> {
    fn new(params: &'a Params) -> Result<Self> {
        let providers = Providers::new(params);
        let expanded = providers.expand(params, &[CLUSTERS])?;
        let settings = Settings::read_among_others(&expanded, &[CLUSTERS])?;
        let mut aliases = Vec::from_iter(settings.list(&CLUSTERS).into_iter().map(str::to_owned));
        let mut seen = BTreeSet::new();
        aliases.retain(|alias| !alias.is_empty() && seen.insert(alias.clone()));
        if aliases.len() < 2 {
            let error = settings.invalid(&CLUSTERS, "it must name at least two clusters");
            return Err(error.with_help(CLUSTERS.doc()));
        }
        let prefixes = Vec::from_iter(aliases.iter().map(|alias| format!("{alias}.")));
        let mut bare = params.clone();
        bare.retain(|name| {
            let has_prefix = name.contains("->") || prefixes.iter().any(|it| name.starts_with(it));
            // Java's `listeners` is for the requests among its own processes.
            !has_prefix && !matches!(name, "clusters" | "listeners")
        });
        Ok(Self {
            params,
            providers,
            aliases,
            bare,
        })
    }

    fn directions(&self) -> impl Iterator<Item = (&str, &str)> {
        let aliases = || self.aliases.iter().map(String::as_str);
        let all = aliases().flat_map(move |source| aliases().map(move |target| (source, target)));
        all.filter(|(source, target)| source != target)
    }

    fn check_names(&self) -> Vec<Error> {
        let prefixes = Vec::from_iter(self.directions().map(|(from, to)| format!("{from}->{to}.")));
        let names = self.params.iter().map(|(name, _)| name);
        let strays = names.filter(|name| !prefixes.iter().any(|it| name.starts_with(it)));
        let help = format!(
            "a flow's settings start like {}, with two of `clusters` and no spaces",
            Quoted(&prefixes[0])
        );
        let strays = strays.filter(|name| {
            // In `A -> B.enabled`, the name ends at the first space.
            let value = self.params.get(name).unwrap_or_default();
            name.contains("->") || value.starts_with("->")
        });
        strays
            .map(|name| (self.params.invalid(name, "it names no flow")).with_help(&help))
            .collect()
    }

    /// Under the names that the user wrote, which the connectors' own checks would not know.
    fn check_cluster(&self, alias: &str) -> Result<()> {
        let all = [Setting::text("*", "")];
        let own = self.providers.expand(&self.cluster(alias), &all)?;
        Settings::read_among_others(&own, &[SERVERS])?;
        Error::all(Client::ALL.into_iter().filter_map(|client| {
            let params = own.under(&format!("{}.", client.name()));
            client_settings::check(&params.over(&connection(&own)), client).err()
        }))
    }

    /// The connectors' and the clients' settings under `A.`, which as in Java reach no connector:
    /// with only `A.topics`, every topic is copied.
    fn misplaced(&self, alias: &str) -> Vec<Error> {
        let (own, table) = (self.params.under(&format!("{alias}.")), settings::of_all());
        let shared = connection(&own);
        let names = own.iter().map(|(name, _)| name);
        let names = names.filter(|name| !has_role(name) && shared.get(name).is_none());
        let misplaced = names.filter_map(|name| {
            let place = match table.iter().any(|it| it.matches(name)) {
                true => "bare, or for one flow",
                false if CLIENTS.matches(name) => {
                    "after the alias and `producer.`, `consumer.` or `admin.`"
                }
                false => return None,
            };
            let remark = format!("it has no effect under a cluster's alias; write it {place}");
            Some(own.invalid(name, remark))
        });
        misplaced.collect()
    }

    /// All under `A.`, over the bare settings that say how to connect.
    fn cluster(&self, alias: &str) -> Params {
        let own = self.params.under(&format!("{alias}."));
        own.over(&connection(&self.bare))
    }

    fn pair<'b>(&self, source: &'b str, target: &'b str) -> Result<Pair<'b>> {
        // Under a new map, so that what is added to them is not named as if it had the prefix.
        let own = Params::new().over(&self.params.under(&format!("{source}->{target}.")));
        let defaults = Params::new()
            .with(ENABLED.name(), "false")
            .with(SOURCE_ALIAS.name(), source);
        let all = own.over(&self.for_connectors(&self.bare)).over(&defaults);
        let mut table = [settings::of_all(), Plugins::pipeline_settings()].concat();
        let all = self.providers.expand(&all, &table)?;
        table.extend([WORKER, TRANSFORMS, OTHERS]);
        Ok(Pair {
            source,
            target,
            own,
            settings: Settings::read(&all, &table)?,
        })
    }

    /// Without those for the worker, and without a connection's, which they get under a prefix.
    fn for_connectors(&self, params: &Params) -> Params {
        let (mut kept, shared) = (params.clone(), connection(&self.bare));
        kept.retain(|name| !WORKER.matches(name) && shared.get(name).is_none());
        kept
    }

    fn flow(&self, pair: &Pair<'_>) -> Flow {
        let aliases = Params::new()
            .with(SOURCE_ALIAS.name(), pair.source)
            .with(TARGET_ALIAS.name(), pair.target)
            .with(ENABLED.name(), "false");
        let common = (self.for_connectors(&pair.own))
            .over(&self.clients(pair.source, Cluster::Source))
            .over(&self.clients(pair.target, Cluster::Target))
            .over(&self.for_connectors(&self.bare))
            .over(&aliases);
        let mut untransformed = common.clone();
        untransformed.retain(|name| !TRANSFORMS.matches(name));
        // As in Java, a flow that is not enabled still has its heartbeats.
        let heartbeats = untransformed.clone().with(ENABLED.name(), "true");
        let connectors = [
            ("MirrorSourceConnector", common),
            ("MirrorCheckpointConnector", untransformed),
            ("MirrorHeartbeatConnector", heartbeats),
        ];
        let connectors = connectors.map(|(name, params)| {
            let class = format!("org.apache.kafka.connect.mirror.{name}");
            params.with("name", name).with("connector.class", class)
        });
        Flow {
            source: pair.source.to_owned(),
            target: pair.target.to_owned(),
            worker: self.worker(pair),
            connectors: connectors.into(),
        }
    }

    /// `A.ssl.x` becomes `source.cluster.ssl.x`, and `A.consumer.x` becomes `source.consumer.x`.
    fn clients(&self, alias: &str, cluster: Cluster) -> Params {
        let (own, side) = (self.cluster(alias), cluster.name());
        let shared = connection(&own);
        let renamed = own
            .iter()
            .filter_map(|(name, value)| match shared.get(name) {
                Some(_) => Some((format!("{side}.cluster.{name}"), value)),
                None => has_role(name).then(|| (format!("{side}.{name}"), value)),
            });
        renamed.collect()
    }

    fn worker(&self, pair: &Pair<'_>) -> Params {
        let mut defaults = Params::new().with("group.id", format!("{}-mm2", pair.source));
        for (store, topic) in [
            ("config", "configs"),
            ("offset", "offsets"),
            ("status", "status"),
        ] {
            let topic = format!("mm2-{topic}.{}.internal", pair.source);
            defaults.insert(format!("{store}.storage.topic"), topic);
        }
        for part in ["key", "value", "header"] {
            defaults.insert(format!("{part}.converter"), ByteArrayConverter::CLASS);
        }
        let [own, bare] = [&pair.own, &self.bare].map(|params| {
            let mut params = params.clone();
            params.retain(|name| WORKER.matches(name));
            params
        });
        let mut target = self.cluster(pair.target);
        // Two flows to one cluster cannot listen on one port.
        target.retain(|name| name != "listeners");
        // As in Java, a bare setting of the worker wins over the target's.
        own.over(&bare).over(&target).over(&defaults)
    }
}

impl Pair<'_> {
    fn is_enabled(&self) -> bool {
        self.settings.boolean(&ENABLED)
    }

    /// Whether two lists of patterns overlap cannot be told, unless they share a pattern.
    fn check_no_cycle(&self, pairs: &[Self]) -> Result<()> {
        let keeps_names =
            |it: &Self| it.is_enabled() && it.settings.choice(&POLICY) == IDENTITY_POLICY;
        let is_way_back = |it: &&Self| (it.source, it.target) == (self.target, self.source);
        let Some(back) = pairs.iter().find(is_way_back) else {
            return Ok(());
        };
        let [topics, excluded] = [TOPICS, settings::EXCLUDED_TOPICS]
            .map(|setting| [self, back].map(|it| it.settings.list(&setting)));
        let is_shared = topics[0].iter().any(|it| topics[1].contains(it));
        if !(keeps_names(self) && keeps_names(back) && is_shared && excluded[0] == excluded[1]) {
            return Ok(());
        }
        let problem = "the same topics are copied in both directions under their own names, \
                       so each record would go round for ever";
        Err((self.settings.invalid(&POLICY, problem))
            .with_help("give each direction its own `topics`, or use the default policy"))
    }
}

/// Whether it is for one kind of client, as `consumer.fetch.max.bytes` is.
fn has_role(name: &str) -> bool {
    (Client::ALL.iter()).any(|client| name.split('.').next() == Some(client.name()))
}

/// Two workers on one cluster with one group or topic would replace each other's connectors.
fn check_apart(flows: &[Flow]) -> Result<()> {
    let names = [
        "group.id",
        "config.storage.topic",
        "offset.storage.topic",
        "status.storage.topic",
    ];
    let mut seen = BTreeSet::new();
    let all = flows.iter().flat_map(|flow| names.map(|name| (flow, name)));
    let shared =
        all.filter(|(flow, name)| !seen.insert((&flow.target, *name, flow.worker.get(name))));
    Error::all(shared.map(|(flow, name)| {
        let problem = format!("several flows to {} would share it", Quoted(&flow.target));
        (flow.worker.invalid(name, problem)).with_help("leave it unset")
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connectors_or_a_clients_setting_under_a_clusters_alias_gets_a_warning() -> Result<()> {
        let text = "clusters=A,B\nA.topics=x\nA.consumer.check.crcs=true\nA.group.id=g\ntopics=y\n\
                    A.compression.type=zstd\nA.metadata.broker.list=a:1";
        let params = Params::parse(text, "mm2.properties")?;
        let remarks = File::new(&params)?.misplaced("A");
        let names = BTreeSet::from_iter(remarks.iter().filter_map(Error::setting));
        assert_eq!(names, ["A.compression.type", "A.topics"].into());
        Ok(())
    }
}
