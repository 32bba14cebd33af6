//! What librdkafka's errors mean to us.

use std::panic::{AssertUnwindSafe, RefUnwindSafe};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{DeliveryResult, ProducerContext};
use tracing::Span;

use crate::lock;

/// Of the lines that the setting `debug` asks for.
const LOG_TARGET: &str = "librdkafka";

pub(crate) const NO_TRANSACTIONS: &str = "the brokers must allow transactions; with fewer than three, lower their `transaction.state.log.replication.factor` and `transaction.state.log.min.isr`";

/// A part of what Kerberos says in an outage.
pub(crate) const NO_KDC: &str = "Cannot contact any KDC";

/// What the thread that renews a client's token or ticket knows.
pub(crate) trait LoginStatus: Send + Sync + RefUnwindSafe {
    /// Why the latest renewal has failed, or that the client has no valid token yet.
    fn problem(&self) -> Option<Error>;

    /// Whether the token is about to expire, or one has lately done so before the next came.
    fn had_gap(&self) -> bool;
}

/// The context of a client. librdkafka tries again for ever, also with a wrong password; this keeps
/// the errors that no waiting mends. It hears of them only while the client is polled.
#[derive(Default)]
pub(crate) struct Health {
    denial: Mutex<Option<Error>>,
    last_error: Mutex<String>,
    disconnected_since: Mutex<Option<Instant>>,
    login: OnceLock<Arc<dyn LoginStatus>>,
    maker: MakersSpan,
}

/// The span in which a client was made, which names its connector and task in the log. The
/// client's lines come on other threads. Without the wrapper, no client would be `UnwindSafe`.
#[derive(Debug)]
struct MakersSpan(AssertUnwindSafe<Span>);

impl Default for MakersSpan {
    fn default() -> Self {
        Self(AssertUnwindSafe(Span::current()))
    }
}

impl Health {
    /// Fails once a broker has refused the client, or the client the broker's certificate.
    pub(crate) fn check(&self) -> Result<()> {
        lock(&self.denial).clone().map_or(Ok(()), Err)
    }

    /// The latest reason why a broker could not be reached; empty if there is none.
    pub(crate) fn last_error(&self) -> String {
        lock(&self.last_error).clone()
    }

    /// When it first heard that no broker is connected, since [`set_connected`](Self::set_connected).
    pub(crate) fn disconnected_since(&self) -> Option<Instant> {
        *lock(&self.disconnected_since)
    }

    pub(crate) fn set_connected(&self) {
        *lock(&self.disconnected_since) = None;
    }

    fn set_disconnected(&self) {
        lock(&self.disconnected_since).get_or_insert_with(Instant::now);
    }

    /// What is wrong, with the likeliest cause if there is one.
    pub(crate) fn outage(&self, problem: &str) -> Error {
        Error::unavailable(match (self.login_problem(), self.last_error()) {
            (Some(login), _) => format!("{problem}: {}", login.message()),
            (None, last) if last.is_empty() => problem.to_owned(),
            (None, last) => format!("{problem}; the last error was: {last}"),
        })
    }

    /// A producer's clients share one `Health`, and one login too.
    pub(crate) fn watch(&self, login: Arc<dyn LoginStatus>) {
        self.login.get_or_init(|| login);
    }

    pub(crate) fn login_problem(&self) -> Option<Error> {
        self.login.get()?.problem()
    }

    /// Takes an error of authentication that comes from the want of a valid token, and says whether
    /// it was one. librdkafka goes on offering a token that has expired, and while the issuer is
    /// down the broker's refusal of that is a part of the outage.
    fn blame_login(&self, reason: &str) -> bool {
        let Some(login) = self.login.get() else {
            return false;
        };
        match login.problem() {
            Some(problem) if problem.kind() == ErrorKind::Unavailable => true,
            Some(problem) => {
                lock(&self.denial).get_or_insert(problem.context("cannot log in to Kafka"));
                true
            }
            // The login's own report may be heard only after a later attempt has succeeded.
            None => login.had_gap() || reason.starts_with("Failed to acquire"),
        }
    }
}

impl AsRef<Self> for Health {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl ClientContext for Health {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, text: &str) {
        use RDKafkaLogLevel::{Debug, Info, Notice, Warning};
        let _inside = self.maker.0.enter();
        match (level, facility) {
            (Debug | Info | Notice, _) => tracing::debug!(target: LOG_TARGET, "{facility}: {text}"),
            (Warning, _) => tracing::warn!("Kafka: {text}"),
            // These also come as errors.
            (_, "FAIL" | "FATAL") => {}
            _ => tracing::warn!("Kafka: {text}"),
        }
    }

