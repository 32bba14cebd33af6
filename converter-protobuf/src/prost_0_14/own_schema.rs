//! The schema of a typed message, whose bytes are fixed whatever it is written under.

use std::collections::{HashMap, HashSet};

use converter_core::text::Quoted;
use converter_core::{Error, Limits, Result};
use converter_registry::format::{Derived, Import, OwnSchema, Target};

use super::check::Checker;
use crate::format::Protobuf;
use crate::schema::{EnumType, FieldType, File, Label, LinkedField, MessageId, Pool, built_in};

pub(super) struct Definition {
    derived: Derived,
    pub(super) pool: Pool,
    pub(super) message: MessageId,
}

impl Definition {
    pub(super) fn new(
        format: &Protobuf,
        full_name: &str,
        text: &str,
        files: &[(&str, &str)],
    ) -> Result<Self> {
        let limits = &format.options.limits;
        let file = File::parse(text, limits)?;
        let mut collector = Collector {
            format,
            files,
            imports: Vec::new(),
        };
        let direct = collector.add_imports_of(&file, 1)?;
        let mut imports = collector.imports;
        for import in &mut imports {
            import.is_indirect = !direct.contains(&import.name);
        }
        let pool = Pool::link(file, |path| text_of(files, path), limits)?;
        let derived = Derived::new(text)
            .with_record_name(Some(full_name.into()))
            .with_imports(imports);
        Ok(Self {
            derived,
            message: pool.find(full_name)?.0,
            pool,
        })
    }

    pub(super) fn full_name(&self) -> &str {
        &self.pool[self.message].full_name
    }

    /// Fails unless the text declares all that a message's bytes hold.
    pub(super) fn check_bytes(&self, bytes: &[u8], limits: &Limits) -> Result<()> {
        Checker {
            pool: &self.pool,
            limits,
        }
        .message(self.message, bytes, 1)
    }

    fn has_same_type(&self, own: &LinkedField, theirs: &Pool, other: &LinkedField) -> bool {
        // The entry behind a `map<>` has one name in a descriptor, and another in Java's text.
        matches!((own.of_type, other.of_type), (FieldType::Message(own), FieldType::Message(other))
            if self.pool[own].is_map && theirs[other].is_map)
            || self.pool.name_of(own.of_type) == theirs.name_of(other.of_type)
    }

    /// Fails unless a reader of `message` in `theirs` finds each of our fields as we meant it.
    fn check_fit(&self, theirs: &Pool, message: MessageId) -> Result<()> {
        let mut pending = vec![(self.message, message)];
        let mut checked = HashSet::new();
        while let Some((own, other)) = pending.pop() {
            if !checked.insert((own, other)) {
                continue;
            }
            let (own, other) = (&self.pool[own], &theirs[other]);
            for field in &own.fields {
                let is_alike = |other: &&LinkedField| {
                    (field.number, &field.name) == (other.number, &other.name)
                        && (field.label == Label::Repeated) == (other.label == Label::Repeated)
                        && field.is_group == other.is_group
                        && self.has_same_type(field, theirs, other)
                };
                let Some(alike) = other.fields.iter().find(is_alike) else {
                    let (message, name) = (Quoted(&other.full_name), Quoted(&field.name));
                    return Err(Error::data(format!(
                        "{message} has no field {name} with the same number and type"
                    )));
                };
                match (field.of_type, alike.of_type) {
                    (FieldType::Message(own), FieldType::Message(other)) => {
                        pending.push((own, other))
                    }
                    (FieldType::Enum(own), FieldType::Enum(other)) => {
                        check_constants(&self.pool[own], &theirs[other])?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

fn check_constants(own: &EnumType, other: &EnumType) -> Result<()> {
    let numbers: HashMap<_, _> = other
        .constants
        .iter()
        .map(|(name, number)| (name, number))
        .collect();
    let mut constants = own.constants.iter();
    match constants.find(|(name, own)| numbers.get(name).is_some_and(|&other| other != own)) {
        Some((name, _)) => {
            let (name, other) = (Quoted(name), Quoted(&other.full_name));
            Err(Error::data(format!(
                "{other} has another number for {name}"
            )))
        }
        None => Ok(()),
    }
}

impl OwnSchema<Pool> for Definition {
    fn key(&self) -> &str {
        self.full_name()
    }

    fn derive(&self) -> Result<Derived> {
        Ok(self.derived.clone())
    }

    fn message_indexes(&self, target: Target<'_, Pool>) -> Result<Vec<usize>> {
        let Target::Registered { schema, .. } = target else {
            return Ok(self.pool.find(self.full_name())?.1);
        };
        let (message, indexes) = schema.find(self.full_name())?;
        self.check_fit(schema, message)?;
        Ok(indexes)
    }
}

/// Lists the imports that become references, each after those that it needs.
struct Collector<'a> {
    format: &'a Protobuf,
    files: &'a [(&'a str, &'a str)],
    imports: Vec<Import>,
}

impl Collector<'_> {
    /// Gives the names of the file's own references. The limit on `level` ends a cycle.
    fn add_imports_of(&mut self, file: &File, level: usize) -> Result<Vec<String>> {
        let options = &self.format.options;
        options.limits.check_nesting(level)?;
        let mut references = Vec::new();
        for path in file.imports.iter().map(|import| &import.path) {
            let text = match (text_of(self.files, path), built_in::text(path)) {
                (None, Some(_)) if options.skip_known_types => continue,
                (Some(text), _) | (None, Some(text)) => text,
                (None, None) => {
                    return Err(Error::data(format!(
                        "the import {} is not given",
                        Quoted(path)
                    )));
                }
            };
            if self.imports.iter().all(|known| known.name != *path) {
                let imported = File::parse(text, &options.limits)
                    .map_err(|error| error.context(format!("in the import {}", Quoted(path))))?;
                let references = self.add_imports_of(&imported, level + 1)?;
                let mut import = self.format.import(path, text);
                import.references = references;
                self.imports.push(import);
            }
            references.push(path.clone());
        }
        Ok(references)
    }
}

fn text_of<'a>(files: &[(&str, &'a str)], path: &str) -> Option<&'a str> {
    files
        .iter()
        .find(|(known, _)| *known == path)
        .map(|&(_, text)| text)
}
