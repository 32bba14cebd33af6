//! Whatever value of a derived type is written, it reads back equal in every format.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, SystemTime};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use rust_decimal::Decimal;
use uuid::Uuid;

use super::borrowed::TreeWay;
use super::generate::{Any, random};
use super::{TOPIC, Typed, benches, built, typed};

random! {
    struct Scalars {
        boolean: bool,
        tiny: i8,
        small: i16,
        int: i32,
        long: i64,
        huge: i128,
        byte: u8,
        unsigned_small: u16,
        unsigned_int: u32,
        unsigned_long: u64 = (0..=i64::MAX.cast_unsigned()),
        #[connect(scale = 0)]
        hash: u64,
        unsigned_huge: u128,
        float: f32,
        double: f64,
        letter: char,
        text: String,
        bytes: Vec<u8>,
        id: Uuid,
        #[connect(scale = 2)]
        total: Decimal = i64::any().prop_map(|it| Decimal::new(it, 2)),
        any_scale: Decimal,
        exact: kconv::Decimal,
    }

    struct Times {
        duration: Duration,
        system: SystemTime,
        instant: jiff::Timestamp,
        #[connect(unit = "nanos")]
        fine: jiff::Timestamp = i64::any().prop_map(|it| jiff::Timestamp::from_nanosecond(it.into()).unwrap()),
        #[connect(unit = "millis")]
        coarse: Vec<jiff::Timestamp> = vec(i32::any().prop_map(|it| jiff::Timestamp::from_millisecond(it.into()).unwrap()), 0..3),
        #[connect(unit = "nanos")]
        fine_time: jiff::civil::Time = (0..1_000_000_000).prop_map(|it| jiff::civil::time(23, 59, 59, it)),
        zoned: jiff::ZonedDateTime,
        civil: jiff::civil::DateTime,
        date: jiff::civil::Date,
        time: jiff::civil::Time,
        signed: jiff::SignedDuration,
        chrono_instant: chrono::DateTime<chrono::Utc>,
        chrono_zoned: chrono::DateTime<chrono::FixedOffset>,
        chrono_civil: chrono::NaiveDateTime,
        chrono_date: chrono::NaiveDate,
        chrono_time: chrono::NaiveTime,
        chrono_delta: chrono::TimeDelta,
        time_instant: time::OffsetDateTime,
        #[serde(with = "time::serde::rfc3339::option")]
        time_text: Option<time::OffsetDateTime>,
        time_utc: time::UtcDateTime,
        time_civil: time::PrimitiveDateTime,
        time_date: time::Date,
        time_time: time::Time,
        time_duration: time::Duration,
    }

    #[connect(name = "test.Containers")]
    #[serde(rename_all = "kebab-case")]
    struct Containers {
        maybe_number: Option<i32>,
        maybe_text: Option<String>,
        maybe_bytes: Option<Vec<u8>>,
        maybe_list: Option<Vec<i32>>,
        maybe_map: Option<BTreeMap<String, bool>>,
        maybe_status: Option<Status>,
        maybe_payment: Option<Payment>,
        twice: Option<Option<i32>>,
        thrice: Option<Option<Option<Card>>>,
        with_nulls: Vec<Option<String>>,
        nested: Vec<Vec<Option<Vec<i64>>>>,
        nested_options: Vec<Option<Option<Status>>>,
        named_like_a_wrapper: Vec<Option<OptionalCount>>,
        set: BTreeSet<u8>,
        payments: Vec<Payment>,
        by_number: HashMap<i64, Option<Duration>>,
        by_flag: BTreeMap<bool, Vec<Status>>,
        by_status: BTreeMap<Status, BTreeMap<u32, Payment>>,
        by_id: BTreeMap<Uuid, Card>,
        by_date: BTreeMap<jiff::civil::Date, jiff::Timestamp>,
        by_bytes: BTreeMap<Vec<u8>, Status>,
        by_struct: BTreeMap<Card, f32>,
        by_option: BTreeMap<Option<String>, String>,
        #[connect(scale = 3)]
        prices: BTreeMap<String, Decimal> = String::any().prop_map(|it| [(it, Decimal::new(-1500, 3))].into()),
        page: Page<Card> = Vec::any().prop_map(|items| Page { items }),
        other_page: Page<Option<i16>> = Vec::any().prop_map(|items| Page { items }),
        #[serde(skip_serializing_if = "Option::is_none")]
        skipped_none: Option<u16>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        skipped_empty: Vec<Card>,
        #[serde(default = "five", skip_serializing_if = "is_five")]
        skipped_default: i32 = (4..7),
        #[serde(default = "some_five")]
        null_beside_default: Option<i32>,
    }

    #[derive(Eq, PartialOrd, Ord)]
    struct Card {
        number: String,
        status: Status,
    }

    struct OptionalCount {
        value: Option<u8>,
    }

    // serde holds flattened fields in a buffer before it knows their types.
    struct Flattened {
        #[serde(flatten)]
        times: Times,
        #[serde(flatten)]
        containers: Containers,
        #[serde(flatten)]
        numbers: Numbers,
        events: Vec<Event>,
    }

    struct Numbers {
        #[connect(scale = 0)]
        hash: u64,
        float: f32,
        bytes: Vec<u8>,
        any_scale: Decimal,
        exact: kconv::Decimal,
    }
}

fn five() -> i32 {
    5
}

fn is_five(number: &i32) -> bool {
    *number == 5
}

fn some_five() -> Option<i32> {
    Some(5)
}

