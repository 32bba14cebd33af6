//! Logins with tokens and tickets, on a broker of their own.

mod issuer;
mod kerberos;
mod msk;
mod oauth;

use std::sync::LazyLock;

use kconv_test_servers::{Jvm, Kafka, KafkaOptions, Kdc, TLS_FILES};

use crate::binary::{Outcome, Sandbox};

const BROKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/TokenBroker.java");
const OAUTH_MODULE: &str = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule";
const KERBEROS_MODULE: &str = "com.sun.security.auth.module.Krb5LoginModule";

/// The made-up identity that the broker accepts. Its characters need escapes in a URL.
const AWS_KEYS: [(&str, &str); 3] = [
    ("AWS_ACCESS_KEY_ID", "ASIAMADEUPMADEUP0000"),
    ("AWS_SECRET_ACCESS_KEY", "hunter2/+secret"),
    ("AWS_SESSION_TOKEN", "hunter2/+session=="),
];

static KDC: LazyLock<Kdc> =
    LazyLock::new(|| Kdc::start(&["kafka/127.0.0.1", "ann", "bob", kerberos::LIKE_SHELL]));

static KAFKA: LazyLock<Kafka> = LazyLock::new(|| {
    let options = KafkaOptions {
        tls: true,
        sasl: true,
        ..KafkaOptions::default()
    };
    let (secure, keytab) = ("listener.name.secure", KDC.keytab());
    // Every connection must log in again and again, and so with each new token.
    let settings = format!(
        r#"sasl.enabled.mechanisms=OAUTHBEARER,GSSAPI
sasl.kerberos.service.name=kafka
{secure}.oauthbearer.connections.max.reauth.ms=5000
{secure}.oauthbearer.sasl.server.callback.handler.class=TokenBroker$Validator
{secure}.oauthbearer.sasl.jaas.config={OAUTH_MODULE} required unsecuredLoginStringClaim_sub="broker";
{secure}.gssapi.sasl.jaas.config={KERBEROS_MODULE} required useKeyTab=true storeKey=true keyTab={keytab:?} principal="kafka/127.0.0.1@TEST";
"#
    );
    Kafka::start_with(options, &settings, |folder| {
        let library = ["software.amazon.msk", "aws-msk-iam-auth", "2.4.0"];
        let mut java = Jvm::QuickStart.program(BROKER, folder, &[library]);
        let kerberos = format!("-Djava.security.krb5.conf={}", KDC.config().display());
        java.env("JAVA_TOOL_OPTIONS", kerberos);
        java.envs(AWS_KEYS).envs(msk::ISOLATED);
        java
    })
});

/// The settings that reach the broker, and then `login`.
fn client(login: &str) -> String {
    format!(
        "bootstrap.servers={} | security.protocol=SASL_SSL | ssl.truststore.type=PEM | \
         ssl.truststore.location={TLS_FILES}/ca.pem | default.api.timeout.ms=120000 | {login}",
        KAFKA.secure_address()
    )
}

/// Sends one line to a topic with a login.
fn produce(sandbox: &Sandbox, variables: &[(&str, String)], topic: &str, login: &str) -> Outcome {
    sandbox.write_settings("client.properties", &client(login));
    sandbox.write("line.txt", topic);
    let arguments =
        format!("produce -F client.properties -t {topic} --from string --to string line.txt");
    let outcome = sandbox.run_with(variables, &arguments);
    assert!(!outcome.stderr.contains("hunter2"), "{outcome:?}");
    outcome
}

/// Sends one line to a new topic with a login, and reads it back.
#[track_caller]
fn round_trip(sandbox: &Sandbox, variables: &[(&str, String)], topic: &str, login: &str) {
    produce(sandbox, variables, topic, login).ok();
    let consume = format!("consume -e -F client.properties -t {topic} --from string --to string");
    assert_eq!(sandbox.run_with(variables, &consume).ok(), [topic]);
}
