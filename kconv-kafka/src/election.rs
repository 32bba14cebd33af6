//! Electing a leader through a consumer group.

use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Params, Result};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use tokio::sync::watch;

use crate::errors::{Health, kafka_error};
use crate::native::LoggedIn;
use crate::settings::{Client, translate};

const POLL_WAIT: Duration = Duration::from_millis(100);

/// How one process stands in an [`Election`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ElectionState {
    /// The group has not taken it in yet.
    Joining,
    /// It is a member, and does not lead.
    Follower,
    /// It leads.
    Leader,
    /// It cannot be a member, for this reason.
    Refused(Error),
}

/// Chooses one of several processes: the member of a consumer group that holds a topic's one
/// partition. A thread is the member, until [`leave`](Self::leave) or until this is dropped.
///
/// A leader that is cut off learns so only after its session, so two may lead for a moment. Make
/// their writes safe with a [`TransactionalWriter`](crate::internal::TransactionalWriter).
#[derive(Debug)]
pub struct Election {
    state: watch::Receiver<ElectionState>,
    is_leaving: watch::Sender<bool>,
}

/// The context of the member's consumer.
struct MemberContext {
    health: Health,
    state: watch::Sender<ElectionState>,
}

impl Election {
    /// Starts to join the group, with a consumer's settings and a topic that has one partition.
    ///
    /// # Errors
    ///
    /// Those of [`settings::check_with_client`](crate::settings::check_with_client).
    pub fn join(params: &Params, topic: &str) -> Result<Self> {
        let mut client = translate(params, Client::Consumer)?;
        // The topic's records are not wanted, and the leader stays while others come and go.
        client
            .set("auto.offset.reset", "latest")
            .set("partition.assignment.strategy", "cooperative-sticky");
        let group = client.get("group.id").unwrap_or_default().to_owned();
        let (told, state) = watch::channel(ElectionState::Joining);
        let failed = |error| kafka_error(&error);
        let context = MemberContext {
            health: Health::default(),
            state: told,
        };
        let consumer: LoggedIn<BaseConsumer<MemberContext>> = client.create(context)?;
        consumer.subscribe(&[topic]).map_err(failed)?;

        let (is_leaving, must_leave) = watch::channel(false);
        std::thread::Builder::new()
            .name("kconv-election".to_owned())
            .spawn(move || {
                if let Err(error) = stay_in_group(&consumer, &must_leave) {
                    let error = error.context(format!("cannot join the group {}", Quoted(&group)));
                    consumer
                        .context()
                        .state
                        .send_replace(ElectionState::Refused(error));
                }
                // `leave` waits for the second of these.
                drop((consumer, must_leave));
            })?;
        Ok(Self { state, is_leaving })
    }

    /// Whether this process leads.
    pub fn is_leader(&self) -> bool {
        matches!(*self.state.borrow(), ElectionState::Leader)
    }

    /// Tells of each change of its state.
    pub fn changes(&self) -> watch::Receiver<ElectionState> {
        self.state.clone()
    }

    /// Waits until the group has taken this process in, which it never does after a refusal.
    pub async fn joined(&self) {
        let is_member = |state: &ElectionState| {
            matches!(state, ElectionState::Follower | ElectionState::Leader)
        };
        if self.changes().wait_for(is_member).await.is_err() {
            std::future::pending().await
        }
    }

    /// Waits until this process cannot be a member, and says why.
    pub async fn refusal(&self) -> Error {
        match self
            .changes()
            .wait_for(|state| matches!(state, ElectionState::Refused(_)))
            .await
            .as_deref()
        {
            Ok(ElectionState::Refused(error)) => error.clone(),
            _ => Error::io("the election's thread has panicked"),
        }
    }

    /// Leaves the group, so that the others need not wait for its session to end.
    pub async fn leave(&self) {
        self.is_leaving.send_replace(true);
        self.is_leaving.closed().await;
    }
}

fn stay_in_group(
    consumer: &BaseConsumer<MemberContext>,
    must_leave: &watch::Receiver<bool>,
) -> Result<()> {
    while must_leave
        .has_changed()
        .is_ok_and(|has_changed| !has_changed)
    {
        if let Some(Err(error)) = consumer.poll(POLL_WAIT) {
            check_error(&error)?;
        }
        consumer.context().health.check()?;
    }
    Ok(())
}

fn check_error(error: &KafkaError) -> Result<()> {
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

impl AsRef<Health> for MemberContext {
    fn as_ref(&self) -> &Health {
        &self.health
    }
}

impl ClientContext for MemberContext {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, text: &str) {
        self.health.log(level, facility, text);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.health.error(error, reason);
    }
}

impl ConsumerContext for MemberContext {
    fn post_rebalance(&self, consumer: &BaseConsumer<Self>, _: &Rebalance<'_>) {
        let holds_it = consumer
            .assignment()
            .is_ok_and(|assigned| assigned.count() > 0);
        self.state.send_modify(|state| match state {
            ElectionState::Refused(_) => {}
            _ => {
                *state = if holds_it {
                    ElectionState::Leader
                } else {
                    ElectionState::Follower
                }
            }
        });
    }
}
