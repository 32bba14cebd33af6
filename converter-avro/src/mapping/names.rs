//! One definition for each Avro name.
//!
//! Connect lets two different types have one name. The second is then `Name_2` in Avro, and its
//! `connect.name` keeps the name that it had.

use converter_core::schema_parameters::PROTOBUF_TAG;
use converter_core::{Error, Kind, LogicalType, Result, SchemaRef};
use foldhash::{HashMap, HashSet};

use super::avro_form::{AvroForm, fields_id, is_null, parts};
use super::logical;
use crate::schema::{Name, NodeId};
use crate::settings::Options;

pub(super) enum Definition {
    Earlier(NodeId),
    /// To be given to [`Names::define`] before any other is looked up.
    New(Name),
}

pub(super) struct Names<'a> {
    options: &'a Options,
    /// The first definition of each name, and the schema that it was made from.
    defined: HashMap<Name, (NodeId, SchemaRef<'a>)>,
    /// The pairs of [`fields_id`]s that were found alike.
    alike: HashSet<(usize, usize)>,
    /// The other names that were given, by [`fields_id`] and, more slowly, by contents.
    renamed: HashMap<(Name, usize), Name>,
    renamed_contents: HashMap<(Name, Outline<'a>, Parts<'a>), Name>,
    last_suffix: HashMap<Name, usize>,
}

type Parts<'a> = Vec<(&'a str, SchemaRef<'a>)>;

/// What two schemas must share, apart from their parts, to be one type in Avro.
#[derive(PartialEq, Eq, Hash)]
struct Outline<'a> {
    form: AvroForm<'a>,
    kind: Kind,
    is_null: bool,
    logical_type: Option<LogicalType>,
    avro_logical_type: Option<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self {
            options,
            defined: HashMap::default(),
            alike: HashSet::default(),
            renamed: HashMap::default(),
            renamed_contents: HashMap::default(),
            last_suffix: HashMap::default(),
        }
    }

    pub(super) fn define(&mut self, name: Name, id: NodeId, schema: SchemaRef<'a>) {
        self.defined.insert(name, (id, schema));
    }

    /// The type of `schema`, which asks for this name.
    pub(super) fn look_up(&mut self, name: Name, schema: SchemaRef<'a>) -> Result<Definition> {
        let Some(&(id, first)) = self.defined.get(&name) else {
            return Ok(Definition::New(name));
        };
        let key = (name, fields_id(schema));
        if !self.renamed.contains_key(&key) {
            if self.are_alike(first, schema)? {
                return Ok(Definition::Earlier(id));
            }
            let other = self.other_name(&key.0, schema)?;
            self.renamed.insert(key.clone(), other);
        }
        let other = &self.renamed[&key];
        Ok(match self.defined.get(other) {
            Some(&(id, _)) => Definition::Earlier(id),
            None => Definition::New(other.clone()),
        })
    }

    fn other_name(&mut self, name: &Name, schema: SchemaRef<'a>) -> Result<Name> {
        // The Protobuf converter shortens and makes up names, so their clashes are nobody's fault.
        let has_tag = |schema: SchemaRef<'_>| schema.parameter(PROTOBUF_TAG).is_some();
        let is_protobufs = has_tag(schema) || parts(schema).any(|(_, part)| has_tag(part));
        if self.options.has_javas_schemas() && !is_protobufs {
            let message = format!("the Avro name {name} would stand for two different types");
            let help = "the second is renamed unless `allow.loss` includes `schema`";
            return Err(Error::data(message).with_help(help));
        }
        let contents = (name.clone(), self.outline(schema)?, parts(schema).collect());
        if let Some(other) = self.renamed_contents.get(&contents) {
            return Ok(other.clone());
        }
        let suffix = self.last_suffix.entry(name.clone()).or_insert(1);
        loop {
            *suffix += 1;
            let other = Name::checked(&format!("{}_{suffix}", name.full()))?;
            if !self.defined.contains_key(&other) {
                self.renamed_contents.insert(contents, other.clone());
                return Ok(other);
            }
        }
    }

    /// Whether values of both mean the same under the Avro type of either.
    fn are_alike(&mut self, first: SchemaRef<'a>, second: SchemaRef<'a>) -> Result<bool> {
        let label = |(name, part): (&'a str, SchemaRef<'a>)| {
            let type_name = part.name().filter(|_| !self.options.has_javas_schemas());
            let default = part
                .default_value()
                .filter(|_| !self.options.has_javas_defaults());
            (name, part.is_optional(), type_name, default)
        };
        // A pair is assumed to be alike while its parts are compared, so a recursive type ends. The
        // assumptions are remembered only if the whole comparison succeeds.
        let mut assumed = HashSet::default();
        let mut pending = vec![(first, second)];
        while let Some((first, second)) = pending.pop() {
            if self.outline(first)? != self.outline(second)? {
                return Ok(false);
            }
            let ids = (fields_id(first), fields_id(second));
            if ids.0 == ids.1 || self.alike.contains(&ids) || !assumed.insert(ids) {
                continue;
            }
            if !parts(first).map(label).eq(parts(second).map(label)) {
                return Ok(false);
            }
            pending.extend(
                parts(first)
                    .zip(parts(second))
                    .map(|((_, a), (_, b))| (a, b)),
            );
        }
        self.alike.extend(assumed);
        Ok(true)
    }

    fn outline(&self, schema: SchemaRef<'a>) -> Result<Outline<'a>> {
        let has_unit = |logical: &LogicalType| {
            logical.time_unit().is_some() || matches!(logical, LogicalType::Decimal { .. })
        };
        Ok(Outline {
            form: AvroForm::of(schema, self.options)?,
            kind: Kind::of(schema),
            is_null: is_null(schema),
            logical_type: schema.logical_type().filter(has_unit),
            avro_logical_type: logical::written(schema),
        })
    }
}
