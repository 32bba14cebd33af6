//! Sink tasks.

use kconv::{Error, Message, Result, async_trait};
use kconv_connector::bench::{Bench, SinkRun};
use kconv_connector::{
    ConnectorPlugin, Rejecter, SinkBatch, SinkConnector, SinkOffsets, SinkTask, TaskContext,
    TopicPartition,
};

use crate::{Calls, params, stage};

/// Notes its calls, and does what a value or a setting asks for.
#[derive(Clone, Default)]
struct Obedient {
    calls: Calls,
    cx: Option<TaskContext>,
    /// Where it starts each partition.
    start: Option<i64>,
    /// How far `pre_commit` stays behind, if it does not flush.
    lag: Option<i64>,
    late: Vec<(Rejecter, usize)>,
    seek_in_flush: Option<i64>,
}

#[async_trait]
impl SinkConnector for Obedient {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        let mut task = self.clone();
        task.cx = Some(cx.clone());
        Ok(Box::new(task))
    }
}

impl Obedient {
    fn cx(&self) -> &TaskContext {
        self.cx.as_ref().unwrap()
    }
}

#[async_trait]
impl SinkTask for Obedient {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        self.put_owned(&mut batch.clone()).await
    }

    async fn put_owned(&mut self, batch: &mut SinkBatch) -> Result<()> {
        let mut outcome = Ok(());
        for (index, record) in batch.take_records().into_iter().enumerate() {
            let origin = batch.origin(index).unwrap();
            let (topic, number, offset) = (origin.topic, origin.partition, origin.offset);
            self.calls
                .push(format!("{} from {topic}-{number}@{offset}", record.topic));
            match record.value.as_ref().as_str()? {
                "reject" => batch.reject(index, Error::data("not for me")),
                "reject later" => self.late.push((batch.rejecter(), index)),
                "commit" => self.cx().request_commit(),
                "go back" => self.cx().seek(&partition(0), 0),
                "go back in flush" => self.seek_in_flush = Some(1),
                "go elsewhere" => self.cx().seek(&partition(7), 0),
                "busy" => outcome = Err(Error::unavailable("busy")),
                "fail" => outcome = Err(Error::io("the disk is full")),
                _ => {}
            }
        }
        outcome
    }

    async fn flush(&mut self) -> Result<()> {
        self.calls.push("flush");
        for (rejecter, index) in self.late.drain(..) {
            rejecter.reject(index, Error::data("the server refused it"));
        }
        if let Some(offset) = self.seek_in_flush.take() {
            self.cx().seek(&partition(0), offset);
        }
        Ok(())
    }

    async fn pre_commit(&mut self, reached: &SinkOffsets) -> Result<SinkOffsets> {
        if self.lag.is_none() {
            self.flush().await?;
        }
        let mut durable = reached.clone();
        (durable.values_mut()).for_each(|offset| *offset -= self.lag.unwrap_or(0));
        Ok(durable)
    }

    async fn assigned(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        for partition in partitions {
            self.calls.push(format!("assigned {partition}"));
            self.start
                .inspect(|start| self.cx().seek(partition, *start));
        }
        Ok(())
    }

    async fn revoked(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        (partitions.iter()).for_each(|it| self.calls.push(format!("revoked {it}")));
        Ok(())
    }

    async fn idle(&mut self) -> Result<()> {
        self.calls.push("idle");
        Ok(())
    }

    async fn stop(&mut self) -> Result<()> {
        self.calls.push("stop");
        Ok(())
    }
}

fn partition(number: i32) -> TopicPartition {
    TopicPartition::new("in", number)
}

/// A task that has partition 0, which holds `values`.
async fn start(more: &str, values: &[&str]) -> (Bench, SinkRun, Calls) {
    let (calls, settings) = (Calls::default(), params(more));
    let number = |name| settings.get(name).map(|it| it.parse().unwrap());
    let sink = Obedient {
        calls: calls.clone(),
        start: number("start"),
        lag: number("lag"),
        ..Obedient::default()
    };
    let plugin = ConnectorPlugin::sink("test.Obedient", &[], move |_| Ok(sink.clone()));
    let settings = settings.over(&params("topics=in | value.converter=String"));
    let bench = Bench::new(&plugin, &settings).unwrap();
    for value in values {
        bench.produce(&Message::new("in").with_value(value.as_bytes()));
    }
    let mut task = bench.start_sink(0).await.unwrap();
    task.assign(&[partition(0)]).await.unwrap();
    assert_eq!(calls.take(), ["assigned in-0"]);
    (bench, task, calls)
}

fn committed(bench: &Bench) -> Option<i64> {
    bench.committed().get(&partition(0)).copied()
}

