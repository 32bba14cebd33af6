//! From a JSON Schema to a Connect schema.

use converter_core::{Loss, Map, Result, Schema, Type, additional_properties, one_of, variant};
use foldhash::HashMap;

use super::definitions::Definitions;
use super::form::{Form, Labels, Place, Shape};
use super::labels::{enum_parameters, read_labels};
use super::properties::Property;
use super::{Context, Width};
use crate::extension::Guards;
use crate::schema::{Document, Index, Node, Types};
use crate::settings::Options;
use crate::union;

/// Java maps anything but a struct anew at each `$ref`, which shows in the numbers of ids and
/// unions. We do the same until this much work is spent, and from then on share what is mapped.
const SHARING_THRESHOLD: usize = 1 << 18;

/// The Connect schema of a registered one. `version` is the latter's under its subject.
pub(crate) fn to_connect(
    document: &Document,
    version: Option<i32>,
    width: Width,
    options: &Options,
) -> Result<(Schema, Guards)> {
    let index = Index::new(document, options.limits());
    let mut mapper = Mapper {
        options,
        width,
        index: &index,
        version,
        definitions: Definitions::default(),
        mapped: HashMap::default(),
        referred: HashMap::default(),
        repeats: 0,
        unions: 0,
    };
    mapper.map(&index.root().into(), false, 1)?;
    mapper.definitions.build(&index, &options.rules)
}

struct Mapper<'d> {
    options: &'d Options,
    width: Width,
    index: &'d Index<'d>,
    version: Option<i32>,
    definitions: Definitions<'d>,
    /// The latest definition of each place.
    mapped: HashMap<Place<'d>, usize>,
    /// The definition of each struct that a `$ref` has led to.
    referred: HashMap<usize, usize>,
    /// How often a `$ref` has led to such a struct again.
    repeats: usize,
    unions: usize,
}

/// A place, and what the references and unions that led to it say about it.
struct Followed<'d> {
    place: Place<'d>,
    form: Form<'d>,
    is_optional: bool,
    is_referred: bool,
}

impl<'d> Mapper<'d> {
    /// Maps a schema at a level of nesting, and gives the position of its use.
    fn map(&mut self, start: &Place<'d>, is_optional: bool, level: usize) -> Result<usize> {
        let (position, shape) = self.add(start, is_optional)?;
        if let Some(shape) = shape {
            let parts = self.parts(*shape, level)?;
            let definition = self.definitions.of_use(position);
            (definition.parts, definition.is_finished) = (parts, true);
        }
        Ok(position)
    }

    /// Adds a use, and gives its position. A new definition comes with the shape of its parts.
    fn add(
        &mut self,
        start: &Place<'d>,
        is_optional: bool,
    ) -> Result<(usize, Option<Box<Shape<'d>>>)> {
        let Followed {
            place,
            form,
            mut is_optional,
            is_referred,
        } = self.follow(start, is_optional)?;
        let Form::Defined(shape, labels) = form else {
            return Err(start.node.fault("$ref", "leads to no type"));
        };
        if let Shape::Union { has_null, .. } | Shape::Merged { has_null, .. } = shape {
            is_optional |= has_null;
        }
        is_optional |= matches!(shape, Shape::Null);
        let is_referred_struct =
            is_referred && matches!(shape, Shape::Struct(_) | Shape::Open { .. });
        if let Some(position) = self.reuse(&place, is_referred_struct, is_optional) {
            return Ok((position, None));
        }
        let position = self.define(&place, &shape, labels, is_optional)?;
        if is_referred_struct {
            self.referred.insert(
                place.node.address(),
                self.definitions.uses[position].definition,
            );
        }
        Ok((position, Some(Box::new(shape))))
    }

