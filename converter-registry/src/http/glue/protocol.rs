//! One signed request to AWS Glue, and what its refusals mean.

use std::time::Duration;

use converter_aws::Signer;
use converter_core::{Error, ErrorKind, Result};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde::Deserialize;
use serde_json::Value;

use crate::http::endpoint::Endpoint;
use crate::http::failure::{Failure, Next, Step, error_kind_of, shortened};
use crate::http::server::Protocol;
use crate::http::transport::{Reply, Transport};

pub(super) const CREATE_SCHEMA: &str = "CreateSchema";

pub(super) struct SignedJson(pub(super) Signer);

pub(super) struct Call {
    pub(super) operation: &'static str,
    pub(super) input: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exception {
    #[serde(rename = "__type")]
    name: String,
    #[serde(alias = "Message")]
    message: Option<String>,
}

impl Protocol for SignedJson {
    type Call = Call;

    const NAME: &'static str = "AWS Glue";

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        transport: &Transport,
        call: &Call,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let url = endpoint.url_of("/");
        // Each attempt is signed anew, since a signature lasts only minutes.
        let request = self.signed(url.as_str(), call).await.map_err(|error| {
            let next = match error.kind() {
                ErrorKind::Unavailable => Next::Retry(Duration::ZERO),
                _ => Next::Nothing,
            };
            Failure::new(Step::Auth, next, error)
        })?;
        // All the headers count as credentials, so none follows a redirect to another host.
        let (none, body) = (HeaderMap::new(), Some(request.body().as_str()));
        let reply = transport
            .exchange(url, &none, request.headers(), body)
            .await?;
        match reply.status.is_success() {
            true => Ok(Some(reply.body)),
            false => refusal(call.operation, &reply),
        }
    }
}

impl SignedJson {
    async fn signed(&self, url: &str, call: &Call) -> Result<http::Request<String>> {
        let mut request = http::Request::post(url)
            .header(CONTENT_TYPE, "application/x-amz-json-1.1")
            .header("x-amz-target", format!("AWSGlue.{}", call.operation))
            .body(call.input.to_string())
            .map_err(|error| Error::config(format!("cannot make a request: {error}")))?;
        self.0.sign(&mut request).await?;
        Ok(request)
    }
}

/// `None` if the schema is missing or, for [`CREATE_SCHEMA`], is there already.
fn refusal(operation: &str, reply: &Reply) -> Result<Option<Vec<u8>>, Failure> {
    let exception: Exception = serde_json::from_slice(&reply.body).unwrap_or_default();
    let name = exception.name.rsplit('#').next().unwrap_or_default();
    let message = exception.message.unwrap_or_default();
    // Glue answers 400 to nearly everything, so the name tells what happened.
    let (kind, said) = match name.trim_end_matches("Exception") {
        "EntityNotFound" if operation != CREATE_SCHEMA => return Ok(None),
        "AlreadyExists" if operation == CREATE_SCHEMA => return Ok(None),
        "InvalidInput" if message.starts_with("Schema definition") => (ErrorKind::Data, &*message),
        "EntityNotFound" | "InvalidInput" | "ResourceNumberLimitExceeded" | "Validation" => {
            (ErrorKind::Config, &*message)
        }
        "AccessDenied" => (ErrorKind::Denied, &*message),
        "ConcurrentModification" | "InternalService" | "OperationTimeout" | "Throttling" => {
            (ErrorKind::Unavailable, &*message)
        }
        // The message about a bad signature quotes the request, with its session token. So no
        // other exception's message is shown.
        "ExpiredToken" | "IncompleteSignature" | "InvalidSignature" | "UnrecognizedClient" => {
            (ErrorKind::Denied, "")
        }
        _ => (error_kind_of(reply.status.as_u16(), None), ""),
    };
    let answer = format!("it answered {operation} with {}", reply.status);
    let parts = [&answer, name, said]
        .into_iter()
        .filter(|it| !it.is_empty());
    let error = Error::new(kind, Vec::from_iter(parts.map(shortened)).join(": "));
    Err(match (kind, reply.next()) {
        (ErrorKind::Unavailable, Next::Nothing) => {
            Failure::new(Step::Request, Next::Retry(Duration::ZERO), error)
        }
        (ErrorKind::Denied, next) => {
            let help =
                format!("check the AWS credentials, and that they may call `glue:{operation}`");
            Failure::new(Step::Auth, next, error.with_help(help))
        }
        (_, next) => Failure::new(Step::Request, next, error),
    })
}
