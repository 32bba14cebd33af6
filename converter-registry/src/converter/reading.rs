//! Makes the plan for reading, when a schema id is first seen on a topic.

use converter_core::cache::{Cached, SharedSchema};
use converter_core::text::Quoted;
use converter_core::{DecodeContext, Error, ErrorKind, Result};

use super::rules::{RulePhase, refuse_rules};
use super::subject::Subject;
use super::{
    CachedPlan, PlanKey, Reader, Reading, RegistryConverter, SchemaFormat, VERSION_PROPERTY,
    Versioned,
};
use crate::wire::Tag;
use crate::{Registered, Registry, SchemaRequest, Version, VersionRequest, WireId};

const MOST_VERSIONS_BETWEEN: u32 = 10_000;

impl<F: SchemaFormat> RegistryConverter<F> {
    /// The plan for a tag that this thread has not met on this topic.
    pub(super) async fn reader(
        &self,
        tag: &[u8],
        topic: &str,
    ) -> Cached<CachedPlan<Reader<F::ReadPlan>>> {
        let key = PlanKey(tag.into(), topic.into());
        if let Some(known) = self
            .plans
            .readers
            .get_shared(&key)
            .filter(|known| known.is_fresh())
        {
            return known;
        }
        // Taken before the requests, so that the plan does not outlive their answers.
        let expiry = self.plan_expiry(self.options.reader.is_some());
        let plan = self.make_reader(tag, topic).await;
        self.plans
            .readers
            .insert(key, self.registry.expiring_plan(plan, expiry))
    }

    /// Improves the error for invalid message indexes, which most often mean that the message is of
    /// another format.
    pub(super) async fn explain_bad_tag(
        &self,
        error: Error,
        cx: &DecodeContext<'_>,
        bytes: &[u8],
    ) -> Error {
        let (wire, mut wire_cx) = (self.wire(), self.wire_context());
        wire_cx.has_message_indexes = false;
        let parts = wire.split(&wire_cx, cx.headers(), bytes);
        let Ok(Tag { id, .. }) = parts.and_then(|(tag, _)| wire.parse_tag(&wire_cx, tag)) else {
            return error;
        };
        let Ok(written) = self.writer_schema(id, cx.topic()).await else {
            return error;
        };
        let other_format = self.check_format(written.schema.schema_type).err();
        other_format.map_or(error, |error| {
            error.context(format!("the schema with the {id}"))
        })
    }

    async fn writer_schema(&self, id: WireId, topic: &str) -> Result<Registered> {
        // The record's name is in the schema that is yet to be fetched, so the record
        // strategies give no subject here.
        let likely_subject = self.naming.subject(&self.registry, topic, None).await?;
        self.schema_of_id(id, likely_subject.as_ref()).await
    }

    async fn make_reader(&self, tag: &[u8], topic: &str) -> Result<Reader<F::ReadPlan>> {
        let Tag {
            id,
            message_indexes,
        } = self.wire().parse_tag(&self.wire_context(), tag)?;
        let indexes = match F::HAS_MESSAGE_INDEXES {
            true if message_indexes.is_empty() => vec![0],
            true => message_indexes,
            false => Vec::new(),
        };
        let written = self.writer_schema(id, topic).await?;
        let plan = self.plan_for(&written, &indexes, topic).await;
        plan.map_err(|error| error.context(format!("the schema with the {id}")))
    }

    async fn plan_for(
        &self,
        written: &Registered,
        message_indexes: &[usize],
        topic: &str,
    ) -> Result<Reader<F::ReadPlan>> {
        let (parsed, size) = self.parse_with_size(written).await?;
        refuse_rules(&written.schema, RulePhase::Reading)?;
        let name = self.format.record_name(&parsed, message_indexes);
        if let Some(checker) = &self.checker {
            let plan = checker.read_plan(Reading {
                writer: Versioned {
                    schema: &parsed,
                    version: None,
                },
                reader: None,
                message_indexes,
            })?;
            let kept = self.body_schema(written, name, message_indexes).await?;
            return Ok(Reader {
                kept: Some(SharedSchema::new(kept)),
                ..self.weighed(plan, size * 2)
            });
        }
        let subject = self
            .naming
            .subject(&self.registry, topic, name.as_deref())
            .await?;
        let version = self.version_of(written, subject.as_ref()).await?;
        let writer = Versioned {
            schema: &parsed,
            version,
        };

        let Some(wanted) = &self.options.reader else {
            let plan = self.format.read_plan(Reading {
                writer,
                reader: None,
                message_indexes,
            })?;
            // Java fails here, though the record can be read without a version.
            if version.is_none() && self.options.reads_versions {
                self.warn_of_missing_version(subject.as_ref(), topic);
            }
            return Ok(self.weighed(plan, size));
        };
        let subject = subject.ok_or_else(|| self.naming.no_subject(topic))?;
        let latest = self.schema_of_version(&subject, wanted).await?;
        let plan = async {
            refuse_rules(&latest.schema, RulePhase::Reading)?;
            if latest.schema != written.schema {
                self.refuse_migrations(&subject, version, &latest).await?;
            }
            let (parsed, further_size) = self.parse_with_size(&latest).await?;
            let reader = Some(Versioned {
                schema: &parsed,
                version: latest.version,
            });
            let plan = self.format.read_plan(Reading {
                writer,
                reader,
                message_indexes,
            })?;
            Ok(self.weighed(plan, size + further_size))
        };
        plan.await.map_err(|error: Error| {
            error.context(format!("read into the {wanted} under {subject}"))
        })
    }

