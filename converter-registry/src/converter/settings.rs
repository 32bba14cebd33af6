//! The settings that choose a schema, and the place of its id.

use converter_core::text::Quoted;
use converter_core::{Error, Limits, Loss, Result, Setting, Settings, Side};

use super::caching_registry::size;
use super::{caching_registry, subject};
use crate::wire::{Confluent, Tag};
use crate::{Version, WireId, connection_settings, dry_run};

/// `auto.register.schemas`.
pub const AUTO_REGISTER: Setting = Setting::boolean(
    "auto.register.schemas",
    "Register the data's schema; while this is on, writing ignores the `use.*` settings.",
)
.with_default("true");
/// `use.schema.id`.
pub const USE_ID: Setting = Setting::integer(
    "use.schema.id",
    "Write under the schema of this id; -1 is none.",
)
.between(i32::MIN as i64, i32::MAX as i64)
.with_default("-1");
const USE_GUID: Setting = Setting::text(
    "use.schema.guid",
    "Write under the schema of this GUID, which the subject must hold.",
);
const USE_METADATA: Setting = Setting::text(
    "use.latest.with.metadata",
    "Write under, and read into, the subject's highest version with these properties: `k=v,k2=v2`.",
);
/// `use.latest.version`.
pub const USE_LATEST: Setting = Setting::boolean(
    "use.latest.version",
    "Write under, and read into, the subject's highest version.",
)
.with_default("false");
/// `id.compatibility.strict`.
pub const ID_STRICT: Setting = Setting::boolean(
    "id.compatibility.strict",
    "Refuse a schema chosen by id or GUID unless every value of the data's schema fits it.",
)
.with_default("true");
/// `latest.compatibility.strict`.
pub const LATEST_STRICT: Setting = Setting::boolean(
    "latest.compatibility.strict",
    "Refuse the latest version unless every value of the data's schema fits it.",
)
.with_default("true");
/// `normalize.schemas`.
pub const NORMALIZE: Setting = Setting::boolean(
    "normalize.schemas",
    "Ask the registry to normalize the schemas that it is sent.",
)
.with_default("false");
const PROPAGATE_TAGS: Setting = Setting::boolean(
    "propagate.schema.tags",
    "Ask the registry to give a new version the tags of the last.",
)
.with_default("false");
const SCHEMA_FORMAT: Setting = Setting::text(
    "schema.format",
    "Protobuf only: `serialized` sends a schema as a descriptor in base64, not as text.",
);
const USE_INDEXES: Setting = Setting::list(
    "use.message.indexes",
    "Protobuf only: the path to the message that `ConfigSchemaIdDeserializer` reads, such as `2,0`.",
);
pub(super) const KEEP_BODIES: Setting = Setting::boolean(
    "keep.bodies",
    "Pass each body on as it is, with its schema; a pipeline from a format to the same one turns it on for both sides.",
)
.with_default("false");
pub(super) const PLANS: Setting =
    size("schemas.cache.config", "How many compiled schemas to keep.");

const PREFIX_SERIALIZER: &str = "io.confluent.kafka.serializers.schema.id.PrefixSchemaIdSerializer";
const HEADER_SERIALIZER: &str = "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";
const DUAL_DESERIALIZER: &str = "io.confluent.kafka.serializers.schema.id.DualSchemaIdDeserializer";
const PREFIX_DESERIALIZER: &str =
    "io.confluent.kafka.serializers.schema.id.PrefixSchemaIdDeserializer";
const CONFIG_DESERIALIZER: &str =
    "io.confluent.kafka.serializers.schema.id.ConfigSchemaIdDeserializer";

const KEY_SERIALIZER: Setting = serializer("key.schema.id.serializer");
const VALUE_SERIALIZER: Setting = serializer("value.schema.id.serializer");
const KEY_DESERIALIZER: Setting = deserializer("key.schema.id.deserializer");
const VALUE_DESERIALIZER: Setting = deserializer("value.schema.id.deserializer");

const fn serializer(name: &'static str) -> Setting {
    let doc =
        "Where this side's schema is named: by its id before the body, or by its GUID in a header.";
    Setting::choice(name, &[PREFIX_SERIALIZER, HEADER_SERIALIZER], doc)
        .with_default(PREFIX_SERIALIZER)
}

