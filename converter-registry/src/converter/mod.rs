//! The converter that Avro, JSON Schema and Protobuf share, and its path for every record.
//!
//! The first sight of a schema is in `writing` and `reading`.

mod fetching;
mod format;
mod public;
mod reading;
mod settings;
mod tool;
mod versions;
mod writing;

use std::fmt;
use std::sync::{Arc, Once};

use converter_core::buffer::append_or_undo;
use converter_core::cache::{Cache, Cached, Equivalent, SchemaCache};
use converter_core::{
    Data, DecodeContext, EncodeContext, Encoded, Error, Header, Limits, Params, Result, Setting,
    Settings, Side, Text,
};

use crate::memo::Timed;
use crate::remembering::Remembering;
use crate::subject::Naming;
use crate::wire::{header_name, id_header, in_header, remove_id_headers, visit_message_indexes};
use crate::{Registry, SchemaType, SubjectStrategy, WireId, connect, dry_run};
pub use format::{Derived, Format, Import, OwnSchema, Reading, Target, Versioned};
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
    /// The same registry, for an answer that must be fresh.
    uncached: Arc<dyn Registry>,
    /// Held from asking for a latest version until the one after it is registered.
    next_version: tokio::sync::Mutex<()>,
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
        Self {
            plans: Plans::new(self.options.plan_capacity),
            ..self
        }
    }

    /// The format.
    pub fn format(&self) -> &F {
        &self.format
    }

    /// Encodes, unless the schema's plan has to be made first.
    #[inline]
    pub fn encode_at_once(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Option<Result<Encoded>> {
        if self.format.is_tombstone(data) {
            remove_id_headers(self.side, cx.headers_mut());
            return Some(Ok(Encoded::Null));
        }
        let known = match data.schema() {
            Some(schema) => self.plans.writers.get(schema, cx.topic()),
            None => self.plans.schemaless_writers.get(cx.topic()),
        }?;
        known.is_fresh().then(|| self.write(&known, cx, data, out))
    }

    /// Encodes what [`encode_at_once`](Self::encode_at_once) could not.
    pub async fn encode_first(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        let writer = self.writer(cx, data.schema()).await?;
        self.write(&writer, cx, data, out)
    }

    /// Encodes a body that `write` appends, under a schema that is not derived from Connect's.
    pub async fn encode_with(
        &self,
        cx: &mut EncodeContext<'_>,
        schema: &impl OwnSchema<F::Parsed>,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Encoded> {
        let known = self
            .plans
            .own_writers
            .get(&OnTopicRef(schema.key().as_bytes(), cx.topic()));
        let writer = match known.filter(|known| known.is_fresh()) {
            Some(known) => known,
            None => Box::pin(self.own_writer(cx, schema)).await?,
        };
        self.frame(&plan_of(&writer)?.prefix, cx.headers_mut(), out, write)
    }

    /// Decodes, unless the prefix is bad or its plan has to be made first.
    #[inline]
    pub fn decode_at_once(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
    ) -> Option<Result<Data>> {
        let Some(bytes) = bytes else {
            remove_id_headers(self.side, cx.headers_mut());
            return Some(Ok(Data::NULL));
        };
        self.limits.check_message_bytes(bytes.len()).ok()?;
        let topic = cx.topic();
        let (prefix, body) = self.unframe(cx.headers(), bytes).ok()?;
        let reader = self.known_reader(prefix, topic)?;
        let data = self.format.read(reader.value.as_ref().ok()?, body);
        if data.is_ok() {
            remove_id_headers(self.side, cx.headers_mut());
        }
        Some(data)
    }

    /// Decodes what [`decode_at_once`](Self::decode_at_once) could not.
    pub async fn decode_first(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
    ) -> Result<Data> {
        let data = self
            .decode_with(cx, bytes, |plan, body| self.format.read(plan, body))
            .await?;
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
            remove_id_headers(self.side, cx.headers_mut());
            return Ok(None);
        };
        self.limits.check_message_bytes(bytes.len())?;
        let topic = cx.topic();
        let (prefix, body) = match self.unframe(cx.headers(), bytes) {
            Ok(parts) => parts,
            Err(error) => return Err(Box::pin(self.explain_prefix(error, cx, bytes)).await),
        };
        let reader = match self.known_reader(prefix, topic) {
            Some(known) => known,
            None => Box::pin(self.reader(prefix, topic)).await,
        };
        let decoded = read(plan_of(&reader)?, body)?;
        remove_id_headers(self.side, cx.headers_mut());
        Ok(Some(decoded))
    }

    #[inline]
    fn known_reader(&self, prefix: &[u8], topic: &str) -> Option<Cached<Outcome<F::ReadPlan>>> {
        self.plans
            .readers
            .get(&OnTopicRef(prefix, topic))
            .filter(|known| known.is_fresh())
    }

    #[inline]
    fn write(
        &self,
        writer: &Outcome<Writer<F::WritePlan>>,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        let Writer { prefix, plan } = plan_of(writer)?;
        self.frame(prefix, cx.headers_mut(), out, |out| {
            self.format.write(plan, data.value(), out)
        })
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
            Some(header) => Ok((
                self.split_prefix(header).map_err(in_header(self.side))?.0,
                bytes,
            )),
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
        let own = Error::both(
            F::new(side, &settings),
            Options::new(side, F::SCHEMA_TYPE, &settings),
        );
        let (registry, (format, options)) = Error::both(registry, own)?;
        let uncached = dry_run::guard(registry, &settings);
        Ok(Self {
            format,
            side,
            limits,
            naming: Naming::new(side, &settings),
            registry: Remembering::new(Arc::clone(&uncached), &settings),
            uncached,
            next_version: tokio::sync::Mutex::default(),
            plans: Plans::new(options.plan_capacity),
            options,
            settings,
            first_write: Once::new(),
            first_missing_version: Once::new(),
        })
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
        fields
            .field("side", &self.side)
            .field("registry", &self.registry)
            .finish_non_exhaustive()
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
