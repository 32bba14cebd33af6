//! What a producer reports.

use kconv::ErrorKind;
use kconv_kafka::{Producer, SendRules};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};

use crate::{Cluster, message};

#[tokio::test]
async fn a_delivery_has_its_partition_offset_and_origin() {
    let cluster = Cluster::new();
    cluster.send(1, 5);
    let producer = Producer::new(&cluster.params(), SendRules::default()).unwrap();
    producer.report_deliveries();
    for (partition, origin) in [(1, 'a'), (0, 'b'), (1, 'c')] {
        producer.send(&message(partition), origin).await.unwrap();
    }
    producer.flush().await.unwrap();
    let deliveries = producer.take_deliveries().into_iter();
    let mut found =
        Vec::from_iter(deliveries.map(|it| (it.number, it.origin, it.partition, it.offset)));
    found.sort_unstable();
    assert_eq!(
        found,
        [
            (0, 'a', 1, Some(5)),
            (1, 'b', 0, Some(0)),
            (2, 'c', 1, Some(6))
        ]
    );
    assert!(producer.take_deliveries().is_empty());
}

#[tokio::test]
async fn a_message_that_was_not_refused_cannot_be_passed() {
    let cluster = Cluster::new();
    cluster.0.broker_down(1).unwrap();
    let producer = Producer::new(&cluster.params(), SendRules::default()).unwrap();
    producer.send(&message(0), ()).await.unwrap();
    producer.pass(0);
    assert_eq!((producer.sent(), producer.acknowledged()), (1, 0));

    cluster.0.broker_up(1).unwrap();
    producer.flush().await.unwrap();
    assert_eq!(producer.acknowledged(), 1);
    assert!(producer.take_deliveries().is_empty());
}

#[tokio::test]
async fn nothing_is_sent_behind_a_failed_delivery() {
    let cluster = Cluster::new();
    let denial = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    cluster.0.request_errors(RDKafkaApiKey::Produce, &[denial]);
    let params = cluster.params().with("enable.idempotence", "false");
    let producer = Producer::new(&params, SendRules::default()).unwrap();
    producer.send(&message(0), ()).await.unwrap();
    assert_eq!(
        producer.flush().await.unwrap_err().kind(),
        ErrorKind::Denied
    );
    let behind = producer.send(&message(0), ()).await;
    assert_eq!(behind.unwrap_err().kind(), ErrorKind::Denied);
    assert_eq!((producer.sent(), producer.acknowledged()), (1, 0));
}

#[tokio::test]
async fn a_sender_and_a_waiter_are_woken_when_the_broker_answers() {
    let cluster = Cluster::new();
    cluster.0.broker_down(1).unwrap();
    let params = cluster.params().with("queue.buffering.max.messages", "2");
    let producer = Producer::new(&params, SendRules::default()).unwrap();
    let sending = async {
        for _ in 0..5 {
            producer.send(&message(0), ()).await.unwrap();
        }
    };
    let waiting = async {
        assert_eq!((producer.sent(), producer.acknowledged()), (2, 0));
        cluster.0.broker_up(1).unwrap();
        producer.wait_for_acknowledged(5).await.unwrap();
    };
    tokio::join!(biased; sending, waiting);
    assert_eq!(producer.acknowledged(), 5);
}
