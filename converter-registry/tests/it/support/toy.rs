//! The least format that shows what the shared converter does.
//!
//! A schema's text is `{"name":NAME}` and a body is a string's bytes. Reading gives a string that
//! tells all that the format was told.

use converter_core::{Data, Error, Result, Schema, Setting, Settings, Side, Value};
use converter_registry::format::{Derived, Import, Reading, SchemaFormat, Target, Versioned};
use converter_registry::{Resolved, SchemaType, registry_converter};

registry_converter! {
    pub struct Plain(Toy<false>);
}

registry_converter! {
    pub struct Indexed(Toy<true>);
}

pub(crate) struct Toy<const IS_PROTOBUF: bool>;

pub(crate) fn text_of(name: &str) -> String {
    format!(r#"{{"name":"{name}"}}"#)
}

impl<const IS_PROTOBUF: bool> SchemaFormat for Toy<IS_PROTOBUF> {
    const SCHEMA_TYPE: SchemaType = if IS_PROTOBUF {
        SchemaType::Protobuf
    } else {
        SchemaType::Avro
    };
    const SETTINGS: &'static [Setting] = &[];

    /// The schema's name, then those of its dependencies.
    type Parsed = String;
    /// What is written before the string.
    type WritePlan = String;
    /// What is read before the string.
    type ReadPlan = String;

    fn new(_: Side, _: &Settings) -> Result<Self> {
        Ok(Self)
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let schema = schema.ok_or_else(|| Error::data("a toy needs a schema"))?;
        let imports =
            (schema.parameters()).map(|(name, subject)| Import::new(name, subject, &text_of(name)));
        Ok(Derived::new(text_of(schema.name().unwrap_or_default()))
            .with_record_name(schema.name().map(str::to_owned))
            .with_imports(imports.collect()))
    }

    fn parse(&self, schema: &Resolved) -> Result<String> {
        let name = schema.schema.text.split('"').nth(3).unwrap();
        let dependencies = schema.dependencies.iter().map(|it| format!("+{}", it.name));
        Ok(name.to_owned() + &dependencies.collect::<String>())
    }

    fn record_name(&self, schema: &String, _: &[usize]) -> Option<String> {
        Some(schema.clone())
    }

    fn write_plan(&self, _: Option<&Schema>, target: Target<'_, String>) -> Result<String> {
        Ok(match target {
            Target::Derived(_) => String::new(),
            Target::Registered { schema, strict } => format!("under {schema}, strict {strict}: "),
            Target::Written { schema, .. } => format!("as written in {schema}: "),
        })
    }

    fn message_indexes(&self, _: &String) -> Vec<usize> {
        vec![1, 64]
    }

    fn read_plan(&self, reading: Reading<'_, String>) -> Result<String> {
        let tell = |Versioned { schema, version }| format!("{schema} {version:?}");
        let reader = reading
            .reader
            .map(|reader| format!(" into {}", tell(reader)));
        let (writer, indexes) = (tell(reading.writer), reading.message_indexes);
        Ok(format!(
            "{writer}{} {indexes:?}: ",
            reader.unwrap_or_default()
        ))
    }

    fn connect_schema(&self, _: &String) -> Option<Schema> {
        None
    }

    fn write(&self, plan: &String, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        out.extend(plan.bytes());
        let Value::String(text) = value else {
            return Err(Error::data("expected a string"));
        };
        out.extend(text.bytes());
        Ok(())
    }

    fn read(&self, plan: &String, body: &[u8]) -> Result<Data> {
        let text = str::from_utf8(body).map_err(|_| Error::data("expected UTF-8"))?;
        Ok(Data::schemaless(format!("{plan}{text}")))
    }
}
