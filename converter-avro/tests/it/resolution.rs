//! Writing under a registered schema, and reading into the latest.

use converter_core::{Data, Decimal, LogicalType, Result, SchemaBuilder, Value};

use crate::support::{Topic, assert_refused, framed, long, record, row};

const STRICT: &str = "auto.register.schemas=false use.latest.version=true";
const LAX: &str =
    "auto.register.schemas=false use.latest.version=true latest.compatibility.strict=false";

fn write(data: &Data, fields: &str, settings: &str) -> Result<Vec<u8>> {
    Topic::new(&[&record(fields)])
        .write(data, settings)
        .map(|message| message[5..].to_vec())
}

fn read(written: &str, latest: &str, body: &[u8]) -> Result<Value> {
    let topic = Topic::new(&[&record(written), &record(latest)]);
    topic
        .read(&framed(1, body), "use.latest.version=true")
        .map(Value::from)
}

#[test]
fn written_fields_go_by_name_or_alias_and_others_get_their_default() {
    let data = row([
        ("a", SchemaBuilder::int32(), 1.into()),
        ("b", SchemaBuilder::int32(), 2.into()),
    ]);
    let fields = concat!(
        "{'name':'b','type':['null','long']},{'name':'c','type':'string','default':'x'},",
        "{'name':'d','aliases':['a'],'type':'float'}",
    );
    assert_eq!(
        write(&data, fields, STRICT).unwrap(),
        [2, 4, 2, b'x', 0, 0, 0x80, 0x3f]
    );
}

#[test]
fn a_field_is_neither_dropped_nor_made_up() {
    let data = row([("a", SchemaBuilder::int32(), 1.into())]);
    for settings in [STRICT, LAX] {
        assert_refused(
            write(&data, "", settings),
            "field `a`: the registered schema has no place",
        );
        let more = "{'name':'a','type':'int'},{'name':'b','type':'int'}";
        assert_refused(
            write(&data, more, settings),
            "field `b`: the data lacks this field",
        );
    }
}

#[test]
fn without_strictness_each_value_is_written_if_it_fits() {
    let narrow = |value: Option<i64>, settings| {
        let data = row([("a", SchemaBuilder::int64().optional(), value.into())]);
        write(&data, "{'name':'a','type':'int'}", settings)
    };
    assert_refused(narrow(Some(1), STRICT), "expects `int`, found `long`");
    assert_eq!(narrow(Some(1), LAX).unwrap(), [2]);
    assert_refused(narrow(Some(1 << 31), LAX), "does not fit");
    assert_refused(narrow(None, LAX), "found null");
}

#[test]
fn without_strictness_a_fixed_goes_to_a_fixed_of_its_size() {
    let schema = SchemaBuilder::decimal(0).parameter("connect.fixed.size", "1");
    let data = row([("a", schema, Decimal::new(65, 0).into())]);
    let fields = "{'name':'a','type':['string',{'type':'fixed','name':'F','size':1}]}";
    assert_eq!(write(&data, fields, LAX).unwrap(), [2, 65]);
}

/// The field `a`, of a base type with a `logicalType`.
fn logical(base: &str, name: &str) -> String {
    format!("{{'name':'a','type':{{'type':'{base}','logicalType':'{name}'}}}}")
}

fn decimal(scale: i32) -> String {
    format!("{{'name':'a','type':{{'type':'bytes','logicalType':'decimal','scale':{scale}}}}}")
}

fn one(logical: LogicalType, value: impl Into<Value>) -> Data {
    row([("a", SchemaBuilder::logical(logical), value.into())])
}

