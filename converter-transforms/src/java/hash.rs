//! The two hashes by which Debezium chooses partitions.

use converter_core::time::{MILLIS_PER_DAY, NANOS_PER_MILLI};
use converter_core::{Decimal, Error, Result, Value};

/// Java's `hashCode` of the object that Connect holds a value in.
pub(crate) fn hash_code(value: &Value) -> Result<i32> {
    Ok(match value {
        Value::Null => 0,
        Value::Boolean(true) => 1231,
        Value::Boolean(false) => 1237,
        Value::Int8(number) => (*number).into(),
        Value::Int16(number) => (*number).into(),
        Value::Int32(number) | Value::Time(number) => *number,
        Value::Int64(number) | Value::Timestamp(number) => fold_halves(*number),
        // Java holds these three as a negative number or in milliseconds.
        Value::UInt64(number) => fold_halves(number.cast_signed()),
        Value::NanoTime(nanos) => fold_halves(nanos.div_euclid(NANOS_PER_MILLI)),
        Value::NanoTimestamp { millis, .. } => fold_halves(*millis),
        // Connect holds a Date as a `java.util.Date`, which hashes its milliseconds.
        Value::Date(days) => fold_halves(i64::from(*days) * MILLIS_PER_DAY),
        // Java gives every NaN the same bits.
        Value::Float32(number) if number.is_nan() => 0x7fc0_0000,
        Value::Float64(number) if number.is_nan() => 0x7ff8_0000,
        Value::Float32(number) => number.to_bits().cast_signed(),
        Value::Float64(number) => fold_halves(number.to_bits().cast_signed()),
        Value::String(text) => text.encode_utf16().map(i32::from).fold(0, step),
        // A `ByteBuffer` is hashed from its end.
        Value::Bytes(bytes) => bytes
            .iter()
            .rev()
            .map(|byte| byte.cast_signed().into())
            .fold(1, step),
        Value::Decimal(decimal) => step(unscaled_hash(decimal), decimal.scale()),
        Value::Array(items) => items
            .iter()
            .try_fold(1, |hash, item| hash_code(item).map(|item| step(hash, item)))?,
        other => {
            return Err(
                Error::data(format!("{} cannot choose a partition", other.describe()))
                    .with_help("name a field that holds a number, a string, a date or a time"),
            );
        }
    })
}

/// Debezium's MurmurHash3 of a string's UTF-8, or of another value's [`hash_code`].
pub(crate) fn murmur(value: &Value) -> Result<i32> {
    Ok(match value {
        Value::String(text) => murmur_of_bytes(text.as_bytes()),
        other => murmur_of_bytes(&hash_code(other)?.to_le_bytes()),
    })
}

fn step(hash: i32, next: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(next)
}

fn fold_halves(number: i64) -> i32 {
    (number ^ (number >> 32)) as i32
}

/// `BigInteger` hashes the 32-bit words of its magnitude, and then applies its sign.
fn unscaled_hash(decimal: &Decimal) -> i32 {
    let is_negative = decimal.is_negative();
    let (mut hash, mut weight, mut carry) = (0_i32, 1_i32, is_negative);
    decimal.with_be_bytes(|bytes| {
        for chunk in bytes.rchunks(4) {
            let padding = if is_negative { -1 } else { 0 };
            let mut word = chunk
                .iter()
                .fold(padding, |word, &byte| word << 8 | i32::from(byte));
            if is_negative {
                // This negates the two's complement a word at a time, from the lowest.
                word = (!word).wrapping_add(carry.into());
                carry &= word == 0;
            }
            hash = hash.wrapping_add(word.wrapping_mul(weight));
            weight = weight.wrapping_mul(31);
        }
    });
    if is_negative {
        hash.wrapping_neg()
    } else {
        hash
    }
}

/// An early draft of the x64 variant, whose constants change from block to block.
fn murmur_of_bytes(bytes: &[u8]) -> i32 {
    // No crate has this variant, and the usual MurmurHash3 would choose other partitions.
    const SEED: u64 = 9001;
    let (mut h1, mut h2) = (0x9368_e53c_2f6a_f274 ^ SEED, 0x586d_cd20_8f7c_d3fd ^ SEED);
    let (mut c1, mut c2) = (0x87c3_7b91_1142_53d5_u64, 0x4cf5_ad43_2745_937f_u64);
    for block in bytes.chunks(16) {
        let (low, high) = block.split_at(block.len().min(8));
        let [k1, k2] = [low, high].map(|half| word_of(half, block.len() < 16));
        h1 = (h1 ^ k1.wrapping_mul(c1).rotate_left(23).wrapping_mul(c2)).wrapping_add(h2);
        h2 = h2.rotate_left(41) ^ k2.wrapping_mul(c2).rotate_left(23).wrapping_mul(c1);
        h2 = h2.wrapping_add(h1);
        h1 = h1.wrapping_mul(3).wrapping_add(0x52dc_e729);
        h2 = h2.wrapping_mul(3).wrapping_add(0x3849_5ab5);
        c1 = c1.wrapping_mul(5).wrapping_add(0x7b7d_159c);
        c2 = c2.wrapping_mul(5).wrapping_add(0x6bce_6396);
    }
    h2 ^= bytes.len() as u64;
    h1 = h1.wrapping_add(h2);
    h2 = h2.wrapping_add(h1);
    (avalanche(h1).wrapping_add(avalanche(h2)) >> 32) as i32
}

/// Up to eight little-endian bytes. In a short last block, Java lets each one's sign spread.
fn word_of(bytes: &[u8], extends_signs: bool) -> u64 {
    let widen = |byte: u8| {
        if extends_signs {
            byte.cast_signed() as u64
        } else {
            byte.into()
        }
    };
    bytes
        .iter()
        .enumerate()
        .fold(0, |word, (index, &byte)| word ^ widen(byte) << (8 * index))
}

fn avalanche(mut hash: u64) -> u64 {
    hash = (hash ^ hash >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
    hash = (hash ^ hash >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    hash ^ hash >> 33
}
