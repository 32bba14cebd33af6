//! A registry in front of another, which makes each request once.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use converter_core::{ErrorKind, Result, Setting, Settings, async_trait};

use crate::answer_cache::{AnswerCache, Expiring, Expiry, Lifetime};
use crate::{
    AssociationRequest, Compatibility, CompatibilityLevel, DeleteRequest, IdRequest, Registered,
    Registry, SchemaRequest, SchemaText, Version, VersionRequest, WireId,
};

const SCHEMAS: Setting = size(
    "max.schemas.per.subject",
    "How many schemas and ids to remember.",
);
const LATEST_SIZE: Setting = size(
    "latest.cache.size",
    "For how many subjects to remember the latest version.",
);
const LATEST_SECONDS: Setting = Setting::integer(
    "latest.cache.ttl.sec",
    "The most seconds for which a latest version is used; -1 is for ever, and 0 asks for every record.",
)
.with_default("-1");
const ASSOCIATIONS_SIZE: Setting = size(
    "subject.name.strategy.cache.size",
    "For how many topics to remember the association.",
);
const ASSOCIATIONS_SECONDS: Setting = Setting::integer(
    "subject.name.strategy.cache.expiry.secs",
    "The most seconds for which a topic's association is used; -1 is for ever.",
)
.with_default("-1");
const MISSING_ID: Setting = seconds(
    "missing.id.cache.ttl.sec",
    "Seconds for which an unknown id is not asked for again.",
);
const MISSING_VERSION: Setting = seconds(
    "missing.version.cache.ttl.sec",
    "Seconds for which an unknown version is not asked for again.",
);
const MISSING_SCHEMA: Setting = seconds(
    "missing.schema.cache.ttl.sec",
    "Seconds for which a schema that was not found or was refused is not sent again.",
);

pub(super) const SETTINGS: &[Setting] = &[
    SCHEMAS,
    LATEST_SIZE,
    LATEST_SECONDS,
    ASSOCIATIONS_SIZE,
    ASSOCIATIONS_SECONDS,
    MISSING_ID,
    MISSING_VERSION,
    MISSING_SCHEMA,
    size(
        "missing.cache.size",
        "What was not found shares the memory of what was.",
    )
    .with_default("10000")
    .ignored(),
];

pub(super) const fn size(name: &'static str, doc: &'static str) -> Setting {
    Setting::integer(name, doc)
        .between(0, i32::MAX as i64)
        .with_default("1000")
}

const fn seconds(name: &'static str, doc: &'static str) -> Setting {
    Setting::integer(name, doc)
        .between(0, i64::MAX)
        .with_default("1")
}

type Found = Result<Option<Registered>>;

/// Serves one converter, so its keys leave out what never varies there, such as `normalize`.
pub(super) struct CachingRegistry {
    inner: Arc<dyn Registry>,
    registrations: AnswerCache<(String, SchemaText), Result<Registered>>,
    look_ups: AnswerCache<(String, SchemaText, bool), Found>,
    ids: AnswerCache<(WireId, Option<String>), Found>,
    versions: AnswerCache<(String, Version), Found>,
    latest_versions: AnswerCache<(String, Version), Found>,
    associations: AnswerCache<String, Result<Vec<String>>>,
    pub(super) latest_lifetime: Lifetime,
    pub(super) association_lifetime: Lifetime,
    missing_id: Duration,
    missing_version: Duration,
    missing_schema: Duration,
}

impl CachingRegistry {
    pub(super) fn new(inner: Arc<dyn Registry>, settings: &Settings) -> Self {
        let duration = |setting| Duration::from_secs(settings.size(setting) as u64);
        let schemas = settings.size(&SCHEMAS);
        Self {
            inner,
            registrations: AnswerCache::with_sizes(schemas, |(_, sent), answer| {
                sent.size() + answer.as_ref().map_or(0, |it| it.schema.size())
            }),
            look_ups: AnswerCache::with_sizes(schemas, |key, found| {
                key.1.size() + size_of_found(key, found)
            }),
            ids: AnswerCache::with_sizes(schemas, size_of_found),
            versions: AnswerCache::with_sizes(schemas, size_of_found),
            latest_versions: AnswerCache::with_sizes(settings.size(&LATEST_SIZE), size_of_found),
            associations: AnswerCache::new(settings.size(&ASSOCIATIONS_SIZE)),
            latest_lifetime: Lifetime::from_seconds(settings.integer(&LATEST_SECONDS)),
            association_lifetime: Lifetime::from_seconds(settings.integer(&ASSOCIATIONS_SECONDS)),
            missing_id: duration(&MISSING_ID),
            missing_version: duration(&MISSING_VERSION),
            missing_schema: duration(&MISSING_SCHEMA),
        }
    }

