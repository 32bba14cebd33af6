//! Finding out what one key or value is.

mod vendor;

use std::collections::HashMap;
use std::sync::Arc;

use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use crate::diagnosis::{AVRO_SCHEMA_HEADER, small_number};
use crate::registry::{IdRequest, Registered, Registry, SchemaRequest, WireId};
use crate::text::{Quoted, hide_url_passwords};
use crate::vendor_framing::VendorFraming;
use crate::{
    Converter, Data, DataRef, DecodeContext, Error, Format, Message, Params, Plugins,
    ReadableConverter, Result, Role, Schema, Side, SyncConverter,
};

const REGISTRY_URL: &str = "schema.registry.url";
const LONGEST_SAMPLE: usize = 1500;
/// How many subjects are searched for a schema that no strategy's subject holds.
const MOST_SUBJECTS: usize = 100;
const STRATEGIES: &str = "io.confluent.kafka.serializers.subject";

/// Finds out what the keys or the values of unknown messages are, and which settings read them.
///
/// ```
/// # #[cfg(feature = "json")] pollster::block_on(async {
/// use kconv::{Format, Message, Params, Plugins, Probe, Side};
///
/// let registry = Params::new().with("schema.registry.url", "mock://probe");
/// let mut probe = Probe::new(Side::Value, &registry, &Plugins::new())?;
///
/// let finding = probe.examine(&Message::new("orders").with_value(br#"{"id":1}"#)).await;
/// assert_eq!(finding.format, Some(Format::PlainJson));
/// assert_eq!(finding.settings[1], "value.converter.schemas.enable=false");
/// # Ok::<(), kconv::Error>(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct Probe {
    side: Side,
    client: Params,
    plugins: Plugins,
    registry: Option<Arc<dyn Registry>>,
    converters: HashMap<Format, Result<Arc<dyn Converter>>>,
}

/// Tells one kind of key or value from another, so that only one message of each kind need be
/// examined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(Kind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Absent,
    Registered(WireId),
    Vendor(VendorFraming),
    /// Whatever its format, with the schema of an envelope or of a container file.
    Bare(Format, Option<Schema>),
}

/// What a [`Probe`] has to say about a key or a value.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Finding {
    /// The likeliest format, unless there are no bytes, or they are a number, or they are for a
    /// converter of Apicurio's or Glue's.
    pub format: Option<Format>,
    /// For people: the format with the schema's id, subject and version, whether it is a Debezium
    /// event, and a sample or why there is none.
    pub lines: Vec<String>,
    /// The settings that read it, each as `NAME=VALUE`, with passwords hidden.
    pub settings: Vec<String>,
}

impl Probe {
    /// `client` has `schema.registry.url` and whatever else reaches the registry, without a prefix.
    /// If it names none, a message with a schema id is only recognised as such.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting of the registry's client.
    pub fn new(side: Side, client: &Params, plugins: &Plugins) -> Result<Self> {
        Ok(Self {
            side,
            client: client.clone(),
            plugins: plugins.clone(),
            registry: client
                .get(REGISTRY_URL)
                .map(|_| crate::registry::connect(client))
                .transpose()?,
            converters: HashMap::new(),
        })
    }

    /// The fingerprint of this side of a message, which is equal for all messages of the same
    /// format and schema. No registry is contacted.
    pub async fn fingerprint(&mut self, message: &Message<'_>) -> Fingerprint {
        if let Some(framing) = self.vendor_framing(message) {
            return Fingerprint(Kind::Vendor(framing));
        }
        Fingerprint(match self.guess(message) {
            None => Kind::Absent,
            Some((_, Some(id))) => Kind::Registered(id),
            Some((format @ (Format::Json | Format::Avro), _)) => {
                let data = self.decode(format, message).await.unwrap_or(Data::NULL);
                Kind::Bare(format, data.into_parts().0)
            }
            Some((format, _)) => Kind::Bare(format, None),
        })
    }

