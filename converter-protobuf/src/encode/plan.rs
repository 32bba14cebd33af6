//! How the values of one Connect schema are written as one message.

use std::ops::RangeInclusive;

use converter_core::internal::Kind;
use converter_core::{Error, Text, Value};

use super::output::Tag;
use crate::schema::Scalar;

#[derive(Debug, Default)]
pub(super) struct StructPlan {
    pub(super) arity: usize,
    /// By rising number.
    pub(super) fields: Vec<FieldPlan>,
    pub(super) rules: Vec<Rule>,
}

#[derive(Debug)]
pub(super) struct FieldPlan {
    /// Of the value in the struct.
    pub(super) position: usize,
    pub(super) slot: Slot,
    pub(super) name: Box<str>,
}

/// A place for one value.
#[derive(Debug)]
pub(super) struct Slot {
    pub(super) op: Op,
    pub(super) tag: Tag,
    /// Whether a zero is written, since a reader can tell it from nothing.
    pub(super) keeps_zero: bool,
    pub(super) kind: Kind,
    pub(super) on_null: OnNull,
}

#[derive(Debug)]
#[repr(u8)]
pub(super) enum Op {
    Bool,
    Int32,
    Int64,
    Float,
    Double,
    String,
    Bytes,
    /// Any integer as any integer type, if it is in range.
    Integer(Box<Integer>),
    /// Another scalar that can hold the value, which only a registered schema asks for.
    Converted(Scalar),
    /// A string as the number of an enum's constant.
    Symbol(Box<foldhash::HashMap<Text, i32>>),
    /// An int32 as a proto2 enum, which readers drop unless it is among these numbers.
    Constant(Box<foldhash::HashSet<i32>>),
    Decimal,
    Date,
    Time,
    Timestamp,
    Wrapper(Box<Slot>),
    /// By the position of its plan.
    Struct(usize),
    List(Box<Slot>),
    Packed(Box<Slot>),
    Map(Box<Entry>),
    /// One member of a union.
    Member(Box<FieldPlan>),
    /// Only a null can be written.
    Refuse(Error),
}

#[derive(Debug)]
pub(super) struct Integer {
    pub(super) scalar: Scalar,
    pub(super) range: RangeInclusive<i64>,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) key: Slot,
    pub(super) value: Slot,
    pub(super) is_key_first: bool,
}

#[derive(Debug)]
pub(super) enum OnNull {
    Skip,
    Default(Box<Value>),
    /// The Connect schema allows no null.
    Mismatch,
    /// The field is `required` in Protobuf.
    Required,
    /// The value is an item of a list.
    InList,
}

/// What must hold of a struct's values taken together.
#[derive(Debug)]
pub(super) enum Rule {
    /// A union has exactly one member set.
    Union { position: usize, name: Box<str>, arity: usize, is_optional: bool },
    /// At most one of the fields at these positions in the plan is set, as they share a oneof.
    Exclusive { oneof: Box<str>, fields: Vec<usize> },
}
