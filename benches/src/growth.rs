//! What ten times the fields, the record size or the schemas cost.

use kconv::{Data, Format, SchemaBuilder, Value};

use crate::report::{Table, at_most};
use crate::{Codec, FORMATS, Item, Result, Sample, Workload};

/// One way in which a workload grows.
#[derive(Debug)]
pub struct Axis {
    /// What there is more of.
    pub name: &'static str,
    /// The smaller of the two sizes.
    pub size: usize,
    /// Ten times the size may cost this many times as much.
    pub most: f64,
    /// Makes a workload of a size.
    pub make: fn(usize) -> Result<Workload>,
}

/// All that are measured.
pub const AXES: [Axis; 3] = [
    Axis {
        name: "fields",
        size: 200,
        most: 13.3,
        make: fields,
    },
    Axis {
        name: "items in a record",
        size: 1000,
        most: 13.3,
        make: items,
    },
    Axis {
        name: "schemas",
        size: 100,
        most: 13.0,
        make: schemas,
    },
];

/// A table of the larger workload's cost over the smaller one's, which `ratios` gives for each
/// format. Both are checked first.
pub fn table(ratios: impl Fn(&[Workload; 2]) -> Result<Vec<f64>>) -> Result<Table> {
    let header = [""].into_iter().chain(FORMATS.map(Format::name));
    let mut table = Table::new(1, header.chain(["at most"]));
    for Axis {
        name,
        size,
        most,
        make,
    } in AXES
    {
        let workloads = [make(size)?, make(10 * size)?];
        for format in FORMATS {
            for workload in &workloads {
                Sample::new(workload, Codec::new(format)?)?;
            }
        }
        let cells = ratios(&workloads)?
            .into_iter()
            .map(|ratio| at_most(ratio, most));
        table.row(
            [format!("{size} to {} {name}", 10 * size)]
                .into_iter()
                .chain(cells)
                .chain([most.to_string()]),
        );
    }
    Ok(table)
}

/// Writes and reads each value. With a new converter, this includes all the work on schemas.
pub fn round_trip(codec: &Codec, workload: &Workload) -> Result<()> {
    workload.items.iter().try_for_each(|Item { topic, data }| {
        codec.decode(topic, &codec.encode(topic, data)?).map(drop)
    })
}

fn fields(count: usize) -> Result<Workload> {
    let mut schema = SchemaBuilder::structure().name("bench.Row");
    let mut values = Vec::new();
    for index in 0..count / 2 {
        schema = schema.field(
            format!("count_{index:05}"),
            SchemaBuilder::int64().optional(),
        );
        schema = schema.field(
            format!("label_{index:05}"),
            SchemaBuilder::string().optional(),
        );
        values.extend(pair(index));
    }
    Ok(repeated(
        Data::new(&schema.build()?, Value::Struct(values))?,
        20,
    ))
}

fn items(count: usize) -> Result<Workload> {
    let line = SchemaBuilder::structure()
        .name("bench.Line")
        .field("count", SchemaBuilder::int64())
        .field("label", SchemaBuilder::string());
    let schema = SchemaBuilder::structure()
        .name("bench.Row")
        .field("lines", SchemaBuilder::array(line));
    let lines = (0..count)
        .map(|index| Value::Struct(pair(index).into()))
        .collect();
    Ok(repeated(
        Data::new(&schema.build()?, Value::Struct(vec![Value::Array(lines)]))?,
        20,
    ))
}

fn schemas(count: usize) -> Result<Workload> {
    let mut orders = Workload::load("orders")?;
    orders.items.truncate(count);
    orders.dealt_to(count)
}

fn pair(index: usize) -> [Value; 2] {
    [
        Value::Int64(1_000_000 + index as i64),
        format!("the label of the line number {index:06}").into(),
    ]
}

fn repeated(data: Data, times: usize) -> Workload {
    Workload::derived(
        "growth",
        vec![
            Item {
                topic: "growth".into(),
                data
            };
            times
        ],
    )
}
