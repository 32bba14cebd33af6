//! What the logins of a posted connector may use. Validating a `Probe` connects nowhere.

use serde_json::Value;

use crate::http::{probing, serve};
use crate::params;
use crate::support::{Cluster, Events};

const REFUSAL: &str = "a connector that came over REST";

/// Each case is a connector's settings, and a part of its refusal if it is refused.
fn check(worker: &str, cases: &[(&str, Option<&str>)]) {
    let (cluster, events) = (Cluster::new(&["t"]), Events::default());
    let own = cluster.client();
    let fill = |text: &str| {
        let text = text.replace("FOLDER", &cluster.path("").display().to_string());
        text.replace("OWN", own.get("bootstrap.servers").unwrap())
    };
    let (running, api) = serve(&cluster, &probing(&events), &fill(worker));
    for (settings, expected) in cases {
        let config = params(&fill(settings)).with("connector.class", "Probe");
        let validate = "PUT /connector-plugins/Probe/config/validate";
        let answer = api
            .call(validate, &Value::from_iter(config.iter()).to_string(), 200)
            .text;
        let refusal = answer.split_once(REFUSAL).map(|(_, rest)| rest);
        match (refusal, expected) {
            (Some(refusal), Some(part)) => assert!(refusal.contains(part), "{settings}: {refusal}"),
            _ => assert_eq!(refusal, *expected, "{settings}"),
        }
    }
    running.stop();
}

#[test]
fn issuers_and_files_must_be_allowed() {
    let (urls, paths) = (Some("oauth.allowed.urls"), Some("allowed.paths"));
    check(
        "oauth.allowed.urls=http://127.0.0.1:1/a | file.connectors.allowed.paths=FOLDER | \
         sasl.oauthbearer.token.endpoint.url=http://127.0.0.1:1/own | \
         producer.sasl.oauthbearer.token.endpoint.url=file:/token",
        &[
            (
                "admin.override.sasl.oauthbearer.token.endpoint.url=http://127.0.0.1:1/a",
                None,
            ),
            (
                "admin.override.sasl.oauthbearer.token.endpoint.url=http://127.0.0.1:1/own",
                None,
            ),
            (
                "admin.override.sasl.oauthbearer.token.endpoint.url=http://127.0.0.1:1/ab",
                urls,
            ),
            (
                "x.sasl.jaas.config=M required oauth.token.endpoint.uri='http://127.0.0.1:2';",
                urls,
            ),
            (
                "source.cluster.sasl.oauthbearer.token.endpoint.url=file://FOLDER/token",
                None,
            ),
            (
                "source.cluster.sasl.oauthbearer.token.endpoint.url=file:/token",
                paths,
            ),
            (
                "value.converter.sasl.oauthbearer.token.endpoint.url= FILE:///token",
                paths,
            ),
            ("x.sasl.oauthbearer.assertion.file=/token", paths),
            (
                "x.sasl.jaas.config=M required oauth.access.token.location='/token';",
                paths,
            ),
            (
                "x.sasl.jaas.config=M required ssl.keystore.location='/key.p12';",
                paths,
            ),
        ],
    );
}

#[test]
fn the_workers_identity_goes_only_to_allowed_brokers() {
    let brokers = Some("login.allowed.brokers");
    check(
        "login.allowed.brokers=127.0.0.1:1 | aws.allowed.roles=arn:a | \
         producer.sasl.mechanism=PLAIN | producer.sasl.password=hunter2 | \
         sasl.jaas.config=a.Krb5LoginModule required keyTab='/own' principal=own;",
        &[
            (
                "x.sasl.mechanism=AWS_MSK_IAM | x.bootstrap.servers=OWN,127.0.0.1:1",
                None,
            ),
            (
                "x.sasl.mechanism=aws_msk_iam | x.bootstrap.servers=OWN,127.0.0.1:2",
                brokers,
            ),
            (
                "x.sasl.mechanisms=GSSAPI | y.metadata.broker.list=127.0.0.1:2",
                brokers,
            ),
            (
                "x.sasl.jaas.config=a.Krb5LoginModule required; | x.bootstrap.servers=127.0.0.1:2",
                brokers,
            ),
            (
                "x.sasl.login.callback.handler.class=a.IAMOAuthBearerLoginCallbackHandler | \
                 x.bootstrap.servers=127.0.0.1:2",
                brokers,
            ),
            (
                "x.sasl.mechanism=PLAIN | x.bootstrap.servers=127.0.0.1:2",
                None,
            ),
            ("producer.override.bootstrap.servers=127.0.0.1:1", None),
            (
                "producer.override.bootstrap.servers=127.0.0.1:2",
                Some("producer.sasl.password"),
            ),
            (
                "producer.override.bootstrap.servers=127.0.0.1:2 | producer.override.sasl.password=x",
                None,
            ),
            ("x.sasl.jaas.config=M required awsRoleArn='arn:a';", None),
            (
                "x.sasl.jaas.config=M required awsRoleArn='arn:b';",
                Some("aws.allowed.roles"),
            ),
            (
                "x.sasl.jaas.config=M required awsProfileName=admin;",
                Some("profile"),
            ),
            (
                "x.sasl.jaas.config=M required keyTab='/own' principal=own;",
                None,
            ),
            (
                "x.sasl.jaas.config=M required keyTab='/own' principal=admin;",
                Some("keytab"),
            ),
            ("x.sasl.kerberos.keytab=/other", Some("keytab")),
        ],
    );
}

#[test]
fn the_credentials_of_the_workers_registry_go_to_no_other_issuer_or_proxy() {
    check(
        "schema.registry.url=http://127.0.0.1:1 | bearer.auth.client.secret=hunter2",
        &[
            (
                "bearer.auth.issuer.endpoint.url=http://127.0.0.1:2",
                Some("oauth.allowed.urls"),
            ),
            (
                "value.converter.schema.registry.proxy.host=127.0.0.1",
                Some("proxy"),
            ),
            (
                "value.converter.bearer.auth.issuer.endpoint.url=http://127.0.0.1:2 | \
                 value.converter.schema.registry.url=http://127.0.0.1:2",
                None,
            ),
        ],
    );
}
