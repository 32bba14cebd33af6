//! Requests to a REST catalog, with a token or a signature.

use std::time::{Duration, Instant};

use bytes::Bytes;
use converter_aws::Signer;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use kconv::{Error, Result};
use kconv_connector::{AwsUse, ConnectorContext};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use url::{Url, form_urlencoded};

use crate::errors::OrFail;
use crate::settings::Properties;

const TIMEOUT: Duration = Duration::from_secs(60);
/// The metadata of a table with a year of snapshots is far smaller.
const LONGEST_ANSWER: usize = 1 << 30;
/// Iceberg's status for a token that has expired.
const AUTHENTICATION_TIMEOUT: u16 = 419;

pub(super) struct Session {
    client: reqwest::Client,
    headers: HeaderMap,
    oauth: Option<OAuth>,
    token: Mutex<Option<Token>>,
    signer: Option<Signer>,
    cx: ConnectorContext,
}

pub(super) struct Answer {
    pub(super) status: StatusCode,
    body: Vec<u8>,
}

/// The request for a token.
struct OAuth {
    url: Url,
    form: String,
}

struct Token {
    header: HeaderValue,
    renewal: Option<Instant>,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
    expires_in: Option<u32>,
}

impl Session {
    /// `default_token_url` serves unless the properties name another.
    pub(super) fn new(
        properties: &Properties,
        default_token_url: Url,
        cx: &ConnectorContext,
    ) -> Result<Self> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in properties.under("header.") {
            let name = HeaderName::try_from(name).or_fail("use a `header.*`")?;
            headers.insert(name, secret_header(value)?);
        }
        let token = properties.get("token").map(|it| Token::new(it, None));
        let oauth = (properties.get("credential"))
            .map(|credential| OAuth::new(credential, properties, default_token_url));
        let is_signed =
            properties.is("rest.sigv4-enabled", "true") || properties.is("rest.auth.type", "sigv4");
        let signer = is_signed.then(|| {
            let service = properties.get("rest.signing-name").unwrap_or("execute-api");
            properties.signer(service, &properties.region("rest.signing-region")?, cx)
        });
        Ok(Self {
            client: crate::http::client()?,
            headers,
            oauth: oauth.transpose()?,
            token: Mutex::new(token.transpose()?),
            signer: signer.transpose()?,
            cx: cx.clone(),
        })
    }

    pub(super) async fn call(&self, method: Method, url: &Url, body: Bytes) -> Result<Answer> {
        let answer = self.call_once(&method, url, &body).await?;
        let is_refused = answer.status == StatusCode::UNAUTHORIZED
            || answer.status.as_u16() == AUTHENTICATION_TIMEOUT;
        if !is_refused || self.oauth.is_none() {
            return Ok(answer);
        }
        // A token may be revoked before it expires.
        *self.token.lock().await = None;
        self.call_once(&method, url, &body).await
    }

    async fn call_once(&self, method: &Method, url: &Url, body: &Bytes) -> Result<Answer> {
        let mut request = request(method, url, body.clone())?;
        request.headers_mut().clone_from(&self.headers);
        if let Some(token) = self.token().await? {
            // As in Java, the token makes way for the signature.
            let name = match self.signer {
                Some(_) => HeaderName::from_static("original-authorization"),
                None => AUTHORIZATION,
            };
            request.headers_mut().insert(name, token);
        }
        if let Some(signer) = &self.signer {
            let origin = url.origin().ascii_serialization();
            self.cx.check_aws_use(AwsUse::Endpoint(&origin))?;
            signer.sign(&mut request).await?;
        }
        self.send(request).await
    }

    async fn token(&self) -> Result<Option<HeaderValue>> {
        let mut token = self.token.lock().await;
        let is_due = |token: &Token| token.renewal.is_some_and(|it| it <= Instant::now());
        if let Some(oauth) = self
            .oauth
            .as_ref()
            .filter(|_| token.as_ref().is_none_or(is_due))
        {
            let fetched = self.fetch_token(oauth).await;
            *token = Some(fetched.map_err(|it| it.context("cannot get an OAuth2 token"))?);
        }
        Ok(token.as_ref().map(|it| it.header.clone()))
    }

    async fn fetch_token(&self, oauth: &OAuth) -> Result<Token> {
        let mut request = request(&Method::POST, &oauth.url, oauth.form.clone().into())?;
        let form = HeaderValue::from_static("application/x-www-form-urlencoded");
        request.headers_mut().clone_from(&self.headers);
        request.headers_mut().insert(CONTENT_TYPE, form);
        let answer = self.send(request).await?;
        // The body of a refusal may quote the secret.
        if !answer.status.is_success() {
            let error = answer.failure("the server");
            return Err(error.with_help("check `iceberg.catalog.credential` and its `scope`"));
        }
        let grant: Grant = answer.json()?;
        let lifetime = grant.expires_in.map(|it| Duration::from_secs(it.into()));
        let renewal = lifetime.map(|it| Instant::now() + it.mul_f32(0.8));
        Token::new(&grant.access_token, renewal)
    }

    async fn send(&self, request: http::Request<Bytes>) -> Result<Answer> {
        let mut request = reqwest::Request::try_from(request).map_err(unreachable_server)?;
        *request.timeout_mut() = Some(TIMEOUT);
        let response = self.client.execute(request).await;
        let (mut response, mut body) = (response.map_err(unreachable_server)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(unreachable_server)? {
            body.extend_from_slice(&chunk);
            if body.len() > LONGEST_ANSWER {
                return Err(Error::io("the answer is longer than 1 GiB"));
            }
        }
        let status = response.status();
        Ok(Answer { status, body })
    }
}

