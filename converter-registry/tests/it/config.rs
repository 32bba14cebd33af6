//! `RegistryConfig`, on real connections.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use converter_core::ErrorKind::{Config, Denied, Unavailable};
use converter_core::{Error, Result};
use converter_registry::RegistryConfig;

use crate::support::*;

fn ask(config: &RegistryConfig) -> Result<Vec<String>> {
    block_on(config.connect()?.subjects())
}

/// Retries do not wait.
fn config_of(server: &Server) -> RegistryConfig {
    params(&server.url, &[]).into()
}

#[test]
fn credentials_and_headers_reach_the_server_and_no_debug_output() {
    let server = Server::always(Reply::no_subjects());
    let basic = RegistryConfig::new(&server.url)
        .basic_auth("bob", "hunter2 ")
        .header("X-Team", "orders");
    ask(&basic).unwrap();
    let request = server.last();
    assert_eq!(
        request.header("authorization"),
        Some("Basic Ym9iOmh1bnRlcjIg")
    );
    assert_eq!(request.header("x-team"), Some("orders"));
    assert!(!format!("{basic:?}").contains("hunter2"));

    ask(&config_of(&server).bearer_token("t")).unwrap();
    assert_eq!(server.last().header("authorization"), Some("Bearer t"));

    let issuer = Server::always(Reply::new(200, r#"{"access_token":"issued"}"#));
    let oauth = config_of(&server).oauth(&issuer.url, "id", "secret");
    ask(&oauth.oauth_scope("read")).unwrap();
    assert_eq!(server.last().header("authorization"), Some("Bearer issued"));
    assert_has(&issuer.last().body, &["scope=read"]);
}

#[test]
fn the_tables_checks_apply() {
    let config = RegistryConfig::new("http://localhost");
    let endless = config.clone().read_timeout(Duration::MAX).connect();
    assert_fails(endless, Config, &["http.read.timeout.ms", "from 0 to"]);
    let both = config.basic_auth("a", "b").bearer_token("t").connect();
    assert_fails(both, Config, &["cannot be set beside"]);
}

#[test]
fn a_callback_gives_the_token_of_each_request_and_its_outage_is_retried() {
    let (server, calls) = (Server::always(Reply::no_subjects()), AtomicUsize::new(0));
    let config = config_of(&server).bearer_token_from(move || {
        let call = calls.fetch_add(1, Ordering::SeqCst);
        async move {
            match call {
                0 => Err(Error::unavailable("not yet")),
                _ => Ok(format!("t{call}\n")),
            }
        }
    });
    let registry = config.connect().unwrap();
    for expected in ["Bearer t1", "Bearer t2"] {
        block_on(registry.subjects()).unwrap();
        assert_eq!(server.last().header("authorization"), Some(expected));
    }
}

#[test]
fn a_failing_callback_sends_nothing_and_is_no_bad_record() {
    let server = Server::always(Reply::no_subjects());
    let answers = [
        (Err(Error::data("no such role")), "no such role"),
        (Ok(" ".to_owned()), "empty"),
        (Ok("a\nb".to_owned()), "control character"),
    ];
    for (answer, problem) in answers {
        let config =
            config_of(&server).bearer_token_from(move || std::future::ready(answer.clone()));
        assert_fails(ask(&config), Denied, &["token callback", problem]);
    }
    let stuck = config_of(&server)
        .read_timeout(Duration::from_millis(1))
        .bearer_token_from(std::future::pending);
    assert_fails(ask(&stuck), Unavailable, &["did not finish in time"]);
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
fn a_callback_is_refused_beside_other_credentials() {
    let config =
        || RegistryConfig::new("http://localhost").bearer_token_from(|| async { Ok("t".into()) });
    for both in [
        config().basic_auth("a", "b"),
        config().bearer_token("t"),
        config().header("authorization", "Basic x"),
    ] {
        assert_fails(both.connect(), Config, &["beside a token callback"]);
    }
}

#[test]
fn pem_text_gives_mutual_tls() {
    let server = Server::with_tls("server.pem", true);
    let config = config_of(&server).trusted_certificates(tls_text("ca.pem"));
    assert!(ask(&config).is_err());
    let identity = tls_text("client.pem");
    ask(&config.client_certificate(&identity, &identity)).unwrap();
}

#[cfg(feature = "rustls-0_23")]
#[test]
fn the_programs_own_tls_configuration_decides_whom_to_trust() {
    use rustls::pki_types::CertificateDer;
    use rustls::pki_types::pem::PemObject as _;

    let trusting = |file| {
        let mut roots = rustls::RootCertStore::empty();
        let certificate = CertificateDer::from_pem_file(tls_file(file)).unwrap();
        roots.add(certificate).unwrap();
        rustls::ClientConfig::builder_with_provider(converter_tls::crypto_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth()
    };
    let server = Server::with_tls("server.pem", false);
    let config = config_of(&server).rustls_0_23(trusting("ca.pem"));
    ask(&config).unwrap();

    let other = config_of(&server).rustls_0_23(trusting("other-ca.pem"));
    assert_fails(ask(&other), Denied, &["handshake", "rustls_0_23"]);
    let both = config.trusted_certificates(tls_text("ca.pem")).connect();
    assert_fails(both, Config, &["ssl.ca", "beside a rustls configuration"]);
}
