//! The log's lines for changes over REST, and for refused passwords and clients.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{RawPathParams, Request};
use axum::http::header::ORIGIN;
use axum::middleware::Next;
use axum::response::Response;
use kconv::Params;

use super::salts;
use crate::logging::AUDIT;

/// In a request's extensions: where its connection comes from.
#[derive(Clone, Copy)]
pub(super) struct ClientAddress(pub(super) SocketAddr);

/// In a request's extensions: whose password it has.
#[derive(Clone)]
pub(super) struct User(pub(super) String);

/// In a reply's extensions: what a request has stored.
#[derive(Clone)]
pub(super) struct Stored {
    connector: String,
    /// The names of the settings that it added, changed or removed, with commas between.
    settings: String,
}

impl Stored {
    pub(super) fn new(connector: &str, before: Option<&Params>, after: &Params) -> Self {
        let none = Params::new();
        let before = before.unwrap_or(&none);
        let changed = [before, after].into_iter().flat_map(|params| {
            let names = params.iter().map(|(name, _)| name);
            let names = names.filter(|name| before.get(name) != after.get(name));
            names.map(|name| salts::hide(name, params))
        });
        Self {
            connector: connector.to_owned(),
            settings: Vec::from_iter(BTreeSet::from_iter(changed)).join(","),
        }
    }
}

/// Logs each request that may change something, whatever its outcome. Its query
/// and its body may hold secrets, and are left out.
pub(super) async fn log_change(
    parameters: Result<RawPathParams, RawPathParamsRejection>,
    request: Request,
    next: Next,
) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    if !may_change(&request) {
        return next.run(request).await;
    }
    let (client, user) = (client_of(&request), request.extensions().get().cloned());
    let response = next.run(request).await;

    let stored = response.extensions().get::<Stored>();
    let in_path = (parameters.iter().flatten()).find(|(parameter, _)| *parameter == "name");
    tracing::info!(
        target: AUDIT,
        user = user.map(|User(name)| name),
        client,
        connector = stored.map(|it| &*it.connector).or(in_path.map(|(_, name)| name)),
        settings = stored.map(|it| &*it.settings),
        "the REST API has answered {method} {path} with {}",
        response.status().as_u16(),
    );
    response
}

/// `user` is given only if there is such a user, since people also type
/// passwords in its place.
pub(super) fn log_refusal(request: &Request, user: Option<&str>) {
    tracing::warn!(
        target: AUDIT,
        user,
        client = client_of(request),
        "the REST API has refused a password",
    );
}

/// Logs a change that is refused for where it comes from, before its password is looked at.
pub(super) fn log_forbidden(request: &Request) {
    if !may_change(request) {
        return;
    }
    let origin = request.headers().get(ORIGIN);
    tracing::warn!(
        target: AUDIT,
        client = client_of(request),
        origin = origin.and_then(|it| it.to_str().ok()),
        "the REST API has answered {} {} with 403",
        request.method(),
        request.uri().path(),
    );
}

fn may_change(request: &Request) -> bool {
    let is_validation = request.uri().path().starts_with("/connector-plugins/");
    !request.method().is_safe() && !is_validation
}

fn client_of(request: &Request) -> Option<String> {
    let ClientAddress(address) = request.extensions().get()?;
    Some(address.to_string())
}
