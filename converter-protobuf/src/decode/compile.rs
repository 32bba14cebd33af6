//! Makes the plans for a message and for all that it holds.

use std::collections::HashMap;

use converter_core::text::Quoted;
use converter_core::{Decimal, Error, Loss, Map, Result, TimeUnit, Value};

use super::Decoder;
use super::input::unsigned;
use super::leaf::{decimal, narrow, weight};
use super::plan::{
    EnumReadPlan, FieldReadPlan, Fill, Gap, Item, Leaf, MessageReadPlan, Nested, Place, Read,
};
use crate::mapping::{Element, Member, Shape, Shapes};
use crate::schema::{EnumId, Label, LinkedField, MessageId, MessageType, Scalar, names, unescape};
use crate::settings::Options;

impl Decoder {
    pub(crate) fn new(shapes: Shapes<'_>, message: MessageId, allowed: Loss) -> Result<Self> {
        let mut compiler = Compiler {
            shapes,
            wanted: Vec::new(),
            positions: HashMap::new(),
            enums: Vec::new(),
            enum_positions: HashMap::new(),
        };
        let root = match shapes.root_scalar(message) {
            Some(scalar) => compiler.wrapper(scalar),
            None => Nested::Struct(compiler.position_of(message, Role::Struct)),
        };
        let mut messages = Vec::new();
        // Compiling a message appends those that it holds to `wanted`, so a recursive schema needs
        // no recursion here.
        while let Some(&(message, role)) = compiler.wanted.get(messages.len()) {
            messages.push(compiler.message_plan(&shapes.pool[message], role)?);
        }
        let Options {
            time_unit, limits, ..
        } = *shapes.options;
        Ok(Self {
            root,
            messages,
            enums: compiler.enums,
            time_unit,
            allowed,
            limits,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Struct,
    /// A map's key and value, in that order.
    Entry,
}

struct Compiler<'a> {
    shapes: Shapes<'a>,
    /// In the order of their plans.
    wanted: Vec<(MessageId, Role)>,
    positions: HashMap<(MessageId, Role), usize>,
    enums: Vec<EnumReadPlan>,
    enum_positions: HashMap<(EnumId, bool), usize>,
}

impl<'a> Compiler<'a> {
    fn position_of(&mut self, message: MessageId, role: Role) -> usize {
        *self.positions.entry((message, role)).or_insert_with(|| {
            self.wanted.push((message, role));
            self.wanted.len() - 1
        })
    }

    fn message_plan(&mut self, message: &'a MessageType, role: Role) -> Result<MessageReadPlan> {
        let members = match (role, message.entry_fields()) {
            (Role::Entry, Some(parts)) => parts.map(Member::Field).into(),
            _ => self.shapes.members(message),
        };
        let mut plan = MessageReadPlan::default();
        for member in members {
            match member {
                Member::Oneof(_, members) => self.add_oneof(&mut plan, message, &members)?,
                Member::Field(field) => {
                    let added = self.add_field(&mut plan, message, role, field);
                    added.map_err(|error| error.in_field(&field.name))?;
                }
            }
        }
        // `dense_table` takes the last field for the one with the highest number.
        plan.fields.sort_by_key(|field| field.tag);
        plan.by_number = dense_table(&plan.fields);
        let scalar = |&position: &u32| plan.fields.get(position as usize)?.as_scalar();
        plan.scalars = plan.by_number.iter().map(scalar).collect();
        let has_default = |position: &usize| !plan.absent[*position].is_null();
        plan.defaulted = (0..plan.absent.len()).filter(has_default).collect();
        plan.weight = plan.absent.iter().map(weight).sum();
        // Protobuf lets the last of a repeated key win in a real `map<>`. A list that only looks
        // like a map would lose an item.
        plan.may_repeat_keys = message.is_map || self.shapes.options.allowed.contains(Loss::GUESS);
        Ok(plan)
    }

    fn add_oneof(
        &mut self,
        plan: &mut MessageReadPlan,
        message: &MessageType,
        members: &[&LinkedField],
    ) -> Result<()> {
        let is_flat = self.shapes.options.flatten_unions;
        // All members share one position, also when flattened, so that the last on the wire wins.
        let (position, arity) = (plan.absent.len(), members.len());
        for (index, member) in members.iter().enumerate() {
            let place = if is_flat {
                Place::Flat { offset: index }
            } else {
                Place::Union { index, arity }
            };
            let item = self.item(self.shapes.element(member)?, message);
            plan.fields.push(FieldReadPlan::new(
                member,
                position,
                Read::Member(item, place),
            ));
        }
        plan.absent
            .resize(position + if is_flat { arity } else { 1 }, Value::Null);
        Ok(())
    }

    fn add_field(
        &mut self,
        plan: &mut MessageReadPlan,
        message: &MessageType,
        role: Role,
        field: &LinkedField,
    ) -> Result<()> {
        let position = plan.absent.len();
        let (read, absent) = match self.shapes.of(field)? {
            Shape::List(items) => (
                Read::List(self.item(items, message)),
                Value::Array(Vec::new()),
            ),
            Shape::Map(entry, _) => (
                Read::Map(self.position_of(entry, Role::Entry)),
                Map::new().into(),
            ),
            Shape::Single(element) => {
                let item = self.item(element, message);
                let mut default = self.default_of(field, element, item)?;
                let fill = match (self.has_default(message, role, field, item), item) {
                    _ if field.label == Label::Required => Some(Fill::Required(default.take())),
                    (true, Item::Nested(Nested::Struct(plan))) => Some(Fill::Empty(plan)),
                    (true, _) => None,
                    (false, _) => {
                        default = Value::Null;
                        None
                    }
                };
                plan.gaps.extend(fill.map(|fill| Gap {
                    position,
                    name: (&*field.name).into(),
                    fill,
                }));
                match item {
                    Item::Leaf(Leaf::Scalar(scalar)) => (Read::Scalar(scalar), default),
                    _ => (Read::One(item), default),
                }
            }
        };
        plan.fields.push(FieldReadPlan::new(field, position, read));
        plan.absent.push(absent);
        Ok(())
    }

    /// Whether a single field that is absent reads as its default, and not as null.
    fn has_default(
        &self,
        message: &MessageType,
        role: Role,
        field: &LinkedField,
        item: Item,
    ) -> bool {
        let options = self.shapes.options;
        let has_presence = match (item, field.label) {
            (Item::Nested(_), _) => true,
            (_, Label::Optional) => !message.is_proto2 || options.optional_for_proto2,
            _ => false,
        };
        !has_presence
            || role == Role::Entry && self.shapes.fills_in(message)
            || options.struct_for_nulls
    }

    fn item(&mut self, element: Element, message: &MessageType) -> Item {
        Item::Nested(match element {
            Element::Scalar(scalar) if self.shapes.options.is_decimal(scalar) => {
                return Item::Leaf(Leaf::Decimal(scalar));
            }
            Element::Scalar(scalar) => return Item::Leaf(Leaf::Scalar(scalar)),
            Element::Narrow(scalar, to) => return Item::Leaf(Leaf::Narrow(scalar, to)),
            Element::Enum(id) => return Item::Leaf(Leaf::Enum(self.enum_position(id, message))),
            Element::Struct(id) => Nested::Struct(self.position_of(id, Role::Struct)),
            Element::Wrapper(scalar) => self.wrapper(scalar),
            Element::Decimal { .. } => Nested::Decimal,
            Element::Date => Nested::Date,
            Element::Time => Nested::Time,
            Element::Timestamp => Nested::Timestamp,
            Element::Variant => Nested::Variant,
        })
    }

    fn wrapper(&self, scalar: Scalar) -> Nested {
        match self.shapes.options.is_decimal(scalar) {
            true => Nested::DecimalWrapper,
            false => Nested::Wrapper(scalar),
        }
    }

    fn enum_position(&mut self, id: EnumId, user: &MessageType) -> usize {
        let definition = &self.shapes.pool[id];
        // As in Java, a proto2 message treats every enum as closed, even one from a proto3 file.
        let is_closed = definition.is_closed || user.is_proto2;
        *self
            .enum_positions
            .entry((id, is_closed))
            .or_insert_with(|| {
                let constants = definition.constants.iter();
                let mut constants: Vec<_> = constants
                    .map(|(symbol, number)| (*number, symbol.as_str().into()))
                    .collect();
                // The sort is stable, so of several aliases for one number the first is kept, as in
                // Java.
                constants.sort_by_key(|&(number, _)| number);
                constants.dedup_by_key(|&mut (number, _)| number);
                self.enums.push(EnumReadPlan {
                    unknown_prefix: names::unknown_symbol_prefix(&definition.full_name),
                    constants,
                    is_closed,
                    is_read_as_number: self.shapes.options.int_for_enums,
                });
                self.enums.len() - 1
            })
    }

    /// The declared default, or else zero. A Date has no zero and gives null. So does a struct,
    /// whose default is made only when a message needs it.
    fn default_of(&self, field: &LinkedField, element: Element, item: Item) -> Result<Value> {
        let declared = field.default.as_deref();
        let Options {
            time_unit, allowed, ..
        } = *self.shapes.options;
        let scalar = |of| declared.map_or(Some(zero(of)), |text| parse(of, text, allowed));
        let default = match (element, item) {
            (_, Item::Leaf(Leaf::Decimal(of))) => scalar(of).map(decimal),
            (_, Item::Nested(Nested::DecimalWrapper)) => Some(Decimal::new(0, 0).into()),
            (Element::Time | Element::Timestamp, _) if time_unit != TimeUnit::Milliseconds => {
                Some(Value::Int64(0))
            }
            (Element::Scalar(of), _) => scalar(of),
            (Element::Narrow(of, to), _) => scalar(of).and_then(|wide| narrow(&wide, to).ok()),
            (Element::Enum(id), Item::Leaf(Leaf::Enum(plan))) => {
                let mut constants = self.shapes.pool[id].constants.iter();
                let constant =
                    constants.find(|(symbol, _)| declared.is_none_or(|name| name == symbol));
                constant.and_then(|&(_, number)| self.enums[plan].value(number))
            }
            (Element::Wrapper(of), _) => Some(zero(of)),
            (Element::Decimal { scale }, _) => Some(Decimal::new(0, scale).into()),
            (Element::Time, _) => Some(Value::Time(0)),
            (Element::Timestamp, _) => Some(Value::Timestamp(0)),
            (Element::Variant, _) => Some(Value::Struct(vec![zero(Scalar::Bytes); 2])),
            (Element::Date | Element::Struct(_) | Element::Enum(_), _) => Some(Value::Null),
        };
        default.ok_or_else(|| {
            let declared = Quoted(declared.unwrap_or_default());
            Error::data(format!(
                "the default {declared} does not fit the field's type"
            ))
        })
    }
}

impl FieldReadPlan {
    fn new(field: &LinkedField, position: usize, read: Read) -> Self {
        let tag = field.wire_type().tag(field.number);
        Self {
            tag,
            position,
            read,
            name: (&*field.name).into(),
        }
    }
}

/// A table from a field's number to its position in `fields`. Its length is bounded by the count of
/// fields, so that one high number costs no memory.
fn dense_table(fields: &[FieldReadPlan]) -> Vec<u32> {
    let highest = fields.last().map_or(0, |field| field.tag as usize >> 3);
    let mut table = vec![u32::MAX; highest.min(4 * fields.len() + 32) + 1];
    for (position, field) in (0..).zip(fields) {
        if let Some(entry) = table.get_mut(field.tag as usize >> 3) {
            *entry = position;
        }
    }
    table
}

pub(super) fn zero(scalar: Scalar) -> Value {
    match scalar.wrappable() {
        Scalar::Bool => Value::Boolean(false),
        Scalar::Int32 => Value::Int32(0),
        Scalar::Float => Value::Float32(0.0),
        Scalar::Double => Value::Float64(0.0),
        Scalar::String => "".into(),
        Scalar::Bytes => Vec::new().into(),
        _ => Value::Int64(0),
    }
}

fn parse(scalar: Scalar, text: &str, allowed: Loss) -> Option<Value> {
    Some(match scalar.wrappable() {
        Scalar::Bool => Value::Boolean(text.parse().ok()?),
        Scalar::Int32 => Value::Int32(text.parse().ok()?),
        Scalar::Uint32 => Value::Int64(text.parse::<u32>().ok()?.into()),
        Scalar::Uint64 => unsigned(text.parse().ok()?, allowed),
        Scalar::Float => Value::Float32(text.parse().ok()?),
        Scalar::Double => Value::Float64(text.parse().ok()?),
        Scalar::String => text.into(),
        Scalar::Bytes => unescape(text).into(),
        _ => Value::Int64(text.parse().ok()?),
    })
}
