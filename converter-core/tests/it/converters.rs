use converter_core::{
    BooleanConverter, ByteArrayConverter, Data, Decimal, DoubleConverter, ErrorKind,
    FloatConverter, IntegerConverter, LongConverter, Params, SchemaBuilder as B, ShortConverter,
    StringConverter, SyncConverter, Value,
};

use crate::support::{array, complaint, data, encode, encode_text, map, params, row};

fn string(encoding: &str) -> StringConverter {
    StringConverter::new(&params(&[("converter.encoding", encoding)])).unwrap()
}

#[test]
fn each_converter_reads_into_an_optional_schema_and_writes_it_back() {
    let none = Params::new();
    let cases: [(&dyn SyncConverter, B, Value, &[u8]); 8] = [
        (&string("UTF-8"), B::string(), "é".into(), "é".as_bytes()),
        (
            &ByteArrayConverter::new(&none).unwrap(),
            B::bytes(),
            Vec::new().into(),
            &[],
        ),
        (
            &BooleanConverter::new(&none).unwrap(),
            B::boolean(),
            true.into(),
            &[1],
        ),
        (
            &ShortConverter::new(&none).unwrap(),
            B::int16(),
            258_i16.into(),
            &[1, 2],
        ),
        (
            &IntegerConverter::new(&none).unwrap(),
            B::int32(),
            (-2).into(),
            &[255, 255, 255, 254],
        ),
        (
            &LongConverter::new(&none).unwrap(),
            B::int64(),
            7_i64.into(),
            &[0, 0, 0, 0, 0, 0, 0, 7],
        ),
        (
            &FloatConverter::new(&none).unwrap(),
            B::float32(),
            (-2.5_f32).into(),
            &[0xc0, 0x20, 0, 0],
        ),
        (
            &DoubleConverter::new(&none).unwrap(),
            B::float64(),
            (-0.0).into(),
            &[0x80, 0, 0, 0, 0, 0, 0, 0],
        ),
    ];
    for (converter, schema, value, bytes) in cases {
        let optional = schema.optional();
        let read = converter.decode_sync(Some(bytes)).unwrap();
        assert_eq!(read, data(optional.clone(), value.clone()));
        assert_eq!(encode(converter, &read).unwrap().unwrap(), bytes);
        assert_eq!(
            converter.decode_sync(None).unwrap(),
            data(optional.clone(), Value::Null)
        );
        assert_eq!(
            encode(converter, &data(optional.default_value(value), Value::Null)).unwrap(),
            None
        );
        assert_eq!(encode(converter, &Data::NULL).unwrap(), None);
    }
}

#[test]
fn nothing_is_widened_or_taken_for_its_base_type() {
    let long = LongConverter::new(&Params::new()).unwrap();
    assert_eq!(
        complaint(encode(&long, &Data::schemaless(7))),
        "expected an int64, found an int32"
    );
    assert!(encode(&long, &Data::schemaless(Value::Timestamp(7))).is_err());
    assert_eq!(
        complaint(long.decode_sync(Some(b"7"))),
        "expected a length of 8 for an int64, found 1 bytes"
    );
    assert!(
        BooleanConverter::new(&Params::new())
            .unwrap()
            .decode_sync(Some(&[2]))
            .is_err()
    );

    let bytes = ByteArrayConverter::new(&Params::new()).unwrap();
    assert!(encode(&bytes, &data(B::decimal(0), Decimal::from(1))).is_err());
    assert!(encode(&bytes, &data(B::string().optional(), Value::Null)).is_err());
}

#[test]
fn any_value_is_written_as_java_prints_it() {
    let value = row([
        (
            "absent",
            data(B::string().optional().default_value("d"), Value::Null),
        ),
        (
            "tags",
            data(B::array(B::string().optional()), array([Some("a"), None])),
        ),
        (
            "rates",
            data(B::map(B::int32(), B::float64()), map([(1, 1e7), (2, 0.5)])),
        ),
        ("total", data(B::decimal(9), Decimal::new(1, 9))),
        ("at", data(B::timestamp(), Value::Timestamp(-1000))),
    ]);
    assert_eq!(
        encode_text(&string("UTF-8"), &value),
        "Struct{tags=[a, null],rates={1=1.0E7, 2=0.5},total=1E-9,at=Wed Dec 31 23:59:59 UTC 1969}"
    );
}

#[test]
fn what_javas_text_would_lose_is_an_error() {
    let write = |field| complaint(encode(&string("UTF-8"), &row([("a", field)])));
    assert_eq!(
        write(data(B::bytes(), vec![1])),
        "field `a`: bytes cannot be written as text"
    );
    assert!(write(data(B::time(), Value::Time(1))).ends_with("no place for its milliseconds"));
}

#[test]
fn text_is_read_and_written_in_its_encoding() {
    let cases: [(&str, &str, &[u8]); 6] = [
        (
            "utf-16",
            "a🚢",
            &[0xfe, 0xff, 0, b'a', 0xd8, 0x3d, 0xde, 0xa2],
        ),
        ("UTF-16", "", &[]),
        ("UTF-16BE", "\u{feff}é", &[0xfe, 0xff, 0, 0xe9]),
        ("UTF-16LE", "é", &[0xe9, 0]),
        ("latin1", "é\u{80}", &[0xe9, 0x80]),
        ("US-ASCII", "a", b"a"),
    ];
    for (encoding, text, bytes) in cases {
        let read = string(encoding).decode_sync(Some(bytes)).unwrap();
        assert_eq!(read.value(), &Value::from(text));
        assert_eq!(encode(&string(encoding), &read).unwrap().unwrap(), bytes);
    }
    let little_endian = string("UTF-16")
        .decode_sync(Some(&[0xff, 0xfe, b'a', 0]))
        .unwrap();
    assert_eq!(little_endian.value(), &Value::from("a"));
}

#[test]
fn text_outside_the_encoding_is_an_error() {
    let unreadable: [(&str, &[u8]); 4] = [
        ("UTF-8", &[0xe9]),
        ("US-ASCII", &[0x80]),
        ("UTF-16", &[0, 1, 0]),
        ("UTF-16BE", &[0xd8, 0x3d]),
    ];
    for (encoding, bytes) in unreadable {
        assert_eq!(
            string(encoding)
                .decode_sync(Some(bytes))
                .unwrap_err()
                .kind(),
            ErrorKind::Data
        );
    }
    assert!(encode(&string("latin1"), &Data::schemaless("5 €")).is_err());
    assert!(encode(&string("ascii"), &Data::schemaless("é")).is_err());
    assert_eq!(
        complaint(StringConverter::new(&params(&[(
            "converter.encoding",
            "EBCDIC"
        )]))),
        "`converter.encoding`: `EBCDIC` is no known encoding"
    );
}
