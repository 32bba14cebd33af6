//! Hiding secrets in replies, and putting them back into settings that were read and written back.

use std::collections::HashSet;

use kconv::text::hide_url_passwords;
use kconv::{Error, Params, Result, Setting};
use serde_json::Value;

use super::salts::{self, mask};
use super::secret_hints::{is_secret_name, is_secret_value};
use crate::config::settings::rest::MASK_SECRETS;
use crate::config::{Worker, WorkerConfig};

const ANY_SECRET: Setting = Setting::text("*", "").secret();

pub(super) struct Secrets {
    is_masking: bool,
    declared: Vec<Setting>,
    /// The names of several parts that plugins declare, and not as secrets.
    plain_names: HashSet<&'static str>,
}

impl Secrets {
    // The declared secrets of every plugin count in every connector, since its class may be unknown
    // here.
    pub(super) fn new(catalog: &Worker, worker: &WorkerConfig) -> Self {
        let connectors = catalog.connectors().flat_map(|plugin| plugin.settings());
        let all = connectors.chain(catalog.plugins.iter().flat_map(|plugin| plugin.settings()));
        let (declared, plain): (Vec<Setting>, Vec<_>) = all.partition(|it| it.is_secret());
        let aliases = plain.iter().flat_map(Setting::aliases).copied();
        let plain_names = plain.iter().map(Setting::name).chain(aliases);
        Self {
            is_masking: worker.settings.boolean(&MASK_SECRETS),
            declared,
            plain_names: plain_names.filter(|name| name.contains('.')).collect(),
        }
    }

    /// Settings as replies show them.
    pub(super) fn shown(&self, params: &Params) -> Params {
        if !self.is_masking {
            return params.clone();
        }
        params
            .iter()
            .map(|(name, value)| (salts::hide(name, params), self.hide(name, value)))
            .collect()
    }

    /// The name of one of `params` as replies show it.
    pub(super) fn shown_name(&self, name: &str, params: &Params) -> String {
        match self.is_masking {
            true => salts::hide(name, params),
            false => name.to_owned(),
        }
    }

    pub(super) fn hide_all(&self, params: &Params) -> Value {
        self.shown(params).iter().collect()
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

    /// A placeholder is shown, since it only says where the secret is.
    fn hide(&self, name: &str, value: &str) -> String {
        let is_secret = is_secret_name(name) || self.is_declared(name) || is_secret_value(value);
        match is_secret && !is_placeholder(value) {
            true => ANY_SECRET.redact(value),
            false => hide_url_passwords(value),
        }
    }

    /// A plugin's setting counts under any prefix, such as `target.value.converter.`. A secret
    /// family such as `src.*` can hold another component's settings, which keep their own nature.
    fn is_declared(&self, name: &str) -> bool {
        let is_plain = || ends_of(name).any(|end| self.plain_names.contains(end));
        self.declared.iter().any(|secret| {
            let is_family = secret.name().ends_with('*');
            ends_of(name).any(|end| secret.matches(end)) && !(is_family && is_plain())
        })
    }
}

/// A name, and what follows each dot in it.
fn ends_of(name: &str) -> impl Iterator<Item = &str> {
    let after_dots = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]);
    after_dots.chain([name])
}

fn is_placeholder(value: &str) -> bool {
    let inside = value
        .trim()
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    inside.is_some_and(|inside| inside.contains(':') && !inside.contains('}'))
}
