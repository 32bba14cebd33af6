//! The converter itself.

use converter_core::borrowed::{AnyValue, Arena, BorrowedData, Store, Tree};
use converter_core::buffer::append_or_undo;
use converter_core::cache::SchemaCache;
use converter_core::{
    BorrowingConverter, Data, DecodeContext, EncodeContext, Encoded, Params, Result, Schema,
    Settings, SyncConverter,
};

use crate::envelope::{BEFORE_PAYLOAD, BEFORE_SCHEMA, EnvelopeReader};
use crate::plain_union::PlainUnions;
use crate::plan::JsonPlan;
use crate::reader::Reader;
use crate::rules::{Nulls, Rules};
use crate::schema;
use crate::settings::{self, CACHE_SIZE, ENVELOPE, REPLACE_NULL, SCHEMA_CONTENT};
use crate::shared_text::{SharedText, TextPool};

/// Kafka Connect's `JsonConverter`, for keys, values and headers.
///
/// A message is `{"schema":…,"payload":…}`, or with `schemas.enable=false` the payload alone,
/// which reads as data without a schema.
///
/// ```
/// use converter_core::{Data, Params, SchemaBuilder, SyncConverter};
/// use converter_json::JsonConverter;
///
/// let converter = JsonConverter::new(&Params::new())?;
/// let data = Data::new(&SchemaBuilder::int32().build()?, 7)?;
///
/// let mut bytes = Vec::new();
/// let _ = converter.encode_sync(&data, &mut bytes)?;
/// assert_eq!(bytes, br#"{"schema":{"type":"int32","optional":false},"payload":7}"#);
/// assert_eq!(converter.decode_sync(Some(&bytes))?, data);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct JsonConverter {
    rules: Rules,
    input: Input,
    /// `None` if no envelope is written.
    openings: Option<TextPool>,
    outputs: SchemaCache<Output>,
    schemaless: Output,
}

/// What the messages that are read consist of.
#[derive(Debug)]
enum Input {
    Envelope(Box<EnvelopeReader>),
    Payload(Box<JsonPlan>),
    Schemaless,
}

/// How the values of one schema are written.
#[derive(Debug)]
struct Output {
    /// An envelope up to its payload.
    opening: Option<SharedText>,
    plan: JsonPlan,
}

impl JsonConverter {
    /// The Java class name that selects this converter in settings.
    pub const CLASS: &str = "org.apache.kafka.connect.json.JsonConverter";

    /// A converter with these settings, which have no prefix such as `value.converter.`.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every bad setting.
    pub fn new(params: &Params) -> Result<Self> {
        let settings = Settings::read(params, &settings::table())?;
        let rules = rules_of(&settings);
        let input = match (settings.boolean(&ENVELOPE), settings.get(&SCHEMA_CONTENT)) {
            (false, _) => Input::Schemaless,
            (true, None) => {
                let (capacity, setting) =
                    (settings.size(&CACHE_SIZE), settings.full_name(&ENVELOPE));
                Input::Envelope(Box::new(EnvelopeReader::new(&rules, capacity, setting)))
            }
            (true, Some(text)) => {
                let schema = schema::parse(text, &rules).map_err(|error| {
                    let place = error.path().map(|path| format!("field `{path}`: "));
                    let problem = format!("{}{}", place.unwrap_or_default(), error.message());
                    settings.invalid(&SCHEMA_CONTENT, problem)
                })?;
                Input::Payload(Box::new(JsonPlan::new(&schema, &rules)))
            }
        };
        Self::reading(input, rules, &settings)
    }

    /// A converter that reads plain JSON, from any source, under `schema`. It writes as
    /// [`new`](Self::new) does.
    ///
    /// It reads differently from the setting `schema.content`. A Decimal is a number or a string of
    /// digits, and is padded to its scale; strings are base64 only if `decimal.format=BASE64` is
    /// set. Dates, times and timestamps may be ISO 8601 text, and Connect's Timestamp then needs an
    /// offset or `Z`. A member that the schema does not declare is an error, and so is an integer
    /// that a float field would round, whatever `allow.loss` says. A union's value may stand
    /// alone, as `ReadableConverter` prints it, or under its member's name.
    ///
    /// ```
    /// use converter_core::{Params, SchemaBuilder, SyncConverter};
    /// use converter_json::JsonConverter;
    ///
    /// let schema = SchemaBuilder::structure()
    ///     .field("total", SchemaBuilder::decimal(2))
    ///     .field("day", SchemaBuilder::date())
    ///     .build()?;
    /// let converter = JsonConverter::with_schema(&schema, &Params::new())?;
    ///
    /// let order = converter.decode_sync(Some(br#"{"total":1.5,"day":"2022-01-08"}"#))?;
    /// assert_eq!(order.field("total")?.as_decimal()?.to_string(), "1.50");
    /// assert_eq!(order.field("day")?.as_epoch_days()?, 19_000);
    /// assert!(converter.decode_sync(Some(br#"{"total":1,"day":0,"tip":2}"#)).is_err());
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A configuration error that holds every bad setting.
    pub fn with_schema(schema: &Schema, params: &Params) -> Result<Self> {
        let settings = Settings::read(params, &settings::table())?;
        let rules = rules_of(&settings);
        let plan = JsonPlan::extended(schema, &rules.reading_plain(), &PlainUnions);
        Self::reading(Input::Payload(Box::new(plan)), rules, &settings)
    }

