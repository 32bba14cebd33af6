//! The `.proto` file that a person would write, for a schema that asks for it.
//!
//! Unlike Java's, it defines each named type once at the top level, and has `map<>`, comments and
//! every import that `protoc` needs.

use std::collections::{HashSet, VecDeque};

use converter_core::idiomatic::snake_case;
use converter_core::{Error, Result, SchemaRef, idiomatic};

use super::{Claim, Generated, Generator, checked, params_of};
use crate::mapping::marks::{self, DefaultType};
use crate::schema::{
    Enum, Field, File, Label, Message, Params, Scalar, TypeName, WellKnown, names,
};

const META: &str = "confluent/meta.proto";

pub(super) fn generate<'a>(
    generator: Generator<'a>,
    name: &str,
    root: SchemaRef<'a>,
) -> Result<Generated> {
    let mut writer = Writer {
        generator,
        file: File::default(),
        defined: HashSet::from([name.to_owned()]),
        pending: VecDeque::from([(name.to_owned(), root)]),
    };
    // The root comes first, so that its message index is 0.
    while let Some((name, schema)) = writer.pending.pop_front() {
        let message = writer.message(checked(name)?, schema)?;
        writer.file.messages.push(message);
    }
    writer.generator.imports.sort_unstable();
    Ok(writer.generator.finish(writer.file))
}

struct Writer<'a> {
    generator: Generator<'a>,
    file: File,
    defined: HashSet<String>,
    /// The structs, and the maps whose entries are plain messages, that have yet to be defined.
    pending: VecDeque<(String, SchemaRef<'a>)>,
}

impl<'a> Writer<'a> {
    fn message(&mut self, name: String, schema: SchemaRef<'a>) -> Result<Message> {
        self.comment(name.clone(), schema.parameter(idiomatic::DOC));
        let mut message = Message {
            name,
            ..Message::default()
        };
        let entry = [("key", schema.keys()), ("value", schema.values())];
        let mut parts =
            Vec::from_iter(entry.into_iter().filter_map(|it| Some((it.0, it.1?, None))));
        for field in schema.fields() {
            let Some(oneof) = self.generator.options.union_name(field.schema()) else {
                parts.push((field.name(), field.schema(), None));
                continue;
            };
            let position = Some(message.oneofs.len());
            parts.extend(
                field
                    .schema()
                    .fields()
                    .map(|it| (it.name(), it.schema(), position)),
            );
            message.oneofs.push(checked(oneof.to_owned())?);
        }
        let tags = parts.iter().map(|&(_, part, _)| marks::tag_of(part));
        let tags: Vec<_> = tags.collect::<Result<_>>()?;
        for (((name, part, oneof), tag), number) in parts.into_iter().zip(&tags).zip(numbers(&tags))
        {
            let path = names::join(&message.name, name);
            if tag.is_some() {
                self.claim(&path);
            }
            self.comment(path, part.doc());
            let label = match oneof {
                Some(oneof) => Label::Member(oneof),
                None if part.is_optional() => Label::Optional,
                None => Label::Plain,
            };
            let field = self.field(&mut message, name, label, part);
            let field = field.map_err(|error| error.in_field(name))?;
            message.fields.push(Field { number, ..field });
        }
        Ok(message)
    }

    fn field(
        &mut self,
        message: &mut Message,
        name: &str,
        label: Label,
        schema: SchemaRef<'a>,
    ) -> Result<Field<TypeName>> {
        self.generator.budget.spend_on(name)?;
        let (label, of_type) = match (schema.items(), schema.keys().zip(schema.values())) {
            (Some(items), _) => (Label::Repeated, self.type_of(items)?),
            (_, Some((keys, values))) => {
                let entry = self.map_entry(name, keys, values)?;
                let own = entry.as_ref().map(|it| TypeName::Named(it.name.clone()));
                message.messages.extend(entry);
                (
                    Label::Repeated,
                    own.map_or_else(|| self.refer_to(schema), Ok)?,
                )
            }
            _ => (label, self.type_of(schema)?),
        };
        let params = params_of(schema);
        if params != Params::default() && !self.generator.imports.contains(&META) {
            self.generator.imports.push(META);
        }
        Ok(Field {
            params,
            ..Field::new(checked(name.to_owned())?, 0, label, of_type)
        })
    }

