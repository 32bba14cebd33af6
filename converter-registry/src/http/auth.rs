//! Credentials, and the other headers that only the registry itself may see.

use converter_core::text::base64;
use converter_core::{Error, Result, Setting, Settings};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use secrecy::ExposeSecret;

use super::callback::TokenCallback;
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::jaas::Jaas;
use super::oauth::{self, OAuth};
use super::transport::Transport;
use crate::url::URL;

pub(crate) const FROM_USER_INFO: &str = "USER_INFO";
pub(crate) const FROM_TOKEN: &str = "STATIC_TOKEN";
pub(crate) const FROM_OAUTH: &str = "OAUTHBEARER";
const FROM_SASL: &str = "SASL_OAUTHBEARER_INHERIT";

pub(crate) const BASIC_SOURCE: Setting = in_both_spellings!(
    choice,
    "basic.auth.credentials.source",
    &[FROM_USER_INFO, "URL"],
    "Where the user and password come from; unset, from wherever they are given.",
);
pub(crate) const USER_INFO: Setting = in_both_spellings!(
    text,
    "basic.auth.user.info",
    "`user:password`, for HTTP Basic."
)
.secret();
pub(crate) const BEARER_SOURCE: Setting = in_both_spellings!(
    choice,
    "bearer.auth.credentials.source",
    &[FROM_TOKEN, FROM_OAUTH, FROM_SASL],
    "Whether the bearer token is given, fetched with OAuth client credentials, or fetched as the Kafka client's is.",
);
pub(crate) const TOKEN: Setting =
    in_both_spellings!(text, "bearer.auth.token", "A bearer token.").secret();
const CLUSTER: Setting = in_both_spellings!(
    text,
    "bearer.auth.logical.cluster",
    "Confluent Cloud's id of the registry, sent beside a bearer token.",
);
const POOL: Setting = in_both_spellings!(
    text,
    "bearer.auth.identity.pool.id",
    "Confluent Cloud's identity pool, sent beside a bearer token.",
);
pub(crate) const HEADERS: Setting = Setting::text(
    "request.header.*",
    "A header for every request; it overrides any but `Content-Type`.",
)
.secret();

const POOL_HEADER: &str = "confluent-identity-pool-id";
const AUTHORIZATION_SETTING: &str = "request.header.Authorization";

pub(super) const SETTINGS: &[Setting] = &[
    BASIC_SOURCE,
    USER_INFO,
    BEARER_SOURCE,
    TOKEN,
    CLUSTER,
    POOL,
    HEADERS,
];

pub(super) struct Auth {
    source: Source,
    /// Further headers. An `Authorization` among them replaces the one that `source` gives.
    headers: HeaderMap,
    /// The full name of the setting, or the method, that gives the credentials.
    setting: String,
}

enum Source {
    /// The user and password in the URL that is being asked, if it has them.
    Url,
    Fixed(HeaderValue),
    OAuth(Box<OAuth>),
    Callback(TokenCallback),
}

impl Auth {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let setting = credentials_setting(settings)?;
        let source = match setting {
            USER_INFO => user_info(settings).map(Source::Fixed),
            TOKEN => required(&TOKEN, settings)
                .and_then(|token| value_of(&TOKEN, &format!("Bearer {token}"), settings))
                .map(Source::Fixed),
            oauth::CLIENT_SECRET => OAuth::new(settings).map(|it| Source::OAuth(it.into())),
            Jaas::SETTING => OAuth::inheriting(settings).map(|it| Source::OAuth(it.into())),
            _ => Ok(Source::Url),
        };
        let is_bearer = matches!(setting, TOKEN | oauth::CLIENT_SECRET | Jaas::SETTING);
        let (source, mut headers) = Error::both(source, further_headers(settings, is_bearer))?;
        if setting == Jaas::SETTING {
            let jaas = Jaas::read(settings.params())?;
            if let Some(pool) = jaas.option("extension_identityPoolId").and_then(sensitive) {
                headers.entry(POOL_HEADER).or_insert(pool);
            }
        }
        let setting = match headers.contains_key(AUTHORIZATION) {
            true => settings.params().full_name(AUTHORIZATION_SETTING),
            false => settings.full_name(&setting),
        };
        Ok(Self {
            source,
            headers,
            setting,
        })
    }

    /// Takes tokens from `callback`. The settings must give no credentials of their own.
    pub(super) fn with_callback(settings: &Settings, callback: &TokenCallback) -> Result<Self> {
        let problem = "it cannot be set beside a token callback";
        let others = [USER_INFO, TOKEN, oauth::CLIENT_SECRET];
        if let Some(other) = others.iter().find(|it| settings.get(it).is_some()) {
            return Err(settings.invalid(other, problem));
        }
        let headers = further_headers(settings, true)?;
        if headers.contains_key(AUTHORIZATION) {
            return Err(settings.params().invalid(AUTHORIZATION_SETTING, problem));
        }
        Ok(Self {
            source: Source::Callback(callback.clone()),
            headers,
            setting: "bearer_token_from".to_owned(),
        })
    }

    /// The headers for a request to `endpoint`. This may fetch a token.
    pub(super) async fn headers(
        &self,
        endpoint: &Endpoint,
        transport: &Transport,
    ) -> Result<HeaderMap, Failure> {
        let mut headers = self.headers.clone();
        if !headers.contains_key(AUTHORIZATION) {
            let authorization = match &self.source {
                Source::Url => endpoint
                    .user_info
                    .as_ref()
                    .and_then(|it| basic(it.expose_secret())),
                Source::Fixed(value) => Some(value.clone()),
                Source::OAuth(oauth) => oauth.authorization(transport).await?,
                Source::Callback(callback) => Some(
                    callback
                        .authorization(transport.read_limit.duration)
                        .await?,
                ),
            };
            headers.extend(authorization.map(|value| (AUTHORIZATION, value)));
        }
        Ok(headers)
    }

    /// What to do when `endpoint` refuses the credentials.
    pub(super) fn advice(&self, endpoint: &Endpoint) -> String {
        let sent_none = matches!(self.source, Source::Url)
            && endpoint.user_info.is_none()
            && !self.headers.contains_key(AUTHORIZATION);
        if sent_none {
            let prefix = self.setting.trim_end_matches(URL.name());
            return format!(
                "authentication failed, and no credentials were sent; set \
                 `{prefix}basic.auth.user.info` or `{prefix}bearer.auth.token`"
            );
        }
        format!(
            "authentication failed; check `{}`, and what it is allowed to do",
            self.setting
        )
    }
}

