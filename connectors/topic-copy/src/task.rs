//! The task of `TopicCopy`.

use std::time::Duration;

use kconv::text::Quoted;
use kconv::{
    Encoder, Error, ErrorKind, Loss, MessageBuffer, Params, Record, Result, Text, async_trait,
};
use kconv_connector::{
    ClientRole, Rejecter, SinkBatch, SinkCommit, SinkTask, TaskContext, TopicSelection,
};
use kconv_kafka::settings::{self, Client};
use kconv_kafka::{Admin, MemberOffsets, Producer, SendRules};

use crate::{PARTITION, TopicCopy, target_cluster};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A message's record in its batch. It is `None` for a message of several, of
/// which none can be skipped alone.
///
/// The producer holds it until the broker has answered, and so the worker keeps
/// the batch's messages for as long as one may still become a dead letter.
type Origin = Option<(Rejecter, usize)>;

pub(crate) struct CopyTask {
    connector: TopicCopy,
    cx: TaskContext,
    encoder: Encoder,
    messages: MessageBuffer,
    producer: Producer<Origin>,
    is_transactional: bool,
    keeps_partitions: bool,
    /// The topics that are read, if they are on the cluster that is written.
    read: Option<TopicSelection>,
    /// The previous record's topic and its target.
    route: (Text, Text),
    /// The previous message's topic, which is known not to be read.
    written: String,
}

pub(crate) fn check_producer(params: &Params) -> Result<()> {
    settings::check(params, Client::Producer)
}

async fn cluster_id(client: &Params) -> Result<String> {
    let admin = Admin::new(&settings::connection(client))?;
    admin.cluster_id(CONNECT_TIMEOUT).await
}

fn obstacle_to_transactions(reading: &Params, is_one_cluster: bool) -> Option<&'static str> {
    // Such a consumer also starts from offsets that an open transaction is about to replace.
    let isolation = reading.get("isolation.level").unwrap_or_default().trim();
    if isolation.eq_ignore_ascii_case("read_uncommitted") {
        return Some("its consumer has `isolation.level=read_uncommitted`");
    }
    (!is_one_cluster).then_some("a transaction cannot reach from one cluster to another")
}

impl CopyTask {
    pub(crate) async fn start(connector: TopicCopy, task: &TaskContext) -> Result<Self> {
        let (settings, cx) = (&connector.settings, task.connector_context());
        let reading = cx.client_settings(ClientRole::Consumer)?;
        let writing = match target_cluster(settings)? {
            Some(params) => params,
            None => cx.client_settings(ClientRole::Producer)?,
        };
        let encoder = connector.encoder(cx)?;
        let losses = cx
            .plugins()
            .read_settings(settings.params(), &[Loss::SETTING])?;
        // The worker decides by `errors.tolerance` what follows a refusal.
        let rules = SendRules::default()
            .with_refused_skipped(!encoder.is_batching())
            .with_allowed_loss(losses.allowed_loss());
        // Two lists of servers may well name one cluster.
        let is_one_cluster = cluster_id(&reading).await? == cluster_id(&writing).await?;
        let mut id = cx.transactional_id();
        if let Some(reason) = obstacle_to_transactions(&reading, is_one_cluster) {
            connector.allow_repeats(reason)?;
            if id.take().is_some() {
                tracing::warn!("{} copies at least once: {reason}", Quoted(cx.name()));
            }
        }
        let producer = match &id {
            Some(id) => Producer::transactional(&writing, id, rules).await?,
            None => Producer::new(&writing, rules)?,
        };
        Ok(Self {
            cx: task.clone(),
            is_transactional: id.is_some(),
            read: Some(TopicSelection::new(settings)?).filter(|_| is_one_cluster),
            encoder,
            messages: MessageBuffer::new(),
            producer,
            keeps_partitions: settings.choice(&PARTITION) == "same",
            route: Default::default(),
            written: String::new(),
            connector,
        })
    }

    fn route(&mut self, record: &mut Record) {
        if self.route.0 != record.topic {
            let target = self.connector.target_of(&record.topic);
            self.route = (record.topic.clone(), target.into());
        }
        record.topic = self.route.1.clone();
    }

    async fn send_messages(&mut self, origin: Origin) -> Result<()> {
        for mut message in self.messages.drain() {
            if let Some(read) = self.read.as_ref().filter(|_| message.topic != self.written) {
                self.connector.check_no_loop(read, &message.topic)?;
                self.written = message.topic.to_string();
            }
            message.partition = message.partition.filter(|_| self.keeps_partitions);
            self.producer.send(&message, origin.clone()).await?;
        }
        Ok(())
    }

    fn reject_refused(&self) -> Result<()> {
        for refusal in self.producer.take_refusals() {
            let Some((rejecter, index)) = refusal.origin else {
                return Err(refusal.error);
            };
            rejecter.reject(index, refusal.error);
            self.producer.pass(refusal.number);
        }
        Ok(())
    }
}

#[async_trait]
impl SinkTask for CopyTask {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        self.put_owned(&mut batch.clone()).await
    }

    // The records are taken, so this must never fail with an outage: the batch
    // would be offered again without them. The producer waits out its own.
    async fn put_owned(&mut self, batch: &mut SinkBatch) -> Result<()> {
        for (index, mut record) in batch.take_records().into_iter().enumerate() {
            self.route(&mut record);
            let outcome = match self.encoder.encode(record, &mut self.messages).await {
                // A batch holds other records, so its failure is not this one's.
                Ok(()) if self.encoder.is_batching() => {
                    Ok(self.send_messages(None).await.map_err(never_outage)?)
                }
                Ok(()) => self.send_messages(Some((batch.rejecter(), index))).await,
                failed => failed,
            };
            match outcome {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Data => batch.reject(index, error),
                // `errors.retry.timeout` has run out. Rejected with such an
                // error, the record ends the task, and no offset passes it.
                Err(error) => {
                    batch.reject(index, error);
                    break;
                }
            }
        }
        self.encoder.flush(&mut self.messages);
        self.send_messages(None).await.map_err(never_outage)?;
        self.reject_refused()?;
        self.producer.check()
    }

    async fn flush(&mut self) -> Result<()> {
        self.producer.flush().await?;
        self.reject_refused()
    }

    fn is_transactional(&self) -> bool {
        self.is_transactional
    }

    async fn commit_transaction(&mut self, commit: &SinkCommit) -> Result<()> {
        // The test bench has no consumer group.
        if let Some(offsets) = commit.for_client::<MemberOffsets>() {
            self.producer.send_offsets(offsets).await?;
        }
        self.producer.commit_transaction().await
    }

    async fn stop(&mut self) -> Result<()> {
        if !self.is_transactional {
            return Ok(());
        }
        if self.producer.has_lost_transaction() {
            self.cx.restart_on_failure();
        }
        self.producer.abort_transaction().await
    }
}

fn never_outage(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Unavailable => error.with_kind(ErrorKind::Io),
        _ => error,
    }
}