    /// The entry behind a `map<>`, unless that cannot have such keys, or the values' options.
    fn map_entry(
        &mut self,
        field: &str,
        keys: SchemaRef<'a>,
        values: SchemaRef<'a>,
    ) -> Result<Option<Message>> {
        let is_key = |it: &Scalar| !matches!(it, Scalar::Float | Scalar::Double | Scalar::Bytes);
        let key = marks::scalar_of(keys)?.filter(is_key);
        let Some(key) = key.filter(|_| params_of(values) == Params::default()) else {
            return Ok(None);
        };
        let fields = vec![
            Field::new("key".to_owned(), 1, Label::Plain, TypeName::Scalar(key)),
            Field::new("value".to_owned(), 2, Label::Plain, self.type_of(values)?),
        ];
        // `protoc` names the entry so, and it would hide a top-level type of that name.
        let mut name = String::new();
        for word in field.split('_') {
            let (first, rest) = word.split_at(word.ceil_char_boundary(1));
            name += &(first.to_ascii_uppercase() + rest);
        }
        Ok(Some(Message {
            name: name + "Entry",
            fields,
            is_map: true,
            is_implied: true,
            ..Message::default()
        }))
    }

    fn type_of(&mut self, schema: SchemaRef<'a>) -> Result<TypeName> {
        let duration = WellKnown::Duration;
        match self.generator.options.default_type(schema)? {
            DefaultType::Scalar(scalar) => Ok(TypeName::Scalar(scalar)),
            DefaultType::Known(known) => Ok(self.generator.import(known)),
            _ if schema.name() == Some(duration.full_name()) => Ok(self.generator.import(duration)),
            DefaultType::Struct => self.refer_to(schema),
            DefaultType::Enum(name) => {
                if self.defined.insert(name.to_owned()) {
                    self.define_enum(name, schema)?;
                }
                Ok(self.top_level(name))
            }
        }
    }

    fn refer_to(&mut self, schema: SchemaRef<'a>) -> Result<TypeName> {
        let name = schema.name().map(names::short);
        let name = name.ok_or_else(|| Error::data("the type needs a name"))?;
        if self.defined.insert(name.to_owned()) {
            self.pending.push_back((name.to_owned(), schema));
        }
        Ok(self.top_level(name))
    }

    /// How a field names a top-level type, which the entry of a `map<>` must not hide.
    fn top_level(&self, name: &str) -> TypeName {
        TypeName::Named(match names::is_entry(name) {
            true => format!(".{}", names::join(self.generator.package, name)),
            false => name.to_owned(),
        })
    }

    fn define_enum(&mut self, name: &str, schema: SchemaRef<'_>) -> Result<()> {
        let symbols: Vec<_> = self.generator.options.symbols(schema).collect();
        let unspecified = format!("{}_UNSPECIFIED", snake_case(name).to_ascii_uppercase());
        let has_zero = symbols.iter().any(|&(_, number)| number == "0");
        let asked = symbols.iter().map(|&(symbol, number)| {
            (number.parse().ok()).or((symbol == unspecified && !has_zero).then_some(0))
        });
        let numbers = numbers(&asked.collect::<Vec<_>>());
        if symbols.iter().any(|(_, number)| !number.is_empty()) {
            self.claim(name);
        }
        self.comment(name.to_owned(), schema.parameter(idiomatic::DOC));
        let mut definition = Enum {
            name: checked(name.to_owned())?,
            ..Enum::default()
        };
        for ((symbol, _), number) in symbols.into_iter().zip(numbers) {
            let doc = schema.parameter(&format!("{}.{symbol}", idiomatic::DOC));
            self.comment(names::join(name, symbol), doc);
            (definition.constants).push((checked(symbol.to_owned())?, number.cast_signed()));
        }
        definition.put_zero_first(Some(&unspecified));
        self.file.enums.push(definition);
        Ok(())
    }

    fn claim(&mut self, path: &str) {
        let full_name = names::join(self.generator.package, path);
        self.generator.claims.insert(full_name, Claim::Preferred);
    }

    fn comment(&mut self, path: String, doc: Option<&str>) {
        self.file
            .comments
            .extend(doc.map(|doc| (path, doc.to_owned())));
    }
}

/// Each number that was asked for, and for the others the next after the one before that is free.
fn numbers(asked: &[Option<u32>]) -> Vec<u32> {
    let mut taken: HashSet<u32> = asked.iter().flatten().copied().collect();
    let mut last = 0;
    let number = |asked: &Option<u32>| {
        last = asked.unwrap_or_else(|| (last + 1..).find(|&it| taken.insert(it)).unwrap_or(0));
        last
    };
    asked.iter().map(number).collect()
}
