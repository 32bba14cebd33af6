//! Bearer tokens that the program gives.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use converter_core::{Error, ErrorKind, Result};
use reqwest::header::HeaderValue;

use super::auth::sensitive;
use super::failure::{Failure, Next, Step};

type Token = Pin<Box<dyn Future<Output = Result<String>> + Send>>;

/// The function of `RegistryConfig::bearer_token_from`.
#[derive(Clone)]
pub(crate) struct TokenCallback(Arc<dyn Fn() -> Token + Send + Sync>);

impl TokenCallback {
    pub(crate) fn new<F>(token: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String>> + Send + 'static,
    {
        Self(Arc::new(move || Box::pin(token())))
    }

    /// The `Authorization` header. A `limit` of zero is none.
    pub(super) async fn authorization(&self, limit: Duration) -> Result<HeaderValue, Failure> {
        let token = match limit {
            Duration::ZERO => self.0().await,
            _ => tokio::time::timeout(limit, self.0())
                .await
                .unwrap_or_else(|_| Err(Error::unavailable("it did not finish in time"))),
        };
        token.and_then(|token| header_of(&token)).map_err(failure)
    }
}

fn header_of(token: &str) -> Result<HeaderValue> {
    // A token that was read from a file often ends in a line break.
    match token.trim() {
        "" => Err(Error::denied("its token is empty")),
        token => sensitive(&format!("Bearer {token}"))
            .ok_or_else(|| Error::denied("its token holds a control character")),
    }
}

fn failure(error: Error) -> Failure {
    let error = error.context("the token callback failed");
    match error.kind() {
        ErrorKind::Unavailable => Failure::new(Step::Auth, Next::Retry(Duration::ZERO), error),
        // A data error would let `errors.tolerance` skip a good record.
        _ => Failure::new(
            Step::Auth,
            Next::Nothing,
            error.with_kind(ErrorKind::Denied),
        ),
    }
}
