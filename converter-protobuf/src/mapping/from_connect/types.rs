//! The type of a field: imported, an enclosing message, or defined inside the field's own.

use converter_core::text::Quoted;
use converter_core::{Error, Result, SchemaRef, Type, one_of};

use super::{Claim, Generator, MessageBuilder, checked, name_clash, unnamed};
use crate::mapping::marks::DefaultType;
use crate::schema::{Enum, Scalar, TypeName, WellKnown, names};

/// Keeps a struct's message apart from a field of the same name.
pub(crate) const STRUCT_SUFFIX: &str = "Message";

/// At the start of a field, these would not be read as a type's name.
const KEYWORDS: &[&str] = &[
    "enum",
    "extend",
    "extensions",
    "group",
    "map",
    "message",
    "oneof",
    "option",
    "optional",
    "repeated",
    "required",
    "reserved",
];

/// Where a nested type's name was first used.
#[derive(Clone, Copy)]
pub(super) struct FirstUse<'a> {
    schema: SchemaRef<'a>,
    position: usize,
    /// The generator's count at that time.
    unnamed: usize,
}

impl<'a> Generator<'a> {
    pub(super) fn type_of(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        field: &str,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        match self.options.default_type(schema)? {
            DefaultType::Scalar(scalar) => Ok(TypeName::Scalar(scalar)),
            DefaultType::Known(known) => Ok(self.import(known)),
            DefaultType::Enum(name) => self.enum_type(builder, name, schema),
            DefaultType::Struct => self.struct_type(builder, field, schema),
        }
    }

    pub(super) fn import(&mut self, known: WellKnown) -> TypeName {
        if !self.imports.contains(&known.path()) {
            self.imports.push(known.path());
        }
        // Protobuf resolves a name from the innermost scope outwards, so a package part named
        // `google` or `confluent` would hide the import. A leading dot makes the name absolute.
        let is_shadowed = self
            .package
            .split('.')
            .skip(1)
            .any(|part| matches!(part, "confluent" | "google"));
        TypeName::Named(format!(
            "{}{}",
            if is_shadowed { "." } else { "" },
            known.full_name()
        ))
    }

    fn struct_type(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        field: &str,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        let mut name = self.name_of(schema);
        // All the unions of a JSON Schema have one name, which no user can change.
        let is_another = |first: &FirstUse<'_>| !is_same_struct(first.schema, schema);
        let is_taken =
            name == builder.message.name || builder.nested.get(&name).is_some_and(is_another);
        if is_taken && schema.name() == Some(one_of::NAME) {
            name = format!("{name}_{field}");
        }
        if name == field {
            name.push_str(STRUCT_SUFFIX);
        }
        // Java takes a struct with its parent's name for the parent, which is how it writes a
        // recursive message.
        let ancestor = if name == builder.message.name {
            Some(self.ancestors.len() - 1)
        } else {
            self.ancestors
                .iter()
                .rposition(|&(_, ancestor)| is_same_struct(ancestor, schema))
        };
        match ancestor {
            Some(level) => Ok(self.ancestor_type(level)),
            None => self.nest(builder, checked(name)?, schema),
        }
    }

    pub(super) fn entry_type(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        map: SchemaRef<'a>,
    ) -> Result<TypeName> {
        let name = checked(names::entry_of_map(&self.name_of(map)))?;
        self.nest(builder, name, map)
    }

    /// Defines a message inside the builder, unless the same one is there.
    fn nest(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        name: String,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        let type_name = self.nested_type(&name)?;
        match builder.nested.get(&name).copied() {
            None => {
                let (position, unnamed) = (builder.message.messages.len(), self.unnamed);
                builder.nested.insert(
                    name.clone(),
                    FirstUse {
                        schema,
                        position,
                        unnamed,
                    },
                );
                builder.message.messages.push(self.message(name, schema)?);
            }
            Some(first) if is_same_struct(first.schema, schema) => {}
            // The two may differ only in what Protobuf drops.
            Some(first) => {
                // The count is wound back, so that unnamed types inside get the same names as in
                // the first use and the two messages can be compared.
                let unnamed = std::mem::replace(&mut self.unnamed, first.unnamed);
                let second = self.message(name, schema)?;
                self.unnamed = unnamed;
                if builder.message.messages.get(first.position) != Some(&second) {
                    return Err(name_clash(&second.name));
                }
            }
        }
        Ok(type_name)
    }

