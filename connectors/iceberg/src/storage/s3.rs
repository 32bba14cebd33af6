//! Files in S3.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use converter_aws::Signer;
use kconv::{Error, Result, async_trait};
use kconv_connector::{AwsUse, ConnectorContext};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::path::Path;
use object_store::{
    ClientOptions, Error as StoreError, ObjectStore, ObjectStoreExt, PutMode, PutOptions,
    RetryConfig,
};
use url::Url;

use super::Existing;
use crate::errors::OrFail;
use crate::settings::Properties;

#[derive(Clone)]
pub(super) struct S3 {
    cx: ConnectorContext,
    properties: Properties,
    shared: Arc<Shared>,
}

/// What is costly to make, and is not needed for local files.
#[derive(Default)]
struct Shared {
    client: OnceLock<Result<reqwest::Client>>,
    /// It keeps the credentials of the process until they expire.
    signer: OnceLock<Result<Signer>>,
}

pub(super) struct Object<'a> {
    bucket: &'a str,
    key: Path,
}

/// Sends `object_store`'s requests with our client. Where no key is given it
/// signs them too, since that crate knows only a part of AWS's usual chain of
/// credentials.
#[derive(Clone, Debug)]
struct Transport {
    client: reqwest::Client,
    signer: Option<Signer>,
}

/// A request's body, in the form that the signer can hash.
#[derive(Clone, Default)]
struct Body(Bytes);

impl<'a> Object<'a> {
    /// From `BUCKET/KEY`.
    pub(super) fn new(location: &'a str) -> Result<Self> {
        let (bucket, key) = location.split_once('/').unwrap_or((location, ""));
        // The bucket becomes a part of a host name.
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '.' | '-' | '_');
        if bucket.is_empty() || !bucket.chars().all(is_allowed) {
            return Err(Error::config("expected a bucket's name after `s3://`"));
        }
        let key = Path::parse(key).or_fail("use the location")?;
        Ok(Self { bucket, key })
    }
}

impl S3 {
    pub(super) fn new(properties: Properties, cx: &ConnectorContext) -> Self {
        Self {
            cx: cx.clone(),
            properties,
            shared: Arc::default(),
        }
    }

    pub(super) fn with(&self, properties: &Properties) -> Self {
        let properties = properties.over(&self.properties);
        let has_same_region =
            properties.get("client.region") == self.properties.get("client.region");
        match has_same_region || properties.get("s3.access-key-id").is_some() {
            true => Self {
                cx: self.cx.clone(),
                properties,
                shared: Arc::clone(&self.shared),
            },
            // A signer serves one region.
            false => Self::new(properties, &self.cx),
        }
    }

    pub(super) async fn read(&self, object: Object<'_>) -> Result<Option<Bytes>> {
        match self.bucket(object.bucket)?.get(&object.key).await {
            Ok(found) => found.bytes().await.map(Some).map_err(|it| explain(&it)),
            Err(StoreError::NotFound { .. }) => Ok(None),
            Err(error) => Err(explain(&error)),
        }
    }

    pub(super) async fn exists(&self, object: Object<'_>) -> Result<bool> {
        match self.bucket(object.bucket)?.head(&object.key).await {
            Ok(_) => Ok(true),
            Err(StoreError::NotFound { .. }) => Ok(false),
            Err(error) => Err(explain(&error)),
        }
    }

    pub(super) async fn list(&self, folder: Object<'_>) -> Result<Vec<String>> {
        let bucket = self.bucket(folder.bucket)?;
        let listed = bucket.list_with_delimiter(Some(&folder.key)).await;
        let objects = listed.map_err(|it| explain(&it))?.objects;
        let names = objects.iter().filter_map(|it| it.location.filename());
        Ok(names.map(str::to_owned).collect())
    }

