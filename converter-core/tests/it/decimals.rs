use converter_core::Decimal;
use num_bigint::BigInt;
use proptest::prelude::*;

use crate::support::seeded;

#[test]
fn decimals_print_as_in_java() {
    let cases = [
        (1500, 3, "1.500", "1.500"),
        (120, -3, "1.20E+5", "120000"),
        (1000, 9, "0.000001000", "0.000001000"),
        (-999, 9, "-9.99E-7", "-0.000000999"),
        (0, 9, "0E-9", "0.000000000"),
        (0, -2, "0E+2", "0"),
    ];
    for (unscaled, scale, java, plain) in cases {
        let decimal = Decimal::new(unscaled, scale);
        assert_eq!(
            (&*decimal.to_string(), &*decimal.plain().to_string()),
            (java, plain)
        );
    }
}

#[test]
fn other_text_is_refused() {
    let texts = [
        "",
        ".",
        "-",
        "1e",
        "e1",
        "1.2.3",
        "+-1",
        " 1",
        "1_0",
        "NaN",
        "1e99999999999",
        "٣",
    ];
    for text in texts {
        assert!(text.parse::<Decimal>().is_err(), "{text}");
    }
}

#[test]
fn a_far_scale_is_refused_rather_than_worked_out() {
    assert_eq!(Decimal::new(1, i32::MIN).rescale(i32::MAX), None);
    assert_eq!(Decimal::new(1, i32::MAX).rescale(0), None);
    assert_eq!(
        Decimal::new(1, 0)
            .rescale(150_000)
            .map(|padded| padded.scale()),
        Some(150_000)
    );
    assert_eq!(Decimal::new(1, 0).rescale(150_001), None);
    assert_eq!(
        Decimal::new(0, i32::MIN).rescale(2),
        Some(Decimal::new(0, 2))
    );
}

/// Any length, and often near a power of two.
fn unscaled() -> impl Strategy<Value = BigInt> {
    let random = prop::collection::vec(any::<u8>(), 1..40);
    let near_power = (0..200_u32, -1..=1, prop_oneof![Just(1), Just(-1)]);
    prop_oneof![
        random.prop_map(|bytes| BigInt::from_signed_bytes_be(&bytes)),
        near_power.prop_map(|(power, step, sign)| (BigInt::from(sign) << power) + step),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn bytes_and_text_agree_with_big_integers(unscaled in unscaled(), scale in -50..50) {
        let bytes = unscaled.to_signed_bytes_be();
        let decimal = Decimal::from_be_bytes(&bytes, scale);
        let padding = [if decimal.is_negative() { 0xff } else { 0 }; 9];
        prop_assert_eq!(&Decimal::from_be_bytes(&[&padding, &bytes[..]].concat(), scale), &decimal);
        prop_assert_eq!(decimal.to_be_bytes(), bytes);
        prop_assert_eq!(decimal.unscaled(), i128::try_from(&unscaled).ok());
        prop_assert_eq!(decimal.precision(), unscaled.magnitude().to_string().len());
        prop_assert_eq!(&format!("{unscaled}e{}", -scale).parse::<Decimal>().unwrap(), &decimal);
        prop_assert_eq!(&decimal.to_string().parse::<Decimal>().unwrap(), &decimal);
        let plain: Decimal = decimal.plain().to_string().parse().unwrap();
        prop_assert_eq!(plain.rescale(scale), Some(decimal));
    }

    #[test]
    fn rescaling_never_changes_the_number(unscaled in unscaled(), shift in 0..60_i32) {
        let at = |unscaled: &BigInt, scale| Decimal::from_be_bytes(&unscaled.to_signed_bytes_be(), scale);
        let padded = &unscaled * BigInt::from(10).pow(shift.unsigned_abs());
        prop_assert_eq!(at(&unscaled, 0).rescale(shift), Some(at(&padded, shift)));
        prop_assert_eq!(at(&padded, shift).rescale(0), Some(at(&unscaled, 0)));
        prop_assert_eq!(at(&(padded * 10 + 1), shift + 1).rescale(0), None);
    }
}
