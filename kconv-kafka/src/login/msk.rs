//! Amazon MSK's IAM access control.
//!
//! librdkafka lacks the mechanism `AWS_MSK_IAM`. MSK's listener for it also takes `OAUTHBEARER`,
//! with a presigned URL as the token, so both of Java's ways are served by that.

use std::fmt;
use std::time::Duration;

use converter_aws::{Region, Role, Signer};
use kconv::registry::internal::Jaas;
use kconv::text::base64;
use kconv::{Error, Params, Result};

use super::{Grant, Source};

pub(crate) const PROFILE: &str = "awsProfileName";
pub(crate) const ROLE: &str = "awsRoleArn";

const LIFETIME: Duration = Duration::from_secs(900);
const USER_AGENT: &str = concat!("kconv%2F", env!("CARGO_PKG_VERSION"));

pub(crate) struct MskIam {
    signer: Signer,
    region: Region,
}

impl MskIam {
    pub(crate) fn new(params: &Params, jaas: &Jaas) -> Result<Self> {
        if jaas.option("awsShouldUseFips") == Some("true") {
            let error = jaas.invalid("`awsShouldUseFips` is not implemented");
            return Err(error.with_help("name STS's FIPS endpoint in `AWS_ENDPOINT_URL_STS`"));
        }
        let region = region(params)?;
        let signer = Signer::new("kafka-cluster", &region);
        // As in Java, a profile comes before a role. Unlike there, no other credentials stand in
        // for either if it fails, since they would log in as someone else.
        let signer = match (jaas.option(PROFILE), jaas.option(ROLE)) {
            (Some(profile), _) => signer.with_profile(profile),
            (None, Some(arn)) => with_own_keys(signer, jaas).assuming(role(arn, jaas)?),
            (None, None) => signer,
        };
        Ok(Self { signer, region })
    }
}

impl Source for MskIam {
    fn obtain(&self) -> Result<Grant> {
        let host = format!("kafka.{}.amazonaws.com", self.region);
        let signing = self
            .signer
            .presign(&host, "kafka-cluster:Connect", LIFETIME);
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let url = runtime.enable_all().build()?.block_on(signing)?;
        let text = format!("{}&User-Agent={USER_AGENT}", url.secret());
        let text = base64::encode_url_safe(text.as_bytes());
        let life = url.lifetime();
        Grant::of_token(text.trim_end_matches('='), Vec::new(), life, life / 5 * 4)
    }
}

impl fmt::Display for MskIam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the AWS credentials for {}", self.region)
    }
}

fn with_own_keys(signer: Signer, jaas: &Jaas) -> Signer {
    match ["awsRoleAccessKeyId", "awsRoleSecretAccessKey"].map(|name| jaas.option(name)) {
        [Some(id), Some(secret)] => {
            signer.with_keys(id, secret, jaas.option("awsRoleSessionToken"))
        }
        _ => signer,
    }
}

fn role(arn: &str, jaas: &Jaas) -> Result<Role> {
    // Java's default, which a trust policy may ask for.
    let session = jaas
        .option("awsRoleSessionName")
        .unwrap_or("aws-msk-iam-auth");
    let mut role = Role::new(arn, session);
    if let Some(id) = jaas.option("awsRoleExternalId") {
        role = role.with_external_id(id);
    }
    if let Some(name) = jaas.option("awsStsRegion").filter(|it| *it != "aws-global") {
        let invalid = |error: Error| jaas.invalid(format!("`awsStsRegion`: {}", error.message()));
        role = role.with_sts_region(name.parse().map_err(invalid)?);
    }
    Ok(role)
}

fn region(params: &Params) -> Result<Region> {
    let brokers = (params.get("bootstrap.servers")).or(params.get("metadata.broker.list"));
    if let Some(region) = brokers.and_then(region_in_names) {
        return Ok(region);
    }
    Region::from_environment()?.ok_or_else(|| {
        let problem = "no broker's name tells the AWS region of the cluster";
        (params.invalid("bootstrap.servers", problem)).with_help("set the variable `AWS_REGION`")
    })
}

/// The label before AWS's domain, as in `b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com:9098`.
fn region_in_names(brokers: &str) -> Option<Region> {
    brokers.split([',', ' ']).find_map(|broker| {
        let domains = [".amazonaws.com", ".api.aws", ".on.aws"];
        let (start, _) = domains
            .iter()
            .find_map(|domain| broker.rsplit_once(domain))?;
        start.rsplit('.').next()?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_brokers_names_choose_the_region_of_the_token() -> Result<()> {
        for name in ["bootstrap.servers", "metadata.broker.list"] {
            let broker = "b-1.shop.x.c2.kafka.ap-southeast-4.amazonaws.com:9098";
            let params = Params::new().with(name, broker);
            let mut login = MskIam::new(&params, &Jaas::read(&params)?)?;
            // With keys of its own, it asks nobody.
            login.signer = login.signer.with_keys("AKIAMADEUPMADEUP0000", "x", None);
            let token = login.obtain()?.token.map(|it| it.text.into_bytes());
            let mut token = token.unwrap_or_default();
            token.resize(token.len().next_multiple_of(4), b'=');
            let url = base64::decode_url_safe(&token).unwrap_or_default();
            let url = String::from_utf8_lossy(&url);
            let (host, scope) = ("kafka.ap-southeast-4.amazonaws.com", "%2Fap-southeast-4%2F");
            assert!(url.contains(host) && url.contains(scope), "{url}");
        }
        Ok(())
    }

    #[test]
    fn the_region_is_the_label_before_the_domain() {
        for (brokers, region) in [
            (
                "b-1.us-east-1.x.c2.kafka.eu-west-1.amazonaws.com:9098",
                Some("eu-west-1"),
            ),
            (
                "own:1, boot-x.c1.kafka-serverless.us-gov-west-1.amazonaws.com:9098",
                Some("us-gov-west-1"),
            ),
            (
                "b-1.shop.x.c2.kafka.cn-north-1.amazonaws.com.cn:9098",
                Some("cn-north-1"),
            ),
            ("my-kafka-1.example.com:9098", None),
        ] {
            let found = region_in_names(brokers).map(|it| it.to_string());
            assert_eq!(found.as_deref(), region, "{brokers}");
        }
    }
}
