//! Moves or copies headers into fields of the value.

use converter_core::cache::Cache;
use converter_core::text::Quoted;
use converter_core::{
    Data, Error, Limits, Loss, Plugin, Record, Result, Schema, SchemaBuilder, SchemaPart,
    SchemaRef, Setting, Settings, Transform, Value,
};
use indexmap::IndexMap;

use crate::operand::{has_no_fields, require_struct};
use crate::reshape::{Reshape, required, with_fields, with_replaced_fields};
use crate::settings::{OPERATION, malformed, moves, pairs};
use crate::{CACHE_CAPACITY, plugin};

const CLASS: &str = "io.debezium.transforms.HeaderToValue";

const HEADERS: Setting = Setting::list("headers", "The headers to make fields of.").required();
const FIELDS: Setting = Setting::list(
    "fields",
    "A field for each header; a dotted name enters or creates a struct.",
)
.required();

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[HEADERS, FIELDS, OPERATION], HeaderToValue::new)
}

#[derive(Debug)]
struct HeaderToValue {
    /// A header's name, and the path of its field.
    mappings: Vec<(String, Vec<String>)>,
    moves: bool,
    allowed: Loss,
    // The result's schema depends on the headers' schemas too. Java caches by the value's alone,
    // and so fails when a header is first an int8 and then an int16.
    plans: Cache<(Schema, Vec<FoundHeader>), InsertionPlan>,
}

/// A header of the record: the position of its mapping, and its schema.
type FoundHeader = (usize, Schema);

/// What happens to one struct that is there already.
#[derive(Debug)]
struct InsertionPlan {
    reshape: Reshape,
    /// The name and position of each struct that is entered.
    entered: Vec<(String, usize, InsertionPlan)>,
    added: Vec<Added>,
}

#[derive(Debug)]
enum Added {
    /// The position among the headers found.
    Header(usize),
    Struct(Vec<Added>),
}

/// A header on its way to its place.
#[derive(Clone, Copy)]
struct Entry<'a> {
    path: &'a [String],
    number: usize,
    schema: &'a Schema,
}

impl HeaderToValue {
    fn new(settings: &Settings) -> Result<Self> {
        let mapping = |(header, field): (&str, &str)| {
            let path: Vec<_> = field.split('.').map(str::to_owned).collect();
            // Planning recurses once for each step, so the length of a path is bounded.
            if path.iter().any(String::is_empty) || path.len() > Limits::default().nesting() {
                return Err(malformed(
                    settings,
                    &FIELDS,
                    "a name, or a few with dots between,",
                ));
            }
            Ok((header.to_owned(), path))
        };
        let mappings = pairs(settings, &HEADERS, &FIELDS)?
            .map(mapping)
            .collect::<Result<_>>()?;
        Ok(Self {
            mappings,
            moves: moves(settings)?,
            allowed: settings.allowed_loss(),
            plans: Cache::with_sizes(CACHE_CAPACITY, |(schema, _), _| {
                schema.as_ref().written_size()
            }),
        })
    }

    fn mapping_of(&self, header: &str) -> Option<usize> {
        self.mappings.iter().position(|(name, _)| name == header)
    }

    /// Of a header that repeats, the last value counts.
    fn take_headers(&self, record: &mut Record) -> Result<(Vec<FoundHeader>, Vec<Value>)> {
        let (mut found, mut values) = (Vec::<FoundHeader>::new(), Vec::new());
        for header in record.headers.iter_mut().rev() {
            let Some(mapping) = self.mapping_of(&header.name) else {
                continue;
            };
            if let Some(last) = found.iter().position(|(other, _)| *other == mapping) {
                // An earlier value is lost only if the headers are removed.
                if self.moves
                    && *header.value.value() != values[last]
                    && !self.allowed.contains(Loss::GUESS)
                {
                    return Err(repeated(&header.name));
                }
                continue;
            }
            let data = if self.moves {
                std::mem::take(&mut header.value)
            } else {
                header.value.clone()
            };
            let (Some(schema), value) = data.into_parts() else {
                return Err(Error::data(format!(
                    "the header {} has no schema for its field",
                    Quoted(&header.name)
                ))
                .with_help("read headers with StringConverter as `header.converter`"));
            };
            found.push((mapping, schema));
            values.push(value);
        }
        // Fields are appended in the order of the message's headers, as in Debezium.
        found.reverse();
        values.reverse();
        if self.moves {
            record
                .headers
                .retain(|header| self.mapping_of(&header.name).is_none());
        }
        Ok((found, values))
    }

    fn plan(&self, schema: &Schema, found: &[FoundHeader]) -> Result<InsertionPlan> {
        let entries = found
            .iter()
            .enumerate()
            .map(|(number, (mapping, schema))| Entry {
                path: &self.mappings[*mapping].1,
                number,
                schema,
            });
        InsertionPlan::new(
            schema.as_ref(),
            &entries.collect::<Vec<_>>(),
            self.allowed.contains(Loss::NULL),
        )
    }
}

