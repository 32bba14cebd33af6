//! Signature Version 4.

use std::fmt;
use std::time::Duration;

use converter_core::{Error, Result};
use http::{HeaderValue, Request};
use reqsign_aws_v4::{
    AssumeRoleCredentialProvider, Credential, DefaultCredentialProvider, PercentEncodingMode,
    RequestSigner, StaticCredentialProvider,
};
use reqsign_core::time::Timestamp;
use reqsign_core::{Context, ErrorKind};
use ring::digest::{SHA256, digest};

use crate::{PresignedUrl, Region, Role, context, presign};

/// How long the whole chain may take, a `credential_process` included.
const TIMEOUT: Duration = Duration::from_secs(60);
const BODY_HASH: &str = "x-amz-content-sha256";
const SOURCES: &str = "give AWS credentials in `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, in \
    a profile, by a web identity token, or by the role of the container or the instance; a source \
    that fails counts as absent";

/// Signs the requests to one service in one region.
///
/// It looks for credentials at the first request, keeps them, and renews them before they expire.
/// Clones share them.
#[derive(Clone)]
pub struct Signer {
    inner: reqsign_core::Signer<Credential>,
    service: String,
    region: Region,
    origin: Origin,
}

/// Where a signer's credentials come from, for its errors.
#[derive(Clone, Copy)]
enum Origin {
    Chain,
    Profile,
    Role,
}

impl Signer {
    /// A signer with the credentials of the process. `service` is a signing name, such as `glue`.
    pub fn new(service: &str, region: &Region) -> Self {
        Self::in_context(context::of_process(), service, region)
    }

    /// Takes the credentials of this profile in `~/.aws`, and from no other source. A profile may
    /// run a `credential_process`, so only the operator should choose it.
    #[must_use]
    pub fn with_profile(self, name: &str) -> Self {
        let chain = DefaultCredentialProvider::builder().with_profile(name);
        let chain = chain.no_env().no_web_identity().no_ecs().no_imds().build();
        Self {
            inner: self.inner.with_credential_provider(chain),
            origin: Origin::Profile,
            ..self
        }
    }

    /// Takes these credentials in place of the process's.
    #[must_use]
    pub fn with_keys(self, id: &str, secret: &str, session_token: Option<&str>) -> Self {
        let keys = StaticCredentialProvider::new(id, secret);
        let keys =
            (session_token.into_iter()).fold(keys, StaticCredentialProvider::with_session_token);
        Self {
            inner: self.inner.with_credential_provider(keys),
            ..self
        }
    }

    /// Signs as a role, which it assumes through STS with the credentials that it has.
    #[must_use]
    pub fn assuming(self, role: Role) -> Self {
        let region = role.sts_region.as_ref().unwrap_or(&self.region);
        let for_sts = (self.inner.clone()).with_request_signer(request_signer("sts", region));
        let provider = AssumeRoleCredentialProvider::new(role.arn, for_sts)
            .with_role_session_name(role.session_name)
            .with_region(region.to_string())
            .with_regional_sts_endpoint();
        let provider = (role.external_id.into_iter())
            .fold(provider, AssumeRoleCredentialProvider::with_external_id);
        Self {
            inner: self.inner.with_credential_provider(provider),
            origin: Origin::Role,
            ..self
        }
    }

    /// Adds the headers that sign a request, its headers so far and its body. It must be awaited
    /// on a tokio runtime with timers and I/O.
    ///
    /// # Errors
    ///
    /// A denied error if AWS refuses the credentials or the role, a configuration error if the
    /// role or the profile is invalid, and otherwise an unavailable one.
    pub async fn sign(&self, request: &mut Request<impl AsRef<[u8]>>) -> Result<()> {
        let (mut head, ()) = Request::new(()).into_parts();
        head.method = request.method().clone();
        head.uri = request.uri().clone();
        head.headers = request.headers().clone();
        // Without this header the body would go unsigned, which only S3 accepts.
        let hash = hex::encode(digest(&SHA256, request.body().as_ref()));
        let hash = HeaderValue::try_from(hash).map_err(|error| Error::data(error.to_string()))?;
        head.headers.insert(BODY_HASH, hash);
        self.in_time(self.inner.sign(&mut head, None)).await?;
        *request.headers_mut() = head.headers;
        Ok(())
    }

    /// Signs a `GET` of `https://HOST/?Action=ACTION` in its query, for `lifetime` or until the
    /// credentials expire. It runs and fails as [`sign`](Self::sign) does.
    pub async fn presign(
        &self,
        host: &str,
        action: &str,
        lifetime: Duration,
    ) -> Result<PresignedUrl> {
        let credential = self.in_time(self.inner.credential_for(None)).await?;
        let request = presign::Request {
            service: &self.service,
            region: &self.region,
            host,
            action,
            lifetime,
        };
        Ok(request.sign(&credential, Timestamp::now()))
    }

    async fn in_time<T>(&self, call: impl Future<Output = reqsign_core::Result<T>>) -> Result<T> {
        match tokio::time::timeout(TIMEOUT, call).await {
            Ok(outcome) => outcome.map_err(|error| self.explain(&error)),
            Err(_) => Err(Error::unavailable("AWS credentials did not come in time")),
        }
    }

