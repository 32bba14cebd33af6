//! Where a writer's values come from.

use std::borrow::Cow;

use super::sealed::Sealed;
use crate::{Data, Decimal, Schema, Value};

/// A [`Value`] or a [`BorrowedValue`]. No other type can implement this.
pub trait AnyValue: Default + Sealed {
    /// What the value is.
    fn view(&self) -> View<'_, Self>;

    /// The value as a tree, which is copied unless it is one already.
    fn to_tree(&self) -> Cow<'_, Value>;

    /// Whether the value is null.
    #[inline(always)]
    fn is_null(&self) -> bool {
        matches!(self.view(), View::Null)
    }
}

/// The outermost level of a value whose parts are of the type `V`.
#[derive(Debug)]
#[non_exhaustive]
// As for `Value`, a plain and wide tag is the quickest to match on and to copy.
#[repr(u64)]
#[expect(missing_docs, reason = "each is the variant of `Value` with its name")]
pub enum View<'a, V> {
    Null,
    Boolean(bool),
    Int8(i8),
    Int16(i16),
    Int32(i32),
    Int64(i64),
    Float32(f32),
    Float64(f64),
    Date(i32),
    Time(i32),
    Timestamp(i64),
    String(&'a str),
    Bytes(&'a [u8]),
    Decimal(&'a Decimal),
    Array(&'a [V]),
    Struct(&'a [V]),
    /// A value that has no variant here, such as a map, or an array or a struct that its reader
    /// has built as a tree.
    Tree(&'a Value),
}

/// A value that borrows from a message and from an [`Arena`](super::Arena). Read it through
/// [`AnyValue`].
#[derive(Clone, Copy, Debug)]
pub struct BorrowedValue<'a>(pub(crate) View<'a, Self>);

/// A [`BorrowedValue`] with its schema, if it has one.
#[derive(Clone, Debug, Default)]
pub struct BorrowedData<'a> {
    schema: Option<Cow<'a, Schema>>,
    value: BorrowedValue<'a>,
}

impl<'a> BorrowedData<'a> {
    /// Pairs a schema and a value without checking them, as [`Data::from_parts`] does.
    #[inline]
    pub fn from_parts(schema: Option<Cow<'a, Schema>>, value: BorrowedValue<'a>) -> Self {
        Self { schema, value }
    }

    /// The schema.
    #[inline]
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_deref()
    }

    /// The value.
    #[inline]
    pub fn value(&self) -> &BorrowedValue<'a> {
        &self.value
    }

    /// A copy that owns its contents.
    pub fn to_data(&self) -> Data {
        Data::from_parts(self.schema().cloned(), self.value.to_tree().into_owned())
    }
}

impl AnyValue for Value {
    #[inline(always)]
    fn view(&self) -> View<'_, Self> {
        match *self {
            Self::Null => View::Null,
            Self::Boolean(value) => View::Boolean(value),
            Self::Int8(number) => View::Int8(number),
            Self::Int16(number) => View::Int16(number),
            Self::Int32(number) => View::Int32(number),
            Self::Int64(number) => View::Int64(number),
            Self::Float32(number) => View::Float32(number),
            Self::Float64(number) => View::Float64(number),
            Self::Date(days) => View::Date(days),
            Self::Time(millis) => View::Time(millis),
            Self::Timestamp(millis) => View::Timestamp(millis),
            Self::String(ref text) => View::String(text),
            Self::Bytes(ref bytes) => View::Bytes(bytes),
            Self::Decimal(ref decimal) => View::Decimal(decimal),
            Self::Array(ref items) => View::Array(items),
            Self::Struct(ref values) => View::Struct(values),
            _ => View::Tree(self),
        }
    }

    #[inline(always)]
    fn to_tree(&self) -> Cow<'_, Value> {
        Cow::Borrowed(self)
    }

    #[inline(always)]
    fn is_null(&self) -> bool {
        Self::is_null(self)
    }
}

impl AnyValue for BorrowedValue<'_> {
    #[inline(always)]
    fn view(&self) -> View<'_, Self> {
        self.0
    }

    fn to_tree(&self) -> Cow<'_, Value> {
        let copies = |parts: &[Self]| parts.iter().map(|it| it.to_tree().into_owned()).collect();
        Cow::Owned(match self.0 {
            View::Null => Value::Null,
            View::Boolean(value) => Value::Boolean(value),
            View::Int8(number) => Value::Int8(number),
            View::Int16(number) => Value::Int16(number),
            View::Int32(number) => Value::Int32(number),
            View::Int64(number) => Value::Int64(number),
            View::Float32(number) => Value::Float32(number),
            View::Float64(number) => Value::Float64(number),
            View::Date(days) => Value::Date(days),
            View::Time(millis) => Value::Time(millis),
            View::Timestamp(millis) => Value::Timestamp(millis),
            View::String(text) => text.into(),
            View::Bytes(bytes) => bytes.into(),
            View::Decimal(decimal) => decimal.clone().into(),
            View::Array(items) => Value::Array(copies(items)),
            View::Struct(values) => Value::Struct(copies(values)),
            View::Tree(value) => return Cow::Borrowed(value),
        })
    }
}

/// A null.
impl Default for BorrowedValue<'_> {
    #[inline(always)]
    fn default() -> Self {
        Self(View::Null)
    }
}

// A derive would ask for parts that are `Copy`.
impl<V> Clone for View<'_, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for View<'_, V> {}

impl Sealed for Value {}
impl Sealed for BorrowedValue<'_> {}
