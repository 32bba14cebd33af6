//! A task's Kafka clients, in the form that its driver asks for.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Instant;

use kconv::text::Quoted;
use kconv::{Error, Message, Result};
use kconv_connector::host::{
    Counts, DEAD_LETTER_TOPIC, SinkHost, SourceHost, TaskHost, TransactionHost, size_of_message,
};
use kconv_kafka::settings::Client;
use kconv_kafka::{Admin, Consumed, Consumer, Producer, SendRules};

use super::dead_letters::DeadLetters;
use super::job::Job;
use crate::SourceOffsets;
use crate::config::clients::is_storage_topic;
use crate::config::settings::TOPIC_CREATION;
use crate::config::topics::Creation;
use crate::storage::to_changes;

/// `main` is a source's producer, or a sink's consumer.
pub(super) struct Clients<'a, C> {
    job: &'a Job<'a>,
    dead_letters: Option<DeadLetters<'a>>,
    main: C,
}

pub(super) struct SourceProducer {
    producer: Rc<Producer>,
    creation: Option<Creation>,
    created: RefCell<HashSet<String>>,
}

impl<'a, C> Clients<'a, C> {
    pub(super) async fn open(job: &'a Job<'a>, main: C) -> Result<Self> {
        let dead_letters = match job.definition.settings.get(&DEAD_LETTER_TOPIC) {
            Some(topic) => Some(DeadLetters::open(job, topic).await?),
            None => None,
        };
        Ok(Self {
            job,
            dead_letters,
            main,
        })
    }

    /// Fails once a dead letter could not be delivered.
    pub(super) fn check_dead_letters(&self) -> Result<()> {
        self.dead_letters.iter().try_for_each(DeadLetters::check)
    }

    /// Waits until a dead letter could not be delivered.
    pub(super) async fn watch_dead_letters(&self) -> Result<()> {
        match &self.dead_letters {
            Some(letters) => letters.watch().await,
            None => std::future::pending().await,
        }
    }
}

impl<C> TaskHost for Clients<'_, C> {
    fn label(&self) -> &str {
        &self.job.control.label
    }

    async fn retry<T>(&self, call: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        self.job.control.retry(call).await
    }

    async fn send_dead_letter(&self, letter: Message<'_>) -> Result<()> {
        match &self.dead_letters {
            Some(letters) => letters.send(letter).await,
            None => Ok(()),
        }
    }

    async fn flush_dead_letters(&self) -> Result<()> {
        match &self.dead_letters {
            Some(letters) => letters.flush().await,
            None => Ok(()),
        }
    }
}

impl SourceProducer {
    pub(super) fn rules(job: &Job<'_>) -> Result<SendRules> {
        Ok(SendRules::default().with_allowed_loss(job.definition.allowed_loss()?))
    }

    pub(super) fn new(job: &Job<'_>, producer: Producer) -> Result<Self> {
        let definition = &job.definition;
        let may_create = definition.worker.settings.boolean(&TOPIC_CREATION);
        Ok(Self {
            producer: Rc::new(producer),
            creation: Creation::new(&definition.settings)?.filter(|_| may_create),
            created: RefCell::default(),
        })
    }
}

impl<'a> Clients<'a, SourceProducer> {
    /// Dead letters go through the same producer, or an abort would leave them to be repeated.
    pub(super) async fn transactional(job: &'a Job<'a>, main: SourceProducer) -> Result<Self> {
        let dead_letters = match job.definition.settings.get(&DEAD_LETTER_TOPIC) {
            Some(topic) => Some(DeadLetters::in_transactions(job, topic, &main.producer).await?),
            None => None,
        };
        Ok(Self {
            job,
            dead_letters,
            main,
        })
    }

    pub(super) fn has_lost_transaction(&self) -> bool {
        self.main.producer.has_lost_transaction()
    }

    /// Waits until the broker has refused a message, or a delivery has failed.
    pub(super) async fn wait_for_refusals(&self) -> Result<()> {
        self.main.producer.wait_for_refusals().await
    }

