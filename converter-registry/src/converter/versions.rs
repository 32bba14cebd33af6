//! A derived schema among the versions that its subject has already.

use converter_core::{Error, ErrorKind, Loss, Result, Schema};
use tokio::sync::MutexGuard;

use super::{Derived, Format, RegistryConverter};
use crate::subject::Subject;
use crate::{Registered, Registry, Version, VersionRequest};

/// How many versions are searched, from the latest back. Each takes a request.
const VERSIONS_SEARCHED: usize = 100;

impl<F: Format> RegistryConverter<F> {
    /// Keeps two new schemas from both being derived after one latest version.
    pub(super) async fn turn_to_follow(
        &self,
        schema: Option<&Schema>,
    ) -> Option<MutexGuard<'_, ()>> {
        schema.filter(|schema| self.format.follows_versions(schema))?;
        Some(self.next_version.lock().await)
    }

    /// What takes the place of `first`, the schema for a subject without versions: a version that
    /// the subject has for this data, or else the one to come after its latest.
    pub(super) async fn among_versions(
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
                // Who may not register takes a version even if a later one contradicts it.
                let judge = if registers { highest } else { &version };
                if !self.format.still_serves(schema, &version, judge) {
                    continue;
                }
            }
            let Some(derived) = self.format.derive_after(schema, &version)? else {
                continue;
            };
            if self.holds(subject, &derived).await? {
                return Ok(derived);
            }
            next.get_or_insert((version, derived));
        }
        Ok(match next {
            Some((_, next)) if registers || !self.holds(subject, &first).await? => next,
            _ => first,
        })
    }

    /// A look-up most often misses because Java's converter has written the subject so far.
    pub(super) async fn explain_miss(
        &self,
        subject: &Subject,
        schema: Option<&Schema>,
        miss: Error,
    ) -> Error {
        let schema = schema.filter(|_| miss.kind() == ErrorKind::Data);
        match schema.and_then(|schema| self.format.derive_as_java(schema)) {
            Some((javas, error)) if matches!(self.holds(subject, &javas).await, Ok(true)) => {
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
            return unless_refused(parsed);
        }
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
        unless_refused(
            async {
                self.parse(&self.schema_of_version(subject, &version).await?)
                    .await
            }
            .await,
        )
    }

    async fn holds(&self, subject: &Subject, derived: &Derived) -> Result<bool> {
        let found = async {
            let text = self.schema_to_send(derived, false).await?;
            self.registry.look_up(&self.request(subject, &text)).await
        };
        Ok(unless_refused(found.await)?.flatten().is_some())
    }
}

/// A data error as nothing. An outage must not pass for that.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Data => Ok(None),
        outcome => outcome.map(Some),
    }
}
