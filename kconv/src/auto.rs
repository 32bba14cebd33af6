//! Reading keys or values whose format is found for each message.

use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use converter_core::cache::Cache;
use converter_core::text::Quoted;
use converter_core::{
    ByteArrayConverter, Converter, Data, DecodeContext, EncodeContext, Encoded, Error, ErrorKind,
    LongConverter, Params, Result, Side, StringConverter, SyncConverter, async_trait,
};
use converter_json::JsonConverter;
use converter_registry::wire::Confluent;
use converter_registry::{IdRequest, Registry, SchemaRequest, WireId};

use crate::diagnosis::{AVRO_SCHEMA_HEADER, small_number};
use crate::json_parts::visit_json_parts;
use crate::vendor_framing::VendorFraming;
use crate::{Format, Plugins, unprefixed};

const REGISTRY_URL: &str = "schema.registry.url";
const MOST_IDS: usize = 1000;
/// How long an id that the registry lacks is not asked for again, as in the converters.
const MISSING_ID_LIFETIME: Duration = Duration::from_secs(1);

/// Reads each key or value in the format that it turns out to have. It does not write.
///
/// | The bytes | Are read as |
/// | --- | --- |
/// | have a schema id, before them or in a header | Avro, Protobuf or JSON Schema, as the registry says |
/// | are a JSON object or array | JSON, with or without `JsonConverter`'s envelope |
/// | are other UTF-8 with no control characters | a string, also if that spells a number |
/// | are anything else | bytes, with one warning |
///
/// Binary data may start as a schema id does. So a value that cannot be read under its id is an
/// error, and such a key is read as bytes, with the warning. Eight bytes may be an int64, and are
/// read under their id only if the topic's own subject has that schema.
///
/// ```
/// # pollster::block_on(async {
/// use kconv::{AutoConverter, Components, Decoder, Message, Params, Plugins, Side};
///
/// let params = Params::new().with("schema.registry.url", "mock://auto");
/// let auto = |side| AutoConverter::new(side, &params, &Plugins::new());
/// let components = Components::new()
///     .with_key_converter(auto(Side::Key)?)
///     .with_value_converter(auto(Side::Value)?);
///
/// let message = Message::new("orders").with_key(b"007").with_value(br#"{"id":7}"#);
/// let mut records = Vec::new();
/// Decoder::from_components(&components)?.decode(&message, &mut records).await?;
/// assert_eq!(records[0].key.as_ref().as_str()?, "007");
/// assert_eq!(records[0].value.field("id")?.as_i64()?, 7);
/// # Ok::<(), kconv::Error>(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct AutoConverter {
    side: Side,
    params: Params,
    plugins: Plugins,
    registry: Option<Arc<dyn Registry>>,
    /// What the registry has said of each id on each topic.
    ids: Cache<(WireId, String), Answer>,
    /// Each is built when it is first needed, so that one format's settings trouble no other.
    registered: [(Format, LazyConverter); 3],
    envelope: JsonConverter,
    plain_json: JsonConverter,
    text: StringConverter,
    bytes: ByteArrayConverter,
    first_bytes: Once,
}

type LazyConverter = OnceLock<Result<Arc<dyn Converter>>>;

#[derive(Clone, Copy, Debug)]
enum Answer {
    Missing {
        since: Instant,
    },
    Found {
        format: Format,
    },
    /// The subject `TOPIC-key` or `TOPIC-value` has it, or is known to lack it.
    Placed {
        format: Format,
        is_of_topic: bool,
    },
}

