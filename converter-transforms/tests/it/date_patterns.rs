use converter_core::{Data, ErrorKind, Record, Result};

use crate::support::{apply, build, record, refusal, text, try_build};

const CONVERTER: &str = "TimestampConverter$Value";
/// Saturday, 2024-03-09T17:05:08.042Z.
const INSTANT: i64 = 1_710_003_908_042;

fn convert(target: &str, pattern: &str, allowed: &str, input: Data) -> Result<Data> {
    let settings = [
        ("target.type", target),
        ("format", pattern),
        ("allow.loss", allowed),
    ];
    Ok(build(CONVERTER, &settings)
        .apply(record(input))?
        .unwrap()
        .value)
}

fn format(pattern: &str, millis: i64) -> String {
    text(&convert("string", pattern, "none", Data::schemaless(millis)).unwrap())
}

fn format_as_java(pattern: &str, millis: i64) -> String {
    text(&convert("string", pattern, "guess", Data::schemaless(millis)).unwrap())
}

fn parse(pattern: &str, text: &str) -> Result<i64> {
    convert("unix", pattern, "none", Data::schemaless(text))?
        .as_ref()
        .as_i64()
}

fn parse_as_java(pattern: &str, text: &str) -> Result<i64> {
    convert("unix", pattern, "guess", Data::schemaless(text))?
        .as_ref()
        .as_i64()
}

#[test]
fn every_letter_prints() {
    assert_eq!(
        format("G yy YYYY M MMM MMMM w W D d F E EEEE u", INSTANT),
        "AD 24 2024 3 Mar March 10 2 69 9 2 Sat Saturday 6"
    );
    assert_eq!(
        format("a H k K hh m ss SSSSSS z Z XXX 'o''clock'", INSTANT),
        "PM 17 17 5 05 5 08 042000 UTC +0000 Z o'clock"
    );
}

#[test]
fn a_likely_slip_in_a_pattern_is_refused_with_the_letter_that_was_meant() {
    for (pattern, meant) in [
        ("YYYY-MM-dd", "`yyyy`"),
        ("YYYY.MM", "`yyyy`"),
        ("yyyy.ww", "`YYYY`"),
        ("uuuu-MM-dd", "`yyyy`"),
        ("yyyy-MM-DD", "`dd`"),
        ("yyyy-mm-dd", "`MM`"),
        ("dd/mm/yyyy HH:mm", "`MM`"),
        ("yyyy-MM-dd HH:MM:ss", "`mm`"),
        ("HH:mm:SS", "`ss`"),
        ("HH:mm:ss.sss", "`SSS`"),
        ("yyyy-MM-dd hh:mm", "`HH`"),
    ] {
        let converter = try_build(CONVERTER, &[("target.type", "string"), ("format", pattern)]);
        let router = try_build("TimestampRouter", &[("timestamp.format", pattern)]);
        for error in [converter.unwrap_err(), router.unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::Config);
            assert!(
                error.help().unwrap().starts_with(&format!("write {meant}")),
                "{error}"
            );
        }
    }
    assert_eq!(
        format_as_java("YYYY-MM-dd", 1_735_560_000_000),
        "2025-12-30"
    );
    for sound in [
        "YYYY-'w'ww",
        "yyyy-DDD",
        "mm:ss",
        "dd HH:mm",
        "HH MM/dd/yyyy",
        "yyyy-MM-dd ww",
    ] {
        assert_eq!(format(sound, INSTANT), format_as_java(sound, INSTANT));
    }
}

#[test]
fn s_is_a_fraction_of_a_second() {
    assert_eq!(
        format("S SS SSS SSSSSS SSSSSSSSSS", 42),
        "042 042 042 042000 0420000000"
    );
    assert_eq!(format("S SSS", 0), "0 000");
    assert_eq!(format_as_java("S SSSSSS", 42), "42 000042");
    for (text, millis) in [("1.5", 1500), ("1.050", 1050), ("1.1230000000", 1123)] {
        assert_eq!(parse("s.SSS", text).unwrap(), millis);
    }
    assert_eq!(refusal(parse("s.SSSSSS", "1.000500")), "precision");
    assert!(parse("s.SSS", "1.0000000001").is_err());
    assert_eq!(parse_as_java("s.SSS", "1.5").unwrap(), 1005);
    assert!(parse_as_java("s.SSS", "1.1000").is_err());
}

