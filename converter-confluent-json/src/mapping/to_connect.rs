//! From a JSON Schema to a Connect schema.

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::internal::json::Json;
use converter_core::{LogicalType, Result, Schema, Type};
use foldhash::HashMap;

use super::definitions::{Definition, Definitions};
use super::form::{Form, Labels, Place, Shape};
use super::properties::Property;
use super::{ENUM, GENERALIZED_ENUM, NULL_SYMBOL};
use crate::schema::{Document, Index, Node, sort_as_parameters};
use crate::settings::Options;
use crate::{union, variant};

/// Java maps anything but a struct anew at each `$ref`, which shows in the numbers of ids and
/// unions. We do the same until this much work is spent, and from then on share what is mapped.
const SHARING_THRESHOLD: usize = 1 << 18;

/// The Connect schema of a registered one. `version` is the latter's under its subject.
pub(crate) fn to_connect(
    document: &Document,
    version: Option<i32>,
    options: &Options,
) -> Result<Schema> {
    let index = Index::new(document, options.limits());
    let mut mapper = Mapper {
        options,
        index: &index,
        version,
        definitions: Definitions::default(),
        mapped: HashMap::default(),
        referred: HashMap::default(),
        repeats: 0,
        unions: 0,
    };
    mapper.map(index.root().into(), false, 1)?;
    mapper.definitions.build(&index, &options.rules)
}

struct Mapper<'d> {
    options: &'d Options,
    index: &'d Index<'d>,
    version: Option<i32>,
    definitions: Definitions<'d>,
    /// The latest definition of each place.
    mapped: HashMap<(usize, Option<&'d str>), usize>,
    /// The definition of each struct that a `$ref` has led to.
    referred: HashMap<usize, usize>,
    /// How often a `$ref` has led to such a struct again.
    repeats: usize,
    unions: usize,
}

/// A place, and what the way to it has said about it.
struct Way<'d> {
    place: Place<'d>,
    form: Form<'d>,
    is_optional: bool,
    is_referred: bool,
}

impl<'d> Mapper<'d> {
    /// Maps a schema at a level of nesting, and gives the position of its use.
    fn map(&mut self, start: Place<'d>, is_optional: bool, level: usize) -> Result<usize> {
        let Way { place, form, mut is_optional, is_referred } = self.follow(start, is_optional)?;
        let Form::Defined(shape, labels) = form else {
            return Err(start.node.fault("$ref", "leads to no type"));
        };
        if let Shape::Union { has_null, .. } | Shape::Merged { has_null, .. } = shape {
            is_optional |= has_null;
        }
        let is_referred_struct = is_referred && matches!(shape, Shape::Struct(_));
        if let Some(position) = self.reuse(place, is_referred_struct, is_optional) {
            return Ok(position);
        }
        let position = self.define(place, &shape, labels, is_optional)?;
        if is_referred_struct {
            self.referred.insert(place.node.address(), self.definitions.uses[position].definition);
        }
        let parts = self.parts(shape, level)?;
        let definition = self.definitions.of_use(position);
        (definition.parts, definition.is_finished) = (parts, true);
        Ok(position)
    }

