//! The converter that all registry formats share.
//!
//! `records` has the code that runs for every record. `writing` and `reading` make the plans that
//! it runs, when a schema is first seen on a topic.

mod caching_registry;
mod carrying;
mod config;
mod difference;
mod fetching;
mod format;
mod newtype;
mod reading;
mod records;
mod rules;
mod settings;
mod subject;
mod tool;
mod transfer;
#[cfg(feature = "http")]
mod vendor;
mod versions;
mod writing;
mod written;

use std::fmt;
use std::sync::{Arc, Once};

use converter_core::cache::{Cache, Equivalent, SchemaCache, SharedSchema};
use converter_core::{Error, Limits, Params, Plugin, Result, Setting, Settings, Side, Text};

use crate::answer_cache::Expiring;
use crate::wire::{Confluent, Frame, WireContext, WireFormat};
use crate::{Registry, connect, dry_run, url};
use caching_registry::CachingRegistry;
pub use carrying::can_keep_bodies;
pub use format::{Derived, Import, OwnSchema, Reading, SchemaFormat, Target, Versioned};
use settings::Options;
use subject::SubjectNaming;
pub use subject::{NameStrategy, SubjectRequest, SubjectStrategy};
pub use tool::SchemaTool;
pub use transfer::SchemaRegistryTransfer;
pub use written::WrittenSchema;

/// The property of a schema's metadata that tells its version without a look-up.
const VERSION_PROPERTY: &str = "confluent:version";

#[doc(hidden)]
pub mod shared_settings {
    pub use super::settings::{
        AUTO_REGISTER, ID_STRICT, LATEST_STRICT, NORMALIZE, USE_ID, USE_LATEST,
    };
    pub use super::subject::{KEY_STRATEGY, VALUE_STRATEGY};
}

/// A [`Converter`](converter_core::Converter) for one [`SchemaFormat`].
///
/// It does everything that the formats have in common: subjects, registering and fetching schemas,
/// references, the wire format, limits and caching.
pub struct RegistryConverter<F: SchemaFormat> {
    format: F,
    /// Under `keep.bodies`, the format that reads a body only to check it.
    checker: Option<F>,
    written: Option<WrittenSchema>,
    wire: Wire,
    side: Side,
    limits: Limits,
    settings: Settings,
    options: Options,
    naming: SubjectNaming,
    registry: CachingRegistry,
    /// The same registry, for an answer that must be fresh.
    uncached: Arc<dyn Registry>,
    /// Held from asking for a latest version until the one after it is registered.
    next_version: async_lock::Mutex<()>,
    plans: Plans<F>,
    first_write: Once,
    first_missing_version: Once,
}

/// The default has a variant of its own, so that its calls are inlined.
enum Wire {
    Confluent(Confluent),
    Other(Box<dyn WireFormat>),
}

/// A plan, or for a short time the error of making it.
type CachedPlan<P> = Expiring<Result<P>>;

type DataWriter<F> = CachedPlan<Writer<Body<<F as SchemaFormat>::WritePlan>>>;

// Every key has the topic, because the subject follows from it, and from the
// subject the id on writing and the version on reading.
struct Plans<F: SchemaFormat> {
    writers: SchemaCache<DataWriter<F>>,
    schemaless_writers: Cache<Text, DataWriter<F>>,
    own_writers: Cache<PlanKey, CachedPlan<Writer<()>>>,
    readers: Cache<PlanKey, CachedPlan<Reader<F::ReadPlan>>>,
}

struct Writer<P> {
    frame: Frame,
    plan: P,
    /// The bytes of the registered schema that the plan was compiled for, if the settings chose one.
    size: usize,
}

/// Where a body's bytes come from.
enum Body<P> {
    Encoded(P),
    /// The data is the body, as a reader under `keep.bodies` gave it.
    Kept,
}

struct Reader<P> {
    plan: P,
    /// Under `keep.bodies`, the Connect schema that stands for the registered one.
    kept: Option<SharedSchema>,
    /// The bytes of the schemas that the plan was compiled from.
    size: usize,
}

/// A message's tag or the key of an [`OwnSchema`], and the topic.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PlanKey(Box<[u8]>, Box<str>);

/// Finds a [`PlanKey`] without allocating. The two must hash alike.
#[derive(Hash)]
struct PlanKeyRef<'a>(&'a [u8], &'a str);

impl<F: SchemaFormat> RegistryConverter<F> {
    /// The class name that settings give to choose this converter.
    pub const CLASS: &'static str = F::CLASS;

    /// Every setting that the converter takes, for a [`Plugin`].
    pub fn settings() -> Vec<Setting> {
        settings::table(F::SETTINGS)
    }

    /// The plugin that builds this converter with [`new`](Self::new).
    pub fn plugin() -> Plugin {
        Plugin::converter(Self::CLASS, &Self::settings(), Self::new)
    }

