//! Exactly-once: where transactions end, and what is left of one that does not.

use std::collections::VecDeque;

use kconv::{Data, Error, Message, Record, Result, async_trait};
use kconv_connector::bench::{Bench, SourceRun};
use kconv_connector::{
    ConnectorPlugin, Delivery, Position, SinkBatch, SinkCommit, SinkConnector, SinkTask,
    SourceConnector, SourceRecord, SourceTask, TaskContext, TopicPartition,
};

use crate::{Calls, params};

/// Gives the batches of a script such as `1 2@ | 3@! 4?`, from its stored offset
/// on. `@` gives a number its offset, `!` ends a transaction, and `?` rejects it.
#[derive(Clone)]
struct Script {
    batches: VecDeque<&'static str>,
    is_capable: bool,
    stored: i64,
    calls: Calls,
}

#[async_trait]
impl SourceConnector for Script {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let stored = cx.offsets().get(&Position::new());
        let stored = stored.and_then(|it| it.integer("n")).unwrap_or(0);
        Ok(Box::new(Self {
            stored,
            ..self.clone()
        }))
    }

    fn supports_exactly_once(&self) -> bool {
        self.is_capable
    }

    fn defines_transaction_boundaries(&self) -> bool {
        self.is_capable
    }
}

#[async_trait]
impl SourceTask for Script {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        let words = self.batches.pop_front().unwrap_or_default();
        let records = words.split_whitespace().filter_map(|word| {
            let number: i64 = word.trim_end_matches(['@', '!', '?']).parse().unwrap();
            let plain = SourceRecord::new(Record::new("out").with_value(Data::schemaless(number)));
            let record = word.chars().fold(plain, |record, mark| match mark {
                '@' => record.at(&Position::new(), Position::new().with_integer("n", number)),
                '!' => record.ending_transaction(),
                '?' => record.rejected(Error::data("it is bad")),
                _ => record,
            });
            (number > self.stored).then_some(record)
        });
        Ok(records.collect())
    }

    fn wants_deliveries(&self) -> bool {
        true
    }

    async fn delivered(&mut self, deliveries: &[Delivery]) -> Result<()> {
        self.calls.push(format!("{} delivered", deliveries.len()));
        Ok(())
    }
}

fn try_bench(script: &'static str, is_capable: bool, more: &str) -> Result<(Bench, Calls)> {
    let calls = Calls::default();
    let script = Script {
        batches: script.split('|').collect(),
        is_capable,
        stored: 0,
        calls: calls.clone(),
    };
    let plugin = ConnectorPlugin::source("test.Script", &[], move |_| Ok(script.clone()));
    Ok((Bench::new(&plugin, &params(more))?, calls))
}

fn bench(script: &'static str, more: &str) -> (Bench, Calls) {
    let settings = format!("exactly.once.support=required | {more}");
    try_bench(script, true, &settings).unwrap()
}

async fn run(bench: &Bench, polls: usize) -> Result<SourceRun> {
    let mut task = bench.start_source(0).await?;
    for _ in 0..polls {
        task.poll().await?;
    }
    Ok(task)
}

/// The committed transactions, written like a script. A dead letter is `?`.
fn committed(bench: &Bench) -> String {
    let word = |message: &Message<'_>| match &*message.topic {
        "out" => String::from_utf8_lossy(message.value.as_deref().unwrap()).into_owned(),
        _ => "?".to_owned(),
    };
    let transactions = bench.transactions().into_iter();
    let each = transactions.map(|it| Vec::from_iter(it.iter().map(word)).join(" "));
    Vec::from_iter(each).join(" | ")
}

#[tokio::test]
async fn each_boundary_commits_where_it_says() -> Result<()> {
    for (boundary, running, stopped) in [
        ("poll", "1 2 3 | 4 5 6", "1 2 3 | 4 5 6"),
        ("interval", "", "1 2 3 4 5 6"),
        ("connector", "1 | 2 | 3 4 5", "1 | 2 | 3 4 5"),
    ] {
        let settings = format!("transaction.boundary={boundary}");
        let (bench, _) = bench("1@! 2@! 3@ | 4@ 5@! 6@", &settings);
        let task = run(&bench, 2).await?;
        assert_eq!(committed(&bench), running, "{boundary}");
        task.stop().await?;
        assert_eq!(committed(&bench), stopped, "{boundary}");
    }
    Ok(())
}

#[tokio::test]
async fn no_crash_repeats_records_that_lie_beyond_the_last_offset() -> Result<()> {
    for boundary in ["poll", "interval", "connector"] {
        for polls_before_crash in 0..=4 {
            let settings = format!("transaction.boundary={boundary}");
            let (bench, _) = bench("1 2@! 3 | 4 5 | 6@! 7 8@! 9 | 10@!", &settings);
            let mut task = bench.start_source(0).await?;
            for _ in 0..polls_before_crash {
                task.poll().await?;
                task.commit().await?;
            }
            drop(task);
            run(&bench, 4).await?.stop().await?;
            let all = Vec::from_iter((1..=10).map(|it| it.to_string()));
            assert_eq!(bench.values("out"), all, "{boundary} {polls_before_crash}");
        }
    }
    Ok(())
}

