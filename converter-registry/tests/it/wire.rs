//! The bytes before a body.

use converter_core::ErrorKind::Data;
use converter_core::Side;
use converter_registry::{Guid, WireId, in_memory};

use crate::support::*;

/// A converter with message indexes, whose registry has the id 1.
fn indexed(settings: Pairs<'_>) -> Indexed {
    let converter =
        Indexed::with_registry(Side::Value, &params("", settings), in_memory()).unwrap();
    assert_eq!(
        write(&converter, &data("A")).unwrap(),
        b"\0\0\0\0\x01\x04\x02\x80\x01x"
    );
    converter
}

#[test]
fn a_guid_goes_on_the_wire_as_it_is_spelled() {
    let text = "00010203-0405-0607-0809-0a0b0c0d0e0f";
    let (guid, mut bytes) = (text.parse::<Guid>().unwrap(), Vec::new());
    WireId::Guid(guid).append(&mut bytes);
    assert_eq!(bytes, [1].into_iter().chain(0..16).collect::<Vec<_>>());
    assert_eq!(
        WireId::split(&bytes).unwrap(),
        (WireId::Guid(guid), &[][..])
    );
    assert_eq!(guid.to_string(), text);
    for bad in [
        &text[1..],
        &text.replace('-', ""),
        &text.replacen('0', "+", 1),
    ] {
        bad.parse::<Guid>().unwrap_err();
    }
}

#[test]
fn a_bad_prefix_is_described() {
    let converter = indexed(&[]);
    for (bytes, part) in [
        (&b""[..], "it is empty"),
        (b"{}", "starts with `{`"),
        (b"\xff", "the byte 0xff"),
        (b"\0\0\0", "3 of the 5 bytes"),
        (b"\x01\0\0\0\0", "5 of the 17 bytes"),
        (b"\0\0\0\0\x01", "cut short"),
        (b"\0\0\0\0\x01\x04\x02", "cut short"),
        (b"\0\0\0\0\x01\x01", "negative"),
        (b"\0\0\0\0\x01\x02\xfe\xff\xff\xff\xff\x01", "overlong"),
        (b"\0\0\0\0\x01\xfe\xff\xff\xff\x0f", "more than 128 levels"),
    ] {
        assert_fails(read(&converter, bytes), Data, &[part]);
    }
}

#[test]
fn message_indexes_and_sizes_have_limits() {
    let converter = indexed(&[("limits.nesting", "2"), ("limits.message.bytes", "10")]);
    assert_eq!(
        read(&converter, b"\0\0\0\0\x01\0x").unwrap(),
        "A Some(1) [0]: x"
    );
    assert_eq!(
        read(&converter, b"\0\0\0\0\x01\x04\x04\0xx").unwrap(),
        "A Some(1) [2, 0]: xx"
    );
    assert_fails(
        read(&converter, b"\0\0\0\0\x01\x06\0\0\0"),
        Data,
        &["limits.nesting"],
    );
    assert_fails(
        read(&converter, b"\0\0\0\0\x01\x04\x04\0xxx"),
        Data,
        &["limits.message.bytes"],
    );
}

#[test]
fn a_mutated_prefix_is_read_or_is_a_data_error() {
    let (converter, mut random) = (indexed(&[]), fastrand::Rng::with_seed(1));
    let valid = write(&converter, &data("A")).unwrap();
    let outcomes = (0..3000).map(|_| {
        let mut bytes = valid.clone();
        for _ in 0..random.usize(1..4) {
            let index = random.usize(..bytes.len());
            match random.u8(..3) {
                0 => bytes[index] = random.u8(..),
                1 => bytes.insert(index, random.u8(..)),
                _ => drop(bytes.remove(index)),
            }
        }
        read(&converter, &bytes).map_err(|error| assert_eq!(error.kind(), Data))
    });
    assert!((1..3000).contains(&outcomes.flatten().count()));
}
