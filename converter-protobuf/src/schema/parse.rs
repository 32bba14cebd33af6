//! Reads a file from its text, or from its descriptor in base64.

use std::collections::HashSet;

use converter_core::text::{Quoted, base64};
use converter_core::{Error, Limits, Result};
use prost::Message as _;
use prost_types::field_descriptor_proto::{Label as DescribedLabel, Type};

use super::descriptor::{
    EnumDescriptor, FieldDescriptor, FileDescriptor, MessageDescriptor, NumberRange,
};
use super::editions::Features;
use super::{
    Enum, Extension, Field, File, Import, Label, Message, Params, Reserved, Scalar, TypeName,
    names, options, source,
};

impl File {
    pub(crate) fn parse(text: &str, limits: &Limits) -> Result<Self> {
        limits.check_schema_bytes(text.len())?;
        let (mut descriptor, is_text) = match super::text::parse(text, limits) {
            Ok(descriptor) => (descriptor, true),
            // A registry may hold a descriptor in base64 instead. If it is neither, the text's
            // error is the more useful one.
            Err(error) => (parse_base64(text).ok_or(error)?, false),
        };
        let options = descriptor.options.take().unwrap_or_default();
        let features = Features::of_syntax(&descriptor.syntax, descriptor.edition)?
            .with(options.features, &options.uninterpreted);
        Reader { features, is_text }.file(descriptor)
    }
}

fn parse_base64(text: &str) -> Option<FileDescriptor> {
    FileDescriptor::decode(base64::decode(text.trim().as_bytes()).ok()?.as_slice()).ok()
}

struct Reader {
    features: Features,
    is_text: bool,
}

impl Reader {
    fn file(&self, file: FileDescriptor) -> Result<File> {
        let public: HashSet<u32> = file.public_imports.into_iter().collect();
        let import = |(index, path)| Import {
            path,
            is_public: public.contains(&index),
        };
        Ok(File {
            is_proto2: matches!(&*file.syntax, "" | "proto2"),
            package: source::unescape_name(&file.package.unwrap_or_default()),
            imports: (0..).zip(file.imports).map(import).collect(),
            messages: self.messages(file.messages)?,
            enums: self.enums(file.enums)?,
            extensions: self.extensions(file.extensions),
            ..File::default()
        })
    }

    /// Both parsers have bounded the depth of this recursion.
    fn messages(&self, messages: Vec<MessageDescriptor>) -> Result<Vec<Message>> {
        messages
            .into_iter()
            .map(|message| self.message(message))
            .collect()
    }

    fn message(&self, mut message: MessageDescriptor) -> Result<Message> {
        if self.is_text {
            name_entries(&mut message);
        }
        let is_implied = self.is_text && is_map_entry(&message);
        let spelled_out = message.options.as_ref().map(|it| &*it.uninterpreted_option);
        let is_map = is_map_entry(&message)
            || options::switch(spelled_out.unwrap_or_default(), "map_entry") == Some(true);
        // proto3's `optional` is described as a oneof, and those come last.
        let members = message
            .fields
            .iter()
            .filter(|field| !field.is_proto3_optional);
        let real_oneofs = members
            .filter_map(|field| Some(field.oneof? as usize + 1))
            .max();
        if real_oneofs > Some(message.oneofs.len()) {
            let name = Quoted(&message.name);
            return Err(Error::data(format!(
                "a field of {name} is in a oneof that does not exist"
            )));
        }
        let oneofs = message.oneofs.iter().take(real_oneofs.unwrap_or(0));
        let fields = message.fields.into_iter().map(|field| self.field(field));
        Ok(Message {
            name: message.name,
            fields: fields
                .map(|it| Field {
                    is_group: it.is_group && !is_map,
                    ..it
                })
                .collect(),
            oneofs: oneofs.map(|oneof| oneof.name().to_owned()).collect(),
            messages: self.messages(message.messages)?,
            enums: self.enums(message.enums)?,
            extensions: self.extensions(message.extensions),
            reserved: ranges(message.reserved.iter().chain(&message.extension_ranges), 1),
            is_map,
            is_implied,
        })
    }

