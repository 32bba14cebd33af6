//! Matches a Connect schema with a message, field by field and by name.
//!
//! The message is either the one that was made from the schema, or any that a registry holds.

use std::collections::{BTreeMap, HashMap};

use converter_core::text::Quoted;
use converter_core::{Error, Field, Kind, Loss, Result, SchemaRef, Type};

use super::Encoder;
use super::fit::Fit;
use super::output::Tag;
use super::plan::{Entry, FieldWritePlan, OnNull, Op, Rule, Slot, StructWritePlan};
use crate::budget::Budget;
use crate::schema::{FieldType, Label, LinkedField, MessageId, MessageType, Pool};
use crate::settings::Options;
use crate::wire::WireType;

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
        let mut compiler = Compiler {
            pool,
            options,
            fit,
            positions,
            pairs,
            map_depth: 0,
            budget,
        };
        let primitive = match schema.base_type() {
            Type::Struct => {
                compiler.position_of(schema, message);
                None
            }
            _ => Some(compiler.wrapped(schema, message)?),
        };
        let mut structs = Vec::new();
        // Compiling a struct appends those that it holds, so this ends when no new pair turns
        // up, and a recursive schema needs no recursion.
        while let Some(&(schema, message)) = compiler.pairs.get(structs.len()) {
            let place = || format!("in the message {}", Quoted(&pool[message].full_name));
            let plan = compiler.struct_plan(schema, &pool[message]);
            structs.push(plan.map_err(|error| error.context(place()))?);
        }
        Ok(Self {
            primitive,
            structs,
            allowed: options.allowed,
            limits: options.limits,
        })
    }
}

pub(super) struct Compiler<'a> {
    pub(super) pool: &'a Pool,
    pub(super) options: &'a Options,
    pub(super) fit: Fit,
    /// Each struct and message that meet, in the order of their plans.
    pairs: Vec<(SchemaRef<'a>, MessageId)>,
    positions: HashMap<(usize, MessageId), usize>,
    /// Maps inside maps are the only recursion here.
    map_depth: usize,
    pub(super) budget: Budget,
}

/// The fields of a message that no Connect field has been matched with yet.
type Unmatched<'a> = HashMap<&'a str, &'a LinkedField>;

impl<'a> Compiler<'a> {
    pub(super) fn position_of(&mut self, schema: SchemaRef<'a>, message: MessageId) -> usize {
        *self
            .positions
            .entry((schema.node_id(), message))
            .or_insert_with(|| {
                self.pairs.push((schema, message));
                self.pairs.len() - 1
            })
    }

    fn struct_plan(
        &mut self,
        schema: SchemaRef<'a>,
        message: &'a MessageType,
    ) -> Result<StructWritePlan> {
        self.budget.spend(message.fields.len())?;
        let mut unmatched: Unmatched<'_> =
            message.fields.iter().map(|to| (&*to.name, to)).collect();
        let (mut fields, mut rules) = (Vec::new(), Vec::new());
        for field in schema.fields() {
            let (position, union) = (field.index(), field.schema());
            if self.options.union_name(union).is_none() {
                fields.push(self.field_plan(field, message, &mut unmatched)?);
                continue;
            }
            let (arity, is_optional) = (union.fields().len(), union.is_optional());
            rules.push(Rule::Union {
                position,
                name: field.name().into(),
                arity,
                is_optional,
            });
            for member in union.fields() {
                let planned = self.field_plan(member, message, &mut unmatched);
                let (to, plan) = planned.map_err(|error| error.in_field(field.name()))?;
                // Each member gets its own place among the fields, since those are sorted by
                // number.
                let slot = Slot::untagged(Op::Member(Box::new(plan)), union);
                fields.push((
                    to,
                    FieldWritePlan {
                        position,
                        slot,
                        name: field.name().into(),
                    },
                ));
            }
        }
        let is_missing =
            |to: &&LinkedField| to.label == Label::Required && unmatched.contains_key(&*to.name);
        if let Some(missing) = message.fields.iter().find(is_missing) {
            let name = Quoted(&missing.name);
            return Err(Error::data(format!(
                "the data has no field {name}, which is `required`"
            )));
        }
        // Java writes fields by rising number, and the bytes are to be the same.
        fields.sort_by_key(|(to, _)| to.map(|to| to.number));
        rules.extend(exclusions(message, &fields));
        let fields = fields.into_iter().map(|(_, plan)| plan).collect();
        Ok(StructWritePlan {
            arity: schema.fields().len(),
            fields,
            rules,
        })
    }

    /// The plan for a field, and the message's field of that name if there is one.
    fn field_plan(
        &mut self,
        field: Field<'a>,
        message: &MessageType,
        unmatched: &mut Unmatched<'a>,
    ) -> Result<(Option<&'a LinkedField>, FieldWritePlan)> {
        let (name, schema) = (field.name(), field.schema());
        self.budget.spend_on(name)?;
        // Fields go by name. Java writes its own numbers under a registered schema, so that two
        // swapped fields swap their values.
        let to = unmatched.remove(&*self.options.scrubbed(name));
        // A field that the message lacks fails only the records in which it is not null.
        let mut slot = match to {
            Some(to) => self
                .slot(schema, to)
                .map_err(|error| error.in_field(name))?,
            None => Slot::untagged(Op::Refuse(no_field_of_that_name(message)), schema),
        };
        let Options {
            ignore_defaults,
            default_over_zero,
            null_as_zero,
            ..
        } = *self.options;
        let is_lost = null_as_zero && to.is_some_and(has_no_presence);
        // Where a null would be read as zero, the settings may prefer the field's default.
        let keeps_null = ignore_defaults && schema.is_optional() && !(is_lost && default_over_zero);
        if let Some(default) = schema.default_value().filter(|_| !keeps_null) {
            slot.on_null = OnNull::Default(Box::new(default.clone()));
        }
        Ok((
            to,
            FieldWritePlan {
                position: field.index(),
                slot,
                name: name.into(),
            },
        ))
    }

