//! What a message's fields are in Connect. The schema and the decoder both follow this.

use converter_core::text::Quoted;
use converter_core::{Error, Loss, Result, Type};

use crate::schema::{
    EnumId, FieldType, Label, LinkedField, MessageId, MessageType, Params, Pool, Scalar, WellKnown,
};
use crate::settings::Options;

#[derive(Clone, Copy)]
pub(crate) struct Shapes<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) options: &'a Options,
}

/// A field of the struct that a message becomes.
pub(crate) enum Member<'a> {
    Field(&'a LinkedField),
    /// The oneof at this position, with its members.
    Oneof(usize, Vec<&'a LinkedField>),
}

pub(crate) enum Shape<'a> {
    Single(Element),
    List(Element),
    /// The message of the entries, with their key and value.
    Map(MessageId, [&'a LinkedField; 2]),
}

#[derive(Clone, Copy)]
pub(crate) enum Element {
    Scalar(Scalar),
    /// A 32-bit integer that stands for an int8 or an int16.
    Narrow(Scalar, Type),
    Enum(EnumId),
    Wrapper(Scalar),
    Decimal {
        scale: i32,
    },
    Date,
    Time,
    Timestamp,
    Variant,
    Struct(MessageId),
}

impl<'a> Shapes<'a> {
    /// The scalar that a message at the root is, if it is no struct.
    pub(crate) fn root_scalar(self, message: MessageId) -> Option<Scalar> {
        match self.pool[message].well_known() {
            Some(WellKnown::Wrapper(scalar)) if self.options.wrapper_for_raw_primitives => {
                Some(scalar)
            }
            _ => None,
        }
    }

    /// First the oneofs, then the other fields.
    pub(crate) fn members(self, message: &'a MessageType) -> Vec<Member<'a>> {
        let mut oneofs = vec![Vec::new(); message.oneofs.len()];
        let mut others = Vec::new();
        // Java ignores extensions, which loses their values. They are fields unless that is
        // allowed.
        let has_extensions = !self.options.allowed.contains(Loss::UNDECLARED);
        for field in message
            .fields
            .iter()
            .filter(|field| has_extensions || !field.is_extension)
        {
            match field.label {
                Label::Member(oneof) => oneofs[oneof].push(field),
                _ => others.push(Member::Field(field)),
            }
        }
        let oneofs = oneofs
            .into_iter()
            .enumerate()
            .filter(|(_, members)| !members.is_empty());
        oneofs
            .map(|(index, members)| Member::Oneof(index, members))
            .chain(others)
            .collect()
    }

    pub(crate) fn of(self, field: &LinkedField) -> Result<Shape<'a>> {
        if field.label != Label::Repeated {
            return self.element(field).map(Shape::Single);
        }
        if let FieldType::Message(entry) = field.of_type
            && let Some(parts) = self.pool[entry].entry_fields()
        {
            return Ok(Shape::Map(entry, parts));
        }
        self.element(field).map(Shape::List)
    }

    /// Whether an absent key or value is its default, as in a `map<>`, even if it has presence.
    pub(crate) fn fills_in(self, entry: &MessageType) -> bool {
        entry.is_map || self.options.allowed.contains(Loss::NULL)
    }

    /// One value of a field, whatever its label.
    pub(crate) fn element(self, field: &LinkedField) -> Result<Element> {
        let Options {
            wrapper_for_raw_primitives,
            wrapper_for_nullables,
            ..
        } = *self.options;
        Ok(match field.of_type {
            FieldType::Scalar(scalar) => {
                narrowing(field).map_or(Element::Scalar(scalar), |to| Element::Narrow(scalar, to))
            }
            FieldType::Enum(id) => Element::Enum(id),
            FieldType::Message(id) => match self.pool[id].well_known() {
                Some(WellKnown::Wrapper(scalar))
                    if wrapper_for_raw_primitives || wrapper_for_nullables =>
                {
                    Element::Wrapper(scalar)
                }
                Some(WellKnown::Decimal) => Element::Decimal {
                    scale: scale_of(field)?,
                },
                Some(WellKnown::Date) => Element::Date,
                Some(WellKnown::TimeOfDay) => Element::Time,
                Some(WellKnown::Timestamp) => Element::Timestamp,
                Some(WellKnown::Variant) => Element::Variant,
                Some(WellKnown::Wrapper(_) | WellKnown::Duration) | None => Element::Struct(id),
            },
        })
    }
}

/// The type that the option `connect.type` narrows a field to.
pub(crate) fn narrowing(field: &LinkedField) -> Option<Type> {
    let FieldType::Scalar(scalar) = field.of_type else {
        return None;
    };
    match (scalar.wrappable(), field.params.get(Params::CONNECT_TYPE)?) {
        (Scalar::Int32, "int8") => Some(Type::Int8),
        (Scalar::Int32, "int16") => Some(Type::Int16),
        _ => None,
    }
}

fn scale_of(field: &LinkedField) -> Result<i32> {
    let scale = field.params.get(Params::SCALE).unwrap_or("0");
    scale.parse().map_err(|_| {
        Error::data(format!(
            "expected an integer as the option `scale`, found {}",
            Quoted(scale)
        ))
    })
}
