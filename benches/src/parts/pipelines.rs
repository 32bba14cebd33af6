//! The emitter and a transform, each on its way to Avro.

use std::hint::black_box;

use kconv::debezium::{Emitter, RowChange, RowLines};
use kconv::{Data, Format, Message, MessageBuffer, Params, Pipeline, Side, Value};
use pollster::block_on;

use super::Run;
use crate::clock::{Case, race};
use crate::report::{Table, at_least, at_most, figure};
use crate::workload::unpack;
use crate::{Codec, Item, Result, Workload, ensure};

pub(super) fn emitter(run: &mut Run) -> Result<()> {
    let (text, mut lines) = (unpack("orders.rows.jsonl.gz")?, RowLines::new());
    let changes = text
        .lines()
        .map(|line| lines.read(line))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    let settings = [
        ("topic.prefix", "dbs1"),
        ("database.dbname", "shop"),
        ("dt.source.type", "pg"),
    ];
    let (emitter, avro) = (
        Emitter::new(&Params::from_iter(settings))?,
        Codec::new(Format::Avro)?,
    );

    let (orders, mut messages) = (&run.workloads[0], Vec::new());
    emit(&emitter, &changes, &avro, |message| {
        messages.push(message.to_vec())
    })?;
    ensure(messages.len() == orders.items.len(), || {
        "the emitter loses changes".into()
    })?;
    for (message, Item { topic, data }) in messages.iter().zip(&orders.items) {
        let emitted = avro.decode(topic, message)?;
        for name in ["before", "after", "op"] {
            let is_right = emitted.field(name)?.value() == data.field(name)?.value();
            ensure(is_right, || {
                format!("the emitter's `{name}` is not Debezium's")
            })?;
        }
    }

    let pass = || emit(&emitter, &changes, &avro, |message| _ = black_box(message));
    let [ours] = race(30, [Case::new(changes.len(), pass)])?;
    let [java, _] = run.java.nanos(Format::Avro, orders)?;
    let mut table = Table::new(
        0,
        [
            "rows to Avro, ns",
            "Java's AvroConverter alone, ns",
            "times its speed",
            "target",
        ],
    );
    let java_cell = format!("{java:.0}{}", run.java.mark(Format::Avro));
    table.row([
        figure(ours),
        java_cell,
        at_least(java / ours, 6.0),
        "at least 6".into(),
    ]);
    run.report.add("emitter", table);
    Ok(())
}

/// Emits each change's records, and encodes their values.
fn emit(
    emitter: &Emitter,
    changes: &[RowChange<'_>],
    avro: &Codec,
    mut sink: impl FnMut(&[u8]),
) -> Result<()> {
    block_on(async {
        let (mut records, mut out) = (Vec::new(), Vec::new());
        for change in changes {
            emitter.emit(change, &mut records)?;
            for record in records.drain(..).filter(|record| !record.value.is_null()) {
                avro.encode_into(&record.topic, &record.value, &mut out)
                    .await?;
                sink(&out);
            }
        }
        Ok(())
    })
}

pub(super) fn transform(run: &mut Run) -> Result<()> {
    let header = [
        "JSON to Avro",
        "ns without",
        "ns with ExtractNewRecordState",
        "ratio",
        "target",
    ];
    let mut table = Table::new(1, header);
    for workload in &run.workloads[..2] {
        let unwrap = Params::new().with("transforms", "unwrap").with(
            "transforms.unwrap.type",
            "io.debezium.transforms.ExtractNewRecordState",
        );
        let whole = json_to_avro(workload, &Params::new(), |data| Ok(data.value()))?;
        let unwrapped = json_to_avro(workload, &unwrap, |data| Ok(data.field("after")?.value()))?;
        let [without, with] = race(15, [whole, unwrapped])?;
        let ratio = at_most(with / without, 1.0);
        table.row([
            format!("`{}`", workload.name),
            figure(without),
            figure(with),
            ratio,
            "at most 1".into(),
        ]);
    }
    run.report.add("transform", table);
    Ok(())
}

/// A pipeline with `transforms`, which must turn each value into its `expected` part.
fn json_to_avro<'a>(
    workload: &'a Workload,
    transforms: &Params,
    expected: fn(&Data) -> Result<&Value>,
) -> Result<Case<'a>> {
    let (topic, avro) = (workload.topic(), Codec::new(Format::Avro)?);
    let no_keys = Format::Bytes.params(Side::Key);
    let from = transforms
        .over(&Format::Json.params(Side::Value))
        .over(&no_keys);
    let mut pipeline = Pipeline::new(&from, &avro.params.over(&no_keys))?;
    let message = move |value: &'a Vec<u8>| Message::new(topic).with_value(&value[..]);

    let mut out = MessageBuffer::new();
    for (value, item) in workload.recorded.iter().zip(&workload.items) {
        block_on(pipeline.convert(&message(value), &mut out))?;
        let written = out.drain().next().ok_or("the pipeline loses a message")?;
        let read = written
            .value
            .map_or(Ok(Data::NULL), |value| avro.decode(topic, &value))?;
        ensure(read.value() == expected(&item.data)?, || {
            "the pipeline changes a value".into()
        })?;
    }
    Ok(Case::new(workload.items.len(), move || {
        block_on(async {
            for value in &workload.recorded {
                pipeline.convert(&message(value), &mut out).await?;
                out.drain().for_each(|message| drop(black_box(message)));
            }
            Ok(())
        })
    }))
}
