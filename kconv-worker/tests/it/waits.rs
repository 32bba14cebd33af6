//! The default time-outs that pass inside librdkafka, and so on the real clock. Each test has one
//! outage that is a little shorter, and one that is a little longer.

use std::thread::{self, sleep};
use std::time::Duration;

use kconv::{ErrorKind, Message, Result};
use kconv_kafka::TopicWriter;
use kconv_worker::Worker;

use crate::distributed::{GROUP, cluster, running_on};
use crate::http::{probing, serve};
use crate::support::{Cluster, Events, block_on, eventually};

fn side_by_side<T: Send>(seconds: [u64; 2], outage: impl Fn(u64) -> T + Sync) -> [T; 2] {
    let outage = &outage;
    thread::scope(|scope| {
        seconds
            .map(|seconds| scope.spawn(move || outage(seconds)))
            .map(|it| it.join().unwrap())
    })
}

/// Starts `work` as the broker goes down for some seconds.
fn during_outage(
    cluster: &Cluster,
    seconds: u64,
    work: impl FnOnce() -> Result<()> + Send,
) -> Result<(), ErrorKind> {
    cluster.mock.broker_down(1).unwrap();
    thread::scope(|scope| {
        let working = scope.spawn(work);
        sleep(Duration::from_secs(seconds));
        cluster.mock.broker_up(1).unwrap();
        working.join().unwrap().map_err(|error| error.kind())
    })
}

#[test]
#[ignore = "waits for a minute"]
fn a_worker_waits_a_minute_for_its_first_broker() {
    let outcomes = side_by_side([55, 65], |seconds| {
        let cluster = Cluster::new(&[]);
        let settings = cluster.worker("");
        let stop = async { tokio::time::sleep(Duration::from_secs(70)).await };
        during_outage(&cluster, seconds, || {
            block_on(Worker::new().run_until(&settings, &[], stop))
        })
    });
    assert_eq!(outcomes, [Ok(()), Err(ErrorKind::Unavailable)]);
}

#[test]
#[ignore = "waits for 20 seconds"]
fn a_command_waits_15_seconds_for_its_first_broker() {
    let outcomes = side_by_side([11, 19], |seconds| {
        let cluster = Cluster::new(&[]);
        let client = cluster.client();
        during_outage(&cluster, seconds, || TopicWriter::open(&client).map(drop))
    });
    assert_eq!(outcomes, [Ok(()), Err(ErrorKind::Unavailable)]);
}

#[test]
#[ignore = "waits for two minutes"]
fn a_command_tries_to_deliver_for_two_minutes() {
    let outcomes = side_by_side([115, 125], |seconds| {
        let cluster = Cluster::new(&["t"]);
        let writer = TopicWriter::open(&cluster.client()).unwrap();
        let deliver = || {
            writer
                .send(&Message::new("t"))
                .and_then(|()| writer.flush())
        };
        during_outage(&cluster, seconds, deliver)
    });
    assert_eq!(outcomes, [Ok(()), Err(ErrorKind::Io)]);
}

#[test]
#[ignore = "waits for half a minute"]
fn a_worker_that_is_cut_off_keeps_its_tasks_for_10_seconds() {
    let running_after = side_by_side([8, 12], |seconds| {
        let (cluster, events) = (cluster(), Events::default());
        let group = GROUP.replace("session.timeout.ms=20000", "");
        let (running, api) = serve(&cluster, &probing(&events), &group);
        api.call(
            "PUT /connectors/p/config",
            r#"{"connector.class":"Probe"}"#,
            201,
        );
        eventually(|| running_on(&api) == 1);
        cluster.mock.broker_down(1).unwrap();
        sleep(Duration::from_secs(seconds));
        let count = running_on(&api);
        cluster.mock.broker_up(1).unwrap();
        running.stop();
        count
    });
    assert_eq!(running_after, [1, 0]);
}
