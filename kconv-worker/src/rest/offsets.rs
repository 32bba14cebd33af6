//! The routes that read, alter and reset a connector's offsets.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use kconv::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::reply::{ApiError, Body, Reply, reply};
use super::sink_offsets::Group;
use super::{Api, Connector, Shared};
use crate::Position;
use crate::config::clients::ClientSettings;
use crate::storage::{ConnectorOffsets, OffsetChange, Target};
use kconv_connector::host::Kind;

/// A stop is confirmed at once, but tasks on other workers take a moment to obey.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
const STOP_POLL: Duration = Duration::from_millis(200);

#[derive(Serialize, Deserialize)]
struct Offsets {
    offsets: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    partition: Position,
    /// Null forgets the offset, and a misspelt name must not.
    #[serde(deserialize_with = "Option::deserialize")]
    offset: Option<Position>,
}

pub(super) async fn read(State(api): Shared, Path(name): Path<String>) -> Reply {
    let connector = api.connector(&name).await?;
    let mut stored = match group_of(&api, &connector).await? {
        Some(group) => group.read().await?,
        None => Vec::from_iter(store_of(&api, &name, &connector)?.read().await?),
    };
    stored.sort_by_cached_key(|(partition, _)| partition.to_string());
    let entries = stored.into_iter().map(|(partition, it)| Entry {
        partition,
        offset: Some(it),
    });
    let mut body = json!(Offsets {
        offsets: entries.collect()
    });
    // What a connector keeps under `kconv.` is its own, and would not fit an altered offset.
    for entry in body["offsets"].as_array_mut().into_iter().flatten() {
        if let Some(offset) = entry["offset"].as_object_mut() {
            offset.retain(|name, _| !name.starts_with("kconv."));
        }
    }
    reply(StatusCode::OK, &body)
}

pub(super) async fn alter(State(api): Shared, Path(name): Path<String>, body: Body) -> Reply {
    let shape = r#"{"offsets":[{"partition":{…},"offset":{…}}]} with nothing nested deeper"#;
    let Offsets { offsets } = body.parse(shape)?;
    if offsets.is_empty() {
        return Err(ApiError::bad_request("`offsets` is empty"));
    }
    let changes: Vec<OffsetChange> = offsets
        .into_iter()
        .map(|entry| (entry.partition, entry.offset))
        .collect();
    let _changing = api.change_lock.acquire().await?;
    let connector = stopped(&api, &name).await?;
    match group_of(&api, &connector).await? {
        Some(group) => group.alter(changes).await?,
        None => {
            ask_source(&api, &connector, &changes).await?;
            // A topic's keys are written as they were found, so all must have been read.
            let store = store_of(&api, &name, &connector)?;
            store.read().await?;
            store.write(changes).await?;
        }
    }
    reply(
        StatusCode::OK,
        &json!({"message": "The offsets have been altered successfully"}),
    )
}

pub(super) async fn reset(State(api): Shared, Path(name): Path<String>) -> Reply {
    let _changing = api.change_lock.acquire().await?;
    let connector = stopped(&api, &name).await?;
    match group_of(&api, &connector).await? {
        Some(group) => group.delete().await?,
        None => {
            let store = store_of(&api, &name, &connector)?;
            let partitions = store.read().await?.into_keys();
            let changes = Vec::from_iter(partitions.map(|partition| (partition, None)));
            ask_source(&api, &connector, &changes).await?;
            store.write(changes).await?;
        }
    }
    reply(
        StatusCode::OK,
        &json!({"message": "The offsets have been reset successfully"}),
    )
}

/// Lets a source refuse the changes. One whose settings are bad cannot be asked.
async fn ask_source(api: &Api, connector: &Connector, changes: &[OffsetChange]) -> Result<()> {
    match api.define(&connector.params, connector.trust).await {
        Ok(definition) => {
            let source = api.host().connector(Arc::new(definition))?;
            source.alter_source_offsets(changes.to_vec()).await
        }
        Err(error) => {
            tracing::warn!("offsets are changed without asking their connector: {error}");
            Ok(())
        }
    }
}

fn store_of(api: &Api, name: &str, source: &Connector) -> Result<ConnectorOffsets> {
    let host = api.host();
    let settings = ClientSettings::given(&host.config, &source.params, source.trust)?;
    host.offsets(name, &settings)
}

/// `None` for a source.
async fn group_of(api: &Api, connector: &Connector) -> Result<Option<Group>> {
    // A source's offsets go by its name and its offsets topic alone, so they can be read and mended
    // even if its other settings are bad.
    if api.host().kind_of(&connector.params) == Some(Kind::Source) {
        return Ok(None);
    }
    let definition = api.define(&connector.params, connector.trust).await?;
    (definition.plugin.kind() == Kind::Sink)
        .then(|| Group::of(api.host(), definition))
        .transpose()
}

async fn stopped(api: &Api, name: &str) -> Result<Connector, ApiError> {
    let waiting = async {
        loop {
            match api.connector(name).await? {
                connector if connector.has_stopped() => {
                    api.cluster.fence_stopped(name, &connector).await?;
                    return Ok(connector);
                }
                connector if connector.target == Target::Stopped => {}
                _ => {
                    return Err(ApiError::bad_request(
                        "stop the connector first, with PUT …/stop",
                    ));
                }
            }
            tokio::time::sleep(STOP_POLL).await;
        }
    };
    tokio::time::timeout(STOP_TIMEOUT, waiting)
        .await
        .unwrap_or_else(|_| {
            Err(ApiError::new(
                StatusCode::CONFLICT,
                "its tasks have not stopped yet; try again",
            ))
        })
}
