//! One call to a registry: its retries, and its way through the URLs.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use converter_core::retry::RetryPolicy;
use converter_core::{Error, ErrorKind, Result, Setting, Settings};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Extras;
use super::auth::Auth;
use super::endpoint::Endpoint;
use super::failure::{Failure, Next, Step, error_kind_of, is_missing, shortened};
use super::retrying::with_retries;
use super::transport::{Reply, Transport};
use crate::model::registry::RIGHTS_ADVICE;
use crate::url::URL;

const INT_MAX: i64 = i32::MAX as i64;
pub(crate) const RETRIES: Setting = in_both_spellings!(
    integer,
    "max.retries",
    "How often a failed request is repeated on one URL."
)
.between(0, INT_MAX)
.with_default("3");
const FIRST_WAIT: Setting = in_both_spellings!(
    integer,
    "retries.wait.ms",
    "The longest wait before the first retry; it doubles with each further one.",
)
.between(0, INT_MAX)
.with_default("1000");
const LONGEST_WAIT: Setting = in_both_spellings!(
    integer,
    "retries.max.wait.ms",
    "The longest wait before any retry, whatever `Retry-After` asks for.",
)
.between(0, INT_MAX)
.with_default("20000");
const RANDOMIZE: Setting = in_both_spellings!(
    boolean,
    "url.randomize",
    "Start at a random one of the URLs."
)
.with_default("false");

pub(super) const SETTINGS: &[Setting] = &[RETRIES, FIRST_WAIT, LONGEST_WAIT, RANDOMIZE];

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
const ACCEPTED_TYPES: &str = "application/vnd.schemaregistry.v1+json, application/json, */*";

pub(super) struct Client {
    endpoints: Vec<Endpoint>,
    /// The endpoint that last answered.
    current: AtomicUsize,
    auth: Auth,
    transport: Transport,
    retry: RetryPolicy,
    url_setting: String,
}

/// A request.
pub(super) struct Call {
    pub(super) method: Method,
    pub(super) route: String,
    pub(super) body: Option<String>,
}

/// The outcome of a request. There are two kinds of 404, since a wrong URL gives one too and must
/// not be taken for a bad record.
pub(super) enum Answer<T> {
    Found(T),
    /// The registry says that it lacks the subject, the version or the schema.
    Missing(Error),
    /// The server does not know the route.
    NoRoute(Error),
    /// The server does not take a request of this form, whatever the schema and the user.
    Unsupported(Error),
}

#[derive(Deserialize)]
struct ErrorBody {
    error_code: i64,
    message: Option<String>,
}

impl Client {
    pub(super) fn new(settings: &Settings, extras: &Extras) -> Result<Self> {
        let urls = settings
            .list(&URL)
            .into_iter()
            .filter(|url| !url.is_empty());
        let endpoints: Result<Vec<_>> = urls
            .map(|url| Endpoint::parse(url, &URL, settings))
            .collect();
        let auth = match &extras.token {
            Some(callback) => Auth::with_callback(settings, callback),
            None => Auth::new(settings),
        };
        let transport = match &extras.tls {
            Some(config) => Transport::with_tls(settings, config),
            None => Transport::new(settings),
        };
        let (endpoints, (auth, transport)) = Error::both(endpoints, Error::both(auth, transport))?;
        if endpoints.is_empty() {
            return Err(settings.invalid(&URL, "it holds no URL"));
        }
        let first = if settings.boolean(&RANDOMIZE) {
            fastrand::usize(..endpoints.len())
        } else {
            0
        };
        Ok(Self {
            endpoints,
            current: first.into(),
            auth,
            transport,
            retry: retry_policy(settings),
            url_setting: settings.full_name(&URL),
        })
    }

    pub(super) fn description(&self) -> String {
        format!(
            "the registry at {}",
            self.endpoints[self.current.load(Ordering::Relaxed)]
        )
    }

    /// Tries each URL in turn, from the one that last answered.
    pub(super) async fn send<T: DeserializeOwned>(&self, call: &Call) -> Result<Answer<T>> {
        let (first, count) = (self.current.load(Ordering::Relaxed), self.endpoints.len());
        let mut errors = Vec::new();
        for index in (first..count).chain(0..first) {
            let endpoint = &self.endpoints[index];
            match with_retries(&self.retry, endpoint, || self.attempt(endpoint, call)).await {
                Err(Failure {
                    next: Next::Retry(_) | Next::OtherUrl,
                    error,
                    ..
                }) => {
                    errors.push(at(endpoint, error));
                }
                outcome => {
                    // A refusal is an answer too, so this URL stays in use.
                    self.current.store(index, Ordering::Relaxed);
                    return outcome.map_err(|failure| at(endpoint, failure.error));
                }
            }
        }
        // The first error gives the kind, and a URL that is only down may be back later.
        errors.sort_by_key(|error| error.kind() != ErrorKind::Unavailable);
        // There is at least one URL and so one error. The last error only satisfies the type.
        Error::all(errors).and(Err(Error::unavailable("the registry has no URL")))
    }

