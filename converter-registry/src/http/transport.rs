//! One request and its reply, over TCP or TLS, perhaps through a proxy.

use std::error::Error as StdError;
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use converter_core::{Error, Result, Setting, Settings};
use reqwest::dns::{Name, Resolve, Resolving};
use reqwest::header::{HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::{Method, Proxy, Response, StatusCode, Url, redirect};
use rustls::ClientConfig;

use super::failure::{Failure, Next, Step};
use super::tls;

const INT_MAX: i64 = i32::MAX as i64;
pub(crate) const CONNECT_TIMEOUT: Setting = in_both_spellings!(
    integer,
    "http.connect.timeout.ms",
    "How long each try may take to connect; 0 is no limit.",
)
.between(0, INT_MAX)
.with_default("60000");
pub(crate) const READ_TIMEOUT: Setting = in_both_spellings!(
    integer,
    "http.read.timeout.ms",
    "How long each try may wait for its reply; 0 is no limit.",
)
.between(0, INT_MAX)
.with_default("60000");
const REPLY_BYTES: Setting =
    Setting::integer("limits.reply.bytes", "The largest reply of a registry.")
        .between(1, INT_MAX)
        .with_default("67108864");
pub(crate) const PROXY_HOST: Setting =
    in_both_spellings!(text, "proxy.host", "The host of an HTTP proxy.");
pub(crate) const PROXY_PORT: Setting =
    in_both_spellings!(integer, "proxy.port", "The port of that proxy.")
        .between(-1, u16::MAX as i64)
        .with_default("-1");

pub(super) const SETTINGS: &[Setting] = &[
    CONNECT_TIMEOUT,
    READ_TIMEOUT,
    REPLY_BYTES,
    PROXY_HOST,
    PROXY_PORT,
    in_both_spellings!(
        boolean,
        "use.apache.http.client",
        "Chooses among Java's HTTP clients."
    )
    .ignored(),
];

const MAX_REDIRECTS: usize = 5;
const ISSUER_REPLY_BYTES: usize = 1 << 20;

pub(super) struct Transport {
    client: reqwest::Client,
    peer: Peer,
    reply_bytes: usize,
    has_proxy: bool,
    connect_limit: TimeLimit,
    pub(super) read_limit: TimeLimit,
}

/// Whom a transport speaks to, which decides on redirects and advice.
enum Peer {
    Registry {
        /// What stands before the names of the settings.
        prefix: String,
        /// Whether the program gave the TLS configuration, so that no setting can mend a handshake.
        has_own_tls: bool,
    },
    /// That of a Kafka client. A request's body may be a credential, so it follows no redirect.
    Issuer,
}

pub(super) struct TimeLimit {
    /// Zero is no limit.
    pub(super) duration: Duration,
    /// The full name of its setting.
    setting: String,
}

pub(super) struct Reply {
    pub(super) status: StatusCode,
    pub(super) body: Vec<u8>,
    retry_after: Duration,
}

impl TimeLimit {
    pub(super) fn of(setting: &Setting, settings: &Settings) -> Self {
        Self {
            duration: Duration::from_millis(settings.size(setting) as u64),
            setting: settings.full_name(setting),
        }
    }
}

impl Transport {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        Self::for_registry(settings, None)
    }

    /// Uses the program's own TLS configuration.
    pub(super) fn with_tls(settings: &Settings, config: &ClientConfig) -> Result<Self> {
        Self::for_registry(settings, Some(config))
    }

    pub(super) fn for_issuer(
        tls: ClientConfig,
        connect: TimeLimit,
        read: TimeLimit,
    ) -> Result<Self> {
        Self::build(Peer::Issuer, tls, None, connect, read)
    }

    fn for_registry(settings: &Settings, own_tls: Option<&ClientConfig>) -> Result<Self> {
        let tls = own_tls.map_or_else(|| tls::configure(settings), |it| tls::adopt(it, settings));
        let (tls, proxy) = Error::both(tls, proxy(settings))?;
        let peer = Peer::Registry {
            prefix: settings.params().full_name(""),
            has_own_tls: own_tls.is_some(),
        };
        let [connect, read] =
            [&CONNECT_TIMEOUT, &READ_TIMEOUT].map(|it| TimeLimit::of(it, settings));
        Ok(Self {
            reply_bytes: settings.size(&REPLY_BYTES),
            ..Self::build(peer, tls, proxy, connect, read)?
        })
    }

    fn build(
        peer: Peer,
        tls: ClientConfig,
        proxy: Option<Proxy>,
        connect_limit: TimeLimit,
        read_limit: TimeLimit,
    ) -> Result<Self> {
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("kconv/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tls)
            .dns_resolver(SystemResolver)
            // `exchange` follows redirects itself, since reqwest would pass `request.header.*`
            // on to another origin.
            .redirect(redirect::Policy::none())
            // As in Java, the environment names no proxy.
            .no_proxy();
        let (connect, read) = (connect_limit.duration, read_limit.duration);
        if !connect.is_zero() {
            builder = builder.connect_timeout(connect);
        }
        if !read.is_zero() {
            // The limit on the whole ends a reply that only trickles.
            builder = builder.read_timeout(read).timeout(connect + read);
        }
        let has_proxy = proxy.is_some();
        let client = proxy
            .into_iter()
            .fold(builder, reqwest::ClientBuilder::proxy)
            .build();
        Ok(Self {
            client: client
                .map_err(|error| Error::config(format!("cannot set up HTTP: {error}")))?,
            peer,
            reply_bytes: ISSUER_REPLY_BYTES,
            has_proxy,
            connect_limit,
            read_limit,
        })
    }

    /// Sends a request and follows redirects. `credentials` go only to the origin of `url`.
    pub(super) async fn exchange(
        &self,
        url: Url,
        headers: &HeaderMap,
        credentials: &HeaderMap,
        body: Option<&str>,
    ) -> Result<Reply, Failure> {
        let method = body.map_or(Method::GET, |_| Method::POST);
        self.exchange_by(&method, url, headers, credentials, body)
            .await
    }

    /// [`exchange`](Self::exchange), with a method that does not follow from the body.
    pub(super) async fn exchange_by(
        &self,
        method: &Method,
        mut url: Url,
        headers: &HeaderMap,
        credentials: &HeaderMap,
        body: Option<&str>,
    ) -> Result<Reply, Failure> {
        let mut is_trusted = true;
        for _ in 0..=MAX_REDIRECTS {
            // A redirected POST stays a POST with its body, whatever the status of the redirect.
            let mut request = self.client.request(method.clone(), url.clone());
            if let Some(body) = body {
                request = request.body(body.to_owned());
            }
            request = request.headers(headers.clone());
            if is_trusted {
                request = request.headers(credentials.clone());
            }
            let response = request.send().await.map_err(|error| self.explain(&error))?;
            let next = redirection(&response).filter(|_| !matches!(self.peer, Peer::Issuer));
            let Some(next) = next else {
                return self.read(response).await;
            };
            if next.scheme() != "https" && next.scheme() != url.scheme() {
                return Err(unusable(Error::denied("it redirects to a URL without TLS")));
            }
            // Once another origin has chosen the way, a redirect back gets no credentials
            // either.
            is_trusted &= next.origin() == url.origin();
            url = next;
        }
        Err(unusable(Error::unavailable(format!(
            "it redirects more than {MAX_REDIRECTS} times"
        ))))
    }

    async fn read(&self, mut response: Response) -> Result<Reply, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| self.explain(&error))?
        {
            if body.len() + chunk.len() > self.reply_bytes {
                let problem = format!("its reply has more than {} bytes", self.reply_bytes);
                let mut error = Error::unavailable(problem);
                if let Peer::Registry { prefix, .. } = &self.peer {
                    let name = REPLY_BYTES.name();
                    error = error.with_help(format!("if that is intended, raise `{prefix}{name}`"));
                }
                return Err(unusable(error));
            }
            body.extend_from_slice(&chunk);
        }
        let retry_after = retry_after(response.headers()).unwrap_or_default();
        Ok(Reply {
            status: response.status(),
            body,
            retry_after,
        })
    }

    fn explain(&self, error: &reqwest::Error) -> Failure {
        let causes = || std::iter::successors(Some(error as &(dyn StdError + 'static)), cause_of);
        // A failed handshake would fail again, so only another URL is worth trying.
        if let Some(error) = causes().find_map(|cause| cause.downcast_ref()) {
            let error = match &self.peer {
                Peer::Registry { has_own_tls: true, .. } => {
                    tls::failed(error).with_help("check the configuration given to `rustls_0_23`")
                }
                Peer::Registry { prefix, .. } => tls::explain(error, prefix),
                Peer::Issuer => tls::failed(error).with_help(
                    "the issuer's trust store is the option `ssl.truststore.location` inside `sasl.jaas.config`",
                ),
            };
            return Failure::new(Step::Tls, Next::OtherUrl, error);
        }
        let root = causes().last().map(ToString::to_string).unwrap_or_default();
        let via = if self.has_proxy {
            " through the proxy"
        } else {
            ""
        };
        let late = |limit: &TimeLimit| format!("in time (`{}`)", limit.setting);
        let (step, problem) = match (error.is_connect(), error.is_timeout()) {
            _ if causes().any(<dyn StdError>::is::<UnknownHost>) => (Step::Dns, root),
            (true, true) => (
                Step::Tcp,
                format!("cannot connect{via} {}", late(&self.connect_limit)),
            ),
            (true, false) => (Step::Tcp, format!("cannot connect{via}: {root}")),
            (false, true) => (
                Step::Request,
                format!("it did not answer {}", late(&self.read_limit)),
            ),
            (false, false) => (Step::Request, format!("the connection failed: {root}")),
        };
        Failure::new(
            step,
            Next::Retry(Duration::ZERO),
            Error::unavailable(problem),
        )
    }
}

impl Reply {
    /// What is worth trying after a status that is no success.
    pub(super) fn next(&self) -> Next {
        match self.status.as_u16() {
            408 | 429 | 500 | 502 | 503 | 504 => Next::Retry(self.retry_after),
            _ => Next::Nothing,
        }
    }
}

fn proxy(settings: &Settings) -> Result<Option<Proxy>> {
    let port = settings.integer(&PROXY_PORT).filter(|&port| port > 0);
    match (settings.get(&PROXY_HOST), port) {
        (Some(host), Some(port)) => {
            let proxy = Url::parse(&format!("http://{host}:{port}"))
                .ok()
                .filter(|url| url.path() == "/");
            let proxy = proxy.and_then(|url| Proxy::all(url).ok());
            proxy
                .map(Some)
                .ok_or_else(|| settings.invalid(&PROXY_HOST, "expected a host's bare name"))
        }
        (Some(_), None) => {
            settings.warn(&PROXY_HOST, "has no effect without `proxy.port`");
            Ok(None)
        }
        (None, _) => Ok(None),
    }
}

fn redirection(response: &Response) -> Option<Url> {
    let location = response
        .headers()
        .get(LOCATION)
        .filter(|_| response.status().is_redirection())?;
    response.url().join(location.to_str().ok()?).ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    // `Retry-After` is a number of seconds or an HTTP date.
    text.parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(until_date)
}

fn unusable(error: Error) -> Failure {
    Failure::new(Step::Request, Next::OtherUrl, error)
}

/// Like `source`, which would skip the error inside an `io::Error`.
fn cause_of<'a>(error: &&'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => (*error).source(),
    }
}

/// The system's resolver, with an error that can be told from others.
struct SystemResolver;

#[derive(Debug)]
struct UnknownHost(String, io::Error);

impl Resolve for SystemResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let host = name.as_str().to_owned();
        Box::pin(async move {
            match tokio::net::lookup_host((host.clone(), 0)).await {
                Ok(addresses) => Ok(Box::new(addresses) as _),
                Err(error) => Err(UnknownHost(host, error).into()),
            }
        })
    }
}

impl fmt::Display for UnknownHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot find the host {}: {}", self.0, self.1)
    }
}

impl StdError for UnknownHost {}