    fn enum_type(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        name: &str,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        let name = self.identifier(names::short(name))?;
        let type_name = self.nested_type(&name)?;
        match schema.base_type() {
            Type::Int32 => self.claim(&name, Claim::Fixed)?,
            // Avro and JSON Schema give a symbol its position under the generalized parameter.
            _ if self.options.generalized_sum_types => {}
            _ => self.claim(&name, Claim::Preferred)?,
        }
        let mut definition = Enum {
            constants: self.constants(schema)?,
            name,
            ..Enum::default()
        };
        definition.put_zero_first(None);
        match builder.nested.get(&definition.name) {
            None => {
                let first = FirstUse {
                    schema,
                    position: builder.message.enums.len(),
                    unnamed: 0,
                };
                builder.nested.insert(definition.name.clone(), first);
                builder.message.enums.push(definition);
            }
            Some(first) if builder.message.enums.get(first.position) == Some(&definition) => {}
            Some(_) => return Err(name_clash(&definition.name)),
        }
        Ok(type_name)
    }

    fn constants(&mut self, schema: SchemaRef<'_>) -> Result<Vec<(String, i32)>> {
        let mut constants = Vec::new();
        for (symbol, number) in self.options.symbols(schema) {
            self.budget.spend_on(symbol)?;
            let number = number.parse().map_err(|_| {
                let parameter = format!("{}.{symbol}", self.options.enum_parameter());
                let (parameter, number) = (Quoted(&parameter), Quoted(number));
                Error::data(format!("expected an int32 as {parameter}, found {number}"))
            })?;
            constants.push((constant(symbol)?, number));
        }
        Ok(constants)
    }

    /// How a field names a type that is defined in the field's own message.
    fn nested_type(&mut self, name: &str) -> Result<TypeName> {
        self.budget.spend_on(name)?;
        Ok(TypeName::Named(match is_keyword(name) {
            true => format!("{}.{name}", self.full_name(self.ancestors.len() - 1)),
            false => name.to_owned(),
        }))
    }

    /// How a field names an enclosing message. Only the parent goes by its short name, since a type
    /// in between could hide any other.
    fn ancestor_type(&self, level: usize) -> TypeName {
        let name = &self.ancestors[level].0;
        let is_plain = level + 1 == self.ancestors.len() && !is_keyword(name);
        TypeName::Named(if is_plain {
            name.clone()
        } else {
            self.full_name(level)
        })
    }

    pub(super) fn full_name(&self, level: usize) -> String {
        let path = self.ancestors[..=level]
            .iter()
            .map(|(name, _)| name.as_str());
        format!(
            ".{}",
            names::join(self.package, &path.collect::<Vec<_>>().join("."))
        )
    }

    fn name_of(&mut self, schema: SchemaRef<'_>) -> String {
        match schema.name() {
            Some(name) => self.options.scrubbed(names::short(name)),
            None => {
                self.unnamed += 1;
                unnamed(self.unnamed)
            }
        }
    }
}

/// Uses of one struct differ in their own labels, such as the tag.
fn is_same_struct(left: SchemaRef<'_>, right: SchemaRef<'_>) -> bool {
    let fields = |schema: SchemaRef<'_>| (schema.base_type(), schema.fields().len());
    left.base_type() == Type::Struct
        && left.name() == right.name()
        && fields(left) == fields(right)
        && (left.fields().zip(right.fields()))
            .all(|(left, right)| left.name() == right.name() && left.schema() == right.schema())
}

/// Checks an enum constant's name. `option` and `reserved` begin other statements there, and cannot
/// be escaped.
fn constant(symbol: &str) -> Result<String> {
    if matches!(symbol, "option" | "reserved") {
        let problem = format!(
            "{} cannot be an enum's constant in Protobuf",
            Quoted(symbol)
        );
        return Err(Error::data(problem).with_help("rename it, for example to upper case"));
    }
    checked(symbol.to_owned())
}

fn is_keyword(name: &str) -> bool {
    KEYWORDS.contains(&name) || Scalar::named(name).is_some()
}
