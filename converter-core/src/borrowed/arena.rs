//! The memory of borrowed values.

use std::any::Any;
use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::fmt;
use std::ops::{Deref, DerefMut};

use bumpalo::Bump;

use super::sealed::Sealed;
use super::trees::Trees;
use super::{AnyValue, BorrowedData, BorrowedValue, Store, View};
use crate::{Converter, Data, DecodeContext, Result, Schema, Value};

/// An arena that one record has made larger than this gives its memory back.
const MOST_KEPT_BYTES: usize = 1 << 20;

/// Memory for the [`BorrowedValue`]s of one record at a time. Reuse it, so that reading need not
/// allocate.
///
/// ```
/// # pollster::block_on(async {
/// use converter_core::borrowed::{AnyValue, Arena, View};
/// use converter_core::{DecodeContext, Params, StringConverter};
///
/// let (converter, mut arena) = (StringConverter::new(&Params::new())?, Arena::new());
/// let mut headers = Vec::new();
/// let mut cx = DecodeContext::new("greetings", &mut headers);
///
/// let data = arena.decode(&converter, &mut cx, Some(b"hello")).await?;
/// assert!(matches!(data.value().view(), View::String("hello")));
/// # Ok::<(), converter_core::Error>(()) }).unwrap();
/// ```
#[derive(Default)]
pub struct Arena {
    /// It runs no destructors, so whatever owns memory goes into `trees`.
    bump: Bump,
    trees: OnceCell<Trees>,
    held: OnceCell<Box<dyn Any + Send>>,
}

/// The parts of an array or a struct in an arena.
#[derive(Debug)]
pub struct Parts<'a> {
    /// What follows the first `len` is null.
    room: &'a mut [BorrowedValue<'a>],
    len: usize,
}

impl Arena {
    /// An empty arena. It allocates nothing until it is used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a key or a value as [`Converter::decode`] does, in the place of the arena's last one.
    ///
    /// Any converter will do. A [`BorrowingConverter`](crate::BorrowingConverter) builds no tree.
    ///
    /// # Errors
    ///
    /// Those of the converter.
    pub async fn decode<'a>(
        &'a mut self,
        converter: &dyn Converter,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&'a [u8]>,
    ) -> Result<BorrowedData<'a>> {
        self.clear();
        if let Some((converter, bytes)) = converter.as_borrowing().zip(bytes)
            && let Some(data) = converter.decode_borrowed(cx, bytes, self)
        {
            return Ok(data);
        }
        let data = converter.decode(cx, bytes).await?;
        Ok(self.keep(data))
    }

    /// Lends `work` an empty arena that this thread reuses.
    #[inline]
    pub fn scoped<T>(work: impl FnOnce(&Self) -> T) -> T {
        thread_local!(static SPARE: Cell<Option<Box<Arena>>> = const { Cell::new(None) });
        // There is no spare one if a `Serialize` calls a codec in turn, or while the thread ends.
        let mut arena = SPARE
            .try_with(Cell::take)
            .ok()
            .flatten()
            .unwrap_or_default();
        let outcome = work(&arena);
        arena.clear();
        let _ = SPARE.try_with(|spare| spare.set(Some(arena)));
        outcome
    }

    /// Drops all values, and keeps the memory for the next.
    #[inline]
    pub fn clear(&mut self) {
        if let Some(mut trees) = self.trees.take() {
            trees.release();
        }
        self.held.take();
        match self.bump.allocated_bytes() {
            ..=MOST_KEPT_BYTES => self.bump.reset(),
            _ => self.bump = Bump::new(),
        }
    }

    /// Keeps one thing until the arena is cleared, so that it can be borrowed with the values.
    ///
    /// # Panics
    ///
    /// If the arena holds something already.
    #[doc(hidden)]
    pub fn hold<T: Any + Send>(&self, item: T) -> &T {
        let is_first = self.held.set(Box::new(item)).is_ok();
        match self.held.get().and_then(|held| held.downcast_ref()) {
            Some(item) if is_first => item,
            _ => unreachable!("an arena holds one thing at a time"),
        }
    }

    /// The value as a tree that lives for as long as it does.
    pub(crate) fn tree_of<'a>(&'a self, value: &BorrowedValue<'a>) -> &'a Value {
        match value.0 {
            View::Tree(tree) => tree,
            _ => self.own(value.to_tree().into_owned()),
        }
    }

    fn own(&self, tree: Value) -> &Value {
        self.trees.get_or_init(Trees::new).push(tree)
    }

    /// [`Store::put`] as a call, for a value whose variant is not known.
    #[inline(never)]
    pub(crate) fn put_any<'a>(&'a self, place: &mut BorrowedValue<'a>, value: Value) {
        self.put(place, value);
    }

    #[inline(always)]
    pub(crate) fn copy_bytes(&self, bytes: &[u8]) -> &[u8] {
        self.bump.alloc_slice_copy(bytes)
    }

    /// The view of a value that may own memory.
    #[inline(never)]
    fn view_of_owner(&self, value: Value) -> View<'_, BorrowedValue<'_>> {
        match &value {
            Value::String(text) => return View::String(self.bump.alloc_str(text)),
            Value::Bytes(bytes) => return View::Bytes(self.copy_bytes(bytes)),
            Value::Array(items) if items.is_empty() => return View::Array(&[]),
            _ => {}
        }
        match self.own(value) {
            Value::Decimal(decimal) => View::Decimal(decimal),
            tree => View::Tree(tree),
        }
    }

    #[cold]
    fn grow<'a>(&'a self, parts: &mut Parts<'a>) {
        let room = self.nulls((2 * parts.len).max(4)).room;
        room[..parts.len].copy_from_slice(parts);
        parts.room = room;
    }
}

