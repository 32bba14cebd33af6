//! JSON in requests and replies, and Connect's shape of an error.

use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use kconv::{Error, ErrorKind, Params};
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use serde_json::{Value, json};

use crate::config::settings::rest::MAX_BODY;

pub(super) const JSON: &str = "application/json";

pub(super) type Reply = Result<Response, ApiError>;

/// A reply that is no success. Its message holds no secret.
#[derive(Debug)]
pub(super) struct ApiError {
    status: StatusCode,
    message: String,
}

/// The text of a body that is marked as JSON.
pub(super) struct Body(pub(super) String);

pub(super) fn reply(status: StatusCode, body: &Value) -> Reply {
    Ok(with_json(status, body))
}

pub(super) fn no_body(status: StatusCode) -> Reply {
    Ok(status.into_response())
}

pub(super) fn is_marked_as_json(headers: &HeaderMap) -> bool {
    let marked = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let media_type = marked.and_then(|it| it.split(';').next());
    media_type.is_some_and(|it| it.trim().eq_ignore_ascii_case(JSON))
}

fn with_json(status: StatusCode, body: &Value) -> Response {
    (status, [(CONTENT_TYPE, JSON)], body.to_string()).into_response()
}

impl ApiError {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
        }
    }

    pub(super) fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Config | ErrorKind::Data => StatusCode::BAD_REQUEST,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let body = json!({"error_code": self.status.as_u16(), "message": self.message});
        with_json(self.status, &body)
    }
}

impl Body {
    /// `shape` is shown in place of serde's message, which may quote a secret.
    pub(super) fn parse<T: DeserializeOwned>(&self, shape: &str) -> Result<T, ApiError> {
        serde_json::from_str(&self.0).map_err(|error| {
            ApiError::bad_request(match (error.classify(), error.line(), error.column()) {
                (Category::Data, line, column) => {
                    format!("expected {shape}, but the body differs at line {line} column {column}")
                }
                _ => format!("the body is not JSON: {error}"),
            })
        })
    }

    /// A flat object of settings, and the names in it that are set to null.
    pub(super) fn settings(&self) -> Result<(Params, Vec<String>), ApiError> {
        let members: serde_json::Map<_, _> = self.parse("an object of settings")?;
        if members.get("config").is_some_and(Value::is_object) {
            let advice = "expected the settings themselves; send only what is under `config`";
            return Err(ApiError::bad_request(advice));
        }
        let nulls = members.into_iter().filter(|(_, value)| value.is_null());
        // Collected anew, since lines of a request mean nothing once it is stored.
        let params = Params::parse(&self.0, "the body")?.iter().collect();
        Ok((params, nulls.map(|(name, _)| name).collect()))
    }
}

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        // A web page can post other types to any address without asking the server first.
        if !is_marked_as_json(request.headers()) {
            let advice = "send the body with `Content-Type: application/json`";
            return Err(ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, advice));
        }
        match String::from_request(request, state).await {
            Ok(text) => Ok(Self(kconv::text::without_byte_order_mark(&text).to_owned())),
            Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                let problem = format!("the body is larger than the worker's `{}`", MAX_BODY.name());
                Err(ApiError::new(rejection.status(), problem))
            }
            Err(rejection) => Err(ApiError::new(rejection.status(), rejection.body_text())),
        }
    }
}
