//! Settings, headers, and the patterns that transforms take.

use std::sync::LazyLock;

use kconv::{
    Data, Params, Plugins, Record, Result, Role, SimpleHeaderConverter, SyncConverter as _,
};

use crate::input::{Input, utf8};

/// They are only parsed: a component that was built from them might open a file or a connection.
pub fn settings(input: &Input<'_>) -> Result<()> {
    let params = Params::parse(utf8(input.body)?, "fuzz")?;
    let pairs: serde_json::Value = params.iter().collect();
    let again = Params::parse(&pairs.to_string(), "fuzz").expect("the same settings as JSON");
    assert!(
        params
            .iter()
            .all(|(name, value)| again.get(name) == Some(value))
    );
    Ok(())
}

pub fn header(input: &Input<'_>) -> Result<()> {
    let converter = SimpleHeaderConverter::new(&Params::new())?;
    let (data, mut written) = (converter.decode_sync(Some(input.body))?, Vec::new());
    if let Some(schema) = data.schema() {
        Data::new(schema, data.value().clone()).expect("a value that fits its guessed schema");
    }
    let _ = converter.encode_sync(&data, &mut written)?;
    converter
        .decode_sync(Some(&written))
        .expect("our own header");
    Ok(())
}

/// The parts are a pattern, a text to parse, and the eight bytes of a time to format.
pub fn date_pattern(input: &Input<'_>) -> Result<()> {
    let [pattern, text, millis] = input.parts();
    let convert = |target, value| {
        let settings = [("target.type", target), ("format", utf8(pattern)?)];
        transform(
            "TimestampConverter$Value",
            settings,
            Record::new("t").with_value(value),
        )
    };
    let _ = convert("Timestamp", Data::schemaless(utf8(text)?));
    let millis = millis
        .first_chunk()
        .map_or(0, |bytes| i64::from_le_bytes(*bytes));
    convert(
        "Timestamp",
        convert("string", Data::schemaless(millis))?.value,
    )
    .map(drop)
}

/// The parts are a regular expression, a replacement and a topic.
pub fn regex(input: &Input<'_>) -> Result<()> {
    let [regex, replacement, topic] = input.parts().map(utf8);
    let settings = [("regex", regex?), ("replacement", replacement?)];
    transform("RegexRouter", settings, Record::new(topic?)).map(drop)
}

fn transform(name: &str, settings: [(&str, &str); 2], record: Record) -> Result<Record> {
    static PLUGINS: LazyLock<Plugins> = LazyLock::new(Plugins::new);
    let class = format!("org.apache.kafka.connect.transforms.{name}");
    let plugin = PLUGINS.find(Role::Transform, &class).unwrap();
    Ok(plugin
        .build_transform(&Params::from_iter(settings))?
        .apply(record)?
        .unwrap())
}
