//! Python's `confluent-kafka` reads what the typed codecs write, and the reverse.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use kconv::{Blocking, Codec, ConnectSchema, RegistryConfig};
use kconv_test_servers::python;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python/typed_peer.py");
const PACKAGES: &[&str] = &[
    "confluent-kafka[avro,json,protobuf]==2.16.2",
    "grpcio-tools==1.86.1",
];

/// What a customer has bought.
#[derive(Debug, PartialEq, Serialize, Deserialize, ConnectSchema)]
#[connect(name = "shop.Order")]
struct Order {
    id: uuid::Uuid,
    #[connect(scale = 2)]
    total: Decimal,
    status: Status,
    paid_at: Option<jiff::Timestamp>,
    due: jiff::civil::Date,
    discount: Option<u64>,
    note: Option<String>,
    photo: Vec<u8>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    codes: Option<Vec<i32>>,
    payments: Vec<Payment>,
    item: Item,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ConnectSchema)]
enum Status {
    New,
    OnHold,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ConnectSchema)]
enum Payment {
    Cash,
    Email(String),
    Card { number: String },
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ConnectSchema)]
struct Item {
    sku: String,
    parts: Vec<Item>,
}

/// The script has the same order, in each format's Python values.
fn order() -> Order {
    let item = |sku: &str, parts| Item {
        sku: sku.into(),
        parts,
    };
    let card = Payment::Card {
        number: "4242".into(),
    };
    Order {
        id: "123e4567-e89b-12d3-a456-426614174000".parse().unwrap(),
        total: Decimal::new(-1250, 2),
        status: Status::OnHold,
        paid_at: Some("2024-11-13T14:38:32.229224Z".parse().unwrap()),
        due: jiff::civil::date(2025, 1, 31),
        discount: Some(0),
        note: None,
        photo: vec![0, 255],
        labels: [("gift".into(), "Zoë".into())].into(),
        codes: Some(Vec::new()),
        payments: vec![Payment::Cash, Payment::Email("a@b".into()), card],
        item: item("box", vec![item("lid", Vec::new())]),
    }
}

#[test]
#[ignore = "needs Python and its packages"]
fn python_and_the_codecs_read_each_other() {
    let mut command = python(PACKAGES);
    let command = command
        .arg(PEER)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut peer = command.spawn().unwrap();
    let mut requests = peer.stdin.take().unwrap();
    let mut answers = BufReader::new(peer.stdout.take().unwrap()).lines();
    let mut answer = || answers.next().unwrap().unwrap();

    let registry = RegistryConfig::new(answer()).connect().unwrap();
    for (format, builder) in [
        ("avro", Codec::<Order>::avro(&registry)),
        ("json-schema", Codec::json_schema(&registry)),
        ("protobuf", Codec::protobuf(&registry)),
    ] {
        let codec = Blocking::new(builder.build().unwrap());
        let ours = codec.encode("orders", &order()).unwrap();
        writeln!(requests, "{format} {}", hex::encode(&ours)).unwrap();

        let theirs = hex::decode(answer()).unwrap();
        assert_ne!(
            theirs[..5],
            ours[..5],
            "Python registers a schema of its own"
        );
        assert_eq!(
            codec.decode("orders", &theirs).unwrap(),
            order(),
            "{format}"
        );
    }
    drop(requests);
    assert!(peer.wait().unwrap().success());
}
