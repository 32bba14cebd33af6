//! A serde serializer into an arena.

use std::fmt::{self, Display};

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::{Context, Member, Op, Slot};
use crate::borrowed::{AnyValue, Arena, BorrowedValue, Store, View};
use crate::derived::describe::Shape;
use crate::derived::write::Writer as GeneralWriter;
use crate::typed::is_placeholder_text;
use crate::{Kind, Value};

/// Room is made for at most this many items before they come.
const MOST_RESERVED_ITEMS: usize = 1024;

type Parts<'a> = <&'a Arena as Store<'a>>::Parts;
type Outcome<T = ()> = Result<T, Stop>;

/// Why a value was not written.
#[derive(Debug)]
pub(super) enum Stop {
    /// It is for the general writer.
    Declined,
    /// The general writer has refused a part of it.
    Failed,
}

/// Writes a value into `place`, which holds a null. `level` counts the containers around it.
#[inline(always)]
pub(super) fn write<'a, T: Serialize + ?Sized>(
    cx: &Context<'a>,
    slot: &'a Slot,
    level: usize,
    value: &T,
    place: &mut BorrowedValue<'a>,
) -> Outcome {
    let outcome = match slot.op {
        Op::General => Err(Stop::Declined),
        _ => value.serialize(Writer {
            cx,
            slot,
            level: level + slot.wrappers,
            place,
        }),
    };
    match outcome {
        Ok(()) if slot.wrappers == 0 => Ok(()),
        Ok(()) => wrap(cx, slot, level, place),
        Err(Stop::Declined) => write_tree(cx, slot, level, value, place),
        failed => failed,
    }
}

#[inline(never)]
fn wrap<'a>(cx: &Context<'a>, slot: &Slot, level: usize, place: &mut BorrowedValue<'a>) -> Outcome {
    cx.check_nesting(level + slot.wrappers)
        .or(Err(Stop::Failed))?;
    for _ in 0..slot.wrappers {
        let mut wrapper = cx.arena.nulls(1);
        wrapper[0] = std::mem::take(place);
        cx.arena.put_struct(place, wrapper);
    }
    Ok(())
}

#[inline(never)]
fn write_tree<'a, T: Serialize + ?Sized>(
    cx: &Context<'a>,
    slot: &Slot,
    level: usize,
    value: &T,
    place: &mut BorrowedValue<'a>,
) -> Outcome {
    let own = slot.types.own.as_ref().ok_or(Stop::Failed)?;
    let writer = GeneralWriter::new(cx.mapping, own, slot.types.wire.as_ref()).at_level(level);
    let tree = writer.write(value).or(Err(Stop::Failed))?;
    cx.arena.put_any(place, tree);
    Ok(())
}

impl Context<'_> {
    #[inline]
    fn check_nesting(&self, level: usize) -> Outcome {
        require(level <= self.mapping.limits.nesting())
    }
}

#[inline(always)]
fn require(condition: bool) -> Outcome {
    if condition {
        Ok(())
    } else {
        Err(Stop::Declined)
    }
}

struct Writer<'w, 'a> {
    cx: &'w Context<'a>,
    slot: &'a Slot,
    level: usize,
    place: &'w mut BorrowedValue<'a>,
}

struct Items<'w, 'a> {
    list: Writer<'w, 'a>,
    item: &'a Slot,
    items: Parts<'a>,
}

struct Fields<'w, 'a> {
    structure: Writer<'w, 'a>,
    /// Those that are still to come.
    fields: std::slice::Iter<'a, Member>,
    values: Parts<'a>,
}

impl Writer<'_, '_> {
    #[inline(always)]
    fn put(self, value: Value) -> Outcome {
        self.cx.arena.put(self.place, value);
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident($type:ty)),*) => {$(
        #[inline(always)]
        fn $method(self, number: $type) -> Outcome {
            self.serialize_i64(i64::try_from(number).or(Err(Stop::Declined))?)
        }
    )*};
}

