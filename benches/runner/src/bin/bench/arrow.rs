//! From messages to Arrow's batches, beside Arrow's own readers.

use std::hint::black_box;
use std::sync::Arc;

use arrow_avro::schema::{AvroSchema, Fingerprint, FingerprintAlgorithm, SchemaStore};
use kconv::arrow::arrow_array::RecordBatch;
use kconv::arrow::{BatchBuilder, to_arrow_schema};
use kconv::borrowed::Arena;
use kconv::json::JsonConverter;
use kconv::{ConnectSchema, Converter, DecodeContext, Format, Params};
use kconv_benches::{Case, Codec, Job, Result, Sample, Workload, ensure};
use pollster::block_on;

use crate::rows::{Order, OrderEnvelope, WideEnvelope};

/// The rows of a batch, which is the default of both peers.
const ROWS: usize = 1024;

pub fn jobs(workload: &Workload) -> Result<Vec<Job>> {
    Ok(vec![avro(workload)?, json(workload)?])
}

/// The messages are `AvroConverter`'s, under Debezium's schema.
fn avro(workload: &Workload) -> Result<Job> {
    let sample = Sample::new(workload, Codec::new(Format::Avro)?)?;
    let id = u32::from_be_bytes(sample.messages[0][1..5].try_into()?);
    let mut schemas = SchemaStore::new_with_type(FingerprintAlgorithm::Id);
    schemas.set(
        Fingerprint::Id(id),
        AvroSchema::new(sample.registered_schema()?),
    )?;
    let mut decoder = arrow_avro::reader::ReaderBuilder::new()
        .with_batch_size(ROWS)
        .with_writer_schema_store(schemas)
        .build_decoder()?;

    let converter = Arc::clone(&sample.codec.converter);
    job(&sample, converter, "arrow-avro", 1.0, move |messages| {
        for message in messages {
            decoder.decode(message)?;
        }
        Ok(decoder.flush()?.ok_or("no batch")?)
    })
}

/// The schema is that of the structs, since `arrow-json` cannot read decimals or bytes from base64.
fn json(workload: &Workload) -> Result<Job> {
    let sample = Sample::new(workload, Codec::new(Format::PlainJson)?)?;
    let schema = match workload.name {
        "orders" => OrderEnvelope::<String>::schema()?,
        "wide" => WideEnvelope::<String>::schema()?,
        _ => Order::<String>::schema()?,
    };
    let mut decoder = arrow_json::ReaderBuilder::new(to_arrow_schema(schema.as_ref())?.into())
        .with_batch_size(ROWS)
        .build_decoder()?;

    let converter = Arc::new(JsonConverter::with_schema(&schema, &Params::new())?);
    job(&sample, converter, "arrow-json", 1.5, move |messages| {
        for message in messages {
            decoder.decode(message)?;
        }
        Ok(decoder.flush()?.ok_or("no batch")?)
    })
}

/// We fill the columns that the peer has, and must make the same batch.
fn job(
    sample: &Sample<'_>,
    converter: Arc<dyn Converter>,
    peer: &'static str,
    target: f64,
    mut theirs: impl FnMut(&[Vec<u8>]) -> Result<RecordBatch> + 'static,
) -> Result<Job> {
    let messages = &*Vec::from_iter(sample.messages.iter().cycle().take(ROWS).cloned()).leak();
    let expected = theirs(messages)?;

    let topic = sample.workload.topic().to_owned();
    let (mut rows, mut arena) = (BatchBuilder::new(expected.schema())?, Arena::new());
    let mut ours = move || {
        block_on(async {
            let mut headers = Vec::new();
            for message in messages {
                let mut cx = DecodeContext::new(&topic, &mut headers);
                rows.append_borrowed(&arena.decode(&*converter, &mut cx, Some(message)).await?)?;
            }
            rows.finish()
        })
    };
    ensure(ours()? == expected, || {
        format!("{peer} makes another batch of {}", sample.name())
    })?;
    Ok(Job {
        name: format!("{} to Arrow", sample.codec.format.name()),
        peer,
        target,
        ours: Case::new(ROWS, move || Ok(ours().map(black_box).map(drop)?)),
        theirs: Case::new(ROWS, move || theirs(messages).map(black_box).map(drop)),
    })
}
