//! The converter that Avro, JSON Schema and Protobuf share, and its path for every record.
//!
//! The first sight of a schema is in `writing` and `reading`.

mod format;
mod public;
mod reading;
mod settings;
mod tool;
mod writing;

use std::fmt;
use std::sync::{Arc, Once};

use converter_core::internal::{Cache, Equivalent, SchemaCache, append_or_undo};
use converter_core::{
    Data, DecodeContext, EncodeContext, Encoded, Error, Header, Limits, Params, Result, Setting,
    Settings, Side, Text,
};

use crate::memo::{Expiry, Timed};
use crate::remembering::Remembering;
use crate::subject::{Naming, Subject};
use crate::wire::{header_name, id_header, in_header, remove_id_headers, visit_message_indexes};
use crate::{
    IdRequest, Registered, Registry, Resolved, SchemaType, SubjectStrategy, Version,
    VersionRequest, WireId, connect, dry_run,
};
pub use format::{Derived, Format, Import, OwnSchema, Reading, Target, Versioned};
pub(crate) use settings::both;
use settings::{IdSource, Options};
pub use tool::SchemaTool;

/// All of a registry converter but its [`Format`].
///
/// [`registry_converter!`](crate::registry_converter) wraps it in a public type.
pub struct RegistryConverter<F: Format> {
    format: F,
    side: Side,
    limits: Limits,
    settings: Settings,
    options: Options,
    naming: Naming,
    registry: Remembering,
    plans: Plans<F>,
    first_write: Once,
    first_missing_version: Once,
}

/// A plan, or for a moment the reason why there is none.
type Outcome<P> = Timed<Result<P>>;

struct Plans<F: Format> {
    writers: SchemaCache<Outcome<Writer<F::WritePlan>>>,
    schemaless_writers: Cache<Text, Outcome<Writer<F::WritePlan>>>,
    own_writers: Cache<OnTopic, Outcome<Writer<()>>>,
    readers: Cache<OnTopic, Outcome<F::ReadPlan>>,
}

struct Writer<P> {
    /// The id and any message indexes, for the front of the body or for the header.
    prefix: Vec<u8>,
    plan: P,
}

/// A message's prefix or the key of an [`OwnSchema`], and the topic. Hashes like [`OnTopicRef`].
#[derive(Clone, PartialEq, Eq, Hash)]
struct OnTopic(Box<[u8]>, Box<str>);

#[derive(Hash)]
struct OnTopicRef<'a>(&'a [u8], &'a str);

impl<F: Format> RegistryConverter<F> {
    /// The Java class name.
    pub const CLASS: &'static str = F::SCHEMA_TYPE.converter_class();

    const HAS_MESSAGE_INDEXES: bool = matches!(F::SCHEMA_TYPE, SchemaType::Protobuf);

    /// Every setting that the converter takes.
    pub fn settings() -> Vec<Setting> {
        settings::table(F::SETTINGS)
    }

    /// A converter for the registry that `params` name.
    pub fn new(side: Side, params: &Params) -> Result<Self> {
        let settings = Settings::read(params, &Self::settings())?;
        let registry = connect::open(&settings);
        Self::assemble(side, settings, registry)
    }

    /// A converter for `registry`, whatever `params` say about the connection.
    pub fn with_registry(side: Side, params: &Params, registry: Arc<dyn Registry>) -> Result<Self> {
        let (mut params, mut table) = (params.clone(), Self::settings());
        params.retain(|name| !connect::URL.matches(name));
        table.retain(|setting| *setting != connect::URL);
        Self::assemble(side, Settings::read(&params, &table)?, Ok(registry))
    }

    /// Names subjects by `strategy`, whatever the settings say.
    #[must_use]
    pub fn with_subject_strategy(mut self, strategy: Arc<dyn SubjectStrategy>) -> Self {
        self.naming.use_strategy(strategy);
        Self { plans: Plans::new(self.options.plan_capacity), ..self }
    }

    /// The format.
    pub fn format(&self) -> &F {
        &self.format
    }