    /// A converter of keys or of values, for the registry at `schema.registry.url`.
    ///
    /// `params` have no `key.converter.` or `value.converter.` prefix. Nothing
    /// is sent before the first record.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem with the settings.
    pub fn new(side: Side, params: &Params) -> Result<Self> {
        let settings = Settings::read(params, &Self::settings())?;
        let registry = connect::open(&settings);
        Self::from_settings(side, settings, registry)
    }

    /// A converter that uses the given registry client. `params` need no `schema.registry.url`.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem with the settings.
    pub fn with_registry(side: Side, params: &Params, registry: Arc<dyn Registry>) -> Result<Self> {
        // The URL is dropped from both, so that it is neither required nor reported as unknown.
        let (mut params, mut table) = (params.clone(), Self::settings());
        params.retain(|name| !url::URL.matches(name));
        table.retain(|setting| *setting != url::URL);
        Self::from_settings(side, Settings::read(&params, &table)?, Ok(registry))
    }

    /// Uses a custom subject name strategy, in place of the one in the settings.
    #[must_use]
    pub fn with_subject_strategy(mut self, strategy: impl SubjectStrategy + 'static) -> Self {
        self.naming.use_strategy(Arc::new(strategy));
        self.without_plans()
    }

    /// Reads and writes ids in another wire format, whatever the settings say.
    ///
    /// # Errors
    ///
    /// A configuration error if the format has message indexes, as Protobuf
    /// does, and the wire format cannot hold them.
    pub fn with_wire_format(mut self, wire: impl WireFormat + 'static) -> Result<Self> {
        Self::check_wire_format(&wire)?;
        self.wire = Wire::Other(Box::new(wire));
        Ok(self.without_plans())
    }

    /// The format.
    pub fn format(&self) -> &F {
        &self.format
    }

    // `registry` is a `Result` so that its errors are reported with the others.
    fn from_settings(
        side: Side,
        settings: Settings,
        registry: Result<Arc<dyn Registry>>,
    ) -> Result<Self> {
        let limits = Limits::from_settings(&settings);
        let own = Error::both(
            F::new(side, &settings),
            Options::new(side, F::HAS_MESSAGE_INDEXES, &settings),
        );
        let (registry, (format, (options, wire))) = Error::both(registry, own)?;
        let uncached = dry_run::wrap(registry, &settings);
        // A schema to read into asks for data of that schema.
        let keeps_bodies = settings.boolean(&settings::KEEP_BODIES) && options.reader.is_none();
        let checker = keeps_bodies.then(|| carrying::checker(side, &settings));
        Ok(Self {
            format,
            checker: checker.transpose()?,
            written: None,
            wire: Wire::Confluent(wire),
            side,
            limits,
            naming: SubjectNaming::new(side, &settings),
            registry: CachingRegistry::new(Arc::clone(&uncached), &settings),
            uncached,
            next_version: async_lock::Mutex::default(),
            plans: Plans::new(options.plan_capacity),
            options,
            settings,
            first_write: Once::new(),
            first_missing_version: Once::new(),
        })
    }

    fn check_wire_format(wire: &dyn WireFormat) -> Result<()> {
        if F::HAS_MESSAGE_INDEXES && !wire.supports_message_indexes() {
            return Err(Error::config(format!(
                "the wire format {wire:?} cannot hold the message indexes of {}",
                F::SCHEMA_TYPE
            )));
        }
        Ok(())
    }

    /// Plans depend on the subject strategy and the wire format.
    fn without_plans(mut self) -> Self {
        self.plans = Plans::new(self.options.plan_capacity);
        self
    }

    #[inline]
    fn wire(&self) -> &dyn WireFormat {
        match &self.wire {
            Wire::Confluent(wire) => wire,
            Wire::Other(wire) => &**wire,
        }
    }

    #[inline]
    fn wire_context(&self) -> WireContext<'_> {
        let mut cx = WireContext::new(self.side, &self.limits);
        cx.has_message_indexes = F::HAS_MESSAGE_INDEXES;
        cx
    }
}

impl<F: SchemaFormat> Plans<F> {
    fn new(capacity: usize) -> Self {
        Self {
            writers: SchemaCache::with_sizes(capacity, Writer::size_of),
            schemaless_writers: Cache::with_sizes(capacity, |_, it| Writer::size_of(it)),
            own_writers: Cache::new(capacity),
            readers: Cache::with_sizes(capacity, |_, it| {
                it.value.as_ref().map_or(0, |reader| reader.size)
            }),
        }
    }
}

impl<P> Writer<P> {
    fn size_of(cached: &CachedPlan<Self>) -> usize {
        cached.value.as_ref().map_or(0, |writer| writer.size)
    }
}

impl<F: SchemaFormat> fmt::Debug for RegistryConverter<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("RegistryConverter");
        fields
            .field("side", &self.side)
            .field("registry", &self.registry)
            .finish_non_exhaustive()
    }
}

impl Equivalent<PlanKey> for PlanKeyRef<'_> {
    #[inline]
    fn equivalent(&self, key: &PlanKey) -> bool {
        *self.0 == *key.0 && *self.1 == *key.1
    }
}
