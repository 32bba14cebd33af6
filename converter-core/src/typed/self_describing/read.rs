//! `Deserialize` for values.

use std::cell::Cell;
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::{Decimal, Limits, Map, Value};

/// Reads a value without a schema from any serde format that describes itself.
///
/// An integer of any width is an int64, or a Decimal past 64 bits. Bytes stay bytes, and a map
/// keeps its order. A key that is repeated is an error, and so is passing the default [`Limits`] on
/// nesting and on the number of values.
///
/// ```
/// use converter_core::Value;
///
/// let value: Value = serde_json::from_str(r#"[7, "seven"]"#).unwrap();
/// assert_eq!(value, Value::Array(vec![7_i64.into(), "seven".into()]));
/// ```
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let reader = ValueReader {
            limits: &Limits::default(),
            values: &Cell::new(0),
            level: 0,
        };
        reader.deserialize(deserializer)
    }
}

#[derive(Clone, Copy)]
struct ValueReader<'a> {
    limits: &'a Limits,
    /// How many values have been read, at any level.
    values: &'a Cell<usize>,
    level: usize,
}

impl ValueReader<'_> {
    fn nested<E: Error>(self) -> Result<Self, E> {
        let level = self.level + 1;
        // Only the message is passed on: the advice names a setting, which has no effect here.
        let within = self.limits.check_nesting(level);
        within.map_err(|error| E::custom(error.message()))?;
        Ok(Self { level, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for ValueReader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let within = self.limits.check_values(self.values.get());
        within.map_err(|error| D::Error::custom(error.message()))?;
        self.values.set(self.values.get() + 1);
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueReader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Connect value")
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        // `Some` counts as a level, so that a long chain of them cannot overflow the stack.
        self.nested()?.deserialize(inner)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    // Narrower integers arrive here too. A format picks the width by the number's size, so keeping
    // it would give one field a different type in each record.
    fn visit_i64<E: Error>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Value, E> {
        Ok(Value::from_unsigned(value))
    }

    fn visit_i128<E: Error>(self, value: i128) -> Result<Value, E> {
        Ok(match (i64::try_from(value), u64::try_from(value)) {
            (Ok(signed), _) => signed.into(),
            (_, Ok(unsigned)) => Value::from_unsigned(unsigned),
            _ => Decimal::new(value, 0).into(),
        })
    }

    fn visit_u128<E: Error>(self, value: u128) -> Result<Value, E> {
        match i128::try_from(value) {
            Ok(signed) => self.visit_i128(signed),
            // The leading zero keeps the top bit from being read as a sign.
            Err(_) => {
                Ok(Decimal::from_be_bytes(&[&[0][..], &value.to_be_bytes()].concat(), 0).into())
            }
        }
    }

    fn visit_f32<E: Error>(self, value: f32) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(bytes.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        // The length that the input claims is not trusted, so nothing is reserved for it.
        let (nested, mut items) = (self.nested()?, Vec::new());
        while let Some(item) = sequence.next_element_seed(nested)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let (nested, mut entries) = (self.nested()?, Vec::new());
        while let Some(entry) = map.next_entry_seed(nested, nested)? {
            entries.push(entry);
        }
        let (count, map) = (entries.len(), Map::from(entries));
        if map.len() < count {
            return Err(A::Error::custom("a map has the same key twice"));
        }
        Ok(map.into())
    }
}
