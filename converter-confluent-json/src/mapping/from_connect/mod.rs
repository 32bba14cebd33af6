//! From a Connect schema to a JSON Schema, with its members in Java's order.

mod idiomatic;
mod ids;
mod labels;
mod members;

use converter_core::json_text::Json;
use converter_core::variant::is_variant;
use converter_core::{
    Field, Kind, Loss, Result, Schema, SchemaRef, Side, Type, additional_properties,
};
use converter_json::internal::Dialect;
use foldhash::{HashMap, HashSet};
use ids::{Id, Ids};
use members::{CLOSED, Members};

use super::{ENUM, GENERALIZED_ENUM, ID, NULL_SYMBOL, enum_symbols, parts, symbols_of};
use crate::schema::sort_as_members;
use crate::settings::Options;
use crate::union::is_union;

/// About the bytes of a schema's text besides its labels.
const NODE_TEXT_SIZE: usize = 48;
const OR_NULL_TEXT_SIZE: usize = r#"{"oneOf":[{"type":"null"},]}"#.len();

pub(crate) fn from_connect(schema: &Schema, options: &Options) -> Result<Json> {
    let root = schema.as_ref();
    if converter_core::idiomatic::is_marked(root) {
        return idiomatic::generate(root, options);
    }
    // With ids, a repeated struct is only a `$ref`, so the size is counted while writing instead.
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
    writer.schema(
        root,
        Spot {
            is_closed,
            ..Spot::at(1)
        },
    )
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
        Self {
            level,
            index: None,
            is_closed: false,
            is_branch: false,
        }
    }

    fn inner(self, index: Option<usize>) -> Self {
        Self {
            index,
            ..Self::at(self.level + 1)
        }
    }
}

impl<'s> Writer<'s> {
    /// A field or an item, which only refers to an id that is written already.
    fn referring(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Json> {
        match self.ids.claim(schema, spot.is_branch, self.options)? {
            // Java refers to a required struct even from where it may be null.
            Id::Written {
                id,
                is_nullable: false,
            } if schema.is_optional() && !self.options.rules.allows(Loss::SCHEMA) => {
                let mut members = Members::reference(id).or_null(schema);
                members.add("connect.index", spot.index.map(Json::number));
                Ok(members.into_json())
            }
            Id::Written { id, .. } => Ok(Members::reference(id).into_json()),
            id => self.written_out(schema, id.text(), spot),
        }
    }

    fn schema(&mut self, schema: SchemaRef<'s>, spot: Spot) -> Result<Json> {
        let id = self.ids.claim(schema, spot.is_branch, self.options)?;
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
        let parts = parts(schema).map(|(name, part)| (name, part.node_id()));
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
        // Java writes no name, doc or parameters for a union.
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
        if let Some(symbols) = self.symbols(schema) {
            return members.add("enum", Some(symbols));
        }
        let name = match base_type {
            Type::Boolean | Type::String => {
                return members.add("type", Some(base_type.to_string()));
            }
            Type::Float32 | Type::Float64 => "number",
            _ if Kind::of(schema) == Kind::Decimal
                && self.options.rules.has_numeric_decimals(schema) =>
            {
                "number"
            }
            Type::Bytes => "string",
            _ => "integer",
        };
        members.add("type", Some(name));
        members.add("connect.type", Some(base_type.to_string()));
    }

    fn symbols(&self, schema: SchemaRef<'_>) -> Option<Json> {
        let mut names: Vec<_> = enum_symbols(schema)?.collect();
        let marker = if self.options.is_generalized {
            GENERALIZED_ENUM
        } else {
            ENUM
        };
        // Java looks only for the marker that the setting chose, and may so allow no value at all.
        let is_javas = self.options.rules.allows(Loss::SCHEMA);
        if is_javas || schema.parameter(marker).is_some() {
            names = symbols_of(schema, marker).collect();
        }
        // A null must match only one branch of an optional schema.
        names.retain(|&name| is_javas || !schema.is_optional() || name != NULL_SYMBOL);
        let symbol = |name: &str| {
            if name == NULL_SYMBOL {
                Json::Null
            } else {
                name.into()
            }
        };
        let mut symbols: Vec<_> = names.into_iter().map(symbol).collect();
        sort_as_members(&mut symbols, Json::as_str);
        Some(Json::Array(symbols))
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
                    Spot {
                        is_branch: true,
                        ..spot.inner(Some(field.index()))
                    },
                )
            });
            members.add("oneOf", Some(Json::Array(branches.collect::<Result<_>>()?)));
        } else if !is_variant(schema) {
            members.add("type", Some("object"));
            let others =
                additional_properties::field_of(schema).and_then(|field| field.schema().values());
            let named = schema.fields().len() - usize::from(others.is_some());
            members.add(
                "properties",
                self.properties(schema.fields().take(named), spot)?,
            );
            match others {
                Some(values) => {
                    members.add(
                        "additionalProperties",
                        Some(self.referring(values, spot.inner(None))?),
                    );
                }
                None if spot.is_closed || self.options.closes_all => {
                    members.add(CLOSED, Some(Json::Boolean(false)));
                }
                None => {}
            }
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
            members.add(
                "additionalProperties",
                Some(self.schema(values, spot.inner(None))?),
            );
            return Ok(());
        }
        // Java never refers to an id from a map, and prints `value` before `key`.
        let key = ("key", self.schema(keys, spot.inner(Some(0)))?);
        let value = ("value", self.schema(values, spot.inner(Some(1)))?);
        let entry = [
            ("type", "object".into()),
            ("properties", Json::object([value, key])),
        ];
        members.add("type", Some("array"));
        members.add("items", Some(Json::object(entry)));
        Ok(())
    }

    fn properties(
        &mut self,
        fields: impl Iterator<Item = Field<'s>>,
        spot: Spot,
    ) -> Result<Option<Json>> {
        // In a Debezium envelope, the top-level fields `before` and `after` are the rows.
        let closes_rows = spot.level == 1 && self.options.closes_rows_of == Some(Side::Value);
        let mut properties = Vec::new();
        for field in fields {
            let is_closed = closes_rows && matches!(field.name(), "before" | "after");
            let json = self.referring(
                field.schema(),
                Spot {
                    is_closed,
                    ..spot.inner(Some(field.index()))
                },
            );
            properties.push((
                field.name(),
                json.map_err(|error| error.in_field(field.name()))?,
            ));
        }
        sort_as_members(&mut properties, |(name, _)| Some(name));
        Ok((!properties.is_empty()).then(|| Json::object(properties)))
    }
}

/// Whether the text can be smaller than the schema with its reuse written out.
fn has_ids(root: SchemaRef<'_>) -> bool {
    let (mut seen, mut pending) = (HashSet::default(), vec![root]);
    while let Some(schema) = pending.pop() {
        if schema.parameter(ID).is_some() {
            return true;
        }
        pending.extend(
            parts(schema)
                .map(|(_, part)| part)
                .filter(|&part| seen.insert(part.node_id())),
        );
    }
    false
}
