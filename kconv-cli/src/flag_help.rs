//! Puts this program's flags into the help of the library's errors, which names only settings.

/// The words that a help starts with, a part of that help, and what is printed in its place.
const REWORDINGS: &[[&str; 3]] = &[
    [
        "read an Avro container file",
        "AvroConverter",
        "AvroConverter, as `kconv convert --from avro` does",
    ],
    [
        "read a Parquet file",
        "JsonConverter",
        "JsonConverter, as `kconv convert --from parquet` does",
    ],
    [
        "read the records under a schema",
        "fits them all",
        "fits them all, with --infer-schema or --schema FILE",
    ],
    [
        "leave tombstones out",
        "`drop_tombstones`",
        "--drop-tombstones, or keep them with --output-format messages",
    ],
    [
        "ask for `Columns::KEY`",
        "ask for `Columns::KEY`, or leave tombstones out",
        "keep tombstones with --columns key, or leave them out with --drop-tombstones",
    ],
    [
        "name the keys' converter",
        "`key.converter=",
        "`--from-set key.converter=",
    ],
    [
        "give plain JSON a schema",
        "with JsonConverter's",
        "with --infer-schema or --schema FILE, or with JsonConverter's",
    ],
    [
        "write a schema with a map",
        "in it",
        "in it, and give it with --schema FILE",
    ],
    [
        "name the registry that the producer",
        "in `schema.registry.url`",
        "with --registry URL",
    ],
    [
        "replay it with new timestamps",
        "new timestamps",
        "--new-timestamps",
    ],
    [
        "only Avro allows comments",
        "name its language",
        "give --language avro",
    ],
];

/// The text of one or more errors, with flags in each help that has some.
pub(crate) fn with_flags(text: &str) -> String {
    let reword = |line: &str| {
        // An error escapes the line breaks in users' data, so no data can pass for a help.
        let help = line.trim_start().strip_prefix("help: ").unwrap_or_default();
        match REWORDINGS
            .iter()
            .find(|[start, ..]| help.starts_with(start))
        {
            Some([_, part, with_flag]) => line.replace(part, with_flag),
            None => line.to_owned(),
        }
    };
    text.split_inclusive('\n').map(reword).collect()
}
