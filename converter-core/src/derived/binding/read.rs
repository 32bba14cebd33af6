//! A serde deserializer of borrowed values. Its errors are not shown, so they have no paths.

use std::sync::atomic::Ordering;

use serde::de::{DeserializeSeed, Deserializer, Error as _, SeqAccess, Visitor};

use super::{Context, Member, Op, Slot, Struct};
use crate::DataRef;
use crate::borrowed::{AnyValue, BorrowedValue, View};
use crate::derived::describe::Shape;
use crate::derived::read::Reader as GeneralReader;
use crate::typed::{
    Failure, Outcome, is_ordinary, is_placeholder_text, visit_items, visit_members,
};

#[derive(Clone, Copy)]
pub(super) struct Reader<'r, 'a> {
    cx: &'r Context<'a>,
    slot: &'a Slot,
    /// With its wrappers.
    value: &'r BorrowedValue<'a>,
}

impl<'r, 'a> Reader<'r, 'a> {
    #[inline(always)]
    pub(super) fn new(cx: &'r Context<'a>, slot: &'a Slot, value: &'r BorrowedValue<'a>) -> Self {
        Self { cx, slot, value }
    }

    /// What is inside the wrappers, or else the first of them that is null or a tree.
    #[inline(always)]
    fn unwrapped(self) -> &'r BorrowedValue<'a> {
        let mut value = self.value;
        for _ in 0..self.slot.wrappers {
            let View::Struct([inner]) = value.0 else {
                break;
            };
            value = inner;
        }
        value
    }

    #[inline(never)]
    fn general(self) -> GeneralReader<'a> {
        let (Context { mapping, arena, .. }, types) = (self.cx, &self.slot.types);
        let data = DataRef::new(Some(types.wire.as_ref()), arena.tree_of(self.value));
        match &types.own {
            Some(own) => GeneralReader::new(mapping, own, data),
            None => GeneralReader::of_unknown_field(mapping, data),
        }
    }

    #[inline(never)]
    fn general_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.general().deserialize_option(visitor)
    }

    /// The plan and the values of a struct.
    #[inline(always)]
    fn as_struct(self) -> Option<(&'a Struct, &'a [BorrowedValue<'a>])> {
        let (&Op::Struct(position), View::Struct(values)) = (&self.slot.op, self.unwrapped().0)
        else {
            return None;
        };
        let plan = &self.cx.structs[position];
        (plan.members.len() == values.len()).then_some((plan, values))
    }
}

