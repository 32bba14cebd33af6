//! Reading values under a plan.

mod collection;
mod plain;
mod repeats;
mod scalar;
mod schemaless;
mod structure;

use converter_core::in_place::fill;
use converter_core::{Data, Kind, Limits, Result, Value};
use foldhash::HashMap;
pub use repeats::repeated_member;

use crate::plan::{Container, Fallback, JsonPlan, Slot};
use crate::reader::Reader;
use crate::rules::{Reading, Rules};

/// The state of reading one message.
#[derive(Debug)]
pub struct Decoder<'p, 'a> {
    /// The text.
    pub reader: Reader<'a>,
    plan: &'p JsonPlan,
    level: usize,
    /// How many of the levels are structs.
    open_structs: usize,
    /// How many items, entries and fields were made.
    values: usize,
    /// How many values were made that are not in the text, such as defaults and missing fields.
    unspelled: usize,
    /// The outcomes of [`Decoder::first_fit`] that took more than one try, by position and slots.
    fits: Option<HashMap<(usize, usize), Result<usize>>>,
}

impl JsonPlan {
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
        let mut decoder = Decoder::new(self, reader.clone());
        let mut data = Data::from_parts(
            self.root.as_ref().map(|(schema, _)| schema.get()),
            Value::Null,
        );
        match &self.root {
            Some((_, slot)) => decoder.part_into(slot, data.value_mut())?,
            None => decoder.schemaless(data.value_mut())?,
        }
        *reader = decoder.reader;
        Ok(data)
    }
}

impl<'p, 'a> Decoder<'p, 'a> {
    #[inline]
    pub(crate) fn new(plan: &'p JsonPlan, reader: Reader<'a>) -> Self {
        Self {
            reader,
            plan,
            level: 0,
            open_structs: 0,
            values: 0,
            unspelled: 0,
            fits: None,
        }
    }

