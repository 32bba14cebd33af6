//! The `.proto` file that Java makes of a Connect schema.

use std::collections::{HashMap, HashSet};

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::internal::Kind;
use converter_core::internal::text::Quoted;
use converter_core::{Error, LogicalType, Result, SchemaRef, Type};

use super::marks::{self, Natural};
use crate::budget::Budget;
use crate::schema::{
    Enum, Field, File, Import, Label, Message, Params, Scalar, TypeName, WellKnown, names,
};
use crate::settings::Options;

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

/// The schema that data is written under.
pub(crate) enum Generated {
    /// A struct is the file's only top-level message.
    File(File),
    /// A primitive is a message of the built-in file of wrappers.
    Wrapper(Scalar),
}

pub(crate) fn from_connect(schema: SchemaRef<'_>, options: &Options) -> Result<Generated> {
    if let Some(scalar) = marks::scalar_of(schema)? {
        return Ok(Generated::Wrapper(scalar.wrappable()));
    }
    let full_name = root_name(schema, options)?;
    let (package, name) = names::split(&full_name);
    if full_name.contains('.') && !names::is_package(package) {
        return Err(illegal("package", package));
    }
    let mut generator = Generator {
        options,
        package,
        imports: Vec::new(),
        unnamed: usize::from(schema.name().is_none()),
        ancestors: Vec::new(),
        budget: Budget::new(&options.limits),
    };
    let messages = vec![generator.message(checked(name.to_owned())?, schema)?];
    let import = |path: &str| Import { path: path.to_owned(), is_public: false };
    let imports = generator.imports.into_iter().map(import).collect();
    Ok(Generated::File(File { package: package.to_owned(), imports, messages, ..File::default() }))
}

/// The full name of the message that data of this schema is.
pub(crate) fn root_name(schema: SchemaRef<'_>, options: &Options) -> Result<String> {
    match (marks::scalar_of(schema)?, Kind::of(schema), schema.name()) {
        (Some(scalar), ..) => Ok(scalar.wrapper().to_owned()),
        (_, Kind::Struct, None) => Ok(unnamed(1)),
        (_, Kind::Struct, Some(name)) => {
            Ok(name.split('.').map(|part| options.scrubbed(part)).collect::<Vec<_>>().join("."))
        }
        (_, kind, _) => Err(Error::data(format!("a Protobuf message cannot be {kind}"))
            .with_help("put it into a struct, for example with the transform HoistField")),
    }
}

struct Generator<'a> {
    options: &'a Options,
    package: &'a str,
    imports: Vec<&'static str>,
    /// How many types have been given a name.
    unnamed: usize,
    /// The messages that are being made, outermost first.
    ancestors: Vec<(String, SchemaRef<'a>)>,
    budget: Budget,
}

/// A message that is being made.
#[derive(Default)]
struct Draft<'a> {
    message: Message,
    nested: HashMap<String, FirstUse<'a>>,
    /// The last number given to a field that asks for none.
    counter: u32,
}

#[derive(Clone, Copy)]
struct FirstUse<'a> {
    schema: SchemaRef<'a>,
    position: usize,
    /// The generator's count at that time.
    unnamed: usize,
}

impl<'a> Generator<'a> {
    /// The message for a struct, or for a map's entries.
    fn message(&mut self, name: String, schema: SchemaRef<'a>) -> Result<Message> {
        self.ancestors.push((name.clone(), schema));
        self.options.limits.check_nesting(self.ancestors.len())?;
        let mut draft = Box::<Draft<'_>>::default();
        draft.message.name = name;
        for (number, name, part) in [(1, "key", schema.keys()), (2, "value", schema.values())] {
            if let Some(part) = part {
                self.add_field(&mut draft, name.to_owned(), number, Label::Plain, part)?;
            }
        }
        for field in schema.fields() {
            match self.options.union_name(field.schema()) {
                Some(oneof) => self.add_oneof(&mut draft, oneof, field.schema()),
                None => self.add_struct_field(&mut draft, field, None),
            }
            .map_err(|error| error.in_field(field.name()))?;
        }
        self.ancestors.pop();
        draft.finish()
    }

    fn add_oneof(&mut self, draft: &mut Draft<'a>, name: &str, union: SchemaRef<'a>) -> Result<()> {
        if union.fields().len() == 0 {
            return Err(Error::data("a union needs at least one member"));
        }
        let (oneof, counter) = (draft.message.oneofs.len(), draft.counter);
        draft.message.oneofs.push(self.identifier(names::short(name))?);
        for member in union.fields() {
            let added = self.add_struct_field(draft, member, Some(oneof));
            added.map_err(|error| error.in_field(member.name()))?;
        }
        // A union uses up a number even if its members have their own.
        draft.counter = draft.counter.max(counter + 1);
        Ok(())
    }

