//! The trait by which a type describes itself.

#[macro_use]
mod standard;

#[cfg(feature = "chrono-0_4")]
mod chrono_0_4;
mod describer;
#[cfg(feature = "jiff-1")]
mod jiff_1;
mod model;
mod shape;
#[cfg(feature = "time-0_3")]
mod time_0_3;

pub use describer::{
    Content, Describer, FieldDefault, FieldInfo, Skipped, Style, TypeInfo, VariantInfo,
};
pub(super) use model::{Body, Definition, Field, Model, Name, Record, Union, Variant, VariantKind};
pub(super) use shape::{DecimalKind, Digits, Integer, Scalar, Shape, Spelling, Time};

use super::{Dialect, Mapping};
use crate::{Limits, Result, Schema, TimeUnit};

/// A Rust type that has a Connect schema, and so one in Avro, Protobuf and JSON Schema.
///
/// Derive it with the macro of the same name, which `kconv` has under its feature `derive`. It is
/// implemented for the numbers, strings, collections and times of `std`, and under features for the
/// types of `uuid`, `rust_decimal`, `jiff`, `chrono`, `time` and `serde_json`.
///
/// A type with a `Serialize` of its own names the type that it is serialized like:
///
/// ```
/// use converter_core::{ConnectSchema, Describer, Description, Type};
///
/// /// It is serialized as `#rrggbb`.
/// struct Colour([u8; 3]);
///
/// impl ConnectSchema for Colour {
///     fn describe(types: &mut Describer) -> Description {
///         String::describe(types)
///     }
/// }
///
/// let palette = Vec::<Colour>::schema()?;
/// assert_eq!(palette.items().unwrap().base_type(), Type::String);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no Connect schema",
    label = "this type does not implement `ConnectSchema`",
    note = "for a type of your own, add `#[derive(ConnectSchema)]`",
    note = "for a type of uuid, rust_decimal, jiff, chrono, time or serde_json, turn on the feature of `kconv`: `uuid-1`, `rust_decimal-1`, `jiff-1`, `chrono-0_4`, `time-0_3` or `serde_json-1`",
    note = "for any other, name a type that is serialized alike, as in `#[connect(as = String)]`"
)]
pub trait ConnectSchema {
    /// Describes what the type's `Serialize` writes and its `Deserialize` reads.
    fn describe(types: &mut Describer) -> Description;

    /// The type's Connect schema, for [`Data::serialize`](crate::Data::serialize) and any converter.
    ///
    /// Each call builds it anew, so keep it.
    ///
    /// # Errors
    ///
    /// A configuration error if a value could not be read back, or two types have one name.
    fn schema() -> Result<Schema> {
        Mapping::new::<Self>(Dialect::Connect, Limits::default())?.schema()
    }

    /// Describes a list of this type. A list of `u8` is bytes.
    #[doc(hidden)]
    fn describe_list(types: &mut Describer) -> Description {
        Description(Shape::List(Box::new(Self::describe(types).0)))
    }
}

/// The structure of a Rust type, as [`ConnectSchema::describe`] gives it.
#[derive(Clone, Debug)]
pub struct Description(pub(super) Shape);

/// The types that `#[connect(scale = …)]` applies to.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no scale",
    label = "`scale` is for a decimal or a `u64`, alone or in an `Option` or a collection",
    note = "if it is serialized as a string of digits, add `as = kconv::Decimal`"
)]
pub trait HasScale {}

/// The types that `#[connect(unit = …)]` and `#[connect(truncate)]` apply to.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no unit of time",
    label = "`unit` and `truncate` are for a timestamp or a time of day, alone or in an `Option` or a collection"
)]
pub trait HasUnit {}

#[doc(hidden)]
impl Description {
    /// Carries out `#[connect(scale = …, precision = …)]`.
    #[must_use]
    pub fn with_scale<T: HasScale + ?Sized>(mut self, scale: u8, precision: u8) -> Self {
        if let Some(scalar) = self.0.scalar_mut() {
            let kind = match scalar {
                Scalar::Decimal(digits) => digits.kind,
                _ => DecimalKind::Unsigned64,
            };
            *scalar = Scalar::Decimal(Digits {
                kind,
                scale: Some(scale),
                precision,
            });
        }
        self
    }

    /// Carries out `#[connect(unit = …)]`.
    #[must_use]
    pub fn with_unit<T: HasUnit + ?Sized>(mut self, unit: TimeUnit) -> Self {
        if let Some(Scalar::Time(time)) = self.0.scalar_mut() {
            time.unit = unit;
        }
        self
    }

    /// Carries out `#[connect(truncate)]`.
    #[must_use]
    pub fn truncated<T: HasUnit + ?Sized>(mut self) -> Self {
        if let Some(Scalar::Time(time)) = self.0.scalar_mut() {
            time.truncates = true;
        }
        self
    }

    /// For a time that `#[serde(with = …)]` spells in ISO 8601.
    #[must_use]
    pub fn spelled_as_text(mut self) -> Self {
        if let Some(Scalar::Time(time)) = self.0.scalar_mut() {
            time.spelling = Spelling::Text;
        }
        self
    }
}
