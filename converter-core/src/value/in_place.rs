//! Building values where they are to stay.
//!
//! A value that is built elsewhere and then moved is stored in narrow parts and loaded in wide ones,
//! which stalls the processor for longer than decoding the value took.

use crate::Value;

/// A vector of nulls, to be filled with the fields of a struct.
#[inline]
pub fn nulls(count: usize) -> Vec<Value> {
    // `vec![Value::Null; count]` would clone the null through a match on its variant.
    (0..count).map(|_| Value::Null).collect()
}

/// Appends a null, and returns it to be filled.
#[inline(always)]
pub fn push_null(values: &mut Vec<Value>) -> &mut Value {
    // `push` would build the null first, to drop it if making room fails.
    let index = values.len();
    values.extend(std::iter::once_with(|| Value::Null));
    &mut values[index]
}

/// Stores `value` in a place that holds a null, which needs no dropping.
#[inline(always)]
pub fn fill(place: &mut Value, value: Value) {
    debug_assert!(place.is_null());
    std::mem::forget(std::mem::replace(place, value));
}

/// [`fill`] with a string, for callers so large that the compiler would not build it in place.
#[inline(never)]
pub fn fill_text(place: &mut Value, text: &str) {
    fill(place, Value::from(text));
}
