//! The typed settings of a registry's client.

use std::sync::Arc;
#[cfg(feature = "http")]
use std::time::Duration;

#[cfg(feature = "http")]
use converter_core::Setting;
use converter_core::{Params, Result};
#[cfg(feature = "http")]
use converter_tls::Stores;

use crate::Registry;
use crate::connect::{Extras, connect_with};
#[cfg(feature = "http")]
use crate::http::{TokenCallback, auth, client, oauth, transport};
use crate::url::URL;

/// How to reach a schema registry.
///
/// The methods write the [`connection_settings`](crate::connection_settings) that their
/// documentation names, so defaults and checks are the same as for [`Params`]. For a setting that
/// has no method, start from `Params` with `RegistryConfig::from`. `Debug` shows no value.
///
/// ```
/// # #[cfg(feature = "http")] {
/// use std::time::Duration;
///
/// use converter_registry::RegistryConfig;
///
/// let registry = RegistryConfig::new("https://localhost:8081")
///     .basic_auth("orders", "s3cret")
///     .read_timeout(Duration::from_secs(5))
///     .connect()?;
/// assert_eq!(registry.description(), "the registry at https://localhost:8081");
/// # }
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RegistryConfig {
    params: Params,
    extras: Extras,
}

impl RegistryConfig {
    /// `schema.registry.url`: a server's URL, or several with commas between, which are tried in
    /// turn. `mock://SCOPE` is a registry in memory, and `file:PATH` one in a folder.
    pub fn new(url: impl Into<String>) -> Self {
        Self::from(Params::new().with(URL.name(), url))
    }

    /// The registry. Nothing is sent yet; [`Registry::check_connection`] tries it out.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem.
    pub fn connect(&self) -> Result<Arc<dyn Registry>> {
        connect_with(&self.params, &self.extras)
    }
}

#[cfg(feature = "http")]
impl RegistryConfig {
    /// `basic.auth.user.info`: HTTP Basic, which is also how Confluent Cloud takes an API key and
    /// its secret.
    pub fn basic_auth(self, user: impl AsRef<str>, password: impl AsRef<str>) -> Self {
        let user_info = format!("{}:{}", user.as_ref(), password.as_ref());
        self.set(&auth::BASIC_SOURCE, auth::FROM_USER_INFO)
            .set(&auth::USER_INFO, user_info)
    }

    /// `bearer.auth.token`: a token that never changes.
    pub fn bearer_token(self, token: impl Into<String>) -> Self {
        self.set(&auth::BEARER_SOURCE, auth::FROM_TOKEN)
            .set(&auth::TOKEN, token)
    }

    /// Calls `token` for the bearer token of each request.
    ///
    /// Converters make a few requests for each schema, and none for each record. The future runs
    /// on the client's own tokio runtime, must not block it, and has the
    /// [`read_timeout`](Self::read_timeout) to finish. An error of the kind `Unavailable` is tried
    /// again like a registry's outage. Any other becomes `Denied`, so that no record is skipped
    /// for it.
    ///
    /// ```
    /// use converter_core::Error;
    /// use converter_registry::RegistryConfig;
    ///
    /// let registry = RegistryConfig::new("https://localhost:8081")
    ///     .bearer_token_from(|| async {
    ///         std::env::var("REGISTRY_TOKEN").map_err(|_| Error::denied("REGISTRY_TOKEN is not set"))
    ///     })
    ///     .connect()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn bearer_token_from<F>(mut self, token: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String>> + Send + 'static,
    {
        self.extras.token = Some(TokenCallback::new(token));
        self
    }

    /// `bearer.auth.issuer.endpoint.url`, `bearer.auth.client.id` and `bearer.auth.client.secret`:
    /// fetches tokens with OAuth client credentials, and renews them in time.
    pub fn oauth(
        self,
        issuer_url: impl Into<String>,
        client_id: impl Into<String>,
        client_secret: impl Into<String>,
    ) -> Self {
        self.set(&auth::BEARER_SOURCE, auth::FROM_OAUTH)
            .set(&oauth::ISSUER, issuer_url)
            .set(&oauth::CLIENT_ID, client_id)
            .set(&oauth::CLIENT_SECRET, client_secret)
    }

