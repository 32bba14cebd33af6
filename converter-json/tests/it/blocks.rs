//! Strings and integers are handled in blocks, so each is tried on both sides of every boundary.

use converter_core::{Data, Value};

use crate::{BARE, decode, encode};

#[test]
fn each_kind_of_character_is_spelled_and_read_at_each_place() {
    let spellings = [
        ("", ""),
        ("\"", r#"\""#),
        ("\\", r"\\"),
        ("\n", r"\n"),
        ("\0", r"\u0000"),
        ("\u{1f}", r"\u001F"),
        (" \u{7f}é\u{ffff}", " \u{7f}é\u{ffff}"),
        ("😀", r"\uD83D\uDE00"),
    ];
    for (character, spelling) in spellings {
        for before in (0..40).chain(170..200) {
            for after in [0, 1, 3, 4, 7, 8, 15, 16, 17] {
                let (before, after) = ("a".repeat(before), "z".repeat(after));
                let text = Value::from(format!("{before}{character}{after}"));
                let quoted = format!("\"{before}{spelling}{after}\"");
                // The first has more than a block after it, and the last has not.
                let data =
                    Data::schemaless(Value::Array(vec![text.clone(), i64::MAX.into(), text]));
                let json = format!("[{quoted},{},{quoted}]", i64::MAX);
                assert_eq!(encode(BARE, &data).unwrap(), json);
                assert_eq!(decode(BARE, &json).unwrap(), data);
            }
        }
    }
}

#[test]
fn integers_of_each_length_are_spelled_and_read() {
    let mut random = fastrand::Rng::with_seed(1);
    let powers = (0..19).map(|exponent| 10_i64.pow(exponent));
    let edges = powers.flat_map(|power| [power - 1, power, power + 1, -power]);
    let others = (0..2000).map(|_| random.i64(..) >> random.u32(..64));
    // Each group of four digits is split by itself.
    let groups = (0..10_000).map(|group| group * 10_001);
    let integers: Vec<_> = edges
        .chain(others)
        .chain(groups)
        .chain([i64::MIN, i64::MAX])
        .collect();

    let data = Data::schemaless(Value::Array(
        integers.iter().copied().map(Value::from).collect(),
    ));
    let json = serde_json::to_string(&integers).unwrap();
    assert_eq!(encode(BARE, &data).unwrap(), json);
    assert_eq!(decode(BARE, &json).unwrap(), data);
}
