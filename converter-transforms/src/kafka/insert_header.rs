//! Appends a constant header.

use converter_core::cache::SharedSchema;
use converter_core::java_text::{self, Notation};
use converter_core::{
    Data, Header, Loss, Params, Plugin, Record, Result, SchemaBuilder, Setting, Settings,
    SimpleHeaderConverter, SyncConverter, Text, Transform, Value,
};

use crate::plugin;
use crate::settings::given;

const CLASS: &str = "org.apache.kafka.connect.transforms.InsertHeader";

const HEADER: Setting = Setting::text("header", "The header's name.").required();
const LITERAL: Setting = Setting::text(
    "value.literal",
    "The header's value, whose type is guessed; it must be given, but may be empty.",
);

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::transform(CLASS, &[HEADER, LITERAL], InsertHeader::new)
}

struct InsertHeader {
    name: Text,
    schema: Option<SharedSchema>,
    value: Value,
}

impl InsertHeader {
    fn new(settings: &Settings) -> Result<Self> {
        let (schema, value) =
            guess(given(settings, &LITERAL)?, settings.allowed_loss())?.into_parts();
        Ok(Self {
            name: settings.text(&HEADER).into(),
            schema: schema.map(SharedSchema::new),
            value,
        })
    }
}

impl Transform for InsertHeader {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        let data = Data::from_parts(
            self.schema.as_ref().map(SharedSchema::get),
            self.value.clone(),
        );
        record.headers.push(Header::new(self.name.clone(), data));
        Ok(Some(record))
    }
}

/// The literal may be a token.
impl std::fmt::Debug for InsertHeader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("InsertHeader")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// A numeral that would be written in another spelling, as `007` or `1.10` would, stays a string
/// even where guesses are allowed.
fn guess(literal: &str, allowed: Loss) -> Result<Data> {
    let params = Params::from_iter([(Loss::SETTING.name(), allowed.to_string())]);
    let guessed = SimpleHeaderConverter::new(&params)?.decode_sync(Some(literal.as_bytes()))?;
    let is_numeral =
        literal.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first));
    if is_numeral && java_text::to_string(guessed.as_ref(), Notation::Header, allowed)? != literal {
        return Data::new(&SchemaBuilder::string().build()?, literal);
    }
    Ok(guessed)
}
