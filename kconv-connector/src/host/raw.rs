//! The transforms of a source, for the messages that it sends as they are.

use kconv::{
    ByteArrayConverter, Data, Encoder, Header, Message, Params, Plugins, Record, Result, Schema,
    SchemaBuilder, Value,
};

const CONVERTERS: [&str; 3] = ["key.converter", "value.converter", "header.converter"];

/// The connector's transforms, before ByteArrayConverter.
pub(super) fn encoder(params: &Params, plugins: &Plugins) -> Result<Encoder> {
    let mut params = params.clone();
    // A batch of messages would not be the bytes that the task gave.
    params.retain(|name| {
        !name.starts_with("dt.batching.") && !CONVERTERS.iter().any(|it| name.starts_with(it))
    });
    for converter in CONVERTERS {
        params.insert(converter, ByteArrayConverter::CLASS);
    }
    Encoder::with_plugins(&params, plugins)
}

pub(super) fn schema() -> Result<Schema> {
    SchemaBuilder::bytes().optional().build()
}

/// The record that Java's MirrorMaker makes of a message.
pub(super) fn record(message: &Message<'_>, schema: &Schema) -> Record {
    let data = |bytes: Option<&[u8]>| {
        let value = bytes.map_or(Value::Null, |it| it.to_vec().into());
        Data::from_parts(Some(schema.clone()), value)
    };
    let mut record = Record::new(&*message.topic)
        .with_key(data(message.key.as_deref()))
        .with_value(data(message.value.as_deref()));
    (record.partition, record.timestamp) = (message.partition, message.timestamp);
    record.headers = (message.headers.iter())
        .map(|it| Header::new(it.name.clone(), data(it.value.as_deref())))
        .collect();
    record
}
