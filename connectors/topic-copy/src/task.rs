//! The task of `TopicCopy`.

use std::sync::Arc;
use std::time::Duration;

use kconv::{
    Encoder, ErrorKind, MessageBuffer, Params, Record, Result, Setting, Text, async_trait,
};
use kconv_kafka::settings::{Client, connection};
use kconv_kafka::{Admin, Producer, Refusal, SendRules};

use super::copy::{self, PARTITION, SERVERS};
use crate::config::clients;
use crate::config::topics::Selection;
use crate::definition::Definition;
use crate::sink::Rejections;
use crate::{SinkBatch, SinkTask};

/// A message's record in its batch; `None` for a message of several, of which none can be skipped alone.
type Origin = Option<(Rejections, usize)>;

pub(super) struct CopyTask {
    definition: Arc<Definition>,
    encoder: Encoder,
    messages: MessageBuffer,
    producer: Producer<Origin>,
    keeps_partitions: bool,
    /// The topics that are read, if they are on the cluster that is written.
    read: Option<Selection>,
    /// The previous record's topic and its target.
    route: (Text, Text),
    /// The previous message's topic, which is known not to be read.
    written: String,
}

pub(super) fn producer_params(definition: &Definition, task: u32) -> Result<Params> {
    match target_cluster(definition)? {
        Some(params) => Ok(params),
        None => clients::of_task(definition, Client::Producer, task),
    }
}

async fn cluster_id(client: &Params) -> Result<String> {
    let admin = Admin::new(&connection(client))?;
    admin.cluster_id(Duration::from_secs(10)).await
}

/// The producer's settings, if this is a `TopicCopy` to another cluster. That gets nothing of the
/// worker's settings, least of all its credentials.
pub(crate) fn target_cluster(definition: &Definition) -> Result<Option<Params>> {
    if definition.plugin.class() != copy::CLASS {
        return Ok(None);
    }
    let own = definition.providers.expand(
        &definition.params().under("target.producer."),
        &[Setting::text("*", "")],
    )?;
    match (definition.settings.get(&SERVERS), own.iter().next()) {
        (Some(servers), _) => Ok(Some(own.clone().with("bootstrap.servers", servers))),
        (None, Some((name, _))) => Err(own
            .invalid(name, "it needs `target.bootstrap.servers`")
            .with_help("for the worker's own cluster, use `producer.override.*`")),
        (None, None) => Ok(None),
    }
}

impl CopyTask {
    pub(super) async fn start(definition: &Arc<Definition>, task: u32) -> Result<Self> {
        let config = producer_params(definition, task)?;
        let reading = clients::of_task(definition, Client::Consumer, task)?;
        let encoder = copy::encoder(definition)?;
        let rules = SendRules::default()
            .with_refused_skipped(!encoder.is_batching())
            .with_allowed_loss(definition.allowed_loss()?);
        let is_one_cluster = cluster_id(&reading).await? == cluster_id(&config).await?;
        Ok(Self {
            read: is_one_cluster
                .then(|| Selection::new(&definition.settings))
                .transpose()?,
            definition: Arc::clone(definition),
            encoder,
            messages: MessageBuffer::new(),
            producer: Producer::new(&config, rules)?,
            keeps_partitions: definition.settings.choice(&PARTITION) == "same",
            route: Default::default(),
            written: String::new(),
        })
    }

    fn routed(&mut self, record: &Record) -> Record {
        if self.route.0 != record.topic {
            self.route = (
                record.topic.clone(),
                copy::target_of(&self.definition.settings, &record.topic).into(),
            );
        }
        let mut record = record.clone();
        record.topic = self.route.1.clone();
        record
    }

    async fn send_messages(&mut self, origin: Origin) -> Result<()> {
        for mut message in self.messages.drain() {
            if let Some(read) = self.read.as_ref().filter(|_| message.topic != self.written) {
                copy::check_no_loop(&self.definition.settings, read, &message.topic)?;
                self.written = message.topic.to_string();
            }
            message.partition = message.partition.filter(|_| self.keeps_partitions);
            self.producer.send(&message, origin.clone()).await?;
        }
        Ok(())
    }

    fn reject_refused(&self) -> Result<()> {
        for Refusal {
            number,
            error,
            origin,
            ..
        } in self.producer.take_refusals()
        {
            let Some((rejections, index)) = origin else {
                return Err(error);
            };
            rejections.add(index, error);
            self.producer.pass(number);
        }
        Ok(())
    }
}

#[async_trait]
impl SinkTask for CopyTask {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        for (index, record) in batch.records().iter().enumerate() {
            let record = self.routed(record);
            let outcome = match self.encoder.encode(record, &mut self.messages).await {
                // A batch holds other records, so its failure is not this one's.
                Ok(()) if self.encoder.is_batching() => Ok(self.send_messages(None).await?),
                Ok(()) => {
                    self.send_messages(Some((batch.rejections.clone(), index)))
                        .await
                }
                failed => failed,
            };
            match outcome {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Data => batch.reject(index, error),
                // `errors.retry.timeout` has run out; offering the batch again would repeat its start.
                Err(error) => {
                    batch.reject(index, error);
                    break;
                }
            }
        }
        self.encoder.flush(&mut self.messages);
        self.send_messages(None).await?;
        self.reject_refused()?;
        self.producer.check()
    }

    async fn flush(&mut self) -> Result<()> {
        self.producer.flush().await?;
        self.reject_refused()
    }
}
