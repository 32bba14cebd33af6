//! Matches a Connect schema with a message, field by field and by name.
//!
//! The message is either the one that was made from the schema, or any that a registry holds.

use std::collections::{BTreeMap, HashMap};

use converter_core::internal::text::Quoted;
use converter_core::internal::{Kind, node_id};
use converter_core::{Error, Field, Result, SchemaRef, Type};

use super::Encoder;
use super::output::Tag;
use super::plan::{Entry, FieldPlan, Integer, OnNull, Op, Rule, Slot, StructPlan};
use crate::budget::Budget;
use crate::mapping::marks::{self, Natural};
use crate::mapping::{STRUCT_SUFFIX, narrowing};
use crate::schema::{
    FieldType, Label, LinkedField, MessageId, MessageType, Pool, Scalar, WellKnown, names,
};
use crate::settings::Options;
use crate::wire::WireType;

/// How closely a message must match the data's schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    /// Each value needs a field of its name that can hold it.
    Lax,
    /// Also, types have the names and encodings that the data's own schema would give them.
    Strict,
}

impl Fit {
    pub(crate) const ADVICE: &str = "to write it all the same, turn `latest.compatibility.strict` or `id.compatibility.strict` off";
}

impl Encoder {
    pub(crate) fn new(
        schema: SchemaRef<'_>,
        pool: &Pool,
        message: MessageId,
        fit: Fit,
        options: &Options,
    ) -> Result<Self> {
        let budget = Budget::new(&options.limits);
        let (positions, pairs) = (HashMap::new(), Vec::new());
        let mut compiler = Compiler { pool, options, fit, positions, pairs, map_depth: 0, budget };
        let primitive = match schema.base_type() {
            Type::Struct => {
                compiler.position_of(schema, message);
                None
            }
            _ => Some(compiler.wrapped(schema, message)?),
        };
        let mut structs = Vec::new();
        while let Some(&(schema, message)) = compiler.pairs.get(structs.len()) {
            let place = || format!("in the message {}", Quoted(&pool[message].full_name));
            let plan = compiler.struct_plan(schema, &pool[message]);
            structs.push(plan.map_err(|error| error.context(place()))?);
        }
        Ok(Self { primitive, structs, limits: options.limits })
    }
}

struct Compiler<'a> {
    pool: &'a Pool,
    options: &'a Options,
    fit: Fit,
    /// Each struct and message that meet, in the order of their plans.
    pairs: Vec<(SchemaRef<'a>, MessageId)>,
    positions: HashMap<(usize, MessageId), usize>,
    /// Maps inside maps are the only recursion here.
    map_depth: usize,
    budget: Budget,
}

/// The fields of a message that no value has claimed yet.
type Unclaimed<'a> = HashMap<&'a str, &'a LinkedField>;

impl<'a> Compiler<'a> {
    fn position_of(&mut self, schema: SchemaRef<'a>, message: MessageId) -> usize {
        *self.positions.entry((node_id(schema), message)).or_insert_with(|| {
            self.pairs.push((schema, message));
            self.pairs.len() - 1
        })
    }

    fn struct_plan(
        &mut self,
        schema: SchemaRef<'a>,
        message: &'a MessageType,
    ) -> Result<StructPlan> {
        self.budget.spend(message.fields.len())?;
        let mut unclaimed: Unclaimed<'_> =
            message.fields.iter().map(|to| (&*to.name, to)).collect();
        let (mut fields, mut rules) = (Vec::new(), Vec::new());
        for field in schema.fields() {
            let (position, union) = (field.index(), field.schema());
            if self.options.union_name(union).is_none() {
                fields.push(self.field_plan(field, message, &mut unclaimed)?);
                continue;
            }
            let (arity, is_optional) = (union.fields().len(), union.is_optional());
            rules.push(Rule::Union { position, name: field.name().into(), arity, is_optional });
            for member in union.fields() {
                let planned = self.field_plan(member, message, &mut unclaimed);
                let (to, plan) = planned.map_err(|error| error.in_field(field.name()))?;
                let slot = Slot::untagged(Op::Member(member.index(), Box::new(plan)), union);
                fields.push((to, FieldPlan { position, slot, name: field.name().into() }));
            }
        }
        let is_missing =
            |to: &&LinkedField| to.label == Label::Required && unclaimed.contains_key(&*to.name);
        if let Some(missing) = message.fields.iter().find(is_missing) {
            let name = Quoted(&missing.name);
            return Err(Error::data(format!("the data has no field {name}, which is `required`")));
        }
        fields.sort_by_key(|(to, _)| to.map(|to| to.number));
        rules.extend(exclusions(message, &fields));
        let fields = fields.into_iter().map(|(_, plan)| plan).collect();
        Ok(StructPlan { arity: schema.fields().len(), fields, rules })
    }