const fn deserializer(name: &'static str) -> Setting {
    let doc = "Where this side's schema id is sought: in a header and then before the body, only before the body, or in `use.schema.id` or `use.schema.guid`.";
    Setting::choice(
        name,
        &[DUAL_DESERIALIZER, PREFIX_DESERIALIZER, CONFIG_DESERIALIZER],
        doc,
    )
    .with_default(DUAL_DESERIALIZER)
}

const NO_RULES: &str = "Rules are never run; use Java's converter for subjects that need them.";

const OWN: &[Setting] = &[
    AUTO_REGISTER,
    USE_ID,
    USE_GUID,
    USE_METADATA,
    USE_LATEST,
    ID_STRICT,
    LATEST_STRICT,
    NORMALIZE,
    PROPAGATE_TAGS,
    SCHEMA_FORMAT,
    KEY_SERIALIZER,
    VALUE_SERIALIZER,
    KEY_DESERIALIZER,
    VALUE_DESERIALIZER,
    USE_INDEXES,
    KEEP_BODIES,
    dry_run::DRY_RUN,
    PLANS,
    Setting::text(
        "context.name.strategy",
        "Choose a context by the URL instead: `…/contexts/.NAME`.",
    )
    .with_default("io.confluent.kafka.serializers.context.NullContextNameStrategy")
    .refused(),
    Setting::boolean(
        "schema.reflection",
        "Reflection needs Java classes; leave it off.",
    )
    .with_default("false")
    .refused(),
    Setting::text("rule.executors*", NO_RULES)
        .secret()
        .refused(),
    Setting::text("rule.actions*", NO_RULES).secret().refused(),
    Setting::text("execution.environment", NO_RULES).refused(),
    Setting::text("validation.rules.execution", NO_RULES)
        .with_default("DISABLED")
        .refused(),
    Setting::boolean("rule.metrics.enable", "No rule runs, so none is measured.").ignored(),
    Setting::boolean(
        "rule.service.loader.enable",
        "No rule runs, so none is loaded.",
    )
    .ignored(),
];

/// All the settings of a converter whose format has `own`.
pub(super) fn table(own: &[Setting]) -> Vec<Setting> {
    let shared = [subject::SETTINGS, OWN, caching_registry::SETTINGS].concat();
    let mut table = own.to_vec();
    table.extend(shared.into_iter().chain(connection_settings()));
    table.push(Loss::SETTING);
    table.extend(Limits::SETTINGS);
    table
}

/// The settings of this file, parsed.
pub(super) struct Options {
    pub(super) choice: SchemaChoice,
    /// The version to read into.
    pub(super) reader: Option<Version>,
    pub(super) normalize: bool,
    pub(super) propagate_tags: bool,
    pub(super) sends_serialized: bool,
    pub(super) plan_capacity: usize,
    /// Whether data that is read gets its schema's version under the subject.
    pub(super) reads_versions: bool,
    /// A vendor's help for an id that the registry lacks.
    pub(super) unknown_id_help: Option<String>,
}

/// How a writer chooses its schema.
pub(super) enum SchemaChoice {
    Register,
    LookUp,
    Id { id: WireId, strict: bool },
    Version { version: Version, strict: bool },
}

impl Options {
    /// The options, and the form of Confluent's wire format that the settings choose.
    pub(super) fn new(
        side: Side,
        has_message_indexes: bool,
        settings: &Settings,
    ) -> Result<(Self, Confluent)> {
        let (serializer, deserializer) = match side {
            Side::Key => (&KEY_SERIALIZER, &KEY_DESERIALIZER),
            Side::Value => (&VALUE_SERIALIZER, &VALUE_DESERIALIZER),
        };
        let (id, reader) = Error::both(configured_id(settings), configured_version(settings))?;
        let wire = match settings.choice(serializer) {
            HEADER_SERIALIZER => Confluent::header(),
            _ => Confluent::prefix(),
        };
        let wire = match settings.choice(deserializer) {
            PREFIX_DESERIALIZER => wire.reading_prefix_only(),
            CONFIG_DESERIALIZER => {
                let problem = "it needs `use.schema.id` or `use.schema.guid`";
                let id = id.ok_or_else(|| settings.invalid(deserializer, problem))?;
                let mut tag = Tag::new(id);
                if has_message_indexes {
                    tag.message_indexes = configured_indexes(settings)?;
                }
                wire.reading_as(&tag)
            }
            _ => wire,
        };
        let options = Self {
            choice: choice(id, reader.clone(), settings),
            reader,
            normalize: settings.boolean(&NORMALIZE),
            propagate_tags: settings.boolean(&PROPAGATE_TAGS),
            sends_serialized: settings
                .text(&SCHEMA_FORMAT)
                .eq_ignore_ascii_case("serialized"),
            plan_capacity: settings.size(&PLANS),
            reads_versions: true,
            unknown_id_help: None,
        };
        Ok((options, wire))
    }
}

