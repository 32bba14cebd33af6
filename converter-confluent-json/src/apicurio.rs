//! Apicurio's `ExtJsonConverter`: the JSON of `JsonConverter`, with the Connect schema in the
//! registry and its id in each message.

use converter_core::text::utf8;
use converter_core::{Data, Error, Params, Plugin, Result, Schema, Setting, Settings, Side, Value};
use converter_json::internal::{
    DECIMAL_FORMAT, JsonPlan, REPLACE_NULL, Rules, append_schema, nulls_of, parse_schema,
};
use converter_registry::format::{
    Derived, Reading, RegistryConverter, SchemaFormat, SchemaTool, Target,
};
use converter_registry::{Resolved, SchemaType, Vendor};

/// The Java class name.
pub const CLASS: &str = "io.apicurio.registry.utils.converter.ExtJsonConverter";

/// The converter, with Apicurio's `apicurio.*` settings. It writes `{"schemaId":7,"payload":…}`.
///
/// ```
/// use converter_confluent_json::apicurio::ext_json_converter;
/// use converter_core::{Params, Side};
///
/// let params = Params::new().with("apicurio.registry.url", "http://127.0.0.1:8080/apis/registry/v2");
/// let converter = ext_json_converter(Side::Value, &params)?;
/// # Ok::<(), converter_core::Error>(())
/// ```
///
/// # Errors
///
/// A configuration error for bad settings. Nothing is sent before the first record.
pub fn ext_json_converter(side: Side, params: &Params) -> Result<impl SchemaTool + use<>> {
    RegistryConverter::<ExtJson>::for_vendor(Vendor::Apicurio, side, params)
}

pub(crate) fn plugin() -> Plugin {
    let settings = RegistryConverter::<ExtJson>::vendor_settings(Vendor::Apicurio);
    Plugin::converter(CLASS, &settings, ext_json_converter)
}

struct ExtJson(Rules);

impl SchemaFormat for ExtJson {
    const SCHEMA_TYPE: SchemaType = SchemaType::Other("KCONNECT");
    const SETTINGS: &'static [Setting] = &[DECIMAL_FORMAT, REPLACE_NULL];

    type Parsed = Schema;
    type WritePlan = JsonPlan;
    type ReadPlan = JsonPlan;

    fn new(_: Side, settings: &Settings) -> Result<Self> {
        let mut rules = Rules::from_settings(settings);
        rules.nulls = nulls_of(settings);
        Ok(Self(rules))
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let mut text = Vec::new();
        append_schema(&mut text, required(schema)?, &self.0)?;
        Ok(Derived::new(utf8(&text)?))
    }

    fn parse(&self, schema: &Resolved) -> Result<Schema> {
        parse_schema(&schema.schema.text, &self.0)
    }

    fn write_plan(&self, schema: Option<&Schema>, target: Target<'_, Schema>) -> Result<JsonPlan> {
        let registered = match target {
            Target::Derived(_) => schema,
            Target::Registered { schema, .. } | Target::Written { schema, .. } => Some(schema),
        };
        // Java writes the data as it is, and a reader would then drop or misread what differs.
        if self.derive(schema)?.text != self.derive(registered)?.text {
            return Err(Error::data("the data has another schema")
                .with_help("set `apicurio.registry.auto-register=true`"));
        }
        Ok(JsonPlan::new(required(schema)?, &self.0))
    }

    fn read_plan(&self, reading: Reading<'_, Schema>) -> Result<JsonPlan> {
        Ok(JsonPlan::new(reading.writer.schema, &self.0))
    }

    fn connect_schema(&self, plan: &JsonPlan) -> Option<Schema> {
        plan.schema().cloned()
    }

    #[inline]
    fn write(&self, plan: &JsonPlan, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        plan.encode(value, out)
    }

    #[inline]
    fn read(&self, plan: &JsonPlan, body: &[u8]) -> Result<Data> {
        plan.decode(body)
    }
}

fn required(schema: Option<&Schema>) -> Result<&Schema> {
    schema.ok_or_else(|| Error::data("the data has no schema, so there is none to register"))
}
