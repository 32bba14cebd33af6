//! Where a reader's values go.

use std::ops::DerefMut;

use super::AnyValue;
use super::sealed::Sealed;
use crate::in_place::{fill, fill_text, nulls, push_null};
use crate::{Data, Schema, Value};

/// Makes the values of a message that lives for `'a`: [`Tree`] makes [`Value`]s, and an
/// [`&Arena`](super::Arena) makes [`BorrowedValue`](super::BorrowedValue)s. No other type can
/// implement this.
///
/// Values are built where they are to stay. Each `place` must hold a null.
pub trait Store<'a>: Copy + Sealed {
    /// A value. Its default is null.
    type Value: AnyValue;
    /// The items of an array or the values of a struct, while they are being read.
    type Parts: DerefMut<Target = [Self::Value]>;
    /// A value with its schema.
    type Data;

    /// Stores any value. This costs least for one that owns no memory, such as a number.
    fn put(self, place: &mut Self::Value, value: Value);

    /// Stores a string that is a part of the message.
    fn put_text(self, place: &mut Self::Value, text: &'a str);

    /// Stores any other string.
    fn copy_text(self, place: &mut Self::Value, text: &str);

    /// Stores bytes that are a part of the message.
    fn put_bytes(self, place: &mut Self::Value, bytes: &'a [u8]);

    /// Stores an array.
    fn put_array(self, place: &mut Self::Value, items: Self::Parts);

    /// Stores a struct.
    fn put_struct(self, place: &mut Self::Value, values: Self::Parts);

    /// No parts yet, but room for `capacity`.
    fn parts(self, capacity: usize) -> Self::Parts;

    /// `count` parts that are null.
    fn nulls(self, count: usize) -> Self::Parts;

    /// Appends a null, and returns it to be filled.
    fn push_null(self, parts: &mut Self::Parts) -> &mut Self::Value;

    /// Pairs a value with its schema.
    fn data(self, schema: Option<Schema>, value: Self::Value) -> Self::Data;

    /// Takes over data that was read as a tree.
    fn keep(self, data: Data) -> Self::Data;
}

/// The [`Store`] whose values own their contents.
#[derive(Clone, Copy, Debug)]
pub struct Tree;

impl<'a> Store<'a> for Tree {
    type Value = Value;
    type Parts = Vec<Value>;
    type Data = Data;

    #[inline(always)]
    fn put(self, place: &mut Value, value: Value) {
        fill(place, value);
    }

    #[inline(always)]
    fn put_text(self, place: &mut Value, text: &'a str) {
        fill_text(place, text);
    }

    #[inline(always)]
    fn copy_text(self, place: &mut Value, text: &str) {
        fill_text(place, text);
    }

    #[inline(always)]
    fn put_bytes(self, place: &mut Value, bytes: &'a [u8]) {
        fill(place, bytes.into());
    }

    #[inline(always)]
    fn put_array(self, place: &mut Value, items: Vec<Value>) {
        fill(place, Value::Array(items));
    }

    #[inline(always)]
    fn put_struct(self, place: &mut Value, values: Vec<Value>) {
        fill(place, Value::Struct(values));
    }

    #[inline(always)]
    fn parts(self, capacity: usize) -> Vec<Value> {
        Vec::with_capacity(capacity)
    }

    #[inline(always)]
    fn nulls(self, count: usize) -> Vec<Value> {
        nulls(count)
    }

    #[inline(always)]
    fn push_null(self, parts: &mut Vec<Value>) -> &mut Value {
        push_null(parts)
    }

    #[inline(always)]
    fn data(self, schema: Option<Schema>, value: Value) -> Data {
        Data::from_parts(schema, value)
    }

    #[inline(always)]
    fn keep(self, data: Data) -> Data {
        data
    }
}

impl Sealed for Tree {}
