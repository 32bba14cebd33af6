//! Driving the messages of an input through a command, on every core and in order.

mod arrivals;
mod ledger;
mod turnstile;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use kconv::{Error, ErrorPolicy, Message, Params, Result};

use self::arrivals::Arrival;
use self::ledger::{Ledger, Work};
use self::turnstile::Turnstile;
use crate::framing::Framing;
use crate::input::{InputArgs, Reader};
use crate::output::{Frames, Output, Pipe};
use crate::report::Failure;

/// More threads than this only wait for their turn to read, and hold memory.
const MOST_THREADS: usize = 16;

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
    fn process(&mut self, message: &Message<'_>, out: &mut Frames) -> Result<()>;

    /// Appends whatever is held back. Called when the input pauses, and when the run ends.
    fn flush(&mut self, _out: &mut Frames) -> Result<()> {
        Ok(())
    }
}

/// Blocks until all earlier messages are written, or fails if the run has stopped.
pub(crate) type Turn = Arc<dyn Fn() -> Result<()> + Send + Sync>;

/// A run that is ready to start.
pub(crate) struct Run {
    reader: Reader,
    crew: Crew,
}

/// What the threads of a run work with.
struct Crew {
    framing: Framing,
    policy: ErrorPolicy,
    ledger: Ledger,
}

/// The arrivals, each with its position.
type Queue = Mutex<dyn Iterator<Item = (u64, Arrival)> + Send>;

type Outcome = std::result::Result<(), Failure>;

impl OutputArgs {
    pub(crate) fn open(&self, input: &InputArgs, is_dry_run: bool) -> Result<Outputs> {
        let inputs = || {
            input
                .files
                .iter()
                .map(PathBuf::as_path)
                .chain(input.files.is_empty().then_some(Path::new("-")))
        };
        if let (Some(one), Some(other)) = (&self.output, &self.dead_letters)
            && std::path::absolute(one).ok() == std::path::absolute(other).ok()
        {
            return Err(Error::config("--output and --dead-letters name the same file"));
        }
        let results = match &self.output {
            _ if is_dry_run => Output::nowhere(),
            Some(path) => Output::file(path, inputs())?,
            None => Output::stdout(),
        };
        let dead_letters = self.dead_letters.as_deref().filter(|_| !is_dry_run);
        let dead_letters = dead_letters.map(|path| Output::file(path, inputs())).transpose()?;
        Ok(Outputs { results, dead_letters, is_dry_run })
    }
}

/// The open outputs of a run.
pub(crate) struct Outputs {
    pub(crate) results: Output,
    dead_letters: Option<Output>,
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
        let policies =
            sides.iter().map(|params| ErrorPolicy::new(params)).collect::<Result<Vec<_>>>()?;
        let policy = policies.into_iter().reduce(|all, next| all.or(&next)).unwrap_or_default();
        if outputs.results.is_terminal() && !matches!(framing, Framing::Lines | Framing::Messages) {
            return Err(Error::config("this output is binary, and would go to the terminal")
                .with_help("write to a file with -o, or use --output-format messages"));
        }
        Ok(Self { reader, crew: Crew { framing, policy, ledger: Ledger::new(outputs) } })
    }

    /// Runs one step, which sees every message in order.
    pub(crate) fn sequential(self, step: impl Step) -> Outcome {
        self.crew.run(arrivals::with_pauses(self.reader)?, std::iter::once(|_| step))
    }

    /// Runs a step on each core. Each gets the [`Turn`] to take before it registers a schema.
    /// None may hold anything back, since a pause of the input goes unnoticed.
    pub(crate) fn parallel<S: Step>(self, make_step: impl Fn(Turn) -> S) -> Outcome {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.on_cores(cores, make_step)
    }

    fn on_cores<S: Step>(self, cores: usize, make_step: impl Fn(Turn) -> S) -> Outcome {
        let makers = std::iter::repeat_n(&make_step, cores.min(MOST_THREADS));
        self.crew.run(arrivals::on_demand(self.reader), makers)
    }
}

impl Crew {
    /// Threads are left behind when a run stops, since one may be waiting for input that never comes.
    fn run<S: Step>(
        self,
        arrivals: impl Iterator<Item = Arrival> + Send + 'static,
        makers: impl Iterator<Item = impl FnOnce(Turn) -> S>,
    ) -> Outcome {
        let turnstile = Arc::new(Turnstile::new(self.ledger));
        let queue: Arc<Queue> = Arc::new(Mutex::new((0..).zip(arrivals)));
        let (outcomes, outcome) = crossbeam_channel::unbounded();
        for make_step in makers {
            let position = Arc::new(AtomicU64::new(0));
            let (waiting, at) = (Arc::clone(&turnstile), Arc::clone(&position));
            let turn = move || {
                let turn = waiting.enter(at.load(Ordering::Relaxed));
                turn.map(drop).ok_or_else(|| Error::io("the run has stopped"))
            };
            let mut worker = Worker {
                step: make_step(Arc::new(turn)),
                work: Work::new(self.framing, self.policy.clone()),
                position,
            };
            let (queue, turnstile, outcomes) =
                (Arc::clone(&queue), Arc::clone(&turnstile), outcomes.clone());
            spawn(move || outcomes.send(worker.work_through(&*queue, &turnstile)))?;
        }
        drop(outcomes);
        outcome
            .iter()
            .flatten()
            .next()
            .unwrap_or_else(|| Err(Error::io("a thread has died").into()))
    }
}

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<()> {
    std::thread::Builder::new().stack_size(crate::STACK_SIZE).spawn(work)?;
    Ok(())
}

struct Worker<S> {
    step: S,
    work: Work,
    /// The position of the arrival at hand.
    position: Arc<AtomicU64>,
}

impl<S: Step> Worker<S> {
    /// Gives the run's outcome if this thread is the one that ends it.
    fn work_through(&mut self, queue: &Queue, turnstile: &Turnstile<Ledger>) -> Option<Outcome> {
        let _stop_on_panic = turnstile.closing_on_panic();
        loop {
            let (position, arrival) = queue.lock().ok()?.next()?;
            self.position.store(position, Ordering::Relaxed);
            let is_chunk = matches!(arrival, Arrival::Chunk(_));
            let mut end = match arrival {
                Arrival::Chunk(chunk) => self.work.process(&chunk, &mut self.step).err().map(Err),
                Arrival::Pause => None,
                Arrival::End(end) => Some(end.map_err(Failure::from)),
            };
            if (end.is_some() || !is_chunk)
                && let Err(error) = self.work.flush(&mut self.step)
            {
                end = Some(end.unwrap_or(Ok(())).and(Err(error.into())));
            }

            let mut turn = turnstile.enter(position)?;
            match turn.value()?.record(&mut self.work) {
                Ok(Pipe::Open) => {}
                Ok(Pipe::Closed) => end = Some(Ok(())),
                Err(error) => end = Some(Err(error.into())),
            }
            match end {
                Some(end) => return Some(turn.close()?.finish(end)),
                None => turn.pass_on(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use kconv::Limits;

    use super::*;
    use crate::input::Contents;

    struct Idle;

    impl Step for Idle {
        fn process(&mut self, _: &Message<'_>, _: &mut Frames) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn each_of_up_to_16_cores_gets_a_thread() -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let input =
            InputArgs { files: vec![file.path().into()], input_format: None, topic: String::new() };
        for (cores, threads) in [(15, 15), (16, 16), (17, 16)] {
            let reader = Reader::open(&input, Contents::json(&Limits::default()))?;
            let outputs = OutputArgs { output: None, dead_letters: None }.open(&input, false)?;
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
