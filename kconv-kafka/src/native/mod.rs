//! The calls of librdkafka that the crate `rdkafka` lacks, or makes with a panic.
#![expect(unsafe_code, reason = "`rdkafka` has no safe form of these calls")]

pub(crate) mod admin;
pub(crate) mod events;
mod tokens;

use std::ffi::{CStr, CString, c_int};
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::bindings::{self as c, rd_kafka_admin_op_t as Operation};
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;
use rdkafka::types::RDKafkaRespErr;

pub(crate) use self::tokens::{Clients, LoggedIn, RawClient, SaslToken};

/// An object of librdkafka's that is not null, and the function that frees it.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

/// A request for topics' ids, whose answer is still to come.
pub(crate) struct TopicIdRequest<C: ConsumerContext> {
    answers: Owned<c::rd_kafka_queue_t>,
    /// A queue must be dropped before its client.
    _consumer: Arc<LoggedIn<BaseConsumer<C>>>,
}

// SAFETY: librdkafka's queues have a lock of their own, and any thread may poll or destroy one.
unsafe impl<C: ConsumerContext> Send for TopicIdRequest<C> {}

/// A header as it lies in a message.
pub(crate) struct RawHeader<'a> {
    /// Up to its first NUL.
    pub(crate) name: &'a [u8],
    pub(crate) name_has_nul: bool,
    pub(crate) value: Option<&'a [u8]>,
}

/// Visits a message's headers in order, whatever bytes their names hold.
pub(crate) fn headers<'a>(
    message: &'a BorrowedMessage<'_>,
    mut visit: impl FnMut(RawHeader<'a>),
) -> Result<(), Code> {
    let (mut list, mut name, mut value, mut size) = (ptr::null_mut(), ptr::null(), ptr::null(), 0);
    // SAFETY: the message owns the list and its names and values, and is borrowed for as long as
    // they are. A name ends in a NUL, and a value that is not null has `size` bytes.
    unsafe {
        match succeeded(c::rd_kafka_message_headers(message.ptr(), &mut list)) {
            Err(Code::NoEnt) => return Ok(()),
            parsed => parsed?,
        }
        for index in 0..c::rd_kafka_header_cnt(list) {
            succeeded(c::rd_kafka_header_get_all(
                list, index, &mut name, &mut value, &mut size,
            ))?;
            let text = CStr::from_ptr(name).to_bytes();
            let bytes = (!value.is_null()).then(|| std::slice::from_raw_parts(value.cast(), size));
            // No call gives a name's length. But a value lies right behind its name, and a search
            // by name compares lengths.
            let name_has_nul = match bytes {
                Some(_) => value.addr() != name.addr() + text.len() + 1,
                None => {
                    let found = c::rd_kafka_header_get(list, 0, name, &mut value, &mut size);
                    succeeded(found).is_err()
                }
            };
            visit(RawHeader {
                name: text,
                name_has_nul,
                value: bytes,
            });
        }
    }
    Ok(())
}

/// Counts as a poll for `max.poll.interval.ms`, and takes nothing from the consumer's queue.
pub(crate) fn poll_nothing<C: ConsumerContext>(consumer: &BaseConsumer<C>) {
    // SAFETY: the client is borrowed, and a batch of size 0 is not written to.
    unsafe {
        let queue = c::rd_kafka_queue_get_consumer(consumer.client().native_ptr());
        if !queue.is_null() {
            let queue = Owned(queue, c::rd_kafka_queue_destroy);
            c::rd_kafka_consume_batch_queue(queue.0, 0, [].as_mut_ptr(), 0);
        }
    }
}

/// Sets each offset to the next that the consumer will hand out, or to `Invalid` if it has read
/// nothing there. Unlike `rdkafka`'s `position`, it does not wait for the client's main thread.
pub(crate) fn fill_positions<C: ConsumerContext>(
    consumer: &BaseConsumer<C>,
    partitions: &mut TopicPartitionList,
) {
    // SAFETY: the client is borrowed, and the list is borrowed for writing.
    unsafe { c::rd_kafka_position(consumer.client().native_ptr(), partitions.ptr()) };
}

