//! The one reader of dates, times and durations.

use converter_core::time::{
    Fraction, Period, clock, date_time, parse_date, parse_date_time, parse_time,
};

#[test]
fn timestamps_are_read_as_databases_and_libraries_print_them() {
    for (text, in_utc, offset) in [
        ("2024-02-29T13:45:07.25", "2024-02-29T13:45:07.25", None),
        ("2024-02-29 13:45Z", "2024-02-29T13:45:00", Some(0)),
        ("2024-02-29t13:45:07z", "2024-02-29T13:45:07", Some(0)),
        ("2024-02-29 01:00:00+02", "2024-02-28T23:00:00", Some(7200)),
        (
            "2024-02-29T01:00-0530",
            "2024-02-29T06:30:00",
            Some(-19_800),
        ),
        (
            "2024-02-29T01:00+02:00[Europe/Athens]",
            "2024-02-28T23:00:00",
            Some(7200),
        ),
        (
            "0001-02-29 01:00:00+00:53:28 BC",
            "0000-02-29T00:06:32",
            Some(3208),
        ),
        ("+10000-12-31T24:00", "+10001-01-01T00:00:00", None),
    ] {
        let read = parse_date_time(text).unwrap();
        assert_eq!(
            date_time(read.utc_nanos(), Fraction::Shortest).to_string(),
            in_utc
        );
        assert_eq!(read.offset, offset, "{text}");
    }
    for text in [
        "2023-02-29T00:00",
        "2024-02-29",
        "24-02-29T00:00",
        "2024-02-29T24:00:00.1",
        "2024-02-29T23:59:60Z",
        "2024-02-29T00:00:00.1234567891",
        "2024-02-29T00:00+24",
        "2024-02-29T00:00+02:",
        "2024-02-29T00:00[Europe/Athens]",
        "2024-02-29T00:00Z ",
    ] {
        assert_eq!(parse_date_time(text), None, "{text}");
    }
}

#[test]
fn dates_and_times_stand_alone() {
    for text in ["-0043-03-15", "-0043-03-15Z", "0044-03-15 BC"] {
        assert_eq!(parse_date(text), Some(-735_160), "{text}");
    }
    assert_eq!(parse_date("2024-02-29T00:00"), None);

    let read = parse_time("-838:59:59.5").unwrap();
    assert_eq!(
        clock(read.nanos, Fraction::Shortest).to_string(),
        "-838:59:59.5"
    );
    assert_eq!(parse_time("00:30+05:30").unwrap().offset, Some(19_800));
    for text in ["12", "12:60", "12:00.5", "12:00:00.", "12345678901:00"] {
        assert_eq!(parse_time(text), None, "{text}");
    }
}

#[test]
fn each_part_of_a_duration_has_its_own_sign() {
    for (text, in_six_parts) in [
        ("P1Y2M-3DT+4H5M6.5S", "P1Y2M-3DT4H5M6.5S"),
        ("-P2W-1DT0.000000001S", "P0Y0M-13DT0H0M-0.000000001S"),
        ("PT70S", "P0Y0M0DT0H1M10S"),
    ] {
        assert_eq!(
            Period::parse(text).unwrap().in_six_parts().to_string(),
            in_six_parts
        );
    }
    for text in ["P", "PT", "1D", "P1.5D", "P1D1Y", "P--1D", "PT.5S", "P1H"] {
        assert_eq!(Period::parse(text), None, "{text}");
    }
}
