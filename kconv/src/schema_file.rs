//! Schemas in files, in any of the four languages.

use std::io::Read;
use std::path::{Path, PathBuf};

use kconv::json_text::raw_members;
use kconv::registry::{Resolved, SchemaText, SchemaType};
use kconv::text::{self, Quoted};
use kconv::{Error, ErrorKind, Format, Limits, Loss, Params, Result, Schema, Schemas, Side};
use serde_json::Value;

/// Translating asks no registry, but a converter cannot exist without one.
const UNUSED_REGISTRY: &str = "mock://unused";

/// A language that schemas are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Language {
    /// The `schema` member of JsonConverter's envelope
    Connect,
    /// An .avsc file
    Avro,
    /// JSON Schema, drafts 4 to 2020-12
    JsonSchema,
    /// A .proto file
    Protobuf,
}

/// How to read a schema file.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Schema file")]
pub(crate) struct SchemaFileArgs {
    /// The language of the schema file [default: recognised]
    #[arg(long, value_name = "LANGUAGE")]
    language: Option<Language>,
    /// A file that the schema imports or refers to, under the name that it uses
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_reference)]
    reference: Vec<(String, PathBuf)>,
    /// Which message of a .proto file is meant [default: the first]
    #[arg(long, value_name = "NAME")]
    message: Option<String>,
}

impl SchemaFileArgs {
    /// The Connect schema in a file. Whatever is wrong with that is the command's fault, and no record's.
    ///
    /// Of `settings`, only `allow.loss` and the limits count.
    pub(crate) fn load(&self, path: &Path, settings: &Params) -> Result<Schema> {
        let text = read(path)?;
        self.parse(&text, settings).map_err(|error| {
            error
                .context(path.display().to_string())
                .with_kind(ErrorKind::Config)
        })
    }

    fn parse(&self, text: &str, settings: &Params) -> Result<Schema> {
        let text = schema_of_envelope(text).unwrap_or(text);
        let language = self.language.map_or_else(|| Language::of(text), Ok)?;
        let Some((format, schema_type)) = language.in_registry() else {
            return kconv::json::parse_schema(text);
        };
        let mut resolved = Resolved::new(SchemaText::new(schema_type, text));
        for (name, path) in &self.reference {
            resolved = resolved.with_dependency(name, read(path)?);
        }
        let schemas = translator(format, &for_any_converter(settings))?;
        let parse = |position| {
            let schema = schemas.parse(&resolved, &[position]);
            schema.map_err(|error| error.context(format!("as {schema_type}")))
        };
        let first = parse(0);
        let Some(wanted) = &self.message else {
            return first;
        };
        let is_wanted = |schema: &Schema| {
            schema.name().and_then(|name| name.rsplit('.').next()) == wanted.rsplit('.').next()
        };
        let most_messages = text.matches("message").count();
        (0..most_messages)
            .flat_map(parse)
            .find(is_wanted)
            .ok_or_else(|| {
                first.err().unwrap_or_else(|| {
                    Error::config(format!(
                        "it has no message {} at its top level",
                        Quoted(wanted)
                    ))
                })
            })
    }
}

impl Language {
    /// The language of a registered schema.
    pub(crate) fn of_registered(schema_type: SchemaType) -> Self {
        match schema_type {
            SchemaType::Json => Self::JsonSchema,
            SchemaType::Protobuf => Self::Protobuf,
            _ => Self::Avro,
        }
    }

    /// The format whose converter registers schemas in this language, and the registry's name for it.
    pub(crate) fn in_registry(self) -> Option<(Format, SchemaType)> {
        match self {
            Self::Connect => None,
            Self::Avro => Some((Format::Avro, SchemaType::Avro)),
            Self::JsonSchema => Some((Format::JsonSchema, SchemaType::Json)),
            Self::Protobuf => Some((Format::Protobuf, SchemaType::Protobuf)),
        }
    }

    /// A schema's text in this language, as a value converter with `settings` would write it.
    pub(crate) fn print(self, schema: &Schema, settings: &Params) -> Result<String> {
        match self.in_registry() {
            Some((format, _)) => Ok(translator(format, settings)?.translate(schema)?.text),
            None => kconv::json::print_schema(schema),
        }
    }

    fn of(text: &str) -> Result<Self> {
        let is_remark = |line: &str| line.is_empty() || line.starts_with(['/', '*', '#', '`']);
        let Some(first) = text.lines().map(str::trim).find(|line| !is_remark(line)) else {
            return Err(Error::config("it holds no schema"));
        };
        if !first.starts_with(['{', '[', '"']) {
            return Ok(Self::Protobuf);
        }
        let json = serde_json::from_str(text).map_err(|error| {
            let error = Error::config(format!("it is not JSON: {error}"));
            error.with_help("only Avro allows comments, with --language avro")
        });
        Ok(Self::of_json(&json?))
    }

    /// Where a text is right in several languages, as `{"type":"string"}` is, it means the same in all.
    fn of_json(schema: &Value) -> Self {
        let has = |member| schema.get(member).is_some();
        match schema["type"].as_str() {
            _ if !schema.is_object() || has("logicalType") => Self::Avro,
            _ if has("$schema") || has("properties") => Self::JsonSchema,
            _ if has("optional") || has("keys") => Self::Connect,
            Some("struct" | "int8" | "int16" | "int32" | "int64") => Self::Connect,
            Some("array") if has("items") => Self::of_json(&schema["items"]),
            Some("object" | "array" | "integer" | "number" | "string" | "boolean") | None => {
                Self::JsonSchema
            }
            Some(_) => Self::Avro,
        }
    }
}

/// A format's value converter with these settings, for work that asks no registry.
pub(crate) fn translator(format: Format, settings: &Params) -> Result<Schemas> {
    let defaults = format
        .params(Side::Value)
        .with("schema.registry.url", UNUSED_REGISTRY);
    Schemas::new(Side::Value, &settings.over(&defaults))
}

/// `allow.loss` and the limits of the values' converter, which hold for one of any format.
pub(crate) fn for_any_converter(settings: &Params) -> Params {
    let mut shared = settings.under("value.converter.").over(settings);
    shared.retain(|name| {
        Limits::SETTINGS
            .iter()
            .chain([&Loss::SETTING])
            .any(|it| it.matches(name))
    });
    shared.iter().collect()
}

/// A saved message serves as its own schema's file.
fn schema_of_envelope(text: &str) -> Option<&str> {
    let members = raw_members(text).ok()?;
    let member = |wanted| {
        members
            .iter()
            .find(|(name, _)| name == wanted)
            .map(|(_, raw)| raw.get())
    };
    member("payload").and(member("schema"))
}

fn read(path: &Path) -> Result<String> {
    if path != "-" {
        return text::read_file(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    text::file_text(&bytes, "standard input").map(str::to_owned)
}

fn parse_reference(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = argument.rsplit_once('=').ok_or("expected NAME=FILE")?;
    Ok((name.to_owned(), file.into()))
}
