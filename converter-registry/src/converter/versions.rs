//! Fits a derived schema to the versions that its subject has already.

use async_lock::MutexGuard;
use converter_core::{Error, ErrorKind, Loss, Result, Schema};

use super::subject::Subject;
use super::{Derived, RegistryConverter, SchemaFormat};
use crate::{Registered, Registry, Version, VersionRequest};

/// How many versions are searched, from the latest back. Each takes a request.
const VERSIONS_SEARCHED: usize = 100;

impl<F: SchemaFormat> RegistryConverter<F> {
    /// Keeps two new schemas from both being derived after one latest version.
    pub(super) async fn lock_next_version(
        &self,
        schema: Option<&Schema>,
    ) -> Option<MutexGuard<'_, ()>> {
        schema.filter(|schema| self.format.follows_versions(schema))?;
        Some(self.next_version.lock().await)
    }

    /// The schema to write under: a version that the subject has for this data, or else the
    /// successor of its latest. `first` is the schema for a subject without versions.
    pub(super) async fn derive_for_subject(
        &self,
        subject: &Subject,
        schema: Option<&Schema>,
        first: Derived,
        registers: bool,
    ) -> Result<Derived> {
        let Some(schema) = schema.filter(|schema| self.format.follows_versions(schema)) else {
            return Ok(first);
        };
        let request = VersionRequest::new(&subject.name, &Version::Latest);
        // A cached latest version may lack field numbers that a later one has taken.
        let Some(latest) = self.uncached.by_version(&request).await? else {
            return Ok(first);
        };
        let numbers = (1..=latest.version.unwrap_or(1))
            .rev()
            .take(VERSIONS_SEARCHED);
        let mut latest = self.parse_latest(subject, latest, registers).await?;
        // The highest version that is of this data, and the schema to come after it.
        let mut next: Option<(F::Parsed, Derived)> = None;
        for (age, number) in numbers.enumerate() {
            let version = match age {
                0 => latest.take(),
                _ => self.parse_earlier(subject, number).await?,
            };
            let Some(version) = version else { continue };
            if let Some((highest, _)) = &next {
                // A converter that may not register takes a version even if a later one
                // contradicts it.
                let later = if registers { highest } else { &version };
                if !self.format.can_reuse_version(schema, &version, later) {
                    continue;
                }
            }
            let Some(derived) = self.format.derive_after(schema, &version)? else {
                continue;
            };
            if self.subject_has(subject, &derived).await? {
                return Ok(derived);
            }
            next.get_or_insert((version, derived));
        }
        // A converter that may not register still finds `first`, if the subject holds it.
        Ok(match next {
            Some((_, next)) if registers || !self.subject_has(subject, &first).await? => next,
            _ => first,
        })
    }

    /// A look-up most often misses because Java's converter has written the subject so far.
    pub(super) async fn explain_not_found(
        &self,
        subject: &Subject,
        schema: Option<&Schema>,
        miss: Error,
    ) -> Error {
        let schema = schema.filter(|_| miss.kind() == ErrorKind::Data);
        match schema.and_then(|schema| self.format.derive_as_java(schema)) {
            Some((javas, error)) if matches!(self.subject_has(subject, &javas).await, Ok(true)) => {
                error.context(subject.to_string())
            }
            _ => miss,
        }
    }

    /// `None` for a schema of another format.
    async fn parse_latest(
        &self,
        subject: &Subject,
        latest: Registered,
        registers: bool,
    ) -> Result<Option<F::Parsed>> {
        let latest = self.with_format(latest, subject).await?;
        let parsed = self.parse(&latest).await;
        if !registers || latest.schema.schema_type != F::SCHEMA_TYPE {
            return none_if_data_error(parsed);
        }
        // Registering without the latest version's field numbers could give them to other fields.
        parsed.map(Some).map_err(|error| match error.kind() {
            ErrorKind::Data => {
                let problem = format!("the latest version under {subject} cannot be followed");
                Loss::SCHEMA
                    .refusal(error.message(), error.help())
                    .context(problem)
            }
            _ => error,
        })
    }

    /// `None` for a version that is gone, or cannot be parsed.
    async fn parse_earlier(&self, subject: &Subject, number: i32) -> Result<Option<F::Parsed>> {
        let version = Version::Number(number);
        none_if_data_error(
            async {
                self.parse(&self.schema_of_version(subject, &version).await?)
                    .await
            }
            .await,
        )
    }

    pub(super) async fn subject_has(&self, subject: &Subject, derived: &Derived) -> Result<bool> {
        let found = async {
            let text = self.schema_to_send(derived, false).await?;
            self.registry.look_up(&self.request(subject, &text)).await
        };
        Ok(none_if_data_error(found.await)?.flatten().is_some())
    }
}

/// Turns a data error into `None`. Other errors stay, so that an outage is not taken for "not
/// found".
fn none_if_data_error<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Data => Ok(None),
        outcome => outcome.map(Some),
    }
}
