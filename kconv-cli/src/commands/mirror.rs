//! `kconv mirror`, and `kconv check` of its file.

use std::path::PathBuf;

use kconv::Result;
#[cfg(feature = "kafka")]
use {
    crate::{catalog, output, report},
    kconv::text::{Printable, Quoted},
    kconv::{Error, Params},
    kconv_mirror::Flow,
    kconv_worker::internal::{Dedicated, Setup},
};

const EXAMPLES: &str = "\
Examples:
  kconv mirror mm2.properties
  kconv mirror mm2.properties --clusters B";

/// Runs MirrorMaker 2, from the file that Java's takes, until SIGTERM, SIGHUP or Ctrl-C
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Mirror {
    /// The clusters and the flows between them, as in Java's mm2.properties
    file: PathBuf,
    /// Runs only the flows into these clusters
    #[arg(long, value_name = "ALIAS", num_args = 1.., value_delimiter = ',')]
    clusters: Vec<String>,
}

impl Mirror {
    #[cfg(feature = "kafka")]
    pub(crate) fn run(self) -> Result<()> {
        report::keep_a_log();
        let mut flows = Flow::read_all(&Params::load(&self.file)?)?;
        let is_target = |alias: &&String| flows.iter().any(|flow| flow.target == **alias);
        if let Some(alias) = self.clusters.iter().find(|alias| !is_target(alias)) {
            let problem = format!("no flow has the target {}", Quoted(alias));
            return Err(Error::config(problem).context("--clusters"));
        }
        flows.retain(|flow| self.clusters.is_empty() || self.clusters.contains(&flow.target));
        let workers = workers_of(&flows)?;
        for flow in &flows {
            tracing::info!("the flow {} starts", Printable(&flow.to_string()));
        }
        Dedicated::run_all(workers)
    }

    #[cfg(not(feature = "kafka"))]
    pub(crate) fn run(self) -> Result<()> {
        Err(crate::kafka::not_built())
    }
}

/// Fails with the problems of all flows, since they share most settings.
#[cfg(feature = "kafka")]
fn workers_of(flows: &[Flow]) -> Result<Vec<Dedicated>> {
    if flows.is_empty() {
        return Err(Error::config("no flow is enabled, and none has heartbeats"));
    }
    let worker = |flow: &Flow| Dedicated::new(catalog::worker(), &flow.worker, &flow.connectors);
    let workers = Vec::from_iter(flows.iter().map(worker));
    Error::all(workers.iter().filter_map(|it| it.as_ref().err().cloned()))?;
    workers.into_iter().collect()
}

/// Prints what each flow's worker and connectors are given. Each setup can try its flow's clusters.
#[cfg(feature = "kafka")]
pub(super) fn check(params: &Params) -> Result<Vec<Setup>> {
    let (flows, catalog) = (Flow::read_all(params)?, catalog::worker());
    workers_of(&flows)?;
    let (mut text, mut setups) = (String::new(), Vec::new());
    for flow in &flows {
        let is_enabled = |it: &&Params| {
            (it.get("enabled")).is_none_or(|it| !it.trim().eq_ignore_ascii_case("false"))
        };
        let connectors = Vec::from_iter(flow.connectors.iter().filter(is_enabled));
        // The first reaches all the clusters that the others do.
        if let Some(first) = connectors.first() {
            setups.push(Setup::new(&catalog, &flow.worker, first)?);
        }
        for part in [&flow.worker].into_iter().chain(connectors) {
            let name = part.get("name").unwrap_or("the worker");
            text += &format!("# {}: {}\n", Printable(&flow.to_string()), Printable(name));
            let mut in_effect = catalog.check(part)?;
            // The records pass none.
            in_effect.retain(|name| !name.contains(".converter"));
            text += &super::check::lines_of(&in_effect);
        }
    }
    output::print(&text).map(|()| setups)
}