    fn add_struct_field(
        &mut self,
        draft: &mut Draft<'a>,
        field: converter_core::Field<'a>,
        oneof: Option<usize>,
    ) -> Result<()> {
        let schema = field.schema();
        let number = marks::tag_of(schema)?.unwrap_or_else(|| {
            draft.counter += 1;
            draft.counter
        });
        let label = match oneof {
            Some(oneof) => Label::Member(oneof),
            None if self.options.optional_for_nullables && schema.is_optional() => Label::Optional,
            None => Label::Plain,
        };
        self.add_field(draft, self.identifier(field.name())?, number, label, schema)
    }

    /// `label` is for a field that is neither an array nor a map.
    fn add_field(
        &mut self,
        draft: &mut Draft<'a>,
        name: String,
        number: u32,
        label: Label,
        schema: SchemaRef<'a>,
    ) -> Result<()> {
        let params = params_of(schema);
        self.budget.spend_on(&name)?;
        self.budget.spend(2 * self.ancestors.len() + params.text_size())?;
        let can_repeat = !matches!(label, Label::Member(_));
        let (label, of_type) = match (schema.items(), schema.base_type()) {
            (Some(items), _) if can_repeat => (Label::Repeated, self.type_of(draft, &name, items)?),
            (_, Type::Map) if can_repeat => (Label::Repeated, self.entry_type(draft, schema)?),
            _ => (label, self.type_of(draft, &name, schema)?),
        };
        let field = Field { name, number, label, of_type, is_packed: true, default: None, params };
        draft.message.fields.push(field);
        Ok(())
    }

    fn type_of(
        &mut self,
        draft: &mut Draft<'a>,
        field: &str,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        match self.options.natural_type(schema)? {
            Natural::Scalar(scalar) => Ok(TypeName::Scalar(scalar)),
            Natural::Known(known) => Ok(self.import(known)),
            Natural::Enum(name) => self.enum_type(draft, name, schema),
            Natural::Struct => self.struct_type(draft, field, schema),
        }
    }

    fn import(&mut self, known: WellKnown) -> TypeName {
        if !self.imports.contains(&known.path()) {
            self.imports.push(known.path());
        }
        // Other tools would seek the type inside such a part of the package.
        let is_shadowed =
            self.package.split('.').skip(1).any(|part| matches!(part, "confluent" | "google"));
        TypeName::Named(format!("{}{}", if is_shadowed { "." } else { "" }, known.full_name()))
    }

    fn struct_type(
        &mut self,
        draft: &mut Draft<'a>,
        field: &str,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        let mut name = self.name_of(schema);
        if name == field {
            name.push_str(STRUCT_SUFFIX);
        }
        let ancestor = if name == draft.message.name {
            Some(self.ancestors.len() - 1)
        } else {
            self.ancestors.iter().rposition(|&(_, ancestor)| is_same_struct(ancestor, schema))
        };
        match ancestor {
            Some(level) => Ok(self.ancestor_type(level)),
            None => self.nest(draft, checked(name)?, schema),
        }
    }

    fn entry_type(&mut self, draft: &mut Draft<'a>, map: SchemaRef<'a>) -> Result<TypeName> {
        let name = checked(names::entry_of_map(&self.name_of(map)))?;
        self.nest(draft, name, map)
    }

    /// Defines a message inside the draft, unless the same one is there.
    fn nest(
        &mut self,
        draft: &mut Draft<'a>,
        name: String,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        let type_name = self.nested_type(&name)?;
        match draft.nested.get(&name).copied() {
            None => {
                let (position, unnamed) = (draft.message.messages.len(), self.unnamed);
                draft.nested.insert(name.clone(), FirstUse { schema, position, unnamed });
                draft.message.messages.push(self.message(name, schema)?);
            }
            Some(first) if is_same_struct(first.schema, schema) => {}
            // The two may differ only in what Protobuf drops.
            Some(first) => {
                let unnamed = std::mem::replace(&mut self.unnamed, first.unnamed);
                let second = self.message(name, schema)?;
                self.unnamed = unnamed;
                if draft.message.messages.get(first.position) != Some(&second) {
                    return Err(taken(&second.name));
                }
            }
        }
        Ok(type_name)
    }

