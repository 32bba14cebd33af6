//! From message to message without a tree, where no transform needs one.

use converter_core::borrowed::Arena;
use converter_core::{DecodeContext, EncodeContext, Encoded, Message, Text};

use super::buffer::{Entry, MessageBuffer};
use super::key_ids;
use super::stages::{Place, Stages};

/// Appends what `message` becomes, as a decoder and an encoder of these stages would.
///
/// `None` leaves it to them: a tombstone, a batch, a schema that is new, and every error.
pub(super) fn convert(
    from: &Stages,
    to: &Stages,
    message: &Message<'_>,
    out: &mut MessageBuffer,
) -> Option<()> {
    if !(from.chain.is_empty() && to.chain.is_empty()) {
        return None;
    }
    let reader = from.value.converter.as_borrowing()?;
    let writer = to.value.converter.as_borrowing()?;
    let (bytes, []) = reader.split(message.value.as_deref()?) else {
        return None;
    };
    if from.refuses_key_ids {
        key_ids::refuse(message).ok()?;
    }

    let (place, mut headers) = (Place::of(message), message.headers.clone());
    Arena::scoped(|arena| {
        let mut cx = DecodeContext::new(place.topic, &mut headers);
        let key = from
            .key
            .converter
            .decode_at_once(&mut cx, message.key.as_deref())?
            .ok()?;
        let value = reader.decode_borrowed(&mut cx, bytes, arena)?;
        to.key.check_schema(&key, place).ok()?;
        if to.value.needs_schema && value.schema().is_none() {
            return None;
        }
        if !headers.is_empty() {
            let read = from.headers.read(headers, place).ok()?.into_iter();
            headers = to
                .headers
                .write(read.map(|it| (it.name, it.value)), place)
                .ok()?;
        }

        let (mut draft, mut cx) = (out.draft(), EncodeContext::new(place.topic, &mut headers));
        let out = draft.bytes();
        let key_start = out.len();
        let key = to.key.converter.encode_at_once(&mut cx, &key, out)?.ok()?;
        let value_start = out.len();
        let value = writer.encode_borrowed(&mut cx, &value, out)?;
        let entry = Entry {
            topic: Text::from(place.topic),
            partition: message.partition,
            offset: message.offset,
            timestamp: message.timestamp,
            key: (key == Encoded::Bytes).then_some(key_start..value_start),
            value: (value == Encoded::Bytes).then_some(value_start..out.len()),
            headers,
        };
        draft.push(entry);
        draft.keep();
        Some(())
    })
}
