//! Credentials, headers, redirects and proxies.

use converter_core::ErrorKind::{Config, Denied, Unavailable};

use crate::support::*;

const BOB: Option<&str> = Some("Basic Ym9iOmh1bnRlcjI=");

/// The request that these settings make, which must be the same in both of Java's spellings.
fn sent(settings: Pairs<'_>, header: &str) -> Option<String> {
    let [short, long] = ["", "schema.registry."].map(|prefix| {
        let server = Server::always(Reply::no_subjects());
        let names: Vec<_> = settings
            .iter()
            .map(|(name, _)| format!("{prefix}{name}"))
            .collect();
        let pairs: Vec<_> = names
            .iter()
            .zip(settings)
            .map(|(name, it)| (&**name, it.1))
            .collect();
        subjects(&server.url, &pairs).unwrap();
        server.last().header(header).map(str::to_owned)
    });
    assert_eq!(short, long);
    short
}

#[test]
fn user_info_is_sent_with_or_without_a_source() {
    let (source, info) = (
        ("basic.auth.credentials.source", "USER_INFO"),
        ("basic.auth.user.info", "bob:hunter2"),
    );
    assert_eq!(sent(&[source, info], "authorization").as_deref(), BOB);
    assert_eq!(sent(&[info], "authorization").as_deref(), BOB);
    assert_eq!(sent(&[(info.0, "")], "authorization"), None);
    assert_eq!(
        sent(&[source, (info.0, "ö:p ")], "authorization").unwrap(),
        "Basic w7Y6cCA="
    );
}

#[test]
fn the_longer_spelling_wins() {
    let server = Server::always(Reply::no_subjects());
    let both = [
        ("schema.registry.basic.auth.user.info", "bob:hunter2"),
        ("basic.auth.user.info", "a:b"),
    ];
    subjects(&server.url, &both).unwrap();
    assert_eq!(server.last().header("authorization"), BOB);
}

#[test]
fn a_urls_password_is_sent_as_it_is_written() {
    let server = Server::always(Reply::no_subjects());
    for source in ["URL", ""] {
        let url = server.url.replace("://", "://bob:a%40/b@");
        subjects(&url, &[("basic.auth.credentials.source", source)]).unwrap();
        assert_eq!(
            server.last().header("authorization"),
            Some("Basic Ym9iOmElNDAvYg==")
        );
    }
}

#[test]
fn a_bearer_token_brings_confluent_clouds_headers() {
    let settings = [
        ("bearer.auth.logical.cluster", "lsrc-1"),
        ("bearer.auth.identity.pool.id", "pool-2"),
        ("bearer.auth.token", "t0ken"),
        ("bearer.auth.credentials.source", "STATIC_TOKEN"),
    ];
    assert_eq!(sent(&settings, "authorization").unwrap(), "Bearer t0ken");
    assert_eq!(
        sent(&settings[..3], "authorization").unwrap(),
        "Bearer t0ken"
    );
    assert_eq!(sent(&settings, "target-sr-cluster").unwrap(), "lsrc-1");
    assert_eq!(
        sent(&settings, "confluent-identity-pool-id").unwrap(),
        "pool-2"
    );
    assert_eq!(sent(&settings[..2], "target-sr-cluster"), None);
}

#[test]
fn a_header_overrides_any_but_the_content_type() {
    let server = Server::always(Reply::no_subjects());
    let settings = [
        ("basic.auth.user.info", "bob:hunter2"),
        ("request.header.Authorization", "Custom x"),
        ("request.header.Accept", "text/x"),
        ("request.header.Content-Type", "text/x"),
    ];
    subjects(&server.url, &settings).unwrap();
    let request = server.last();
    assert_eq!(request.header("authorization"), Some("Custom x"));
    assert_eq!(request.header("accept"), Some("text/x"));
    assert_eq!(
        request.header("content-type"),
        Some("application/vnd.schemaregistry.v1+json")
    );
}

