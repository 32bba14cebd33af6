//! Tokens by a Kafka client's settings.

use converter_core::ErrorKind::{Config, Denied, Unavailable};
use converter_core::{Params, Result};
use converter_registry::internal::{Token, TokenSource};

use crate::support::*;

const URL: &str = "sasl.oauthbearer.token.endpoint.url";
const CLIENT: &str = "clientId='bob' clientSecret='hunter2'";
const BASIC: &str = "Basic Ym9iOmh1bnRlcjI=";

fn jaas(options: &str) -> String {
    format!("a.OAuthBearerLoginModule required {options};")
}

fn fetch(options: &str, settings: &[(&str, &str)]) -> Result<Token> {
    let params = Params::from_iter(settings.iter().copied());
    let fetched = TokenSource::new(&params.with("sasl.jaas.config", jaas(options)))
        .and_then(|source| block_on(source.fetch()));
    assert!(!format!("{fetched:?}").contains("hunter2"), "{fetched:?}");
    fetched
}

fn issuer() -> Server {
    Server::always(Reply::new(
        200,
        r#"{"access_token":"hunter2","expires_in":60}"#,
    ))
}

#[test]
fn each_spelling_of_client_credentials_makes_javas_request() {
    let issuer = issuer();
    let url = (URL, issuer.url.as_str());
    let kafka_4 = [
        url,
        ("sasl.oauthbearer.client.credentials.client.id", "bob"),
        (
            "sasl.oauthbearer.client.credentials.client.secret",
            "hunter2",
        ),
        ("sasl.oauthbearer.scope", "a+b"),
    ];
    let strimzi = format!(
        "oauth.token.endpoint.uri='{}' oauth.client.id=bob oauth.client.secret=hunter2 \
         oauth.scope='a b'",
        issuer.url
    );
    for (options, settings) in [
        (format!("{CLIENT} scope='a+b'"), &[url][..]),
        ("clientId=ann clientSecret=other".to_owned(), &kafka_4),
        (strimzi, &[]),
    ] {
        let token = fetch(&options, settings).unwrap();
        assert_eq!(
            (token.secret(), token.lifetime().as_secs()),
            ("hunter2", 60)
        );
        assert_eq!(
            issuer.last().body,
            "grant_type=client_credentials&scope=a+b"
        );
        assert_eq!(issuer.last().header("authorization"), Some(BASIC));
    }

    let encoded = [url, ("sasl.oauthbearer.header.urlencode", "true")];
    fetch("clientId='a:b' clientSecret='c +'", &encoded).unwrap();
    // `a%3Ab:c+%2B`
    assert_eq!(
        issuer.last().header("authorization"),
        Some("Basic YSUzQWI6YyslMkI=")
    );
}

#[test]
fn an_assertion_is_sent_in_place_of_a_secret_and_follows_no_redirect() {
    let (issuer, file) = (issuer(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "a.b.c\n").unwrap();
    let assertion = (
        "sasl.oauthbearer.assertion.file",
        file.path().to_str().unwrap(),
    );
    fetch("clientId=bob", &[(URL, &issuer.url), assertion]).unwrap();
    assert_eq!(
        issuer.last().body,
        "grant_type=client_credentials&client_id=bob&client_assertion_type=\
         urn:ietf:params:oauth:client-assertion-type:jwt-bearer&client_assertion=a.b.c"
    );
    let retriever = (
        "sasl.oauthbearer.jwt.retriever.class",
        "org.apache.kafka.common.security.oauthbearer.JwtBearerJwtRetriever",
    );
    fetch("", &[(URL, &issuer.url), assertion, retriever]).unwrap();
    assert_eq!(
        issuer.last().body,
        "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&assertion=a.b.c"
    );

    let moved = Server::always(Reply::new(307, "").with_header("Location", &issuer.url));
    assert_fails(fetch("", &[(URL, &moved.url), assertion]), Denied, &["307"]);
    assert_eq!(issuer.requests().len(), 2);
}

#[test]
fn a_file_must_hold_one_token_that_has_not_expired() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let url = format!("file://{}", file.path().display());
    let read = |text: &str| {
        std::fs::write(&file, text).unwrap();
        fetch("", &[(URL, &url)])
    };
    assert_eq!(read("\u{feff}hunter2\r\n").unwrap().secret(), "hunter2");
    assert_fails(read(""), Config, &["holds no token"]);
    assert_fails(read("hunter2\nhunter2"), Config, &["holds no token"]);
    assert_fails(read(&"a".repeat(2 << 20)), Config, &["1 MiB"]);
    // `{"exp":1}`
    assert_fails(
        read("e30.eyJleHAiOjF9.hunter2"),
        Unavailable,
        &["has expired"],
    );
}

#[test]
fn the_issuer_has_the_stores_of_the_login_module_and_a_time_limit() {
    let issuer = Server::with_tls("server.pem", false);
    let url = [(URL, issuer.url.as_str())];
    assert_fails(
        fetch(CLIENT, &url),
        Denied,
        &["TLS", "ssl.truststore.location"],
    );
    for prefix in ["", "oauth."] {
        let store = format!(
            "{prefix}ssl.truststore.location={:?}",
            tls_file("trust.jks")
        );
        // It answers as a registry does.
        assert_fails(
            fetch(&format!("{CLIENT} {store}"), &url),
            Denied,
            &["200 OK, and no token"],
        );
    }

    let silent = Server::always(Reply::silence());
    let hurried = [
        (URL, silent.url.as_str()),
        ("sasl.login.read.timeout.ms", "50"),
    ];
    assert_fails(
        fetch(CLIENT, &hurried),
        Unavailable,
        &["sasl.login.read.timeout.ms"],
    );
}

#[test]
fn incomplete_settings_say_what_is_missing() {
    let url = (URL, "http://127.0.0.1:1");
    let key = ("sasl.oauthbearer.assertion.private.key.file", "key.pem");
    for (options, settings, part) in [
        (CLIENT, &[][..], URL),
        ("clientSecret=hunter2", &[url], "`clientId`"),
        ("oauth.refresh.token=hunter2", &[url], "not implemented"),
        (
            "ssl.truststore.location=missing.jks",
            &[url],
            "its option `ssl.truststore.location`",
        ),
        (CLIENT, &[url, key], "not signed here"),
    ] {
        assert_fails(fetch(options, settings), Config, &[part]);
    }
}

#[test]
fn a_registry_inherits_the_login_and_the_identity_pool() {
    let (issuer, server) = (issuer(), Server::always(Reply::no_subjects()));
    let login = jaas(&format!("{CLIENT} extension_identityPoolId=pool-1"));
    let settings = [
        ("bearer.auth.credentials.source", "SASL_OAUTHBEARER_INHERIT"),
        ("bearer.auth.logical.cluster", "lsrc-1"),
        ("bearer.auth.scope", "registry"),
        ("sasl.jaas.config", &login),
        (URL, &issuer.url),
    ];
    subjects(&server.url, &settings).unwrap();
    assert_eq!(
        issuer.last().body,
        "grant_type=client_credentials&scope=registry"
    );
    for (name, value) in [
        ("authorization", "Bearer hunter2"),
        ("target-sr-cluster", "lsrc-1"),
        ("confluent-identity-pool-id", "pool-1"),
    ] {
        assert_eq!(server.last().header(name), Some(value));
    }

    let file = [
        settings[0],
        ("bearer.auth.issuer.endpoint.url", "file:///token"),
    ];
    assert_fails(
        subjects(&server.url, &file),
        Config,
        &["expected an HTTP URL"],
    );
}