/// A partition's high watermark, as the latest answer to a fetch has given it.
pub(crate) fn cached_end<C: ConsumerContext>(
    consumer: &BaseConsumer<C>,
    topic: &str,
    partition: i32,
) -> Option<i64> {
    let (client, topic) = (consumer.client().native_ptr(), CString::new(topic).ok()?);
    let (mut low, mut high) = (-1, -1);
    // SAFETY: the client and the name are borrowed, and only the two numbers are written to.
    unsafe {
        c::rd_kafka_get_watermark_offsets(client, topic.as_ptr(), partition, &mut low, &mut high);
    }
    (high >= 0).then_some(high)
}

/// Whether a consumer has a generation in its group.
pub(crate) fn has_generation<C: ConsumerContext>(consumer: &BaseConsumer<C>) -> bool {
    // SAFETY: the client is borrowed, and gives a copy of its metadata or null.
    unsafe {
        let member = c::rd_kafka_consumer_group_metadata(consumer.client().native_ptr());
        !member.is_null() && {
            let member = Owned(member, c::rd_kafka_consumer_group_metadata_destroy);
            c::rd_kafka_consumer_group_metadata_generation_id(member.0) >= 0
        }
    }
}

/// Has a group forget its offsets in these partitions, and no others. It blocks.
pub(crate) fn delete_offsets<C: ConsumerContext>(
    consumer: &BaseConsumer<C>,
    group: &str,
    partitions: &TopicPartitionList,
    timeout: Duration,
) -> KafkaResult<()> {
    let (client, group) = (consumer.client().native_ptr(), CString::new(group)?);
    // SAFETY: the client is borrowed for longer than all that is made here, and librdkafka copies
    // the arguments. An answer without an error is of this request's type, and owns its lists.
    let deleted = unsafe {
        let answers = Owned(c::rd_kafka_queue_new(client), c::rd_kafka_queue_destroy);
        let operation = Operation::RD_KAFKA_ADMIN_OP_DELETECONSUMERGROUPOFFSETS;
        let options = options(client, operation, timeout);
        let request = c::rd_kafka_DeleteConsumerGroupOffsets_new(group.as_ptr(), partitions.ptr());
        let request = Owned(request, c::rd_kafka_DeleteConsumerGroupOffsets_destroy);
        let requests = &mut [request.0];
        c::rd_kafka_DeleteConsumerGroupOffsets(
            client,
            requests.as_mut_ptr(),
            1,
            options.0,
            answers.0,
        );
        answer(&answers, timeout * 2)
            .unwrap_or(Err(Code::OperationTimedOut))
            .and_then(|event| {
                let (result, mut count) = (
                    c::rd_kafka_event_DeleteConsumerGroupOffsets_result(event.0),
                    0,
                );
                let groups =
                    c::rd_kafka_DeleteConsumerGroupOffsets_result_groups(result, &mut count);
                items(groups, count).iter().try_for_each(|&group| {
                    let lists = c::rd_kafka_group_result_partitions(group)
                        .as_ref()
                        .into_iter();
                    let mut answered = lists.flat_map(|list| items(list.elems, list.cnt as usize));
                    succeeded(c::rd_kafka_error_code(c::rd_kafka_group_result_error(
                        group,
                    )))
                    .and_then(|()| answered.try_for_each(|partition| succeeded(partition.err)))
                })
            })
    };
    deleted.map_err(KafkaError::AdminOp)
}

