//! Tokens by the `OAUTHBEARER` settings of Kafka's Java client, or of Strimzi's handler for it.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;
use std::time::SystemTime;

use converter_core::text::{Quoted, without_byte_order_mark};
use converter_core::{Error, Params, Result, Setting, Settings};
use converter_tls::{Checks, Stores};
use reqwest::header::{AUTHORIZATION, HeaderMap};
use rustls::ClientConfig;

use super::auth::basic;
use super::endpoint::Endpoint;
use super::failure::{Failure, Next, Step};
use super::issuer::{Issuer, Token, expiry_of_jwt, form_value};
use super::jaas::Jaas;
use super::runtime::in_background;
use super::transport::{TimeLimit, Transport};

/// What a registry's client declares, for `SASL_OAUTHBEARER_INHERIT`.
pub(super) const SETTINGS: &[Setting] = &[
    Jaas::SETTING,
    Setting::text(
        "sasl.oauthbearer.client.credentials.client.secret",
        "The Kafka client's OAuth secret, for `SASL_OAUTHBEARER_INHERIT`.",
    )
    .also_named(&["sasl.oauthbearer.client.secret"])
    .secret(),
    Setting::text(
        "sasl.oauthbearer.assertion.private.key.*",
        "Assertions are never signed.",
    )
    .secret()
    .ignored(),
    Setting::text(
        "sasl.oauthbearer.*",
        "The Kafka client's issuer and OAuth client, for `SASL_OAUTHBEARER_INHERIT`.",
    ),
    Setting::text(
        "sasl.login.*",
        "The Kafka client's time limits for its issuer, for `SASL_OAUTHBEARER_INHERIT`.",
    ),
];

pub(super) const URL: Setting = Setting::text(
    "sasl.oauthbearer.token.endpoint.url",
    "The URL that issues tokens, or `file:PATH` for a file that holds one.",
);
pub(super) const CLIENT_ID: Setting = Setting::text(
    "sasl.oauthbearer.client.credentials.client.id",
    "The OAuth client's id.",
)
.also_named(&["sasl.oauthbearer.client.id"]);
pub(super) const CLIENT_SECRET: Setting = Setting::text(
    "sasl.oauthbearer.client.credentials.client.secret",
    "The OAuth client's secret.",
)
.also_named(&["sasl.oauthbearer.client.secret"])
.secret();
pub(super) const SCOPE: Setting =
    Setting::text("sasl.oauthbearer.scope", "The scope to ask a token for.");
const URL_ENCODE: Setting = Setting::boolean(
    "sasl.oauthbearer.header.urlencode",
    "Whether the id, the secret and the scope are URL-encoded.",
);
const ASSERTION_FILE: Setting = Setting::text(
    "sasl.oauthbearer.assertion.file",
    "A file with a signed JWT that is sent in place of a secret.",
);
const SIGNING_KEY: Setting = Setting::text(
    "sasl.oauthbearer.assertion.private.key.file",
    "Assertions are not signed here; use `sasl.oauthbearer.assertion.file` or a client secret.",
)
.also_named(&["sasl.oauthbearer.assertion.private.key.pem"])
.refused();
const RETRIEVER: Setting = Setting::choice(
    "sasl.oauthbearer.jwt.retriever.class",
    &[
        "org.apache.kafka.common.security.oauthbearer.DefaultJwtRetriever",
        "org.apache.kafka.common.security.oauthbearer.ClientCredentialsJwtRetriever",
        "org.apache.kafka.common.security.oauthbearer.FileJwtRetriever",
        JWT_BEARER_RETRIEVER,
    ],
    "Which grant is asked for.",
);
const CONNECT_TIMEOUT: Setting = Setting::integer(
    "sasl.login.connect.timeout.ms",
    "How long each try may take to connect to the issuer.",
)
.between(0, i32::MAX as i64)
.with_default("10000");
const READ_TIMEOUT: Setting = Setting::integer(
    "sasl.login.read.timeout.ms",
    "How long each try may wait for the issuer's reply.",
)
.between(0, i32::MAX as i64)
.with_default("10000");

const TABLE: &[Setting] = &[
    URL,
    CLIENT_ID,
    CLIENT_SECRET,
    SCOPE,
    URL_ENCODE,
    ASSERTION_FILE,
    SIGNING_KEY,
    RETRIEVER,
    CONNECT_TIMEOUT,
    READ_TIMEOUT,
];

const JWT_BEARER_RETRIEVER: &str =
    "org.apache.kafka.common.security.oauthbearer.JwtBearerJwtRetriever";
