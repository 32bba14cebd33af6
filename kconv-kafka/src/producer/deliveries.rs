//! What has become of each message, by librdkafka's delivery reports.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{BorrowedMessage, OwnedMessage};
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rdkafka::{ClientContext, Message as _};
use tokio::sync::Notify;

use super::SendRules;
use crate::errors::{Health, kafka_error};
use crate::lock;

pub(super) const TOO_LARGE: &str = "set the producer's `max.request.size` (in a connector, under `producer.override.`) and the topic's `max.message.bytes` alike, and high enough";

/// A message that the broker has refused for what it is.
#[derive(Debug)]
#[non_exhaustive]
pub struct Refusal<T> {
    /// How many messages were sent before it.
    pub number: usize,
    /// A data error.
    pub error: Error,
    /// What it was sent with.
    pub origin: T,
}

/// Where a message was written.
#[derive(Debug)]
#[non_exhaustive]
pub struct Delivery<T> {
    /// How many messages were sent before it.
    pub number: usize,
    /// The partition that has it.
    pub partition: i32,
    /// Its offset there. There is none with `acks=0`, and there may be none after a retry.
    pub offset: Option<i64>,
    /// What it was sent with.
    pub origin: T,
}

/// The source of a fenced producer's failure.
#[derive(Debug)]
pub(super) struct Fenced;

/// What a producer's sender, its poller and its clients share.
pub(super) struct Shared<T> {
    pub(super) deliveries: Mutex<Deliveries<T>>,
    pub(super) skips_refused: bool,
    /// Notified when nothing is outstanding any more, and at any error.
    pub(super) changed: Notify,
    /// Notified at each report, which may make room in the queue, and at any error.
    pub(super) progressed: Notify,
    pub(super) is_closing: AtomicBool,
    pub(super) health: Health,
}

pub(super) struct Deliveries<T> {
    /// This many of the first messages are done with.
    pub(super) acknowledged: usize,
    /// The messages after those.
    window: VecDeque<Slot<T>>,
    /// How many of them are neither acknowledged nor refused.
    pub(super) outstanding: usize,
    /// The number of a message that has been the oldest of those for too long.
    pub(super) stalled: Option<usize>,
    /// Those of the outstanding that no client has, by their numbers.
    pub(super) returned: BTreeMap<usize, Returned>,
    pub(super) refusals: Vec<Refusal<T>>,
    pub(super) refused_count: usize,
    /// `None` unless the sender has asked for these.
    pub(super) reports: Option<Vec<Delivery<T>>>,
    pub(super) failure: Option<Error>,
    /// Whether a new transactional producer need not meet that failure again.
    pub(super) is_transaction_lost: bool,
    /// Whether a transactional client has discarded or turned away a message, which it does without
    /// saying why.
    pub(super) was_discarded: bool,
}

enum Slot<T> {
    /// The report of a failed delivery lacks the timestamp.
    Outstanding {
        origin: T,
        timestamp: Option<i64>,
    },
    Refused,
    Done,
}

/// A message that is to be sent again.
pub(super) struct Returned {
    pub(super) message: OwnedMessage,
    pub(super) timestamp: Option<i64>,
    /// Why its batch was refused; `None` if it only waited behind such a batch.
    pub(super) refusal: Option<Code>,
}

/// The context of a client.
pub(super) struct Reports<T> {
    pub(super) shared: Arc<Shared<T>>,
    pub(super) mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Batching,
    /// Each message is a batch of its own, and so to blame for a refusal.
    Single,
    Transactional,
}

impl fmt::Display for Fenced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the producer is fenced")
    }
}

impl std::error::Error for Fenced {}

impl<T> Shared<T> {
    pub(super) fn new(rules: SendRules) -> Self {
        let deliveries = Deliveries {
            acknowledged: 0,
            window: VecDeque::new(),
            outstanding: 0,
            stalled: None,
            returned: BTreeMap::new(),
            refusals: Vec::new(),
            refused_count: 0,
            reports: None,
            failure: None,
            is_transaction_lost: false,
            was_discarded: false,
        };
        let (changed, progressed, is_closing, health) = Default::default();
        Self {
            deliveries: Mutex::new(deliveries),
            skips_refused: rules.skips_refused,
            changed,
            progressed,
            is_closing,
            health,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.health.check()?;
        lock(&self.deliveries).failure.clone().map_or(Ok(()), Err)
    }

    pub(super) fn fail(&self, error: Error) {
        lock(&self.deliveries).failure.get_or_insert(error);
        self.changed.notify_waiters();
        self.progressed.notify_waiters();
    }
}

impl<T> Deliveries<T> {
    pub(super) fn sent(&self) -> usize {
        self.acknowledged + self.window.len()
    }

