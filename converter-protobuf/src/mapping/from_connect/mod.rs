//! The `.proto` file that Java makes of a Connect schema.

mod idiomatic;
mod types;

use std::collections::{HashMap, HashSet};

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::schema_parameters::DECIMAL_PRECISION;
use converter_core::text::Quoted;
use converter_core::{Error, Kind, LogicalType, Result, SchemaRef, Type};

use super::marks;
use crate::budget::Budget;
use crate::schema::{Field, File, Import, Label, Message, Params, Scalar, names};
use crate::settings::Options;
use types::FirstUse;
pub(crate) use types::STRUCT_SUFFIX;

/// The schema that data is written under.
pub(crate) enum Generated {
    /// A struct is the file's first top-level message.
    File(File, Claims),
    /// A primitive is a message of the built-in file of wrappers.
    Wrapper(Scalar),
}

/// By full name, the fields and enums whose numbers the Connect schema gives. Other numbers only
/// count positions.
pub(crate) type Claims = HashMap<String, Claim>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    /// The number is used unless the subject has another one for the name.
    Preferred,
    /// The numbers cannot change, since the data's values are these numbers.
    Fixed,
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
        // An unnamed root has taken `ConnectDefault1`.
        unnamed: usize::from(schema.name().is_none()),
        ancestors: Vec::new(),
        claims: Claims::new(),
        budget: Budget::new(&options.limits),
    };
    if converter_core::idiomatic::is_marked(schema) {
        return idiomatic::generate(generator, name, schema);
    }
    let messages = vec![generator.message(checked(name.to_owned())?, schema)?];
    Ok(generator.finish(File {
        messages,
        ..File::default()
    }))
}

/// The full name of the message that data of this schema is.
pub(crate) fn root_name(schema: SchemaRef<'_>, options: &Options) -> Result<String> {
    match (marks::scalar_of(schema)?, Kind::of(schema), schema.name()) {
        (Some(scalar), ..) => Ok(scalar.wrapper().to_owned()),
        (_, Kind::Struct, None) => Ok(unnamed(1)),
        (_, Kind::Struct, Some(name)) => {
            let is_short = options.keeps_package && !name.contains('.');
            let package = schema.parameter(marks::PACKAGE).filter(|_| is_short);
            let name = names::join(package.unwrap_or_default(), name);
            Ok(name
                .split('.')
                .map(|part| options.scrubbed(part))
                .collect::<Vec<_>>()
                .join("."))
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
    claims: Claims,
    budget: Budget,
}

/// A message that is being made.
#[derive(Default)]
struct MessageBuilder<'a> {
    message: Message,
    nested: HashMap<String, FirstUse<'a>>,
    /// The last number given to a field that asks for none.
    counter: u32,
}

impl<'a> Generator<'a> {
    /// Gives a file of definitions its package and its imports.
    fn finish(self, definitions: File) -> Generated {
        let import = |path: &str| Import {
            path: path.to_owned(),
            is_public: false,
        };
        let file = File {
            package: self.package.to_owned(),
            imports: self.imports.into_iter().map(import).collect(),
            ..definitions
        };
        Generated::File(file, self.claims)
    }

    /// The message for a struct, or for a map's entries.
    fn message(&mut self, name: String, schema: SchemaRef<'a>) -> Result<Message> {
        self.ancestors.push((name.clone(), schema));
        self.options.limits.check_nesting(self.ancestors.len())?;
        let mut builder = Box::<MessageBuilder<'_>>::default();
        builder.message.name = name;
        // Java writes a map as a list of plain entries and never as `map<>`, whose keys cannot
        // be of every type.
        for (number, name, part) in [(1, "key", schema.keys()), (2, "value", schema.values())] {
            if let Some(part) = part {
                self.add_field(&mut builder, name.to_owned(), number, Label::Plain, part)?;
            }
        }
        for field in schema.fields() {
            match self.options.union_name(field.schema()) {
                Some(oneof) => self.add_oneof(&mut builder, oneof, field.schema()),
                None => self.add_struct_field(&mut builder, field, None),
            }
            .map_err(|error| error.in_field(field.name()))?;
        }
        self.ancestors.pop();
        builder.finish()
    }

    fn add_oneof(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        name: &str,
        union: SchemaRef<'a>,
    ) -> Result<()> {
        if union.fields().len() == 0 {
            return Err(Error::data("a union needs at least one member"));
        }
        let (oneof, counter) = (builder.message.oneofs.len(), builder.counter);
        builder
            .message
            .oneofs
            .push(self.identifier(names::short(name))?);
        for member in union.fields() {
            let added = self.add_struct_field(builder, member, Some(oneof));
            added.map_err(|error| error.in_field(member.name()))?;
        }
        // A union uses up a number even if its members have their own.
        builder.counter = builder.counter.max(counter + 1);
        Ok(())
    }

    fn add_struct_field(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        field: converter_core::Field<'a>,
        oneof: Option<usize>,
    ) -> Result<()> {
        let schema = field.schema();
        let (tag, name) = (marks::tag_of(schema)?, self.identifier(field.name())?);
        if tag.is_some() {
            self.claim(&name, Claim::Preferred)?;
        }
        // As in Java, fields without a tag count from 1 among themselves, even where that meets
        // another field's tag. Linking refuses the clash.
        let number = tag.unwrap_or_else(|| {
            builder.counter += 1;
            builder.counter
        });
        let label = match oneof {
            Some(oneof) => Label::Member(oneof),
            None if self.options.labels_optional && schema.is_optional() => Label::Optional,
            None => Label::Plain,
        };
        self.add_field(builder, name, number, label, schema)
    }

    /// `label` is for a field that is neither an array nor a map.
    fn add_field(
        &mut self,
        builder: &mut MessageBuilder<'a>,
        name: String,
        number: u32,
        label: Label,
        schema: SchemaRef<'a>,
    ) -> Result<()> {
        let params = params_of(schema);
        self.budget.spend_on(&name)?;
        self.budget
            // The text has two spaces of indentation for each level.
            .spend(2 * self.ancestors.len() + params.text_size())?;
        // A member of a oneof cannot be repeated.
        let can_repeat = !matches!(label, Label::Member(_));
        let (label, of_type) = match (schema.items(), schema.base_type()) {
            (Some(items), _) if can_repeat => {
                (Label::Repeated, self.type_of(builder, &name, items)?)
            }
            (_, Type::Map) if can_repeat => (Label::Repeated, self.entry_type(builder, schema)?),
            _ => (label, self.type_of(builder, &name, schema)?),
        };
        builder.message.fields.push(Field {
            params,
            ..Field::new(name, number, label, of_type)
        });
        Ok(())
    }

    /// Notes the claim of a field or an enum of the message that is being made.
    fn claim(&mut self, name: &str, claim: Claim) -> Result<()> {
        let full_name = names::join(&self.full_name(self.ancestors.len() - 1)[1..], name);
        // The division keeps names of ordinary length from counting against the limit.
        self.budget.spend(full_name.len() / 64)?;
        let known = self.claims.entry(full_name).or_insert(claim);
        *known = claim.max(*known);
        Ok(())
    }

    fn identifier(&self, name: &str) -> Result<String> {
        checked(self.options.scrubbed(name))
    }
}

impl MessageBuilder<'_> {
    /// Linking finds the fields that share a name or a number.
    fn finish(self) -> Result<Message> {
        let Self {
            message, nested, ..
        } = self;
        let mut oneofs = HashSet::new();
        let fields = message.fields.iter().map(|field| &field.name);
        let mut clashes = fields
            .filter(|name| nested.contains_key(*name))
            .chain(message.oneofs.iter().filter(|name| !oneofs.insert(*name)));
        match clashes.next() {
            Some(name) => Err(name_clash(name)),
            None => Ok(message),
        }
    }
}

