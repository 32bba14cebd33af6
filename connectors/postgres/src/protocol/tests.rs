//! Damaged packets are errors, and never a panic.

use kconv::Result;

use super::pgoutput::{Message, Packet};
use super::{Lsn, Values};

/// One message of each kind, as PostgreSQL's manual lays them out.
const MESSAGES: [&[u8]; 10] = [
    b"B\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0\x01\0\0\0\x07",
    b"C\0\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0\x0a",
    b"O\0\0\0\0\0\0\0\x09east\0",
    b"R\0\0\0\x01public\0t\0d\0\x01\x01id\0\0\0\0\x17\xff\xff\xff\xff",
    b"Y\0\0\0\x02\0int4\0",
    b"I\0\0\0\x01N\0\x02t\0\0\0\x017n",
    b"U\0\0\0\x01K\0\x02t\0\0\0\x017nN\0\x02t\0\0\0\x018u",
    b"D\0\0\0\x01O\0\x01t\0\0\0\x02\xc3\xbc",
    b"T\0\0\0\x02\0\0\0\0\x01\0\0\0\x02",
    b"M\x01\0\0\0\0\0\0\0\x09outbox\0\0\0\0\x02hi",
];

fn packet(message: &[u8]) -> Vec<u8> {
    [b"w".as_slice(), &[0; 24], message].concat()
}

fn read_whole(packet: &[u8]) -> Result<()> {
    if let Packet::Data {
        message: Message::Change(change),
        ..
    } = Packet::parse(packet)?
    {
        for row in change.old.into_iter().chain(change.new) {
            Values::new(row.bytes, row.format)?.collect::<Result<Vec<_>>>()?;
        }
    }
    Ok(())
}

#[test]
fn a_packet_is_read_only_if_it_is_whole() {
    for packet in MESSAGES.map(packet) {
        read_whole(&packet).unwrap();
        assert!(
            (0..packet.len()).all(|end| read_whole(&packet[..end]).is_err()),
            "{packet:?}"
        );
    }
}

#[test]
fn a_damaged_packet_is_never_a_bad_record_that_could_be_skipped() {
    let (mut random, mut errors) = (fastrand::Rng::with_seed(21), 0);
    for message in MESSAGES.iter().cycle().take(100_000) {
        let mut packet = packet(message);
        for _ in 0..random.usize(1..4) {
            let index = random.usize(25..packet.len());
            packet[index] = random
                .choice([0, 0xff, b'N', b't', random.clone().u8(..)])
                .unwrap();
        }
        if let Err(error) = read_whole(&packet) {
            assert_eq!(error.kind(), kconv::ErrorKind::Io);
            errors += 1;
        }
    }
    assert!(errors > 10_000);
}

#[test]
fn an_lsn_keeps_both_halves() {
    let lsn = Lsn::parse("16/B374D848").unwrap();
    assert_eq!(
        (lsn.signed(), lsn.to_string()),
        (97_500_059_720, "16/B374D848".into())
    );
}
