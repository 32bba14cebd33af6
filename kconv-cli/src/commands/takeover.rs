//! `kconv check --from-cluster`.

use std::fmt::{self, Write as _};
use std::sync::mpsc::{Sender, channel};

use kconv::text::{Printable, Quoted};
use kconv::{Error, Params, Result};
use kconv_worker::internal::{RunningCluster, RunningConnector, Takeover};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::{Context, SubscriberExt};

use crate::{catalog, output};

/// How far each connector is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Settings,
    /// Its brokers and its own system are tried too.
    Connections,
}

/// Takes the warnings of one connector's check, which would not name the connector by themselves.
struct Warnings(Sender<String>);

/// Prints a verdict on each connector of the cluster at `url`, and fails if any would.
pub(super) fn check_cluster(
    worker: &Params,
    url: &str,
    access: &Params,
    depth: Depth,
) -> Result<()> {
    let takeover = Takeover::new(catalog::worker(), worker)?;
    let cluster = RunningCluster::read(url, access)?;
    if depth == Depth::Connections {
        takeover.check_brokers(&cluster)?;
    }
    let (version, count) = (Printable(&cluster.version), cluster.connectors.len());
    output::print(&format!(
        "# Connectors of Kafka Connect {version} at {}: {count}\n",
        cluster.url
    ))?;
    let mut failing = 0;
    for connector in &cluster.connectors {
        let (sender, warnings) = channel();
        let collector = tracing_subscriber::registry().with(Warnings(sender));
        let outcome = tracing::subscriber::with_default(collector, || {
            let setup = takeover.check(connector)?;
            let tried = (depth == Depth::Connections).then(|| setup.connect());
            Error::all(tried.into_iter().flatten().filter_map(Result::err))
        });
        failing += usize::from(outcome.is_err());
        output::print(&verdict(connector, &outcome, warnings.try_iter()))?;
    }
    match failing {
        0 => Ok(()),
        _ => Err(Error::config(format!(
            "{failing} of {count} connectors would fail here"
        ))),
    }
}

fn verdict(
    connector: &RunningConnector,
    outcome: &Result<()>,
    warnings: impl Iterator<Item = String>,
) -> String {
    let problems = outcome.as_ref().err().into_iter().flat_map(Error::problems);
    let mut remarks = Vec::from_iter(problems.map(|it| format!("error: {it}")));
    for warning in warnings.map(|it| format!("warning: {it}")) {
        // Several parts of a check read the same settings.
        if !remarks.contains(&warning) {
            remarks.push(warning);
        }
    }
    let (name, state) = (Quoted(&connector.name), Printable(&connector.state));
    let result = if outcome.is_ok() {
        "would run"
    } else {
        "would fail"
    };
    let lines = remarks.iter().flat_map(|it| it.lines());
    let details = String::from_iter(lines.map(|it| format!("  {}\n", Printable(it))));
    format!("{name} ({state}): {result}\n{details}")
}

impl<S: Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if *event.metadata().level() > Level::WARN {
            return;
        }
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                // Writing to a `String` cannot fail.
                let _ = write!(text, "{value:?}");
            }
        });
        // The receiver outlives the check.
        let _ = self.0.send(text);
    }
}