    /// Passes the schemas that only stand for another.
    fn follow(&mut self, start: &Place<'d>, is_optional: bool) -> Result<Followed<'d>> {
        let first = self.way_to(start.clone(), is_optional, false)?;
        start.node.settle(first, |way| {
            let (place, is_nullable) = match &way.form {
                Form::Reference(target) => ((*target).into(), false),
                Form::Same(place) => (place.clone(), false),
                Form::Nullable(place) => (place.clone(), true),
                Form::Defined(..) => return Ok(None),
            };
            // Java uses up a number for an optional too, which shows in the names of later unions.
            self.unions += usize::from(is_nullable);
            let is_referred = matches!(way.form, Form::Reference(_));
            self.way_to(place, way.is_optional || is_nullable, is_referred)
                .map(Some)
        })
    }

    fn way_to(
        &self,
        place: Place<'d>,
        is_optional: bool,
        is_referred: bool,
    ) -> Result<Followed<'d>> {
        let form = place.form(Context {
            options: self.options,
            width: self.width,
        })?;
        let is_optional = is_optional || self.needs_null(&place);
        Ok(Followed {
            place,
            form,
            is_optional,
            is_referred,
        })
    }

    /// Whether a schema is optional because it allows null, although not in a way that Java sees.
    fn needs_null(&self, place: &Place<'d>) -> bool {
        let node = place.node;
        let takes_null = || node.types().meets(Types::NULL);
        if place.entry.is_some() || place.joint.is_some() {
            return false;
        }
        // In a required field the null would become the default.
        let may_be_replaced = node.default().is_some() || node.has("enum");
        match self.width {
            _ if may_be_replaced && !self.options.rules.allows(Loss::NULL) => takes_null(),
            Width::Java => false,
            Width::Members => takes_null() && node.types() != Types::ALL,
            Width::Types => takes_null(),
        }
    }

    /// A further use of an earlier definition, if one is called for.
    fn reuse(
        &mut self,
        place: &Place<'d>,
        is_referred_struct: bool,
        is_optional: bool,
    ) -> Option<usize> {
        let definitions = &mut self.definitions;
        if !is_referred_struct {
            let known = *self.mapped.get(place)?;
            // An unfinished definition is one that contains itself, which must be shared for the
            // mapping to end.
            let shares = !definitions.all[known].is_finished
                || place.joint.is_some()
                || self.index.spent() > SHARING_THRESHOLD;
            return shares.then(|| definitions.add_use(known, is_optional));
        }
        let known = *self.referred.get(&place.node.address())?;
        let position = definitions.add_use(known, is_optional);
        // Java has one counter for the whole schema, and all later uses of a struct get the count
        // at the last of them. So does the first use of a struct that contains itself.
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
        place: &Place<'d>,
        shape: &Shape<'d>,
        labels: Labels,
        is_optional: bool,
    ) -> Result<usize> {
        let base_type = match shape {
            Shape::Scalar(base_type) => *base_type,
            Shape::Enum(_) | Shape::Null => Type::String,
            Shape::Array(_) => Type::Array,
            Shape::Object(_) | Shape::Entries { .. } => Type::Map,
            _ => Type::Struct,
        };
        let position = self.definitions.add(base_type, is_optional);
        self.mapped
            .insert(place.clone(), self.definitions.all.len() - 1);
        let definition = self.definitions.of_use(position);
        match shape {
            Shape::Enum(symbols) => definition.parameters = enum_parameters(symbols, self.options),
            Shape::Variant => definition.name = Some(variant::NAME.into()),
            Shape::Union { .. } if self.options.is_generalized => {
                let name = format!("connect_union_{}", self.unions);
                definition
                    .parameters
                    .push((union::GENERALIZED.into(), name.clone()));
                definition.name = Some(name);
                self.unions += 1;
            }
            Shape::Union { .. } => definition.name = Some(one_of::NAME.into()),
            _ => {}
        }
        if let Shape::Union {
            branches, others, ..
        } = shape
        {
            definition.branches = Some((branches.clone(), *others));
        }
        if labels == Labels::Kept {
            read_labels(definition, place.node)?;
        }
        // The root takes the registry's version, except where Java drops a merged schema's labels.
        if position == 0 && !matches!(shape, Shape::Merged { .. }) {
            definition.version = definition.version.or(self.version);
        }
        self.index.spend(definition.size()).map(|()| position)
    }