impl AutoConverter {
    /// Takes a connector's settings, of which it reads the registry, the limits, `allow.loss` and
    /// those of this side's converter. With no registry, a value that has a schema id is an error.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting.
    pub fn new(side: Side, params: &Params, plugins: &Plugins) -> Result<Self> {
        let own = params.under(&format!("{side}.converter."));
        let shared = unprefixed::limits_and_loss(own.over(params));
        // The three converters that have a registry find it alike, and a build may have only one.
        let formats = [Format::Avro, Format::JsonSchema, Format::Protobuf];
        let settings_of = |format: &Format| {
            let chosen = plugins.converter_params(side, &format.params(side).over(params));
            chosen.map(|(_, own)| own)
        };
        let is_built = |format: &&Format| plugins.iter().any(|it| it.class() == format.class());
        let client = formats.iter().find(is_built).map(settings_of).transpose()?;
        let client = client.filter(|client| client.get(REGISTRY_URL).is_some());
        let mut limits = shared.clone();
        limits.retain(|name| name.starts_with("limits."));
        Ok(Self {
            side,
            params: params.clone(),
            plugins: plugins.clone(),
            registry: client
                .as_ref()
                .map(converter_registry::connect)
                .transpose()?,
            ids: Cache::new(MOST_IDS),
            registered: formats.map(|format| (format, OnceLock::new())),
            envelope: JsonConverter::new(&shared)?,
            plain_json: JsonConverter::new(&shared.with("schemas.enable", "false"))?,
            text: StringConverter::new(&limits)?,
            bytes: ByteArrayConverter::new(&limits)?,
            first_bytes: Once::new(),
        })
    }

    /// `None` if the bytes have no schema id of any kind.
    async fn read_by_id(&self, cx: &mut DecodeContext<'_>, bytes: &[u8]) -> Result<Option<Data>> {
        match VendorFraming::of(bytes, self.side, cx.headers()) {
            None | Some(VendorFraming::ApicurioJson(_)) => {}
            Some(framing) => {
                let error = Error::data("it has no schema id of Confluent's");
                return Err(error.with_help(framing.advice(self.side)));
            }
        }
        let name = Confluent::header_name(self.side);
        let is_in_header = (cx.headers().iter().rfind(|it| it.name == name))
            .is_some_and(|header| header.value.is_some());
        let id = match WireId::find(self.side, cx.headers(), bytes) {
            Err(error) if is_in_header => return Err(error),
            // No schema has the id 0, with which a small int64 starts.
            Err(_) | Ok((WireId::Id(..=0), _)) if !is_in_header => return Ok(None),
            found => found?.0,
        };
        let may_be_number = !is_in_header && bytes.len() == size_of::<i64>();
        let format = match may_be_number {
            true => self.format_in_topic(id, cx.topic()).await?,
            false => self.format_of(id, cx.topic()).await?,
        };
        let converter = self.converter(format)?;
        converter.decode(cx, Some(bytes)).await.map(Some)
    }

    async fn format_of(&self, id: WireId, topic: &str) -> Result<Format> {
        let (key, registry) = ((id, topic.to_owned()), self.registry(id)?);
        match self.ids.get_shared(&key).as_deref() {
            Some(&(Answer::Found { format } | Answer::Placed { format, .. })) => return Ok(format),
            Some(Answer::Missing { since }) if since.elapsed() < MISSING_ID_LIFETIME => {}
            _ => {
                if let Some(found) = registry.by_id(&IdRequest::new(id)).await? {
                    let format = Format::of_registered(found.schema.schema_type);
                    self.ids.insert(key, Answer::Found { format });
                    return Ok(format);
                }
                let since = Instant::now();
                self.ids.insert(key, Answer::Missing { since });
            }
        }
        let problem = format!("{} has no schema with the {id}", registry.description());
        Err(Error::data(problem).with_help(format!(
            "check that this is the producer's registry; if the {} has no schema id, name its converter",
            self.side
        )))
    }

    /// [`format_of`](Self::format_of), for bytes that may as well be an int64.
    async fn format_in_topic(&self, id: WireId, topic: &str) -> Result<Format> {
        let (side, format) = (self.side, self.format_of(id, topic).await?);
        let (key, subject) = ((id, topic.to_owned()), format!("{topic}-{side}"));
        let known = self.ids.get_shared(&key).map(|answer| *answer);
        let is_of_topic = match known {
            Some(Answer::Placed { is_of_topic, .. }) => is_of_topic,
            _ => {
                let is_of_topic = self.is_under(id, &subject).await?;
                self.ids.insert(
                    key,
                    Answer::Placed {
                        format,
                        is_of_topic,
                    },
                );
                is_of_topic
            }
        };
        is_of_topic.then_some(format).ok_or_else(|| {
            Error::data(format!(
                "it may be an int64, or {format} under the schema with the {id}, which is not in {}",
                Quoted(&subject)
            ))
            .with_help(format!(
                "choose with {side}.converter={} or {side}.converter={}",
                LongConverter::CLASS,
                format.class()
            ))
        })
    }