#[test]
fn text_that_says_more_or_less_than_its_pattern_is_refused() {
    for (pattern, text) in [
        ("HH:mm", "17:05+05:30"),
        ("HH:mm", "05:05 PM"),
        ("HH:mmX", "17:05+05:30"),
        ("HH:mm a", "05:05 PM"),
        ("EEE yyyy-MM-dd", "Mon 2024-03-09"),
        ("yyyy-MM-dd MM", "2024-03-09 04"),
        ("dd/MM/yyyy", "09/03/24"),
        ("yyyyMMdd", "2024115"),
        ("yy", "68"),
    ] {
        assert_eq!(refusal(parse(pattern, text)), "guess", "{text}");
        assert!(parse_as_java(pattern, text).is_ok(), "{text}");
    }
}

#[test]
fn the_calendar_is_gregorian_and_in_java_julian_before_the_reform() {
    const YEAR_1: i64 = -62_135_596_800_000;
    assert_eq!(format("yyyy-MM-dd", YEAR_1), "0001-01-01");
    assert_eq!(parse("yyyy-MM-dd", "0001-01-01").unwrap(), YEAR_1);
    assert_eq!(format("yyyy-MM-dd G", YEAR_1 - 1), "0001-12-31 BC");
    assert_eq!(
        refusal(convert(
            "string",
            "yyyy",
            "none",
            Data::schemaless(YEAR_1 - 1)
        )),
        "guess"
    );

    assert_eq!(
        format_as_java("yyyy-MM-dd", -12_219_292_800_001),
        "1582-10-04"
    );
    assert_eq!(
        format_as_java("yyyy-MM-dd", -12_219_292_800_000),
        "1582-10-15"
    );
    assert!(parse_as_java("yyyy-MM-dd", "1500-02-29").is_ok());
    assert!(parse_as_java("yyyy-MM-dd", "1582-10-10").is_err());
}

#[test]
fn parsing_ignores_widths_blanks_and_case() {
    let minute = INSTANT - 8042;
    assert_eq!(
        parse("yyyy-MM-dd HH:mm", "2024-3-9  17:5 ").unwrap(),
        minute
    );
    assert_eq!(parse("yyyyMMddhhmm a", "202403090505 pm").unwrap(), minute);
    assert_eq!(
        parse("d MMM yy hh:mm a Z", "9 MARCH 24 6:05 pm +0100").unwrap(),
        minute
    );
    assert_eq!(
        parse("YYYY-'W'ww-u HH:mm z", "2024-W10-6 09:05 PST").unwrap(),
        minute
    );
    assert_eq!(
        parse("yyyy-DDD HH:mmXXX", "2024-069 22:35+05:30").unwrap(),
        minute
    );
    assert_eq!(
        parse("yyyy-MM-dd HH:mm hh", "2024-03-09 17:05 05").unwrap(),
        minute
    );
    assert!(parse("HH:mmZ", "17:05Z").is_err());
}

#[test]
fn nothing_rolls_over() {
    let cases = [
        ("yyyy-MM-dd", "2023-02-29"),
        ("yyyy-MM-dd", "2023-25-01"),
        ("yyyy-DDD", "2023-366"),
        ("YYYY-ww", "2023-53"),
        ("YYYY-MM-dd", "2024-03-09"),
        ("HH:mm", "24:00"),
        ("hh a", "13 PM"),
        ("ss.SSSSSS", "08.654321"),
        ("yyyy", "2000000000"),
    ];
    for (pattern, text) in cases {
        let error = parse_as_java(pattern, text).unwrap_err();
        assert_eq!(error.content(), Some(text));
    }
}

#[test]
fn any_instant_survives_its_text() {
    let mut random = fastrand::Rng::with_seed(9);
    let patterns = ["G yyyy-MM-dd HH:mm:ss.SSS", "G yyyy DDD hh:mm:ss.SSS a XXX"];
    let extremes = [i64::MIN / 2, i64::MAX];
    for millis in (0..100)
        .map(|_| random.i64(..) >> random.u32(..24))
        .chain(extremes)
    {
        for pattern in patterns {
            assert_eq!(parse(pattern, &format(pattern, millis)).unwrap(), millis);
            assert_eq!(
                parse_as_java(pattern, &format_as_java(pattern, millis)).unwrap(),
                millis
            );
        }
    }
}

#[test]
fn a_topic_gets_its_date() {
    let mut record = Record::new("logs");
    assert!(build("TimestampRouter", &[]).apply(record.clone()).is_err());
    record.timestamp = Some(INSTANT);
    assert_eq!(apply("TimestampRouter", &[], record).topic, "logs-20240309");
}
