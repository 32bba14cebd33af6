//! Our reader and writer against `serde_json`.

use converter_core::SyncConverter;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;

use crate::{BARE, converter, decode, encode};

fn json() -> impl Strategy<Value = Json> {
    let text = || prop::collection::vec(any::<char>(), 0..20).prop_map(String::from_iter);
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (any::<i64>(), 0..64).prop_map(|(integer, shift)| Json::from(integer >> shift)),
        any::<i32>().prop_map(|eighths| Json::from(f64::from(eighths) / 8.0)),
        text().prop_map(Json::from),
    ];
    leaf.prop_recursive(3, 24, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Json::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_json_survives(json in json()) {
        let json = Json::from(vec![json]);
        for text in [json.to_string(), format!("{json:#}")] {
            let written = encode(BARE, &decode(BARE, &text).unwrap()).unwrap();
            prop_assert_eq!(&serde_json::from_str::<Json>(&written).unwrap(), &json);
        }
    }

    #[test]
    fn no_part_of_a_message_is_taken_for_a_whole(json in json()) {
        let (text, converter) = (format!(r#"{{"schema":null,"payload":{json}}}"#), converter(&[]));
        prop_assert!(converter.decode_sync(Some(text.as_bytes())).is_ok());
        for length in 0..text.len() {
            prop_assert!(converter.decode_sync(Some(&text.as_bytes()[..length])).is_err());
        }
    }
}

#[test]
fn what_is_not_json_is_refused() {
    let texts = [
        "[1,]",
        "{,}",
        "{a:1}",
        "'a'",
        "+1",
        "1.",
        ".5",
        "-",
        "1e",
        "NaN",
        "True",
        "nul",
        "nullx",
        "tru",
        "1 1",
        "1\0",
        "\"\n\"",
        r#""\x""#,
        r#""\u12""#,
        r#""\uD83D""#,
        r#""\uDEA2\uD83D""#,
    ];
    for text in texts {
        assert!(decode(BARE, text).is_err(), "{text}");
    }
    assert!(converter(BARE).decode_sync(Some(b"\"\xff\"")).is_err());
}
