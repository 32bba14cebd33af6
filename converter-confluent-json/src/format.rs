//! JSON Schema's part of a registry converter.

use converter_core::internal::json::Json;
use converter_core::{Data, Error, Result, Schema, Setting, Settings, Side, Value};
use converter_registry::internal::{Derived, Format, Reading, Target};
use converter_registry::{Resolved, SchemaType};

use crate::decode::{self, ReadPlan};
use crate::encode::WritePlan;
use crate::mapping::from_connect;
use crate::schema::{Document, check_accepts};
use crate::settings::{Options, SETTINGS};

#[derive(Debug)]
pub(crate) struct JsonSchema {
    options: Options,
}

impl JsonSchema {
    fn derived_json(&self, schema: Option<&Schema>) -> Result<Json> {
        let schema = schema.ok_or_else(|| {
            Error::data("data without a schema has no JSON Schema to register or check").with_help(
                "give the data a schema, or write it under a registered one with \
                 `auto.register.schemas=false`, `use.latest.version=true` and \
                 `latest.compatibility.strict=false`",
            )
        })?;
        from_connect(schema, &self.options)
    }
}

impl Format for JsonSchema {
    const SCHEMA_TYPE: SchemaType = SchemaType::Json;
    const SETTINGS: &'static [Setting] = SETTINGS;

    type Parsed = Document;
    type WritePlan = WritePlan;
    type ReadPlan = ReadPlan;

    fn new(side: Side, settings: &Settings) -> Result<Self> {
        Options::new(side, settings).map(|options| Self { options })
    }

    #[inline]
    fn is_tombstone(&self, data: &Data) -> bool {
        data.is_null() && data.schema().is_none()
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let json = self.derived_json(schema)?;
        Ok(Derived { text: json.to_string(), record_name: title(&json), ..Derived::default() })
    }

    fn parse(&self, schema: &Resolved) -> Result<Document> {
        Document::parse(schema, self.options.limits())
    }

    fn record_name(&self, schema: &Document, _: &[usize]) -> Option<String> {
        title(schema.json())
    }

    fn write_plan(
        &self,
        schema: Option<&Schema>,
        target: Target<'_, Document>,
    ) -> Result<WritePlan> {
        let derived = || self.derived_json(schema).map(Document::of);
        let validated = self.options.validates;
        match target {
            Target::Derived(_) => {
                WritePlan::new(schema, validated.then(derived).transpose()?.as_ref(), &self.options)
            }
            Target::Registered { schema: registered, strict } => {
                if strict {
                    check_accepts(registered, &derived()?, self.options.limits())?;
                }
                WritePlan::new(schema, validated.then_some(registered), &self.options)
            }
        }
    }

    fn read_plan(&self, reading: Reading<'_, Document>) -> Result<ReadPlan> {
        let chosen = reading.reader.unwrap_or(reading.writer);
        ReadPlan::new(chosen.schema, chosen.version, &self.options)
    }

    fn connect_schema(&self, plan: &ReadPlan) -> Option<Schema> {
        plan.schema().cloned()
    }

    #[inline]
    fn write(&self, plan: &WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        plan.write(value, out)
    }

    #[inline]
    fn read(&self, plan: &ReadPlan, body: &[u8]) -> Result<Data> {
        plan.read(body)
    }

    #[inline]
    fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        decode::split(bytes)
    }
}

fn title(schema: &Json) -> Option<String> {
    schema.get("title")?.as_str().map(str::to_owned)
}
