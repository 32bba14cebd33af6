//! The client of Confluent's REST API, and of the registries that imitate it. The folders have the
//! clients of Apicurio's and Glue's own APIs.

/// The name of a setting that Java takes with and without `schema.registry.`. The longer wins.
macro_rules! in_both_spellings {
    ($kind:ident, $name:literal, $($rest:expr),+ $(,)?) => {
        converter_core::Setting::$kind(concat!("schema.registry.", $name), $($rest),+)
            .also_named(&[$name])
    };
}

mod admin;
pub(crate) mod apicurio;
pub(crate) mod auth;
mod callback;
pub(crate) mod client;
mod endpoint;
mod failure;
#[cfg(feature = "glue")]
pub(crate) mod glue;
pub(crate) mod issuer;
pub(crate) mod jaas;
pub(crate) mod oauth;
pub(crate) mod request_counts;
mod retrying;
mod runtime;
pub(crate) mod sasl;
mod server;
#[cfg(feature = "schema_registry_converter-6")]
pub(crate) mod sr_settings;
mod tls;
pub(crate) mod transport;

use std::sync::Arc;

use converter_core::{Error, Result, Setting, Settings, async_trait};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::json::SchemaJson;
use crate::{
    AssociationRequest, Compatibility, CompatibilityLevel, DeleteRequest, IdRequest, Registered,
    Registry, SchemaRequest, Version, VersionRequest, WireId,
};
pub(crate) use callback::TokenCallback;
use client::{Answer, Call, Client};
use endpoint::{escape, segment};

pub(crate) const SETTINGS: &[&[Setting]] = &[
    auth::SETTINGS,
    oauth::SETTINGS,
    sasl::SETTINGS,
    client::SETTINGS,
    transport::SETTINGS,
    tls::SETTINGS,
    converter_tls::Stores::REGISTRY_SETTINGS,
];

/// What a program can give the client, and no setting can hold.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    pub(crate) token: Option<TokenCallback>,
    pub(crate) tls: Option<Arc<rustls::ClientConfig>>,
}

// The TLS configuration may hold a key, so it is not shown.
impl std::fmt::Debug for Extras {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Extras").finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) struct HttpRegistry(Arc<Client>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SchemaBody {
    #[serde(flatten)]
    schema: SchemaJson,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    propagate_schema_tags: bool,
}

#[derive(Deserialize)]
struct Association {
    subject: String,
}

#[derive(Deserialize)]
struct CompatibilityAnswer {
    #[serde(alias = "isCompatible")]
    is_compatible: bool,
    messages: Option<Vec<String>>,
}

#[async_trait]
impl Registry for HttpRegistry {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        let (subject, normalize) = (segment(request.subject)?, request.normalize);
        let route = format!("/subjects/{subject}/versions?normalize={normalize}");
        let answer = self
            .ask::<SchemaJson>(post(route, request, request.propagate_tags)?)
            .await?;
        answer
            .required()?
            .completed_by(request.schema)
            .into_registered()
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        let SchemaRequest {
            normalize,
            include_deleted,
            ..
        } = request;
        let subject = segment(request.subject)?;
        let route = format!("/subjects/{subject}?normalize={normalize}&deleted={include_deleted}");
        let found = self
            .ask::<SchemaJson>(post(route, request, false)?)
            .await?
            .optional()?;
        found
            .map(|found| found.completed_by(request.schema).into_registered())
            .transpose()
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        let found: Option<SchemaJson> = match request.id {
            // No server has a negative or a custom id, and some refuse the request itself.
            WireId::Id(..0) | WireId::Custom(_) => None,
            WireId::Id(id) => {
                // Each context counts ids from 1, and the subject tells which one is meant.
                let subject = escape(request.subject.unwrap_or_default());
                let route = format!("/schemas/ids/{id}?fetchMaxId=false&subject={subject}");
                let found = self.ask::<SchemaJson>(Call::get(route)).await?.optional()?;
                found.map(|found| found.with_id(id))
            }
            WireId::Guid(guid) => {
                match self
                    .ask(Call::get(format!("/schemas/guids/{guid}")))
                    .await?
                {
                    Answer::NoRoute(_) if self.lacks_guids().await? => None,
                    answer => answer.optional()?,
                }
            }
        };
        found.map(SchemaJson::into_registered).transpose()
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>> {
        let choice = match request.version {
            Version::Latest => "versions/latest".to_owned(),
            // A reference may be to a version that was deleted softly.
            Version::Number(number) => format!("versions/{number}?deleted=true"),
            Version::LatestWith(properties) => {
                let pairs = properties
                    .iter()
                    .map(|(name, value)| format!("key={}&value={}&", escape(name), escape(value)));
                format!("metadata?{}deleted=true", pairs.collect::<String>())
            }
        };
        let route = format!("/subjects/{}/{choice}", segment(request.subject)?);
        self.ask(Call::get(route))
            .await?
            .optional()?
            .map(SchemaJson::into_registered)
            .transpose()
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        self.ask(Call::subjects()).await?.required()
    }

