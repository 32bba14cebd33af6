//! Where the API listens, and whom it lets in.

use axum::http::Uri;
use kconv::text::{Quoted, hide_url_passwords};
use kconv::{Error, Result, Settings};

use super::guard::Guard;
use super::tls::{self, Tls};
use crate::config::WorkerConfig;
use crate::config::settings::rest::{HOST, LISTENERS, PORT};

const ALL_ADDRESSES: &str = "0.0.0.0";

/// The API's settings, checked, with the files that they name read.
pub(crate) struct RestConfig {
    pub(super) listeners: Vec<Listener>,
    pub(super) guard: Guard,
}

pub(super) struct Listener {
    /// An IPv6 address has no brackets.
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) tls: Option<Tls>,
}

impl RestConfig {
    pub(crate) fn new(worker: &WorkerConfig) -> Result<Self> {
        let (listeners, guard) = (listeners(&worker.settings), Guard::new(&worker.settings));
        Error::all(
            listeners
                .as_ref()
                .err()
                .into_iter()
                .chain(guard.as_ref().err())
                .cloned(),
        )?;
        Ok(Self {
            listeners: listeners?,
            guard: guard?,
        })
    }
}

fn listeners(settings: &Settings) -> Result<Vec<Listener>> {
    let urls = settings.list(&LISTENERS);
    if urls.is_empty() {
        let host = settings
            .get(&HOST)
            .or(HOST.default_value())
            .unwrap_or_default()
            .to_owned();
        let port = u16::try_from(settings.size(&PORT)).unwrap_or_default();
        return Ok(vec![Listener {
            host,
            port,
            tls: None,
        }]);
    }
    let listener = |url: &str| {
        let (is_secure, host, port) = parse(url).ok_or_else(|| {
            let found = Quoted(&hide_url_passwords(url)).to_string();
            let problem = format!("expected http://HOST:PORT or https://HOST:PORT, found {found}");
            settings.invalid(&LISTENERS, problem)
        })?;
        Ok(Listener {
            host,
            port,
            tls: is_secure.then(|| tls::config(settings)).transpose()?,
        })
    };
    urls.into_iter().map(listener).collect()
}

/// As in Java, the scheme is in any case, and no host means all addresses.
fn parse(url: &str) -> Option<(bool, String, u16)> {
    let uri: Uri = url
        .replacen("://:", &format!("://{ALL_ADDRESSES}:"), 1)
        .parse()
        .ok()?;
    let is_secure = match uri.scheme_str()?.to_ascii_lowercase().as_str() {
        "http" => false,
        "https" => true,
        _ => return None,
    };
    // A password or a path here would promise a protection that it does not give.
    let is_bare = uri.path() == "/" && !url.contains(['@', '?']);
    let host = uri.host().filter(|_| is_bare)?.trim_matches(['[', ']']);
    Some((is_secure, host.to_owned(), uri.port_u16()?))
}
