//! A registry over the client of `schema_registry_converter` 6.

use std::error::Error as _;
use std::fmt;
use std::sync::Arc;

use converter_core::{Error, Result, async_trait};
use schema_registry_converter::async_impl::schema_registry::{
    SrSettings, get_all_subjects, is_compatible_schema, perform_sr_call,
};
use schema_registry_converter::error::SRCError;
use schema_registry_converter::schema_registry_common::{
    self as theirs, RawError, RawRegisteredSchema, SrCall, SuppliedSchema,
};

use super::failure::{error_kind_of, is_missing};
use super::runtime::in_background;
use super::{body_of, segment};
use crate::model::json::SchemaJson;
use crate::model::schema::split_context;
use crate::{
    Compatibility, IdRequest, Registered, Registry, SchemaRequest, SchemaText, SchemaType, Version,
    VersionRequest, WireId,
};

/// The registry that `settings` reach, with their URLs, credentials, proxy and middleware.
///
/// Give it to a converter's `with_registry`. That crate's client supports less than the one behind
/// [`connect`](crate::connect):
///
/// - **It drops a schema's rules.** Field encryption acts on tagged fields, so here any schema with
///   tags is a data error. A rule that needs no tags, such as payload encryption, cannot be seen:
///   use [`connect`](crate::connect) for a registry that has those.
/// - It cannot ask for associations, so subjects come from the fallback strategy.
/// - It does not see versions that were deleted softly, and it never retries.
/// - `normalize.schemas`, `use.latest.with.metadata` and reading from a subject such as
///   `:.eu:orders-value` are configuration errors. A context in the URL works.
///
/// It needs one of that crate's TLS features, such as its default one, even for plain HTTP.
pub fn registry(settings: SrSettings) -> Arc<dyn Registry> {
    Arc::new(Adapter(Arc::new(settings)))
}

struct Adapter(Arc<SrSettings>);

/// An [`SrCall`] that owns its parts. Subjects are escaped, since that crate escapes only `/`.
enum Call {
    Register { subject: String, body: String },
    LookUp { subject: String, body: String },
    Id(u32),
    Guid(String),
    Latest { subject: String },
    Version { subject: String, number: u32 },
}

#[async_trait]
impl Registry for Adapter {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        let (subject, body) = (
            subject_of(request)?,
            body_of(request, request.propagate_tags)?,
        );
        let answer = self.perform(Call::Register { subject, body }).await?;
        let answer = answer.map_err(|error| self.explain(&error))?;
        without_tags(schema_of(answer)?.completed_by(request.schema))
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        let (subject, body) = (subject_of(request)?, body_of(request, false)?);
        let found = self.find(Call::LookUp { subject, body }).await?;
        found
            .map(|found| without_tags(found.completed_by(request.schema)))
            .transpose()
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        if request
            .subject
            .is_some_and(|subject| !split_context(subject).0.is_empty())
        {
            return Err(cannot_send("an id's context"));
        }
        let found = match request.id {
            WireId::Id(id) => {
                let Ok(unsigned) = u32::try_from(id) else {
                    return Ok(None);
                };
                self.find(Call::Id(unsigned))
                    .await?
                    .map(|found| found.with_id(id))
            }
            WireId::Guid(guid) => self.find(Call::Guid(guid.to_string())).await?,
            WireId::Custom(_) => None,
        };
        found.map(without_tags).transpose()
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Result<Option<Registered>> {
        let subject = segment(request.subject)?.to_string();
        let call = match *request.version {
            Version::Latest => Call::Latest { subject },
            Version::Number(number) => match u32::try_from(number) {
                Ok(number) => Call::Version { subject, number },
                Err(_) => return Ok(None),
            },
            Version::LatestWith(_) => return Err(cannot_send("`use.latest.with.metadata`")),
        };
        self.find(call).await?.map(without_tags).transpose()
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        let settings = Arc::clone(&self.0);
        let subjects = in_background(async move { get_all_subjects(&settings).await }).await?;
        subjects.map_err(|error| self.explain(&error))
    }

    async fn compatibility(&self, request: &SchemaRequest<'_>) -> Result<Compatibility> {
        let (settings, subject) = (Arc::clone(&self.0), subject_of(request)?);
        let Some(schema) = supplied(request.schema) else {
            return Ok(Compatibility::Unchecked);
        };
        let ask = async move { is_compatible_schema(&settings, subject, schema).await };
        match in_background(ask).await? {
            Ok(true) => Ok(Compatibility::Compatible),
            Ok(false) => Ok(Compatibility::Incompatible(Vec::new())),
            Err(error) if is_missing(code_of(&error)) => Ok(Compatibility::Compatible),
            Err(error) if matches!(status_of(&error), Some(404 | 405)) => {
                Ok(Compatibility::Unchecked)
            }
            Err(error) => Err(self.explain(&error)),
        }
    }
}

