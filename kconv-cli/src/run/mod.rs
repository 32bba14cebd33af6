//! Driving the messages of an input through a command, on every core and in order.

mod events;
mod ordered;
mod results;
mod thread;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use kconv::framing::{FrameWriter, Framing};
use kconv::{Error, ErrorPolicy, Message, Params, Result};

use self::events::Event;
use self::ordered::OrderedLock;
use self::results::{Pending, Results};
use self::thread::Thread;
use crate::input::Reader;
use crate::output::{DeadLetters, Output};
use crate::report::Failure;

/// More threads than this only wait for their turn to read, and hold memory.
const MOST_THREADS: usize = 16;
/// The input that the threads convert side by side. A chunk beyond a thread's share is converted alone.
const SHARED_INPUT_BYTES: usize = 16 << 20;

/// Where the results go.
#[derive(Debug, clap::Args)]
pub(crate) struct OutputArgs {
    /// The file to write, which is replaced only if the run succeeds [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Keeps the messages that fail in this file, with Connect's error headers; see errors.tolerance
    #[arg(long, value_name = "FILE")]
    pub(crate) dead_letters: Option<PathBuf>,
}

/// What a command does with each message.
pub(crate) trait Step: Send + 'static {
    /// Appends what `message` becomes to `out`; after an error, nothing.
    fn process(&mut self, message: &Message<'_>, out: &mut FrameWriter) -> Result<()>;

    /// Appends whatever is held back. Called when the input pauses, and when the run ends.
    fn flush(&mut self, _out: &mut FrameWriter) -> Result<()> {
        Ok(())
    }
}

/// Blocks until all earlier messages are written, or fails if the run has stopped.
pub(crate) type Turn = Arc<dyn Fn() -> Result<()> + Send + Sync>;

/// A run that is ready to start.
pub(crate) struct Run {
    reader: Reader,
    shared: Shared,
}

/// What the threads of a run work with.
struct Shared {
    framing: Framing,
    policy: ErrorPolicy,
    results: Results,
}

/// The events, each with its position.
type Queue = Mutex<dyn Iterator<Item = (u64, Event)> + Send>;

type Outcome = std::result::Result<(), Failure>;

impl OutputArgs {
    pub(crate) fn open(&self, is_dry_run: bool) -> Result<Outputs> {
        let results = match &self.output {
            _ if is_dry_run => Output::nowhere(),
            Some(path) => Output::file(path)?,
            None => Output::stdout(),
        };
        let dead_letters = self.dead_letters.as_deref().filter(|_| !is_dry_run);
        let dead_letters = dead_letters.map(DeadLetters::open).transpose()?;
        let output = self.output.clone().unwrap_or("-".into());
        let paths = [output]
            .into_iter()
            .chain(self.dead_letters.clone())
            .collect();
        Ok(Outputs {
            results,
            dead_letters,
            paths,
            is_dry_run,
        })
    }
}

/// The open outputs of a run.
pub(crate) struct Outputs {
    pub(crate) results: Output,
    pub(crate) dead_letters: Option<DeadLetters>,
    paths: Vec<PathBuf>,
    is_dry_run: bool,
}

impl Run {
    /// `sides` are the settings of the run. What one says about errors holds for all.
    pub(crate) fn new(
        reader: Reader,
        outputs: Outputs,
        framing: Framing,
        sides: &[&Params],
    ) -> Result<Self> {
        for path in &outputs.paths {
            crate::overlap::check_settings(path, sides)?;
        }
        let policies = sides
            .iter()
            .map(|params| ErrorPolicy::new(params))
            .collect::<Result<Vec<_>>>()?;
        let policy = policies
            .into_iter()
            .reduce(|all, next| all.or(&next))
            .unwrap_or_default();
        if outputs.results.is_terminal() && !framing.is_text() {
            return Err(
                Error::config("this output is binary, and would go to the terminal")
                    .with_help("write to a file with -o, or use --output-format messages"),
            );
        }
        Ok(Self {
            reader,
            shared: Shared {
                framing,
                results: Results::new(outputs, policy.clone()),
                policy,
            },
        })
    }