#[tokio::test]
async fn an_interval_that_has_ended_commits_at_the_next_offset() -> Result<()> {
    let (bench, _) = bench("1@ 2 | 3 | 4@ 5", "transaction.boundary=interval");
    let mut task = run(&bench, 1).await?;
    task.commit().await?;
    task.poll().await?;
    assert_eq!(committed(&bench), "");
    task.poll().await?;
    task.stop().await?;
    assert_eq!(committed(&bench), "1 2 3 4");
    Ok(())
}

#[tokio::test]
async fn a_snapshot_is_committed_at_its_marks_and_repeated_after_a_crash() -> Result<()> {
    let (bench, _) = bench("1 2! | 3 4@!", "");
    drop(run(&bench, 1).await?);
    run(&bench, 2).await?;
    assert_eq!(committed(&bench), "1 2 | 1 2 | 3 4");
    Ok(())
}

#[tokio::test]
async fn a_task_that_wakes_after_its_successor_commits_nothing() -> Result<()> {
    let (bench, _) = bench("1@ | 2@ | 3@", "");
    let mut frozen = run(&bench, 1).await?;
    run(&bench, 3).await?;
    let error = frozen.poll().await.unwrap_err();
    assert!(error.to_string().contains("fenced"), "{error}");
    assert_eq!(bench.values("out"), ["1", "2", "3"]);
    Ok(())
}

#[tokio::test]
async fn a_dead_letter_is_committed_also_when_it_ends_the_task() {
    for (script, tolerance, expected) in [
        ("1@ 2@? 3@", "all", "1 ? 3"),
        ("1@ 2@? 3@", "none", "1 ?"),
        // The record before the bad one has no offset, and would be read again.
        ("1 2? 3@", "none", "?"),
    ] {
        let (bench, _) = bench(script, &format!("errors.tolerance={tolerance}"));
        assert_eq!(run(&bench, 1).await.is_ok(), tolerance == "all");
        assert_eq!(committed(&bench), expected, "{script} {tolerance}");
    }
}

#[tokio::test]
async fn a_task_hears_only_of_committed_deliveries() -> Result<()> {
    let (bench, calls) = bench("1 2@ 3 | 4 | 5", "");
    run(&bench, 3).await?.stop().await?;
    assert_eq!(calls.take(), ["2 delivered"]);
    Ok(())
}

#[test]
fn a_connector_is_refused_what_it_does_not_declare() {
    for setting in [
        "exactly.once.support=required",
        "transaction.boundary=connector",
    ] {
        let error = try_bench("", false, setting).map(drop).unwrap_err();
        assert_eq!(error.setting(), setting.split('=').next());
    }
}

/// Rejects the value 0.
#[derive(Clone)]
struct TransactionalSink(Calls);

#[async_trait]
impl SinkConnector for TransactionalSink {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        assert!(cx.connector_context().transactional_id().is_some());
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl SinkTask for TransactionalSink {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        for (index, record) in batch.records().iter().enumerate() {
            if record.value.as_ref().as_i64()? == 0 {
                batch.reject(index, Error::data("it is bad"));
            }
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn is_transactional(&self) -> bool {
        true
    }

    async fn commit_transaction(&mut self, commit: &SinkCommit) -> Result<()> {
        let offsets = Vec::from_iter(commit.offsets().values());
        self.0.push(format!("commit {offsets:?}"));
        Ok(())
    }
}

#[tokio::test]
async fn a_sink_commits_no_transaction_that_goes_past_a_bad_record() -> Result<()> {
    let (calls, partition) = (Calls::default(), TopicPartition::new("in", 0));
    let sink = TransactionalSink(calls.clone());
    let plugin = ConnectorPlugin::sink("test.Sink", &[], move |_| Ok(sink.clone()));
    let settings = params("topics=in | exactly.once.support=required");
    let bench = Bench::new(&plugin, &settings)?;
    let produce = |value: &[u8]| bench.produce(&Message::new("in").with_value(value));
    let mut task = bench.start_sink(0).await?;
    task.assign(std::slice::from_ref(&partition)).await?;
    produce(b"1");
    task.consume().await?;
    task.commit().await?;

    for value in [b"2", b"0", b"3"] {
        produce(value);
    }
    assert!(task.consume().await.is_err());
    assert_eq!(calls.take(), ["commit [1]"]);
    assert_eq!(bench.committed()[&partition], 1);
    Ok(())
}
