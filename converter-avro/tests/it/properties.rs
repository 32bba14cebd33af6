//! What holds for random schemas and values.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use converter_avro::{AvroDecoder, AvroEncoder};
use converter_core::{Data, Params};

use crate::generate::{Generator, SETTINGS, expected};
use crate::support::{cases, encode, params};

#[test]
fn schemas_and_values_survive_a_round_trip() {
    for (seed, settings) in cases(600).zip([params(""), params(SETTINGS)].iter().cycle()) {
        let (encoder, decoder) = round_trip(Generator::new(seed), settings, seed);
        let again = AvroEncoder::new(decoder.schema(), settings).unwrap();
        assert_eq!(again.schema_text(), encoder.schema_text(), "seed {seed}");
    }
}

#[test]
fn values_survive_a_round_trip_whatever_names_their_types_share() {
    for (seed, settings) in cases(600).zip([params(""), params(SETTINGS)].iter().cycle()) {
        round_trip(Generator::with_few_names(seed), settings, seed);
    }
}

fn round_trip(mut generator: Generator, params: &Params, seed: u64) -> (AvroEncoder, AvroDecoder) {
    let (schema, all) = generator.sample(8);
    let encoder = AvroEncoder::new(Some(&schema), params).unwrap();
    let decoder = AvroDecoder::new(encoder.schema_text(), params).unwrap();
    for data in all {
        let mut bytes = Vec::new();
        encoder.encode(&data, &mut bytes).unwrap();
        assert_eq!(
            decoder.decode(&bytes).unwrap().value(),
            data.value(),
            "seed {seed}"
        );
    }
    (encoder, decoder)
}

#[test]
fn values_without_a_schema_survive_a_round_trip() {
    let encoder = AvroEncoder::new(None, &Params::new()).unwrap();
    let decoder = AvroDecoder::new(encoder.schema_text(), &Params::new()).unwrap();
    for seed in cases(500) {
        let (data, mut bytes) = (
            Data::schemaless(Generator::new(seed).schemaless(4)),
            Vec::new(),
        );
        encoder.encode(&data, &mut bytes).unwrap();
        assert_eq!(decoder.decode(&bytes).unwrap(), data, "seed {seed}");
    }
}

#[test]
fn apache_avro_reads_our_bytes_and_we_read_its() {
    for seed in cases(200) {
        let (schema, all) = Generator::new(seed).sample(4);
        let encoder = AvroEncoder::new(Some(&schema), &params(SETTINGS)).unwrap();
        let decoder = AvroDecoder::new(encoder.schema_text(), &params(SETTINGS)).unwrap();
        let theirs = apache_avro::Schema::parse_str(encoder.schema_text());
        let theirs = theirs.unwrap_or_else(|error| panic!("{error}: {}", encoder.schema_text()));
        let reader = GenericDatumReader::builder(&theirs).build().unwrap();
        let writer = GenericDatumWriter::builder(&theirs).build().unwrap();
        for data in all {
            let expected = expected(schema.as_ref(), data.value());
            let bytes = encode(&data, SETTINGS).unwrap();
            let mut unread = bytes.as_slice();
            assert_eq!(
                reader.read_value(&mut unread).unwrap(),
                expected,
                "seed {seed}"
            );
            assert!(unread.is_empty(), "seed {seed}");

            let bytes = writer.write_value_to_vec(expected).unwrap();
            assert_eq!(
                decoder.decode(&bytes).unwrap().value(),
                data.value(),
                "seed {seed}"
            );
        }
    }
}