const CLIENT_CREDENTIALS: &str = "grant_type=client_credentials";
/// Strimzi's options for other grants. To pass over them would log in as someone else.
const OTHER_GRANTS: [&str; 2] = ["oauth.refresh.token", "oauth.password.grant.username"];
/// Tokens have a few kilobytes.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Gets tokens as a Kafka client with `sasl.mechanism=OAUTHBEARER` does: from an issuer, for client
/// credentials or an assertion, or from a file.
///
/// ```no_run
/// use converter_core::Params;
/// use converter_registry::internal::TokenSource;
///
/// # async fn example() -> converter_core::Result<()> {
/// let source = TokenSource::new(&Params::load("client.properties")?)?;
/// let token = source.fetch().await?;
/// println!("{source} gave a token for {:?}", token.lifetime());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct TokenSource(Arc<Source>);

enum Source {
    Fixed(String),
    File(String),
    Issuer(Box<Request>),
}

struct Request {
    issuer: Issuer,
    transport: Transport,
    /// With an `assertion_file`, it ends in the name of the field that takes the file's text.
    form: String,
    assertion_file: Option<String>,
}

/// A client's settings, and the options that stand in for those that are unset.
struct Given {
    settings: Settings,
    jaas: Jaas,
}

impl TokenSource {
    /// Reads `sasl.oauthbearer.*`, `sasl.login.*` and the options of `sasl.jaas.config`, and opens
    /// the TLS stores that those options name. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// A configuration error, which shows no secret.
    pub fn new(params: &Params) -> Result<Self> {
        let (settings, jaas) = Error::both(
            Settings::read_among_others(params, TABLE),
            Jaas::read(params),
        )?;
        let source = Given { settings, jaas }.source()?;
        Ok(Self(Arc::new(source)))
    }

    /// Asks the issuer once, or reads the file anew. It works on any executor.
    ///
    /// # Errors
    ///
    /// An unavailable error if trying again may help, and otherwise a denied or a configuration
    /// error.
    pub async fn fetch(&self) -> Result<Token> {
        let source = self.clone();
        let fetched = in_background(async move { source.attempt().await }).await?;
        fetched.map_err(|failure| failure.error)
    }

    pub(super) async fn attempt(&self) -> Result<Token, Failure> {
        let failed = |error| Failure::new(Step::Auth, Next::Nothing, error);
        let text = match &*self.0 {
            Source::Fixed(text) => text.clone(),
            Source::File(path) => read(path).map_err(failed)?,
            Source::Issuer(request) => {
                let assertion = request.assertion_file.as_deref().map(read).transpose();
                let assertion = assertion.map_err(failed)?.unwrap_or_default();
                let form = request.form.clone() + &form_value(&assertion);
                return request.issuer.ask(&request.transport, &form).await;
            }
        };
        // Whatever writes the file may be late, so this is an outage.
        if expiry_of_jwt(&text).is_some_and(|end| end <= SystemTime::now()) {
            let problem = format!("the token in {self} has expired");
            return Err(failed(Error::unavailable(problem)));
        }
        let problem = || format!("{self} holds no token: expected one line of ASCII");
        Token::new(&text, None).ok_or_else(|| failed(Error::config(problem())))
    }
}

/// Says where the tokens come from, with no secret.
impl fmt::Display for TokenSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Source::Fixed(_) => f.write_str("`oauth.access.token`"),
            Source::File(path) => write!(f, "the file {}", Quoted(path)),
            Source::Issuer(request) => request.issuer.fmt(f),
        }
    }
}

impl fmt::Debug for TokenSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TokenSource({self})")
    }
}

impl Given {
    fn get(&self, setting: &Setting, options: &[&str]) -> Option<&str> {
        let option = || options.iter().find_map(|name| self.jaas.option(name));
        self.settings.get(setting).or_else(option)
    }

    fn source(&self) -> Result<Source> {
        if let Some(name) = OTHER_GRANTS
            .iter()
            .find(|it| self.jaas.option(it).is_some())
        {
            return Err(self.jaas.invalid(format!("`{name}` is not implemented")));
        }
        if let Some(path) = self.jaas.option("oauth.access.token.location") {
            return Ok(Source::File(path.to_owned()));
        }
        if let Some(token) = self.jaas.option("oauth.access.token") {
            return Ok(Source::Fixed(token.to_owned()));
        }
        let url = self.get(&URL, &["oauth.token.endpoint.uri"]);
        let url = url.ok_or_else(|| self.settings.invalid(&URL, "OAUTHBEARER needs it"))?;
        match url.split_once(':') {
            Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => {
                let path = path.strip_prefix("//").unwrap_or(path);
                Ok(Source::File(path.to_owned()))
            }
            _ => Ok(Source::Issuer(Box::new(self.request(url)?))),
        }
    }