    /// Examines this side of a message. An error on the way is reported in the finding's lines.
    pub async fn examine(&mut self, message: &Message<'_>) -> Finding {
        if let Some(framing) = self.vendor_framing(message) {
            return self.examine_vendors(framing, message).await;
        }
        let Some((guess, id)) = self.guess(message) else {
            let absence = if self.side == Side::Key {
                "none"
            } else {
                "none: a tombstone"
            };
            return Finding {
                lines: vec![absence.to_owned()],
                ..Finding::default()
            };
        };
        let is_from_avro_file = self.is_from_avro_file(message);
        if !is_from_avro_file
            && let Some((number, class)) = self.bytes(message).and_then(small_number)
        {
            let settings = vec![format!("{}.converter={class}", self.side)];
            return Finding {
                lines: vec!["probably a number".to_owned(), number.to_string()],
                settings,
                format: None,
            };
        }
        let registered = match id {
            Some(id) => self.schema_of(id).await.map(Some),
            None => Ok(None),
        };
        let known = registered.as_ref().ok().and_then(Option::as_ref);
        // The bytes only hint at which of the three formats it is; the registry knows.
        let format = known.map_or(guess, |known| {
            Format::of_registered(known.schema.schema_type)
        });

        let mut finding = Finding {
            format: Some(format),
            lines: vec![format.to_string()],
            settings: self.settings(format),
        };
        if is_from_avro_file {
            finding.lines[0] += ", under its file's schema";
            // Only the converter's class is needed, and no registry.
            finding.settings.truncate(1);
        }
        if let Some(id) = id {
            finding.lines[0] = format!(
                "{}{format}, schema {id}",
                if known.is_some() { "" } else { "probably " }
            );
        }
        let data = match &registered {
            Ok(_) => self.decode(format, message).await,
            Err(error) => Err(error.clone()),
        };
        if let Some(known) = known {
            let name = data.as_ref().ok().and_then(|data| data.schema()?.name());
            self.add_subject(known, &message.topic, name, &mut finding)
                .await;
        }
        finding.lines.extend(describe(data));
        finding
    }

    fn bytes<'a>(&self, message: &'a Message<'_>) -> Option<&'a [u8]> {
        match self.side {
            Side::Key => message.key.as_deref(),
            Side::Value => message.value.as_deref(),
        }
    }

    fn guess(&self, message: &Message<'_>) -> Option<(Format, Option<WireId>)> {
        let bytes = self.bytes(message)?;
        let format = Format::guess(bytes, self.side, &message.headers);
        let id = WireId::find(self.side, &message.headers, bytes)
            .ok()
            .map(|(id, _)| id);
        Some((
            format,
            id.filter(|_| format.needs_registry() && !self.is_from_avro_file(message)),
        ))
    }

    fn is_from_avro_file(&self, message: &Message<'_>) -> bool {
        self.side == Side::Value
            && message
                .headers
                .iter()
                .any(|it| it.name == *AVRO_SCHEMA_HEADER)
    }

    /// Decodes this side of a message. Of a batch, it decodes only the first value.
    async fn decode(&mut self, format: Format, message: &Message<'_>) -> Result<Data> {
        let bytes = self.bytes(message);
        let converter = self.converters.entry(format).or_insert_with(|| {
            let own = match format.needs_registry() {
                true => self.client.clone(),
                false => format
                    .params(self.side)
                    .under(&format!("{}.converter.", self.side)),
            };
            self.plugins
                .find(Role::Converter, format.class())?
                .build_converter(self.side, &own)
        });
        let (converter, mut headers) = (converter.clone()?, message.headers.clone());
        let mut cx = DecodeContext::new(&message.topic, &mut headers);
        let first = bytes.map(|bytes| converter.split(bytes).0);
        // Warnings would be about settings that the user never made.
        converter
            .decode(&mut cx, first)
            .with_subscriber(NoSubscriber::new())
            .await
    }

