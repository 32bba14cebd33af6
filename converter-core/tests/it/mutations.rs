//! Valid inputs with a few faults never make a parser panic. `KCONV_MUTATIONS` sets their number.

use converter_core::json_text::Json;
use converter_core::{
    Data, Decimal, ErrorKind, Limits, LogicalType, Params, SchemaBuilder, SimpleHeaderConverter,
    SyncConverter,
};

use crate::support::{encode, on_a_small_stack};

const SYNTAX: &str = "\\ \\u \\ud83d \n \r \" , : = [ ] { } # - + . e E 0 9 T Z P é 🙂 \u{feff} null \
                      2147483648 e2147483647 e-2147483648 99999999999999999999";

fn for_each_mutant(seeds: &'static [&str], check: impl Fn(&str) + Send + 'static) {
    on_a_small_stack(move || {
        let count = std::env::var("KCONV_MUTATIONS").map_or(2000, |count| count.parse().unwrap());
        let pieces: Vec<_> = SYNTAX.split(' ').chain([" "]).collect();
        let mut random = fastrand::Rng::with_seed(12);
        for seed in seeds.iter().cycle().take(count) {
            let mut text: Vec<char> = seed.chars().collect();
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..=text.len());
                let end = text.len().min(start + random.usize(..4));
                let replacement = match random.u8(..4) {
                    0 => Vec::new(),
                    1 => text[start..end].repeat(random.usize(2..200)),
                    _ => random.choice(&pieces).unwrap().chars().collect(),
                };
                text.splice(start..end, replacement);
            }
            check(&String::from_iter(text));
        }
    });
}

#[test]
fn settings_parse_or_name_their_file() {
    const SEEDS: &[&str] = &[
        "# note\na.b = c\\\n   d\r\ne\\:f:\\u00e9\\ud83d\\ude42\n! x\ng",
        r#"{"name":"n","config":{"a":"b\u00e9","c":1.5e3,"d":true,"e":null}}"#,
    ];
    for_each_mutant(SEEDS, |text| {
        if let Err(error) = Params::parse(text, "the.file") {
            assert_eq!(error.kind(), ErrorKind::Config);
            assert!(error.to_string().starts_with("the.file"), "{error}");
        }
    });
}

#[test]
fn json_that_parses_prints_as_itself() {
    const SEEDS: &[&str] =
        &[r#"{"a":[1,-2.50e+3,{"b":null}],"c":"\"\u00e9\ud83d\ude42","a":true}"#];
    for_each_mutant(SEEDS, |text| {
        if let Ok(json) = Json::parse(text, &Limits::default()) {
            assert_eq!(
                Json::parse(&json.to_string(), &Limits::default()).unwrap(),
                json
            );
        }
    });
}

#[test]
fn any_header_is_read_and_written() {
    const SEEDS: &[&str] = &[
        r#"{"a":[1,300],"b":[2.5,1e40]}"#,
        "[[true,null],[12:30:00.000Z,2024-02-29]]",
        "2024-02-29T12:30:00.000Z",
        "-123456789012345678901234567890.5e-3",
    ];
    let converter = SimpleHeaderConverter::new(&Params::new()).unwrap();
    for_each_mutant(SEEDS, move |text| {
        let guessed = converter.decode_sync(Some(text.as_bytes())).unwrap();
        if let Some(schema) = guessed.schema() {
            Data::new(schema, guessed.value().clone()).unwrap();
        }
        assert_eq!(
            encode(&converter, &guessed).unwrap().is_none(),
            guessed.is_null(),
            "{text}"
        );
    });
}

#[test]
fn a_decimal_that_parses_prints_as_itself() {
    for_each_mutant(
        &[
            "-12.50",
            "1.5E+7",
            "123456789012345678901234567890123456789.0e-9",
        ],
        |text| {
            if let Ok(decimal) = text.parse::<Decimal>() {
                assert_eq!(decimal.to_string().parse::<Decimal>().unwrap(), decimal);
            }
        },
    );
}

#[test]
fn a_time_that_parses_reads_back_as_itself() {
    use LogicalType::*;
    const SEEDS: &[&str] = &[
        "2024-02-29T12:30:00.123456+05:30[Asia/Kolkata]",
        "-0043-03-15",
        "838:59:59.5",
        "12:30:00-08",
        "P1Y-2M3W4DT5H6M7.5S",
        "-PT26H0.5S",
    ];
    let types = [
        Date,
        Time,
        Timestamp,
        NanoTimestamp,
        MicroDuration,
        Interval,
        ZonedTimestamp,
    ];
    let schemas = types.map(|logical| SchemaBuilder::logical(logical).build().unwrap());
    for_each_mutant(SEEDS, move |text| {
        for schema in &schemas {
            if let Ok(data) = Data::serialize(text, schema) {
                let printed: String = data.deserialize().unwrap();
                assert_eq!(Data::serialize(&printed, schema).ok(), Some(data), "{text}");
            }
        }
    });
}
