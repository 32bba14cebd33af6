//! The typed codec beside derived structs and generated code.
//!
//! Only the codec writes and reads the schema's id. The peers get each message without it.

use std::hint::black_box;
use std::sync::Arc;

use kconv::borrowed::Arena;
use kconv::registry::{self, Registry};
use kconv::{Codec, ConnectSchema, Format};
use kconv_benches::{Case, Job, Result, Sample, Workload, ensure, is_same, schema_of};
use pollster::block_on;
use prost::Message;
use serde::Serialize;
use serde_avro_fast::ser::SerializerConfig;

use crate::rows::{Order, OrderEnvelope, Row, WideEnvelope};

pub fn jobs(workload: &Workload) -> Result<Vec<Job>> {
    match workload.name {
        "orders" => jobs_of::<OrderEnvelope<String>>(workload),
        "wide" => jobs_of::<WideEnvelope<String>>(workload),
        _ => jobs_of::<Order<String>>(workload),
    }
}

fn jobs_of<T: Row>(workload: &Workload) -> Result<Vec<Job>> {
    let json = Sample::new(workload, kconv_benches::Codec::new(Format::PlainJson)?)?;
    let values = json.messages.iter().map(|it| sonic_rs::from_slice(it));
    let values = &*values.collect::<Result<Vec<T>, _>>()?.leak();
    let topic = &*workload.topic().to_owned().leak();
    let ours = |format| Ours::new(format, topic, values).map(forever);

    let mut jobs = avro(ours(Format::Avro)?)?;
    jobs.extend(protobuf(ours(Format::Protobuf)?)?);
    jobs.extend(json_schema(ours(Format::JsonSchema)?)?);
    Ok(jobs)
}

fn avro<T: Row>(ours: &'static Ours<T>) -> Result<Vec<Job>> {
    const PEER: &str = "serde_avro_fast";
    let text = schema_of(&*ours.registry, &ours.messages[0])?;
    let schema = forever(text.parse::<serde_avro_fast::Schema>()?);
    let mut config = SerializerConfig::new(schema);
    Ok(vec![
        ours.encode_beside(PEER, ours.values, move |value, out| {
            Ok(serde_avro_fast::to_datum(value, out, &mut config).map(drop)?)
        })?,
        ours.decode_beside(PEER, move |bytes| {
            Ok(serde_avro_fast::from_datum_slice::<T::Borrowed<'_>>(
                bytes, schema,
            )?)
        })?,
    ])
}

fn protobuf<T: Row>(ours: &'static Ours<T>) -> Result<Vec<Job>> {
    const PEER: &str = "prost";
    let decode = |bytes: &[u8]| Ok(T::Generated::decode(bytes)?);
    let values = ours.bodies().map(decode).collect::<Result<Vec<_>>>()?;
    // That prost writes these values back as the same bytes also checks how it has read them.
    Ok(vec![
        ours.encode_beside(PEER, values.leak(), |value, out| Ok(value.encode(out)?))?,
        ours.job("decode", PEER, ours.decoding(), ours.peer_decoding(decode)),
        ours.job(
            "decode to `String`s",
            PEER,
            ours.decoding_owned(),
            ours.peer_decoding(decode),
        ),
    ])
}