    /// [`Converter::encode`](converter_core::Converter::encode), without its allocation.
    #[inline]
    pub async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        if self.format.is_tombstone(data) {
            remove_id_headers(self.side, cx.headers());
            return Ok(Encoded::Null);
        }
        let known = match data.schema() {
            Some(schema) => self.plans.writers.get(schema, cx.topic()),
            None => self.plans.schemaless_writers.get(cx.topic()),
        };
        let writer = match known.filter(|known| known.is_fresh()) {
            Some(known) => known,
            None => Box::pin(self.writer(cx, data.schema())).await?,
        };
        let Writer { prefix, plan } = plan_of(&writer)?;
        self.frame(prefix, cx.headers(), out, |out| self.format.write(plan, data.value(), out))
    }

    /// Encodes a body that `write` appends, under a schema that is not derived from Connect's.
    pub async fn encode_with(
        &self,
        cx: &mut EncodeContext<'_>,
        schema: &impl OwnSchema<F::Parsed>,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Encoded> {
        let known = self.plans.own_writers.get(&OnTopicRef(schema.key().as_bytes(), cx.topic()));
        let writer = match known.filter(|known| known.is_fresh()) {
            Some(known) => known,
            None => Box::pin(self.own_writer(cx, schema)).await?,
        };
        self.frame(&plan_of(&writer)?.prefix, cx.headers(), out, write)
    }

    /// [`Converter::decode`](converter_core::Converter::decode), without its allocation.
    #[inline]
    pub async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        let data = self.decode_with(cx, bytes, |plan, body| self.format.read(plan, body)).await?;
        Ok(data.unwrap_or(Data::NULL))
    }

    /// Decodes with `read` in the place of [`Format::read`]. A tombstone gives `None`.
    #[inline]
    pub async fn decode_with<T>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
        read: impl FnOnce(&F::ReadPlan, &[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(bytes) = bytes else {
            remove_id_headers(self.side, cx.headers());
            return Ok(None);
        };
        self.limits.check_message_bytes(bytes.len())?;
        let topic = cx.topic();
        let (prefix, body) = match self.unframe(cx.headers(), bytes) {
            Ok(parts) => parts,
            Err(error) => return Err(Box::pin(self.explain_prefix(error, cx, bytes)).await),
        };
        let known = self.plans.readers.get(&OnTopicRef(prefix, topic));
        let reader = match known.filter(|known| known.is_fresh()) {
            Some(known) => known,
            None => Box::pin(self.reader(prefix, topic)).await,
        };
        let decoded = read(plan_of(&reader)?, body)?;
        remove_id_headers(self.side, cx.headers());
        Ok(Some(decoded))
    }

    #[inline]
    fn frame(
        &self,
        prefix: &[u8],
        headers: &mut Vec<Header>,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Encoded> {
        append_or_undo(out, |out| {
            let start = out.len();
            if !self.options.writes_header {
                out.extend_from_slice(prefix);
            }
            write(out)?;
            self.limits.check_message_bytes(out.len() - start)
        })?;
        remove_id_headers(self.side, headers);
        if self.options.writes_header {
            headers.push(Header::new(header_name(self.side), Some(prefix.to_vec())));
        }
        Ok(Encoded::Bytes)
    }

    /// A message's id with any message indexes, and its body.
    #[inline]
    fn unframe<'a, 'b: 'a>(
        &'a self,
        headers: &'a [Header],
        bytes: &'b [u8],
    ) -> Result<(&'a [u8], &'b [u8])> {
        let header = match &self.options.id_source {
            IdSource::HeaderOrPrefix => id_header(self.side, headers),
            IdSource::Prefix => None,
            IdSource::Configured(prefix) => return Ok((prefix, bytes)),
        };
        match header {
            Some(header) => Ok((self.split_prefix(header).map_err(in_header(self.side))?.0, bytes)),
            None => self.split_prefix(bytes),
        }
    }

    #[inline]
    fn split_prefix<'a>(&self, bytes: &'a [u8]) -> Result<(&'a [u8], &'a [u8])> {
        let (_, mut rest) = WireId::split(bytes)?;
        if Self::HAS_MESSAGE_INDEXES {
            rest = visit_message_indexes(rest, &self.limits, |_| ())?;
        }
        Ok(bytes.split_at(bytes.len() - rest.len()))
    }

    fn assemble(
        side: Side,
        settings: Settings,
        registry: Result<Arc<dyn Registry>>,
    ) -> Result<Self> {
        let limits = Limits::from_settings(&settings);
        let own =
            both(F::new(side, &settings, limits), Options::new(side, F::SCHEMA_TYPE, &settings));
        let (registry, (format, options)) = both(registry, own)?;
        Ok(Self {
            format,
            side,
            limits,
            naming: Naming::new(side, &settings),
            registry: Remembering::new(dry_run::guard(registry, &settings), &settings),
            plans: Plans::new(options.plan_capacity),
            options,
            settings,
            first_write: Once::new(),
            first_missing_version: Once::new(),
        })
    }
}