    /// The plan for a field, and its namesake if it has one.
    fn field_plan(
        &mut self,
        field: Field<'a>,
        message: &MessageType,
        unclaimed: &mut Unclaimed<'a>,
    ) -> Result<(Option<&'a LinkedField>, FieldPlan)> {
        let (name, schema) = (field.name(), field.schema());
        self.budget.spend_on(name)?;
        let to = unclaimed.remove(&*self.options.scrubbed(name));
        let mut slot = match to {
            Some(to) => self.slot(schema, to).map_err(|error| error.in_field(name))?,
            None => Slot::untagged(Op::Refuse(no_namesake(message)), schema),
        };
        let keeps_null = self.options.ignore_defaults && schema.is_optional();
        if let Some(default) = schema.default_value().filter(|_| !keeps_null) {
            slot.on_null = OnNull::Default(Box::new(default.clone()));
        }
        Ok((to, FieldPlan { position: field.index(), slot, name: name.into() }))
    }

    /// The slot for a field's value, or for a map's key or value.
    fn slot(&mut self, schema: SchemaRef<'a>, to: &LinkedField) -> Result<Slot> {
        let op = match (to.label, schema.items(), schema.keys().zip(schema.values())) {
            (Label::Repeated, Some(items), _) => self.list(items, to)?,
            (Label::Repeated, _, Some((keys, values))) => self.map(keys, values, to)?,
            (Label::Repeated, ..) | (_, Some(_), _) | (.., Some(_)) => self.misfit(schema, to)?,
            _ => self.element(schema, to)?,
        };
        let mut slot = Slot::new(op, schema, to);
        if to.label == Label::Required && schema.is_optional() {
            slot.on_null = OnNull::Refuse("the field is `required` in Protobuf, but null");
        }
        Ok(slot)
    }

    fn list(&mut self, items: SchemaRef<'a>, to: &LinkedField) -> Result<Op> {
        let mut item = Slot::new(self.element(items, to)?, items, to);
        item.on_null = OnNull::Refuse("the item is null, which a list in Protobuf cannot hold");
        if to.is_packed && to.of_type.wire_type() != WireType::Delimited {
            return Ok(Op::Packed(Box::new(Slot { tag: Tag::NONE, ..item })));
        }
        Ok(Op::List(Box::new(item)))
    }

    fn map(&mut self, keys: SchemaRef<'a>, values: SchemaRef<'a>, to: &LinkedField) -> Result<Op> {
        let FieldType::Message(entry) = to.of_type else { return self.misfit_as(Kind::Map, to) };
        let fields = &self.pool[entry].fields;
        let named = |name| fields.iter().find(|field| field.name == name);
        let (Some(key), Some(value), 2) = (named("key"), named("value"), fields.len()) else {
            return self.misfit_as(Kind::Map, to);
        };
        self.budget.spend_on("")?;
        self.map_depth += 1;
        self.options.limits.check_nesting(self.map_depth)?;
        let is_key_first = key.number < value.number;
        let (key, value) = (self.slot(keys, key)?, self.slot(values, value)?);
        self.map_depth -= 1;
        Ok(Op::Map(Box::new(Entry { key, value, is_key_first })))
    }

