//! Hiding secrets in replies, and putting them back into settings that were read and written back.

use kconv::text::hide_url_passwords;
use kconv::{Error, Params, Result, Setting};
use serde_json::Value;

use super::salts::{self, mask};
use crate::config::Worker;

/// For settings that no plugin here declares: Kafka's clients', and those of Java's connectors.
const SECRET_NAME_PARTS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "authorization",
];
const SECRET_NAME_ENDS: &[&str] = &[
    "access.key",
    "account.key",
    "api.key",
    "apikey",
    "connection.string",
    "credential",
    "credentials",
    "jaas.config",
    "key.pem",
    "keyfile",
    "keystore.key",
    "oauthbearer.config",
    "private.key",
    "private.key.pem",
    "token",
    "user.info",
];
/// As in a JDBC URL, a signed URL, a JSON document or a PEM file. White space does not count.
const SECRET_VALUE_PARTS: &[&str] = &[
    "password=",
    "pwd=",
    "secret=",
    "token=",
    "key=",
    "sig=",
    "signature=",
    "password\":",
    "secret\":",
    "token\":",
    "privatekey-----",
    "authorization:",
];

const ANY_SECRET: Setting = Setting::text("*", "").secret();

pub(super) struct Secrets {
    declared: Vec<Setting>,
}

impl Secrets {
    // The declared secrets of every plugin count in every connector, since its class may be unknown
    // here.
    pub(super) fn new(catalog: &Worker) -> Self {
        let connectors = catalog.connectors().flat_map(|plugin| plugin.settings());
        let all = connectors.chain(catalog.plugins.iter().flat_map(|plugin| plugin.settings()));
        Self {
            declared: all.filter(|setting| setting.is_secret()).copied().collect(),
        }
    }

    pub(super) fn hide_all(&self, params: &Params) -> Value {
        params
            .iter()
            .map(|(name, value)| (salts::hide(name, params), self.hide(name, value)))
            .collect()
    }

    /// A placeholder is shown, since it only says where the secret is.
    pub(super) fn hide(&self, name: &str, value: &str) -> String {
        let lowered = value.to_ascii_lowercase().replace(char::is_whitespace, "");
        let is_secret =
            self.covers(name) || SECRET_VALUE_PARTS.iter().any(|it| lowered.contains(it));
        match is_secret && !is_placeholder(value) {
            true => ANY_SECRET.redact(value),
            false => hide_url_passwords(value),
        }
    }

    /// Gives each setting that is just as it was shown its `stored` value. Any other mask is an
    /// error, so that none is ever stored in the place of a secret.
    pub(super) fn restore(&self, given: &Params, stored: Option<&Params>) -> Result<Params> {
        let given = salts::restore(given, stored)?;
        let (mask, mut restored, mut problems) = (mask(), given.clone(), Vec::new());
        for (name, value) in given.iter().filter(|(_, value)| value.contains(&mask)) {
            match stored.and_then(|stored| stored.get(name)) {
                Some(secret) if self.hide(name, secret) == value => restored.insert(name, secret),
                _ => problems.push(
                    given
                        .invalid(name, format!("`{mask}` stands for no value that is stored"))
                        .with_help("send the whole value, with its secret"),
                ),
            }
        }
        Error::all(problems).map(|()| restored)
    }

    /// A plugin's setting counts under any prefix, such as `target.value.converter.`.
    fn covers(&self, name: &str) -> bool {
        let plain = name.to_ascii_lowercase().replace(['_', '-'], ".");
        let mut ends = name
            .match_indices('.')
            .map(|(dot, _)| &name[dot + 1..])
            .chain([name]);
        SECRET_NAME_PARTS.iter().any(|part| plain.contains(part))
            || SECRET_NAME_ENDS.iter().any(|end| plain.ends_with(end))
            || ends.any(|end| self.declared.iter().any(|setting| setting.matches(end)))
    }
}

fn is_placeholder(value: &str) -> bool {
    let inside = value
        .trim()
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    inside.is_some_and(|inside| inside.contains(':') && !inside.contains('}'))
}