    async fn schema_of(&self, id: WireId) -> Result<Registered> {
        let problem = match &self.registry {
            Some(registry) => match registry.by_id(&IdRequest::new(id)).await? {
                Some(found) => return Ok(found),
                None => format!("{} has no such schema", registry.description()),
            },
            None => "no schema registry is named".to_owned(),
        };
        Err(Error::data(problem)
            .with_help("name the registry that the producer uses in `schema.registry.url`"))
    }

    fn settings(&self, format: Format) -> Vec<String> {
        let mut params = format.params(self.side);
        if let Some(url) = self
            .client
            .get(REGISTRY_URL)
            .filter(|_| format.needs_registry())
        {
            params.insert(
                format!("{}.converter.{REGISTRY_URL}", self.side),
                hide_url_passwords(url),
            );
        }
        params
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect()
    }

    /// Adds the subject that holds a schema, and the strategy that leads there.
    async fn add_subject(
        &self,
        schema: &Registered,
        topic: &str,
        name: Option<&str>,
        finding: &mut Finding,
    ) {
        let (side, by_topic) = (self.side, format!("{topic}-{}", self.side));
        let likely = [Some(by_topic.clone()), schema.subject.clone()];
        let Some(registry) = self.registry.as_deref() else {
            return;
        };
        let mut place = find_among(registry, likely.into_iter().flatten().collect(), schema).await;
        if place.is_none() {
            let mut all = registry.subjects().await.unwrap_or_default();
            all.truncate(MOST_SUBJECTS);
            place = find_among(registry, all, schema).await;
        }
        let Some((version, subject)) = place else {
            return;
        };
        finding.lines[0] += &format!(", version {version} of the subject {}", Quoted(&subject));
        // A subject that ends in the record's name comes from one of the two record strategies.
        if subject != by_topic && name.is_some_and(|name| subject.ends_with(name)) {
            let start = if subject.starts_with(&format!("{topic}-")) {
                "Topic"
            } else {
                ""
            };
            let class = format!("{STRATEGIES}.{start}RecordNameStrategy");
            finding.settings.push(format!(
                "{side}.converter.{side}.subject.name.strategy={class}"
            ));
        }
    }
}

/// The version and the name of the first of these subjects that holds a schema.
async fn find_among(
    registry: &dyn Registry,
    subjects: Vec<String>,
    schema: &Registered,
) -> Option<(i32, String)> {
    for subject in subjects {
        let request = SchemaRequest::new(&subject, &schema.schema);
        if let Ok(Some(Registered {
            version: Some(version),
            ..
        })) = registry.look_up(&request).await
        {
            return Some((version, subject));
        }
    }
    None
}

/// The lines about some data: what it is and a sample, or why it could not be read.
fn describe(data: Result<Data>) -> Vec<String> {
    match data.and_then(|data| Ok((change_event(&data), sample(&data)?))) {
        Ok((event, sample)) => event.into_iter().chain([sample]).collect(),
        Err(error) => error.to_string().lines().map(str::to_owned).collect(),
    }
}

/// Says so if the data is one of Debezium's change events, with or without a schema.
fn change_event(data: &Data) -> Option<String> {
    let source = data.field("op").and(data.field("source")).ok()?;
    let text = |name| source.field(name).and_then(DataRef::as_str).ok();
    let table: Vec<_> = [text("schema").or(text("db")), text("table")]
        .into_iter()
        .flatten()
        .collect();
    let connector = text("connector")
        .map(|name| format!(" of {name}"))
        .unwrap_or_default();
    let table = if table.is_empty() {
        String::new()
    } else {
        format!(", table {}", Quoted(&table.join(".")))
    };
    Some(format!("a Debezium change event{connector}{table}"))
}

fn sample(data: &Data) -> Result<String> {
    let mut bytes = Vec::new();
    let _ = ReadableConverter::new(&Params::new())?.encode_sync(data, &mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let (shown, rest) = text.split_at(text.floor_char_boundary(LONGEST_SAMPLE));
    Ok(format!("{shown}{}", if rest.is_empty() { "" } else { "…" }))
}