    fn parts(&mut self, shape: Shape<'d>, level: usize) -> Result<Vec<(String, usize)>> {
        if !matches!(shape, Shape::Scalar(_) | Shape::Enum(_) | Shape::Null) {
            self.options.limits().check_nesting(level)?;
        }
        let unnamed = |parts: &[usize]| parts.iter().map(|&part| (String::new(), part)).collect();
        match shape {
            Shape::Scalar(_) | Shape::Enum(_) | Shape::Null => Ok(Vec::new()),
            Shape::Variant => Ok(self.variant_fields()),
            Shape::Array(items) => Ok(unnamed(&[self.part(items.as_ref(), false, level)?])),
            Shape::Object(values) => self.object_parts(values.as_ref(), level),
            Shape::Entries { key, value } => Ok(unnamed(&[
                self.map(&key.into(), false, level + 1)?,
                self.map(&value.into(), false, level + 1)?,
            ])),
            Shape::Struct(properties) | Shape::Merged { properties, .. } => properties
                .iter()
                .map(|property| self.field(property, level))
                .collect(),
            Shape::Open { properties, others } => {
                let fields = properties
                    .iter()
                    .map(|property| self.field(property, level));
                let mut fields: Vec<_> = fields.collect::<Result<_>>()?;
                fields.push(self.other_members(&properties, others.as_ref(), level)?);
                Ok(fields)
            }
            Shape::Union {
                branches, others, ..
            } => {
                let stem = match self.options.is_generalized {
                    true => "connect_union_field_".to_owned(),
                    false => one_of::FIELD_PREFIX.to_owned(),
                };
                let field =
                    |(at, branch)| Ok((format!("{stem}{at}"), self.part(branch, true, level)?));
                branches
                    .iter()
                    .map(Some)
                    .chain((others != Types::NONE).then_some(None))
                    .enumerate()
                    .map(field)
                    .collect()
            }
        }
    }

    fn object_parts(
        &mut self,
        values: Option<&Place<'d>>,
        level: usize,
    ) -> Result<Vec<(String, usize)>> {
        let parts = [
            self.definitions.add(Type::String, false),
            self.part(values, false, level)?,
        ];
        Ok(parts.map(|part| (String::new(), part)).into())
    }

    /// The last field of an open struct. Its default makes it a compatible addition in Avro.
    fn other_members(
        &mut self,
        properties: &[Property<'d>],
        values: Option<&Place<'d>>,
        level: usize,
    ) -> Result<(String, usize)> {
        let position = self.definitions.add(Type::Map, false);
        let parts = self.object_parts(values, level + 1)?;
        let definition = self.definitions.of_use(position);
        (definition.name, definition.parts) = (Some(additional_properties::NAME.into()), parts);
        definition.default = Map::new().into();
        // A declared property may have this name already.
        let mut name = "additionalProperties".to_owned();
        while properties.iter().any(|property| property.name == name) {
            name.push('_');
        }
        Ok((name, position))
    }

    /// A part of a container at `level`. Without a schema it is a Variant.
    fn part(
        &mut self,
        place: Option<&Place<'d>>,
        is_optional: bool,
        level: usize,
    ) -> Result<usize> {
        if let Some(place) = place {
            return self.map(place, is_optional, level + 1);
        }
        let position = self.definitions.add(Type::Struct, is_optional);
        let fields = self.variant_fields();
        let definition = self.definitions.of_use(position);
        (definition.name, definition.parts) = (Some(variant::NAME.into()), fields);
        Ok(position)
    }

    fn variant_fields(&mut self) -> Vec<(String, usize)> {
        variant::FIELDS
            .map(|name| (name.into(), self.definitions.add(Type::Bytes, false)))
            .into()
    }

    fn field(&mut self, property: &Property<'d>, level: usize) -> Result<(String, usize)> {
        let position = self.part(property.place.as_ref(), property.is_optional, level)?;
        // Java writes a struct's optional use of itself as a bare `$ref` to its `id`. Were that
        // required, no value could end.
        let is_by_id = |schema: Node<'_>| {
            let id = schema.text("$ref");
            id.is_some()
                && schema
                    .resolved()
                    .is_ok_and(|target| target.text("id") == id)
        };
        let is_written_cycle = !self.definitions.of_use(position).is_finished
            && property
                .place
                .as_ref()
                .is_some_and(|place| is_by_id(place.node));
        let used = &mut self.definitions.uses[position];
        used.is_optional |= is_written_cycle;
        // The default of one branch says nothing about the messages of another.
        used.has_default = !property.is_conditional || self.options.rules.allows(Loss::GUESS);
        Ok((property.name.into(), position))
    }
}
