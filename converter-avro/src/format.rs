//! Avro's part of a registry converter.

use converter_core::borrowed::{Arena, BorrowedData, BorrowedValue, Tree};
use converter_core::{Data, Result, Schema, Setting, Settings, Side, Value};
use converter_registry::format::{Derived, Reading, SchemaFormat, Target};
use converter_registry::{Dependency, Resolved, SchemaType};

use crate::codec::AvroDecoder;
use crate::encode::{Fit, WritePlan};
use crate::mapping::{from_connect, vendor};
use crate::schema::{AvroSchema, Shape, TypeNames};
use crate::settings::{Options, SETTINGS};

#[derive(Debug)]
pub(crate) struct Avro {
    options: Options,
}

impl SchemaFormat for Avro {
    const SCHEMA_TYPE: SchemaType = SchemaType::Avro;
    const BORROWS: bool = true;
    const SETTINGS: &'static [Setting] = SETTINGS;

    type Parsed = AvroSchema;
    type WritePlan = WritePlan;
    type ReadPlan = AvroDecoder;

    fn new(_: Side, settings: &Settings) -> Result<Self> {
        Ok(Self {
            options: Options::new(settings),
        })
    }

    fn for_vendor(mut self, vendor: converter_registry::Vendor) -> Self {
        self.options.vendor = Some(vendor);
        self
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let required = vendor::required_top(schema, &self.options)?;
        let mut avro = from_connect(required.as_ref().or(schema), &self.options)?;
        vendor::to_own_names(&mut avro, &self.options)?;
        let record_name = self.record_name(&avro, &[]);
        Ok(Derived::new(avro.to_string()).with_record_name(record_name))
    }

    fn parse(&self, schema: &Resolved) -> Result<AvroSchema> {
        let references = schema
            .dependencies
            .iter()
            .map(|dependency| dependency.text.as_str());
        let limits = &self.options.limits;
        let mut avro = AvroSchema::parse_with_references(&schema.schema.text, references, limits)?;
        vendor::from_own_names(&mut avro, &self.options);
        // Java checks the names of a registry's schemas, though not those of a file's.
        if self.options.has_javas_schemas() {
            avro.check_names()
                .map_err(|error| error.context("the Avro schema is invalid"))?;
        }
        Ok(avro)
    }

    fn record_name(&self, schema: &AvroSchema, _: &[usize]) -> Option<String> {
        let is_record = matches!(schema.top().shape, Shape::Record(..));
        schema
            .top()
            .name()
            .filter(|_| is_record)
            .map(|name| name.full().to_owned())
    }

    fn referred_to<'a>(&self, text: &str, imports: &'a [Dependency]) -> Vec<&'a Dependency> {
        let names = |text: &str| TypeNames::of(text, &self.options.limits);
        let own = names(text);
        let is_needed = |import: &&Dependency| own.needs(&names(&import.text));
        imports.iter().filter(is_needed).collect()
    }

    fn write_plan(
        &self,
        schema: Option<&Schema>,
        target: Target<'_, AvroSchema>,
    ) -> Result<WritePlan> {
        let required = vendor::required_top(schema, &self.options)?;
        let schema = required.as_ref().or(schema);
        // Under a registered schema, the data's own Avro schema plays the writer's part in
        // Avro's schema resolution.
        let own = from_connect(schema, &self.options)?;
        let (target, fit) = match target {
            Target::Derived(_) => (&own, Fit::Whole),
            Target::Registered {
                schema,
                strict: true,
            } => (schema, Fit::Whole),
            Target::Registered {
                schema,
                strict: false,
            }
            | Target::Written { schema, .. } => (schema, Fit::EachValue),
        };
        WritePlan::compile(schema, &own, target, fit, &self.options)
    }

    fn read_plan(
        &self,
        Reading { writer, reader, .. }: Reading<'_, AvroSchema>,
    ) -> Result<AvroDecoder> {
        // As in Java, the Connect schema is made of the reader's schema, with the writer's
        // version.
        let reader = reader.map_or(writer.schema, |reader| reader.schema);
        AvroDecoder::compile(writer.schema, reader, writer.version, &self.options)
    }

    fn connect_schema(&self, plan: &AvroDecoder) -> Option<Schema> {
        plan.schema().cloned()
    }

    #[inline]
    fn write(&self, plan: &WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        plan.write_body(value, out)
    }

    #[inline]
    fn read(&self, plan: &AvroDecoder, body: &[u8]) -> Result<Data> {
        plan.decode_body(Tree, body)
    }

    #[inline]
    fn write_borrowed(
        &self,
        plan: &WritePlan,
        value: &BorrowedValue<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        plan.write_body(value, out)
    }

    #[inline]
    fn read_borrowed<'a>(
        &self,
        plan: &AvroDecoder,
        body: &'a [u8],
        arena: &'a Arena,
    ) -> Result<BorrowedData<'a>> {
        plan.decode_body(arena, body)
    }
}