macro_rules! declined {
    ($($method:ident($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Outcome<$output> {
            Err(Stop::Declined)
        }
    )*};
}

impl<'w, 'a> Serializer for Writer<'w, 'a> {
    type Ok = ();
    type Error = Stop;
    type SerializeSeq = Items<'w, 'a>;
    type SerializeStruct = Fields<'w, 'a>;
    type SerializeTuple = Impossible<(), Stop>;
    type SerializeTupleStruct = Impossible<(), Stop>;
    type SerializeTupleVariant = Impossible<(), Stop>;
    type SerializeMap = Impossible<(), Stop>;
    type SerializeStructVariant = Impossible<(), Stop>;

    integers! {
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_u8(u8),
        serialize_u16(u16), serialize_u32(u32), serialize_u64(u64)
    }

    #[inline(always)]
    fn serialize_i64(self, number: i64) -> Outcome {
        match self.slot.op {
            Op::Integer {
                kind: Kind::Int64,
                is_unsigned,
            } if number >= 0 || !is_unsigned => self.put(Value::Int64(number)),
            Op::Integer {
                kind: Kind::Int32, ..
            } if let Ok(number) = number.try_into() => self.put(Value::Int32(number)),
            _ => Err(Stop::Declined),
        }
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Outcome {
        require(matches!(self.slot.op, Op::Boolean))?;
        self.put(Value::Boolean(value))
    }

    #[inline(always)]
    fn serialize_f32(self, number: f32) -> Outcome {
        require(matches!(self.slot.op, Op::Float32))?;
        self.put(Value::Float32(number))
    }

    #[inline(always)]
    fn serialize_f64(self, number: f64) -> Outcome {
        require(matches!(self.slot.op, Op::Float64))?;
        self.put(Value::Float64(number))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Outcome {
        require(matches!(self.slot.op, Op::String { is_time: false }))?;
        require(!is_placeholder_text(text.as_bytes()))?;
        self.cx.arena.copy_text(self.place, text);
        Ok(())
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Outcome {
        require(matches!(self.slot.op, Op::Bytes) && !is_placeholder_text(bytes))?;
        self.place.0 = View::Bytes(self.cx.arena.copy_bytes(bytes));
        Ok(())
    }

    #[inline(always)]
    fn serialize_none(self) -> Outcome {
        require(matches!(
            self.slot.op,
            Op::Option {
                takes_null: true,
                ..
            }
        ))
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        let Op::Option { inner, .. } = &self.slot.op else {
            return Err(Stop::Declined);
        };
        write(self.cx, inner, self.level, value, self.place)?;
        // The schema could not tell `Some(None)` from `None`.
        require(!self.place.is_null())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome {
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, length: Option<usize>) -> Outcome<Items<'w, 'a>> {
        let Op::List(item) = &self.slot.op else {
            return Err(Stop::Declined);
        };
        self.cx.check_nesting(self.level + 1)?;
        let items = self
            .cx
            .arena
            .parts(length.unwrap_or(0).min(MOST_RESERVED_ITEMS));
        Ok(Items {
            list: self,
            item,
            items,
        })
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Fields<'w, 'a>> {
        let Op::Struct(position) = self.slot.op else {
            return Err(Stop::Declined);
        };
        self.cx.check_nesting(self.level + 1)?;
        let plan = &self.cx.structs[position];
        Ok(Fields {
            fields: plan.members[..plan.own_count.ok_or(Stop::Declined)?].iter(),
            values: self.cx.arena.nulls(plan.members.len()),
            structure: self,
        })
    }

    declined! {
        serialize_char(char) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&str) -> ();
        serialize_unit_variant(&str, u32, &str) -> ();
        serialize_tuple(usize) -> Self::SerializeTuple;
        serialize_tuple_struct(&str, usize) -> Self::SerializeTupleStruct;
        serialize_tuple_variant(&str, u32, &str, usize) -> Self::SerializeTupleVariant;
        serialize_map(Option<usize>) -> Self::SerializeMap;
        serialize_struct_variant(&str, u32, &str, usize) -> Self::SerializeStructVariant;
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: &T,
    ) -> Outcome {
        Err(Stop::Declined)
    }

    fn is_human_readable(&self) -> bool {
        (self.slot.types.own.as_ref()).is_none_or(Shape::is_human_readable)
    }
}

impl ser::SerializeSeq for Items<'_, '_> {
    type Ok = ();
    type Error = Stop;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        let Writer { cx, level, .. } = self.list;
        write(
            cx,
            self.item,
            level + 1,
            value,
            cx.arena.push_null(&mut self.items),
        )
    }

    #[inline]
    fn end(self) -> Outcome {
        self.list.cx.arena.put_array(self.list.place, self.items);
        Ok(())
    }
}

impl ser::SerializeStruct for Fields<'_, '_> {
    type Ok = ();
    type Error = Stop;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Outcome {
        let field = self.fields.next().ok_or(Stop::Declined)?;
        require(*field.name == *name)?;
        let Writer { cx, level, .. } = self.structure;
        let place = &mut self.values[field.position];
        write(cx, &field.slot, level + 1, value, place)
    }

    #[inline]
    fn skip_field(&mut self, name: &'static str) -> Outcome {
        let next = self.fields.as_slice().first();
        require(next.is_some_and(|field| field.is_none_if_skipped))?;
        self.serialize_field(name, &None::<()>)
    }

    #[inline(always)]
    fn end(self) -> Outcome {
        require(self.fields.len() == 0)?;
        let Writer { cx, place, .. } = self.structure;
        cx.arena.put_struct(place, self.values);
        Ok(())
    }
}

impl ser::Error for Stop {
    fn custom<T: Display>(_: T) -> Self {
        Self::Declined
    }
}

impl Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value is left to the general writer")
    }
}

impl std::error::Error for Stop {}
