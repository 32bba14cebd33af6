//! Kafka clients that take the settings of Java's, and lose nothing in silence.
//!
//! Each client is made from [`Params`](kconv::Params), which may hold Java's names or librdkafka's.
//! They read and write [`Message`](kconv::Message)s, whose keys and values are borrowed.
//!
//! Settings can be judged before any client is made:
//!
//! ```
//! # #[cfg(feature = "clients")] {
//! use kconv::Params;
//! use kconv_kafka::settings::{Client, check};
//!
//! let params = Params::from_iter([("acks", "1"), ("enable.idempotence", "true")]);
//! let error = check(&params, Client::Producer).unwrap_err();
//! assert_eq!(error.setting(), Some("enable.idempotence"));
//! # }
//! ```
//!
//! This copies a topic, and needs a broker:
//!
//! ```no_run
//! # #[cfg(feature = "clients")]
//! # fn main() -> kconv::Result<()> {
//! use kconv::Params;
//! use kconv_kafka::{Selection, TopicReader, TopicWriter};
//!
//! let params = Params::new().with("bootstrap.servers", "localhost:9092");
//! let reader = TopicReader::open(&params, Selection::new(["orders"]))?;
//! let writer = TopicWriter::open(&params)?;
//! while !reader.is_at_end() {
//!     for (mut message, readable) in reader.next_batch(500)?.messages() {
//!         readable?;
//!         message.topic = "orders.copy".into();
//!         writer.send(&message)?;
//!     }
//! }
//! writer.flush()
//! # }
//! # #[cfg(not(feature = "clients"))]
//! # fn main() {}
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | read or write topics, with no runtime | `TopicReader`, `TopicWriter` |
//! | send dead letters back, each once | `Replay` |
//! | read in a group, or from chosen offsets | `Consumer` |
//! | write in order, and learn what became of each message | `Producer` |
//! | manage topics, their settings and their ACLs; list groups and their offsets | `Admin` |
//! | write in transactions, with a group's offsets | `Producer::transactional`, `MemberOffsets`, `fence_producers` |
//! | read or change a group's offsets | `GroupOffsets` |
//! | check settings | `settings` |
//!
//! The `async` functions need a Tokio runtime. An error of the kind
//! [`Unavailable`](kconv::ErrorKind::Unavailable) is an outage, and the call may be made again.
//! Only one of the kind [`Data`](kconv::ErrorKind::Data) is the fault of a single message.
//!
//! # Features
//!
//! | feature | adds |
//! | --- | --- |
//! | none | [`TopicConfig`], which needs no client |
//! | `clients` | all of the table above; it builds librdkafka and OpenSSL with a C toolchain |
//! | `kerberos` | `clients` with `sasl.mechanism=GSSAPI`; it builds MIT Kerberos and Cyrus SASL |
//! | `rdkafka-0_40` | conversions for programs that have an `rdkafka` client of their own |

#[cfg(feature = "clients")]
mod acl;
#[cfg(feature = "clients")]
mod admin;
#[cfg(feature = "clients")]
mod blocking;
#[cfg(feature = "clients")]
mod committed;
#[cfg(feature = "clients")]
mod config;
#[cfg(feature = "clients")]
mod consumer;
#[cfg(any(feature = "clients", feature = "rdkafka-0_40"))]
mod conversions;
#[cfg(feature = "clients")]
mod election;
#[cfg(feature = "clients")]
mod errors;
#[cfg(feature = "clients")]
mod log;
#[cfg(feature = "clients")]
mod login;
#[cfg(feature = "clients")]
mod native;
#[cfg(feature = "clients")]
mod outage;
#[cfg(feature = "clients")]
mod producer;
#[cfg(feature = "clients")]
mod replay;
#[cfg(feature = "clients")]
pub mod settings;
mod topic;

pub use topic::{TopicConfig, TopicPartition};
#[cfg(feature = "clients")]
pub use {
    acl::{AclOperation, AclPermission, TopicAcl},
    admin::{Admin, GroupCommit, GroupOffsets, SettingChanges, TopicSettings},
    blocking::{Batch, End, Selection, Start, TopicReader, TopicWriter},
    committed::{CommittedOffset, CommittedOffsets},
    consumer::{Consumed, Consumer, MemberOffsets, Positions},
    producer::{Delivery, Producer, Refusal, SendRules, fence_producers, is_fenced},
    replay::{Replay, ReplayReport, UnsendableLetters},
};

/// What only the `kconv` crates share. Nothing here is covered by the compatibility promise.
#[cfg(feature = "clients")]
#[doc(hidden)]
pub mod internal {
    pub use crate::consumer::LagMeter;
    pub use crate::election::{Election, ElectionState};
    pub use crate::log::{
        CommitError, Log, LogClients, LogRecord, LogState, Transaction, TransactionalWriter,
    };
}

/// Between the messages of `rdkafka` 0.40 and those of a [`Pipeline`](kconv::Pipeline).
///
/// Keys and values are borrowed both ways.
#[cfg(feature = "rdkafka-0_40")]
pub mod rdkafka_0_40 {
    pub use crate::conversions::{base_record, future_record, message};
}

/// How long one request to the cluster may take.
#[cfg(feature = "clients")]
const REQUEST_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(10);

/// Runs a call of librdkafka's that blocks, without holding up the runtime.
#[cfg(feature = "clients")]
async fn spawn_blocking<T: Send + 'static>(
    call: impl FnOnce() -> kconv::Result<T> + Send + 'static,
) -> kconv::Result<T> {
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(call))
        .await
        .map_err(|error| kconv::Error::io(error.to_string()))?
}

/// Locks a mutex whose value is whole even if a holder panicked.
#[cfg(feature = "clients")]
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
