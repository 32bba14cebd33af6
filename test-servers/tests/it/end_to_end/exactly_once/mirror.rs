//! MirrorMaker's source connector, whose tasks share the partitions.

use std::cell::RefCell;

use rdkafka::ClientConfig;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use super::distributed::{INTERVAL, holder, worker_file};
use super::{Output, PATIENCE};
use crate::binary::Sandbox;
use crate::on_broker::{KAFKA, Topic};

#[test]
#[ignore = "needs a broker"]
fn a_task_whose_number_is_gone_is_fenced_and_a_killed_one_repeats_nothing() {
    let (sandbox, servers) = (Sandbox::new(), KAFKA.address());
    for topic in ["fewer", "once.fewer"] {
        Topic::create(topic, 2, &[]);
    }
    let outputs = [0, 1].map(|partition| Output::of("once.fewer", partition));
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", &servers)
        .set("enable.idempotence", "true");
    let (producer, fed): (BaseProducer, _) = (config.create().unwrap(), RefCell::new(Vec::new()));
    let feed = || {
        let fed = &mut *fed.borrow_mut();
        for value in (fed.len()..fed.len() + 500).map(|it| it.to_string()) {
            for partition in [0, 1] {
                let record = BaseRecord::<(), _>::to("fewer").payload(&value);
                producer.send(record.partition(partition)).unwrap();
            }
            fed.push(value);
        }
        producer.flush(PATIENCE).unwrap();
    };
    let all_arrive = || outputs.iter().for_each(|it| it.wait_for(&fed.borrow()));
    let with_tasks = |count: usize| {
        format!(
            "connector.class=MirrorSourceConnector | tasks.max={count} | topics=fewer | \
             source.cluster.alias=once | source.cluster.bootstrap.servers={servers} | \
             target.cluster.bootstrap.servers={servers} | heartbeats.replication.enabled=false | \
             replication.factor=1 | offset-syncs.topic.replication.factor=1 | \
             exactly.once.support=required | {INTERVAL}"
        )
    };
    let files = ["a", "b"].map(|name| worker_file(&sandbox, name, "fewer"));
    let mut workers = files.each_ref().map(|file| sandbox.start(file, &[]));

    // Task 1 has partition 1, and no successor will take its transactional id.
    outputs[1].until_aborted(1, || {
        workers[0].put("fewer", &with_tasks(2));
        feed();
        all_arrive();
        let frozen = holder(&workers, "fewer", 1);
        outputs[1].freeze_in_transaction(workers[frozen].pid(), feed);
        workers[1 - frozen].put("fewer", &with_tasks(1));
        feed();
        all_arrive();
        workers[frozen].signal("CONT");
        feed();
        all_arrive();
    });

    outputs[0].until_aborted(1, || {
        let killed = holder(&workers, "fewer", 0);
        outputs[0].freeze_in_transaction(workers[killed].pid(), feed);
        workers[killed].kill();
        workers[killed] = sandbox.start(&files[killed], &[]);
        all_arrive();
    });
}