/// The options of a field. Those of a list describe its items, except for the original type, which
/// describes the whole column.
fn params_of(field: SchemaRef<'_>) -> Params {
    let element = field.items().unwrap_or(field);
    let kind = Kind::of(element);
    let mut params = Params::default();
    if let Kind::Int8 | Kind::Int16 = kind {
        params.push(Params::CONNECT_TYPE, element.base_type().to_string());
    }
    if let Some(LogicalType::Decimal { scale }) = element.logical_type()
        && !matches!(marks::scalar_of(element), Ok(Some(_)))
    {
        if let Some(precision) = element.parameter(DECIMAL_PRECISION) {
            params.push(Params::PRECISION, precision);
        }
        params.push(Params::SCALE, scale.to_string());
    }
    if let Some(original_type) = field.parameter(ORIGINAL_TYPE_INFO) {
        let keeps_name = matches!(
            kind,
            Kind::Decimal | Kind::Date | Kind::Time | Kind::Timestamp
        );
        if let Some(name) = element.name().filter(|_| !keeps_name) {
            params.push(Params::CONNECT_NAME, name);
        }
        params.push(ORIGINAL_TYPE_INFO, original_type);
    }
    params
}

fn unnamed(count: usize) -> String {
    format!("ConnectDefault{count}")
}

fn checked(name: String) -> Result<String> {
    if names::is_identifier(&name) {
        Ok(name)
    } else {
        Err(illegal("name", &name))
    }
}

fn illegal(what: &str, name: &str) -> Error {
    Error::data(format!(
        "{} is not a legal {what} in Protobuf",
        Quoted(name)
    ))
    .with_help("rename it, or set `scrub.invalid.names=true`")
}

fn name_clash(name: &str) -> Error {
    Error::data(format!(
        "the name {} stands for two things in one message",
        Quoted(name)
    ))
    .with_help("rename one of them; only what follows a name's last dot counts")
}
