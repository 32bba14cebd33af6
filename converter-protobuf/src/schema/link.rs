//! Resolves the names in a file and in all that it imports.

use std::collections::{HashMap, HashSet};

use converter_core::text::Quoted;
use converter_core::{Error, Limits, Result};

use super::{
    Enum, EnumId, EnumType, Extension, Field, FieldType, File, Import, Label, LinkedField,
    MAX_FIELD_NUMBER, Message, MessageId, MessageType, Pool, TypeName, built_in, names,
};
use crate::budget::Budget;

impl Pool {
    /// Links `root` with the texts that `references` gives by path, or else with built-in files.
    ///
    /// An import that is neither is an error only if a field needs it.
    pub(crate) fn link<'a>(
        root: File,
        references: impl Fn(&str) -> Option<&'a str>,
        limits: &Limits,
    ) -> Result<Self> {
        let mut linker = Linker {
            pool: Self {
                package: root.package.clone(),
                ..Self::default()
            },
            files: Vec::new(),
            positions: HashMap::new(),
            symbols: HashMap::new(),
            budget: Budget::new(limits),
        };
        linker.pool.top_level = linker.add_file(root)?;
        // `files` grows as imports are found. Each path is parsed once, so a cycle of imports ends.
        let mut importer = 0;
        while let Some(file) = linker.files.get(importer) {
            for path in file
                .imports
                .iter()
                .map(|import| import.path.clone())
                .collect::<Vec<_>>()
            {
                let text = references(&path).or_else(|| built_in::text(&path));
                if let Some(text) = text.filter(|_| !linker.positions.contains_key(&path)) {
                    let place = format!("in the import {}", Quoted(&path));
                    linker.positions.insert(path, linker.files.len());
                    let added = File::parse(text, limits).and_then(|file| linker.add_file(file));
                    added.map_err(|error| error.context(place))?;
                }
            }
            importer += 1;
        }
        (0..linker.files.len()).try_for_each(|file| linker.resolve_file(file))?;
        // Resolving replaces a message's fields, so extensions are added only afterwards.
        (0..linker.files.len()).try_for_each(|file| linker.extend_from(file))?;
        Ok(linker.pool)
    }
}

struct Linker {
    pool: Pool,
    files: Vec<Unresolved>,
    /// Where each imported file is among `files`.
    positions: HashMap<String, usize>,
    /// By full name, each type with the file that defines it.
    symbols: HashMap<String, Vec<(usize, FieldType)>>,
    budget: Budget,
}

struct Unresolved {
    is_proto2: bool,
    imports: Vec<Import>,
    fields: Vec<(MessageId, Vec<Field<TypeName>>)>,
    /// With the scope that they stand in.
    extensions: Vec<(String, Vec<Extension>)>,
}

impl Linker {
    fn add_file(&mut self, file: File) -> Result<Vec<MessageId>> {
        let File {
            is_proto2,
            package,
            imports,
            messages,
            enums,
            extensions,
            ..
        } = file;
        let extensions = vec![(package.clone(), extensions)];
        self.files.push(Unresolved {
            is_proto2,
            imports,
            fields: Vec::new(),
            extensions,
        });
        self.add_types(self.files.len() - 1, &package, messages, enums)
    }

    /// Adds the types of one scope, and returns the messages that message indexes count.
    fn add_types(
        &mut self,
        file: usize,
        scope: &str,
        messages: Vec<Message>,
        enums: Vec<Enum>,
    ) -> Result<Vec<MessageId>> {
        let is_proto2 = self.files[file].is_proto2;
        for Enum {
            name,
            constants,
            reserved,
            is_closed,
        } in enums
        {
            let id = EnumId(self.pool.enums.len());
            let full_name = self.define(file, scope, &name, FieldType::Enum(id))?;
            self.pool.enums.push(EnumType {
                full_name,
                constants,
                reserved,
                is_closed,
            });
        }
        let mut counted = Vec::new();
        for message in messages {
            let Message {
                name,
                fields,
                oneofs,
                messages,
                enums,
                extensions,
                reserved,
                ..
            } = message;
            let id = MessageId(self.pool.messages.len());
            let full_name = self.define(file, scope, &name, FieldType::Message(id))?;
            check_fields(&full_name, &fields)?;
            self.files[file].fields.push((id, fields));
            self.files[file]
                .extensions
                .push((full_name.clone(), extensions));
            self.pool.messages.push(MessageType {
                full_name: full_name.clone(),
                fields: Vec::new(),
                oneofs,
                reserved,
                is_map: message.is_map,
                is_proto2,
                nested: Vec::new(),
            });
            self.pool.messages[id.0].nested = self.add_types(file, &full_name, messages, enums)?;
            counted.extend((!message.is_implied).then_some(id));
        }
        Ok(counted)
    }

    fn define(&mut self, file: usize, scope: &str, name: &str, id: FieldType) -> Result<String> {
        let full_name = names::join(scope, name);
        self.budget.spend(full_name.len())?;
        let namesakes = self.symbols.entry(full_name.clone()).or_default();
        if namesakes.last().is_some_and(|&(other, _)| other == file) {
            return Err(Error::data(format!(
                "the type {} is defined twice",
                Quoted(&full_name)
            )));
        }
        namesakes.push((file, id));
        Ok(full_name)
    }

