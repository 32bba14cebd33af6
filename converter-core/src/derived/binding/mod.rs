//! A Rust type's way to and from the borrowed values of one schema, worked out once.
//!
//! A binding knows only the values that need no conversion: numbers, strings, bytes, options, lists
//! and structs. It hands each other value to the general writer and reader, as a tree. They also
//! make every error.

mod compile;
mod read;
mod write;

use std::borrow::Cow;
use std::sync::atomic::AtomicUsize;

use serde::{Deserialize, Serialize};

use super::Mapping;
use super::describe::Shape;
use crate::borrowed::{Arena, BorrowedData, BorrowedValue};
use crate::{DataRef, Kind, Result, Schema};

/// How the type of one [`Mapping`] is written and read under one schema.
#[derive(Debug)]
pub struct Binding {
    root: Slot,
    /// Slots name a struct by its position here, so that it can contain itself.
    structs: Vec<Struct>,
}

/// The place of one value.
#[derive(Debug)]
struct Slot {
    op: Op,
    /// How many structs of one field the schema has around the value.
    wrappers: usize,
    types: Box<Types>,
}

/// What the general writer and reader need to know of a slot.
#[derive(Debug)]
struct Types {
    /// `None` for a field that the Rust type does not have.
    own: Option<Shape>,
    /// With its wrappers.
    wire: Schema,
}

#[derive(Debug)]
#[repr(u8)]
enum Op {
    Boolean,
    Integer {
        kind: Kind,
        is_unsigned: bool,
    },
    Float32,
    Float64,
    /// A time's text is checked and respelled when it is written.
    String {
        is_time: bool,
    },
    Bytes,
    Option {
        inner: Box<Slot>,
        takes_null: bool,
    },
    List(Box<Slot>),
    Struct(usize),
    General,
}

#[derive(Debug, Default)]
struct Struct {
    /// One for each of the schema's fields: first the type's own in their order, if it is writable.
    members: Vec<Member>,
    /// How many fields the type has. `None` if a member would need its default to be written.
    own_count: Option<usize>,
    /// The positions of the members whose null stands for a field that is missing.
    defaulted: Vec<usize>,
    /// The address of serde's list of the fields' names, once it is known to be that of `members`.
    known_names: AtomicUsize,
}

#[derive(Debug)]
struct Member {
    /// serde's name for it, if the type has it.
    name: Box<str>,
    /// In the schema's struct.
    position: usize,
    is_none_if_skipped: bool,
    slot: Slot,
}

/// What all the values of one record share.
struct Context<'a> {
    mapping: &'a Mapping,
    structs: &'a [Struct],
    arena: &'a Arena,
}

impl Binding {
    /// The schema.
    pub fn schema(&self) -> &Schema {
        &self.root.types.wire
    }

    /// What [`Mapping::write`] gives, or `None` if that fails. `mapping` is the binding's own.
    #[inline]
    pub fn write<'a, T: Serialize + ?Sized>(
        &'a self,
        mapping: &'a Mapping,
        value: &T,
        arena: &'a Arena,
    ) -> Option<BorrowedData<'a>> {
        let (cx, mut written) = (self.context(mapping, arena), BorrowedValue::default());
        write::write(&cx, &self.root, 0, value, &mut written).ok()?;
        Some(BorrowedData::from_parts(
            Some(Cow::Borrowed(self.schema())),
            written,
        ))
    }

    /// What [`Mapping::read`] gives. `mapping` is the binding's own.
    #[inline]
    pub fn read<'a, T: Deserialize<'a>>(
        &'a self,
        mapping: &'a Mapping,
        value: &BorrowedValue<'a>,
        arena: &'a Arena,
    ) -> Result<T> {
        let cx = self.context(mapping, arena);
        // A `Deserialize` of the user's own may refuse a struct's values without their names.
        T::deserialize(read::Reader::new(&cx, &self.root, value)).or_else(|_| {
            mapping.read(DataRef::new(
                Some(self.schema().as_ref()),
                arena.tree_of(value),
            ))
        })
    }

    #[inline]
    fn context<'a>(&'a self, mapping: &'a Mapping, arena: &'a Arena) -> Context<'a> {
        Context {
            mapping,
            structs: &self.structs,
            arena,
        }
    }
}
