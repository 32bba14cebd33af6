//! A registry in front of another, which only says what registering would do.

use std::sync::Arc;

use converter_core::text::Quoted;
use converter_core::{Error, Result, Setting, Settings, async_trait};

use crate::{
    AssociationRequest, Compatibility, CompatibilityLevel, CustomId, DeleteRequest, Guid,
    IdRequest, Registered, Registry, SchemaRequest, VersionRequest,
};

pub(crate) const DRY_RUN: Setting = Setting::boolean(
    "dry.run",
    "Register nothing, and report what would be new or refused; a new schema gets the id 0, which nobody can read.",
)
.with_default("false");

/// The id and the version of a schema that is only said to be registered. No real one has it.
const DRY_RUN_ID: i32 = 0;

/// `registry`, or under `dry.run` one that never writes to it.
pub(crate) fn wrap(registry: Arc<dyn Registry>, settings: &Settings) -> Arc<dyn Registry> {
    if settings.boolean(&DRY_RUN) {
        Arc::new(DryRun(registry))
    } else {
        registry
    }
}

#[derive(Debug)]
struct DryRun(Arc<dyn Registry>);

#[async_trait]
impl Registry for DryRun {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        let (format, subject) = (request.schema.schema_type, Quoted(request.subject));
        if let Some(known) = self.look_up(request).await? {
            tracing::info!("dry run: the subject {subject} has this {format} schema already");
            return Ok(known);
        }
        let remark = match self.compatibility(request).await? {
            Compatibility::Compatible => "",
            Compatibility::Unchecked => "; its compatibility was not checked",
            Compatibility::Incompatible(reasons) => {
                let refusal = format!("{} would refuse it as incompatible", self.description());
                return Err(Error::data([vec![refusal], reasons].concat().join("; ")));
            }
        };
        tracing::info!("dry run: the subject {subject} would get a new {format} schema{remark}");
        Ok(Registered {
            schema: request.schema.clone(),
            id: Some(DRY_RUN_ID),
            guid: Some(Guid::from_bytes([0; 16])),
            custom_id: Some(CustomId::new(&[0])?),
            subject: Some(request.subject.to_owned()),
            version: Some(DRY_RUN_ID),
        })
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        if refers_to_unregistered(request) {
            Ok(None)
        } else {
            self.0.look_up(request).await
        }
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        self.0.by_id(request).await
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>> {
        self.0.by_version(request).await
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        self.0.subjects().await
    }

    async fn versions(&self, subject: &str) -> Result<Vec<i32>> {
        self.0.versions(subject).await
    }

    async fn delete(&self, _: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        Err(Error::config("a dry run deletes nothing"))
    }

    async fn compatibility_level(&self, subject: Option<&str>) -> Result<CompatibilityLevel> {
        self.0.compatibility_level(subject).await
    }

    async fn set_compatibility_level(&self, _: Option<&str>, _: CompatibilityLevel) -> Result<()> {
        Err(Error::config("a dry run sets no compatibility level"))
    }

    async fn associated_subjects(&self, request: &AssociationRequest<'_>) -> Result<Vec<String>> {
        self.0.associated_subjects(request).await
    }

    async fn compatibility(&self, request: &SchemaRequest<'_>) -> Result<Compatibility> {
        if refers_to_unregistered(request) {
            return Ok(Compatibility::Unchecked);
        }
        self.0.compatibility(request).await
    }

    async fn check_connection(&self) -> Result<()> {
        self.0.check_connection().await
    }

    fn description(&self) -> String {
        self.0.description()
    }
}

/// The real registry would refuse a request with a reference to a schema that only this one took.
fn refers_to_unregistered(request: &SchemaRequest<'_>) -> bool {
    request
        .schema
        .references
        .iter()
        .any(|reference| reference.version == DRY_RUN_ID)
}