impl Transform for HeaderToValue {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let schema = match (record.value.schema(), record.value.value()) {
            (_, Value::Null) => return Ok(Some(record)),
            (Some(schema), Value::Struct(_)) => schema.clone(),
            (_, other) => return Err(has_no_fields("a struct with a schema", other.describe())),
        };
        let (found, mut values) = self.take_headers(&mut record)?;
        if !found.is_empty() {
            let key = (schema, found);
            let plan = match self.plans.get(&key) {
                Some(known) => known,
                None => self
                    .plans
                    .get_or_make(key.clone(), || self.plan(&key.0, &key.1))?,
            };
            record.value = plan.apply(record.value.into(), &mut values)?;
        }
        Ok(Some(record))
    }
}

#[cold]
fn repeated(header: &str) -> Error {
    let message = format!(
        "the header {} has several values, and a field holds one",
        Quoted(header)
    );
    Loss::GUESS.refusal(
        message,
        Some("set `operation=copy`, which leaves the headers in place"),
    )
}

impl InsertionPlan {
    fn new(schema: SchemaRef<'_>, entries: &[Entry<'_>], replaces_nulls: bool) -> Result<Self> {
        require_struct(schema)?;
        let mut groups = by_first_step(entries)?;
        let mut entered = Vec::new();
        let target = with_replaced_fields(schema, |field| {
            // A header that is to be this very field stays, and is then found to clash.
            let Some(Group::Deeper(inner)) = groups.get(field.name()) else {
                return Ok(None);
            };
            let plan = Self::new(field.schema(), inner, replaces_nulls)?;
            let part = plan.reshape.target().schema().into();
            groups.shift_remove(field.name());
            entered.push((field.name().to_owned(), field.index(), plan));
            Ok(Some(part))
        })?;
        let (target, added) = append_groups(required(target), groups)?;
        Ok(Self {
            reshape: Reshape::new(schema, target, replaces_nulls)?,
            entered,
            added,
        })
    }

    fn apply(&self, value: Value, headers: &mut [Value]) -> Result<Data> {
        if value.is_null() {
            return Err(
                Error::data("expected a struct to put a header into, found null")
                    .with_help("a delete has no `after`; add the field once the row is unwrapped"),
            );
        }
        // Each header's value is moved to exactly one field, so none is cloned.
        let mut values = self.reshape.open(value)?;
        for (name, position, plan) in &self.entered {
            let inner = plan.apply(values[*position].take(), headers);
            values[*position] = inner.map_err(|error| error.in_field(name))?.into();
        }
        Ok(self
            .reshape
            .close(values, self.added.iter().map(|added| added.value(headers))))
    }
}

impl Added {
    fn value(&self, headers: &mut [Value]) -> Value {
        match self {
            Self::Header(number) => headers[*number].take(),
            Self::Struct(fields) => {
                Value::Struct(fields.iter().map(|field| field.value(headers)).collect())
            }
        }
    }
}

/// The entries whose paths start alike.
enum Group<'a> {
    Field(Entry<'a>),
    Deeper(Vec<Entry<'a>>),
}

fn by_first_step<'a>(entries: &[Entry<'a>]) -> Result<IndexMap<&'a str, Group<'a>>> {
    let mut groups = IndexMap::new();
    for entry in entries {
        let (name, path) = (&*entry.path[0], &entry.path[1..]);
        let inner = Entry { path, ..*entry };
        match groups.get_mut(name) {
            None if path.is_empty() => drop(groups.insert(name, Group::Field(inner))),
            None => drop(groups.insert(name, Group::Deeper(vec![inner]))),
            Some(Group::Deeper(others)) if !path.is_empty() => others.push(inner),
            Some(_) => {
                return Err(
                    Error::data(format!("two fields are named {}", Quoted(name)))
                        .with_help("give each header a field of its own"),
                );
            }
        }
    }
    Ok(groups)
}

fn append_groups(
    schema: SchemaBuilder,
    groups: IndexMap<&str, Group<'_>>,
) -> Result<(SchemaBuilder, Vec<Added>)> {
    let (mut fields, mut added) = (Vec::<(_, SchemaPart)>::new(), Vec::new());
    for (name, group) in groups {
        let (part, source) = match group {
            Group::Field(entry) => (entry.schema.into(), Added::Header(entry.number)),
            Group::Deeper(inner) => {
                let (created, sources) = append_groups(
                    SchemaBuilder::structure().optional(),
                    by_first_step(&inner)?,
                )?;
                (created.into(), Added::Struct(sources))
            }
        };
        fields.push((name, part));
        added.push(source);
    }
    Ok((with_fields(schema, fields), added))
}
