//! How one message is read as Connect values.

use converter_core::{Text, Type, Value};

use crate::schema::Scalar;

#[derive(Debug, Default)]
pub(super) struct MessageReadPlan {
    /// By rising number.
    pub(super) fields: Vec<FieldReadPlan>,
    /// For each low number, its position in `fields`, or one beyond them.
    pub(super) by_number: Vec<u32>,
    /// For each low number, its field if that is a single scalar, as most are.
    pub(super) scalars: Vec<Option<ScalarField>>,
    /// For each position in the struct, the value of a field that is absent.
    pub(super) absent: Vec<Value>,
    /// The positions at which that is not null.
    pub(super) defaulted: Vec<usize>,
    /// What is left to do about a position that is still null in the end.
    pub(super) gaps: Vec<Gap>,
    /// How many values the defaults count as, long ones as several.
    pub(super) weight: usize,
    /// Of a map's entries: whether the last of a key wins, as in a `map<>`.
    pub(super) may_repeat_keys: bool,
}

/// All that the scan needs of a [`FieldReadPlan`] that reads a scalar, in one look-up.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScalarField {
    pub(super) tag: u32,
    pub(super) position: usize,
    pub(super) scalar: Scalar,
}

#[derive(Debug)]
pub(super) struct FieldReadPlan {
    /// Of one value that is not packed.
    pub(super) tag: u32,
    /// In the struct. The members of a oneof share one.
    pub(super) position: usize,
    pub(super) read: Read,
    pub(super) name: Box<str>,
}

#[derive(Debug)]
#[repr(u8)]
pub(super) enum Read {
    /// The commonest [`Leaf`], kept apart for speed.
    Scalar(Scalar),
    One(Item),
    List(Item),
    /// By the position of its entries' plan.
    Map(usize),
    Member(Item, Place),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Item {
    Leaf(Leaf),
    Nested(Nested),
}

/// A value whose last occurrence wins.
#[derive(Clone, Copy, Debug)]
pub(super) enum Leaf {
    Scalar(Scalar),
    Narrow(Scalar, Type),
    /// An unsigned integer as a Decimal.
    Decimal(Scalar),
    /// By the position of its plan.
    Enum(usize),
}

/// A message, whose occurrences merge.
#[derive(Clone, Copy, Debug)]
pub(super) enum Nested {
    /// By the position of its plan.
    Struct(usize),
    Wrapper(Scalar),
    /// A `UInt64Value` as a Decimal.
    DecimalWrapper,
    Decimal,
    Date,
    Time,
    Timestamp,
    Variant,
}

/// Where a member of a oneof goes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Union {
        index: usize,
        arity: usize,
    },
    /// This far behind the first member.
    Flat {
        offset: usize,
    },
}

#[derive(Debug)]
pub(super) struct Gap {
    pub(super) position: usize,
    pub(super) name: Box<str>,
    pub(super) fill: Fill,
}

#[derive(Debug)]
pub(super) enum Fill {
    /// An error, unless the whole message is absent: then this default.
    Required(Value),
    /// The empty message of this plan.
    Empty(usize),
}

#[derive(Debug)]
pub(super) struct EnumReadPlan {
    pub(super) unknown_prefix: String,
    /// By rising number, without aliases.
    pub(super) constants: Vec<(i32, Text)>,
    /// Whether an unknown number is an unknown field, as in proto2.
    pub(super) is_closed: bool,
    pub(super) is_read_as_number: bool,
}

impl MessageReadPlan {
    #[inline(always)]
    pub(super) fn field(&self, number: u32) -> Option<&FieldReadPlan> {
        let position = match self.by_number.get(number as usize) {
            Some(&position) => position as usize,
            None => self
                .fields
                .binary_search_by_key(&number, |field| field.tag >> 3)
                .ok()?,
        };
        self.fields.get(position)
    }
}

impl FieldReadPlan {
    pub(super) fn as_scalar(&self) -> Option<ScalarField> {
        let Read::Scalar(scalar) = self.read else {
            return None;
        };
        Some(ScalarField {
            tag: self.tag,
            position: self.position,
            scalar,
        })
    }
}

impl EnumReadPlan {
    /// `None` for a number that a closed enum lacks.
    pub(super) fn value(&self, number: i32) -> Option<Value> {
        let found = self
            .constants
            .binary_search_by_key(&number, |&(number, _)| number);
        Some(match found {
            Err(_) if self.is_closed => return None,
            _ if self.is_read_as_number => Value::Int32(number),
            Ok(index) => Value::String(self.constants[index].1.clone()),
            Err(_) => format!("{}{number}", self.unknown_prefix).into(),
        })
    }
}