/// The setting whose secret is to be sent.
fn credentials_setting(settings: &Settings) -> Result<Setting> {
    let conflict = |bearer: &Setting, basic: &Setting| {
        settings.invalid(
            bearer,
            format!("it cannot be set beside `{}`", settings.full_name(basic)),
        )
    };
    match (
        settings.choice(&BASIC_SOURCE),
        settings.choice(&BEARER_SOURCE),
    ) {
        // Without a source Java sends no credentials, even if some are given. Here they are
        // sent, since the intent is plain.
        ("", "") => match (settings.get(&USER_INFO), settings.get(&TOKEN)) {
            (Some(_), Some(_)) => Err(conflict(&TOKEN, &USER_INFO)),
            (Some(_), None) => Ok(USER_INFO),
            (None, Some(_)) => Ok(TOKEN),
            (None, None) => Ok(URL),
        },
        (FROM_USER_INFO, "") => Ok(USER_INFO),
        (_, "") => Ok(URL),
        ("", FROM_TOKEN) => Ok(TOKEN),
        ("", FROM_SASL) => Ok(Jaas::SETTING),
        ("", _) => Ok(oauth::CLIENT_SECRET),
        _ => Err(conflict(&BEARER_SOURCE, &BASIC_SOURCE)),
    }
}

fn user_info(settings: &Settings) -> Result<HeaderValue> {
    required(&USER_INFO, settings)?;
    // Spaces at either end may be part of the password, and Java keeps them.
    let user_info = settings
        .untrimmed(&USER_INFO)
        .filter(|text| text.contains(':'));
    let problem = "expected `user:password`, found no colon";
    user_info
        .and_then(basic)
        .ok_or_else(|| settings.invalid(&USER_INFO, problem))
}

fn further_headers(settings: &Settings, is_bearer: bool) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, setting) in [("target-sr-cluster", &CLUSTER), (POOL_HEADER, &POOL)] {
        // As in Java, these go only with a bearer token.
        if let Some(value) = settings.get(setting).filter(|_| is_bearer) {
            headers.insert(name, value_of(setting, value, settings)?);
        }
    }
    let mut errors = Vec::new();
    for (name, value) in settings.family(&HEADERS) {
        let is_set = match HeaderName::try_from(name).ok().zip(sensitive(value)) {
            // Java accepts this header and ignores it.
            Some((CONTENT_TYPE, _)) => true,
            Some((name, value)) => headers.try_insert(name, value).is_ok(),
            None => false,
        };
        if !is_set {
            let name = HEADERS.name().replace('*', name);
            errors.push(
                settings
                    .params()
                    .invalid(&name, "HTTP does not allow this header"),
            );
        }
    }
    Error::all(errors).map(|()| headers)
}

/// The value of a setting that the chosen source of credentials needs.
pub(super) fn required<'a>(setting: &Setting, settings: &'a Settings) -> Result<&'a str> {
    let problem = "the chosen source of credentials needs it";
    settings
        .get(setting)
        .ok_or_else(|| settings.invalid(setting, problem))
}

fn value_of(setting: &Setting, text: &str, settings: &Settings) -> Result<HeaderValue> {
    sensitive(text).ok_or_else(|| settings.invalid(setting, "it holds a control character"))
}

pub(super) fn basic(user_info: &str) -> Option<HeaderValue> {
    sensitive(&format!("Basic {}", base64::encode(user_info.as_bytes())))
}

/// A header's value that `Debug` does not show, if HTTP allows the text.
pub(super) fn sensitive(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
