//! Where the API listens, and whom it lets in.

use axum::http::Uri;
use kconv::text::{Quoted, hide_url_passwords};
use kconv::{Error, Result, Setting, Settings};

use super::guard::Guard;
use super::tls::{self, Tls};
use crate::config::WorkerConfig;
use crate::config::settings::rest::{ADMIN_HTTPS, ADMIN_LISTENERS, HOST, HTTPS, LISTENERS, PORT};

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
    pub(super) scope: Scope,
}

/// The routes that a listener serves, besides the probes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    All,
    Admin,
    AllButAdmin,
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

impl Listener {
    pub(super) fn requires_certificate(&self) -> bool {
        self.tls
            .as_ref()
            .is_some_and(|tls| tls.requires_certificate)
    }

    fn overlaps(&self, other: &Self) -> bool {
        let hosts = [self.host.as_str(), &other.host];
        let share_host = hosts[0] == hosts[1] || hosts.contains(&ALL_ADDRESSES);
        self.port != 0 && self.port == other.port && share_host
    }
}

impl Scope {
    pub(super) fn has(self, path: &str) -> bool {
        let is_admins = path == "/admin" || path.starts_with("/admin/");
        match self {
            Self::All => true,
            Self::Admin => is_admins,
            Self::AllButAdmin => !is_admins,
        }
    }

    /// The setting that lists its listeners.
    pub(super) fn setting(self) -> &'static Setting {
        match self {
            Self::Admin => &ADMIN_LISTENERS,
            Self::All | Self::AllButAdmin => &LISTENERS,
        }
    }
}

/// The main ones come first. As in Java, an empty `admin.listeners` differs from an unset one.
fn listeners(settings: &Settings) -> Result<Vec<Listener>> {
    let scope = match settings.is_set(&ADMIN_LISTENERS) {
        true => Scope::AllButAdmin,
        false => Scope::All,
    };
    let (mut main, admin) = Error::both(listed(settings, scope), listed(settings, Scope::Admin))?;
    if main.is_empty() {
        let host = settings.get(&HOST).or(HOST.default_value());
        main.push(Listener {
            host: host.unwrap_or_default().to_owned(),
            port: u16::try_from(settings.size(&PORT)).unwrap_or_default(),
            tls: None,
            scope,
        });
    }
    if admin
        .iter()
        .any(|it| main.iter().any(|other| it.overlaps(other)))
    {
        return Err(settings
            .invalid(&ADMIN_LISTENERS, "the REST API already listens there")
            .with_help("use another port, or unset this to serve `/admin` with the other routes"));
    }
    main.extend(admin);
    Ok(main)
}

fn listed(settings: &Settings, scope: Scope) -> Result<Vec<Listener>> {
    let ssl = if scope == Scope::Admin {
        &ADMIN_HTTPS
    } else {
        &HTTPS
    };
    let listener = |url: &str| {
        let (is_secure, host, port) = parse(url).ok_or_else(|| {
            let found = Quoted(&hide_url_passwords(url)).to_string();
            let problem = format!("expected http://HOST:PORT or https://HOST:PORT, found {found}");
            settings.invalid(scope.setting(), problem)
        })?;
        Ok(Listener {
            host,
            port,
            tls: is_secure.then(|| tls::config(settings, ssl)).transpose()?,
            scope,
        })
    };
    settings
        .list(scope.setting())
        .into_iter()
        .map(listener)
        .collect()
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
