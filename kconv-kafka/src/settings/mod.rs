//! Checking the settings of Java's clients, which are translated to librdkafka's.
//!
//! librdkafka's own names are taken too. An unknown name gets a warning, as in Java.

mod defaults;
mod login_uses;
mod reconcile;
pub(crate) mod reset;
mod sasl;
mod security;
mod translate;

use std::time::Duration;

use kconv::{Params, Result, Setting, Settings};
use rdkafka::consumer::BaseConsumer;
use rdkafka::producer::BaseProducer;

#[doc(hidden)]
pub use self::defaults::{defaults_unlike_java, short_session};
#[doc(hidden)]
pub use self::login_uses::{LoginUse, login_uses};
pub(crate) use self::reconcile::{is_idempotent, number};
#[doc(hidden)]
pub use self::security::is_about_security;
pub(crate) use self::translate::translate;
use crate::config::ClientConfig;
use crate::errors::Health;
use crate::native::LoggedIn;

const MAX_POLL_RECORDS: Setting =
    Setting::integer("max.poll.records", "The most messages in one batch.")
        .between(1, i32::MAX as i64)
        .with_default("500");

/// That of Java's producer, and of librdkafka's.
const TRANSACTION_TIMEOUT_MS: i64 = 60_000;

/// Which of Kafka's three clients some settings are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// It writes messages.
    Producer,
    /// It reads messages.
    Consumer,
    /// It lists and creates topics.
    Admin,
}

impl Client {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Producer, Self::Consumer, Self::Admin];

    /// The prefix of its settings in a worker's file, without the dot.
    pub fn name(self) -> &'static str {
        match self {
            Self::Producer => "producer",
            Self::Consumer => "consumer",
            Self::Admin => "admin",
        }
    }
}

/// Checks each of a client's settings, and reads its key stores. Nothing is sent anywhere.
///
/// # Errors
///
/// A configuration error that holds every problem.
pub fn check(params: &Params, client: Client) -> Result<()> {
    translate(params, client).map(drop)
}

/// [`check`]s the settings, and then makes a client that connects nowhere. That takes longer, but
/// only so does librdkafka judge the settings together, and read the files that they name.
///
/// # Errors
///
/// A configuration error.
#[doc(hidden)]
pub fn check_with_client(params: &Params, client: Client) -> Result<()> {
    /// Enough to hear the warnings, which are queued by then.
    const POLL_WAIT: Duration = Duration::from_millis(5);
    let mut config = translate(params, client)?;
    config.remove("bootstrap.servers").remove("group.id");
    config.login = None;
    match client {
        Client::Consumer => (config.create(Health::default()))
            .map(|consumer: LoggedIn<BaseConsumer<_>>| drop(consumer.poll(POLL_WAIT))),
        _ => (config.create(Health::default()))
            .map(|producer: LoggedIn<BaseProducer<_>>| producer.poll(POLL_WAIT)),
    }
}

/// What librdkafka is given, for the benchmark beside a bare client.
#[doc(hidden)]
pub fn native(params: &Params, client: Client) -> Result<rdkafka::ClientConfig> {
    translate(params, client).map(ClientConfig::into_native)
}

/// Those of the settings that say where a cluster is, how to log in, and what to log of that. With
/// them, one kind of client reaches the cluster that another kind's settings name.
pub fn connection(params: &Params) -> Params {
    let mut connection = params.clone();
    connection.retain(|name| {
        matches!(
            name,
            "bootstrap.servers" | "metadata.broker.list" | "broker.address.family" | "debug"
        ) || is_about_security(name)
    });
    connection
}

/// [`check`]s the settings of a producer that is to write in transactions, and gives the time after
/// which the broker aborts one.
///
/// # Errors
///
/// A configuration error, also if the producer would not be idempotent.
pub fn transaction_timeout(params: &Params) -> Result<Duration> {
    let millis = transaction_timeout_ms(&for_transactions(params)?);
    Ok(Duration::from_millis(millis.unsigned_abs()))
}

pub(crate) fn for_transactions(params: &Params) -> Result<ClientConfig> {
    let mut config = translate(params, Client::Producer)?;
    if !is_idempotent(&config) {
        let mut names = ["enable.idempotence", "acks", "retries"].into_iter();
        let name = names.find(|name| params.get(name).is_some());
        let problem =
            "transactions need `enable.idempotence=true`, `acks=all` and `retries` above 0";
        return Err(params.invalid(name.unwrap_or("acks"), problem));
    }
    // Java allows a longer one, and librdkafka does not.
    let most = transaction_timeout_ms(&config);
    if number(&config, "message.timeout.ms").is_some_and(|millis| millis > most) {
        config.set("message.timeout.ms", most.to_string());
    }
    Ok(config)
}

fn transaction_timeout_ms(config: &ClientConfig) -> i64 {
    number(config, "transaction.timeout.ms").unwrap_or(TRANSACTION_TIMEOUT_MS)
}

/// librdkafka has no batches, and leaves this setting to us.
pub(crate) fn max_poll_records(params: &Params) -> Result<usize> {
    Ok(Settings::read_among_others(params, &[MAX_POLL_RECORDS])?.size(&MAX_POLL_RECORDS))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// librdkafka keeps to these, and shows nobody how full its queue is.
    #[test]
    fn a_consumer_reads_10_000_messages_or_4_mebibytes_ahead() -> Result<()> {
        let params = Params::new().with("bootstrap.servers", "own.invalid:1");
        let config = translate(&params, Client::Consumer)?;
        assert_eq!(config.get("queued.min.messages"), Some("10000"));
        assert_eq!(config.get("queued.max.messages.kbytes"), Some("4096"));
        Ok(())
    }

    #[test]
    fn compression_levels_end_at_12() -> Result<()> {
        for (given, used) in [("11", "11"), ("12", "12"), ("13", "12")] {
            let params = [
                ("bootstrap.servers", "own.invalid:1"),
                ("compression.type", "zstd"),
                ("compression.zstd.level", given),
            ];
            let config = translate(&Params::from_iter(params), Client::Producer)?;
            assert_eq!(config.get("compression.level"), Some(used));
        }
        Ok(())
    }
}
