//! `SchemaRegistryTransfer` in an encoder.

use kconv::registry::wire::Confluent;
use kconv::{
    Blocking, Data, Encoder, ErrorKind, Header, Message, MessageBuffer, Params, Record, Result,
    Side,
};

use crate::kept_bodies::cases;
use crate::written::Mock;

fn settings(source: &Mock, target: &Mock) -> Params {
    Params::from_iter([
        ("key.converter", "ByteArray"),
        ("value.converter", "ByteArray"),
        ("header.converter", "ByteArray"),
        ("transforms", "ids"),
        ("transforms.ids.type", "SchemaRegistryTransfer"),
        ("transforms.ids.src.schema.registry.url", &source.url),
        ("transforms.ids.dest.schema.registry.url", &target.url),
    ])
}

fn encode(settings: &Params, record: Record) -> Result<Message<'static>> {
    let mut out = MessageBuffer::new();
    Blocking::new(Encoder::new(settings)?).encode(record, &mut out)?;
    Ok(out.drain().next().unwrap().into_owned())
}

#[test]
fn carries_schemas_and_rewrites_ids_in_every_format() {
    for case in cases() {
        let (target, old) = (Mock::new(), Data::schemaless(case.framed(3)));
        let settings = settings(&case.source, &target);
        let keyed = Record::new("eu.t").with_key(old.clone());
        let tombstone = Message::new("eu.t").with_key(case.framed(2));
        assert_eq!(encode(&settings, keyed.clone()).unwrap(), tombstone);
        let whole = encode(&settings, keyed.with_value(old)).unwrap();
        assert_eq!(whole, tombstone.with_value(case.framed(2)));
        case.assert_carried_to(&target, "eu.t-key");
        case.assert_carried_to(&target, "eu.t-value");
    }
}

#[test]
fn an_id_in_a_header_stays_there_with_its_message_indexes() {
    let ([_, case, _], target) = (cases(), Mock::new());
    let (name, body) = (Confluent::header_name(Side::Value), &case.body[3..]);
    let mut record = Record::new("t").with_value(Data::schemaless(body));
    record.headers = vec![
        Header::new("trace", Data::schemaless(&b"a"[..])),
        Header::new(name, Data::schemaless(&case.framed(3)[..8])),
    ];
    let settings = settings(&case.source, &target);
    let settings = settings.with("transforms.ids.include.message.headers", "false");
    let message = encode(&settings, record).unwrap();
    assert_eq!(message.value.unwrap(), body);
    assert_eq!(
        message.headers,
        [Header::new(name, Some(case.framed(2)[..8].to_vec()))]
    );
}

#[test]
fn a_plain_key_or_an_unknown_id_is_a_bad_record() {
    let ([case, ..], target) = (cases(), Mock::new());
    let settings = settings(&case.source, &target);
    let record = Record::new("t").with_key(Data::schemaless(&b"k"[..]));
    let error = encode(&settings, record.clone()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Data);
    assert!(error.to_string().contains("transfer.message.keys=false"));

    let settings = settings.with("transforms.ids.transfer.message.keys", "false");
    let with_id = |id| record.clone().with_value(Data::schemaless(case.framed(id)));
    assert_eq!(*encode(&settings, with_id(3)).unwrap().key.unwrap(), *b"k");
    assert_eq!(
        encode(&settings, with_id(9)).unwrap_err().kind(),
        ErrorKind::Data
    );
}

#[test]
fn a_predicate_chooses_the_topics() {
    let ([case, ..], target) = (cases(), Mock::new());
    let settings = settings(&case.source, &target)
        .with("predicates", "framed")
        .with("predicates.framed.type", "TopicNameMatches")
        .with("predicates.framed.pattern", "t")
        .with("transforms.ids.predicate", "framed");
    for (topic, id) in [("t", 2), ("plain", 3)] {
        let record = Record::new(topic).with_value(Data::schemaless(case.framed(3)));
        assert_eq!(
            encode(&settings, record).unwrap().value.unwrap(),
            case.framed(id)
        );
    }
}

mod outage {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use kconv::{AsyncTransform, Components, Decoder, Error, Plugins, Transform, async_trait};

    use super::*;

    /// Its server is back for the second call.
    #[derive(Debug, Default)]
    struct Flaky(AtomicUsize);

    impl Transform for Flaky {
        fn apply(&self, _: Record) -> Result<Option<Record>> {
            panic!("a pipeline must not block")
        }

        fn as_async(&self) -> Option<&dyn AsyncTransform> {
            Some(self)
        }
    }

    #[async_trait]
    impl AsyncTransform for Flaky {
        async fn apply_async(&self, record: &mut Record) -> Result<()> {
            if self.0.fetch_add(1, Ordering::Relaxed) == 0 {
                return Err(Error::unavailable("it is down"));
            }
            record.topic = "changed".into();
            Ok(())
        }
    }

    fn components(timeout: &str) -> Components {
        let params = Params::new().with("errors.retry.timeout", timeout);
        let params = params.with("errors.retry.delay.max.ms", "1");
        Components::from_params(&params, &Plugins::new()).with_transform("t", Flaky::default())
    }

    #[test]
    fn is_waited_out_as_the_settings_allow() {
        let (mut out, mut records) = (MessageBuffer::new(), Vec::new());
        let encoder =
            |timeout| Blocking::new(Encoder::from_components(&components(timeout)).unwrap());
        let error = encoder("0").encode(Record::new("t"), &mut out).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        encoder("-1").encode(Record::new("t"), &mut out).unwrap();
        assert_eq!(out.drain().next().unwrap().topic, "changed");

        let decoder = Blocking::new(Decoder::from_components(&components("-1")).unwrap());
        decoder.decode(&Message::new("t"), &mut records).unwrap();
        assert_eq!(records[0].topic, "changed");
    }
}