typed! {
    #[derive(Copy, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "kebab-case")]
    enum Status { New, InProgress, #[serde(rename = "2fa")] TwoFactor }

    struct Page<T> { items: Vec<T> }

    enum Payment {
        Cash,
        Voucher,
        Card(Card),
        SecondCard(Card),
        Email(String),
        Phone(String),
        Maybe(Option<i32>),
        Many(Vec<Payment>),
        Status(Status),
        Value(Empty),
        Split(i32, Option<String>),
        Transfer { iban: String, reference: Option<Box<Payment>> },
    }

    struct Empty;

    #[serde(tag = "type", rename_all = "snake_case")]
    enum Event {
        Started,
        Stopped,
        Charged(Card),
        Refunded(Card),
        Paid { with: Payment, at: jiff::Timestamp },
    }

    struct Tree { label: Label, left: Option<Box<Tree>>, children: Vec<Tree> }

    struct Label(String);
}

impl Any for Status {
    fn any() -> BoxedStrategy<Self> {
        proptest::sample::select(&[Self::New, Self::InProgress, Self::TwoFactor][..]).boxed()
    }
}

impl Any for Payment {
    fn any() -> BoxedStrategy<Self> {
        let leaf = proptest::strategy::Union::new([
            proptest::sample::select(vec![Self::Cash, Self::Voucher, Self::Value(Empty)]).boxed(),
            Card::any().prop_map(Self::Card).boxed(),
            Card::any().prop_map(Self::SecondCard).boxed(),
            String::any().prop_map(Self::Email).boxed(),
            String::any().prop_map(Self::Phone).boxed(),
            Option::any().prop_map(Self::Maybe).boxed(),
            Status::any().prop_map(Self::Status).boxed(),
            (i32::any(), Option::any())
                .prop_map(|(a, b)| Self::Split(a, b))
                .boxed(),
        ]);
        let branch = |inner: BoxedStrategy<Self>| {
            let reference = proptest::option::of(inner.clone().prop_map(Box::new));
            let transfer = |(iban, reference)| Self::Transfer { iban, reference };
            prop_oneof![
                vec(inner, 0..3).prop_map(Self::Many),
                (String::any(), reference).prop_map(transfer),
            ]
        };
        leaf.prop_recursive(2, 6, 2, branch).boxed()
    }
}

impl Any for Event {
    fn any() -> BoxedStrategy<Self> {
        prop_oneof![
            Just(Self::Started),
            Just(Self::Stopped),
            Card::any().prop_map(Self::Charged),
            Card::any().prop_map(Self::Refunded),
            (Payment::any(), jiff::Timestamp::any()).prop_map(|(with, at)| Self::Paid { with, at }),
        ]
        .boxed()
    }
}

impl Any for Tree {
    fn any() -> BoxedStrategy<Self> {
        let tree = |(label, left, children)| Self {
            label: Label(label),
            left,
            children,
        };
        let leaf = (String::any(), Just(None), Just(Vec::new())).prop_map(tree);
        let branch = move |inner: BoxedStrategy<Self>| {
            let left = proptest::option::of(inner.clone().prop_map(Box::new));
            (String::any(), left, vec(inner, 0..3)).prop_map(tree)
        };
        leaf.prop_recursive(4, 16, 3, branch).boxed()
    }
}

/// Checks the type's own schema, and the same text as another producer takes it from the subject.
#[track_caller]
fn assert_all_read_back<T: Typed + Any>() {
    let codecs = benches().map(|bench| {
        let codecs = [bench.codec::<T>(), built(bench.builder().latest_schema())];
        (bench.format, codecs)
    });
    let tree_ways = benches().map(|bench| TreeWay::<T>::new(&bench));
    let config = Config {
        cases: 96,
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&T::any(), |value| {
        tree_ways.iter().for_each(|it| it.assert_same(&value));
        for (format, codecs) in &codecs {
            for codec in codecs {
                let bytes = codec.encode(TOPIC, &value);
                let read = bytes.and_then(|bytes| codec.decode(TOPIC, &bytes));
                let read =
                    read.map_err(|error| TestCaseError::fail(format!("{format}: {error}")))?;
                prop_assert_eq!(&read, &value, "{}", format);
                // Equality ignores a decimal's scale, an offset and the sign of a zero.
                let sorted = |it: &T| {
                    let mut text = format!("{it:?}").into_bytes();
                    text.sort_unstable();
                    text
                };
                prop_assert!(sorted(&read) == sorted(&value), "{}: {:?}", format, read);
            }
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn scalars_read_back() {
    assert_all_read_back::<Scalars>();
}

#[test]
fn times_read_back() {
    assert_all_read_back::<Times>();
}

#[test]
fn options_lists_and_maps_read_back() {
    assert_all_read_back::<Containers>();
}

#[test]
fn flattened_fields_read_back() {
    assert_all_read_back::<Flattened>();
}

#[test]
fn enums_and_recursive_types_read_back() {
    assert_all_read_back::<Payment>();
    assert_all_read_back::<Event>();
    assert_all_read_back::<Tree>();
}

#[test]
fn a_root_that_is_no_struct_reads_back() {
    assert_all_read_back::<String>();
    assert_all_read_back::<u32>();
    assert_all_read_back::<Vec<u8>>();
    assert_all_read_back::<Uuid>();
    assert_all_read_back::<Decimal>();
    assert_all_read_back::<i128>();
    assert_all_read_back::<Duration>();
    assert_all_read_back::<jiff::civil::Date>();
    assert_all_read_back::<Status>();
    assert_all_read_back::<Vec<Option<Card>>>();
    assert_all_read_back::<BTreeMap<i32, String>>();
}