impl Answer {
    /// The body of a success, or else an error with the catalog's own words.
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        self.check()?;
        serde_json::from_slice(&self.body).map_err(|error| {
            // A parser's message quotes strings, and the answer may hold credentials.
            let message = error.to_string();
            let problem = message.split('"').next().unwrap_or_default();
            Error::config(format!("the answer is not the expected JSON: {problem}"))
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.status.is_success() {
            return Ok(());
        }
        let error = self.failure("the catalog");
        let body: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        Err(match body["error"]["message"].as_str() {
            // The reason for refusing a token may quote it.
            Some(reason) if self.status != StatusCode::UNAUTHORIZED => {
                let reason = String::from_iter(reason.chars().take(500));
                Error::new(error.kind(), format!("{}: {reason}", error.message()))
            }
            _ => error,
        })
    }

    fn failure(&self, server: &str) -> Error {
        let problem = format!("{server} answers {}", self.status);
        match self.status.as_u16() {
            401 | 403 | AUTHENTICATION_TIMEOUT => Error::denied(problem),
            408 | 429 | 500.. => Error::unavailable(problem),
            _ => Error::config(problem),
        }
    }
}

impl OAuth {
    fn new(credential: &str, properties: &Properties, default_url: Url) -> Result<Self> {
        let (id, secret) = match credential.split_once(':') {
            Some((id, secret)) => (Some(id), secret),
            None => (None, credential),
        };
        let fields = [
            ("grant_type", Some("client_credentials")),
            ("client_id", id),
            ("client_secret", Some(secret)),
            ("scope", properties.get("scope").or(Some("catalog"))),
            ("audience", properties.get("audience")),
            ("resource", properties.get("resource")),
        ];
        let fields = (fields.into_iter()).filter_map(|(name, value)| Some((name, value?)));
        let url = properties.get("oauth2-server-uri").map(Url::parse);
        Ok(Self {
            url: (url.unwrap_or(Ok(default_url))).or_fail("use `oauth2-server-uri`")?,
            form: (form_urlencoded::Serializer::new(String::new()).extend_pairs(fields)).finish(),
        })
    }
}

impl Token {
    fn new(token: &str, renewal: Option<Instant>) -> Result<Self> {
        let header = secret_header(&format!("Bearer {token}"))?;
        Ok(Self { header, renewal })
    }
}

fn request(method: &Method, url: &Url, body: Bytes) -> Result<http::Request<Bytes>> {
    let builder = http::Request::builder().method(method).uri(url.as_str());
    builder.body(body).or_fail("make a request")
}

fn secret_header(value: &str) -> Result<HeaderValue> {
    let mut header = HeaderValue::try_from(value).or_fail("use a token or a `header.*`")?;
    header.set_sensitive(true);
    Ok(header)
}

fn unreachable_server(error: reqwest::Error) -> Error {
    let origin = error.url().map(|it| it.origin().ascii_serialization());
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    let server = origin.as_deref().unwrap_or("the server");
    Error::unavailable(format!("no answer from {server}: {cause}"))
}