    fn request(&self, url: &str) -> Result<Request> {
        let endpoint = Endpoint::parse(url, &URL, &self.settings);
        let (endpoint, transport) = Error::both(endpoint, self.transport())?;
        let assertion_file = self.get(&ASSERTION_FILE, &["oauth.client.assertion.location"]);
        let id = self.get(&CLIENT_ID, &["clientId", "oauth.client.id"]);
        let is_jwt_bearer = self.settings.choice(&RETRIEVER) == JWT_BEARER_RETRIEVER;
        let (wishes, mut credentials) = (self.scope_and_audience(), HeaderMap::new());
        let form = match (assertion_file, is_jwt_bearer) {
            (None, true) => {
                let problem = "the grant `jwt-bearer` needs it";
                return Err(self.settings.invalid(&ASSERTION_FILE, problem));
            }
            (Some(_), true) => {
                format!("grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer{wishes}&assertion=")
            }
            (Some(_), false) => format!(
                "{CLIENT_CREDENTIALS}{wishes}{}&client_assertion_type=\
                 urn:ietf:params:oauth:client-assertion-type:jwt-bearer&client_assertion=",
                field("client_id", id)
            ),
            (None, false) => {
                credentials.extend(basic(&self.user_info(id)?).map(|it| (AUTHORIZATION, it)));
                format!("{CLIENT_CREDENTIALS}{wishes}")
            }
        };
        let jaas = self.settings.full_name(&Jaas::SETTING);
        let advice =
            format!("check the client's id, secret and scope, in `{jaas}` or `sasl.oauthbearer.*`");
        Ok(Request {
            issuer: Issuer {
                endpoint,
                credentials,
                advice,
            },
            transport,
            form,
            assertion_file: assertion_file.map(str::to_owned),
        })
    }

    fn user_info(&self, id: Option<&str>) -> Result<String> {
        let secret = self.get(&CLIENT_SECRET, &["clientSecret", "oauth.client.secret"]);
        let Some((id, secret)) = id.zip(secret) else {
            let problem = "OAUTHBEARER needs the options `clientId` and `clientSecret`";
            let help = format!(
                "or set `{}` and `{}`",
                CLIENT_ID.name(),
                CLIENT_SECRET.name()
            );
            return Err(self.jaas.invalid(problem).with_help(help));
        };
        Ok(match self.settings.boolean(&URL_ENCODE) {
            true => [id, secret]
                .map(|it| form_value(it).replace(':', "%3A"))
                .join(":"),
            false => format!("{id}:{secret}"),
        })
    }

    fn scope_and_audience(&self) -> String {
        let scope = match self.get(&SCOPE, &["scope"]) {
            // Java sends it as it is written, so its users may have encoded it themselves.
            Some(scope) if !self.settings.boolean(&URL_ENCODE) => format!("&scope={scope}"),
            scope => field("scope", scope.or(self.jaas.option("oauth.scope"))),
        };
        scope + &field("audience", self.jaas.option("oauth.audience"))
    }

    fn transport(&self) -> Result<Transport> {
        let [connect, read] =
            [&CONNECT_TIMEOUT, &READ_TIMEOUT].map(|it| TimeLimit::of(it, &self.settings));
        let tls = self.tls().map_err(|error| {
            let option = Quoted(error.setting().unwrap_or("ssl.*"));
            (self.jaas).invalid(format!("its option {option}: {}", error.message()))
        });
        Transport::for_issuer(tls?, connect, read)
    }

    /// As in Java, the stores for the brokers do not count for the issuer.
    fn tls(&self) -> Result<ClientConfig> {
        let options = self.jaas.options();
        let options = options.under("oauth.").over(options);
        let host_check = options.get("ssl.endpoint.identification.algorithm");
        let checks = match host_check.map(str::trim) {
            Some("") => Checks::Chain,
            _ => Checks::ChainAndName,
        };
        Stores::read(&options)?.client_config(checks)
    }
}

fn field(name: &str, value: Option<&str>) -> String {
    let field = value.map(|value| format!("&{name}={}", form_value(value)));
    field.unwrap_or_default()
}

fn read(path: &str) -> Result<String> {
    let mut text = String::new();
    let length =
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
    let problem = match length {
        Ok(length) if length as u64 <= MAX_FILE_BYTES => {
            return Ok(without_byte_order_mark(&text).trim().to_owned());
        }
        Ok(_) => "it is larger than 1 MiB".to_owned(),
        Err(error) => error.to_string(),
    };
    let path = Quoted(path);
    Err(Error::config(format!(
        "cannot read a token from {path}: {problem}"
    )))
}
