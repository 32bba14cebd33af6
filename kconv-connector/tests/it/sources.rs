//! Source tasks.

use std::sync::Arc;
use std::time::Duration;

use kconv::{Data, Error, Header, Message, Record, Result, async_trait};
use kconv_connector::bench::{Bench, SourceRun};
use kconv_connector::{
    ConnectorPlugin, Delivery, Position, SourceBatch, SourceConnector, SourceOffsets, SourceRecord,
    SourceTask, TaskContext,
};
use tokio::sync::{Mutex, mpsc};
use tokio::time::timeout;

use crate::{Calls, params, stage};

const ROUTE: &str = "transforms=t | transforms.t.type=RegexRouter | transforms.t.regex=out | \
                     transforms.t.replacement=routed";

type Step = Box<dyn FnOnce(&TaskContext, &mut SourceBatch) -> Result<()> + Send>;

/// Each poll waits for a step from the test, and runs it.
#[derive(Clone)]
struct Remote {
    steps: Arc<Mutex<mpsc::UnboundedReceiver<Step>>>,
    calls: Calls,
    cx: Option<TaskContext>,
}

struct Test {
    bench: Bench,
    task: SourceRun,
    steps: mpsc::UnboundedSender<Step>,
    calls: Calls,
}

#[async_trait]
impl SourceConnector for Remote {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let mut task = self.clone();
        task.cx = Some(cx.clone());
        Ok(Box::new(task))
    }
}

#[async_trait]
impl SourceTask for Remote {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        panic!("`poll_into` takes its place")
    }

    async fn poll_into(&mut self, batch: &mut SourceBatch) -> Result<()> {
        let step = self.steps.lock().await.recv().await.unwrap();
        step(self.cx.as_ref().unwrap(), batch)
    }

    fn wants_deliveries(&self) -> bool {
        true
    }

    async fn delivered(&mut self, deliveries: &[Delivery]) -> Result<()> {
        for it in deliveries {
            let source = it.source.as_ref().and_then(|(_, at)| at.integer("n"));
            let (topic, partition, offset) = (&it.topic, it.partition, it.offset.unwrap());
            self.calls
                .push(format!("{source:?} is at {topic}-{partition}@{offset}"));
        }
        Ok(())
    }

    async fn committed(&mut self, offsets: &SourceOffsets) -> Result<()> {
        let offset = &offsets[&Position::new()];
        self.calls.push(format!("committed {offset}"));
        Ok(())
    }

    async fn stop(&mut self) -> Result<()> {
        self.calls.push("stop");
        Ok(())
    }
}

impl Test {
    async fn new(more: &str) -> Self {
        let ((steps, heard), calls) = (mpsc::unbounded_channel(), Calls::default());
        let remote = Remote {
            steps: Arc::new(Mutex::new(heard)),
            calls: calls.clone(),
            cx: None,
        };
        let plugin = ConnectorPlugin::source("test.Remote", &[], move |_| Ok(remote.clone()));
        let bench = Bench::new(&plugin, &params(more)).unwrap();
        Self {
            task: bench.start_source(0).await.unwrap(),
            bench,
            steps,
            calls,
        }
    }

    async fn poll(
        &mut self,
        step: impl FnOnce(&TaskContext, &mut SourceBatch) -> Result<()> + Send + 'static,
    ) -> Result<usize> {
        self.steps.send(Box::new(step)).unwrap();
        self.task.poll().await
    }

    async fn give(&mut self, records: impl IntoIterator<Item = SourceRecord>) -> Result<usize> {
        let records = Vec::from_iter(records);
        self.poll(|_, batch| {
            records.into_iter().for_each(|it| batch.push(it));
            Ok(())
        })
        .await
    }

    async fn give_message(&mut self, message: Message<'static>) -> Result<usize> {
        self.poll(move |_, batch| {
            batch.push_message(&message, &Position::new(), offset(1));
            Ok(())
        })
        .await
    }

    fn stored(&self) -> Option<i64> {
        self.bench
            .source_offsets()
            .get(&Position::new())?
            .integer("n")
    }
}

fn offset(number: i64) -> Position {
    Position::new().with_integer("n", number)
}

fn record(number: i64) -> SourceRecord {
    let record = Record::new("out").with_value(Data::schemaless(number));
    SourceRecord::new(record).at(&Position::new(), offset(number))
}

