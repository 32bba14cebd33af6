//! The leader is the member of the consumer group that holds the config topic's one partition.

use std::time::Duration;

use kconv::internal::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use tokio::sync::watch;

use super::DistributedConfig;
use crate::client::{Health, kafka_error};

const POLL_WAIT: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) enum Role {
    Candidate,
    Follower,
    Leader,
    Refused(Error),
}

/// A thread is a member until [`leave`](Self::leave), or until this is dropped.
pub(super) struct Election {
    role: watch::Receiver<Role>,
    is_leaving: watch::Sender<bool>,
}

struct Voter {
    health: Health,
    role: watch::Sender<Role>,
}

impl Election {
    pub(super) fn join(config: &DistributedConfig) -> Result<Self> {
        let mut client = config.consumer.clone();
        client
            .set("group.id", &config.group)
            .set("auto.offset.reset", "latest");
        client.set("partition.assignment.strategy", "cooperative-sticky");
        client.set("session.timeout.ms", config.lease.as_millis().to_string());
        client.set(
            "max.poll.interval.ms",
            config.lease.as_millis().max(300_000).to_string(),
        );
        client.set(
            "heartbeat.interval.ms",
            config.heartbeat.as_millis().to_string(),
        );
        let (told, role) = watch::channel(Role::Candidate);
        let failed = |error| kafka_error(&error);
        let voter = Voter {
            health: Health::default(),
            role: told,
        };
        let consumer: BaseConsumer<Voter> = client.create_with_context(voter).map_err(failed)?;
        consumer
            .subscribe(&[&config.configs.name])
            .map_err(failed)?;

        let ((is_leaving, must_leave), group) = (watch::channel(false), config.group.clone());
        std::thread::Builder::new()
            .name("kconv-election".to_owned())
            .spawn(move || {
                if let Err(error) = attend(&consumer, &must_leave) {
                    let error = error.context(format!("cannot join the group {}", Quoted(&group)));
                    consumer.context().role.send_replace(Role::Refused(error));
                }
                // `leave` waits for the second of these.
                drop((consumer, must_leave));
            })?;
        Ok(Self { role, is_leaving })
    }

    pub(super) fn is_leader(&self) -> bool {
        matches!(*self.role.borrow(), Role::Leader)
    }

    pub(super) fn changes(&self) -> watch::Receiver<Role> {
        self.role.clone()
    }

    /// Waits until the group has taken this worker in, which shows that it is not Java's.
    pub(super) async fn joined(&self) {
        let is_member = |role: &Role| matches!(role, Role::Follower | Role::Leader);
        if self.changes().wait_for(is_member).await.is_err() {
            std::future::pending().await
        }
    }

    pub(super) async fn refusal(&self) -> Error {
        match self
            .changes()
            .wait_for(|role| matches!(role, Role::Refused(_)))
            .await
            .as_deref()
        {
            Ok(Role::Refused(error)) => error.clone(),
            _ => Error::io("the election's thread has panicked"),
        }
    }

    pub(super) async fn leave(&self) {
        self.is_leaving.send_replace(true);
        self.is_leaving.closed().await;
    }
}

fn attend(consumer: &BaseConsumer<Voter>, must_leave: &watch::Receiver<bool>) -> Result<()> {
    while must_leave
        .has_changed()
        .is_ok_and(|has_changed| !has_changed)
    {
        if let Some(Err(error)) = consumer.poll(POLL_WAIT) {
            judge(&error)?;
        }
        consumer.context().health.check()?;
    }
    Ok(())
}

fn judge(error: &KafkaError) -> Result<()> {
    match (error.rdkafka_error_code(), kafka_error(error)) {
        (Some(Code::InconsistentGroupProtocol), _) => Err(Error::config(
            "its members speak another protocol, as Java's Connect workers do",
        )
        .with_help("stop all of Java's workers to take over from them, or use another `group.id` and other topics")),
        (Some(Code::InvalidSessionTimeout), error) => {
            Err(error.with_help("the brokers' `group.min.session.timeout.ms` bounds `session.timeout.ms`"))
        }
        (_, error) if error.kind() == ErrorKind::Unavailable => Ok(()),
        (_, error) => Err(error),
    }
}

impl ClientContext for Voter {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, text: &str) {
        self.health.log(level, facility, text);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.health.error(error, reason);
    }
}

impl ConsumerContext for Voter {
    fn post_rebalance(&self, consumer: &BaseConsumer<Self>, _: &Rebalance<'_>) {
        let holds_it = consumer
            .assignment()
            .is_ok_and(|assigned| assigned.count() > 0);
        self.role.send_modify(|role| match role {
            Role::Refused(_) => {}
            _ => {
                *role = if holds_it {
                    Role::Leader
                } else {
                    Role::Follower
                }
            }
        });
    }
}