    fn in_context(context: Context, service: &str, region: &Region) -> Self {
        let chain = DefaultCredentialProvider::new();
        Self {
            inner: reqsign_core::Signer::new(context, chain, request_signer(service, region)),
            service: service.to_owned(),
            region: region.clone(),
            origin: Origin::Chain,
        }
    }

    /// The library's own text may quote a reply or a command's output, so only its kind is used.
    fn explain(&self, error: &reqsign_core::Error) -> Error {
        let (problem, help) = match self.origin {
            Origin::Role => (
                "cannot assume the AWS role",
                format!("check the role's ARN and its trust policy, and {SOURCES}"),
            ),
            Origin::Profile => (
                "found no AWS credentials in the profile",
                "check its name, and `~/.aws/credentials` or `~/.aws/config`".to_owned(),
            ),
            Origin::Chain => ("found no AWS credentials", SOURCES.to_owned()),
        };
        let problem = format!("{problem} ({})", error.kind());
        let error = match error.kind() {
            ErrorKind::PermissionDenied => Error::denied(problem),
            ErrorKind::ConfigInvalid | ErrorKind::RequestInvalid => Error::config(problem),
            // The chain does not tell a source that is down from one that is absent.
            _ => Error::unavailable(problem),
        };
        error.with_help(help)
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signer")
            .field("region", &self.region)
            .finish_non_exhaustive()
    }
}

fn request_signer(service: &str, region: &Region) -> RequestSigner {
    // Every service but S3 escapes the path once more before it checks a signature.
    let mode = match service {
        "s3" => PercentEncodingMode::Single,
        _ => PercentEncodingMode::Double,
    };
    RequestSigner::new(service, &region.to_string()).with_percent_encoding_mode(mode)
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use reqsign_core::StaticEnv;
    use tempfile::NamedTempFile;

    use super::*;

    /// A signer that sees only these variables, and no home folder or instance metadata.
    fn signer(variables: &[(&str, &str)]) -> Signer {
        let all = variables
            .iter()
            .chain(&[("AWS_EC2_METADATA_DISABLED", "true")]);
        let environment = StaticEnv {
            home_dir: None,
            envs: all
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
        };
        let context = context::of_process().with_env(environment);
        Signer::in_context(context, "glue", &"eu-west-1".parse().unwrap())
    }

    async fn signed(signer: &Signer) -> Result<Request<&'static str>> {
        let mut request = Request::post("http://127.0.0.1/").body("{}").unwrap();
        signer.sign(&mut request).await.map(|()| request)
    }

    async fn signed_with_profile(profile: &str) -> Result<Request<&'static str>> {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("[default]\n{profile}\n")).unwrap();
        signed(&signer(&[(
            "AWS_CONFIG_FILE",
            file.path().to_str().unwrap(),
        )]))
        .await
    }

    fn authorization<'a>(request: &'a Request<&str>) -> &'a str {
        request.headers()["authorization"].to_str().unwrap()
    }

    #[tokio::test]
    async fn variables_sign_the_body_and_stay_hidden() {
        let signer = signer(&[
            ("AWS_ACCESS_KEY_ID", "made-up-id"),
            ("AWS_SECRET_ACCESS_KEY", "made-up-secret"),
            ("AWS_SESSION_TOKEN", "made-up-token"),
        ]);
        let request = signed(&signer).await.unwrap();
        assert!(authorization(&request).starts_with("AWS4-HMAC-SHA256 Credential=made-up-id/"));
        assert!(authorization(&request).contains("/eu-west-1/glue/aws4_request"));
        assert_eq!(request.headers()["x-amz-security-token"], "made-up-token");
        assert_eq!(
            request.headers()[BODY_HASH],
            "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"
        );
        assert!(!format!("{signer:?} {request:?}").contains("made-up"));
    }

    #[tokio::test]
    async fn a_profile_has_keys() {
        let profile = "aws_access_key_id=of-profile\naws_secret_access_key=made-up";
        let request = signed_with_profile(profile).await.unwrap();
        assert!(authorization(&request).contains("Credential=of-profile/"));
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn a_command_prints_keys_and_no_error_repeats_its_output() {
        let output = NamedTempFile::new().unwrap();
        let profile = format!("credential_process=cat {}", output.path().display());
        let keys = r#"{"Version":1,"AccessKeyId":"of-command","SecretAccessKey":"made-up"}"#;
        std::fs::write(&output, keys).unwrap();
        let request = signed_with_profile(&profile).await.unwrap();
        assert!(authorization(&request).contains("Credential=of-command/"));

        std::fs::write(&output, r#"{"Version":"made-up"}"#).unwrap();
        let error = signed_with_profile(&profile).await.unwrap_err();
        assert_eq!(error.kind(), converter_core::ErrorKind::Unavailable);
        assert!(error.to_string().contains("found no AWS credentials"));
        assert!(!format!("{error} {error:?}").contains("made-up"));
    }
}
