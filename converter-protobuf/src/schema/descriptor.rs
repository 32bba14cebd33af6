//! The part of `descriptor.proto` that matters here.
//!
//! `prost_types` has all of it but drops extensions, and `(confluent.field_meta)` is one.
//! Nor does it know editions.

use converter_core::text::base64;
use prost::Message as _;
use prost_types::field_descriptor_proto::{Label as DescribedLabel, Type};
use prost_types::{
    EnumValueDescriptorProto, MessageOptions, OneofDescriptorProto, UninterpretedOption,
};

use super::{Enum, Field, File, Label, Message, Reserved, TypeName};

#[derive(prost::Message)]
pub(super) struct FileDescriptor {
    #[prost(string, optional, tag = 1)]
    pub(super) name: Option<String>,
    #[prost(string, optional, tag = 2)]
    pub(super) package: Option<String>,
    #[prost(string, repeated, tag = 3)]
    pub(super) imports: Vec<String>,
    #[prost(message, repeated, tag = 4)]
    pub(super) messages: Vec<MessageDescriptor>,
    #[prost(message, repeated, tag = 5)]
    pub(super) enums: Vec<EnumDescriptor>,
    #[prost(message, repeated, tag = 7)]
    pub(super) extensions: Vec<FieldDescriptor>,
    #[prost(message, optional, tag = 8)]
    pub(super) options: Option<FileOptions>,
    #[prost(uint32, repeated, packed = false, tag = 10)]
    pub(super) public_imports: Vec<u32>,
    #[prost(string, tag = 12)]
    pub(super) syntax: String,
    #[prost(int32, tag = 14)]
    pub(super) edition: i32,
}

#[derive(prost::Message)]
pub(super) struct FileOptions {
    #[prost(message, optional, tag = 50)]
    pub(super) features: Option<FeatureSet>,
    #[prost(message, repeated, tag = 999)]
    pub(super) uninterpreted: Vec<UninterpretedOption>,
}

/// Each is 0 unless it is set.
#[derive(prost::Message)]
pub(super) struct FeatureSet {
    #[prost(int32, tag = 1)]
    pub(super) field_presence: i32,
    #[prost(int32, tag = 2)]
    pub(super) enum_type: i32,
    #[prost(int32, tag = 3)]
    pub(super) repeated_field_encoding: i32,
    #[prost(int32, tag = 5)]
    pub(super) message_encoding: i32,
}

#[derive(prost::Message)]
pub(super) struct MessageDescriptor {
    #[prost(string, tag = 1)]
    pub(super) name: String,
    #[prost(message, repeated, tag = 2)]
    pub(super) fields: Vec<FieldDescriptor>,
    #[prost(message, repeated, tag = 3)]
    pub(super) messages: Vec<MessageDescriptor>,
    #[prost(message, repeated, tag = 4)]
    pub(super) enums: Vec<EnumDescriptor>,
    #[prost(message, repeated, tag = 5)]
    pub(super) extension_ranges: Vec<NumberRange>,
    #[prost(message, repeated, tag = 6)]
    pub(super) extensions: Vec<FieldDescriptor>,
    #[prost(message, optional, tag = 7)]
    pub(super) options: Option<MessageOptions>,
    #[prost(message, repeated, tag = 8)]
    pub(super) oneofs: Vec<OneofDescriptorProto>,
    #[prost(message, repeated, tag = 9)]
    pub(super) reserved: Vec<NumberRange>,
}

/// A message's range excludes its end, and an enum's includes it.
#[derive(prost::Message)]
pub(super) struct NumberRange {
    #[prost(int32, required, tag = 1)]
    pub(super) start: i32,
    #[prost(int32, required, tag = 2)]
    pub(super) end: i32,
}

#[derive(prost::Message)]
pub(super) struct EnumDescriptor {
    #[prost(string, tag = 1)]
    pub(super) name: String,
    #[prost(message, repeated, tag = 2)]
    pub(super) constants: Vec<EnumValueDescriptorProto>,
    #[prost(message, optional, tag = 3)]
    pub(super) options: Option<EnumOptions>,
    #[prost(message, repeated, tag = 4)]
    pub(super) reserved: Vec<NumberRange>,
}

#[derive(prost::Message)]
pub(super) struct EnumOptions {
    #[prost(message, optional, tag = 7)]
    pub(super) features: Option<FeatureSet>,
    #[prost(message, repeated, tag = 999)]
    pub(super) uninterpreted: Vec<UninterpretedOption>,
}

#[derive(prost::Message)]
pub(super) struct FieldDescriptor {
    #[prost(string, tag = 1)]
    pub(super) name: String,
    #[prost(string, tag = 2)]
    pub(super) extendee: String,
    #[prost(uint32, tag = 3)]
    pub(super) number: u32,
    #[prost(enumeration = "DescribedLabel", optional, tag = 4)]
    pub(super) label: Option<i32>,
    #[prost(enumeration = "Type", optional, tag = 5)]
    pub(super) of_type: Option<i32>,
    #[prost(string, optional, tag = 6)]
    pub(super) type_name: Option<String>,
    #[prost(string, optional, tag = 7)]
    pub(super) default: Option<String>,
    #[prost(message, optional, tag = 8)]
    pub(super) options: Option<FieldOptions>,
    #[prost(uint32, optional, tag = 9)]
    pub(super) oneof: Option<u32>,
    #[prost(bool, tag = 17)]
    pub(super) is_proto3_optional: bool,
}

