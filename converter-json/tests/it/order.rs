//! A converter expects members in an order that it has met before. That must change no result.

use converter_core::SyncConverter;

use crate::{converter, envelope};

const NAMES: [&str; 5] = ["a", "bb", "c", "a_name_that_is_longer_than_a_label", "e"];

fn schema() -> String {
    let field = |(index, name): (usize, &&str)| {
        let is_optional = index > 1;
        format!(r#"{{"field":"{name}","type":"int32","optional":{is_optional}}}"#)
    };
    let fields = Vec::from_iter(NAMES.iter().enumerate().map(field));
    format!(r#"{{"type":"struct","fields":[{}]}}"#, fields.join(","))
}

/// An object with about these members: some are left out, repeated, undeclared or of another type.
fn object(order: &[&str], rng: &mut fastrand::Rng) -> String {
    let mut members = Vec::new();
    for name in order {
        let other = NAMES[rng.usize(..NAMES.len())];
        match rng.u8(..30) {
            0 => continue,
            1 => members.push(format!(r#""{other}":{}"#, rng.u8(..2))),
            2 => members.push(r#""undeclared":1"#.to_owned()),
            3 => members.push(format!(r#" "{other}":"text""#)),
            _ => {}
        }
        members.push(format!(r#""{name}":{}"#, rng.u8(..2)));
    }
    format!("{{{}}}", members.join(","))
}

#[test]
fn an_earlier_order_of_members_changes_no_value_and_no_error() {
    let (mut rng, schema, mut read) = (fastrand::Rng::with_seed(0), schema(), 0);
    for _ in 0..100 {
        let (mut order, used) = (NAMES, converter(&[]));
        for _ in 0..20 {
            if rng.u8(..5) == 0 {
                let start = rng.usize(..NAMES.len());
                rng.shuffle(&mut order[start..]);
            }
            let text = envelope(&schema, &object(&order, &mut rng));
            let [found, expected] =
                [&used, &converter(&[])].map(|it| it.decode_sync(Some(text.as_bytes())));
            assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{text}");
            read += usize::from(found.is_ok());
        }
    }
    assert!((500..1900).contains(&read), "{read} were read");
}
