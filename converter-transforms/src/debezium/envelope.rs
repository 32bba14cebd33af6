//! Telling change events from other records, and finding their parts.

use std::sync::Once;

use converter_core::cache::{Cached, SchemaCache};
use converter_core::text::Quoted;
use converter_core::{Error, Kind, Record, Result, Schema, SchemaRef, Value};

use crate::CACHE_CAPACITY;
use crate::operand::{field_of, read_values, require_struct, values_of};

/// A transform's plans for the envelopes that it has met.
#[derive(Debug)]
pub(super) struct Envelopes<P: Send + Sync> {
    class: &'static str,
    plans: SchemaCache<(usize, P)>,
    warning: Once,
}

/// A plan, with the number of the envelope's fields.
pub(super) type CachedPlan<P> = Cached<(usize, P)>;

impl<P: Send + Sync> Envelopes<P> {
    pub(super) fn new(class: &'static str) -> Self {
        Self {
            class,
            plans: SchemaCache::new(CACHE_CAPACITY),
            warning: Once::new(),
        }
    }

    /// The plan for the record's value, if that is an envelope and not null.
    #[inline]
    pub(super) fn plan(
        &self,
        record: &Record,
        make: impl FnOnce(SchemaRef<'_>) -> Result<P>,
    ) -> Result<Option<CachedPlan<P>>> {
        if record.value.is_null() {
            return Ok(None);
        }
        let Some(schema) = record.value.schema().filter(|schema| is_envelope(schema)) else {
            self.warn_of_other_record(record);
            return Ok(None);
        };
        // The number of fields is cached with the plan. Callers check each value against it once,
        // and can then index the value by the plan's positions.
        let make = || {
            require_struct(schema.as_ref())?;
            Ok((schema.fields().len(), make(schema.as_ref())?))
        };
        self.plans.get_or_make(schema, "", make).map(Some)
    }

    /// Heartbeats and their kin are expected among change events.
    fn warn_of_other_record(&self, record: &Record) {
        let name = record.value.schema().and_then(Schema::name);
        if name.is_some_and(|name| name.starts_with("io.debezium.")) {
            return;
        }
        // Java passes these in silence, which hides a converter that has dropped the schemas.
        self.warning.call_once(|| {
            tracing::warn!(
                "{} leaves a record of {} unchanged, and any like it: a change event has a schema \
                 whose name ends in `.Envelope`; is `schemas.enable` off?",
                self.class,
                Quoted(&record.topic)
            );
        });
    }
}

pub(super) fn is_envelope(schema: &Schema) -> bool {
    schema
        .name()
        .is_some_and(|name| name.ends_with(".Envelope"))
}

/// A struct in an envelope: `before`, `after`, `source` or `transaction`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub(super) position: usize,
    arity: usize,
}

impl Block {
    /// The block that an envelope must have, and its schema.
    pub(super) fn find<'a>(envelope: SchemaRef<'a>, name: &str) -> Result<(Self, SchemaRef<'a>)> {
        let field = field_of(envelope, name)?;
        require_struct(field.schema()).map_err(|error| error.in_field(name))?;
        Ok((
            Self {
                position: field.index(),
                arity: field.schema().fields().len(),
            },
            field.schema(),
        ))
    }

    /// Its values, unless it is null.
    #[inline]
    pub(super) fn read(self, envelope: &[Value]) -> Result<Option<&[Value]>> {
        // The caller has checked the envelope's length, so this index is in range.
        match &envelope[self.position] {
            Value::Null => Ok(None),
            block => read_values(block, self.arity).map(Some),
        }
    }

    /// The same, to be changed.
    #[inline]
    pub(super) fn values(self, envelope: &mut [Value]) -> Result<Option<&mut Vec<Value>>> {
        match &mut envelope[self.position] {
            Value::Null => Ok(None),
            block => values_of(block, self.arity).map(Some),
        }
    }
}

/// Where an envelope says what happened.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operation(Option<usize>);

impl Operation {
    pub(super) fn find(envelope: SchemaRef<'_>) -> Self {
        Self(envelope.field("op").map(|field| field.index()))
    }

    /// `c`, `r`, `u`, `d`, `t` or `m`; empty if there is none.
    #[inline]
    pub(super) fn of(self, envelope: &[Value]) -> &str {
        match self.0.map(|position| &envelope[position]) {
            Some(Value::String(code)) => code,
            _ => "",
        }
    }
}

/// A column's text, unless it is null.
#[inline]
pub(super) fn text_of<'a>(value: &'a Value, column: &str) -> Result<Option<&'a str>> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        other => Err(Error::mismatch(Kind::String, other).in_field(column)),
    }
}

/// Whether Java's `trim` leaves nothing.
pub(super) fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| byte <= b' ')
}