    /// Runs one step, which sees every message in order.
    pub(crate) fn sequential(self, step: impl Step) -> Outcome {
        self.shared
            .run(events::with_pauses(self.reader)?, std::iter::once(|_| step))
    }

    /// Runs a step on each core. Each gets the [`Turn`] to take before it registers a schema.
    /// None may hold anything back, since a pause of the input goes unnoticed.
    pub(crate) fn parallel<S: Step>(self, make_step: impl Fn(Turn) -> S) -> Outcome {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.on_cores(cores.min(crate::memory::most_threads()), make_step)
    }

    fn on_cores<S: Step>(self, cores: usize, make_step: impl Fn(Turn) -> S) -> Outcome {
        let makers = std::iter::repeat_n(&make_step, cores.min(MOST_THREADS));
        self.shared.run(events::on_demand(self.reader), makers)
    }
}

impl Shared {
    /// Threads are not joined when a run stops, since one may be waiting for input that never
    /// comes.
    fn run<S: Step>(
        self,
        events: impl Iterator<Item = Event> + Send + 'static,
        makers: impl ExactSizeIterator<Item = impl FnOnce(Turn) -> S>,
    ) -> Outcome {
        let results = Arc::new(OrderedLock::new(self.results));
        let queue: Arc<Queue> = Arc::new(Mutex::new((0..).zip(events)));
        let (outcomes, outcome) = crossbeam_channel::unbounded();
        let share = SHARED_INPUT_BYTES / makers.len();
        for make_step in makers {
            let position = Arc::new(AtomicU64::new(0));
            let (waiting, at) = (Arc::clone(&results), Arc::clone(&position));
            let turn = move || {
                let turn = waiting.enter(at.load(Ordering::Relaxed));
                // The lock is released at once. No later position can enter until this one passes
                // it on.
                turn.map(drop)
                    .ok_or_else(|| Error::io("the run has stopped"))
            };
            let mut thread = Thread {
                step: make_step(Arc::new(turn)),
                pending: Pending::new(self.framing, self.policy.clone()),
                position,
                share,
            };
            let (queue, results, outcomes) =
                (Arc::clone(&queue), Arc::clone(&results), outcomes.clone());
            spawn(move || outcomes.send(thread.run(&*queue, &results)))?;
        }
        // The channel then closes if every thread ends without an outcome.
        drop(outcomes);
        outcome
            .iter()
            // Only the thread that ends the run gives an outcome. The others give `None`.
            .flatten()
            .next()
            .unwrap_or_else(|| Err(Error::io("a thread has died").into()))
    }
}

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<()> {
    std::thread::Builder::new()
        .stack_size(crate::STACK_SIZE)
        .spawn(work)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use kconv::Limits;
    use kconv::framing::ReadOptions;

    use super::*;
    use crate::input::InputArgs;

    struct Idle;

    impl Step for Idle {
        fn process(&mut self, _: &Message<'_>, _: &mut FrameWriter) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn each_of_up_to_16_cores_gets_a_thread() -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let input = InputArgs {
            files: vec![file.path().into()],
            input_format: None,
            topic: String::new(),
        };
        for (cores, threads) in [(15, 15), (16, 16), (17, 16)] {
            let reader = Reader::open(&input, ReadOptions::json_records(&Limits::default()))?;
            let outputs = OutputArgs {
                output: None,
                dead_letters: None,
            }
            .open(false)?;
            let made = Cell::new(0);
            let outcome = Run::new(reader, outputs, Framing::Lines, &[])?.on_cores(cores, |_| {
                made.set(made.get() + 1);
                Idle
            });
            assert!(outcome.is_ok());
            assert_eq!(made.get(), threads);
        }
        Ok(())
    }
}
