//! The thread that hears a producer's reports, and sends again what the broker has refused in a batch.
//!
//! A broker refuses whole batches, and librdkafka neither splits one nor holds back the next. So a
//! client is told to stop at the first refusal, which gives back all that it holds, in order. The
//! refused messages are then sent singly, and a new client gets the others.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use kconv::{Error, Result};
use rdkafka::Message as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _, PurgeConfig};

use super::deliveries::{Mode, Reports, Returned, Shared, cannot_send, is_about_size, undelivered};
use super::stall::StallCheck;
use crate::config::ClientConfig;
use crate::lock;
use crate::native::LoggedIn;
use crate::native::events::ProducerEvents;
use crate::settings::{is_idempotent, number};

const RESEND_POLL_WAIT: Duration = Duration::from_millis(10);
/// Batching starts again once this many in a row are taken, so that a run of bad messages does not
/// cost a client each.
const ACCEPTED_IN_A_ROW: usize = 100;

pub(super) type Client<T> = LoggedIn<BaseProducer<Reports<T>>>;

/// The client that takes new messages; `None` while older ones are sent again.
pub(super) type Current<T> = Arc<Mutex<Option<Arc<Client<T>>>>>;

pub(super) struct Poller<T: Send + 'static> {
    config: ClientConfig,
    shared: Arc<Shared<T>>,
    current: Current<T>,
}

