//! Small inputs that ask for much, and each limit from just below and just above.

use converter_avro::{AvroDecoder, AvroEncoder};
use converter_core::{Data, Params, SchemaBuilder, Value};

use crate::support::{
    Topic, assert_refused, connect_schema, decode, encode, framed, long, record, row, schema_text,
};

const LIST: &str =
    "{'type':'record','name':'Row','fields':[{'name':'next','type':['null','Row']}]}";
const EMPTY: &str = "{'type':'record','name':'Empty','fields':[]}";

fn array_of(items: &str) -> String {
    format!("{{'type':'array','items':{items}}}")
}

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

/// Records within records, each of which holds the one before it `width` times.
fn chain(depth: usize, width: usize, innermost: &str, default: &str) -> String {
    let first = format!("{{'type':'record','name':'R0','fields':[{innermost}]}}");
    (1..depth).fold(first, |inner, level| {
        let mut fields = format!("{{'name':'f0','type':{inner}{default}}}");
        for at in 1..width {
            fields += &format!(",{{'name':'f{at}','type':'R{}'{default}}}", level - 1);
        }
        format!("{{'type':'record','name':'R{level}','fields':[{fields}]}}")
    })
}

#[test]
fn a_length_or_a_count_is_checked_against_the_bytes_left() {
    let containers = [
        array_of("'int'"),
        "{'type':'map','values':'int'}".to_owned(),
    ];
    for claim in [1 << 31, i64::MAX].map(long) {
        for schema in ["'string'", "'bytes'", &containers[0], &containers[1]] {
            assert_refused(decode(schema, "", &claim), "end early");
        }
    }
    assert_refused(decode("'string'", "", &long(-1)), "negative");
    assert_refused(
        decode(&containers[0], "", &[long(i64::MIN), long(0)].concat()),
        "end early",
    );
    assert_refused(
        decode("{'type':'fixed','name':'F','size':2147483647}", "", &[0]),
        "end early",
    );
}

#[test]
fn values_of_zero_width_are_counted_over_all_blocks() {
    let read = |counts: &[i64], settings| {
        let bytes: Vec<_> = counts.iter().copied().chain([0]).flat_map(long).collect();
        decode(&array_of(EMPTY), settings, &bytes)
    };
    assert!(read(&[60, 40], "limits.empty.values=100").is_ok());
    assert_refused(
        read(&[60, 41], "limits.empty.values=100"),
        "limits.empty.values",
    );
    assert_refused(read(&[i64::MAX], ""), "limits.empty.values");
}

#[test]
fn the_values_of_a_message_are_counted_over_all_containers() {
    let pair = record("{'name':'a','type':'int'},{'name':'b','type':['int','string']}");
    let map = "{'type':'map','values':'int'}";
    let cases: [(_, &[u8], _); 4] = [
        (array_of("'int'"), &[4, 0, 0, 2, 0, 0], 3),
        (array_of(&array_of("'int'")), &[4, 2, 0, 0, 2, 0, 0, 0], 4),
        (array_of(&pair), &[2, 0, 0, 0, 0], 5),
        (map.to_owned(), &[4, 0, 0, 2, b'k', 0, 0], 4),
    ];
    for (schema, bytes, values) in cases {
        let read = |limit: usize| decode(&schema, &format!("limits.values={limit}"), bytes);
        assert!(read(values).is_ok());
        assert_refused(read(values - 1), "limits.values");
    }
}

#[test]
fn the_zeros_that_a_readers_scale_appends_are_counted() {
    let decimals = |scale| {
        array_of(&format!(
            "{{'type':'bytes','logicalType':'decimal','scale':{scale}}}"
        ))
    };
    let topic = Topic::new(&[&decimals(0), &decimals(6400)]);
    let settings = "use.latest.version=true limits.empty.values=100";
    assert!(topic.read(&framed(1, &[2, 2, 1, 0]), settings).is_ok());
    assert_refused(
        topic.read(&framed(1, &[4, 2, 1, 2, 1, 0]), settings),
        "limits.empty.values",
    );
}

#[test]
fn a_chain_of_types_that_are_defined_later_nests_to_the_limit() {
    on_a_small_stack(|| {
        let link = |at: usize| {
            format!(
                "{{'type':'record','name':'R{at}','fields':[{{'name':'a','type':'R{}'}}]}}",
                at + 1
            )
        };
        let links: Vec<_> = (0..5_000).map(link).collect();
        assert_refused(
            decode(&format!("[{}]", links.join(",")), "", &[]),
            "limits.nesting",
        );
    });
}

#[test]
fn records_that_only_wrap_others_count_as_zero_width() {
    let schema = array_of(&chain(11, 1, "{'name':'a','type':'int'}", ""));
    let read = |count| {
        decode(
            &schema,
            "limits.empty.values=100",
            &[long(count), vec![0; count as usize + 1]].concat(),
        )
    };
    assert!(read(10).is_ok());
    assert_refused(read(11), "limits.empty.values");
}

#[test]
fn skipped_values_of_zero_width_are_counted_too() {
    let nulls = record(&format!("{{'name':'a','type':{}}}", array_of("'null'")));
    let message = framed(1, &[long(i64::MAX), long(0)].concat());
    let read = Topic::new(&[&nulls, &record("")]).read(&message, "use.latest.version=true");
    assert_refused(read, "limits.empty.values");
}