    /// Tries each URL once, and names the step at which it fails.
    pub(super) async fn check_each_url(&self) -> Result<()> {
        let mut errors = Vec::new();
        for endpoint in &self.endpoints {
            let (step, error) = match self
                .attempt::<Vec<String>>(endpoint, &Call::subjects())
                .await
            {
                Ok(Answer::Found(_)) => continue,
                Ok(
                    Answer::Missing(error) | Answer::NoRoute(error) | Answer::Unsupported(error),
                ) => (Step::Api, error),
                Err(Failure { step, error, .. }) => (step, at(endpoint, error)),
            };
            errors.push(error.context(step.to_string()));
        }
        Error::all(errors)
    }

    async fn attempt<T: DeserializeOwned>(
        &self,
        endpoint: &Endpoint,
        call: &Call,
    ) -> Result<Answer<T>, Failure> {
        let mut headers = HeaderMap::new();
        // Java's client sends this type and the last header.
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
        headers.insert(ACCEPT, HeaderValue::from_static(ACCEPTED_TYPES));
        headers.insert(
            "confluent-accept-unknown-properties",
            HeaderValue::from_static("true"),
        );
        let credentials = self.auth.headers(endpoint, &self.transport).await?;
        let url = endpoint.url_of(&call.route);
        let reply = self
            .transport
            .exchange_by(
                &call.method,
                url,
                &headers,
                &credentials,
                call.body.as_deref(),
            )
            .await?;
        if !reply.status.is_success() {
            return self.refusal(endpoint, call, &reply);
        }
        serde_json::from_slice(&reply.body)
            .map(Answer::Found)
            .map_err(|_| {
                let problem = format!(
                    "it answered {}, but not as a schema registry does",
                    reply.status
                );
                Failure::new(
                    Step::Api,
                    Next::OtherUrl,
                    self.with_url_advice(Error::unavailable(problem)),
                )
            })
    }

    fn refusal<T>(
        &self,
        endpoint: &Endpoint,
        call: &Call,
        reply: &Reply,
    ) -> Result<Answer<T>, Failure> {
        let status = reply.status;
        let refusal = serde_json::from_slice::<ErrorBody>(&reply.body).ok();
        let code = refusal.as_ref().map(|refusal| refusal.error_code);
        // What a server says about credentials that it does not know may repeat them.
        let said = refusal
            .filter(|_| status != StatusCode::UNAUTHORIZED)
            .map(|it| it.to_string());
        let problem = format!("it answered {status}{}", said.unwrap_or_default());
        let kind = match error_kind_of(status.as_u16(), code) {
            // No schema was sent, so none was judged.
            ErrorKind::Data if call.method == Method::GET => ErrorKind::Config,
            kind => kind,
        };
        let error = Error::new(kind, problem);
        let (step, error) = match (status.as_u16(), kind) {
            (404, _) if is_missing(code) => {
                return Ok(Answer::Missing(at(
                    endpoint,
                    error.with_help(RIGHTS_ADVICE),
                )));
            }
            // No code of a registry's came with it, so it is the route that is unknown.
            (404 | 405, _) => {
                return Ok(Answer::NoRoute(at(endpoint, self.with_url_advice(error))));
            }
            (401 | 403, _) => (Step::Auth, error.with_help(self.auth.advice(endpoint))),
            // A read-only subject or a proxy's 407: advice on the registry's credentials would
            // mislead.
            (_, ErrorKind::Denied) => (Step::Auth, error),
            (400..=499, ErrorKind::Config) | (501, _) => {
                return Ok(Answer::Unsupported(at(
                    endpoint,
                    self.with_url_advice(error),
                )));
            }
            (_, ErrorKind::Config) => (Step::Api, self.with_url_advice(error)),
            _ => (Step::Request, error),
        };
        Err(Failure::new(step, reply.next(), error))
    }

    fn with_url_advice(&self, error: Error) -> Error {
        let setting = &self.url_setting;
        error.with_help(format!(
            "check the scheme, port and path of `{setting}`; Apicurio's ends in `/apis/ccompat/v7`"
        ))
    }
}

impl Call {
    pub(super) fn get(route: String) -> Self {
        Self {
            method: Method::GET,
            route,
            body: None,
        }
    }

    pub(super) fn subjects() -> Self {
        Self::get("/subjects".to_owned())
    }
}

impl<T> Answer<T> {
    pub(super) fn required(self) -> Result<T> {
        match self {
            Self::Found(found) => Ok(found),
            Self::Missing(error) | Self::NoRoute(error) | Self::Unsupported(error) => Err(error),
        }
    }

    pub(super) fn optional(self) -> Result<Option<T>> {
        if let Self::Missing(_) = self {
            Ok(None)
        } else {
            self.required().map(Some)
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.endpoints.iter().map(Endpoint::to_string))
            .finish()
    }
}

impl fmt::Display for ErrorBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = shortened(self.message.as_deref().unwrap_or_default());
        write!(f, ", code {}: {message}", self.error_code)
    }
}

pub(super) fn retry_policy(settings: &Settings) -> RetryPolicy {
    let milliseconds = |setting| Duration::from_millis(settings.size(setting) as u64);
    RetryPolicy::new(milliseconds(&FIRST_WAIT), milliseconds(&LONGEST_WAIT))
        .with_max_retries(settings.size(&RETRIES))
        .with_jitter()
}

fn at(endpoint: &Endpoint, error: Error) -> Error {
    error.context(format!("the registry at {endpoint}"))
}