    /// The slot for a field's value, or for a map's key or value.
    fn slot(&mut self, schema: SchemaRef<'a>, to: &LinkedField) -> Result<Slot> {
        let op = match (to.label, schema.items(), schema.keys().zip(schema.values())) {
            (Label::Repeated, Some(items), _) => self.list(items, to)?,
            (Label::Repeated, _, Some((keys, values))) => self.map(keys, values, to)?,
            (Label::Repeated, ..) | (_, Some(_), _) | (.., Some(_)) => {
                self.cannot_hold(schema, to)?
            }
            _ => self.element(schema, to)?,
        };
        let mut slot = Slot::new(op, schema, to);
        if schema.is_optional() {
            slot.on_null = self.on_null(to);
        }
        Ok(slot)
    }

    /// What to do with a null. It is left out only if it is read back as null, or if the settings
    /// allow the loss.
    fn on_null(&self, to: &LinkedField) -> OnNull {
        match to.label {
            Label::Required => OnNull::Required,
            Label::Repeated if !self.options.allowed.contains(Loss::NULL) => OnNull::Empty,
            _ if has_no_presence(to) && !self.options.null_as_zero => OnNull::Zero,
            _ => OnNull::Skip,
        }
    }

    fn list(&mut self, items: SchemaRef<'a>, to: &LinkedField) -> Result<Op> {
        let mut item = Slot::new(self.element(items, to)?, items, to);
        item.on_null = OnNull::InList;
        // Only numbers, booleans and enums can be packed.
        if to.is_packed && !matches!(to.wire_type(), WireType::Delimited | WireType::GroupStart) {
            // A packed list has one tag for all its items.
            return Ok(Op::Packed(Box::new(Slot {
                tag: Tag::NONE,
                ..item
            })));
        }
        Ok(Op::List(Box::new(item)))
    }

    fn map(&mut self, keys: SchemaRef<'a>, values: SchemaRef<'a>, to: &LinkedField) -> Result<Op> {
        let (FieldType::Message(entry), false) = (to.of_type, to.is_group) else {
            return self.cannot_hold_kind(Kind::Map, to);
        };
        let fields = &self.pool[entry].fields;
        let named = |name| fields.iter().find(|field| field.name == name);
        let (Some(key), Some(value), 2) = (named("key"), named("value"), fields.len()) else {
            return self.cannot_hold_kind(Kind::Map, to);
        };
        self.budget.spend_on("")?;
        self.map_depth += 1;
        self.options.limits.check_nesting(self.map_depth)?;
        let is_key_first = key.number < value.number;
        let (key, value) = (self.in_entry(keys, key)?, self.in_entry(values, value)?);
        self.map_depth -= 1;
        Ok(Op::Map(Box::new(Entry {
            key,
            value,
            is_key_first,
        })))
    }

    fn in_entry(&mut self, schema: SchemaRef<'a>, to: &LinkedField) -> Result<Slot> {
        let mut slot = self.slot(schema, to)?;
        if matches!(slot.on_null, OnNull::Skip | OnNull::Zero)
            && !self.options.allowed.contains(Loss::NULL)
        {
            slot.on_null = OnNull::InMap;
        }
        Ok(slot)
    }
}

impl Slot {
    pub(super) fn new(op: Op, schema: SchemaRef<'_>, to: &LinkedField) -> Self {
        let is_run = matches!(op, Op::Packed(_));
        let wire_type = if is_run {
            WireType::Delimited
        } else {
            to.wire_type()
        };
        // proto3 leaves a zero out, unless the field has presence or is an item of a list.
        let (tag, keeps_zero) = (Tag::new(to.number, wire_type), to.label != Label::Plain);
        Self {
            tag,
            keeps_zero,
            ..Self::untagged(op, schema)
        }
    }

    fn untagged(op: Op, schema: SchemaRef<'_>) -> Self {
        let on_null = if schema.is_optional() {
            OnNull::Skip
        } else {
            OnNull::Mismatch
        };
        Self {
            op,
            tag: Tag::NONE,
            keeps_zero: true,
            kind: Kind::of(schema),
            on_null,
        }
    }
}

/// Whether a single field that is left out is read as zero.
fn has_no_presence(field: &LinkedField) -> bool {
    field.label == Label::Plain && !matches!(field.of_type, FieldType::Message(_))
}

/// A rule for each oneof that more than one of the struct's fields leads into.
fn exclusions(
    message: &MessageType,
    fields: &[(Option<&LinkedField>, FieldWritePlan)],
) -> Vec<Rule> {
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
            members
                .windows(2)
                .any(|pair| position(pair[0]) != position(pair[1]))
        })
        .map(|(oneof, fields)| Rule::Exclusive {
            oneof: (&*message.oneofs[oneof]).into(),
            fields,
        })
        .collect()
}

fn no_field_of_that_name(message: &MessageType) -> Error {
    Error::data(format!(
        "the message {} has no field for this value",
        Quoted(&message.full_name)
    ))
    .with_help("register a schema that has the field, or drop or rename it with ReplaceField")
}
