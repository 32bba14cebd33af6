//! Makes the plan for writing, when a schema is first seen on a topic.

use converter_core::cache::Cached;
use converter_core::{EncodeContext, Error, ErrorKind, Result, Schema};

use super::difference::first_difference;
use super::rules::{RulePhase, refuse_rules};
use super::settings::{AUTO_REGISTER, SchemaChoice, overridden};
use super::subject::Subject;
use super::{
    Body, CachedPlan, DataWriter, Derived, OwnSchema, PlanKey, RegistryConverter, SchemaFormat,
    Target, Wire, Writer,
};
use crate::wire::{Frame, IdKind, Tag};
use crate::{
    Reference, Registered, Registry, Resolved, SchemaRequest, SchemaText, Version, VersionRequest,
    WireId,
};

impl<F: SchemaFormat> RegistryConverter<F> {
    /// The writer for a schema that this thread has not met on this topic.
    pub(super) async fn writer(
        &self,
        cx: &EncodeContext<'_>,
        schema: Option<&Schema>,
    ) -> Result<Cached<DataWriter<F>>> {
        let (topic, plans) = (cx.topic(), &self.plans);
        let shared = || match schema {
            Some(schema) => plans.writers.get_shared(schema, topic),
            None => plans.schemaless_writers.get_shared(&topic.into()),
        };
        if let Some(known) = self.shared_or_wait_for_turn(cx, shared)? {
            return Ok(known);
        }
        // Only a derived schema follows the subject's versions, so only that needs the lock.
        let derives = self.written.is_none()
            && matches!(
                self.options.choice,
                SchemaChoice::Register | SchemaChoice::LookUp
            );
        let _lock = self.lock_next_version(schema.filter(|_| derives)).await;
        // Whoever held the lock may have made this very writer.
        if let Some(known) = shared().filter(|known| known.is_fresh()) {
            return Ok(known);
        }
        let outcome = self.new_writer(self.data_writer(topic, schema)).await;
        Ok(match schema {
            Some(schema) => plans.writers.insert(schema, topic, outcome),
            None => plans.schemaless_writers.insert(topic.into(), outcome),
        })
    }