    pub(super) async fn put(
        &self,
        object: Object<'_>,
        bytes: Bytes,
        existing: Existing,
    ) -> Result<bool> {
        let mut options = PutOptions::from(match existing {
            Existing::Keep => PutMode::Create,
            Existing::Replace => PutMode::Overwrite,
        });
        options.extensions.insert(Body(bytes.clone()));
        let bucket = self.bucket(object.bucket)?;
        match bucket.put_opts(&object.key, bytes.into(), options).await {
            Ok(_) => Ok(true),
            Err(StoreError::AlreadyExists { .. }) if existing == Existing::Keep => Ok(false),
            Err(error) => Err(explain(&error)),
        }
    }

    fn bucket(&self, name: &str) -> Result<AmazonS3> {
        let (properties, shared) = (&self.properties, &*self.shared);
        let region = properties.region("s3.region")?;
        let is_in_host = !properties.is("s3.path-style-access", "true") && !name.contains('.');
        // The task waits out an outage itself.
        let retry = RetryConfig {
            max_retries: 0,
            ..RetryConfig::default()
        };
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(name)
            .with_region(&region)
            .with_virtual_hosted_style_request(is_in_host)
            .with_retry(retry);
        builder = match properties.get("s3.endpoint") {
            Some(endpoint) if is_in_host => builder.with_endpoint(with_subdomain(endpoint, name)?),
            Some(endpoint) => builder.with_endpoint(endpoint),
            // The region becomes a part of a host name.
            None => region.parse::<converter_aws::Region>().map(|_| builder)?,
        };
        let mut transport = Transport {
            client: shared.client.get_or_init(crate::http::client).clone()?,
            signer: None,
        };
        let key = ["s3.access-key-id", "s3.secret-access-key"].map(|it| properties.get(it));
        builder = match key {
            [Some(id), Some(secret)] => {
                let builder = builder
                    .with_access_key_id(id)
                    .with_secret_access_key(secret);
                let token = properties.get("s3.session-token");
                token.into_iter().fold(builder, AmazonS3Builder::with_token)
            }
            [None, None] => {
                if let Some(endpoint) = properties.get("s3.endpoint") {
                    self.cx.check_aws_use(AwsUse::Endpoint(endpoint))?;
                }
                let signer = shared
                    .signer
                    .get_or_init(|| properties.signer("s3", &region, &self.cx));
                transport.signer = Some(signer.clone()?);
                builder.with_skip_signature(true)
            }
            _ => {
                let problem = "set both `s3.access-key-id` and `s3.secret-access-key`, or neither";
                return Err(Error::config(problem));
            }
        };
        let bucket = builder.with_http_connector(transport).build();
        bucket.or_fail("set up S3")
    }
}

impl HttpConnector for Transport {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let Some(signer) = &self.signer else {
            return self.client.call(request).await;
        };
        let (mut head, body) = request.into_parts();
        let Body(bytes) = head.extensions.remove().unwrap_or_default();
        let mut signed = http::Request::from_parts(head, bytes);
        let outcome = signer.sign(&mut signed).await;
        outcome.map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        self.client.call(signed.map(|_| body)).await
    }
}

fn with_subdomain(endpoint: &str, bucket: &str) -> Result<String> {
    let changed = Url::parse(endpoint).ok().and_then(|mut url| {
        let host = format!("{bucket}.{}", url.domain()?);
        url.set_host(Some(&host)).ok()?;
        Some(url.as_str().trim_end_matches('/').to_owned())
    });
    changed.ok_or_else(|| {
        Error::config("the bucket cannot be put into the host name of `s3.endpoint`")
            .with_help("set `iceberg.catalog.s3.path-style-access=true`")
    })
}

/// S3's answer may quote the request with its session token, so only its code is kept.
fn explain(error: &StoreError) -> Error {
    let text = kconv::text::hide_url_passwords(&error.to_string());
    let code = (text.split_once("<Code>")).and_then(|(_, rest)| rest.split('<').next());
    let before_answer = text.split('<').next().unwrap_or_default().trim_end();
    let problem = format!("{before_answer} {}", code.unwrap_or_default());
    match error {
        StoreError::PermissionDenied { .. } | StoreError::Unauthenticated { .. } => {
            Error::denied(problem)
        }
        StoreError::NotFound { .. } => Error::config(problem),
        _ => Error::unavailable(problem),
    }
}