fn json_schema<T: Row>(ours: &'static Ours<T>) -> Result<Vec<Job>> {
    Ok(vec![
        ours.encode_beside("sonic-rs", ours.values, |value, out| {
            Ok(sonic_rs::to_writer(out, value)?)
        })?,
        ours.encode_beside("serde_json", ours.values, |value, out| {
            Ok(serde_json::to_writer(out, value)?)
        })?,
        ours.decode_beside("sonic-rs", |bytes| {
            Ok(sonic_rs::from_slice::<T::Unescaped<'_>>(bytes)?)
        })?,
        ours.decode_beside("serde_json", |bytes| {
            Ok(serde_json::from_slice::<T::Unescaped<'_>>(bytes)?)
        })?,
    ])
}

/// A workload's values, our codecs for them in one format, and the messages that those write.
struct Ours<T: Row> {
    format: Format,
    topic: &'static str,
    registry: Arc<dyn Registry>,
    owning: Codec<T>,
    borrowing: Codec<T::Borrowed<'static>>,
    values: &'static [T],
    messages: Vec<Vec<u8>>,
}

impl<T: Row> Ours<T> {
    /// Encodes the values, and checks that both codecs read them back.
    fn new(format: Format, topic: &'static str, values: &'static [T]) -> Result<Self> {
        let registry = registry::in_memory();
        let owning = codec(format, &registry)?;
        let messages = values.iter().map(|it| block_on(owning.encode(topic, it)));
        let ours = Self {
            messages: messages.collect::<Result<_, _>>()?,
            borrowing: codec(format, &registry)?,
            format,
            topic,
            registry,
            owning,
            values,
        };
        let mut arena = Arena::new();
        for (message, value) in ours.messages.iter().zip(values) {
            let borrowing = T::shorten(&ours.borrowing);
            let borrowed = block_on(borrowing.decode_borrowed(topic, message, &mut arena))?;
            ours.check_read("kconv", &borrowed, value)?;
            ours.check_read(
                "kconv",
                &block_on(ours.owning.decode(topic, message))?,
                value,
            )?;
        }
        Ok(ours)
    }

    /// Checks that the peer writes our messages from its `values`.
    fn encode_beside<V>(
        &'static self,
        peer: &'static str,
        values: &'static [V],
        mut encode: impl FnMut(&V, &mut Vec<u8>) -> Result<()> + 'static,
    ) -> Result<Job> {
        let mut out = Vec::new();
        for (value, body) in values.iter().zip(self.bodies()) {
            out.clear();
            encode(value, &mut out)?;
            ensure(is_same(self.format, &out, body)?, || {
                format!("{peer} does not write our messages to {}", self.topic)
            })?;
        }
        let theirs = Case::new(values.len(), move || {
            values.iter().try_for_each(|value| {
                out.clear();
                encode(value, &mut out)?;
                black_box(&mut out);
                Ok(())
            })
        });
        Ok(self.job("encode", peer, self.encoding(), theirs))
    }

    /// Checks that the peer reads our values from our messages.
    fn decode_beside<V: Serialize>(
        &'static self,
        peer: &'static str,
        decode: impl Fn(&'static [u8]) -> Result<V> + 'static,
    ) -> Result<Job> {
        for (body, value) in self.bodies().zip(self.values) {
            self.check_read(peer, &decode(body)?, value)?;
        }
        Ok(self.job("decode", peer, self.decoding(), self.peer_decoding(decode)))
    }

    /// Values whose strings are of different types are compared as JSON.
    fn check_read(&self, reader: &str, read: &impl Serialize, expected: &T) -> Result<()> {
        ensure(
            serde_json::to_vec(read)? == serde_json::to_vec(expected)?,
            || format!("{reader} misreads {} from {}", self.format, self.topic),
        )
    }

    fn job(
        &self,
        verb: &str,
        peer: &'static str,
        ours: Case<'static>,
        theirs: Case<'static>,
    ) -> Job {
        Job {
            name: format!("{}: {verb}", self.format.name()),
            peer,
            target: 1.0,
            ours,
            theirs,
        }
    }

    fn encoding(&'static self) -> Case<'static> {
        let mut out = Vec::new();
        Case::new(self.values.len(), move || {
            block_on(async {
                for value in self.values {
                    out.clear();
                    self.owning.encode_into(self.topic, value, &mut out).await?;
                    black_box(&mut out);
                }
                Ok(())
            })
        })
    }

    fn decoding(&'static self) -> Case<'static> {
        let mut arena = Arena::new();
        Case::new(self.messages.len(), move || {
            block_on(async {
                for message in &self.messages {
                    let codec = T::shorten(&self.borrowing);
                    black_box(
                        codec
                            .decode_borrowed(self.topic, message, &mut arena)
                            .await?,
                    );
                }
                Ok(())
            })
        })
    }

    fn decoding_owned(&'static self) -> Case<'static> {
        Case::new(self.messages.len(), move || {
            block_on(async {
                for message in &self.messages {
                    black_box(self.owning.decode(self.topic, message).await?);
                }
                Ok(())
            })
        })
    }

    fn peer_decoding<V>(
        &'static self,
        decode: impl Fn(&'static [u8]) -> Result<V> + 'static,
    ) -> Case<'static> {
        Case::new(self.messages.len(), move || {
            for body in self.bodies() {
                black_box(decode(body)?);
            }
            Ok(())
        })
    }

    /// The messages without the magic byte, the schema's id and Protobuf's index of the message.
    fn bodies(&self) -> impl Iterator<Item = &[u8]> {
        let prefix = if self.format == Format::Protobuf {
            6
        } else {
            5
        };
        self.messages.iter().map(move |message| &message[prefix..])
    }
}

fn codec<T: ConnectSchema>(format: Format, registry: &Arc<dyn Registry>) -> Result<Codec<T>> {
    let builder = match format {
        Format::Avro => Codec::avro(registry),
        Format::Protobuf => Codec::protobuf(registry),
        _ => Codec::json_schema(registry),
    };
    Ok(builder.build()?)
}

/// For what the cases borrow until the program ends.
fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
