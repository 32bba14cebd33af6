//! Unions and enums, as each format spells them.

use std::fmt::Debug;

use converter_core::{Data, LogicalType, Schema, SchemaBuilder as B, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{complaint, data};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Card {
    number: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Payment {
    Voucher(i64),
    Card(Card),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Voucher(i64),
    Card(Card),
}

fn union(labels: B, [first, second]: [&str; 2]) -> B {
    let card = B::structure()
        .name("shop.Card")
        .optional()
        .field("number", B::string());
    labels
        .optional()
        .field(first, B::int64().optional())
        .field(second, card)
}

fn oneof() -> B {
    union(
        B::structure().name("io.confluent.connect.protobuf.Union.payment"),
        ["voucher", "card"],
    )
}

fn unions() -> [Schema; 4] {
    let generalized =
        B::structure().parameter("org.apache.kafka.connect.data.Union", "connect_union_0");
    let json = [
        "io.confluent.connect.json.OneOf.field.0",
        "io.confluent.connect.json.OneOf.field.1",
    ];
    [
        union(
            B::structure().name("io.confluent.connect.avro.Union"),
            ["long", "Card"],
        ),
        union(B::structure().name("io.confluent.connect.json.OneOf"), json),
        union(
            generalized,
            ["connect_union_field_1", "connect_union_field_2"],
        ),
        oneof(),
    ]
    .map(|union| union.build().unwrap())
}

#[track_caller]
fn assert_both_ways<T: Serialize + DeserializeOwned + PartialEq + Debug>(rust: &T, data: &Data) {
    assert_eq!(&data.deserialize::<T>().unwrap(), rust, "{data:?}");
    assert_eq!(
        &Data::serialize(rust, data.schema().unwrap()).unwrap(),
        data
    );
}

#[test]
fn a_union_is_an_enum_or_just_its_member() {
    for schema in unions() {
        let with = |members: [Value; 2]| Data::new(&schema, Value::Struct(members.into())).unwrap();
        let voucher = with([5_i64.into(), Value::Null]);
        assert_both_ways(&Payment::Voucher(5), &voucher);
        assert_both_ways(&Untagged::Voucher(5), &voucher);
        assert_both_ways(&Some(5), &voucher);

        let card = Card { number: "4".into() };
        let by_card = with([Value::Null, Value::Struct(vec!["4".into()])]);
        assert_both_ways(&Payment::Card(card.clone()), &by_card);
        assert_both_ways(&Untagged::Card(card), &by_card);

        assert_both_ways(&None::<Payment>, &Data::new(&schema, Value::Null).unwrap());
        assert_eq!(
            with([Value::Null, Value::Null])
                .deserialize::<Option<Payment>>()
                .unwrap(),
            None
        );
        let both = with([5_i64.into(), Value::Struct(vec!["4".into()])]);
        assert_eq!(
            complaint(both.deserialize::<Payment>()),
            "two members of the union are set"
        );
        assert_eq!(
            complaint(Data::serialize("text", &schema)),
            "the value fits no member of the union"
        );
    }
    assert_eq!(
        Data::from(json!({"voucher": 5}))
            .deserialize::<Payment>()
            .unwrap(),
        Payment::Voucher(5)
    );
}

#[test]
fn a_oneof_goes_by_its_own_name_and_may_be_a_struct_of_options() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Order<T> {
        payment: T,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Options {
        voucher: Option<i64>,
        card: Option<Card>,
    }
    let payment = Value::Struct(vec![5_i64.into(), Value::Null]);
    let order = data(
        B::structure().field("payment_0", oneof()),
        Value::Struct(vec![payment]),
    );
    assert_both_ways(
        &Order {
            payment: Payment::Voucher(5),
        },
        &order,
    );
    assert_both_ways(
        &Order {
            payment: Options {
                voucher: Some(5),
                card: None,
            },
        },
        &order,
    );
}

#[test]
fn a_named_member_is_never_taken_for_another_by_its_position() {
    #[derive(Debug, Serialize, Deserialize)]
    enum Other {
        Refund(i64),
        Transfer(Card),
    }
    let voucher = data(oneof(), Value::Struct(vec![5_i64.into(), Value::Null]));
    assert!(voucher.deserialize::<Other>().is_err());
    assert!(Data::serialize(&Other::Refund(5), voucher.schema().unwrap()).is_err());

    let card = Value::Struct(vec![Value::Null, Value::Struct(vec!["4".into()])]);
    assert!(
        Data::new(&unions()[0], card)
            .unwrap()
            .deserialize::<Other>()
            .is_err()
    );
}

#[test]
fn a_symbol_is_a_variant_however_it_is_cased() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Status {
        InProgress,
        Done,
    }
    let protobuf = B::string().parameter("io.confluent.connect.protobuf.Enum.IN_PROGRESS", "0");
    let debezium = B::logical(LogicalType::Enum).parameter("allowed", "new,in progress");
    assert_both_ways(&Status::InProgress, &data(protobuf, "IN_PROGRESS"));
    assert_both_ways(&Status::InProgress, &data(debezium.clone(), "in progress"));
    assert_both_ways(&Status::Done, &data(B::string(), "Done"));

    assert_eq!(
        complaint(Data::serialize(&Status::Done, &debezium.build().unwrap())),
        "expected one of `new`, `in progress`, found another"
    );
    assert_eq!(
        complaint(Data::schemaless("new").deserialize::<Status>()),
        "expected one of `InProgress`, `Done`, found another"
    );
}
