//! From one task to two, and from one worker to two.

use std::time::{Duration, Instant};

use kconv_benches::report::{Report, Table, figure};
use kconv_test_servers::eventually;
use serde_json::{Value, json};

use crate::broker::Broker;
use crate::process::seconds;
use crate::worker::{PLAIN_JSON, Program, Worker};

/// For the tasks' consumers to share out the partitions, which the REST API does not show.
const REBALANCE_TIME: Duration = Duration::from_secs(2);

/// Each is for a second.
struct Rates {
    messages: f64,
    worker_seconds: f64,
    broker_seconds: f64,
}

pub(crate) fn run(broker: &Broker, report: &mut Report) {
    let shapes = [(1, 1), (1, 2), (2, 2)];
    let rates = shapes.map(|(workers, tasks)| measure(broker, workers, tasks));
    let figures = [
        "messages a second",
        "over one task",
        "workers' cores",
        "broker's cores",
    ];
    let mut table = Table::new(0, ["workers", "tasks"].into_iter().chain(figures));
    for ((workers, tasks), it) in shapes.into_iter().zip(&rates) {
        let gain = it.messages / rates[0].messages;
        let figures = [it.messages, gain, it.worker_seconds, it.broker_seconds].map(figure);
        table.row(
            [workers.to_string(), tasks.to_string()]
                .into_iter()
                .chain(figures),
        );
    }
    report.add("tasks", table);
}

fn measure(broker: &Broker, worker_count: usize, tasks: usize) -> Rates {
    let (source, name) = (
        broker.changes(),
        format!("workers-{worker_count}-tasks-{tasks}"),
    );
    broker.create(&[&name], 2);
    let storage = ["config", "offset", "status"]
        .map(|it| format!("{it}.storage.topic={name}-{it}\n{it}.storage.replication.factor=1\n"));
    let settings = format!("{PLAIN_JSON}group.id={name}\n{}", storage.concat());
    let start = |_| Worker::start(Program::Kconv, broker, &settings);
    let workers = Vec::from_iter((0..worker_count).map(start));

    let connector = json!({"name": name, "initial_state": "PAUSED", "config": {
        "connector.class": "TopicCopy",
        "tasks.max": tasks.to_string(),
        "topics": source,
        "target.topic": name,
        "consumer.override.heartbeat.interval.ms": "100",
    }});
    workers[0].call("POST /connectors", &connector.to_string());
    eventually(|| is_spread(&workers, &name, tasks));
    std::thread::sleep(REBALANCE_TIME);
    let total = broker.count(source);
    workers[0].call(&format!("PUT /connectors/{name}/resume"), "");

    let used = || {
        workers
            .iter()
            .map(|it| seconds(it.process.usage()))
            .sum::<f64>()
    };
    let skipped = broker.wait_for_at_least(&name, 1);
    let (started, before, broker_before) = (Instant::now(), used(), seconds(broker.usage()));
    broker.wait_for(&name, total);
    let time = started.elapsed().as_secs_f64();
    Rates {
        messages: (total - skipped) as f64 / time,
        worker_seconds: (used() - before) / time,
        broker_seconds: (seconds(broker.usage()) - broker_before) / time,
    }
}

/// Whether all tasks are paused, and each worker has some.
fn is_spread(workers: &[Worker], name: &str, count: usize) -> bool {
    let (_, status) = (workers[0].http).call(&format!("GET /connectors/{name}/status"), "");
    let status: Value = serde_json::from_str(&status).unwrap();
    let tasks = status["tasks"].as_array().into_iter().flatten();
    let paused = tasks.filter(|it| it["state"] == "PAUSED");
    let mut owners = Vec::from_iter(paused.map(|it| &it["worker_id"]));
    let has_all = owners.len() == count;
    owners.dedup();
    has_all && owners.len() == workers.len()
}
