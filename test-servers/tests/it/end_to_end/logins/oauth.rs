//! `OAUTHBEARER`.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use kconv_test_servers::{eventually, free_port};
use serde_json::json;

use super::issuer::Issuer;
use super::{KAFKA, OAUTH_MODULE, client, produce, round_trip};
use crate::binary::Sandbox;
use crate::end_to_end::{counted, create, get, member, standalone};

const SECRET: &str = r#"clientId="ann" clientSecret="hunter2""#;
/// Short enough to wait for, and long enough to be used on a busy machine.
const SHORT_LIFE: i64 = 10;

fn jwt(subject: &str, seconds: i64) -> String {
    let claims = json!({"sub": subject, "exp": Timestamp::now().as_second() + seconds});
    let parts = [json!({"alg": "none"}), claims].map(|it| URL_SAFE_NO_PAD.encode(it.to_string()));
    parts.join(".") + "."
}

fn answer(request: &str, subject: &str, seconds: i64) -> (u16, String) {
    match request.contains("Basic YW5uOmh1bnRlcjI=") {
        true => (
            200,
            json!({"access_token": jwt(subject, seconds)}).to_string(),
        ),
        false => (401, json!({"error": "invalid_client"}).to_string()),
    }
}

fn login(url: &str, options: &str) -> String {
    format!(
        "sasl.mechanism=OAUTHBEARER | sasl.oauthbearer.token.endpoint.url={url} | \
         sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler | \
         sasl.jaas.config={OAUTH_MODULE} required {options};"
    )
}

/// Waits until a token that is made at this moment has expired.
fn outlive_a_token() {
    let end = Timestamp::now().as_second() + SHORT_LIFE;
    eventually(|| Timestamp::now().as_second() > end);
}

#[test]
#[ignore = "needs a broker"]
fn a_command_asks_for_one_token_and_sends_the_extensions() {
    let (sandbox, issuer) = (
        Sandbox::new(),
        Issuer::start(|it| answer(it, "pooled", 3600)),
    );
    let pooled = format!(r#"{SECRET} extension_logicalCluster="lkc-1""#);
    round_trip(&sandbox, &[], "by-oauth", &login(&issuer.url, &pooled));
    assert_eq!(issuer.requests().len(), 2);

    produce(&sandbox, &[], "any", &login(&issuer.url, SECRET)).says(3, "logicalCluster");
}

#[test]
#[ignore = "needs a broker"]
fn an_issuer_that_gives_no_token_is_named() {
    let (sandbox, issuer) = (Sandbox::new(), Issuer::start(|it| answer(it, "ann", 3600)));
    let wrong = login(&issuer.url, r#"clientId="ann" clientSecret="hunter2!""#);
    produce(&sandbox, &[], "any", &wrong).says(3, "401 Unauthorized (`invalid_client`)");
    assert_eq!(issuer.requests().len(), 1);

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for port in [free_port(), silent.local_addr().unwrap().port()] {
        let url = format!("http://127.0.0.1:{port}");
        let hurried = login(&url, SECRET) + " | default.api.timeout.ms=2000";
        let outcome = produce(&sandbox, &[], "any", &hurried);
        outcome.says(3, "cannot log in to Kafka");
        outcome.says(3, &format!("from {url}"));
    }
    produce(&sandbox, &[], "any", &login("file:missing", "")).says(2, "`missing`");
}

#[test]
#[ignore = "needs a broker"]
fn a_distributed_worker_outlasts_its_tokens_and_the_issuers_outage() {
    let (sandbox, is_down) = (Sandbox::new(), Arc::new(AtomicBool::new(false)));
    let switch = Arc::clone(&is_down);
    let issuer = Issuer::start(move |request| match switch.load(Ordering::Relaxed) {
        true => (503, String::new()),
        false => answer(request, "ann", SHORT_LIFE),
    });
    let more = client(&login(&issuer.url, SECRET))
        + " | sasl.login.retry.backoff.max.ms=500 | exactly.once.source.support=enabled";
    let file = member(&sandbox, &KAFKA, "worker", "by-tokens", &more);
    let worker = sandbox.start(&file, &[]);
    let [input, output] = ["in.txt", "out.txt"].map(|it| sandbox.path(it).display().to_string());
    create(
        worker.http,
        "in",
        "FileStreamSource",
        &format!("file={input} | topic=renewed"),
    );
    create(
        worker.http,
        "out",
        "FileStreamSink",
        &format!("file={output} | topics=renewed"),
    );
    let pass = |line: usize| {
        sandbox.append("in.txt", counted(line..=line));
        eventually(|| sandbox.lines("out.txt").last() == Some(&line.to_string()));
    };
    pass(1);
    outlive_a_token();
    pass(2);
    worker.wait_for_offset("out", "kafka_offset", 4);

    is_down.store(true, Ordering::Relaxed);
    outlive_a_token();
    eventually(|| worker.log().contains("503 Service Unavailable"));
    is_down.store(false, Ordering::Relaxed);
    pass(3);
    for name in ["in", "out"] {
        let status = format!("/connectors/{name}/status");
        eventually(|| get(worker.http, &status)["tasks"][0]["state"] == "RUNNING");
    }
    assert!(!worker.stop("TERM").stderr.contains("hunter2"));
}

#[test]
#[ignore = "needs a broker"]
fn a_tokens_file_is_read_again_and_the_registry_inherits_it() {
    let sandbox = Sandbox::new();
    let registry = Issuer::start(|request| match request.starts_with("POST") {
        true => (200, json!({"id": 1}).to_string()),
        false if request.starts_with("GET /subjects ") => (200, "[]".to_owned()),
        false => (404, String::new()),
    });
    let more = format!(
        "{} | value.converter=io.confluent.connect.avro.AvroConverter | \
         value.converter.schema.registry.url={} | sasl.oauthbearer.client.secret=hunter2 | \
         value.converter.bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT",
        client(&login("file:token", "")),
        registry.url
    );
    let file = standalone(&sandbox, &KAFKA, "worker", &more);
    let source = sandbox.connector_file("in", "FileStreamSource", "file=in.txt | topic=by-file");
    sandbox.write("token", jwt("ann", SHORT_LIFE));
    let worker = sandbox.start(&file, &[&source]);
    eventually(|| worker.log().contains("has expired"));

    let token = jwt("ann", 3600);
    sandbox.write("next", format!("{token}\n"));
    std::fs::rename(sandbox.path("next"), sandbox.path("token")).unwrap();
    sandbox.write("in.txt", "1\n");
    worker.wait_for_offset("in", "position", 2);
    assert!(registry.requests()[0].contains(&format!("Bearer {token}\r\n")));
    worker.stop("TERM");
    let check = sandbox.run(&format!("check {} --connect", file.name), &[]);
    check.says(0, "reaches Kafka");
    assert!(!check.stdout.contains("hunter2"), "{check:?}");
}
