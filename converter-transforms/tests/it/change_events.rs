//! Debezium's smaller transforms.

use converter_core::{Decimal, LogicalType, SchemaBuilder, Value};

use crate::support::{
    Pairs, apply, build, data, event, headers, insertion, person, record, refusal, string,
    structure, text, with_header,
};

#[test]
fn tables_share_a_topic_and_its_schema_names() {
    for (mode, name) in [
        ("none", "1-a_b"),
        ("avro", "_1_a_b"),
        ("avro_unicode", "_u0031_u002da_u005fb"),
    ] {
        let settings = [
            ("topic.regex", ".*"),
            ("topic.replacement", "1-a_b"),
            ("key.field.regex", r".*\.(.*)"),
            ("key.field.replacement", "$1"),
            ("schema.name.adjustment.mode", mode),
        ];
        let routed = apply(
            "ToLogicalTopicRouter",
            &settings,
            insertion(person(1, None)).with_key(person(1, None)),
        );
        assert_eq!(
            (&*routed.topic, &*text(&routed.key)),
            ("1-a_b", "{id:1,city:null,__dbz__sourceIdentifier:people}")
        );
        let parts = [
            routed.key.as_ref(),
            routed.value.field("after").unwrap(),
            routed.value.as_ref(),
        ];
        let names = parts.map(|part| part.schema().unwrap().name().unwrap().to_owned());
        assert_eq!(
            names,
            ["Key", "Value", "Envelope"].map(|suffix| format!("{name}.{suffix}"))
        );
    }
}

#[test]
fn changed_columns_are_listed() {
    let settings = [
        ("header.changed.name", "new"),
        ("header.unchanged.name", "same"),
    ];
    let lists = |input| headers(&apply("ExtractChangedRecordState", &settings, input));
    assert_eq!(
        lists(event(
            "u",
            Some(person(1, None)),
            Some(person(1, Some("Graz")))
        )),
        "new=[city] same=[id]"
    );
    assert_eq!(lists(insertion(person(1, None))), "new=[] same=[]");
}

#[test]
fn headers_become_fields_of_their_own_types() {
    let settings = [
        ("headers", "a,b"),
        ("fields", "meta.deep.a,after.b"),
        ("operation", "move"),
    ];
    let transform = build("HeaderToValue", &settings);
    for header in [
        data(SchemaBuilder::int8(), 1_i8),
        data(SchemaBuilder::int16(), 300_i16),
    ] {
        let input = with_header(
            with_header(insertion(person(1, None)), "b", string("x")),
            "a",
            header.clone(),
        );
        let output = transform.apply(input).unwrap().unwrap();
        assert_eq!(
            text(&output.value.field("after").unwrap().to_data()),
            "{id:1,city:null,b:x}"
        );
        let deep = output.value.field("meta").unwrap().field("deep").unwrap();
        assert_eq!(deep.field("a").unwrap().to_data(), header);
        assert_eq!(headers(&output), "");
    }
    let delete = with_header(event("d", Some(person(1, None)), None), "b", string("x"));
    assert_eq!(
        transform.apply(delete).unwrap_err().path().unwrap(),
        "after"
    );
}

#[test]
fn of_a_header_that_repeats_the_last_counts_and_no_other_value_is_removed() {
    let convert = |first, operation, allowed| {
        let settings = [
            ("headers", "a"),
            ("fields", "a"),
            ("operation", operation),
            ("allow.loss", allowed),
        ];
        let input = with_header(
            with_header(record(person(1, None)), "a", string(first)),
            "a",
            string("y"),
        );
        let output = build("HeaderToValue", &settings).apply(input);
        output
            .map(Option::unwrap)
            .map(|it| format!("{} {}", text(&it.value), headers(&it)))
    };
    assert_eq!(
        convert("x", "copy", "none").unwrap(),
        "{id:1,city:null,a:y} a=x a=y"
    );
    assert_eq!(
        convert("y", "move", "none").unwrap(),
        "{id:1,city:null,a:y} "
    );
    assert_eq!(
        convert("x", "move", "guess").unwrap(),
        "{id:1,city:null,a:y} "
    );
    assert_eq!(refusal(convert("x", "move", "none")), "guess");
}

#[test]
fn partitions_are_those_of_java() {
    let row = structure([
        ("name", string("Zoë Müller-Lüdenscheidt 🙂")),
        ("id", data(SchemaBuilder::int64(), -5_000_000_000_i64)),
        ("small", data(SchemaBuilder::int16(), -3_i16)),
        ("ok", data(SchemaBuilder::boolean(), true)),
        ("ratio", data(SchemaBuilder::float64(), 2.5)),
        (
            "price",
            data(SchemaBuilder::decimal(2), Decimal::new(1990, 2)),
        ),
        (
            "at",
            data(
                SchemaBuilder::timestamp(),
                Value::Timestamp(1_710_003_908_042),
            ),
        ),
        (
            "fine",
            data(
                SchemaBuilder::timestamp(),
                Value::NanoTimestamp {
                    millis: 1_710_003_908_042,
                    nanos: 1,
                },
            ),
        ),
    ]);
    let numbers = "change.id,change.small,change.ok,change.ratio";
    let cases = [
        ("change.name", "java", Some(911)),
        ("change.name", "murmur", Some(97)),
        (numbers, "java", Some(898)),
        (numbers, "murmur", Some(645)),
        ("before.price,before.at,before.absent", "java", Some(536)),
        ("before.price,before.fine", "java", Some(536)),
        ("change.absent", "java", None),
    ];
    for (fields, hash, expected) in cases {
        let settings = [
            ("partition.payload.fields", fields),
            ("partition.hash.function", hash),
            ("partition.topic.num", "1000"),
        ];
        assert_eq!(
            apply(
                "PartitionRouting",
                &settings,
                event("d", Some(row.clone()), None)
            )
            .partition,
            expected
        );
    }
}