/// Implements the methods that expect one kind of scalar. Each tests only for that, in line.
macro_rules! scalars {
    ($($method:ident: $op:pat, $view:pat $(if $is_usual:expr)? => $visit:ident($value:ident);)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
            match (&self.slot.op, self.unwrapped().0) {
                ($op, $view) if is_ordinary::<V::Value>() $(&& $is_usual)? => visitor.$visit($value),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> Deserializer<'a> for Reader<'_, 'a> {
    type Error = Failure;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let cx = self.cx;
        if let Some((plan, values)) = self.as_struct() {
            let is_missing =
                |position: usize| values[position].is_null() && plan.defaulted.contains(&position);
            let reader = |it: &'a Member| Self::new(cx, &it.slot, &values[it.position]);
            let members = (plan.members.iter().filter(|it| !is_missing(it.position)))
                .map(|member| (&*member.name, reader(member)));
            return visit_members(members, visitor);
        }
        match (&self.slot.op, self.unwrapped().0) {
            (Op::Option { .. }, _) => self.deserialize_option(visitor),
            (Op::List(item), View::Array(items)) => {
                visit_items(items.iter().map(|it| Self::new(cx, item, it)), visitor)
            }
            _ => self.general().deserialize_any(visitor),
        }
    }

    scalars! {
        deserialize_bool: Op::Boolean, View::Boolean(it) => visit_bool(it);
        deserialize_i8: Op::Integer { .. }, View::Int32(it) => visit_i32(it);
        deserialize_i16: Op::Integer { .. }, View::Int32(it) => visit_i32(it);
        deserialize_i32: Op::Integer { .. }, View::Int32(it) => visit_i32(it);
        deserialize_i64: Op::Integer { .. }, View::Int64(it) => visit_i64(it);
        deserialize_u8: Op::Integer { .. }, View::Int32(it) => visit_i32(it);
        deserialize_u16: Op::Integer { .. }, View::Int32(it) => visit_i32(it);
        deserialize_u32: Op::Integer { .. }, View::Int64(it) => visit_i64(it);
        deserialize_u64: Op::Integer { .. }, View::Int64(it) => visit_i64(it);
        deserialize_f32: Op::Float32, View::Float32(it) => visit_f32(it);
        deserialize_f64: Op::Float64, View::Float64(it) => visit_f64(it);
        deserialize_str: Op::String { .. }, View::String(it)
            if !is_placeholder_text(it.as_bytes()) => visit_borrowed_str(it);
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match (&self.slot.op, self.unwrapped().0) {
            (Op::Bytes, View::Bytes(bytes))
                if is_ordinary::<V::Value>() && !is_placeholder_text(bytes) =>
            {
                visitor.visit_borrowed_bytes(bytes)
            }
            _ => self.general().deserialize_bytes(visitor),
        }
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let value = self.unwrapped();
        match (&self.slot.op, value.0) {
            (Op::Option { .. }, View::Null) => visitor.visit_none(),
            (Op::Option { inner, .. }, view) if !matches!(view, View::Tree(_)) => {
                visitor.visit_some(Self::new(self.cx, inner, value))
            }
            _ => self.general_option(visitor),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let by_position = self
            .as_struct()
            .filter(|(plan, values)| plan.needs_no_names(names, values));
        let Some((plan, values)) = by_position else {
            return self.deserialize_any(visitor);
        };
        let mut fields = Fields {
            cx: self.cx,
            rest: plan.members.iter(),
            values,
        };
        let value = visitor.visit_seq(&mut fields)?;
        match fields.rest.len() {
            0 => Ok(value),
            _ => Err(Failure::custom("the type takes too few fields by position")),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.general().deserialize_enum(name, variants, visitor)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    fn is_human_readable(&self) -> bool {
        (self.slot.types.own.as_ref()).is_none_or(Shape::is_human_readable)
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i128 u128 char unit unit_struct seq tuple tuple_struct map identifier
    }
}

impl Struct {
    /// Whether a type that reads the fields `names` can be given the values by position.
    #[inline]
    fn needs_no_names(&self, names: &'static [&'static str], values: &[BorrowedValue<'_>]) -> bool {
        let is_known = self.known_names.load(Ordering::Relaxed) == names.as_ptr().addr();
        names.len() == values.len()
            && (is_known || self.learn(names))
            && !self.defaulted.iter().any(|&it| values[it].is_null())
    }

    #[inline(never)]
    fn learn(&self, names: &'static [&'static str]) -> bool {
        let own = self.members.iter().map(|member| &*member.name);
        let are_same = self.own_count == Some(self.members.len()) && own.eq(names.iter().copied());
        if are_same {
            // The list is static, so its address and its length stand for its contents.
            self.known_names
                .store(names.as_ptr().addr(), Ordering::Relaxed);
        }
        are_same
    }
}

/// A struct's values, by position.
struct Fields<'r, 'a> {
    cx: &'r Context<'a>,
    rest: std::slice::Iter<'a, Member>,
    values: &'a [BorrowedValue<'a>],
}

impl<'a> SeqAccess<'a> for Fields<'_, 'a> {
    type Error = Failure;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let Some(member) = self.rest.next() else {
            return Ok(None);
        };
        let value = &self.values[member.position];
        seed.deserialize(Reader::new(self.cx, &member.slot, value))
            .map(Some)
    }
}