    /// One value as one occurrence of a field.
    fn element(&mut self, schema: SchemaRef<'a>, to: &LinkedField) -> Result<Op> {
        let op = match (Kind::of(schema), to.of_type) {
            (_, FieldType::Scalar(scalar)) => scalar_op(schema, scalar, narrowing(to))?,
            (kind, FieldType::Enum(id)) => {
                let definition = &self.pool[id];
                self.budget.spend(definition.constants.len())?;
                let constants = definition.constants.iter();
                match kind {
                    Kind::String => Some(Op::Symbol(Box::new(
                        constants
                            .map(|(symbol, number)| (symbol.as_str().into(), *number))
                            .collect(),
                    ))),
                    Kind::Int32 if definition.is_proto2 => {
                        Some(Op::Constant(Box::new(constants.map(|&(_, number)| number).collect())))
                    }
                    _ => scalar_op(schema, Scalar::Int32, None)?,
                }
            }
            (Kind::Struct, FieldType::Message(id)) => {
                Some(Op::Struct(self.position_of(schema, id)))
            }
            (kind, FieldType::Message(id)) => match (kind, self.pool[id].well_known()) {
                (Kind::Decimal, Some(WellKnown::Decimal)) => Some(Op::Decimal),
                (Kind::Date, Some(WellKnown::Date)) => Some(Op::Date),
                (Kind::Time, Some(WellKnown::TimeOfDay)) => Some(Op::Time),
                (Kind::Timestamp, Some(WellKnown::Timestamp)) => Some(Op::Timestamp),
                (_, Some(WellKnown::Wrapper(_))) => {
                    Some(Op::Wrapper(Box::new(self.wrapped(schema, id)?)))
                }
                _ => None,
            },
            (_, FieldType::Group) => None,
        };
        match op {
            Some(op) if self.fit == Fit::Lax || self.is_natural(schema, to)? => Ok(op),
            Some(_) => Err(self.unnatural(schema, to)),
            None => self.misfit(schema, to),
        }
    }

    /// The slot for a primitive inside a wrapper.
    fn wrapped(&mut self, schema: SchemaRef<'a>, wrapper: MessageId) -> Result<Slot> {
        let wrapper = &self.pool[wrapper];
        let (Some(WellKnown::Wrapper(scalar)), [to]) = (wrapper.well_known(), &wrapper.fields[..])
        else {
            let (name, kind) = (Quoted(&wrapper.full_name), Kind::of(schema));
            return Err(Error::data(format!("the message {name} cannot hold {kind}")));
        };
        let op = scalar_op(schema, scalar, None)?.map_or_else(|| self.misfit(schema, to), Ok)?;
        Ok(Slot::new(op, schema, to))
    }