    /// `bearer.auth.scope`: the scope that [`oauth`](Self::oauth) asks a token for.
    pub fn oauth_scope(self, scope: impl Into<String>) -> Self {
        self.set(&oauth::SCOPE, scope)
    }

    /// `request.header.NAME`: a header for every request.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.params
            .insert(auth::HEADERS.name().replace('*', name), value);
        self
    }

    /// `ssl.ca`: the PEM text of the certificates to trust, in place of the system's.
    pub fn trusted_certificates(self, pem: impl Into<String>) -> Self {
        self.set(&Stores::REGISTRY_CA, pem)
    }

    /// `schema.registry.ssl.keystore.certificate.chain` and `schema.registry.ssl.keystore.key`:
    /// the PEM text of the client's certificate, followed by its issuers', and of its key.
    pub fn client_certificate(
        self,
        chain_pem: impl Into<String>,
        key_pem: impl Into<String>,
    ) -> Self {
        self.set(&Stores::REGISTRY_CHAIN, chain_pem)
            .set(&Stores::REGISTRY_KEY, key_pem)
    }

    /// Uses your own TLS configuration. It is an error to give `ssl.*` settings as well.
    ///
    /// The client speaks HTTP/1.1, so it does not offer `h2` even if the configuration does.
    #[cfg(feature = "rustls-0_23")]
    pub fn rustls_0_23(mut self, config: impl Into<Arc<rustls::ClientConfig>>) -> Self {
        self.extras.tls = Some(config.into());
        self
    }

    /// `proxy.host` and `proxy.port`: an HTTP proxy.
    pub fn proxy(self, host: impl Into<String>, port: u16) -> Self {
        self.set(&transport::PROXY_HOST, host)
            .set(&transport::PROXY_PORT, port.to_string())
    }

    /// `http.connect.timeout.ms`: how long each try may take to connect. Zero is no limit.
    pub fn connect_timeout(self, limit: Duration) -> Self {
        self.set(&transport::CONNECT_TIMEOUT, milliseconds(limit))
    }

    /// `http.read.timeout.ms`: how long each try may wait for its reply. Zero is no limit.
    pub fn read_timeout(self, limit: Duration) -> Self {
        self.set(&transport::READ_TIMEOUT, milliseconds(limit))
    }

    /// `max.retries`: how often a failed request is repeated on one URL.
    pub fn max_retries(self, retries: u32) -> Self {
        self.set(&client::RETRIES, retries.to_string())
    }

    fn set(mut self, setting: &Setting, value: impl Into<String>) -> Self {
        self.params.insert(setting.name(), value);
        self
    }
}

/// Starts from settings that have no `value.converter.` prefix. Those of other components are
/// ignored.
impl From<Params> for RegistryConfig {
    fn from(params: Params) -> Self {
        Self {
            params,
            extras: Extras::default(),
        }
    }
}

/// Rounds up, since 0 would turn a short limit into none.
#[cfg(feature = "http")]
fn milliseconds(duration: Duration) -> String {
    duration.as_nanos().div_ceil(1_000_000).to_string()
}

#[cfg(all(test, feature = "http"))]
mod tests {
    use converter_core::Settings;

    use super::*;
    use crate::connection_settings;

    #[test]
    fn every_method_writes_settings_that_the_table_takes() {
        let config = RegistryConfig::new("http://localhost")
            .basic_auth("user", "password")
            .bearer_token("token")
            .oauth("http://localhost/token", "id", "secret")
            .oauth_scope("read")
            .header("X-Team", "orders")
            .trusted_certificates("pem")
            .client_certificate("chain", "key")
            .proxy("localhost", 3128)
            .connect_timeout(Duration::from_micros(1))
            .read_timeout(Duration::from_secs(2))
            .max_retries(7);
        let table: Vec<_> = connection_settings().collect();
        for (name, _) in config.params.iter() {
            assert!(table.iter().any(|it| it.matches(name)), "{name}");
        }
        let settings = Settings::read(&config.params, &table).unwrap();
        assert_eq!(settings.size(&transport::CONNECT_TIMEOUT), 1);
        assert_eq!(settings.size(&transport::READ_TIMEOUT), 2000);
    }
}