/// The steps that writing and reading share.
impl<F: Format> RegistryConverter<F> {
    /// When a plan that is made now, perhaps from a latest version, must be made anew.
    fn plan_expiry(&self, uses_latest: bool) -> Expiry {
        let lifetimes = [
            uses_latest.then_some(self.registry.latest_lifetime),
            self.naming.asks_registry.then_some(self.registry.association_lifetime),
        ];
        let expiries = lifetimes.into_iter().flatten().map(|lifetime| lifetime.expiry());
        expiries.min().unwrap_or(Expiry::Never)
    }

    async fn schema_of_id(&self, id: WireId, subject: Option<&Subject>) -> Result<Registered> {
        let subject = subject.map(|subject| &*subject.name).filter(|_| matches!(id, WireId::Id(_)));
        let mut found = self.registry.by_id(&IdRequest { id, subject }).await?;
        // Within a context, a registry does not forgive a subject that lacks the id.
        if found.is_none() && subject.is_some() {
            found = self.registry.by_id(&IdRequest::new(id)).await?;
        }
        found.ok_or_else(|| {
            let registry = self.registry.description();
            Error::data(format!("{registry} has no schema with the {id}")).with_help(match id {
                WireId::Id(0) => {
                    "a dry run writes the id 0, and so it seems with an older Apicurio serializer, \
                     whose ids have 8 bytes unless it uses `Legacy4ByteIdHandler`"
                }
                _ => "check that this is the registry, and the context, that the id comes from",
            })
        })
    }

    async fn schema_of_version(&self, subject: &Subject, version: &Version) -> Result<Registered> {
        let found = self.registry.by_version(&VersionRequest::new(&subject.name, version)).await?;
        let mut found = found.ok_or_else(|| {
            let registry = self.registry.description();
            Error::data(format!("{registry} has no {version} under {subject}"))
                .with_help(self.naming.advice())
        })?;
        // Apicurio tells the format only when it is asked by id.
        if let Some(id) = found.id.filter(|_| found.schema.schema_type != F::SCHEMA_TYPE) {
            let by_id = self.schema_of_id(WireId::Id(id), Some(subject)).await?;
            found.schema.schema_type = by_id.schema.schema_type;
        }
        Ok(found)
    }

    async fn parse(&self, schema: &Registered) -> Result<F::Parsed> {
        self.check_format(schema.schema.schema_type)?;
        self.format.parse(&Resolved::fetch(&self.registry, schema, &self.limits).await?)
    }

    fn check_format(&self, found: SchemaType) -> Result<()> {
        if found == F::SCHEMA_TYPE {
            return Ok(());
        }
        Err(Error::data(format!("its format is {found}, not {}", F::SCHEMA_TYPE))
            .with_help(format!("try {}.converter={}", self.side, found.converter_class())))
    }
}

impl<F: Format> Plans<F> {
    fn new(capacity: usize) -> Self {
        Self {
            writers: SchemaCache::new(capacity),
            schemaless_writers: Cache::new(capacity),
            own_writers: Cache::new(capacity),
            readers: Cache::new(capacity),
        }
    }
}

impl<F: Format> fmt::Debug for RegistryConverter<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("RegistryConverter");
        fields.field("side", &self.side).field("registry", &self.registry).finish_non_exhaustive()
    }
}

impl Equivalent<OnTopic> for OnTopicRef<'_> {
    #[inline]
    fn equivalent(&self, key: &OnTopic) -> bool {
        *self.0 == *key.0 && *self.1 == *key.1
    }
}

#[inline]
fn plan_of<P>(outcome: &Outcome<P>) -> Result<&P> {
    outcome.value.as_ref().map_err(Error::clone)
}
