//! How the values of one Connect schema are written as one message.

use std::ops::RangeInclusive;

use converter_core::{Error, Kind, LogicalType, Text, Value};

use super::output::Tag;
use crate::schema::Scalar;

#[derive(Debug, Default)]
pub(super) struct StructWritePlan {
    pub(super) arity: usize,
    /// By rising number.
    pub(super) fields: Vec<FieldWritePlan>,
    pub(super) rules: Vec<Rule>,
}

#[derive(Debug)]
pub(super) struct FieldWritePlan {
    /// The position of the value in the Connect struct.
    pub(super) position: usize,
    pub(super) slot: Slot,
    pub(super) name: Box<str>,
}

/// A place for one value.
#[derive(Debug)]
pub(super) struct Slot {
    pub(super) op: Op,
    pub(super) tag: Tag,
    /// Whether a zero is written, because a reader can tell it from an absent field.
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
    /// Any integer as any integer type, or a Decimal as an unsigned one, if it is in range.
    Integer(Box<Integer>),
    /// Another scalar that can hold the value, which only a registered schema asks for.
    Converted(Scalar),
    /// A string as the number of an enum's constant.
    Symbol(Box<Symbols>),
    /// An integer as the number of an enum's constant, where not every number will do.
    Constant(Box<Constants>),
    Decimal,
    /// A Decimal with the scale that the field's option declares.
    Rescaled(i32),
    Date,
    Time,
    Timestamp,
    /// A date or a time that is stored as a plain integer, as the message for it.
    Counted(LogicalType),
    Wrapper(Box<Slot>),
    /// A struct, by the position of its plan.
    Struct(usize),
    /// A struct, and the tag that ends it.
    Group(Box<(usize, Tag)>),
    List(Box<Slot>),
    Packed(Box<Slot>),
    Map(Box<Entry>),
    /// One member of a union.
    Member(Box<FieldWritePlan>),
    /// Only a null can be written.
    Refuse(Error),
}

#[derive(Debug)]
pub(super) struct Integer {
    pub(super) scalar: Scalar,
    pub(super) range: RangeInclusive<i64>,
    /// Whether Java would take a negative number for the bits of a large one.
    pub(super) may_be_bits: bool,
}

#[derive(Debug)]
pub(super) struct Symbols {
    pub(super) numbers: foldhash::HashMap<Text, i32>,
    /// What reading puts before a number that is no constant, if the enum can hold one.
    pub(super) unknown_prefix: Option<String>,
}

#[derive(Debug)]
pub(super) struct Constants {
    /// The numbers of a closed enum, whose readers drop any other number.
    pub(super) only: Option<foldhash::HashSet<i32>>,
    /// The data's numbers whose symbols have other numbers in the target's enum.
    pub(super) moved: foldhash::HashSet<i32>,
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
    /// The field has no presence, so it would be read as zero.
    Zero,
    /// The field is repeated, so it would be read as empty.
    Empty,
    /// The value is a map's key or value, which would be read as its default.
    InMap,
}

/// What must hold of a struct's values taken together.
#[derive(Debug)]
pub(super) enum Rule {
    /// A union has exactly one member set.
    Union {
        position: usize,
        name: Box<str>,
        arity: usize,
        is_optional: bool,
    },
    /// At most one of the fields at these positions in the plan is set, as they share a oneof.
    Exclusive { oneof: Box<str>, fields: Vec<usize> },
}
