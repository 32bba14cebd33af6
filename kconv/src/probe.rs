//! Finding out what one key or value is.

use std::collections::HashMap;
use std::sync::Arc;

use kconv::internal::{AVRO_SCHEMA_HEADER, small_number};
use kconv::registry::{IdRequest, Registered, Registry, SchemaRequest, WireId};
use kconv::text::{Quoted, hide_url_passwords};
use kconv::{
    Converter, Data, DataRef, DecodeContext, Error, Format, Message, Params, ReadableConverter,
    Result, Role, Schema, Side, SyncConverter,
};
use pollster::block_on;
use tracing::subscriber::{NoSubscriber, with_default};

use crate::input::reading_avro_files;
use crate::schema_file::Language;
use crate::sides::{self, REGISTRY_URL};

const LONGEST_SAMPLE: usize = 1500;
/// How many subjects are searched for a schema that no strategy's subject holds.
const MOST_SUBJECTS: usize = 100;
const STRATEGIES: &str = "io.confluent.kafka.serializers.subject";

/// What tells one kind of key or value from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Absent,
    Registered(WireId),
    /// Whatever its format, with the schema of an envelope or of a container file.
    Bare(Format, Option<Schema>),
}

/// What there is to say about a key or value.
#[derive(Default)]
pub(super) struct Finding {
    pub(super) lines: Vec<String>,
    pub(super) settings: Vec<String>,
}

/// Examines one side of messages.
pub(super) struct Probe {
    side: Side,
    client: Params,
    registry: Arc<dyn Registry>,
    converters: HashMap<Format, Result<Arc<dyn Converter>>>,
}

impl Probe {
    pub(super) fn new(side: Side, params: &Params) -> Result<Self> {
        let client = sides::registry_client(side, params)?;
        let registry = kconv::registry::connect(&client)?;
        Ok(Self {
            side,
            client,
            registry,
            converters: HashMap::new(),
        })
    }

    pub(super) fn shape(&mut self, message: &Message<'_>) -> Shape {
        match self.guess(message) {
            None => Shape::Absent,
            Some((_, Some(id))) => Shape::Registered(id),
            Some((format @ (Format::Json | Format::Avro), _)) => {
                let data = self.decode(format, message).unwrap_or(Data::NULL);
                Shape::Bare(format, data.into_parts().0)
            }
            Some((format, _)) => Shape::Bare(format, None),
        }
    }

    pub(super) fn examine(&mut self, message: &Message<'_>) -> Finding {
        let Some((guess, id)) = self.guess(message) else {
            let absence = if self.side == Side::Key {
                "none"
            } else {
                "none: a tombstone"
            };
            return Finding {
                lines: vec![absence.to_owned()],
                settings: Vec::new(),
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
            };
        }
        let registered = id.map(|id| block_on(self.schema_of(id))).transpose();
        let known = registered.as_ref().ok().and_then(Option::as_ref);
        let language = known.map(|known| Language::of_registered(known.schema.schema_type));
        let format = language
            .and_then(Language::in_registry)
            .map_or(guess, |(format, _)| format);

        let mut finding = Finding {
            lines: vec![format.to_string()],
            settings: self.settings(format),
        };
        if is_from_avro_file {
            finding.lines[0] += ", under its file's schema";
            finding.settings.truncate(1);
        }
        if let Some(id) = id {
            finding.lines[0] = format!(
                "{}{format}, schema {id}",
                if known.is_some() { "" } else { "probably " }
            );
        }
        let data = registered
            .clone()
            .and_then(|_| self.decode(format, message));
        if let Some(known) = known {
            let name = data.as_ref().ok().and_then(|data| data.schema()?.name());
            self.add_subject(known, &message.topic, name, &mut finding);
        }
        match data.and_then(|data| Ok((change_event(&data), sample(&data)?))) {
            Ok((event, sample)) => finding.lines.extend(event.into_iter().chain([sample])),
            Err(error) => finding
                .lines
                .extend(error.to_string().lines().map(str::to_owned)),
        }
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

    /// Of a batch, the first value.
    fn decode(&mut self, format: Format, message: &Message<'_>) -> Result<Data> {
        let bytes = self.bytes(message);
        let converter = self.converters.entry(format).or_insert_with(|| {
            let own = match format.needs_registry() {
                true => self.client.clone(),
                false => format
                    .params(self.side)
                    .under(&format!("{}.converter.", self.side)),
            };
            reading_avro_files()?
                .find(Role::Converter, format.class())?
                .build_converter(self.side, &own)
        });
        let (converter, mut headers) = (converter.clone()?, message.headers.clone());
        let mut cx = DecodeContext::new(&message.topic, &mut headers);
        let first = bytes.map(|bytes| converter.split(bytes).0);
        // Warnings would be about settings that the user never made.
        with_default(NoSubscriber::new(), || {
            block_on(converter.decode(&mut cx, first))
        })
    }

    async fn schema_of(&self, id: WireId) -> Result<Registered> {
        self.registry
            .by_id(&IdRequest::new(id))
            .await?
            .ok_or_else(|| {
                Error::data(format!(
                    "{} has no such schema",
                    self.registry.description()
                ))
                .with_help("name the registry that the producer uses with --registry URL")
            })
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
    fn add_subject(
        &self,
        schema: &Registered,
        topic: &str,
        name: Option<&str>,
        finding: &mut Finding,
    ) {
        let (side, by_topic) = (self.side, format!("{topic}-{}", self.side));
        let all = std::iter::once_with(|| block_on(self.registry.subjects()).unwrap_or_default());
        let mut candidates = [Some(by_topic.clone()), schema.subject.clone()]
            .into_iter()
            .flatten()
            .chain(all.flatten().take(MOST_SUBJECTS));
        let place = candidates.find_map(|subject| {
            let request = SchemaRequest::new(&subject, &schema.schema);
            Some((
                block_on(self.registry.look_up(&request)).ok()??.version?,
                subject,
            ))
        });
        let Some((version, subject)) = place else {
            return;
        };
        finding.lines[0] += &format!(", version {version} of the subject {}", Quoted(&subject));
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
