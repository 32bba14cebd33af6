//! A server's URL, apart from any password in it, and names as parts of one.

use std::fmt;

use converter_core::text::Quoted;
use converter_core::{Error, Result, Setting, Settings};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use reqwest::Url;
use secrecy::SecretString;

#[derive(Debug)]
pub(super) struct Endpoint {
    /// Without a user or a password, so it may be shown.
    pub(super) url: Url,
    /// `user:password` exactly as it was written, since Java does not percent-decode it.
    pub(super) user_info: Option<SecretString>,
}

impl Endpoint {
    /// Parses `text`, which is the value of `setting` or a part of it.
    pub(super) fn parse(text: &str, setting: &Setting, settings: &Settings) -> Result<Self> {
        let Some((scheme, rest)) = text.split_once("://") else {
            // With no scheme to go by, a password could be anywhere, so nothing is shown.
            return Err(settings.invalid(setting, "a URL must start with `http://` or `https://`"));
        };
        // An `@` after the first `/` or `?` may end a password or belong to the path. A wrong guess
        // would send credentials to another host.
        if Url::parse(text).is_ok_and(|url| {
            [url.path(), url.query().unwrap_or_default()]
                .concat()
                .contains('@')
        }) {
            let problem = "it is unclear whether the `@` in the URL ends a password";
            let help = "write an `@` of the path as `%40`, and give a password in its own setting";
            return Err(settings.invalid(setting, problem).with_help(help));
        }
        // A password may hold any character, so it is taken out before the URL is parsed.
        let (user_info, place) = rest.rsplit_once('@').unwrap_or(("", rest));
        match Url::parse(&format!("{scheme}://{place}")) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self {
                url,
                user_info: (!user_info.is_empty()).then(|| user_info.into()),
            }),
            parsed => {
                let reason = parsed.map_or_else(|it| it.to_string(), |_| "another scheme".into());
                let shown = settings.shown(setting);
                let problem = format!("expected an HTTP URL, found {}: {reason}", Quoted(&shown));
                Err(settings.invalid(setting, problem))
            }
        }
    }

    /// The URL of a route, which is an escaped path and perhaps a query, below this one's path.
    pub(super) fn url_of(&self, route: &str) -> Url {
        let (path, query) = route
            .split_once('?')
            .map_or((route, None), |(p, q)| (p, Some(q)));
        let mut url = self.url.clone();
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        url.set_query(query);
        url
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.url.origin().ascii_serialization();
        write!(f, "{origin}{}", self.url.path().trim_end_matches('/'))
    }
}

pub(super) fn escape(text: &str) -> PercentEncode<'_> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~')
        .remove(b':');
    utf8_percent_encode(text, ESCAPED)
}

/// A name as one segment of a path. The empty name, `.` and `..` are refused, since they would
/// change the path however they are escaped.
pub(super) fn segment(name: &str) -> Result<PercentEncode<'_>> {
    match name {
        "" | "." | ".." => Err(Error::data(format!(
            "{} cannot stand in a URL",
            Quoted(name)
        ))),
        _ => Ok(escape(name)),
    }
}
