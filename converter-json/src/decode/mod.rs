//! Reading values under a plan.

mod collection;
mod plain;
mod scalar;
mod schemaless;
mod structure;

use std::sync::atomic::Ordering;

use converter_core::internal::Kind;
use converter_core::internal::text::Quoted;
use converter_core::{Data, Error, Limits, Result, Value};
use foldhash::HashMap;

use crate::plan::{Container, Fallback, Plan, Slot};
use crate::reader::Reader;
use crate::rules::Reading;

/// The state of reading one message.
#[derive(Debug)]
pub struct Decoder<'p, 'a> {
    /// The text.
    pub reader: Reader<'a>,
    plan: &'p Plan,
    level: usize,
    /// How many of the levels are structs.
    open_structs: usize,
    /// How many values were made that the text does not spell.
    unspelled: usize,
    /// The first member that was dropped.
    undeclared: Option<String>,
    /// The outcomes of [`Decoder::first_fit`] that took more than one try, by position and slots.
    fits: Option<HashMap<(usize, usize), Result<usize>>>,
}

impl Plan {
    /// Reads a text that is one value.
    #[inline]
    pub fn decode(&self, bytes: &[u8]) -> Result<Data> {
        let mut reader = Reader::new(bytes, self.rules.dialect)?;
        let data = self.read(&mut reader)?;
        reader.finish().map(|()| data)
    }

    /// Reads the next value.
    #[inline]
    pub(crate) fn read(&self, reader: &mut Reader<'_>) -> Result<Data> {
        let mut decoder = Decoder {
            reader: reader.clone(),
            plan: self,
            level: 0,
            open_structs: 0,
            unspelled: 0,
            undeclared: None,
            fits: None,
        };
        let data = match &self.root {
            Some((schema, slot)) => Data::from_parts(Some(schema.get()), decoder.value(slot)?),
            None => Data::schemaless(decoder.schemaless()?),
        };
        if let Some(member) = &decoder.undeclared {
            self.warn_of(member);
        }
        *reader = decoder.reader;
        Ok(data)
    }

    #[cold]
    fn warn_of(&self, member: &str) {
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            let name = self.schema().and_then(|schema| schema.name());
            let name = name.map(|name| format!(" {}", Quoted(name))).unwrap_or_default();
            tracing::warn!(
                "members that the schema{name} does not declare are dropped; the first is {}",
                Quoted(member)
            );
        }
    }
}

