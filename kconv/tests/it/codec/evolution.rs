//! Messages of older and newer schemas, and topics of several record types.

use kconv::registry::NameStrategy;
use kconv::{Blocking, Format};

use super::{Bench, TOPIC, assert_says, benches, built, typed};

mod old {
    super::typed! {
        pub(super) struct User { pub(super) id: i32, pub(super) name: String, pub(super) fax: String, pub(super) plan: Plan, pub(super) contact: Contact }
        pub(super) enum Plan { Free, #[serde(other)] Unknown }
        pub(super) enum Contact { Email(String), #[serde(other)] Unknown }
    }
}

mod new {
    super::typed! {
        pub(super) struct User {
            pub(super) id: i64,
            pub(super) age: Option<u8>,
            #[serde(default)]
            pub(super) tags: Vec<String>,
            #[serde(alias = "name")]
            pub(super) full_name: String,
            pub(super) plan: Plan,
            pub(super) contact: Contact,
        }
        pub(super) enum Plan { Team, Free }
        pub(super) enum Contact { Phone(String), Email(String) }
    }
}

fn old_user() -> old::User {
    let (name, fax, contact) = ("Ann".into(), "1".into(), old::Contact::Email("a@b".into()));
    old::User {
        id: 7,
        name,
        fax,
        plan: old::Plan::Free,
        contact,
    }
}

fn new_user() -> new::User {
    new::User {
        id: 7,
        age: None,
        tags: Vec::new(),
        full_name: "Ann".into(),
        plan: new::Plan::Free,
        contact: new::Contact::Email("a@b".into()),
    }
}

#[test]
fn an_older_message_is_read_with_defaults_and_aliases() {
    for bench in benches() {
        let bytes = bench.write(&old_user());
        assert_eq!(bench.read::<new::User>(&bytes).unwrap(), new_user());
    }
}

#[test]
fn a_newer_message_is_read_without_what_is_unknown() {
    typed! { struct User { id: i32, plan: old::Plan, contact: old::Contact } }
    for bench in benches() {
        let (plan, contact) = (new::Plan::Team, new::Contact::Phone("5".into()));
        let bytes = bench.write(&new::User {
            plan,
            contact,
            ..new_user()
        });
        let expected = User {
            id: 7,
            plan: old::Plan::Unknown,
            contact: old::Contact::Unknown,
        };
        assert_eq!(bench.read::<User>(&bytes).unwrap(), expected);
    }
}

#[test]
fn what_does_not_fit_is_an_error_that_names_the_field() {
    typed! {
        struct Narrow { id: i32 }
        struct Strict { plan: new::Plan }
        struct StrictContact { contact: new::Contact }
    }
    for bench in benches() {
        let bytes = bench.write(&new::User {
            id: i64::MAX,
            ..new_user()
        });
        assert_says(
            &bench.read::<Narrow>(&bytes).unwrap_err(),
            &["`id`", "does not fit"],
        );
        let bytes = bench.write(&new_user());
        let missing = bench.read::<old::User>(&bytes).unwrap_err();
        assert_says(&missing, &["topic `t`", "`name`", "`#[serde(default)]`"]);

        let (plan, contact) = (old::Plan::Unknown, old::Contact::Unknown);
        let bytes = bench.write(&old::User {
            plan,
            contact,
            ..old_user()
        });
        assert_says(
            &bench.read::<Strict>(&bytes).unwrap_err(),
            &["`plan`", "`#[serde(other)]`"],
        );
        let unknown = bench.read::<StrictContact>(&bytes).unwrap_err();
        assert_says(&unknown, &["`contact`", "`#[serde(other)]`"]);
    }
}

#[test]
fn protobuf_keeps_the_numbers_of_the_subject() {
    let bench = Bench::new(Format::Protobuf);
    bench.write(&old_user());
    bench.assert_reads_back(&new_user());
    let text = bench.latest_text();
    for line in [
        "reserved 3;",
        "int64 id = 1;",
        "optional uint32 age = 6;",
        "Plan plan = 4;",
        "string phone = 3;",
        "string email = 1;",
        "PLAN_TEAM = 3;",
        "PLAN_FREE = 1;",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    // A producer that restarts with either type adds no version.
    bench.write(&new_user());
    bench.write(&old_user());
    assert_eq!(bench.latest_text(), text);
}

typed! {
    #[connect(name = "shop.Placed")]
    struct Placed { id: i32 }

    #[connect(name = "shop.Shipped")]
    struct Shipped { id: i32 }

    #[connect(name = "shop.Event")]
    enum Event { Created(Placed), Shipped(Shipped), Cancelled { id: i32 } }
}

fn events() -> [Event; 3] {
    [
        Event::Created(Placed { id: 1 }),
        Event::Shipped(Shipped { id: 1 }),
        Event::Cancelled { id: 1 },
    ]
}

#[test]
fn records_of_several_types_are_read_into_an_enum() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    enum Plain {
        Placed(Placed),
        Shipped(Shipped),
    }
    for bench in benches() {
        let (placed, shipped) = (
            bench.write(&Placed { id: 1 }),
            bench.write(&Shipped { id: 1 }),
        );
        let read = [&placed, &shipped].map(|bytes| bench.read::<Event>(bytes).unwrap());
        assert_eq!(read, events()[..2]);

        let plain = Blocking::new(bench.builder::<Plain>().build_without_derive().unwrap());
        let read = [&placed, &shipped].map(|bytes| plain.decode(TOPIC, bytes).unwrap());
        assert_eq!(
            read,
            [
                Plain::Placed(Placed { id: 1 }),
                Plain::Shipped(Shipped { id: 1 })
            ]
        );

        let other = bench.read::<Event>(&bench.write(&old_user())).unwrap_err();
        assert_says(&other, &["no variant for `User`"]);
    }
}

#[test]
fn a_record_strategy_gives_each_variant_its_subject() {
    for bench in benches() {
        let builder = || {
            bench
                .builder::<Event>()
                .subject_name_strategy(NameStrategy::TopicRecord)
        };
        for codec in [built(builder()), built(builder().latest_schema())] {
            let written = events().map(|event| codec.encode(TOPIC, &event).unwrap());
            assert_eq!(
                bench.read::<Shipped>(&written[1]).unwrap(),
                Shipped { id: 1 }
            );
            assert_eq!(
                written.map(|bytes| codec.decode(TOPIC, &bytes).unwrap()),
                events()
            );
        }
        let mut subjects = bench.subjects();
        subjects.sort();
        assert_eq!(
            subjects,
            ["t-shop.EventCancelled", "t-shop.Placed", "t-shop.Shipped"]
        );
    }
}

#[test]
fn a_record_that_suits_two_variants_is_not_an_unknown_one() {
    typed! { enum Twice { Created(Placed), Changed(Placed), #[serde(other)] Unknown } }
    for bench in benches() {
        let error = bench.read::<Twice>(&bench.write(&Placed { id: 1 }));
        assert_says(&error.unwrap_err(), &["more than one variant for `Placed`"]);
    }
}

#[test]
fn a_zero_or_a_none_that_was_written_is_not_replaced_by_a_default() {
    fn five() -> i32 {
        5
    }
    fn some() -> Option<Vec<i32>> {
        Some(vec![5])
    }
    typed! {
        struct Filled { #[serde(default = "five")] n: i32, #[serde(default = "some")] list: Option<Vec<i32>> }
        struct Bare {}
    }
    for bench in benches() {
        let older = bench.write(&Bare {});
        for list in [None, Some(Vec::new())] {
            bench.assert_reads_back(&Filled { n: 0, list });
        }
        let (n, list) = (five(), some());
        assert_eq!(bench.read::<Filled>(&older).unwrap(), Filled { n, list });
    }
}
