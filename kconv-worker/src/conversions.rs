//! Between `rdkafka`'s messages and ours.
#![cfg_attr(not(feature = "rdkafka-0_40"), allow(dead_code, unreachable_pub))]

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kconv::{Error, Header, Message, Result};
use rdkafka::message::{Headers, OwnedHeaders};
use rdkafka::producer::{BaseRecord, FutureRecord};

/// A consumed message, for [`Decoder::decode`](kconv::Decoder::decode) or
/// [`Pipeline::convert`](kconv::Pipeline::convert).
///
/// # Errors
///
/// A data error if a header's name is not UTF-8.
pub fn message(consumed: &impl rdkafka::Message) -> Result<Message<'_>> {
    let (message, readable) = salvage(consumed);
    readable.map(|()| message)
}

/// A record for a `BaseProducer` or a `ThreadedProducer`.
///
/// It keeps the message's partition; set that to `None` for the producer to choose one, and the
/// producer's `partitioner` to `murmur2_random` for it to choose as Java does.
pub fn base_record<'a>(message: &'a Message<'_>) -> BaseRecord<'a, [u8], [u8]> {
    BaseRecord {
        topic: &message.topic,
        partition: message.partition,
        payload: message.value.as_deref(),
        key: message.key.as_deref(),
        timestamp: message.timestamp,
        headers: (!message.headers.is_empty()).then(|| owned_headers(&message.headers)),
        delivery_opaque: (),
    }
}

/// [`base_record`] for a `FutureProducer`.
pub fn future_record<'a>(message: &'a Message<'_>) -> FutureRecord<'a, [u8], [u8]> {
    let BaseRecord { topic, partition, payload, key, timestamp, headers, .. } =
        base_record(message);
    FutureRecord { topic, partition, payload, key, timestamp, headers }
}

/// All of a message that can be read, and whether that is the whole.
pub(crate) fn salvage(consumed: &impl rdkafka::Message) -> (Message<'_>, Result<()>) {
    let mut message = Message::new(consumed.topic());
    (message.partition, message.offset) = (Some(consumed.partition()), Some(consumed.offset()));
    message.timestamp = consumed.timestamp().to_millis();
    message.key = consumed.key().map(Cow::Borrowed);
    message.value = consumed.payload().map(Cow::Borrowed);
    let Some(headers) = consumed.headers() else { return (message, Ok(())) };
    let mut readable = Ok(());
    for index in 0..headers.count() {
        // `rdkafka` panics at a name that is not UTF-8, and has no other safe way to read one.
        match catch_unwind(AssertUnwindSafe(|| headers.get(index))) {
            Ok(it) => message.headers.push(Header::new(it.key, it.value.map(<[u8]>::to_vec))),
            Err(_) => {
                let problem = format!("the name of header {} is not UTF-8", index + 1);
                readable =
                    Err(Error::data(problem).context(format!("cannot read {}", place(&message))));
            }
        }
    }
    (message, readable)
}

/// `the message at orders/0@17`.
pub(crate) fn place(message: &Message<'_>) -> String {
    let (partition, offset) = (message.partition.unwrap_or(-1), message.offset.unwrap_or(-1));
    format!("the message at {}/{partition}@{offset}", message.topic)
}

fn owned_headers(headers: &[Header]) -> OwnedHeaders {
    headers.iter().fold(OwnedHeaders::new_with_capacity(headers.len()), |all, header| {
        all.insert(rdkafka::message::Header { key: &header.name, value: header.value.as_deref() })
    })
}
