//! The records that are measured: what Debezium wrote for two PostgreSQL tables.

use std::fs::File;
use std::io::read_to_string;

use flate2::read::GzDecoder;
use kconv::{Data, Format, Text};

use crate::{Codec, Result, repository};

/// A value and its topic.
#[derive(Clone, Debug)]
pub struct Item {
    /// The topic.
    pub topic: Text,
    /// The value.
    pub data: Data,
}

/// Values to encode.
#[derive(Clone, Debug)]
pub struct Workload {
    /// The name in the tables.
    pub name: &'static str,
    /// The values. None is a tombstone.
    pub items: Vec<Item>,
    /// The values in JSON envelopes, as Java wrote them. Empty if the workload is derived.
    pub recorded: Vec<Vec<u8>>,
}

impl Workload {
    /// `orders`, `wide` and `flat`.
    pub fn all() -> Result<[Self; 3]> {
        let orders = Self::load("orders")?;
        let flat = orders.flat()?;
        Ok([orders, Self::load("wide")?, flat])
    }

    /// The values of `examples/data/NAME.messages.jsonl.gz`.
    pub fn load(name: &'static str) -> Result<Self> {
        let json = Codec::new(Format::Json)?;
        let (mut items, mut recorded) = (Vec::new(), Vec::new());
        for line in unpack(&format!("{name}.messages.jsonl.gz"))?.lines() {
            let message: serde_json::Value = serde_json::from_str(line)?;
            let Some(value) = message["value"].as_str() else {
                continue;
            };
            let topic = message["topic"].as_str().ok_or("a message has no topic")?;
            items.push(Item {
                data: json.decode(topic, value.as_bytes())?,
                topic: topic.into(),
            });
            recorded.push(value.into());
        }
        Ok(Self {
            name,
            items,
            recorded,
        })
    }

    /// The new rows, without their envelopes.
    fn flat(&self) -> Result<Self> {
        let mut items = Vec::new();
        let after = self.items[0]
            .data
            .field("after")?
            .schema()
            .ok_or("there is no schema")?;
        let schema = after.to_builder().optional_if(false).build()?;
        for Item { topic, data } in &self.items {
            let Some(row) = data.field("after")?.non_null() else {
                continue;
            };
            let data = Data::new(&schema, row.value().clone())?;
            items.push(Item {
                topic: format!("{topic}.flat").as_str().into(),
                data,
            });
        }
        Ok(Self::derived("flat", items))
    }

    /// The same values, dealt out to `tables` tables that each have their own topic and schema.
    pub fn dealt_to(&self, tables: usize) -> Result<Self> {
        let json = Codec::new(Format::Json)?;
        let deal = |(index, (item, text)): (usize, (&Item, &Vec<u8>))| {
            let topic = format!("dbs1.public.t{:05}", index % tables);
            let text = str::from_utf8(text)?.replace(&*item.topic, &topic);
            Ok(Item {
                data: json.decode(&topic, text.as_bytes())?,
                topic: topic.as_str().into(),
            })
        };
        let items = self.items.iter().zip(&self.recorded).enumerate().map(deal);
        Ok(Self::derived(self.name, items.collect::<Result<_>>()?))
    }

    pub(crate) fn derived(name: &'static str, items: Vec<Item>) -> Self {
        Self {
            name,
            items,
            recorded: Vec::new(),
        }
    }

    /// The topic of the first value.
    pub fn topic(&self) -> &str {
        &self.items[0].topic
    }
}

/// The text of a gzipped file in `examples/data`.
pub(crate) fn unpack(name: &str) -> Result<String> {
    Ok(read_to_string(GzDecoder::new(File::open(
        repository("examples/data").join(name),
    )?))?)
}