impl<'p> Decoder<'p, '_> {
    /// The limits.
    pub fn limits(&self) -> &'p Limits {
        &self.plan.rules.limits
    }

    /// Reads the next value, which is not null, into the first of `slots` that can hold it.
    /// `order` says which to try. If none can, the error is the first one's.
    ///
    /// Retries inside retries would double the work at each level, so their outcome is kept.
    pub fn first_fit(
        &mut self,
        slots: &[Slot],
        order: impl Iterator<Item = usize>,
    ) -> Result<(usize, Value)> {
        let place = (self.reader.position(), slots.as_ptr().addr());
        if let Some(known) = self.fits.as_ref().and_then(|fits| fits.get(&place)).cloned() {
            return known.and_then(|index| Ok((index, self.present(&slots[index])?)));
        }
        let start = (self.reader.clone(), self.unspelled, self.undeclared.is_some());
        let mut first_error = None;
        for index in order {
            match self.present(&slots[index]) {
                Ok(value) => {
                    if first_error.is_some() {
                        self.fits.get_or_insert_default().insert(place, Ok(index));
                    }
                    return Ok((index, value));
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
            (self.reader, self.unspelled) = (start.0.clone(), start.1);
            self.undeclared.take_if(|_| !start.2);
        }
        let error = first_error.unwrap_or_else(|| self.reader.unexpected("a type of the union"));
        self.fits.get_or_insert_default().insert(place, Err(error.clone()));
        Err(error)
    }

    /// Accounts for values that the text does not spell. Each byte read so far pays for one.
    #[inline]
    pub fn count_unspelled(&mut self, values: usize) -> Result<()> {
        self.unspelled += values;
        self.limits().check_empty_values(self.unspelled.saturating_sub(self.reader.position()))
    }

    #[inline(always)]
    fn value(&mut self, slot: &Slot) -> Result<Value> {
        if self.reader.peek() == b'n' { self.null(slot) } else { self.present(slot) }
    }

    #[inline]
    fn null(&mut self, slot: &Slot) -> Result<Value> {
        match slot.default_for_null() {
            Some(default) if self.reader.null() => self.copy_of(default),
            None if slot.is_optional && self.reader.null() => Ok(Value::Null),
            _ => self.required_null(slot),
        }
    }

    /// Only a special struct can hold this; any other slot gives its usual error.
    #[cold]
    fn required_null(&mut self, slot: &Slot) -> Result<Value> {
        self.present(slot).map_err(|error| error.with_help("give it a value, or make it optional"))
    }

    fn copy_of(&mut self, default: &Fallback) -> Result<Value> {
        self.count_unspelled(default.weight)?;
        Ok(default.value.clone())
    }

    #[inline(always)]
    fn present(&mut self, slot: &Slot) -> Result<Value> {
        if !matches!(self.plan.rules.reading, Reading::Standard)
            && let Some(value) = self.in_another_form(slot)?
        {
            return Ok(value);
        }
        match slot.kind {
            Kind::String => Ok(Value::String(self.text()?)),
            Kind::Boolean => self.reader.boolean().map(Value::Boolean),
            Kind::Int8 => self.integer(slot.kind, |wide| wide as i8).map(Value::Int8),
            Kind::Int16 => self.integer(slot.kind, |wide| wide as i16).map(Value::Int16),
            Kind::Int32 => self.integer(slot.kind, |wide| wide as i32).map(Value::Int32),
            Kind::Int64 => self.integer(slot.kind, |wide| wide).map(Value::Int64),
            Kind::Date => self.integer(slot.kind, |wide| wide as i32).map(Value::Date),
            Kind::Time => self.time(),
            Kind::Timestamp => self.integer(slot.kind, |wide| wide).map(Value::Timestamp),
            Kind::Float32 => self.float(slot.kind).map(Value::Float32),
            Kind::Float64 => self.float(slot.kind).map(Value::Float64),
            Kind::Bytes => self.bytes(),
            Kind::Decimal => self.decimal(slot.scale()),
            Kind::Array | Kind::Map | Kind::Struct => self.container(slot),
        }
    }

    /// Reads what only lenient or plain reading allows, if that comes next.
    fn in_another_form(&mut self, slot: &Slot) -> Result<Option<Value>> {
        match &self.plan.rules.reading {
            Reading::Lenient { placeholder } if slot.kind != Kind::String => {
                let mut ahead = self.reader.clone();
                if ahead.peek() != b'"' || ahead.string()? != **placeholder {
                    return Ok(None);
                }
                self.reader = ahead;
                Ok(Some(Value::from(&**placeholder)))
            }
            Reading::Plain { .. } if slot.kind == Kind::Float32 => {
                self.unrounded(slot.kind).map(|float| Some(Value::Float32(float)))
            }
            Reading::Plain { .. } if slot.kind == Kind::Float64 => {
                self.unrounded(slot.kind).map(|float| Some(Value::Float64(float)))
            }
            &Reading::Plain { base64_decimals } => self.spelled_out(slot, base64_decimals),
            _ => Ok(None),
        }
    }

    fn container(&mut self, slot: &Slot) -> Result<Value> {
        let plan = self.plan;
        let is_struct = usize::from(slot.kind == Kind::Struct);
        plan.rules.limits.check_nesting(self.level + 1)?;
        (self.level, self.open_structs) = (self.level + 1, self.open_structs + is_struct);
        let value = match &plan.containers[slot.container] {
            Container::Struct(structure) => self.structure(structure),
            Container::Array(items) => self.array(items),
            Container::Object(entry) => self.object(entry),
            Container::Entries(entry) => self.entries(entry),
            Container::Special(special) => special.read(self),
        };
        (self.level, self.open_structs) = (self.level - 1, self.open_structs - is_struct);
        value
    }

    /// Passes a member that the schema lacks.
    #[cold]
    fn drop_member(&mut self, name: &str) -> Result<()> {
        match self.plan.rules.reading {
            Reading::Plain { .. } => {
                return Err(Error::data("the schema does not declare this member")
                    .with_help("add a field for it to the schema"));
            }
            Reading::Standard if !self.plan.has_warned.load(Ordering::Relaxed) => {
                self.undeclared.get_or_insert_with(|| name.to_owned());
            }
            _ => {}
        }
        self.reader.skip(self.limits()).map(drop)
    }
}
