//! A registry with one URL and an API other than Confluent's.

use std::fmt;
use std::sync::Arc;

use converter_core::retry::RetryPolicy;
use converter_core::{Error, Result, Settings};
use serde::de::DeserializeOwned;

use super::client::retry_policy;
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::retrying::with_retries;
use super::runtime;
use super::transport::Transport;
use crate::SchemaRequest;

/// Ends a listing whose pages never do.
pub(super) const MAX_PAGES: usize = 1000;

/// How the requests of one API are sent, and what its refusals mean.
pub(super) trait Protocol: Send + Sync + 'static {
    type Call: Send + Sync + 'static;

    /// How messages name the service, before its URL.
    const NAME: &'static str;

    /// One attempt. It gives the body, or `None` if the registry says that it lacks the thing.
    fn attempt(
        &self,
        endpoint: &Endpoint,
        transport: &Transport,
        call: &Self::Call,
    ) -> impl Future<Output = Result<Option<Vec<u8>>, Failure>> + Send;
}

pub(super) struct Server<P>(Arc<Shared<P>>);

struct Shared<P> {
    protocol: P,
    endpoint: Endpoint,
    transport: Transport,
    retry: RetryPolicy,
}

impl<P: Protocol> Server<P> {
    pub(super) fn new(protocol: P, endpoint: Endpoint, settings: &Settings) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            protocol,
            endpoint,
            transport: Transport::new(settings)?,
            retry: retry_policy(settings),
        })))
    }

    /// The body of the answer, after any retries.
    pub(super) async fn fetch(&self, call: P::Call) -> Result<Option<Vec<u8>>> {
        let shared = Arc::clone(&self.0);
        let outcome = runtime::in_background(async move {
            let attempt = || (shared.protocol).attempt(&shared.endpoint, &shared.transport, &call);
            with_retries(&shared.retry, &shared.endpoint, attempt).await
        });
        (outcome.await?).map_err(|failure| failure.error.context(self.to_string()))
    }

    /// As [`fetch`](Self::fetch), for an answer in JSON.
    pub(super) async fn ask<T: DeserializeOwned>(&self, call: P::Call) -> Result<Option<T>> {
        let parse =
            |body: Vec<u8>| serde_json::from_slice(&body).map_err(|_| self.strange_answer());
        self.fetch(call).await?.map(parse).transpose()
    }

    /// The text to send for a schema, which must stand alone.
    pub(super) fn text_of<'a>(&self, request: &SchemaRequest<'a>) -> Result<&'a str> {
        if request.schema.references.is_empty() {
            return Ok(&request.schema.text);
        }
        Err(Error::config(format!(
            "a schema with references cannot be written to {self}"
        ))
        .with_help("put the types that it refers to into its own text"))
    }

    /// No data error, since a gateway's page must not make a record be skipped.
    pub(super) fn strange_answer(&self) -> Error {
        Error::unavailable(format!("it answered, but not as {} does", P::NAME))
            .context(self.to_string())
    }
}

impl<P: Protocol> fmt::Display for Server<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", P::NAME, self.0.endpoint)
    }
}

impl<P: Protocol> fmt::Debug for Server<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
