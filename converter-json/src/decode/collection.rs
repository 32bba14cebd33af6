//! Arrays and maps.

use converter_core::borrowed::{Store, Tree};
use converter_core::in_place::fill;
use converter_core::{Error, Loss, Map, Result, Value};

use super::{Decoder, repeated_member};
use crate::plan::{Entry, Slot};
use crate::rules::{Dialect, Reading};

const USUAL_ITEMS: usize = 8;
const USUAL_MEMBERS: usize = 16;

impl<'a> Decoder<'_, 'a> {
    #[inline(never)]
    pub(super) fn array<S: Store<'a>>(
        &mut self,
        store: S,
        items: &Slot,
        place: &mut S::Value,
    ) -> Result<()> {
        let append = |decoder: &mut Self, values: &mut _| {
            decoder.value_into(store, items, store.push_null(values))
        };
        let items = self.list(|room| store.parts(room), append)?;
        store.put_array(place, items);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn object(&mut self, entry: &Entry, place: &mut Value) -> Result<()> {
        self.map_of_members(place, |decoder, value| {
            decoder.part_into(Tree, &entry.value, value)
        })
    }

    #[inline(never)]
    pub(super) fn entries(&mut self, entry: &Entry) -> Result<Value> {
        let start = self.reader.position();
        let entries = self.list(Vec::with_capacity, |decoder, entries| {
            entries.push(match decoder.is_at_pair() {
                true => decoder.pair(entry)?,
                false => decoder.key_and_value(entry)?,
            });
            Ok(())
        })?;
        self.map(entries, start)
    }

    /// `append` reads one item.
    #[inline(always)]
    pub(super) fn list<T>(
        &mut self,
        with_capacity: impl Fn(usize) -> T,
        append: impl Fn(&mut Self, &mut T) -> Result<()>,
    ) -> Result<T> {
        let mut more = self.reader.open_array()?;
        let (mut items, mut index) = (with_capacity(self.room(more, USUAL_ITEMS)), 0);
        while more {
            self.count(1)?;
            append(self, &mut items).map_err(|error| error.at_index(index))?;
            index += 1;
            more = self.reader.next_item()?;
        }
        Ok(items)
    }

    #[inline(always)]
    pub(super) fn map_of_members(
        &mut self,
        place: &mut Value,
        value_into: impl Fn(&mut Self, &mut Value) -> Result<()>,
    ) -> Result<()> {
        let start = self.reader.position();
        let mut more = self.reader.open_object()?;
        let mut entries = Vec::with_capacity(self.room(more, USUAL_MEMBERS));
        // The entries are counted only before the vector grows, and at the end, which is quicker.
        let mut counted = 0;
        while more {
            let index = entries.len();
            if index == entries.capacity() {
                self.count(index - std::mem::replace(&mut counted, index))?;
                entries.reserve(1);
            }
            // The entry is added first and filled in place, which saves moving two values.
            entries.extend(std::iter::once_with(|| (Value::Null, Value::Null)));
            let (name, value) = &mut entries[index];
            self.reader.name_into(name)?;
            value_into(self, value).map_err(|error| in_member(error, name))?;
            more = self.reader.next_member()?;
        }
        self.count(entries.len() - counted)?;
        fill(place, self.map(entries, start)?);
        Ok(())
    }

    /// The map of the entries that were read from the position `start` on.
    #[inline(always)]
    pub(super) fn map(&self, entries: Vec<(Value, Value)>, start: usize) -> Result<Value> {
        let count = entries.len();
        let map = Map::from(entries);
        // The map has kept the last of equal keys. Reading the text again only then keeps the check
        // off the usual path.
        if map.len() < count {
            self.check_repeats(start, map.len())?;
        }
        Ok(Value::Map(map))
    }

    /// The capacity for a new container. Room for `usual` parts avoids regrowing, but only near the
    /// start of a message, since it would waste memory in a long list of small containers.
    #[inline]
    fn room(&self, has_parts: bool, usual: usize) -> usize {
        const ROOMY_BYTES: usize = 4096;
        if has_parts && self.reader.position() < ROOMY_BYTES {
            usual
        } else {
            has_parts.into()
        }
    }

    /// Plain JSON may have an entry as `ReadableConverter` prints it, in either dialect.
    fn is_at_pair(&mut self) -> bool {
        self.rules().dialect == Dialect::Connect
            || matches!(self.rules().reading, Reading::Plain { .. }) && self.reader.peek() == b'['
    }

    fn pair(&mut self, entry: &Entry) -> Result<(Value, Value)> {
        let no_pair = || Error::data("a map's entry must be a list of its key and its value");
        self.reader
            .open_array()?
            .then_some(())
            .ok_or_else(no_pair)?;
        let key = self.value(&entry.key)?;
        self.reader.next_item()?.then_some(()).ok_or_else(no_pair)?;
        let value = self.value(&entry.value)?;
        if self.reader.next_item()? {
            Err(no_pair())
        } else {
            Ok((key, value))
        }
    }

    fn key_and_value(&mut self, entry: &Entry) -> Result<(Value, Value)> {
        let no_entry = || Error::data("a map's entry must have just the members `key` and `value`");
        let (mut key, mut value) = (None, None);
        let mut more = self.reader.open_object()?;
        while more {
            let name = self.reader.name()?;
            let (place, slot) = match &*name {
                "key" => (&mut key, &entry.key),
                "value" => (&mut value, &entry.value),
                _ => return Err(no_entry()),
            };
            let found = self.value(slot).map_err(|error| error.in_field(&name))?;
            if place.as_ref().is_some_and(|it| *it != found) && !self.rules().allows(Loss::GUESS) {
                return Err(repeated_member(&name));
            }
            *place = Some(found);
            more = self.reader.next_member()?;
        }
        key.zip(value).ok_or_else(no_entry)
    }
}

#[cold]
fn in_member(error: Error, name: &Value) -> Error {
    match name {
        Value::String(name) => error.in_field(name),
        _ => error,
    }
}
