//! The files of the web console, which is a client of the REST API like any other.

use axum::Router;
use axum::http::header::{self, HeaderName};
use axum::response::Redirect;
use axum::routing::get;

/// The page names its files and the API relative to this, so that it works under any prefix that a
/// proxy puts before it. That needs the last slash.
pub(super) const PAGE: &str = "/ui/";

const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // Under `no-referrer` a browser may send `Origin: null`, and changes would be refused.
    (header::REFERRER_POLICY, "same-origin"),
    // After an upgrade, old modules must not be mixed with new ones.
    (header::CACHE_CONTROL, "no-cache"),
];

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../console/assets/", $name)))),*]
    };
}

/// The name and the text of each.
const FILES: &[(&str, &str)] = files![
    "actions.js",
    "api.js",
    "base.css",
    "classes.js",
    "connector.js",
    "dialogs.js",
    "dom.js",
    "draft.js",
    "editor.css",
    "editor.js",
    "field.js",
    "form.js",
    "format.js",
    "icon.svg",
    "index.html",
    "json.js",
    "list.js",
    "main.js",
    "offsets.js",
    "pages.css",
    "poll.js",
    "summary.js",
    "widgets.js",
];

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let to_page = get(async || Redirect::temporary("ui/"));
    let mut router = Router::new().route("/ui", to_page);
    for &(name, text) in FILES {
        let path = format!("{PAGE}{}", name.trim_start_matches("index.html"));
        let file = move || (HEADERS, [(header::CONTENT_TYPE, media_type(name))], text);
        router = router.route(&path, get(move || async move { file() }));
    }
    router
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}
