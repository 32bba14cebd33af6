//! Removes and renames fields.

use converter_core::cache::SchemaCache;
use converter_core::text::Quoted;
use converter_core::{
    Data, Error, Map, Plugin, Record, Result, SchemaRef, Setting, Settings, Side, Transform, Value,
};
use foldhash::{HashMap, HashSet};

use crate::operand::{self, distinct, into_map};
use crate::reshape::Reshape;
use crate::settings::{REPLACE_NULL, items, malformed, names};
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.ReplaceField";

// The names of Kafka 3 still work. Kafka 4 ignores them, and so leaks the fields.
const EXCLUDE: Setting = Setting::list(
    "exclude",
    "The fields to remove, even if they are included.",
)
.also_named(&["blacklist"]);
const INCLUDE: Setting =
    Setting::list("include", "If it is set, the only fields to keep.").also_named(&["whitelist"]);
const RENAMES: Setting = Setting::list("renames", "Items of `old:new`, for the fields that stay.");

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(
        CLASS,
        &[EXCLUDE, INCLUDE, RENAMES, REPLACE_NULL],
        ReplaceField::new,
    )
}

#[derive(Debug)]
struct ReplaceField {
    side: Side,
    excluded: HashSet<String>,
    included: HashSet<String>,
    renames: HashMap<String, String>,
    replaces_nulls: bool,
    plans: SchemaCache<Reshape>,
}

impl ReplaceField {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let rename = |item: &str| match item.split_once(':') {
            Some((old, new)) if !new.is_empty() && !new.contains(':') => {
                Ok((old.into(), new.into()))
            }
            _ => Err(malformed(settings, &RENAMES, "`old:new`")),
        };
        Ok(Self {
            side,
            excluded: names(settings, &EXCLUDE)?.into_iter().collect(),
            included: names(settings, &INCLUDE)?.into_iter().collect(),
            renames: items(settings, &RENAMES)?
                .into_iter()
                .map(rename)
                .collect::<Result<_>>()?,
            replaces_nulls: settings.boolean(&REPLACE_NULL),
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    /// A field's new name, unless it goes.
    fn name_of<'a>(&'a self, old: &'a str) -> Option<&'a str> {
        let is_included = self.included.is_empty() || self.included.contains(old);
        (is_included && !self.excluded.contains(old))
            .then(|| self.renames.get(old).map_or(old, String::as_str))
    }

    fn plan(&self, schema: SchemaRef<'_>) -> Result<Reshape> {
        let stays = |name: &str| schema.field(name).is_some() && self.name_of(name) == Some(name);
        let clashes = self
            .renames
            .iter()
            .filter(|(old, new)| schema.field(old).is_none() && stays(new));
        // Java fails here too. Taking the least keeps the message apart from the hash order.
        if let Some((old, new)) = clashes.min() {
            let (old, new) = (Quoted(old), Quoted(new));
            return Err(Error::data(format!(
                "the struct has no field {old} to rename, and has a {new} already"
            ))
            .with_help("give the transform a predicate, so that it meets only the old schema"));
        }
        Reshape::keeping(
            schema,
            |field| self.name_of(field.name()),
            self.replaces_nulls,
        )
    }

    fn of_map(&self, map: Map) -> Result<Map> {
        let entries = map.into_iter().filter_map(|(key, value)| match &key {
            Value::String(old) => match self.name_of(old)? {
                new if old == new => Some((key, value)),
                new => Some((new.into(), value)),
            },
            // A key that is no string cannot be named, so only an include list removes it.
            _ => self.included.is_empty().then_some((key, value)),
        });
        distinct(entries.collect())
    }
}

impl Transform for ReplaceField {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change_unless_null(record, self.side, |data| match data.into_parts() {
            (Some(schema), value) => self
                .plans
                .get_or_make(&schema, "", || self.plan(schema.as_ref()))?
                .apply(value, []),
            (None, value) => self.of_map(into_map(value)?).map(Data::schemaless),
        })
    }
}
