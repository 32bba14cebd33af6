//! A worker at ten times the usual size: idle, and with a backlog behind slow sinks.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use kconv_benches::report::{Report, Table, at_most, figure};
use kconv_test_servers::{eventually, run as run_command};

use crate::broker::{Broker, RECORDS, dump, record};
use crate::process::{mib, seconds};
use crate::worker::{Program, STRINGS, Worker};

const CONNECTORS: usize = 100;
const PARTITIONS_EACH: i32 = 10;
const SETTLING_TIME: Duration = Duration::from_secs(3);
const IDLE_TIME: Duration = Duration::from_secs(10);
const MOST_IDLE_PERCENT: f64 = 2.0;
/// The budget that `docs/reference/worker.md` states.
const MIB_FOR_WORKER: f64 = 32.0;
const MIB_FOR_SINK: f64 = 32.0;
/// A slow sink takes so many bytes at each of its turns. In all that is more than it reads ahead.
const BYTES_IN_TURN: usize = 64 << 10;
const TURNS: usize = 100;
const TURN_PAUSE: Duration = Duration::from_millis(20);

pub(crate) fn run(broker: &Broker, report: &mut Report) {
    let topics = Vec::from_iter((0..CONNECTORS).map(|it| format!("many-{it}")));
    broker.create(&topics, PARTITIONS_EACH);
    report.add("idle", idle(broker, &topics));
    report.add("backlog", backlog(broker, &topics));
}

fn idle(broker: &Broker, topics: &[String]) -> Table {
    let target = format!("% of a core; at most {MOST_IDLE_PERCENT}");
    let mut table = Table::new(1, ["idle", &target, "MiB"]);
    // The sinks get the line that each source has sent.
    for (name, start) in [
        (
            "file sources",
            start_sources as fn(&Broker, &[String]) -> Worker,
        ),
        ("file sinks", start_sinks),
    ] {
        let worker = start(broker, topics);
        sleep(SETTLING_TIME);
        let usage = worker.process.measure(|| sleep(IDLE_TIME));
        let percent = 100.0 * seconds(usage) / IDLE_TIME.as_secs_f64();
        let percent = at_most(percent, MOST_IDLE_PERCENT);
        table.row([format!("{CONNECTORS} {name}"), percent, figure(mib(usage))]);
    }
    table
}

fn start_sources(broker: &Broker, topics: &[String]) -> Worker {
    let folder = tempfile::tempdir().unwrap();
    let connectors = Vec::from_iter(topics.iter().map(|it| {
        fs::write(folder.path().join(it), "first\n").unwrap();
        format!("name={it}\nconnector.class=FileStreamSource\nfile={it}\ntopic={it}\n")
    }));
    let worker = Worker::spawn(Program::Kconv, broker, folder, STRINGS, &connectors);
    topics.iter().for_each(|it| broker.wait_for(it, 1));
    worker
}

fn start_sinks(broker: &Broker, topics: &[String]) -> Worker {
    let connectors = Vec::from_iter(topics.iter().map(|it| sink(it, it)));
    let folder = tempfile::tempdir().unwrap();
    let worker = Worker::spawn(Program::Kconv, broker, folder, STRINGS, &connectors);
    for topic in topics {
        eventually(|| fs::metadata(worker.path(topic)).is_ok_and(|it| it.len() > 0));
    }
    worker
}

fn backlog(broker: &Broker, topics: &[String]) -> Table {
    let header = [
        "slow sinks",
        "partitions of each",
        "its backlog",
        "MiB",
        "budget",
    ];
    let mut table = Table::new(0, header);
    let mut measure = |sinks: usize, topics: &str, partitions: u64, backlog: u64| {
        let peak = behind_slow_sinks(broker, &format!("slow-{sinks}-{backlog}"), sinks, topics);
        let budget = MIB_FOR_WORKER + sinks as f64 * MIB_FOR_SINK;
        let counts = [sinks as u64, partitions, backlog].map(|it| it.to_string());
        table.row(
            counts
                .into_iter()
                .chain([at_most(peak, budget), figure(budget)]),
        );
    };

    // In the order of their partitions, so that they are written in large batches.
    let partitions = topics.len() as u64 * PARTITIONS_EACH as u64;
    let places = topics
        .iter()
        .flat_map(|it| (0..PARTITIONS_EACH).map(move |number| (it, number)));
    let file = dump(places.flat_map(|(topic, partition)| {
        (0..500).map(move |number| {
            let mut message = record(topic, number);
            message["partition"] = partition.into();
            message
        })
    }));
    let mut backlog = 0;
    for copies in [1, 9] {
        broker.produce(file.path(), copies, &[]);
        backlog += copies * partitions * 500;
        measure(1, &topics.join(","), partitions, backlog);
    }
    let partitions = crate::broker::RECORD_PARTITIONS as u64;
    measure(CONNECTORS, broker.records(), partitions, RECORDS);
    table
}

/// The peak of a worker whose sinks all read `topics`, and write to pipes that are read slowly.
fn behind_slow_sinks(broker: &Broker, prefix: &str, count: usize, topics: &str) -> f64 {
    let names = Vec::from_iter((0..count).map(|it| format!("{prefix}-{it}")));
    let folder = tempfile::tempdir().unwrap();
    run_command(Command::new("mkfifo").args(&names).current_dir(&folder));
    let connectors = Vec::from_iter(names.iter().map(|it| sink(it, topics)));
    let worker = Worker::spawn(Program::Kconv, broker, folder, STRINGS, &connectors);
    let pipes = Vec::from_iter(names.iter().map(|it| File::open(worker.path(it)).unwrap()));
    let mut bytes = vec![0; BYTES_IN_TURN];
    for _ in 0..TURNS {
        for mut pipe in &pipes {
            pipe.read_exact(&mut bytes).unwrap();
        }
        sleep(TURN_PAUSE);
    }
    mib(worker.process.usage())
}

/// It writes to a file of its name.
fn sink(name: &str, topics: &str) -> String {
    format!("name={name}\nconnector.class=FileStreamSink\nfile={name}\ntopics={topics}\n")
}