#[test]
fn a_time_is_written_exactly_in_the_registered_unit() {
    use LogicalType::*;
    let fine = Value::NanoTimestamp {
        millis: -1,
        nanos: 5_000,
    };
    for (data, name, count) in [
        (
            one(Timestamp, Value::Timestamp(7)),
            "timestamp-micros",
            7_000,
        ),
        (one(MilliTimestamp, 7_i64), "timestamp-micros", 7_000),
        (one(MicroTimestamp, -7_000_i64), "timestamp-millis", -7),
        (one(MicroInstant, 7_i64), "local-timestamp-nanos", 7_000),
        (one(Timestamp, fine.clone()), "timestamp-micros", -995),
        (one(Timestamp, fine), "timestamp-nanos", -995_000),
        (one(MilliTime, 7), "time-micros", 7_000),
        (one(Time, Value::NanoTime(7_000)), "time-micros", 7),
    ] {
        for settings in ["", "connect.meta.data=false", "allow.loss=precision"] {
            let written = write(
                &data,
                &logical("long", name),
                &format!("{STRICT} {settings}"),
            );
            assert_eq!(written.unwrap(), long(count), "{name}");
        }
        let javas = write(
            &data,
            &logical("long", name),
            &format!("{STRICT} allow.loss=all"),
        );
        assert_refused(javas, "seconds, found a time");
    }
    let named = "{'name':'a','type':{'type':'long','connect.name':'io.debezium.time.NanoTime'}}";
    assert_eq!(
        write(&one(MicroTime, 7_i64), named, STRICT).unwrap(),
        long(7_000)
    );
    assert_eq!(
        write(
            &one(MicroTime, 7_000_i64),
            &logical("int", "time-millis"),
            LAX
        )
        .unwrap(),
        [14]
    );
    assert_eq!(
        write(&one(MicroTime, 7_i64), "{'name':'a','type':'long'}", STRICT).unwrap(),
        [14]
    );
}

#[test]
fn a_time_that_the_registered_unit_cannot_hold_is_refused_under_any_setting() {
    use LogicalType::*;
    for (data, name, reason) in [
        (
            one(MicroTimestamp, 7_001_i64),
            "timestamp-millis",
            "is finer",
        ),
        (
            one(
                Timestamp,
                Value::NanoTimestamp {
                    millis: 0,
                    nanos: 1,
                },
            ),
            "timestamp-micros",
            "is finer",
        ),
        (
            one(MilliTimestamp, 1_i64 << 50),
            "timestamp-nanos",
            "beyond their range",
        ),
        (one(EpochDate, 7), "timestamp-millis", "found a date"),
        (one(MicroTime, 7_i64), "timestamp-micros", "found a time in"),
    ] {
        let write = |loss| {
            write(
                &data,
                &logical("long", name),
                &format!("{LAX} allow.loss={loss}"),
            )
        };
        assert_refused(write("precision,range"), reason);
        assert_refused(write("all"), "field `a`");
    }
}

#[test]
fn a_time_is_read_exactly_in_the_readers_unit() {
    let [millis, micros] = ["timestamp-millis", "timestamp-micros"].map(|it| logical("long", it));
    let only = |value| Value::Struct(vec![value]);
    assert_eq!(
        read(&millis, &micros, &long(7)).unwrap(),
        only(Value::Int64(7_000))
    );
    assert_eq!(
        read(&micros, &millis, &long(7_000)).unwrap(),
        only(Value::Timestamp(7))
    );
    assert_refused(read(&micros, &millis, &long(7_001)), "is finer");
    let times = read(
        &logical("int", "time-millis"),
        &logical("long", "time-micros"),
        &long(7),
    );
    assert_eq!(times.unwrap(), only(Value::Int64(7_000)));
    let named = "{'name':'a','type':{'type':'long','connect.name':'io.debezium.time.Timestamp'}}";
    assert_eq!(
        read(named, &micros, &long(7)).unwrap(),
        only(Value::Int64(7_000))
    );
}

#[test]
fn a_decimal_keeps_its_amount_under_another_scale() {
    let price = |cents| one(LogicalType::Decimal { scale: 2 }, Decimal::new(cents, 2));
    assert_eq!(write(&price(1), &decimal(3), STRICT).unwrap(), [2, 10]);
    assert_eq!(write(&price(10), &decimal(1), STRICT).unwrap(), [2, 1]);
    assert_refused(write(&price(11), &decimal(1), STRICT), "more digits");
    let expected = Value::Struct(vec![Decimal::new(10, 3).into()]);
    assert_eq!(read(&decimal(2), &decimal(3), &[2, 1]).unwrap(), expected);
    assert_refused(read(&decimal(2), &decimal(1), &[2, 1]), "more digits");
    let big = logical("bytes", "big-decimal");
    assert_refused(write(&price(1), &big, STRICT), "expects a `big-decimal`");
}