#[test]
fn credentials_that_cannot_work_are_refused_before_any_request() {
    let server = Server::always(Reply::no_subjects());
    let (basic, bearer) = (
        "basic.auth.credentials.source",
        "bearer.auth.credentials.source",
    );
    let cases: [(Pairs<'_>, &str); 9] = [
        (&[(basic, "SASL_INHERIT")], "`USER_INFO`, `URL`"),
        (&[(bearer, "CUSTOM")], "`STATIC_TOKEN`, `OAUTHBEARER`"),
        (&[(basic, "USER_INFO")], "basic.auth.user.info"),
        (&[(bearer, "STATIC_TOKEN")], "bearer.auth.token"),
        (&[(bearer, "OAUTHBEARER")], "bearer.auth.client.secret"),
        (
            &[(basic, "URL"), (bearer, "STATIC_TOKEN")],
            "cannot be set beside",
        ),
        (&[("basic.auth.user.info", "bob")], "no colon"),
        (&[("bearer.auth.token", "a\nb")], "control character"),
        (&[("request.header.A B", "c")], "request.header.A B"),
    ];
    for (settings, part) in cases {
        assert_fails(subjects(&server.url, settings), Config, &[part]);
    }
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
fn a_refusal_names_the_setting_and_is_not_repeated() {
    let server = Server::always(Reply::new(401, "<html>Go away</html>"));
    let setting = "`value.converter.basic.auth.user.info`";
    assert_fails(
        subjects(&server.url, &[]),
        Denied,
        &["401", "no credentials", setting],
    );
    let refused = subjects(&server.url, &[("basic.auth.user.info", "bob:hunter2")]);
    assert_fails(refused, Denied, &["401", "authentication failed", setting]);
    assert_eq!(server.lines().len(), 2);
}

#[test]
fn credentials_follow_a_redirect_only_within_the_origin() {
    let other = Server::always(Reply::no_subjects());
    let redirect = |to: &str| Reply::new(307, "").with_header("Location", to);
    let server = Server::new(in_turn([redirect("/moved"), redirect(&other.url)]));
    let settings = [
        ("basic.auth.user.info", "bob:hunter2"),
        ("request.header.X-Key", "k"),
    ];
    subjects(&server.url, &settings).unwrap();

    let (moved, elsewhere) = (server.last(), other.last());
    assert_eq!(moved.target, "/moved");
    assert_eq!(
        [moved.header("authorization"), moved.header("x-key")],
        [BOB, Some("k")]
    );
    assert_eq!(
        [elsewhere.header("authorization"), elsewhere.header("x-key")],
        [None, None]
    );
}

#[test]
fn five_redirects_are_followed_and_six_are_not() {
    let after = |redirects: usize| {
        let server = Server::new(move |request| match request.target.matches('x').count() {
            done if done == redirects => Reply::no_subjects(),
            _ => Reply::new(302, "").with_header("Location", &format!("{}x", request.target)),
        });
        subjects(&server.url, &[])
    };
    after(5).unwrap();
    assert_fails(after(6), Unavailable, &["redirects more than 5 times"]);
}

#[test]
fn a_proxy_gets_the_request() {
    let (registry, proxy) = (ClosedPort::new(), Server::always(Reply::no_subjects()));
    let port = proxy.port.to_string();
    subjects(
        &registry.url,
        &[("proxy.host", "127.0.0.1"), ("proxy.port", &port)],
    )
    .unwrap();
    assert_eq!(proxy.lines(), [format!("GET {}/subjects", registry.url)]);
}

#[test]
fn a_proxy_sees_no_credentials_of_an_https_registry() {
    let (registry, proxy) = (ClosedPort::new(), Server::always(Reply::new(502, "")));
    let settings = [
        ("schema.registry.proxy.host", "127.0.0.1"),
        ("schema.registry.proxy.port", &proxy.port.to_string()),
        ("basic.auth.user.info", "bob:hunter2"),
    ];
    assert_fails(
        subjects(&registry.url.replace("http", "https"), &settings),
        Unavailable,
        &["proxy"],
    );
    assert_eq!(
        (&*proxy.last().method, proxy.last().header("authorization")),
        ("CONNECT", None)
    );
}
