//! `AWS_MSK_IAM`. The broker takes only a token that AWS's own library has made too.

use kconv_test_servers::eventually;

use super::issuer::Issuer;
use super::{AWS_KEYS, OAUTH_MODULE, produce};
use crate::binary::Sandbox;

/// Keeps a process from the machine's own AWS credentials.
pub(super) const ISOLATED: [(&str, &str); 4] = [
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("AWS_CONFIG_FILE", "aws-config"),
    ("AWS_SHARED_CREDENTIALS_FILE", "aws-credentials"),
    ("AWS_REGION", "eu-west-1"),
];
const OTHER_KEYS: [(&str, &str); 3] = [
    ("AWS_ACCESS_KEY_ID", "ASIAOTHER"),
    ("AWS_SECRET_ACCESS_KEY", "hunter2"),
    ("AWS_SESSION_TOKEN", "hunter2"),
];

fn variables<'a>(more: &[(&'a str, &str)]) -> Vec<(&'a str, String)> {
    let all = ISOLATED.iter().chain(more);
    all.map(|&(name, value)| (name, value.to_owned())).collect()
}

fn login(options: &str) -> String {
    format!(
        "sasl.mechanism=AWS_MSK_IAM | \
         sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler | \
         sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required {options};"
    )
}

/// On a busy machine the library may make no token in the second of ours, so that is tried again.
#[track_caller]
fn logs_in(sandbox: &Sandbox, more: &[(&str, &str)], login: &str) {
    eventually(|| {
        let outcome = produce(sandbox, &variables(more), "by-iam", login);
        !outcome.stderr.contains("not_of_aws") && outcome.ok().is_empty()
    });
}

#[test]
#[ignore = "needs a broker"]
fn the_token_is_that_of_the_java_library() {
    let sandbox = Sandbox::new();
    logs_in(&sandbox, &AWS_KEYS, &login(""));
    let handler = "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler";
    let by_handler = format!(
        "sasl.mechanism=OAUTHBEARER | sasl.jaas.config={OAUTH_MODULE} required; | \
         sasl.login.callback.handler.class={handler} | sasl.client.callback.handler.class={handler}"
    );
    logs_in(&sandbox, &AWS_KEYS, &by_handler);

    let other_secret = [AWS_KEYS[0], OTHER_KEYS[1], AWS_KEYS[2]];
    produce(&sandbox, &variables(&other_secret), "any", &login("")).says(3, "not_of_aws");
}

#[test]
#[ignore = "needs a broker"]
fn a_profile_or_a_role_replaces_the_credentials_of_the_process() {
    let sandbox = Sandbox::new();
    let keys = AWS_KEYS.map(|(name, value)| format!("{}={value}\n", name.to_lowercase()));
    sandbox.write("aws-credentials", format!("[kafka]\n{}", keys.concat()));
    logs_in(&sandbox, &OTHER_KEYS, &login(r#"awsProfileName="kafka""#));
    let absent = login(r#"awsProfileName="absent""#) + " | default.api.timeout.ms=3000";
    produce(&sandbox, &variables(&AWS_KEYS), "any", &absent).says(3, "AWS credentials");

    let sts = Issuer::start(|_| {
        let [id, secret, token] = AWS_KEYS.map(|(_, value)| value);
        let answer = format!(
            "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>{id}</AccessKeyId>\
             <SecretAccessKey>{secret}</SecretAccessKey><SessionToken>{token}</SessionToken>\
             <Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult>\
             </AssumeRoleResponse>"
        );
        (200, answer)
    });
    let role = r#"awsRoleArn="arn:aws:iam::123456789012:role/kafka" awsStsRegion="us-west-2" awsRoleExternalId="shop""#;
    let more = [&OTHER_KEYS[..], &[("AWS_ENDPOINT_URL_STS", &sts.url)]].concat();
    logs_in(&sandbox, &more, &login(role));
    let request = &sts.requests()[0];
    for part in [
        "ASIAOTHER/",
        "/us-west-2/sts/",
        "ExternalId=shop",
        "=aws-msk-iam-auth",
    ] {
        assert!(request.contains(part), "{part}: {request}");
    }
}