impl Adapter {
    async fn find(&self, call: Call) -> Result<Option<SchemaJson>> {
        match self.perform(call).await? {
            Ok(answer) => schema_of(answer).map(Some),
            Err(error) if is_missing(code_of(&error)) => Ok(None),
            Err(error) => Err(self.explain(&error)),
        }
    }

    async fn perform(&self, call: Call) -> Result<Result<RawRegisteredSchema, SRCError>> {
        let settings = Arc::clone(&self.0);
        in_background(async move {
            let call = match &call {
                Call::Register { subject, body } => SrCall::PostNew(subject, body),
                Call::LookUp { subject, body } => SrCall::PostForVersion(subject, body),
                Call::Id(id) => SrCall::GetById(*id),
                Call::Guid(guid) => SrCall::GetByGuid(guid),
                Call::Latest { subject } => SrCall::GetLatest(subject),
                Call::Version { subject, number } => {
                    SrCall::GetBySubjectAndVersion(subject, *number)
                }
            };
            perform_sr_call(&settings, call).await
        })
        .await
    }

    /// That crate's own `retriable` is false for 429 and 500, so the status decides.
    fn explain(&self, error: &SRCError) -> Error {
        let status = status_of(error);
        // What a server says about credentials that it does not know may repeat them.
        let cause = error.cause.as_ref().filter(|_| status != Some(401));
        let problem = cause.map_or_else(
            || error.error.clone(),
            |it| format!("{}: {it}", error.error),
        );
        let error = match status {
            Some(status) => Error::new(error_kind_of(status, code_of(error)), problem),
            None => Error::unavailable(problem),
        };
        error.context(self.description())
    }
}

/// `SrSettings` would show its headers, and a password in a URL.
impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SrSettings").finish_non_exhaustive()
    }
}

fn subject_of(request: &SchemaRequest<'_>) -> Result<String> {
    if request.normalize {
        return Err(cannot_send("`normalize.schemas`"));
    }
    Ok(segment(request.subject)?.to_string())
}

/// The schema in that crate's terms, unless it would need its references' texts or lose a part.
fn supplied(schema: &SchemaText) -> Option<SuppliedSchema> {
    let schema_type = match schema.schema_type {
        SchemaType::Avro => theirs::SchemaType::Avro,
        SchemaType::Json => theirs::SchemaType::Json,
        SchemaType::Protobuf => theirs::SchemaType::Protobuf,
        SchemaType::Other(_) => return None,
    };
    let is_bare = *schema == SchemaText::new(schema.schema_type, &schema.text);
    is_bare.then(|| SuppliedSchema::new(None, schema_type, schema.text.clone()))
}

fn schema_of(answer: RawRegisteredSchema) -> Result<SchemaJson> {
    let converted = serde_json::to_value(answer).and_then(|mut answer| {
        if let Some(metadata) = answer["metadata"].as_object_mut() {
            metadata.retain(|_, member| !member.is_null());
        }
        serde_json::from_value(answer)
    });
    converted.map_err(|error| Error::unavailable(format!("the answer is no schema: {error}")))
}

/// Tags are the only sign of an encryption rule that this client passes on.
fn without_tags(answer: SchemaJson) -> Result<Registered> {
    let found = answer.into_registered()?;
    if !has_tags(&found.schema) {
        return Ok(found);
    }
    // The advice is in the message, since a refused registration is given advice of its own.
    Err(Error::data(
        "the schema has tags, which a rule may encrypt, and schema_registry_converter drops rules; \
         let the converter connect by `schema.registry.url`",
    ))
}

/// In the metadata, or in the text as the format spells them.
fn has_tags(schema: &SchemaText) -> bool {
    let in_text = match schema.schema_type {
        SchemaType::Avro | SchemaType::Json | SchemaType::Other(_) => {
            schema.text.contains("\"confluent:tags\"")
        }
        SchemaType::Protobuf => {
            let text: String = schema.text.split_whitespace().collect();
            text.contains("_meta).tags=") || text.contains("_meta)={") && text.contains("tags:")
        }
    };
    in_text
        || schema.contract.metadata["tags"]
            .as_object()
            .is_some_and(|tags| !tags.is_empty())
}

/// The HTTP status, which only the message has.
fn status_of(error: &SRCError) -> Option<u16> {
    error
        .error
        .split_once("with status ")?
        .1
        .get(..3)?
        .parse()
        .ok()
}

/// The registry's code. That crate gives 0 to a body that is not a registry's.
fn code_of(error: &SRCError) -> Option<i64> {
    let code = error.source()?.downcast_ref::<RawError>()?.error_code;
    (code != 0 || status_of(error) == Some(409)).then_some(code.into())
}

fn cannot_send(what: &str) -> Error {
    Error::config(format!("schema_registry_converter cannot send {what}"))
        .with_help("leave it out, or let the converter connect by `schema.registry.url`")
}