    /// Waits until Kafka has acknowledged so many messages and dead letters.
    pub(super) async fn wait_for_acknowledged(&self, sent: Counts) -> Result<()> {
        if let Some(letters) = &self.dead_letters {
            (letters.producer().wait_for_acknowledged(sent.dead_letters)).await?;
        }
        (self.main.producer.wait_for_acknowledged(sent.messages)).await
    }

    #[inline]
    fn count(&self, of: impl Fn(&Producer) -> usize) -> Counts {
        let dead_letters = self.dead_letters.as_ref();
        Counts {
            messages: of(&self.main.producer),
            dead_letters: dead_letters.map_or(0, |it| of(it.producer())),
        }
    }
}

impl SourceHost for Clients<'_, SourceProducer> {
    async fn prepare_topic(&self, topic: &str) -> Result<()> {
        // The settings were checked for this, but a transform may name any topic.
        if is_storage_topic(&self.job.definition, topic) {
            let problem = format!("the workers keep their own state in {}", Quoted(topic));
            return Err(Error::config(problem).with_help("write to another topic"));
        }
        if let Some(creation) = &self.main.creation
            // A failure ends the task, so the topic may count as created
            // already.
            && self.main.created.borrow_mut().insert(topic.to_owned())
        {
            let admin = Admin::new(&self.job.client(Client::Admin)?)?;
            let config = creation.shape_of(topic)?;
            self.retry(async || admin.ensure_topic(topic, config).await)
                .await?;
        }
        self.job.note_topic(topic);
        Ok(())
    }

    async fn send(&self, message: &Message<'_>) -> Result<()> {
        self.main.producer.send(message, ()).await?;
        self.job.counters.add_sent_bytes(size_of_message(message));
        if let Some(millis) = message.timestamp {
            self.job.counters.set_event_time(millis);
        }
        Ok(())
    }

    async fn flush(&self) -> Result<()> {
        self.main.producer.flush().await
    }

    fn sent(&self) -> Counts {
        self.count(Producer::sent)
    }

    fn acknowledged(&self) -> Counts {
        self.count(Producer::acknowledged)
    }

    fn take_refusals(&self) -> Vec<(usize, Error)> {
        let refusals = self.main.producer.take_refusals().into_iter();
        refusals.map(|it| (it.number, it.error)).collect()
    }

    fn pass(&self, number: usize) {
        self.main.producer.pass(number);
    }

    fn record_deliveries(&self) {
        self.main.producer.report_deliveries();
    }

    fn take_deliveries(&self) -> Vec<(usize, i32, Option<i64>)> {
        let deliveries = self.main.producer.take_deliveries().into_iter();
        deliveries
            .map(|it| (it.number, it.partition, it.offset))
            .collect()
    }
}

impl TransactionHost for Clients<'_, SourceProducer> {
    async fn commit_transaction(&self, offsets: &SourceOffsets) -> Result<()> {
        let (producer, store) = (&self.main.producer, self.job.connector.offsets()?);
        let started = Instant::now();
        store.send(producer, to_changes(offsets.clone())).await?;
        producer.commit_transaction().await?;
        self.job.meters.note_commit(started);
        self.dead_letters
            .iter()
            .for_each(DeadLetters::count_committed);
        Ok(())
    }

    async fn abort_transaction(&self) -> Result<()> {
        self.dead_letters
            .iter()
            .for_each(DeadLetters::forget_aborted);
        self.main.producer.abort_transaction().await
    }

    async fn may_go_on(&self) -> bool {
        let control = self.job.control;
        (control.unless_stopped(control.until_resumed()).await).is_some()
    }
}

impl<'a> SinkHost for Clients<'a, &'a Consumer> {
    type Consumed = Consumed<'a>;

    #[inline]
    fn read(consumed: &Self::Consumed) -> (Message<'_>, Result<()>) {
        consumed.read()
    }

    fn note_topic(&self, topic: &str) {
        self.job.note_topic(topic);
    }

    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.job.control.unless_stopped(work).await
    }
}
