//! Prints a file that was made from a Connect schema, to the byte as Java does.
//!
//! Java has no `reserved`, `map<>` or comments, and only one definition at the top level, so how
//! those are printed is ours alone.

use std::fmt::{self, Display, Formatter, Write as _};

use super::{Comments, Enum, Field, File, Label, Message, Params, Reserved, TypeName, names};

impl Display for File {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "syntax = \"proto3\";")?;
        if !self.package.is_empty() {
            writeln!(f, "package {};", self.package)?;
        }
        if !self.imports.is_empty() {
            writeln!(f)?;
        }
        for import in &self.imports {
            writeln!(f, "import \"{}\";", import.path)?;
        }
        for message in &self.messages {
            writeln!(f)?;
            print_message(f, Indent(0), message, &self.comments)?;
        }
        for definition in &self.enums {
            writeln!(f)?;
            print_enum(f, Indent(0), definition, &self.comments)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Indent(usize);

impl Indent {
    fn deeper(self) -> Self {
        Self(self.0 + 1)
    }
}

impl Display for Indent {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        (0..self.0).try_for_each(|_| f.write_str("  "))
    }
}

fn print_message(
    f: &mut Formatter<'_>,
    indent: Indent,
    message: &Message,
    comments: &Comments,
) -> fmt::Result {
    let Message {
        name,
        fields,
        oneofs,
        messages,
        enums,
        reserved,
        ..
    } = message;
    print_comment(f, indent, comments.get(name))?;
    let print_member = |f: &mut Formatter<'_>, indent, field: &Field<TypeName>| {
        print_comment(f, indent, comments.get(&names::join(name, &field.name)))?;
        print_field(f, indent, field, message)
    };
    if fields.is_empty() && reserved.is_empty() {
        return writeln!(f, "{indent}message {name} {{}}");
    }
    let inner = indent.deeper();
    let mut members = vec![Vec::new(); oneofs.len()];
    let mut has_plain_fields = false;
    writeln!(f, "{indent}message {name} {{")?;
    print_reserved(f, inner, reserved)?;
    for field in fields {
        if let Label::Member(oneof) = field.label {
            members[oneof].push(field);
        } else {
            has_plain_fields = true;
            print_member(f, inner, field)?;
        }
    }
    // Java indents blank lines too, and to a registry without normalizing that is another text.
    if has_plain_fields && !oneofs.is_empty() {
        writeln!(f, "{indent}")?;
    }
    for (oneof, members) in oneofs.iter().zip(members) {
        writeln!(f, "{inner}oneof {oneof} {{")?;
        members
            .iter()
            .try_for_each(|member| print_member(f, inner.deeper(), member))?;
        writeln!(f, "{inner}}}")?;
    }
    let mut messages = messages.iter().filter(|it| !it.is_implied).peekable();
    if messages.peek().is_some() || !enums.is_empty() {
        writeln!(f, "{indent}")?;
    }
    messages.try_for_each(|nested| print_message(f, inner, nested, comments))?;
    enums
        .iter()
        .try_for_each(|nested| print_enum(f, inner, nested, comments))?;
    writeln!(f, "{indent}}}")
}

fn print_enum(
    f: &mut Formatter<'_>,
    indent: Indent,
    definition: &Enum,
    comments: &Comments,
) -> fmt::Result {
    print_comment(f, indent, comments.get(&definition.name))?;
    writeln!(f, "{indent}enum {} {{", definition.name)?;
    print_reserved(f, indent.deeper(), &definition.reserved)?;
    for (name, number) in &definition.constants {
        print_comment(
            f,
            indent.deeper(),
            comments.get(&names::join(&definition.name, name)),
        )?;
        writeln!(f, "{indent}  {name} = {number};")?;
    }
    writeln!(f, "{indent}}}")
}

fn print_comment(f: &mut Formatter<'_>, indent: Indent, comment: Option<&String>) -> fmt::Result {
    for line in comment.into_iter().flat_map(|comment| comment.lines()) {
        // Some parsers end a comment at a carriage return, and `protoc` refuses a NUL.
        let line = format!("// {}", line.replace(char::is_control, " "));
        writeln!(f, "{indent}{}", line.trim_end())?;
    }
    Ok(())
}

fn print_reserved(f: &mut Formatter<'_>, indent: Indent, reserved: &Reserved) -> fmt::Result {
    reserved
        .iter()
        .try_for_each(|range| match (range.start(), range.end()) {
            (start, end) if start == end => writeln!(f, "{indent}reserved {start};"),
            (start, end) => writeln!(f, "{indent}reserved {start} to {end};"),
        })
}

fn print_field(
    f: &mut Formatter<'_>,
    indent: Indent,
    field: &Field<TypeName>,
    parent: &Message,
) -> fmt::Result {
    let label = match field.label {
        Label::Plain | Label::Member(_) => "",
        Label::Optional => "optional ",
        Label::Required => "required ",
        Label::Repeated => "repeated ",
    };
    let own_type = type_name(field);
    let is_entry = |it: &&Message| it.is_implied && it.name == own_type;
    match parent
        .messages
        .iter()
        .find(is_entry)
        .map(|it| &it.fields[..])
    {
        Some([key, value]) => write!(f, "{indent}map<{}, {}>", type_name(key), type_name(value))?,
        _ => write!(f, "{indent}{label}{own_type}")?,
    }
    write!(f, " {} = {}", field.name, field.number)?;
    if !field.params.0.is_empty() {
        print_params(f, indent, &field.params)?;
    }
    writeln!(f, ";")
}

fn type_name(field: &Field<TypeName>) -> &str {
    match &field.of_type {
        TypeName::Scalar(scalar) => scalar.name(),
        TypeName::Named(name) => name,
    }
}

fn print_params(f: &mut Formatter<'_>, indent: Indent, params: &Params) -> fmt::Result {
    writeln!(f, " [(confluent.field_meta) = {{\n{indent}  params: [")?;
    for (index, (key, value)) in params.0.iter().enumerate() {
        let mut members = [("key", key), ("value", value)];
        // An accident of Java's, but the other order would be another schema.
        if key == Params::PRECISION || key == Params::SCALE {
            members.reverse();
        }
        let [(first, first_text), (second, second_text)] = members;
        let comma = if index + 1 < params.0.len() { "," } else { "" };
        writeln!(f, "{indent}    {{")?;
        writeln!(f, "{indent}      {first}: {},", Literal(first_text))?;
        writeln!(f, "{indent}      {second}: {}", Literal(second_text))?;
        writeln!(f, "{indent}    }}{comma}")?;
    }
    write!(f, "{indent}  ]\n{indent}}}]")
}

/// A string between quotes, which no text can break out of.
struct Literal<'a>(&'a str);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                _ if character.is_ascii_control() => write!(f, "\\{:03o}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
