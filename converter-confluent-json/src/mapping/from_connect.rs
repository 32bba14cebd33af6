//! From a Connect schema to a JSON Schema, with its members in Java's order.

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::internal::json::Json;
use converter_core::internal::text::utf8;
use converter_core::internal::{Kind, node_id};
use converter_core::{Result, Schema, SchemaRef, Side, Type, Value};
use converter_json::internal::{Dialect, Plan, original_type_info};
use foldhash::{HashMap, HashSet};

use super::{ENUM, GENERALIZED_ENUM, ID, NULL_SYMBOL, OWN_PARAMETERS};
use crate::schema::{sort_as_members, sort_as_parameters};
use crate::settings::Options;
use crate::union::is_union;
use crate::variant::is_variant;

/// The order of a schema's members. Only a boolean departs from it, with its `type` last.
const ORDER: [&str; 17] = [
    "$ref",
    "type",
    "enum",
    CLOSED,
    "title",
    "description",
    "default",
    "id",
    "connect.index",
    "connect.version",
    "connect.type",
    "connect.parameters",
    ORIGINAL_TYPE_INFO,
    "properties",
    "items",
    "additionalProperties",
    "oneOf",
];
/// `"additionalProperties":false`, which has another place than a map's schema of that name.
const CLOSED: &str = "closed";
/// About the bytes of a schema's text besides its labels.
const NODE_TEXT_SIZE: usize = 48;

pub(crate) fn from_connect(schema: &Schema, options: &Options) -> Result<Json> {
    let root = schema.as_ref();
    if !has_ids(root) {
        options.limits().check_schema(root)?;
    }
    let mut writer = Writer {
        options,
        ids: HashSet::default(),
        cycles: HashMap::default(),
        made_up_ids: 0,
        size: 0,
    };
    let is_closed = options.closes_rows_of == Some(Side::Key);
    writer.schema(root, Spot { is_closed, ..Spot::at(1) })
}

struct Writer<'s> {
    options: &'s Options,
    /// The ids from parameters that are written so far.
    ids: HashSet<&'s str>,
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

/// A schema's members, in any order.
#[derive(Default)]
struct Members(Vec<(&'static str, Json)>);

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
        match schema.parameter(ID).filter(|id| self.ids.contains(id)) {
            Some(id) => Ok(Json::object([("$ref", id.into())])),
            None => self.schema(schema, spot),
        }
    }

    fn schema(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Json> {
        self.ids.extend(schema.parameter(ID));
        let mut members = match schema.is_recursive() {
            true => self.recursive(schema, spot)?,
            false => self.required(schema, spot)?,
        };
        if schema.is_optional() && !spot.is_branch {
            members = members.or_null(schema);
        }
        members.add("connect.index", spot.index.map(Json::number));
        Ok(members.into_json())
    }

    /// A schema that is met again inside itself, where Java would not end, gets an id.
    fn recursive(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Members> {
        let parts = parts(schema).map(|(name, part)| (name, node_id(part)));
        let identity = (schema.name(), parts.collect());
        if let Some(id) = self.cycles.get_mut(&identity) {
            let id = id.get_or_insert_with(|| {
                self.made_up_ids += 1;
                format!("#cycle{}", self.made_up_ids)
            });
            return Ok(Members(vec![("$ref", id.as_str().into())]));
        }
        self.cycles.insert(identity.clone(), schema.parameter(ID).map(str::to_owned));
        let mut members = self.required(schema, spot)?;
        if let Some(Some(id)) = self.cycles.remove(&identity)
            && schema.parameter(ID).is_none()
        {
            members.add("id", Some(id.as_str()));
            self.cycles.insert(identity, Some(id));
        }
        Ok(members)
    }

    /// The schema as if it were required.
    fn required(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Members> {
        let mut members = Members::default();
        members.add("id", schema.parameter(ID));
        if !is_union(schema) {
            self.labels(schema, &mut members)?;
        }
        let labels = members.0.iter().map(|(_, label)| label.to_string().len());
        self.size +=
            NODE_TEXT_SIZE + parts(schema).map(|(name, _)| name.len()).chain(labels).sum::<usize>();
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

    fn labels(&self, schema: SchemaRef<'_>, members: &mut Members) -> Result<()> {
        let info = original_type_info(schema, self.options.limits());
        let is_keyword = |name: &str| {
            name.starts_with(OWN_PARAMETERS) || info.is_some() && name == ORIGINAL_TYPE_INFO
        };
        let parameters = schema.parameters().filter(|(name, _)| !is_keyword(name));
        let mut parameters: Vec<_> = parameters.map(|(name, value)| (name, value.into())).collect();
        sort_as_parameters(&mut parameters);
        members
            .add("connect.parameters", (!parameters.is_empty()).then(|| Json::object(parameters)));
        members.add(ORIGINAL_TYPE_INFO, info);
        members.add("title", schema.name());
        members.add("description", schema.doc());
        members.add("connect.version", schema.version().map(Json::number));
        members
            .add("default", schema.default_value().map(|it| self.default(schema, it)).transpose()?);
        Ok(())
    }

    fn default(&self, schema: SchemaRef<'_>, default: &Value) -> Result<Json> {
        let mut payload = Vec::new();
        let written =
            Plan::new(&schema.to_schema(), &self.options.rules).encode(default, &mut payload);
        written.map_err(|error| error.context("cannot write a default"))?;
        let mut json = Json::parse(utf8(&payload)?, self.options.limits())?;
        self.respell(&mut json).map(|()| json)
    }

    /// Java's library for schemas has its own spelling of numbers, and its own order of members.
    fn respell(&self, json: &mut Json) -> Result<()> {
        match json {
            Json::Number(text) if text.contains('E') => {
                *text = self.options.limits().decimal_from_str(text)?.to_string();
            }
            Json::Number(text) if text.contains('.') => {
                text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
            }
            Json::Array(items) => items.iter_mut().try_for_each(|item| self.respell(item))?,
            Json::Object(members) => {
                sort_as_members(members, |(name, _)| Some(name));
                members.iter_mut().try_for_each(|(_, value)| self.respell(value))?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl Members {
    fn add(&mut self, name: &'static str, value: Option<impl Into<Json>>) {
        self.0.extend(value.map(|value| (name, value.into())));
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(known, _)| *known == name)
    }

    fn or_null(mut self, schema: SchemaRef<'_>) -> Self {
        let null = Json::object([("type", "null".into())]);
        let id = schema.parameter(ID);
        let has_made_up_id = id.is_none() && self.has("id");
        // What refers to a made-up id adds a null of its own, which must match only once.
        if !has_made_up_id
            && let Some((_, Json::Array(branches))) = self.0.iter_mut().find(|it| it.0 == "oneOf")
        {
            branches.insert(0, null);
            return self;
        }
        let is_struct = schema.base_type() == Type::Struct && !self.has("$ref");
        let mut outer = Self::default();
        outer.add("id", id.filter(|_| is_struct));
        outer.add("oneOf", Some(Json::Array(vec![null, self.into_json()])));
        outer
    }

    fn into_json(mut self) -> Json {
        self.0.sort_by_key(|(name, value)| match (*name, value.as_str()) {
            ("type", Some("boolean")) => Some(ORDER.len()),
            _ => ORDER.iter().position(|known| known == name),
        });
        let spelled = |name| if name == CLOSED { "additionalProperties" } else { name };
        Json::object(self.0.into_iter().map(|(name, value)| (spelled(name), value)))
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
