//! Asking an OAuth issuer for a token.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use converter_core::Error;
use converter_core::text::{Quoted, base64};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::endpoint::{Endpoint, escape};
use super::failure::{Failure, Next, Step};
use super::transport::{Reply, Transport};

/// The life of a token that does not tell it, and whose issuer does not.
pub(super) const DEFAULT_LIFETIME: Duration = Duration::from_secs(300);

/// A bearer token. `Debug` does not show it.
#[derive(Clone, Debug)]
pub struct Token {
    text: SecretString,
    lifetime: Duration,
}

/// A token endpoint, and how a client identifies itself there.
pub(super) struct Issuer {
    pub(super) endpoint: Endpoint,
    pub(super) credentials: HeaderMap,
    /// What to do about a refusal.
    pub(super) advice: String,
}

impl Token {
    /// `None` unless the text is printable ASCII, as HTTP and SASL need. `told` is the issuer's
    /// `expires_in`.
    pub(super) fn new(text: &str, told: Option<Duration>) -> Option<Self> {
        let is_printable = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        // Java goes by the JWT's `exp` alone. An opaque token has only `expires_in`.
        let by_claim =
            expiry_of_jwt(text).and_then(|end| end.duration_since(SystemTime::now()).ok());
        (is_printable && !text.is_empty()).then(|| Self {
            text: text.into(),
            lifetime: by_claim.or(told).unwrap_or(DEFAULT_LIFETIME),
        })
    }

    /// The token itself, which is a secret.
    pub fn secret(&self) -> &str {
        self.text.expose_secret()
    }

    /// How long it was valid for when it was fetched: by a JWT's `exp`, or else by the issuer's
    /// `expires_in`, or else five minutes.
    pub fn lifetime(&self) -> Duration {
        self.lifetime
    }
}

impl Issuer {
    /// Makes one request with this form.
    pub(super) async fn ask(&self, transport: &Transport, form: &str) -> Result<Token, Failure> {
        let fetched = self.exchange(transport, form).await;
        fetched.map_err(|Failure { next, error, .. }| {
            let error = error.context(format!("cannot get a token from {self}"));
            Failure::new(Step::Auth, next, error)
        })
    }

    async fn exchange(&self, transport: &Transport, form: &str) -> Result<Token, Failure> {
        let headers = HeaderMap::from_iter([
            (
                CONTENT_TYPE,
                HeaderValue::from_static("application/x-www-form-urlencoded"),
            ),
            (ACCEPT, HeaderValue::from_static("application/json")),
        ]);
        let url = self.endpoint.url.clone();
        let reply = transport
            .exchange(url, &headers, &self.credentials, Some(form))
            .await?;
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let expires_in = &answer["expires_in"];
        let told = (expires_in.as_u64()).or_else(|| expires_in.as_str()?.parse().ok());
        // Kafka's client takes the second if the first is missing.
        (answer["access_token"].as_str())
            .or(answer["id_token"].as_str())
            .filter(|_| reply.status.is_success())
            .and_then(|text| Token::new(text.trim(), told.map(Duration::from_secs)))
            .ok_or_else(|| self.refusal(&reply, &answer))
    }

    fn refusal(&self, reply: &Reply, answer: &Value) -> Failure {
        // Only the standard's one word is shown, since a description may repeat the credentials.
        let word = answer["error"]
            .as_str()
            .map(|word| format!(" ({})", Quoted(word)));
        let problem = format!(
            "it answered {}{}, and no token",
            reply.status,
            word.unwrap_or_default()
        );
        let error = match reply.next() {
            Next::Retry(_) => Error::unavailable(problem),
            _ => Error::denied(problem).with_help(&self.advice),
        };
        Failure::new(Step::Auth, reply.next(), error)
    }
}

impl fmt::Display for Issuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoint.fmt(f)
    }
}

/// Text as a value in a form, which spells a space as `+`.
pub(super) fn form_value(text: &str) -> String {
    escape(text).to_string().replace("%20", "+")
}

/// A JSON Web Token's `exp`, if the token is one.
pub(super) fn expiry_of_jwt(token: &str) -> Option<SystemTime> {
    // The claims are the second part, in URL-safe base64 without padding. The signature is not
    // checked, since only the time of renewal depends on them.
    let claims = token.split('.').nth(1)?;
    let padding = "=".repeat(claims.len().next_multiple_of(4) - claims.len());
    let claims = base64::decode_url_safe([claims, &padding].concat().as_bytes()).ok()?;
    let claims: Value = serde_json::from_slice(&claims).ok()?;
    UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(claims["exp"].as_f64()?).ok()?)
}
