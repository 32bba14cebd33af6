//! The steps that writing and reading share: fetching a schema, and how long it may be used.

use converter_core::{Error, Result};

use super::subject::Subject;
use super::{RegistryConverter, SchemaFormat};
use crate::answer_cache::Expiry;
use crate::{
    IdRequest, Registered, Registry, Resolved, SchemaType, Version, VersionRequest, WireId,
};

impl<F: SchemaFormat> RegistryConverter<F> {
    /// When a plan that is made now, perhaps from a latest version, must be made anew.
    pub(super) fn plan_expiry(&self, uses_latest: bool) -> Expiry {
        let lifetimes = [
            uses_latest.then_some(self.registry.latest_lifetime),
            self.naming
                .asks_registry
                .then_some(self.registry.association_lifetime),
        ];
        let expiries = lifetimes
            .into_iter()
            .flatten()
            .map(|lifetime| lifetime.expiry());
        expiries.min().unwrap_or(Expiry::Never)
    }

    pub(super) async fn schema_of_id(
        &self,
        id: WireId,
        subject: Option<&Subject>,
    ) -> Result<Registered> {
        // A GUID is the same in every context, so only a number needs the subject.
        let subject = subject
            .map(|subject| &*subject.name)
            .filter(|_| matches!(id, WireId::Id(_)));
        let mut found = self.registry.by_id(&IdRequest { id, subject }).await?;
        // In a named context, the registry answers 40403 if the subject does not hold the id, even
        // though the id exists.
        if found.is_none() && subject.is_some() {
            found = self.registry.by_id(&IdRequest::new(id)).await?;
        }
        found.ok_or_else(|| {
            let registry = self.registry.description();
            let error = Error::data(format!("{registry} has no schema with the {id}"));
            if let Some(help) = &self.options.unknown_id_help {
                return error.with_help(help);
            }
            error.with_help(match id {
                WireId::Id(0) => {
                    "a dry run writes the id 0, and so it seems with an older Apicurio serializer, \
                     whose ids have 8 bytes unless it uses `Legacy4ByteIdHandler`"
                }
                _ if self.naming.is_server => {
                    "check that this is the registry, and the context, that the id comes from, and \
                     the user's rights: Karapace answers \"not found\" where they are missing"
                }
                _ => "check that this is the registry, and the context, that the id comes from",
            })
        })
    }

    pub(super) async fn schema_of_version(
        &self,
        subject: &Subject,
        version: &Version,
    ) -> Result<Registered> {
        let found = self
            .registry
            .by_version(&VersionRequest::new(&subject.name, version))
            .await?;
        let found = found.ok_or_else(|| {
            let registry = self.registry.description();
            Error::data(format!("{registry} has no {version} under {subject}"))
                .with_help(self.naming.advice())
        })?;
        self.with_format(found, subject).await
    }

    /// Apicurio tells a version's format only when it is asked by id.
    pub(super) async fn with_format(
        &self,
        mut found: Registered,
        subject: &Subject,
    ) -> Result<Registered> {
        if let Some(id) = found
            .id
            .filter(|_| found.schema.schema_type != F::SCHEMA_TYPE)
        {
            let by_id = self.schema_of_id(WireId::Id(id), Some(subject)).await?;
            found.schema.schema_type = by_id.schema.schema_type;
        }
        Ok(found)
    }

    pub(super) async fn parse(&self, schema: &Registered) -> Result<F::Parsed> {
        Ok(self.parse_with_size(schema).await?.0)
    }

    /// Also gives the bytes of the schema's text and of all that it refers to.
    pub(super) async fn parse_with_size(&self, schema: &Registered) -> Result<(F::Parsed, usize)> {
        self.check_format(schema.schema.schema_type)?;
        let whole = Resolved::fetch(&self.registry, schema, &self.limits).await?;
        let referred: usize = whole.dependencies.iter().map(|it| it.text.len()).sum();
        Ok((
            self.format.parse(&whole)?,
            whole.schema.text.len() + referred,
        ))
    }

    pub(super) fn check_format(&self, found: SchemaType) -> Result<()> {
        if found == F::SCHEMA_TYPE {
            return Ok(());
        }
        let error = Error::data(format!("its format is {found}, not {}", F::SCHEMA_TYPE));
        Err(match found {
            SchemaType::Other(_) => error,
            _ => error.with_help(format!(
                "try {}.converter={}",
                self.side,
                found.converter_class()
            )),
        })
    }
}