    pub(super) fn add(&mut self, origin: T, timestamp: Option<i64>) {
        self.window
            .push_back(Slot::Outstanding { origin, timestamp });
        self.outstanding += 1;
    }

    pub(super) fn oldest_outstanding(&self) -> Option<usize> {
        let mut slots = self.window.iter();
        Some(self.acknowledged + slots.position(|it| matches!(it, Slot::Outstanding { .. }))?)
    }

    pub(super) fn is_stalled(&self) -> bool {
        let slot = |number: usize| self.window.get(number.wrapping_sub(self.acknowledged));
        matches!(self.stalled.and_then(slot), Some(Slot::Outstanding { .. }))
    }

    /// Only a refused message can be passed, or one that may yet be lost would count as written.
    pub(super) fn pass_refused(&mut self, number: usize) {
        if let Some(slot @ Slot::Refused) =
            self.window.get_mut(number.wrapping_sub(self.acknowledged))
        {
            *slot = Slot::Done;
            self.advance();
        }
    }

    /// Only the first failure counts: the others follow from it.
    pub(super) fn fail_transaction(&mut self, cause: &KafkaError, error: Error) {
        if self.failure.is_some() {
            return;
        }
        let code = cause.rdkafka_error_code();
        self.is_transaction_lost = code.is_some_and(is_passing);
        self.failure = Some(match code {
            Some(Code::Fenced | Code::ProducerFenced | Code::InvalidProducerEpoch) => {
                error.with_source(Fenced)
            }
            Some(code) if is_refusal(code) => error
                .context("a message that the broker refuses cannot be skipped in a transaction"),
            _ => error,
        });
    }

    pub(super) fn awaits_cause(&self) -> bool {
        self.was_discarded && self.failure.is_none()
    }

    fn acknowledge(&mut self, number: usize, message: &BorrowedMessage<'_>) {
        if let (Some(origin), Some(reports)) = (self.replace(number, Slot::Done), &mut self.reports)
        {
            reports.push(Delivery {
                number,
                partition: message.partition(),
                offset: Some(message.offset()).filter(|offset| *offset >= 0),
                origin,
            });
        }
        self.advance();
    }

    /// Partitions are acknowledged in any order, so the count moves only up to the first gap.
    fn advance(&mut self) {
        while self
            .window
            .pop_front_if(|slot| matches!(slot, Slot::Done))
            .is_some()
        {
            self.acknowledged += 1;
        }
    }

    /// Gives the origin of a message that was outstanding.
    fn replace(&mut self, number: usize, new: Slot<T>) -> Option<T> {
        let slot = self
            .window
            .get_mut(number.wrapping_sub(self.acknowledged))?;
        let Slot::Outstanding { origin, .. } = std::mem::replace(slot, new) else {
            return None;
        };
        self.outstanding -= 1;
        Some(origin)
    }

    fn keep(&mut self, number: usize, message: &BorrowedMessage<'_>, refusal: Option<Code>) {
        if let Some(&Slot::Outstanding { timestamp, .. }) =
            self.window.get(number.wrapping_sub(self.acknowledged))
        {
            self.returned.insert(
                number,
                Returned {
                    message: message.detach(),
                    timestamp,
                    refusal,
                },
            );
        }
    }
}

impl<T> Reports<T> {
    #[cold]
    fn failed(&self, cause: &KafkaError, message: &BorrowedMessage<'_>, number: usize) {
        let deliveries = &mut *lock(&self.shared.deliveries);
        let error = || cannot_send(undelivered(cause, message.partition()), message.topic());
        match cause.rdkafka_error_code() {
            Some(Code::PurgeQueue | Code::PurgeInflight) if self.mode == Mode::Transactional => {
                deliveries.was_discarded = true;
            }
            _ if self.mode == Mode::Transactional => deliveries.fail_transaction(cause, error()),
            // It was queued when its client stopped, and is not at fault.
            Some(Code::PurgeQueue) => return deliveries.keep(number, message, None),
            Some(code) if is_refusal(code) && self.mode == Mode::Batching => {
                return deliveries.keep(number, message, Some(code));
            }
            Some(code) if is_refusal(code) => {
                let origin = deliveries.replace(number, Slot::Refused);
                let refusal = |origin| Refusal {
                    number,
                    error: error().with_kind(ErrorKind::Data),
                    origin,
                };
                deliveries.refusals.extend(origin.map(refusal));
                deliveries.refused_count += 1;
                if !self.shared.skips_refused {
                    deliveries.failure.get_or_insert_with(error);
                }
            }
            _ => drop(deliveries.failure.get_or_insert_with(error)),
        }
        self.shared.changed.notify_waiters();
    }
}

impl<T> AsRef<Health> for Reports<T> {
    fn as_ref(&self) -> &Health {
        &self.shared.health
    }
}

impl<T: Send> ClientContext for Reports<T> {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, text: &str) {
        // The poller's own doing, which is no news to the user.
        if !text.contains("enable.gapless.guarantee is experimental") {
            self.shared.health.log(level, facility, text);
        }
    }

