//! Reading bodies, and taking batches apart.

use std::sync::{Arc, OnceLock};

use converter_core::borrowed::Store;
use converter_core::{Data, Error, Loss, Result, Schema};
use converter_json::internal::{JsonPlan, Rules};
use converter_registry::format::Versioned;

use crate::extension;
use crate::mapping::{Width, to_connect};
use crate::schema::Document;
use crate::settings::Options;
use crate::validation::Validator;

/// The length of Confluent's prefix: the byte 0 and an id of four bytes.
const PREFIX_LENGTH: usize = 5;

pub(crate) struct ReadPlan {
    plan: JsonPlan,
    chosen: Source,
    /// The writer's schema, if the settings chose another to read by.
    writer: Option<Source>,
    /// The plan that skips the members that the chosen schema does not declare.
    selecting: OnceLock<Result<JsonPlan>>,
    validator: Option<Validator>,
}

/// A registered schema, and its plans of each width once a message has needed them.
struct Source {
    document: Arc<Document>,
    version: Option<i32>,
    plans: [OnceLock<Option<JsonPlan>>; 3],
}

impl ReadPlan {
    pub(crate) fn new(
        writer: &Versioned<'_, Arc<Document>>,
        reader: Option<&Versioned<'_, Arc<Document>>>,
        options: &Options,
    ) -> Result<Self> {
        let chosen = Source::new(reader.unwrap_or(writer));
        let is_another = reader.is_some() && *writer.schema != chosen.document;
        let validator = options
            .validates
            .then(|| Validator::new(&chosen.document, options.limits()));
        Ok(Self {
            plan: chosen.compile(Width::Java, options, &options.rules)?,
            writer: is_another.then(|| Source::new(writer)),
            selecting: OnceLock::new(),
            validator: validator.transpose()?,
            chosen,
        })
    }

    pub(crate) fn schema(&self) -> Option<&Schema> {
        self.plan.schema()
    }

    #[inline]
    pub(crate) fn read<'a, S: Store<'a>>(
        &self,
        store: S,
        body: &'a [u8],
        options: &Options,
    ) -> Result<S::Data> {
        // Java's schema comes first, so that a message that Java reads whole gets the same schema
        // here.
        let data = match self.plan.decode_in(store, body) {
            Ok(data) => data,
            Err(error) => store.keep(self.read_unusual(body, error, options)?),
        };
        if let Some(validator) = &self.validator {
            validator.check(body)?;
        }
        Ok(data)
    }

    /// Reads what Java's Connect schema cannot hold.
    #[cold]
    fn read_unusual(&self, body: &[u8], error: Error, options: &Options) -> Result<Data> {
        // The narrowest width that holds the message decides its Connect schema.
        let error = match self.chosen.read(body, Width::Members, options) {
            Some(Ok(data)) => return Ok(data),
            // The first error may be about a member that the wider plan has a place for.
            Some(Err(wider)) => wider,
            None => error,
        };
        if let Some(Ok(data)) = self.chosen.read(body, Width::Types, options) {
            return Ok(data);
        }
        // Whoever chose a schema to read by has asked for just the members that it declares.
        let is_sound = |writer: &Source| {
            let mut widths = [Width::Java, Width::Members, Width::Types].into_iter();
            widths.any(|width| matches!(writer.read(body, width, options), Some(Ok(_))))
        };
        // A member that the writer's own schema lacks stays an error.
        if !self.writer.as_ref().is_some_and(is_sound) {
            return Err(error);
        }
        let selecting = self.selecting.get_or_init(|| {
            let mut rules = options.rules.clone();
            rules.allowed = rules.allowed | Loss::UNDECLARED;
            self.chosen.compile(Width::Java, options, &rules)
        });
        selecting.as_ref().map_err(Error::clone)?.decode(body)
    }
}

impl Source {
    fn new(schema: &Versioned<'_, Arc<Document>>) -> Self {
        let document = Arc::clone(schema.schema);
        Self {
            document,
            version: schema.version,
            plans: Default::default(),
        }
    }

    fn compile(&self, width: Width, options: &Options, rules: &Rules) -> Result<JsonPlan> {
        let (schema, guards) = to_connect(&self.document, self.version, width, options)?;
        Ok(extension::plan(&schema, &guards, rules))
    }

    /// `None` if the schema has no Connect schema of that width within the limits.
    fn read(&self, body: &[u8], width: Width, options: &Options) -> Option<Result<Data>> {
        let compile = || self.compile(width, options, &options.rules).ok();
        Some(
            self.plans[width as usize]
                .get_or_init(compile)
                .as_ref()?
                .decode(body),
        )
    }
}

/// Splits the first value off a batch. JSON holds no zero byte, so after a value's prefix the next
/// zero starts another value.
#[inline]
pub(crate) fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    let body = bytes
        .get(PREFIX_LENGTH..)
        .filter(|_| bytes.starts_with(&[0]));
    let end = body.and_then(|body| memchr::memchr(0, body));
    bytes.split_at(end.map_or(bytes.len(), |end| PREFIX_LENGTH + end))
}
