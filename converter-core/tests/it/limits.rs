use converter_core::{
    ByteArrayConverter, Data, Decimal, Limits, ReadableConverter, Result, SimpleHeaderConverter,
    StringConverter, SyncConverter,
};

use crate::support::{encode, limits, nested, on_a_small_stack, params};

#[test]
fn each_limit_holds_exactly_and_names_its_setting() {
    type Check = fn(&Limits, usize) -> Result<()>;
    fn from_bytes(limits: &Limits, text: &str) -> Result<()> {
        let decimal: Decimal = text.parse()?;
        limits
            .decimal_from_bytes(&decimal.to_be_bytes(), decimal.scale())
            .map(drop)
    }
    let (whole, fraction) = (
        "limits.decimal.whole.digits",
        "limits.decimal.fraction.digits",
    );
    let checks: [(&str, Check); 13] = [
        ("limits.nesting", Limits::check_nesting),
        ("limits.nesting", |limits, n| {
            limits.check_schema(nested(n).0.as_ref())
        }),
        ("limits.message.bytes", Limits::check_message_bytes),
        ("limits.schema.bytes", Limits::check_schema_bytes),
        ("limits.references", Limits::check_references),
        ("limits.empty.values", Limits::check_empty_values),
        (whole, |limits, n| {
            limits
                .decimal_from_str(&format!("00{}.5", "9".repeat(n)))
                .map(drop)
        }),
        (whole, |limits, n| {
            limits.decimal_from_str(&format!("1e{}", n - 1)).map(drop)
        }),
        (whole, |limits, n| from_bytes(limits, &"9".repeat(n))),
        (whole, |limits, n| {
            from_bytes(limits, &format!("-1{}.00", "0".repeat(n - 1)))
        }),
        (whole, |limits, n| {
            from_bytes(limits, &format!("1e{}", n - 1))
        }),
        (fraction, |limits, n| {
            limits.decimal_from_str(&format!("1e-{n}")).map(drop)
        }),
        (fraction, |limits, n| from_bytes(limits, &format!("1e-{n}"))),
    ];
    for (name, check) in checks {
        for most in [1, 2, 7, 40] {
            let limits = limits(name, most);
            check(&limits, most).unwrap();
            assert!(
                check(&limits, most + 1)
                    .unwrap_err()
                    .help()
                    .unwrap()
                    .contains(name)
            );
        }
    }
}

#[test]
fn the_defaults_fit_postgresql_and_little_more() {
    let limits = Limits::default();
    assert!(
        limits.decimal_from_str("9e131071").is_ok() && limits.decimal_from_str("1e-16383").is_ok()
    );
    assert!(
        limits.decimal_from_str("1e131072").is_err()
            && limits.decimal_from_str("1e-16384").is_err()
    );
    assert!(limits.decimal_from_bytes(&[1], i32::MIN).is_err());
    assert!(limits.decimal_from_bytes(&vec![1; 1 << 20], 0).is_err());
    assert!(limits.decimal_from_bytes(&[], 0).is_err());
    assert!(Limits::new(&params(&[("limits.nesting", "1024")])).is_ok());
    assert!(Limits::new(&params(&[("limits.nesting", "1025")])).is_err());
}

#[test]
fn converters_keep_to_the_size_of_a_message() {
    let params = params(&[("limits.message.bytes", "3")]);
    let converters: [&dyn SyncConverter; 3] = [
        &StringConverter::new(&params).unwrap(),
        &ByteArrayConverter::new(&params).unwrap(),
        &SimpleHeaderConverter::new(&params).unwrap(),
    ];
    for converter in converters {
        let fits = converter.decode_sync(Some(b"abc")).unwrap();
        assert_eq!(encode(converter, &fits).unwrap().unwrap(), b"abc");
        assert!(converter.decode_sync(Some(b"abcd")).is_err());
    }
    assert!(encode(converters[0], &Data::schemaless("abcd")).is_err());
    assert!(encode(converters[1], &Data::schemaless(vec![0; 4])).is_err());
    assert!(encode(converters[2], &Data::schemaless("abcd")).is_err());
}

#[test]
fn the_default_nesting_fits_a_small_stack() {
    on_a_small_stack(|| {
        let none = params(&[]);
        let header = SimpleHeaderConverter::new(&none).unwrap();
        let [deep, deeper] = [128, 129]
            .map(nested)
            .map(|(schema, value)| Data::new(&schema, value).unwrap());
        let (string, readable) = (
            StringConverter::new(&none).unwrap(),
            ReadableConverter::new(&none).unwrap(),
        );
        for converter in [&header as &dyn SyncConverter, &string, &readable] {
            let text = encode(converter, &deep).unwrap().unwrap();
            assert_eq!(header.decode_sync(Some(&text)).unwrap(), deep);
            assert!(encode(converter, &deeper).is_err());
        }
        for (data, fits) in [(deep, true), (deeper, false)] {
            let json = serde_json::Value::try_from(&data).unwrap();
            assert_eq!(
                Data::serialize(&json, data.schema().unwrap()).ok(),
                fits.then_some(data)
            );
        }
        let brackets = "[".repeat(100_000);
        assert_eq!(
            header
                .decode_sync(Some(brackets.as_bytes()))
                .unwrap()
                .as_ref()
                .as_str()
                .unwrap(),
            brackets
        );
    });
}

#[test]
fn a_deserialized_decimal_spells_out_a_hundred_zeros() {
    let text = |scale| {
        Data::schemaless(Decimal::new(7, scale))
            .deserialize::<String>()
            .unwrap()
    };
    let zeros = "0".repeat(100);
    assert_eq!(
        [text(-100), text(101)],
        [format!("7{zeros}"), format!("0.{zeros}7")]
    );
    assert_eq!(
        [text(-101), text(102), text(-131_071)],
        ["7E+101", "7E-102", "7E+131071"]
    );
}