#[derive(prost::Message)]
pub(super) struct FieldOptions {
    #[prost(bool, optional, tag = 2)]
    pub(super) packed: Option<bool>,
    #[prost(message, optional, tag = 21)]
    pub(super) features: Option<FeatureSet>,
    #[prost(message, repeated, tag = 999)]
    pub(super) uninterpreted: Vec<UninterpretedOption>,
    #[prost(message, optional, tag = 1088)]
    pub(super) meta: Option<Meta>,
}

#[derive(prost::Message)]
pub(super) struct Meta {
    #[prost(message, repeated, tag = 2)]
    pub(super) params: Vec<Param>,
}

#[derive(prost::Message)]
pub(super) struct Param {
    #[prost(string, tag = 1)]
    pub(super) key: String,
    #[prost(string, tag = 2)]
    pub(super) value: String,
}

impl File {
    /// Whether the file has only what [`serialize`](Self::serialize) writes, which is what Java
    /// derives: no enum at the top level, and no `map<>`.
    pub(crate) fn is_like_javas(&self) -> bool {
        let mut nested = self.messages.iter().flat_map(|message| &message.messages);
        self.enums.is_empty() && !nested.any(|message| message.is_map)
    }

    /// A file that was made from a Connect schema, as a descriptor in base64.
    pub(crate) fn serialize(&self) -> String {
        let descriptor = FileDescriptor {
            // A descriptor needs a file name, and a registry's schema has none.
            name: Some("default".to_owned()),
            package: Some(self.package.clone()).filter(|package| !package.is_empty()),
            imports: self
                .imports
                .iter()
                .map(|import| import.path.clone())
                .collect(),
            messages: self.messages.iter().map(describe_message).collect(),
            syntax: "proto3".to_owned(),
            ..FileDescriptor::default()
        };
        base64::encode(&descriptor.encode_to_vec())
    }
}

fn describe_message(message: &Message) -> MessageDescriptor {
    let mut oneofs = message.oneofs.clone();
    let fields = message
        .fields
        .iter()
        .map(|field| describe_field(field, &mut oneofs))
        .collect();
    let describe_oneof = |name| OneofDescriptorProto {
        name: Some(name),
        options: None,
    };
    MessageDescriptor {
        name: message.name.clone(),
        fields,
        messages: message.messages.iter().map(describe_message).collect(),
        enums: message.enums.iter().map(describe_enum).collect(),
        oneofs: oneofs.into_iter().map(describe_oneof).collect(),
        reserved: describe_ranges(&message.reserved, 1),
        ..MessageDescriptor::default()
    }
}

fn describe_field(field: &Field<TypeName>, oneofs: &mut Vec<String>) -> FieldDescriptor {
    let (label, oneof) = match field.label {
        Label::Plain => (DescribedLabel::Optional, None),
        Label::Required => (DescribedLabel::Required, None),
        Label::Repeated => (DescribedLabel::Repeated, None),
        Label::Member(oneof) => (DescribedLabel::Optional, Some(oneof)),
        // A descriptor has a oneof for each such field alone.
        Label::Optional => {
            oneofs.push(format!("_{}", field.name));
            (DescribedLabel::Optional, Some(oneofs.len() - 1))
        }
    };
    let (of_type, type_name) = match &field.of_type {
        TypeName::Scalar(scalar) => (Some(scalar.to_descriptor()), None),
        TypeName::Named(name) => (None, Some(name.clone())),
    };
    let params = field
        .params
        .0
        .iter()
        .cloned()
        .map(|(key, value)| Param { key, value });
    let meta = Some(Meta {
        params: params.collect(),
    })
    .filter(|meta| !meta.params.is_empty());
    FieldDescriptor {
        name: field.name.clone(),
        extendee: String::new(),
        number: field.number,
        label: Some(label.into()),
        of_type: of_type.map(i32::from),
        type_name,
        default: None,
        options: meta.map(|meta| FieldOptions {
            meta: Some(meta),
            ..FieldOptions::default()
        }),
        oneof: oneof.map(|oneof| oneof as u32),
        is_proto3_optional: field.label == Label::Optional,
    }
}

fn describe_enum(definition: &Enum) -> EnumDescriptor {
    let constants = definition
        .constants
        .iter()
        .map(|(name, number)| EnumValueDescriptorProto {
            name: Some(name.clone()),
            number: Some(*number),
            options: None,
        });
    EnumDescriptor {
        name: definition.name.clone(),
        constants: constants.collect(),
        options: None,
        reserved: describe_ranges(&definition.reserved, 0),
    }
}

fn describe_ranges(ranges: &Reserved, past_end: i32) -> Vec<NumberRange> {
    let ends = ranges
        .iter()
        .map(|range| (*range.start(), range.end().saturating_add(past_end)));
    ends.map(|(start, end)| NumberRange { start, end })
        .collect()
}
