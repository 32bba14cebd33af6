//! Bearer tokens for OAuth client credentials.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use converter_core::text::{Quoted, base64};
use converter_core::{Error, Result, Setting, Settings};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::Value;

use super::auth::{basic, required, sensitive};
use super::endpoint::Endpoint;
use super::escape;
use super::failure::{Failure, Next, Step};
use super::transport::{Reply, Transport};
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

/// The life of a token whose issuer does not tell it.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(300);

pub(super) struct OAuth {
    issuer: Endpoint,
    credentials: HeaderMap,
    form: String,
    buffer: Duration,
    token: AnswerCache<(), Result<HeaderValue, Failure>>,
    advice: String,
}

impl OAuth {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let issuer =
            required(&ISSUER, settings).and_then(|it| Endpoint::parse(it, &ISSUER, settings));
        let client = Error::both(
            required(&CLIENT_ID, settings),
            required(&CLIENT_SECRET, settings),
        );
        let (issuer, (id, secret)) = Error::both(issuer, client)?;
        let scope = settings
            .get(&SCOPE)
            .map(|scope| format!("&scope={}", escape(scope)));
        // A form spells a space as `+`.
        let scope = scope.unwrap_or_default().replace("%20", "+");
        // RFC 6749 would URL-encode the two first. Java does not, and the same settings must
        // work here.
        let authorization = basic(&format!("{id}:{secret}")).map(|value| (AUTHORIZATION, value));
        let [id, secret] = [&CLIENT_ID, &CLIENT_SECRET].map(|setting| settings.full_name(setting));
        Ok(Self {
            issuer,
            credentials: authorization.into_iter().collect(),
            form: format!("grant_type=client_credentials{scope}"),
            buffer: Duration::from_secs(settings.size(&BUFFER) as u64),
            token: AnswerCache::new(1),
            advice: format!("check `{id}`, `{secret}` and the scope"),
        })
    }

    /// The `Authorization` header, with a token that is not near its end.
    pub(super) async fn authorization(
        &self,
        transport: &Transport,
    ) -> Result<HeaderValue, Failure> {
        let ask = async {
            let fetched = self.fetch(transport).await;
            // A failure is shared with those who wait for it, and is not cached.
            let life = fetched.as_ref().map_or(Duration::ZERO, |(_, life)| *life);
            let expiry = Expiry::after(time_until_renewal(life, self.buffer));
            Expiring {
                value: fetched.map(|(token, _)| token),
                expiry,
            }
        };
        self.token
            .get((), ask)
            .await
            .map_err(|Failure { next, error, .. }| {
                let error = error.context(format!("cannot get a token from {}", self.issuer));
                Failure::new(Step::Auth, next, error)
            })
    }

    /// A new token, and how long it lives.
    async fn fetch(&self, transport: &Transport) -> Result<(HeaderValue, Duration), Failure> {
        let headers = HeaderMap::from_iter([
            (
                CONTENT_TYPE,
                HeaderValue::from_static("application/x-www-form-urlencoded"),
            ),
            (ACCEPT, HeaderValue::from_static("application/json")),
        ]);
        let url = self.issuer.url.clone();
        let reply = transport
            .exchange(url, &headers, &self.credentials, Some(&self.form))
            .await?;
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let token = answer["access_token"]
            .as_str()
            .filter(|_| reply.status.is_success());
        let header = token.and_then(|token| sensitive(&format!("Bearer {token}")));
        let (token, header) = token
            .zip(header)
            .ok_or_else(|| self.refusal(&reply, &answer))?;
        let expires_in = &answer["expires_in"];
        let told = || {
            expires_in
                .as_u64()
                .or_else(|| expires_in.as_str()?.parse().ok())
        };
        // Java goes by the JWT's `exp` alone. An opaque token has only `expires_in`.
        let life = lifetime_of_jwt(token).or_else(|| told().map(Duration::from_secs));
        Ok((header, life.unwrap_or(DEFAULT_LIFETIME)))
    }

    fn refusal(&self, reply: &Reply, answer: &Value) -> Failure {
        // Only the standard's one word is shown, since a description may repeat the credentials.
        let word = answer["error"]
            .as_str()
            .map(|word| format!(" ({})", Quoted(word)));
        let problem = format!(
            "it answered {}{}, and no token",
            reply.status,
            word.unwrap_or_default()
        );
        let error = match reply.next() {
            Next::Retry(_) => Error::unavailable(problem),
            _ => Error::denied(problem).with_help(&self.advice),
        };
        Failure::new(Step::Auth, reply.next(), error)
    }
}

/// The time until a JSON Web Token's `exp`, if it is one and that lies ahead by our clock.
fn lifetime_of_jwt(token: &str) -> Option<Duration> {
    // The claims are the second part, in URL-safe base64 without padding. The signature is not
    // checked, since only the time of renewal depends on them.
    let claims = token.split('.').nth(1)?.replace('-', "+").replace('_', "/");
    let padding = "=".repeat(claims.len().next_multiple_of(4) - claims.len());
    let claims: Value =
        serde_json::from_slice(&base64::decode((claims + &padding).as_bytes()).ok()?).ok()?;
    let end = Duration::try_from_secs_f64(claims["exp"].as_f64()?).ok()?;
    end.checked_sub(SystemTime::now().duration_since(UNIX_EPOCH).ok()?)
}

/// Four fifths of a token's life, or less to keep the buffer, if that leaves any time at all.
fn time_until_renewal(life: Duration, buffer: Duration) -> Duration {
    let before_buffer = life.checked_sub(buffer).filter(|it| !it.is_zero());
    (life / 5 * 4).min(before_buffer.unwrap_or(life))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_used_until_the_earlier_of_its_two_ends() {
        let used = |life| time_until_renewal(life, Duration::from_secs(300)).as_secs();
        let lives = [300, 301, 1495, 1500, 1505].map(Duration::from_secs);
        assert_eq!(lives.map(used), [240, 1, 1195, 1200, 1204]);
        assert_eq!(used(DEFAULT_LIFETIME), 240);
    }
}
