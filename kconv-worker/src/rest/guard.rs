//! What every request passes before it is routed, and every reply after.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{self, AUTHORIZATION, CONTENT_TYPE, ORIGIN, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use kconv::text::Quoted;
use kconv::{Params, Result, Settings};
use ring::digest::{Digest, SHA256, digest};

use super::audit::{self, User};
use super::console;
use super::cross_site::CrossSiteRules;
use super::reply::{ApiError, JSON};
use crate::config::settings::rest::{EXTENSIONS, MAX_BODY, METHODS, ORIGINS, USERS};

const BASIC_AUTH: &str =
    "org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension";
/// Java's.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(90);

pub(super) struct Guard {
    /// For each user, the digest of `user:password`: the time that comparing digests takes tells
    /// nothing. Empty lets all in.
    users: BTreeMap<String, Digest>,
    origins: Vec<String>,
    methods: String,
    max_body: usize,
    cross_site: CrossSiteRules,
}

impl Guard {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        check_extensions(settings)?;
        Ok(Self {
            users: settings
                .get(&USERS)
                .map_or(Ok(BTreeMap::new()), |path| users(settings, path))?,
            origins: settings
                .list(&ORIGINS)
                .into_iter()
                .map(str::to_owned)
                .collect(),
            methods: settings.text(&METHODS).to_owned(),
            max_body: settings.size(&MAX_BODY),
            cross_site: CrossSiteRules::new(settings),
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.users.is_empty()
    }

    /// A router of its own, since a layer runs only after its router has matched the path.
    pub(super) fn around(self, routes: Router) -> Router {
        Router::new()
            .fallback_service(routes.layer(from_fn(audit::log_change)))
            .layer(DefaultBodyLimit::max(self.max_body))
            .layer(from_fn_with_state(Arc::new(self), check_request))
    }

    /// Notes in the request whose password it has, and logs one that is wrong.
    fn is_authorized(&self, request: &mut Request) -> bool {
        // A browser tries without a password first.
        let header = request.headers().get(AUTHORIZATION);
        let Some(header) = header.filter(|_| !self.is_open()) else {
            return self.is_open();
        };
        let given = basic_credentials(header).unwrap_or_default();
        let given_digest = digest(&SHA256, &given);
        let mut users = self.users.iter();
        if let Some((name, _)) = users.find(|(_, it)| it.as_ref() == given_digest.as_ref()) {
            request.extensions_mut().insert(User(name.clone()));
            return true;
        }
        let given_name = given.split(|byte| *byte == b':').next();
        let mut names = self.users.keys().map(String::as_str);
        audit::log_refusal(request, names.find(|it| Some(it.as_bytes()) == given_name));
        false
    }

    /// The headers that let a web page from this origin use the API, if it may.
    fn cors_headers(&self, origin: Option<&HeaderValue>) -> Option<HeaderMap> {
        let origin = origin?;
        self.origins
            .iter()
            .find(|allowed| *allowed == "*" || origin == *allowed)?;
        let request_headers = HeaderValue::from_static("accept, authorization, content-type");
        Some(HeaderMap::from_iter([
            (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone()),
            (
                header::ACCESS_CONTROL_ALLOW_METHODS,
                self.methods.parse().ok()?,
            ),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, request_headers),
            (header::VARY, ORIGIN.into()),
        ]))
    }
}

/// An extension that is skipped in silence could leave the API open.
fn check_extensions(settings: &Settings) -> Result<()> {
    let classes = settings.list(&EXTENSIONS);
    if let Some(class) = classes.iter().find(|class| **class != BASIC_AUTH) {
        let problem = format!("{} is a Java class, which cannot be loaded", Quoted(class));
        return Err(settings.invalid(&EXTENSIONS, problem));
    }
    match !classes.is_empty() && settings.get(&USERS).is_none() {
        true => Err(settings
            .invalid(&USERS, "it must be set for basic authentication")
            .with_help("name the file that `file=` names in Java's JAAS configuration")),
        false => Ok(()),
    }
}

fn users(settings: &Settings, path: &str) -> Result<BTreeMap<String, Digest>> {
    let users = Params::load(path).map_err(|error| settings.invalid(&USERS, error.message()))?;
    if users.is_empty() || users.iter().any(|(_, password)| password.trim().is_empty()) {
        return Err(settings.invalid(&USERS, "expected USER=PASSWORD on each line of the file"));
    }
    let digests = users.iter().map(|(user, password)| {
        let pair = format!("{user}:{}", password.trim());
        (user.to_owned(), digest(&SHA256, pair.as_bytes()))
    });
    Ok(digests.collect())
}

/// The `user:password` in an `Authorization` header.
fn basic_credentials(header: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, encoded) = header.to_str().ok()?.split_once(' ')?;
    let decoded = base64::engine::general_purpose::STANDARD.decode(encoded.trim());
    decoded
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))
}

async fn check_request(
    State(guard): State<Arc<Guard>>,
    mut request: Request,
    next: Next,
) -> Response {
    let cors_headers = guard.cors_headers(request.headers().get(ORIGIN));
    // A browser asks whether it may before it sends a password.
    let response = if cors_headers.is_some() && request.method() == Method::OPTIONS {
        StatusCode::OK.into_response()
    } else if let Err(refusal) = guard.cross_site.check(&request) {
        audit::log_forbidden(&request);
        refusal.into_response()
    } else if guard.is_authorized(&mut request) {
        if let Some(trimmed) = without_last_slash(request.uri()) {
            *request.uri_mut() = trimmed;
        }
        with_json_error(run(request, next).await).await
    } else {
        let error = ApiError::new(
            StatusCode::UNAUTHORIZED,
            "the user or the password is wrong",
        );
        (
            [(WWW_AUTHENTICATE, r#"Basic realm="kconv", charset="UTF-8""#)],
            error,
        )
            .into_response()
    };
    (cors_headers, response).into_response()
}

/// On a task of its own, so that a client that leaves does not leave a change half done.
async fn run(request: Request, next: Next) -> Response {
    let failed =
        |message| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, message).into_response();
    match tokio::time::timeout(REQUEST_TIMEOUT, tokio::spawn(next.run(request))).await {
        Ok(Ok(response)) => response,
        Ok(Err(_)) => failed("the request has ended in a panic; see the worker's log"),
        Err(_) => failed("the request has timed out, and may still take effect"),
    }
}

/// Scripts often say `/connectors/`, which Java takes.
fn without_last_slash(uri: &Uri) -> Option<Uri> {
    let path = uri
        .path()
        .strip_suffix('/')
        .filter(|path| !path.is_empty() && uri.path() != console::PAGE)?;
    format!("{path}?{}", uri.query().unwrap_or_default())
        .parse()
        .ok()
}

/// The router refuses a path that is no UTF-8 in plain text.
async fn with_json_error(response: Response) -> Response {
    let status = response.status();
    if status.is_success()
        || status.is_redirection()
        || response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|it| it == JSON)
    {
        return response;
    }
    let text = axum::body::to_bytes(response.into_body(), usize::MAX)
        .await
        .unwrap_or_default();
    ApiError::new(status, String::from_utf8_lossy(&text)).into_response()
}
