//! Values that borrow their strings and lie in a reused [`Arena`], for a record that is read once.
//!
//! A [`Value`](crate::Value) is a tree of allocations that owns its contents. Where a record only
//! passes on, to another format, a Rust type or an Arrow batch, a [`BorrowedValue`] does without
//! them. `Pipeline` and `Codec` use it by themselves, and [`Arena::decode`] gives one to you.
//!
//! # In a converter of your own
//!
//! Write the reader once, generic over a [`Store`], and the writer once, generic over
//! [`AnyValue`]. Then offer them as a [`BorrowingConverter`](crate::BorrowingConverter) too. Only
//! scalars, structs and arrays need be generic: [`Store::put`] takes any other value as a tree, and
//! [`AnyValue::to_tree`] gives one.
//!
//! ```
//! use converter_core::borrowed::{AnyValue, Arena, Store, Tree, View};
//! use converter_core::Value;
//!
//! fn read_words<'a, S: Store<'a>>(store: S, line: &'a str) -> S::Value {
//!     let (mut value, mut words) = (S::Value::default(), store.parts(4));
//!     for word in line.split(' ') {
//!         store.put_text(store.push_null(&mut words), word);
//!     }
//!     store.put_array(&mut value, words);
//!     value
//! }
//!
//! fn letters(value: &impl AnyValue) -> usize {
//!     match value.view() {
//!         View::String(word) => word.len(),
//!         View::Array(words) => words.iter().map(letters).sum(),
//!         _ => 0,
//!     }
//! }
//!
//! let arena = Arena::new();
//! let (tree, borrowed) = (read_words(Tree, "to be"), read_words(&arena, "to be"));
//! assert_eq!(tree, Value::Array(vec!["to".into(), "be".into()]));
//! assert_eq!(*borrowed.to_tree(), tree);
//! assert_eq!((letters(&tree), letters(&borrowed)), (4, 4));
//! ```

mod arena;
mod store;
mod trees;
mod value;

pub use arena::Arena;
pub use store::{Store, Tree};
pub use value::{AnyValue, BorrowedData, BorrowedValue, View};

mod sealed {
    pub trait Sealed {}
}
