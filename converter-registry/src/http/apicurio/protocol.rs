//! One request to Apicurio's own API, and what its refusals mean.

use converter_core::{Error, ErrorKind, Result, Setting, Settings};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde::Deserialize;

use crate::http::auth::Auth;
use crate::http::endpoint::Endpoint;
use crate::http::failure::{Failure, Step, error_kind_of, shortened};
use crate::http::server::Protocol;
use crate::http::transport::{Reply, Transport};

pub(super) struct Rest {
    auth: Auth,
    /// The full name of the setting of the URL, and what stands before the names of the others.
    url_setting: String,
    prefix: String,
}

/// A request: a POST if it has a body, and otherwise a GET.
pub(super) struct Call {
    route: String,
    body: Option<String>,
    headers: HeaderMap,
}

/// The body of a refusal. Version 2 has a `message`, and version 3 a `title`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem {
    name: String,
    message: Option<String>,
    title: Option<String>,
}

impl Rest {
    pub(super) fn new(url: &Setting, settings: &Settings) -> Result<Self> {
        Ok(Self {
            auth: Auth::new(settings)?,
            url_setting: settings.full_name(url),
            prefix: settings.params().full_name(""),
        })
    }

    fn refusal(&self, reply: &Reply) -> Result<Option<Vec<u8>>, Failure> {
        let problem: Problem = serde_json::from_slice(&reply.body).unwrap_or_default();
        let status = reply.status.as_u16();
        // An unknown route is a plain `NotFoundException`, and must not pass for a missing schema.
        let missing = problem.name.strip_suffix("NotFoundException");
        if status == 404 && matches!(missing, Some("Artifact" | "Content" | "Group" | "Version")) {
            return Ok(None);
        }
        let kind = match &*problem.name {
            "RuleViolationException" => ErrorKind::Data,
            _ => error_kind_of(status, None),
        };
        // What a server says about credentials that it does not know may repeat them.
        let said = problem.message.or(problem.title).filter(|_| status != 401);
        let said = said.map(|said| format!(": {}", shortened(&said)));
        let text = format!("it answered {}{}", reply.status, said.unwrap_or_default());
        let error = Error::new(kind, text);
        let error = match status {
            401 | 403 => error.with_help(format!(
                "authentication failed; check `{}apicurio.auth.*`, and what the user may do",
                self.prefix
            )),
            404 | 405 => error.with_help(format!(
                "check the scheme, port and path of `{}`",
                self.url_setting
            )),
            _ => error,
        };
        Err(Failure::new(Step::Request, reply.next(), error))
    }
}

impl Protocol for Rest {
    type Call = Call;

    const NAME: &'static str = "Apicurio Registry";

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        transport: &Transport,
        call: &Call,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let credentials = self.auth.headers(endpoint, transport).await?;
        let (url, body) = (endpoint.url_of(&call.route), call.body.as_deref());
        let reply = transport
            .exchange(url, &call.headers, &credentials, body)
            .await?;
        match reply.status.is_success() {
            true => Ok(Some(reply.body)),
            false => self.refusal(&reply),
        }
    }
}

impl Call {
    pub(super) fn get(route: String) -> Self {
        Self {
            route,
            body: None,
            headers: HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("*/*"))]),
        }
    }

    pub(super) fn post(route: String, json: String) -> Self {
        let mut call = Self::get(route);
        call.body = Some(json);
        (call.headers).insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        call
    }

    pub(super) fn with_header(mut self, name: &'static str, value: &str) -> Result<Self> {
        let invalid = |_| Error::config("an artifact's id or version holds a control character");
        self.headers.insert(name, value.parse().map_err(invalid)?);
        Ok(self)
    }
}
