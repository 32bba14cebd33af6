//! The transform that moves schema ids from one registry to another.

use std::fmt;

use converter_core::cache::Cache;
use converter_core::{
    AsyncTransform, Data, Error, Limits, Params, Plugin, Record, Result, Schema, Setting, Settings,
    Side, Transform, Value, async_trait,
};

use super::caching_registry::size;
use super::{
    CachedPlan, Derived, PlanKey, PlanKeyRef, Reading, RegistryConverter, SchemaFormat, Target,
};
use crate::wire::Confluent;
use crate::{Resolved, SchemaType, WireId};

const SOURCE_URL: Setting = Setting::list(
    "src.schema.registry.url",
    "The registry that the ids come from.",
)
.required();
const TARGET_URL: Setting = Setting::list(
    "dest.schema.registry.url",
    "The registry that the schemas are copied to.",
)
.required();
const KEYS: Setting = Setting::boolean(
    "transfer.message.keys",
    "Whether keys have schema ids too; turn it off for keys such as strings.",
)
.with_default("true");
const HEADERS: Setting = Setting::boolean(
    "include.message.headers",
    "Whether headers are kept; one that holds a schema id always is.",
)
.with_default("true");
const CAPACITY: Setting = size("schema.capacity", "How many pairs of ids to remember.");

const OWN: &[Setting] = &[
    SOURCE_URL,
    TARGET_URL,
    KEYS,
    HEADERS,
    CAPACITY,
    Setting::text(
        "src.*",
        "Any setting of the source's registry client, such as `src.basic.auth.user.info`.",
    )
    .secret(),
    Setting::text(
        "dest.*",
        "The same for the target's, and others such as `dest.auto.register.schemas`.",
    )
    .secret(),
];

/// A transform that copies each record's schemas to another registry, and rewrites their ids.
///
/// Keys and values must be bytes, as in MirrorMaker or behind `ByteArrayConverter`. They may be
/// Avro, JSON Schema or Protobuf, and their bodies are never decoded. A schema is registered as it
/// is, after its references, under the subject of the record's topic. An id stays where it was:
/// before the body, or in its header.
///
/// ```
/// use converter_core::{Data, Params, Record, Transform};
/// use converter_registry::{SchemaRegistryTransfer, SchemaRequest, SchemaText, SchemaType};
///
/// let source = converter_registry::connect(&Params::new().with("schema.registry.url", "mock://eu"))?;
/// for text in [r#""string""#, r#""long""#] {
///     let schema = SchemaText::new(SchemaType::Avro, text);
///     pollster::block_on(source.register(&SchemaRequest::new("counts-value", &schema)))?;
/// }
///
/// let params = Params::new()
///     .with("src.schema.registry.url", "mock://eu")
///     .with("dest.schema.registry.url", "mock://us");
/// let record = Record::new("eu.counts").with_value(Data::schemaless(vec![0_u8, 0, 0, 0, 2, 14]));
/// let record = SchemaRegistryTransfer::new(&params)?.apply(record)?.unwrap();
/// assert_eq!(record.value, Data::schemaless(vec![0_u8, 0, 0, 0, 1, 14]));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct SchemaRegistryTransfer {
    keys: Option<SideTransfer>,
    values: SideTransfer,
    keeps_headers: bool,
}

struct SideTransfer {
    source: RegistryConverter<AnyFormat>,
    target: RegistryConverter<AnyFormat>,
    /// The target's id by the source's, and by the topic.
    ids: Cache<PlanKey, CachedPlan<WireId>>,
}

/// The bytes that start with a side's id, as they are to be.
struct Rewritten {
    side: Side,
    /// The position of the header that holds them, unless they are the key or the value.
    header: Option<usize>,
    bytes: Vec<u8>,
}

impl SchemaRegistryTransfer {
    /// The Java class name.
    pub const CLASS: &'static str =
        "cricket.jmoore.kafka.connect.transforms.SchemaRegistryTransfer";

    /// A transform with these settings, which have no prefix. Nothing is sent before the first
    /// record.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem with the settings.
    pub fn new(params: &Params) -> Result<Self> {
        let settings = Settings::read(params, &Self::settings())?;
        let values = SideTransfer::new(Side::Value, &settings)?;
        let keys = (settings.boolean(&KEYS)).then(|| SideTransfer::new(Side::Key, &settings));
        Ok(Self {
            keys: keys.transpose()?,
            values,
            keeps_headers: settings.boolean(&HEADERS),
        })
    }

    /// The plugin that builds this transform with [`new`](Self::new).
    pub fn plugin() -> Plugin {
        Plugin::transform(Self::CLASS, &Self::settings(), Self::new)
    }

    fn settings() -> Vec<Setting> {
        [OWN, Limits::SETTINGS].concat()
    }
}

impl Transform for SchemaRegistryTransfer {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        pollster::block_on(self.apply_async(&mut record)).map(|()| Some(record))
    }

    fn as_async(&self) -> Option<&dyn AsyncTransform> {
        Some(self)
    }
}

