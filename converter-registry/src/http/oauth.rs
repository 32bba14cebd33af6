//! The registry's bearer tokens, for OAuth client credentials or by a Kafka client's login.

use std::time::Duration;

use converter_core::{Error, Result, Setting, Settings};
use reqwest::header::{AUTHORIZATION, HeaderValue};

use super::auth::{basic, required, sensitive};
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::issuer::{Issuer, Token, form_value};
use super::sasl::{self, TokenSource};
use super::transport::Transport;
use crate::answer_cache::{AnswerCache, Expiring, Expiry};

pub(crate) const ISSUER: Setting = in_both_spellings!(
    text,
    "bearer.auth.issuer.endpoint.url",
    "The URL that issues OAuth tokens."
);
pub(crate) const CLIENT_ID: Setting =
    in_both_spellings!(text, "bearer.auth.client.id", "The OAuth client's id.");
pub(crate) const CLIENT_SECRET: Setting = in_both_spellings!(
    text,
    "bearer.auth.client.secret",
    "The OAuth client's secret."
)
.secret();
pub(crate) const SCOPE: Setting =
    in_both_spellings!(text, "bearer.auth.scope", "The scope to ask a token for.");
const BUFFER: Setting = in_both_spellings!(
    integer,
    "bearer.auth.cache.expiry.buffer.seconds",
    "Renew a token this long before it ends, or after 80% of its life if that is sooner.",
)
.between(0, i32::MAX as i64)
.with_default("300");

pub(super) const SETTINGS: &[Setting] = &[
    ISSUER,
    CLIENT_ID,
    CLIENT_SECRET,
    SCOPE,
    BUFFER,
    in_both_spellings!(
        text,
        "bearer.auth.scope.claim.name",
        "A token's scope is never read."
    )
    .ignored(),
    in_both_spellings!(
        text,
        "bearer.auth.sub.claim.name",
        "A token's subject is never read."
    )
    .ignored(),
];

pub(super) struct OAuth {
    grant: Grant,
    buffer: Duration,
    token: AnswerCache<(), Result<Option<HeaderValue>, Failure>>,
}

enum Grant {
    /// Asked for with the registry's own TLS, proxy and time limits.
    Own {
        issuer: Box<Issuer>,
        form: String,
    },
    Inherited(TokenSource),
}

impl OAuth {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let endpoint =
            required(&ISSUER, settings).and_then(|it| Endpoint::parse(it, &ISSUER, settings));
        let client = Error::both(
            required(&CLIENT_ID, settings),
            required(&CLIENT_SECRET, settings),
        );
        let (endpoint, (id, secret)) = Error::both(endpoint, client)?;
        let scope = settings
            .get(&SCOPE)
            .map(|scope| format!("&scope={}", form_value(scope)));
        // RFC 6749 would URL-encode the two first. Java does not, and the same settings must
        // work here.
        let authorization = basic(&format!("{id}:{secret}")).map(|value| (AUTHORIZATION, value));
        let [id, secret] = [&CLIENT_ID, &CLIENT_SECRET].map(|setting| settings.full_name(setting));
        let issuer = Box::new(Issuer {
            endpoint,
            credentials: authorization.into_iter().collect(),
            advice: format!("check `{id}`, `{secret}` and the scope"),
        });
        let form = format!("grant_type=client_credentials{}", scope.unwrap_or_default());
        Ok(Self::with_grant(Grant::Own { issuer, form }, settings))
    }

    /// Logs in as a Kafka client with these settings would, but for those of its own that are set.
    pub(super) fn inheriting(settings: &Settings) -> Result<Self> {
        // Unlike Kafka's setting, this one never names a file.
        if let Some(url) = settings.get(&ISSUER) {
            Endpoint::parse(url, &ISSUER, settings)?;
        }
        let mut params = settings.params().clone();
        for (own, inherited) in [
            (ISSUER, sasl::URL),
            (CLIENT_ID, sasl::CLIENT_ID),
            (CLIENT_SECRET, sasl::CLIENT_SECRET),
            (SCOPE, sasl::SCOPE),
        ] {
            if let Some(value) = settings.get(&own) {
                params.insert(inherited.name(), value);
            }
        }
        let source = TokenSource::new(&params)?;
        Ok(Self::with_grant(Grant::Inherited(source), settings))
    }

    fn with_grant(grant: Grant, settings: &Settings) -> Self {
        Self {
            grant,
            buffer: Duration::from_secs(settings.size(&BUFFER) as u64),
            token: AnswerCache::new(1),
        }
    }

    /// The `Authorization` header, with a token that is not near its end.
    pub(super) async fn authorization(
        &self,
        transport: &Transport,
    ) -> Result<Option<HeaderValue>, Failure> {
        let ask = async {
            let fetched = match &self.grant {
                Grant::Own { issuer, form } => issuer.ask(transport, form).await,
                Grant::Inherited(source) => source.attempt().await,
            };
            // A failure is shared with those who wait for it, and is not cached.
            let life = fetched.as_ref().map_or(Duration::ZERO, Token::lifetime);
            Expiring {
                value: fetched.map(|token| sensitive(&format!("Bearer {}", token.secret()))),
                expiry: Expiry::after(time_until_renewal(life, self.buffer)),
            }
        };
        self.token.get((), ask).await
    }
}

/// Four fifths of a token's life, or less to keep the buffer, if that leaves any time at all.
fn time_until_renewal(life: Duration, buffer: Duration) -> Duration {
    let before_buffer = life.checked_sub(buffer).filter(|it| !it.is_zero());
    (life / 5 * 4).min(before_buffer.unwrap_or(life))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::issuer::DEFAULT_LIFETIME;

    #[test]
    fn a_token_is_used_until_the_earlier_of_its_two_ends() {
        let used = |life| time_until_renewal(life, Duration::from_secs(300)).as_secs();
        let lives = [300, 301, 1495, 1500, 1505].map(Duration::from_secs);
        assert_eq!(lives.map(used), [240, 1, 1195, 1200, 1204]);
        assert_eq!(used(DEFAULT_LIFETIME), 240);
    }
}