fn binary_message() -> Message<'static> {
    let mut message = Message::new("out").with_value(b"\xff\0");
    (message.partition, message.offset, message.timestamp) = (Some(2), Some(0), Some(17));
    message.headers = vec![Header::new("h", Some(vec![0xfe])), Header::new("h", None)];
    message
}

#[tokio::test]
async fn an_outage_of_kafka_holds_back_the_offsets() -> Result<()> {
    let mut test = Test::new("").await;
    test.give([record(1)]).await?;
    test.bench.set_kafka_down(true);
    test.give([record(2)]).await?;
    test.task.commit().await?;
    assert_eq!(test.stored(), None);
    assert_eq!(test.bench.values("out"), ["1"]);

    test.bench.set_kafka_down(false);
    test.task.commit().await?;
    assert_eq!(test.stored(), Some(2));
    assert_eq!(test.bench.values("out"), ["1", "2"]);
    Ok(())
}

#[tokio::test]
async fn an_offset_without_a_record_waits_for_the_records_before_it() -> Result<()> {
    let mut test = Test::new("").await;
    test.bench.set_kafka_down(true);
    let alone = SourceRecord::offset_only(&Position::new(), offset(9));
    test.give([record(1), alone]).await?;
    test.task.commit().await?;
    assert_eq!(test.stored(), None);

    test.bench.set_kafka_down(false);
    test.task.commit().await?;
    assert_eq!(test.stored(), Some(9));
    assert_eq!(test.bench.values("out"), ["1"]);
    Ok(())
}

#[tokio::test]
async fn offsets_are_stored_at_a_transactions_end_and_on_request() -> Result<()> {
    let mut test = Test::new("").await;
    test.give([record(1)]).await?;
    assert_eq!(test.stored(), None);
    test.give([record(2).ending_transaction()]).await?;
    assert_eq!(test.stored(), Some(2));
    test.give([record(3)]).await?;
    assert_eq!(test.stored(), Some(2));
    test.poll(|cx, _| {
        cx.request_commit();
        Ok(())
    })
    .await?;
    assert_eq!(test.stored(), Some(3));
    Ok(())
}

