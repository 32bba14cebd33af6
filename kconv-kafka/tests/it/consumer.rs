//! Where a consumer starts, and what it commits.

use std::collections::BTreeMap;
use std::time::Duration;

use kconv::{ErrorKind, Params, Result};
use kconv_kafka::{Consumer, GroupOffsets, Positions, TopicPartition};

use crate::Cluster;

const POLL_WAIT: Duration = Duration::from_millis(100);
/// Only a broken test polls this often.
const MOST_POLLS: usize = 600;

fn partition(number: i32) -> TopicPartition {
    ("t".to_owned(), number)
}

/// The newer protocol spares the mock's wait for further members.
fn in_group(cluster: &Cluster) -> Params {
    cluster
        .params()
        .with("group.id", "g")
        .with("group.protocol", "consumer")
}

/// A member that has just been given both partitions.
fn join(params: &Params) -> Consumer {
    let consumer = Consumer::new(params).unwrap();
    consumer.subscribe(vec!["t".to_owned()]).unwrap();
    let mut added = (0..MOST_POLLS).map(|_| {
        assert!(consumer.poll(1, POLL_WAIT).unwrap().is_empty());
        consumer.rebalance().unwrap()
    });
    assert_eq!(
        added.find(|it| !it.is_empty()).unwrap(),
        [partition(0), partition(1)]
    );
    consumer
}

/// The places of the next messages, sorted.
fn read(consumer: &Consumer, count: usize) -> Result<Vec<String>> {
    let mut places = Vec::new();
    for _ in 0..MOST_POLLS {
        let batch = consumer.poll(count - places.len(), POLL_WAIT)?;
        places.extend(batch.iter().map(ToString::to_string));
        if places.len() == count {
            break;
        }
    }
    places.sort();
    Ok(places)
}

#[test]
fn assigned_partitions_start_at_their_offsets_on_any_thread() {
    let cluster = Cluster::new();
    cluster.send(0, 3);
    cluster.send(1, 2);
    let consumer = Consumer::new(&cluster.params()).unwrap();
    let ranges = consumer.offset_ranges(&[partition(1), partition(0)]);
    assert_eq!(ranges.unwrap(), [0..2, 0..3]);
    consumer
        .assign([(partition(0), Some(2)), (partition(1), None)])
        .unwrap();
    let reading = std::thread::spawn(move || read(&consumer, 3));
    assert_eq!(
        reading.join().unwrap().unwrap(),
        ["t/0@2", "t/1@0", "t/1@1"]
    );
}

#[test]
fn an_offset_beyond_the_end_is_an_error_that_names_it() {
    let cluster = Cluster::new();
    cluster.send(0, 3);
    let consumer = Consumer::new(&cluster.params()).unwrap();
    consumer.assign([(partition(0), Some(9))]).unwrap();
    let error = read(&consumer, 1).unwrap_err().to_string();
    assert!(
        error.contains("offset 9 of partition 0") && error.contains("ends at 3"),
        "{error}"
    );
}

#[test]
fn a_consumer_without_a_group_joins_none() {
    let cluster = Cluster::new();
    let consumer = Consumer::new(&cluster.params()).unwrap();
    let joined = consumer.subscribe(vec!["t".to_owned()]);
    assert_eq!(joined.unwrap_err().kind(), ErrorKind::Config);
}

#[test]
fn a_member_can_seek_in_a_partition_that_it_was_just_given() {
    let cluster = Cluster::new();
    cluster.send(0, 5);
    let consumer = join(&in_group(&cluster));
    consumer.seek("t", 0, 3).unwrap();
    assert_eq!(read(&consumer, 2).unwrap(), ["t/0@3", "t/0@4"]);

    consumer.set_paused(true).unwrap();
    consumer.seek("t", 0, 1).unwrap();
    consumer.set_paused(false).unwrap();
    assert_eq!(read(&consumer, 1).unwrap(), ["t/0@1"]);
    assert_eq!(
        consumer.seek("t", 2, 0).unwrap_err().kind(),
        ErrorKind::Config
    );
}

#[tokio::test]
async fn the_start_of_an_unread_partition_is_committed_once() {
    for (reset, start) in [("", 0), ("latest", 3)] {
        let cluster = Cluster::new();
        cluster.send(1, 3);
        let params = in_group(&cluster).with("auto.offset.reset", reset);
        let (consumer, mut positions) = (join(&params), Positions::default());
        consumer.pass_all(&mut positions);
        consumer.commit(&positions).unwrap();
        let committed = GroupOffsets::new(&params).unwrap().read().await.unwrap();
        assert_eq!(
            committed,
            BTreeMap::from([(partition(0), 0), (partition(1), start)])
        );

        positions.clear();
        consumer.pass_all(&mut positions);
        assert!(positions.is_empty());
    }
}

#[tokio::test]
async fn it_is_ready_from_a_messages_arrival_until_that_is_polled() {
    let cluster = Cluster::new();
    let consumer = Consumer::new(&cluster.params()).unwrap();
    consumer.assign([(partition(0), Some(0))]).unwrap();
    let made_before = consumer.until_ready();
    cluster.send(0, 2);
    made_before.await;
    for offset in 0..2 {
        let batch = loop {
            consumer.until_ready().await;
            let batch = consumer.poll(1, Duration::ZERO).unwrap();
            if !batch.is_empty() {
                break batch;
            }
        };
        assert_eq!(batch[0].offset(), offset);
    }
}