    fn error(&self, error: KafkaError, reason: &str) {
        let _inside = self.maker.0.enter();
        if error.rdkafka_error_code() == Some(Code::Authentication) && self.blame_login(reason) {
            return self.set_disconnected();
        }
        // A broker that goes away in mid-handshake gives the same codes as one that refuses.
        let is_cut_off = [
            "transport failure",
            "Timed out",
            "Disconnected",
            "destroyed",
            NO_KDC,
        ]
        .iter()
        .any(|it| reason.contains(it));
        let is_about_certificate = reason.contains("SSL routines")
            && (reason.contains("certificate") || reason.contains("unknown ca"));
        let help = match error.rdkafka_error_code() {
            Some(Code::Authentication) if !is_cut_off && reason.contains("GSSAPI") => {
                "check `sasl.kerberos.service.name`, the brokers' host names, and the keytab or what `klist` shows"
            }
            Some(Code::Authentication) if !is_cut_off => {
                "check `sasl.mechanism` and `sasl.jaas.config`"
            }
            // Under TLS 1.3 a broker's refusal comes after the handshake, as a failure of transport.
            Some(Code::SSL | Code::BrokerTransportFailure) if is_about_certificate => {
                "check `ssl.truststore.location`, the broker's host name and, for mutual TLS, `ssl.keystore.location`"
            }
            Some(Code::AllBrokersDown) => return self.set_disconnected(),
            Some(Code::PartitionEOF) => return,
            _ => {
                // Without the times and counts that librdkafka appends, repeats can be told.
                let reason = reason.split(" (after ").next().unwrap_or(reason);
                if std::mem::replace(&mut *lock(&self.last_error), reason.to_owned()) != reason {
                    tracing::warn!("Kafka: {reason}");
                }
                return;
            }
        };
        let denial = Error::denied(format!("cannot connect to Kafka: {reason}")).with_help(help);
        lock(&self.denial).get_or_insert(denial);
    }
}

impl ConsumerContext for Health {}

impl ProducerContext for Health {
    type DeliveryOpaque = ();

    fn delivery(&self, _: &DeliveryResult<'_>, (): ()) {}
}

/// Never a data error: what a client reports is not the fault of one record.
pub(crate) fn kafka_error(error: &KafkaError) -> Error {
    let code = match error {
        KafkaError::AdminOp(code) => Some(*code),
        other => other.rdkafka_error_code(),
    };
    match (error, code) {
        (KafkaError::OffsetFetch(Code::NoOffset), _) => Error::config(
            "the group has no offset in a partition, and `auto.offset.reset` is `none`",
        ),
        (_, Some(code)) => {
            let is_fatal = matches!(error, KafkaError::MessageConsumptionFatal(_));
            Error::new(
                if is_fatal {
                    ErrorKind::Io
                } else {
                    kind_of(code)
                },
                code.to_string(),
            )
        }
        // Its own text would show the value.
        (KafkaError::ClientConfig(_, _, name, _), _) => {
            Error::config(format!("librdkafka does not take this `{name}`"))
        }
        (KafkaError::ClientCreation(reason), _) => {
            Error::config(format!("cannot make a Kafka client: {reason}"))
        }
        _ => Error::io(error.to_string()),
    }
}

pub(crate) fn cannot_read(error: Error, topic: &str) -> Error {
    error.context(format!("cannot read {}", Quoted(topic)))
}

fn kind_of(code: Code) -> ErrorKind {
    match code {
        Code::ClusterAuthorizationFailed
        | Code::GroupAuthorizationFailed
        | Code::PolicyViolation
        | Code::SaslAuthenticationFailed
        | Code::TopicAuthorizationFailed
        | Code::TransactionalIdAuthorizationFailed => ErrorKind::Denied,
        Code::AutoOffsetReset
        | Code::InconsistentGroupProtocol
        | Code::InvalidArgument
        | Code::InvalidConfig
        | Code::InvalidGroupId
        | Code::InvalidPartitions
        | Code::InvalidRecord
        | Code::InvalidReplicationFactor
        | Code::InvalidSessionTimeout
        | Code::InvalidTimestamp
        | Code::InvalidTopic
        | Code::InvalidTransactionTimeout
        | Code::MessageBatchTooLarge
        | Code::MessageSizeTooLarge
        | Code::UnknownPartition
        | Code::UnsupportedFeature => ErrorKind::Config,
        // librdkafka would go on behind a batch that it cannot read.
        Code::BadCompression | Code::BadMessage | Code::Fatal | Code::NotImplemented => {
            ErrorKind::Io
        }
        _ => ErrorKind::Unavailable,
    }
}
