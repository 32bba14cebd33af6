//! Tokens for OAuth client credentials.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use converter_core::ErrorKind::Denied;
use converter_core::text::base64;
use converter_registry::Registry;
use serde_json::json;

use crate::support::*;

fn client(server: &Server, issuer: &Server) -> Arc<dyn Registry> {
    let settings = [
        ("bearer.auth.credentials.source", "OAUTHBEARER"),
        (
            "bearer.auth.issuer.endpoint.url",
            &format!("{}/token?realm=r", issuer.url),
        ),
        ("bearer.auth.client.id", "bob"),
        ("schema.registry.bearer.auth.client.secret", "hunter2"),
        ("bearer.auth.scope", "a b&c"),
    ];
    connect(&server.url, &settings)
}

/// Issues `token1`, `token2` and so on.
fn issuer(expires_in: u64) -> Server {
    let count = AtomicUsize::new(1);
    Server::new(move |_| {
        let token = format!("token{}", count.fetch_add(1, Ordering::SeqCst));
        Reply::new(
            200,
            json!({"access_token": token, "expires_in": expires_in}),
        )
    })
}

/// The tokens of two requests with a pause between them.
fn tokens(issuer: &Server, pause: Duration) -> Vec<String> {
    let server = Server::always(Reply::no_subjects());
    let registry = client(&server, issuer);
    block_on(registry.subjects()).unwrap();
    std::thread::sleep(pause);
    block_on(registry.subjects()).unwrap();
    server
        .requests()
        .iter()
        .map(|it| it.header("authorization").unwrap().to_owned())
        .collect()
}

#[test]
fn a_token_is_fetched_once_as_java_does() {
    let issuer = issuer(3600);
    assert_eq!(tokens(&issuer, Duration::ZERO), ["Bearer token1"; 2]);
    assert_eq!(issuer.lines(), ["POST /token?realm=r"]);
    let request = issuer.last();
    assert_eq!(request.body, "grant_type=client_credentials&scope=a+b%26c");
    assert_eq!(
        request.header("authorization"),
        Some("Basic Ym9iOmh1bnRlcjI=")
    );
    assert_eq!(
        request.header("content-type"),
        Some("application/x-www-form-urlencoded")
    );
}

#[test]
fn a_token_is_renewed_after_four_fifths_of_its_life() {
    assert_eq!(
        tokens(&issuer(1), Duration::from_millis(800)),
        ["Bearer token1", "Bearer token2"]
    );
}

#[test]
fn a_token_is_renewed_five_minutes_before_its_end() {
    assert_eq!(
        tokens(&issuer(301), Duration::from_secs(1)),
        ["Bearer token1", "Bearer token2"]
    );
}

#[test]
fn a_jwts_own_end_comes_before_what_the_issuer_says() {
    let end = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
        + 3600;
    let claims = base64::encode(json!({"exp": end, "sub": "b?>>"}).to_string().as_bytes());
    let token = format!(
        "e30.{}.x",
        claims.replace('+', "-").replace('/', "_").replace('=', "")
    );
    let issuer = Server::always(Reply::new(
        200,
        json!({"access_token": token, "expires_in": 0}),
    ));
    tokens(&issuer, Duration::ZERO);
    assert_eq!(issuer.lines().len(), 1);
}

#[test]
fn an_issuers_outage_is_retried_and_its_refusal_is_not() {
    let token = Reply::new(200, r#"{"access_token":"t"}"#);
    let shaky = Server::new(in_turn([Reply::new(503, ""), token]));
    assert_eq!(tokens(&shaky, Duration::ZERO), ["Bearer t"; 2]);

    let strict = Server::always(Reply::new(401, r#"{"error":"invalid_client"}"#));
    let server = Server::always(Reply::no_subjects());
    let refused = block_on(client(&server, &strict).subjects());
    assert_fails(
        refused,
        Denied,
        &["cannot get a token", "invalid_client", "client.secret"],
    );
    assert_eq!((strict.lines().len(), server.lines().len()), (1, 0));
}