    async fn is_under(&self, id: WireId, subject: &str) -> Result<bool> {
        let registry = self.registry(id)?;
        let Some(found) = registry.by_id(&IdRequest::new(id)).await? else {
            return Ok(false);
        };
        // Messages outlive the soft deletion of their schema.
        let mut request = SchemaRequest::new(subject, &found.schema);
        request.include_deleted = true;
        Ok(registry.look_up(&request).await?.is_some())
    }

    fn registry(&self, id: WireId) -> Result<&dyn Registry> {
        self.registry.as_deref().ok_or_else(|| {
            Error::data(format!(
                "it seems to have the schema {id}, and no registry is named"
            ))
            .with_help("name the registry that the producer uses in `schema.registry.url`")
        })
    }

    fn converter(&self, format: Format) -> Result<&dyn Converter> {
        let [avro, others @ ..] = &self.registered;
        let (_, cell) = others.iter().find(|it| it.0 == format).unwrap_or(avro);
        let params = || format.params(self.side).over(&self.params);
        let built = cell.get_or_init(|| self.plugins.converter(self.side, &params()));
        built.as_deref().map_err(Error::clone)
    }

    fn read_bare(&self, cx: &DecodeContext<'_>, bytes: &[u8]) -> Result<Data> {
        // The body of a container file's record may look like anything.
        let is_avro = self.side == Side::Value
            && cx.headers().iter().any(|it| it.name == *AVRO_SCHEMA_HEADER);
        let format = Format::guess(bytes, self.side, &[]);
        if is_avro || format == Format::Bytes || format.needs_registry() {
            let mut why = Error::data("it is not text, and has no schema id");
            if let Some((_, class)) = small_number(bytes) {
                why = why.with_help(format!("for a number, set {}.converter={class}", self.side));
            }
            return self.read_as_bytes(cx, bytes, &why);
        }
        // JsonConverter would also take `[007]` and a string in quotes, and change their text.
        let is_json = str::from_utf8(bytes).is_ok_and(|it| visit_json_parts(it, |_, _| {}).is_ok());
        let envelope = (format == Format::Json).then_some(&self.envelope);
        let readers = envelope.into_iter().chain([&self.plain_json]);
        let json = (readers.filter(|_| is_json)).find_map(|it| it.decode_sync(Some(bytes)).ok());
        json.map_or_else(|| self.text.decode_sync(Some(bytes)), Ok)
    }

    fn read_as_bytes(&self, cx: &DecodeContext<'_>, bytes: &[u8], why: &Error) -> Result<Data> {
        self.first_bytes.call_once(|| {
            let (side, topic) = (self.side, Quoted(cx.topic()));
            tracing::warn!("a {side} in {topic} is read as bytes, as later ones may be: {why}");
        });
        self.bytes.decode_sync(Some(bytes))
    }
}

#[async_trait]
impl Converter for AutoConverter {
    async fn encode(
        &self,
        _: &mut EncodeContext<'_>,
        _: &Data,
        _: &mut Vec<u8>,
    ) -> Result<Encoded> {
        Err(Error::config("AutoConverter only reads"))
    }

    async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        let Some(bytes) = bytes else {
            let name = Confluent::header_name(self.side);
            cx.headers_mut().retain(|header| header.name != name);
            return Ok(Data::NULL);
        };
        match self.read_by_id(cx, bytes).await {
            Ok(Some(data)) => Ok(data),
            Ok(None) => self.read_bare(cx, bytes),
            // Hashes, UUIDs and numbers are common keys, and some of each start with the byte 0.
            Err(error) if self.side == Side::Key && error.kind() == ErrorKind::Data => {
                self.read_as_bytes(cx, bytes, &error)
            }
            Err(error) => Err(error),
        }
    }
}
