//! Broken copies of a message.

use fastrand::Rng;

const JSON_WORDS: [&str; 9] = ["null", "\"", "\\", ",", "{}", "[]", "1e9", " ", "\"f0\":0,"];

/// A copy with a few bytes changed, dropped, added or repeated, all after the first `kept`.
pub(crate) fn damaged(rng: &mut Rng, bytes: &[u8], kept: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let start = rng.usize(kept.min(bytes.len())..=bytes.len());
    let end = rng.usize(start..=bytes.len().min(start + 2));
    let with = match rng.u8(..6) {
        0 => vec![0xff; rng.usize(..11)],
        1 => vec![rng.u8(..8)],
        2 => vec![rng.digit(10) as u8],
        3 => rng.choice(JSON_WORDS).unwrap().into(),
        4 => bytes[rng.usize(kept.min(start)..=start)..end].to_vec(),
        _ => (start..end).map(|_| rng.u8(..)).collect(),
    };
    bytes.splice(start..end, with);
    bytes
}
