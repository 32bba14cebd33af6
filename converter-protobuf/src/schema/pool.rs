//! The types of a file and of its imports, with every name resolved.

use std::ops::Index;

use converter_core::text::Quoted;
use converter_core::{Error, Result};

use super::{Field, Label, Reserved, Scalar, names};
use crate::wire::WireType;

/// A file that is linked with its imports.
#[derive(Debug, Default)]
pub(crate) struct Pool {
    /// The file's own. Empty if there is none.
    pub(crate) package: String,
    pub(super) messages: Vec<MessageType>,
    pub(super) enums: Vec<EnumType>,
    /// The file's own messages, in the order that indexes count them.
    pub(super) top_level: Vec<MessageId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MessageId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EnumId(pub(super) usize);

#[derive(Debug)]
pub(crate) struct MessageType {
    pub(crate) full_name: String,
    /// Its extensions come last.
    pub(crate) fields: Vec<LinkedField>,
    pub(crate) oneofs: Vec<String>,
    pub(crate) reserved: Reserved,
    pub(crate) is_map: bool,
    pub(crate) is_proto2: bool,
    /// In the order that indexes count them.
    pub(super) nested: Vec<MessageId>,
}

#[derive(Debug)]
pub(crate) struct EnumType {
    pub(crate) full_name: String,
    /// At least one.
    pub(crate) constants: Vec<(String, i32)>,
    pub(crate) reserved: Reserved,
    pub(crate) is_closed: bool,
}

pub(crate) type LinkedField = Field<FieldType>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldType {
    Scalar(Scalar),
    Enum(EnumId),
    Message(MessageId),
}

/// A message that stands for something other than a plain struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WellKnown {
    Wrapper(Scalar),
    Decimal,
    Date,
    TimeOfDay,
    Timestamp,
    /// A plain struct on reading.
    Duration,
    Variant,
}

impl Pool {
    /// The message that message indexes select.
    pub(crate) fn select(&self, indexes: &[usize]) -> Result<MessageId> {
        let mut selected: Option<MessageId> = None;
        for &index in indexes {
            let choice = selected.map_or(&self.top_level, |outer| &self[outer].nested);
            let Some(&message) = choice.get(index) else {
                let scope = selected.map(|outer| Quoted(&self[outer].full_name).to_string());
                let (scope, count) = (scope.as_deref().unwrap_or("the schema"), choice.len());
                return Err(Error::data(format!(
                    "the message index {index} is out of range: {scope} defines {count} messages"
                )));
            };
            selected = Some(message);
        }
        selected.ok_or_else(|| Error::data("the message indexes select nothing"))
    }

    /// The file's own message of this full name, and the indexes that select it.
    pub(crate) fn find(&self, full_name: &str) -> Result<(MessageId, Vec<usize>)> {
        let (mut choice, mut indexes) = (&self.top_level, Vec::new());
        loop {
            let (index, &message) = (0..)
                .zip(choice)
                .find(|&(_, &message)| {
                    let rest = full_name.strip_prefix(&self[message].full_name);
                    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                })
                .ok_or_else(|| no_message(full_name))?;
            indexes.push(index);
            if self[message].full_name == full_name {
                return Ok((message, indexes));
            }
            choice = &self[message].nested;
        }
    }

    /// The file's own top-level message of this name in any package, and its index.
    pub(crate) fn find_top_level(&self, short_name: &str) -> Result<(MessageId, usize)> {
        let mut messages = self.top_level.iter().copied().zip(0..);
        messages
            .find(|&(message, _)| self[message].short_name() == short_name)
            .ok_or_else(|| no_message(short_name))
    }

    /// A type's name, for errors.
    pub(crate) fn name_of(&self, of_type: FieldType) -> &str {
        match of_type {
            FieldType::Scalar(scalar) => scalar.name(),
            FieldType::Enum(id) => &self[id].full_name,
            FieldType::Message(id) => &self[id].full_name,
        }
    }
}

fn no_message(name: &str) -> Error {
    Error::data(format!("the schema has no message {}", Quoted(name)))
}