fn in_zone(zone: &str, logical_type: LogicalType, value: impl Into<Value>) -> String {
    let row = structure([("at", data(SchemaBuilder::logical(logical_type), value))]);
    let moved = apply(
        "TimezoneConverter",
        &[("converted.timezone", zone)],
        insertion(row),
    );
    text(
        &moved
            .value
            .field("after")
            .unwrap()
            .field("at")
            .unwrap()
            .to_data(),
    )
}

#[test]
fn timestamps_move_to_the_zone() {
    let zoned = |zone, text| in_zone(zone, LogicalType::ZonedTimestamp, text);
    assert_eq!(
        zoned("+05:30", "2024-03-09T17:05:08.042100Z"),
        "2024-03-09T22:35:08.0421+05:30"
    );
    assert_eq!(
        zoned("PST", "2024-07-01T12:00:00+02:00"),
        "2024-07-01T03:00:00-07:00"
    );
    // Clocks went forward at 01:00 UTC.
    assert_eq!(
        zoned("Europe/Vienna", "2024-03-31T02:30:00Z"),
        "2024-03-31T04:30:00+02:00"
    );
    assert_eq!(
        zoned("Europe/Vienna", "9999-12-31T23:59:59Z"),
        "+10000-01-01T00:59:59+01:00"
    );
    assert_eq!(zoned("UTC", "infinity"), "infinity");
    assert_eq!(
        in_zone("GMT-03:00", LogicalType::ZonedTime, "01:30:00.5Z"),
        "22:30:00.5-03:00"
    );
    assert_eq!(
        in_zone("+01:00", LogicalType::MicroTimestamp, 1_i64),
        "-3599999999"
    );
    let infinity = 9_223_372_036_825_200_000_i64;
    assert_eq!(
        in_zone("+01:00", LogicalType::MicroTimestamp, infinity),
        infinity.to_string()
    );
    let fine = Value::NanoTimestamp {
        millis: 0,
        nanos: 1,
    };
    assert_eq!(
        in_zone("-01:00", LogicalType::Timestamp, fine),
        "1970-01-01T01:00:00.000000001Z"
    );
}

#[test]
fn a_wall_time_that_the_zone_skips_or_repeats_is_refused() {
    // 02:30 on 31 March and on 27 October 2024.
    for millis in [1_711_852_200_000_i64, 1_729_996_200_000] {
        let row = structure([(
            "at",
            data(SchemaBuilder::logical(LogicalType::MilliTimestamp), millis),
        )]);
        let convert = |allowed| {
            let settings = [
                ("converted.timezone", "Europe/Vienna"),
                ("allow.loss", allowed),
            ];
            build("TimezoneConverter", &settings).apply(insertion(row.clone()))
        };
        assert_eq!(refusal(convert("none")), "guess");
        assert!(convert("guess").is_ok());
    }
}

#[test]
fn rules_choose_the_timestamps() {
    let zero = || data(SchemaBuilder::logical(LogicalType::MilliTimestamp), 0_i64);
    let row = structure([("a", zero()), ("b", zero())]);
    let moved = |rules: Pairs<'_>| {
        let settings = [rules, &[("converted.timezone", "+01:00")]].concat();
        let value = apply(
            "TimezoneConverter",
            &settings,
            event("u", Some(row.clone()), Some(row.clone())),
        )
        .value;
        let places = [
            ("before", "a"),
            ("after", "a"),
            ("after", "b"),
            ("source", "ts_ms"),
        ];
        places.map(|(block, field)| {
            value
                .field(block)
                .unwrap()
                .field(field)
                .unwrap()
                .as_i64()
                .unwrap()
                / 3_600_000
        })
    };
    assert_eq!(moved(&[]), [-1, -1, -1, 0]);
    assert_eq!(moved(&[("include.list", "source:others")]), [0, 0, 0, 0]);
    assert_eq!(moved(&[("include.list", "people:a")]), [-1, -1, 0, 0]);
    assert_eq!(
        moved(&[(
            "include.list",
            "source:people:after.a,source:people:source.ts_ms"
        )]),
        [0, -1, 0, 1]
    );
    assert_eq!(
        moved(&[("exclude.list", "topic:pg.public.people:a")]),
        [0, 0, -1, 0]
    );
    assert_eq!(moved(&[("exclude.list", "source:people")]), [0, 0, 0, 0]);
}