#[async_trait]
impl AsyncTransform for SchemaRegistryTransfer {
    async fn apply_async(&self, record: &mut Record) -> Result<()> {
        let key = match &self.keys {
            Some(keys) => keys.rewrite(record).await?,
            None => None,
        };
        let value = self.values.rewrite(record).await?;
        // Nothing changes before both ids are known, or a retry would rewrite the key's twice.
        for it in key.into_iter().chain(value) {
            let place = match (it.header, it.side) {
                (Some(position), _) => &mut record.headers[position].value,
                (None, Side::Key) => &mut record.key,
                (None, Side::Value) => &mut record.value,
            };
            *place.value_mut() = it.bytes.into();
        }
        if !self.keeps_headers {
            let of_ids = [Side::Key, Side::Value].map(Confluent::header_name);
            record.headers.retain(|it| of_ids.contains(&&*it.name));
        }
        Ok(())
    }
}

impl SideTransfer {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let mut limits = settings.params().clone();
        limits.retain(|name| name.starts_with("limits."));
        let converter = |prefix| {
            let params = settings.params().under(prefix).over(&limits);
            RegistryConverter::new(side, &params)
        };
        let (source, target) = Error::both(converter("src."), converter("dest."))?;
        Ok(Self {
            source,
            target,
            ids: Cache::new(settings.size(&CAPACITY)),
        })
    }

    /// `None` for a null.
    async fn rewrite(&self, record: &Record) -> Result<Option<Rewritten>> {
        let side = self.source.side;
        let data = match side {
            Side::Key => &record.key,
            Side::Value => &record.value,
        };
        if data.is_null() {
            return Ok(None);
        }
        // As for a converter, the last header of that name counts, unless it is null.
        let name = Confluent::header_name(side);
        let header = (record.headers.iter().rposition(|it| it.name == name))
            .filter(|&position| !record.headers[position].value.is_null());
        let (data, converter) = match header {
            Some(position) => (&record.headers[position].value, "header"),
            None => (data, side.as_str()),
        };
        let Value::Bytes(bytes) = data.value() else {
            return Err(Error::config(format!("the {converter} is not bytes"))
                .with_help(format!("set `{converter}.converter=ByteArrayConverter`")));
        };
        // Any message indexes follow the id, and stay as they are, like the body.
        let (id, rest) = WireId::split(bytes).map_err(|error| without_id(error, side))?;
        let key = PlanKeyRef(&bytes[..bytes.len() - rest.len()], &record.topic);
        let known = match self.ids.get(&key).filter(|known| known.is_fresh()) {
            Some(known) => known,
            None => {
                let found = Box::pin(self.copy_schema(id, &record.topic)).await;
                let found = found.map_err(|error| error.context(format!("the {side}'s {id}")));
                let expiry = self.target.plan_expiry(false);
                let found = self.target.registry.expiring_plan(found, expiry);
                self.ids.insert(PlanKey(key.0.into(), key.1.into()), found)
            }
        };
        let mut rewritten = Vec::with_capacity(bytes.len());
        known.value.clone()?.append(&mut rewritten);
        rewritten.extend_from_slice(rest);
        Ok(Some(Rewritten {
            side,
            header,
            bytes: rewritten,
        }))
    }

    async fn copy_schema(&self, id: WireId, topic: &str) -> Result<WireId> {
        let (source, target) = (&self.source, &self.target);
        // The record has its remote topic by now, which names no subject in the source.
        let found = source.schema_of_id(id, None).await?;
        let derived = source.carried(&found).await?.into_derived();
        let subject = target.subject_for(topic, &derived).await?;
        let copy = target.find_or_register(&subject, None, &derived?).await?;
        // A GUID stays a GUID, unless the target has none. Readers take either in both places.
        match (id, copy.guid) {
            (WireId::Guid(_), Some(guid)) => Ok(WireId::Guid(guid)),
            _ => target.id_of(&copy),
        }
    }
}

impl fmt::Debug for SideTransfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SideTransfer")
            .field("source", &self.source)
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}

#[cold]
fn without_id(error: Error, side: Side) -> Error {
    const PREDICATE: &str = "let a `predicate` choose the topics that have schema ids";
    let error = error.context(format!("the {side} has no schema id"));
    error.with_help(match side {
        Side::Key => format!("set `{}=false`, or {PREDICATE}", KEYS.name()),
        Side::Value => PREDICATE.to_owned(),
    })
}

/// The format of a converter that only fetches and registers schemas, each with its own format.
struct AnyFormat;

fn no_records<T>() -> Result<T> {
    Err(Error::config("this converter only copies schemas"))
}

impl SchemaFormat for AnyFormat {
    const SCHEMA_TYPE: SchemaType = SchemaType::Other("ANY");
    const SETTINGS: &'static [Setting] = &[];

    type Parsed = ();
    type WritePlan = ();
    type ReadPlan = ();

    fn new(_: Side, _: &Settings) -> Result<Self> {
        Ok(Self)
    }

    fn derive(&self, _: Option<&Schema>) -> Result<Derived> {
        no_records()
    }

    fn parse(&self, _: &Resolved) -> Result<()> {
        no_records()
    }

    fn write_plan(&self, _: Option<&Schema>, _: Target<'_, ()>) -> Result<()> {
        no_records()
    }

    fn read_plan(&self, _: Reading<'_, ()>) -> Result<()> {
        no_records()
    }

    fn connect_schema(&self, (): &()) -> Option<Schema> {
        None
    }

    fn write(&self, (): &(), _: &Value, _: &mut Vec<u8>) -> Result<()> {
        no_records()
    }

    fn read(&self, (): &(), _: &[u8]) -> Result<Data> {
        no_records()
    }
}
