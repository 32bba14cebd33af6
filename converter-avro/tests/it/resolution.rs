//! Writing under a registered schema, and reading into the latest.

use converter_core::{Data, Decimal, Result, SchemaBuilder, Value};

use crate::support::{Topic, assert_refused, framed, record, row};

const STRICT: &str = "auto.register.schemas=false use.latest.version=true";
const LAX: &str =
    "auto.register.schemas=false use.latest.version=true latest.compatibility.strict=false";

fn write(data: &Data, fields: &str, settings: &str) -> Result<Vec<u8>> {
    Topic::new(&[&record(fields)]).write(data, settings).map(|message| message[5..].to_vec())
}

fn read(written: &str, latest: &str, body: &[u8]) -> Result<Value> {
    let topic = Topic::new(&[&record(written), &record(latest)]);
    topic.read(&framed(1, body), "use.latest.version=true").map(Value::from)
}

#[test]
fn written_fields_go_by_name_or_alias_and_others_get_their_default() {
    let data =
        row([("a", SchemaBuilder::int32(), 1.into()), ("b", SchemaBuilder::int32(), 2.into())]);
    let fields = concat!(
        "{'name':'b','type':['null','long']},{'name':'c','type':'string','default':'x'},",
        "{'name':'d','aliases':['a'],'type':'float'}",
    );
    assert_eq!(write(&data, fields, STRICT).unwrap(), [2, 4, 2, b'x', 0, 0, 0x80, 0x3f]);
}

#[test]
fn a_field_is_neither_dropped_nor_made_up() {
    let data = row([("a", SchemaBuilder::int32(), 1.into())]);
    for settings in [STRICT, LAX] {
        assert_refused(write(&data, "", settings), "field `a`: the registered schema has no place");
        let more = "{'name':'a','type':'int'},{'name':'b','type':'int'}";
        assert_refused(write(&data, more, settings), "field `b`: the data lacks this field");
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

#[test]
fn a_number_never_changes_its_unit() {
    let time = row([("a", SchemaBuilder::timestamp(), Value::Timestamp(1))]);
    let micros = "{'name':'a','type':{'type':'long','logicalType':'timestamp-micros'}}";
    assert_refused(write(&time, micros, LAX), "expects microseconds, found milliseconds");
    assert_eq!(write(&time, "{'name':'a','type':'long'}", STRICT).unwrap(), [2]);

    let decimal = |scale| {
        format!("{{'name':'a','type':{{'type':'bytes','logicalType':'decimal','scale':{scale}}}}}")
    };
    let price = row([("a", SchemaBuilder::decimal(2), Decimal::new(1, 2).into())]);
    assert_refused(write(&price, &decimal(3), LAX), "expects the scale 3, found 2");
    assert_refused(read(&decimal(2), &decimal(3), &[2, 1]), "expects the scale 3, found 2");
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
    assert_eq!(read(written, latest, &[6, 2, 2, b'k', 2, b'v', 0, 2, b'x']).unwrap(), expected);
}

#[test]
fn what_the_reader_lacks_fails_only_the_messages_that_use_it() {
    let state =
        |rest| format!("{{'name':'a','type':{{'type':'enum','name':'E','symbols':{rest}}}}}");
    let (written, only_on) = (state("['OFF','ON']"), Value::Struct(vec!["ON".into()]));
    assert_eq!(read(&written, &state("['ON']"), &[2]).unwrap(), only_on);
    assert_refused(read(&written, &state("['ON']"), &[0]), "lacks the symbol `OFF`");
    assert_eq!(read(&written, &state("['ON'],'default':'ON'"), &[0]).unwrap(), only_on);

    let (optional, required) = ("{'name':'a','type':['null','int']}", "{'name':'a','type':'int'}");
    assert_eq!(read(optional, required, &[2, 2]).unwrap(), Value::Struct(vec![1.into()]));
    assert_refused(read(optional, required, &[0]), "expects `int`, found `null`");
}
