//! Kafka in memory, and a task's clients of it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use kconv::{Error, ErrorKind, Message, Params, Plugins, Result, async_trait};

use crate::host::{Counts, Services, SinkHost, SourceHost, TaskHost, TransactionHost};
use crate::{ClientRole, NewTopic, SinkOffsets, SourceOffsets, TopicPartition, lock};

/// Where the worker would try for ever, a test should fail.
const MOST_TRIES: usize = 100;

#[derive(Default)]
pub(super) struct Cluster {
    /// A message's offset is its index.
    pub(super) logs: BTreeMap<TopicPartition, Vec<Message<'static>>>,
    pub(super) created: Vec<NewTopic>,
    pub(super) source_offsets: SourceOffsets,
    pub(super) committed: SinkOffsets,
    pub(super) is_down: bool,
    /// For each task, how many producers have had its transactional id.
    epochs: BTreeMap<u32, usize>,
    /// The messages of each transaction that was committed.
    pub(super) transactions: Vec<Vec<Message<'static>>>,
}

pub(super) struct BenchServices {
    pub(super) cluster: Arc<Mutex<Cluster>>,
    pub(super) params: Params,
    pub(super) plugins: Plugins,
    pub(super) is_exactly_once: bool,
}

/// One task's producers. What they have queued is lost when they are dropped.
pub(super) struct BenchHost {
    pub(super) cluster: Arc<Mutex<Cluster>>,
    label: String,
    dead_letter_topic: String,
    messages: RefCell<Vec<Message<'static>>>,
    dead_letters: RefCell<Vec<Message<'static>>>,
    acknowledged: Cell<Counts>,
    /// `None` until the task wants them.
    deliveries: RefCell<Option<Vec<Acknowledgement>>>,
    transaction: Option<OpenTransaction>,
}

struct OpenTransaction {
    task: u32,
    epoch: usize,
    /// Acknowledged and hidden from readers. Dead letters have no number.
    messages: RefCell<Vec<(Option<usize>, Message<'static>)>>,
}

/// A message's number, partition and offset.
type Acknowledgement = (usize, i32, Option<i64>);

impl Cluster {
    /// Gives the message's partition and offset.
    pub(super) fn append(&mut self, mut message: Message<'static>) -> (i32, i64) {
        let partition = *message.partition.get_or_insert(0);
        let key = TopicPartition::new(&*message.topic, partition);
        let log = self.logs.entry(key).or_default();
        let offset = *message.offset.insert(log.len() as i64);
        log.push(message);
        (partition, offset)
    }

    pub(super) fn check_up(&self) -> Result<()> {
        match self.is_down {
            true => Err(Error::unavailable("Kafka is down")),
            false => Ok(()),
        }
    }
}

#[async_trait]
impl Services for BenchServices {
    fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    fn client_settings(&self, role: ClientRole, _: u32) -> Result<Params> {
        Ok(self.params.under(&format!("{}.override.", role.name())))
    }

    fn transactional_id(&self, task: u32) -> Option<String> {
        self.is_exactly_once.then(|| format!("bench-{task}"))
    }

    async fn read_offsets(&self) -> Result<SourceOffsets> {
        let cluster = lock(&self.cluster);
        cluster.check_up()?;
        Ok(cluster.source_offsets.clone())
    }

    async fn create_topic(&self, topic: &NewTopic) -> Result<()> {
        let mut cluster = lock(&self.cluster);
        cluster.check_up()?;
        let exists = cluster.created.iter().any(|it| it.name == topic.name)
            || cluster.logs.keys().any(|it| it.topic == topic.name);
        if !exists {
            cluster.created.push(topic.clone());
        }
        Ok(())
    }
}

impl BenchHost {
    pub(super) fn new(cluster: &Arc<Mutex<Cluster>>, label: String, dead_letters: &str) -> Self {
        Self {
            cluster: Arc::clone(cluster),
            label,
            dead_letter_topic: dead_letters.to_owned(),
            messages: RefCell::default(),
            dead_letters: RefCell::default(),
            acknowledged: Cell::default(),
            deliveries: RefCell::default(),
            transaction: None,
        }
    }

    /// Makes it transactional, and fences the earlier producers of this task.
    pub(super) fn init_transactions(&mut self, task: u32) {
        let mut cluster = lock(&self.cluster);
        let epoch = cluster.epochs.entry(task).or_default();
        *epoch += 1;
        self.transaction = Some(OpenTransaction {
            task,
            epoch: *epoch,
            messages: RefCell::default(),
        });
    }