impl<C: ConsumerContext> TopicIdRequest<C> {
    /// Asks this broker, or else the cluster's controller. No name may come twice.
    pub(crate) fn send<'a>(
        consumer: &Arc<LoggedIn<BaseConsumer<C>>>,
        topics: impl Iterator<Item = &'a String>,
        broker: Option<i32>,
        timeout: Duration,
    ) -> Self {
        let client = consumer.client().native_ptr();
        let names: Vec<_> = topics
            .flat_map(|name| CString::new(name.as_str()))
            .collect();
        let mut names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        // SAFETY: the request keeps the client alive, and librdkafka copies the arguments. The
        // text of an error has no room, so none is written.
        unsafe {
            let answers = Owned(c::rd_kafka_queue_new(client), c::rd_kafka_queue_destroy);
            let options = options(client, Operation::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, timeout);
            if let Some(broker) = broker {
                c::rd_kafka_AdminOptions_set_broker(options.0, broker, ptr::null_mut(), 0);
            }
            let topics =
                c::rd_kafka_TopicCollection_of_topic_names(names.as_mut_ptr(), names.len());
            let topics = Owned(topics, c::rd_kafka_TopicCollection_destroy);
            c::rd_kafka_DescribeTopics(client, topics.0, options.0, answers.0);
            Self {
                answers,
                _consumer: Arc::clone(consumer),
            }
        }
    }

    /// `None` until the answer has come. It lacks the topics that have no id, as before Kafka 2.8,
    /// or do not exist.
    pub(crate) fn answer(&self, wait: Duration) -> Option<KafkaResult<Vec<(String, u128)>>> {
        // SAFETY: an answer without an error is of this request's type, and owns the descriptions
        // and their names and ids, which are copied before it is dropped.
        let ids = answer(&self.answers, wait)?.map(|event| unsafe {
            let (result, mut count) = (c::rd_kafka_event_DescribeTopics_result(event.0), 0);
            let topics = c::rd_kafka_DescribeTopics_result_topics(result, &mut count);
            let described = items(topics, count).iter().filter_map(|&topic| {
                let name =
                    Some(c::rd_kafka_TopicDescription_name(topic)).filter(|it| !it.is_null())?;
                let id = c::rd_kafka_TopicDescription_topic_id(topic);
                let high = u128::from(c::rd_kafka_Uuid_most_significant_bits(id).cast_unsigned());
                let low = u128::from(c::rd_kafka_Uuid_least_significant_bits(id).cast_unsigned());
                Some((
                    CStr::from_ptr(name).to_string_lossy().into_owned(),
                    high << 64 | low,
                ))
            });
            described.filter(|(_, id)| *id != 0).collect()
        });
        Some(ids.map_err(KafkaError::AdminOp))
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is the object's one owner, and holds the function that frees its type.
        unsafe { (self.1)(self.0) }
    }
}

/// # Safety
///
/// `client` must be alive.
unsafe fn options(
    client: *mut c::rd_kafka_t,
    operation: Operation,
    timeout: Duration,
) -> Owned<c::rd_kafka_AdminOptions_t> {
    // SAFETY: each operation that is used here is known, so the options are not null. The text of an error has no
    // room, so none is written.
    unsafe {
        let options = c::rd_kafka_AdminOptions_new(client, operation);
        c::rd_kafka_AdminOptions_set_request_timeout(options, millis(timeout), ptr::null_mut(), 0);
        Owned(options, c::rd_kafka_AdminOptions_destroy)
    }
}

fn answer(
    queue: &Owned<c::rd_kafka_queue_t>,
    wait: Duration,
) -> Option<Result<Owned<c::rd_kafka_event_t>, Code>> {
    // SAFETY: the queue is borrowed, and an event that it gives is ours to free.
    unsafe {
        let event = c::rd_kafka_queue_poll(queue.0, millis(wait));
        let event = (!event.is_null()).then(|| Owned(event, c::rd_kafka_event_destroy))?;
        Some(succeeded(c::rd_kafka_event_error(event.0)).map(|()| event))
    }
}

/// # Safety
///
/// Unless `count` is 0, so many items must lie at `first` for as long as the slice is used.
unsafe fn items<'a, T>(first: *mut T, count: usize) -> &'a [T] {
    if count == 0 {
        return &[];
    }
    // SAFETY: as the caller has promised.
    unsafe { std::slice::from_raw_parts(first, count) }
}

fn succeeded(code: RDKafkaRespErr) -> Result<(), Code> {
    match code.into() {
        Code::NoError => Ok(()),
        code => Err(code),
    }
}

fn millis(duration: Duration) -> c_int {
    duration.as_millis().try_into().unwrap_or(c_int::MAX)
}