#[tokio::test]
async fn deliveries_come_before_their_offsets_and_skip_bad_records() -> Result<()> {
    let mut test = Test::new(&format!("{ROUTE} | errors.tolerance=all")).await;
    test.bench.produce(&Message::new("routed"));
    let bad = record(2).rejected(Error::data("smudged"));
    test.give([record(1), bad, record(3)]).await?;
    test.task.stop().await?;
    let calls = [
        "Some(1) is at routed-0@1",
        "Some(3) is at routed-0@2",
        r#"committed {"n":3}"#,
        "stop",
    ];
    assert_eq!(test.calls.take(), calls);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn stored_offsets_are_heard_while_a_poll_waits() -> Result<()> {
    let (mut test, heard) = (Test::new("").await, Calls::default());
    let noted = heard.clone();
    test.poll(|cx, batch| {
        let mut stored = cx.stored_offsets();
        cx.spawn(async move {
            while let Some(offsets) = stored.changed().await {
                noted.push(offsets[&Position::new()].to_string());
            }
            Ok(())
        });
        batch.push(record(1));
        Ok(())
    })
    .await?;
    assert!(
        timeout(Duration::from_secs(1), test.task.poll())
            .await
            .is_err()
    );
    test.task.commit().await?;
    assert_eq!(heard.take(), [r#"{"n":1}"#]);
    assert_eq!(test.calls.take(), ["Some(1) is at out-0@0"]);
    // The call that was waiting goes on.
    assert_eq!(test.give([record(2)]).await?, 1);
    Ok(())
}

#[tokio::test]
async fn spawned_work_that_fails_or_panics_ends_the_task() -> Result<()> {
    for (panics, problem) in [(false, "it hung up"), (true, "panicked")] {
        let mut test = Test::new("").await;
        test.poll(move |cx, batch| {
            cx.spawn(async move {
                assert!(!panics, "as the test asked");
                Err(Error::io("it hung up"))
            });
            batch.push(record(1));
            Ok(())
        })
        .await?;
        let error = test.task.poll().await.unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
        assert_eq!(test.stored(), Some(1));
        assert_eq!(test.calls.take().last().unwrap(), "stop");
    }
    Ok(())
}

#[tokio::test]
async fn spawned_work_ends_with_the_task() -> Result<()> {
    let (mut test, (held, dropped)) = (Test::new("").await, tokio::sync::oneshot::channel::<()>());
    test.poll(|cx, _| {
        cx.spawn(async move {
            let _held = held;
            std::future::pending().await
        });
        Ok(())
    })
    .await?;
    test.task.stop().await?;
    assert!(dropped.await.is_err());
    Ok(())
}

#[tokio::test]
async fn a_message_passes_the_transforms_and_no_converter() -> Result<()> {
    for (more, topic) in [("", "out"), (ROUTE, "routed")] {
        let (mut test, mut message) = (Test::new(more).await, binary_message());
        test.give_message(message.clone()).await?;
        test.task.commit().await?;
        message.topic = topic.into();
        assert_eq!(test.bench.messages(topic), [message]);
        assert_eq!(test.stored(), Some(1));
    }
    Ok(())
}

#[tokio::test]
async fn a_bad_message_is_its_own_dead_letter() -> Result<()> {
    let (mut test, mut message) = (Test::new("errors.tolerance=all").await, binary_message());
    message.topic = "no topic".into();
    test.give_message(message.clone()).await?;
    let letter = &test.bench.dead_letters()[0];
    assert_eq!(letter.value, message.value);
    assert_eq!(stage(letter), "KAFKA_PRODUCE");
    Ok(())
}

#[tokio::test]
async fn a_dead_letter_is_the_record_before_its_transforms() {
    for more in ["", ROUTE] {
        let mut test = Test::new(&format!("value.converter=Long | {more}")).await;
        let mut text = record(2);
        text.record.value = Data::schemaless("two");
        assert!(test.give([record(1), text, record(3)]).await.is_err());
        let [letter] = &test.bench.dead_letters()[..] else {
            panic!("expected one letter")
        };
        let envelope = br#"{"schema":null,"payload":"two"}"#;
        assert_eq!(letter.value.as_deref().unwrap(), envelope);
        assert_eq!(letter.headers[0].value.as_deref().unwrap(), b"out");
        assert_eq!(test.stored(), Some(1));
        assert!(test.task.poll().await.is_err());
    }
}

#[tokio::test]
async fn a_poll_is_repeated_in_an_outage_and_loses_nothing_that_it_pushed() -> Result<()> {
    let mut test = Test::new("").await;
    let down = || Err(Error::unavailable("the database is down"));
    test.steps.send(Box::new(move |_, _| down())).unwrap();
    test.poll(move |_, batch| {
        batch.push(record(1));
        down()
    })
    .await?;
    assert_eq!(test.bench.values("out"), ["1"]);
    Ok(())
}

#[tokio::test]
async fn a_task_has_metrics_of_its_own() -> Result<()> {
    let mut test = Test::new("").await;
    test.poll(|cx, _| {
        cx.counter("rows", "", &[("table", "a")])?.add(2);
        cx.counter("rows", "", &[("table", "a")])?.add(1);
        cx.gauge("lag", "", &[])?.set(0.5);
        assert!(cx.gauge("rows", "", &[]).is_err());
        for name in ["", "Rows", "a b", "1st", "rows_total"] {
            assert!(cx.counter(name, "", &[]).is_err(), "{name}");
        }
        assert!(cx.counter("rows", "", &[("task", "")]).is_err());
        Ok(())
    })
    .await?;
    assert_eq!(test.task.metric("rows", &[("table", "a")]), Some(3.0));
    assert_eq!(test.task.metric("rows", &[("table", "b")]), None);
    assert_eq!(test.task.metric("lag", &[]), Some(0.5));
    Ok(())
}

#[tokio::test]
async fn keeping_a_record_for_its_dead_letter_changes_no_message() -> Result<()> {
    let mut given = record(1);
    (given.record.partition, given.record.timestamp) = (Some(3), Some(17));
    given.record.key = Data::schemaless("k");
    given.record.headers = vec![Header::new("h", Data::schemaless("v"))];
    let mut sent = Vec::new();
    for topic in ["dead", ""] {
        let mut test = Test::new(&format!("errors.deadletterqueue.topic.name={topic}")).await;
        test.give([given.clone()]).await?;
        sent.extend(test.bench.messages("out"));
    }
    assert_eq!(sent[0], sent[1]);
    assert_eq!(sent[0].headers, [Header::new("h", Some(b"v".to_vec()))]);
    Ok(())
}
