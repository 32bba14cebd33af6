//! From a Connect schema to a JSON Schema, with its members in Java's order.

mod ids;
mod labels;
mod members;

use converter_core::internal::json::Json;
use converter_core::internal::{Kind, node_id};
use converter_core::{Result, Schema, SchemaRef, Side, Type};
use converter_json::internal::Dialect;
use foldhash::{HashMap, HashSet};
use ids::{Id, Ids};
use members::{CLOSED, Members};

use super::{ENUM, GENERALIZED_ENUM, ID, NULL_SYMBOL};
use crate::schema::sort_as_members;
use crate::settings::Options;
use crate::union::is_union;
use crate::variant::is_variant;

/// About the bytes of a schema's text besides its labels.
const NODE_TEXT_SIZE: usize = 48;
const OR_NULL_TEXT_SIZE: usize = r#"{"oneOf":[{"type":"null"},]}"#.len();

pub(crate) fn from_connect(schema: &Schema, options: &Options) -> Result<Json> {
    let root = schema.as_ref();
    if !has_ids(root) {
        options.limits().check_schema(root)?;
    }
    let mut writer = Writer {
        options,
        ids: Ids::default(),
        cycles: HashMap::default(),
        made_up_ids: 0,
        size: 0,
    };
    let is_closed = options.closes_rows_of == Some(Side::Key);
    writer.schema(root, Spot { is_closed, ..Spot::at(1) })
}

struct Writer<'s> {
    options: &'s Options,
    ids: Ids<'s>,
    /// The recursive schemas that are being written, and those that turned out to need an id.
    cycles: HashMap<Identity<'s>, Option<String>>,
    made_up_ids: usize,
    size: usize,
}

