//! `OAUTHBEARER`, with tokens from an issuer or a file.

use std::ffi::CString;
use std::fmt;
use std::time::Duration;

use kconv::registry::internal::{Jaas, TokenSource};
use kconv::{Params, Result, Setting, Settings};

use super::{Grant, Source};

const FACTOR: Setting = Setting::text(
    "sasl.login.refresh.window.factor",
    "The share of a token's life after which it is renewed.",
)
.with_default("0.8");
const BUFFER: Setting = Setting::integer(
    "sasl.login.refresh.buffer.seconds",
    "Renew a token at least this long before it ends.",
)
.between(0, 3600)
.with_default("300");
const MIN_PERIOD: Setting = Setting::integer(
    "sasl.login.refresh.min.period.seconds",
    "The buffer is ignored if it would leave less than this to use a token in.",
)
.between(0, 900)
.with_default("60");
/// librdkafka's spelling of the options `extension_NAME`.
const EXTENSIONS: Setting = Setting::list(
    "sasl.oauthbearer.extensions",
    "SASL extensions, each as NAME=VALUE.",
)
.secret();

const BAD_EXTENSION: &str =
    "an extension's name must be ASCII letters other than `auth`, and its value printable ASCII";

pub(crate) struct OAuth {
    tokens: TokenSource,
    extensions: Vec<CString>,
    factor: f64,
    buffer: Duration,
    min_period: Duration,
}

impl OAuth {
    pub(crate) fn new(params: &Params, jaas: &Jaas) -> Result<Self> {
        let settings =
            Settings::read_among_others(params, &[FACTOR, BUFFER, MIN_PERIOD, EXTENSIONS])?;
        let factor = settings.text(&FACTOR).parse().ok();
        let factor = factor.filter(|factor| (0.5..=1.0).contains(factor));
        let seconds = |setting| Duration::from_secs(settings.size(setting) as u64);
        Ok(Self {
            tokens: TokenSource::new(params)?,
            extensions: extensions(&settings, jaas)?,
            factor: factor
                .ok_or_else(|| settings.invalid(&FACTOR, "expected a number from 0.5 to 1.0"))?,
            buffer: seconds(&BUFFER),
            min_period: seconds(&MIN_PERIOD),
        })
    }

    fn time_until_renewal(&self, life: Duration) -> Duration {
        let life = life.min(super::LONGEST_LIFETIME);
        let before_buffer = life.checked_sub(self.buffer);
        let before_buffer = before_buffer.filter(|it| *it >= self.min_period);
        life.mul_f64(self.factor).min(before_buffer.unwrap_or(life))
    }
}

impl Source for OAuth {
    fn obtain(&self) -> Result<Grant> {
        let token = pollster::block_on(self.tokens.fetch())?;
        let (life, extensions) = (token.lifetime(), self.extensions.clone());
        Grant::of_token(
            token.secret(),
            extensions,
            life,
            self.time_until_renewal(life),
        )
    }
}

impl fmt::Display for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tokens.fmt(f)
    }
}

/// Names and values in turn.
fn extensions(settings: &Settings, jaas: &Jaas) -> Result<Vec<CString>> {
    let mut all = Vec::new();
    for prefix in ["extension_", "oauth.sasl.extension."] {
        for (name, value) in jaas.options().under(prefix).iter() {
            all.extend(extension(name, value).ok_or_else(|| jaas.invalid(BAD_EXTENSION))?);
        }
    }
    for item in settings.list(&EXTENSIONS) {
        let parsed = item
            .split_once('=')
            .and_then(|(name, it)| extension(name, it));
        all.extend(parsed.ok_or_else(|| settings.invalid(&EXTENSIONS, BAD_EXTENSION))?);
    }
    Ok(all)
}

/// `None` unless RFC 7628 allows it.
fn extension(name: &str, value: &str) -> Option<[CString; 2]> {
    let is_name = !matches!(name, "" | "auth") && name.bytes().all(|it| it.is_ascii_alphabetic());
    let is_value = value.bytes().all(|it| matches!(it, b' '..=b'~'));
    let pair = [CString::new(name).ok()?, CString::new(value).ok()?];
    (is_name && is_value).then_some(pair)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_buffer_counts_only_if_it_leaves_a_minute() -> Result<()> {
        let params = Params::new().with("sasl.oauthbearer.token.endpoint.url", "file:token");
        let oauth = OAuth::new(&params, &Jaas::read(&params)?)?;
        let used = |life| {
            oauth
                .time_until_renewal(Duration::from_secs(life))
                .as_secs()
        };
        assert_eq!([10, 305, 360, 900, 3600].map(used), [8, 244, 60, 600, 2880]);
        assert!(used(u64::MAX) > 0);
        Ok(())
    }
}