    fn resolve_file(&mut self, file: usize) -> Result<()> {
        let visible = self.visible_from(file);
        for (id, fields) in std::mem::take(&mut self.files[file].fields) {
            let scope = self.pool[id].full_name.clone();
            let fields = fields
                .into_iter()
                .map(|field| self.resolve(field, &scope, &visible));
            self.pool.messages[id.0].fields = fields.collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// Adds a file's extensions to the fields of their messages.
    ///
    /// Most declare options, from files that may be missing. So one that cannot be resolved, or
    /// whose name or number is taken, is left out, and its values are unknown fields.
    fn extend_from(&mut self, file: usize) -> Result<()> {
        let visible = self.visible_from(file);
        for (scope, extensions) in std::mem::take(&mut self.files[file].extensions) {
            for Extension { extendee, field } in extensions {
                let extended = self.look_up(&extendee, &scope, &visible)?;
                let (Some(FieldType::Message(id)), Ok(field)) =
                    (extended, self.resolve(field, &scope, &visible))
                else {
                    continue;
                };
                let fields = &mut self.pool.messages[id.0].fields;
                // Each extension is compared with all the fields, which is quadratic without a
                // bound.
                self.budget.spend(fields.len() / 64)?;
                if (1..=MAX_FIELD_NUMBER).contains(&field.number)
                    && fields
                        .iter()
                        .all(|own| own.name != field.name && own.number != field.number)
                {
                    let is_list = field.label == Label::Repeated;
                    let label = if is_list {
                        Label::Repeated
                    } else {
                        Label::Optional
                    };
                    fields.push(Field {
                        label,
                        is_extension: true,
                        ..field
                    });
                }
            }
        }
        Ok(())
    }

    /// The file itself, its imports, and what those pass on with `import public`.
    fn visible_from(&self, file: usize) -> HashSet<usize> {
        let mut visible = HashSet::from([file]);
        let mut pending: Vec<&Import> = self.files[file].imports.iter().collect();
        while let Some(import) = pending.pop() {
            if let Some(&imported) = self.positions.get(&import.path)
                && visible.insert(imported)
            {
                pending.extend(
                    self.files[imported]
                        .imports
                        .iter()
                        .filter(|next| next.is_public),
                );
            }
        }
        visible
    }

    fn resolve(
        &mut self,
        field: Field<TypeName>,
        scope: &str,
        visible: &HashSet<usize>,
    ) -> Result<LinkedField> {
        let Field {
            name,
            number,
            label,
            of_type,
            is_packed,
            is_group,
            default,
            params,
            ..
        } = field;
        let of_type = match of_type {
            TypeName::Scalar(scalar) => FieldType::Scalar(scalar),
            TypeName::Named(wanted) => self.look_up(&wanted, scope, visible)?.ok_or_else(|| {
                let (wanted, field) = (Quoted(&wanted), names::join(scope, &name));
                Error::data(format!(
                    "the type {wanted} of {} is not defined",
                    Quoted(&field)
                ))
                .with_help("import its file and, unless that is built in, add a reference")
            })?,
        };
        // An edition can ask for groups in a whole file, which leaves its maps as they are.
        let is_group =
            is_group && matches!(of_type, FieldType::Message(id) if !self.pool[id].is_map);
        let is_extension = false;
        Ok(Field {
            name,
            number,
            label,
            of_type,
            is_packed,
            is_group,
            is_extension,
            default,
            params,
        })
    }

    /// Seeks a name from the innermost scope outwards.
    fn look_up(
        &mut self,
        name: &str,
        scope: &str,
        visible: &HashSet<usize>,
    ) -> Result<Option<FieldType>> {
        let (mut scope, name) = name
            .strip_prefix('.')
            .map_or((scope, name), |name| ("", name));
        loop {
            // The division keeps scopes of ordinary length from counting against the limit.
            self.budget.spend((scope.len() + name.len()) / 64)?;
            let mut namesakes = self
                .symbols
                .get(&names::join(scope, name))
                .into_iter()
                .flatten();
            let found = namesakes.find(|(file, _)| visible.contains(file));
            if found.is_some() || scope.is_empty() {
                return Ok(found.map(|&(_, id)| id));
            }
            scope = names::split(scope).0;
        }
    }
}

fn check_fields(message: &str, fields: &[Field<TypeName>]) -> Result<()> {
    let (mut names, mut numbers) = (HashSet::new(), HashSet::new());
    for Field { name, number, .. } in fields {
        let problem = if !(1..=MAX_FIELD_NUMBER).contains(number) {
            format!("the number {number}, which is not from 1 to {MAX_FIELD_NUMBER}")
        } else if !numbers.insert(number) {
            format!("the number {number}, like an earlier one")
        } else if !names.insert(name) {
            "the name of an earlier one".to_owned()
        } else {
            continue;
        };
        let (name, message) = (Quoted(name), Quoted(message));
        return Err(Error::data(format!(
            "the field {name} of {message} has {problem}"
        )));
    }
    Ok(())
}
