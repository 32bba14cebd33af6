//! A change event's row, in which columns may be unchanged.

use std::any::type_name;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::target::Target;
use super::{Reader, access};
use crate::typed::failure::{Failure, Outcome};
use crate::typed::unchanged::{TYPE_NAME, has_no_value};
use crate::{DataRef, MaybeUnchanged, Result};

impl<'a> DataRef<'a> {
    /// Reads the columns of a change event's row, by their names, as a `T`.
    /// Leave out those that are absent.
    ///
    /// An unchanged column is an error, unless its field is a [`MaybeUnchanged`] or `T` has none for it.
    /// A `serde_json::Value`, or a map of those, has no member for it.
    pub fn deserialize_row<T: Deserialize<'a>>(
        columns: impl Iterator<Item = (&'a str, MaybeUnchanged<DataRef<'a>>)>,
    ) -> Result<T> {
        let reader = |data| Reader {
            // The caller has already told unchanged columns from values, by the configured
            // placeholder.
            is_not_placeholder: true,
            ..Reader::new(data)
        };
        let columns = columns.map(|(name, column)| (name, Column(column.into_value().map(reader))));
        T::deserialize(Row(columns)).map_err(|failure| failure.0)
    }
}

struct Row<I>(I);

impl<'a, I: Iterator<Item = (&'a str, Column<'a>)>> Deserializer<'a> for Row<I> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let is_json = Target::of::<V::Value>() == Target::Json
            || type_name::<V::Value>().ends_with(", serde_json::value::Value>");
        // JSON has no value that says "unchanged", and the placeholder would pass for data.
        let columns = self.0.filter(|(_, column)| !is_json || column.0.is_some());
        access::visit_members(columns, visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Outcome<V::Value> {
        access::visit_members(self.0, visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// `None` if it is unchanged.
struct Column<'a>(Option<Reader<'a>>);

macro_rules! need_a_value {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, $($argument: $type,)* visitor: V) -> Outcome<V::Value> {
            self.0.ok_or_else(has_no_value)?.$method($($argument,)* visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Column<'a> {
    type Error = Failure;

    need_a_value! {
        deserialize_any() deserialize_bool() deserialize_i8() deserialize_i16() deserialize_i32()
        deserialize_i64() deserialize_i128() deserialize_u8() deserialize_u16() deserialize_u32()
        deserialize_u64() deserialize_u128() deserialize_f32() deserialize_f64() deserialize_char()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier()
        deserialize_unit_struct(name: &'static str)
        deserialize_tuple(length: usize)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Some(reader) => reader.deserialize_option(visitor),
            // Unchanged is not null, so the inner type decides: any but `MaybeUnchanged` fails.
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &str,
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.0 {
            None if name == TYPE_NAME => visitor.visit_unit(),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }
}
