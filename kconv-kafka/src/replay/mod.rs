//! Sending a sink's dead letters back to where they came from, each once.

mod limits;
mod progress;
mod report;
mod sender;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kconv::dead_letters::{Filter, Letter};
use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Message, Params, Result, check_topic_name};
use tokio::runtime::Runtime;

use self::limits::Limits;
use self::progress::{Place, Progress};
pub use self::report::{ReplayReport, UnsendableLetters};
use self::sender::{Outcome, Outgoing, Sender};
use crate::{Admin, End, Selection, Start, TopicReader, blocking, settings};

/// The most letters in a transaction.
const BATCH_SIZE: usize = 1000;
const RUN_AGAIN: &str = "run it again; that sends no letter twice";

/// Sends the letters of a dead-letter topic back to the topics and partitions that they came from,
/// without the error headers. It is for a program that has no runtime.
///
/// Each transaction also writes to a progress topic which letters it holds. So no run sends a letter
/// that another has sent, whatever their filters, and also if one is killed. Of two runs at once, the
/// later ends the earlier. A run reads no letter that is written after it has begun.
///
/// ```no_run
/// use kconv::Params;
/// use kconv_kafka::{Replay, ReplayReport, Selection};
///
/// let params = Params::new().with("bootstrap.servers", "localhost:9092");
/// let mut report = ReplayReport::default();
/// Replay::new(Selection::new(["orders-dead"])).run(&params, &mut report)?;
/// println!("{} sent, and {} cannot be", report.total_sent(), report.unsendable);
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Replay {
    letters: Selection,
    filter: Filter,
    most: Option<u64>,
    progress_topic: Option<String>,
    has_new_timestamps: bool,
    is_dry_run: bool,
    must_stop: Arc<AtomicBool>,
}

/// A replay that is under way.
struct Run<'a> {
    replay: &'a Replay,
    topic: &'a str,
    progress_topic: &'a str,
    reading: Params,
    writing: Params,
    runtime: Runtime,
    admin: Admin,
    limits: Limits,
    /// The number of partitions of each topic in the cluster.
    topics: BTreeMap<String, i32>,
    progress: Progress,
    /// `None` in a dry run.
    sender: Option<Sender>,
    report: &'a mut ReplayReport,
}

impl Replay {
    /// A replay of these letters, which must be of one topic. The selection's [`End`] is ignored.
    pub fn new(letters: Selection) -> Self {
        Self {
            letters: letters.with_end(End::Initial),
            filter: Filter::default(),
            most: None,
            progress_topic: None,
            has_new_timestamps: false,
            is_dry_run: false,
            must_stop: Arc::default(),
        }
    }

    /// Sends only the letters that match. The others are left for later runs.
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Ends once this many letters are sent.
    pub fn with_limit(self, most: Option<u64>) -> Self {
        Self { most, ..self }
    }

    /// Names the progress topic, whose name is also the transactional id. By default it is
    /// `kconv-replay.TOPIC`. It is created if it is missing.
    pub fn with_progress_topic(self, progress_topic: Option<String>) -> Self {
        Self {
            progress_topic,
            ..self
        }
    }

    /// Sets whether records get the present time in place of their own timestamps.
    pub fn with_new_timestamps(self, has_new_timestamps: bool) -> Self {
        Self {
            has_new_timestamps,
            ..self
        }
    }

    /// Sets whether it only counts. It then writes nothing, and ends no other run.
    pub fn with_dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }

    /// Has it fail before its next transaction once this is set, as by a signal's handler. Unlike
    /// a kill, that leaves no transaction to be aborted.
    pub fn with_stop_flag(self, must_stop: Arc<AtomicBool>) -> Self {
        Self { must_stop, ..self }
    }

    /// Runs it with a client's settings, Java's or librdkafka's. `report` counts as it goes, and so
    /// also says what was done before an error.
    ///
    /// # Errors
    ///
    /// Any trouble with the settings or the cluster. A letter that cannot be sent is no error, and
    /// is in the report.
    pub fn run(&self, params: &Params, report: &mut ReplayReport) -> Result<()> {
        let ([topic], false) = (
            &*self.letters.topics,
            matches!(self.letters.start, Start::Join(_)),
        ) else {
            return Err(Error::config(
                "a replay reads one topic, and joins no group",
            ));
        };
        let progress_topic = self.progress_topic.clone();
        let progress_topic = progress_topic.unwrap_or_else(|| format!("kconv-replay.{topic}"));
        // Whatever the user has set, an aborted record of progress must not count.
        let reading = params.clone().with("isolation.level", "read_committed");
        let reader = TopicReader::open(&reading, self.letters.clone())?;
        check_topic_name(&progress_topic).map_err(|error| {
            (error.with_kind(ErrorKind::Config)).with_help("name another progress topic")
        })?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()?;
        let writing = blocking::producer_params(params)?;
        let mut run = Run {
            replay: self,
            topic,
            progress_topic: &progress_topic,
            reading,
            admin: Admin::new(&settings::connection(&writing))?,
            limits: Limits::default(),
            writing,
            runtime,
            topics: BTreeMap::new(),
            progress: Progress::new(topic, reader.topic_id(topic)?),
            sender: None,
            report,
        };
        run.start()?;
        while !reader.is_at_end() && run.room() > 0 {
            self.check_stop()?;
            // No more is read than may be sent, so that a batch needs no cutting.
            let batch = reader.next_batch(run.room())?;
            let messages = Vec::from_iter(batch.messages());
            let letters = messages.iter();
            let letters = Vec::from_iter(letters.filter_map(|(it, whole)| run.choose(it, whole)));
            run.send_batch(&letters)?;
        }
        Ok(())
    }

    fn check_stop(&self) -> Result<()> {
        match self.must_stop.load(Ordering::Relaxed) {
            true => Err(Error::io("the replay was stopped before its end").with_help(RUN_AGAIN)),
            false => Ok(()),
        }
    }
}

