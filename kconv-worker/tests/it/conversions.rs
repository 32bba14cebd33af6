//! Between `rdkafka`'s messages and ours.

use kconv::Header;
use kconv_worker::rdkafka_0_40::{future_record, message};
use rdkafka::Timestamp;
use rdkafka::message::{OwnedHeaders, OwnedMessage};

fn consumed(headers: Option<OwnedHeaders>) -> OwnedMessage {
    OwnedMessage::new(
        None,
        Some(Vec::new()),
        "t".into(),
        Timestamp::CreateTime(17),
        2,
        5,
        headers,
    )
}

#[test]
fn a_message_keeps_all_that_it_has_both_ways() {
    let bare = consumed(None);
    let mut ours = message(&bare).unwrap();
    assert_eq!(
        (ours.partition, ours.offset, ours.timestamp),
        (Some(2), Some(5), Some(17))
    );
    ours.headers = vec![
        Header::new("a", Some(b"1".to_vec())),
        Header::new("a", None),
    ];

    let record = future_record(&ours);
    assert_eq!(
        (record.topic, record.partition, record.timestamp),
        ("t", Some(2), Some(17))
    );
    assert_eq!((record.key, record.payload), (Some(&[][..]), None));
    assert_eq!(message(&consumed(record.headers)).unwrap(), ours);
}