    /// The rules.
    pub fn rules(&self) -> &'p Rules {
        &self.plan.rules
    }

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
        // The slots' address tells apart nested unions that start at the same byte.
        let place = (self.reader.position(), slots.as_ptr().addr());
        if let Some(known) = self
            .fits
            .as_ref()
            .and_then(|fits| fits.get(&place))
            .cloned()
        {
            return known.and_then(|index| Ok((index, self.present(&slots[index])?)));
        }
        let start = (self.reader.clone(), self.values, self.unspelled);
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
            // What a failed branch made is freed, so it does not count towards the limits.
            (self.reader, self.values, self.unspelled) = start.clone();
        }
        let error = first_error.unwrap_or_else(|| self.reader.unexpected("a type of the union"));
        self.fits
            .get_or_insert_default()
            .insert(place, Err(error.clone()));
        Err(error)
    }

    /// Accounts for items, entries and fields, before they are made.
    #[inline]
    pub fn count(&mut self, values: usize) -> Result<()> {
        self.values += values;
        self.limits().check_values(self.values)
    }

    /// Counts values that are not in the text. The limit grows by one for each byte read so far.
    #[inline]
    pub fn count_unspelled(&mut self, values: usize) -> Result<()> {
        self.unspelled += values;
        self.limits()
            .check_empty_values(self.unspelled.saturating_sub(self.reader.position()))
    }

    pub(crate) fn value(&mut self, slot: &Slot) -> Result<Value> {
        let mut value = Value::Null;
        self.part_into(slot, &mut value)?;
        Ok(value)
    }

    /// [`value_into`](Self::value_into) as a call, for all but the loops over members and items.
    #[inline(never)]
    fn part_into(&mut self, slot: &Slot, place: &mut Value) -> Result<()> {
        self.value_into(slot, place)
    }

    /// Reads a value into `place`, which holds a null.
    #[inline(always)]
    fn value_into(&mut self, slot: &Slot, place: &mut Value) -> Result<()> {
        // Only `null` starts with this letter, so one byte decides for every other value.
        if self.reader.peek() != b'n' {
            return self.present_into(slot, place);
        }
        match slot.default_for_null() {
            Some(default) if self.reader.null() => fill(place, self.copy_of(default)?),
            None if slot.is_optional && self.reader.null() => {}
            _ => fill(place, self.required_null(slot)?),
        }
        Ok(())
    }

    /// Reads a null where the schema requires a value. Only a special struct accepts it; any other
    /// slot gives its usual error.
    #[cold]
    fn required_null(&mut self, slot: &Slot) -> Result<Value> {
        self.present(slot)
            .map_err(|error| error.with_help("give it a value, or make it optional"))
    }

    fn copy_of(&mut self, default: &Fallback) -> Result<Value> {
        self.count_unspelled(default.weight)?;
        // The caller has counted the value itself, but not its parts.
        self.count(default.weight - 1)?;
        Ok(default.value.clone())
    }

    fn present(&mut self, slot: &Slot) -> Result<Value> {
        let mut value = Value::Null;
        self.present_into(slot, &mut value)?;
        Ok(value)
    }

    #[inline(always)]
    fn present_into(&mut self, slot: &Slot, place: &mut Value) -> Result<()> {
        if !matches!(self.plan.rules.reading, Reading::Standard)
            && let Some(value) = self.in_another_form(slot)?
        {
            fill(place, value);
            return Ok(());
        }
        match slot.kind {
            Kind::String => self.reader.string_into(place)?,
            Kind::Boolean => fill(place, Value::Boolean(self.reader.boolean()?)),
            Kind::Int32 => fill(
                place,
                Value::Int32(self.integer(slot.kind, |wide| wide as i32)?),
            ),
            Kind::Int64 => match self.reader.integer() {
                Some(number) => fill(place, Value::Int64(number)),
                None => fill(place, self.unusual_int64(slot)?),
            },
            Kind::Array | Kind::Map | Kind::Struct => self.container(slot, place)?,
            _ => self.rarer_scalar(slot, place)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn rarer_scalar(&mut self, slot: &Slot, place: &mut Value) -> Result<()> {
        let kind = slot.kind;
        match kind {
            Kind::Int8 => fill(place, Value::Int8(self.integer(kind, |wide| wide as i8)?)),
            Kind::Int16 => fill(place, Value::Int16(self.integer(kind, |wide| wide as i16)?)),
            Kind::Date => fill(place, Value::Date(self.integer(kind, |wide| wide as i32)?)),
            Kind::Time => fill(place, self.time()?),
            Kind::Timestamp => fill(place, Value::Timestamp(self.integer(kind, |wide| wide)?)),
            Kind::Float32 => fill(place, Value::Float32(self.float(kind)?)),
            Kind::Float64 => fill(place, Value::Float64(self.float(kind)?)),
            Kind::Decimal => fill(place, self.decimal(slot.scale())?),
            _ => fill(place, self.bytes()?),
        }
        Ok(())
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
            &Reading::Plain { base64_decimals } => self.spelled_out(slot, base64_decimals),
            _ => Ok(None),
        }
    }

    fn container(&mut self, slot: &Slot, place: &mut Value) -> Result<()> {
        let plan = self.plan;
        let is_struct = usize::from(slot.kind == Kind::Struct);
        plan.rules.limits.check_nesting(self.level + 1)?;
        (self.level, self.open_structs) = (self.level + 1, self.open_structs + is_struct);
        let outcome = match &plan.containers[slot.container] {
            Container::Struct(structure) => self.structure(structure, place),
            Container::Open(structure, others) => self.open_structure(structure, others, place),
            Container::Array(items) => self.array(items, place),
            Container::Object(entry) => self.object(entry, place),
            Container::Entries(entry) => self.entries(entry).map(|map| fill(place, map)),
            Container::Special(special) => special.read(self).map(|value| fill(place, value)),
            // Only strings have symbols, and `present_into` reads those itself.
            Container::Symbols(_) => self.reader.string_into(place),
        };
        (self.level, self.open_structs) = (self.level - 1, self.open_structs - is_struct);
        outcome
    }
}
