use converter_core::{
    Data, Params, SchemaBuilder as B, SimpleHeaderConverter, SyncConverter, Value,
};
use proptest::prelude::*;

use crate::support::{array, data, encode, encode_text, row, seeded};

fn converter() -> SimpleHeaderConverter {
    SimpleHeaderConverter::new(&Params::new()).unwrap()
}

fn like_java() -> SimpleHeaderConverter {
    SimpleHeaderConverter::new(&Params::new().with("allow.loss", "all")).unwrap()
}

fn guess(text: &str) -> Data {
    converter().decode_sync(Some(text.as_bytes())).unwrap()
}

#[test]
fn a_type_is_guessed_only_if_it_is_written_as_the_same_text() {
    for text in [
        "007",
        "1.10",
        "12345e67",
        "+5",
        "null",
        r#"{"a": 1}"#,
        " true",
        "-0",
        "[1,2.5]",
    ] {
        assert_eq!(guess(text), data(B::string(), text));
    }
    let typed = [
        ("7", Value::Int8(7)),
        ("1.1", Value::Float32(1.1)),
        ("[1]", array([1_i8])),
        ("1970-01-01", Value::Date(0)),
        ("1970-01-02T00:00:00.000Z", Value::Timestamp(86_400_000)),
    ];
    for (text, value) in typed {
        assert_eq!(guess(text).value(), &value);
        assert_eq!(encode_text(&converter(), &guess(text)), text);
    }
}

#[test]
fn as_in_java_a_type_is_guessed_and_the_text_respelled() {
    let guess = |text: &str| like_java().decode_sync(Some(text.as_bytes())).unwrap();
    let cases = [
        (" true ", Some(B::boolean()), "true"),
        ("+5", Some(B::int8()), "5"),
        ("007", Some(B::int8()), "7"),
        ("2.0", Some(B::int8()), "2"),
        ("-0.0", Some(B::int8()), "0"),
        ("1e3", Some(B::int16()), "1000"),
        ("-32769", Some(B::int32()), "-32769"),
        ("2147483648", Some(B::int64()), "2147483648"),
        (
            "9223372036854775808",
            Some(B::decimal(0)),
            "9223372036854775808",
        ),
        ("1.10", Some(B::float32()), "1.1"),
        ("1e30", Some(B::float32()), "1.0E30"),
        ("1.5e100", Some(B::float64()), "1.5E100"),
        ("1e400", Some(B::decimal(-400)), "1E+400"),
        ("2024-02-29", Some(B::date()), "2024-02-29"),
        ("12:34:56.789Z", Some(B::time()), "12:34:56.789Z"),
        (
            "1969-12-31T23:59:58.500Z",
            Some(B::timestamp()),
            "1969-12-31T23:59:58.500Z",
        ),
        (
            "2024-02-29T00:00:00.000Z",
            Some(B::timestamp()),
            "2024-02-29",
        ),
        ("[ 1, 300 ]", Some(B::array(B::int16())), "[1,300]"),
        ("[1,2.5]", Some(B::array(B::float32())), "[1.0,2.5]"),
        (
            "[12:34:56.789Z]",
            Some(B::array(B::time())),
            "[12:34:56.789Z]",
        ),
        (
            r#"{ "a:b" : [" ,]"] }"#,
            Some(B::map(B::string(), B::array(B::string()))),
            r#"{"a:b":[" ,]"]}"#,
        ),
        (
            r#"{"b": 1, "a": "x", "c": null}"#,
            None,
            r#"{"b":1,"a":"x","c":null}"#,
        ),
        ("[ ]", None, "[]"),
        ("[null]", None, "[null]"),
    ];
    for (text, schema, respelled) in cases {
        let guessed = guess(text);
        assert_eq!(
            guessed.schema(),
            schema.map(|schema| schema.build().unwrap()).as_ref(),
            "{text}"
        );
        assert_eq!(encode_text(&like_java(), &guessed), respelled);
    }
    assert_eq!(guess("null"), Data::NULL);
    assert_eq!(converter().decode_sync(None).unwrap(), Data::NULL);
}

#[test]
fn other_text_stays_as_it_is() {
    let texts = [
        "",
        " ",
        " a ",
        "True",
        ".5",
        "-",
        "1f",
        "\"a\"",
        "12:30",
        "1,2,3",
        "[1] first",
        "true}",
        "52.520008123",
        "1e-60",
        "1e999999999",
        "2024-13-45",
        "2023-02-29",
        "0000-01-01",
        "24:00:00.000Z",
        "2024-02-29T12:34:56Z",
        "[a]",
        "[1,,2]",
        "[1 2]",
        "[1",
        "[\"a]",
        "[1, null]",
        "[16777217, 1.5]",
        "[0.1, 1e100]",
        "{null:1}",
        "{1:1, 1:2}",
        r#"["c\\d"]"#,
    ];
    for text in texts {
        assert_eq!(
            like_java().decode_sync(Some(text.as_bytes())).unwrap(),
            data(B::string(), text)
        );
    }
    assert!(converter().decode_sync(Some(&[0xff])).is_err());
}

#[test]
fn a_struct_is_printed_like_a_map() {
    let value = row([
        (
            "qty",
            data(B::int32().optional().default_value(5), Value::Null),
        ),
        ("note", data(B::string().optional(), Value::Null)),
        ("texts", data(B::array(B::string()), array([r#"a"\"#]))),
        ("raw", data(B::bytes(), vec![0, 255])),
    ]);
    assert_eq!(
        encode_text(&converter(), &value),
        r#"{"qty":null,"note":null,"texts":["a\"\\"],"raw":"AP8="}"#
    );
    assert!(encode_text(&like_java(), &value).starts_with(r#"{"qty":5,"#));
    assert_eq!(
        encode_text(&converter(), &Data::schemaless(vec![0, 255])),
        "AP8="
    );
    assert_eq!(
        encode_text(&converter(), &Data::schemaless(Value::Date(-1))),
        "1969-12-31"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..seeded() })]

    #[test]
    fn a_guess_fits_its_schema_and_is_written_as_it_was_read(
        text in r#"[\[{]?([\[\]{}:, é"-]|[019]{1,3}|\.5|e9|null|"a"|2024-02-29){0,8}[\]}]?"#,
    ) {
        let guessed = guess(&text);
        if let Some(schema) = guessed.schema() {
            prop_assert!(Data::new(schema, guessed.value().clone()).is_ok());
        }
        prop_assert_eq!(encode(&converter(), &guessed).unwrap(), Some(text.into_bytes()));
    }
}

#[test]
fn a_number_with_too_many_digits_stays_a_string() {
    assert!(matches!(guess("1E+131071").value(), Value::Decimal(_)));
    assert_eq!(guess("1E+131072").value(), &Value::from("1E+131072"));
}
