//! Reading values under a plan.

mod collection;
mod plain;
mod repeats;
mod scalar;
mod schemaless;
mod structure;

use converter_core::borrowed::{Store, Tree};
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
        self.decode_in(Tree, bytes)
    }

    /// [`decode`](Self::decode) into any store.
    #[inline]
    pub fn decode_in<'a, S: Store<'a>>(&self, store: S, bytes: &'a [u8]) -> Result<S::Data> {
        let mut reader = Reader::new(bytes, self.rules.dialect)?;
        let data = self.read(store, &mut reader)?;
        reader.finish().map(|()| data)
    }

    /// Reads the next value.
    #[inline]
    pub(crate) fn read<'a, S: Store<'a>>(
        &self,
        store: S,
        reader: &mut Reader<'a>,
    ) -> Result<S::Data> {
        let mut decoder = Decoder::new(self, reader.clone());
        let data = match &self.root {
            Some((schema, slot)) => {
                let mut value = S::Value::default();
                decoder.part_into(store, slot, &mut value)?;
                store.data(Some(schema.get()), value)
            }
            None => store.keep(decoder.schemaless_data()?),
        };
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
    #[inline]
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
        self.part_into(Tree, slot, &mut value)?;
        Ok(value)
    }

    /// [`value_into`](Self::value_into) as a call, for all but the loops over members and items.
    #[inline(never)]
    fn part_into<S: Store<'a>>(
        &mut self,
        store: S,
        slot: &Slot,
        place: &mut S::Value,
    ) -> Result<()> {
        self.value_into(store, slot, place)
    }

    /// Reads a value into `place`, which holds a null.
    #[inline(always)]
    fn value_into<S: Store<'a>>(
        &mut self,
        store: S,
        slot: &Slot,
        place: &mut S::Value,
    ) -> Result<()> {
        // Only `null` starts with this letter, so one byte decides for every other value.
        if self.reader.peek() != b'n' {
            return self.present_into(store, slot, place);
        }
        match slot.default_for_null() {
            Some(default) if self.reader.null() => store.put(place, self.copy_of(default)?),
            None if slot.is_optional && self.reader.null() => {}
            _ => store.put(place, self.required_null(slot)?),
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
        self.present_into(Tree, slot, &mut value)?;
        Ok(value)
    }

    #[inline(always)]
    fn present_into<S: Store<'a>>(
        &mut self,
        store: S,
        slot: &Slot,
        place: &mut S::Value,
    ) -> Result<()> {
        if !matches!(self.plan.rules.reading, Reading::Standard)
            && let Some(value) = self.in_another_form(slot)?
        {
            store.put(place, value);
            return Ok(());
        }

        let kind = slot.kind;
        match kind {
            Kind::String => self.reader.string_into(store, place)?,
            Kind::Boolean => store.put(place, Value::Boolean(self.reader.boolean()?)),
            Kind::Int32 => store.put(place, Value::Int32(self.integer(kind, |it| it as i32)?)),
            Kind::Int64 => match self.reader.integer() {
                Some(number) => store.put(place, Value::Int64(number)),
                None => store.put(place, self.unusual_int64(slot)?),
            },
            Kind::Array | Kind::Map | Kind::Struct => self.container(store, slot, place)?,
            _ => self.rarer_scalar(store, slot, place)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn rarer_scalar<S: Store<'a>>(
        &mut self,
        store: S,
        slot: &Slot,
        place: &mut S::Value,
    ) -> Result<()> {
        let kind = slot.kind;
        match kind {
            Kind::Int8 => store.put(place, Value::Int8(self.integer(kind, |it| it as i8)?)),
            Kind::Int16 => store.put(place, Value::Int16(self.integer(kind, |it| it as i16)?)),
            Kind::Date => store.put(place, Value::Date(self.integer(kind, |it| it as i32)?)),
            Kind::Time | Kind::Timestamp if slot.is_wide && self.reader.peek() == b'"' => {
                store.put(place, self.wide_time(slot)?);
            }
            Kind::Time => store.put(place, self.time()?),
            Kind::Timestamp => store.put(place, Value::Timestamp(self.integer(kind, |it| it)?)),
            Kind::Float32 => store.put(place, Value::Float32(self.float(kind)?)),
            Kind::Float64 => store.put(place, Value::Float64(self.float(kind)?)),
            Kind::Decimal => store.put(place, self.decimal(slot.scale())?),
            _ => store.put(place, self.bytes()?),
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

    fn container<S: Store<'a>>(
        &mut self,
        store: S,
        slot: &Slot,
        place: &mut S::Value,
    ) -> Result<()> {
        let plan = self.plan;
        let is_struct = usize::from(slot.kind == Kind::Struct);
        plan.rules.limits.check_nesting(self.level + 1)?;
        (self.level, self.open_structs) = (self.level + 1, self.open_structs + is_struct);
        let outcome = match &plan.containers[slot.container] {
            Container::Struct(structure) => self.structure(store, structure, place),
            Container::Array(items) => self.array(store, items, place),
            other => self
                .rarer_container(other)
                .map(|value| store.put(place, value)),
        };
        (self.level, self.open_structs) = (self.level - 1, self.open_structs - is_struct);
        outcome
    }

    /// Reads a container as a tree.
    #[inline(never)]
    fn rarer_container(&mut self, container: &Container) -> Result<Value> {
        let mut value = Value::Null;
        match container {
            Container::Open(named, others) => self.open_structure(named, others, &mut value)?,
            Container::Object(entry) => self.object(entry, &mut value)?,
            Container::Entries(entry) => fill(&mut value, self.entries(entry)?),
            Container::Special(special) => fill(&mut value, special.read(self)?),
            // The callers read these themselves. Only strings have symbols.
            Container::Struct(_) | Container::Array(_) | Container::Symbols(_) => {}
        }
        Ok(value)
    }
}
