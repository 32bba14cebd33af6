//! The words that stand for the library's framings and schema languages in arguments.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use kconv::SchemaLanguage;
use kconv::framing::Framing;

pub(crate) fn framing() -> impl TypedValueParser<Value = Framing> {
    one_of(&[
        (
            Framing::Lines,
            "lines",
            "One value a line; a tombstone is `null`",
        ),
        (
            Framing::Messages,
            "messages",
            "One JSON object a line, with topic, key, value and headers; also what `kcat -J` prints",
        ),
        (
            Framing::LengthPrefixed,
            "length-prefixed",
            "Each value after its length in 4 bytes, as `kcat -f %R%s` prints it",
        ),
        (
            Framing::AvroFile,
            "avro-file",
            "Avro's object container file",
        ),
        (Framing::Parquet, "parquet", "A Parquet file"),
    ])
}

pub(crate) fn language() -> impl TypedValueParser<Value = SchemaLanguage> {
    one_of(&[
        (
            SchemaLanguage::Connect,
            "connect",
            "The `schema` member of JsonConverter's envelope",
        ),
        (SchemaLanguage::Avro, "avro", "An .avsc file"),
        (
            SchemaLanguage::JsonSchema,
            "json-schema",
            "JSON Schema, drafts 4 to 2020-12",
        ),
        (SchemaLanguage::Protobuf, "protobuf", "A .proto file"),
    ])
}

/// Each choice is a value, its word and its help.
fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(T, &'static str, &'static str)],
) -> impl TypedValueParser<Value = T> {
    let words = choices
        .iter()
        .map(|&(_, word, help)| PossibleValue::new(word).help(help));
    PossibleValuesParser::new(words).try_map(move |given| {
        let choice = choices.iter().find(|(_, word, _)| *word == given);
        choice
            .map(|&(value, ..)| value)
            .ok_or("it is none of the choices")
    })
}
