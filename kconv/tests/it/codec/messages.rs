//! Keys, tombstones, headers and the registry.

use kconv::avro::AvroConverter;
use kconv::registry::{SubjectRequest, SubjectStrategy};
use kconv::{Blocking, Codec, ErrorKind, Format, Message, Params, Side};

use super::{Bench, TOPIC, assert_says, benches, built, typed};

typed! { struct Count { n: u64 } }

#[test]
fn a_message_gets_its_key_and_its_value_or_a_tombstone() {
    for bench in benches() {
        let (keys, values) = (
            built(bench.builder::<String>().for_keys()),
            bench.codec::<Count>(),
        );
        let mut message = Message::new(TOPIC);
        keys.encode_message(Some(&"a".to_owned()), &mut message)
            .unwrap();
        values
            .encode_message(Some(&Count { n: 0 }), &mut message)
            .unwrap();
        assert_eq!(keys.decode_message(&message).unwrap().unwrap(), "a");
        assert_eq!(
            values.decode_message(&message).unwrap(),
            Some(Count { n: 0 })
        );
        assert_eq!(bench.subjects(), ["t-key", "t-value"]);

        values.encode_message(None, &mut message).unwrap();
        assert_eq!(message.value, None);
        assert_eq!(values.decode_message(&message).unwrap(), None);
        assert_eq!(values.decode_optional(TOPIC, None).unwrap(), None);
        assert!(values.decode_optional(TOPIC, Some(b"")).is_err());
    }
}

#[test]
fn an_id_in_a_header_is_never_dropped() {
    let class = "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";
    let settings = Params::new().with("value.schema.id.serializer", class);
    let codec = built(
        Bench::new(Format::Avro)
            .builder::<Count>()
            .settings(&settings),
    );
    let mut message = Message::new(TOPIC);
    codec
        .encode_message(Some(&Count { n: 1 }), &mut message)
        .unwrap();
    assert_eq!(
        (message.value.as_deref(), message.headers.len()),
        (Some(&[2][..]), 1)
    );
    assert_eq!(
        codec.decode_message(&message).unwrap(),
        Some(Count { n: 1 })
    );
    codec.encode_message(None, &mut message).unwrap();
    assert_eq!(message.headers, []);

    let mut out = vec![9];
    let error = codec
        .encode_into(TOPIC, &Count { n: 1 }, &mut out)
        .unwrap_err();
    assert_says(&error, &["`encode_message`"]);
    assert_eq!(out, [9]);
}

#[test]
fn a_buffer_is_appended_to_or_left_as_it_was() {
    let (codec, mut out) = (Bench::new(Format::Avro).codec(), vec![9]);
    codec.encode_into(TOPIC, &Count { n: 1 }, &mut out).unwrap();
    codec
        .encode_into(TOPIC, &Count { n: u64::MAX }, &mut out)
        .unwrap_err();
    assert_eq!(out, [9, 0, 0, 0, 0, 1, 2]);
}

#[test]
fn without_registering_the_subject_must_have_the_schema() {
    for bench in benches() {
        let looking_up = || built(bench.builder::<Count>().auto_register(false));
        let error = looking_up().encode(TOPIC, &Count { n: 1 }).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data);
        assert_says(&error, &["t-value", "the subject has no versions"]);

        let bytes = bench.write(&Count { n: 1 });
        assert_eq!(looking_up().encode(TOPIC, &Count { n: 1 }).unwrap(), bytes);
    }
}

#[test]
fn a_codec_takes_a_converter_of_your_own_making() {
    #[derive(Debug)]
    struct Shared;
    impl SubjectStrategy for Shared {
        fn subject(&self, _: &SubjectRequest<'_>) -> Option<String> {
            Some("shared".into())
        }
    }
    let bench = Bench::new(Format::Avro);
    let converter =
        AvroConverter::with_registry(Side::Value, &Params::new(), bench.registry.clone());
    let converter = converter
        .unwrap()
        .with_subject_strategy(Shared)
        .into_schema_tool();
    let codec = Blocking::new(Codec::from_converter(Side::Value, converter).unwrap());
    codec.encode(TOPIC, &Count { n: 1 }).unwrap();
    assert_eq!(bench.subjects(), ["shared"]);
}

#[tokio::test]
async fn a_clone_works_in_a_spawned_task() {
    let codec = Bench::new(Format::Protobuf).codec::<Count>().into_inner();
    let clone = codec.clone();
    let task = tokio::spawn(async move {
        let bytes = clone.encode(TOPIC, &Count { n: u64::MAX }).await?;
        clone.decode(TOPIC, &bytes).await
    });
    assert_eq!(task.await.unwrap().unwrap(), Count { n: u64::MAX });
}

#[test]
fn a_type_that_is_only_read_or_only_written_needs_one_of_serdes_traits() {
    #[derive(serde::Serialize, kconv::ConnectSchema)]
    struct Written<'a> {
        name: &'a str,
        data: &'a [u8],
    }
    #[derive(Debug, Default, PartialEq, serde::Deserialize, kconv::ConnectSchema)]
    #[serde(default)]
    struct Read<T> {
        name: T,
        data: [u8; 2],
        inner: Inner,
    }
    #[derive(Debug, Default, PartialEq, serde::Deserialize, kconv::ConnectSchema)]
    struct Inner {}
    for bench in benches() {
        let bytes = bench.write(&Written {
            name: "a",
            data: b"xy",
        });
        let read: Read<String> = bench.read(&bytes).unwrap();
        assert_eq!((&*read.name, &read.data), ("a", b"xy"));
    }
}
