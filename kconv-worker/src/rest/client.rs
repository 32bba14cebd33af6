//! Reading a worker's REST API, ours or Java's. It sends nothing but `GET`.

use std::time::Duration;

use kconv::text::{Quoted, hide_url_passwords};
use kconv::tls::{Checks, Stores};
use kconv::{Error, Params, Providers, Result, Setting, Settings};
use reqwest::{Response, StatusCode, Url, redirect};
use serde::de::DeserializeOwned;

const USER_INFO: Setting = Setting::text(
    "basic.auth.user.info",
    "The `USER:PASSWORD` for basic authentication.",
)
.secret();
const HOST_CHECK: Setting = Setting::text(
    "ssl.endpoint.identification.algorithm",
    "Empty accepts a trusted certificate that names another host.",
)
.with_default("https");

/// Java's own limit on a request is 90 s.
const TIMEOUT: Duration = Duration::from_secs(100);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_BYTES: usize = 64 << 20;

pub(crate) struct Client {
    http: reqwest::Client,
    /// It may hold a user and a password, which `reqwest` moves into a header.
    url: Url,
    user_info: Option<String>,
}

impl Client {
    /// `params` may have `basic.auth.user.info` and Kafka's `ssl.*` settings, with placeholders.
    pub(crate) fn new(url: &str, params: &Params) -> Result<Self> {
        let table = [&[USER_INFO, HOST_CHECK], Stores::SETTINGS].concat();
        let settings = Settings::read(&Providers::new(params).expand(params, &table)?, &table)?;
        let user_info = settings.get(&USER_INFO);
        if user_info.is_some_and(|it| !it.contains(':')) {
            return Err(settings.invalid(&USER_INFO, "expected USER:PASSWORD"));
        }
        let checks = match settings.get(&HOST_CHECK) {
            Some(_) => Checks::ChainAndName,
            None => Checks::Chain,
        };
        Ok(Self {
            user_info: user_info.map(str::to_owned),
            ..Self::with_tls(url, settings.params(), checks)?
        })
    }

    /// It has no credentials but those in `url` and in the stores that `ssl` names.
    pub(super) fn with_tls(url: &str, ssl: &Params, checks: Checks) -> Result<Self> {
        // The text is not shown: without a scheme, a password in it cannot be told from the rest.
        let url = Url::parse(url.trim()).ok();
        let url = url.filter(|it| matches!(it.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            Error::config("expected a worker's URL, such as http://HOST:8083")
                .with_help("in a password, write `/`, `?` and `#` as `%2F`, `%3F` and `%23`")
        })?;
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(Stores::read(ssl)?.client_config(checks)?)
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT)
            // The password goes only where the user has said, and so does the request.
            .redirect(redirect::Policy::none())
            .no_proxy()
            .build();
        Ok(Self {
            http: http.map_err(|error| Error::config(format!("cannot set up HTTP: {error}")))?,
            url,
            user_info: None,
        })
    }

    /// The URL without its password.
    pub(crate) fn shown_url(&self) -> String {
        hide_url_passwords(self.url.as_str().trim_end_matches('/'))
    }

    /// `target` is a path, perhaps with a query. It goes after the URL's own path.
    pub(crate) async fn get<T: DeserializeOwned>(&self, target: &str) -> Result<T> {
        let parse = |body: Vec<u8>| {
            // Serde's message may quote a secret.
            serde_json::from_slice(&body).map_err(|_| {
                Error::config("the reply is not that of Kafka Connect 2.3 or later")
                    .with_help("give the URL of a worker's REST API, such as http://HOST:8083")
            })
        };
        let reply = self.exchange(target).await.and_then(parse);
        reply.map_err(|error| error.context(format!("GET {}{target}", self.shown_url())))
    }

    async fn exchange(&self, target: &str) -> Result<Vec<u8>> {
        let (path, query) = target.split_once('?').unzip();
        let (mut url, path) = (self.url.clone(), path.unwrap_or(target));
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        url.set_query(query);
        let mut request = self.http.get(url);
        if let Some((user, password)) = self.user_info.as_ref().and_then(|it| it.split_once(':')) {
            request = request.basic_auth(user, Some(password));
        }
        let response = request.send().await.map_err(failed)?;
        check_status(response.status())?;
        read_body(response).await
    }
}

fn check_status(status: StatusCode) -> Result<()> {
    let problem = format!("the reply is {status}");
    match status.as_u16() {
        200 => Ok(()),
        401 | 403 => Err(Error::denied(problem).with_help(format!(
            "give a user and a password in the URL, or as {}",
            Quoted(USER_INFO.name())
        ))),
        409 | 500.. => Err(Error::unavailable(problem)),
        _ => Err(Error::config(problem).with_help("give the URL of a worker's REST API")),
    }
}

async fn read_body(mut response: Response) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        if body.len() + chunk.len() > MOST_BYTES {
            let most = MOST_BYTES >> 20;
            return Err(Error::io(format!("the reply has more than {most} MiB")));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// Only the innermost cause says what has happened, such as a refused connection or certificate.
fn failed(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    Error::unavailable(causes.last().map(ToString::to_string).unwrap_or_default())
}