impl LinkedField {
    /// The wire type of one value that is not packed.
    pub(crate) fn wire_type(&self) -> WireType {
        match self.of_type {
            FieldType::Scalar(scalar) => scalar.wire_type(),
            FieldType::Enum(_) => WireType::Varint,
            FieldType::Message(_) if self.is_group => WireType::GroupStart,
            FieldType::Message(_) => WireType::Delimited,
        }
    }
}

impl MessageType {
    pub(crate) fn short_name(&self) -> &str {
        names::short(&self.full_name)
    }

    /// A reference can replace a built-in file, so the fields must agree as well as the name.
    pub(crate) fn well_known(&self) -> Option<WellKnown> {
        let known = match (self.full_name.as_str(), self.fields.first()?.of_type) {
            (name, FieldType::Scalar(scalar)) if name == scalar.wrapper() => {
                WellKnown::Wrapper(scalar.wrappable())
            }
            (name, _) => *WellKnown::LOGICAL
                .iter()
                .find(|known| known.full_name() == name)?,
        };
        let expected = known.fields();
        let is_expected = |field: &LinkedField| {
            // Linking has refused the number 0.
            let scalar = expected.get(field.number as usize - 1);
            field.label != Label::Repeated
                && scalar.is_some_and(|&scalar| field.of_type == FieldType::Scalar(scalar))
        };
        (self.fields.len() == expected.len() && self.fields.iter().all(is_expected))
            .then_some(known)
    }

    /// The key and the value, if a list of these messages is a map.
    pub(crate) fn entry_fields(&self) -> Option<[&LinkedField; 2]> {
        let pair = match &self.fields[..] {
            [key, value] | [value, key] if key.name == "key" && value.name == "value" => {
                [key, value]
            }
            _ => return None,
        };
        let are_single = pair.iter().all(|field| field.label != Label::Repeated);
        (names::is_entry(&self.full_name) && are_single && self.oneofs.is_empty()).then_some(pair)
    }
}

impl WellKnown {
    const LOGICAL: [Self; 6] = [
        Self::Decimal,
        Self::Date,
        Self::TimeOfDay,
        Self::Timestamp,
        Self::Duration,
        Self::Variant,
    ];

    pub(crate) fn full_name(self) -> &'static str {
        match self {
            Self::Wrapper(scalar) => scalar.wrapper(),
            Self::Decimal => "confluent.type.Decimal",
            Self::Date => "google.type.Date",
            Self::TimeOfDay => "google.type.TimeOfDay",
            Self::Timestamp => "google.protobuf.Timestamp",
            Self::Duration => "google.protobuf.Duration",
            Self::Variant => "confluent.type.Variant",
        }
    }

    /// The built-in file that defines it.
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Wrapper(_) => "google/protobuf/wrappers.proto",
            Self::Decimal => "confluent/type/decimal.proto",
            Self::Date => "google/type/date.proto",
            Self::TimeOfDay => "google/type/timeofday.proto",
            Self::Timestamp => "google/protobuf/timestamp.proto",
            Self::Duration => "google/protobuf/duration.proto",
            Self::Variant => "confluent/type/variant.proto",
        }
    }

    /// The types of its fields, from the number 1 on.
    fn fields(&self) -> &[Scalar] {
        match self {
            Self::Wrapper(scalar) => std::slice::from_ref(scalar),
            Self::Decimal => &[Scalar::Bytes, Scalar::Uint32, Scalar::Int32],
            Self::Date => &[Scalar::Int32; 3],
            Self::TimeOfDay => &[Scalar::Int32; 4],
            Self::Timestamp | Self::Duration => &[Scalar::Int64, Scalar::Int32],
            Self::Variant => &[Scalar::Bytes; 2],
        }
    }
}

impl Index<MessageId> for Pool {
    type Output = MessageType;

    fn index(&self, id: MessageId) -> &MessageType {
        &self.messages[id.0]
    }
}

impl Index<EnumId> for Pool {
    type Output = EnumType;

    fn index(&self, id: EnumId) -> &EnumType {
        &self.enums[id.0]
    }
}
