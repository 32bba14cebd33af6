//! The routes that list plugins, describe their settings and validate a connector's.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use kconv::text::Quoted;
use kconv::{Error, Params, Role};
use serde_json::json;

use super::connectors::{Parameters, flag, type_name};
use super::form::Form;
use super::reply::{ApiError, Body, Reply, reply};
use super::{Api, Shared, VERSION};
use crate::config::access::Trust;
use crate::config::settings::{CLASS, NAME};

const ROLES: [(Role, &str); 4] = [
    (Role::Converter, "converter"),
    (Role::HeaderConverter, "header_converter"),
    (Role::Transform, "transformation"),
    (Role::Predicate, "predicate"),
];

pub(super) async fn list(State(api): Shared, Query(query): Parameters) -> Reply {
    let catalog = &api.host().catalog;
    let mut plugins: Vec<_> = catalog
        .connectors()
        .map(|it| (it.class(), type_name(Some(it.kind()))))
        .collect();
    if flag(&query, "connectorsOnly")? == Some(false) {
        for (role, name) in ROLES {
            let with_role = catalog.plugins.iter().filter(|plugin| plugin.plays(role));
            plugins.extend(with_role.map(|plugin| (plugin.class(), name)));
        }
    }
    let described = plugins
        .iter()
        .map(|(class, kind)| json!({"class": class, "type": kind, "version": VERSION}));
    reply(StatusCode::OK, &described.collect())
}

pub(super) async fn config(State(api): Shared, Path(class): Path<String>) -> Reply {
    let catalog = &api.host().catalog;
    let other = ROLES
        .iter()
        .find_map(|(role, _)| catalog.plugins.find(*role, &class).ok());
    let unset = Params::new();
    let form = match (catalog.connector(&class), other) {
        (Ok(connector), _) => Form::of_connector(connector, &catalog.plugins, &unset),
        (_, Some(other)) => Form::of_plugin(other, &catalog.plugins, &unset),
        (Err(error), None) => return Err(ApiError::new(StatusCode::NOT_FOUND, error.to_string())),
    };
    reply(StatusCode::OK, &form.definitions())
}

pub(super) async fn validate(
    State(api): Shared,
    Path(class): Path<String>,
    Query(query): Parameters,
    body: Body,
) -> Reply {
    let (catalog, (given, _)) = (&api.host().catalog, body.settings()?);
    let plugin = catalog.connector(&class)?;
    let named = given.get(CLASS.name()).unwrap_or(&class).trim();
    if catalog
        .connector(named)
        .map_or(true, |named| named.class() != plugin.class())
    {
        let (class, named) = (Quoted(&class), Quoted(named));
        return Err(ApiError::bad_request(format!(
            "the path names {class}, but the body {named}"
        )));
    }
    let given = given.over(&Params::new().with(CLASS.name(), plugin.class()));
    let problems = problems_in(&api, &given, &query).await?;

    let shown = api.secrets.shown(&given);
    let mut form = Form::of_connector(plugin, &catalog.plugins, &shown);
    for problem in &problems {
        // A problem that is about no setting goes to the class.
        let name = problem.setting().unwrap_or(CLASS.name());
        form.add_error(&api.secrets.shown_name(name, &given), problem.to_string());
    }
    reply(StatusCode::OK, &form.validation(plugin.class()))
}

/// A UI validates the settings that it has read, so hidden values are those of the stored connector.
async fn problems_in(
    api: &Api,
    given: &Params,
    query: &[(String, String)],
) -> Result<Vec<Error>, ApiError> {
    let stored = api.find(given.get(NAME.name()).unwrap_or_default()).await?;
    let checked = match api
        .secrets
        .restore(given, stored.as_ref().map(|it| &it.params))
    {
        // A form that validates while a host is typed must not send the password to each prefix.
        Ok(params) if flag(query, "connect")? == Some(false) => {
            api.define(&params, Trust::Remote).await.map(drop)
        }
        Ok(params) => api.validate(&params).await.map(drop),
        Err(error) => Err(error),
    };
    Ok(checked.err().iter().flat_map(Error::problems).collect())
}