#[test]
fn recursive_values_nest_to_the_limit() {
    on_a_small_stack(|| {
        let bytes = |depth: usize| [vec![2; depth - 1], vec![0]].concat();
        let deepest = decode(LIST, "", &bytes(128)).unwrap();
        assert_eq!(encode(&deepest, "").unwrap(), bytes(128));
        assert_refused(decode(LIST, "", &bytes(129)), "limits.nesting");
        assert_refused(decode(LIST, "", &bytes(1 << 20)), "limits.nesting");

        let (schema, value) = deepest.into_parts();
        let deeper = Data::from_parts(schema, Value::Struct(vec![value]));
        assert_refused(encode(&deeper, ""), "limits.nesting");
    });
}

#[test]
fn a_record_that_requires_itself_is_endless() {
    on_a_small_stack(|| {
        assert_refused(
            decode(&record("{'name':'a','type':'Row'}"), "", &[]),
            "limits.nesting",
        );
        let endless_default = record("{'name':'a','type':'Row','default':{}}");
        assert_refused(decode(&endless_default, "", &[]), "limits.nesting");
    });
}

#[test]
fn values_without_a_schema_nest_to_the_limit() {
    on_a_small_stack(|| {
        let nested = |depth| {
            let wrap = |inner, _| Value::Map([("k", inner)].into_iter().collect());
            Data::schemaless((0..depth).fold(Value::Null, wrap))
        };
        let text = AvroEncoder::new(None, &Params::new())
            .unwrap()
            .schema_text()
            .to_owned();
        assert_eq!(
            decode(&text, "", &encode(&nested(128), "").unwrap()).unwrap(),
            nested(128)
        );
        assert_refused(encode(&nested(129), ""), "limits.nesting");
        let deeper = encode(&nested(129), "limits.nesting=129").unwrap();
        assert_refused(decode(&text, "", &deeper), "limits.nesting");
    });
}

#[test]
fn schemas_nest_to_the_limit() {
    type Wrap = fn(SchemaBuilder, usize) -> SchemaBuilder;
    let wrappers: [Wrap; 3] = [
        |inner, _| SchemaBuilder::array(inner).optional(),
        |inner, at| {
            SchemaBuilder::structure()
                .name(format!("R{at}"))
                .field("a", inner)
                .optional()
        },
        |inner, at| {
            SchemaBuilder::map(SchemaBuilder::int32(), inner)
                .name(format!("M{at}"))
                .optional()
        },
    ];
    on_a_small_stack(move || {
        for wrap in wrappers {
            let nested = |depth| (0..depth).fold(SchemaBuilder::decimal(0).optional(), wrap);
            let text = schema_text(nested(128), "").unwrap();
            assert!(connect_schema(&text, "") == nested(128).build().unwrap());
            assert_refused(schema_text(nested(129), ""), "limits.nesting");
            let text = schema_text(nested(129), "limits.nesting=129").unwrap();
            assert_refused(AvroDecoder::new(&text, &Params::new()), "limits.nesting");
        }
        // As deep as the text may be, which is far deeper than the schema may.
        let arrays = (0..640).fold("'int'".to_owned(), |inner, _| array_of(&inner));
        assert_refused(decode(&arrays, "", &[]), "limits.nesting");
        assert_refused(decode(&chain(213, 1, "", ""), "", &[]), "limits.nesting");
        let endless = format!("{}{}", "[".repeat(20_000), "]".repeat(20_000));
        assert_refused(decode(&endless, "", &[]), "limits.nesting");
    });
}

#[test]
fn what_doubles_at_each_level_of_reuse_is_refused() {
    let (leaf, small) = (
        "{'name':'a','type':'int','default':0}",
        "limits.schema.bytes=100000",
    );
    assert_refused(
        decode(&chain(100, 2, leaf, ""), "", &[]),
        "limits.schema.bytes",
    );
    assert_refused(
        decode(&chain(100, 2, leaf, ",'default':{}"), small, &[]),
        "limits.schema.bytes",
    );

    let empty = record(&format!("{{'name':'a','type':{}}}", chain(100, 2, "", "")));
    let read = Topic::new(&[&empty, &record("")]).read(&framed(1, &[]), "use.latest.version=true");
    assert_refused(read, "limits.empty.values");
}

#[test]
fn a_schemas_text_has_a_limit() {
    let padded = |length| format!("{:length$}", "'int'");
    assert!(decode(&padded(1000), "limits.schema.bytes=1000", &[0]).is_ok());
    assert_refused(
        decode(&padded(1001), "limits.schema.bytes=1000", &[0]),
        "limits.schema.bytes",
    );
}

#[test]
fn a_message_has_a_limit() {
    let text = |length| row([("a", SchemaBuilder::string(), "x".repeat(length).into())]);
    let limit = "limits.message.bytes=50";
    assert!(decode("'string'", limit, &encode(&text(49), limit).unwrap()).is_ok());
    assert_refused(encode(&text(50), limit), "limits.message.bytes");
    assert_refused(
        decode("'string'", limit, &encode(&text(50), "").unwrap()),
        "limits.message.bytes",
    );
}

#[test]
fn a_decimal_has_limits() {
    let decimal = |scale| format!("{{'type':'bytes','logicalType':'decimal','scale':{scale}}}");
    assert!(decode(&decimal(16_383), "", &[2, 1]).is_ok());
    assert_refused(
        decode(&decimal(16_384), "", &[2, 1]),
        "limits.decimal.fraction.digits",
    );
    assert!(decode(&decimal(-131_071), "", &[2, 1]).is_ok());
    assert_refused(
        decode(&decimal(-131_072), "", &[2, 1]),
        "limits.decimal.whole.digits",
    );
}
