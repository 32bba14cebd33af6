//! Refusing the changes that another site's page asks for through a visitor's browser.
//!
//! A browser names the page in the `Origin` of every request that may change something. Other
//! clients send none, and are not concerned.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::{Method, StatusCode, Uri};
use kconv::Settings;
use kconv::text::Quoted;

use super::reply::{ApiError, is_marked_as_json};
use crate::config::settings::rest::{ADVERTISED_HOST, ORIGINS, USERS};

const FETCH_SITE: &str = "sec-fetch-site";

/// Which web pages may make changes.
pub(super) struct CrossSiteRules {
    allowed_origins: Vec<String>,
    advertised_host: Option<String>,
    has_password: bool,
}

impl CrossSiteRules {
    pub(super) fn new(settings: &Settings) -> Self {
        let origins = settings.list(&ORIGINS).into_iter();
        Self {
            allowed_origins: origins.map(str::to_owned).collect(),
            advertised_host: settings.get(&ADVERTISED_HOST).map(str::to_owned),
            has_password: settings.get(&USERS).is_some(),
        }
    }

    pub(super) fn check(&self, request: &Request) -> Result<(), ApiError> {
        let origin = request.headers().get(ORIGIN);
        let Some(origin) = origin.filter(|_| !request.method().is_safe()) else {
            return Ok(());
        };
        let origin = String::from_utf8_lossy(origin.as_bytes());
        let (origins, users) = (ORIGINS.name(), USERS.name());
        let advice = if self.allows(&origin, request) {
            return Ok(());
        } else if !is_same_origin(&origin, request) {
            format!("to allow it, add it to the worker's `{origins}`")
        } else if !self.has_password && self.may_be_rebound(&origin) {
            format!("add it to the worker's `{origins}`, or set a password with `{users}`")
        } else {
            return Ok(());
        };
        let page = Quoted(&origin);
        let message = format!("a web page of {page} may not make changes\n help: {advice}");
        Err(ApiError::new(StatusCode::FORBIDDEN, message))
    }

    /// `*` lets any page in that has the password, but a browser adds its visitor's to a form.
    fn allows(&self, origin: &str, request: &Request) -> bool {
        let lists = |origin| self.allowed_origins.iter().any(|it| it == origin);
        lists(origin) || (lists("*") && (!self.has_password || needs_preflight(request)))
    }

    /// Whether a stranger could own the name, and have pointed it at this worker (DNS rebinding).
    /// With TLS the certificate would not fit, and a browser has no password for such a name.
    fn may_be_rebound(&self, origin: &str) -> bool {
        let Ok(origin) = origin.parse::<Uri>() else {
            return true;
        };
        let host = origin.host().unwrap_or_default();
        let is_own = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || host.rsplit('.').next() == Some("localhost")
            || (self.advertised_host.as_ref()).is_some_and(|it| it.eq_ignore_ascii_case(host));
        origin.scheme_str() != Some("https") && !is_own
    }
}

/// Browsers say so themselves only over TLS and to loopback. Elsewhere `Host` tells, unless a proxy
/// has changed it. A request that needs a preflight tells too, since another origin's is refused.
fn is_same_origin(origin: &str, request: &Request) -> bool {
    let headers = request.headers();
    if let Some(site) = headers.get(FETCH_SITE) {
        return site == "same-origin";
    }
    let authority = origin.split_once("://").map(|(_, authority)| authority);
    let is_host = |authority| headers.get(HOST).is_some_and(|host| host == authority);
    authority.is_some_and(|it: &str| is_host(it) || needs_preflight(request))
}

/// Whether a browser asks with `OPTIONS` before it sends this to another origin.
fn needs_preflight(request: &Request) -> bool {
    request.method() != Method::POST || is_marked_as_json(request.headers())
}
