//! The descriptions of the types of `std`, and of decimals, UUIDs and JSON.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{
    ConnectSchema, DecimalKind, Describer, Description, Digits, HasScale, HasUnit, Integer, Scalar,
    Shape, Spelling, Time,
};
use crate::Decimal;
use crate::typed::Form;

/// Implements the trait for types without parts.
macro_rules! scalars {
    ($($($type:ty),+ => $scalar:expr;)*) => {$($(
        impl super::ConnectSchema for $type {
            fn describe(_: &mut super::Describer) -> super::Description {
                super::Description(super::Shape::Scalar($scalar))
            }
        }
    )+)*};
}

scalars! {
    bool => Scalar::Boolean;
    i8, NonZero<i8> => Scalar::Integer(Integer::I8);
    i16, NonZero<i16> => Scalar::Integer(Integer::I16);
    i32, NonZero<i32> => Scalar::Integer(Integer::I32);
    i64, isize, NonZero<i64>, NonZero<isize> => Scalar::Integer(Integer::I64);
    NonZero<u8> => Scalar::Integer(Integer::U8);
    u16, NonZero<u16> => Scalar::Integer(Integer::U16);
    u32, NonZero<u32> => Scalar::Integer(Integer::U32);
    u64, usize, NonZero<u64>, NonZero<usize> => Scalar::Integer(Integer::U64);
    i128, u128 => Scalar::Decimal(Digits {
        kind: DecimalKind::Integer128,
        scale: Some(0),
        precision: 39,
    });
    f32 => Scalar::Float32;
    f64 => Scalar::Float64;
    char, str, String, PathBuf, IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr => Scalar::String;
    Decimal => Digits::of_any_scale(DecimalKind::Exact);
    Duration => Time::scalar(Form::Duration, Spelling::SecondsAndNanos);
    SystemTime => Time::scalar(Form::Instant, Spelling::SecondsAndNanos);
}

impl HasScale for u64 {}
impl HasScale for Decimal {}
impl HasUnit for SystemTime {}

impl ConnectSchema for u8 {
    fn describe(_: &mut Describer) -> Description {
        Description(Shape::Scalar(Scalar::Integer(Integer::U8)))
    }

    fn describe_list(_: &mut Describer) -> Description {
        Description(Shape::Scalar(Scalar::Bytes))
    }
}

/// Implements the trait for types that hold a `T`, and passes on the markers of that.
macro_rules! containers {
    ($describe:path: $([$($generics:tt)*] $type:ty),+) => {$(
        impl<$($generics)*> ConnectSchema for $type where T: ConnectSchema {
            fn describe(types: &mut Describer) -> Description {
                $describe(types)
            }
        }
        impl<$($generics)*> HasScale for $type where T: HasScale {}
        impl<$($generics)*> HasUnit for $type where T: HasUnit {}
    )+};
}

containers!(T::describe:
    [T: ?Sized] &T, [T: ?Sized] Box<T>, [T: ?Sized] Rc<T>, [T: ?Sized] Arc<T>,
    [T: ?Sized + ToOwned] Cow<'_, T>);
containers!(T::describe_list:
    [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>);
containers!(describe_set::<T>: [T] BTreeSet<T>, [T, S] HashSet<T, S>);
containers!(describe_option::<T>: [T] Option<T>);
containers!(describe_map::<K, T>:
    [K: ConnectSchema, T] BTreeMap<K, T>, [K: ConnectSchema, T, S] HashMap<K, T, S>);

fn describe_set<T: ConnectSchema>(types: &mut Describer) -> Description {
    Description(Shape::List(part::<T>(types)))
}

fn describe_option<T: ConnectSchema>(types: &mut Describer) -> Description {
    Description(Shape::Option(part::<T>(types)))
}

fn describe_map<K: ConnectSchema, V: ConnectSchema>(types: &mut Describer) -> Description {
    Description(Shape::Map(part::<K>(types), part::<V>(types)))
}

fn part<T: ConnectSchema>(types: &mut Describer) -> Box<Shape> {
    Box::new(T::describe(types).0)
}

#[cfg(feature = "uuid-1")]
scalars!(uuid::Uuid => Scalar::Uuid;);

#[cfg(feature = "rust_decimal-1")]
scalars!(rust_decimal::Decimal => Digits::of_any_scale(DecimalKind::RustDecimal););
#[cfg(feature = "rust_decimal-1")]
impl HasScale for rust_decimal::Decimal {}

#[cfg(feature = "serde_json-1")]
scalars!(serde_json::Value => Scalar::Json;);