impl<T: Send + 'static> Poller<T> {
    /// The thread ends when the producer closes.
    pub(super) fn start(
        config: ClientConfig,
        shared: Arc<Shared<T>>,
        current: Current<T>,
    ) -> Result<JoinHandle<()>> {
        let mut poller = Self {
            config,
            shared,
            current,
        };
        let client = poller.batching_client()?;
        let thread = std::thread::Builder::new().name("kconv-producer".to_owned());
        Ok(thread.spawn(move || {
            poller
                .run(client)
                .unwrap_or_else(|it| poller.shared.fail(it))
        })?)
    }

    fn run(&mut self, mut client: Arc<Client<T>>) -> Result<()> {
        let mut events = ProducerEvents::new(&client);
        let mut stall = StallCheck::new(&self.config);
        while take_event(&client).is_continue() {
            if client.client().fatal_error().is_none()
                && lock(&self.shared.deliveries).returned.is_empty()
            {
                events.wait(stall.look(&self.shared));
                continue;
            }
            // New messages wait from here on, or they would overtake those that come back.
            *lock(&self.current) = None;
            self.wait_for_reports(&client, || client.purge(PurgeConfig::default().queue()))?;
            // Without a refusal the client has stopped for a reason that a new one would meet too.
            if lock(&self.shared.deliveries)
                .returned
                .values()
                .all(|it| it.refusal.is_none())
            {
                check_alive(&client)?;
            }
            self.send_singly()?;
            client = self.batching_client()?;
            events = ProducerEvents::new(&client);
        }
        Ok(())
    }

    /// A client that has been given all that was returned, and takes new messages.
    fn batching_client(&self) -> Result<Arc<Client<T>>> {
        let client = Arc::new(self.client(self.config.clone(), false)?);
        self.resend(&client, |_, _| true)?;
        *lock(&self.current) = Some(Arc::clone(&client));
        Ok(client)
    }

    fn send_singly(&mut self) -> Result<()> {
        let mut config = self.config.clone();
        // After each refusal librdkafka pauses as if for a retry. Real ones still back off.
        config
            .set("batch.num.messages", "1")
            .set("linger.ms", "0")
            .set("retry.backoff.ms", "1");
        let client = self.client(config, true)?;
        let (mut last_refused, mut was_too_large) = (HashMap::new(), false);
        for (
            &number,
            Returned {
                message, refusal, ..
            },
        ) in lock(&self.shared.deliveries).returned.iter()
        {
            if let Some(code) = *refusal {
                last_refused.insert((message.topic().to_owned(), message.partition()), number);
                was_too_large |= is_about_size(code);
            }
        }
        // First, in each partition, all up to the end of the refused batch.
        let mut is_any_refused = self.round(&client, |number, Returned { message, .. }| {
            last_refused.get(&(message.topic().to_owned(), message.partition())) >= Some(&number)
        })?;
        // Each message fits, so the batches are larger than the topic allows.
        if was_too_large && !is_any_refused {
            let sizes = ["batch.size", "message.max.bytes"].map(|name| number(&self.config, name));
            let half = (sizes.into_iter().flatten().min().unwrap_or(0) / 2).max(1);
            tracing::info!(
                "Kafka has refused a batch as too large, so `batch.size` becomes {half}"
            );
            self.config.set("batch.size", half.to_string());
        }
        while is_any_refused {
            let end = lock(&self.shared.deliveries)
                .returned
                .keys()
                .nth(ACCEPTED_IN_A_ROW)
                .copied();
            is_any_refused = self.round(&client, |number, _| end.is_none_or(|end| number < end))?;
        }
        Ok(())
    }

    /// Sends some of what was returned, and waits to say whether any of it is refused.
    fn round(
        &self,
        client: &Client<T>,
        is_chosen: impl Fn(usize, &Returned) -> bool,
    ) -> Result<bool> {
        let before = lock(&self.shared.deliveries).refused_count;
        self.resend(client, is_chosen)?;
        self.wait_for_reports(client, || {})?;
        check_alive(client)?;
        Ok(lock(&self.shared.deliveries).refused_count > before)
    }

    /// The queue has room, since one like it held all of these.
    fn resend(
        &self,
        client: &Client<T>,
        is_chosen: impl Fn(usize, &Returned) -> bool,
    ) -> Result<()> {
        let mut chosen: BTreeMap<_, _> = lock(&self.shared.deliveries)
            .returned
            .extract_if(.., |number, it| is_chosen(*number, it))
            .collect();
        while let Some(next) = chosen.first_entry() {
            let Returned {
                message, timestamp, ..
            } = next.get();
            let sent = client.send(BaseRecord {
                topic: message.topic(),
                partition: Some(message.partition()),
                payload: message.payload(),
                key: message.key(),
                timestamp: *timestamp,
                headers: message.headers().cloned(),
                delivery_opaque: *next.key(),
            });
            match sent.map_err(|(error, _)| error) {
                Ok(()) => drop(next.remove()),
                // It has been refused a batch already. The rest stay returned, in their order.
                Err(KafkaError::MessageProduction(Code::Fatal)) => break,
                Err(error) => {
                    return Err(cannot_send(
                        undelivered(&error, message.partition()),
                        message.topic(),
                    ));
                }
            }
        }
        lock(&self.shared.deliveries).returned.append(&mut chosen);
        Ok(())
    }

    /// Until the client holds no message.
    fn wait_for_reports(&self, client: &Client<T>, before_poll: impl Fn()) -> Result<()> {
        loop {
            self.shared.check()?;
            let deliveries = lock(&self.shared.deliveries);
            if deliveries.outstanding == deliveries.returned.len() {
                return Ok(());
            }
            drop(deliveries);
            if self.shared.is_closing.load(Ordering::Relaxed) {
                return Err(Error::io("the producer is closed"));
            }
            before_poll();
            client.poll(RESEND_POLL_WAIT);
        }
    }

    fn client(&self, mut config: ClientConfig, is_single: bool) -> Result<Client<T>> {
        // Only an idempotent client can be told to. One that sends singly and may skip must go on.
        let stops_at_refusal = is_idempotent(&config) && !(is_single && self.shared.skips_refused);
        config.remove("enable.gapless.guarantee");
        if stops_at_refusal {
            config.set("enable.gapless.guarantee", "true");
        }
        let reports = Reports {
            shared: Arc::clone(&self.shared),
            mode: if is_single {
                Mode::Single
            } else {
                Mode::Batching
            },
        };
        config.create(reports)
    }
}

/// Handles a client's next event, if it has one. It breaks once the producer closes.
pub(super) fn take_event<T: Send>(client: &Client<T>) -> ControlFlow<()> {
    let shared = &client.context().shared;
    client.poll(Duration::ZERO);
    // Not in the callback, since messages keep their room until their report is dropped.
    shared.progressed.notify_waiters();
    match shared.is_closing.load(Ordering::Relaxed) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}

fn check_alive<T: Send>(client: &Client<T>) -> Result<()> {
    let Some((code, reason)) = client.client().fatal_error() else {
        return Ok(());
    };
    let error = undelivered(&KafkaError::MessageProduction(code), -1)
        .context(format!("cannot write to Kafka: {reason}"));
    Err(match code {
        Code::ClusterAuthorizationFailed | Code::UnsupportedFeature => error
            .with_help("if the brokers allow no idempotent writes, set `enable.idempotence=false`"),
        _ => error,
    })
}