/// The setting that writing would follow if `auto.register.schemas` did not override it.
pub(super) fn overridden(settings: &Settings) -> Option<&'static Setting> {
    choosing(settings).filter(|_| settings.boolean(&AUTO_REGISTER))
}

/// Whether a setting chooses a schema, or another form of it.
pub(super) fn changes_schema(settings: &Settings) -> bool {
    choosing(settings).is_some() || settings.get(&SCHEMA_FORMAT).is_some()
}

fn choosing(settings: &Settings) -> Option<&'static Setting> {
    [&USE_ID, &USE_GUID, &USE_METADATA, &USE_LATEST]
        .into_iter()
        .find(|setting| is_changed(settings, setting))
}

/// Whether a setting is given, with another value than its default.
pub(super) fn is_changed(settings: &Settings, setting: &Setting) -> bool {
    let value = settings.text(setting);
    settings.is_set(setting)
        && !value.is_empty()
        && !value.eq_ignore_ascii_case(setting.default_value().unwrap_or_default())
}

fn choice(id: Option<WireId>, version: Option<Version>, settings: &Settings) -> SchemaChoice {
    match (id, version) {
        // As in Java, registering wins over every `use.*` setting.
        _ if settings.boolean(&AUTO_REGISTER) => SchemaChoice::Register,
        (Some(id), _) => SchemaChoice::Id {
            id,
            strict: settings.boolean(&ID_STRICT),
        },
        (None, Some(version)) => {
            // Java skips the check under `use.latest.with.metadata`.
            let strict = version == Version::Latest && settings.boolean(&LATEST_STRICT);
            SchemaChoice::Version { version, strict }
        }
        (None, None) => SchemaChoice::LookUp,
    }
}

fn configured_id(settings: &Settings) -> Result<Option<WireId>> {
    let guid = settings.get(&USE_GUID).map(str::parse).transpose();
    let guid = guid.map_err(|error: Error| settings.invalid(&USE_GUID, error.message()))?;
    let id = settings.text(&USE_ID).parse().ok().filter(|&id| id >= 0);
    // As in Java, `use.schema.id` wins over `use.schema.guid`.
    Ok(id.map(WireId::Id).or(guid.map(WireId::Guid)))
}

fn configured_version(settings: &Settings) -> Result<Option<Version>> {
    // As in Java, `use.latest.with.metadata` wins over `use.latest.version`.
    let Some(pairs) = settings.get(&USE_METADATA) else {
        return Ok(settings.boolean(&USE_LATEST).then_some(Version::Latest));
    };
    // Java neither trims nor unquotes these.
    let pairs = pairs.split(',').map(|pair| {
        pair.split_once('=')
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
    });
    let pairs = pairs.collect::<Option<_>>();
    let pairs = pairs.ok_or_else(|| expected("`name=value` pairs", &USE_METADATA, settings))?;
    Ok(Some(Version::LatestWith(pairs)))
}

fn configured_indexes(settings: &Settings) -> Result<Vec<usize>> {
    // Java reads them as `int`s.
    let parse = |index: &str| usize::try_from(index.parse::<i32>().ok()?).ok();
    let indexes: Option<_> = settings.list(&USE_INDEXES).into_iter().map(parse).collect();
    indexes.ok_or_else(|| expected("numbers from 0", &USE_INDEXES, settings))
}

fn expected(items: &str, setting: &Setting, settings: &Settings) -> Error {
    let found = settings.shown(setting);
    let problem = format!(
        "expected {items} with commas between, found {}",
        Quoted(&found)
    );
    settings.invalid(setting, problem)
}
