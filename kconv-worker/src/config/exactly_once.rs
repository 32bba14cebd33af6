//! Checking what a source asks of transactions against what it and its worker can do.

use kconv::{Error, Result};
use kconv_connector::host::{Connector, EXACTLY_ONCE};

use super::definition::Definition;
use super::settings::{EXACTLY_ONCE_SUPPORT, OFFSETS_TOPIC};

/// A sink checks for itself, by [`transactional_id`](crate::ConnectorContext::transactional_id).
pub(super) fn check(definition: &Definition, connector: &Connector) -> Result<()> {
    let Definition {
        settings, worker, ..
    } = definition;
    if matches!(connector, Connector::Sink(_)) {
        return Ok(());
    }
    if !worker.is_known() {
        return connector.check_transactions(settings);
    }
    if !worker.is_exactly_once() {
        return check_not_required(definition);
    }
    let checks = [
        connector.check_transactions(settings),
        check_offsets_topic(definition),
        #[cfg(feature = "kafka")]
        check_timeout(definition),
    ];
    Error::all(checks.into_iter().filter_map(Result::err))
}

fn check_not_required(Definition { settings, .. }: &Definition) -> Result<()> {
    match settings.choice(&EXACTLY_ONCE) {
        "required" => Err(settings
            .invalid(&EXACTLY_ONCE, "this worker delivers at least once")
            .with_help(format!(
                "set the worker's `{}` to `enabled`",
                EXACTLY_ONCE_SUPPORT.name()
            ))),
        _ => Ok(()),
    }
}

fn check_offsets_topic(definition: &Definition) -> Result<()> {
    let settings = &definition.settings;
    if definition.worker.is_distributed() || settings.get(&OFFSETS_TOPIC).is_some() {
        return Ok(());
    }
    let problem = "a standalone worker needs it for exactly-once, since its offset file cannot join a transaction";
    Err(settings
        .invalid(&OFFSETS_TOPIC, problem)
        .with_help("name a topic; the connector goes on from the offsets in the file"))
}

#[cfg(feature = "kafka")]
fn check_timeout(definition: &Definition) -> Result<()> {
    use kconv_connector::host::{BOUNDARY_INTERVAL, Boundary};
    use kconv_kafka::settings::{self, Client};

    // The check of the clients reports what is wrong with these in any mode.
    let producer = super::clients::of_task(definition, Client::Producer, 0).ok();
    let Some(producer) = producer.filter(|it| settings::check(it, Client::Producer).is_ok()) else {
        return Ok(());
    };
    let timeout = settings::transaction_timeout(&producer)?;
    match Boundary::new(
        &definition.settings,
        definition.worker.flush_interval(),
        timeout,
    ) {
        Boundary::Interval(interval) if interval >= timeout => {
            let (interval, timeout) = (interval.as_millis(), timeout.as_millis());
            let problem = format!(
                "the interval is {interval} ms, but Kafka aborts a transaction after {timeout} ms"
            );
            Err((definition.settings.invalid(&BOUNDARY_INTERVAL, problem))
                .with_help("set it lower, or raise `producer.override.transaction.timeout.ms`"))
        }
        _ => Ok(()),
    }
}
