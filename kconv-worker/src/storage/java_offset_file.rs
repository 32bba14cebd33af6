//! The offset file of Java's standalone worker: a serialized `HashMap<byte[], byte[]>`.

pub(super) const MAGIC: &[u8] = b"\xac\xed\x00\x05";

const MAP_CLASS: &[u8] = b"\x73\x72\x00\x11java.util.HashMap";
// The description of the class, and the map's load factor and capacity, always take this many
// bytes.
const COUNT_AT: usize = 77;
/// The first array describes its class, and the others refer to that.
const FIRST_ARRAY: &[u8] =
    b"\x75\x72\x00\x02[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\x00\x00\x78\x70";
const LATER_ARRAY: &[u8] = b"\x75\x71\x00\x7e\x00\x02";
const NULL: &[u8] = b"\x70";
const END: &[u8] = b"\x78";

/// A key and its value.
type Entry<'a> = (&'a [u8], Option<&'a [u8]>);

/// The entries, or `None` if the bytes are not one whole map.
pub(super) fn entries(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    bytes.strip_prefix(MAGIC)?.strip_prefix(MAP_CLASS)?;
    let mut rest = bytes.get(COUNT_AT..)?;
    let mut entries = Vec::new();
    for _ in 0..length(&mut rest)? {
        let (key, value) = (array(&mut rest)?, array(&mut rest)?);
        entries.extend(key.map(|key| (key, value)));
    }
    (rest == END).then_some(entries)
}

/// The inner `None` is Java's null.
fn array<'a>(rest: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    if let Some(after) = rest.strip_prefix(NULL) {
        *rest = after;
        return Some(None);
    }
    *rest = rest
        .strip_prefix(FIRST_ARRAY)
        .or_else(|| rest.strip_prefix(LATER_ARRAY))?;
    let length = length(rest)?;
    rest.split_off(..length).map(Some)
}

fn length(rest: &mut &[u8]) -> Option<usize> {
    u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?)
        .try_into()
        .ok()
}