    fn enum_type(
        &mut self,
        draft: &mut Draft<'a>,
        name: &str,
        schema: SchemaRef<'a>,
    ) -> Result<TypeName> {
        let name = self.identifier(names::short(name))?;
        let type_name = self.nested_type(&name)?;
        let definition = Enum { constants: self.constants(&name, schema)?, name };
        match draft.nested.get(&definition.name) {
            None => {
                let first = FirstUse { schema, position: draft.message.enums.len(), unnamed: 0 };
                draft.nested.insert(definition.name.clone(), first);
                draft.message.enums.push(definition);
            }
            Some(first) if draft.message.enums.get(first.position) == Some(&definition) => {}
            Some(_) => return Err(taken(&definition.name)),
        }
        Ok(type_name)
    }

    fn constants(&mut self, name: &str, schema: SchemaRef<'_>) -> Result<Vec<(String, i32)>> {
        let prefix = format!("{}.", self.options.enum_parameter());
        let mut constants = Vec::new();
        for (parameter, number) in schema.parameters() {
            let Some(symbol) = parameter.strip_prefix(&prefix) else { continue };
            self.budget.spend_on(symbol)?;
            let number = number.parse().map_err(|_| {
                let (parameter, number) = (Quoted(parameter), Quoted(number));
                Error::data(format!("expected an int32 as {parameter}, found {number}"))
            })?;
            constants.push((checked(symbol.to_owned())?, number));
        }
        // proto3 leaves a zero out and reads the gap as the first constant, so they must be one.
        match constants.iter().position(|&(_, number)| number == 0) {
            Some(zero) => constants[..=zero].rotate_right(1),
            None => constants.insert(0, (format!("{}_UNSPECIFIED", name.to_ascii_uppercase()), 0)),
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

    /// The short name of any but the parent could be hidden by a type in between.
    fn ancestor_type(&self, level: usize) -> TypeName {
        let name = &self.ancestors[level].0;
        let is_plain = level + 1 == self.ancestors.len() && !is_keyword(name);
        TypeName::Named(if is_plain { name.clone() } else { self.full_name(level) })
    }

    fn full_name(&self, level: usize) -> String {
        let path = self.ancestors[..=level].iter().map(|(name, _)| name.as_str());
        format!(".{}", names::join(self.package, &path.collect::<Vec<_>>().join(".")))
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

    fn identifier(&self, name: &str) -> Result<String> {
        checked(self.options.scrubbed(name))
    }
}

impl Draft<'_> {
    /// Linking finds the fields that share a name or a number.
    fn finish(self) -> Result<Message> {
        let Self { message, nested, .. } = self;
        let mut oneofs = HashSet::new();
        let fields = message.fields.iter().map(|field| &field.name);
        let mut clashes = fields
            .filter(|name| nested.contains_key(*name))
            .chain(message.oneofs.iter().filter(|name| !oneofs.insert(*name)));
        match clashes.next() {
            Some(name) => Err(taken(name)),
            None => Ok(message),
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

/// A list's options speak of its items, but for the original type, which is the column's.
fn params_of(field: SchemaRef<'_>) -> Params {
    let element = field.items().unwrap_or(field);
    let kind = Kind::of(element);
    let mut params = Params::default();
    if let Kind::Int8 | Kind::Int16 = kind {
        params.push(Params::CONNECT_TYPE, element.base_type().to_string());
    }
    if let Some(LogicalType::Decimal { scale }) = element.logical_type() {
        if let Some(precision) = element.parameter(marks::PRECISION) {
            params.push(Params::PRECISION, precision);
        }
        params.push(Params::SCALE, scale.to_string());
    }
    if let Some(original_type) = field.parameter(ORIGINAL_TYPE_INFO) {
        let keeps_name = matches!(kind, Kind::Decimal | Kind::Date | Kind::Time | Kind::Timestamp);
        if let Some(name) = element.name().filter(|_| !keeps_name) {
            params.push(Params::CONNECT_NAME, name);
        }
        params.push(ORIGINAL_TYPE_INFO, original_type);
    }
    params
}

fn is_keyword(name: &str) -> bool {
    KEYWORDS.contains(&name) || Scalar::named(name).is_some()
}

fn unnamed(count: usize) -> String {
    format!("ConnectDefault{count}")
}

fn checked(name: String) -> Result<String> {
    if names::is_identifier(&name) { Ok(name) } else { Err(illegal("name", &name)) }
}

fn illegal(what: &str, name: &str) -> Error {
    Error::data(format!("{} is not a legal {what} in Protobuf", Quoted(name)))
        .with_help("rename it, or set `scrub.invalid.names=true`")
}

fn taken(name: &str) -> Error {
    Error::data(format!("the name {} stands for two things in one message", Quoted(name)))
        .with_help("rename one of them; only what follows a name's last dot counts")
}
