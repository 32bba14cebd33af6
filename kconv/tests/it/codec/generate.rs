//! Random values, of which many are the zeros, the empty and the extreme ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, SystemTime};

use proptest::collection::{btree_map, btree_set, hash_map, vec};
use proptest::prelude::*;

/// Like proptest's `Arbitrary`, which cannot be implemented for other crates' types.
pub(super) trait Any: Sized + Clone + std::fmt::Debug + 'static {
    fn any() -> BoxedStrategy<Self>;
}

macro_rules! any {
    ($($(impl<$($parameter:ident $(: $($bound:path),+)?);*>)? for $type:ty => $strategy:expr;)*) => {$(
        impl$(<$($parameter: Any $($(+ $bound)+)?),*>)? Any for $type {
            fn any() -> BoxedStrategy<Self> {
                $strategy.boxed()
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty),*) => {any! {$(
        for $type => prop_oneof![3 => any::<$type>(), 1 => Just(0), 1 => Just(<$type>::MIN), 1 => Just(<$type>::MAX)];
    )*}};
}

integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

/// The years 1 to 9998, in nanoseconds since 1970, in steps of `unit`.
fn nanos(unit: i128) -> impl Strategy<Value = i128> + Clone {
    const SECOND: i128 = 1_000_000_000;
    let all = -62_135_596_800 * SECOND..253_370_764_800 * SECOND;
    prop_oneof![3 => all, 1 => Just(0), 1 => -SECOND..SECOND].prop_map(move |it| it / unit * unit)
}

fn micros<T: std::fmt::Debug>(convert: fn(i128) -> T) -> impl Strategy<Value = T> {
    nanos(1000).prop_map(convert)
}

fn jiff_at(nanos: i128) -> jiff::Timestamp {
    jiff::Timestamp::from_nanosecond(nanos).unwrap()
}

fn chrono_at(nanos: i128) -> chrono::DateTime<chrono::Utc> {
    chrono::DateTime::from_timestamp_micros((nanos / 1000) as i64).unwrap()
}

fn time_at(nanos: i128) -> time::OffsetDateTime {
    time::OffsetDateTime::from_unix_timestamp_nanos(nanos).unwrap()
}

fn civil_at(nanos: i128) -> jiff::civil::DateTime {
    jiff::tz::Offset::UTC.to_datetime(jiff_at(nanos))
}

any! {
    for bool => any::<bool>();
    for char => any::<char>();
    // Neither NaN, which equals nothing, nor the infinities, which JSON lacks.
    for f32 => any::<f32>().prop_filter("finite", |it| it.is_finite());
    for f64 => any::<f64>().prop_filter("finite", |it| it.is_finite());
    for String => vec(any::<char>(), 0..4).prop_map(String::from_iter);
    for uuid::Uuid => u128::any().prop_map(uuid::Uuid::from_u128);
    for rust_decimal::Decimal => (-(1_i128 << 96) + 1..1 << 96, 0..96, 0..=28_u32)
        .prop_map(|(it, shift, scale)| rust_decimal::Decimal::from_i128_with_scale(it >> shift, scale));
    for kconv::Decimal => (i128::any(), -5..150).prop_map(|(it, scale)| kconv::Decimal::new(it, scale));

    for Duration => nanos(1).prop_map(|it| Duration::from_nanos_u128(it.unsigned_abs()));
    for SystemTime => micros(|it| SystemTime::from(time_at(it.abs())));
    for jiff::Timestamp => micros(jiff_at);
    for jiff::ZonedDateTime => (nanos(1), -23..24_i8).prop_map(|(it, hours)| {
        jiff::ZonedDateTime::new(jiff_at(it), jiff::tz::TimeZone::fixed(jiff::tz::offset(hours)))
    });
    for jiff::civil::DateTime => micros(civil_at);
    for jiff::civil::Date => micros(|it| civil_at(it).date());
    for jiff::civil::Time => micros(|it| civil_at(it).time());
    for jiff::SignedDuration => nanos(1).prop_map(jiff::SignedDuration::from_nanos_i128);
    for chrono::DateTime<chrono::Utc> => micros(chrono_at);
    for chrono::DateTime<chrono::FixedOffset> => (micros(chrono_at), -1439..1440).prop_map(|(it, minutes)| {
        it.with_timezone(&chrono::FixedOffset::east_opt(minutes * 60).unwrap())
    });
    for chrono::NaiveDateTime => micros(|it| chrono_at(it).naive_utc());
    for chrono::NaiveDate => micros(|it| chrono_at(it).date_naive());
    for chrono::NaiveTime => micros(|it| chrono_at(it).time());
    for chrono::TimeDelta => i64::any().prop_map(chrono::TimeDelta::nanoseconds);
    for time::OffsetDateTime => micros(time_at);
    for time::UtcDateTime => micros(|it| time_at(it).to_utc());
    for time::PrimitiveDateTime => micros(|it| time_at(it).date().with_time(time_at(it).time()));
    for time::Date => micros(|it| time_at(it).date());
    for time::Time => micros(|it| time_at(it).time());
    for time::Duration => i64::any().prop_map(time::Duration::nanoseconds);

    impl<T> for Option<T> => proptest::option::of(T::any());
    impl<T> for Vec<T> => vec(T::any(), 0..3);
    impl<T: Ord> for BTreeSet<T> => btree_set(T::any(), 0..3);
    impl<K: Ord; V> for BTreeMap<K, V> => btree_map(K::any(), V::any(), 0..3);
    impl<K: Eq, std::hash::Hash; V> for HashMap<K, V> => hash_map(K::any(), V::any(), 0..3);
}

/// Declares structs whose fields are random, each by its type or by the strategy after `=`.
macro_rules! random {
    ($($(#[$outer:meta])* struct $name:ident {
        $($(#[$inner:meta])* $field:ident: $type:ty $(= $strategy:expr)?,)*
    })*) => {$(
        super::typed! { $(#[$outer])* struct $name { $($(#[$inner])* $field: $type,)* } }

        impl Any for $name {
            fn any() -> BoxedStrategy<Self> {
                random!(@all $(random!(@one $type $(, $strategy)?)),*)
                    .prop_map(|random!(@all $($field),*)| Self { $($field),* })
                    .boxed()
            }
        }
    )*};
    (@one $type:ty) => { <$type>::any() };
    (@one $type:ty, $strategy:expr) => { $strategy.boxed() };
    // proptest's tuples end at twelve, so these are nested pairs.
    (@all $last:ident) => { $last };
    (@all $first:ident, $($rest:ident),+) => { ($first, random!(@all $($rest),+)) };
    (@all $last:expr) => { $last };
    (@all $first:expr, $($rest:expr),+) => { ($first, random!(@all $($rest),+)).boxed() };
}
pub(super) use random;
