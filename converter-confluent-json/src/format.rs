//! JSON Schema's part of a registry converter.

use std::sync::Arc;

use converter_core::borrowed::{Arena, BorrowedData, BorrowedValue, Tree};
use converter_core::json_text::Json;
use converter_core::{Data, Error, Loss, Result, Schema, Setting, Settings, Side, Value};
use converter_registry::format::{Derived, Reading, SchemaFormat, Target};
use converter_registry::{Dependency, Resolved, SchemaType};

use crate::decode::{self, ReadPlan};
use crate::encode::WritePlan;
use crate::mapping::{OmitNulls, as_registered, from_connect};
use crate::schema::{Document, Strictness, check_accepts, referred_to};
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

    /// Whether some value of `schema` may break `registered`, so that each must be validated.
    fn needs_validation(&self, schema: Option<&Schema>, registered: &Document) -> Result<bool> {
        let derived = self.derived_json(schema).map(Document::of);
        let check = |strictness| {
            let derived = derived.as_ref().map_err(Error::clone)?;
            check_accepts(registered, derived, strictness, self.options.limits())
        };
        if !cfg!(feature = "validation") {
            let help = "to refuse only the values that break it, turn on the feature \
                        `json-schema-validation` of `kconv`, or `validation` of \
                        `converter-confluent-json`";
            return check(Strictness::Java)
                .map(|()| false)
                .map_err(|error| error.with_help(help));
        }
        // Java refuses all data if some might break the schema.
        if self.options.rules.allows(Loss::ALL) {
            return check(Strictness::JavaIfPresent).map(|()| check(Strictness::Java).is_err());
        }
        // Validating is slow, so it is skipped if no value of the schema can fail.
        Ok(check(Strictness::Validation).is_err())
    }

    fn plan_under(
        &self,
        schema: Option<&Schema>,
        registered: &Document,
        omit: OmitNulls,
        validated_by: Option<&Document>,
    ) -> Result<WritePlan> {
        let fit = |omit| {
            let fit = |it| as_registered(it, registered, omit, &self.options);
            schema.map(fit).transpose()
        };
        let mut plan = WritePlan::new(fit(omit)?.as_ref(), validated_by, &self.options)?;
        if validated_by.is_some()
            && omit != OmitNulls::Never
            && let (Some(lossless), Some(lossy)) =
                (fit(OmitNulls::UnlessDefaulted)?, fit(OmitNulls::Always)?)
        {
            plan.retry_without_nulls(&lossless, &lossy, &self.options);
        }
        Ok(plan)
    }
}

impl SchemaFormat for JsonSchema {
    const SCHEMA_TYPE: SchemaType = SchemaType::Json;
    const BORROWS: bool = true;
    const SETTINGS: &'static [Setting] = SETTINGS;

    type Parsed = Arc<Document>;
    type WritePlan = WritePlan;
    type ReadPlan = ReadPlan;

    fn new(side: Side, settings: &Settings) -> Result<Self> {
        Options::new(side, settings).map(|options| Self { options })
    }

    #[inline]
    fn is_tombstone(&self, data: &Data) -> bool {
        // As in Java, a null that has a schema is written as JSON, and is no tombstone.
        data.is_null() && data.schema().is_none()
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let json = self.derived_json(schema)?;
        Ok(Derived::new(json.to_string()).with_record_name(title(&json)))
    }

    fn parse(&self, schema: &Resolved) -> Result<Arc<Document>> {
        Document::parse(schema, self.options.limits()).map(Arc::new)
    }

    #[cfg(feature = "validation")]
    fn check_written(&self, schema: &Arc<Document>) -> Result<()> {
        // Compiling a validator follows each reference, and checks the keywords against the draft.
        let validator = crate::validation::Validator::new(schema, self.options.limits());
        (validator.map(drop)).map_err(|error| error.context("the JSON Schema is invalid"))
    }

    fn record_name(&self, schema: &Arc<Document>, _: &[usize]) -> Option<String> {
        title(schema.json())
    }

    fn referred_to<'a>(&self, text: &str, imports: &'a [Dependency]) -> Vec<&'a Dependency> {
        referred_to(text, imports, self.options.limits())
    }

    fn write_plan(
        &self,
        schema: Option<&Schema>,
        target: Target<'_, Arc<Document>>,
    ) -> Result<WritePlan> {
        let validates = self.options.validates;
        match target {
            Target::Derived(_) => {
                let derived = || self.derived_json(schema).map(Document::of);
                let document = validates.then(derived).transpose()?;
                WritePlan::new(schema, document.as_ref(), &self.options)
            }
            Target::Registered {
                schema: registered,
                strict,
            } => {
                let validated = strict && self.needs_validation(schema, registered)? || validates;
                // Without the strict check, Java writes every null.
                let omit = match strict || !self.options.rules.allows(Loss::NULL) {
                    true => OmitNulls::IfRefused,
                    false => OmitNulls::Never,
                };
                self.plan_under(schema, registered, omit, validated.then_some(registered))
            }
            Target::Written {
                schema: written, ..
            } => {
                // What is refused as a whole can still be checked value by value.
                let validated = match self.needs_validation(schema, written) {
                    Err(_) if cfg!(feature = "validation") => true,
                    needs_it => needs_it? || validates,
                };
                let validator = validated.then_some(&**written);
                self.plan_under(schema, written, OmitNulls::IfRefused, validator)
            }
        }
    }

    fn read_plan(&self, reading: Reading<'_, Arc<Document>>) -> Result<ReadPlan> {
        ReadPlan::new(&reading.writer, reading.reader.as_ref(), &self.options)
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
        plan.read(Tree, body, &self.options)
    }

    #[inline]
    fn write_borrowed(
        &self,
        plan: &WritePlan,
        value: &BorrowedValue<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        plan.write(value, out)
    }

    #[inline]
    fn read_borrowed<'a>(
        &self,
        plan: &ReadPlan,
        body: &'a [u8],
        arena: &'a Arena,
    ) -> Result<BorrowedData<'a>> {
        plan.read(arena, body, &self.options)
    }

    #[inline]
    fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        decode::split(bytes)
    }
}

fn title(schema: &Json) -> Option<String> {
    schema.get("title")?.as_str().map(str::to_owned)
}