    /// A terse text such as Protobuf's understates a plan, so its Connect schema counts too.
    fn weighed(&self, plan: F::ReadPlan, text_size: usize) -> Reader<F::ReadPlan> {
        let schema = self.format.connect_schema(&plan);
        let size = text_size.saturating_add(schema.map_or(0, |it| it.as_ref().written_size()));
        Reader {
            plan,
            kept: None,
            size,
        }
    }

    /// A schema's version under the subject, if that holds it.
    async fn version_of(
        &self,
        schema: &Registered,
        subject: Option<&Subject>,
    ) -> Result<Option<i32>> {
        if !self.options.reads_versions {
            return Ok(None);
        }
        let declared = schema
            .schema
            .property(VERSION_PROPERTY)
            .and_then(|it| it.parse().ok());
        if let Some(version) = declared.filter(|&version| version > 0) {
            return Ok(Some(version));
        }
        let Some(subject) = subject else {
            return Ok(None);
        };
        // An answer by id names another subject if this one lacks the id, and then has that
        // subject's version.
        if schema.version.is_some() && schema.subject.as_deref().is_some_and(|it| subject.is(it)) {
            return Ok(schema.version);
        }
        // Messages outlive their version's soft deletion, and keep its number.
        let request = SchemaRequest {
            include_deleted: true,
            ..SchemaRequest::new(&subject.name, &schema.schema)
        };
        match self.registry.look_up(&request).await {
            // A schema that the registry refuses here, as for its references, is not there.
            Err(error) if matches!(error.kind(), ErrorKind::Data | ErrorKind::Config) => Ok(None),
            found => Ok(found?.and_then(|found| found.version)),
        }
    }

    /// Fails if a migration rule lies on the way from the version `from` to the schema `to`.
    async fn refuse_migrations(
        &self,
        subject: &Subject,
        from: Option<i32>,
        to: &Registered,
    ) -> Result<()> {
        let Some((from, to)) = from.zip(to.version) else {
            return refuse_rules(&to.schema, RulePhase::Upgrade);
        };
        // Each takes a request, and a schema's metadata may claim any version.
        if from.abs_diff(to) > MOST_VERSIONS_BETWEEN {
            return Err(Error::data(format!(
                "the versions {from} and {to} are more than {MOST_VERSIONS_BETWEEN} apart, which is too many to search for migration rules"
            ))
            .with_help("read it by the writer's schema, without `use.latest.version`"));
        }
        let phase = if from < to {
            RulePhase::Upgrade
        } else {
            RulePhase::Downgrade
        };
        // A version's rules lead to it from the one before, and back.
        for number in (from.min(to)..=from.max(to)).skip(1) {
            let version = Version::Number(number);
            let request = VersionRequest::new(&subject.name, &version);
            if let Some(between) = self.registry.by_version(&request).await? {
                refuse_rules(&between.schema, phase)
                    .map_err(|error| error.context(version.to_string()))?;
            }
        }
        Ok(())
    }

    fn warn_of_missing_version(&self, subject: Option<&Subject>, topic: &str) {
        self.first_missing_version.call_once(|| {
            let reason = match subject {
                Some(subject) => format!("is not under {subject}"),
                None => "has no subject".to_owned(),
            };
            let (side, topic, advice) = (self.side, Quoted(topic), self.naming.advice());
            tracing::warn!(
                "the schema of a {side} in {topic} {reason}, so it is read without a version; {advice}"
            );
        });
    }
}