    async fn versions(&self, subject: &str) -> Result<Vec<i32>> {
        let route = format!("/subjects/{}/versions", segment(subject)?);
        let found = self.ask(Call::get(route)).await?.optional()?;
        let mut versions: Vec<i32> = found.unwrap_or_default();
        versions.sort_unstable();
        Ok(versions)
    }

    async fn delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        self.delete_versions(request).await
    }

    async fn compatibility_level(&self, subject: Option<&str>) -> Result<CompatibilityLevel> {
        self.level(subject).await
    }

    async fn set_compatibility_level(
        &self,
        subject: Option<&str>,
        level: CompatibilityLevel,
    ) -> Result<()> {
        self.set_level(subject, level).await
    }

    async fn associated_subjects(&self, request: &AssociationRequest<'_>) -> Result<Vec<String>> {
        // What no URL can name, no registry has an association for.
        let Ok(topic) = segment(request.topic) else {
            return Ok(Vec::new());
        };
        let (cluster, side) = (segment(request.cluster.unwrap_or("-"))?, request.side);
        let route = format!(
            "/associations/resources/{cluster}/{topic}?resourceType=topic&associationType={side}"
        );
        // Only newer registries serve this. A 401 or a 403 may hide an association, and so fails.
        let found: Option<Vec<Association>> = match self.ask(Call::get(route)).await? {
            Answer::NoRoute(_) | Answer::Unsupported(_) if request.has_fallback => None,
            answer => answer.optional()?,
        };
        Ok(found
            .into_iter()
            .flatten()
            .map(|association| association.subject)
            .collect())
    }

    async fn compatibility(&self, request: &SchemaRequest<'_>) -> Result<Compatibility> {
        let (subject, normalize) = (segment(request.subject)?, request.normalize);
        // The first route is the very check of registering; older registries have only the second.
        for versions in ["versions", "versions/latest"] {
            let route = format!(
                "/compatibility/subjects/{subject}/{versions}?normalize={normalize}&verbose=true"
            );
            match self.ask(post(route, request, false)?).await? {
                Answer::Found(CompatibilityAnswer {
                    is_compatible: false,
                    messages,
                }) => {
                    return Ok(Compatibility::Incompatible(messages.unwrap_or_default()));
                }
                // A subject without versions takes any schema.
                Answer::Found(_) | Answer::Missing(_) => return Ok(Compatibility::Compatible),
                Answer::NoRoute(_) | Answer::Unsupported(_) => {}
            }
        }
        Ok(Compatibility::Unchecked)
    }

    async fn check_connection(&self) -> Result<()> {
        let client = Arc::clone(&self.0);
        runtime::in_background(async move { client.check_each_url().await }).await?
    }

    fn description(&self) -> String {
        self.0.description()
    }
}

impl HttpRegistry {
    pub(crate) fn new(settings: &Settings, extras: &Extras) -> Result<Self> {
        Ok(Self(Arc::new(Client::new(settings, extras)?)))
    }

    /// Tells a registry that cannot have a GUID's schema from a wrong URL, and from a proxy that
    /// does not pass the route on. Only a schema that comes without a GUID proves the first, and a
    /// wrong guess would let `errors.tolerance` skip good records.
    async fn lacks_guids(&self) -> Result<bool> {
        let any = self
            .ask::<SchemaJson>(Call::get("/schemas/ids/1".to_owned()))
            .await?;
        Ok(any.optional()?.is_some_and(|schema| schema.guid.is_none()))
    }

    async fn ask<T: DeserializeOwned + Send + 'static>(&self, call: Call) -> Result<Answer<T>> {
        let client = Arc::clone(&self.0);
        runtime::in_background(async move { client.send(&call).await }).await?
    }
}

fn post(route: String, request: &SchemaRequest<'_>, propagate_tags: bool) -> Result<Call> {
    Ok(Call {
        method: reqwest::Method::POST,
        route,
        body: Some(body_of(request, propagate_tags)?),
    })
}

fn body_of(request: &SchemaRequest<'_>, propagate_schema_tags: bool) -> Result<String> {
    let body = SchemaBody {
        schema: SchemaJson::of(request.schema),
        propagate_schema_tags,
    };
    serde_json::to_string(&body).map_err(|error| Error::data(error.to_string()))
}
