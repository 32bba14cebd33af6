//! Arrays and maps.

use converter_core::{Error, Result, Value};

use super::Decoder;
use super::scalar::into_text;
use crate::plan::{Entry, Slot};
use crate::rules::Dialect;

impl Decoder<'_, '_> {
    pub(super) fn array(&mut self, items: &Slot) -> Result<Value> {
        self.list(|decoder| decoder.value(items)).map(Value::Array)
    }

    pub(super) fn object(&mut self, entry: &Entry) -> Result<Value> {
        self.map_of_members(|decoder| decoder.value(&entry.value))
    }

    pub(super) fn entries(&mut self, entry: &Entry) -> Result<Value> {
        let entries = self.list(|decoder| match decoder.plan.rules.dialect {
            Dialect::Connect => decoder.pair(entry),
            Dialect::Confluent => decoder.key_and_value(entry),
        });
        Ok(Value::Map(entries?.into()))
    }

    #[inline]
    pub(super) fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut more = self.reader.open_array()?;
        while more {
            items.push(item(self).map_err(|error| error.at_index(items.len()))?);
            more = self.reader.next_item()?;
        }
        Ok(items)
    }

    #[inline]
    pub(super) fn map_of_members(
        &mut self,
        value: impl Fn(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        /// Room for a typical row spares its regrowing, but would bloat a long list of small objects.
        const ROOMY_BYTES: usize = 4096;
        let mut more = self.reader.open_object()?;
        let is_roomy = more && self.reader.position() < ROOMY_BYTES;
        let mut entries = Vec::with_capacity(if is_roomy { 16 } else { 0 });
        while more {
            let name = self.reader.name()?;
            let value = value(self).map_err(|error| error.in_field(&name))?;
            entries.push((Value::String(into_text(name)), value));
            more = self.reader.next_member()?;
        }
        Ok(Value::Map(entries.into()))
    }

    fn pair(&mut self, entry: &Entry) -> Result<(Value, Value)> {
        let no_pair = || Error::data("a map's entry must be a list of its key and its value");
        self.reader.open_array()?.then_some(()).ok_or_else(no_pair)?;
        let key = self.value(&entry.key)?;
        self.reader.next_item()?.then_some(()).ok_or_else(no_pair)?;
        let value = self.value(&entry.value)?;
        if self.reader.next_item()? { Err(no_pair()) } else { Ok((key, value)) }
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
            *place = Some(self.value(slot).map_err(|error| error.in_field(&name))?);
            more = self.reader.next_member()?;
        }
        key.zip(value).ok_or_else(no_entry)
    }
}
