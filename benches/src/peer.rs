//! Another Rust library that reads and writes the same messages.

use std::fmt;
use std::hint::black_box;

use kconv::Format;

use crate::clock::{Case, thread_time};
use crate::{Result, Sample, ensure};

/// Gives the peers of a sample's format.
pub type Peers = for<'a> fn(&'a Sample<'a>) -> Result<Vec<Peer<'a>>>;

/// A library's encoding and decoding of one sample.
pub struct Peer<'a> {
    pub(crate) name: &'static str,
    pub(crate) cases: [Case<'a>; 2],
}

impl<'a> Peer<'a> {
    /// Checks that the library writes back what it reads.
    ///
    /// Both functions deal with messages without their first `skipped` bytes. `encode` starts from
    /// the library's own values, which cost it nothing and which it may use up.
    pub fn new<T: 'a>(
        name: &'static str,
        sample: &'a Sample<'a>,
        skipped: usize,
        decode: impl Fn(&'a [u8]) -> Result<T> + Clone + 'a,
        mut encode: impl FnMut(&mut T, &mut Vec<u8>) -> Result<()> + 'a,
    ) -> Result<Self> {
        let messages = move || {
            sample
                .messages
                .iter()
                .map(move |message| &message[skipped..])
        };
        for whole in &sample.messages {
            let mut out = Vec::new();
            encode(&mut decode(&whole[skipped..])?, &mut out)?;
            let is_right = is_same(sample, &[&whole[..skipped], &out].concat(), whole)?;
            ensure(is_right, || {
                format!("{name} changes a message of {}", sample.name())
            })?;
        }

        let (prepare, mut out) = (decode.clone(), Vec::new());
        let encoding = Case::self_timed(sample.messages.len(), move || {
            let mut values = messages().map(&prepare).collect::<Result<Vec<_>>>()?;
            thread_time(|| {
                values.iter_mut().try_for_each(|value| {
                    out.clear();
                    encode(value, black_box(&mut out))
                })
            })
        });
        let decoding = Case::new(sample.messages.len(), move || {
            messages().try_for_each(|message| decode(message).map(|value| drop(black_box(value))))
        });
        Ok(Self {
            name,
            cases: [encoding, decoding],
        })
    }
}

/// Whether two messages have the same bytes or, if they are JSON, the same members in any order.
pub(crate) fn is_same(sample: &Sample<'_>, one: &[u8], other: &[u8]) -> Result<bool> {
    let [one, other] = [one, other].map(|message| sample.codec.body(message));
    match sample.codec.format {
        Format::Avro | Format::Protobuf => Ok(one == other),
        _ => is_same_json(one, other),
    }
}

pub(crate) fn is_same_json(one: &[u8], other: &[u8]) -> Result<bool> {
    let parse = serde_json::from_slice::<serde_json::Value>;
    Ok(parse(one)? == parse(other)?)
}

impl fmt::Debug for Peer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
