//! Floats, dates and JSON as text.

use converter_core::Limits;
use converter_core::float::JavaFloat;
use converter_core::json_text::{Escaping, Json, append_string};
use converter_core::time::{CivilDate, Fraction, clock, date_time};
use proptest::prelude::*;

use crate::support::{on_a_small_stack, seeded};

#[test]
fn floats_print_as_in_java() {
    let doubles = [
        "0.0",
        "-0.0",
        "100.0",
        "0.001",
        "9.99E-4",
        "9999999.0",
        "1.0E7",
        "-1.2345678E7",
        "1.0E15",
        "1.0E16",
        "1.0E-5",
        "4.9E-324",
        "-4.9E-324",
        "1.7976931348623157E308",
        "NaN",
        "-Infinity",
    ];
    for text in doubles {
        assert_eq!(JavaFloat(text.parse::<f64>().unwrap()).to_string(), text);
    }
    for text in [
        "0.1",
        "0.001",
        "9999999.0",
        "1.0E7",
        "1.4E-45",
        "3.4028235E38",
        "Infinity",
    ] {
        assert_eq!(JavaFloat(text.parse::<f32>().unwrap()).to_string(), text);
    }
}

fn has_javas_layout(text: &str, magnitude: f64) -> bool {
    let (mantissa, exponent) = text.split_once('E').unzip();
    let digits = mantissa.unwrap_or(text).trim_start_matches('-');
    let (whole, fraction) = digits.split_once('.').unwrap();
    let is_plain = magnitude == 0.0 || (1e-3..1e7).contains(&magnitude);
    (fraction == "0" || !fraction.ends_with('0'))
        && is_plain == exponent.is_none()
        && (is_plain || whole.len() == 1 && whole != "0")
}

#[test]
fn dates_and_times_print_in_iso_8601() {
    let date = |year, month, day| CivilDate { year, month, day };
    assert_eq!(date(-43, 3, 15).to_string(), "-0043-03-15");
    assert_eq!(date(10_000, 1, 1).to_string(), "+10000-01-01");
    assert_eq!(date(1900, 2, 29).to_epoch_days(), None);
    assert_eq!(date(2000, 2, 29).to_epoch_days(), Some(11_016));
    assert_eq!(
        clock(-90_000_500_000_000, Fraction::Shortest).to_string(),
        "-25:00:00.5"
    );
    assert_eq!(
        date_time(-1, Fraction::Digits(3)).to_string(),
        "1969-12-31T23:59:59.999"
    );
}

#[test]
fn json_keeps_the_order_of_members_and_the_spelling_of_numbers() {
    let json = Json::parse(
        r#" {"b": 1.50, "a": [1E3, null], "b": 2.0} "#,
        &Limits::default(),
    );
    assert_eq!(json.unwrap().to_string(), r#"{"b":2.0,"a":[1E3,null]}"#);
}

#[test]
fn json_nested_too_deeply_is_refused_on_a_small_stack() {
    on_a_small_stack(|| {
        let parse = |levels| {
            let text = format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
            Json::parse(&text, &Limits::default()).map(|json| json.to_string() == text)
        };
        assert!(parse(4 * 128).unwrap());
        assert_eq!(
            parse(600).unwrap_err().message(),
            "more than 128 levels of nesting"
        );
    });
}

#[test]
fn strings_are_escaped_as_jackson_does() {
    let mut out = Vec::new();
    append_string(&mut out, "\"\\/\n\u{1f}\u{7f}é🚢", Escaping::SurrogatePairs);
    assert_eq!(
        String::from_utf8(out).unwrap(),
        "\"\\\"\\\\/\\n\\u001F\u{7f}é\\uD83D\\uDEA2\""
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn floats_read_back_from_javas_layout(double in prop_oneof![any::<f64>(), -2e7..2e7, -0.01..0.01]) {
        let text = JavaFloat(double).to_string();
        prop_assert_eq!(text.parse::<f64>().unwrap().to_bits(), double.to_bits());
        prop_assert!(has_javas_layout(&text, double.abs()), "{}", text);

        let float = double as f32;
        let text = JavaFloat(float).to_string();
        prop_assert_eq!(text.parse::<f32>().unwrap().to_bits(), float.to_bits());
        prop_assert!(float.is_infinite() || has_javas_layout(&text, float.abs().into()), "{}", text);
    }

    #[test]
    fn the_calendar_agrees_with_chrono(days in -90_000_000..90_000_000_i64) {
        let theirs = chrono::DateTime::from_timestamp(days * 86_400, 0).unwrap().date_naive();
        prop_assert_eq!(CivilDate::from_epoch_days(days).to_string(), theirs.to_string());
    }

    #[test]
    fn every_date_has_its_number(days in any::<i32>()) {
        prop_assert_eq!(CivilDate::from_epoch_days(days.into()).to_epoch_days(), Some(days.into()));
    }

    #[test]
    fn escaped_strings_read_back(text in any::<String>(), controls in "[\\x00-\\x22]{0,4}") {
        let text = text + &controls;
        for escaping in [Escaping::Minimal, Escaping::SurrogatePairs] {
            let mut out = Vec::new();
            append_string(&mut out, &text, escaping);
            prop_assert_eq!(&serde_json::from_slice::<String>(&out).unwrap(), &text);
        }
    }

    #[test]
    fn quotes_are_escaped_however_many_share_a_block(
        text in r#"["\\]{0,40}["\\a-cé]{0,40}["\\a-c\n🚢]{0,20}"#,
    ) {
        let mut out = Vec::new();
        append_string(&mut out, &text, Escaping::Minimal);
        prop_assert_eq!(String::from_utf8(out).unwrap(), serde_json::to_string(&text).unwrap());
    }
}

#[test]
fn a_byte_that_is_not_utf8_is_found_at_each_place_of_each_length() {
    use converter_core::text::utf8;

    for length in 0..80 {
        let ascii = vec![b'a'; length];
        assert_eq!(utf8(&ascii).unwrap().len(), length);
        for place in 0..length {
            let mut bytes = ascii.clone();
            bytes[place] = 0x80;
            assert!(utf8(&bytes).is_err(), "{place} of {length}");
        }
    }
}

#[test]
fn url_safe_base64_is_read_in_either_alphabet() {
    for text in ["-_8=", "+/8="] {
        let bytes = converter_core::text::base64::decode_url_safe(text.as_bytes());
        assert_eq!(bytes.unwrap(), [0xfb, 0xff]);
    }
}