    /// Passes the schemas that only stand for another.
    fn follow(&mut self, start: Place<'d>, is_optional: bool) -> Result<Way<'d>> {
        let options = self.options;
        let first =
            Way { place: start, form: start.form(options)?, is_optional, is_referred: false };
        start.node.settle(first, |way| {
            let (place, is_nullable) = match way.form {
                Form::Reference(target) => (target.into(), false),
                Form::Same(place) => (place, false),
                Form::Nullable(place) => (place, true),
                Form::Defined(..) => return Ok(None),
            };
            self.unions += usize::from(is_nullable);
            Ok(Some(Way {
                place,
                form: place.form(options)?,
                is_optional: way.is_optional || is_nullable,
                is_referred: matches!(way.form, Form::Reference(_)),
            }))
        })
    }

    /// A further use of an earlier definition, if one is called for.
    fn reuse(
        &mut self,
        place: Place<'d>,
        is_referred_struct: bool,
        is_optional: bool,
    ) -> Option<usize> {
        let definitions = &mut self.definitions;
        if !is_referred_struct {
            let known = *self.mapped.get(&(place.node.address(), place.entry))?;
            let shares =
                !definitions.all[known].is_finished || self.index.spent() > SHARING_THRESHOLD;
            return shares.then(|| definitions.add_use(known, is_optional));
        }
        let known = *self.referred.get(&place.node.address())?;
        let position = definitions.add_use(known, is_optional);
        self.repeats += 1;
        let definition = &mut definitions.all[known];
        definition.mark = self.repeats;
        definitions.uses[position].is_marked = true;
        definitions.uses[definition.first_use].is_marked |= !definition.is_finished;
        Some(position)
    }

    /// Adds a definition with all but its parts, and gives the position of its use.
    fn define(
        &mut self,
        place: Place<'d>,
        shape: &Shape<'d>,
        labels: Labels,
        is_optional: bool,
    ) -> Result<usize> {
        let base_type = match shape {
            Shape::Scalar(base_type) => *base_type,
            Shape::Enum(_) => Type::String,
            Shape::Array(_) => Type::Array,
            Shape::Object(_) | Shape::Entries { .. } => Type::Map,
            Shape::Struct(_) | Shape::Merged { .. } | Shape::Union { .. } | Shape::Variant => {
                Type::Struct
            }
        };
        let position = self.definitions.add(base_type, is_optional);
        self.mapped.insert((place.node.address(), place.entry), self.definitions.all.len() - 1);
        let definition = self.definitions.of_use(position);
        match shape {
            Shape::Enum(symbols) => definition.parameters = enum_parameters(symbols, self.options),
            Shape::Variant => definition.name = Some(variant::NAME.into()),
            Shape::Union { .. } if self.options.is_generalized => {
                let name = format!("connect_union_{}", self.unions);
                definition.parameters.push((union::GENERALIZED.into(), name.clone()));
                definition.name = Some(name);
                self.unions += 1;
            }
            Shape::Union { .. } => definition.name = Some(union::NAME.into()),
            _ => {}
        }
        if labels == Labels::Kept {
            read_labels(definition, place.node)?;
        }
        if position == 0 && !matches!(shape, Shape::Merged { .. }) {
            definition.version = definition.version.or(self.version);
        }
        self.index.spend(definition.size()).map(|()| position)
    }

    fn parts(&mut self, shape: Shape<'d>, level: usize) -> Result<Vec<(String, usize)>> {
        if !matches!(shape, Shape::Scalar(_) | Shape::Enum(_)) {
            self.options.limits().check_nesting(level)?;
        }
        let unnamed = |parts: &[usize]| parts.iter().map(|&part| (String::new(), part)).collect();
        match shape {
            Shape::Scalar(_) | Shape::Enum(_) => Ok(Vec::new()),
            Shape::Variant => Ok(self.variant_fields()),
            Shape::Array(items) => Ok(unnamed(&[self.part(items, level)?])),
            Shape::Object(values) => {
                Ok(unnamed(&[self.definitions.add(Type::String, false), self.part(values, level)?]))
            }
            Shape::Entries { key, value } => {
                Ok(unnamed(&[self.part(Some(key), level)?, self.part(Some(value), level)?]))
            }
            Shape::Struct(properties) | Shape::Merged { properties, .. } => {
                properties.into_iter().map(|property| self.field(property, level)).collect()
            }
            Shape::Union { branches, .. } => {
                let stem = match self.options.is_generalized {
                    true => "connect_union_field_".to_owned(),
                    false => format!("{}.field.", union::NAME),
                };
                let field =
                    |(at, branch)| Ok((format!("{stem}{at}"), self.map(branch, true, level + 1)?));
                branches.into_iter().enumerate().map(field).collect()
            }
        }
    }

    /// An item, key or value. Without a schema it is a Variant.
    fn part(&mut self, schema: Option<Node<'d>>, level: usize) -> Result<usize> {
        if let Some(schema) = schema {
            return self.map(schema.into(), false, level + 1);
        }
        let position = self.definitions.add(Type::Struct, false);
        let fields = self.variant_fields();
        let definition = self.definitions.of_use(position);
        (definition.name, definition.parts) = (Some(variant::NAME.into()), fields);
        Ok(position)
    }

    fn variant_fields(&mut self) -> Vec<(String, usize)> {
        variant::FIELDS.map(|name| (name.into(), self.definitions.add(Type::Bytes, false))).into()
    }

    fn field(&mut self, property: Property<'d>, level: usize) -> Result<(String, usize)> {
        let Property { name, schema, is_optional } = property;
        if name.is_empty() {
            return Err(schema.fault("properties", "has an empty name, which no field may have"));
        }
        let position = self.map(schema.into(), is_optional, level + 1)?;
        // Java writes a struct's optional use of itself as a bare `$ref` to its `id`. Were that
        // required, no value could end.
        let is_written_cycle = !self.definitions.of_use(position).is_finished
            && schema
                .text("$ref")
                .is_some_and(|id| schema.resolved().is_ok_and(|it| it.text("id") == Some(id)));
        self.definitions.uses[position].is_optional |= is_written_cycle;
        Ok((name.into(), position))
    }
}

fn enum_parameters(symbols: &[Node<'_>], options: &Options) -> Vec<(String, String)> {
    let marker = if options.is_generalized { GENERALIZED_ENUM } else { ENUM };
    let parameters = symbols.iter().enumerate().map(|(position, symbol)| {
        let text = match symbol.json {
            Json::Null => NULL_SYMBOL.to_owned(),
            other => as_text(other),
        };
        (
            format!("{marker}.{text}"),
            if options.is_generalized { position.to_string() } else { text },
        )
    });
    std::iter::once((marker.to_owned(), String::new())).chain(parameters).collect()
}

fn read_labels<'d>(definition: &mut Definition<'d>, node: Node<'d>) -> Result<()> {
    definition.name = definition.name.take().or_else(|| node.text("title").map(str::to_owned));
    definition.doc = node.text("description");
    definition.version = node.get("connect.version").and_then(|version| version.json.as_number());
    definition.default_in = node.get("default").filter(|it| *it.json != Json::Null).map(|_| node);

    let parameters = node.get("connect.parameters").into_iter().flat_map(Node::members);
    let mut parameters: Vec<_> = parameters.collect();
    sort_as_parameters(&mut parameters);
    parameters.extend(node.get(ORIGINAL_TYPE_INFO).map(|info| (ORIGINAL_TYPE_INFO, info)));
    let parameters = parameters.into_iter().map(|(name, value)| (name.into(), as_text(value.json)));
    definition.parameters.extend(parameters);

    let is_decimal = definition.base_type == Type::Bytes
        && definition.name.as_deref() == Some(LogicalType::Decimal { scale: 0 }.name());
    let is_scale =
        |(name, value): &(String, String)| name == "scale" && value.parse::<i32>().is_ok();
    if is_decimal && !definition.parameters.iter().any(is_scale) {
        return Err(node.fault("connect.parameters", "must give the Decimal an integer as `scale`"));
    }
    Ok(())
}

fn as_text(json: &Json) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}