#[tokio::test]
async fn a_rebalance_flushes_and_commits_before_it_revokes() -> Result<()> {
    let (bench, mut task, calls) = start("", &["a"]).await;
    task.assign(&[partition(1)]).await?;
    task.consume().await?;
    task.consume().await?;
    assert_eq!(committed(&bench), None);
    task.revoke(&[partition(0)]).await?;
    assert_eq!(committed(&bench), Some(1));
    task.stop().await?;
    let expected = "assigned in-1, in from in-0@0, idle, flush, revoked in-0, revoked in-1, stop";
    assert_eq!(calls.take().join(", "), expected);
    Ok(())
}

#[tokio::test]
async fn after_a_crash_what_was_not_committed_comes_again() -> Result<()> {
    let (bench, mut task, calls) = start("", &["a", "commit"]).await;
    task.consume().await?;
    assert_eq!(committed(&bench), Some(2));
    bench.produce(&Message::new("in").with_value(b"b"));
    task.consume().await?;
    drop((task, calls.take()));

    let mut task = bench.start_sink(0).await?;
    task.assign(&[partition(0)]).await?;
    task.consume().await?;
    assert_eq!(calls.take(), ["assigned in-0", "in from in-0@2"]);
    Ok(())
}

#[tokio::test]
async fn a_commit_that_an_outage_prevents_is_made_up_for() -> Result<()> {
    let (bench, mut task, _) = start("", &["a"]).await;
    task.consume().await?;
    bench.set_kafka_down(true);
    task.commit().await?;
    assert_eq!(committed(&bench), None);
    bench.set_kafka_down(false);
    task.commit().await?;
    assert_eq!(committed(&bench), Some(1));
    Ok(())
}

#[tokio::test]
async fn a_task_says_which_offsets_are_durable() -> Result<()> {
    for (lag, durable) in [(1, Some(2)), (-5, Some(3)), (9, None)] {
        let (bench, mut task, calls) = start(&format!("lag={lag}"), &["a", "b", "c"]).await;
        task.consume().await?;
        task.commit().await?;
        assert_eq!(committed(&bench), durable);
        assert!(!calls.take().contains(&"flush".to_owned()));
        task.stop().await?;
        assert_eq!(committed(&bench), Some(3));
    }
    Ok(())
}

#[tokio::test]
async fn a_task_chooses_where_it_starts_and_knows_origins_after_transforms() -> Result<()> {
    let route = "start=1 | transforms=t | transforms.t.type=RegexRouter | \
                 transforms.t.regex=in | transforms.t.replacement=table";
    let (_bench, mut task, calls) = start(route, &["a", "b"]).await;
    task.consume().await?;
    assert_eq!(calls.take(), ["table from in-0@1"]);
    Ok(())
}

#[tokio::test]
async fn no_offset_beyond_a_seek_is_committed() -> Result<()> {
    for (value, lag, offset) in [
        ("go back", "", 0),
        ("go back", "lag=0", 0),
        ("go back in flush", "", 1),
    ] {
        let (bench, mut task, _) = start(lag, &["a", value, "b"]).await;
        task.consume().await?;
        task.commit().await?;
        assert_eq!(committed(&bench), Some(offset));
        assert_eq!(task.consume().await? as i64, 3 - offset);
    }
    Ok(())
}

#[tokio::test]
async fn after_a_failed_call_nothing_is_committed_and_only_stop_follows() {
    for (value, problem) in [("fail", "disk is full"), ("go elsewhere", "0 in in-7")] {
        let (bench, mut task, calls) = start("", &[value]).await;
        let error = task.consume().await.unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
        assert_eq!(committed(&bench), None);
        assert_eq!(calls.take(), ["in from in-0@0", "stop"]);
    }
}

#[tokio::test]
async fn records_that_were_taken_keep_their_rejections_and_are_not_offered_again() -> Result<()> {
    let (bench, mut task, calls) = start("errors.tolerance=all", &["reject", "busy"]).await;
    task.consume().await?;
    assert_eq!(calls.take(), ["in from in-0@0", "in from in-0@1"]);
    assert_eq!(bench.values("dead-letters"), ["reject"]);
    Ok(())
}

#[tokio::test]
async fn a_record_may_be_rejected_as_late_as_the_flush() -> Result<()> {
    for (tolerance, offset) in [("all", 3), ("none", 1)] {
        let more = format!("errors.tolerance={tolerance} | lag=0");
        let (bench, mut task, _) = start(&more, &["a", "reject later", "b"]).await;
        task.consume().await?;
        assert_eq!(bench.dead_letters(), []);
        assert_eq!(task.commit().await.is_ok(), tolerance == "all");
        assert_eq!(stage(&bench.dead_letters()[0]), "TASK_PUT");
        assert_eq!(committed(&bench), Some(offset));
    }
    Ok(())
}
