//! Carrying a schema to another subject or registry as it is, and keeping the bodies.
//!
//! Under `keep.bodies` a reader gives each body as bytes, whose Connect schema holds the registered
//! one. A writer under the same setting registers that, and copies the bytes.

use converter_core::{
    Data, Error, Limits, Loss, Params, Result, Schema, SchemaBuilder, Setting, Settings, Side,
    Support, Value,
};
use serde::{Deserialize, Serialize};

use super::settings::{self, KEEP_BODIES};
use super::subject::Subject;
use super::{Body, Derived, Import, Reader, RegistryConverter, SchemaFormat, Writer};
use crate::model::json::SchemaJson;
use crate::model::resolve::fetch_references;
use crate::model::schema::split_context;
use crate::{Registered, SchemaText};

/// The name of a kept body's Connect schema, and of its one parameter.
const BODY: &str = "kconv.registry.Body";

/// A registered schema with all that it refers to, apart from its registry.
#[derive(Deserialize, Serialize)]
pub(super) struct Carried {
    schema: SchemaJson,
    /// Each comes after those that it refers to.
    imports: Vec<CarriedImport>,
    record_name: Option<String>,
    message_indexes: Vec<usize>,
}

#[derive(Deserialize, Serialize)]
struct CarriedImport {
    name: String,
    subject: String,
    schema: SchemaJson,
}

/// Whether a converter's settings let it keep bodies: it has `keep.bodies`, and nothing chooses or
/// shapes its schemas.
///
/// `table` has all the converter's settings, and `params` have no prefix.
pub fn can_keep_bodies(table: &[Setting], params: &Params) -> bool {
    let Ok(given) = Settings::read_among_others(params, table) else {
        return false;
    };
    let shared = settings::table(&[]);
    let mut of_format = table
        .iter()
        .filter(|it| it.support() != Support::Ignored && !shared.contains(it));
    table.contains(&KEEP_BODIES)
        && (given.boolean(&KEEP_BODIES) || !given.is_set(&KEEP_BODIES))
        && !given.allowed_loss().contains(Loss::SCHEMA)
        && !settings::changes_schema(&given)
        && !of_format.any(|setting| settings::is_changed(&given, setting))
}

/// The format that checks kept bodies. It refuses only those that are broken, and not those that
/// Connect data would hold in part, since the data is not used.
pub(super) fn checker<F: SchemaFormat>(side: Side, settings: &Settings) -> Result<F> {
    let harmless = Loss::UNDECLARED | Loss::PRECISION | Loss::RANGE | Loss::GUESS;
    let params = (settings.params().clone()).with(Loss::SETTING.name(), harmless.to_string());
    let table = [F::SETTINGS, Limits::SETTINGS, &[Loss::SETTING]].concat();
    F::new(side, &Settings::read_among_others(&params, &table)?)
}

impl Carried {
    /// The schema that a kept body's Connect schema stands for. Any other gives `None`.
    fn of(schema: &Schema) -> Option<Result<Self>> {
        let json = schema
            .parameter(BODY)
            .filter(|_| schema.name() == Some(BODY))?;
        Some(serde_json::from_str(json).map_err(|error| Error::data(error.to_string())))
    }

    fn to_connect(&self) -> Result<Schema> {
        let json = serde_json::to_string(self).map_err(|error| Error::data(error.to_string()))?;
        let schema = SchemaBuilder::bytes().name(BODY).parameter(BODY, json);
        schema.build()
    }

    pub(super) fn into_derived(self) -> Result<Derived> {
        let import = |it: CarriedImport| {
            let schema = it.schema.into_registered()?.schema;
            let mut import = Import::new(&it.name, &it.subject, &schema.text);
            import.verbatim = Some(schema);
            Ok(import)
        };
        let imports = self.imports.into_iter().map(import).collect::<Result<_>>();
        Ok(Derived::verbatim(self.schema.into_registered()?.schema)
            .with_record_name(self.record_name)
            .with_imports(imports?))
    }
}

impl<F: SchemaFormat> RegistryConverter<F> {
    /// Fetches all that is needed to register a schema elsewhere.
    pub(super) async fn carried(&self, registered: &Registered) -> Result<Carried> {
        let (context, _) = split_context(registered.subject.as_deref().unwrap_or_default());
        let portable = |schema: &SchemaText| {
            let mut schema = schema.clone();
            // An answer by version may lack the format, and a reference has its holder's.
            schema.schema_type = registered.schema.schema_type;
            // This is its version in the subject that it leaves, which the next would refuse.
            schema.contract.remove_property(super::VERSION_PROPERTY);
            SchemaJson::of(&schema)
        };
        let referred = fetch_references(&self.registry, registered, &self.limits).await?;
        let imports = referred.into_iter().map(|(reference, schema)| {
            // What lies in the schema's own context follows it into the target's.
            let subject = reference.subject.strip_prefix(context);
            CarriedImport {
                subject: subject.unwrap_or(&reference.subject).to_owned(),
                name: reference.name,
                schema: portable(&schema),
            }
        });
        Ok(Carried {
            schema: portable(&registered.schema),
            imports: imports.collect(),
            record_name: None,
            message_indexes: Vec::new(),
        })
    }

    /// The Connect schema of the bodies that are kept.
    pub(super) async fn body_schema(
        &self,
        registered: &Registered,
        record_name: Option<String>,
        message_indexes: &[usize],
    ) -> Result<Schema> {
        let carried = Carried {
            record_name,
            message_indexes: message_indexes.to_vec(),
            ..self.carried(registered).await?
        };
        carried.to_connect()
    }

    /// Reads a body, or under `keep.bodies` checks it and gives its bytes.
    pub(super) fn read_or_keep(&self, reader: &Reader<F::ReadPlan>, body: &[u8]) -> Result<Data> {
        let Some((checker, schema)) = self.checker.as_ref().zip(reader.kept.as_ref()) else {
            return self.format.read(&reader.plan, body);
        };
        checker.read(&reader.plan, body)?;
        let schema = schema.get();
        Ok(Data::from_parts(Some(schema), body.into()))
    }

    /// The schema that came with kept bodies, if these are such and this converter takes them.
    pub(super) fn carried_by(&self, schema: Option<&Schema>) -> Option<Result<Carried>> {
        // Any message with an envelope could claim this name, so the setting must be on.
        Carried::of(schema.filter(|_| self.settings.boolean(&KEEP_BODIES))?)
    }

    pub(super) async fn carried_for_topic(
        &self,
        carried: Carried,
        topic: &str,
    ) -> Result<(Subject, Derived)> {
        self.check_format(carried.schema.schema_type()?)?;
        let derived = carried.into_derived();
        Ok((self.subject_for(topic, &derived).await?, derived?))
    }

    pub(super) async fn carried_writer(
        &self,
        mut carried: Carried,
        topic: &str,
    ) -> Result<Writer<Body<F::WritePlan>>> {
        let indexes = std::mem::take(&mut carried.message_indexes);
        let (subject, derived) = self.carried_for_topic(carried, topic).await?;
        let registered = self.find_or_register(&subject, None, &derived).await?;
        Ok(Writer {
            frame: self.frame_of(&registered, &subject, indexes).await?,
            plan: Body::Kept,
            size: 0,
        })
    }
}

#[inline(never)]
pub(super) fn write_kept(body: &Value, out: &mut Vec<u8>) -> Result<()> {
    let Value::Bytes(body) = body else {
        return Err(Error::mismatch(converter_core::Kind::Bytes, body));
    };
    out.extend_from_slice(body);
    Ok(())
}
