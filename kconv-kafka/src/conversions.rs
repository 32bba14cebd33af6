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
/// A data error if a header's name is not UTF-8. `rdkafka` panics at such a name; the panic is caught,
/// but the program's panic hook sees it.
pub fn message(consumed: &impl rdkafka::Message) -> Result<Message<'_>> {
    let mut message = without_headers(consumed);
    let Some(headers) = consumed.headers() else {
        return Ok(message);
    };
    for index in 0..headers.count() {
        // Behind the trait there is no other way to read a name.
        let header = catch_unwind(AssertUnwindSafe(|| headers.get(index))).map_err(|_| {
            unreadable(
                Error::data(format!("the name of header {} is not UTF-8", index + 1)),
                &message,
            )
        })?;
        message
            .headers
            .push(Header::new(header.key, header.value.map(<[u8]>::to_vec)));
    }
    Ok(message)
}

/// A record for a `BaseProducer` or a `ThreadedProducer`.
///
/// It keeps the message's partition; set that to `None` for the producer to choose one, and the
/// producer's `partitioner` to `murmur2_random` for it to choose as Java does. librdkafka sends a
/// timestamp of 0 as the present time.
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
    let BaseRecord {
        topic,
        partition,
        payload,
        key,
        timestamp,
        headers,
        ..
    } = base_record(message);
    FutureRecord {
        topic,
        partition,
        payload,
        key,
        timestamp,
        headers,
    }
}

pub(crate) fn without_headers(consumed: &impl rdkafka::Message) -> Message<'_> {
    let mut message = Message::new(consumed.topic());
    (message.partition, message.offset) = (Some(consumed.partition()), Some(consumed.offset()));
    message.timestamp = consumed.timestamp().to_millis();
    message.key = consumed.key().map(Cow::Borrowed);
    message.value = consumed.payload().map(Cow::Borrowed);
    message
}

pub(crate) fn unreadable(error: Error, message: &Message<'_>) -> Error {
    let (partition, offset) = (
        message.partition.unwrap_or(-1),
        message.offset.unwrap_or(-1),
    );
    let topic = &message.topic;
    error.context(format!(
        "cannot read the message at {topic}/{partition}@{offset}"
    ))
}

fn owned_headers(headers: &[Header]) -> OwnedHeaders {
    headers.iter().fold(
        OwnedHeaders::new_with_capacity(headers.len()),
        |all, header| {
            all.insert(rdkafka::message::Header {
                key: &header.name,
                value: header.value.as_deref(),
            })
        },
    )
}