    fn error(&self, error: KafkaError, reason: &str) {
        // The poller sees a fatal error itself, and most are only its way to stop at a refusal.
        if !matches!(
            error.rdkafka_error_code(),
            Some(Code::Fatal | Code::GaplessGuarantee)
        ) {
            self.shared.health.error(error, reason);
            self.shared.changed.notify_waiters();
        }
    }
}

impl<T: Send> ProducerContext for Reports<T> {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, number: usize) {
        match result {
            Ok(message) => {
                let deliveries = &mut *lock(&self.shared.deliveries);
                deliveries.acknowledge(number, message);
                if deliveries.outstanding == 0 {
                    self.shared.changed.notify_waiters();
                }
            }
            // Closing purges the queue, and nobody is left to hear of that.
            Err(_) if self.shared.is_closing.load(Ordering::Relaxed) => {}
            Err((cause, message)) => self.failed(cause, message, number),
        }
    }
}

pub(super) fn is_about_size(code: Code) -> bool {
    matches!(code, Code::MessageSizeTooLarge | Code::MessageBatchTooLarge)
}

/// Whether the broker has judged a batch's contents, and so might take some of it.
fn is_refusal(code: Code) -> bool {
    use Code::{InvalidDifferentRecord, InvalidMessage, InvalidRecord, InvalidTimestamp};
    is_about_size(code)
        || matches!(
            code,
            InvalidDifferentRecord | InvalidMessage | InvalidRecord | InvalidTimestamp
        )
}

/// Whether what has ended a transaction lies neither in the messages nor in the settings. Being
/// fenced has many codes, so this names the others.
fn is_passing(code: Code) -> bool {
    let is_outage = kafka_error(&KafkaError::Global(code)).kind() == ErrorKind::Unavailable;
    let is_missing = matches!(code, Code::UnknownTopic | Code::UnknownTopicOrPartition);
    is_outage && !is_missing && !is_refusal(code)
}

/// librdkafka has given up, so this is never the kind of error that is worth another try.
pub(super) fn undelivered(cause: &KafkaError, partition: i32) -> Error {
    let error = match kafka_error(cause) {
        error if error.kind() == ErrorKind::Unavailable => error.with_kind(ErrorKind::Io),
        error => error,
    };
    match cause.rdkafka_error_code() {
        Some(code) if is_about_size(code) => error.with_help(TOO_LARGE),
        Some(Code::UnknownTopic | Code::UnknownTopicOrPartition) => {
            error.with_help("create the topic")
        }
        Some(Code::UnknownPartition) => {
            Error::config(format!("it has no partition {partition}")).with_help(
                "add partitions to the topic, or let keys choose theirs: with --repartition in \
                 `kconv produce`, or `target.partition=key` in TopicCopy",
            )
        }
        Some(Code::InvalidRecord) => {
            error.with_help("a compacted topic takes no message without a key")
        }
        Some(Code::InvalidTimestamp) => error.with_help(
            "see the topic's `message.timestamp.before.max.ms` and `message.timestamp.after.max.ms`",
        ),
        _ => error,
    }
}

pub(super) fn cannot_send(error: Error, topic: &str) -> Error {
    error.context(format!("cannot send a message to {}", Quoted(topic)))
}