    async fn data_writer(
        &self,
        topic: &str,
        schema: Option<&Schema>,
    ) -> Result<Writer<Body<F::WritePlan>>> {
        if let Some(carried) = self.carried_by(schema) {
            return self.carried_writer(carried?, topic).await;
        }
        if let Some(written) = &self.written {
            return self.written_writer(written, topic, schema).await;
        }
        let compile = |target: Target<'_, F::Parsed>| {
            let plan = self.format.write_plan(schema, target)?;
            Ok((self.format.message_indexes(&plan), Body::Encoded(plan)))
        };
        self.make_writer(topic, schema, self.format.derive(schema), compile)
            .await
    }

    /// As [`writer`](Self::writer), for a schema that is the caller's own.
    pub(super) async fn own_writer(
        &self,
        cx: &EncodeContext<'_>,
        schema: &impl OwnSchema<F::Parsed>,
    ) -> Result<Cached<CachedPlan<Writer<()>>>> {
        let key = PlanKey(schema.key().as_bytes().into(), cx.topic().into());
        if let Some(known) =
            self.shared_or_wait_for_turn(cx, || self.plans.own_writers.get_shared(&key))?
        {
            return Ok(known);
        }
        let compile = |target: Target<'_, F::Parsed>| Ok((schema.message_indexes(target)?, ()));
        let making = self.make_writer(cx.topic(), None, schema.derive(), compile);
        let outcome = self.new_writer(making).await;
        Ok(self.plans.own_writers.insert(key, outcome))
    }

    /// The writer that another thread has made, or `None` once it is this record's turn to make it.
    /// Taking turns registers schemas in the order of the records.
    fn shared_or_wait_for_turn<T>(
        &self,
        cx: &EncodeContext<'_>,
        shared: impl Fn() -> Option<Cached<CachedPlan<T>>>,
    ) -> Result<Option<Cached<CachedPlan<T>>>> {
        let fresh = || shared().filter(|known| known.is_fresh());
        match fresh() {
            // This comes before any request, since an earlier record may need to join that request.
            None if self.registers() => cx.wait_for_turn().map(|()| fresh()),
            known => Ok(known),
        }
    }

    async fn new_writer<P>(
        &self,
        making: impl Future<Output = Result<Writer<P>>>,
    ) -> CachedPlan<Writer<P>> {
        self.first_write.call_once(|| self.warn_of_overridden());
        let expiry = self.plan_expiry(matches!(self.options.choice, SchemaChoice::Version { .. }));
        self.registry.expiring_plan(making.await, expiry)
    }

    /// The subject for a schema, which need have been derived only if its name counts.
    pub(super) async fn subject_for(
        &self,
        topic: &str,
        derived: &Result<Derived>,
    ) -> Result<Subject> {
        let name = derived
            .as_ref()
            .ok()
            .and_then(|derived| derived.record_name.as_deref());
        let subject = self.naming.subject(&self.registry, topic, name).await?;
        subject.ok_or_else(|| {
            derived
                .as_ref()
                .map_or_else(Error::clone, |_| self.naming.no_subject(topic))
        })
    }

    /// A derived schema as the registry is sent it, once its imports are found or registered.
    pub(super) async fn schema_to_send(
        &self,
        derived: &Derived,
        register: bool,
    ) -> Result<SchemaText> {
        self.limits.check_schema_bytes(derived.text.len())?;
        let mut whole = Resolved::new(SchemaText::new(F::SCHEMA_TYPE, ""));
        // Imports come after those that they refer to, so `found` already has each one's
        // references.
        let mut found: Vec<Reference> = Vec::new();
        for import in &derived.imports {
            let subject = Subject::of_import(&import.subject);
            let references = found
                .iter()
                .filter(|known| import.references.contains(&known.name));
            let schema = match &import.verbatim {
                Some(schema) => with_versions(schema, &found),
                None => {
                    self.in_schema_format(&mut whole, &import.text, references.cloned().collect())?
                }
            };
            let mut version = None;
            if register && !import.look_up_only {
                version = self.register(&subject, &schema).await?.version;
            }
            // Apicurio answers a registration with the id alone.
            if version.is_none() {
                version = self.look_up(&subject, &schema).await?.version;
            }
            let version = version.ok_or_else(|| self.incomplete_answer("version"))?;
            found.push(Reference::new(&import.name, &import.subject, version));
            whole = whole.with_dependency(&import.name, &import.text);
        }
        if let Some(schema) = &derived.verbatim {
            return Ok(with_versions(schema, &found));
        }
        let direct = found
            .into_iter()
            .zip(&derived.imports)
            .filter(|(_, it)| !it.is_indirect);
        self.in_schema_format(
            &mut whole,
            &derived.text,
            direct.map(|(reference, _)| reference).collect(),
        )
    }

    /// `compile` gives the message indexes and the plan.
    async fn make_writer<P>(
        &self,
        topic: &str,
        schema: Option<&Schema>,
        derived: Result<Derived>,
        compile: impl FnOnce(Target<'_, F::Parsed>) -> Result<(Vec<usize>, P)>,
    ) -> Result<Writer<P>> {
        let subject = self.subject_for(topic, &derived).await?;
        let (registered, (indexes, plan), size) = match self.chosen_schema(&subject).await? {
            Some((chosen, strict)) => {
                let id = self.id_of(&chosen)?;
                let (compiled, size) = (self.parse_with_size(&chosen).await)
                    .and_then(|(parsed, size)| {
                        let schema = &parsed;
                        Ok((compile(Target::Registered { schema, strict })?, size))
                    })
                    .map_err(|error| error.context(format!("under the schema with the {id}")))?;
                (chosen, compiled, size)
            }
            None => {
                let derived = self
                    .derive_for_subject(&subject, schema, derived?, self.registers())
                    .await?;
                // The plan comes first, so that nothing is registered that cannot be written.
                let compiled = compile(Target::Derived(&derived))?;
                let registered = self.find_or_register(&subject, schema, &derived).await?;
                (registered, compiled, 0)
            }
        };
        let frame = self.frame_of(&registered, &subject, indexes).await?;
        Ok(Writer { frame, plan, size })
    }

    /// Registers a schema or looks it up, as the settings say. `source` is what it was derived from.
    pub(super) async fn find_or_register(
        &self,
        subject: &Subject,
        source: Option<&Schema>,
        derived: &Derived,
    ) -> Result<Registered> {
        let text = self.schema_to_send(derived, self.registers()).await?;
        if self.registers() {
            return self.register(subject, &text).await;
        }
        match self.look_up(subject, &text).await {
            Err(miss) => Err(self.explain_not_found(subject, source, miss).await),
            found => found,
        }
    }

    pub(super) async fn frame_of(
        &self,
        registered: &Registered,
        subject: &Subject,
        indexes: Vec<usize>,
    ) -> Result<Frame> {
        // Java ignores the rules of a schema that it only looked up, and writes in the clear.
        refuse_rules(&registered.schema, RulePhase::Writing)?;
        let mut tag = Tag::new(self.wire_id(registered, subject).await?);
        if F::HAS_MESSAGE_INDEXES {
            tag.message_indexes = indexes;
        }
        self.wire().frame(&self.wire_context(), &tag)
    }

    /// The registered schema that the settings choose, if any, and whether its check is strict.
    async fn chosen_schema(&self, subject: &Subject) -> Result<Option<(Registered, bool)>> {
        Ok(match &self.options.choice {
            SchemaChoice::Register | SchemaChoice::LookUp => None,
            SchemaChoice::Version { version, strict } => {
                Some((self.schema_of_version(subject, version).await?, *strict))
            }
            SchemaChoice::Id { id, strict } => {
                let mut chosen = self.schema_of_id(*id, Some(subject)).await?;
                chosen.id = match id {
                    WireId::Id(id) => Some(*id),
                    // A GUID's answer has no id, and the subject must hold the schema.
                    _ => self.look_up(subject, &chosen.schema).await?.id,
                };
                Some((chosen, *strict))
            }
        })
    }

    /// The id of the kind that the wire format writes.
    async fn wire_id(&self, registered: &Registered, subject: &Subject) -> Result<WireId> {
        let kind = self.wire().id_kind();
        let of_kind = |schema: &Registered| match kind {
            IdKind::Id => schema.id.map(WireId::Id),
            IdKind::Guid => schema.guid.map(WireId::Guid),
            IdKind::Custom => schema.custom_id.map(WireId::Custom),
        };
        if let Some(id) = of_kind(registered) {
            return Ok(id);
        }
        if kind == IdKind::Id {
            return Err(self.incomplete_answer("id"));
        }
        // Some registries tell a schema's other ids only when it is fetched.
        let fetched = self
            .schema_of_id(self.id_of(registered)?, Some(subject))
            .await?;
        of_kind(&fetched).ok_or_else(|| {
            let (registry, side) = (self.registry.description(), self.side);
            match &self.wire {
                Wire::Confluent(_) => {
                    Error::config(format!("{registry} has no GUIDs, which an id header needs"))
                        .with_help(format!("leave `{side}.schema.id.serializer` unset"))
                }
                Wire::Other(wire) => Error::config(format!(
                    "{registry} has no ids of the kind {kind:?}, which {wire:?} writes"
                )),
            }
        })
    }

    pub(super) async fn register(
        &self,
        subject: &Subject,
        schema: &SchemaText,
    ) -> Result<Registered> {
        match self.registry.register(&self.request(subject, schema)).await {
            Err(error) if error.kind() == ErrorKind::Data => {
                let error = error.context(format!("cannot register the schema under {subject}"));
                Err(error.with_help(self.compare_with_latest(subject, schema).await))
            }
            answer => answer,
        }
    }

    async fn look_up(&self, subject: &Subject, schema: &SchemaText) -> Result<Registered> {
        if let Some(found) = self
            .registry
            .look_up(&self.request(subject, schema))
            .await?
        {
            return Ok(found);
        }
        let registry = self.registry.description();
        Err(Error::data(format!(
            "{registry} does not have the schema under {subject}"
        ))
        .with_help(self.compare_with_latest(subject, schema).await))
    }

    async fn compare_with_latest(&self, subject: &Subject, schema: &SchemaText) -> String {
        let request = VersionRequest::new(&subject.name, &Version::Latest);
        let comparison = match self.registry.by_version(&request).await {
            Ok(Some(latest)) => {
                let version = Version::Number(latest.version.unwrap_or_default());
                match first_difference(schema, &latest.schema, &self.limits) {
                    Some(place) => format!("it differs from the latest, {version}: {place}"),
                    None => format!(
                        "the latest, {version}, differs only in its spacing, metadata or rules, \
                         or by `normalize.schemas`"
                    ),
                }
            }
            Ok(None) => "the subject has no versions".to_owned(),
            Err(error) => format!("the latest version could not be had ({})", error.message()),
        };
        format!("{comparison}; {}", self.naming.advice())
    }

    pub(super) fn request<'a>(
        &self,
        subject: &'a Subject,
        schema: &'a SchemaText,
    ) -> SchemaRequest<'a> {
        SchemaRequest {
            normalize: self.options.normalize,
            propagate_tags: self.options.propagate_tags,
            ..SchemaRequest::new(&subject.name, schema)
        }
    }

    /// A schema in the form that `schema.format` asks for. `whole` has its dependencies.
    fn in_schema_format(
        &self,
        whole: &mut Resolved,
        text: &str,
        references: Vec<Reference>,
    ) -> Result<SchemaText> {
        whole.schema = SchemaText {
            references,
            ..SchemaText::new(F::SCHEMA_TYPE, text)
        };
        if self.options.sends_serialized {
            whole.schema.text = self.format.serialized(whole)?;
        }
        Ok(whole.schema.clone())
    }

    pub(super) fn id_of(&self, registered: &Registered) -> Result<WireId> {
        registered
            .any_id()
            .ok_or_else(|| self.incomplete_answer("id"))
    }

    pub(super) fn registers(&self) -> bool {
        matches!(self.options.choice, SchemaChoice::Register)
    }

    fn incomplete_answer(&self, what: &str) -> Error {
        let registry = self.registry.description();
        Error::unavailable(format!("{registry} did not tell the schema's {what}"))
    }

    /// Only a converter that writes warns, since these settings do act on reading.
    fn warn_of_overridden(&self) {
        if let Some(setting) = overridden(&self.settings).filter(|_| self.written.is_none()) {
            let switch = self.settings.full_name(&AUTO_REGISTER);
            self.settings.warn(
                setting,
                format!("has no effect on writing unless `{switch}=false`"),
            );
        }
    }
}

/// The schema, with the subjects and versions that its imports were found at.
fn with_versions(schema: &SchemaText, found: &[Reference]) -> SchemaText {
    let mut schema = schema.clone();
    // The order stays, since a registry takes another order for another schema.
    for reference in &mut schema.references {
        if let Some(found) = found.iter().find(|it| it.name == reference.name) {
            reference.clone_from(found);
        }
    }
    schema
}
