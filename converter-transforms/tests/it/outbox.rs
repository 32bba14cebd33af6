use converter_core::{Data, Record, SchemaBuilder, Value};

use crate::support::{
    apply, build, data, event, headers, insertion, record, remembers, string, structure, text,
    with_header,
};

const OUTBOX: &str = "EventRouter";
const EXPAND: (&str, &str) = ("table.expand.json.payload", "true");

fn row(route: &str, payload: &str) -> Data {
    structure([
        ("id", string("e1")),
        ("aggregatetype", string(route)),
        ("aggregateid", string("17")),
        ("payload", string(payload)),
        ("lane", data(SchemaBuilder::int32(), 4)),
    ])
}

fn expanded(payload: &str) -> Data {
    apply(OUTBOX, &[EXPAND], insertion(row("Order", payload))).value
}

#[test]
fn a_row_becomes_an_event() {
    let mut input = insertion(row("Order", "{}"));
    input.partition = Some(2);
    let mut expected = Record::new("outbox.event.Order")
        .with_key(string("17"))
        .with_value(string("{}"));
    expected.timestamp = Some(2000);
    assert_eq!(
        apply(OUTBOX, &[], input),
        with_header(expected, "id", string("e1"))
    );
}

#[test]
fn only_insertions_count() {
    let update = event("u", None, Some(row("Order", "{}")));
    for input in [event("d", None, None), record(Data::NULL)] {
        assert_eq!(build(OUTBOX, &[]).apply(input).unwrap(), None);
    }
    assert!(build(OUTBOX, &[]).apply(update.clone()).is_err());
    for asking in [
        ("table.op.invalid.behavior", "warn"),
        ("allow.loss", "undeclared"),
    ] {
        assert_eq!(
            build(OUTBOX, &[asking]).apply(update.clone()).unwrap(),
            None
        );
    }
}

#[test]
fn each_route_has_its_own_wrapper() {
    let placements = "lane:partition,lane:header:way,payload:envelope:raw";
    let outbox = build(OUTBOX, &[("table.fields.additional.placement", placements)]);
    for route in ["Order", "Invoice"] {
        let output = outbox.apply(insertion(row(route, "x"))).unwrap().unwrap();
        assert_eq!(
            output.value.schema().unwrap().name().unwrap(),
            format!("pg.public.people.{route}.Value")
        );
        assert_eq!(text(&output.value), "{payload:x,raw:x}");
        assert_eq!(
            (output.partition, &*headers(&output)),
            (Some(4), "id=e1 way=4")
        );
    }
}

#[test]
fn unlike_objects_merge_all_the_way_down() {
    let value = expanded(r#"{"lines":[{"item":{"a":1}},{"item":{"b":2.5},"n":3000000000}]}"#);
    assert_eq!(
        text(&value),
        "{lines:[{item:{a:1,b:null},n:null},{item:{a:null,b:2.5},n:3000000000}]}"
    );
    let line = value
        .schema()
        .unwrap()
        .field("lines")
        .unwrap()
        .schema()
        .items()
        .unwrap();
    assert_eq!(
        (line.name(), line.is_optional()),
        (Some("payload.lines"), false)
    );
}

#[test]
fn nulls_empty_arrays_and_long_numbers_are_kept() {
    let under = |setting, payload| {
        text(&apply(OUTBOX, &[EXPAND, setting], insertion(row("Order", payload))).value)
    };
    let sparse = r#"{"l":[],"a":null,"b":"\":"}"#;
    assert_eq!(text(&expanded(sparse)), r"{l:[],a:null,b:\:}");
    assert_eq!(
        under(("table.json.payload.null.behavior", "ignore"), sparse),
        r"{l:[],b:\:}"
    );
    assert_eq!(under(("allow.loss", "null"), sparse), r"{b:\:}");

    for (numbers, kept) in [
        ("12345678901234567.89", "12345678901234567.89"),
        ("169299987.35345112", "169299987.35345112"),
        (
            "[1,99999999999999999999,0.125]",
            "[1.000,99999999999999999999.000,0.125]",
        ),
        ("1e400", &format!("1{}", "0".repeat(400))),
        ("[0.10000000000000001,1e300]", "[0.1,1.0E300]"),
    ] {
        let value = expanded(&format!(r#"{{"a":{numbers}}}"#));
        assert_eq!(text(&value), format!("{{a:{kept}}}"));
        Data::new(value.schema().unwrap(), value.value().clone()).unwrap();
    }
    let long = r#"{"a":12345678901234567.89}"#;
    assert_eq!(
        under(("allow.loss", "precision"), long),
        "{a:1.2345678901234568E16}"
    );
}

#[test]
fn an_expanded_payload_fits_its_schema() {
    let payloads = [
        r#"{"a":[{"b":1},null,{"c":[]},{"c":[true]}]}"#,
        r#"{"a":[[],[{"b":null}],[{"b":"x"},null]]}"#,
        r#"{"a":[{"b":[{"c":1},{"d":1}]},{"b":[null]}]}"#,
    ];
    for nulls in ["ignore", "optional_bytes"] {
        let outbox = build(
            OUTBOX,
            &[EXPAND, ("table.json.payload.null.behavior", nulls)],
        );
        for payload in payloads {
            let value = outbox
                .apply(insertion(row("Order", payload)))
                .unwrap()
                .unwrap()
                .value;
            assert!(value.field("a").is_ok(), "{payload}");
            Data::new(value.schema().unwrap(), value.value().clone()).unwrap();
        }
    }
}

#[test]
fn what_no_struct_can_hold_stays_text() {
    let deep = r#"{"a":"#.repeat(200) + "1" + &"}".repeat(200);
    let objects: Vec<_> = (0..1100)
        .map(|index| format!(r#"{{"k{index}":1}}"#))
        .collect();
    let sparse = format!(r#"{{"a":[{}]}}"#, objects.join(","));
    let others = [
        "[1]",
        r#"{"a":[1,2.5]}"#,
        r#"{"a":1} x"#,
        r#"{"a":":","a":2}"#,
        r#"{"":1}"#,
        r#"{"a":1e401}"#,
    ];
    for payload in others.into_iter().chain([&*deep, &*sparse]) {
        assert_eq!(expanded(payload), string(payload));
    }
}

#[test]
fn the_schemas_of_512_shapes_are_kept() {
    let model = insertion(row("Order", ""));
    let shape = |number| {
        let (mut event, payload) = (model.clone(), format!(r#"{{"f{number}":1}}"#));
        let Value::Struct(parts) = event.value.value_mut() else {
            panic!("no envelope")
        };
        parts[1] = row("Order", &payload).into();
        event
    };
    let events = Vec::from_iter((0..513).map(shape));
    assert!(remembers(&*build(OUTBOX, &[EXPAND]), &events[..512]));
    assert!(!remembers(&*build(OUTBOX, &[EXPAND]), &events));
}

#[test]
fn the_nulls_that_are_filled_in_count_as_empty_values() {
    let is_expanded = |limit| {
        let input = insertion(row("Order", r#"{"x":[{"a":1},{"b":1}]}"#));
        apply(OUTBOX, &[EXPAND, ("limits.empty.values", limit)], input)
            .value
            .field("x")
            .is_ok()
    };
    assert!(is_expanded("2") && !is_expanded("1"));
}