    /// Writes what is queued, and says whether nothing is left.
    pub(super) fn transmit(&self) -> bool {
        let (mut cluster, mut count) = (lock(&self.cluster), self.acknowledged.get());
        if cluster.is_down {
            return self.sent() == count;
        }
        let mut write = |number, message| match &self.transaction {
            Some(open) => open.messages.borrow_mut().push((number, message)),
            None => self.deliver(&mut cluster, number, message),
        };
        for message in self.messages.take() {
            write(Some(count.messages), message);
            count.messages += 1;
        }
        for letter in self.dead_letters.take() {
            write(None, letter);
            count.dead_letters += 1;
        }
        self.acknowledged.set(count);
        true
    }

    fn deliver(&self, cluster: &mut Cluster, number: Option<usize>, message: Message<'static>) {
        let (partition, offset) = cluster.append(message);
        if let Some(deliveries) = &mut *self.deliveries.borrow_mut() {
            deliveries.extend(number.map(|number| (number, partition, Some(offset))));
        }
    }
}

impl TaskHost for BenchHost {
    fn label(&self) -> &str {
        &self.label
    }

    async fn retry<T>(&self, call: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        retry(call).await
    }

    async fn send_dead_letter(&self, letter: Message<'_>) -> Result<()> {
        let mut letter = letter.into_owned();
        (letter.topic, letter.partition) = (self.dead_letter_topic.clone().into(), None);
        self.dead_letters.borrow_mut().push(letter);
        self.transmit();
        Ok(())
    }

    async fn flush_dead_letters(&self) -> Result<()> {
        self.flush().await
    }
}

impl SourceHost for BenchHost {
    async fn prepare_topic(&self, _: &str) -> Result<()> {
        Ok(())
    }

    async fn send(&self, message: &Message<'_>) -> Result<()> {
        let message = message.clone().into_owned();
        self.messages.borrow_mut().push(message);
        self.transmit();
        Ok(())
    }

    async fn flush(&self) -> Result<()> {
        match self.transmit() {
            true => Ok(()),
            false => lock(&self.cluster).check_up(),
        }
    }

    fn sent(&self) -> Counts {
        let acknowledged = self.acknowledged.get();
        Counts {
            messages: acknowledged.messages + self.messages.borrow().len(),
            dead_letters: acknowledged.dead_letters + self.dead_letters.borrow().len(),
        }
    }

    fn acknowledged(&self) -> Counts {
        self.acknowledged.get()
    }

    // This broker refuses no message.
    fn take_refusals(&self) -> Vec<(usize, Error)> {
        Vec::new()
    }

    fn pass(&self, _: usize) {}

    fn record_deliveries(&self) {
        self.deliveries.replace(Some(Vec::new()));
    }

    fn take_deliveries(&self) -> Vec<Acknowledgement> {
        let mut deliveries = self.deliveries.borrow_mut();
        deliveries.as_mut().map(std::mem::take).unwrap_or_default()
    }
}

impl TransactionHost for BenchHost {
    async fn commit_transaction(&self, offsets: &SourceOffsets) -> Result<()> {
        self.flush().await?;
        let mut cluster = lock(&self.cluster);
        cluster.check_up()?;
        let is_latest = |open: &&OpenTransaction| cluster.epochs[&open.task] == open.epoch;
        let Some(open) = self.transaction.as_ref().filter(is_latest) else {
            return Err(Error::io("the task is fenced by its successor"));
        };
        let messages = open.messages.take();
        let copies = messages.iter().map(|(_, message)| message.clone());
        cluster.transactions.push(copies.collect());
        for (number, message) in messages {
            self.deliver(&mut cluster, number, message);
        }
        cluster.source_offsets.extend(offsets.clone());
        Ok(())
    }

    async fn abort_transaction(&self) -> Result<()> {
        self.messages.take();
        self.dead_letters.take();
        self.transaction
            .iter()
            .for_each(|it| it.messages.borrow_mut().clear());
        Ok(())
    }

    async fn may_go_on(&self) -> bool {
        true
    }
}

impl SinkHost for BenchHost {
    type Consumed = Message<'static>;

    fn read(consumed: &Self::Consumed) -> (Message<'_>, Result<()>) {
        (consumed.clone(), Ok(()))
    }

    fn note_topic(&self, _: &str) {}

    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        Some(work.await)
    }
}

pub(super) async fn retry<T>(mut call: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    for _ in 1..MOST_TRIES {
        match call().await {
            // Work that was spawned gets its turn, as it would during the pause.
            Err(error) if error.kind() == ErrorKind::Unavailable => tokio::task::yield_now().await,
            done => return done,
        }
    }
    call().await
}