    /// Gives a plan its expiry. An error is cached no longer than any answer that may have caused it.
    pub(super) fn expiring_plan<T>(&self, plan: Result<T>, expiry: Expiry) -> Expiring<Result<T>> {
        let error_lifetime = self
            .missing_id
            .min(self.missing_version)
            .min(self.missing_schema);
        expiring(plan, expiry, error_lifetime.min(Duration::from_secs(1)))
    }
}

fn size_of_found<K>(_: &K, found: &Found) -> usize {
    found.iter().flatten().map(|it| it.schema.size()).sum()
}

/// An answer lasts until `expiry`, a refusal for `error_lifetime`, and an outage not at all.
fn expiring<T>(value: Result<T>, expiry: Expiry, error_lifetime: Duration) -> Expiring<Result<T>> {
    let expiry = match &value {
        Ok(_) => expiry,
        Err(error) if error.kind() == ErrorKind::Data => expiry.min(Expiry::after(error_lifetime)),
        // The next record must find out that the registry is back.
        Err(_) => Expiry::after(Duration::ZERO),
    };
    Expiring { value, expiry }
}

/// As [`expiring`], but "not found" is cached only as long as a data error.
fn expiring_search(found: Found, expiry: Expiry, error_lifetime: Duration) -> Expiring<Found> {
    let is_missing = matches!(found, Ok(None));
    expiring(
        found,
        if is_missing {
            expiry.min(Expiry::after(error_lifetime))
        } else {
            expiry
        },
        error_lifetime,
    )
}

#[async_trait]
impl Registry for CachingRegistry {
    async fn register(&self, request: &SchemaRequest<'_>) -> Result<Registered> {
        let key = (request.subject.to_owned(), request.schema.clone());
        let ask = async {
            expiring(
                self.inner.register(request).await,
                Expiry::Never,
                self.missing_schema,
            )
        };
        self.registrations.get(key, ask).await
    }

    async fn look_up(&self, request: &SchemaRequest<'_>) -> Found {
        let key = (
            request.subject.to_owned(),
            request.schema.clone(),
            request.include_deleted,
        );
        let ask = async {
            expiring_search(
                self.inner.look_up(request).await,
                Expiry::Never,
                self.missing_schema,
            )
        };
        self.look_ups.get(key, ask).await
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Found {
        let ask = async {
            expiring_search(
                self.inner.by_id(request).await,
                Expiry::Never,
                self.missing_id,
            )
        };
        self.ids
            .get((request.id, request.subject.map(str::to_owned)), ask)
            .await
    }

    async fn by_version(&self, request: &VersionRequest<'_>) -> Found {
        let (cache, expiry) = match request.version {
            // A numbered version never changes, but the latest does.
            Version::Number(_) => (&self.versions, Expiry::Never),
            _ => (&self.latest_versions, self.latest_lifetime.expiry()),
        };
        let ask = async {
            expiring_search(
                self.inner.by_version(request).await,
                expiry,
                self.missing_version,
            )
        };
        cache
            .get((request.subject.to_owned(), request.version.clone()), ask)
            .await
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        self.inner.subjects().await
    }

    async fn versions(&self, subject: &str) -> Result<Vec<i32>> {
        self.inner.versions(subject).await
    }

    async fn delete(&self, request: &DeleteRequest<'_>) -> Result<Vec<i32>> {
        self.inner.delete(request).await
    }

    async fn compatibility_level(&self, subject: Option<&str>) -> Result<CompatibilityLevel> {
        self.inner.compatibility_level(subject).await
    }

    async fn set_compatibility_level(
        &self,
        subject: Option<&str>,
        level: CompatibilityLevel,
    ) -> Result<()> {
        self.inner.set_compatibility_level(subject, level).await
    }

    async fn associated_subjects(&self, request: &AssociationRequest<'_>) -> Result<Vec<String>> {
        let expiry = self.association_lifetime.expiry();
        let ask = async {
            expiring(
                self.inner.associated_subjects(request).await,
                expiry,
                self.missing_version,
            )
        };
        self.associations.get(request.topic.to_owned(), ask).await
    }

    async fn compatibility(&self, request: &SchemaRequest<'_>) -> Result<Compatibility> {
        self.inner.compatibility(request).await
    }

    async fn check_connection(&self) -> Result<()> {
        self.inner.check_connection().await
    }

    fn description(&self) -> String {
        self.inner.description()
    }
}

impl fmt::Debug for CachingRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