    /// Writes Protobuf's values whole in an envelope, though they do not fit their Connect types: a
    /// `uint64` from 2<sup>63</sup>, and a time that is finer than milliseconds, in ISO 8601. Every
    /// converter of this crate reads them back, but Java's would change or refuse them.
    #[must_use]
    #[doc(hidden)]
    pub fn with_wide_values(mut self) -> Self {
        self.rules.has_wide_values = true;
        self
    }

    fn reading(input: Input, rules: Rules, settings: &Settings) -> Result<Self> {
        let capacity = settings.size(&CACHE_SIZE);
        let openings = settings.boolean(&ENVELOPE).then(|| TextPool::new(capacity));
        Ok(Self {
            input,
            outputs: SchemaCache::new(capacity),
            schemaless: Output::new(None, &rules, openings.as_ref())?,
            openings,
            rules,
        })
    }

    #[inline]
    fn write(
        &self,
        schema: Option<&Schema>,
        value: &impl AnyValue,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        match schema {
            // As in Java, only a null without a schema is a tombstone. One with a schema is JSON.
            None if value.is_null() => Ok(Encoded::Null),
            None => self.schemaless.write(value, out),
            Some(schema) => {
                let compile = || Output::new(Some(schema), &self.rules, self.openings.as_ref());
                self.outputs
                    .get_or_make(schema, "", compile)?
                    .write(value, out)
            }
        }
    }

    #[inline]
    fn read<'a, S: Store<'a>>(&self, store: S, bytes: &'a [u8]) -> Result<S::Data> {
        self.rules.limits.check_message_bytes(bytes.len())?;
        match &self.input {
            Input::Envelope(reader) => reader.decode(store, bytes),
            Input::Payload(plan) => plan.decode_in(store, bytes),
            Input::Schemaless => {
                let mut reader = Reader::new(bytes, self.rules.dialect)?;
                // Java reads empty bytes and bare whitespace as a tombstone.
                if reader.is_at_end() {
                    return Ok(store.keep(Data::NULL));
                }
                let data = self.schemaless.plan.read(store, &mut reader)?;
                reader.finish().map(|()| data)
            }
        }
    }
}

impl SyncConverter for JsonConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        self.write(data.schema(), data.value(), out)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        bytes.map_or(Ok(Data::NULL), |bytes| self.read(Tree, bytes))
    }

    fn as_borrowing_sync(&self) -> Option<&dyn BorrowingConverter> {
        Some(self)
    }
}

impl BorrowingConverter for JsonConverter {
    fn decode_borrowed<'a>(
        &self,
        _: &mut DecodeContext<'_>,
        bytes: &'a [u8],
        arena: &'a Arena,
    ) -> Option<BorrowedData<'a>> {
        self.read(arena, bytes).ok()
    }

    fn encode_borrowed(
        &self,
        _: &mut EncodeContext<'_>,
        data: &BorrowedData<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        self.write(data.schema(), data.value(), out).ok()
    }
}

impl Output {
    fn new(schema: Option<&Schema>, rules: &Rules, openings: Option<&TextPool>) -> Result<Self> {
        let opening = openings.map(|pool| {
            let mut opening = BEFORE_SCHEMA.to_vec();
            match schema {
                Some(schema) => schema::append(&mut opening, schema, rules)?,
                None => opening.extend_from_slice(b"null"),
            }
            opening.extend_from_slice(BEFORE_PAYLOAD);
            pool.share(&opening)
        });
        let opening = opening.transpose()?;
        let plan = schema.map_or_else(
            || JsonPlan::schemaless(rules),
            |schema| JsonPlan::new(schema, rules),
        );
        Ok(Self { opening, plan })
    }

    #[inline]
    fn write(&self, value: &impl AnyValue, out: &mut Vec<u8>) -> Result<Encoded> {
        append_or_undo(out, |out| {
            let start = out.len();
            if let Some(opening) = &self.opening {
                opening.append(out);
            }
            self.plan.encode(value, out)?;
            // The plan has checked the size of the payload alone.
            if self.opening.is_some() {
                out.push(b'}');
                self.plan
                    .rules
                    .limits
                    .check_message_bytes(out.len() - start)?;
            }
            Ok(Encoded::Bytes)
        })
    }
}

/// Where a default stands in, under `replace.null.with.default`.
pub fn nulls_of(settings: &Settings) -> Nulls {
    match (
        settings.boolean(&REPLACE_NULL),
        settings.is_set(&REPLACE_NULL),
    ) {
        (true, _) => Nulls::Replaced,
        // Left unset, the setting still lets a default fill what is missing. A written `false`
        // means what it means in Java, where no default is used at all.
        (false, false) => Nulls::KeptIfOptional,
        (false, true) => Nulls::Kept,
    }
}

fn rules_of(settings: &Settings) -> Rules {
    Rules {
        nulls: nulls_of(settings),
        is_bare: !settings.boolean(&ENVELOPE),
        ..Rules::from_settings(settings)
    }
}
