//! The lag of a sink whose tasks have all failed, and so have no consumer to tell it.
//!
//! While one task runs, it has all partitions and reports them. After that task 0 stands for the
//! whole group, so that no partition is counted twice.

use std::convert::Infallible;
use std::time::Duration;

use kconv::{Error, ErrorKind, Result};
use kconv_kafka::settings::{Client, connection};
use kconv_kafka::{Admin, Consumer};

use super::{State, Supervisor};
use crate::TopicSelection;
use crate::config::clients;
use crate::config::definition::Definition;
use crate::storage::stats::PartitionLag;

/// Each look connects anew.
const INTERVAL: Duration = Duration::from_secs(10);

/// `runs_elsewhere` says whether another worker runs a task of the connector with some name.
pub(crate) async fn follow_failed_sinks(
    supervisor: &Supervisor,
    runs_elsewhere: impl Fn(&str) -> bool,
) -> Infallible {
    loop {
        tokio::time::sleep(INTERVAL).await;
        let tasks = supervisor.tasks();
        let is_failed = |state: &State| matches!(state, State::Failed(_));
        for (id, (state, meters)) in &tasks {
            let Some(sink) = meters.sink().filter(|_| id.task == 0 && is_failed(state)) else {
                continue;
            };
            let mut own = tasks.iter().filter(|(it, _)| it.connector == id.connector);
            if runs_elsewhere(&id.connector) || own.any(|(_, (state, _))| !is_failed(state)) {
                meters.set_group_lag(Vec::new());
                continue;
            }
            match group_lag(&sink).await {
                Ok(lag) => meters.set_group_lag(lag),
                // A login that is tried again and again may be locked.
                Err(error) if error.kind() == ErrorKind::Denied => meters.forget_sink(),
                Err(error) => {
                    tracing::debug!(connector = id.connector, "cannot find out the lag: {error}");
                }
            }
        }
    }
}

async fn group_lag(sink: &Definition) -> Result<Vec<PartitionLag>> {
    let params = clients::of_task(sink, Client::Consumer, 0)?;
    let (selection, mut partitions) = (TopicSelection::new(&sink.settings)?, Vec::new());
    for (topic, count) in Admin::new(&connection(&params))?.topics().await? {
        if selection.includes(&topic)? {
            partitions.extend((0..count).map(|number| (topic.clone(), number)));
        }
    }
    let measuring = tokio::task::spawn_blocking(move || {
        let lags = Consumer::new(&params)?.group_lag(&partitions)?;
        Ok(Vec::from_iter(
            partitions.into_iter().zip(lags).map(PartitionLag::from),
        ))
    });
    (measuring.await).map_err(|error| Error::io(error.to_string()))?
}
