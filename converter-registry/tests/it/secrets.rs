//! No secret gets into an error, a log or `Debug` output.

use converter_core::Side;
use converter_core::text::base64;
use serde_json::json;

use crate::support::*;

const SECRET: &str = "hunter2";
const USER_INFO: &str = "bob:hunter2";

/// All that a user could see of a converter with these settings.
fn shown(url: &str, settings: Pairs<'_>) -> String {
    let (text, log) = logged(|| {
        let params = params(url, settings);
        let converter = Plain::new(Side::Value, &params);
        let used = converter
            .as_ref()
            .map(|it| (write(it, &data("A")), read(it, &framed(1))));
        let registry = converter_registry::connect(&params);
        let checked = registry
            .as_ref()
            .map(|it| (it.description(), block_on(it.check_connection())));
        format!("{params:?} {converter:?} {used:?} {registry:?} {checked:?}")
    });
    text + &log
}

#[track_caller]
fn assert_hidden(url: &str, settings: Pairs<'_>) {
    let text = shown(url, settings);
    for secret in [SECRET, &base64::encode(USER_INFO.as_bytes())] {
        assert!(!text.contains(secret), "{text}");
    }
}

/// Servers that work, that are down, and that repeat all they were sent.
fn servers() -> Vec<Server> {
    let echoes =
        [200, 401, 500].map(|status| Server::new(move |it| Reply::new(status, format!("{it:?}"))));
    let in_json = Server::new(|request| Reply::refusal(40101, &format!("{request:?}")));
    echoes
        .into_iter()
        .chain([in_json, empty_registry().0])
        .collect()
}

#[test]
fn a_setting_that_is_no_secret_would_be_seen() {
    assert_has(
        &shown("mock://secrets", &[("max.retries", SECRET)]),
        &[SECRET],
    );
}

#[test]
fn each_secret_setting_stays_hidden() {
    let secrets: Vec<_> = converter_registry::connection_settings()
        .filter(|it| it.is_secret())
        .collect();
    assert_eq!(secrets.len(), 11);
    let servers = servers();
    for setting in secrets {
        for name in [setting.name()].iter().chain(setting.aliases()) {
            for value in [SECRET, USER_INFO, "bob:\nhunter2", "\"hunter2\" # old"] {
                for server in &servers {
                    assert_hidden(&server.url, &[(&name.replace('*', "X-Key"), value)]);
                }
            }
        }
    }
}

#[test]
fn a_urls_password_stays_hidden() {
    let (servers, closed) = (servers(), ClosedPort::new());
    for url in servers.iter().map(|it| &it.url).chain([&closed.url]) {
        let place = url.trim_start_matches("http://");
        for start in [
            "http://bob:hunter2@",
            "http://bob:a/b@hunter2#@",
            "bob:hunter2@",
            "htp://bob:hunter2@",
            "http://bob:hunter2,hunter2@",
            "http:/bob:hunter2@",
        ] {
            assert_hidden(&format!("{start}{place}"), &[]);
        }
        assert_hidden(&format!("http://bob:hunter2@{place}x"), &[]);
    }
}

#[test]
fn oauths_secret_and_token_stay_hidden() {
    let issuing = Server::always(Reply::new(200, json!({"access_token": SECRET})));
    let telling = Server::always(Reply::new(400, json!({"error_description": SECRET})));
    let servers = servers();
    for issuer in servers.iter().chain([&issuing, &telling]) {
        let settings = [
            ("bearer.auth.credentials.source", "OAUTHBEARER"),
            (
                "bearer.auth.issuer.endpoint.url",
                &issuer.url.replace("://", "://bob:hunter2@"),
            ),
            ("bearer.auth.client.id", "bob"),
            ("bearer.auth.client.secret", SECRET),
        ];
        servers
            .iter()
            .for_each(|server| assert_hidden(&server.url, &settings));
    }
}

#[test]
fn a_stores_passwords_and_key_stay_hidden() {
    let server = Server::with_tls("server.pem", true);
    for file in ["client.jks", "client-openssl.p12", "client-encrypted.pem"] {
        let (path, kind) = (
            tls_file(file),
            if file.ends_with("pem") { "PEM" } else { "JKS" },
        );
        let settings = [
            ("schema.registry.ssl.truststore.location", &*path),
            ("schema.registry.ssl.truststore.password", SECRET),
            ("schema.registry.ssl.keystore.location", &path),
            ("schema.registry.ssl.keystore.type", kind),
            ("schema.registry.ssl.keystore.password", SECRET),
            ("schema.registry.ssl.key.password", SECRET),
        ];
        assert_hidden(&server.url, &settings);
    }
    let key = tls_text("client.pem");
    let settings = [
        ("schema.registry.ssl.keystore.key", &*key),
        (
            "schema.registry.ssl.keystore.certificate.chain",
            &tls_text("ca.pem"),
        ),
    ];
    assert!(!shown(&server.url, &settings).contains(key.lines().nth(1).unwrap()));
}