impl Run<'_> {
    fn start(&mut self) -> Result<()> {
        let (admin, topic) = (&self.admin, self.progress_topic);
        self.topics = self.runtime.block_on(admin.topics())?;
        match (self.topics.contains_key(topic), self.replay.is_dry_run) {
            (false, true) => return Ok(()),
            (false, false) => self
                .runtime
                .block_on(sender::create_progress_topic(admin, topic)),
            (true, _) => self
                .runtime
                .block_on(sender::check_progress_topic(admin, topic)),
        }?;
        self.take_over()
    }

    /// Becomes the only run that can send, and then finds out what the others have sent.
    fn take_over(&mut self) -> Result<()> {
        let topic = self.progress_topic;
        if !self.replay.is_dry_run {
            self.sender = Some(self.runtime.block_on(Sender::start(&self.writing, topic))?);
        }
        sender::read_progress(&self.reading, topic, &mut self.progress)
    }

    /// How many letters the next transaction may have.
    fn room(&self) -> usize {
        let left = self.replay.most.unwrap_or(u64::MAX);
        let left = left.saturating_sub(self.report.total_sent());
        left.min(BATCH_SIZE as u64) as usize
    }

    /// Gives a letter's record if that is to be sent, and otherwise counts the letter.
    fn choose<'m>(&mut self, message: &'m Message<'_>, whole: &Result<()>) -> Option<Outgoing<'m>> {
        let (letter, place) = (Letter::new(message), (message.partition?, message.offset?));
        if !self.replay.filter.matches(&letter) {
            self.report.not_chosen += 1;
        } else if self.progress.contains(place) {
            self.report.sent_before += 1;
        } else {
            match whole.clone().and_then(|()| self.record_of(&letter)) {
                Ok(message) => return Some(Outgoing { place, message }),
                Err(error) => self.leave(place, error),
            }
        }
        None
    }

    fn record_of<'m>(&self, letter: &Letter<'m>) -> Result<Message<'m>> {
        let mut record = letter.original()?;
        record.timestamp.take_if(|_| self.replay.has_new_timestamps);
        let (name, partition) = (Quoted(&record.topic), record.partition.unwrap_or_default());
        let problem = match self.topics.get(&*record.topic) {
            None => format!("the topic {name} does not exist, or may not be described"),
            Some(&count) if partition >= count => {
                format!("the topic {name} has no partition {partition}")
            }
            _ if [self.topic, self.progress_topic].contains(&&*record.topic) => {
                format!("the original topic {name} is one that the replay reads")
            }
            _ if record.timestamp == Some(0) => {
                let error = Error::data("librdkafka cannot send the timestamp 0");
                return Err(error.with_help("replay it with new timestamps"));
            }
            _ => return Ok(record),
        };
        Err(Error::data(problem))
    }

    fn send_batch(&mut self, letters: &[Outgoing<'_>]) -> Result<()> {
        (self.runtime).block_on(self.limits.learn(&self.admin, letters))?;
        let now = jiff::Timestamp::now().as_millisecond();
        let transactions = self.limits.transactions(letters, now);
        transactions.iter().try_for_each(|it| self.send(it))
    }

    /// Sends the letters in one transaction, or one by one if the broker refuses that. Halving would
    /// find the refused letter sooner, but would abort the others again at each step.
    fn send(&mut self, letters: &[&Outgoing<'_>]) -> Result<()> {
        self.replay.check_stop()?;
        // After a refusal another run may have had its turn.
        let (before, letters): (Vec<_>, Vec<_>) =
            (letters.iter().copied()).partition(|it| self.progress.contains(it.place));
        self.report.sent_before += before.len() as u64;
        let outcome = match &self.sender {
            Some(sender) => self
                .runtime
                .block_on(sender.send(&letters, &mut self.progress))?,
            None => Outcome::Committed(BTreeMap::new()),
        };
        match outcome {
            Outcome::Committed(mut left) => {
                for Outgoing { place, message } in letters {
                    match left.remove(place) {
                        Some(error) => self.leave(*place, error),
                        None => self.report.add_sent(&message.topic),
                    }
                }
            }
            Outcome::Refused(error) => {
                self.take_over()?;
                match *letters {
                    [] => return Err(error),
                    [only] => self.leave(only.place, refusal(&only.message, &error)),
                    _ => letters.chunks(1).try_for_each(|one| self.send(one))?,
                }
            }
        }
        Ok(())
    }

    fn leave(&mut self, (partition, offset): Place, error: Error) {
        let place = format!("{}/{partition}@{offset}", self.topic);
        self.report.add_unsendable(place, error);
    }
}

/// The producer's own error would say that such a message cannot be skipped.
fn refusal(message: &Message<'_>, error: &Error) -> Error {
    let (topic, cause) = (Quoted(&message.topic), error.message());
    let refusal = Error::data(format!("the topic {topic} refuses the record: {cause}"));
    error.help().into_iter().fold(refusal, Error::with_help)
}