impl<'a> Store<'a> for &'a Arena {
    type Value = BorrowedValue<'a>;
    type Parts = Parts<'a>;
    type Data = BorrowedData<'a>;

    // Where the caller names the variant, only that arm is left.
    #[inline(always)]
    fn put(self, place: &mut BorrowedValue<'a>, value: Value) {
        place.0 = match value {
            Value::Null => View::Null,
            Value::Boolean(value) => View::Boolean(value),
            Value::Int8(number) => View::Int8(number),
            Value::Int16(number) => View::Int16(number),
            Value::Int32(number) => View::Int32(number),
            Value::Int64(number) => View::Int64(number),
            Value::Float32(number) => View::Float32(number),
            Value::Float64(number) => View::Float64(number),
            Value::Date(days) => View::Date(days),
            Value::Time(millis) => View::Time(millis),
            Value::Timestamp(millis) => View::Timestamp(millis),
            Value::Decimal(ref decimal) if let Some(unscaled) = decimal.unscaled() => {
                let small = crate::Decimal::new(unscaled, decimal.scale());
                View::Decimal(self.bump.alloc(small))
            }
            _ => return place.0 = self.view_of_owner(value),
        };
        // These own nothing, but dropping one would be a call.
        std::mem::forget(value);
    }

    #[inline(always)]
    fn put_text(self, place: &mut BorrowedValue<'a>, text: &'a str) {
        place.0 = View::String(text);
    }

    #[inline(always)]
    fn copy_text(self, place: &mut BorrowedValue<'a>, text: &str) {
        place.0 = View::String(self.bump.alloc_str(text));
    }

    #[inline(always)]
    fn put_bytes(self, place: &mut BorrowedValue<'a>, bytes: &'a [u8]) {
        place.0 = View::Bytes(bytes);
    }

    #[inline(always)]
    fn put_array(self, place: &mut BorrowedValue<'a>, items: Parts<'a>) {
        place.0 = View::Array(&items.room[..items.len]);
    }

    #[inline(always)]
    fn put_struct(self, place: &mut BorrowedValue<'a>, values: Parts<'a>) {
        place.0 = View::Struct(&values.room[..values.len]);
    }

    #[inline(always)]
    fn parts(self, capacity: usize) -> Parts<'a> {
        Parts {
            len: 0,
            ..self.nulls(capacity)
        }
    }

    #[inline(always)]
    fn nulls(self, count: usize) -> Parts<'a> {
        Parts {
            room: self.bump.alloc_slice_fill_default(count),
            len: count,
        }
    }

    #[inline(always)]
    fn push_null<'p>(self, parts: &'p mut Parts<'a>) -> &'p mut BorrowedValue<'a> {
        if parts.len == parts.room.len() {
            self.grow(parts);
        }
        parts.len += 1;
        &mut parts.room[parts.len - 1]
    }

    #[inline(always)]
    fn data(self, schema: Option<Schema>, value: BorrowedValue<'a>) -> BorrowedData<'a> {
        BorrowedData::from_parts(schema.map(Cow::Owned), value)
    }

    fn keep(self, data: Data) -> BorrowedData<'a> {
        let ((schema, tree), mut value) = (data.into_parts(), BorrowedValue::default());
        self.put_any(&mut value, tree);
        self.data(schema, value)
    }
}

impl Sealed for &Arena {}

impl<'a> Deref for Parts<'a> {
    type Target = [BorrowedValue<'a>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.room[..self.len]
    }
}

impl DerefMut for Parts<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.room[..self.len]
    }
}

impl fmt::Debug for Arena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arena").finish_non_exhaustive()
    }
}