/// A schema's name and parts. These stay the same when a struct is used inside itself as optional.
type Identity<'s> = (Option<&'s str>, Vec<(&'s str, usize)>);

/// What the place of a schema says about it.
#[derive(Clone, Copy)]
struct Spot {
    level: usize,
    index: Option<usize>,
    is_closed: bool,
    /// Whether null is left to the union around it.
    is_branch: bool,
}

impl Spot {
    fn at(level: usize) -> Self {
        Self { level, index: None, is_closed: false, is_branch: false }
    }

    fn inner(self, index: Option<usize>) -> Self {
        Self { index, ..Self::at(self.level + 1) }
    }
}

impl<'s> Writer<'s> {
    /// A field or an item, which only refers to an id that is written already.
    fn referring(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Json> {
        match self.ids.claim(schema, self.options.limits())? {
            Id::Written(id) => Ok(Members::reference(id).into_json()),
            id => self.written_out(schema, id.text(), spot),
        }
    }

    fn schema(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Json> {
        let id = self.ids.claim(schema, self.options.limits())?;
        self.written_out(schema, id.text(), spot)
    }

    fn written_out(&mut self, schema: SchemaRef<'s>, id: Option<&str>, spot: Spot) -> Result<Json> {
        let mut members = match schema.is_recursive() {
            true => self.recursive(schema, id, spot)?,
            false => self.required(schema, id, spot)?,
        };
        if schema.is_optional() && !spot.is_branch {
            self.size += OR_NULL_TEXT_SIZE;
            members = members.or_null(schema);
        }
        members.add("connect.index", spot.index.map(Json::number));
        Ok(members.into_json())
    }

    /// A schema that is met again inside itself, where Java would not end, gets an id.
    fn recursive(
        &mut self,
        schema: SchemaRef<'s>,
        id: Option<&str>,
        spot: Spot,
    ) -> Result<Members> {
        let parts = parts(schema).map(|(name, part)| (name, node_id(part)));
        let identity = (schema.name(), parts.collect());
        if let Some(id) = self.cycles.get_mut(&identity) {
            let id = id.get_or_insert_with(|| {
                self.made_up_ids += 1;
                format!("#cycle{}", self.made_up_ids)
            });
            return Ok(Members::reference(id));
        }
        self.cycles.insert(identity.clone(), id.map(str::to_owned));
        let mut members = self.required(schema, id, spot)?;
        if let Some(Some(made_up)) = self.cycles.remove(&identity)
            && id.is_none()
        {
            members.add("id", Some(made_up.as_str()));
            self.cycles.insert(identity, Some(made_up));
        }
        Ok(members)
    }

    /// The schema as if it were required.
    fn required(&mut self, schema: SchemaRef<'s>, id: Option<&str>, spot: Spot) -> Result<Members> {
        let mut members = Members::default();
        members.add("id", id);
        if !is_union(schema) {
            self.labels(schema, &mut members)?;
        }
        let names: usize = parts(schema).map(|(name, _)| name.len()).sum();
        self.size += NODE_TEXT_SIZE + names + members.text_size();
        self.options.limits().check_schema_bytes(self.size)?;
        match schema.base_type() {
            Type::Array | Type::Map | Type::Struct => self.container(schema, spot, &mut members)?,
            _ => self.scalar(schema, &mut members),
        }
        Ok(members)
    }

    fn scalar(&self, schema: SchemaRef<'_>, members: &mut Members) {
        let base_type = schema.base_type();
        let is_enum = [ENUM, GENERALIZED_ENUM].iter().any(|name| schema.parameter(name).is_some());
        let name = match base_type {
            Type::String if is_enum => return members.add("enum", Some(self.symbols(schema))),
            Type::Boolean | Type::String => {
                return members.add("type", Some(base_type.to_string()));
            }
            Type::Float32 | Type::Float64 => "number",
            _ if Kind::of(schema) == Kind::Decimal && self.options.rules.has_numeric_decimals() => {
                "number"
            }
            Type::Bytes => "string",
            _ => "integer",
        };
        members.add("type", Some(name));
        members.add("connect.type", Some(base_type.to_string()));
    }

    fn symbols(&self, schema: SchemaRef<'_>) -> Json {
        let marker = if self.options.is_generalized { GENERALIZED_ENUM } else { ENUM };
        let names = schema
            .parameters()
            .filter_map(|(name, _)| name.strip_prefix(marker)?.strip_prefix('.'));
        let symbol = |name: &str| if name == NULL_SYMBOL { Json::Null } else { name.into() };
        let mut symbols: Vec<_> = names.map(symbol).collect();
        sort_as_members(&mut symbols, Json::as_str);
        Json::Array(symbols)
    }

    fn container(
        &mut self,
        schema: SchemaRef<'s>,
        spot: Spot,
        members: &mut Members,
    ) -> Result<()> {
        self.options.limits().check_nesting(spot.level)?;
        if let Some(items) = schema.items() {
            members.add("type", Some("array"));
            members.add("items", Some(self.referring(items, spot.inner(None))?));
        } else if let (Some(keys), Some(values)) = (schema.keys(), schema.values()) {
            self.map(keys, values, spot, members)?;
        } else if is_union(schema) {
            let branches = schema.fields().map(|field| {
                self.schema(
                    field.schema(),
                    Spot { is_branch: true, ..spot.inner(Some(field.index())) },
                )
            });
            members.add("oneOf", Some(Json::Array(branches.collect::<Result<_>>()?)));
        } else if !is_variant(schema) {
            members.add("type", Some("object"));
            let is_closed = spot.is_closed || self.options.closes_all;
            members.add(CLOSED, is_closed.then_some(Json::Boolean(false)));
            members.add("properties", self.properties(schema, spot)?);
        }
        Ok(())
    }

    fn map(
        &mut self,
        keys: SchemaRef<'s>,
        values: SchemaRef<'s>,
        spot: Spot,
        members: &mut Members,
    ) -> Result<()> {
        members.add("connect.type", Some("map"));
        if Dialect::Confluent.names_members_by(keys) {
            members.add("type", Some("object"));
            members.add("additionalProperties", Some(self.schema(values, spot.inner(None))?));
            return Ok(());
        }
        let key = ("key", self.schema(keys, spot.inner(Some(0)))?);
        let value = ("value", self.schema(values, spot.inner(Some(1)))?);
        let entry = [("type", "object".into()), ("properties", Json::object([value, key]))];
        members.add("type", Some("array"));
        members.add("items", Some(Json::object(entry)));
        Ok(())
    }

    fn properties(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Option<Json>> {
        let closes_rows = spot.level == 1 && self.options.closes_rows_of == Some(Side::Value);
        let mut properties = Vec::new();
        for field in schema.fields() {
            let is_closed = closes_rows && matches!(field.name(), "before" | "after");
            let json = self
                .referring(field.schema(), Spot { is_closed, ..spot.inner(Some(field.index())) });
            properties.push((field.name(), json.map_err(|error| error.in_field(field.name()))?));
        }
        sort_as_members(&mut properties, |(name, _)| Some(name));
        Ok((!properties.is_empty()).then(|| Json::object(properties)))
    }
}

/// A struct's fields, an array's items, or a map's keys and values.
fn parts(schema: SchemaRef<'_>) -> impl Iterator<Item = (&str, SchemaRef<'_>)> {
    let unnamed = [schema.items(), schema.keys(), schema.values()].into_iter().flatten();
    schema
        .fields()
        .map(|field| (field.name(), field.schema()))
        .chain(unnamed.map(|part| ("", part)))
}

/// Whether the text can be smaller than the schema with its reuse written out.
fn has_ids(root: SchemaRef<'_>) -> bool {
    let (mut seen, mut pending) = (HashSet::default(), vec![root]);
    while let Some(schema) = pending.pop() {
        if schema.parameter(ID).is_some() {
            return true;
        }
        pending
            .extend(parts(schema).map(|(_, part)| part).filter(|&part| seen.insert(node_id(part))));
    }
    false
}