    /// Whether a field's type is the one that the schema would be given, or is encoded like it.
    fn is_natural(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Result<bool> {
        let name = self.pool.name_of(to.of_type);
        let scalar = match to.of_type {
            FieldType::Scalar(scalar) => Some(scalar),
            FieldType::Enum(_) => Some(Scalar::Int32),
            FieldType::Message(_) | FieldType::Group => None,
        };
        Ok(match self.options.natural_type(schema)? {
            Natural::Scalar(own) => scalar.is_some_and(|scalar| scalar.is_encoded_like(own)),
            Natural::Enum(_) => scalar.is_some_and(|scalar| scalar.is_encoded_like(Scalar::Int32)),
            Natural::Known(known) => known.full_name() == name,
            Natural::Struct => schema.name().is_none_or(|own| {
                let rest =
                    names::short(name).strip_prefix(&self.options.scrubbed(names::short(own)));
                matches!(rest, Some("" | STRUCT_SUFFIX))
            }),
        })
    }

    fn misfit(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Result<Op> {
        self.misfit_as(Kind::of(schema), to)
    }

    /// Unless the check is strict, only a value that is not null fails.
    fn misfit_as(&self, kind: Kind, to: &LinkedField) -> Result<Op> {
        let error = Error::data(format!("{} cannot hold {kind}", self.describe(to)))
            .with_help("convert the field, or register a schema that fits the data");
        if self.fit == Fit::Strict { Err(error) } else { Ok(Op::Refuse(error)) }
    }

    fn unnatural(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Error {
        let (field, kind) = (self.describe(to), Kind::of(schema));
        Error::data(format!("{field} has another name or encoding than {kind} of this schema"))
            .with_help(Fit::ADVICE)
    }

    fn describe(&self, to: &LinkedField) -> String {
        let label = if to.label == Label::Repeated { "repeated " } else { "" };
        format!("the schema's {label}{}", Quoted(self.pool.name_of(to.of_type)))
    }
}

impl Slot {
    fn new(op: Op, schema: SchemaRef<'_>, to: &LinkedField) -> Self {
        let is_run = matches!(op, Op::Packed(_));
        let wire_type = if is_run { WireType::Delimited } else { to.of_type.wire_type() };
        let (tag, keeps_zero) = (Tag::new(to.number, wire_type), to.label != Label::Plain);
        Self { tag, keeps_zero, ..Self::untagged(op, schema) }
    }

    fn untagged(op: Op, schema: SchemaRef<'_>) -> Self {
        let on_null = if schema.is_optional() { OnNull::Skip } else { OnNull::Mismatch };
        Self { op, tag: Tag::NONE, keeps_zero: true, kind: Kind::of(schema), on_null }
    }
}

/// How a primitive is written as a scalar, if it can be.
fn scalar_op(schema: SchemaRef<'_>, to: Scalar, narrow: Option<Type>) -> Result<Option<Op>> {
    Ok(Some(match (Kind::of(schema), to) {
        (Kind::Boolean, Scalar::Bool) => Op::Bool,
        (Kind::Int32, Scalar::Int32 | Scalar::Int64) if narrow.is_none() => Op::Int32,
        (Kind::Int64, Scalar::Int64) => Op::Int64,
        (Kind::Float32, Scalar::Float) => Op::Float,
        (Kind::Float64, Scalar::Double) => Op::Double,
        (Kind::String, Scalar::String | Scalar::Bytes) => Op::String,
        (Kind::Bytes, Scalar::Bytes) => Op::Bytes,
        (Kind::Float32, Scalar::Double)
        | (Kind::Float64, Scalar::Float)
        | (Kind::Bytes, Scalar::String) => Op::Converted(to),
        (kind @ (Kind::Int8 | Kind::Int16 | Kind::Int32 | Kind::Int64), _) if to.is_integer() => {
            // An int64 that was read from an unsigned type holds its bits.
            let holds_bits = kind == Kind::Int64
                && marks::scalar_of(schema)?.map(Scalar::wrappable) == Some(Scalar::Uint64);
            let range = match (narrow, to.wrappable()) {
                (Some(Type::Int8), _) => i8::MIN.into()..=i8::MAX.into(),
                (Some(_), _) => i16::MIN.into()..=i16::MAX.into(),
                (_, Scalar::Int32) => i32::MIN.into()..=i32::MAX.into(),
                (_, Scalar::Uint32) => 0..=u32::MAX.into(),
                (_, Scalar::Uint64) if !holds_bits => 0..=i64::MAX,
                _ => i64::MIN..=i64::MAX,
            };
            Op::Integer(Box::new(Integer { scalar: to, range }))
        }
        _ => return Ok(None),
    }))
}

/// A rule for each oneof that more than one of the struct's fields leads into.
fn exclusions(message: &MessageType, fields: &[(Option<&LinkedField>, FieldPlan)]) -> Vec<Rule> {
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    for (index, (to, _)) in fields.iter().enumerate() {
        if let Some(Label::Member(oneof)) = to.map(|to| to.label) {
            members.entry(oneof).or_default().push(index);
        }
    }
    let position = |index: usize| fields[index].1.position;
    members
        .into_iter()
        .filter(|(_, members)| {
            members.windows(2).any(|pair| position(pair[0]) != position(pair[1]))
        })
        .map(|(oneof, fields)| Rule::Exclusive { oneof: (&*message.oneofs[oneof]).into(), fields })
        .collect()
}

fn no_namesake(message: &MessageType) -> Error {
    Error::data(format!("the message {} has no field for this value", Quoted(&message.full_name)))
        .with_help("register a schema that has the field, or drop or rename it with ReplaceField")
}
