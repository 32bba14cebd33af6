//! `kconv dead-letters replay`.

use kconv::Result;

use super::FilterArgs;
use crate::kafka::{ClientArgs, RangeArgs};

const EXAMPLES: &str = "\
Examples:
  What would be sent?
    kconv dead-letters replay -b localhost:9092 -t orders-dead --connector orders-sink --dry-run
  Try one, and then the rest:
    kconv dead-letters replay -b localhost:9092 -t orders-dead --connector orders-sink -c 1
    kconv dead-letters replay -b localhost:9092 -t orders-dead --connector orders-sink

Every consumer of the original topic gets each record again, after newer records of its key.";

/// Sends a sink's dead letters back to the topics and partitions that they came from
///
/// The error headers are taken off. No letter is sent twice, however often this is run. It exits
/// with 1 if some of the chosen letters cannot be sent.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("count", |count| count.help("Stops once this many letters are sent")))]
pub(crate) struct Replay {
    /// The dead-letter topic
    #[arg(short, long, value_name = "NAME")]
    topic: String,
    /// Sends nothing and creates nothing, but says what would be sent
    #[arg(long)]
    dry_run: bool,
    /// Gives the records the present time, in place of their own timestamps
    #[arg(long)]
    new_timestamps: bool,
    /// The topic that records which letters were sent, and the transactional id [default: kconv-replay.TOPIC]
    #[arg(long, value_name = "NAME")]
    progress_topic: Option<String>,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    client: ClientArgs,
    #[command(flatten)]
    range: RangeArgs,
}

impl Replay {
    #[cfg(feature = "kafka")]
    pub(super) fn run(self) -> Result<()> {
        let selection = self.range.select(std::slice::from_ref(&self.topic), None)?;
        let replay = kconv_kafka::Replay::new(selection)
            .with_filter(self.filter.filter())
            .with_limit(self.range.count.map(|count| count as u64))
            .with_progress_topic(self.progress_topic.clone())
            .with_new_timestamps(self.new_timestamps)
            .with_dry_run(self.dry_run);
        #[cfg(unix)]
        let replay = replay.with_stop_flag(stop_flag()?);
        let mut report = kconv_kafka::ReplayReport::default();
        let outcome = replay.run(&self.client.params()?, &mut report);
        if outcome.is_ok() || report.total_sent() > 0 {
            crate::output::print(&self.describe(&report))?;
        }
        let causes = report.causes.into_iter().map(|cause| {
            let count = super::letters(cause.count);
            let context = format!("cannot send {count}, of which the first is {}", cause.first);
            cause
                .error
                .with_kind(kconv::ErrorKind::Data)
                .context(context)
        });
        kconv::Error::all(outcome.err().into_iter().chain(causes))
    }

    #[cfg(feature = "kafka")]
    fn describe(&self, report: &kconv_kafka::ReplayReport) -> String {
        let sent = if self.dry_run {
            "would be sent"
        } else {
            "sent"
        };
        let line = |count, what: &str| format!("{} {what}\n", super::letters(count));
        let topics = report.sent.iter();
        let mut lines = Vec::from_iter(topics.map(|(it, &n)| line(n, &format!("{sent} to {it}"))));
        if lines.is_empty() {
            lines.push(line(0, sent));
        }
        for (count, what) in [
            (report.sent_before, "sent by an earlier run"),
            (report.not_chosen, "passed over by the filters"),
            (report.unsendable, "cannot be sent"),
        ] {
            lines.extend((count > 0).then(|| line(count, what)));
        }
        lines.concat()
    }

    #[cfg(not(feature = "kafka"))]
    pub(super) fn run(self) -> Result<()> {
        Err(crate::kafka::not_built())
    }
}

/// The first Ctrl-C or SIGTERM sets it, and the second ends the process.
#[cfg(all(unix, feature = "kafka"))]
fn stop_flag() -> Result<std::sync::Arc<std::sync::atomic::AtomicBool>> {
    use std::sync::Arc;

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::flag;

    let must_stop = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        // In this order, or the first signal would find the flag set.
        flag::register_conditional_default(signal, Arc::clone(&must_stop))?;
        flag::register(signal, Arc::clone(&must_stop))?;
    }
    Ok(must_stop)
}