#[test]
fn text_and_the_bytes_of_a_decimal_are_not_taken_for_each_other() {
    let (text, string) = (
        row([("a", SchemaBuilder::string(), "1.5".into())]),
        "{'name':'a','type':'string'}",
    );
    assert_refused(write(&text, &decimal(1), STRICT), "expects a decimal");
    assert_refused(read(string, &decimal(1), b"\x061.5"), "expects a decimal");
    let price = one(LogicalType::Decimal { scale: 1 }, Decimal::new(65, 1));
    assert_refused(write(&price, string, STRICT), "found a decimal");
    assert_eq!(
        write(&price, string, &format!("{STRICT} allow.loss=schema")).unwrap(),
        b"\x02A"
    );
}

#[test]
fn an_integer_is_promoted_to_a_float_only_if_it_keeps_its_digits() {
    let of = |base| format!("{{'name':'a','type':'{base}'}}");
    for (base, exact) in [("float", 1_i64 << 24), ("double", 1 << 53)] {
        let data = |number: i64| row([("a", SchemaBuilder::int64(), number.into())]);
        let written = write(&data(exact), &of(base), STRICT).unwrap();
        assert!(read(&of("long"), &of(base), &long(exact)).is_ok());
        for rounded in [exact + 1, i64::MAX] {
            assert_refused(write(&data(rounded), &of(base), STRICT), "more digits");
            assert_refused(read(&of("long"), &of(base), &long(rounded)), "more digits");
        }
        let javas = write(
            &data(exact + 1),
            &of(base),
            &format!("{STRICT} allow.loss=precision"),
        );
        assert_eq!(javas.unwrap(), written);
    }
}

#[test]
fn a_null_that_the_registered_schema_forbids_does_not_become_the_default() {
    let data = row([(
        "a",
        SchemaBuilder::int32().optional().default_value(5),
        Value::Null,
    )]);
    let write = |settings| {
        write(
            &data,
            "{'name':'a','type':'int'}",
            &format!("{LAX} {settings}"),
        )
    };
    assert!(
        write("")
            .unwrap_err()
            .help()
            .unwrap()
            .contains("allow.loss=null")
    );
    assert_eq!(write("allow.loss=null").unwrap(), [10]);
}

#[test]
fn reading_skips_reorders_promotes_and_fills_in() {
    let written = concat!(
        "{'name':'a','type':'int'},{'name':'gone','type':{'type':'map','values':'string'}},",
        "{'name':'b','type':'string'}",
    );
    let latest = concat!(
        "{'name':'b','type':'bytes'},{'name':'new','type':'boolean','default':true},",
        "{'name':'a','type':['null','double']}",
    );
    let expected = Value::Struct(vec![vec![b'x'].into(), true.into(), 3.0.into()]);
    assert_eq!(
        read(written, latest, &[6, 2, 2, b'k', 2, b'v', 0, 2, b'x']).unwrap(),
        expected
    );
}

#[test]
fn what_the_reader_lacks_fails_only_the_messages_that_use_it() {
    let state =
        |rest| format!("{{'name':'a','type':{{'type':'enum','name':'E','symbols':{rest}}}}}");
    let (written, only_on) = (state("['OFF','ON']"), Value::Struct(vec!["ON".into()]));
    assert_eq!(read(&written, &state("['ON']"), &[2]).unwrap(), only_on);
    assert_refused(
        read(&written, &state("['ON']"), &[0]),
        "lacks the symbol `OFF`",
    );
    assert_eq!(
        read(&written, &state("['ON'],'default':'ON'"), &[0]).unwrap(),
        only_on
    );

    let (optional, required) = (
        "{'name':'a','type':['null','int']}",
        "{'name':'a','type':'int'}",
    );
    assert_eq!(
        read(optional, required, &[2, 2]).unwrap(),
        Value::Struct(vec![1.into()])
    );
    assert_refused(
        read(optional, required, &[0]),
        "expects `int`, found `null`",
    );
}
