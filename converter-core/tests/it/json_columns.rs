//! A JSON column and Rust's types.

use std::collections::BTreeMap;
use std::fmt::Debug;

use converter_core::{Data, LogicalType, Schema, SchemaBuilder, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Address {
    city: String,
    floor: Option<u8>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shipping {
    PickUp,
    Parcel { grams: u64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Card { last: u16 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Row<T> {
    doc: T,
}

fn table() -> Schema {
    let column = SchemaBuilder::logical(LogicalType::Json).optional();
    let row = SchemaBuilder::structure().field("doc", column);
    row.build().unwrap()
}

fn row(text: &str) -> Data {
    Data::new(&table(), Value::Struct(vec![text.into()])).unwrap()
}

fn read<T: DeserializeOwned>(text: &str) -> converter_core::Result<T> {
    row(text).deserialize().map(|Row { doc }| doc)
}

#[track_caller]
fn assert_is<T: Debug + PartialEq + Serialize + DeserializeOwned>(doc: T, text: &str) {
    assert_eq!(read::<T>(text).unwrap(), doc);
    assert_eq!(Data::serialize(&Row { doc }, &table()).unwrap(), row(text));
}

#[test]
fn any_type_is_written_and_read_back() {
    let address = Address {
        city: "Zoë".to_owned(),
        floor: None,
    };
    assert_is(Some(address), r#"{"city":"Zoë","floor":null}"#);
    assert_is(Shipping::PickUp, r#""PickUp""#);
    let parcel = Shipping::Parcel { grams: u64::MAX };
    assert_is(parcel, r#"{"Parcel":{"grams":18446744073709551615}}"#);
    assert_is(Tagged::Card { last: 7 }, r#"{"kind":"Card","last":7}"#);
    assert_is(BTreeMap::from([(-1, (true, 0.5))]), r#"{"-1":[true,0.5]}"#);
    assert_is(vec![1_u8, 2], "[1,2]");
    assert_is((1, 2), "[1,2]");
    assert_is(7, "7");
    assert_is(true, "true");
    // serde_json's parser misreads this one.
    assert_is(169_299_987.353_451_13_f64, "169299987.35345113");
    assert_is(json!({"a": [1, "x", null]}), r#"{"a":[1,"x",null]}"#);
    assert_is(json!("text"), r#""text""#);
}

#[test]
fn a_string_is_the_documents_text() {
    assert_is(r#"{"a": 1}"#.to_owned(), r#"{"a": 1}"#);
    assert_is(Some("null".to_owned()), "null");
    assert_eq!(read::<serde_json::Value>("").unwrap(), "");
}

#[test]
fn the_document_null_is_told_from_no_document_where_the_type_can() {
    assert_is(Some(json!(null)), "null");
    assert_eq!(read::<Option<Address>>("null").unwrap(), None);
    let none = Data::serialize(
        &Row {
            doc: None::<Address>,
        },
        &table(),
    )
    .unwrap();
    assert!(none.field("doc").unwrap().is_null());
    assert_eq!(
        Data::serialize(&json!({"doc": null}), &table()).unwrap(),
        none
    );
}

#[test]
fn no_number_changes() {
    let long = "12345678901234567.89";
    assert_eq!(
        read::<rust_decimal::Decimal>(long).unwrap().to_string(),
        long
    );
    assert_eq!(read::<serde_json::Value>(long).unwrap(), long);
    assert!(read::<f64>(long).is_err());
    let error = Data::serialize(&Row { doc: [f64::NAN] }, &table()).unwrap_err();
    assert_eq!(error.path().as_deref(), Some("doc"));
}

#[test]
fn an_error_has_the_path_into_the_document() {
    let error = read::<Vec<Address>>(r#"[{"city":7}]"#).unwrap_err();
    assert_eq!(error.path().as_deref(), Some("doc[0].city"));
    assert!(read::<serde_json::Value>(&format!("{}{}", "[".repeat(999), "]".repeat(999))).is_err());
}

#[test]
fn without_a_schema_only_a_type_with_parts_takes_text_for_a_document() {
    let data = Data::schemaless(r#"{"city":"Bern"}"#);
    assert_eq!(data.deserialize::<Address>().unwrap().city, "Bern");
    assert!(data.deserialize::<serde_json::Value>().unwrap().is_string());
}