    fn extensions(&self, fields: Vec<FieldDescriptor>) -> Vec<Extension> {
        let extension = |field: FieldDescriptor| Extension {
            extendee: source::unescape_name(&field.extendee),
            field: self.field(field),
        };
        fields.into_iter().map(extension).collect()
    }

    fn enums(&self, enums: Vec<EnumDescriptor>) -> Result<Vec<Enum>> {
        let read = |EnumDescriptor {
                        name,
                        constants,
                        options,
                        reserved,
                    }| {
            if constants.is_empty() {
                return Err(Error::data(format!(
                    "the enum {} has no constants",
                    Quoted(&name)
                )));
            }
            let options = options.unwrap_or_default();
            Ok(Enum {
                name,
                constants: constants
                    .iter()
                    .map(|it| (it.name().to_owned(), it.number()))
                    .collect(),
                reserved: ranges(reserved.iter(), 0),
                is_closed: self
                    .features
                    .with(options.features, &options.uninterpreted)
                    .is_closed,
            })
        };
        enums.into_iter().map(read).collect()
    }

    fn field(&self, mut field: FieldDescriptor) -> Field<TypeName> {
        let options = field.options.take().unwrap_or_default();
        let features = self.features.with(options.features, &options.uninterpreted);
        let label = match (field.label(), field.oneof) {
            (DescribedLabel::Repeated, _) => Label::Repeated,
            (DescribedLabel::Required, _) => Label::Required,
            _ if field.is_proto3_optional => Label::Optional,
            (_, Some(oneof)) => Label::Member(oneof as usize),
            _ => features.label,
        };
        let described = field.of_type.and_then(|number| Type::try_from(number).ok());
        let of_type = match described.and_then(Scalar::from_descriptor) {
            Some(scalar) => TypeName::Scalar(scalar),
            None => TypeName::Named(source::unescape_name(field.type_name())),
        };
        let FieldDescriptor {
            name,
            number,
            default,
            ..
        } = field;
        let packed = options
            .packed
            .or_else(|| options::switch(&options.uninterpreted, "packed"));
        let entries = options.meta.into_iter().flat_map(|meta| meta.params);
        let mut params = Params(entries.map(|param| (param.key, param.value)).collect());
        options::add_params(&options.uninterpreted, &mut params);
        let is_packed = packed.unwrap_or(features.is_packed);
        let (is_group, is_extension) = (features.is_group || described == Some(Type::Group), false);
        Field {
            name,
            number,
            label,
            of_type,
            is_packed,
            is_group,
            is_extension,
            default,
            params,
        }
    }
}

/// Gives the entries behind `map<>` the names that Java gives them, which are not protoc's.
fn name_entries(message: &mut MessageDescriptor) {
    // Before linking, only a map is known to be of a message type.
    let maps = message
        .fields
        .iter_mut()
        .filter(|field| field.of_type == Some(Type::Message.into()));
    let entries = message
        .messages
        .iter_mut()
        .filter(|nested| is_map_entry(nested));
    // The parser adds one entry for each map, in the order of the fields.
    for (map, entry) in maps.zip(entries) {
        entry.name = names::entry_of_map(&map.name);
        map.type_name = Some(entry.name.clone());
    }
}

/// Where a text spells the option out, it is still uninterpreted, and this is false.
fn is_map_entry(message: &MessageDescriptor) -> bool {
    message
        .options
        .as_ref()
        .is_some_and(|options| options.map_entry())
}

fn ranges<'a>(described: impl Iterator<Item = &'a NumberRange>, past_end: i32) -> Reserved {
    let ranges = described.map(|range| range.start..=range.end.saturating_sub(past_end));
    ranges.filter(|range| !range.is_empty()).collect()
}
