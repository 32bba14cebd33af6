//! A mock cluster, and a worker on a thread.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use kconv::{Header, Message, Params, Result};
use kconv_kafka::{Selection, TopicReader, TopicWriter};
use kconv_worker::Worker;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use tokio::sync::oneshot;

use crate::params;

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Cluster {
    pub(crate) mock: MockCluster<'static, DefaultProducerContext>,
    folder: tempfile::TempDir,
}

pub(crate) struct Running(oneshot::Sender<()>, JoinHandle<Result<()>>);

/// What a test's connector was asked to do, in order.
#[derive(Clone, Default)]
pub(crate) struct Events(Arc<Mutex<Vec<String>>>);

#[track_caller]
pub(crate) fn eventually(mut is_true: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_true() {
        assert!(started.elapsed() < PATIENCE, "it never came true");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn text(bytes: Option<&[u8]>) -> String {
    String::from_utf8_lossy(bytes.unwrap_or(b"null")).into_owned()
}

/// The value of one of Connect's error headers.
pub(crate) fn error_header(message: &Message<'_>, name: &str) -> String {
    let is_named = |header: &&Header| header.name.strip_prefix("__connect.errors.") == Some(name);
    text(
        message
            .headers
            .iter()
            .find(is_named)
            .unwrap()
            .value
            .as_deref(),
    )
}

impl Cluster {
    /// With topics of one partition.
    pub(crate) fn new(topics: &[&str]) -> Self {
        let mock = MockCluster::new(1).unwrap();
        topics
            .iter()
            .for_each(|topic| mock.create_topic(topic, 1, 1).unwrap());
        Self {
            mock,
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A worker's settings. The newer group protocol spares the mock's wait for further members.
    pub(crate) fn worker(&self, more: &str) -> Params {
        let base = params(
            "key.converter=String | value.converter=String | listeners=http://127.0.0.1:0 | \
             offset.flush.interval.ms=20 | task.shutdown.graceful.timeout.ms=60000 | \
             consumer.group.protocol=consumer | consumer.fetch.max.wait.ms=20",
        );
        let offsets = self.path("offsets").display().to_string();
        params(more)
            .over(&self.client().over(&base))
            .with("offset.storage.file.filename", offsets)
    }

    pub(crate) fn start(&self, worker: &Worker, more: &str, connectors: &[&str]) -> Running {
        let (worker, settings) = (worker.clone(), self.worker(more));
        let connectors: Vec<_> = connectors.iter().map(|items| params(items)).collect();
        let (stop, stopped) = oneshot::channel();
        let shutdown = async { stopped.await.unwrap_or_default() };
        Running(
            stop,
            std::thread::spawn(move || {
                block_on(worker.run_until(&settings, &connectors, shutdown))
            }),
        )
    }

    pub(crate) fn send<'a>(&self, messages: impl IntoIterator<Item = Message<'a>>) {
        let writer = TopicWriter::open(&self.client()).unwrap();
        messages
            .into_iter()
            .for_each(|message| writer.send(&message).unwrap());
        writer.flush().unwrap();
    }

    pub(crate) fn send_values(&self, topic: &str, values: &[&str]) {
        self.send(
            values
                .iter()
                .map(|value| Message::new(topic).with_value(value.as_bytes())),
        );
    }

    /// All that a topic holds, once that is at least `count` messages.
    #[track_caller]
    pub(crate) fn messages(&self, topic: &str, count: usize) -> Vec<Message<'static>> {
        // The mock's transaction markers have no checksum.
        let client = self
            .client()
            .with("fetch.max.wait.ms", "10")
            .with("check.crcs", "false");
        let reader = TopicReader::open(&client, Selection::new([topic])).unwrap();
        let mut messages = Vec::new();
        eventually(|| {
            let batch = reader.next_batch(usize::MAX).unwrap();
            messages.extend(batch.messages().map(|(message, _)| message.into_owned()));
            messages.len() >= count && reader.is_at_end()
        });
        messages
    }

    #[track_caller]
    pub(crate) fn values(&self, topic: &str, count: usize) -> Vec<String> {
        self.messages(topic, count)
            .iter()
            .map(|message| text(message.value.as_deref()))
            .collect()
    }

    /// The offset of a sink in partition 0.
    pub(crate) fn committed(&self, connector: &str, topic: &str) -> Option<i64> {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.mock.bootstrap_servers());
        let consumer: BaseConsumer = config
            .set("group.id", format!("connect-{connector}"))
            .create()
            .unwrap();
        let mut partition = TopicPartitionList::new();
        partition.add_partition(topic, 0);
        match consumer
            .committed_offsets(partition, PATIENCE)
            .unwrap()
            .elements()[0]
            .offset()
        {
            Offset::Offset(offset) => Some(offset),
            _ => None,
        }
    }

    /// The first offset in the offset file.
    pub(crate) fn stored(&self) -> Option<String> {
        let file: serde_json::Value =
            serde_json::from_slice(&std::fs::read(self.path("offsets")).ok()?).unwrap();
        Some(file["offsets"].get(0)?["offset"].to_string())
    }

    pub(crate) fn client(&self) -> Params {
        Params::new().with("bootstrap.servers", self.mock.bootstrap_servers())
    }
}

pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(work)
}

impl Running {
    #[track_caller]
    pub(crate) fn stop(self) {
        drop(self.0);
        self.1.join().unwrap().unwrap();
    }
}

impl Events {
    pub(crate) fn push(&self, event: impl Into<String>) {
        self.0.lock().unwrap().push(event.into());
    }

    /// What follows `prefix` in the events that start with it.
    pub(crate) fn of(&self, prefix: &str) -> Vec<String> {
        let events = self.0.lock().unwrap();
        events
            .iter()
            .filter_map(|event| Some(event.strip_prefix(prefix)?.to_owned()))
            .collect()
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, prefix: &str, count: usize) {
        eventually(|| self.of(prefix).len() >= count);
    }
}
