//! A workload in one format, checked and ready to be timed.

use kconv::registry::{IdRequest, Registry, WireId};
use kconv::{Format, Params};

use crate::clock::Case;
use crate::{Codec, Item, Result, Workload, ensure};

/// A workload, a converter that has seen its schemas, and the messages that it wrote.
#[derive(Debug)]
pub struct Sample<'a> {
    /// The values.
    pub workload: &'a Workload,
    /// The converter.
    pub codec: Codec,
    /// A message for each value.
    pub messages: Vec<Vec<u8>>,
}

impl<'a> Sample<'a> {
    /// Encodes the workload, and checks that it reads back.
    pub fn new(workload: &'a Workload, codec: Codec) -> Result<Self> {
        let encode = |item: &Item| codec.encode(&item.topic, &item.data);
        let messages = workload.items.iter().map(encode).collect::<Result<_>>()?;
        let sample = Self {
            workload,
            codec,
            messages,
        };
        sample.check()?;
        Ok(sample)
    }

    fn check(&self) -> Result<()> {
        let Self {
            workload,
            codec,
            messages,
        } = self;
        // Plain JSON has no types, and Protobuf no null arrays, so their values come back changed.
        let is_lossless = !matches!(codec.format, Format::PlainJson | Format::Protobuf);
        let rewriter = Codec::new(codec.format)?;
        for (index, (item, message)) in workload.items.iter().zip(messages).enumerate() {
            let read = codec.decode(&item.topic, message)?;
            let is_right = if is_lossless {
                read.value() == item.data.value()
            } else {
                codec.body(&rewriter.encode(&item.topic, &read)?) == codec.body(message)
            };
            ensure(is_right, || {
                format!("{}: value {index} does not read back", self.name())
            })?;
        }
        let is_recorded = codec.format == Format::Json && !workload.recorded.is_empty();
        ensure(!is_recorded || *messages == workload.recorded, || {
            format!(
                "{}: the bytes are not those that Debezium wrote",
                self.name()
            )
        })
    }

    /// Such as `avro orders`.
    pub fn name(&self) -> String {
        format!("{} {}", self.codec.format.name(), self.workload.name)
    }

    /// The text of the schema that was registered for the first value.
    pub fn registered_schema(&self) -> Result<String> {
        let url = self
            .codec
            .params
            .get("schema.registry.url")
            .unwrap_or_default();
        let registry = kconv::registry::connect(&Params::new().with("schema.registry.url", url))?;
        schema_of(&*registry, &self.messages[0])
    }

    /// Encoding and decoding.
    pub(crate) fn cases(&self) -> [Case<'_>; 2] {
        let (items, mut out) = (&self.workload.items, Vec::new());
        [
            Case::new(items.len(), move || self.codec.encode_all(items, &mut out)),
            Case::new(items.len(), || self.codec.decode_all(items, &self.messages)),
        ]
    }
}

/// The text of the schema whose id a message has.
pub fn schema_of(registry: &dyn Registry, message: &[u8]) -> Result<String> {
    let id = WireId::Id(i32::from_be_bytes(message[1..5].try_into()?));
    let found = pollster::block_on(registry.by_id(&IdRequest::new(id)))?;
    Ok(found.ok_or("the schema is not registered")?.schema.text)
}

/// Whether two messages without their schema ids have the same bytes or, if they are JSON, the same
/// members in any order.
pub fn is_same(format: Format, one: &[u8], other: &[u8]) -> Result<bool> {
    let parse = serde_json::from_slice::<serde_json::Value>;
    match format {
        Format::Avro | Format::Protobuf => Ok(one == other),
        _ => Ok(parse(one)? == parse(other)?),
    }
}

/// Messages in the `length-prefixed` framing.
pub(crate) fn length_prefixed(messages: &[Vec<u8>]) -> Vec<u8> {
    let frame = |message: &Vec<u8>| [&(message.len() as u32).to_be_bytes()[..], message].concat();
    messages.iter().flat_map(frame).collect()
}

/// The messages of [`length_prefixed`].
pub(crate) fn unprefixed(mut bytes: &[u8]) -> Result<Vec<&[u8]>> {
    let mut messages = Vec::new();
    while let Some((length, rest)) = bytes.split_first_chunk() {
        let length = u32::from_be_bytes(*length) as usize;
        let (message, rest) = rest
            .split_at_checked(length)
            .ok_or("a message is cut short")?;
        messages.push(message);
        bytes = rest;
    }
    Ok(messages)
}
